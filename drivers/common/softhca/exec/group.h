/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Groups that need no decoding. A PMD's op is a group of WQEs: a UMR, its SET_PSVs and an RDMA
 * through that mkey. Once a group has become a single job, the QP remembers its bytes and that job.
 * A later group with the same bytes, but for its keys, addresses, tags and tweak, decodes to the
 * same job. Its WQEs still take effect one by one, after the checks that their handlers make. If
 * one fails, it is left for its handler to refuse.
 */

#ifndef SHCA_EXEC_GROUP_H
#define SHCA_EXEC_GROUP_H

#include "exec/psv.h"
#include "exec/umr.h"
#include "mem/transform.h"

/* Offsets into a group, and into its RDMA. */
#define SHCA_GROUP_MKC ((size_t)prm_ctrl_size + prm_umr_ctrl_size)
#define SHCA_GROUP_BSF ((size_t)PRM_UMR_HEADER_SIZE + PRM_WQEBB_SIZE)
#define SHCA_RDMA_RADDR ((size_t)prm_ctrl_size)
#define SHCA_RDMA_DATA (SHCA_RDMA_RADDR + prm_raddr_size)
#define SHCA_GROUP_MIN_WQEBBS 5

/* After each WQE that has succeeded while groups->is_recording. */
void shca_group_record(struct shca_qp *qp, unsigned int wqebbs);

/* Where a group would be, by its length, its entries' shape and its first BSF's selectors. */
static SPECIALIZED struct shca_group *
shca_group_entry(struct shca_groups *groups, const uint8_t *wqes)
{
	const uint32_t length = PRM_GET(prm_mkc, wqes + SHCA_GROUP_MKC, length);
	uint32_t second_entry, bsf;

	memcpy(&second_entry, wqes + PRM_UMR_HEADER_SIZE + PRM_DS_SIZE, sizeof(second_entry));
	memcpy(&bsf, wqes + SHCA_GROUP_BSF, sizeof(bsf));
	return &groups->by_hash[(length + second_entry + bsf) * SHCA_HASH_FACTOR >>
				(32 - SHCA_LOG_GROUPS)];
}

static SPECIALIZED bool
shca_group_matches(const struct shca_group *group, const uint8_t *wqes, uint16_t index)
{
	const shca_chunk *bits = (const shca_chunk *)group->fixed_bits;
	const shca_chunk *bytes = (const shca_chunk *)group->bytes;
	uint16_t misnumbered = PRM_GET(prm_ctrl, wqes, wqe_index) ^ index;
	shca_chunk differences = { 0 };
	size_t i;

	/* Every UMR here has four WQEBBs, whose first two end in fields that it does not use. */
#pragma GCC unroll 8
	for (i = 0; i < 8; i++)
		if (i != 1 && i != 3)
			differences |= (((const shca_chunk *)wqes)[i] & bits[i]) ^ bytes[i];
	for (; i < 2 * (size_t)group->wqebbs; i += 2) {
		differences |= (((const shca_chunk *)wqes)[i] & bits[i]) ^ bytes[i];
		differences |= (((const shca_chunk *)wqes)[i + 1] & bits[i + 1]) ^ bytes[i + 1];
	}
	for (i = group->umr_wqebbs; i < group->wqebbs; i++)
		misnumbered |=
			PRM_GET(prm_ctrl, wqes + i * PRM_WQEBB_SIZE, wqe_index) ^ (index + i);
	return misnumbered == 0 && shca_chunk_is_zero(&differences);
}

/* The memory that a data segment or an mkey's entry names, which must be a direct mkey's. */
static SPECIALIZED bool
shca_group_resolve(const struct shca_access *access, const struct shca_mkey **mkey,
		   const uint8_t *segment, uint64_t length, uint8_t **memory)
{
	/* Strided entries and data segments have these two where a KLM has them. */
	const uint32_t key = PRM_GET(prm_klm, segment, mkey);
	uint64_t offset;

	if (*mkey == NULL || (*mkey)->key != key)
		*mkey = shca_mkey_find_inner(access, key);
	if (UNLIKELY(*mkey == NULL || (*mkey)->kind != SHCA_MKEY_DIRECT))
		return false;
	offset = PRM_GET(prm_klm, segment, address) - (*mkey)->start;
	*memory = (*mkey)->memory + offset;
	return shca_mkey_check_range(access, *mkey, offset, length);
}

/* Where the job's two sides lie. */
struct shca_group_memory {
	uint8_t *local; /* NULL for the null key */
	uint8_t *data;
	uint8_t *fields;
};

/* remote is the RDMA's access to the mkey. The RDMA is in qp->sq.wqe. */
static SPECIALIZED bool
shca_group_find_memory(const struct shca_access *remote, const struct shca_group *group,
		       const struct shca_mkey *mkey, struct shca_group_memory *memory)
{
	const uint8_t *pointer = remote->qp->sq.wqe + SHCA_RDMA_DATA;
	const struct shca_mkey *local_mkey = NULL, *inner = NULL;
	struct shca_access local = *remote;

	local.right = shca_access_writes(remote) ? PRM_UMR_LOCAL_READ : PRM_UMR_LOCAL_WRITE;
	if (shca_access_writes(&local) && group->drops_output) {
		local_mkey = shca_mkey_find_inner(&local, PRM_GET(prm_data, pointer, lkey));
		memory->local = NULL;
		if (UNLIKELY(local_mkey == NULL || local_mkey->kind != SHCA_MKEY_NULL ||
			     !shca_mkey_check_range(&local, local_mkey,
						    PRM_GET(prm_data, pointer, address) -
							    local_mkey->start,
						    group->local_length)))
			return false;
	} else if (UNLIKELY(!shca_group_resolve(&local, &local_mkey, pointer, group->local_length,
						&memory->local))) {
		return false;
	}
	if (UNLIKELY(!shca_group_resolve(remote, &inner, mkey->entries[group->fields_length != 0],
					 group->data_length, &memory->data)))
		return false;
	memory->fields = memory->data + group->format.job.block_size;
	return group->fields_length == 0 ||
	       shca_group_resolve(remote, &inner, mkey->entries[2], group->fields_length,
				  &memory->fields);
}

