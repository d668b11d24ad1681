/* SPDX-License-Identifier: BSD-3-Clause */

/* The verbs that create, resize and destroy completion queues. */

#include <inttypes.h>

#include "prm/prm_cqe.h"
#include "uverbs/events.h"
#include "uverbs/methods.h"

/* The index in a CQ's undo[] of the command that destroys its ring's UMEM. */
#define RING_PART 0

/* One entry stays empty. Returns the ring's UMEM. */
static uint32_t
make_ring(struct shuv_call *call, uint64_t address, unsigned int log_size, uint32_t cqe_size)
{
	const unsigned int most = call->device->caps.log_max_cq_size;

	shuv_check(call, log_size > 0 && log_size <= most, EINVAL,
		   "a CQ of 2^%u entries: give 2^1 to 2^%u", log_size, most);
	shuv_check(call, cqe_size == PRM_CQE_SIZE || cqe_size == 2 * PRM_CQE_SIZE, EINVAL,
		   "a CQ with entries of %u bytes: give 64 or 128", cqe_size);
	return shuv_good(call) ?
		       shuv_make_umem(call, address, (uint64_t)cqe_size << log_size, true) :
		       0;
}

void
shuv_create_cq(struct shuv_call *call)
{
	const unsigned int log_size = shuv_log2(shuv_number(call, UVERBS_ATTR_CREATE_CQ_CQE) + 1);
	const uint64_t flags = shuv_number_or_zero(call, UVERBS_ATTR_CREATE_CQ_FLAGS);
	const uint64_t vector = shuv_number(call, UVERBS_ATTR_CREATE_CQ_COMP_VECTOR);
	const uint64_t known =
		IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN |
		(shuv_has_clock(call->device) ? IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION : 0);
	struct mlx5_ib_create_cq request;
	uint8_t in[PRM_MAILBOX_SIZE];
	struct shuv_source *cq;
	uint32_t ring, record;

	SHUV_READ(call, UVERBS_ATTR_UHW_IN, request);
	shuv_check(call, vector < SHUV_COMP_VECTORS, EINVAL,
		   "a CQ on vector %" PRIu64 ": there is only vector 0", vector);
	shuv_check(call, (flags & ~known) == 0, EOPNOTSUPP,
		   "a CQ with the flags 0x%" PRIx64 ": this model has only 0x%" PRIx64, flags,
		   known);
	shuv_check(call, request.cqe_comp_en == 0, EOPNOTSUPP,
		   "a CQ with compressed entries: ask for plain ones");
	shuv_check(
		call, request.flags == MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX, EOPNOTSUPP,
		"a CQ with the mlx5 flags 0x%x: it must name its UAR, and have no padding or real-time stamps",
		request.flags);
	cq = shuv_object_new(call, SHUV_CQ, sizeof(*cq));
	if (cq == NULL)
		return;
	cq->user_handle = shuv_number(call, UVERBS_ATTR_CREATE_CQ_USER_HANDLE);
	cq->async = shuv_async_queue_in(call, UVERBS_ATTR_CREATE_CQ_EVENT_FD);
	if (shuv_has(call, UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL))
		cq->channel = shuv_channel_in(call, UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL);
	ring = make_ring(call, request.buf_addr, log_size, request.cqe_size);
	record = shuv_make_umem(call, request.db_addr, PRM_RECORD_SIZE, true);
	PRM_STORE(prm_create_cq, in, .opcode = PRM_CMD_CREATE_CQ, .umem = ring, .umem_valid = 1);
	PRM_STORE(prm_cqc, in + PRM_HEADER_SIZE, .record_umem_valid = 1,
		  .cqe_size_128 = request.cqe_size > PRM_CQE_SIZE,
		  .ignore_overrun = (flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN) != 0,
		  .record_umem = record, .log_size = log_size, .uar_page = request.uar_page_index);
	shuv_make(call, in, sizeof(in));
	shuv_subscribe(call);
	shuv_write_u32(call, UVERBS_ATTR_CREATE_CQ_RESP_CQE, prm_mask(log_size));
	SHUV_WRITE(call, UVERBS_ATTR_UHW_OUT, struct mlx5_ib_create_cq_resp,
		   .cqn = cq->object.number);
	shuv_write_handle(call, UVERBS_ATTR_CREATE_CQ_HANDLE, cq->object.handle);
}

void
shuv_resize_cq(struct shuv_call *call)
{
	uint8_t in[PRM_MAILBOX_SIZE], out[PRM_HEADER_SIZE], old_ring[PRM_HEADER_SIZE];
	struct ib_uverbs_resize_cq request;
	struct mlx5_ib_resize_cq buffer;
	struct shuv_object *cq, *ring;
	unsigned int log_size;

	SHUV_READ(call, UVERBS_ATTR_CORE_IN, request);
	SHUV_READ(call, UVERBS_ATTR_UHW_IN, buffer);
	log_size = shuv_log2((uint64_t)request.cqe + 1);
	cq = shuv_object_find(call, SHUV_CQ, request.cq_handle);
	ring = shuv_object_new(call, SHUV_UMEM, sizeof(*ring));
	if (ring == NULL)
		return;
	make_ring(call, buffer.buf_addr, log_size, buffer.cqe_size);
	SHUV_WRITE(call, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_resize_cq_resp,
		   .cqe = prm_mask(log_size));
	PRM_STORE(prm_modify_cq, in, .opcode = PRM_CMD_MODIFY_CQ, .change = PRM_CQ_RESIZE,
		  .cqn = cq->number, .field_mask = PRM_CQ_RESIZE_LOG_SIZE, .umem = ring->number,
		  .umem_valid = 1);
	PRM_STORE(prm_cqc, in + PRM_HEADER_SIZE, .cqe_size_128 = buffer.cqe_size > PRM_CQE_SIZE,
		  .log_size = log_size);
	shuv_command(call, in, sizeof(in), out, sizeof(out));
	if (!shuv_good(call))
		return;
	memcpy(old_ring, cq->undo[RING_PART], sizeof(old_ring));
	memcpy(cq->undo[RING_PART], ring->undo[0], sizeof(old_ring));
	memcpy(ring->undo[0], old_ring, sizeof(old_ring));
	shuv_discard(call);
}

void
shuv_destroy_cq(struct shuv_call *call)
{
	shuv_destroy_source(call, SHUV_CQ, UVERBS_ATTR_DESTROY_CQ_HANDLE);
}
