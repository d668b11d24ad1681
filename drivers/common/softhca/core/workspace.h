/* SPDX-License-Identifier: BSD-3-Clause */

/* What a QP needs to move and transform data: engines, lists of memory, buffers and queued jobs. */

#ifndef SHCA_CORE_WORKSPACE_H
#define SHCA_CORE_WORKSPACE_H

#include "core/cq.h"
#include "core/iov.h"
#include "core/mkey.h"
#include "engines/codec/codecs.h"

struct shca_qp;

/* Where to report a signature error that a job finds. */
struct shca_check {
	struct shca_psv *psv; /* NULL if the job checks nothing */
	struct shca_mkey *mkey;
	struct shca_cq *cq;
	uint64_t first_block; /* within the mkey */
	uint32_t stride; /* of a block and its field */
	uint32_t qpn;
	uint8_t domain; /* enum prm_domain */
};

/* The CQE of a WQE whose jobs have not run yet. */
struct shca_completion {
	uint32_t jobs_before;
	uint32_t byte_count;
	uint16_t wqe_index;
	uint8_t opcode;
};

#define SHCA_BATCH_JOBS 64

/* The work of a doorbell, gathered so that the engines can overlap it. */
struct shca_batch {
	unsigned int job_count;
	unsigned int completion_count;
	bool is_running;
	struct shca_block_job jobs[SHCA_BATCH_JOBS];
	struct shca_check checks[SHCA_BATCH_JOBS];
	struct shca_completion completions[SHCA_BATCH_JOBS];
};

struct shca_workspace {
	bool is_allocated;
	struct shca_engines *engines;
	struct shca_codecs *codecs;
	struct shca_iovs source;
	struct shca_iovs destination;
	struct shca_buffer gathered; /* scattered input, made contiguous */
	struct shca_buffer staged; /* output on its way to a later step */
	struct shca_buffer message; /* wire bytes between two keys that both transform */
	struct shca_batch batch;
};

/*
 * Does nothing the second time. A QP that can be loopback-only gets its workspace when it is
 * created, and any other when a WQE first needs it.
 */
bool shca_workspace_alloc(struct shca_qp *qp);
void shca_workspace_free(struct shca_qp *qp);

#endif
