/* SPDX-License-Identifier: BSD-3-Clause */

/* The sessions and ops that stand in for a benchmark's. stand_ins.c makes them for burst.c. */

#ifndef MLX5SIG_CRYPTO_BENCH_STAND_INS_H
#define MLX5SIG_CRYPTO_BENCH_STAND_INS_H

#include "bench/bench.h"

/* The most data in an op that checks. */
#define SOURCE_DATA (1 << 20)

static const uint32_t block_sizes[] = { 512, 4096, 520, 4048, 4160 };

struct stand_in {
	alignas(RTE_CACHE_LINE_SIZE)
		uint8_t header[sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op)];
	struct rte_crypto_op *given;
	uint8_t iv[MLX5SIG_XTS_IV_SIZE];
	struct rte_pmd_mlx5sig_op values;
};

struct stand_in_session {
	alignas(RTE_CACHE_LINE_SIZE) uint8_t
		bytes[sizeof(struct rte_cryptodev_sym_session) + sizeof(struct mlx5sig_session)];
	uint32_t block_size;
};

/* Bytes that look like an mbuf of any length. */
struct buffer {
	struct mlx5sig_vectors vectors;
	struct mlx5sig_sge sge;
};

/* What a session's ops need. */
struct mlx5sig_bench {
	/* If the op is the data unit, there is one for each size of a block. */
	struct stand_in_session sessions[RTE_DIM(block_sizes)];
	uint32_t session_count;
	bool op_is_block;
	bool takes_iv;
	uint32_t stride; /* of the source's blocks; 0 if the job has no source of its own */
	struct buffer source;
	struct mlx5sig_vectors refusal; /* as a source, it has an op of a wrong length refused */
};

/* An op's stand-in has the index that it gets in the queue's ring. */
struct mlx5sig_bench_ring {
	uint32_t op_head; /* the queue's, once the stand-ins before it have been read */
	void *fields; /* all ops write theirs here */
	struct stand_in ops[];
};

static inline struct rte_cryptodev_sym_session *
header_of(struct stand_in_session *session)
{
	return (struct rte_cryptodev_sym_session *)session->bytes;
}

#endif
