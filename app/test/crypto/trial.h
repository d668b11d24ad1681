/* SPDX-License-Identifier: BSD-3-Clause */

/* One job, laid out in guarded memory, run through the driver and compared with the model. */

#ifndef TEST_CRYPTO_TRIAL_H
#define TEST_CRYPTO_TRIAL_H

#include "model.h"

/* One side's memory, and what it held before the op. */
struct placement {
	struct rte_mbuf *chain;
	uint8_t *image;
	uint32_t image_len;
	uint8_t *fields;
	uint8_t *fields_image;
	uint32_t fields_len;
};

struct trial {
	struct device *dev;
	struct job job;
	const char *label; /* for messages */
	uint8_t *source; /* the stream; a test may spoil it before trial_op() */
	uint8_t *output; /* the stream that the driver made, after trial_check() */
	struct rte_crypto_op *op;
	struct placement src, dst;
};

/* Jobs for tests that are about something else. */
#define XTS_JOB .cipher = ENCRYPT, .unit = 512
#define PROTECT_JOB .cipher = ENCRYPT, .conf = { .block_size = 512, .dst = { T10DIF } }
#define RECOVER_JOB .cipher = DECRYPT, .conf = { .block_size = 512, .src = { T10DIF } }

struct rte_crypto_sym_xform job_xform(const struct job *job);
/* Completes the configuration with the sizes and the offset that op_new() uses. */
struct rte_pmd_mlx5sig_conf conf_complete(struct rte_pmd_mlx5sig_conf conf);
void *job_session(struct device *dev, const struct job *job);

struct trial *trial_new(struct device *dev, struct job job);
#define TRIAL(dev, ...) trial_new(dev, (struct job){ __VA_ARGS__ })
/* Lays the buffers out, on the first call. */
struct rte_crypto_op *trial_op(struct trial *trial);
/* The status, the report and every byte of every buffer are the model's. */
void trial_check(struct trial *trial);
/* The op has this status, and no buffer has changed. */
void trial_check_untouched(struct trial *trial, int status);
/* Runs it alone and checks it. */
struct trial *trial_run(struct trial *trial);
#define RUN(dev, ...) trial_run(TRIAL(dev, __VA_ARGS__))
/* Runs it alone, to be refused. */
void trial_refuse(struct trial *trial);

/* Trials of one job that share a session, with data, tweaks and tags of their own. */
struct batch {
	unsigned int count;
	struct trial **trials;
	struct rte_crypto_op **ops;
};

struct batch batch_new(struct device *dev, unsigned int count, struct job job);
#define BATCH(dev, count, ...) batch_new(dev, count, (struct job){ __VA_ARGS__ })
/* Lays out each trial that is not laid out yet. */
struct rte_crypto_op **batch_ops(struct batch batch);
void batch_pump(struct batch batch);
void batch_check(struct batch batch);
/* The same, but one trial must have this status and be untouched. */
void batch_check_but(struct batch batch, struct trial *odd, int status);
void batch_run(struct batch batch);

#endif
