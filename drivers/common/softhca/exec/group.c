/* SPDX-License-Identifier: BSD-3-Clause */

/* Records a group while the handlers execute it, and remembers it if it became a single job. */

#include "exec/group.h"

/* Recording costs more than it saves if groups are never repeated, or drive each other out. */
#define GROUPS_TO_REST 31

/* Whether a UMR has the usual shape, and leaves nothing that a transfer needs to earlier ones. */
static bool
is_whole_umr(const uint8_t *wqe)
{
	const struct prm_umr_ctrl umr = prm_umr_ctrl_load(wqe + prm_ctrl_size);

	return umr.is_inline && !umr.has_offset && !umr.check_qpn &&
	       umr.free_check == PRM_FREE_CHECK_NONE && (umr.mask & ~SHCA_UMR_USUAL_BITS) == 0 &&
	       (umr.mask & PRM_UMR_LENGTH) && umr.translation_octowords == PRM_ENTRY_ALIGN &&
	       umr.bsf_octowords != 0;
}

/* Sets the lengths to what the job reaches. False unless that is all of the RDMA, in one place. */
static bool
measure(struct shca_group *group, const struct shca_mkey *mkey, const struct shca_block_job *job,
	uint32_t wire_length)
{
	const struct shca_format *format = &group->format;
	const struct shca_blocks *mapped = format->to_memory ? &job->dst : &job->src;
	const struct shca_blocks *local = format->to_memory ? &job->src : &job->dst;
	const struct shca_blocks *packed = format->to_memory ? &format->job.src : &format->job.dst;
	const uint32_t field_size = shca_sig_field_size(mapped->sig.kind);
	const uint64_t blocks = job->blocks;

	group->drops_output = local->data == NULL;
	group->local_length = blocks * local->data_stride;
	group->cipher_length = blocks * format->unit;
	if (!format->is_one_pass || mapped->data == NULL || group->local_length != wire_length ||
	    job->block_size != format->job.block_size || local->data_stride != packed->data_stride)
		return false;
	if (PRM_GET(prm_strided_header, mkey->entries[0], marker) != PRM_STRIDED_MARKER) {
		group->data_length = blocks * mapped->data_stride;
		return mapped->data_stride == job->block_size + field_size &&
		       group->data_length <= PRM_GET(prm_klm, mkey->entries[0], byte_count);
	}
	group->data_length = (blocks - 1) * mapped->data_stride + job->block_size;
	group->fields_length = (blocks - 1) * mapped->field_stride + field_size;
	return field_size != 0 && PRM_GET(prm_strided_header, mkey->entries[0], entries) == 2 &&
	       PRM_GET(prm_strided_entry, mkey->entries[1], byte_count) == job->block_size &&
	       PRM_GET(prm_strided_entry, mkey->entries[1], stride) == mapped->data_stride &&
	       PRM_GET(prm_strided_entry, mkey->entries[2], byte_count) == field_size &&
	       PRM_GET(prm_strided_entry, mkey->entries[2], stride) == mapped->field_stride;
}

/* Whether the job lies just where the group's addresses say, as a later one's will be put. */
static bool
is_where_named(struct shca_qp *qp, const struct shca_group *group, const struct shca_mkey *mkey,
	       const struct shca_block_job *job)
{
	const bool writes = group->format.to_memory;
	const struct shca_blocks *mapped = writes ? &job->dst : &job->src;
	const struct shca_access access = { qp, qp,
					    writes ? PRM_UMR_REMOTE_WRITE : PRM_UMR_REMOTE_READ,
					    qp->context.pd };
	struct shca_group_memory memory;

	return shca_group_find_memory(&access, group, mkey, &memory) &&
	       memory.local == (writes ? job->src.data : job->dst.data) &&
	       memory.data == mapped->data && memory.fields == mapped->fields;
}

static void
free_key_and_address(uint8_t *bits)
{
	PRM_SET(prm_klm, bits, mkey, 0);
	PRM_SET(prm_klm, bits, address, 0);
}

