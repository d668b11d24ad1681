/* SPDX-License-Identifier: BSD-3-Clause */

/* Random calls of block jobs, against a model that takes one block and one byte at a time. */

#include <stdlib.h>
#include <string.h>

#include "engines/internal.h"
#include "paths.h"

#define TRIALS 1500
#define MAX_JOBS 12
#define MAX_BLOCKS 40
#define KEYS 3

/* Memory for the engines, and its twin for the model. */
struct region {
	struct fenced real, twin;
};

static struct region regions[4 * MAX_JOBS];
static size_t region_count;
static uint8_t key_bytes[KEYS][64];
static const size_t key_lens[KEYS] = { 64, 32, 64 };
static struct shca_key *keys[KEYS];
static uint64_t seed;

static uint32_t
below(uint32_t limit)
{
	return ref_random_below(&seed, limit);
}

static uint8_t *
new_area(size_t len)
{
	struct region *region = &regions[region_count++];

	*region = (struct region){ fenced_new(len, below(2)), fenced_new(len, true) };
	ref_random_fill(&seed, region->real.bytes, len);
	memcpy(region->twin.bytes, region->real.bytes, len);
	return region->real.bytes;
}

static uint8_t *
twin_of(const uint8_t *real)
{
	for (struct region *region = regions; region < regions + region_count; region++)
		if ((uintptr_t)real - (uintptr_t)region->real.bytes < region->real.len)
			return region->twin.bytes + (real - region->real.bytes);
	abort();
}

static size_t
size_of_field(const struct shca_blocks *side)
{
	return ref_field_size((enum ref_sig)side->sig.kind);
}

static void
model_field(const struct shca_sig *sig, uint32_t block, const uint8_t *data, size_t len,
	    uint8_t *field)
{
	ref_field((enum ref_sig)sig->kind, sig->seed_ones, sig->app_tag,
		  sig->ref_tag + (sig->ref_counts ? block : 0), data, len, field);
}

static void
model_cipher(const struct shca_block_job *job, bool encrypt, uint32_t block, uint8_t *unit,
	     size_t len)
{
	uint8_t tweak[16];
	size_t k = 0;

	while (keys[k] != job->key)
		k++;
	for (int i = 0; i < 16; i++)
		tweak[i] = job->tweak[i / 8] >> i % 8 * 8;
	ref_tweak_add(tweak, block);
	ref_xts(encrypt, key_bytes[k], key_lens[k], tweak, unit, unit, len);
}

static void
model_check(struct shca_block_job *job, uint32_t block, const uint8_t *data, const uint8_t *stored)
{
	const struct shca_sig *sig = &job->src.sig;
	bool dif = sig->kind == SHCA_SIG_DIF_CRC || sig->kind == SHCA_SIG_DIF_IP;
	struct shca_sig_fault fault = { .block = block };
	uint8_t computed[8];

	if (job->fault.part != SHCA_PART_NONE ||
	    (dif && sig->escape != SHCA_ESCAPE_NONE &&
	     memcmp(stored + 2, "\xff\xff\xff\xff\xff\xff",
		    sig->escape == SHCA_ESCAPE_APP ? 2 : 6) == 0))
		return;
	model_field(sig, block, data, job->block_size, computed);
	for (size_t i = 0; i < size_of_field(&job->src); i++) {
		int part = !dif || i < 2 ? SHCA_PART_GUARD :
			   i < 4	 ? SHCA_PART_APP_TAG :
					   SHCA_PART_REF_TAG;
		uint8_t bits = part == SHCA_PART_APP_TAG ? sig->app_mask >> (3 - i) * 8 : 0xff;

		if (fault.part == SHCA_PART_NONE && (job->check_mask & 0x80 >> i) &&
		    ((stored[i] ^ computed[i]) & bits))
			fault.part = part;
		fault.stored |= (uint64_t)stored[i] << (56 - 8 * i);
		fault.computed |= (uint64_t)computed[i] << (56 - 8 * i);
	}
	job->fault = fault;
}

