/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes and checks a protected file's header, trailer and digest (doc/reference/format.md). */

#include "io/container.h"

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include <isa-l/crc64.h>
#include <rte_pmd_mlx5sig.h>

#include "cli/metadata.h"
#include "cli/report.h"

#define VERSION 1
#define MAGIC_BYTES 8
#define HEADER_MAGIC "\x89MLX5SIG"
#define TRAILER_MAGIC "\x89MLX5END"
#define FLAG_ENCRYPT_SIG 0x01
#define FLAG_PI_FIRST 0x02
#define FLAG_OWN_REF_TAG 0x04
#define RAW_ADVICE "for bare blocks, give --raw and the options that protect had"

/* All numbers are little-endian. */
struct header {
	uint8_t magic[MAGIC_BYTES];
	uint16_t version;
	uint8_t key_bytes;
	uint8_t sig; /* enum rte_pmd_mlx5sig_kind */
	uint8_t seed; /* enum rte_pmd_mlx5sig_seed */
	uint8_t flags;
	uint16_t app_tag;
	uint32_t block;
	uint32_t tweak_step;
	uint64_t lba;
	uint64_t length;
	uint8_t id[CONTAINER_ID_BYTES];
	uint8_t key_check[CONTAINER_KEY_CHECK_BYTES];
	uint8_t metadata; /* 0 for the field alone. */
	uint8_t pi_type; /* Less one. */
	uint8_t reserved0[6];
	uint64_t ref_tag; /* With FLAG_OWN_REF_TAG. */
	uint8_t reserved1[32];
	uint64_t crc;
};

struct trailer {
	uint8_t magic[MAGIC_BYTES];
	uint8_t id[CONTAINER_ID_BYTES];
	uint64_t length;
	uint64_t digest;
	uint64_t crc;
};

static_assert(sizeof(struct header) == CONTAINER_HEADER_BYTES, "the header has a hole");
static_assert(sizeof(struct trailer) == CONTAINER_TRAILER_BYTES, "the trailer has a hole");

/*
 * Jones's polynomial is primitive, so it shares no factor with that of any field. With one that
 * did, a block and its own CRC could be swapped for another such pair unseen.
 */
static uint64_t
crc64(uint64_t crc, const void *bytes, size_t len)
{
	return crc64_jones_refl(crc, bytes, len);
}

#define CRC_OF(record) htole64(crc64(0, record, sizeof(*(record)) - sizeof((record)->crc)))

static bool
is_zero(const void *bytes, size_t len)
{
	const uint8_t *first = bytes;

	return len == 0 || (*first == 0 && memcmp(first, first + 1, len - 1) == 0);
}

static void
start(struct container *container, struct file *file, const struct block_options *options)
{
	*container = (struct container){
		.file = file,
		.block = options->block_size,
		.stride = options->block_size + metadata_layout(options).size,
	};
}

static uint64_t
blocks_for(const struct container *container, uint64_t length)
{
	return length / container->block + (length % container->block != 0);
}

static size_t
padding_for(const struct container *container, uint64_t length)
{
	return blocks_for(container, length) * container->block - length;
}

static uint64_t
offset_of_block(const struct container *container, uint64_t block)
{
	return sizeof(struct header) + block * container->stride;
}

int
container_create(struct container *container, struct file *file, struct block_options *options,
		 uint64_t expected_length)
{
	uint64_t lba;

	start(container, file, options);
	container->expected_length = expected_length;
	if (getentropy(container->id, sizeof(container->id)) != 0 ||
	    getentropy(&lba, sizeof(lba)) != 0)
		return FAIL("cannot draw random numbers: %s", strerror(errno));
	/* 63 bits, so that no file's block numbers pass 2^64. */
	if (!BLOCK_OPTION_IS_GIVEN(options, lba))
		options_set_lba(options, lba >> 1);
	return output_check_room(
		file, offset_of_block(container, blocks_for(container, expected_length)) +
			      sizeof(struct trailer));
}

