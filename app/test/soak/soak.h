/* SPDX-License-Identifier: BSD-3-Clause */

/* What the soak test's files share: its workloads, their samples, and the workers. */

#ifndef TEST_SOAK_H
#define TEST_SOAK_H

#include <rte_compressdev.h>
#include <rte_cryptodev.h>
#include <rte_pmd_mlx5sig.h>

#include "reference.h"

#define CRYPTO_NAME "crypto_mlx5sig"
#define COMPRESS_NAME "compress_mlx5sig"
#define DEV 0
#define BURST 32
#define CRYPTO_WORKLOADS 10
#define WORKLOADS (CRYPTO_WORKLOADS + 2)
#define DEFLATE (WORKLOADS - 2)
#define INFLATE (WORKLOADS - 1)
#define SAMPLES 32 /* for each workload */
#define MAX_BYTES 1088
#define APP_TAG 0x1234
#define TAG_SIZE 16
#define PRIVATE_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))

#define REQUIRE(condition, ...) ((condition) ? (void)0 : soak_fail(__VA_ARGS__))

struct private_area {
	uint8_t iv[16];
	struct rte_pmd_mlx5sig_op sig;
};

/* What a session or an xform does. */
struct workload {
	const char *name;
	enum {
		PLAIN,
		XTS,
		GCM
	} cipher;
	bool decrypts;
	enum ref_sig src;
	enum ref_sig dst;
	uint8_t key[32];
};

/* An op's input, and the output that OpenSSL, zlib and bitwise checksums give for it. */
struct sample {
	uint8_t src[MAX_BYTES];
	uint8_t expected[MAX_BYTES];
	uint8_t iv[16];
	uint8_t tag[TAG_SIZE];
	uint32_t src_len;
	uint32_t expected_len;
	uint32_t ref_tag;
	uint32_t crc;
	bool is_bad; /* its last reference tag, or its GCM tag, is wrong */
};

extern struct workload workloads[WORKLOADS];
extern struct sample samples[WORKLOADS][SAMPLES];

struct tally {
	uint64_t good[WORKLOADS];
	uint64_t failed;
	uint64_t faults;
	uint64_t sessions;
	uint64_t regions;
};

/* A thread with a queue pair of each device. */
struct worker {
	uint16_t queue;
	uint64_t seed;
	uint64_t goal; /* of good ops, from the start */
	struct tally tally;
	struct rte_mempool *session_pool;
	void *sessions[WORKLOADS];
	struct arena *arena;
};

_Noreturn void soak_fail(const char *format, ...) __rte_format_printf(1, 2);

/* samples.c */
void samples_make(void);
/* NULL if the driver refuses. */
void *workload_open(unsigned int number, struct rte_mempool *pool);
void workload_close(unsigned int number, void *session);

/* worker.c */
uint64_t tally_good(const struct tally *tally);
/* Runs a struct worker until its goal is met, and leaves no session or region behind. */
void *worker_run(void *argument);

#endif