static void
model_block(struct shca_block_job *job, size_t block)
{
	bool encrypt = job->cipher == SHCA_CIPHER_ENCRYPT;
	uint8_t unit[SHCA_MAX_BLOCK_WITH_FIELD + 8], stored[8] = { 0 };
	size_t size = job->block_size;

	memcpy(unit, twin_of(job->src.data) + block * job->src.data_stride, size);
	if (job->src.sig.kind != SHCA_SIG_NONE) {
		memcpy(unit + size, twin_of(job->src.fields) + block * job->src.field_stride,
		       size_of_field(&job->src));
		if (job->field_in_unit && !encrypt)
			model_cipher(job, false, block, unit, size + 8);
		memcpy(stored, unit + size, size_of_field(&job->src));
		model_check(job, block, unit, stored);
	}
	if (job->dst.data == NULL)
		return;
	if (job->cipher != SHCA_CIPHER_NONE && !job->field_in_unit)
		model_cipher(job, encrypt, block, unit, size);
	if (job->dst.sig.kind != SHCA_SIG_NONE) {
		model_field(&job->dst.sig, block, unit, size, unit + size);
		for (size_t i = 0; i < 8; i++)
			if (job->copy_mask & 0x80 >> i)
				unit[size + i] = stored[i];
		if (job->field_in_unit && encrypt)
			model_cipher(job, true, block, unit, size + 8);
		memcpy(twin_of(job->dst.fields) + block * job->dst.field_stride, unit + size,
		       size_of_field(&job->dst));
	}
	memcpy(twin_of(job->dst.data) + block * job->dst.data_stride, unit, size);
}

/* Mostly what the kernels fuse. */
static uint8_t
random_kind(void)
{
	return below(2) ? below(2) : below(SHCA_SIG_CRC64 + 1);
}

static void
choose_shape(struct shca_block_job *job)
{
	static const uint32_t sizes[] = { 256, 512,  512,  512,	 512,  512,  520,
					  768, 1024, 1536, 4048, 4096, 4096, 4160 };
	const struct shca_blocks *ciphertext;

	job->src.sig.kind = random_kind();
	job->dst.sig.kind = random_kind();
	job->cipher = below(5) ? 1 + below(2) : SHCA_CIPHER_NONE;
	job->key = keys[below(KEYS)];
	job->block_size = below(4) ? sizes[below(ARRAY_DIM(sizes))] : 16 + 8 * below(140);
	if (job->src.sig.kind == SHCA_SIG_NONE && job->dst.sig.kind == SHCA_SIG_NONE && below(2))
		job->block_size = (below(2) ? 16 + below(1100) : 512 + below(34));
	ciphertext = job->cipher == SHCA_CIPHER_ENCRYPT ? &job->dst : &job->src;
	job->field_in_unit =
		job->cipher != SHCA_CIPHER_NONE && size_of_field(ciphertext) == 8 && below(2);
}

static void
choose_tags(struct shca_sig *sig)
{
	sig->seed_ones = below(2);
	sig->ref_counts = below(4);
	sig->escape = below(3);
	sig->app_tag = ref_random(&seed);
	sig->app_mask = below(2) ? 0xffff : ref_random(&seed);
	sig->ref_tag = below(2) ? ref_random(&seed) : UINT32_MAX - below(4);
}

static void
place(const struct shca_block_job *job, struct shca_blocks *side, size_t field_size)
{
	bool interleaved = below(2);
	size_t unit = job->block_size + (interleaved ? field_size : 0);

	side->data_stride = unit + (below(4) ? 0 : below(40));
	side->data = new_area((size_t)(job->blocks - 1) * side->data_stride + unit);
	side->field_stride = interleaved ? side->data_stride : field_size + below(2) * below(9);
	side->fields = NULL;
	if (field_size > 0)
		side->fields = interleaved ?
				       side->data + job->block_size :
				       new_area((size_t)(job->blocks - 1) * side->field_stride +
						field_size);
}

static void
share_place(struct shca_blocks *side, const struct shca_blocks *other)
{
	struct shca_sig sig = side->sig;

	*side = *other;
	side->sig = sig;
}

/* Gives the source true fields, but for a few that are damaged or escaped. */
static void
sign_source(const struct shca_block_job *job)
{
	size_t size = job->block_size, field_size = size_of_field(&job->src);

	for (size_t block = 0; job->src.fields != NULL && block < job->blocks; block++) {
		uint8_t *data = job->src.data + block * job->src.data_stride;
		uint8_t *field = job->src.fields + block * job->src.field_stride;
		uint8_t unit[SHCA_MAX_BLOCK_WITH_FIELD + 8];

		memcpy(unit, data, size);
		model_field(&job->src.sig, block, unit, size, unit + size);
		for (uint32_t flips = below(2 * job->blocks) ? 0 : 1 + below(3); flips > 0; flips--)
			unit[below(4) ? size + below(field_size) : below(size)] ^= 1 << below(8);
		if (below(4 * job->blocks) == 0)
			memset(unit + size + 2, 0xff, below(2) ? 2 : 6);
		if (job->field_in_unit && job->cipher == SHCA_CIPHER_DECRYPT)
			model_cipher(job, true, block, unit, size + 8);
		memcpy(twin_of(data), memcpy(data, unit, size), size);
		memcpy(twin_of(field), memcpy(field, unit + size, field_size), field_size);
	}
}

