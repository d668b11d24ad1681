/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The template of the kernels: XTS, a signature, or XTS and a T10-DIF guard in one pass. The file
 * that includes it defines vec, a vector of LANES 128-bit lanes; VEC() and vec_*(), its operations,
 * with vec_affine() only if it has GFNI; VEC_LANES(), those on whole lanes; vec_pin(), which keeps
 * the compiler from moving a step; and KERNELS, the name of the result.
 *
 * A run is a series of jobs of one shape. Only tweaks and prefetches look ahead in it: a job's
 * output is complete before the next job's data is read.
 */

#include <sys/param.h>

#include "engines/simd/vector_sig.h"
#include "engines/simd/vector_xts.h"

enum shape {
	SHAPE_SIGNATURE_ALONE,
	SHAPE_XTS_ALONE,
	SHAPE_GUARD_INPUT,
	SHAPE_GUARD_OUTPUT,
	/* The same, from memory and a chunk behind: between the rounds, and after any stealing. */
	SHAPE_GUARD_BEHIND,
	SHAPE_NOT_FUSED
};

struct cursor {
	const struct shca_block_job *job;
	uint32_t block;
};

struct run {
	union chunk masks[2]; /* of this chunk and the next, alternately */
	union chunk tweaks; /* encrypted, for the coming blocks */
	size_t tweaks_used;
	struct cursor tweaked; /* the first block whose tweak is not among them */
	struct cursor prefetched;
	const struct shca_block_job *end;
};

static SPECIALIZED enum shape
shape_of(const struct shca_block_job *job)
{
	const enum shca_sig_kind kind = signed_side(job)->sig.kind;

	if (job->blocks == 0 || (checks(job) && job->dst.sig.kind != SHCA_SIG_NONE))
		return SHAPE_NOT_FUSED;
	if (job->cipher == SHCA_CIPHER_NONE) {
		bool has_work = checks(job) ? job->check_mask != 0 :
					      kind != SHCA_SIG_NONE && job->dst.data != NULL;

		return has_work && sums_by_vector(kind, job->block_size) ? SHAPE_SIGNATURE_ALONE :
									   SHAPE_NOT_FUSED;
	}
	if (job->dst.data == NULL)
		return SHAPE_NOT_FUSED;
	if (kind == SHCA_SIG_NONE)
		return SHAPE_XTS_ALONE;
	if (kind != SHCA_SIG_DIF_CRC || job->block_size % CHUNK_BYTES != 0)
		return SHAPE_NOT_FUSED;
	if (checks(job) != job->field_in_unit)
		return SHAPE_GUARD_INPUT;
	return GUARD_BY_GFNI && !job->field_in_unit ? SHAPE_GUARD_OUTPUT : SHAPE_GUARD_BEHIND;
}

/* Stays on the run's last block. */
static SPECIALIZED void
advance(const struct run *run, struct cursor *cursor)
{
	if (cursor->block + 1 < cursor->job->blocks)
		cursor->block++;
	else if (cursor->job + 1 < run->end)
		*cursor = (struct cursor){ cursor->job + 1, 0 };
}

/* Lanes past the run's end keep old values, whose masks are never used. */
static void
refill_tweaks(struct run *run)
{
	const struct shca_block_job *job = run->tweaked.job;
	uint32_t block = run->tweaked.block;

	for (size_t i = 0; i < CHUNK_LANES && job < run->end;) {
		const size_t count = MIN(CHUNK_LANES - i, job->blocks - block);
		uint64_t tweak[2] = { job->tweak[0], job->tweak[1] };

		tweak_add(tweak, block);
		for (size_t end = i + count; i < end; i++, tweak_add(tweak, 1)) {
			run->tweaks.words[2 * i] = tweak[0];
			run->tweaks.words[2 * i + 1] = tweak[1];
		}
		block += count;
		if (block == job->blocks) {
			job++;
			block = 0;
		}
	}
	encrypt_tweaks(run->end[-1].key, &run->tweaks);
	run->tweaked = (struct cursor){ job, block };
	run->tweaks_used = 0;
}

