/* SPDX-License-Identifier: BSD-3-Clause */

/* The inputs and known answers of the crypto self-test. */

#include "selftest_cases.h"

#define FEATURE(name) MLX5SIG_FEATURE_##name
#define KIND(name) RTE_PMD_MLX5SIG_##name
#define ENCRYPT MLX5SIG_CASE_ENCRYPT
#define DECRYPT MLX5SIG_CASE_DECRYPT
#define PLAIN MLX5SIG_CASE_PLAIN
#define SEPARATE RTE_PMD_MLX5SIG_FORMAT_SEPARATE
#define ENCRYPTED RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED
#define DIF KIND(T10DIF)
#define GUARD MLX5SIG_SPOIL(GUARD)
#define TAGS (MLX5SIG_SPOIL(APP_TAG) | MLX5SIG_SPOIL(REF_TAG))
#define BLOCKS(...) \
	{ \
		.block_size = 512, __VA_ARGS__ \
	}
/* Past block 64, offsets with and without the fields name different blocks. */
#define MANY (66 * 512)

/* clang-format off */
const struct mlx5sig_block_case mlx5sig_block_cases[] = {
	{ FEATURE(XTS), "three data units", 0x606f6144, 1536, ENCRYPT, .unit = 512 },
	{ FEATURE(XTS), "a tweak that passes 2^64", 0x0bd8365c, 2048, DECRYPT, .unit = 512,
	  .has_long_key = true, .carries = true },
	{ FEATURE(XTS), "520-byte units in place", 0x52ad837f, 1040, ENCRYPT, .unit = 520,
	  .has_long_key = true, .in_place = true },
	{ FEATURE(XTS), "a short last unit", 0x46be5ff1, 4096 + 48, DECRYPT, .unit = 4096 },

	{ FEATURE(T10DIF), "making T10-DIF", 0xd7cf21e6, 1536, PLAIN, BLOCKS(.dst = { DIF }) },
	{ FEATURE(T10DIF), "checking T10-DIF", 0x46191077, MANY, PLAIN, BLOCKS(.src = { DIF }),
	  .must_fail = GUARD | TAGS },
	{ FEATURE(T10DIF), "re-tagging 4096-byte blocks in place", 0x9ebc0707, 8192, PLAIN,
	  { .block_size = 4096, .src = { DIF }, .dst = { DIF } }, .in_place = true },
	{ FEATURE(T10DIF_IP), "the IP guard", 0x6e2ab6ff, 1536, PLAIN,
	  BLOCKS(.src = { KIND(T10DIF_IP) }, .dst = { KIND(T10DIF_IP) }), .must_fail = GUARD },
	{ FEATURE(CRC32), "CRC32", 0xfd5dfffc, 1024, PLAIN,
	  BLOCKS(.src = { KIND(CRC32) }, .dst = { KIND(CRC32) }), .must_fail = GUARD },
	{ FEATURE(CRC32C), "CRC32C", 0x041c56c4, 1024, PLAIN,
	  BLOCKS(.src = { KIND(CRC32C) }, .dst = { KIND(CRC32C) }), .must_fail = GUARD },
	{ FEATURE(CRC64), "CRC64", 0x2e57dc7f, 1024, PLAIN,
	  BLOCKS(.src = { KIND(CRC64) }, .dst = { KIND(CRC64) }), .must_fail = GUARD },
	{ FEATURE(MESSAGE_CRC), "making a message's CRC", 0xe434d152, 1001, PLAIN,
	  { .dst = { KIND(MESSAGE_CRC32C) } } },
	{ FEATURE(MESSAGE_CRC), "checking a message's CRC", 0x3a844fcf, 1001, PLAIN,
	  { .src = { KIND(MESSAGE_CRC32C) } }, .must_fail = GUARD },

	{ FEATURE(OTHER_SEEDS), "T10-DIF from all ones", 0x67a4f9f6, 512, PLAIN,
	  BLOCKS(.dst = { DIF, KIND(SEED_ONES) }) },
	{ FEATURE(OTHER_SEEDS), "the IP guard from all ones", 0x476c3d64, 512, PLAIN,
	  BLOCKS(.dst = { KIND(T10DIF_IP), KIND(SEED_ONES) }) },
	{ FEATURE(OTHER_SEEDS), "CRC32 from zero", 0x3c67ae4c, 512, PLAIN,
	  BLOCKS(.dst = { KIND(CRC32), KIND(SEED_ZERO) }) },
	{ FEATURE(OTHER_SEEDS), "CRC32C from zero", 0x6bf33a9c, 512, PLAIN,
	  BLOCKS(.dst = { KIND(CRC32C), KIND(SEED_ZERO) }) },
	{ FEATURE(OTHER_SEEDS), "CRC64 from zero", 0x634932d5, 512, PLAIN,
	  BLOCKS(.dst = { KIND(CRC64), KIND(SEED_ZERO) }) },
	{ FEATURE(OTHER_SEEDS), "a message's CRC from zero", 0x4c328711, 100, PLAIN,
	  { .dst = { KIND(MESSAGE_CRC32C), KIND(SEED_ZERO) } } },

	{ FEATURE(TAG_OPTIONS), "masks and a fixed reference tag", 0x923739a2, 1024, PLAIN,
	  BLOCKS(.src = { DIF }, .dst = { DIF, .flags = RTE_PMD_MLX5SIG_FORMAT_FIXED_REF_TAG },
		 .ignore_mask = KIND(MASK_REF_TAG), .copy_mask = KIND(MASK_APP_TAG),
		 .app_tag_ignore_bits = 0x0005),
	  .must_fail = GUARD, .must_pass = TAGS },
	{ FEATURE(TAG_OPTIONS), "an escape that no block has", 0x9f46bb87, 512, PLAIN,
	  BLOCKS(.src = { DIF, .escape = KIND(ESCAPE_APP) }, .app_tag_ignore_bits = 0x0100),
	  .must_fail = MLX5SIG_SPOIL(APP_TAG) },

	{ FEATURE(SEPARATE_FIELDS), "making separate fields", 0xbee25f1b, 1536, PLAIN,
	  BLOCKS(.dst = { DIF, .flags = SEPARATE }) },
	{ FEATURE(SEPARATE_FIELDS), "checking separate fields", 0x46191077, MANY, PLAIN,
	  BLOCKS(.src = { DIF, .flags = SEPARATE }), .must_fail = GUARD | TAGS },
	{ FEATURE(SEPARATE_FIELDS), "separate fields on both sides", 0xbee25f1b, 1536, PLAIN,
	  BLOCKS(.src = { DIF, .flags = SEPARATE }, .dst = { DIF, .flags = SEPARATE }) },
	{ FEATURE(CHECK_ONLY), "checking without output", 0xdeaea1bf, 1536, PLAIN,
	  BLOCKS(.flags = KIND(CONF_CHECK_ONLY), .src = { DIF }), .must_fail = GUARD },

	{ FEATURE(METADATA), "making 4096 + 64", 0x65ba46f1, 8192, PLAIN,
	  { .block_size = 4096, .dst = { DIF, .metadata_size = 64 } } },
	{ FEATURE(METADATA), "checking 4096 + 16", 0xa2fe1b62, 8192, PLAIN,
	  { .block_size = 4096, .src = { DIF, .metadata_size = 16 } }, .must_fail = GUARD },
	{ FEATURE(METADATA), "a field before other metadata", 0xf571d005, 1024, PLAIN,
	  BLOCKS(.dst = { DIF, .metadata_size = 16, .flags = RTE_PMD_MLX5SIG_FORMAT_FIELD_FIRST }) },
	{ FEATURE(NVME32), "NVMe's 32-bit guard", 0xcd432764, 1024, PLAIN,
	  BLOCKS(.src = { KIND(NVME32) }, .dst = { KIND(NVME32) }), .must_fail = GUARD },
	{ FEATURE(NVME64), "NVMe's 64-bit guard", 0xdfba060b, 1024, PLAIN,
	  BLOCKS(.src = { KIND(NVME64) }, .dst = { KIND(NVME64) }), .must_fail = GUARD },

	{ FEATURE(XTS_WITH_FIELDS), "encrypting, then signing", 0x16fcec2f, 1536, ENCRYPT,
	  BLOCKS(.dst = { DIF }) },
	{ FEATURE(XTS_WITH_FIELDS), "checking, then decrypting", 0xcc4ff3e5, 1536, DECRYPT,
	  BLOCKS(.src = { DIF }), .must_fail = GUARD },
	{ FEATURE(XTS_WITH_FIELDS), "checking, then encrypting", 0x606f6144, 1536, ENCRYPT,
	  BLOCKS(.src = { DIF }), .must_fail = GUARD },
	{ FEATURE(XTS_WITH_FIELDS), "decrypting, then signing", 0x3ddd341f, 1536, DECRYPT,
	  BLOCKS(.dst = { DIF }) },
	{ FEATURE(XTS_WITH_FIELDS), "decrypting blocks with separate fields", 0xcc4ff3e5, 1536, DECRYPT,
	  BLOCKS(.src = { DIF, .flags = SEPARATE }), .must_fail = GUARD },
	{ FEATURE(ENCRYPTED_FIELDS), "encrypting a block with its field", 0x48926fcf, 1536, ENCRYPT,
	  BLOCKS(.src = { DIF }, .dst = { DIF, .flags = ENCRYPTED }) },
	{ FEATURE(ENCRYPTED_FIELDS), "decrypting a block with its field", 0x8e58a7f6, 1536, DECRYPT,
	  BLOCKS(.src = { DIF, .flags = ENCRYPTED }), .must_fail = GUARD },
	{ FEATURE(METADATA), "encrypting, then signing in a second pass", 0x1321163d, 1024, ENCRYPT,
	  BLOCKS(.dst = { DIF, .metadata_size = 16 }) },
	{ FEATURE(XTS_ANY_UNIT), "encrypting 4104-byte units", 0x27752abe, 2 * 4104, ENCRYPT, .unit = 4104 },
	{ FEATURE(XTS_ANY_UNIT), "decrypting 25-byte units in place", 0x1fcf72c8, 50, DECRYPT, .unit = 25,
	  .in_place = true },
	{ FEATURE(XTS_WITH_MESSAGE_CRC), "encrypting a message with a CRC", 0xcafcda2e, 1536, ENCRYPT,
	  { .dst = { KIND(MESSAGE_CRC32C) } }, .unit = 512, .carries = true },
	{ FEATURE(XTS_WITH_MESSAGE_CRC), "decrypting a message with a CRC", 0xcc4ff3e5, 1536, DECRYPT,
	  { .src = { KIND(MESSAGE_CRC32C) } }, .unit = 512, .must_fail = GUARD },
	{ 0 },
};