/* All but the shape. */
static void
choose_details(struct shca_block_job *job, const struct shca_block_job *before)
{
	size_t src_field, dst_field, wider;
	bool in_place = below(4) == 0;

	src_field = size_of_field(&job->src);
	dst_field = size_of_field(&job->dst);
	wider = src_field > dst_field ? src_field : dst_field;
	if (below(4) == 0)
		job->key = keys[below(KEYS)];
	choose_tags(&job->src.sig);
	choose_tags(&job->dst.sig);
	job->blocks = 1 + below(job->block_size > 1200 ? 3 : below(8) ? 4 : MAX_BLOCKS);
	job->check_mask = below(2) ? 0xff : below(256);
	job->copy_mask = src_field > 0 && src_field == dst_field && below(2) ? below(256) : 0;
	job->tweak[0] = below(2) ? ref_random(&seed) : UINT64_MAX - below(4);
	job->tweak[1] = below(2) ? ref_random(&seed) : UINT64_MAX;
	if (before != NULL && before->dst.data != NULL && before->block_size == job->block_size &&
	    size_of_field(&before->dst) >= wider && below(2)) {
		job->blocks = before->blocks;
		share_place(&job->src, &before->dst);
	} else {
		place(job, &job->src, in_place ? wider : src_field);
		sign_source(job);
	}
	if (in_place)
		share_place(&job->dst, &job->src);
	else
		place(job, &job->dst, dst_field);
	if (src_field > 0 && below(8) == 0)
		job->dst.data = NULL;
}

static void
choose_job(struct shca_block_job *job, const struct shca_block_job *before)
{
	if (before != NULL && below(4))
		*job = *before;
	else
		choose_shape(job);
	choose_details(job, before);
}

static bool
can_cut(const struct shca_block_job *job)
{
	struct shca_block_job format = *job;

	format.src.data = format.dst.data = NULL;
	format.key = NULL;
	format.blocks = 0;
	return job->dst.data != NULL && shca_job_can_resume(engines, &format);
}

static void
move_to_part(struct shca_blocks *side, size_t block, size_t start, bool is_last)
{
	side->data += block * side->data_stride + start;
	side->fields =
		is_last && side->fields != NULL ? side->fields + block * side->field_stride : NULL;
	side->sig.ref_tag += side->sig.ref_counts ? block : 0;
}

/* Cuts each block of the job at random. Returns the end of the parts. */
static struct shca_block_job *
cut(const struct shca_block_job *job, struct shca_block_job *part)
{
	for (uint32_t block = 0; block < job->blocks; block++) {
		for (uint32_t start = 0; start < job->block_size; start += part++->part_size) {
			const uint32_t left = job->block_size - start;

			*part = *job;
			part->blocks = 1;
			part->part_start = start;
			part->part_size = left;
			if (left > SHCA_PART_ALIGN && (left % SHCA_PART_ALIGN == 0 || below(4)))
				part->part_size =
					SHCA_PART_ALIGN * (1 + below(left / SHCA_PART_ALIGN));
			tweak_add(part->tweak, block);
			move_to_part(&part->src, block, start, part->part_size == left);
			move_to_part(&part->dst, block, start, part->part_size == left);
		}
	}
	return part;
}

static struct shca_sig_fault
first_fault(const struct shca_block_job *part, const struct shca_block_job *end)
{
	struct shca_sig_fault fault = { SHCA_PART_NONE };

	for (uint32_t block = 0; part < end && fault.part == SHCA_PART_NONE; part++) {
		const bool is_last = part->part_start + part->part_size == part->block_size;

		assert_true(is_last || part->fault.part == SHCA_PART_NONE);
		fault = part->fault;
		fault.block += block;
		block += is_last;
	}
	return fault;
}

/* One call, with some of the jobs in parts. */
static void
run_together(struct shca_block_job *jobs, unsigned int count)
{
	static struct shca_block_job call[MAX_JOBS * MAX_BLOCKS * 3];
	struct shca_block_job *starts[MAX_JOBS + 1] = { call };

	for (unsigned int i = 0; i < count; i++) {
		*starts[i] = jobs[i];
		starts[i + 1] = can_cut(&jobs[i]) && below(3) == 0 ? cut(&jobs[i], starts[i]) :
								     starts[i] + 1;
	}
	shca_run_blocks(engines, call, starts[count] - call);
	for (unsigned int i = 0; i < count; i++)
		jobs[i].fault = starts[i]->part_size != 0 ? first_fault(starts[i], starts[i + 1]) :
							    starts[i]->fault;
}

