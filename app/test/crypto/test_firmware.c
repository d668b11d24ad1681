/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The driver as firmware sees it. This program stands between the two, to report capabilities that
 * no model has, and to read the send ring.
 */

#include <dlfcn.h>

#include "prm/prm_cap.h"
#include "prm/prm_mkey.h"
#include "prm/prm_soft.h"
#include "softhca/softhca.h"
#include "trial.h"

#define CAP(field) prm_caps_map.field

/* Bits of the general page to clear, and one to set. A width of 0 is none. */
struct edit {
	struct prm_position clear[2];
	struct prm_position set;
};

static struct edit edit;
static bool edit_is_due;

/* Of the QP that was created last. */
static struct {
	const uint8_t *memory;
	uint32_t size;
	uint32_t next; /* in bytes, as the WQEs are read */
	bool has_mmo;
} ring;

static void
edit_capabilities(uint8_t *page)
{
	FOR_EACH(bit, edit.clear) {
		if (bit->width != 0)
			prm_set(page, *bit, 0);
	}
	if (edit.set.width != 0)
		prm_set(page, edit.set, 1);
	edit_is_due = false;
}

int
softhca_command(struct softhca *hca, const void *in, size_t in_len, void *out, size_t out_len)
{
	static uintptr_t umems[256]; /* by their numbers, which are close together */
	__typeof__(softhca_command) *next = dlsym(RTLD_NEXT, "softhca_command");
	const int status = next(hca, in, in_len, out, out_len);
	const unsigned int opcode = PRM_GET(prm_in, in, opcode);

	if (opcode == PRM_CMD_QUERY_HCA_CAP &&
	    PRM_GET(prm_in, in, op_mod) / 2 == PRM_CAP_PAGE_GENERAL)
		edit_capabilities((uint8_t *)out + PRM_HEADER_SIZE);
	if (opcode == PRM_CMD_CREATE_UMEM)
		umems[PRM_GET(prm_out, out, number) % RTE_DIM(umems)] =
			PRM_GET(prm_create_umem, in, address);
	if (opcode == PRM_CMD_CREATE_QP) {
		ring.memory =
			(const uint8_t *)umems[PRM_GET(prm_create_qp, in, umem) % RTE_DIM(umems)] +
			PRM_GET(prm_create_qp, in, umem_offset);
		ring.size = PRM_WQEBB_SIZE
			    << PRM_GET(prm_qpc, (const uint8_t *)in + PRM_QPC_OFFSET, log_sq_size);
		ring.next = 0;
		ring.has_mmo = PRM_GET(prm_create_qp, in, mmo);
	}
	return status;
}

static struct device *
probe_with(const char *args, struct edit wanted)
{
	struct device *dev;

	edit = wanted;
	edit_is_due = true;
	dev = device_probe(args);
	edit = (struct edit){ 0 };
	assert_false(edit_is_due);
	return dev;
}

static bool
offers_xts(const struct device *dev)
{
	const struct rte_cryptodev_sym_capability_idx index = { RTE_CRYPTO_SYM_XFORM_CIPHER,
								{ RTE_CRYPTO_CIPHER_AES_XTS } };

	return rte_cryptodev_sym_capability_get(dev->id, &index) != NULL;
}

static void
any_one_xts_bit_is_enough(void **state __rte_unused)
{
	const struct {
		const char *args;
		struct edit edit;
	} cases[] = {
		{ "model=bf2", { { CAP(aes_xts) } } },
		{ "model=bf2", { { CAP(xts_single_block_le_tweak) } } },
		{ "model=bf3", { { CAP(aes_xts), CAP(xts_single_block_le_tweak) } } },
	};

	FOR_EACH(c, cases) {
		struct device *dev = probe_with(c->args, c->edit);

		assert_true(offers_xts(dev));
		assert_int_equal(device_start(dev, 1, 8), 0);
		RUN(dev, XTS_JOB, .len = 1024, .tweak = 1);
		assert_int_equal(log_driver_lines(), 0);
		device_remove(dev);
	}
}

static void
log_names_the_missing_xts_bits_and_signatures_still_work(void **state __rte_unused)
{
	const struct {
		struct edit edit;
		const char *words;
	} cases[] = {
		{ { { CAP(aes_xts), CAP(xts_single_block_le_tweak) } },
		  "aes_xts, aes_xts_single_block_le_tweak and aes_xts_multi_block_be_tweak" },
		{ { { CAP(crypto) } }, "no crypto capability" },
	};

	FOR_EACH(c, cases) {
		struct device *dev = probe_with("model=bf2", c->edit);

		assert_logged("no AES-XTS", c->words);
		assert_false(offers_xts(dev));
		assert_null(session_try(dev, xts_xform(counting_key, 32, 512)));
		assert_logged("no AES-XTS");
		assert_int_equal(device_start(dev, 1, 8), 0);
		RUN(dev, .conf = { .block_size = 512, .dst = { T10DIF } }, .len = 1024);
		device_remove(dev);
	}
}

