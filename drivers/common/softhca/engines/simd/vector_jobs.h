/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The template of the kernels: XTS, a signature, or XTS and a T10-DIF guard in one pass. The file
 * that includes it defines vec, a vector of LANES 128-bit lanes; VEC() and vec_*(), its operations,
 * with vec_affine() only if it has GFNI; VEC_LANES(), those on whole lanes; vec_pin(), which keeps
 * the compiler from moving a step; and KERNELS, the name of the result.
 *
 * A run is a series of XTS jobs, of any keys, directions and sizes. Its tweaks are encrypted in
 * batches, and each chunk makes the masks of the next, even if that is another job's. Jobs that
 * follow each other and need the same copy of the loop stay in that loop.
 */

#include <sys/param.h>

#include "engines/simd/vector_sig.h"
#include "engines/simd/vector_xts.h"

#define TWEAK_BATCH 64
#define SECTOR_BYTES 512

enum shape {
	SHAPE_SIGNATURE_ALONE,
	SHAPE_NOT_FUSED,
	SHAPE_XTS_ALONE,
	SHAPE_GUARD_INPUT,
	/* The guard of the output runs a chunk behind: between the rounds, and after any stealing.
	 */
	SHAPE_GUARD_OUTPUT,
	/* The same where there are registers to hold that chunk. */
	SHAPE_GUARD_HELD,
};

/* What there is a copy of the loop for. */
struct loop {
	enum shape shape;
	bool decrypt;
	bool sectors; /* units of SECTOR_BYTES, whose chunks are unrolled */
	bool by_bits;
};

/* The block to prefetch. Its addresses are numbers, as they need not be of anything. */
struct ahead {
	uintptr_t src;
	const struct shca_block_job *job;
	uint32_t blocks_left;
	uintptr_t dst; /* beside src, gcc would step both with slow vector code */
};

struct run {
	const struct shca_block_job *end;
	struct ahead ahead;
	/* The first block whose tweak has not been in a batch. */
	const struct shca_block_job *batch_job;
	uint32_t batch_block;
	const __m128i *tweak, *tweaks_end; /* what is left of the batch */
	size_t secrets_size; /* how much of them has been written */
	struct {
		union chunk masks[2]; /* of this chunk and the next, alternately */
		struct quotient quotient;
		__m128i tweaks[TWEAK_BATCH + LANES];
	} secrets;
};

/* A block's field, which waits for the guard. */
struct field {
	struct shca_block_job *job; /* NULL if there is none */
	uint32_t block;
	uint64_t tags;
	void *at;
};

/* What a loop carries from one job to the next. */
struct flight {
	struct masks masks;
	struct guard guard;
	struct guarded guarded;
	struct field field;
};

/* Of a job that has a cipher and output. */
static SPECIALIZED enum shape
xts_shape_of(const struct shca_block_job *job)
{
	const unsigned int src = job->src.sig.kind, dst = job->dst.sig.kind;

	if (src == SHCA_SIG_NONE && dst == SHCA_SIG_NONE)
		return SHAPE_XTS_ALONE;
	if (job->block_size % CHUNK_BYTES != 0)
		return SHAPE_NOT_FUSED;
	if (src == SHCA_SIG_DIF_CRC && dst == SHCA_SIG_NONE)
		return job->field_in_unit ? SHAPE_GUARD_OUTPUT : SHAPE_GUARD_INPUT;
	if (src != SHCA_SIG_NONE || dst != SHCA_SIG_DIF_CRC)
		return SHAPE_NOT_FUSED;
	if (job->field_in_unit)
		return SHAPE_GUARD_INPUT;
	return GUARD_BY_GFNI ? SHAPE_GUARD_HELD : SHAPE_GUARD_OUTPUT;
}

static SPECIALIZED enum shape
shape_of(const struct shca_block_job *job)
{
	const enum shca_sig_kind kind = signed_side(job)->sig.kind;
	bool has_work;

	if (job->blocks == 0)
		return SHAPE_NOT_FUSED;
	if (job->cipher != SHCA_CIPHER_NONE)
		return job->dst.data != NULL ? xts_shape_of(job) : SHAPE_NOT_FUSED;
	has_work = checks(job) ? job->check_mask != 0 && job->dst.sig.kind == SHCA_SIG_NONE :
				 kind != SHCA_SIG_NONE && job->dst.data != NULL;
	return has_work && sums_by_vector(kind, job->block_size) ? SHAPE_SIGNATURE_ALONE :
								   SHAPE_NOT_FUSED;
}

