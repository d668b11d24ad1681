/* SPDX-License-Identifier: BSD-3-Clause */

/* Shared receive queues, and the XRC domains that some belong to. */

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include <infiniband/verbs.h>

#include "prm/prm_cqe.h"
#include "prm/prm_receive.h"
#include "uverbs/events.h"
#include "uverbs/methods.h"

#define NO_FILE UINT32_MAX
/* A WQE has the link to the next one, and at least one data segment. */
#define LEAST_LOG_STRIDE (PRM_LOG_DS_SIZE + 1)

struct srq {
	struct shuv_source source;
	bool is_xrc;
	unsigned int log_size;
	unsigned int log_stride;
};

/* Whoever opens a domain with the same file gets the same domain. */
void
shuv_open_xrcd(struct shuv_call *call)
{
	struct ib_uverbs_open_xrcd request;
	const struct shuv_object *xrcd;
	struct stat file = { 0 };

	SHUV_READ(call, UVERBS_ATTR_CORE_IN, request);
	shuv_check(call, call->device->caps.xrc, EOPNOTSUPP,
		   "an XRC domain: iWARP has no XRC; use --transport roce");
	shuv_check(call, request.fd == NO_FILE || fstat((int)request.fd, &file) == 0, EBADF,
		   "an XRC domain for descriptor %u: give an open file, or -1", request.fd);
	xrcd = shuv_object_new(call, SHUV_XRCD, sizeof(*xrcd));
	if (xrcd == NULL)
		return;
	if (request.fd == NO_FILE) {
		shuv_make_number(call, PRM_CMD_ALLOC_XRCD);
	} else if (shuv_join(call, file.st_dev, file.st_ino)) {
		shuv_check(call, (request.oflags & O_EXCL) == 0, EINVAL,
			   "an XRC domain with O_EXCL: the file of descriptor %u has one",
			   request.fd);
	} else {
		shuv_check(call, (request.oflags & O_CREAT) != 0, EAGAIN,
			   "an XRC domain without O_CREAT: the file of descriptor %u has none",
			   request.fd);
		shuv_make_number(call, PRM_CMD_ALLOC_XRCD);
		shuv_share(call, file.st_dev, file.st_ino);
	}
	SHUV_WRITE(call, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_open_xrcd_resp, xrcd->handle);
}

static uint32_t
most_requests(const struct srq *srq)
{
	return prm_mask(srq->log_size);
}

static uint32_t
most_segments(const struct srq *srq)
{
	return prm_mask(srq->log_stride - PRM_LOG_DS_SIZE);
}

/* As Linux does, derive the ring's size and stride from the sizes that the program asks for. */
static void
take_shape(struct shuv_call *call, struct srq *srq)
{
	const struct prm_caps *caps = &call->device->caps;
	const uint64_t requests = shuv_number(call, UVERBS_ATTR_CREATE_SRQ_MAX_WR);
	const uint64_t segments = shuv_number(call, UVERBS_ATTR_CREATE_SRQ_MAX_SGE);

	if (!shuv_check(call,
			requests >> caps->log_max_srq_size == 0 &&
				segments < caps->max_rq_wqe_size / PRM_DS_SIZE,
			EINVAL,
			"an SRQ of %" PRIu64 " requests with %" PRIu64
			" SGEs: give fewer than 2^%u and %u",
			requests, segments, caps->log_max_srq_size,
			caps->max_rq_wqe_size / PRM_DS_SIZE))
		return;
	srq->log_size = shuv_log2(requests + 1);
	if (segments > 1)
		srq->log_stride = PRM_LOG_DS_SIZE + shuv_log2(segments + 1);
}

static void
make_queue(struct shuv_call *call, const struct srq *srq, const struct mlx5_ib_create_srq *request)
{
	const uint32_t pd = shuv_use(call, SHUV_PD, UVERBS_ATTR_CREATE_SRQ_PD_HANDLE);
	const uint32_t ring = shuv_make_umem(
		call, request->buf_addr, UINT64_C(1) << (srq->log_size + srq->log_stride), false);
	const uint32_t record = shuv_make_umem(call, request->db_addr, PRM_RECORD_SIZE, true);
	const bool signature = (request->flags & MLX5_SRQ_FLAG_SIGNATURE) != 0;
	uint8_t in[PRM_MAILBOX_SIZE] = { 0 };

	if (srq->is_xrc) {
		const uint32_t xrcd = shuv_use(call, SHUV_XRCD, UVERBS_ATTR_CREATE_SRQ_XRCD_HANDLE);
		const uint32_t cqn = shuv_use(call, SHUV_CQ, UVERBS_ATTR_CREATE_SRQ_CQ_HANDLE);

		PRM_STORE(prm_create_xrc_srq, in, .opcode = PRM_CMD_CREATE_XRC_SRQ, .umem = ring,
			  .umem_valid = 1);
		PRM_STORE(prm_xrc_srqc, in + PRM_HEADER_SIZE, .log_size = srq->log_size,
			  .wqe_signature = signature,
			  .log_rq_stride = srq->log_stride - PRM_LOG_DS_SIZE, .xrcd = xrcd,
			  .record_umem_valid = 1, .cqn = cqn, .record_umem = record,
			  .user_index = request->uidx, .pd = pd);
	} else {
		PRM_STORE(prm_in, in, .opcode = PRM_CMD_CREATE_RMP);
		PRM_STORE(prm_rmpc, in + PRM_RQC_OFFSET, .state = PRM_RQ_READY);
		PRM_STORE(prm_wqc, in + PRM_WQC_OFFSET, .type = PRM_WQ_LINKED_LIST,
			  .wqe_signature = signature, .pd = pd, .log_stride = srq->log_stride,
			  .log_size = srq->log_size, .record_umem_valid = 1, .umem_valid = 1,
			  .record_umem = record, .umem = ring);
	}
	shuv_make(call, in, sizeof(in));
}

