/* SPDX-License-Identifier: BSD-3-Clause */

/* The read position in a gzip file, and reading a member from there with zlib. */

#ifndef TESTSIG_GZIP_READER_H
#define TESTSIG_GZIP_READER_H

#define ZLIB_CONST
#include <zlib.h>

#include "gzip/gzip_job.h"

struct reader {
	struct gzip_job *job;
	/* The part of IN that is in job->src and not used yet. */
	const uint8_t *bytes;
	size_t len;
	bool is_last;
	z_stream zlib;
};

int reader_open(struct reader *reader, struct gzip_job *job);
void reader_close(struct reader *reader);

/* Afterwards any BGZF member or extra field that starts here is whole, unless IN ends first. */
int reader_refill(struct reader *reader);

void reader_skip(struct reader *reader, size_t len);

/*
 * Checks one member of any size, and writes its data, with zlib. BGZF's members are small enough
 * that nothing of a bad one is written. May give GZIP_DAMAGED.
 */
int reader_inflate_member(struct reader *reader, bool is_bgzf);

/* Notes the first check that IN fails in the job. Gives GZIP_DAMAGED. */
int reader_damaged(struct reader *reader, const char *check, uint64_t offset, const char *format,
		   ...) __rte_format_printf(4, 5);

#endif
