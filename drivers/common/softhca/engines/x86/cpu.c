/* SPDX-License-Identifier: BSD-3-Clause */

/* The x86-64 table: which kernels this CPU can run, and the AES key schedules for them. */

#include <cpuid.h>
#include <immintrin.h>
#include <pthread.h>
#include <string.h>

#include "engines/x86/x86.h"

#define USES_AES __attribute__((target("aes")))

static const struct shca_kernels *usable[SHCA_PATH_COUNT];

/* The builtin also asks whether the system saves the registers, but clang's lacks VAES. */
static void
test_cpu(void)
{
	unsigned int eax, ebx, ecx, edx;

	if (!__builtin_cpu_supports("aes") || !__builtin_cpu_supports("pclmul") ||
	    !__builtin_cpu_supports("avx2"))
		return;
	/* The executor uses these on every vector path. Only a virtual CPU can lack them here. */
	if (!__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2") ||
	    !__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_MOVBE))
		return;
	usable[SHCA_PATH_AESNI] = &shca_kernels_aesni;
	if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) || !(ecx & bit_VAES) ||
	    !(ecx & bit_VPCLMULQDQ))
		return;
	usable[SHCA_PATH_AVX2] = &shca_kernels_avx2;
	if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
	    __builtin_cpu_supports("avx512vl") && (ecx & bit_GFNI))
		usable[SHCA_PATH_AVX512] =
			__builtin_cpu_is("amd") ? shca_kernels_avx512.twin : &shca_kernels_avx512;
}

static const struct shca_kernels *
kernels_of(enum shca_path path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, test_cpu);
	return usable[path];
}

static USES_AES uint32_t
substitute(uint32_t word)
{
	return _mm_cvtsi128_si32(_mm_aeskeygenassist_si128(_mm_set1_epi32((int)word), 0));
}

/* FIPS 197, section 5.2. */
static void
expand(struct aes_schedule *schedule, const uint8_t *bytes, size_t len)
{
	uint32_t words[sizeof(*schedule) / sizeof(uint32_t)];
	size_t key_words = len / sizeof(uint32_t);
	size_t rounds = key_words + 6;
	uint32_t constant = 1;

	memcpy(words, bytes, len);
	for (size_t i = key_words; i < 4 * (rounds + 1); i++) {
		uint32_t word = words[i - 1];

		if (i % key_words == 0) {
			word = substitute(word >> 8 | word << 24) ^ constant;
			constant = constant << 1 ^ (constant & 0x80 ? 0x11b : 0);
		} else if (i % key_words == 4) {
			word = substitute(word);
		}
		words[i] = words[i - key_words] ^ word;
	}
	memcpy(schedule->round[0], words, AES_BLOCK);
	memcpy(schedule->round[1 + AES_256_ROUNDS - rounds], words + 4, rounds * AES_BLOCK);
	explicit_bzero(words, sizeof(words));
}

/* The equivalent inverse cipher: FIPS 197, section 5.3.5. */
static USES_AES void
invert(struct aes_schedule *decrypt, const struct aes_schedule *encrypt, int first_round)
{
	const __m128i *from = (const __m128i *)encrypt->round;
	__m128i *to = (__m128i *)decrypt->round;

	to[0] = from[AES_256_ROUNDS];
	for (int i = 0; first_round + i < AES_256_ROUNDS; i++)
		to[first_round + i] = _mm_aesimc_si128(from[AES_256_ROUNDS - 1 - i]);
	to[AES_256_ROUNDS] = from[0];
}

static void
widen(struct aes_wide_schedule *wide, const struct aes_schedule *schedule)
{
	for (size_t round = 0; round < ARRAY_DIM(wide->round); round++)
		for (size_t lane = 0; lane < ARRAY_DIM(wide->round[0]); lane++)
			memcpy(wide->round[round][lane], schedule->round[round], AES_BLOCK);
}

static void
expand_xts(struct shca_key *key)
{
	size_t half = key->len / 2;

	if (!__builtin_cpu_supports("aes"))
		return;
	expand(&key->encrypt, key->bytes, half);
	expand(&key->tweak, key->bytes + half, half);
	invert(&key->decrypt, &key->encrypt, key->aes256 ? 1 : FIRST_COMMON_ROUND);
	widen(&key->wide_encrypt, &key->encrypt);
	widen(&key->wide_decrypt, &key->decrypt);
}

static const struct shca_gcm_kernel *
gcm_kernel_of(enum shca_path path)
{
	static const struct shca_gcm_kernel *const kernels[SHCA_PATH_COUNT] = {
		[SHCA_PATH_AESNI] = &shca_gcm_aesni,
		[SHCA_PATH_AVX2] = &shca_gcm_avx2,
		[SHCA_PATH_AVX512] = &shca_gcm_avx512,
	};

	return kernels[path];
}

static size_t
sum(enum shca_path path, struct shca_sums *sums, const uint8_t *data, size_t len)
{
	/* Where it can multiply 512-bit vectors, ISA-L is the faster. */
	if (path == SHCA_PATH_PORTABLE || path == SHCA_PATH_AVX512)
		return 0;
	return shca_x86_sum(sums, data, len);
}

/* ISA-L leaves the upper halves of the vector registers in use, which slows all SSE code. */
static void
zero_upper_halves(void)
{
	if (__builtin_cpu_supports("avx"))
		__asm__ volatile("vzeroupper");
}

const struct shca_arch shca_arch = {
	.kernels = kernels_of,
	.expand_xts = expand_xts,
	.gcm_kernel = gcm_kernel_of,
	.expand_gcm = shca_x86_expand_gcm,
	.sum = sum,
	.crc32 = shca_x86_crc32,
	.crc32_copy = shca_x86_crc32_copy,
	.leave_isal = zero_upper_halves,
};
