/* SPDX-License-Identifier: BSD-3-Clause */

/* Stands in for DPDK's allocator, to count bytes and to make an allocation fail. */

#include <dlfcn.h>
#include <string.h>

#include <rte_malloc.h>

#include "allocations.h"
#include "harness.h"

unsigned int allocations_until_failure;

static struct {
	void *address;
	size_t bytes;
} library_blocks[8192];
static unsigned int library_block_count;

static bool
lies_in(const void *code, const char *library)
{
	Dl_info info;

	return dladdr(code, &info) != 0 && strstr(basename(info.dli_fname), library) != NULL;
}

static void *
allocate(const void *caller, const char *type, size_t size, unsigned int align, int socket)
{
	void *(*next)(const char *, size_t, unsigned int, int) =
		dlsym(RTLD_NEXT, "rte_zmalloc_socket");
	size_t before;
	void *address;

	if (allocations_until_failure != 0 && lies_in(caller, "_mlx5sig.so") &&
	    --allocations_until_failure == 0)
		return NULL;
	if (!lies_in(caller, "librte_cryptodev.so"))
		return next(type, size, align, socket);

	before = harness_heap_bytes();
	address = next(type, size, align, socket);
	assert_true(library_block_count < RTE_DIM(library_blocks));
	library_blocks[library_block_count].address = address;
	library_blocks[library_block_count++].bytes = harness_heap_bytes() - before;
	return address;
}

void *
rte_zmalloc_socket(const char *type, size_t size, unsigned int align, int socket)
{
	return allocate(__builtin_return_address(0), type, size, align, socket);
}

void *
rte_zmalloc(const char *type, size_t size, unsigned int align)
{
	return allocate(__builtin_return_address(0), type, size, align, SOCKET_ID_ANY);
}

void
rte_free(void *ptr)
{
	void (*next)(void *) = dlsym(RTLD_NEXT, "rte_free");

	for (unsigned int i = 0; i < library_block_count; i++) {
		if (library_blocks[i].address == ptr)
			library_blocks[i] = library_blocks[--library_block_count];
	}
	next(ptr);
}

size_t
allocated_bytes(void)
{
	size_t bytes = harness_heap_bytes();

	for (unsigned int i = 0; i < library_block_count; i++)
		bytes -= library_blocks[i].bytes;
	return bytes;
}
