/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Builds a session's WQE template. It maps the application's source and destination to the
 * adapter's memory and wire domains, and refuses what the adapter cannot do.
 */

#include <errno.h>

#include "passes/passes.h"

#define FORMAT_FLAGS \
	(RTE_PMD_MLX5SIG_FORMAT_SEPARATE | RTE_PMD_MLX5SIG_FORMAT_FIXED_REF_TAG | \
	 RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED | RTE_PMD_MLX5SIG_FORMAT_FIELD_FIRST)
#define SMALLEST_BLOCK 512

static const struct {
	const char *name;
	enum prm_guard guard;
	enum prm_sig_format crc;
} kinds[] = {
	[RTE_PMD_MLX5SIG_NONE] = { "no signature" },
	[RTE_PMD_MLX5SIG_T10DIF] = { "T10-DIF", .guard = PRM_GUARD_CRC },
	[RTE_PMD_MLX5SIG_T10DIF_IP] = { "T10-DIF", .guard = PRM_GUARD_IP },
	[RTE_PMD_MLX5SIG_CRC32] = { "CRC32", .crc = PRM_FORMAT_CRC32 },
	[RTE_PMD_MLX5SIG_CRC32C] = { "CRC32C", .crc = PRM_FORMAT_CRC32C },
	[RTE_PMD_MLX5SIG_CRC64] = { "CRC64", .crc = PRM_FORMAT_CRC64 },
	[RTE_PMD_MLX5SIG_MESSAGE_CRC32C] = { "a message CRC32C", .crc = PRM_FORMAT_CRC32C },
	[RTE_PMD_MLX5SIG_NVME32] = { "NVMe's 32-bit guard", .crc = PRM_FORMAT_CRC32C },
	[RTE_PMD_MLX5SIG_NVME64] = { "NVMe's 64-bit guard", .crc = PRM_FORMAT_CRC64 },
};

static const struct rte_pmd_mlx5sig_format *
format_of(const struct rte_pmd_mlx5sig_conf *conf, enum mlx5sig_side side)
{
	return side == MLX5SIG_SOURCE ? &conf->src : &conf->dst;
}

static enum mlx5sig_side
ciphertext_side(const struct mlx5sig_binding *binding)
{
	return binding->encrypts ? MLX5SIG_DESTINATION : MLX5SIG_SOURCE;
}

static bool
is_encrypted(const struct rte_pmd_mlx5sig_format *format)
{
	return (format->flags & RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED) != 0;
}

static int
check_format(const struct mlx5sig_binding *binding, const struct rte_pmd_mlx5sig_format *format,
	     enum mlx5sig_side side)
{
	const struct rte_pmd_mlx5sig_info *info = &binding->crypto->device->info;

	if (format->kind >= RTE_DIM(kinds) || format->seed > RTE_PMD_MLX5SIG_SEED_ONES ||
	    format->escape > RTE_PMD_MLX5SIG_ESCAPE_APP_REF || (format->flags & ~FORMAT_FLAGS) != 0)
		return SESSION_FAIL(
			binding, EINVAL,
			"the %s's kind %u, seed %u, escape %u or flags 0x%x is not in rte_pmd_mlx5sig.h",
			mlx5sig_side_name(side), format->kind, format->seed, format->escape,
			format->flags);
	if ((format->reserved1[0] | format->reserved1[1]) != 0)
		return SESSION_FAIL(binding, EINVAL, "the %s's reserved members must be zero",
				    mlx5sig_side_name(side));
	if (format->kind == RTE_PMD_MLX5SIG_NONE)
		return format->flags == 0 ? 0 :
					    SESSION_FAIL(binding, EINVAL,
							 "the %s has flags 0x%x but no signature",
							 mlx5sig_side_name(side), format->flags);
	if (!(info->signatures & RTE_BIT32(format->kind)))
		return SESSION_FAIL(binding, ENOTSUP, "this adapter does not offer %s",
				    kinds[format->kind].name);
	if (is_encrypted(format) &&
	    (binding->algorithm != MLX5SIG_XTS || side != ciphertext_side(binding)))
		return SESSION_FAIL(
			binding, EINVAL,
			"the %s is not ciphertext, so its signature cannot be ENCRYPTED",
			mlx5sig_side_name(side));
	return 0;
}

