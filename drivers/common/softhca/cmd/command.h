/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Command handlers. Each runs under the adapter's lock, with a zeroed output and mailboxes of at
 * least the sizes in its row of the table in cmd/dispatch.c.
 *
 * Errors in cmd/. A handler returns nothing: it calls shca_reject(), which sets command->status.
 * Only the first rejection counts, so a handler makes all its checks in a row, and looks at the
 * status before it changes anything. shca_command_new() does that for it.
 */

#ifndef SHCA_CMD_COMMAND_H
#define SHCA_CMD_COMMAND_H

#include "core/mkey.h"

struct shca_qp;

struct shca_command {
	struct softhca *hca;
	const uint8_t *in;
	uint8_t *out;
	size_t in_len;
	size_t out_len;
	unsigned int opcode;
	enum prm_status status;
};

/* Fails the command and logs the reason, unless it has failed already. */
void shca_reject(struct shca_command *command, enum prm_status status, const char *format, ...)
	COLD_PRINTF(3);
#define SHCA_REQUIRE(command, condition, ...) \
	((condition) ? (void)0 : shca_reject(command, PRM_STATUS_BAD_PARAMETER, __VA_ARGS__))

/* These return NULL with the command rejected. */
void *shca_command_find(struct shca_command *command, enum shca_type type, uint32_t number);
/* The object whose number is in the header. */
void *shca_command_subject(struct shca_command *command, enum shca_type type);
/* Also NULL if the command has been rejected already. */
void *shca_command_new(struct shca_command *command, enum shca_type type, size_t size);
uint8_t *shca_umem_range(struct shca_command *command, const struct shca_umem *umem,
			 uint64_t offset, uint64_t length, bool writes, size_t alignment);
uint8_t *shca_umem_ring(struct shca_command *command, const struct shca_umem *umem, uint64_t offset,
			uint64_t length, bool writes);
_Atomic uint32_t *shca_umem_record(struct shca_command *command, const struct shca_umem *umem,
				   uint64_t offset, bool writes);

/*
 * A handler that touches rings which the program has unmapped is abandoned there, and its command
 * fails. One that holds a QP's lock must still release it, and so runs that part in
 * shca_catch_bad_access().
 */
void shca_reject_unmapped(struct shca_command *command);

/* Publishes the new object, and returns its number in the usual place. */
void shca_command_created(struct shca_command *command, struct shca_object *object);
void shca_command_destroy(struct shca_command *command, enum shca_type type, uint32_t number);

/* memory.c */
void shca_create_umem(struct shca_command *command);
void shca_create_mkey(struct shca_command *command);
void shca_create_psv(struct shca_command *command);

/* uar.c */
void shca_alloc_uar(struct shca_command *command);

/* cq.c */
void shca_create_cq(struct shca_command *command);
void shca_modify_cq(struct shca_command *command);
void shca_query_cq(struct shca_command *command);

/* qp.c and qp_states.c */
void shca_create_qp(struct shca_command *command);
void shca_query_qp(struct shca_command *command);
void shca_modify_qp(struct shca_command *command);
/* Recomputes the members that follow from qp->context. */
void shca_qp_derive(struct shca_qp *qp);

/* rq.c */
void shca_check_end_padding(struct shca_command *command, unsigned int mode);
void shca_create_rmp(struct shca_command *command);
void shca_create_xrc_srq(struct shca_command *command);
void shca_set_srq_limit(struct shca_command *command);
void shca_query_xrc_srq(struct shca_command *command);
void shca_query_wq(struct shca_command *command);
void shca_create_rq(struct shca_command *command);
void shca_modify_rq(struct shca_command *command);

/* port.c */
/* The port's bits of the general capabilities, and its own page. */
void shca_add_port_caps(const struct softhca *hca, uint8_t *page);
void shca_store_port_page(const struct softhca *hca, uint8_t *page);
void shca_set_gid(struct shca_command *command);
void shca_query_gid(struct shca_command *command);
void shca_query_vport(struct shca_command *command);
void shca_query_wire(struct shca_command *command);
void shca_manage_endpoint(struct shca_command *command);
void shca_alloc_counters(struct shca_command *command);
void shca_query_counters(struct shca_command *command);

/* crypto.c */
void shca_create_object(struct shca_command *command);
void shca_query_object(struct shca_command *command);
void shca_destroy_object(struct shca_command *command);

#endif