/* A set of options has one header, however it was spelled. */
static struct header
header_of_options(const struct block_options *options)
{
	const struct metadata_layout layout = metadata_layout(options);
	const bool has_own_ref_tag =
		options->ref_tag != metadata_cut_to_ref_tag(options, options->lba);

	return (struct header){
		.magic = HEADER_MAGIC,
		.version = htole16(VERSION),
		.key_bytes = options->cipher == CIPHER_AES_256_XTS ? 64 :
			     options->cipher == CIPHER_AES_128_XTS ? 32 :
								     0,
		.sig = options->sig,
		.seed = options->seed != RTE_PMD_MLX5SIG_SEED_STANDARD ?
				options->seed :
				metadata_standard_seed(options),
		.flags = (options->encrypt_sig ? FLAG_ENCRYPT_SIG : 0) |
			 (options->pi_first ? FLAG_PI_FIRST : 0) |
			 (has_own_ref_tag ? FLAG_OWN_REF_TAG : 0),
		.app_tag = htole16(options->app_tag),
		.block = htole32(options->block_size),
		.tweak_step = htole32(options->tweak_step),
		.lba = htole64(options->lba),
		.metadata = layout.size > layout.field_size ? layout.size : 0,
		.pi_type = options->pi_type - 1,
		.ref_tag = htole64(has_own_ref_tag ? options->ref_tag : 0),
	};
}

int
container_write_header(struct container *container, const struct block_options *options)
{
	struct header header = header_of_options(options);

	header.length = htole64(container->expected_length);
	memcpy(header.id, container->id, sizeof(header.id));
	memcpy(header.key_check, container->key_check, sizeof(header.key_check));
	header.crc = CRC_OF(&header);
	container->digest = le64toh(header.crc);
	return output_write(container->file, &header, sizeof(header));
}

/*
 * The digest takes in the data as well as the fields: a 16-bit guard passes one wrong block in
 * 65,536, and the IP checksum passes any whose words were swapped.
 */
static void
add_blocks(struct container *container, const uint8_t *blocks, size_t count)
{
	container->digest = crc64(container->digest, blocks, count * container->stride);
	container->blocks += count;
}

int
container_write_blocks(struct container *container, const uint8_t *blocks, size_t count)
{
	add_blocks(container, blocks, count);
	return output_write(container->file, blocks, count * container->stride);
}

int
container_write_trailer(struct container *container, uint64_t length)
{
	struct trailer trailer = {
		.magic = TRAILER_MAGIC,
		.length = htole64(length),
		.digest = htole64(container->digest),
	};

	if (container->expected_length != 0 && length != container->expected_length)
		return FAIL("IN had the size %" PRIu64 " but gave %" PRIu64
			    " bytes; protect a copy that does not change",
			    container->expected_length, length);
	memcpy(trailer.id, container->id, sizeof(trailer.id));
	trailer.crc = CRC_OF(&trailer);
	return output_write(container->file, &trailer, sizeof(trailer));
}

static __rte_format_printf(4, 5) int fail_check(struct container *container, const char *check,
						uint64_t offset, const char *format, ...)
{
	va_list args;

	container->failed_check = check;
	container->failed_at = offset;
	va_start(args, format);
	vsnprintf(container->problem, sizeof(container->problem), format, args);
	va_end(args);
	return -1;
}

int
container_report(const struct container *container)
{
	report_bad_data(container->failed_check, container->failed_at, "%s: %s",
			container->file->name, container->problem);
	return -1;
}

bool
container_has_header(const uint8_t *bytes, size_t len)
{
	struct header header;

	if (len < sizeof(header))
		return false;
	memcpy(&header, bytes, sizeof(header));
	return memcmp(header.magic, HEADER_MAGIC, MAGIC_BYTES) == 0 &&
	       header.crc == CRC_OF(&header);
}

/* Tells a protected file that was damaged (exit status 1) from a file of another kind (2). */
static int
refuse_header(struct container *container, struct header *header, size_t len)
{
	const bool has_magic = memcmp(header->magic, HEADER_MAGIC, RTE_MIN(len, 8ul)) == 0;
	const bool is_wiped = is_zero(header->magic, MAGIC_BYTES);

	memcpy(header->magic, HEADER_MAGIC, MAGIC_BYTES);
	if (len == 0)
		fail_check(container, "truncated", 0,
			   "it is empty, but a protected file has a header; " RAW_ADVICE);
	else if (has_magic && len < sizeof(*header))
		fail_check(container, "truncated", len, "it is cut short, within its header");
	else if (has_magic || header->crc == CRC_OF(header))
		fail_check(container, "header", 0, "its header is damaged; use another copy");
	else if (is_wiped)
		fail_check(
			container, "header", 0,
			"it has zeros in place of a header, so it was wiped or has none; " RAW_ADVICE);
	else
		return FAIL("%s has no header of a protected file; " RAW_ADVICE,
			    container->file->name);
	return container_report(container);
}

