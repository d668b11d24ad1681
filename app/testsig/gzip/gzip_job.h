/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef TESTSIG_GZIP_JOB_H
#define TESTSIG_GZIP_JOB_H

/* What compress and decompress share: two files, a device, two buffers and the summary. */

#include "codec.h"
#include "file.h"
#include "gzip.h"
#include "options.h"

/* Each buffer holds a burst of BGZF members, or their data. */
#define CHUNK_BYTES ((size_t)BURST * BGZF_MAX_BYTES)

/* A member that is not BGZF takes one op. With fixed codes, Deflate may add an eighth. */
#define ORDINARY_MAX_DATA ((size_t)ORDINARY_MAX_MIB << 20)
#define ORDINARY_MAX_BYTES (ORDINARY_MAX_DATA + ORDINARY_MAX_DATA / 8 + CHUNK_BYTES)

struct gzip_job {
	struct file in;
	struct file out;
	struct device device;
	struct codec codec;
	uint8_t *src;
	uint8_t *dst;
	uint8_t *spare; /* BGZF_MAX_BYTES, for output that is not wanted. */
	/* Done so far: */
	uint64_t bytes_in;
	uint64_t bytes_out;
	uint64_t members;
	bool is_bgzf; /* The last member is. */
	bool has_eof_marker;
};

/* Opens everything, calls stream(), and commits OUT if that gives 0. */
void gzip_job_run(const struct options *options, unsigned int level,
		  int (*stream)(struct gzip_job *job));

/* Writes the output that some more bytes of IN gave. */
int gzip_job_advance(struct gzip_job *job, size_t consumed, const uint8_t *output, size_t len);

#endif
