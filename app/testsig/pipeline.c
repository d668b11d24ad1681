/* SPDX-License-Identifier: BSD-3-Clause */

#include "pipeline.h"

#include <inttypes.h>
#include <sched.h>

#include <rte_byteorder.h>
#include <rte_cryptodev.h>
#include <rte_errno.h>
#include <rte_pmd_mlx5sig.h>

#include "buffer.h"
#include "eal.h"

struct op_private {
	rte_le64_t tweak[2];
	struct rte_pmd_mlx5sig_op sig;
};

#define PRIVATE_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))

static struct op_private *
private_of(struct rte_crypto_op *op)
{
	return RTE_PTR_ADD(op, PRIVATE_OFFSET);
}

struct strides
pipeline_strides(const struct options *options, enum direction direction)
{
	const size_t field = rte_pmd_mlx5sig_field_size(options->sig);
	const size_t apart = options->pi_file != NULL ? field : 0;
	const size_t signed_block = options->block + field - apart;

	if (direction == DIRECTION_PROTECT)
		return (struct strides){ options->block, signed_block, apart };
	return (struct strides){ signed_block, direction == DIRECTION_RECOVER ? options->block : 0,
				 apart };
}

static int
create_session(struct pipeline *pipeline, const struct device *device, const struct key *key)
{
	const struct options *options = pipeline->options;
	const bool protects = pipeline->direction == DIRECTION_PROTECT;
	const bool signs = options->sig != RTE_PMD_MLX5SIG_NONE;
	struct rte_crypto_sym_xform xform = {
		.type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.cipher.algo = RTE_CRYPTO_CIPHER_NULL,
		.cipher.op = protects ? RTE_CRYPTO_CIPHER_OP_ENCRYPT : RTE_CRYPTO_CIPHER_OP_DECRYPT,
	};
	struct rte_pmd_mlx5sig_conf conf = {
		RTE_PMD_MLX5SIG_CONF_INIT,
		.op_offset = PRIVATE_OFFSET + offsetof(struct op_private, sig),
		.flags = pipeline->strides.dst == 0 ? RTE_PMD_MLX5SIG_CONF_CHECK_ONLY : 0,
	};
	void *session;
	int ret;

	if (key_cipher(key) != CIPHER_NONE) {
		if (key_check(key, device->takes_wrapped_keys) != 0)
			return -1;
		xform.cipher.algo = RTE_CRYPTO_CIPHER_AES_XTS;
		xform.cipher.key.data = key->bytes;
		xform.cipher.key.length = key->len;
		xform.cipher.iv.offset = PRIVATE_OFFSET + offsetof(struct op_private, tweak);
		xform.cipher.iv.length = RTE_SIZEOF_FIELD(struct op_private, tweak);
		xform.cipher.dataunit_len = signs ? 0 : options->block;
		conf.tweak_step = options->tweak_step;
	}
	if (signs) {
		conf.block_size = options->block;
		*(protects ? &conf.dst : &conf.src) = (struct rte_pmd_mlx5sig_format){
			.kind = options->sig,
			.seed = options->seed,
			.flags = (options->pi_file != NULL ? RTE_PMD_MLX5SIG_FORMAT_SEPARATE : 0) |
				 (options->encrypt_sig ? RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED : 0),
		};
	}
	session = rte_cryptodev_sym_session_create(device->id, &xform, device->sessions);
	if (session != NULL)
		pipeline->sessions[pipeline->session_count++] = session;
	ret = session == NULL ? -rte_errno :
				rte_pmd_mlx5sig_session_set(device->id, session, &conf);
	return ret == 0 ? 0 : eal_fail("the driver refused the session", -ret);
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
						      sizeof(struct op_private), SOCKET_ID_ANY);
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
		*private_of(op) = (struct op_private){ 0 };
	}
	return 0;
}

int
pipeline_open(struct pipeline *pipeline, const struct device *device, uint16_t queue_pair,
	      const struct options *options, enum direction direction, const struct key *key,
	      uint32_t op_blocks)
{
	*pipeline = (struct pipeline){
		.options = options,
		.direction = direction,
		.strides = pipeline_strides(options, direction),
		.dev_id = device->id,
		.queue_pair = queue_pair,
	};
	while (pipeline->session_count < options->sessions)
		if (create_session(pipeline, device, key) != 0)
			return -1;
	return create_ops(pipeline, op_blocks);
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
	const struct options *options = pipeline->options;
	const __uint128_t lba = (__uint128_t)options->lba + extent->first_block;
	const __uint128_t tweak = lba * options->tweak_step;
	struct op_private *private = private_of(op);
	struct rte_pmd_mlx5sig_side *side =
		pipeline->direction == DIRECTION_PROTECT ? &private->sig.dst : &private->sig.src;

	op->status = RTE_CRYPTO_OP_STATUS_NOT_PROCESSED;
	op->sym->session = pipeline->sessions[pipeline->next_session];
	if (++pipeline->next_session == pipeline->session_count)
		pipeline->next_session = 0;
	op->sym->cipher.data.length = extent->blocks * pipeline->strides.src;
	chain_point(op->sym->m_src, extent->src, op->sym->cipher.data.length);
	if (op->sym->m_dst != NULL)
		chain_point(op->sym->m_dst, extent->dst, extent->blocks * pipeline->strides.dst);
	private->tweak[0] = rte_cpu_to_le_64((uint64_t)tweak);
	private->tweak[1] = rte_cpu_to_le_64((uint64_t)(tweak >> 64));
	side->fields = extent->fields;
	side->fields_len = extent->blocks * pipeline->strides.fields;
	side->ref_tag = (uint32_t)lba;
	side->app_tag = options->app_tag;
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
	const struct rte_pmd_mlx5sig_error *error = &private_of(pipeline->ops[op])->sig.error;
	const struct options *options = pipeline->options;

	if (pipeline->ops[op]->status != RTE_CRYPTO_OP_STATUS_AUTH_FAILED)
		return false;
	*bad = (struct bad_block){ error->block, "guard", 2, error->stored, error->computed };
	if (error->field == RTE_PMD_MLX5SIG_FIELD_APP_TAG) {
		bad->field = "app_tag";
	} else if (error->field == RTE_PMD_MLX5SIG_FIELD_REF_TAG) {
		bad->field = "ref_tag";
		bad->field_bytes = 4;
	} else if (!options_have_tags(options)) {
		bad->field_bytes = (int)rte_pmd_mlx5sig_field_size(options->sig);
	}
	return true;
}

json_t *
pipeline_describe(const struct pipeline *pipeline, enum cipher cipher)
{
	const struct options *options = pipeline->options;

	return json_pack("{ss ss ss sI}", "direction", direction_names[pipeline->direction],
			 "cipher", cipher_names[cipher], "sig", sig_names[options->sig],
			 "block_size", (json_int_t)options->block);
}