/* Whether the header is the one that those options give, with zeros wherever they leave any. */
static bool
is_header_of(const struct header *header, const struct block_options *options)
{
	struct header expected = header_of_options(options);

	expected.length = header->length;
	memcpy(expected.id, header->id, sizeof(expected.id));
	memcpy(expected.key_check, header->key_check, sizeof(expected.key_check));
	expected.crc = header->crc;
	return memcmp(header, &expected, sizeof(expected)) == 0;
}

/* False if the header has a value that this version never writes. */
static bool
options_of_header(const struct header *header, struct block_options *stored)
{
	struct metadata_problem problem;

	*stored = (struct block_options){
		.cipher = header->key_bytes == 64 ? CIPHER_AES_256_XTS :
			  header->key_bytes == 32 ? CIPHER_AES_128_XTS :
						    CIPHER_NONE,
		.block_size = le32toh(header->block),
		.sig = header->sig,
		.seed = header->seed,
		.app_tag = le16toh(header->app_tag),
		.tweak_step = le32toh(header->tweak_step),
		.metadata = header->metadata,
		.pi_type = header->pi_type + 1,
		.pi_first = (header->flags & FLAG_PI_FIRST) != 0,
		.encrypt_sig = (header->flags & FLAG_ENCRYPT_SIG) != 0,
	};
	if (stored->sig == RTE_PMD_MLX5SIG_NONE || stored->sig > RTE_PMD_MLX5SIG_NVME64 ||
	    sig_names[stored->sig] == NULL)
		return false;
	options_set_lba(stored, le64toh(header->lba));
	if (header->flags & FLAG_OWN_REF_TAG)
		stored->ref_tag = le64toh(header->ref_tag);
	if (metadata_has_tags(stored))
		stored->metadata = metadata_layout(stored).size;
	return (stored->cipher != CIPHER_NONE || !stored->encrypt_sig) &&
	       options_is_block_size(stored->block_size) &&
	       (stored->metadata == 0 || metadata_is_size(stored->metadata)) &&
	       stored->seed <= RTE_PMD_MLX5SIG_SEED_ONES && stored->tweak_step > 0 &&
	       stored->pi_type <= PI_TYPE_FIXED && metadata_is_possible(stored, "--", &problem) &&
	       is_header_of(header, stored);
}

/* The id is random, so neither data nor the trailer of another file is taken for this one's. */
static bool
starts_trailer(const struct container *container, const uint8_t *bytes)
{
	return memcmp(bytes, TRAILER_MAGIC, MAGIC_BYTES) == 0 &&
	       memcmp(bytes + MAGIC_BYTES, container->id, sizeof(container->id)) == 0;
}

/* A file that was written from a pipe has its length only in the trailer. Gives 0 if unknown. */
static uint64_t
peek_length(const struct container *container)
{
	const struct file *file = container->file;
	struct trailer trailer;

	if (!S_ISREG(file->identity.st_mode) ||
	    pread(file->fd, &trailer, sizeof(trailer),
		  file->identity.st_size - (off_t)sizeof(trailer)) != sizeof(trailer) ||
	    !starts_trailer(container, (const uint8_t *)&trailer) ||
	    trailer.crc != CRC_OF(&trailer))
		return 0;
	return le64toh(trailer.length);
}

/* Where sizes are known, a file that was cut is refused before any output. */
static int
check_size(struct container *container)
{
	const uint64_t size = container->file->size;
	const uint64_t blocks = blocks_for(container, container->expected_length);
	const uint64_t frame = sizeof(struct header) + sizeof(struct trailer);

	if (size == 0 || (size >= frame && (size - frame) / container->stride >= blocks))
		return 0;
	fail_check(container, "truncated", size,
		   "it is cut short: it has %" PRIu64 " bytes, and should have %" PRIu64
		   "; --keep-going reads what is there",
		   size, frame + blocks * container->stride);
	return container_report(container);
}