const struct mlx5sig_gcm_case mlx5sig_gcm_cases[] = {
	{ FEATURE(GCM), "AES-256-GCM", 32, 16, 20, 38,
	  "\x16\xa9\xab\x1f\x91\x19\x9f\x23\x64\xda\x61\xe2\x37\x2f\x68\x5e\x97\x6e"
	  "\x05\xb1\xf2\xe8\xd6\xf6\x74\xc7\x63\xc5\x1f\x41\x02\x48\xeb\x89\xa6\x92"
	  "\x9d\xf2\x14\x43\x38\xca\x2a\x0d\xaf\x5e\x26\x0f\xd8\x20\xce\xc0\x05\x25" },
	{ FEATURE(GCM), "AES-128-GCM with a short tag", 16, 12, 0, 24,
	  "\x0d\x68\x7d\x08\x82\x35\x86\x7a\xa5\x14\xdb\x23\xd6\x1e\x1e\x6a\x1b\xf8"
	  "\xf6\x5a\xcc\x67\x32\xcb\x97\xa5\xf2\xb6\xa4\x2d\xc4\x73\xbc\xad\x0a\xda" },
	{ FEATURE(EMPTY_GCM), "an empty message", 16, 16, 0, 0,
	  "\x4d\x6a\x3b\x0e\x5d\x9b\x22\x30\x6b\x81\x59\x95\x53\x76\xfd\x03" },
	{ FEATURE(GMAC), "AES-128-GMAC", 16, 16, 21, 0,
	  "\xf2\x0c\x32\x18\xe9\xec\xc5\xb4\xfc\x7e\xd6\x5a\xf8\xbc\x40\xcc" },
	{ FEATURE(GMAC), "AES-256-GMAC of more than 32 KiB", 32, 16, 33000, 0,
	  "\x4b\x57\xce\x86\x6a\xd6\x9f\x5c\x2b\x1f\x51\xb1\xec\xad\x69\x08" },
	{ 0 },
};
/* clang-format on */

/* The top bytes of the generator in Numerical Recipes. */
void
mlx5sig_case_pattern(uint8_t *bytes, size_t length)
{
	uint32_t state = 1;

	for (size_t i = 0; i < length; i++) {
		state = state * 1664525 + 1013904223;
		bytes[i] = state >> 24;
	}
}
