/* SPDX-License-Identifier: BSD-3-Clause */

/* The driver, driven the way SPDK's dpdk_cryptodev accel module drives one. */

#include <rte_lcore.h>

#include <sched.h>

#include "trial.h"

#define DEPTH 512
#define ENQUEUE_BURST 128u
#define DEQUEUE_BURST 64
#define BLOCKS 700
#define FIRST_LBA 0xffffff00ull
/* Its IV follows room for two xforms. */
#define SPDK_IV_OFFSET (IV_OFFSET + 2 * sizeof(struct rte_crypto_sym_xform))

struct module {
	struct device *dev;
	uint8_t queues;
	struct rte_mempool *mbufs;
	struct rte_mempool *ops;
	void *encrypt, *decrypt;
};

static struct rte_mbuf_ext_shared_info shared_info;

static struct module
module_start(const char *args)
{
	struct module module = { .dev = device_probe(args) };
	struct rte_crypto_sym_xform xform = xts_xform(counting_key, 64, 0);
	unsigned int queues = device_info(module.dev).max_nb_queue_pairs;

	assert_in_range(queues, RTE_MIN(rte_lcore_count(), 255u), 255);
	module.queues = queues;
	assert_int_equal(device_start(module.dev, queues, DEPTH), 0);
	module.mbufs = rte_pktmbuf_pool_create("mbufs", 4 * BLOCKS, 0, 0, 0, SOCKET_ID_ANY);
	module.ops = rte_crypto_op_pool_create("ops", RTE_CRYPTO_OP_TYPE_SYMMETRIC, BLOCKS, 0,
					       SPDK_IV_OFFSET - IV_OFFSET + 16, SOCKET_ID_ANY);
	xform.cipher.iv.offset = SPDK_IV_OFFSET;
	module.encrypt = session_new(module.dev, xform);
	xform.cipher.op = RTE_CRYPTO_CIPHER_OP_DECRYPT;
	module.decrypt = session_new(module.dev, xform);
	return module;
}

static void
module_stop(struct module *module)
{
	device_remove(module->dev);
	rte_mempool_free(module->ops);
	rte_mempool_free(module->mbufs);
}

/* External buffers with an IOVA that is not their address, chained at a page break. */
static struct rte_mbuf *
attach(struct module *module, uint8_t *block, uint32_t len)
{
	struct rte_mbuf *head = NULL;

	while (len > 0) {
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(module->mbufs);
		uint32_t part = RTE_MIN(len, 8192 - (uintptr_t)block % 8192);

		assert_non_null(mbuf);
		rte_mbuf_ext_refcnt_update(&shared_info, 1);
		rte_pktmbuf_attach_extbuf(mbuf, block, 0x1000, part, &shared_info);
		rte_pktmbuf_append(mbuf, part);
		mbuf->dynfield1[0] = 0x5bd4;
		if (head == NULL)
			head = mbuf;
		else
			assert_int_equal(rte_pktmbuf_chain(head, mbuf), 0);
		block += part;
		len -= part;
	}
	return head;
}

/* One op for each block; dst is NULL in place. Returns how many succeeded. */
static unsigned int
submit(struct module *module, void *session, uint8_t *src, uint8_t *dst, uint32_t block_size)
{
	uint16_t queue = random_below(module->queues);
	struct rte_crypto_op *ops[BLOCKS], *back[DEQUEUE_BURST];
	unsigned int sent = 0, done = 0, good = 0;

	rte_mbuf_ext_refcnt_set(&shared_info, 1);
	assert_int_equal(
		rte_crypto_op_bulk_alloc(module->ops, RTE_CRYPTO_OP_TYPE_SYMMETRIC, ops, BLOCKS),
		BLOCKS);
	for (size_t i = 0; i < BLOCKS; i++) {
		uint64_t iv[2] = { FIRST_LBA + i };

		memcpy(rte_crypto_op_ctod_offset(ops[i], void *, SPDK_IV_OFFSET), iv, sizeof(iv));
		ops[i]->sym->m_src = attach(module, src + i * block_size, block_size);
		ops[i]->sym->m_dst =
			dst != NULL ? attach(module, dst + i * block_size, block_size) : NULL;
		ops[i]->sym->cipher.data.length = block_size;
		rte_crypto_op_attach_sym_session(ops[i], session);
	}
	while (done < BLOCKS) {
		unsigned int taken = ENQUEUE_BURST;
		unsigned int got;

		while (sent < BLOCKS && taken == ENQUEUE_BURST) {
			taken = rte_cryptodev_enqueue_burst(module->dev->id, queue, ops + sent,
							    RTE_MIN(BLOCKS - sent, ENQUEUE_BURST));
			sent += taken;
		}
		/* It retries the first op not taken only if that is NOT_PROCESSED. */
		if (sent < BLOCKS)
			assert_int_equal(ops[sent]->status, NOT_PROCESSED);
		got = rte_cryptodev_dequeue_burst(module->dev->id, queue, back, DEQUEUE_BURST);
		if (got == 0)
			sched_yield();
		for (unsigned int i = 0; i < got; i++) {
			struct rte_mbuf *mbuf = back[i]->sym->m_src;

			assert_ptr_equal(back[i], ops[done++]);
			assert_true(mbuf->shinfo == &shared_info && mbuf->dynfield1[0] == 0x5bd4);
			good += back[i]->status == SUCCESS;
			rte_pktmbuf_free(mbuf);
			rte_pktmbuf_free(back[i]->sym->m_dst);
			rte_crypto_op_free(back[i]);
		}
	}
	assert_int_equal(rte_mbuf_ext_refcnt_read(&shared_info), 1);
	return good;
}

static void
write_and_read_back(struct module *module, uint32_t block_size)
{
	size_t len = (size_t)BLOCKS * block_size;
	uint8_t *plain = scratch_copy(random_bytes(len), len);
	uint8_t *foreign = malloc(len + 1);
	uint8_t *disk = foreign + 1;
	uint8_t *due = scratch_alloc(len);

	for (size_t i = 0; i < BLOCKS; i++) {
		uint8_t tweak[16] = { 0 };

		ref_tweak_add(tweak, FIRST_LBA + i);
		ref_xts(true, counting_key, 64, tweak, plain + i * block_size, due + i * block_size,
			block_size);
	}
	/* Through libibverbs, registering page by page takes milliseconds each. */
	if (!harness_owns_adapters())
		assert_int_equal(rte_pmd_mlx5sig_memory_register(disk, len), 0);
	assert_int_equal(submit(module, module->encrypt, plain, disk, block_size), BLOCKS);
	assert_true(memcmp(disk, due, len) == 0);
	assert_int_equal(submit(module, module->decrypt, disk, NULL, block_size), BLOCKS);
	assert_true(memcmp(disk, plain, len) == 0);
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister(disk, len), 0);
	free(foreign);
}

static void
blocks_in_external_buffers_are_written_and_read_back(void **state __rte_unused)
{
	static const uint32_t block_sizes[] = { 512, 520, 4096, 4104, 4160 };

	FOR_EACH(args, every_adapter) {
		struct module module = module_start(*args);

		assert_int_equal(device_counters(module.dev).keys, 1);
		FOR_EACH(block_size, block_sizes)
			write_and_read_back(&module, *block_size);
		module_stop(&module);
		scratch_reset();
	}
}

static const struct CMUnitTest tests[] = {
	TEST(blocks_in_external_buffers_are_written_and_read_back),
};

TEST_MAIN(tests)
