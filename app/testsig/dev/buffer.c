/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps buffers, registers them with the adapter, and attaches mbufs to them without a copy. */

#include "dev/buffer.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_pmd_mlx5sig_common.h>

#include "dev/eal.h"

#define SEGMENT_BYTES UINT16_MAX
#define HUGE_PAGE_BYTES (2 << 20)

/* The first reference is never dropped, so freeing a chain leaves its memory alone. */
static struct rte_mbuf_ext_shared_info shared_info = { .refcnt = 1 };

/* Not from malloc(), which may be set to fill what it gives. */
static uint8_t *
map_aligned(size_t len)
{
	const size_t used = RTE_ALIGN_CEIL(len, (size_t)getpagesize());
	uint8_t *mapping = mmap(NULL, used + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t skipped;

	if (mapping == MAP_FAILED)
		return NULL;
	skipped = -(uintptr_t)mapping % HUGE_PAGE_BYTES;
	if (skipped > 0)
		munmap(mapping, skipped);
	munmap(mapping + skipped + used, HUGE_PAGE_BYTES - skipped);
	madvise(mapping + skipped, len, MADV_HUGEPAGE);
	return mapping + skipped;
}

uint8_t *
buffer_reserve(size_t len)
{
	uint8_t *buffer = map_aligned(len);
	const int ret = buffer == NULL ? -ENOMEM : rte_pmd_mlx5sig_memory_register(buffer, len);

	if (ret == 0)
		return buffer;
	buffer_free(buffer, len);
	eal_fail("cannot allocate the buffers", -ret);
	return NULL;
}

uint8_t *
buffer_alloc(size_t len)
{
	uint8_t *buffer = buffer_reserve(len);

	return buffer == NULL ? NULL : memset(buffer, 0, len);
}

void
buffer_free(uint8_t *buffer, size_t len)
{
	if (buffer == NULL)
		return;
	rte_pmd_mlx5sig_memory_unregister(buffer, len);
	munmap(buffer, len);
}

unsigned int
chain_segments(size_t len)
{
	return (len + SEGMENT_BYTES - 1) / SEGMENT_BYTES;
}

struct rte_mbuf *
chain_alloc(struct rte_mempool *pool, size_t len)
{
	struct rte_mbuf *head = NULL;

	for (unsigned int i = 0; i < chain_segments(len); i++) {
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);

		RTE_VERIFY(mbuf != NULL);
		rte_mbuf_ext_refcnt_update(&shared_info, 1);
		rte_pktmbuf_attach_extbuf(mbuf, NULL, RTE_BAD_IOVA, 0, &shared_info);
		mbuf->next = head;
		mbuf->nb_segs = i + 1;
		head = mbuf;
	}
	return head;
}

void
chain_point(struct rte_mbuf *head, const uint8_t *data, size_t len)
{
	head->pkt_len = len;
	for (struct rte_mbuf *mbuf = head; mbuf != NULL; mbuf = mbuf->next) {
		mbuf->buf_addr = (void *)data;
		mbuf->buf_len = mbuf->data_len = RTE_MIN(len, (size_t)SEGMENT_BYTES);
		data += mbuf->data_len;
		len -= mbuf->data_len;
	}
}