/* A loop takes the parts of a block as it takes its chunks: the masks and the guard just go on. */
static bool
can_resume(const struct shca_block_job *job)
{
	const enum shape shape = xts_shape_of(job);

	return job->cipher != SHCA_CIPHER_NONE && !job->field_in_unit && shape != SHAPE_NOT_FUSED &&
	       job->block_size % (shape == SHAPE_XTS_ALONE ? AES_BLOCK : SHCA_PART_ALIGN) == 0;
}

static SPECIALIZED bool
has_sectors(const struct shca_block_job *job)
{
	return LANES > 1 && job->block_size == SECTOR_BYTES && !job->field_in_unit;
}

static SPECIALIZED struct ahead
ahead_at(const struct shca_block_job *job)
{
	return (struct ahead){ (uintptr_t)job->src.data, job, job->blocks,
			       (uintptr_t)job->dst.data };
}

/* False once it stays on the last block. */
static SPECIALIZED bool
advance_ahead(struct run *run)
{
	struct ahead *ahead = &run->ahead;

	if (ahead->blocks_left > 1) {
		ahead->blocks_left--;
		ahead->src += ahead->job->src.data_stride;
		ahead->dst += ahead->job->dst.data_stride;
	} else if (ahead->job + 1 < run->end) {
		*ahead = ahead_at(ahead->job + 1);
	} else {
		return false;
	}
	return true;
}

/* Encrypts the next batch. One more tweak follows the run's last, for masks that are never used. */
static __attribute__((noinline)) void
refill_tweaks(struct run *run)
{
	const struct shca_block_job *job = run->batch_job;
	__m128i *const batch = run->secrets.tweaks, *const limit = batch + TWEAK_BATCH;
	__m128i *plain = batch, *end = batch;
	uint32_t block = run->batch_block;
	bool ends_run = false;

	while (end < limit && !ends_run) {
		const struct shca_key *key = job->key;
		uint64_t tweak[2] = { job->tweak[0], job->tweak[1] };
		/* Only a block's first part needs its tweak. */
		const uint32_t blocks = job->part_start == 0 ? job->blocks : 0;

		for (tweak_add(tweak, block); block < blocks && end < limit;
		     block++, tweak_add(tweak, 1))
			memcpy(end++, tweak, sizeof(tweak));
		if (block == blocks) {
			block = 0;
			ends_run = ++job == run->end || job->cipher == SHCA_CIPHER_NONE;
		}
		if (end == limit || ends_run || job->key != key) {
			encrypt_tweaks(key, plain, end);
			plain = end;
		}
	}
	run->batch_job = job;
	run->batch_block = block;
	run->tweak = batch;
	run->tweaks_end = end + ends_run;
	run->secrets_size = MAX(run->secrets_size,
				(size_t)((uint8_t *)(end + LANES) - (uint8_t *)&run->secrets));
}

static SPECIALIZED const __m128i *
next_tweak(struct run *run)
{
	if (UNLIKELY(run->tweak == run->tweaks_end))
		refill_tweaks(run);
	return run->tweak++;
}

static SPECIALIZED void
swap_masks(struct masks *masks)
{
	union chunk *done = masks->now;

	masks->now = masks->next;
	masks->next = done;
}

static SPECIALIZED void
settle_dif(struct field field, bool is_checked, uint64_t guard)
{
	const uint64_t computed = guard | field.tags;
	uint64_t stored = htobe64(computed);

	if (!is_checked) {
		memcpy(field.at, &stored, DIF_SIZE);
		return;
	}
	memcpy(&stored, field.at, DIF_SIZE);
	if (UNLIKELY(be64toh(stored) != computed))
		shca_field_mismatch(field.job, field.block, be64toh(stored), computed);
}

static SPECIALIZED bool
runs_behind(struct loop loop)
{
	return loop.shape == SHAPE_GUARD_OUTPUT || loop.shape == SHAPE_GUARD_HELD;
}

/* Whether the field is encrypted with its block. */
static SPECIALIZED bool
in_unit(struct loop loop, const struct shca_block_job *job)
{
	/* Then the guard is of the plaintext. */
	return !loop.sectors &&
	       loop.shape == (loop.decrypt ? SHAPE_GUARD_OUTPUT : SHAPE_GUARD_INPUT) &&
	       job->field_in_unit;
}

