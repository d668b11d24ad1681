/* SPDX-License-Identifier: BSD-3-Clause */

/* What the tests of the codecs share: data of several kinds, and jobs between guard pages. */

#ifndef TEST_JOBS_H
#define TEST_JOBS_H

#include "engines/codec/codecs.h"
#include "reference.h"
#include "testing.h"

extern struct shca_codecs *codecs;

/* A cmocka group's set-up and tear-down. */
int codecs_start(void **state);
int codecs_stop(void **state);

enum sample_kind {
	SAMPLE_TEXT,
	SAMPLE_NOISE,
	SAMPLE_ZEROS,
	SAMPLE_ONES,
	SAMPLE_ECHOES, /* copies from just inside and just outside each size of window */
	SAMPLE_MIXED, /* stretches of the others */
	SAMPLE_KINDS,
};

/* The caller frees it. */
uint8_t *sample_new(enum sample_kind kind, size_t len, uint64_t *seed);
/* Below 2^log_limit, with every order of magnitude as likely as any other. */
uint32_t sample_length(unsigned int log_limit, uint64_t *seed);

/*
 * A job on a copy of the input. Each of its buffers touches a page that faults: with its start in
 * one call of four, else with its end. It lasts until the next call.
 */
struct shca_codec_job fenced_job(const void *src, size_t size, size_t room);

#endif
