/* SPDX-License-Identifier: BSD-3-Clause */

/* AES-XTS without signatures: data units, tweaks, offsets and chains. */

#include "nist.h"
#include "trial.h"

#define MIB (1u << 20)

/* Runs a check on a fresh device of every model, in both exec modes. */
static void
on_every_adapter(void (*check)(struct device *dev))
{
	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);

		check(dev);
		device_remove(dev);
		scratch_reset();
	}
}

static void
check_known_units(struct device *dev)
{
	uint8_t *out = RUN(dev, XTS_JOB, .len = 1024, .data = filled(0, 1024), .tweak = 1)->output;

	assert_hex(out, "a8ce33a288a21125");
	assert_hex(out + 512, "17b6f9fb9d33c286");

	out = RUN(dev, XTS_JOB, .len = 1024, .data = filled(0xa5, 1024), .tweak = 0x1ff)->output;
	assert_hex(out, "395cf4c499d0115072995be81ff979a9");
	assert_hex(out + 504, "f81e31a48684aff7");
	assert_hex(out + 512, "6dbe8815a6f06b27ef5fb634aca1f061");
	assert_hex(out + 1016, "3d33cfa6b39e2331");
}

static void
every_model_gives_the_known_ciphertext(void **state __rte_unused)
{
	on_every_adapter(check_known_units);
}

static void
check_tweak_step(struct device *dev)
{
	struct job job = { .cipher = ENCRYPT, .unit = 4096, .len = 8192, .data = filled(0, 8192) };

	assert_hex(trial_run(trial_new(dev, job))->output + 4096, "a8ce33a288a21125");
	job.conf.tweak_step = 8;
	assert_hex(trial_run(trial_new(dev, job))->output + 4096, "e4ef08b95099acd9");
}

static void
tweak_grows_by_one_a_unit_unless_a_step_is_set(void **state __rte_unused)
{
	on_every_adapter(check_tweak_step);
}

static void
check_tweak_carry(struct device *dev)
{
	RUN(dev, XTS_JOB, .len = 2048, .tweak = UINT32_MAX - 1);
	RUN(dev, XTS_JOB, .len = 2048, .tweak = UINT64_MAX - 1);
	RUN(dev, XTS_JOB, .len = 2048, .tweak = (unsigned __int128)-2);
	RUN(dev, XTS_JOB, .len = 2048, .tweak = UINT64_MAX - 9, .conf.tweak_step = UINT32_MAX);
}

static void
tweak_carries_through_all_128_bits(void **state __rte_unused)
{
	on_every_adapter(check_tweak_carry);
}

static void
check_stealing(struct device *dev)
{
	for (uint32_t unit = 0; unit <= 520; unit += 520) {
		struct trial *trial = RUN(dev, .cipher = ENCRYPT, .unit = unit, .len = 520,
					  .data = filled(0, 520), .tweak = 1);

		assert_hex(trial->output + 512, "eabbee88416c7eda");
		RUN(dev, .cipher = DECRYPT, .unit = unit, .len = 520, .in_place = true);
	}
}

static void
unit_of_520_bytes_steals_ciphertext(void **state __rte_unused)
{
	on_every_adapter(check_stealing);
}

static void
check_lengths(struct device *dev)
{
	static const struct {
		uint32_t unit, len;
		bool valid;
	} cases[] = {
		{ 512, 128, true },	   { 512, 47, true },	    { 520, 496, true },
		{ 520, 512, true },	   { 512, 0, false },	    { 512, 15, false },
		{ 512, 520, false },	   { 512, 528, true },	    { 512, 4113, true },
		{ 4096, 4080, true },	   { 4048, 8096, true },    { 4160, 8336, true },
		{ 520, 1040 + 497, true }, { 4104, 8208, true },    { 4104, 4105, false },
		{ 16, 48, true },	   { 0, 0, false },	    { 0, 15, false },
		{ 0, 16, true },	   { 0, 17, true },	    { 0, 1024, true },
		{ 0, 4104, true },	   { 0, 65536, true },	    { 0, MIB - 1, true },
		{ 0, MIB + 16, false },	   { MIB, MIB + 17, true },
	};

	FOR_EACH(c, cases) {
		struct trial *trial = TRIAL(dev, .cipher = ENCRYPT, .unit = c->unit, .len = c->len);

		trial->label = text("%u bytes in units of %u", c->len, c->unit);
		if (c->valid)
			trial_run(trial);
		else
			trial_refuse(trial);
	}
	assert_int_equal(device_counters(dev).recoveries, 0);
}