static SPECIALIZED bool
is_checked(struct loop loop, const struct shca_block_job *job)
{
	return (loop.shape == SHAPE_GUARD_INPUT) != in_unit(loop, job);
}

/* What whole chunks leave of a unit: lanes, and a tail. */
static SPECIALIZED void
finish_unit(struct aes aes, const uint8_t *src, uint8_t *dst, size_t size, struct masks *masks)
{
	size_t whole = size - size % AES_BLOCK;

	for (size_t at = size - size % CHUNK_BYTES, i = 0; at < whole; at += AES_BLOCK, i++)
		_mm_storeu_si128((__m128i *)(dst + at),
				 xts_lane(aes, lane_load(src + at), masks->now->lanes[i]));
	if (whole < size)
		memmove(dst + whole, src + whole, size - whole);
	if (size % CHUNK_BYTES >= AES_BLOCK) {
		swap_masks(masks);
		fill_masks(masks->now, masks->tweak);
	}
}

/* A block of a job, or the part of it that the job has. */
struct unit {
	struct aes aes;
	const uint8_t *src;
	uint8_t *dst;
	uintptr_t src_ahead, dst_ahead;
	size_t size;
	struct place place; /* of the part */
	bool seed_ones;
	struct field field;
};

static SPECIALIZED void
run_chunk(struct run *run, struct loop loop, struct flight *flight, const struct unit *unit,
	  size_t at, struct place place)
{
	struct guarded *guarded = &flight->guarded;
	uint64_t guard;

	prefetch(unit->src_ahead + at, CHUNK_BYTES);
	prefetch(unit->dst_ahead + at, CHUNK_BYTES);
	if (!runs_behind(loop)) {
		guarded->chunk = unit->src + at;
		guarded->place = place;
		flight->field = unit->field;
		if (place.first)
			flight->guard = guard_new(unit->seed_ones, &run->secrets.quotient);
	}
	flight->masks.ends_unit = place.last;
	guard = xts_chunk(unit->aes, unit->src + at, unit->dst + at, flight->masks, &flight->guard,
			  guarded);
	swap_masks(&flight->masks);
	if (loop.shape != SHAPE_XTS_ALONE && guarded->place.last && flight->field.job != NULL)
		settle_dif(flight->field, is_checked(loop, flight->field.job), guard);
	if (runs_behind(loop)) {
		guarded->chunk = unit->dst + at;
		guarded->place = place;
		if (place.first)
			flight->guard = guard_new(unit->seed_ones, &run->secrets.quotient);
		if (place.last)
			flight->field = unit->field;
	}
}

/* Runs all whole chunks. The places that it sets in flight are so already, but not as constants. */
static SPECIALIZED void
run_chunks(struct run *run, struct loop loop, struct flight *flight, const struct unit *unit)
{
	const struct place middle = { false, false };
	size_t at = 0;

	if (loop.sectors) {
		const bool has_two = CHUNK_BYTES < SECTOR_BYTES;

		flight->guarded.place = (struct place){ !has_two, true };
		run_chunk(run, loop, flight, unit, 0, (struct place){ true, !has_two });
		if (has_two)
			run_chunk(run, loop, flight, unit, CHUNK_BYTES,
				  (struct place){ false, true });
		return;
	}
	while (at + CHUNK_BYTES <= unit->size) {
		run_chunk(run, loop, flight, unit, at,
			  (struct place){ unit->place.first && at == 0,
					  unit->place.last &&
						  unit->size - at < CHUNK_BYTES + AES_BLOCK });
		at += CHUNK_BYTES;
		/*
		 * Small chunks cannot afford tests for a block's ends, so its middle has a loop.
		 * Only the guard of two lanes treats a first chunk differently.
		 */
		if (LANES == 4 || (LANES == 2 && runs_behind(loop) && flight->guarded.place.first))
			continue;
		for (; at + CHUNK_BYTES + AES_BLOCK <= unit->size; at += CHUNK_BYTES) {
			flight->guarded.place = middle;
			run_chunk(run, loop, flight, unit, at, middle);
		}
	}
}

