/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The protected file: a header, the blocks with their metadata, and a trailer.
 * doc/reference/format.md specifies it. The blocks are the caller's to make and to check; this is
 * what surrounds them.
 */

#ifndef TESTSIG_IO_CONTAINER_H
#define TESTSIG_IO_CONTAINER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cli/options.h"
#include "io/file.h"

#define CONTAINER_HEADER_BYTES 128
#define CONTAINER_TRAILER_BYTES 48
#define CONTAINER_ID_BYTES 16
#define CONTAINER_KEY_CHECK_BYTES 16

struct container {
	struct file *file;
	size_t block; /* Data bytes in a block. */
	size_t stride; /* The same with its metadata. */
	uint8_t id[CONTAINER_ID_BYTES];
	uint8_t key_check[CONTAINER_KEY_CHECK_BYTES];
	uint64_t expected_length; /* Of the data, if that is known at the start; else 0. */
	uint64_t blocks; /* So far. */
	uint64_t digest;

	/* For reading. A block is known to be the last only once the bytes after it are here. */
	uint8_t ahead[CONTAINER_TRAILER_BYTES];
	size_t ahead_len;
	size_t padding; /* Of the last block. */
	/* What is wrong with the file as a whole, once its end has been read: */
	const char *failed_check;
	uint64_t failed_at;
	char problem[256];
};

/* Draws the file's id, and options->lba unless the user gave it. */
int container_create(struct container *container, struct file *file, struct block_options *options,
		     uint64_t expected_length);

/* The caller has filled in key_check and options->cipher. */
int container_write_header(struct container *container, const struct block_options *options);
int container_write_blocks(struct container *container, const uint8_t *blocks, size_t count);
int container_write_trailer(struct container *container, uint64_t length);

/*
 * Reads the header, and takes the block options from it. A file that is known to be cut short is
 * refused here, unless keep_going is set.
 */
int container_open(struct container *container, struct file *file, struct block_options *options,
		   bool keep_going);

/*
 * Reads up to count blocks, and gives their number. The buffer needs CONTAINER_TRAILER_BYTES more.
 * With *is_last, failed_check names the check that the whole file failed, or is NULL.
 */
ssize_t container_read_blocks(struct container *container, uint8_t *buffer, size_t count,
			      bool *is_last);

/* Reports failed_check. */
int container_report(const struct container *container);

bool container_has_header(const uint8_t *bytes, size_t len);

#endif
