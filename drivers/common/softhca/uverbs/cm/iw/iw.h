/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The iWARP back end of the connection manager. The adapter has the sockets and speaks MPA; here an
 * id's calls become commands on its endpoint, and the endpoints' events become the program's.
 *
 * Unlike Linux's, it gives the active side a RESPONSE before ESTABLISHED, as InfiniBand's does:
 * libmlx5 posts no send until its own ibv_modify_qp() has reached RTS.
 */

#ifndef SHCA_UVERBS_CM_IW_IW_H
#define SHCA_UVERBS_CM_IW_IW_H

#include "prm/prm_soft.h"
#include "uverbs/cm/cm.h"

extern const struct shcm_backend shcm_iw_backend;

/* backend.c */
/* Runs a command, which answers in the record. Returns 0 or an errno. */
int shcm_iw_command(const struct shcm_manager *manager, enum prm_soft_command opcode,
		    struct prm_endpoint *record);
/* What a new endpoint of the id needs, at that address. */
struct prm_endpoint shcm_iw_record(const struct shcm_id *id, const struct in6_addr *local);
void shcm_iw_destroy_endpoints(struct shcm_id *id);

/* listen.c */
int shcm_iw_listen(struct shcm_id *id);
void shcm_iw_take_request(struct shcm_id *listener, const struct prm_endpoint *request);

/* connect.c */
int shcm_iw_connect(struct shcm_id *id, const struct rdma_ucm_conn_param *given);
int shcm_iw_accept(struct shcm_id *id, const struct rdma_ucm_conn_param *given);
int shcm_iw_reject(struct shcm_id *id, const struct rdma_ucm_reject *request);
int shcm_iw_disconnect(struct shcm_id *id);
int shcm_iw_notify(struct shcm_id *id, enum ibv_event_type event);
void shcm_iw_abort(struct shcm_id *id);
void shcm_iw_time_out(struct shcm_id *id);
/* Any event but a request. */
void shcm_iw_take_event(struct shcm_id *id, const struct prm_endpoint *record);

/* The program's event for an MPA frame. */
static inline struct rdma_ucm_event_resp
shcm_iw_event(enum shcm_event_type type, const struct prm_endpoint *record)
{
	struct rdma_ucm_event_resp event = {
		.event = type,
		.status = -record->error,
		.param.conn = { .private_data_len = record->private_size,
				.responder_resources = record->ird,
				.initiator_depth = record->ord },
	};

	memcpy(event.param.conn.private_data, record->private_data, record->private_size);
	return event;
}

/* Has the QP's attributes name the endpoint. */
static inline void
shcm_iw_take_terms(struct shcm_id *id, const struct prm_endpoint *record)
{
	id->endpoints[0] = id->terms.peer_qpn = record->number;
	id->terms.responder_resources = record->ird;
	id->terms.initiator_depth = record->ord;
	memcpy(&id->peer.gid, record->peer_gid, sizeof(id->peer.gid));
}

#endif
