/* SPDX-License-Identifier: BSD-3-Clause */

/* Watches DPDK's allocator by taking the place of its functions. For one thread only. */

#ifndef TEST_ALLOCATIONS_H
#define TEST_ALLOCATIONS_H

#include <stddef.h>

/* Counts down with each of our drivers' calls of rte_zmalloc_socket(); the one that reaches 0
 * fails. */
extern unsigned int allocations_until_failure;

/*
 * Bytes in use on DPDK's heaps, less those of the cryptodev library, which never frees a removed
 * device's callback lists whatever its driver.
 */
size_t allocated_bytes(void);

#endif
