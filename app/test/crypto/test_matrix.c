/* SPDX-License-Identifier: BSD-3-Clause */

/* Seeded random jobs from all that the public header allows, compared with the model. */

#include "trial.h"

#define ROUNDS 120
#define JOBS_PER_ROUND 16
#define MAX_CUTS 12

#define PICK(...) \
	((const uint32_t[]){ \
		__VA_ARGS__ })[random_below(RTE_DIM(((const uint32_t[]){ __VA_ARGS__ })))]

static struct rte_pmd_mlx5sig_format
draw_format(uint8_t kind)
{
	struct rte_pmd_mlx5sig_format format = {
		.kind = kind,
		.seed = random_below(3),
		.flags = one_in(3) ? SEPARATE : 0,
	};

	if (is_dif(&format) && one_in(3))
		format.flags |= FIXED_REF_TAG;
	return format;
}

static uint8_t
any_block_kind(void)
{
	return PICK(T10DIF, T10DIF, T10DIF_IP, CRC32, CRC32C, CRC64);
}

static void
draw_block_signatures(struct job *job)
{
	struct rte_pmd_mlx5sig_conf *conf = &job->conf;
	struct rte_pmd_mlx5sig_format *sealed = job->cipher == ENCRYPT ? &conf->dst : &conf->src;
	uint32_t sides = 1 + random_below(3);

	conf->block_size = PICK(512, 512, 520, 4048, 4096, 4160);
	if (sides & 1)
		conf->src = draw_format(any_block_kind());
	if (sides & 2)
		conf->dst =
			draw_format(sides == 3 && one_in(3) ? conf->src.kind : any_block_kind());
	if (job->cipher != NO_CIPHER && sealed->kind != 0 && (sides == 3 || one_in(3))) {
		*sealed = draw_format(PICK(T10DIF, T10DIF_IP, CRC64));
		sealed->flags |= ENCRYPTED;
		conf->block_size = 512;
	}
	if (job->cipher != NO_CIPHER && one_in(2))
		job->unit = conf->block_size + (sealed->flags & ENCRYPTED ? 8 : 0);
	if (is_dif(&conf->src)) {
		conf->src.escape = random_below(3);
		conf->app_tag_ignore_bits = one_in(3) ? random_below(1 << 16) : 0;
	}
	if (conf->src.kind != 0 && one_in(3))
		conf->ignore_mask = random_below(256);
	if ((conf->src.kind == conf->dst.kind || (is_dif(&conf->src) && is_dif(&conf->dst))) &&
	    one_in(2))
		conf->copy_mask = random_below(256);
	job->len = conf->block_size * (1 + random_below(one_in(16) ? 80 : 6));
}

/* Has a 16-byte field, or more metadata than its field. */
static struct rte_pmd_mlx5sig_format
draw_drive_format(uint32_t block_size)
{
	struct rte_pmd_mlx5sig_format format =
		draw_format(PICK(T10DIF, T10DIF, T10DIF_IP, NVME32, NVME64));

	format.seed = 0;
	format.metadata_size = is_wide(&format) && one_in(2) ? PICK(0, 16) : PICK(24, 64, 128);
	if (!is_wide(&format) && one_in(3))
		format.metadata_size = 16;
	if (one_in(3) || block_size + format.metadata_size > 4168)
		format.flags |= FIELD_FIRST;
	if (is_wide(&format) && one_in(3))
		format.flags |= FIXED_REF_TAG;
	return format;
}

static void
draw_drive_formats(struct job *job)
{
	struct rte_pmd_mlx5sig_conf *conf = &job->conf;
	const bool on_source = one_in(2);
	struct rte_pmd_mlx5sig_format *one = on_source ? &conf->src : &conf->dst;
	struct rte_pmd_mlx5sig_format *other = on_source ? &conf->dst : &conf->src;

	conf->block_size = PICK(512, 512, 4096, 4096, 520, 4160);
	*one = draw_drive_format(conf->block_size);
	if (one_in(5))
		*other = *one;
	else if (one_in(4))
		*other = draw_drive_format(conf->block_size);
	else if (one_in(4))
		*other = draw_format(any_block_kind());
	if (is_dif(&conf->src) || is_wide(&conf->src)) {
		conf->src.escape = random_below(3);
		conf->app_tag_ignore_bits = one_in(3) ? random_below(1 << 16) : 0;
		conf->ignore_mask = PICK(0, 0, 0, 0, 0xc0, 0x30, 0x0f, 0xff);
	}
	if (job->cipher == NO_CIPHER && is_dif(one) && is_dif(other) &&
	    (one->flags & other->flags & FIELD_FIRST))
		conf->copy_mask = random_below(256);
	job->len = conf->block_size * (1 + random_below(one_in(16) ? 80 : 6));
}

