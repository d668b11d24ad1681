/* SPDX-License-Identifier: BSD-3-Clause */

/* Reference ciphers, checksums and seeded random numbers. */

#include <openssl/err.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "reference.h"

#define BLOCK 16

static void
must(bool ok)
{
	if (!ok) {
		ERR_print_errors_fp(stderr);
		abort();
	}
}

static EVP_CIPHER_CTX *
start(const EVP_CIPHER *cipher, bool encrypt, const uint8_t *key, const uint8_t *iv)
{
	EVP_CIPHER_CTX *ctx = EVP_CIPHER_CTX_new();

	must(ctx != NULL && EVP_CipherInit_ex(ctx, cipher, NULL, key, iv, encrypt) == 1);
	must(EVP_CIPHER_CTX_set_padding(ctx, 0) == 1);
	return ctx;
}

static void
update(EVP_CIPHER_CTX *ctx, const uint8_t *src, uint8_t *dst, size_t len)
{
	int written;

	must(len == 0 || EVP_CipherUpdate(ctx, dst, &written, src, (int)len) == 1);
}

static void
xts_block(EVP_CIPHER_CTX *ecb, const uint8_t *mask, uint8_t *block)
{
	for (int i = 0; i < BLOCK; i++)
		block[i] ^= mask[i];
	update(ecb, block, block, BLOCK);
	for (int i = 0; i < BLOCK; i++)
		block[i] ^= mask[i];
}

static void
next_mask(uint8_t *mask)
{
	bool carry = mask[BLOCK - 1] >> 7;

	for (int i = BLOCK - 1; i > 0; i--)
		mask[i] = mask[i] << 1 | mask[i - 1] >> 7;
	mask[0] = mask[0] << 1 ^ (carry ? 0x87 : 0);
}

/* IEEE 1619 on top of plain AES, because OpenSSL's own XTS refuses equal key halves. */
static void
xts_by_ecb(bool encrypt, const uint8_t *key, size_t key_len, const uint8_t *tweak, uint8_t *data,
	   size_t len)
{
	const EVP_CIPHER *aes = key_len == 64 ? EVP_aes_256_ecb() : EVP_aes_128_ecb();
	EVP_CIPHER_CTX *ecb = start(aes, true, key + key_len / 2, NULL);
	size_t tail = len % BLOCK;
	uint8_t masks[2][BLOCK];

	update(ecb, tweak, masks[0], BLOCK);
	EVP_CIPHER_CTX_free(ecb);
	ecb = start(aes, encrypt, key, NULL);
	for (size_t n = len / BLOCK - (tail > 0); n > 0; n--, data += BLOCK) {
		xts_block(ecb, masks[0], data);
		next_mask(masks[0]);
	}
	if (tail > 0) {
		memcpy(masks[1], masks[0], BLOCK);
		next_mask(masks[1]);
		xts_block(ecb, masks[!encrypt], data);
		for (size_t i = 0; i < tail; i++) {
			uint8_t stolen = data[i];

			data[i] = data[BLOCK + i];
			data[BLOCK + i] = stolen;
		}
		xts_block(ecb, masks[encrypt], data);
	}
	EVP_CIPHER_CTX_free(ecb);
}

void
ref_xts(bool encrypt, const uint8_t *key, size_t key_len, const uint8_t tweak[16],
	const uint8_t *src, uint8_t *dst, size_t len)
{
	EVP_CIPHER_CTX *ctx;

	if (memcmp(key, key + key_len / 2, key_len / 2) == 0) {
		xts_by_ecb(encrypt, key, key_len, tweak, memmove(dst, src, len), len);
		return;
	}
	ctx = start(key_len == 64 ? EVP_aes_256_xts() : EVP_aes_128_xts(), encrypt, key, tweak);
	update(ctx, src, dst, len);
	EVP_CIPHER_CTX_free(ctx);
}

void
ref_tweak_add(uint8_t tweak[16], uint64_t units)
{
	unsigned int sum = 0;

	for (int i = 0; i < BLOCK; i++, units >>= 8) {
		sum = (sum >> 8) + tweak[i] + (units & 0xff);
		tweak[i] = sum;
	}
}

void
ref_gcm_encrypt(const uint8_t *key, size_t key_len, const uint8_t iv[12], const uint8_t *aad,
		size_t aad_len, const uint8_t *src, uint8_t *dst, size_t len, uint8_t tag[16])
{
	EVP_CIPHER_CTX *ctx =
		start(key_len == 32 ? EVP_aes_256_gcm() : EVP_aes_128_gcm(), true, key, iv);
	int written;

	update(ctx, aad, NULL, aad_len);
	update(ctx, src, dst, len);
	must(EVP_CipherFinal_ex(ctx, tag, &written) == 1);
	must(EVP_CIPHER_CTX_ctrl(ctx, EVP_CTRL_GCM_GET_TAG, BLOCK, tag) == 1);
	EVP_CIPHER_CTX_free(ctx);
}

