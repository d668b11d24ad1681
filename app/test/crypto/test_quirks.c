/* SPDX-License-Identifier: BSD-3-Clause */

/* What only some cards have or demand. The driver gives the right bytes, and withholds nothing. */

#include "trial.h"

#define WRAP ((unsigned __int128)1 << 64)

static const char *const adapters[] = {
	"",
	"model=bf2",
	"model=bf3",
	"model=bf3,algo=0",
	"strict=1",
	"model=bf3,strict=1",
	"quirk=tweak_inc_64",
	"model=bf3,quirk=tweak_inc_64",
	"model=bf3,quirk=no_roce",
	"quirk=no_strided",
	"quirk=umr_fence",
	"model=bf3,quirk=umr_fence",
	"quirk=tag_syndrome",
};

static struct device *
open_whole(const char *args)
{
	struct device *dev = device_open(args, 16);
	struct rte_pmd_mlx5sig_withheld withheld;

	if (rte_pmd_mlx5sig_withheld_get(dev->name, 0, &withheld) != -ENOENT)
		fail_msg("%s withholds %s: %s", args, withheld.feature, withheld.reason);
	return dev;
}

static void
run_everywhere(const struct job *jobs, size_t count)
{
	FOR_EACH(args, adapters) {
		struct device *dev = open_whole(*args);

		for (size_t i = 0; i < count; i++) {
			struct batch batch = batch_new(dev, 4, jobs[i]);

			for (unsigned int k = 0; k < batch.count; k++) {
				struct job job = jobs[i];

				job.session = batch.trials[k]->job.session;
				job.tweak += k;
				batch.trials[k] = trial_new(dev, job);
				batch.trials[k]->label = text("job %zu, op %u, on %s", i, k, *args);
			}
			/* Where there is a signature, it must be found wrong. */
			batch.trials[2]->source[7] ^= 1;
			batch_run(batch);
		}
		assert_int_equal(log_driver_lines(), 0);
		device_remove(dev);
	}
}

static void
tweak_counts_in_ones_and_carries_past_64_bits(void **state __rte_unused)
{
	const struct job jobs[] = {
		{ XTS_JOB, .len = 2048, .tweak = 5 * WRAP + 7 },
		{ XTS_JOB, .len = 2048, .tweak = WRAP - 4 },
		{ XTS_JOB, .len = 2048, .tweak = -(unsigned __int128)4, .in_place = true },
		{ XTS_JOB, .len = 1024 + 32, .tweak = WRAP - 3, .src_cuts = CUTS(700) },
		{ PROTECT_JOB, .len = 2048, .tweak = WRAP - 4 },
		{ RECOVER_JOB, .len = 2048, .tweak = WRAP - 4 },
		{ XTS_JOB, .conf.dst = { MESSAGE_CRC }, .len = 2048, .tweak = WRAP - 4 },
	};

	run_everywhere(jobs, RTE_DIM(jobs));
}

static void
decryption_checks_a_message_crc(void **state __rte_unused)
{
	const struct job jobs[] = {
		{ .cipher = DECRYPT, .unit = 512, .conf.src = { MESSAGE_CRC }, .len = 512 },
		{ .cipher = DECRYPT,
		  .unit = 512,
		  .conf.src = { MESSAGE_CRC },
		  .len = 2048,
		  .src_cuts = CUTS(100, 2050),
		  .tweak = WRAP - 4 },
		{ .cipher = DECRYPT, .conf.src = { MESSAGE_CRC, .flags = SEPARATE }, .len = 4096 },
	};

	run_everywhere(jobs, RTE_DIM(jobs));
}

