/* SPDX-License-Identifier: BSD-3-Clause */

/* Known answers. Some checksums are those that NVIDIA's ibverbs-tests expect of a card. */

#include <string.h>

#include "engines/gcm.h"
#include "paths.h"

#define BLOCK 512

static uint8_t zeros[4096], a5[BLOCK], a5_flipped[BLOCK], ramp[BLOCK];
static struct shca_key *key; /* the bytes 0 to 31 */

static void
assert_hex(const uint8_t *got, const char *hex)
{
	uint8_t want[16];
	size_t len = ref_from_hex(hex, want, sizeof(want));

	assert_memory_equal(got, want, len);
}

static void
fields_have_the_known_bytes(void **state __attribute__((unused)))
{
	static const struct {
		uint8_t kind;
		bool seed_ones;
		const char *hex[4];
	} cases[] = {
		{ SHCA_SIG_DIF_CRC, false, { "9ec6", "4f10", "0000", "ebad" } },
		{ SHCA_SIG_DIF_CRC, true, { "ec7d", "3dab", "72bb", "9916" } },
		{ SHCA_SIG_DIF_IP, false, { "5a5a", "7f80", "ffff" } },
		{ SHCA_SIG_DIF_IP, true, { "5a5a", "7f80", "0000" } },
		{ SHCA_SIG_CRC32, false, { "699aca21", "ce232f94", "ffffffff", "e33cb35a" } },
		{ SHCA_SIG_CRC32, true, { "88cb6093", "2f728526", "1eae554d" } },
		{ SHCA_SIG_CRC32C, false, { "4207e6b4", "65fc1361", "ffffffff" } },
		{ SHCA_SIG_CRC32C, true, { "7d15e57b", "5aee10ae", "c0edfc30" } },
		{ SHCA_SIG_CRC64,
		  false,
		  { "8c8adb450cce85aa", "1166129ee577ed87", "ffffffffffffffff" } },
		{ SHCA_SIG_CRC64,
		  true,
		  { "9af783d2db3f9c48", "071b4a093286f465", "e982a768280ee61d" } },
	};
	uint8_t *const blocks[] = { a5, ramp, zeros, a5_flipped };

	for (size_t c = 0; c < ARRAY_DIM(cases); c++) {
		for (size_t b = 0; b < ARRAY_DIM(blocks) && cases[c].hex[b] != NULL; b++) {
			uint8_t field[8];
			struct shca_block_job job = {
				.src.data = blocks[b],
				.dst = { blocks[b], field,
					 .sig = { cases[c].kind, cases[c].seed_ones } },
				.block_size = BLOCK,
				.blocks = 1,
			};

			shca_run_blocks(engines, &job, 1);
			assert_hex(field, cases[c].hex[b]);
			ref_field(cases[c].kind, cases[c].seed_ones, 0, 0, blocks[b], BLOCK, field);
			assert_hex(field, cases[c].hex[b]);
		}
	}
}

static void
crc32c_goes_on_from_any_byte(void **state __attribute__((unused)))
{
	const uint8_t *text = (const uint8_t *)"123456789";

	for (size_t cut = 0; cut <= 9; cut++) {
		uint32_t crc = shca_crc32c_update(UINT32_MAX, text, cut);

		assert_int_equal(~shca_crc32c_update(crc, text + cut, 9 - cut), 0xe3069283);
	}
}

static void
xts_has_the_known_bytes(void **state __attribute__((unused)))
{
	static const struct {
		uint8_t *plain;
		uint32_t size, blocks, tweak;
		uint8_t kind;
		bool field_in_unit;
		size_t at;
		const char *hex;
	} cases[] = {
		{ a5, 512, 1, 0x1ff, 0, false, 0, "395cf4c499d0115072995be81ff979a9" },
		{ a5, 512, 1, 0x1ff, 0, false, 504, "f81e31a48684aff7" },
		{ a5, 512, 2, 0x1ff, 0, false, 512, "6dbe8815a6f06b27ef5fb634aca1f061" },
		{ a5, 512, 2, 0x1ff, 0, false, 1016, "3d33cfa6b39e2331" },
		{ a5, 512, 1, 0x1ff, SHCA_SIG_DIF_CRC, true, 512, "9c674b91ebb036c8" },
		{ a5, 512, 1, 0x1ff, SHCA_SIG_DIF_CRC, false, 512, "653d5678f0debc9a" },
		{ zeros, 512, 2, 1, 0, false, 0, "a8ce33a288a21125" },
		{ zeros, 512, 2, 1, 0, false, 512, "17b6f9fb9d33c286" },
		{ zeros, 4096, 2, 0, 0, false, 4096, "a8ce33a288a21125" },
		{ zeros, 4096, 1, 8, 0, false, 0, "e4ef08b95099acd9" },
		{ zeros, 520, 1, 1, 0, false, 512, "eabbee88416c7eda" },
	};

	for (size_t c = 0; c < ARRAY_DIM(cases); c++) {
		uint8_t out[2 * sizeof(zeros)];
		struct shca_block_job job = {
			.src.data = cases[c].plain,
			.dst = { out, out + BLOCK, cases[c].size,
				 .sig = { cases[c].kind, .app_tag = 0x5678,
					  .ref_tag = 0xf0debc9a } },
			.block_size = cases[c].size,
			.blocks = cases[c].blocks,
			.cipher = SHCA_CIPHER_ENCRYPT,
			.field_in_unit = cases[c].field_in_unit,
			.key = key,
			.tweak = { cases[c].tweak },
		};

		shca_run_blocks(engines, &job, 1);
		assert_hex(out + cases[c].at, cases[c].hex);
	}
}

