/* SPDX-License-Identifier: BSD-3-Clause */

/* Work queues: receive queues that stand alone. With no packet steering, nothing arrives in one. */

#include <inttypes.h>

#include <infiniband/verbs.h>

#include "prm/prm_cqe.h"
#include "prm/prm_receive.h"
#include "uverbs/events.h"
#include "uverbs/methods.h"

static const enum prm_rq_state states[] = {
	[IBV_WQS_RESET] = PRM_RQ_RESET,
	[IBV_WQS_RDY] = PRM_RQ_READY,
	[IBV_WQS_ERR] = PRM_RQ_ERROR,
};

static void
make_queue(struct shuv_call *call, const struct mlx5_ib_create_wq *request, bool pads)
{
	const uint32_t pd = shuv_use(call, SHUV_PD, UVERBS_ATTR_CREATE_WQ_PD_HANDLE);
	const uint32_t cqn = shuv_use(call, SHUV_CQ, UVERBS_ATTR_CREATE_WQ_CQ_HANDLE);
	const uint32_t ring =
		shuv_make_umem(call, request->buf_addr,
			       (uint64_t)request->rq_wqe_count << request->rq_wqe_shift, false);
	const uint32_t record = shuv_make_umem(call, request->db_addr, PRM_RECORD_SIZE, true);
	uint8_t in[PRM_MAILBOX_SIZE] = { 0 };

	PRM_STORE(prm_in, in, .opcode = PRM_CMD_CREATE_RQ);
	PRM_STORE(prm_rqc, in + PRM_RQC_OFFSET, .state = PRM_RQ_RESET, .flush_in_error = 1,
		  .user_index = request->user_index, .cqn = cqn);
	PRM_STORE(prm_wqc, in + PRM_WQC_OFFSET, .type = PRM_WQ_CYCLIC,
		  .wqe_signature = (request->flags & MLX5_WQ_FLAG_SIGNATURE) != 0,
		  .end_padding = pads ? PRM_END_PADDING_ALIGN : 0, .pd = pd,
		  .log_stride = request->rq_wqe_shift, .log_size = shuv_log2(request->rq_wqe_count),
		  .record_umem_valid = 1, .umem_valid = 1, .record_umem = record, .umem = ring);
	shuv_make(call, in, sizeof(in));
}

void
shuv_create_wq(struct shuv_call *call)
{
	const struct prm_caps *caps = &call->device->caps;
	const uint64_t flags = shuv_number_or_zero(call, UVERBS_ATTR_CREATE_WQ_FLAGS);
	const uint64_t known = caps->end_padding ? IB_UVERBS_WQ_FLAGS_PCI_WRITE_END_PADDING : 0;
	struct mlx5_ib_create_wq request;
	struct shuv_source *wq;

	SHUV_READ(call, UVERBS_ATTR_UHW_IN, request);
	shuv_check(call,
		   shuv_number(call, UVERBS_ATTR_CREATE_WQ_TYPE) == IB_UVERBS_WQT_RQ &&
			   request.comp_mask == 0,
		   EOPNOTSUPP,
		   "a WQ that is not a plain receive queue: give IBV_WQT_RQ, and no strides");
	shuv_check(call, (flags & ~known) == 0, EOPNOTSUPP,
		   "a WQ with the flags 0x%" PRIx64 ": this model has only 0x%" PRIx64, flags,
		   known);
	shuv_check(call,
		   shuv_log2(request.rq_wqe_count) <= caps->log_max_wq_size &&
			   request.rq_wqe_shift <= shuv_log2(caps->max_rq_wqe_size),
		   EINVAL, "a WQ of %u WQEs of 2^%u bytes: the most is 2^%u of %u bytes",
		   request.rq_wqe_count, request.rq_wqe_shift, caps->log_max_wq_size,
		   caps->max_rq_wqe_size);
	wq = shuv_object_new(call, SHUV_WQ, sizeof(*wq));
	if (wq == NULL)
		return;
	make_queue(call, &request, flags != 0);
	shuv_subscribe(call);
	shuv_write_u32(call, UVERBS_ATTR_CREATE_WQ_RESP_MAX_WR,
		       shuv_number(call, UVERBS_ATTR_CREATE_WQ_MAX_WR));
	shuv_write_u32(call, UVERBS_ATTR_CREATE_WQ_RESP_MAX_SGE,
		       shuv_number(call, UVERBS_ATTR_CREATE_WQ_MAX_SGE));
	shuv_write_u32(call, UVERBS_ATTR_CREATE_WQ_RESP_WQ_NUM, wq->object.number);
	shuv_write_handle(call, UVERBS_ATTR_CREATE_WQ_HANDLE, wq->object.handle);
}

static enum prm_rq_state
given_state(struct shuv_call *call, uint32_t state)
{
	shuv_check(call, state < ARRAY_DIM(states), EINVAL,
		   "the WQ state %u: give reset, ready or error", state);
	return state < ARRAY_DIM(states) ? states[state] : PRM_RQ_ERROR;
}

/* Only the state can change: end padding is chosen at creation. */
void
shuv_modify_wq(struct shuv_call *call)
{
	uint8_t in[PRM_MAILBOX_SIZE], out[PRM_MAILBOX_SIZE];
	struct ib_uverbs_ex_modify_wq request;
	const struct shuv_object *wq;
	enum prm_rq_state from, to;

	SHUV_READ(call, UVERBS_ATTR_CORE_IN, request);
	shuv_check(call, request.attr_mask != 0 && request.attr_mask < IBV_WQ_ATTR_RESERVED, EINVAL,
		   "the WQ attributes 0x%x: give IBV_WQ_ATTR_STATE", request.attr_mask);
	shuv_check(call, (request.attr_mask & IBV_WQ_ATTR_FLAGS) == 0 || request.flags_mask == 0,
		   EOPNOTSUPP, "to change the WQ flags 0x%x: choose them when it is made",
		   request.flags_mask);
	wq = shuv_object_find(call, SHUV_WQ, request.wq_handle);
	if (wq == NULL || (request.attr_mask & IBV_WQ_ATTR_STATE) == 0)
		return;
	PRM_STORE(prm_in, in, .opcode = PRM_CMD_QUERY_RQ, .number = wq->number);
	shuv_command(call, in, PRM_HEADER_SIZE, out, sizeof(out));
	from = request.attr_mask & IBV_WQ_ATTR_CURR_STATE ?
		       given_state(call, request.curr_wq_state) :
		       PRM_GET(prm_rqc, out + PRM_RQC_OFFSET, state);
	to = given_state(call, request.wq_state);
	PRM_STORE(prm_modify_wq, in, .opcode = PRM_CMD_MODIFY_RQ, .state = from,
		  .number = wq->number);
	PRM_STORE(prm_rqc, in + PRM_RQC_OFFSET, .state = to);
	shuv_command(call, in, sizeof(in), out, PRM_HEADER_SIZE);
}

void
shuv_destroy_wq(struct shuv_call *call)
{
	shuv_destroy_source(call, SHUV_WQ, UVERBS_ATTR_DESTROY_WQ_HANDLE);
}
