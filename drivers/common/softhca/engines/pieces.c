/* SPDX-License-Identifier: BSD-3-Clause */

/* Signs, checks and copies a block that lies in pieces, with checksums that run on across them. */

#include "engines/field.h"
#include "engines/internal.h"

static uint64_t
sum_pieces(const struct shca_engines *engines, unsigned int kind, uint64_t checksum,
	   const struct shca_piece *pieces, unsigned int count, bool copies)
{
	if (engines->kernels != NULL)
		return engines->kernels->sum_pieces(kind, checksum, pieces, count, copies);
	for (const struct shca_piece *piece = pieces; piece < pieces + count; piece++) {
		checksum = shca_checksum_extend(kind, checksum, piece->src, piece->size);
		if (copies && piece->dst != NULL)
			memmove(piece->dst, piece->src, piece->size);
	}
	return checksum;
}

static uint64_t
start_of(const struct shca_sig *sig)
{
	return sig->kind != SHCA_SIG_NONE ? checksum_start(sig->kind, sig->seed_ones) : 0;
}

struct shca_running_sums
shca_pieces_begin(const struct shca_block_job *job)
{
	return (struct shca_running_sums){ start_of(&job->src.sig), start_of(&job->dst.sig) };
}

void
shca_pieces_add(const struct shca_engines *engines, const struct shca_block_job *job,
		struct shca_running_sums *sums, const struct shca_piece *pieces, unsigned int count)
{
	const bool signs = job->dst.sig.kind != SHCA_SIG_NONE;

	/* Both are of the source's bytes: the destination's pieces may overlap. */
	if (job->src.sig.kind != SHCA_SIG_NONE)
		sums->src =
			sum_pieces(engines, job->src.sig.kind, sums->src, pieces, count, !signs);
	if (signs)
		sums->dst = sum_pieces(engines, job->dst.sig.kind, sums->dst, pieces, count, true);
}

void
shca_pieces_end(struct shca_block_job *job, uint32_t block, struct shca_running_sums sums,
		const uint8_t *src_field, uint8_t *dst_field)
{
	const struct shca_sig *src = &job->src.sig, *dst = &job->dst.sig;
	const uint64_t copied = field_mask(job->copy_mask);
	uint64_t stored = 0;

	if (src->kind != SHCA_SIG_NONE) {
		const uint64_t computed = field_make(src, block, sums.src);

		stored = field_load(src, src_field);
		if (stored != computed)
			shca_field_mismatch(job, block, stored, computed);
	}
	if (dst->kind != SHCA_SIG_NONE)
		field_store(dst, dst_field,
			    (field_make(dst, block, sums.dst) & ~copied) | (stored & copied));
}