static struct mlx5sig_format
translate_format(const struct rte_pmd_mlx5sig_conf *conf, enum mlx5sig_side side)
{
	const struct rte_pmd_mlx5sig_format *format = format_of(conf, side);
	const bool has_blocks = format->kind != RTE_PMD_MLX5SIG_NONE &&
				format->kind != RTE_PMD_MLX5SIG_MESSAGE_CRC32C;

	return (struct mlx5sig_format){
		.signature = {
			.guard = kinds[format->kind].guard,
			.crc = kinds[format->kind].crc,
			.escape = (enum prm_escape)format->escape,
			.block_size = has_blocks ? conf->block_size : 0,
			.app_mask = side == MLX5SIG_SOURCE ? ~conf->app_tag_ignore_bits : UINT16_MAX,
			.seed_ones = format->seed == RTE_PMD_MLX5SIG_SEED_STANDARD ?
					     kinds[format->kind].crc != 0 :
					     format->seed == RTE_PMD_MLX5SIG_SEED_ONES,
			.ref_counts = !(format->flags & RTE_PMD_MLX5SIG_FORMAT_FIXED_REF_TAG),
		},
		.field_size = rte_pmd_mlx5sig_field_size(format->kind),
		.separate = (format->flags & RTE_PMD_MLX5SIG_FORMAT_SEPARATE) != 0,
	};
}

static int
check_signatures(const struct mlx5sig_binding *binding, const struct rte_pmd_mlx5sig_conf *conf,
		 const struct mlx5sig_wqe_template *tmpl)
{
	const struct mlx5sig_format *source = &tmpl->formats[MLX5SIG_SOURCE];
	const struct mlx5sig_format *destination = &tmpl->formats[MLX5SIG_DESTINATION];
	const unsigned int selector = prm_selector_for(conf->block_size);

	if ((conf->flags & ~RTE_PMD_MLX5SIG_CONF_CHECK_ONLY) != 0)
		return SESSION_FAIL(binding, EINVAL, "flags 0x%x are not in rte_pmd_mlx5sig.h",
				    conf->flags);
	if (tmpl->check_only && (source->field_size == 0 || destination->field_size != 0))
		return SESSION_FAIL(
			binding, EINVAL,
			"CHECK_ONLY needs a signature on the source, and none on the destination");
	if (tmpl->has_message && source->field_size != 0 && destination->field_size != 0)
		return SESSION_FAIL(
			binding, ENOTSUP,
			"with a message CRC32C on one side, the other can have no signature");
	if (!tmpl->has_blocks && conf->block_size != 0)
		return SESSION_FAIL(
			binding, EINVAL,
			"block_size is %u, but neither side has a field for each block; leave it 0",
			conf->block_size);
	if (tmpl->has_blocks && (selector == 0 || selector == PRM_SELECTOR_1M))
		return SESSION_FAIL(binding, EINVAL,
				    "block_size is %u; give 512, 520, 4048, 4096 or 4160",
				    conf->block_size);
	if (selector == PRM_SELECTOR_4048 && !binding->crypto->device->caps.sig_block_4048)
		return SESSION_FAIL(binding, ENOTSUP, "this adapter has no blocks of 4048 bytes");
	if (conf->copy_mask != 0 &&
	    !mlx5sig_domains_alike(&source->signature, &destination->signature))
		return SESSION_FAIL(
			binding, EINVAL,
			"copy_mask is 0x%02x, but the source has %s and the destination %s; they must be alike",
			conf->copy_mask, kinds[conf->src.kind].name, kinds[conf->dst.kind].name);
	if (conf->tweak_step > 1 && binding->algorithm != MLX5SIG_XTS)
		return SESSION_FAIL(binding, EINVAL,
				    "tweak_step is %u, but the NULL cipher has no tweak",
				    conf->tweak_step);
	return 0;
}

/* Gives the bytes in a data unit, or 0 for the whole op. */
static int
choose_unit(const struct mlx5sig_binding *binding, const struct rte_pmd_mlx5sig_conf *conf,
	    const struct mlx5sig_wqe_template *tmpl, uint32_t *unit)
{
	const enum mlx5sig_side side = ciphertext_side(binding);
	const bool encrypted = is_encrypted(format_of(conf, side));
	const unsigned int field_size = tmpl->formats[side].field_size;

	*unit = binding->data_unit;
	if (tmpl->has_message && (field_size == 0 || encrypted))
		return SESSION_FAIL(
			binding, ENOTSUP,
			"the adapter makes a message CRC32C of the ciphertext only: put it on the %s, not ENCRYPTED",
			mlx5sig_side_name(side));
	if (!tmpl->has_blocks)
		return 0;
	if (field_size != 0 && tmpl->formats[!side].field_size != 0 && !encrypted &&
	    !mlx5sig_needs_passes(tmpl->formats))
		return SESSION_FAIL(
			binding, ENOTSUP,
			"the adapter has no order for signatures on both sides with one over the ciphertext; make the %s's ENCRYPTED, or use two ops",
			mlx5sig_side_name(side));
	if (encrypted && (conf->block_size != SMALLEST_BLOCK || field_size != sizeof(uint64_t)))
		return SESSION_FAIL(
			binding, ENOTSUP,
			"the adapter encrypts a block with its field only for 512 + 8 bytes, not %u + %u",
			conf->block_size, field_size);
	*unit = conf->block_size + (encrypted ? field_size : 0);
	if (binding->data_unit != 0 && binding->data_unit != *unit)
		return SESSION_FAIL(
			binding, ENOTSUP,
			"dataunit_len is %u, but each block is one data unit; give %u or 0",
			binding->data_unit, *unit);
	return 0;
}

