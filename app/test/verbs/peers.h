/* SPDX-License-Identifier: BSD-3-Clause */

/* A verbs program's everyday steps, on stock rdma-core. Everything made is gone after each test. */

#ifndef TEST_PEERS_H
#define TEST_PEERS_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/mlx5dv.h>

#include "testing.h"

#define ALL_ACCESS \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC)
#define DEPTH 16
#define QKEY 0x1234
#define UNTOUCHED 0xa5

/* Of the running test. */
extern struct ibv_context *context;
extern struct ibv_pd *pd;

struct peer {
	struct ibv_cq *cq;
	struct ibv_qp *qp;
};

int peers_setup(void **state);
int peers_teardown(void **state);
#define TEST(name) cmocka_unit_test_setup_teardown(name, peers_setup, peers_teardown)
#define TEST_GROUP_SETUP NULL
#define TEST_GROUP_TEARDOWN NULL

/* Asserts that the object was made, and destroys it after the test, last made first. */
#define KEEP(object, destroy) \
	({ \
		__typeof__(object) kept_ = (object); \
		assert_non_null(kept_); \
		keep(kept_, (int (*)(void *))(void (*)(void))(destroy)); \
		kept_; \
	})
void keep(void *object, int (*destroy)(void *));
/* Destroys a kept object now, and returns the result. On failure it stays kept. */
int drop(void *object);

#define assert_refused(object, error) \
	do { \
		assert_null(object); \
		assert_int_equal(errno, error); \
	} while (0)

struct ibv_context *open_device(void);
/* Destroys what was kept, and starts another adapter. */
void restart(const char *devargs);

/* Registered memory on pages of its own, filled with UNTOUCHED. */
struct ibv_mr *new_region(size_t length, int access);
struct ibv_mr *region_with(const void *bytes, size_t length);
struct ibv_sge all_of(const struct ibv_mr *mr);

struct ibv_cq *new_cq(struct ibv_comp_channel *channel);
struct ibv_qp_init_attr_ex qp_init_attr(enum ibv_qp_type type, struct ibv_cq *cq);
struct peer new_peer(struct ibv_qp_init_attr_ex init_attr);
struct ibv_ah_attr own_address(void);
/* Makes the transition into a state from the one before it, with the given attributes toggled. */
int step_to(struct ibv_qp *qp, enum ibv_qp_state state, uint32_t remote_qpn, int toggled);
void bring_up(struct ibv_qp *qp, uint32_t remote_qpn);
void join(struct peer one, struct peer other);
/* An RC QP that is connected to itself. */
struct peer new_loop(void);
enum ibv_qp_state state_of(struct ibv_qp *qp);

void post_recv(struct ibv_qp *qp, struct ibv_sge into);
void post_send(struct ibv_qp *qp, struct ibv_send_wr wr, struct ibv_sge local);
struct ibv_wc await_completion(struct ibv_cq *cq);
/* Posts an RDMA operation, and returns its status. */
enum ibv_wc_status rdma(struct peer peer, enum ibv_wr_opcode opcode, struct ibv_sge local,
			struct ibv_sge remote);
void await_readable(int fd);
/* Reads and acknowledges the next asynchronous event. */
void expect_event(enum ibv_event_type type, const void *object);

#endif
