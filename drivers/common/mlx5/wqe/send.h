/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Builders for the work requests of verbs, and for receives. softhca's connection manager shares
 * the inline ones. The WQEs of the PMDs' ops are in wqe.h.
 */

#ifndef MLX5SIG_WQE_SEND_H
#define MLX5SIG_WQE_SEND_H

#include "prm/prm_transport.h"
#include "wqe/wqe.h"

/* A send, an RDMA or an atomic. What does not apply to the opcode or to the QP is left zero. */
struct mlx5sig_send_wr {
	enum prm_opcode opcode;
	bool solicited;
	uint32_t operand; /* the immediate, or the key to invalidate */
	uint32_t srqn; /* on an XRC QP */
	const struct prm_datagram *destination; /* on a UD QP */
	uint32_t rkey;
	uint64_t remote_address;
	struct prm_atomic_operands atomic;
	const struct mlx5sig_sge *sges;
	uint32_t count;
	const void *inline_data; /* in place of SGEs */
	uint32_t inline_length;
};

/* An XRC segment or an address vector, then a remote address and an atomic's operands. */
#define MLX5SIG_MAX_HEADER_DS 6

static inline enum prm_atomic_width
mlx5sig_atomic_width(const struct mlx5sig_send_wr *wr)
{
	return wr->sges[0].length == sizeof(uint32_t) ? PRM_ATOMIC_32 : PRM_ATOMIC_64;
}

/* Stores an atomic's operands, if any. Returns their size. */
static inline size_t
mlx5sig_store_atomic(uint8_t *at, const struct mlx5sig_send_wr *wr)
{
	const struct prm_atomic_operands *atomic = &wr->atomic;

	switch (wr->opcode) {
	case PRM_OPCODE_COMPARE_SWAP:
	case PRM_OPCODE_FETCH_ADD:
		PRM_STORE(prm_atomic, at, atomic->swap_or_add, atomic->compare);
		return prm_atomic_size;
	case PRM_OPCODE_MASKED_FETCH_ADD:
		if (mlx5sig_atomic_width(wr) == PRM_ATOMIC_32)
			PRM_STORE(prm_masked_add32, at, atomic->swap_or_add, atomic->boundaries);
		else
			PRM_STORE(prm_masked_add64, at, atomic->swap_or_add, atomic->boundaries);
		return PRM_DS_SIZE;
	case PRM_OPCODE_MASKED_COMPARE_SWAP:
		if (mlx5sig_atomic_width(wr) == PRM_ATOMIC_32) {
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

/* Stores what lies between the control segment and the data. Returns its size. */
static inline size_t
mlx5sig_store_send_header(uint8_t *header, const struct mlx5sig_send_wr *wr)
{
	const enum prm_opcode opcode = wr->opcode;
	size_t size = 0;

	if (wr->destination != NULL) {
		prm_datagram_store(header, wr->destination);
		size = prm_datagram_size;
	} else if (wr->srqn != 0) {
		PRM_STORE(prm_xrc, header, .srqn = wr->srqn);
		size = prm_xrc_size;
	}
	if (opcode == PRM_OPCODE_SEND || opcode == PRM_OPCODE_SEND_IMMEDIATE ||
	    opcode == PRM_OPCODE_SEND_INVALIDATE)
		return size;
	PRM_STORE(prm_raddr, header + size, .address = wr->remote_address, .rkey = wr->rkey);
	size += prm_raddr_size;
	return size + mlx5sig_store_atomic(header + size, wr);
}

static inline uint32_t
mlx5sig_send_data_ds(const struct mlx5sig_send_wr *wr)
{
	if (wr->inline_length == 0)
		return wr->count;
	return ((uint64_t)PRM_INLINE_HEADER_SIZE + wr->inline_length + PRM_DS_SIZE - 1) /
	       PRM_DS_SIZE;
}

/* Copies to an offset in the WQE at the head, wrapping at the ring's end. */
static inline void
mlx5sig_wqe_copy(const struct mlx5sig_sq *sq, size_t offset, const uint8_t *bytes, size_t length)
{
	const size_t at = ((size_t)sq->head * PRM_WQEBB_SIZE + offset) & sq->offset_mask;
	const size_t first = MIN(length, (size_t)sq->offset_mask + 1 - at);

	memcpy(sq->ring + at, bytes, first);
	memcpy(sq->ring, bytes + first, length - first);
}

static inline void
mlx5sig_wqe_send_wr(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags,
		    const struct mlx5sig_send_wr *wr)
{
	const bool is_masked = wr->opcode == PRM_OPCODE_MASKED_COMPARE_SWAP ||
			       wr->opcode == PRM_OPCODE_MASKED_FETCH_ADD;
	uint8_t header[MLX5SIG_MAX_HEADER_DS * PRM_DS_SIZE];
	const size_t size = mlx5sig_store_send_header(header, wr);
	const uint32_t first = 1 + size / PRM_DS_SIZE, end = first + mlx5sig_send_data_ds(wr);

	mlx5sig_wqe_copy(sq, prm_ctrl_size, header, size);
	if (wr->inline_length != 0) {
		memset(mlx5sig_wqe_segment(sq, end - 1), 0, PRM_DS_SIZE);
		PRM_STORE(prm_data, mlx5sig_wqe_segment(sq, first), .is_inline = 1,
			  .byte_count = wr->inline_length);
		mlx5sig_wqe_copy(sq, prm_ctrl_size + size + PRM_INLINE_HEADER_SIZE, wr->inline_data,
				 wr->inline_length);
	} else {
		for (uint32_t i = 0; i < wr->count; i++)
			mlx5sig_store_pointer(mlx5sig_wqe_segment(sq, first + i), &wr->sges[i]);
	}
	mlx5sig_wqe_finish(sq, flags, wr->opcode, is_masked ? mlx5sig_atomic_width(wr) : 0, end,
			   wr->operand);
	PRM_SET(prm_ctrl, sq->last_wqe, solicited, wr->solicited);
}

/* The 16-byte segments that a work request takes. It can be posted if at most PRM_MAX_DS. */
uint32_t mlx5sig_send_wr_ds(const struct mlx5sig_send_wr *wr);
/* Frees an indirect mkey or a memory window, and clears its tag. mlx5sig_wqe_umr() binds one. */
void mlx5sig_wqe_invalidate(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags, uint32_t key);
/* Gives the last WQE, once it is complete, the byte that a QP with wqe_signature checks. */
void mlx5sig_wqe_sign(const struct mlx5sig_sq *sq);

/* A QP's own receive ring. */
struct mlx5sig_rq {
	uint8_t *ring;
	uint32_t *record;
	uint32_t log_size;
	uint32_t wqe_ds;
	uint32_t qpn;
	uint32_t head; /* counts WQEs */
	bool has_signatures; /* which take the first segment of each */
};

/* The caller must have checked that there is room. A receive needs no doorbell. */
static inline void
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
	mlx5sig_record_head(&rq->record[PRM_QP_RECORD_RECV], rq->head);
}

#endif