/*
 * As a rule the mkey maps the destination, and an RDMA write gathers the source. It maps the
 * source, for an RDMA read, where that is the known way or saves a second mkey for separate fields.
 */
static enum mlx5sig_side
choose_mkey_side(const struct mlx5sig_wqe_template *tmpl)
{
	const struct mlx5sig_format *source = &tmpl->formats[MLX5SIG_SOURCE];
	const struct mlx5sig_format *destination = &tmpl->formats[MLX5SIG_DESTINATION];

	if (tmpl->check_only)
		return MLX5SIG_SOURCE;
	/* With a cipher, a card makes or checks a message's CRC only as the mkey is read. */
	if (tmpl->has_message)
		return destination->field_size != 0 || (tmpl->bsfs & MLX5SIG_BSF_CIPHER) ?
			       MLX5SIG_SOURCE :
			       MLX5SIG_DESTINATION;
	return source->separate && !destination->separate ? MLX5SIG_SOURCE : MLX5SIG_DESTINATION;
}

static enum prm_crypto_order
choose_order(const struct mlx5sig_binding *binding, const struct rte_pmd_mlx5sig_conf *conf,
	     const struct mlx5sig_wqe_template *tmpl, enum mlx5sig_side mapped)
{
	const enum mlx5sig_side side = ciphertext_side(binding);

	return mlx5sig_cipher_order(side == mapped, !is_encrypted(format_of(conf, side)) &&
							    tmpl->formats[!side].field_size == 0);
}

static void
build_bsfs(const struct mlx5sig_binding *binding, const struct rte_pmd_mlx5sig_conf *conf,
	   uint32_t unit, enum mlx5sig_side mapped, struct mlx5sig_wqe_template *tmpl)
{
	const bool is_pair = tmpl->bsfs == MLX5SIG_BSF_BOTH;
	struct mlx5sig_signature signature = {
		.check_mask = tmpl->check_mask,
		.copy_mask = tmpl->copy_mask,
	};

	signature.domains[PRM_DOMAIN_MEMORY] = tmpl->formats[mapped].signature;
	signature.domains[PRM_DOMAIN_WIRE] = tmpl->formats[!mapped].signature;
	mlx5sig_bsf_build_signature(tmpl->signature_bsf[mapped], &signature, is_pair);
	if (tmpl->bsfs & MLX5SIG_BSF_CIPHER)
		mlx5sig_bsf_build_cipher(
			tmpl->cipher_bsf[mapped], choose_order(binding, conf, tmpl, mapped), unit,
			binding->key->dek.number, binding->crypto->args.keytag, is_pair);
}

static void
size_groups(const struct mlx5sig_binding *binding, const struct rte_pmd_mlx5sig_conf *conf,
	    struct mlx5sig_wqe_template *tmpl)
{
	const bool is_xts = binding->algorithm == MLX5SIG_XTS;
	const struct prm_caps *caps = &binding->crypto->device->caps;
	const bool has_separate_fields =
		tmpl->has_blocks && (tmpl->formats[MLX5SIG_SOURCE].separate ||
				     tmpl->formats[MLX5SIG_DESTINATION].separate);
	/*
	 * A group holds several data units only if the adapter steps the tweak as the session does.
	 * Older adapters do not step it, some step by 2^64, and the rest step by 1.
	 */
	const bool counts_tweaks = caps->xts_multi_block_be_tweak && !caps->xts_tweak_counts_64 &&
				   tmpl->tweak_step == 1;
	const bool one_unit = (is_xts && !counts_tweaks) ||
			      (has_separate_fields && caps->strided_blocks_disabled);

