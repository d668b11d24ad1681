/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Reads and writes an mkey through its signatures and its cipher.
 *
 * Such an mkey has two domains, as in mlx5dv_wr_set_mkey_sig_block(3): "memory" is the bytes as
 * they lie in the host, and "wire" the bytes as an RDMA carries them, even within one adapter.
 */

#ifndef SHCA_MEM_TRANSFORM_H
#define SHCA_MEM_TRANSFORM_H

#include "mem/translate.h"

/* A transaction signature: one CRC32C after the whole payload. */
struct shca_message_crc {
	struct shca_psv *psv; /* NULL if there is none */
	uint32_t seed;
	uint32_t payload; /* bytes in the whole mkey */
	bool in_memory; /* the field's domain */
	bool starts; /* this range starts from the seed rather than from the PSV */
	bool ends; /* this range has the field */
};

/* What a BSF does to one range, in the direction of the access. */
struct shca_transform {
	/* All but the memory and the count. block_size is 0 without block signatures. */
	struct shca_block_job job;
	struct shca_check check;
	struct shca_message_crc message;
	uint32_t unit; /* the bytes in an XTS data unit; 0 without a cipher */
	uint32_t raw_size;
	uint8_t order; /* enum prm_crypto_order */
	bool to_memory;
	/* Set by range.c. */
	bool bare_tail; /* one more block follows, and the transfer stops short of its field */
	uint32_t blocks;
	uint32_t cipher_length; /* the bytes that are cut into units, or just copied */
};

/* The source or the destination of a transfer. */
struct shca_xfer_buf {
	const struct shca_iov *memory;
	bool transforms;
	struct shca_transform transform;
};

static inline struct shca_blocks *
shca_memory_blocks(struct shca_transform *transform)
{
	return transform->to_memory ? &transform->job.dst : &transform->job.src;
}

static inline struct shca_blocks *
shca_wire_blocks(struct shca_transform *transform)
{
	return transform->to_memory ? &transform->job.src : &transform->job.dst;
}

/* Moves the tags and the tweak of a job on by some blocks. */
static inline void
shca_job_advance_tags(struct shca_block_job *job, uint32_t blocks)
{
	job->src.sig.ref_tag += job->src.sig.ref_counts ? blocks : 0;
	job->dst.sig.ref_tag += job->dst.sig.ref_counts ? blocks : 0;
}

static inline void
shca_job_advance_tweak(const struct softhca *hca, struct shca_block_job *job, uint64_t units)
{
	job->tweak[hca->tweak_counts_64] += units;
}

/* Whether that many data units, at least one, take the tweak's lower half past its end. */
static inline bool
shca_tweak_carries(const struct shca_block_job *job, uint64_t units)
{
	return job->tweak[0] + (units - 1) < job->tweak[0];
}

static ALWAYS_INLINE void
shca_touch(volatile uint8_t *bytes, size_t length, bool writes)
{
	for (size_t at = 0; at < length;
	     at += SHCA_SMALLEST_PAGE - (uintptr_t)&bytes[at] % SHCA_SMALLEST_PAGE) {
		const uint8_t byte = bytes[at];

		if (writes)
			bytes[at] = byte;
	}
}

static ALWAYS_INLINE void
shca_touch_blocks(const struct shca_block_job *job, const struct shca_blocks *blocks, bool writes)
{
	const uint32_t field_size = shca_sig_field_size(blocks->sig.kind);

	if (blocks->data_stride == job->block_size + field_size &&
	    (field_size == 0 || blocks->fields == blocks->data + job->block_size)) {
		shca_touch(blocks->data, (size_t)job->blocks * blocks->data_stride, writes);
		return;
	}
	/* Skip the gaps between blocks: another thread may be writing them. */
	for (size_t i = 0; i < job->blocks; i++) {
		shca_touch(blocks->data + i * blocks->data_stride, job->block_size, writes);
		shca_touch(blocks->fields + i * blocks->field_stride, field_size, writes);
	}
}

/*
 * Touches each page of a job before it joins the batch. If the program has protected one, the
 * guard then fails this very WQE, and not whichever is current when the batch runs.
 */
static ALWAYS_INLINE void
shca_job_probe(const struct shca_block_job *job)
{
	shca_touch_blocks(job, &job->src, false);
	if (job->dst.data != NULL)
		shca_touch_blocks(job, &job->dst, true);
}

static ALWAYS_INLINE void
shca_read_tweak(const struct softhca *hca, const uint8_t *crypto_bsf, struct shca_block_job *job)
{
	uint64_t halves[2];

	memcpy(halves, crypto_bsf + PRM_OFFSET(prm_crypto_bsf, tweak), sizeof(halves));
	if (hca->tweak_is_big_endian) {
		job->tweak[0] = be64toh(halves[1]);
		job->tweak[1] = be64toh(halves[0]);
	} else {
		job->tweak[0] = le64toh(halves[0]);
		job->tweak[1] = le64toh(halves[1]);
	}
}

/* bsf.c: what the mkey's BSFs say, for a range at offset 0. */
bool shca_bsf_read(const struct shca_access *access, struct shca_mkey *mkey,
		   struct shca_transform *transform);

/* range.c: checks a range of wire bytes, and appends its memory to the access's iovs. */
bool shca_xfer_buf_open(struct shca_xfer_buf *buf, const struct shca_access *access,
			struct shca_mkey *mkey, uint64_t address, uint32_t length);

/* transform.c: moves length wire bytes. At most one buffer transforms. Jobs may stay queued. */
bool shca_move(struct shca_qp *qp, struct shca_xfer_buf *to, struct shca_xfer_buf *from,
	       uint32_t length);

#endif
