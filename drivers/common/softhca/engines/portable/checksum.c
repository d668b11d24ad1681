/* SPDX-License-Identifier: BSD-3-Clause */

/* Checksums for any CPU: ISA-L's, and the two that it lacks. */

#include <isa-l/crc.h>
#include <limits.h>
#include <pthread.h>
#include <sys/param.h>

#include "engines/field.h"
#include "engines/internal.h"

#define CRC64_XP10_REFLECTED UINT64_C(0x9a6c9329ac4bc9b5)

/* [n][b] is the register after the byte b and then n zero bytes. */
static uint64_t crc64_table[8][256];

static void
fill_crc64_table(void)
{
	for (unsigned int byte = 0; byte < 256; byte++) {
		uint64_t crc = byte;

		for (unsigned int n = 0; n < 8; n++) {
			for (unsigned int bit = 0; bit < 8; bit++)
				crc = crc >> 1 ^ (crc & 1 ? CRC64_XP10_REFLECTED : 0);
			crc64_table[n][byte] = crc;
		}
	}
}

void
shca_checksum_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, fill_crc64_table);
}

static uint64_t
load_le64(const uint8_t *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return le64toh(word);
}

static uint64_t
crc64_update(uint64_t crc, const uint8_t *data, size_t len)
{
	for (size_t at = 0; at < len; at += sizeof(crc)) {
		uint64_t word = crc ^ load_le64(data + at);

		crc = 0;
#pragma GCC unroll 8
		for (unsigned int n = 0; n < 8; n++)
			crc ^= crc64_table[7 - n][word >> 8 * n & 0xff];
	}
	return crc;
}

static uint64_t
ip_sum(uint16_t seed, const uint8_t *data, size_t len)
{
	uint64_t sum = seed;

	for (size_t at = 0; at < len; at += sizeof(sum)) {
		uint64_t word = load_le64(data + at);

		sum += (word >> 32) + (uint32_t)word;
	}
	return sum;
}

uint32_t
shca_crc32c_update(uint32_t state, const uint8_t *data, size_t len)
{
	/* ISA-L takes an int, and a pointer that is not const. */
	for (size_t at = 0; at < len; at += INT_MAX)
		state = crc32_iscsi((uint8_t *)data + at, (int)MIN(len - at, INT_MAX), state);
	return state;
}

uint64_t
shca_checksum_extend(unsigned int kind, uint64_t checksum, const uint8_t *data, size_t len)
{
	const uint64_t seed = checksum_register(kind, checksum);

	switch (kind) {
	case SHCA_SIG_DIF_CRC:
		return (uint64_t)crc16_t10dif(checksum >> DIF_GUARD_SHIFT, data, len)
		       << DIF_GUARD_SHIFT;
	case SHCA_SIG_DIF_IP:
		return ip_guard(ip_sum(seed, data, len));
	case SHCA_SIG_CRC32:
		/* ISA-L inverts both the seed and the result. */
		return (uint64_t)crc32_ieee(checksum >> 32, data, len) << 32;
	case SHCA_SIG_CRC32C:
		return __builtin_bswap64((uint32_t)~shca_crc32c_update(seed, data, len));
	default:
		return __builtin_bswap64(~crc64_update(seed, data, len));
	}
}

uint64_t
shca_checksum(const struct shca_sig *sig, const uint8_t *data, size_t len)
{
	return shca_checksum_extend(sig->kind, checksum_start(sig->kind, sig->seed_ones), data,
				    len);
}
