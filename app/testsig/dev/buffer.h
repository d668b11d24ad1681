/* SPDX-License-Identifier: BSD-3-Clause */

/* Plain memory that the adapter can reach, and chains of mbufs that point into it. */

#ifndef TESTSIG_DEV_BUFFER_H
#define TESTSIG_DEV_BUFFER_H

#include <stddef.h>
#include <stdint.h>

#include <rte_mbuf.h>

/* Zeroed memory, registered with the open devices. The pages take no memory until they are used. */
uint8_t *buffer_reserve(size_t len);

/* The same, with every page in place. */
uint8_t *buffer_alloc(size_t len);

void buffer_free(uint8_t *buffer, size_t len);

unsigned int chain_segments(size_t len);

/* A chain for up to len bytes, or NULL for none. The pool must have enough, without data room. */
struct rte_mbuf *chain_alloc(struct rte_mempool *pool, size_t len);

void chain_point(struct rte_mbuf *head, const uint8_t *data, size_t len);

#endif