static void
any_unit_from_16_bytes_to_a_mebibyte_is_taken(void **state __rte_unused)
{
	on_every_adapter(check_lengths);
}

static bool
try_nist_vector(const struct nist_vector *vector, void *dev)
{
	const struct nist_value *key = nist_get(vector, "Key");
	const struct nist_value *plain = nist_get(vector, "PT"), *cipher = nist_get(vector, "CT");
	struct job job = { .key = key->bytes, .key_len = key->len, .len = plain->len };

	if (nist_get(vector, "DataUnitLen")->number % 8 != 0)
		return false;
	/* A vector has its tweak in one of two forms. The other is zero. */
	memcpy(&job.tweak, nist_get(vector, "i")->bytes, sizeof(job.tweak));
	job.tweak |= nist_get(vector, "DataUnitSeqNumber")->number;
	for (job.cipher = ENCRYPT; job.cipher <= DECRYPT; job.cipher++) {
		job.data = (job.cipher == ENCRYPT ? plain : cipher)->bytes;
		job.in_place = one_in(2);
		assert_memory_equal(trial_run(trial_new(dev, job))->output,
				    (job.cipher == ENCRYPT ? cipher : plain)->bytes, job.len);
	}
	sessions_free(dev);
	scratch_reset();
	return true;
}

static void
nist_vectors_of_whole_bytes_pass(void **state __rte_unused)
{
	static const char *const forms[] = { "128hexstr", "dataunitseqno" };
	struct device *dev = device_open("", 8);
	unsigned int count = 0;

	FOR_EACH(form, forms) {
		for (unsigned int bits = 128; bits <= 256; bits += 128) {
			char file[64];

			snprintf(file, sizeof(file), "ciphers/AES/XTS/tweak-%s/XTSGenAES%u.rsp",
				 *form, bits);
			count += nist_each(file, try_nist_vector, dev);
		}
	}
	assert_int_equal(count, 2800);
}

static void
check_large_ops(struct device *dev)
{
	batch_run(BATCH(dev, 2, XTS_JOB, .len = MIB, .in_place = true, .key_len = 64));
	RUN(dev, PROTECT_JOB, .len = MIB, .src_offset = 1);
	RUN(dev, .cipher = DECRYPT, .unit = MIB, .len = 2 * MIB);
	RUN(dev, .cipher = ENCRYPT, .len = MIB);
}

static void
op_of_a_mebibyte_passes_a_queue_of_eight(void **state __rte_unused)
{
	on_every_adapter(check_large_ops);
}

static void
offset_may_lie_at_or_past_the_first_segments_end(void **state __rte_unused)
{
	static const uint32_t offsets[] = { 99, 100, 101, 300, 301 };
	struct device *dev = device_open("", 8);

	FOR_EACH(offset, offsets) {
		RUN(dev, XTS_JOB, .len = 1024, .src_offset = *offset, .src_cuts = CUTS(100, 300),
		    .in_place = true);
		RUN(dev, XTS_JOB, .len = 1024, .src_offset = *offset, .src_cuts = CUTS(100, 300),
		    .dst_cuts = CUTS(50, 100, 101));
	}
}

static void
empty_segments_are_skipped(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);

	RUN(dev, XTS_JOB, .len = 1024, .src_cuts = CUTS(100, 100, 100, 512, 512),
	    .dst_cuts = CUTS(7, 7, 1024, 1024));
}

