/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Compresses a text with Deflate, prints the stream and the text's CRC32, and decompresses it.
 *
 *   deflate_text --no-huge -m 128 --no-pci --no-shconf --vdev compress_mlx5sig
 */

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_compressdev.h>
#include <rte_eal.h>
#include <rte_mbuf.h>

#define DEV 0
#define LINE "All work and no play makes Jack a dull boy.\n"
#define TEXT LINE LINE LINE LINE LINE LINE LINE LINE
#define ROOM 1024

static const struct rte_comp_xform compress = {
	.type = RTE_COMP_COMPRESS,
	.compress = {
		.algo = RTE_COMP_ALGO_DEFLATE,
		.deflate.huffman = RTE_COMP_HUFFMAN_DEFAULT,
		.level = RTE_COMP_LEVEL_PMD_DEFAULT,
		.window_size = 15,
		.chksum = RTE_COMP_CHECKSUM_CRC32,
	},
};

static const struct rte_comp_xform decompress = {
	.type = RTE_COMP_DECOMPRESS,
	.decompress = { .algo = RTE_COMP_ALGO_DEFLATE, .window_size = 15 },
};

static void
require(bool condition, const char *what)
{
	if (!condition)
		rte_exit(EXIT_FAILURE, "cannot %s\n", what);
}

static void
start_device(void)
{
	struct rte_compressdev_config config = { .socket_id = SOCKET_ID_ANY,
						 .nb_queue_pairs = 1,
						 .max_nb_priv_xforms = 1 };

	require(rte_compressdev_count() == 1, "find the device: pass --vdev compress_mlx5sig");
	require(rte_compressdev_configure(DEV, &config) == 0 &&
			rte_compressdev_queue_pair_setup(DEV, 0, 64, SOCKET_ID_ANY) == 0 &&
			rte_compressdev_start(DEV) == 0,
		"start the device");
}

/* Returns an mbuf with the output. A program with many ops would keep the private xform. */
static struct rte_mbuf *
run(struct rte_comp_op *op, const struct rte_comp_xform *xform, struct rte_mbuf *src)
{
	struct rte_mbuf *dst = rte_pktmbuf_alloc(src->pool);

	/* The destination's length is the room for the output, and the driver never changes it. */
	require(dst != NULL && rte_pktmbuf_append(dst, ROOM) != NULL, "allocate a buffer");
	require(rte_compressdev_private_xform_create(DEV, xform, &op->private_xform) == 0,
		"create an xform");
	op->op_type = RTE_COMP_OP_STATELESS;
	op->flush_flag = RTE_COMP_FLUSH_FINAL;
	op->m_src = src;
	op->m_dst = dst;
	op->src.length = rte_pktmbuf_pkt_len(src);

	require(rte_compressdev_enqueue_burst(DEV, 0, &op, 1) == 1, "enqueue");
	while (rte_compressdev_dequeue_burst(DEV, 0, &op, 1) == 0)
		rte_pause();
	require(op->status == RTE_COMP_OP_STATUS_SUCCESS, "run the op");
	rte_compressdev_private_xform_free(DEV, op->private_xform);
	rte_pktmbuf_trim(dst, ROOM - op->produced);
	return dst;
}

int
main(int argc, char **argv)
{
	const size_t size = sizeof(TEXT) - 1;

	require(rte_eal_init(argc, argv) >= 0, "start the EAL");
	start_device();

	struct rte_mempool *ops = rte_comp_op_pool_create("ops", 1, 0, 0, SOCKET_ID_ANY);
	struct rte_mempool *mbufs = rte_pktmbuf_pool_create("mbufs", 3, 0, 0, 2048, SOCKET_ID_ANY);

	require(ops != NULL && mbufs != NULL, "create the pools");

	struct rte_comp_op *op = rte_comp_op_alloc(ops);
	struct rte_mbuf *text = rte_pktmbuf_alloc(mbufs), *packed, *copy;

	require(op != NULL && text != NULL, "allocate an op and a buffer");
	memcpy(rte_pktmbuf_append(text, size), TEXT, size);
	packed = run(op, &compress, text);
	printf("crc32 %08" PRIx64 "\nstream ", op->output_chksum);
	for (uint16_t i = 0; i < packed->data_len; i++)
		printf("%02x", rte_pktmbuf_mtod(packed, uint8_t *)[i]);

	copy = run(op, &decompress, packed);
	require(copy->data_len == size && memcmp(rte_pktmbuf_mtod(copy, void *), TEXT, size) == 0,
		"get the text back");
	printf("\nrecovered %zu bytes from %u\n", size, packed->data_len);

	rte_compressdev_stop(DEV);
	rte_compressdev_close(DEV);
	return rte_eal_cleanup();
}
