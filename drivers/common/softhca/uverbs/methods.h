/* SPDX-License-Identifier: BSD-3-Clause */

/* The handlers that dispatch.c chooses from. */

#ifndef SHCA_METHODS_H
#define SHCA_METHODS_H

#include "uverbs/call.h"

/* context.c */
void shuv_get_context(struct shuv_call *call);
void shuv_query_context(struct shuv_call *call);
void shuv_query_device(struct shuv_call *call);

/* port.c */
void shuv_query_port(struct shuv_call *call);
void shuv_query_gid(struct shuv_call *call);
void shuv_query_gid_table(struct shuv_call *call);
void shuv_create_ah(struct shuv_call *call);

/* events.c */
void shuv_alloc_async_queue(struct shuv_call *call);
void shuv_create_channel(struct shuv_call *call);
void shuv_devx_create_answers(struct shuv_call *call);

/* cq.c */
void shuv_create_cq(struct shuv_call *call);
void shuv_resize_cq(struct shuv_call *call);
void shuv_destroy_cq(struct shuv_call *call);

/* qp.c */
void shuv_create_qp(struct shuv_call *call);
void shuv_open_qp(struct shuv_call *call);
void shuv_destroy_qp(struct shuv_call *call);

/* qp_state.c */
void shuv_modify_qp(struct shuv_call *call);
void shuv_query_qp(struct shuv_call *call);

/* srq.c */
void shuv_open_xrcd(struct shuv_call *call);
void shuv_create_srq(struct shuv_call *call);
void shuv_modify_srq(struct shuv_call *call);
void shuv_query_srq(struct shuv_call *call);
void shuv_destroy_srq(struct shuv_call *call);

/* wq.c */
void shuv_create_wq(struct shuv_call *call);
void shuv_modify_wq(struct shuv_call *call);
void shuv_destroy_wq(struct shuv_call *call);

/* memory.c */
void shuv_alloc_pd(struct shuv_call *call);
void shuv_query_pd(struct shuv_call *call);
void shuv_reg_mr(struct shuv_call *call);
void shuv_rereg_mr(struct shuv_call *call);
void shuv_query_mr(struct shuv_call *call);
void shuv_alloc_mw(struct shuv_call *call);
void shuv_reg_umem(struct shuv_call *call);
void shuv_alloc_uar(struct shuv_call *call);
void shuv_free_uar(struct shuv_call *call);

/* devx.c */
void shuv_devx_general(struct shuv_call *call);
void shuv_devx_create(struct shuv_call *call);
void shuv_devx_modify(struct shuv_call *call);
void shuv_devx_query(struct shuv_call *call);
void shuv_devx_query_async(struct shuv_call *call);
void shuv_devx_query_eqn(struct shuv_call *call);

/* subscriptions.c */
void shuv_devx_create_channel(struct shuv_call *call);
void shuv_devx_subscribe(struct shuv_call *call);

#endif
