/* SPDX-License-Identifier: BSD-3-Clause */

/* The InfiniBand back end of the connection manager: management datagrams (MADs) on QP 1. */

#ifndef SHCA_UVERBS_CM_IB_IB_H
#define SHCA_UVERBS_CM_IB_IB_H

#include "uverbs/cm/cm.h"
#include "uverbs/cm/ib/gsi.h"

extern const struct shcm_backend shcm_ib_backend;

/* connect.c: what we send. */
int shcm_connect(struct shcm_id *id, const struct rdma_ucm_conn_param *given);
int shcm_accept(struct shcm_id *id, const struct rdma_ucm_conn_param *given);
int shcm_reject(struct shcm_id *id, enum mad_reason reason, const uint8_t *data, size_t size);
int shcm_disconnect(struct shcm_id *id);
void shcm_abort(struct shcm_id *id);
/* Puts the header on a message, and sends it. */
void shcm_send(const struct shcm_id *id, enum mad_kind kind, uint8_t mad[MAD_SIZE]);
/* Sends id->last_sent again. */
void shcm_repeat(const struct shcm_id *id);
/* Changes the id's state, and sets the timer that the new state needs. */
void shcm_enter(struct shcm_id *id, enum shcm_state state);
void shcm_time_out(struct shcm_id *id);

/* inbound.c: what we receive. */
void shcm_receive(struct shcm_manager *manager, const struct in6_addr *from,
		  const uint8_t mad[MAD_SIZE]);
/* The program has seen data arrive, which stands for an RTU that was lost. */
int shcm_notify(struct shcm_id *id, enum ibv_event_type event);

#endif
