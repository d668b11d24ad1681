/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds crypto ops from extents of blocks, runs them as one burst, and reads their results. */

#include "dev/pipeline.h"

#include <inttypes.h>
#include <sched.h>

#include <rte_cryptodev.h>
#include <rte_errno.h>

#include "dev/block_op.h"
#include "dev/buffer.h"
#include "dev/eal.h"

struct strides
pipeline_strides(const struct block_options *options, enum direction direction)
{
	const size_t metadata = metadata_layout(options).size;
	const size_t apart = options->pi_file != NULL ? metadata : 0;
	const size_t signed_block = options->block_size + metadata - apart;

	if (direction == DIRECTION_PROTECT)
		return (struct strides){ options->block_size, signed_block, apart };
	return (struct strides){ signed_block,
				 direction == DIRECTION_RECOVER ? options->block_size : 0, apart };
}

static int
create_sessions(struct pipeline *pipeline, const struct device *device, const struct key *key)
{
	const struct block_session_spec spec = { pipeline->options, pipeline->direction, key };

	if (key_cipher(key) != CIPHER_NONE && key_check(key, device->takes_wrapped_keys) != 0)
		return -1;
	for (; pipeline->session_count < device->sessions_per_queue; pipeline->session_count++) {
		const int ret = block_session_create(device->id, device->sessions, &spec,
						     &pipeline->sessions[pipeline->session_count]);

		if (ret != 0)
			return eal_fail("the driver refused the session", -ret);
	}
	return 0;
}

static int
create_ops(struct pipeline *pipeline, uint32_t op_blocks)
{
	const size_t src_len = op_blocks * pipeline->strides.src;
	const size_t dst_len = op_blocks * pipeline->strides.dst;
	const unsigned int segments = chain_segments(src_len) + chain_segments(dst_len);
	char name[RTE_MEMPOOL_NAMESIZE];

	snprintf(name, sizeof(name), "testsig_ops_%u", pipeline->queue_pair);
	pipeline->op_pool = rte_crypto_op_pool_create(name, RTE_CRYPTO_OP_TYPE_SYMMETRIC, BURST, 0,
						      sizeof(struct block_op), SOCKET_ID_ANY);
	snprintf(name, sizeof(name), "testsig_mbufs_%u", pipeline->queue_pair);
	pipeline->mbuf_pool =
		rte_pktmbuf_pool_create(name, BURST * segments, 0, 0, 0, SOCKET_ID_ANY);
	if (pipeline->op_pool == NULL || pipeline->mbuf_pool == NULL ||
	    rte_crypto_op_bulk_alloc(pipeline->op_pool, RTE_CRYPTO_OP_TYPE_SYMMETRIC, pipeline->ops,
				     BURST) == 0)
		return eal_fail("cannot allocate ops", rte_errno);
	for (unsigned int i = 0; i < BURST; i++) {
		struct rte_crypto_op *op = pipeline->ops[i];

		rte_crypto_op_attach_sym_session(op, pipeline->sessions[0]);
		op->sym->m_src = chain_alloc(pipeline->mbuf_pool, src_len);
		op->sym->m_dst = chain_alloc(pipeline->mbuf_pool, dst_len);
		*block_op_of(op) = (struct block_op){ 0 };
	}
	return 0;
}

int
pipeline_open(struct pipeline *pipeline, const struct device *device, uint16_t queue_pair,
	      const struct block_options *options, enum direction direction, const struct key *key,
	      uint32_t op_blocks)
{
	*pipeline = (struct pipeline){
		.options = options,
		.direction = direction,
		.strides = pipeline_strides(options, direction),
		.dev_id = device->id,
		.queue_pair = queue_pair,
	};
	return create_sessions(pipeline, device, key) != 0 ? -1 : create_ops(pipeline, op_blocks);
}

