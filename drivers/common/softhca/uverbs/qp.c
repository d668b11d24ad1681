/* SPDX-License-Identifier: BSD-3-Clause */

/* The verbs that create, open and destroy queue pairs. */

#include "uverbs/qp.h"

#include <inttypes.h>

#include "prm/prm_cqe.h"
#include "uverbs/methods.h"

/* Scattering into the CQE is the adapter's choice, so offering it needs nothing. */
#define PLAIN_DRIVER_FLAGS \
	(MLX5_QP_FLAG_SCATTER_CQE | MLX5_QP_FLAG_ALLOW_SCATTER_CQE | MLX5_QP_FLAG_UAR_PAGE_INDEX)

static enum prm_service
service_of(struct shuv_call *call, uint64_t type)
{
	const struct prm_caps *caps = &call->device->caps;

	shuv_check(call, type == IB_UVERBS_QPT_RC || !shuv_is_rnic(call->device), EOPNOTSUPP,
		   "a QP of type %" PRIu64
		   ": iWARP has no UC, UD or XRC; use RC, or --transport roce",
		   type);
	switch (type) {
	case IB_UVERBS_QPT_RC:
		return PRM_SERVICE_RC;
	case IB_UVERBS_QPT_UC:
		shuv_check(call, caps->uc, EOPNOTSUPP, "a UC QP: this model has none; use RC");
		return PRM_SERVICE_UC;
	case IB_UVERBS_QPT_UD:
		shuv_check(call, caps->ud, EOPNOTSUPP, "a UD QP: this model has none; use RC");
		return PRM_SERVICE_UD;
	default:
		shuv_check(call,
			   caps->xrc &&
				   (type == IB_UVERBS_QPT_XRC_INI || type == IB_UVERBS_QPT_XRC_TGT),
			   EOPNOTSUPP,
			   "a QP of type %" PRIu64
			   ": it has RC, UC, UD and XRC, but no DC or raw packet QPs",
			   type);
		return PRM_SERVICE_XRC;
	}
}

/* There is no multicast, so its loopback is blocked already. */
static void
take_flags(struct shuv_call *call, uint64_t flags, uint32_t driver_flags, struct prm_qpc *qpc)
{
	const struct prm_caps *caps = &call->device->caps;
	const uint64_t known =
		IB_UVERBS_QP_CREATE_SQ_SIG_ALL |
		(qpc->service == PRM_SERVICE_UD ? IB_UVERBS_QP_CREATE_BLOCK_MULTICAST_LOOPBACK :
						  0) |
		(caps->end_padding ? IB_UVERBS_QP_CREATE_PCI_WRITE_END_PADDING : 0);
	const uint32_t known_to_driver =
		PLAIN_DRIVER_FLAGS | (caps->wqe_signature ? MLX5_QP_FLAG_SIGNATURE : 0);

	shuv_check(call,
		   (flags & ~known) == 0 && (driver_flags & ~known_to_driver) == 0 &&
			   !shuv_has(call, UVERBS_ATTR_CREATE_QP_SOURCE_QPN) &&
			   !shuv_has(call, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE),
		   EOPNOTSUPP,
		   "a QP with the flags 0x%" PRIx64 " and mlx5's flags 0x%x: it takes 0x%" PRIx64
		   " and 0x%x, and no source QPN or RSS table",
		   flags, driver_flags, known, known_to_driver);
	if (flags & IB_UVERBS_QP_CREATE_PCI_WRITE_END_PADDING)
		qpc->end_padding = PRM_END_PADDING_ALIGN;
	qpc->wqe_signature = (driver_flags & MLX5_QP_FLAG_SIGNATURE) != 0;
}

static bool
fits_ring(uint32_t count, unsigned int log_limit)
{
	return (count & (count - 1)) == 0 && shuv_log2(count) <= log_limit;
}

/* The receive ring and the send ring lie in one buffer. Returns its UMEM. */
static uint32_t
take_rings(struct shuv_call *call, const struct mlx5_ib_create_qp *request, struct prm_qpc *qpc)
{
	const struct prm_caps *caps = &call->device->caps;
	uint64_t size = (uint64_t)request->sq_wqe_count * PRM_WQEBB_SIZE;
	uint64_t start = request->buf_addr, rq_size = 0;

	shuv_check(call,
		   fits_ring(request->sq_wqe_count, caps->log_max_qp_size) &&
			   fits_ring(request->rq_wqe_count, caps->log_max_qp_size),
		   EINVAL,
		   "a QP with rings of %u WQEBBs and %u receives: give powers of two up to %u",
		   request->sq_wqe_count, request->rq_wqe_count, 1U << caps->log_max_qp_size);
	qpc->no_sq = request->sq_wqe_count == 0;
	qpc->log_sq_size = shuv_log2(request->sq_wqe_count);
	if (request->rq_wqe_count > 0 &&
	    shuv_check(call,
		       request->rq_wqe_shift >= PRM_LOG_DS_SIZE &&
			       request->rq_wqe_shift <= shuv_log2(caps->max_rq_wqe_size),
		       EINVAL, "a QP with receive WQEs of 2^%u bytes: give %u to %u bytes",
		       request->rq_wqe_shift, PRM_DS_SIZE, (unsigned int)caps->max_rq_wqe_size))
		rq_size = (uint64_t)request->rq_wqe_count << request->rq_wqe_shift;
	/* The library makes a receive ring if asked, even for a QP that can have none. */
	if (rq_size > 0 && qpc->rq_type == PRM_RQ_NONE && qpc->service != PRM_SERVICE_XRC) {
		qpc->rq_type = PRM_RQ_OWN;
		qpc->log_rq_size = shuv_log2(request->rq_wqe_count);
		qpc->log_rq_stride = request->rq_wqe_shift - PRM_LOG_DS_SIZE;
		size += rq_size;
	} else {
		start += rq_size;
	}
	qpc->record_umem_valid = 1;
	qpc->record_umem = shuv_make_umem(call, request->db_addr, PRM_RECORD_SIZE, true);
	return size > 0 ? shuv_make_umem(call, start, size, false) : 0;
}