/* These map the source, and an RDMA read takes 30 data pointers. */
static void
destination_of_a_read_may_have_40_segments(void **state __rte_unused)
{
	static const unsigned int counts[] = { 30, 31, 40 };

	FOR_EACH(segments, counts) {
		const uint32_t *cuts = cuts_every(9, *segments);
		const struct job jobs[] = {
			{ .conf.dst = { MESSAGE_CRC }, .len = 1024, .dst_cuts = cuts },
			{ XTS_JOB, .conf.dst = { MESSAGE_CRC, .flags = SEPARATE }, .len = 1024,
			  .dst_cuts = cuts },
			{ .cipher = DECRYPT,
			  .unit = 512,
			  .conf.src = { MESSAGE_CRC },
			  .len = 1024,
			  .dst_cuts = cuts },
			{ .conf = { .block_size = 512, .src = { T10DIF, .flags = SEPARATE } },
			  .len = 1024,
			  .dst_cuts = cuts },
		};

		run_everywhere(jobs, RTE_DIM(jobs));
	}
}

static void
separate_fields_need_no_strided_blocks(void **state __rte_unused)
{
	const struct job jobs[] = {
		{ .cipher = ENCRYPT,
		  .conf = { .block_size = 512, .dst = { T10DIF, .flags = SEPARATE } },
		  .len = 2048 },
		{ .conf = { .block_size = 512,
			    .src = { CRC32C, .flags = SEPARATE },
			    .dst = { T10DIF, .flags = SEPARATE } },
		  .len = 2048 },
		{ .conf = { .flags = CHECK_ONLY,
			    .block_size = 512,
			    .src = { T10DIF, .flags = SEPARATE } },
		  .len = 2048 },
	};

	run_everywhere(jobs, RTE_DIM(jobs));
}

static void
gcm_takes_detached_aad_and_tells_a_wrong_tag(void **state __rte_unused)
{
	const uint8_t *iv = random_bytes(12), *aad = random_bytes(20), *plain = random_bytes(64);
	uint8_t cipher[64], tag[16];

	ref_gcm_encrypt(counting_key, 16, iv, aad, 20, plain, cipher, 64, tag);
	FOR_EACH(args, adapters) {
		struct rte_crypto_sym_xform xform = gcm_xform(counting_key, 16, 20, 16);
		struct rte_crypto_op *op;
		struct device *dev;

		if (strstr(*args, "bf2") != NULL || strstr(*args, "algo=0") != NULL)
			continue;
		dev = open_whole(*args);
		xform.aead.op = RTE_CRYPTO_AEAD_OP_DECRYPT;
		op = op_new(session_new(dev, xform));
		memcpy(op_iv(op), iv, 12);
		op->sym->m_src = chain_new(cipher, 64, NULL);
		op->sym->m_dst = chain_new(filled(0, 64), 64, CUTS(9));
		op->sym->aead.data.length = 64;
		op->sym->aead.aad.data = scratch_copy(aad, 20);
		op->sym->aead.digest.data = scratch_copy(tag, 16);
		assert_int_equal(op_run(dev, op), SUCCESS);
		assert_memory_equal(chain_bytes(op->sym->m_dst, 64), plain, 64);
		op->sym->aead.digest.data[15] ^= 1;
		assert_int_equal(op_run(dev, op), AUTH_FAILED);
		device_remove(dev);
	}
}

static void
log_names_a_missing_loopback_capability(void **state __rte_unused)
{
	struct device *dev = device_probe("quirk=no_loopback");

	assert_true(dev == NULL || device_start(dev, 1, 8) != 0);
	assert_logged("fl_rc_qp_when_roce_enabled", "fl_rc_qp_when_roce_disabled");
}

static void
softhca_does_not_claim_to_be_hardware(void **state __rte_unused)
{
	/* A model skips the test on a card. */
	assert_false(device_info(device_probe("model=soft")).feature_flags &
		     RTE_CRYPTODEV_FF_HW_ACCELERATED);
}

static const struct CMUnitTest tests[] = {
	TEST(tweak_counts_in_ones_and_carries_past_64_bits),
	TEST(decryption_checks_a_message_crc),
	TEST(destination_of_a_read_may_have_40_segments),
	TEST(separate_fields_need_no_strided_blocks),
	TEST(gcm_takes_detached_aad_and_tells_a_wrong_tag),
	TEST(log_names_a_missing_loopback_capability),
	TEST(softhca_does_not_claim_to_be_hardware),
};

TEST_MAIN(tests)
