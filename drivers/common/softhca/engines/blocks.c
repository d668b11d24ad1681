/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Runs block jobs. A vector path's kernels take those that they can do in one pass. The rest are
 * done here in several passes (check, cipher, sign), over slices of a few blocks that stay in the
 * first-level cache.
 */

#include <sys/param.h>

#include "engines/field.h"
#include "engines/internal.h"

#define SLICE_BLOCKS 16u
#define SLICE_BYTES 8320u

/* Consecutive blocks of a job, few enough to stay in the cache between passes. */
struct slice {
	struct shca_engines *engines;
	struct shca_block_job *job;
	uint32_t first;
	uint32_t blocks;
	uint64_t stored[SLICE_BLOCKS]; /* the source's fields */
};

/* A source or destination, from a later block on. Its tags still count from the job's first. */
static struct shca_blocks
skip_blocks(const struct shca_blocks *side, size_t blocks)
{
	struct shca_blocks rest = *side;

	if (rest.data != NULL)
		rest.data += blocks * rest.data_stride;
	if (rest.data != NULL && rest.sig.kind != SHCA_SIG_NONE)
		rest.fields += blocks * rest.field_stride;
	return rest;
}

static void
compute_fields(const struct slice *slice, const struct shca_blocks *side, uint64_t *fields)
{
	const struct shca_kernels *kernels = slice->engines->kernels;

	for (size_t i = 0; i < slice->blocks; i++) {
		uint64_t checksum = (kernels != NULL ? kernels->checksum : shca_checksum)(
			&side->sig, side->data + i * side->data_stride, slice->job->block_size);

		fields[i] = field_make(&side->sig, slice->first + i, checksum);
	}
}

static void
check_fields(struct slice *slice, const struct shca_blocks *src)
{
	uint64_t computed[SLICE_BLOCKS];

	if (src->sig.kind == SHCA_SIG_NONE)
		return;
	for (size_t i = 0; i < slice->blocks; i++)
		slice->stored[i] = field_load(&src->sig, src->fields + i * src->field_stride);
	if (slice->job->check_mask == 0)
		return;
	compute_fields(slice, src, computed);
	for (uint32_t i = 0; i < slice->blocks; i++)
		if (slice->stored[i] != computed[i])
			shca_field_mismatch(slice->job, slice->first + i, slice->stored[i],
					    computed[i]);
}

static void
write_fields(const struct slice *slice, const struct shca_blocks *dst)
{
	uint64_t copied = field_mask(slice->job->copy_mask);
	uint64_t computed[SLICE_BLOCKS];

	if (dst->sig.kind == SHCA_SIG_NONE)
		return;
	compute_fields(slice, dst, computed);
	for (size_t i = 0; i < slice->blocks; i++)
		field_store(&dst->sig, dst->fields + i * dst->field_stride,
			    (computed[i] & ~copied) | (slice->stored[i] & copied));
}

static void
copy_data(const struct slice *slice, const struct shca_blocks *src, const struct shca_blocks *dst)
{
	for (size_t i = 0; src->data != dst->data && i < slice->blocks; i++)
		memmove(dst->data + i * dst->data_stride, src->data + i * src->data_stride,
			slice->job->block_size);
}

static void
run_cipher(const struct slice *slice, const struct shca_blocks *src, const struct shca_blocks *dst,
	   uint32_t unit_size)
{
	const struct shca_block_job *job = slice->job;
	struct shca_block_job units = {
		.src = { .data = src->data, .data_stride = src->data_stride },
		.dst = { .data = dst->data, .data_stride = dst->data_stride },
		.block_size = unit_size,
		.blocks = slice->blocks,
		.cipher = job->cipher,
		.key = job->key,
		.tweak = { job->tweak[0], job->tweak[1] },
	};

	tweak_add(units.tweak, slice->first);
	if (slice->engines->kernels != NULL)
		slice->engines->kernels->run_fused(&units, 1);
	else
		shca_portable_xts(slice->engines->portable, &units);
}

static void
run_slice(struct slice *slice, const struct shca_blocks *src, const struct shca_blocks *dst)
{
	check_fields(slice, src);
	if (dst->data == NULL)
		return;
	if (slice->job->cipher == SHCA_CIPHER_NONE)
		copy_data(slice, src, dst);
	else
		run_cipher(slice, src, dst, slice->job->block_size);
	write_fields(slice, dst);
}

static void
copy_units(const struct slice *slice, const struct shca_blocks *src, const struct shca_blocks *dst)
{
	copy_data(slice, src, dst);
	for (size_t i = 0; i < slice->blocks; i++)
		memmove(dst->fields + i * dst->field_stride, src->fields + i * src->field_stride,
			DIF_SIZE);
}

/* A field may be far from its block, so the two are joined in a buffer for the cipher. */
static void
run_slice_with_field_in_unit(struct slice *slice, const struct shca_blocks *src,
			     const struct shca_blocks *dst)
{
	uint8_t buffer[SLICE_BYTES + SLICE_BLOCKS * DIF_SIZE];
	uint32_t unit_size = slice->job->block_size + DIF_SIZE;
	struct shca_blocks units = { buffer, buffer + slice->job->block_size, unit_size,
				     unit_size };

	if (slice->job->cipher == SHCA_CIPHER_ENCRYPT) {
		check_fields(slice, src);
		if (dst->data == NULL)
			return;
		units.sig = dst->sig;
		copy_data(slice, src, &units);
		write_fields(slice, &units);
		/* This leaves no plaintext in the buffer. */
		run_cipher(slice, &units, &units, unit_size);
		copy_units(slice, &units, dst);
	} else {
		units.sig = src->sig;
		copy_units(slice, src, &units);
		run_cipher(slice, &units, &units, unit_size);
		check_fields(slice, &units);
		if (dst->data != NULL) {
			copy_data(slice, &units, dst);
			write_fields(slice, dst);
		}
		explicit_bzero(buffer, (size_t)slice->blocks * unit_size);
	}
}

static void
run_in_passes(struct shca_engines *engines, struct shca_block_job *job)
{
	uint32_t most = MAX(1, MIN(SLICE_BLOCKS, SLICE_BYTES / MAX(1, job->block_size)));
	struct slice slice = { .engines = engines, .job = job };

	/* A field is made from the output, which the next block overwrites if they overlap. */
	if (job->dst.data != NULL && job->dst.data_stride < job->block_size)
		most = 1;
	job->fault.part = SHCA_PART_NONE;
	for (; slice.first < job->blocks; slice.first += slice.blocks) {
		struct shca_blocks src = skip_blocks(&job->src, slice.first);
		struct shca_blocks dst = skip_blocks(&job->dst, slice.first);

		slice.blocks = MIN(most, job->blocks - slice.first);
		if (job->field_in_unit && job->cipher != SHCA_CIPHER_NONE)
			run_slice_with_field_in_unit(&slice, &src, &dst);
		else
			run_slice(&slice, &src, &dst);
	}
}

void
shca_run_blocks(struct shca_engines *engines, struct shca_block_job *jobs, unsigned int count)
{
	const struct shca_kernels *kernels = engines->kernels;

	for (unsigned int done = 0; done < count;) {
		unsigned int fused =
			kernels != NULL ? kernels->run_fused(jobs + done, count - done) : 0;

		if (fused == 0)
			run_in_passes(engines, &jobs[done++]);
		done += fused;
	}
}

bool
shca_job_can_resume(const struct shca_engines *engines, const struct shca_block_job *job)
{
	return engines->kernels != NULL && engines->kernels->can_resume(job);
}