	if (tmpl->has_blocks)
		tmpl->unit_size = conf->block_size;
	else
		tmpl->unit_size = is_xts ? binding->data_unit : 1;
	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++) {
		const struct mlx5sig_format *format = &tmpl->formats[side];
		const uint32_t in_line = format->separate ? 0 : format->metadata_size;

		tmpl->strides[side] = tmpl->unit_size + (tmpl->has_blocks ? in_line : 0);
		tmpl->tails[side] = tmpl->has_message ? in_line : 0;
	}
	tmpl->big_endian_tweak = caps->xts_multi_block_be_tweak;
	if (tmpl->unit_size != 0)
		tmpl->group_data =
			one_unit ? tmpl->unit_size :
				   MLX5SIG_MAX_GROUP_DATA / tmpl->unit_size * tmpl->unit_size;
}

static unsigned int
shape_of(const struct mlx5sig_wqe_template *tmpl, const struct prm_caps *caps)
{
	unsigned int shape = tmpl->bsfs;

	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++) {
		if (tmpl->formats[side].field_size != 0)
			shape |= MLX5SIG_SIGNED_SOURCE << side;
		if (tmpl->formats[side].separate)
			shape |= MLX5SIG_SEPARATE_SOURCE << side |
				 (caps->strided_blocks_disabled ? MLX5SIG_NO_STRIDES : 0);
	}
	shape |= tmpl->mkey_side == MLX5SIG_SOURCE ? MLX5SIG_MAPS_SOURCE : 0;
	shape |= tmpl->check_only ? MLX5SIG_CHECK_ONLY : 0;
	shape |= tmpl->op_offset != 0 ? MLX5SIG_HAS_VALUES : 0;
	shape |= tmpl->has_message ? MLX5SIG_HAS_MESSAGE : 0;
	shape |= tmpl->unit_size == 0 ? MLX5SIG_OP_IS_UNIT : 0;
	shape |= caps->umr_fence != PRM_UMR_FENCE_NONE ? MLX5SIG_FENCED_UMR : 0;
	return shape;
}

int
mlx5sig_template_build(struct mlx5sig_binding *binding, const struct rte_pmd_mlx5sig_conf *conf)
{
	const bool is_xts = binding->algorithm == MLX5SIG_XTS;
	struct mlx5sig_wqe_template tmpl = { 0 };
	uint32_t unit = 0;
	int ret = 0;

	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES; side++) {
		const unsigned int kind = format_of(conf, side)->kind;

		ret = check_format(binding, format_of(conf, side), side);
		if (ret != 0)
			return ret;
		tmpl.formats[side] = translate_format(conf, side);
		tmpl.has_message |= kind == RTE_PMD_MLX5SIG_MESSAGE_CRC32C;
		tmpl.has_blocks |=
			kind != RTE_PMD_MLX5SIG_MESSAGE_CRC32C && kind != RTE_PMD_MLX5SIG_NONE;
	}
	tmpl.check_only = (conf->flags & RTE_PMD_MLX5SIG_CONF_CHECK_ONLY) != 0;
	tmpl.tweak_step = RTE_MAX(conf->tweak_step, 1u);
	tmpl.op_offset = conf->op_offset;
	tmpl.check_mask = ~conf->ignore_mask;
	tmpl.copy_mask = conf->copy_mask;
	ret = check_signatures(binding, conf, &tmpl);
	for (enum mlx5sig_side side = 0; side < MLX5SIG_SIDES && ret == 0; side++)
		ret = mlx5sig_plan_metadata(binding, conf, side, &tmpl.formats[side]);
	if (ret == 0 && is_xts)
		ret = choose_unit(binding, conf, &tmpl, &unit);
	if (ret != 0)
		return ret;

	tmpl.bsfs = (tmpl.has_blocks || tmpl.has_message ? MLX5SIG_BSF_SIGNATURE : 0) |
		    (is_xts ? MLX5SIG_BSF_CIPHER : 0);
	tmpl.mkey_side = choose_mkey_side(&tmpl);
	size_groups(binding, conf, &tmpl);
	for (enum mlx5sig_side mapped = 0; mapped < MLX5SIG_SIDES; mapped++)
		build_bsfs(binding, conf, unit, mapped, &tmpl);
	tmpl.shape = shape_of(&tmpl, &binding->crypto->device->caps);
	ret = mlx5sig_plan_passes(binding, conf, &tmpl);
	tmpl.instance = mlx5sig_instance_for(tmpl.shape);
	binding->tmpl = tmpl;
	return ret;
}