static SPECIALIZED __m128i
next_tweak(struct run *run)
{
	if (run->tweaks_used == CHUNK_LANES)
		refill_tweaks(run);
	return run->tweaks.lanes[run->tweaks_used++];
}

/* What whole chunks leave of a unit: lanes, and a tail. */
static SPECIALIZED void
finish_unit(struct aes aes, const uint8_t *src, uint8_t *dst, size_t size, const union chunk *masks)
{
	size_t whole = size - size % AES_BLOCK;

	for (size_t at = size - size % CHUNK_BYTES, i = 0; at < whole; at += AES_BLOCK, i++)
		_mm_storeu_si128((__m128i *)(dst + at),
				 xts_lane(aes, lane_load(src + at), masks->lanes[i]));
	if (whole < size)
		memmove(dst + whole, src + whole, size - whole);
}

/* masks[*current] is ready for the job's first chunk, and is left ready for the next job's. */
static SPECIALIZED void
run_job(struct run *run, struct shca_block_job *job, struct aes aes, enum shape shape, size_t size,
	size_t *current)
{
	const struct shca_blocks *side = signed_side(job);
	const bool seed_ones = side->sig.seed_ones;
	const size_t last_lane = size / AES_BLOCK - 1;
	const bool in_unit =
		(shape == SHAPE_GUARD_INPUT || shape == SHAPE_GUARD_BEHIND) && job->field_in_unit;
	struct guard guard = guard_new(seed_ones);
	/* A guard that runs behind idles on the source at first. */
	struct guarded guarded = { shape == SHAPE_XTS_ALONE    ? GUARD_NOTHING :
				   shape == SHAPE_GUARD_OUTPUT ? GUARD_RESULT :
								 GUARD_MEMORY,
				   job->src.data, false };
	uint64_t plain_field = 0;

	job->fault.part = SHCA_PART_NONE;
	for (uint32_t block = 0; block < job->blocks; block++) {
		const uint8_t *src = data_of(&job->src, block);
		uint8_t *dst = data_of(&job->dst, block);
		const uint8_t *src_ahead =
			data_of(&run->prefetched.job->src, run->prefetched.block);
		const uint8_t *dst_ahead =
			data_of(&run->prefetched.job->dst, run->prefetched.block);
		__m128i last_input = lane_load(src + last_lane * AES_BLOCK);
		__m128i tweak = next_tweak(run);

		advance(run, &run->prefetched);
		for (size_t at = 0; at + CHUNK_BYTES <= size; at += CHUNK_BYTES, *current ^= 1) {
			const union chunk *masks = &run->masks[*current];
			bool ends_unit = size - at < CHUNK_BYTES + AES_BLOCK;

			prefetch(src_ahead + at, CHUNK_BYTES);
			prefetch(dst_ahead + at, CHUNK_BYTES);
			if (shape != SHAPE_GUARD_BEHIND)
				guarded = (struct guarded){ guarded.what, src + at, ends_unit };
			xts_chunk(aes, src + at, dst + at, masks, &run->masks[*current ^ 1],
				  ends_unit ? tweak : mask_times_x(masks->lanes[0], CHUNK_LANES),
				  &guard, guarded);
			if (shape != SHAPE_GUARD_BEHIND)
				continue;
			if (at == 0) {
				if (block > 0)
					settle_field(job, SHCA_SIG_DIF_CRC, block - 1,
						     guard_value(guard),
						     in_unit ? (void *)&plain_field :
							       field_of(side, block - 1));
				guard = guard_new(seed_ones);
			}
			guarded = (struct guarded){ GUARD_MEMORY, dst + at, ends_unit };
		}
		if (shape == SHAPE_GUARD_INPUT || shape == SHAPE_GUARD_OUTPUT) {
			settle_field(job, SHCA_SIG_DIF_CRC, block, guard_value(guard),
				     field_of(side, block));
			guard = guard_new(seed_ones);
		}
		if (shape == SHAPE_XTS_ALONE && size % CHUNK_BYTES != 0) {
			finish_unit(aes, src, dst, size, &run->masks[*current]);
			if (size % CHUNK_BYTES >= AES_BLOCK) {
				*current ^= 1;
				fill_masks(&run->masks[*current], tweak);
			}
		}
		if (in_unit || (shape == SHAPE_XTS_ALONE && size % AES_BLOCK != 0)) {
			void *tail =
				in_unit ? field_of(side, block) : dst + size - size % AES_BLOCK;

			if (in_unit && aes.decrypt)
				tail = memcpy(&plain_field, tail, DIF_SIZE);
			xts_steal(aes, last_input,
				  run->masks[*current ^ 1].lanes[last_lane % CHUNK_LANES],
				  dst + last_lane * AES_BLOCK, tail,
				  in_unit ? DIF_SIZE : size % AES_BLOCK);
		}
	}
	if (shape == SHAPE_GUARD_BEHIND) {
		UNROLLED
		for (size_t i = 0; i < CHUNK_VECS; i += 2)
			guard_read(&guard, i, guarded.chunk, NULL, true);
		settle_field(job, SHCA_SIG_DIF_CRC, job->blocks - 1, guard_value(guard),
			     in_unit ? (void *)&plain_field : field_of(side, job->blocks - 1));
	}
}

