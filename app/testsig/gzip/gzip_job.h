/* SPDX-License-Identifier: BSD-3-Clause */

/* What compress and decompress share: two files, a device, two buffers and the summary. */

#ifndef TESTSIG_GZIP_GZIP_JOB_H
#define TESTSIG_GZIP_GZIP_JOB_H

#include "cli/options.h"
#include "dev/codec.h"
#include "gzip/gzip.h"
#include "io/file.h"

/* Each buffer holds a burst of BGZF members, or their data. */
#define CHUNK_BYTES ((size_t)BURST * BGZF_MAX_BYTES)

/* A result beside 0 and -1: IN failed a check, which job->damage describes. */
#define GZIP_DAMAGED 1

/* Reported last, so that it cannot hide a failure to keep what was read. */
struct gzip_damage {
	const char *check; /* NULL while there is none. */
	uint64_t offset;
	char reason[256];
};

struct gzip_job {
	struct file in;
	struct file out;
	struct device device;
	struct codec codec;
	uint8_t *src;
	uint8_t *dst;
	bool keep_going;
	/* Done so far: */
	uint64_t bytes_in;
	uint64_t bytes_out;
	uint64_t members;
	uint64_t zlib_members; /* Those that did not go through the PMD. */
	bool has_ordinary_member;
	bool has_eof_marker; /* The last member is one. */
	bool needs_eof_marker; /* The last member is BGZF, and has data. */
	struct gzip_damage damage;
};

/* Opens everything, calls stream(), and commits OUT if all is well or --keep-going says so. */
void gzip_job_run(const struct options *options, unsigned int level,
		  int (*stream)(struct gzip_job *job));

/* Writes the output that some more bytes of IN gave. */
int gzip_job_advance(struct gzip_job *job, size_t consumed, const uint8_t *output, size_t len);

#endif
