/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns SPDK's DIF, DIX and CRC32C tasks into the driver's formats, and its results into SPDK's. */

#include "module.h"

#include <spdk/dif.h>

static const uint8_t kinds[] = {
	[SPDK_DIF_PI_FORMAT_16] = RTE_PMD_MLX5SIG_T10DIF,
	[SPDK_DIF_PI_FORMAT_32] = RTE_PMD_MLX5SIG_NVME32,
	[SPDK_DIF_PI_FORMAT_64] = RTE_PMD_MLX5SIG_NVME64,
};

static uint64_t
first_ref_tag(const struct spdk_dif_ctx *dif)
{
	return dif->init_ref_tag + dif->ref_tag_offset;
}

static void
set_ref_tag(struct rte_pmd_mlx5sig_side *side, uint8_t kind, uint64_t tag)
{
	side->ref_tag = tag;
	if (kind == RTE_PMD_MLX5SIG_NVME32)
		side->ref_tag_high = tag >> 32;
	else if (kind == RTE_PMD_MLX5SIG_NVME64)
		side->ref_tag_high = (uint16_t)(tag >> 32);
}

static bool
describe_layout(const struct spdk_dif_ctx *dif, uint32_t data_size,
		struct rte_pmd_mlx5sig_format *format)
{
	/* The guard interval counts the data only if the metadata follows it. */
	const bool is_field_first = dif->guard_interval == (dif->md_interleave ? data_size : 0);

	if (dif->dif_type == SPDK_DIF_DISABLE || dif->dif_pi_format >= RTE_DIM(kinds) ||
	    dif->md_size > UINT8_MAX)
		return false;
	format->kind = kinds[dif->dif_pi_format];
	format->flags = dif->md_interleave ? 0 : RTE_PMD_MLX5SIG_FORMAT_SEPARATE;
	if (dif->md_size != rte_pmd_mlx5sig_field_size(format->kind)) {
		format->metadata_size = dif->md_size;
		format->flags |= is_field_first ? RTE_PMD_MLX5SIG_FORMAT_FIELD_FIRST : 0;
	}
	if (format->kind == RTE_PMD_MLX5SIG_T10DIF && dif->guard_seed == UINT16_MAX)
		format->seed = RTE_PMD_MLX5SIG_SEED_ONES;
	return dif->guard_seed == 0 || format->seed == RTE_PMD_MLX5SIG_SEED_ONES;
}

/* SPDK writes zeros for a part that it is not to check. An adapter always writes a guard. */
static bool
describe_generation(const struct spdk_dif_ctx *dif, struct rte_pmd_mlx5sig_format *format,
		    struct rte_pmd_mlx5sig_side *side)
{
	const bool has_ref_tag = dif->dif_flags & SPDK_DIF_FLAGS_REFTAG_CHECK;
	const bool is_all_ones = dif->init_ref_tag == SPDK_DIF_REFTAG_IGNORE;

	if (dif->dif_flags & SPDK_DIF_FLAGS_APPTAG_CHECK)
		side->app_tag = dif->app_tag;
	if (has_ref_tag)
		set_ref_tag(side, format->kind, is_all_ones ? UINT64_MAX : first_ref_tag(dif));
	if (!has_ref_tag || is_all_ones || dif->dif_type == SPDK_DIF_TYPE3)
		format->flags |= RTE_PMD_MLX5SIG_FORMAT_FIXED_REF_TAG;
	return dif->dif_flags & SPDK_DIF_FLAGS_GUARD_CHECK;
}

static void
describe_check(const struct spdk_dif_ctx *dif, struct rte_pmd_mlx5sig_conf *conf,
	       struct rte_pmd_mlx5sig_side *side)
{
	const bool is_type_3 = dif->dif_type == SPDK_DIF_TYPE3;

	conf->src.escape = is_type_3 ? RTE_PMD_MLX5SIG_ESCAPE_APP_REF : RTE_PMD_MLX5SIG_ESCAPE_APP;
	if (!(dif->dif_flags & SPDK_DIF_FLAGS_GUARD_CHECK))
		conf->ignore_mask |= RTE_PMD_MLX5SIG_MASK_GUARD;
	if (dif->dif_flags & SPDK_DIF_FLAGS_APPTAG_CHECK)
		conf->app_tag_ignore_bits = ~dif->apptag_mask;
	else
		conf->ignore_mask |= RTE_PMD_MLX5SIG_MASK_APP_TAG;
	if (is_type_3 || !(dif->dif_flags & SPDK_DIF_FLAGS_REFTAG_CHECK))
		conf->ignore_mask |= RTE_PMD_MLX5SIG_MASK_REF_TAG;
	side->app_tag = dif->app_tag;
	set_ref_tag(side, conf->src.kind, first_ref_tag(dif));
}

