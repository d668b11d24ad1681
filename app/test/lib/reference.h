/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Where tests get their expected values: OpenSSL, and checksums done one bit at a time. It shares
 * nothing with the drivers. A failure inside OpenSSL aborts the test program.
 */

#ifndef TEST_REFERENCE_H
#define TEST_REFERENCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * One XTS data unit of 16 bytes or more; dst may be src. The key is 32 or 64 bytes and its halves
 * may be equal. The tweak is little-endian.
 */
void ref_xts(bool encrypt, const uint8_t *key, size_t key_len, const uint8_t tweak[16],
	     const uint8_t *src, uint8_t *dst, size_t len);
void ref_tweak_add(uint8_t tweak[16], uint64_t units);

/* The key is 16 or 32 bytes. A shorter tag is the start of the whole one. */
void ref_gcm_encrypt(const uint8_t *key, size_t key_len, const uint8_t iv[12], const uint8_t *aad,
		     size_t aad_len, const uint8_t *src, uint8_t *dst, size_t len, uint8_t tag[16]);

/* RFC 3394, with a KEK of 16 or 32 bytes. Writes len + 8 bytes. */
void ref_key_wrap(const uint8_t *kek, size_t kek_len, const uint8_t *plain, size_t len,
		  uint8_t *wrapped);

enum ref_sig {
	REF_SIG_NONE,
	REF_SIG_DIF_CRC,
	REF_SIG_DIF_IP,
	REF_SIG_CRC32,
	REF_SIG_CRC32C,
	REF_SIG_CRC64,
};

/* The finished guard or CRC, as a number. */
uint64_t ref_checksum(enum ref_sig kind, bool seed_ones, const uint8_t *data, size_t len);
size_t ref_field_size(enum ref_sig kind);
/* Writes a block's field as it is stored, and returns its size. Only T10-DIF uses the tags. */
size_t ref_field(enum ref_sig kind, bool seed_ones, uint16_t app_tag, uint32_t ref_tag,
		 const uint8_t *data, size_t len, uint8_t *field);

/* A repeatable generator. Any number will do as the first state. */
uint64_t ref_random(uint64_t *state);
/* From 0 to limit - 1. */
uint32_t ref_random_below(uint64_t *state, uint32_t limit);
void ref_random_fill(uint64_t *state, void *buffer, size_t len);

/* Decodes hex digits into at most size bytes, and returns how many. */
size_t ref_from_hex(const char *hex, uint8_t *bytes, size_t size);

#endif
