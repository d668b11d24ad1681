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

/* A transaction signature: one CRC32C after the whole payload. */
struct shca_message_crc {
	uint32_t seed;
	bool in_memory; /* the field's domain */
	bool starts; /* from the seed rather than from the PSV */
	bool ends; /* with the field */
};

/*
 * An mkey's BSFs, decoded for one direction. It depends on their bytes alone, and names no object:
 * the PSVs and the DEK are found and checked at each use.
 */
struct shca_format {
	/* It holds for all BSFs that have these bytes in the fixed bits, and are used alike. */
	_Alignas(SHCA_CACHE_LINE) uint8_t bytes[2 * PRM_BSF_SIZE];
	uint8_t fixed_bits[2 * PRM_BSF_SIZE];
	struct shca_block_job job; /* all but the memory, the count, the tags, key and tweak */
	uint32_t use; /* see shca_bsf_use(); 0 in an empty entry */
	uint32_t block_size; /* of the signatures; 0 without block signatures */
	uint32_t wire_stride; /* of a block and its field */
	uint32_t memory_stride;
	uint32_t unit; /* the bytes in an XTS data unit; 0 without a cipher */
	uint8_t order; /* enum prm_crypto_order */
	/* Offsets into the BSFs. */
	uint8_t src_section;
	uint8_t dst_section;
	uint8_t cipher_at;
	bool to_memory;
	bool signs_memory;
	bool signs_wire;
	bool has_message;
	bool is_one_pass; /* the job, run on whole blocks, does all that the BSFs ask */
	struct shca_message_crc message;
};

/* 2^32 over the golden ratio: the top bits of a product with it are a hash. */
#define SHCA_HASH_FACTOR UINT32_C(0x9e3779b9)
#define SHCA_FORMATS 8
#define SHCA_LOG_FORMAT_HINTS 5

/* The formats that a QP has met last. */
struct shca_formats {
	struct shca_format entries[SHCA_FORMATS];
	uint8_t hints[1 << SHCA_LOG_FORMAT_HINTS]; /* by hash: the entry to try first */
	uint8_t oldest;
};

/* A UMR with four entries and two BSFs, two SET_PSVs and an RDMA. */
#define SHCA_GROUP_WQEBBS 8
#define SHCA_LOG_GROUPS 5

/* A group of WQEs as it was decoded: see exec/group.h. */
struct shca_group {
	_Alignas(SHCA_CACHE_LINE) uint8_t bytes[SHCA_GROUP_WQEBBS * PRM_WQEBB_SIZE];
	uint8_t fixed_bits[SHCA_GROUP_WQEBBS * PRM_WQEBB_SIZE];
	struct shca_format format; /* its job has the count and the strides too */
	uint64_t address; /* the RDMA's */
	/* The bytes that the job reaches from each address. fields is 0 unless they lie apart. */
	uint64_t local_length;
	uint64_t data_length;
	uint64_t fields_length;
	uint32_t cipher_length;
	uint32_t umr_mask;
	uint8_t wqebbs; /* 0 in an empty entry */
	uint8_t umr_wqebbs;
	bool drops_output; /* the RDMA reads into the null key */
};

struct shca_groups {
	struct shca_group by_hash[1 << SHCA_LOG_GROUPS];
	/* The WQEs of a group that is being executed, to be remembered if it succeeds. */
	_Alignas(SHCA_CACHE_LINE) uint8_t record[SHCA_GROUP_WQEBBS * PRM_WQEBB_SIZE];
	unsigned int recorded; /* WQEBBs */
	unsigned int jobs_before; /* the RDMA */
	unsigned int rest; /* groups to let pass before the next is recorded */
	bool is_recording;
	uint64_t repeats; /* for tests, which cannot tell otherwise */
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
	struct shca_formats formats;
	struct shca_groups *groups; /* only if the QP can be loopback-only */
};

/*
 * Does nothing the second time. A QP that can be loopback-only gets its workspace when it is
 * created, and any other when a WQE first needs it.
 */
bool shca_workspace_alloc(struct shca_qp *qp);
/* A group was decoded under the QP's context, so a new context starts afresh. */
void shca_workspace_forget_groups(struct shca_qp *qp);
void shca_workspace_free(struct shca_qp *qp);

#endif
