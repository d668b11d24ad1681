/* SPDX-License-Identifier: BSD-3-Clause */

/* The tests that look inside the PMD: at the WQEs in its ring, and at the capabilities it read. */

#include "pmd.h"
#include "task.h"
#include "vectors.h"

/* The names are in the order of the enumerators. */
static unsigned int
choice(const json_t *inputs, const char *key, const char *const *names)
{
	unsigned int i = 0;

	while (!vector_has(inputs, key, names[i]))
		assert_non_null(names[++i]);
	return i;
}

#define CHOICE(inputs, key, ...) choice(inputs, key, (const char *const[]){ __VA_ARGS__, NULL })

static struct rte_comp_xform
xform_of(const json_t *inputs)
{
	const enum rte_comp_algorithm algo =
		vector_has(inputs, "algo", "null") ? RTE_COMP_ALGO_NULL : RTE_COMP_ALGO_DEFLATE;
	const enum rte_comp_checksum_type sum =
		CHOICE(inputs, "checksum", "none", "crc32", "adler32", "crc32_adler32");
	const uint8_t window = vector_number(inputs, "window_size");

	if (vector_has(inputs, "xform", "decompress"))
		return (struct rte_comp_xform){ RTE_COMP_DECOMPRESS,
						.decompress = { algo, sum, window } };
	return (struct rte_comp_xform){
		.type = RTE_COMP_COMPRESS,
		.compress = {
			.algo = algo,
			.deflate.huffman = CHOICE(inputs, "huffman", "default", "fixed", "dynamic"),
			.level = (int)vector_number(inputs, "level"),
			.window_size = window,
			.chksum = sum,
		},
	};
}

static struct rte_mbuf *
buffer_like(const json_t *given)
{
	const size_t len = vector_number(given, "len");

	return chain_over(scratch_alloc(len), len);
}

/* Gives the WQE that the op was posted as. */
static uint8_t *
post(struct compressor *dev, struct rte_comp_op *op)
{
	const struct mlx5sig_queue *queue =
		rte_compressdev_pmd_get_named_dev(dev->name)->data->queue_pairs[0];
	uint8_t *wqe;

	assert_int_equal(rte_compressdev_enqueue_burst(dev->id, 0, &op, 1), 1);
	assert_int_equal(compressor_counters(dev).wqe_groups, 1);
	wqe = scratch_copy(queue->hw.sq.last_wqe, PRM_WQEBB_SIZE);
	assert_true(pump(compressor_queue(dev, 0), &op, 1, 1));
	return wqe;
}

/* From our buffer to the recorded one, keeping the offset and the count. */
static void
move_pointer(uint8_t *segment, const struct rte_mbuf *ours, const json_t *theirs)
{
	const uint64_t offset = PRM_GET(prm_data, segment, address) - (uintptr_t)ours->buf_addr;

	PRM_SET(prm_data, segment, address, vector_number(theirs, "addr") + offset);
	PRM_SET(prm_data, segment, lkey, vector_number(theirs, "lkey"));
}

static void
compare(struct compressor *dev, const json_t *vector, void *xform)
{
	const json_t *inputs = vector_optional(vector, "inputs");
	const json_t *src = vector_optional(inputs, "src"), *dst = vector_optional(inputs, "dst");
	struct rte_comp_op op = {
		.private_xform = xform,
		.m_src = buffer_like(src),
		.m_dst = buffer_like(dst),
		.src = { vector_number(inputs, "src_offset"), vector_number(inputs, "length") },
		.dst.offset = vector_number(inputs, "dst_offset"),
		.flush_flag = CHOICE(inputs, "flush", "none", "sync", "full", "final"),
	};
	uint8_t *wqe = post(dev, &op), *mmo = wqe + prm_ctrl_size;

	/* The recording had other object numbers and addresses. */
	PRM_SET(prm_ctrl, wqe, qpn, vector_number(inputs, "qpn"));
	PRM_SET(prm_ctrl, wqe, wqe_index, vector_number(inputs, "wqe_index"));
	PRM_SET(prm_mmo, mmo, metadata_lkey, vector_number(inputs, "opaque_lkey"));
	assert_int_equal(PRM_GET(prm_mmo, mmo, metadata_address) % 256, 0);
	PRM_SET(prm_mmo, mmo, metadata_address, vector_number(inputs, "opaque_addr"));
	move_pointer(mmo + prm_mmo_size, op.m_src, src);
	move_pointer(mmo + prm_mmo_size + prm_data_size, op.m_dst, dst);
	if (strcmp(hex_of(wqe, PRM_WQEBB_SIZE), vector_text(vector, "wqe")) != 0)
		fail_msg("%s:\n%s, not\n%s", vector_text(vector, "name"),
			 hex_of(wqe, PRM_WQEBB_SIZE), vector_text(vector, "wqe"));
}

static void
bluefield_2_gets_the_wqes_that_the_stock_driver_posts(void **state __rte_unused)
{
	json_t *vectors = vectors_load("wqes-dpdk-compress.jsonl");
	unsigned int compared = 0;

	for (size_t i = 0; i < json_array_size(vectors); i++) {
		const json_t *vector = json_array_get(vectors, i);
		const json_t *inputs = vector_optional(vector, "inputs");
		const unsigned int log_block = vector_number(inputs, "log_block_size");
		struct compressor *dev =
			compressor_open(text("model=bf2,log-block-size=%u", log_block), 8);
		void *xform = xform_try(dev, xform_of(inputs));

		/* The stock driver takes windows that it does not advertise. */
		assert_int_equal(xform == NULL, vector_number(inputs, "window_size") > 15);
		if (xform != NULL) {
			compare(dev, vector, xform);
			compared++;
		}
		compressor_remove(dev);
	}
	assert_int_equal(json_array_size(vectors), 107);
	assert_int_equal(compared, 106);
	json_decref(vectors);
}

/* No model has DMA alone, so the PMD's copy of the capabilities is cut down. */
static void
adapter_with_dma_alone_copies(void **state __rte_unused)
{
	struct compressor *dev = compressor_probe("model=bf2");
	struct mlx5sig_device *device =
		mlx5sig_compress_of(rte_compressdev_pmd_get_named_dev(dev->name))->device;

	device->caps.compress_mmo_qp = device->caps.decompress_deflate_v1 = 0;
	device->info.engines = RTE_BIT32(RTE_PMD_MLX5SIG_ENGINE_DMA);
	assert_int_equal(compressor_start(dev, 1, 8), 0);
	assert_null(xform_try(dev, XFORM(DEFLATE)));
	assert_null(xform_try(dev, XFORM(INFLATE)));
	RUN_TASK(dev, COPY, 1000, .sum = BOTH_SUMS);
}

static const struct CMUnitTest tests[] = {
	TEST(adapter_with_dma_alone_copies),
	TEST(bluefield_2_gets_the_wqes_that_the_stock_driver_posts),
};

TEST_MAIN(tests)