static void
signature_that_the_adapter_lacks_is_refused_and_xts_still_works(void **state __rte_unused)
{
	const struct {
		struct edit edit;
		struct rte_pmd_mlx5sig_conf conf;
	} cases[] = {
		{ { { CAP(signature_offload) } }, { .block_size = 512, .dst = { T10DIF } } },
		{ { { CAP(sigerr_cqe) } }, { .block_size = 512, .src = { T10DIF } } },
		{ { { CAP(sig_crc32c) } }, { .block_size = 512, .dst = { CRC32C } } },
		{ { { CAP(sig_crc64) } }, { .block_size = 512, .dst = { CRC64 } } },
		{ { { CAP(sig_block_4048) } }, { .block_size = 4048, .dst = { T10DIF } } },
	};

	FOR_EACH(c, cases) {
		struct device *dev = probe_with("", c->edit);
		const struct rte_pmd_mlx5sig_conf conf = conf_complete(c->conf);
		struct trial *trial = TRIAL(dev, .cipher = ENCRYPT, .len = 512);

		assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, trial->job.session, &conf),
				 -ENOTSUP);
		assert_logged("adapter");
		assert_int_equal(device_start(dev, 1, 8), 0);
		trial_run(trial);
		device_remove(dev);
	}
}

static void
adapter_without_indirect_mkeys_or_any_engine_is_refused(void **state __rte_unused)
{
	assert_null(probe_with("", (struct edit){ .set = CAP(umr_indirect_mkey_disabled) }));
	assert_logged("indirect mkeys");
	assert_null(probe_with("", (struct edit){ { CAP(crypto), CAP(signature_offload) } }));
	assert_logged("neither a cipher nor signatures");
}

static const uint8_t *
segment(uint32_t ds)
{
	return ring.memory + (ring.next + ds * PRM_DS_SIZE) % ring.size;
}

/* Reads one op's WQEs. Its UMR must count these entries, and zeros up to a multiple of four. */
static void
assert_umr_entries(uint32_t used)
{
	static const uint8_t zeros[PRM_DS_SIZE];
	unsigned int opcode;

	/* A NOP may fill the ring's end. */
	if (PRM_GET(prm_ctrl, segment(0), opcode) == PRM_OPCODE_NOP)
		ring.next += prm_wqebbs(PRM_GET(prm_ctrl, segment(0), ds_count)) * PRM_WQEBB_SIZE;
	assert_int_equal(PRM_GET(prm_ctrl, segment(0), opcode), PRM_OPCODE_UMR);
	assert_int_equal(PRM_GET(prm_umr_ctrl, segment(1), translation_octowords),
			 RTE_ALIGN_CEIL(used, 4));
	for (uint32_t i = 0; i < RTE_ALIGN_CEIL(used, 4); i++)
		assert_int_equal(memcmp(segment(PRM_UMR_HEADER_DS + i), zeros, PRM_DS_SIZE) == 0,
				 i >= used);
	do {
		opcode = PRM_GET(prm_ctrl, segment(0), opcode);
		ring.next += prm_wqebbs(PRM_GET(prm_ctrl, segment(0), ds_count)) * PRM_WQEBB_SIZE;
	} while (opcode != PRM_OPCODE_RDMA_WRITE);
}

static void
unused_entries_of_a_umr_hold_no_address_of_an_earlier_op(void **state __rte_unused)
{
	struct device *dev = device_open("", 1);
	void *plain = job_session(dev, &(struct job){ XTS_JOB });
	struct job separate = { .conf = { .block_size = 512, .dst = { T10DIF, .flags = SEPARATE } },
				.len = 2048 };

	separate.session = job_session(dev, &separate);
	for (unsigned int i = 0; i < 44 || ring.next < 4 * ring.size; i++) {
		const unsigned int segments = 44 - i % 44;

		RUN(dev, XTS_JOB, .session = plain, .len = 512,
		    .dst_cuts = cuts_every(9, segments));
		assert_umr_entries(segments);
		/* A strided block: its header, the data and the fields. */
		trial_run(trial_new(dev, separate));
		assert_umr_entries(3);
	}
}

static void
algo_0_keeps_the_mmo_bit_off_the_qp(void **state __rte_unused)
{
	device_open("model=bf3", 8);
	assert_true(ring.has_mmo);
	RUN(device_open("model=bf3,algo=0", 8), PROTECT_JOB, .len = 2048);
	assert_false(ring.has_mmo);
}

static const struct CMUnitTest tests[] = {
	TEST(any_one_xts_bit_is_enough),
	TEST(log_names_the_missing_xts_bits_and_signatures_still_work),
	TEST(signature_that_the_adapter_lacks_is_refused_and_xts_still_works),
	TEST(adapter_without_indirect_mkeys_or_any_engine_is_refused),
	TEST(unused_entries_of_a_umr_hold_no_address_of_an_earlier_op),
	TEST(algo_0_keeps_the_mmo_bit_off_the_qp),
};

TEST_MAIN(tests)
