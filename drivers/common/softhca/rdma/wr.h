/* SPDX-License-Identifier: BSD-3-Clause */

/* A work request: a parsed send, RDMA or atomic WQE. It may outlive its slot in the ring. */

#ifndef SHCA_RDMA_WR_H
#define SHCA_RDMA_WR_H

#include "mem/sgl.h"
#include "rdma/request.h"

struct shca_wr {
	struct shca_request request;
	struct prm_datagram destination; /* on a UD QP */
	struct shca_sgl local;
};

/* From the QP's current WQE. The keys have not been looked at yet. */
bool shca_wr_parse(struct shca_qp *qp, const struct prm_ctrl *ctrl, struct shca_wr *wr);

#endif
