/* SPDX-License-Identifier: BSD-3-Clause */

/* A librdmacm program's everyday steps. Each test has one event channel, and its ids go with it. */

#ifndef TEST_IDS_H
#define TEST_IDS_H

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rdma/rdma_verbs.h>

#include "testing.h"

#define PORT 7174

extern struct rdma_event_channel *channel;
extern struct in_addr own_address;

/* An event that has been acknowledged, with a copy of its private data. */
struct event {
	struct rdma_cm_event content;
	uint8_t data[UINT8_MAX];
};

int ids_setup(void **state);
int ids_teardown(void **state);
#define TEST(name) cmocka_unit_test_setup_teardown(name, ids_setup, ids_teardown)
#define TEST_GROUP_SETUP NULL
#define TEST_GROUP_TEARDOWN NULL

#define assert_ok(call) assert_int_equal((call) == 0 ? 0 : errno, 0)
#define assert_fails(call, error) assert_int_equal((call) == 0 ? 0 : errno, error)
#define ADDRESS(host, port) ((struct sockaddr *)&(struct sockaddr_in){ AF_INET, htons(port), host })
#define ANY ((struct in_addr){ INADDR_ANY })

struct rdma_cm_id *new_id(enum rdma_port_space space);
void destroy(struct rdma_cm_id *id);
struct rdma_cm_id *listener(enum rdma_port_space space, int backlog);
/* Ready to connect to PORT. */
struct rdma_cm_id *resolved(enum rdma_port_space space, struct in_addr peer);
struct rdma_cm_id *with_qp(struct rdma_cm_id *id);
/* The next event. A TIMEWAIT_EXIT can come at any time, so it is skipped unless asked for. */
struct event expect(enum rdma_cm_event_type type, int status);
struct ibv_qp_attr attributes_for(struct rdma_cm_id *id, enum ibv_qp_state state);

#endif