static SPECIALIZED void
run_jobs(struct run *run, struct shca_block_job *job, bool decrypt, enum shape shape)
{
	struct aes aes = { decrypt ? &job->key->decrypt : &job->key->encrypt, job->key->aes256,
			   decrypt };
	size_t current = 0;

	/* Blocks of one chunk get a copy without the inner loop. */
	if (GUARD_BY_GFNI && shape != SHAPE_XTS_ALONE && job->block_size == CHUNK_BYTES)
		for (; job < run->end; job++)
			run_job(run, job, aes, shape, CHUNK_BYTES, &current);
	for (; job < run->end; job++)
		run_job(run, job, aes, shape, job->block_size, &current);
}

/* One copy of the loops for each direction and shape. */
static SPECIALIZED void
run_shape(struct run *run, struct shca_block_job *jobs, enum shape shape)
{
	if (jobs->cipher == SHCA_CIPHER_DECRYPT)
		run_jobs(run, jobs, true, shape);
	else
		run_jobs(run, jobs, false, shape);
}

static unsigned int
run_fused(struct shca_block_job *jobs, unsigned int count)
{
	enum shape shape = shape_of(jobs);
	unsigned int alike = 1;
	struct run run;

	if (shape == SHAPE_NOT_FUSED)
		return 0;
	if (shape == SHAPE_SIGNATURE_ALONE) {
		run_signature(jobs);
		return 1;
	}
	while (alike < count && jobs[alike].key == jobs->key &&
	       jobs[alike].cipher == jobs->cipher && jobs[alike].block_size == jobs->block_size &&
	       shape_of(&jobs[alike]) == shape)
		alike++;
	run.end = jobs + alike;
	run.tweaked = run.prefetched = (struct cursor){ jobs, 0 };
	for (size_t ahead = 0; ahead < PREFETCH_BYTES; ahead += jobs->block_size)
		advance(&run, &run.prefetched);
	FOR_EACH_VEC(run.tweaks.vecs[i] = vec_broadcast(_mm_setzero_si128()));
	refill_tweaks(&run);
	fill_masks(&run.masks[0], next_tweak(&run));
	if (shape == SHAPE_XTS_ALONE)
		run_shape(&run, jobs, SHAPE_XTS_ALONE);
	else if (shape == SHAPE_GUARD_INPUT)
		run_shape(&run, jobs, SHAPE_GUARD_INPUT);
	else if (GUARD_BY_GFNI && shape == SHAPE_GUARD_OUTPUT)
		run_shape(&run, jobs, SHAPE_GUARD_OUTPUT);
	else
		run_shape(&run, jobs, SHAPE_GUARD_BEHIND);
	return alike;
}

const struct shca_kernels KERNELS = { run_fused, checksum };