/* A field that is decrypted with its block goes to plain_field, where it waits for its check. */
static SPECIALIZED void
run_unit(struct run *run, struct loop loop, struct flight *flight, const struct unit *unit,
	 uint64_t *plain_field)
{
	const size_t size = unit->size, last_lane = size / AES_BLOCK - 1;
	const bool has_field = in_unit(loop, unit->field.job);
	const bool has_tail = loop.shape == SHAPE_XTS_ALONE && size % AES_BLOCK != 0;
	__m128i last_input = _mm_setzero_si128();

	if (has_field || has_tail)
		last_input = lane_load(unit->src + last_lane * AES_BLOCK);
	run_chunks(run, loop, flight, unit);
	if (loop.shape == SHAPE_XTS_ALONE && size % CHUNK_BYTES != 0)
		finish_unit(unit->aes, unit->src, unit->dst, size, &flight->masks);
	if (has_field || has_tail) {
		void *tail = has_field ? unit->field.at : unit->dst + size - size % AES_BLOCK;

		if (has_field && loop.decrypt)
			flight->field.at = tail = memcpy(plain_field, tail, DIF_SIZE);
		xts_steal(unit->aes, last_input, flight->masks.next->lanes[last_lane % CHUNK_LANES],
			  unit->dst + last_lane * AES_BLOCK, tail,
			  has_field ? DIF_SIZE : size % AES_BLOCK);
	}
}

static SPECIALIZED void
run_job(struct run *run, struct loop loop, struct flight *flight, struct shca_block_job *job,
	uint64_t *plain_field)
{
	const struct shca_blocks *side = is_checked(loop, job) ? &job->src : &job->dst;
	struct unit unit = {
		.aes = aes_for_data(job->key, loop.decrypt),
		.src = job->src.data,
		.dst = job->dst.data,
		.size = loop.sectors ? SECTOR_BYTES : job->block_size,
		.place = { true, true },
		.seed_ones = side->sig.seed_ones,
		.field = { job, 0, dif_tags(&side->sig, 0), side->fields },
	};

	if (!loop.sectors && job->part_size != 0) {
		unit.size = job->part_size;
		unit.place = (struct place){ job->part_start == 0,
					     job->part_start + unit.size == job->block_size };
	}
	job->fault.part = SHCA_PART_NONE;
	for (;;) {
		if (unit.place.first)
			flight->masks.tweak = next_tweak(run);
		unit.src_ahead = run->ahead.src;
		unit.dst_ahead = run->ahead.dst;
		advance_ahead(run);
		run_unit(run, loop, flight, &unit, plain_field);
		if (++unit.field.block == job->blocks)
			return;
		unit.src += job->src.data_stride;
		unit.dst += job->dst.data_stride;
		if (loop.shape != SHAPE_XTS_ALONE) {
			unit.field.at = (uint8_t *)unit.field.at + side->field_stride;
			unit.field.tags = dif_tags(&side->sig, unit.field.block);
		}
	}
}

static SPECIALIZED bool
field_in_chunk(const void *field, const uint8_t *chunk)
{
	return (uintptr_t)field + (DIF_SIZE - 1) - (uintptr_t)chunk < CHUNK_BYTES + DIF_SIZE - 1;
}

/* Whether the job can stay in the loop of the job before it. A later part of a block always can. */
static SPECIALIZED bool
stays_in_loop(struct loop loop, const struct flight *flight, const struct shca_block_job *job)
{
	if (job->cipher != (loop.decrypt ? SHCA_CIPHER_DECRYPT : SHCA_CIPHER_ENCRYPT) ||
	    has_sectors(job) != loop.sectors || shape_of(job) != loop.shape)
		return false;
	if (!runs_behind(loop) || (!loop.sectors && job->part_start != 0))
		return true;
	/* The last field is written only after this job's first chunk. Stealing reads further on.
	 */
	return !field_in_chunk(flight->field.at, job->src.data) &&
	       !field_in_chunk(flight->field.at, job->dst.data) && !in_unit(loop, job);
}

