/* SPDX-License-Identifier: BSD-3-Clause */

/* What the benchmark programs share: arguments, memory, a clock, and the lines that bench.py reads.
 */

#ifndef DEVTOOLS_MEASURE_H
#define DEVTOOLS_MEASURE_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define MIB ((size_t)1 << 20)

static inline void
require(bool ok, const char *failure)
{
	if (!ok)
		errx(EXIT_FAILURE, "%s", failure);
}

static inline size_t
number(const char *text, size_t min, size_t max)
{
	char *end;
	const unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end != '\0' || value < min || value > max)
		errx(EXIT_FAILURE, "'%s' is not a number from %zu to %zu", text, min, max);
	return value;
}

/* Bytes that look random, and differ with the seed. */
static inline void
fill(uint8_t *bytes, size_t len, uint64_t seed)
{
	for (size_t i = 0; i < len; i++)
		bytes[i] = (i + (seed << 32)) * 0x9e3779b97f4a7c15 >> 56;
}

/* Filled, and on huge pages if there are any. */
static inline uint8_t *
buffer(size_t len)
{
	void *memory;

	require(posix_memalign(&memory, 2 * MIB, len) == 0, "out of memory");
	madvise(memory, len, MADV_HUGEPAGE);
	fill(memory, len, 0);
	return memory;
}

static inline double
now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The rate is in payload bytes a nanosecond. */
static inline void
print_rate(const char *name, double rate)
{
	printf("%s: %.4f GB/s\n", name, rate);
}

#endif