int
container_open(struct container *container, struct file *file, struct block_options *options,
	       bool keep_going)
{
	struct header header = { 0 };
	const ssize_t len = input_read(file, &header, sizeof(header));
	struct block_options stored;

	container->file = file;
	if (len < 0)
		return -1;
	if (!container_has_header((const uint8_t *)&header, len))
		return refuse_header(container, &header, len);
	if (le16toh(header.version) != VERSION)
		return FAIL(
			"%s has format version %u, and this program reads version %u; use a newer one",
			file->name, le16toh(header.version), VERSION);
	if (!options_of_header(&header, &stored))
		return FAIL(
			"%s was protected with options that this program does not know; use a newer one",
			file->name);
	if (options_adopt_blocks(options, &stored, file->name) != 0)
		return -1;
	start(container, file, options);
	memcpy(container->id, header.id, sizeof(header.id));
	memcpy(container->key_check, header.key_check, sizeof(header.key_check));
	container->digest = le64toh(header.crc);
	container->expected_length =
		header.length != 0 ? le64toh(header.length) : peek_length(container);
	return keep_going ? 0 : check_size(container);
}

/* Without a trailer the data may still be whole, and then the header knows where it ends. */
static void
pad_as_header_says(struct container *container, uint64_t blocks)
{
	if (blocks == blocks_for(container, container->expected_length))
		container->padding = padding_for(container, container->expected_length);
}

static void
check_trailer(struct container *container, const uint8_t *bytes)
{
	const uint64_t offset = offset_of_block(container, container->blocks);
	struct trailer trailer;
	uint64_t length;

	memcpy(&trailer, bytes, sizeof(trailer));
	length = le64toh(trailer.length);
	if (trailer.crc != CRC_OF(&trailer)) {
		pad_as_header_says(container, container->blocks);
		fail_check(container, "trailer", offset, "its trailer is damaged");
		return;
	}
	if (blocks_for(container, length) != container->blocks) {
		fail_check(container, "length", offset,
			   "it has %" PRIu64 " blocks, but was written with %" PRIu64,
			   container->blocks, blocks_for(container, length));
		return;
	}
	if (container->expected_length != 0 && container->expected_length != length) {
		fail_check(container, "length", offset,
			   "its header and its trailer give different lengths, %" PRIu64
			   " and %" PRIu64,
			   container->expected_length, length);
		return;
	}
	container->padding = padding_for(container, length);
	if (le64toh(trailer.digest) != container->digest)
		fail_check(container, "digest", offset,
			   "its blocks are not those that were written, or not in their order");
}

/* A device holds whatever it held before. Anywhere else, only zeros may follow the trailer. */
static int
check_rest(struct container *container, const uint8_t *rest, size_t len)
{
	const uint64_t end = offset_of_block(container, container->blocks) + sizeof(struct trailer);
	uint8_t more[64 * 1024];

	if (container->failed_check != NULL || S_ISBLK(container->file->identity.st_mode))
		return 0;
	while (is_zero(rest, len)) {
		const ssize_t got = input_read(container->file, more, sizeof(more));

		if (got <= 0)
			return (int)got;
		rest = more;
		len = got;
	}
	fail_check(container, "trailing_bytes", end,
		   "other bytes follow the protected file, whose true length is %" PRIu64
		   " bytes (%" PRIu64 " of data); cut it there with head -c",
		   end, container->blocks * container->block - container->padding);
	return 0;
}

ssize_t
container_read_blocks(struct container *container, uint8_t *buffer, size_t count, bool *is_last)
{
	const size_t stride = container->stride;
	const size_t room = count * stride + sizeof(struct trailer);
	const ssize_t got = input_read(container->file, buffer + container->ahead_len,
				       room - container->ahead_len);
	const size_t len = container->ahead_len + got;

	if (got < 0)
		return -1;
	memcpy(buffer, container->ahead, container->ahead_len);
	*is_last = true;
	for (size_t at = 0; at + sizeof(struct trailer) <= len; at += stride) {
		const size_t end = at + sizeof(struct trailer);

		if (!starts_trailer(container, buffer + at))
			continue;
		add_blocks(container, buffer, at / stride);
		check_trailer(container, buffer + at);
		return check_rest(container, buffer + end, len - end) != 0 ? -1 :
									     (ssize_t)(at / stride);
	}
	if (len < room) {
		/* Padding is taken from a block that this call gives. */
		if (len >= stride)
			pad_as_header_says(container, container->blocks + len / stride);
		fail_check(container, "truncated",
			   offset_of_block(container, container->blocks) + len,
			   "it ends without its trailer, after %" PRIu64
			   " blocks: it is cut short, or its end is damaged",
			   container->blocks + len / stride);
		return (ssize_t)(len / stride);
	}
	*is_last = false;
	container->ahead_len = sizeof(struct trailer);
	memcpy(container->ahead, buffer + count * stride, container->ahead_len);
	add_blocks(container, buffer, count);
	return (ssize_t)count;
}
