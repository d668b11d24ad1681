/* SPDX-License-Identifier: BSD-3-Clause */

/* The consumer's end of a completion queue: polling for CQEs, and giving them back. */

#ifndef MLX5SIG_WQE_CQ_H
#define MLX5SIG_WQE_CQ_H

#include "prm/prm_cqe.h"
#include "wqe/barrier.h"

struct mlx5sig_cq {
	const uint8_t *first_cqe;
	uint32_t *record; /* the doorbell record */
	uint32_t entry_size;
	uint32_t log_size;
	uint32_t consumer; /* counts the CQEs taken */
};

/* Marks every entry of a new ring as empty. In an entry of 128 bytes, the CQE is the second half.
 */
static inline void
mlx5sig_cq_init(struct mlx5sig_cq *cq, uint8_t *ring, uint32_t entry_size, uint32_t log_size,
		uint32_t *record)
{
	uint8_t *first_cqe = ring + entry_size - PRM_CQE_SIZE;

	for (size_t i = 0; i < (size_t)1 << log_size; i++)
		PRM_STORE(prm_cqe, first_cqe + i * entry_size, .opcode = PRM_CQE_INVALID,
			  .owner = 1);
	*cq = (struct mlx5sig_cq){ .first_cqe = first_cqe,
				   .entry_size = entry_size,
				   .log_size = log_size };
	cq->record = record;
}

static inline const uint8_t *
mlx5sig_cq_entry(const struct mlx5sig_cq *cq, uint32_t position)
{
	return cq->first_cqe + (size_t)(position & ((1u << cq->log_size) - 1)) * cq->entry_size;
}

/* Takes the next CQE, or returns NULL. It stays valid until mlx5sig_cq_acknowledge(). */
static inline const uint8_t *
mlx5sig_cq_next(struct mlx5sig_cq *cq)
{
	const uint8_t *cqe = mlx5sig_cq_entry(cq, cq->consumer);
	uint8_t ownership[PRM_CQE_SIZE];

	/*
	 * The last byte holds the owner bit and is read before the rest. The acquire pairs with
	 * softhca's release store of it; a card needs the barrier.
	 */
	memset(ownership, 0, sizeof(ownership));
	ownership[PRM_CQE_SIZE - 1] = __atomic_load_n(&cqe[PRM_CQE_SIZE - 1], __ATOMIC_ACQUIRE);
	if (PRM_GET(prm_cqe, ownership, owner) != (cq->consumer >> cq->log_size & 1) ||
	    PRM_GET(prm_cqe, ownership, opcode) == PRM_CQE_INVALID)
		return NULL;
	mlx5sig_from_device_barrier();
	cq->consumer++;
	return cqe;
}

/* Gives the CQEs taken so far back. Release pairs with the adapter's read of the record. */
static inline void
mlx5sig_cq_acknowledge(struct mlx5sig_cq *cq)
{
	__atomic_store_n(&cq->record[PRM_CQ_RECORD_CONSUMER],
			 htobe32(cq->consumer & PRM_CQ_COUNTER_MASK), __ATOMIC_RELEASE);
}

#endif
