/* SPDX-License-Identifier: BSD-3-Clause */

/* The checksums that the compression engine reports: CRC32, Adler-32, CRC32C and xxHash32. */

#include <isa-l/crc.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "engines/codec/internal.h"

/* The second and third sums find the data in the first-level cache. */
#define STRIDE (24u << 10)

struct shca_sums
shca_sum(const struct shca_codecs *codecs, const uint8_t *data, size_t len)
{
	struct shca_sums sums = { .adler32 = 1 };
	size_t at = 0;

	if (shca_arch.sum != NULL)
		at = shca_arch.sum(codecs->path, &sums, data, len);
	for (; at < len; at += STRIDE) {
		size_t stride = MIN(len - at, STRIDE);

		sums.crc32 = crc32_gzip_refl(sums.crc32, data + at, stride);
		sums.crc32c = ~shca_crc32c_update(~sums.crc32c, data + at, stride);
		sums.adler32 = libdeflate_adler32(sums.adler32, data + at, stride);
	}
	leave_isal();
	return sums;
}

uint32_t
shca_crc32(uint32_t crc, const uint8_t *data, size_t len)
{
	crc = shca_arch.crc32 != NULL ? shca_arch.crc32(crc, data, len) :
					crc32_gzip_refl(crc, data, len);
	leave_isal();
	return crc;
}

uint32_t
shca_crc32_copy(uint32_t crc, uint8_t *copy, const uint8_t *data, size_t len)
{
	if (shca_arch.crc32_copy == NULL || !shca_arch.crc32_copy(&crc, copy, data, len))
		return shca_crc32(crc, memcpy(copy, data, len), len);
	leave_isal();
	return crc;
}

uint32_t
shca_xxhash32(const uint8_t *data, size_t len)
{
	return XXH32(data, len, 0);
}