/* For the cipher alone. */
static void
draw_any_unit(struct job *job)
{
	const uint32_t unit = one_in(2) ? PICK(16, 17, 31, 32, 512, 1024, 4104, 4224, 8200) :
					  16 + random_below(one_in(2) ? 100 : 9000);

	job->unit = one_in(3) ? 0 : unit;
	job->len = unit * (job->unit != 0 ? 1 + random_below(5) : 1);
	if (job->unit > 16 && one_in(3))
		job->len += 16 + random_below(unit - 16);
}

/* For jobs without a field for each block. */
static void
draw_length(struct job *job)
{
	if (job->cipher == NO_CIPHER) {
		job->len = 1 + random_below(one_in(8) ? 70000 : 2000);
		return;
	}
	job->unit = PICK(0, 512, 512, 520, 4048, 4096, 4160);
	if (job->unit == 0) {
		job->len =
			one_in(2) ? PICK(512, 520, 4048, 4096, 4160) : 16 * (1 + random_below(600));
		return;
	}
	job->len = job->unit * (1 + random_below(one_in(16) ? 80 : 6));
	if (job->len % 16 == 0 && one_in(3))
		job->len += 16 * random_below(job->unit / 16);
}

static void
draw_message_crc(struct job *job)
{
	bool on_source = job->cipher == NO_CIPHER ? one_in(2) : job->cipher == DECRYPT;

	*(on_source ? &job->conf.src : &job->conf.dst) = draw_format(MESSAGE_CRC);
	draw_length(job);
}

/* Some cuts fall anywhere, and some in or beside a field. */
static const uint32_t *
draw_cuts(struct shape shape, uint32_t offset)
{
	uint32_t *cuts = scratch_alloc((MAX_CUTS + 1) * sizeof(*cuts));
	uint32_t count = one_in(3) ? 0 : 1 + random_below(MAX_CUTS);
	uint32_t at = 0;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t boundary = offset + (at / shape.stride + 1) * shape.stride;

		if (one_in(3))
			at = RTE_MAX(at + 1, boundary - RTE_MIN(boundary, random_below(10)));
		else
			at += 1 + random_below(2 * (offset + shape.len) / count + 1);
		cuts[i] = at;
	}
	return cuts;
}

static uint32_t
gap_between_blocks(const struct job *job, const struct rte_pmd_mlx5sig_format *format)
{
	return format->flags & SEPARATE ? 0 : model_shape(job, format).metadata_size;
}

static struct tags
draw_tags(const struct rte_pmd_mlx5sig_format *format)
{
	const unsigned int bits = format->kind == NVME32 ? 64 : format->kind == NVME64 ? 48 : 32;
	struct tags tags = { .app = random_below(1 << 16), .ref = UINT64_MAX - random_below(4) };

	if (!one_in(4))
		memcpy(&tags.ref, random_bytes(sizeof(tags.ref)), sizeof(tags.ref));
	tags.ref &= UINT64_MAX >> (64 - bits);
	return tags;
}

static struct job
draw_job(void)
{
	struct job job = { .cipher = random_below(3) };
	struct rte_pmd_mlx5sig_conf *conf = &job.conf;

	job.key_len = PICK(32, 64);
	job.key = random_bytes(job.key_len);
	memcpy(&job.tweak, random_bytes(16), one_in(2) ? 16 : 8);
	if (one_in(8))
		job.tweak |= UINT64_MAX - 3;
	if (one_in(3))
		draw_drive_formats(&job);
	else if (job.cipher != NO_CIPHER && one_in(6))
		draw_any_unit(&job);
	else if (one_in(8))
		draw_length(&job);
	else if (one_in(7))
		draw_message_crc(&job);
	else
		draw_block_signatures(&job);
	if (job.cipher != NO_CIPHER && one_in(4))
		conf->tweak_step = PICK(1, 2, 8, 1000003);
	if (conf->src.kind != 0 && conf->dst.kind == 0 && job.cipher != ENCRYPT && one_in(3))
		conf->flags = CHECK_ONLY;

	job.src_tags = draw_tags(&conf->src);
	job.dst_tags = draw_tags(&conf->dst);
	job.in_place = one_in(2) &&
		       (conf->flags == CHECK_ONLY || gap_between_blocks(&job, &conf->src) ==
							     gap_between_blocks(&job, &conf->dst));
	job.src_offset = one_in(2) ? random_below(700) : 0;
	job.dst_offset = one_in(2) ? random_below(700) : 0;
	job.src_cuts = draw_cuts(model_shape(&job, &conf->src), job.src_offset);
	job.dst_cuts = draw_cuts(model_shape(&job, &conf->dst), job.dst_offset);
	return job;
}

