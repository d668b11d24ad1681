/* SPDX-License-Identifier: BSD-3-Clause */

#include "wqe/send.h"

#include <rte_atomic.h>

/* An XRC segment or an address vector, then a remote address and an atomic's operands. */
#define MAX_HEADER_DS 6

static enum prm_atomic_width
width_of(const struct mlx5sig_send_wr *message)
{
	return message->sges[0].length == sizeof(uint32_t) ? PRM_ATOMIC_32 : PRM_ATOMIC_64;
}

/* Returns their size. */
static size_t
store_operands(uint8_t *at, const struct mlx5sig_send_wr *message)
{
	const struct mlx5sig_atomic *atomic = &message->atomic;

	switch (message->opcode) {
	case PRM_OPCODE_COMPARE_SWAP:
	case PRM_OPCODE_FETCH_ADD:
		PRM_STORE(prm_atomic, at, atomic->swap_or_add, atomic->compare);
		return prm_atomic_size;
	case PRM_OPCODE_MASKED_FETCH_ADD:
		if (width_of(message) == PRM_ATOMIC_32)
			PRM_STORE(prm_masked_add32, at, atomic->swap_or_add, atomic->boundaries);
		else
			PRM_STORE(prm_masked_add64, at, atomic->swap_or_add, atomic->boundaries);
		return PRM_DS_SIZE;
	case PRM_OPCODE_MASKED_COMPARE_SWAP:
		if (width_of(message) == PRM_ATOMIC_32) {
			PRM_STORE(prm_masked_swap32, at, atomic->swap_or_add, atomic->compare,
				  atomic->swap_mask, atomic->compare_mask);
			return prm_masked_swap32_size;
		}
		PRM_STORE(prm_masked_swap64, at, atomic->swap_or_add, atomic->compare,
			  atomic->swap_mask, atomic->compare_mask);
		return prm_masked_swap64_size;
	default:
		return 0;
	}
}

/* What lies between the control segment and the data. Returns its size. */
static size_t
store_header(uint8_t *header, const struct mlx5sig_send_wr *message)
{
	const enum prm_opcode opcode = message->opcode;
	size_t size = 0;

	if (message->destination != NULL) {
		prm_datagram_store(header, message->destination);
		size = prm_datagram_size;
	} else if (message->srqn != 0) {
		PRM_STORE(prm_xrc, header, .srqn = message->srqn);
		size = prm_xrc_size;
	}
	if (opcode == PRM_OPCODE_SEND || opcode == PRM_OPCODE_SEND_IMMEDIATE ||
	    opcode == PRM_OPCODE_SEND_INVALIDATE)
		return size;
	PRM_STORE(prm_raddr, header + size, .address = message->remote_address,
		  .rkey = message->rkey);
	size += prm_raddr_size;
	return size + store_operands(header + size, message);
}

static uint32_t
data_ds(const struct mlx5sig_send_wr *message)
{
	if (message->inline_length == 0)
		return message->count;
	return ((uint64_t)PRM_INLINE_HEADER_SIZE + message->inline_length + PRM_DS_SIZE - 1) /
	       PRM_DS_SIZE;
}

uint32_t
mlx5sig_send_wr_ds(const struct mlx5sig_send_wr *message)
{
	uint8_t header[MAX_HEADER_DS * PRM_DS_SIZE];

	return 1 + store_header(header, message) / PRM_DS_SIZE + data_ds(message);
}

/* To a byte of the WQE at the head. */
static void
copy_to_ring(const struct mlx5sig_sq *sq, size_t offset, const uint8_t *bytes, size_t length)
{
	const size_t at = ((size_t)sq->head * PRM_WQEBB_SIZE + offset) & sq->offset_mask;
	const size_t first = RTE_MIN(length, (size_t)sq->offset_mask + 1 - at);

	memcpy(sq->ring + at, bytes, first);
	memcpy(sq->ring, bytes + first, length - first);
}