static SPECIALIZED bool
shca_group_repeat_rdma(struct shca_qp *qp, const struct shca_group *group, struct shca_mkey *mkey,
		       bool writes)
{
	const struct shca_access access = {
		.qp = qp,
		.owner = qp,
		.right = writes ? PRM_UMR_REMOTE_WRITE : PRM_UMR_REMOTE_READ,
		.pd = qp->context.pd,
		.cq = qp->recv_cq,
	};
	const uint32_t rkey = PRM_GET(prm_raddr, qp->sq.wqe + SHCA_RDMA_RADDR, rkey);
	const struct shca_block_job *tmpl = &group->format.job;
	const struct shca_blocks *mapped = writes ? &tmpl->dst : &tmpl->src;
	const struct shca_pass pass = { tmpl };
	struct shca_group_memory memory;
	struct shca_transform transform;
	struct shca_block_job *job;

	/* The bytes were decoded for an indirect mkey with this start, which used them so. */
	if (UNLIKELY(mkey->kind != SHCA_MKEY_INDIRECT || mkey->start != group->address ||
		     shca_bsf_use(mkey, writes) != group->format.use))
		return false;
	if (UNLIKELY(!(qp->remote_rights & access.right) ||
		     !shca_mkey_may_use(&access, mkey, rkey, access.right) ||
		     !shca_bsf_bind(&access, mkey, &group->format, &transform) ||
		     (group->format.unit != 0 &&
		      !shca_check_tweak(qp, &transform, group->cipher_length)) ||
		     !shca_group_find_memory(&access, group, mkey, &memory)))
		return false;
	if (memory.local != NULL)
		shca_touch(memory.local, group->local_length, !writes);
	if (group->fields_length == 0) {
		shca_touch(memory.data, group->data_length, writes);
	} else {
		shca_touch_strided(memory.data, tmpl->block_size, mapped->data_stride, tmpl->blocks,
				   writes);
		shca_touch_strided(memory.fields, shca_sig_field_size(mapped->sig.kind),
				   mapped->field_stride, tmpl->blocks, writes);
	}
	job = shca_job_begin(qp, &transform, &pass);
	(writes ? &job->dst : &job->src)->data = memory.data;
	(writes ? &job->dst : &job->src)->fields = memory.fields;
	if (memory.local != NULL) {
		(writes ? &job->src : &job->dst)->data = memory.local;
		(writes ? &job->src : &job->dst)->fields = memory.local + tmpl->block_size;
	}
	shca_job_queue(qp, &transform, &pass, true);
	return true;
}

/*
 * Executes the group at wqes, which matches. The RDMA is then the current WQE, and is done but for
 * its completion. After a failure the current WQE is the first that has had no effect.
 */
static SPECIALIZED bool
shca_group_repeat(struct shca_qp *qp, const struct shca_group *group, const uint8_t *wqes)
{
	const struct prm_umr_ctrl umr = {
		.is_inline = true,
		.translation_octowords = PRM_ENTRY_ALIGN,
		.bsf_octowords =
			group->umr_wqebbs == SHCA_GROUP_MIN_WQEBBS ? 2 * PRM_BSF_DS : PRM_BSF_DS,
		.mask = PRM_UMR_LENGTH | (group->umr_mask & SHCA_UMR_USUAL_BITS),
	};
	const uint8_t *const rdma = wqes + (size_t)(group->wqebbs - 1) * PRM_WQEBB_SIZE;
	const uint32_t key = PRM_GET(prm_ctrl, wqes, operand);
	struct shca_mkey *mkey = shca_find(qp->hca, SHCA_MKEY, key >> PRM_KEY_TAG_BITS);

	if (UNLIKELY(!shca_umr_may_change(qp, mkey, key, &umr) || mkey->is_window))
		return false;
	qp->sq.serial++;
	shca_umr_commit(qp, mkey, &umr, wqes);
	qp->sq.consumer += group->umr_wqebbs;
	for (wqes += (size_t)group->umr_wqebbs * PRM_WQEBB_SIZE; wqes < rdma;
	     wqes += PRM_WQEBB_SIZE, qp->sq.consumer++) {
		qp->sq.serial++;
		if (UNLIKELY(!shca_psv_set(qp, wqes + prm_ctrl_size)))
			return false;
	}
	/* Only groups whose RDMA has a fence are remembered. */
	qp->sq.fenced_upto = qp->sq.serial++;
	qp->sq.byte_count = group->local_length;
	shca_copy_wqebbs(qp->sq.wqe, rdma, 1);
	return group->format.to_memory ? shca_group_repeat_rdma(qp, group, mkey, true) :
					 shca_group_repeat_rdma(qp, group, mkey, false);
}

#endif
