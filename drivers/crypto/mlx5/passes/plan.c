/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Works out how the adapter can make a format that it does not know, or refuses the session.
 *
 * The adapter's guard covers a block of one of five sizes, and its field follows at once. A strided
 * mkey presents such blocks: zeros in front, the data, the metadata before the field, and the
 * field. The cipher must not see the zeros or the metadata, so it then takes a pass of its own.
 */

#include "passes/passes.h"

#define CRC32C_POLYNOMIAL UINT64_C(0x82f63b78)
#define CRC64_POLYNOMIAL UINT64_C(0x9a6c9329ac4bc9b5)
#define METADATA_ALIGN 8
/* In a chunk. With their zeros in front they still fit the sink. */
#define MAX_BLOCKS 256u

/* The smallest block of the adapter's with room for that many bytes, or 0. */
static uint32_t
padded_size(const struct prm_caps *caps, uint32_t covered)
{
	static const uint32_t sizes[] = { 512, 520, 4048, 4096, MLX5SIG_LARGEST_BLOCK };

	for (size_t i = 0; i < RTE_DIM(sizes); i++)
		if (sizes[i] >= covered && mlx5sig_has_size(caps, sizes[i]))
			return sizes[i];
	return 0;
}

/* A wide guard's register, from all ones, after that many zero bytes. */
static uint64_t
register_after_zeros(bool is_crc64, uint32_t bytes)
{
	const uint64_t polynomial = is_crc64 ? CRC64_POLYNOMIAL : CRC32C_POLYNOMIAL;
	uint64_t crc = is_crc64 ? UINT64_MAX : UINT32_MAX;

	for (uint32_t bit = 0; bit < bytes * CHAR_BIT; bit++)
		crc = crc >> 1 ^ (crc & 1 ? polynomial : 0);
	return crc;
}

static bool
is_all_or_none(uint8_t mask, uint8_t part)
{
	return (mask & part) == 0 || (mask & part) == part;
}

static int
plan_wide(const struct mlx5sig_binding *binding, const struct rte_pmd_mlx5sig_conf *conf,
	  enum mlx5sig_side side, struct mlx5sig_format *format)
{
	const bool is_crc64 = format->signature.crc == PRM_FORMAT_CRC64;
	const uint32_t padded = format->signature.block_size;

	if (!format->signature.seed_ones)
		return SESSION_FAIL(binding, EINVAL,
				    "the %s's guard starts from all ones; leave its seed 0",
				    mlx5sig_side_name(side));
	if (side == MLX5SIG_SOURCE &&
	    !(is_all_or_none(conf->ignore_mask, RTE_PMD_MLX5SIG_MASK_GUARD) &&
	      is_all_or_none(conf->ignore_mask, RTE_PMD_MLX5SIG_MASK_APP_TAG) &&
	      is_all_or_none(conf->ignore_mask, RTE_PMD_MLX5SIG_MASK_REF_TAG)))
		return SESSION_FAIL(
			binding, EINVAL,
			"ignore_mask is 0x%02x; for a 16-byte field, join whole RTE_PMD_MLX5SIG_MASK_* values",
			conf->ignore_mask);
	format->wide_guard_size = is_crc64 ? sizeof(uint64_t) : sizeof(uint32_t);
	/* A CRC is linear, so what the zeros in front do to it does not depend on the data. */
	if (format->padding != 0)
		format->padding_crc = register_after_zeros(is_crc64, padded) ^
				      register_after_zeros(is_crc64, padded - format->padding);
	return 0;
}

int
mlx5sig_plan_metadata(const struct mlx5sig_binding *binding,
		      const struct rte_pmd_mlx5sig_conf *conf, enum mlx5sig_side side,
		      struct mlx5sig_format *format)
{
	const struct rte_pmd_mlx5sig_format *given =
		side == MLX5SIG_SOURCE ? &conf->src : &conf->dst;
	const bool is_wide = format->field_size == MLX5SIG_WIDE_FIELD_SIZE;
	const char *name = mlx5sig_side_name(side);
	uint32_t covered;

	format->metadata_size =
		given->metadata_size != 0 ? given->metadata_size : format->field_size;
	if (format->metadata_size == format->field_size && !is_wide)
		return 0;
	if (format->signature.guard == 0 && !is_wide)
		return SESSION_FAIL(
			binding, EINVAL,
			"the %s has %u bytes of metadata, which needs T10DIF, T10DIF_IP, NVME32 or NVME64",
			name, format->metadata_size);
	if (format->metadata_size < format->field_size || format->metadata_size % METADATA_ALIGN)
		return SESSION_FAIL(
			binding, EINVAL,
			"the %s's metadata_size is %u; give a multiple of %d that holds its field of %u bytes",
			name, format->metadata_size, METADATA_ALIGN, format->field_size);
	if (!(given->flags & RTE_PMD_MLX5SIG_FORMAT_FIELD_FIRST))
		format->field_offset = format->metadata_size - format->field_size;
	covered = conf->block_size + format->field_offset;
	format->signature.block_size = padded_size(&binding->crypto->device->caps, covered);
	if (format->signature.block_size == 0)
		return SESSION_FAIL(
			binding, ENOTSUP,
			"the %s's guard would cover %u + %u bytes, and the adapter's largest block has %d; put the field first",
			name, conf->block_size, format->field_offset, MLX5SIG_LARGEST_BLOCK);
	format->padding = format->signature.block_size - covered;
	if (is_wide)
		return plan_wide(binding, conf, side, format);
	if (format->padding != 0 && format->signature.seed_ones)
		return SESSION_FAIL(
			binding, ENOTSUP,
			"the %s's guard over %u bytes needs zeros in front, which change one that starts from all ones; leave its seed 0",
			name, covered);
	return 0;
}