static void
take_neighbours(struct shuv_call *call, enum ib_uverbs_qp_type type, struct prm_qpc *qpc)
{
	qpc->pd = shuv_use(call, SHUV_PD, UVERBS_ATTR_CREATE_QP_PD_HANDLE);
	qpc->send_cqn = shuv_use(call, SHUV_CQ, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE);
	if (type == IB_UVERBS_QPT_XRC_INI)
		return;
	qpc->recv_cqn = shuv_use(call, SHUV_CQ, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE);
	if (shuv_has(call, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE)) {
		qpc->rq_type = PRM_RQ_SHARED;
		qpc->srqn = shuv_use(call, SHUV_SRQ, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE);
	}
}

void
shuv_create_qp(struct shuv_call *call)
{
	const uint64_t type = shuv_number(call, UVERBS_ATTR_CREATE_QP_TYPE);
	const uint64_t flags = shuv_number_or_zero(call, UVERBS_ATTR_CREATE_QP_FLAGS);
	struct prm_qpc qpc = { .service = service_of(call, type),
			       .path_migration = PRM_PATH_MIGRATED,
			       .rq_type = PRM_RQ_NONE };
	struct mlx5_ib_create_qp request;
	uint8_t in[prm_create_qp_size];
	struct ib_uverbs_qp_cap sizes;
	struct shuv_qp *qp;
	uint32_t rings = 0;

	SHUV_READ(call, UVERBS_ATTR_UHW_IN, request);
	SHUV_READ(call, UVERBS_ATTR_CREATE_QP_CAP, sizes);
	take_flags(call, flags, request.flags, &qpc);
	qp = shuv_object_new(call, SHUV_QP, sizeof(*qp));
	if (qp == NULL)
		return;
	qp->type = type;
	qp->signals_all = (flags & IB_UVERBS_QP_CREATE_SQ_SIG_ALL) != 0;
	qp->source.user_handle = shuv_number(call, UVERBS_ATTR_CREATE_QP_USER_HANDLE);
	qp->source.async = shuv_async_queue_in(call, UVERBS_ATTR_CREATE_QP_EVENT_FD);
	if (type == IB_UVERBS_QPT_XRC_TGT) {
		qpc.no_sq = 1;
		qpc.xrcd = shuv_use(call, SHUV_XRCD, UVERBS_ATTR_CREATE_QP_XRCD_HANDLE);
	} else {
		take_neighbours(call, type, &qpc);
		rings = take_rings(call, &request, &qpc);
	}
	qpc.uar_page = request.bfreg_index;
	qpc.user_index = request.uidx;
	if (!shuv_has_clock(call->device))
		qpc.timestamp_format = PRM_TIMESTAMP_DEFAULT;
	PRM_STORE(prm_create_qp, in, .opcode = PRM_CMD_CREATE_QP, .umem = rings, .umem_valid = 1);
	prm_qpc_store(in + PRM_QPC_OFFSET, &qpc);
	shuv_make(call, in, sizeof(in));
	if (type == IB_UVERBS_QPT_XRC_TGT)
		shuv_share(call, qpc.xrcd, qp->source.object.number);
	shuv_subscribe(call);
	shuv_write(call, UVERBS_ATTR_CREATE_QP_RESP_CAP, &sizes, sizeof(sizes));
	shuv_write_u32(call, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, qp->source.object.number);
	SHUV_WRITE(call, UVERBS_ATTR_UHW_OUT, struct mlx5_ib_create_qp_resp,
		   .bfreg_index = request.bfreg_index);
	shuv_write_handle(call, UVERBS_ATTR_CREATE_QP_HANDLE, qp->source.object.handle);
}

/* Another handle for an XRC target. */
void
shuv_open_qp(struct shuv_call *call)
{
	struct ib_uverbs_open_qp request;
	struct shuv_object *xrcd;
	struct shuv_qp *qp;

	SHUV_READ(call, UVERBS_ATTR_CORE_IN, request);
	shuv_check(call, request.qp_type == IB_UVERBS_QPT_XRC_TGT, EINVAL,
		   "ibv_open_qp of type %u: give IBV_QPT_XRC_RECV", request.qp_type);
	xrcd = shuv_object_find(call, SHUV_XRCD, request.pd_handle);
	qp = shuv_object_new(call, SHUV_QP, sizeof(*qp));
	if (qp == NULL)
		return;
	shuv_object_needs(call, xrcd);
	qp->type = IB_UVERBS_QPT_XRC_TGT;
	qp->source.user_handle = request.user_handle;
	qp->source.async = call->context->default_async;
	shuv_check(call, shuv_join(call, xrcd->number, request.qpn), EINVAL,
		   "ibv_open_qp of QP 0x%x: that XRC domain has no such QP", request.qpn);
	shuv_subscribe(call);
	SHUV_WRITE(call, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_create_qp_resp,
		   .qp_handle = qp->source.object.handle, .qpn = request.qpn);
}

void
shuv_destroy_qp(struct shuv_call *call)
{
	shuv_destroy_source(call, SHUV_QP, UVERBS_ATTR_DESTROY_QP_HANDLE);
}