void
pipeline_close(struct pipeline *pipeline)
{
	for (size_t i = 0; i < pipeline->session_count; i++)
		rte_cryptodev_sym_session_free(pipeline->dev_id, pipeline->sessions[i]);
	rte_mempool_free(pipeline->op_pool);
	rte_mempool_free(pipeline->mbuf_pool);
	*pipeline = (struct pipeline){ 0 };
}

static void
fill_op(struct pipeline *pipeline, struct rte_crypto_op *op, const struct extent *extent)
{
	struct rte_pmd_mlx5sig_side *side =
		block_op_set_lba(block_op_of(op), pipeline->options,
				 pipeline->direction == DIRECTION_PROTECT, extent->first_block);

	op->status = RTE_CRYPTO_OP_STATUS_NOT_PROCESSED;
	op->sym->session = pipeline->sessions[pipeline->next_session];
	if (++pipeline->next_session == pipeline->session_count)
		pipeline->next_session = 0;
	op->sym->cipher.data.length = extent->blocks * pipeline->strides.src;
	chain_point(op->sym->m_src, extent->src, op->sym->cipher.data.length);
	if (op->sym->m_dst != NULL)
		chain_point(op->sym->m_dst, extent->dst, extent->blocks * pipeline->strides.dst);
	side->fields = extent->fields;
	side->fields_len = extent->blocks * pipeline->strides.fields;
}

static int
op_failed(const struct rte_crypto_op *op, const struct extent *extent)
{
	char what[96];

	snprintf(what, sizeof(what), "the driver %s blocks %" PRIu64 " to %" PRIu64,
		 op->status == RTE_CRYPTO_OP_STATUS_INVALID_ARGS ? "refused" : "failed on",
		 extent->first_block, extent->first_block + extent->blocks - 1);
	return eal_fail(what, op->status == RTE_CRYPTO_OP_STATUS_INVALID_ARGS ? EINVAL : EIO);
}

int
pipeline_run(struct pipeline *pipeline, const struct extent *extents, unsigned int count)
{
	struct rte_crypto_op *done[BURST];
	unsigned int sent = 0, received = 0;
	int bad_ops = 0;

	for (unsigned int i = 0; i < count; i++)
		fill_op(pipeline, pipeline->ops[i], &extents[i]);
	while (received < count) {
		unsigned int got;

		if (sent < count)
			sent += rte_cryptodev_enqueue_burst(pipeline->dev_id, pipeline->queue_pair,
							    pipeline->ops + sent, count - sent);
		got = rte_cryptodev_dequeue_burst(pipeline->dev_id, pipeline->queue_pair, done,
						  count - received);
		/* With exec=thread the adapter may be waiting for this very CPU. */
		if (got == 0)
			sched_yield();
		received += got;
	}
	for (unsigned int i = 0; i < count; i++) {
		if (pipeline->ops[i]->status == RTE_CRYPTO_OP_STATUS_AUTH_FAILED)
			bad_ops++;
		else if (pipeline->ops[i]->status != RTE_CRYPTO_OP_STATUS_SUCCESS)
			return op_failed(pipeline->ops[i], &extents[i]);
	}
	return bad_ops;
}

bool
pipeline_bad_block(const struct pipeline *pipeline, unsigned int op, struct bad_block *bad)
{
	if (pipeline->ops[op]->status != RTE_CRYPTO_OP_STATUS_AUTH_FAILED)
		return false;
	*bad = block_op_fault(block_op_of(pipeline->ops[op]), pipeline->options);
	return true;
}

json_t *
pipeline_describe(const struct pipeline *pipeline, enum cipher cipher)
{
	const struct block_options *options = pipeline->options;
	json_t *members =
		json_pack("{ss ss ss sI}", "direction", direction_names[pipeline->direction],
			  "cipher", cipher_names[cipher], "sig", sig_names[options->sig],
			  "block_size", (json_int_t)options->block_size);

	if (metadata_has_tags(options))
		json_object_update_new(members, json_pack("{si sb si}", "metadata",
							  (int)metadata_layout(options).size,
							  "pi_first", options->pi_first, "pi_type",
							  (int)options->pi_type));
	return members;
}
