/* SPDX-License-Identifier: BSD-3-Clause */

/* Builders for the work requests of verbs, which a PMD's ops do not need: see mlx5sig_wqe.h. */

#ifndef MLX5SIG_WQE_SEND_H
#define MLX5SIG_WQE_SEND_H

#include "prm/prm_transport.h"
#include "wqe/wqe.h"

/* The message's one piece gets the old value, and gives the width: 8 bytes, or 4 if masked. */
struct mlx5sig_atomic {
	uint64_t swap_or_add;
	uint64_t compare;
	uint64_t swap_mask;
	uint64_t compare_mask;
	uint64_t boundaries;
};

/* A send, an RDMA or an atomic. What does not apply to the opcode or to the QP is left zero. */
struct mlx5sig_send_wr {
	enum prm_opcode opcode;
	bool solicited;
	uint32_t operand; /* the immediate, or the key to invalidate */
	uint32_t srqn; /* on an XRC QP */
	const struct prm_datagram *destination; /* on a UD QP */
	uint32_t rkey;
	uint64_t remote_address;
	struct mlx5sig_atomic atomic;
	const struct mlx5sig_sge *sges;
	uint32_t count;
	const void *inline_data; /* in place of pieces */
	uint32_t inline_length;
};

/* The segments that it takes. It can be posted if they are at most PRM_MAX_DS. */
uint32_t mlx5sig_send_wr_ds(const struct mlx5sig_send_wr *message);
void mlx5sig_wqe_send_wr(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags,
			 const struct mlx5sig_send_wr *message);
/* Frees an indirect mkey or a window, and clears its tag. mlx5sig_wqe_umr() binds one. */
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

/* The caller has made sure of the room. A receive needs no doorbell. */
void mlx5sig_rq_post(struct mlx5sig_rq *rq, const struct mlx5sig_sge *sges, uint32_t count);

#endif