void
shuv_create_srq(struct shuv_call *call)
{
	const uint64_t type = shuv_number(call, UVERBS_ATTR_CREATE_SRQ_TYPE);
	struct mlx5_ib_create_srq request;
	struct srq *srq;

	SHUV_READ(call, UVERBS_ATTR_UHW_IN, request);
	shuv_check(call, type == IB_UVERBS_SRQT_BASIC || type == IB_UVERBS_SRQT_XRC, EOPNOTSUPP,
		   "an SRQ of type %" PRIu64 ": there are basic and XRC ones, and no tag matching",
		   type);
	srq = shuv_object_new(call, SHUV_SRQ, sizeof(*srq));
	if (srq == NULL)
		return;
	srq->is_xrc = type == IB_UVERBS_SRQT_XRC;
	srq->log_stride = LEAST_LOG_STRIDE;
	srq->source.user_handle = shuv_number(call, UVERBS_ATTR_CREATE_SRQ_USER_HANDLE);
	srq->source.async = shuv_async_queue_in(call, UVERBS_ATTR_CREATE_SRQ_EVENT_FD);
	take_shape(call, srq);
	make_queue(call, srq, &request);
	shuv_subscribe(call);
	shuv_write_u32(call, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR, most_requests(srq));
	shuv_write_u32(call, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE, most_segments(srq));
	if (srq->is_xrc)
		shuv_write_u32(call, UVERBS_ATTR_CREATE_SRQ_RESP_SRQ_NUM,
			       srq->source.object.number);
	SHUV_WRITE(call, UVERBS_ATTR_UHW_OUT, struct mlx5_ib_create_srq_resp,
		   .srqn = srq->source.object.number);
	shuv_write_handle(call, UVERBS_ATTR_CREATE_SRQ_HANDLE, srq->source.object.handle);
}

/* The limit can change. Linux refuses a new size with EINVAL on every mlx5 card. */
void
shuv_modify_srq(struct shuv_call *call)
{
	uint8_t in[PRM_MAILBOX_SIZE], out[PRM_HEADER_SIZE];
	struct ib_uverbs_modify_srq request;
	const struct srq *srq;

	SHUV_READ(call, UVERBS_ATTR_CORE_IN, request);
	shuv_check(call, (request.attr_mask & ~IBV_SRQ_LIMIT) == 0, EINVAL,
		   "the SRQ attributes 0x%x: only IBV_SRQ_LIMIT can change", request.attr_mask);
	srq = shuv_object_find(call, SHUV_SRQ, request.srq_handle);
	if (srq == NULL || request.attr_mask == 0)
		return;
	shuv_check(call, request.srq_limit <= most_requests(srq), EINVAL,
		   "a limit of %u for SRQ 0x%x: it holds %u requests", request.srq_limit,
		   srq->source.object.number, most_requests(srq));
	PRM_STORE(prm_modify_wq, in, .opcode = PRM_CMD_MODIFY_RMP, .state = PRM_RQ_READY,
		  .number = srq->source.object.number, .field_mask = PRM_MODIFY_WQ_LIMIT);
	PRM_STORE(prm_rmpc, in + PRM_RQC_OFFSET, .state = PRM_RQ_READY);
	PRM_STORE(prm_wqc, in + PRM_WQC_OFFSET, .limit = request.srq_limit);
	if (srq->is_xrc)
		PRM_STORE(prm_arm_xrc_srq, in, .opcode = PRM_CMD_ARM_XRC_SRQ, .op_mod = 1,
			  .srqn = srq->source.object.number, .limit = request.srq_limit);
	shuv_command(call, in, srq->is_xrc ? prm_arm_xrc_srq_size : sizeof(in), out, sizeof(out));
}

void
shuv_query_srq(struct shuv_call *call)
{
	uint8_t in[PRM_HEADER_SIZE], out[PRM_MAILBOX_SIZE];
	struct ib_uverbs_query_srq request;
	const struct srq *srq;

	SHUV_READ(call, UVERBS_ATTR_CORE_IN, request);
	srq = shuv_object_find(call, SHUV_SRQ, request.srq_handle);
	if (srq == NULL)
		return;
	PRM_STORE(prm_in, in, .opcode = srq->is_xrc ? PRM_CMD_QUERY_XRC_SRQ : PRM_CMD_QUERY_RMP,
		  .number = srq->source.object.number);
	shuv_command(call, in, sizeof(in), out, sizeof(out));
	SHUV_WRITE(call, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_query_srq_resp,
		   .max_wr = most_requests(srq), .max_sge = most_segments(srq),
		   .srq_limit = srq->is_xrc ? PRM_GET(prm_xrc_srqc, out + PRM_HEADER_SIZE, limit) :
					      PRM_GET(prm_wqc, out + PRM_WQC_OFFSET, limit));
}

void
shuv_destroy_srq(struct shuv_call *call)
{
	shuv_destroy_source(call, SHUV_SRQ, UVERBS_ATTR_DESTROY_SRQ_HANDLE);
}
