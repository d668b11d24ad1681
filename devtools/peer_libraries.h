/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The libraries that the benchmarks measure us against: AES-256-XTS from each, and ISA-L's T10-DIF
 * guard. All is inline, so that no call of ours slows a peer. PEER_ISAL_CRYPTO is the version of
 * isa-l_crypto, if that is installed.
 */

#ifndef DEVTOOLS_PEER_LIBRARIES_H
#define DEVTOOLS_PEER_LIBRARIES_H

#include <endian.h>
#include <stdalign.h>

#include <gcrypt.h>
#include <isa-l/crc.h>
#include <openssl/evp.h>
#ifdef PEER_ISAL_CRYPTO
#include <isa-l_crypto/aes_keyexp.h>
#include <isa-l_crypto/aes_xts.h>
#endif

#include "measure.h"

#define XTS_KEY_BYTES 64
#define DIF_BYTES 8
#define APP_TAG 0x1234

enum lib {
	OPENSSL,
	GCRYPT,
#ifdef PEER_ISAL_CRYPTO
	ISAL_CRYPTO,
#endif
	LIBS
};

/* A variant is a library and a loop order: both steps per block, or per op. */
#define VARIANTS ((size_t)2 * LIBS)

/* One key in each library's form. The pairs are indexed by "encrypts". */
struct peer_key {
	EVP_CIPHER_CTX *evp[2];
	gcry_cipher_hd_t gcry;
	alignas(16) uint8_t data_rounds[2][15 * 16];
	alignas(16) uint8_t tweak_rounds[2][15 * 16];
};

static inline void
peer_print_name(enum lib lib)
{
	if (lib == OPENSSL)
		printf("OpenSSL %s", OpenSSL_version(OPENSSL_VERSION_STRING));
	else if (lib == GCRYPT)
		printf("libgcrypt %s", gcry_check_version(NULL));
#ifdef PEER_ISAL_CRYPTO
	else
		printf("isa-l_crypto %s", PEER_ISAL_CRYPTO);
#endif
}

/* The line of each library, with the better of its two variants. */
static inline void
peer_print_rates(const double rates[VARIANTS])
{
	for (size_t lib = 0; lib < LIBS; lib++) {
		const double *pair = &rates[2 * lib];

		peer_print_name(lib);
		print_rate("", pair[0] > pair[1] ? pair[0] : pair[1]);
	}
}

static inline void
peer_key_set(struct peer_key *key, const uint8_t bytes[XTS_KEY_BYTES])
{
	for (int encrypts = 0; encrypts < 2; encrypts++) {
		key->evp[encrypts] = EVP_CIPHER_CTX_new();
		require(key->evp[encrypts] != NULL &&
				EVP_CipherInit_ex(key->evp[encrypts], EVP_aes_256_xts(), NULL,
						  bytes, NULL, encrypts),
			"OpenSSL refused the key");
	}
	require(gcry_check_version(NULL) &&
			!gcry_cipher_open(&key->gcry, GCRY_CIPHER_AES256, GCRY_CIPHER_MODE_XTS,
					  0) &&
			!gcry_cipher_setkey(key->gcry, bytes, XTS_KEY_BYTES),
		"libgcrypt refused the key");
#ifdef PEER_ISAL_CRYPTO
	require(!isal_aes_keyexp_256(bytes, key->data_rounds[true], key->data_rounds[false]) &&
			!isal_aes_keyexp_256(bytes + XTS_KEY_BYTES / 2, key->tweak_rounds[true],
					     key->tweak_rounds[false]),
		"isa-l_crypto refused the key");
#endif
}

static inline void
peer_xts(const struct peer_key *key, enum lib lib, bool encrypts, uint8_t *dst, const uint8_t *src,
	 size_t len, uint64_t lba)
{
	/* A vector, because two 8-byte stores stall the library's 16-byte load. */
	const uint64_t vector __attribute__((vector_size(16))) = { htole64(lba), 0 };
	const uint8_t *tweak = (const uint8_t *)&vector;
	bool ok = false;
	int written;

	if (lib == OPENSSL)
		ok = EVP_CipherInit_ex(key->evp[encrypts], NULL, NULL, NULL, tweak, -1) &&
		     EVP_CipherUpdate(key->evp[encrypts], dst, &written, src, (int)len);
	else if (lib == GCRYPT)
		ok = !gcry_cipher_setiv(key->gcry, tweak, sizeof(vector)) &&
		     !(encrypts ? gcry_cipher_encrypt : gcry_cipher_decrypt)(key->gcry, dst, len,
									     src, len);
#ifdef PEER_ISAL_CRYPTO
	else
		ok = !(encrypts ? isal_aes_xts_enc_256_expanded_key :
				  isal_aes_xts_dec_256_expanded_key)(
			key->tweak_rounds[true], key->data_rounds[encrypts], tweak, len, src, dst);
#endif
	require(ok, "XTS failed");
}

/* The eight DIF bytes of one block, in wire order. */
static inline uint64_t
peer_dif(const uint8_t *data, size_t len, uint64_t lba)
{
	const uint64_t guard = crc16_t10dif(0, data, len);

#ifdef __x86_64__
	/* ISA-L leaves the upper register halves dirty, which slows SSE ciphers. */
	if (__builtin_cpu_supports("avx"))
		__asm__ volatile("vzeroupper" ::
					 : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6",
					   "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
					   "xmm13", "xmm14", "xmm15");
#endif
	return htobe64(guard << 48 | (uint64_t)APP_TAG << 32 | (uint32_t)lba);
}

#endif
