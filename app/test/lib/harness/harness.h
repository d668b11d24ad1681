/* SPDX-License-Identifier: BSD-3-Clause */

/* What every test of a PMD needs: the EAL, its log, and guarded buffers. */

#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include <rte_errno.h>
#include <rte_mbuf.h>

#include "testing.h"

/* A cmocka group's set-up and tear-down. The EAL needs no root and no hugepages. */
int harness_start(void **state);
int harness_start_with_telemetry(void **state);
int harness_stop(void **state);

/*
 * Creates a virtual device, as rte_vdev_init() does. With MLX5SIG_TEST_IBDEV in the environment, it
 * is on that RDMA device, and the test is skipped if the device cannot be what the arguments ask.
 */
int harness_vdev_init(const char *name, const char *args);
/* Whether each device has a softhca of its own, in this process's drivers. */
bool harness_owns_adapters(void);
/* For a long loop: all the rounds if so, and else a tenth, as libibverbs is slow to register. */
unsigned int harness_rounds(unsigned int rounds);
void harness_skip_if(bool condition, const char *reason, const char *subject);
/* Ends the test as skipped unless it owns its adapters. */
void harness_need_own_adapters(const char *why);
/* Ends the test as skipped if it runs on a card, and that lacks something. */
void harness_skip_if_card_lacks(bool lacks, const char *what);

/* Bytes in use on DPDK's heaps. */
size_t harness_heap_bytes(void);

/* A file with the given content, which lasts until scratch_reset(). */
const char *scratch_file(const void *bytes, size_t len);

void log_capture_start(void);
void log_capture_stop(void);
/* All that was logged since log_clear(). */
const char *log_text(void);
void log_clear(void);
/* Lines since log_clear() that come from our drivers. */
unsigned int log_driver_lines(void);
void log_expect(const char *const *words, const char *file, int line);
/* One line of our drivers holds all these words, in any case. Clears the log. */
#define assert_logged(...) \
	log_expect((const char *const[]){ __VA_ARGS__, NULL }, __FILE__, __LINE__)

void scratch_start(void);
void scratch_stop(void);
/* Zeroed, aligned DPDK memory between two canaries. It lasts until scratch_reset(). */
void *scratch_alloc(size_t len);
/* The same at an odd address, holding a copy of the bytes. */
void *scratch_copy(const void *bytes, size_t len);
/* Takes everything back, and fails the test if a canary has changed. */
void scratch_reset(void);

/* Ascending offsets at which a chain starts a new segment. A repeated one gives an empty segment.
 */
#define CUTS(...) ((const uint32_t[]){ __VA_ARGS__, 0 })
/* Cuts that make this many segments, all but the last of the given size. */
const uint32_t *cuts_every(uint32_t size, unsigned int segments);

/* A copy of the bytes, each segment in scratch memory of its own. cuts may be NULL. */
struct rte_mbuf *chain_new(const void *bytes, size_t len, const uint32_t *cuts);
/* A chain that describes the caller's memory. */
struct rte_mbuf *chain_over(void *memory, size_t len);
/* A flat copy in scratch memory. Fails the test unless the chain holds exactly len bytes. */
uint8_t *chain_bytes(const struct rte_mbuf *chain, size_t len);

#endif
