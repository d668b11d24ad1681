/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Queue pairs of the compress PMD: enqueue, completion, then set-up. An op is one MMO WQE, after a
 * UMR for each side that has several SGEs. Checks return the negative errnos of mlx5sig_post_t.
 */

#include "pmd.h"
#include "pmd/glue.h"

#include <zlib.h>

struct compress_qp {
	struct mlx5sig_queue queue;
	struct mlx5sig_mkey_pool pool;
};

static inline struct compress_qp *
qp_of(struct mlx5sig_queue *queue)
{
	return container_of(queue, struct compress_qp, queue);
}

/* The queue stores the ops, calls post(), and rings the doorbell. */
uint16_t
mlx5sig_compress_enqueue(void *qp, struct rte_comp_op **ops, uint16_t count)
{
	return mlx5sig_queue_enqueue(qp, (void **)ops, count);
}

static int
check_op(struct mlx5sig_queue *queue, const struct rte_comp_op *op)
{
	const struct mlx5sig_xform *xform = op->private_xform;

	if (op->op_type != RTE_COMP_OP_STATELESS || xform == NULL ||
	    xform->serial != queue->device->serial)
		return MLX5SIG_OP_FAIL(queue, EINVAL,
				       "it must be stateless, with a private xform of this device");
	if (xform->compresses && op->flush_flag != RTE_COMP_FLUSH_FULL &&
	    op->flush_flag != RTE_COMP_FLUSH_FINAL)
		return MLX5SIG_OP_FAIL(queue, EINVAL, "its flush_flag is %d; give FULL or FINAL",
				       op->flush_flag);
	if (op->src.length == 0 || op->src.length > xform->max_length)
		return MLX5SIG_OP_FAIL(queue, EINVAL, "its src.length is %u; give 1 to %u",
				       op->src.length, xform->max_length);
	return 0;
}

/* Gives the destination's bytes from its offset on, as far as the engine can use them. */
static int
measure_room(struct mlx5sig_queue *queue, const struct rte_comp_op *op, uint32_t *room)
{
	const struct mlx5sig_xform *xform = op->private_xform;
	/* Incompressible data grows by 5 bytes in 16, at worst. */
	const uint64_t most =
		xform->engine != PRM_MMO_COMPRESS ?
			xform->max_length :
			RTE_MAX((uint64_t)xform->max_length, (uint64_t)op->src.length * 3 / 2);
	uint64_t size = 0;

	if (op->m_dst == NULL)
		return MLX5SIG_OP_FAIL(queue, EINVAL, "it has no destination mbuf");
	for (const struct rte_mbuf *mbuf = op->m_dst; mbuf != NULL; mbuf = mbuf->next)
		size += mbuf->data_len;
	if (op->dst.offset >= size)
		return MLX5SIG_OP_FAIL(
			queue, EINVAL,
			"its dst.offset of %u leaves no room in a destination whose data_len adds up to %u",
			op->dst.offset, (uint32_t)size);
	*room = RTE_MIN(size - op->dst.offset, most);
	return 0;
}

/* Checks the op, and builds queue->source and queue->destination with their lkeys. */
static int
prepare_op(struct mlx5sig_queue *queue, void *generic)
{
	const struct rte_comp_op *op = generic;
	const struct mlx5sig_xform *xform = op->private_xform;
	struct mlx5sig_sgl *source = &queue->source, *destination = &queue->destination;
	uint32_t room = 0;
	int ret;

	source->count = destination->count = 0;
	ret = check_op(queue, op);
	if (ret == 0)
		ret = measure_room(queue, op, &room);
	if (ret == 0)
		ret = mlx5sig_sgl_add_chain(queue, source, op->m_src, op->src.offset,
					    op->src.length);
	if (ret == 0)
		ret = mlx5sig_sgl_add_chain(queue, destination, op->m_dst, op->dst.offset, room);
	if (ret == 0)
		ret = mlx5sig_sgl_check_overlap(queue, source, destination);
	if (ret != 0)
		return ret;
	/* What a card does with a copy that does not fit is not known, so none is posted. */
	if (xform->engine == PRM_MMO_DMA && room < op->src.length)
		return -ENOSPC;
	if (unlikely(source->count + destination->count > 2) &&
	    (mlx5sig_withheld_features(queue->device) & MLX5SIG_FEATURE_BIT(CODEC_CHAINS)))
		return MLX5SIG_OP_FAIL(
			queue, EINVAL,
			"chained buffers failed this adapter's self-test; give one segment on each side");
	return mlx5sig_sgl_find_op_lkeys(queue);
}

