/* SPDX-License-Identifier: BSD-3-Clause */

/* Generates sample data, and puts codec jobs between guard pages. */

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "fenced.h"
#include "jobs.h"

#define MAX_BUFFER (16u << 20)
#define WORDS 500
#define MAX_WORD 10

struct shca_codecs *codecs;
static struct fenced sources, destinations;

int
codecs_start(void **state __attribute__((unused)))
{
	sources = fenced_new(MAX_BUFFER, true);
	destinations = fenced_new(MAX_BUFFER, true);
	codecs = shca_codecs_new(shca_path_best());
	return codecs == NULL;
}

int
codecs_stop(void **state __attribute__((unused)))
{
	shca_codecs_free(codecs);
	fenced_free(&sources);
	fenced_free(&destinations);
	return 0;
}

static void
fill_text(uint8_t *data, size_t len, uint64_t *seed)
{
	for (size_t at = 0; at < len;) {
		/* Some words are far more common than others. */
		uint64_t word = ref_random_below(seed, 1 + ref_random_below(seed, WORDS));

		for (size_t n = 2 + word % MAX_WORD; n > 0 && at < len; n--)
			data[at++] = n == 1 ? ' ' : 'a' + ref_random_below(&word, 26);
	}
}

static void
fill_echoes(uint8_t *data, size_t len, uint64_t *seed)
{
	ref_random_fill(seed, data, len);
	for (size_t at = 0; at + 64 <= len; at += 64) {
		size_t distance =
			(1024u << ref_random_below(seed, 6)) - 1 + ref_random_below(seed, 3);

		if (distance <= at)
			memcpy(data + at, data + at - distance, 48);
	}
}

static void
fill_plain(enum sample_kind kind, uint8_t *data, size_t len, uint64_t *seed)
{
	if (kind == SAMPLE_TEXT)
		fill_text(data, len, seed);
	else if (kind == SAMPLE_NOISE)
		ref_random_fill(seed, data, len);
	else if (kind == SAMPLE_ECHOES)
		fill_echoes(data, len, seed);
	else
		memset(data, kind == SAMPLE_ZEROS ? 0 : UINT8_MAX, len);
}

uint8_t *
sample_new(enum sample_kind kind, size_t len, uint64_t *seed)
{
	uint8_t *data = malloc(len + 1);

	assert_non_null(data);
	for (size_t at = 0, stretch; at < len; at += stretch) {
		bool mixed = kind == SAMPLE_MIXED;

		stretch = mixed ? 1 + ref_random_below(seed, 20000) : len;
		fill_plain(mixed ? ref_random_below(seed, SAMPLE_MIXED) : kind, data + at,
			   MIN(stretch, len - at), seed);
	}
	return data;
}

uint32_t
sample_length(unsigned int log_limit, uint64_t *seed)
{
	return ref_random_below(seed, 2u << ref_random_below(seed, log_limit));
}

struct shca_codec_job
fenced_job(const void *src, size_t size, size_t room)
{
	static uint64_t seed;
	bool at_start = ref_random_below(&seed, 4) == 0;
	uint8_t *copy;

	assert_true(size <= MAX_BUFFER && room <= MAX_BUFFER);
	copy = sources.bytes + (at_start ? 0 : MAX_BUFFER - size);
	memcpy(copy, src, size);
	return (struct shca_codec_job){
		.src = copy,
		.dst = destinations.bytes + (at_start ? 0 : MAX_BUFFER - room),
		.length = size,
		.room = room,
	};
}