bool
describe_dif(const struct spdk_accel_task *task, struct request *request,
	     struct rte_pmd_mlx5sig_op *values)
{
	const struct spdk_dif_ctx *dif = task->dif.ctx;
	const uint8_t op = task->op_code;
	const bool is_dix = op == SPDK_ACCEL_OPC_DIX_GENERATE || op == SPDK_ACCEL_OPC_DIX_VERIFY;
	const bool is_copy =
		op == SPDK_ACCEL_OPC_DIF_GENERATE_COPY || op == SPDK_ACCEL_OPC_DIF_VERIFY_COPY;
	const bool is_check = op == SPDK_ACCEL_OPC_DIF_VERIFY ||
			      op == SPDK_ACCEL_OPC_DIF_VERIFY_COPY ||
			      op == SPDK_ACCEL_OPC_DIX_VERIFY;
	const uint64_t blocks = task->dif.num_blocks;
	struct rte_pmd_mlx5sig_conf *conf = &request->conf;
	struct rte_pmd_mlx5sig_format *format = is_check ? &conf->src : &conf->dst;
	struct rte_pmd_mlx5sig_side *side = is_check ? &values->src : &values->dst;

	conf->block_size = dif->block_size - (is_dix ? 0 : dif->md_size);
	if (is_dix == dif->md_interleave || !describe_layout(dif, conf->block_size, format))
		return false;
	/* With PRACT, a copy keeps metadata that is more than the field on both sides. */
	if (is_copy && (dif->dif_flags & SPDK_DIF_FLAGS_NVME_PRACT) && format->metadata_size != 0)
		return false;
	request->src_len = blocks * (is_copy && !is_check ? conf->block_size : dif->block_size);
	if (is_copy)
		request->dst_len = blocks * (is_check ? conf->block_size : dif->block_size);
	if (is_dix) {
		side->fields = task->d.iovs[0].iov_base;
		side->fields_len = blocks * dif->md_size;
		if (task->d.iovs[0].iov_len < blocks * dif->md_size ||
		    !device_can_reach(side->fields, side->fields_len))
			return false;
	}
	if (is_check) {
		conf->flags = is_copy ? 0 : RTE_PMD_MLX5SIG_CONF_CHECK_ONLY;
		describe_check(dif, conf, side);
		return true;
	}
	if (op == SPDK_ACCEL_OPC_DIF_GENERATE) {
		/* In place: the source has fields too, whatever they hold. */
		conf->src = conf->dst;
		conf->ignore_mask = RTE_PMD_MLX5SIG_MASK_ALL;
	}
	return describe_generation(dif, format, side);
}

/* SPDK calls the stored guard "expected", but the stored tags "actual". */
void
report_dif(const struct spdk_accel_task *task, const struct rte_pmd_mlx5sig_error *error)
{
	const struct spdk_dif_ctx *dif = task->dif.ctx;
	struct spdk_dif_error report = { .err_offset = error->block };
	const char *part;

	if (error->field == RTE_PMD_MLX5SIG_FIELD_GUARD) {
		part = "guard";
		report.err_type = SPDK_DIF_GUARD_ERROR;
		report.expected = error->stored;
		report.actual = error->computed;
	} else if (error->field == RTE_PMD_MLX5SIG_FIELD_APP_TAG) {
		part = "application tag";
		report.err_type = SPDK_DIF_APPTAG_ERROR;
		report.expected = dif->app_tag;
		report.actual = error->stored & dif->apptag_mask;
	} else {
		part = "reference tag";
		report.err_type = SPDK_DIF_REFTAG_ERROR;
		report.expected = first_ref_tag(dif) + error->block;
		report.actual = error->stored;
	}
	SPDK_ERRLOG("Bad %s in block %u: expected 0x%" PRIx64 ", actual 0x%" PRIx64 "\n", part,
		    report.err_offset, report.expected, report.actual);
	if (task->dif.err != NULL)
		*task->dif.err = report;
}

/* SPDK's CRC starts from the complement of its seed. An adapter starts from zeros or ones. */
bool
describe_crc(const struct spdk_accel_task *task, struct request *request,
	     struct rte_pmd_mlx5sig_op *values, uint32_t *field)
{
	request->conf.dst.kind = RTE_PMD_MLX5SIG_MESSAGE_CRC32C;
	request->conf.dst.flags = RTE_PMD_MLX5SIG_FORMAT_SEPARATE;
	request->conf.dst.seed =
		task->seed == 0 ? RTE_PMD_MLX5SIG_SEED_ONES : RTE_PMD_MLX5SIG_SEED_ZERO;
	request->src_len = task->nbytes;
	if (task->op_code == SPDK_ACCEL_OPC_COPY_CRC32C)
		request->dst_len = task->nbytes;
	values->dst.fields = field;
	values->dst.fields_len = sizeof(*field);
	return task->seed == 0 || task->seed == UINT32_MAX;
}

/* SPDK leaves the CRC's last step, the complement, to its caller. */
void
report_crc(const struct spdk_accel_task *task, uint32_t field)
{
	*task->crc_dst = ~rte_le_to_cpu_32(field);
}