static __rte_always_inline int
post_op(struct mlx5sig_queue *queue, void *generic, bool begun)
{
	const struct rte_comp_op *op = generic;
	const struct mlx5sig_xform *xform = op->private_xform;

	if (!begun) {
		const int ret = prepare_op(queue, generic);

		if (ret != 0)
			return ret;
	}
	/* Every op asks for a CQE: only there is a card known to give the output's length. */
	return mlx5sig_mmo_post(queue, &qp_of(queue)->pool, xform->engine, xform->params,
				(struct mlx5sig_wqe_flags){ .cqe_mode = PRM_CQE_ALWAYS });
}

static void
post(struct mlx5sig_queue *queue)
{
	mlx5sig_queue_post_each(queue, post_op);
}

static struct prm_mmo_result_v2
read_result(const struct prm_caps *caps, const uint8_t *metadata)
{
	if (prm_has_result_v2(caps))
		return prm_mmo_result_v2_load(metadata);
	return (struct prm_mmo_result_v2){
		.crc32 = PRM_GET(prm_mmo_result_v1, metadata, crc32),
		.adler32 = PRM_GET(prm_mmo_result_v1, metadata, adler32),
	};
}

/* The adapter starts each sum afresh. An op's input_chksum, unless it is 0, goes in front. */
static uint32_t
continue_crc32(uint32_t before, uint32_t sum, uint32_t length)
{
	return before == 0 ? sum : crc32_combine(before, sum, length);
}

static uint32_t
continue_adler32(uint32_t before, uint32_t sum, uint32_t length)
{
	return before == 0 ? sum : adler32_combine(before, sum, length);
}

static uint64_t
checksum_of(const struct rte_comp_op *op, const struct prm_mmo_result_v2 *result)
{
	const struct mlx5sig_xform *xform = op->private_xform;
	const uint32_t length = xform->engine == PRM_MMO_COMPRESS ? op->consumed : op->produced;
	const uint64_t before = op->input_chksum;

	switch (xform->checksum) {
	case RTE_COMP_CHECKSUM_NONE:
		return 0;
	case RTE_COMP_CHECKSUM_CRC32:
		return continue_crc32(before, result->crc32, length);
	case RTE_COMP_CHECKSUM_ADLER32:
		return continue_adler32(before, result->adler32, length);
	case RTE_COMP_CHECKSUM_CRC32_ADLER32:
		return (uint64_t)continue_adler32(before >> 32, result->adler32, length) << 32 |
		       continue_crc32(before, result->crc32, length);
	default:
		return result->xxhash32;
	}
}

/* Copies an op's results out of its CQE and its slot's metadata. */
static void
completed(struct mlx5sig_queue *queue, uint32_t slot, uint32_t byte_count)
{
	struct rte_comp_op *op = queue->ops[mlx5sig_queue_slot_op(queue, slot)];
	const struct prm_mmo_result_v2 result =
		read_result(&queue->device->caps, mlx5sig_mmo_metadata(&qp_of(queue)->pool, slot));

	op->consumed = op->src.length;
	op->produced = byte_count;
	op->output_chksum = checksum_of(op, &result);
}