void
mlx5sig_wqe_send_wr(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags,
		    const struct mlx5sig_send_wr *message)
{
	const bool is_masked = message->opcode == PRM_OPCODE_MASKED_COMPARE_SWAP ||
			       message->opcode == PRM_OPCODE_MASKED_FETCH_ADD;
	uint8_t header[MAX_HEADER_DS * PRM_DS_SIZE];
	const size_t size = store_header(header, message);
	const uint32_t first = 1 + size / PRM_DS_SIZE, end = first + data_ds(message);

	copy_to_ring(sq, prm_ctrl_size, header, size);
	if (message->inline_length != 0) {
		memset(mlx5sig_wqe_segment(sq, end - 1), 0, PRM_DS_SIZE);
		PRM_STORE(prm_data, mlx5sig_wqe_segment(sq, first), .is_inline = 1,
			  .byte_count = message->inline_length);
		copy_to_ring(sq, prm_ctrl_size + size + PRM_INLINE_HEADER_SIZE,
			     message->inline_data, message->inline_length);
	} else {
		for (uint32_t i = 0; i < message->count; i++)
			mlx5sig_store_pointer(mlx5sig_wqe_segment(sq, first + i),
					      &message->sges[i]);
	}
	mlx5sig_wqe_finish(sq, flags, message->opcode, is_masked ? width_of(message) : 0, end,
			   message->operand);
	PRM_SET(prm_ctrl, sq->last_wqe, solicited, message->solicited);
}

void
mlx5sig_wqe_invalidate(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags, uint32_t key)
{
	PRM_STORE(prm_umr_ctrl, mlx5sig_wqe_segment(sq, 1), .is_inline = 1, .has_offset = 1,
		  .check_qpn = 1, .mask = PRM_UMR_FREE | PRM_UMR_KEY_TAG | PRM_UMR_QPN);
	PRM_STORE(prm_mkc, mlx5sig_wqe_segment(sq, PRM_DS_PER_WQEBB), .free = 1, .qpn = PRM_ANY_QP);
	mlx5sig_wqe_finish(sq, flags, PRM_OPCODE_UMR, 0, PRM_UMR_HEADER_DS, key);
}

void
mlx5sig_wqe_sign(const struct mlx5sig_sq *sq)
{
	const size_t start = sq->last_wqe - sq->ring;
	const size_t ds_count = PRM_GET(prm_ctrl, sq->last_wqe, ds_count);
	uint8_t signature = PRM_WQE_PARITY ^ PRM_GET(prm_ctrl, sq->last_wqe, signature);

	for (size_t ds = 0; ds < ds_count; ds++)
		signature ^= prm_parity(sq->ring + ((start + ds * PRM_DS_SIZE) & sq->offset_mask),
					PRM_DS_SIZE);
	PRM_SET(prm_ctrl, sq->last_wqe, signature, signature);
}

void
mlx5sig_rq_post(struct mlx5sig_rq *rq, const struct mlx5sig_sge *sges, uint32_t count)
{
	const size_t size = (size_t)rq->wqe_ds * PRM_DS_SIZE;
	const uint16_t counter = rq->head++;
	uint8_t *const wqe = rq->ring + (counter & ((1u << rq->log_size) - 1)) * size;
	uint8_t *at = rq->has_signatures ? wqe + prm_recv_header_size : wqe;

	for (uint32_t i = 0; i < count; i++, at += PRM_DS_SIZE)
		mlx5sig_store_pointer(at, &sges[i]);
	if (at < wqe + size)
		PRM_STORE(prm_data, at, .lkey = PRM_LKEY_END_OF_LIST);
	if (rq->has_signatures)
		PRM_STORE(prm_recv_header, wqe,
			  .signature = PRM_WQE_PARITY ^
				       prm_parity(wqe + prm_recv_header_size,
						  (size_t)count * PRM_DS_SIZE) ^
				       prm_parity(&rq->qpn, sizeof(rq->qpn)) ^
				       prm_parity(&counter, sizeof(counter)));
	/* The WQE before the record: the barrier for a card, the release for softhca's acquire. */
	rte_io_wmb();
	__atomic_store_n(&rq->record[PRM_QP_RECORD_RECV], htobe32(rq->head & UINT16_MAX),
			 __ATOMIC_RELEASE);
}
