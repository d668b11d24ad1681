/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The reader of protected files, between stand-ins for its files. Whatever it accepts, the writer
 * must give again byte for byte, so no byte of a file goes unchecked.
 */

#include <endian.h>
#include <string.h>

#include <isa-l/crc64.h>
#include <rte_common.h>
#include <rte_debug.h>

#include "cli/metadata.h"
#include "input.h"
#include "io/container.h"

#define MAX_STRIDE (MAX_BLOCK_SIZE + MAX_METADATA_BYTES)
#define CHUNK_BLOCKS 2
#define HEADER_CRC_AT (CONTAINER_HEADER_BYTES - sizeof(uint64_t))

static uint8_t *file_bytes;
static size_t file_len, read_position, write_position;
static bool differs;

ssize_t
input_read(struct file *file __rte_unused, void *buffer, size_t len)
{
	len = RTE_MIN(len, file_len - read_position);
	memcpy(buffer, file_bytes + read_position, len);
	read_position += len;
	return (ssize_t)len;
}

int
output_write(struct file *file __rte_unused, const void *buffer, size_t len)
{
	differs |= len > file_len - write_position ||
		   memcmp(buffer, file_bytes + write_position, len) != 0;
	write_position += differs ? 0 : len;
	return 0;
}

int
output_check_room(const struct file *file __rte_unused, uint64_t len __rte_unused)
{
	return 0;
}

static void
read_and_write_again(struct file *file)
{
	static uint8_t blocks[CHUNK_BLOCKS * MAX_STRIDE + CONTAINER_TRAILER_BYTES];
	struct container reader, writer;
	struct block_options options = { 0 };
	uint64_t length;

	if (container_open(&reader, file, &options, false) != 0)
		return;
	writer = reader;
	container_write_header(&writer, &options);
	for (bool is_last = false; !is_last;) {
		const ssize_t count =
			container_read_blocks(&reader, blocks, CHUNK_BLOCKS, &is_last);

		RTE_VERIFY(count >= 0 && count <= CHUNK_BLOCKS);
		container_write_blocks(&writer, blocks, count);
	}
	if (reader.failed_check != NULL)
		return;
	length = reader.blocks * reader.block - reader.padding;
	RTE_VERIFY(container_write_trailer(&writer, length) == 0 && !differs);
	while (write_position < file_len)
		RTE_VERIFY(file_bytes[write_position++] == 0);
}

/* The first byte says whether the header gets its right CRC, and whether the size is known. */
int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
	struct file file = { .name = "input" };

	if (len == 0)
		return 0;
	file_len = len - 1;
	file_bytes = memcpy(malloc(len), bytes + 1, file_len);
	if ((bytes[0] & 1) != 0 && file_len >= CONTAINER_HEADER_BYTES) {
		const uint64_t crc = htole64(crc64_jones_refl(0, file_bytes, HEADER_CRC_AT));

		memcpy(file_bytes + HEADER_CRC_AT, &crc, sizeof(crc));
	}
	file.size = (bytes[0] & 2) != 0 ? file_len : 0;
	read_position = write_position = 0;
	differs = false;
	read_and_write_again(&file);
	free(file_bytes);
	return 0;
}