static enum mlx5sig_status
cqe_to_status(struct mlx5sig_queue *queue, uint32_t slot, const struct prm_error_cqe *cqe)
{
	struct rte_comp_op *op = queue->ops[mlx5sig_queue_slot_op(queue, slot)];

	op->debug_status = cqe->hardware_syndrome << 16 | cqe->vendor_syndrome << 8 | cqe->syndrome;
	return prm_codec_error(cqe) == PRM_CODEC_NO_ROOM ? MLX5SIG_NO_ROOM : MLX5SIG_FAILED;
}

static const struct mlx5sig_queue_ops hooks = {
	.post = post,
	.list_buffers = prepare_op,
	.completed = completed,
	.cqe_to_status = cqe_to_status,
};

static __rte_always_inline void
finish_op(void *generic, enum mlx5sig_status status)
{
	struct rte_comp_op *op = generic;

	if (status == MLX5SIG_SUCCEEDED) {
		op->status = RTE_COMP_OP_STATUS_SUCCESS;
		return;
	}
	if (status == MLX5SIG_NO_ROOM)
		op->status = RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED;
	else if (status == MLX5SIG_REFUSED)
		op->status = RTE_COMP_OP_STATUS_INVALID_ARGS;
	else
		op->status = RTE_COMP_OP_STATUS_ERROR;
	op->consumed = op->produced = 0;
	op->output_chksum = 0;
}

uint16_t
mlx5sig_compress_dequeue(void *qp, struct rte_comp_op **ops, uint16_t count)
{
	return mlx5sig_queue_dequeue(qp, (void **)ops, count, finish_op);
}

void
mlx5sig_compress_qp_clear_results(struct mlx5sig_queue *queue)
{
	memset(qp_of(queue)->pool.metadata, 0,
	       (size_t)(queue->slot_mask + 1) * PRM_CODEC_METADATA_SIZE);
}

void
mlx5sig_compress_qp_destroy(struct mlx5sig_queue *queue)
{
	mlx5sig_queue_halt(queue);
	mlx5sig_mkey_pool_destroy(queue, &qp_of(queue)->pool);
	mlx5sig_queue_destroy(queue);
}

int
mlx5sig_compress_qp_create(const struct mlx5sig_compress *compress, struct mlx5sig_queue_conf conf,
			   struct mlx5sig_queue **created)
{
	const struct prm_caps *caps = &compress->device->caps;
	struct mlx5sig_queue *queue;
	int ret;

	conf.hooks = &hooks;
	conf.size = sizeof(struct compress_qp);
	conf.mmo = caps->dma_mmo_qp || caps->compress_mmo_qp || prm_decompresses_on_mmo_qp(caps);
	ret = mlx5sig_queue_create(compress->device, &conf, &queue);
	if (ret != 0)
		return ret;
	ret = mlx5sig_mkey_pool_create(queue, &qp_of(queue)->pool, PRM_CODEC_METADATA_SIZE,
				       conf.socket);
	if (ret != 0) {
		mlx5sig_compress_qp_destroy(queue);
		return ret;
	}
	*created = queue;
	return 0;
}

static void
destroy_qp(void *qp)
{
	mlx5sig_compress_qp_destroy(qp);
}

int
mlx5sig_compress_qp_release(struct rte_compressdev *dev, uint16_t id)
{
	return mlx5sig_pmd_replace_qp(mlx5sig_compress_of(dev)->device, &dev->data->queue_pairs[id],
				      NULL, destroy_qp);
}

/* A queue pair that was set up before stays until the new one is whole. */
int
mlx5sig_compress_qp_setup(struct rte_compressdev *dev, uint16_t id, uint32_t depth, int socket)
{
	struct mlx5sig_queue *queue;
	const int ret = mlx5sig_compress_qp_create(
		mlx5sig_compress_of(dev),
		(struct mlx5sig_queue_conf){ .depth = depth, .socket = socket, .id = id }, &queue);

	if (ret != 0)
		return ret;
	return mlx5sig_pmd_replace_qp(mlx5sig_compress_of(dev)->device, &dev->data->queue_pairs[id],
				      queue, destroy_qp);
}