/* One job, with each of its parts between fences. */
static void
run_scattered(struct shca_block_job *job)
{
	static struct shca_block_job parts[MAX_BLOCKS * 2];
	struct fenced src[ARRAY_DIM(parts)], dst[ARRAY_DIM(parts)];
	uint8_t *homes[ARRAY_DIM(parts)];
	const size_t count = cut(job, parts) - parts;

	for (size_t i = 0; i < count; i++) {
		src[i] = fenced_new(parts[i].part_size, below(2));
		dst[i] = fenced_new(parts[i].part_size, below(2));
		homes[i] = parts[i].dst.data;
		parts[i].src.data = memcpy(src[i].bytes, parts[i].src.data, src[i].len);
		parts[i].dst.data = below(4) ? dst[i].bytes : src[i].bytes;
	}
	shca_run_blocks(engines, parts, count);
	job->fault = first_fault(parts, parts + count);
	for (size_t i = 0; i < count; i++) {
		memcpy(homes[i], parts[i].dst.data, parts[i].part_size);
		fenced_free(&src[i]);
		fenced_free(&dst[i]);
	}
}

/* Compares jobs that have run with the model, and frees their memory. */
static void
compare(unsigned int trial, const struct shca_block_job *jobs, unsigned int count,
	unsigned int *outcomes)
{
	for (unsigned int i = 0; i < count; i++) {
		struct shca_block_job model = jobs[i];
		const struct shca_sig_fault *got = &jobs[i].fault, *want = &model.fault;

		model.fault.part = SHCA_PART_NONE;
		for (uint32_t block = 0; block < model.blocks; block++)
			model_block(&model, block);
		if (got->part != want->part ||
		    (want->part != SHCA_PART_NONE &&
		     (got->block != want->block || got->stored != want->stored ||
		      got->computed != want->computed)))
			fail_msg("trial %u, job %u: the wrong fault", trial, i);
		outcomes[want->part] += model.src.sig.kind != SHCA_SIG_NONE;
	}
	while (region_count > 0) {
		struct region *region = &regions[--region_count];

		if (memcmp(region->real.bytes, region->twin.bytes, region->real.len) != 0)
			fail_msg("trial %u, region %zu: the wrong bytes", trial, region_count);
		fenced_free(&region->real);
		fenced_free(&region->twin);
	}
	/* Trials alternate between the kernels for Intel and for AMD, where those differ. */
	if (engines->kernels != NULL && engines->kernels->twin != NULL)
		engines->kernels = engines->kernels->twin;
}

static void
any_call_equals_its_jobs_run_in_turn(void **state UNUSED)
{
	unsigned int outcomes[SHCA_PART_REF_TAG + 1] = { 0 };

	for (unsigned int trial = 0; trial < TRIALS; trial++) {
		struct shca_block_job jobs[MAX_JOBS] = { 0 };
		unsigned int count = 1 + below(MAX_JOBS);

		for (unsigned int i = 0; i < count; i++) {
			choose_job(&jobs[i], i > 0 ? &jobs[i - 1] : NULL);
			jobs[i].fault.part = SHCA_PART_REF_TAG; /* stale, and to be overwritten */
		}
		run_together(jobs, count);
		compare(trial, jobs, count, outcomes);
	}
	for (size_t part = 0; part < ARRAY_DIM(outcomes); part++)
		assert_true(outcomes[part] >= 50);
}

static void
scattered_parts_equal_their_block(void **state UNUSED)
{
	unsigned int outcomes[SHCA_PART_REF_TAG + 1] = { 0 };

	for (unsigned int trial = 0; trial < TRIALS / 5; trial++) {
		struct shca_block_job job = {
			.block_size = SHCA_PART_ALIGN * (1 + below(8)),
			.cipher = 1 + below(2),
			.key = keys[below(KEYS)],
		};

		(below(2) ? &job.src : &job.dst)->sig.kind =
			below(4) ? SHCA_SIG_DIF_CRC : SHCA_SIG_NONE;
		assert_int_equal(shca_job_can_resume(engines, &job), engines->kernels != NULL);
		choose_details(&job, NULL);
		if (can_cut(&job))
			run_scattered(&job);
		else
			run_together(&job, 1);
		compare(trial, &job, 1, outcomes);
	}
	assert_true(outcomes[SHCA_PART_NONE] > 0 && outcomes[SHCA_PART_GUARD] > 0);
}

