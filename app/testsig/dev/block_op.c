/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns the block options into a session's xforms, and a failed op into a bad block. */

#include "dev/block_op.h"

#include <rte_cryptodev.h>
#include <rte_errno.h>

static bool
signs(const struct block_session_spec *spec)
{
	return spec->options->sig != RTE_PMD_MLX5SIG_NONE;
}

static bool
encrypts(const struct block_session_spec *spec)
{
	return key_cipher(spec->key) != CIPHER_NONE;
}

static struct rte_crypto_sym_xform
xform_for(const struct block_session_spec *spec)
{
	struct rte_crypto_sym_xform xform = {
		.type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.cipher.algo = RTE_CRYPTO_CIPHER_NULL,
		.cipher.op = spec->direction == DIRECTION_PROTECT ? RTE_CRYPTO_CIPHER_OP_ENCRYPT :
								    RTE_CRYPTO_CIPHER_OP_DECRYPT,
	};

	if (!encrypts(spec))
		return xform;
	xform.cipher.algo = RTE_CRYPTO_CIPHER_AES_XTS;
	xform.cipher.key.data = spec->key->bytes;
	xform.cipher.key.length = spec->key->len;
	xform.cipher.iv.offset = OP_PRIVATE_OFFSET + offsetof(struct block_op, tweak);
	xform.cipher.iv.length = RTE_SIZEOF_FIELD(struct block_op, tweak);
	xform.cipher.dataunit_len =
		signs(spec) || spec->has_one_block ? 0 : spec->options->block_size;
	return xform;
}

static uint32_t
format_flags(const struct block_options *options)
{
	return (options->pi_file != NULL ? RTE_PMD_MLX5SIG_FORMAT_SEPARATE : 0) |
	       (options->pi_first ? RTE_PMD_MLX5SIG_FORMAT_FIELD_FIRST : 0) |
	       (options->pi_type == PI_TYPE_FIXED ? RTE_PMD_MLX5SIG_FORMAT_FIXED_REF_TAG : 0) |
	       (options->encrypt_sig ? RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED : 0);
}

static struct rte_pmd_mlx5sig_conf
conf_for(const struct block_session_spec *spec)
{
	const struct block_options *options = spec->options;
	struct rte_pmd_mlx5sig_conf conf = {
		RTE_PMD_MLX5SIG_CONF_INIT,
		.op_offset = OP_PRIVATE_OFFSET + offsetof(struct block_op, sig),
		.flags = spec->direction == DIRECTION_VERIFY ? RTE_PMD_MLX5SIG_CONF_CHECK_ONLY : 0,
		.tweak_step = encrypts(spec) ? options->tweak_step : 0,
	};

	if (!signs(spec))
		return conf;
	conf.block_size = options->block_size;
	if (options->pi_type == PI_TYPE_FIXED && spec->direction != DIRECTION_PROTECT)
		conf.ignore_mask = RTE_PMD_MLX5SIG_MASK_REF_TAG;
	*(spec->direction == DIRECTION_PROTECT ? &conf.dst : &conf.src) =
		(struct rte_pmd_mlx5sig_format){
			.kind = options->sig,
			.seed = options->seed,
			.metadata_size = options->metadata,
			.flags = format_flags(options),
		};
	return conf;
}

int
block_session_create(uint8_t dev_id, struct rte_mempool *pool,
		     const struct block_session_spec *spec, void **session)
{
	struct rte_crypto_sym_xform xform = xform_for(spec);
	const struct rte_pmd_mlx5sig_conf conf = conf_for(spec);
	int ret = 0;

	*session = rte_cryptodev_sym_session_create(dev_id, &xform, pool);
	if (*session == NULL)
		return -rte_errno;
	if (signs(spec) || conf.tweak_step > 1 || spec->is_remote)
		ret = rte_pmd_mlx5sig_session_set(dev_id, *session, &conf);
	if (ret != 0) {
		rte_cryptodev_sym_session_free(dev_id, *session);
		*session = NULL;
	}
	return ret;
}

struct bad_block
block_op_fault(const struct block_op *op, const struct block_options *options)
{
	const struct rte_pmd_mlx5sig_error *error = &op->sig.error;
	const struct metadata_layout layout = metadata_layout(options);
	struct bad_block bad = { error->block, "guard", (int)layout.guard_size, error->stored,
				 error->computed };

	if (error->field == RTE_PMD_MLX5SIG_FIELD_APP_TAG) {
		bad.field = "app_tag";
		bad.field_bytes = APP_TAG_BYTES;
	} else if (error->field == RTE_PMD_MLX5SIG_FIELD_REF_TAG) {
		bad.field = "ref_tag";
		bad.field_bytes = (int)layout.ref_tag_size;
	}
	return bad;
}