void
ref_key_wrap(const uint8_t *kek, size_t kek_len, const uint8_t *plain, size_t len, uint8_t *wrapped)
{
	EVP_CIPHER_CTX *ctx =
		start(kek_len == 32 ? EVP_aes_256_wrap() : EVP_aes_128_wrap(), true, kek, NULL);

	update(ctx, plain, wrapped, len);
	EVP_CIPHER_CTX_free(ctx);
}

/* The register sits in the top bits, so one loop serves every width. */
static uint64_t
crc_msb_first(unsigned int width, uint64_t poly, uint64_t seed, const uint8_t *data, size_t len)
{
	uint64_t crc = seed << (64 - width);

	poly <<= 64 - width;
	for (size_t i = 0; i < len; i++) {
		crc ^= (uint64_t)data[i] << 56;
		for (int bit = 0; bit < 8; bit++)
			crc = crc << 1 ^ (poly & -(crc >> 63));
	}
	return crc >> (64 - width);
}

static uint64_t
crc_lsb_first(uint64_t reversed_poly, uint64_t crc, const uint8_t *data, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		crc ^= data[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (reversed_poly & -(crc & 1));
	}
	return crc;
}

static uint16_t
ones_complement_sum(uint32_t sum, const uint8_t *data, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		sum += i % 2 == 0 ? data[i] << 8 : data[i];
		if (sum > 0xffff)
			sum -= 0xffff;
	}
	return sum;
}

uint64_t
ref_checksum(enum ref_sig kind, bool seed_ones, const uint8_t *data, size_t len)
{
	uint64_t seed = seed_ones ? UINT64_MAX : 0;

	switch (kind) {
	case REF_SIG_DIF_CRC:
		return crc_msb_first(16, 0x8bb7, seed, data, len);
	case REF_SIG_DIF_IP:
		return ones_complement_sum((uint16_t)seed, data, len) ^ 0xffff;
	case REF_SIG_CRC32:
		return crc_msb_first(32, 0x04c11db7, seed, data, len) ^ UINT32_MAX;
	case REF_SIG_CRC32C:
		return crc_lsb_first(0x82f63b78, (uint32_t)seed, data, len) ^ UINT32_MAX;
	case REF_SIG_CRC64:
		return ~crc_lsb_first(0x9a6c9329ac4bc9b5, seed, data, len);
	default:
		return 0;
	}
}

size_t
ref_field_size(enum ref_sig kind)
{
	static const size_t sizes[] = {
		[REF_SIG_DIF_CRC] = 8, [REF_SIG_DIF_IP] = 8, [REF_SIG_CRC32] = 4,
		[REF_SIG_CRC32C] = 4,  [REF_SIG_CRC64] = 8,
	};

	return sizes[kind];
}

size_t
ref_field(enum ref_sig kind, bool seed_ones, uint16_t app_tag, uint32_t ref_tag,
	  const uint8_t *data, size_t len, uint8_t *field)
{
	bool little_endian = kind == REF_SIG_CRC32C || kind == REF_SIG_CRC64;
	uint64_t value = ref_checksum(kind, seed_ones, data, len);
	size_t size = ref_field_size(kind);

	if (kind == REF_SIG_DIF_CRC || kind == REF_SIG_DIF_IP)
		value = value << 48 | (uint64_t)app_tag << 32 | ref_tag;
	for (size_t i = 0; i < size; i++, value >>= 8)
		field[little_endian ? i : size - 1 - i] = value;
	return size;
}

/* SplitMix64. */
uint64_t
ref_random(uint64_t *state)
{
	uint64_t mixed = *state += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

uint32_t
ref_random_below(uint64_t *state, uint32_t limit)
{
	return (ref_random(state) >> 32) * limit >> 32;
}

void
ref_random_fill(uint64_t *state, void *buffer, size_t len)
{
	for (size_t at = 0; at < len; at += sizeof(uint64_t)) {
		uint64_t word = ref_random(state);

		memcpy((uint8_t *)buffer + at, &word,
		       len - at < sizeof(word) ? len - at : sizeof(word));
	}
}

size_t
ref_from_hex(const char *hex, uint8_t *bytes, size_t size)
{
	size_t len;

	must(OPENSSL_hexstr2buf_ex(bytes, size, &len, hex, '\0') == 1);
	return len;
}
