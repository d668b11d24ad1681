/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns a fuzzer's bytes into choices. */

#include "input.h"

#include <endian.h>
#include <string.h>

static const uint8_t *next, *end;

void
fuzz_fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
	abort();
}

void
input_start(const uint8_t *bytes, size_t len)
{
	next = bytes;
	end = bytes + len;
}

size_t
input_left(void)
{
	return end - next;
}

uint64_t
take(unsigned int bytes)
{
	uint64_t value = 0;

	for (unsigned int i = 0; i < bytes && next < end; i++)
		value |= (uint64_t)*next++ << 8 * i;
	return value;
}

void
take_bytes(void *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		((uint8_t *)bytes)[i] = take(1);
}

uint32_t
below(uint32_t limit)
{
	return take(limit <= UINT8_MAX + 1 ? 1 : limit <= UINT16_MAX + 1 ? 2 : 4) % limit;
}

bool
rarely(void)
{
	return below(16) == 15;
}

void
spoil(void *bytes, size_t len)
{
	uint8_t *at;
	uint32_t word;

	if (len < sizeof(word))
		return;
	at = (uint8_t *)bytes + below(len / sizeof(word)) * sizeof(word);
	memcpy(&word, at, sizeof(word));
	switch (below(6)) {
	case 0:
		word ^= UINT32_C(1) << below(32);
		break;
	case 1:
		word = htobe32(be32toh(word) + (int8_t)take(1));
		break;
	case 2:
		word += (int8_t)take(1);
		break;
	case 3:
		((uint8_t *)&word)[below(sizeof(word))] = take(1);
		break;
	case 4:
		word = htobe32(ONE_OF(0, 1, UINT16_MAX, INT32_MAX, UINT32_C(1) << 31, UINT32_MAX));
		break;
	default:
		word = take(sizeof(word));
	}
	memcpy(at, &word, sizeof(word));
}

void
maybe_spoil(void *bytes, size_t len)
{
	for (uint32_t times = ONE_OF(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 3); times > 0;
	     times--)
		spoil(bytes, len);
}

void *
exact_copy(const void *bytes, size_t len)
{
	void *copy = malloc(len); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */

	FUZZ_REQUIRE(copy != NULL);
	return memcpy(copy, bytes, len);
}