/* The kernels write a job's last field late, so they must notice a next job that touches it. */
static void
a_field_may_lie_in_the_next_jobs_data(void **state UNUSED)
{
	static const int offsets[] = { -8, -7, 0, 127, 128, 255, 256, 504, 511, 512, 1016 };
	unsigned int outcomes[SHCA_PART_REF_TAG + 1] = { 0 };

	for (unsigned int trial = 0; trial < 30 * ARRAY_DIM(offsets); trial++) {
		const uint32_t size = below(2) ? 512 : 1024;
		struct shca_block_job jobs[2] = { {
			.dst.sig.kind = SHCA_SIG_DIF_CRC,
			.block_size = size,
			.blocks = 1,
			.check_mask = 0xff,
			.cipher = 1 + below(2),
			.key = keys[0],
		} };
		struct shca_blocks *touching = below(2) ? &jobs[1].src : &jobs[1].dst;

		jobs[1] = jobs[0];
		if (jobs[1].cipher == SHCA_CIPHER_DECRYPT && below(2)) {
			jobs[1].src.sig.kind = SHCA_SIG_DIF_CRC;
			jobs[1].dst.sig.kind = SHCA_SIG_NONE;
			jobs[1].field_in_unit = true;
		}
		for (int i = 0; i < 2; i++) {
			place(&jobs[i], &jobs[i].src, size_of_field(&jobs[i].src));
			place(&jobs[i], &jobs[i].dst, size_of_field(&jobs[i].dst));
		}
		touching->data = new_area(8 + 1024) + 8;
		jobs[0].dst.fields = touching->data + offsets[trial % ARRAY_DIM(offsets)];
		shca_run_blocks(engines, jobs, 2);
		compare(trial, jobs, 2, outcomes);
	}
}

static void
a_checksum_runs_on_across_pieces(void **state UNUSED)
{
	for (unsigned int trial = 0; trial < TRIALS / 3; trial++) {
		const struct shca_sig sig = { SHCA_SIG_DIF_CRC + trial % SHCA_SIG_CRC64, below(2) };
		struct shca_block_job job = { .dst.sig = sig };
		struct shca_running_sums sums = shca_pieces_begin(&job);
		uint8_t block[3 * 800], made[8], due[8];
		size_t length = 0;

		for (unsigned int left = 1 + below(3); left > 0; left--) {
			const size_t size =
				(size_t)SHCA_PIECE_ALIGN * (1 + below(below(2) ? 34 : 100));
			struct fenced src = fenced_new(size, below(2)),
				      dst = fenced_new(size, below(2));
			const struct shca_piece piece = { src.bytes, below(2) ? dst.bytes : NULL,
							  size };

			ref_random_fill(&seed, block + length, size);
			memcpy(src.bytes, block + length, size);
			shca_pieces_add(engines, &job, &sums, &piece, 1);
			if (piece.dst != NULL)
				assert_memory_equal(dst.bytes, block + length, size);
			length += size;
			fenced_free(&src);
			fenced_free(&dst);
		}
		shca_pieces_end(&job, 0, sums, NULL, made);
		length = ref_field((enum ref_sig)sig.kind, sig.seed_ones, 0, 0, block, length, due);
		assert_memory_equal(made, due, length);
	}
}

static int
make_keys(void **state UNUSED)
{
	ref_random_fill(&seed, key_bytes, sizeof(key_bytes));
	memcpy(key_bytes[2] + 32, key_bytes[2], 32); /* equal halves */
	for (int k = 0; k < KEYS; k++)
		keys[k] = shca_key_new_xts(key_bytes[k], key_lens[k]);
	return 0;
}

static int
free_keys(void **state UNUSED)
{
	for (int k = 0; k < KEYS; k++) {
		shca_engines_forget(engines, keys[k]);
		assert_false(shca_engines_holds(engines, keys[k]));
		shca_key_free(keys[k]);
	}
	return 0;
}

#define WITH_KEYS(test) cmocka_unit_test_setup_teardown(test, make_keys, free_keys)

int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WITH_KEYS(any_call_equals_its_jobs_run_in_turn),
		WITH_KEYS(scattered_parts_equal_their_block),
		WITH_KEYS(a_field_may_lie_in_the_next_jobs_data),
		cmocka_unit_test(a_checksum_runs_on_across_pieces),
	};

	open_path(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