/* Flips a bit of data or of a field, or plants escape tags, in a few blocks. */
static void
spoil(struct trial *trial)
{
	struct shape shape = model_shape(&trial->job, &trial->job.conf.src);

	while (shape.field_size != 0 && one_in(2)) {
		uint8_t *block = trial->source + (size_t)random_below(shape.blocks) * shape.stride;
		uint8_t *field = block + shape.covered;

		block[one_in(2) ? random_below(shape.block_size) :
				  shape.block_size + random_below(shape.metadata_size)] ^=
			1 << random_below(8);
		if (is_wide(&trial->job.conf.src) && one_in(3))
			memset(field + 4, 0xff, PICK(6, 12));
		if (is_dif(&trial->job.conf.src) && one_in(3))
			memset(field + 2, 0xff, PICK(2, 6));
	}
}

static const char *
describe_side(const struct rte_pmd_mlx5sig_format *format, uint32_t offset, const uint32_t *cuts)
{
	const char *words =
		text("kind %u, metadata %u, seed %u, escape %u, flags %#x, offset %u, cuts",
		     format->kind, format->metadata_size, format->seed, format->escape,
		     format->flags, offset);

	for (; *cuts != 0; cuts++)
		words = text("%s %u", words, *cuts);
	return words;
}

static const char *
describe(const char *args, const struct job *job)
{
	const struct rte_pmd_mlx5sig_conf *conf = &job->conf;

	return text("%s, cipher %d, unit %u, step %u, %u bytes in blocks of %u, flags %#x, "
		    "ignore %#x, copy %#x, in place %d\nsource: %s\ndestination: %s\n",
		    args, job->cipher, job->unit, conf->tweak_step, job->len, conf->block_size,
		    conf->flags, conf->ignore_mask, conf->copy_mask, job->in_place,
		    describe_side(&conf->src, job->src_offset, job->src_cuts),
		    describe_side(&conf->dst, job->dst_offset, job->dst_cuts));
}

/* Returns how many ops failed their check. */
static unsigned int
run_round(struct device *dev, const char *args)
{
	struct trial *trials[JOBS_PER_ROUND];
	struct rte_crypto_op *ops[JOBS_PER_ROUND];
	unsigned int caught = 0;

	FOR_EACH(trial, trials) {
		*trial = trial_new(dev, draw_job());
		(*trial)->label = describe(args, &(*trial)->job);
		spoil(*trial);
	}
	batch_run((struct batch){ JOBS_PER_ROUND, trials, ops });
	FOR_EACH(op, ops)
		caught += (*op)->status == AUTH_FAILED;
	sessions_free(dev);
	scratch_reset();
	return caught;
}

static void
random_jobs_match_the_model_on_every_adapter(void **state __rte_unused)
{
	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);
		unsigned int caught = 0;

		for (unsigned int round = 0; round < ROUNDS; round++)
			caught += run_round(dev, *args);
		assert_in_range(caught, ROUNDS * JOBS_PER_ROUND / 10, ROUNDS * JOBS_PER_ROUND / 2);
		assert_int_equal(device_counters(dev).recoveries, 0);
		assert_int_equal(log_driver_lines(), 0);
		device_remove(dev);
	}
}

static void
random_jobs_match_the_model_on_the_portable_engines(void **state __rte_unused)
{
	struct device *dev = device_open("cpu=portable,cqe_size=128", 64);

	for (unsigned int round = 0; round < ROUNDS; round++)
		run_round(dev, "cpu=portable");
}

static void
random_jobs_match_the_model_without_strided_mkeys(void **state __rte_unused)
{
	struct device *dev = device_open("quirk=no_strided", 8);

	for (unsigned int round = 0; round < ROUNDS / 4; round++)
		run_round(dev, "quirk=no_strided");
}

static const struct CMUnitTest tests[] = {
	TEST(random_jobs_match_the_model_on_every_adapter),
	TEST(random_jobs_match_the_model_on_the_portable_engines),
	TEST(random_jobs_match_the_model_without_strided_mkeys),
};

TEST_MAIN(tests)