/* Returns the first job that it left. *masks is ready for the first chunk, and is left so. */
static SPECIALIZED struct shca_block_job *
run_loop(struct run *run, struct loop loop, struct masks *masks, struct shca_block_job *job)
{
	struct flight flight;
	uint64_t plain_field = 0;

	flight.masks = *masks;
	flight.masks.by_bits = loop.by_bits;
	flight.guard = guard_new(false, &run->secrets.quotient);
	flight.field = (struct field){ .job = NULL };
	/* A guard that runs behind idles at first. */
	flight.guarded.what = loop.shape == SHAPE_XTS_ALONE  ? GUARD_NOTHING :
			      loop.shape == SHAPE_GUARD_HELD ? GUARD_HELD :
							       GUARD_MEMORY;
	flight.guarded.place = (struct place){ true, false };
	flight.guarded.chunk = job->src.data;
	FOR_EACH_VEC(flight.guarded.held[i] = vec_broadcast(_mm_setzero_si128()));
	do
		run_job(run, loop, &flight, job++, &plain_field);
	while (job < run->end && stays_in_loop(loop, &flight, job));
	if (runs_behind(loop)) {
		flight.guarded.place.last = true;
		FOR_EACH_VEC(if (i % 2 == 0) guard_pair(&flight.guard, &flight.guarded, i));
		settle_dif(flight.field, is_checked(loop, job - 1), guard_value(flight.guard));
	}
	*masks = flight.masks;
	return job;
}

/* This and the next two turn the members of struct loop into constants. */
static SPECIALIZED struct shca_block_job *
run_size(struct run *run, struct loop loop, struct masks *masks, struct shca_block_job *job)
{
	/* Only a field in the unit keeps a guard of the output from being held. */
	loop.sectors = true;
	if (has_sectors(job) && !(GUARD_BY_GFNI && loop.shape == SHAPE_GUARD_OUTPUT))
		return run_loop(run, loop, masks, job);
	loop.sectors = false;
	return run_loop(run, loop, masks, job);
}

static SPECIALIZED struct shca_block_job *
run_shape(struct run *run, enum shape shape, bool by_bits, struct masks *masks,
	  struct shca_block_job *job)
{
	if (job->cipher == SHCA_CIPHER_DECRYPT)
		return run_size(run, (struct loop){ shape, true, .by_bits = by_bits }, masks, job);
	return run_size(run, (struct loop){ shape, false, .by_bits = by_bits }, masks, job);
}

static SPECIALIZED unsigned int
run_jobs(struct shca_block_job *jobs, unsigned int count, bool by_bits)
{
	struct shca_block_job *job = jobs;
	enum shape shape = shape_of(job);
	struct run run;
	struct masks masks = { &run.secrets.masks[0], &run.secrets.masks[1] };

	if (shape == SHAPE_NOT_FUSED)
		return 0;
	if (shape == SHAPE_SIGNATURE_ALONE) {
		run_signature(job);
		return 1;
	}
	run.end = jobs + count;
	run.batch_job = jobs;
	run.batch_block = 0;
	run.secrets_size = 0;
	refill_tweaks(&run);
	run.ahead = ahead_at(jobs);
	for (size_t lead = 0; lead < PREFETCH_BYTES && advance_ahead(&run);)
		lead += jobs->block_size;
	fill_masks(masks.now, run.tweak++);
	do {
		if (shape == SHAPE_XTS_ALONE)
			job = run_shape(&run, SHAPE_XTS_ALONE, by_bits, &masks, job);
		else if (shape == SHAPE_GUARD_INPUT)
			job = run_shape(&run, SHAPE_GUARD_INPUT, by_bits, &masks, job);
		else if (GUARD_BY_GFNI && shape == SHAPE_GUARD_HELD)
			job = run_shape(&run, SHAPE_GUARD_HELD, by_bits, &masks, job);
		else
			job = run_shape(&run, SHAPE_GUARD_OUTPUT, by_bits, &masks, job);
	} while (job < run.end && (shape = shape_of(job)) >= SHAPE_XTS_ALONE);
	explicit_bzero(&run.secrets, run.secrets_size);
	return job - jobs;
}

static unsigned int
run_fused(struct shca_block_job *jobs, unsigned int count)
{
	return run_jobs(jobs, count, false);
}

#if LANES == 4

static unsigned int
run_fused_by_bits(struct shca_block_job *jobs, unsigned int count)
{
	return run_jobs(jobs, count, true);
}

extern const struct shca_kernels KERNELS;
static const struct shca_kernels for_amd = { run_fused_by_bits, checksum, sum_pieces, can_resume,
					     &KERNELS };
const struct shca_kernels KERNELS = { run_fused, checksum, sum_pieces, can_resume, &for_amd };

#else

const struct shca_kernels KERNELS = { run_fused, checksum, sum_pieces, can_resume, NULL };

#endif