static void
unit_in_too_many_segments_is_refused_and_spares_its_neighbours(void **state __rte_unused)
{
	static const struct {
		const char *args;
		unsigned int segments;
		bool valid;
	} cases[] = {
		{ "max_segs_num=8", 8, true },
		{ "max_segs_num=8", 9, false },
		{ "max_segs_num=8", 12, false },
		{ "max_segs_num=8", 16, false },
		{ "max_segs_num=8", 32, false },
		{ "", 32, true },
		{ "", 44, true },
		{ "", 45, false },
	};

	FOR_EACH(c, cases) {
		struct device *dev = device_open(c->args, 4);
		const uint32_t *cuts = cuts_every(512 / c->segments, c->segments);

		/* Each slot is tried, with the long chain on either side. */
		for (unsigned int pass = 0; pass < 8; pass++) {
			struct batch batch = BATCH(dev, 4, XTS_JOB, .len = 512);
			struct trial *odd = batch.trials[pass % 4];

			*(pass < 4 ? &odd->job.src_cuts : &odd->job.dst_cuts) = cuts;
			batch_pump(batch);
			batch_check_but(batch, c->valid ? NULL : odd, INVALID_ARGS);
		}
		device_remove(dev);
	}
}

static void
check_long_chains(struct device *dev)
{
	RUN(dev, XTS_JOB, .len = 65536, .src_cuts = cuts_every(100, 650),
	    .dst_cuts = cuts_every(333, 190));
	RUN(dev, XTS_JOB, .len = 65536, .src_cuts = cuts_every(32, 2048), .in_place = true);
	trial_refuse(TRIAL(dev, XTS_JOB, .len = 65536 + 512, .src_cuts = cuts_every(32, 2049)));
}

static void
long_chains_are_split_between_units_up_to_2048_sges(void **state __rte_unused)
{
	on_every_adapter(check_long_chains);
}

static void
short_chain_after_a_long_one_leaves_the_old_buffers_alone(void **state __rte_unused)
{
	struct device *dev = device_open("", 1);
	void *session = job_session(dev, &(struct job){ XTS_JOB });
	struct trial *previous = NULL;

	for (unsigned int i = 0; i < 200; i++) {
		unsigned int segments = 44 - i % 44;
		struct trial *trial = RUN(dev, XTS_JOB, .session = session, .len = 512,
					  .src_cuts = cuts_every(11, segments),
					  .dst_cuts = cuts_every(9, segments));

		if (previous != NULL)
			trial_check(previous);
		previous = trial;
	}
}

static void
null_cipher_alone_copies(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct trial *trial = RUN(dev, .len = 1001, .src_offset = 3, .dst_cuts = CUTS(500));

	assert_memory_equal(trial->output, trial->job.data, 1001);
	RUN(dev, .len = 1);
	RUN(dev, .len = 77, .in_place = true);
}

static void
data_unit_argument_overrides_the_sessions(void **state __rte_unused)
{
	struct device *dev = device_open("data_unit=512", 8);
	/* dpdk-test-crypto-perf leaves dataunit_len uninitialised. */
	void *session = session_new(dev, xts_xform(counting_key, 32, 0x7ffd1234));

	RUN(dev, XTS_JOB, .session = session, .len = 4096);
}

static void
bench_sig_leaves_the_output_of_plain_sessions_unchanged(void **state __rte_unused)
{
	struct device *dev = device_open("bench_sig=t10dif", 8);

	batch_run(BATCH(dev, 20, XTS_JOB, .len = 4096));
	batch_run(BATCH(dev, 20, XTS_JOB, .len = 4096, .in_place = true));
}

static const struct CMUnitTest tests[] = {
	TEST(every_model_gives_the_known_ciphertext),
	TEST(tweak_grows_by_one_a_unit_unless_a_step_is_set),
	TEST(tweak_carries_through_all_128_bits),
	TEST(unit_of_520_bytes_steals_ciphertext),
	TEST(any_unit_from_16_bytes_to_a_mebibyte_is_taken),
	TEST(nist_vectors_of_whole_bytes_pass),
	TEST(op_of_a_mebibyte_passes_a_queue_of_eight),
	TEST(offset_may_lie_at_or_past_the_first_segments_end),
	TEST(empty_segments_are_skipped),
	TEST(unit_in_too_many_segments_is_refused_and_spares_its_neighbours),
	TEST(long_chains_are_split_between_units_up_to_2048_sges),
	TEST(short_chain_after_a_long_one_leaves_the_old_buffers_alone),
	TEST(null_cipher_alone_copies),
	TEST(data_unit_argument_overrides_the_sessions),
	TEST(bench_sig_leaves_the_output_of_plain_sessions_unchanged),
};

TEST_MAIN(tests)