static void
choose_fixed_bits(struct shca_group *group)
{
	uint8_t *const bits = group->fixed_bits, *const entries = bits + PRM_UMR_HEADER_SIZE;
	uint8_t *const rdma = bits + (size_t)(group->wqebbs - 1) * PRM_WQEBB_SIZE;
	uint8_t *wqe = bits + (size_t)group->umr_wqebbs * PRM_WQEBB_SIZE;

	memset(bits, UINT8_MAX, SHCA_GROUP_BSF);
	PRM_SET(prm_ctrl, bits, wqe_index, 0);
	PRM_SET(prm_ctrl, bits, operand, 0);
	PRM_SET(prm_mkc, bits + SHCA_GROUP_MKC, expected_sigerr_count, 0);
	if (group->fields_length == 0) {
		free_key_and_address(entries);
	} else {
		free_key_and_address(entries + PRM_DS_SIZE);
		free_key_and_address(entries + 2 * (size_t)PRM_DS_SIZE);
	}
	memcpy(bits + SHCA_GROUP_BSF, group->format.fixed_bits, wqe - bits - SHCA_GROUP_BSF);
	PRM_SET(prm_sig_bsf, bits + SHCA_GROUP_BSF, raw_size, UINT32_MAX);
	PRM_SET(prm_crypto_bsf, bits + SHCA_GROUP_BSF + group->format.cipher_at, raw_size,
		UINT32_MAX);
	for (; wqe <= rdma; wqe += PRM_WQEBB_SIZE) {
		memset(wqe, UINT8_MAX, prm_ctrl_size);
		PRM_SET(prm_ctrl, wqe, wqe_index, 0);
		if (wqe < rdma)
			PRM_STORE(prm_set_psv, wqe + prm_ctrl_size, .syndrome = ~0u, .status = ~0u);
	}
	PRM_SET(prm_ctrl, rdma, cqe_mode, 0);
	PRM_STORE(prm_raddr, rdma + SHCA_RDMA_RADDR, .address = UINT64_MAX);
	PRM_STORE(prm_data, rdma + SHCA_RDMA_DATA, .is_inline = true, .byte_count = ~0u);
}

/* The record ends with the RDMA that has just queued the batch's last job. */
static void
remember(struct shca_qp *qp, struct shca_groups *groups)
{
	const struct shca_block_job *job = &qp->ws.batch.jobs[groups->jobs_before];
	const struct prm_ctrl umr = prm_ctrl_load(groups->record), rdma = prm_ctrl_load(qp->sq.wqe);
	const struct prm_raddr raddr = prm_raddr_load(qp->sq.wqe + SHCA_RDMA_RADDR);
	const struct prm_data pointer = prm_data_load(qp->sq.wqe + SHCA_RDMA_DATA);
	const struct shca_mkey *mkey =
		shca_find(qp->hca, SHCA_MKEY, raddr.rkey >> PRM_KEY_TAG_BITS);
	struct shca_group *entry = shca_group_entry(groups, groups->record);
	struct shca_group group = {
		.address = raddr.address,
		.umr_mask = PRM_GET(prm_umr_ctrl, groups->record + prm_ctrl_size, mask),
		.wqebbs = groups->recorded,
		.umr_wqebbs = prm_wqebbs(umr.ds_count),
	};
	const struct shca_format *format;

	if (rdma.ds_count != 3 || rdma.fence == PRM_FENCE_NONE || rdma.fence == PRM_FENCE_READS ||
	    pointer.is_inline || raddr.rkey != umr.operand || mkey == NULL ||
	    mkey->kind != SHCA_MKEY_INDIRECT || mkey->is_window || !shca_mkey_transforms(mkey) ||
	    raddr.address != mkey->start)
		return;
	format = shca_bsf_format(qp, mkey, rdma.opcode == PRM_OPCODE_RDMA_WRITE);
	if (format == NULL)
		return;
	group.format = *format;
	if (!measure(&group, mkey, job, pointer.byte_count) ||
	    !is_where_named(qp, &group, mkey, job))
		return;
	group.format.job = *job;
	group.format.job.key = NULL;
	choose_fixed_bits(&group);
	for (size_t i = 0; i < sizeof(group.bytes); i++)
		group.bytes[i] = groups->record[i] & group.fixed_bits[i];
	if (entry->wqebbs == 0)
		groups->rest = 0;
	*entry = group;
}

void
shca_group_record(struct shca_qp *qp, unsigned int wqebbs)
{
	struct shca_groups *groups = qp->ws.groups;
	const struct prm_ctrl ctrl = prm_ctrl_load(qp->sq.wqe);
	const bool is_first = groups->recorded == 0;

	groups->is_recording = false;
	groups->rest = GROUPS_TO_REST;
	if (groups->recorded + wqebbs > SHCA_GROUP_WQEBBS)
		return;
	memcpy(groups->record + (size_t)groups->recorded * PRM_WQEBB_SIZE, qp->sq.wqe,
	       (size_t)wqebbs * PRM_WQEBB_SIZE);
	groups->recorded += wqebbs;
	if (ctrl.opcode == PRM_OPCODE_RDMA_WRITE || ctrl.opcode == PRM_OPCODE_RDMA_READ) {
		if (!is_first && qp->ws.batch.job_count == groups->jobs_before + 1)
			remember(qp, groups);
		return;
	}
	groups->jobs_before = qp->ws.batch.job_count;
	groups->is_recording =
		ctrl.cqe_mode < PRM_CQE_ALWAYS &&
		(is_first ? ctrl.opcode == PRM_OPCODE_UMR && is_whole_umr(qp->sq.wqe) :
			    ctrl.opcode == PRM_OPCODE_SET_PSV);
}
