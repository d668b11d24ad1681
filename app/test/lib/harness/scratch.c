/* SPDX-License-Identifier: BSD-3-Clause */

/* Buffers between canaries, mbuf chains and files, which last for one test. */

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_malloc.h>

#include "harness.h"

#define ARENA_SIZE (192u << 20)
#define CANARY_SIZE 32
#define CANARY_BYTE 0xc9
#define MAX_BUFFERS (1u << 18)
#define MAX_FILES 256
#define MAX_SEGMENT 32768u

static uint8_t *arena;
static size_t arena_used;
static struct {
	const uint8_t *start;
	size_t len;
} buffers[MAX_BUFFERS];
static unsigned int buffer_count;
static int files[MAX_FILES];
static unsigned int file_count;

void
scratch_start(void)
{
	arena = rte_malloc("scratch", ARENA_SIZE, 0);
	assert_non_null(arena);
}

void
scratch_stop(void)
{
	rte_free(arena);
}

static uint8_t *
carve(size_t len, size_t misalignment)
{
	size_t at = RTE_ALIGN(arena_used + CANARY_SIZE, RTE_CACHE_LINE_SIZE) + misalignment;
	uint8_t *start = arena + at;

	assert_true(at + len + CANARY_SIZE <= ARENA_SIZE && buffer_count < MAX_BUFFERS);
	arena_used = at + len + CANARY_SIZE;
	memset(start - CANARY_SIZE, CANARY_BYTE, CANARY_SIZE);
	memset(start + len, CANARY_BYTE, CANARY_SIZE);
	buffers[buffer_count].start = start;
	buffers[buffer_count++].len = len;
	return start;
}

void *
scratch_alloc(size_t len)
{
	return memset(carve(len, 0), 0, len);
}

void *
scratch_copy(const void *bytes, size_t len)
{
	return memcpy(carve(len, buffer_count % 8 * 2 + 1), bytes, len);
}

const char *
scratch_file(const void *bytes, size_t len)
{
	enum {
		PATH_SIZE = 32
	};
	char *path = scratch_alloc(PATH_SIZE);
	int fd = memfd_create("scratch", 0);

	assert_true(fd >= 0 && file_count < MAX_FILES);
	files[file_count++] = fd;
	assert_int_equal(write(fd, bytes, len), len);
	snprintf(path, PATH_SIZE, "/proc/self/fd/%d", fd);
	return path;
}

void
scratch_reset(void)
{
	unsigned int count = buffer_count;
	uint8_t canary[CANARY_SIZE];

	while (file_count > 0)
		close(files[--file_count]);
	buffer_count = 0;
	arena_used = 0;
	memset(canary, CANARY_BYTE, sizeof(canary));
	for (unsigned int i = 0; i < count; i++) {
		if (memcmp(buffers[i].start - CANARY_SIZE, canary, CANARY_SIZE) != 0)
			fail_msg("bytes before a buffer of %zu were written", buffers[i].len);
		if (memcmp(buffers[i].start + buffers[i].len, canary, CANARY_SIZE) != 0)
			fail_msg("bytes after a buffer of %zu were written", buffers[i].len);
	}
}

const uint32_t *
cuts_every(uint32_t size, unsigned int segments)
{
	uint32_t *cuts = scratch_alloc(segments * sizeof(*cuts));

	for (unsigned int i = 1; i < segments; i++)
		cuts[i - 1] = i * size;
	return cuts;
}

/* Like dpdk-test-crypto-perf's mbufs, these come from no packet pool. */
static struct rte_mbuf *
chain_build(uint8_t *bytes, size_t len, const uint32_t *cuts, bool copy)
{
	struct rte_mbuf *head = NULL;
	struct rte_mbuf **link = &head;
	size_t at = 0;

	do {
		struct rte_mbuf *segment = scratch_alloc(sizeof(*segment));
		size_t end = RTE_MIN(len, at + MAX_SEGMENT);

		if (cuts != NULL && *cuts != 0 && *cuts <= end)
			end = *cuts++;
		segment->buf_addr = copy ? scratch_copy(bytes + at, end - at) : bytes + at;
		segment->buf_len = end - at;
		segment->data_len = end - at;
		*link = segment;
		link = &segment->next;
		head->nb_segs++;
		at = end;
	} while (at < len);
	head->pkt_len = len;
	return head;
}

struct rte_mbuf *
chain_new(const void *bytes, size_t len, const uint32_t *cuts)
{
	return chain_build((uint8_t *)bytes, len, cuts, true);
}

struct rte_mbuf *
chain_over(void *memory, size_t len)
{
	return chain_build(memory, len, NULL, false);
}

uint8_t *
chain_bytes(const struct rte_mbuf *chain, size_t len)
{
	uint8_t *bytes = carve(len, 0);
	size_t at = 0;

	assert_int_equal(chain->pkt_len, len);
	for (; chain != NULL; chain = chain->next) {
		assert_true(at + chain->data_len <= len);
		memcpy(bytes + at, rte_pktmbuf_mtod(chain, void *), chain->data_len);
		at += chain->data_len;
	}
	assert_int_equal(at, len);
	return bytes;
}
