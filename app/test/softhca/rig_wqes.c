/* SPDX-License-Identifier: BSD-3-Clause */

/* Posts WQEs on the rig's QP, and checks their CQEs. */

#include "rig.h"

struct mlx5sig_sge
rig_sge(const void *memory, uint32_t length)
{
	return (struct mlx5sig_sge){ (uintptr_t)memory, length, rig.key };
}

static void
start_domain(struct rig_mapping *mapping, uint8_t *bsf, enum prm_domain which)
{
	const struct mlx5sig_domain *domain = &mapping->signature.domains[which];
	uint32_t *psv = &mapping->psvs[which];
	uint64_t value;

	if (*psv == 0)
		*psv = rig_command(rig_psv_mailbox(rig.pd));
	if (domain->block_size == 0)
		return;
	value = mlx5sig_bsf_start_blocks(bsf, which, domain, *psv, RIG_APP_TAG, RIG_REF_TAG);
	if (!mapping->keeps_psvs)
		mlx5sig_wqe_set_psv(&rig.sq, (struct mlx5sig_wqe_flags){ PRM_FENCE_SMALL }, *psv,
				    value);
}

static bool
has_big_endian_tweak(void)
{
	const char *model = rig.options.model;

	return model == NULL || strcmp(model, "soft") == 0 || strcmp(model, "bf3") == 0;
}

uint8_t *
rig_map(struct rig_mapping *mapping)
{
	const struct mlx5sig_domain *domains = mapping->signature.domains;
	const bool signs = mlx5sig_domain_is_signed(&domains[PRM_DOMAIN_WIRE]) ||
			   mlx5sig_domain_is_signed(&domains[PRM_DOMAIN_MEMORY]);
	const bool encrypts = mapping->unit != 0;
	struct mlx5sig_umr umr = {
		.mask = PRM_UMR_LENGTH | PRM_UMR_FREE | PRM_UMR_SIGERR_COUNT,
		.context.expected_sigerr_count = mapping->errors + 1,
		.layout = mapping->layout,
	};
	uint8_t *bsfs[2] = { NULL };

	if (mapping->mkey == 0)
		mapping->mkey = rig_command(rig_mkey_mailbox(signs, encrypts)) << PRM_KEY_TAG_BITS;
	umr.mkey = mapping->mkey;
	mlx5sig_wqe_umr(&rig.sq, RIG_QUIET, &umr, signs + encrypts, bsfs);
	if (signs) {
		mlx5sig_bsf_build_signature(bsfs[0], &mapping->signature, encrypts);
		start_domain(mapping, bsfs[0], PRM_DOMAIN_MEMORY);
		start_domain(mapping, bsfs[0], PRM_DOMAIN_WIRE);
	}
	if (encrypts) {
		if (mapping->dek == 0)
			mapping->dek = rig_command(rig_dek_mailbox(PRM_PURPOSE_XTS, rig.pd));
		mlx5sig_bsf_build_cipher(bsfs[signs], mapping->order, mapping->unit, mapping->dek,
					 RIG_KEYTAG, signs);
		mlx5sig_bsf_set_tweak(bsfs[signs], RIG_TWEAK, 0, has_big_endian_tweak());
	}
	return bsfs[0];
}

void
rig_read(uint32_t rkey, uint64_t address, struct mlx5sig_sge to)
{
	mlx5sig_wqe_rdma(&rig.sq, RIG_SIGNALLED, PRM_OPCODE_RDMA_READ, rkey, address, &to, 1);
}

void
rig_write(uint32_t rkey, uint64_t address, struct mlx5sig_sge from)
{
	mlx5sig_wqe_rdma(&rig.sq, RIG_SIGNALLED, PRM_OPCODE_RDMA_WRITE, rkey, address, &from, 1);
}

void
rig_doorbell(uint32_t uar)
{
	uint8_t ctrl[prm_ctrl_size];
	uint64_t value;

	/* A test may have spoiled the QP number in the WQE. */
	memcpy(ctrl, rig.sq.last_wqe, sizeof(ctrl));
	PRM_SET(prm_ctrl, ctrl, qpn, rig.sq.qpn);
	memcpy(&value, ctrl, sizeof(value));
	rig.before = rig.data;
	rig.reason[0] = '\0';
	mlx5sig_cq_acknowledge(&rig.cq);
	rig.rings.sq_record[PRM_QP_RECORD_SEND] = htobe32(rig.sq.head & UINT16_MAX);
	softhca_doorbell(rig.hca, uar, value);
}

const uint8_t *
rig_cqe(enum prm_cqe_opcode opcode)
{
	const uint8_t *cqe = mlx5sig_cq_next(&rig.cq);

	assert_non_null(cqe);
	if (PRM_GET(prm_cqe, cqe, opcode) != opcode)
		fail_msg("a CQE of kind %u, not %u; the reason is \"%s\"", prm_cqe_load(cqe).opcode,
			 opcode, rig.reason);
	assert_int_equal(PRM_GET(prm_cqe, cqe, qpn), rig.sq.qpn);
	return cqe;
}

void
rig_run(void)
{
	const struct prm_ctrl last = prm_ctrl_load(rig.sq.last_wqe);
	struct prm_cqe cqe;

	rig_doorbell(rig.uar);
	cqe = prm_cqe_load(rig_cqe(PRM_CQE_REQUESTER));
	assert_int_equal(cqe.wqe_index, last.wqe_index);
	assert_int_equal(cqe.wqe_opcode, last.opcode);
	assert_null(mlx5sig_cq_next(&rig.cq));
}

void
rig_run_refused(enum prm_syndrome syndrome, const char *words)
{
	const uint8_t *cqe;
	unsigned int got;

	rig_doorbell(rig.uar);
	rig_assert_reason(words);
	got = PRM_GET(prm_error_cqe, rig_cqe(PRM_CQE_REQUESTER_ERROR), syndrome);
	if (got != syndrome)
		fail_msg("syndrome 0x%x, not 0x%x, for %s", got, syndrome, rig.reason);
	while ((cqe = mlx5sig_cq_next(&rig.cq)) != NULL)
		assert_int_equal(PRM_GET(prm_error_cqe, cqe, syndrome), PRM_SYNDROME_FLUSHED);
	assert_memory_equal(&rig.data, &rig.before, sizeof(rig.data));
	assert_int_equal(rig_qp_state(), PRM_QP_ERROR);
	rig_reset();
	rig_connect();
}

void
rig_assert_written(const uint8_t *at, const uint8_t *expected, size_t length)
{
	memcpy((uint8_t *)&rig.before + (at - (const uint8_t *)&rig.data), expected, length);
	assert_memory_equal(&rig.data, &rig.before, sizeof(rig.data));
}
