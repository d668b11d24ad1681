/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The allocator for secrets. The kernel leaves only whole pages out of a core dump, so small
 * secrets share slabs of pages.
 */

#include "util/secret.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define ALIGNMENT 64
#define LARGEST_IN_SLAB 4096
#define SLAB_SIZE ((size_t)64 << 10)

struct free_slot {
	struct free_slot *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* By size, in units of ALIGNMENT. A slab is kept for later secrets of its size. */
static struct free_slot *free_lists[LARGEST_IN_SLAB / ALIGNMENT + 1];

static size_t
whole_pages(size_t size)
{
	return roundup(size, (size_t)getpagesize());
}

static void *
alloc_pages(size_t size)
{
	void *pages = aligned_alloc(getpagesize(), whole_pages(size));

	if (pages == NULL || madvise(pages, whole_pages(size), MADV_DONTDUMP) == 0)
		return pages;
	free(pages);
	return NULL;
}

static void
push(struct free_slot **list, void *memory)
{
	struct free_slot *slot = memory;

	slot->next = *list;
	*list = slot;
}

void *
mlx5sig_secret_alloc(size_t size)
{
	const size_t units = howmany(size, ALIGNMENT);
	struct free_slot *slot;

	if (size > LARGEST_IN_SLAB)
		return alloc_pages(size);
	pthread_mutex_lock(&lock);
	if (free_lists[units] == NULL) {
		uint8_t *slab = alloc_pages(SLAB_SIZE);

		for (size_t i = SLAB_SIZE / (units * ALIGNMENT); slab != NULL && i > 0; i--)
			push(&free_lists[units], slab + (i - 1) * units * ALIGNMENT);
	}
	slot = free_lists[units];
	if (slot != NULL)
		free_lists[units] = slot->next;
	pthread_mutex_unlock(&lock);
	return slot;
}

void
mlx5sig_secret_free(void *memory, size_t size)
{
	if (memory == NULL)
		return;
	explicit_bzero(memory, size);
	if (size > LARGEST_IN_SLAB) {
		madvise(memory, whole_pages(size), MADV_DODUMP);
		free(memory);
		return;
	}
	pthread_mutex_lock(&lock);
	push(&free_lists[howmany(size, ALIGNMENT)], memory);
	pthread_mutex_unlock(&lock);
}