static void
a_fault_names_the_part_and_both_fields(void **state __attribute__((unused)))
{
	static const struct {
		size_t inverted;
		struct shca_sig_fault fault;
	} cases[] = {
		{ 0, { SHCA_PART_GUARD, 0, 0xec7d5678f0debc9a, 0x99165678f0debc9a } },
		{ 514, { SHCA_PART_APP_TAG, 0, 0xec7da978f0debc9a, 0xec7d5678f0debc9a } },
		{ 516, { SHCA_PART_REF_TAG, 0, 0xec7d56780fdebc9a, 0xec7d5678f0debc9a } },
	};

	for (size_t c = 0; c < ARRAY_DIM(cases); c++) {
		uint8_t unit[BLOCK + 8];
		struct shca_block_job job = {
			.src = { unit, unit + BLOCK,
				 .sig = { SHCA_SIG_DIF_CRC, true, .app_tag = 0x5678,
					  .app_mask = 0xffff, .ref_tag = 0xf0debc9a } },
			.block_size = BLOCK,
			.blocks = 1,
			.check_mask = 0xff,
		};

		memcpy(unit, a5, BLOCK);
		ref_from_hex("ec7d5678f0debc9a", unit + BLOCK, 8);
		unit[cases[c].inverted] ^= 0xff;
		shca_run_blocks(engines, &job, 1);
		assert_int_equal(job.fault.part, cases[c].fault.part);
		assert_int_equal(job.fault.stored, cases[c].fault.stored);
		assert_int_equal(job.fault.computed, cases[c].fault.computed);
	}
}

static void
gcm_refuses_any_flipped_bit_of_a_tag(void **state __attribute__((unused)))
{
	uint8_t data[16], plain[16], tag[16];
	struct shca_key *zero_key = shca_key_new_gcm(zeros, 16);
	struct shca_gcm_job job = { zero_key, zeros, NULL, zeros, data, tag, 0, 16, 16 };

	shca_gcm_encrypt(engines, &job);
	assert_hex(tag, "ab6e47d42cec13bdf53a67b21257bddf");
	job.src = data;
	job.dst = plain;
	for (int bit = 0; bit < 128; bit++) {
		tag[bit / 8] ^= 1 << bit % 8;
		assert_false(shca_gcm_decrypt(engines, &job));
		tag[bit / 8] ^= 1 << bit % 8;
		assert_true(shca_gcm_decrypt(engines, &job));
	}
	shca_engines_forget(engines, zero_key);
	shca_key_free(zero_key);
}

static void
gcm_of_any_length_stays_in_its_buffers(void **state __attribute__((unused)))
{
	uint64_t seed = 1;

	for (uint32_t len = 0; len < 1200; len++) {
		size_t key_len = len % 3 ? 32 : 16;
		size_t lens[] = { SHCA_GCM_IV_SIZE, len % 67, len, len % 5 ? 16 : 12 };
		struct shca_key *gcm_key = shca_key_new_gcm(ramp, key_len);
		struct fenced parts[ARRAY_DIM(lens)];
		uint8_t want[1200], tag[16];
		struct shca_gcm_job job;

		for (size_t i = 0; i < ARRAY_DIM(lens); i++) {
			parts[i] = fenced_new(lens[i], ref_random_below(&seed, 2));
			ref_random_fill(&seed, parts[i].bytes, lens[i]);
		}
		job = (struct shca_gcm_job){ gcm_key,	     parts[0].bytes,
					     parts[1].bytes, parts[2].bytes,
					     parts[2].bytes, parts[3].bytes,
					     lens[1],	     len,
					     lens[3] };
		ref_gcm_encrypt(ramp, key_len, job.iv, job.aad, job.aad_len, job.src, want, len,
				tag);
		shca_gcm_encrypt(engines, &job);
		assert_memory_equal(job.dst, want, len);
		assert_memory_equal(job.tag, tag, job.tag_len);
		assert_true(shca_gcm_decrypt(engines, &job));
		for (size_t i = 0; i < ARRAY_DIM(lens); i++)
			fenced_free(&parts[i]);
		shca_engines_forget(engines, gcm_key);
		shca_key_free(gcm_key);
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_have_the_known_bytes),
		cmocka_unit_test(crc32c_goes_on_from_any_byte),
		cmocka_unit_test(xts_has_the_known_bytes),
		cmocka_unit_test(a_fault_names_the_part_and_both_fields),
		cmocka_unit_test(gcm_refuses_any_flipped_bit_of_a_tag),
		cmocka_unit_test(gcm_of_any_length_stays_in_its_buffers),
	};
	int failures;

	open_path(argc, argv);
	for (int i = 0; i < BLOCK; i++) {
		a5[i] = 0xa5;
		a5_flipped[i] = i == 0 ? 0x5a : 0xa5;
		ramp[i] = i;
	}
	key = shca_key_new_xts(ramp, 32);
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	shca_engines_forget(engines, key);
	shca_key_free(key);
	return failures;
}