/* Whether the adapter makes the field, over the data and nothing else. No field counts too. */
static bool
guards_only_data(const struct mlx5sig_format *format)
{
	return format->wide_guard_size == 0 && format->field_offset == 0;
}

static bool
is_adapters_own(const struct mlx5sig_format *format)
{
	return format->wide_guard_size == 0 && format->metadata_size == format->field_size;
}

/* As few passes as the adapter allows. */
static void
choose_passes(const struct rte_pmd_mlx5sig_conf *conf, bool ciphers,
	      struct mlx5sig_wqe_template *tmpl)
{
	const struct mlx5sig_format *source = &tmpl->formats[MLX5SIG_SOURCE];
	const struct mlx5sig_format *destination = &tmpl->formats[MLX5SIG_DESTINATION];
	const uint8_t checks = source->field_size != 0 ? MLX5SIG_PASS_CHECKS : 0;
	const uint8_t signs = destination->field_size != 0 ? MLX5SIG_PASS_SIGNS : 0;
	const uint8_t moves = MLX5SIG_PASS_MOVES | (ciphers ? MLX5SIG_PASS_CIPHERS : 0);
	const bool are_plain = guards_only_data(source) && guards_only_data(destination);
	uint8_t *next = tmpl->passes;

	if (tmpl->check_only) {
		*next = checks;
	} else if (checks && signs ? are_plain && !ciphers : are_plain || !ciphers) {
		*next = checks | moves | signs;
	} else {
		if (checks && conf->ignore_mask != RTE_PMD_MLX5SIG_MASK_ALL)
			*next++ = checks;
		if (ciphers && !guards_only_data(destination)) {
			*next++ = moves;
			*next = signs;
		} else {
			*next = moves | signs;
		}
	}
}

static int
plan_blocks(const struct mlx5sig_binding *binding, const struct rte_pmd_mlx5sig_conf *conf,
	    struct mlx5sig_wqe_template *tmpl)
{
	const uint8_t both = MLX5SIG_PASS_CHECKS | MLX5SIG_PASS_SIGNS;
	uint32_t most = MAX_BLOCKS;

	if ((conf->src.flags | conf->dst.flags) & RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED)
		return SESSION_FAIL(
			binding, ENOTSUP,
			"with a 16-byte field or more metadata, the cipher covers the data alone; leave out ENCRYPTED");
	choose_passes(conf, binding->algorithm == MLX5SIG_XTS, tmpl);
	if (conf->copy_mask != 0 && (tmpl->passes[0] & both) != both)
		return SESSION_FAIL(
			binding, ENOTSUP,
			"copy_mask is 0x%02x, but the adapter checks and makes these fields in separate passes; leave it 0",
			conf->copy_mask);
	if (tmpl->formats[MLX5SIG_SOURCE].wide_guard_size != 0)
		most = MLX5SIG_MAX_WIDE_CHECKS;
	if (binding->crypto->device->caps.strided_blocks_disabled)
		most = 1;
	tmpl->group_data = RTE_MIN(tmpl->group_data, most * tmpl->unit_size);
	return 0;
}

int
mlx5sig_plan_passes(const struct mlx5sig_binding *binding, const struct rte_pmd_mlx5sig_conf *conf,
		    struct mlx5sig_wqe_template *tmpl)
{
	if (mlx5sig_needs_passes(tmpl->formats)) {
		tmpl->shape |= MLX5SIG_IN_PASSES;
		return plan_blocks(binding, conf, tmpl);
	}
	/* Any op of the cipher alone may need it, for a length that the adapter's rule forbids. */
	tmpl->passes[0] = MLX5SIG_PASS_MOVES | MLX5SIG_PASS_CIPHERS;
	if (binding->data_unit == 0 ||
	    mlx5sig_has_size(&binding->crypto->device->caps, binding->data_unit))
		return 0;
	if (tmpl->bsfs != MLX5SIG_BSF_CIPHER)
		return SESSION_FAIL(
			binding, ENOTSUP,
			"with a signature, the adapter has no data units of %u bytes; give 512, 520, 4096, 4160 or 1048576",
			binding->data_unit);
	tmpl->shape |= MLX5SIG_IN_PASSES;
	tmpl->group_data = tmpl->unit_size;
	return 0;
}

bool
mlx5sig_needs_passes(const struct mlx5sig_format formats[MLX5SIG_SIDES])
{
	return !is_adapters_own(&formats[MLX5SIG_SOURCE]) ||
	       !is_adapters_own(&formats[MLX5SIG_DESTINATION]);
}

bool
mlx5sig_is_one_pass_with_peer(const struct mlx5sig_wqe_template *tmpl, unsigned int shape)
{
	const enum mlx5sig_side local =
		shape & MLX5SIG_MAPS_SOURCE ? MLX5SIG_SOURCE : MLX5SIG_DESTINATION;
	const bool checks = tmpl->formats[MLX5SIG_SOURCE].field_size != 0;

	return !(shape & MLX5SIG_BINDS) && tmpl->has_blocks && tmpl->passes[1] == 0 &&
	       checks == ((tmpl->passes[0] & MLX5SIG_PASS_CHECKS) != 0) &&
	       guards_only_data(&tmpl->formats[local]) && is_adapters_own(&tmpl->formats[!local]);
}
