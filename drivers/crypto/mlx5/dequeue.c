/* SPDX-License-Identifier: BSD-3-Clause */

/* The dequeue path: what the adapter's error CQEs mean for an op, and the op's final status. */

#include "gcm.h"
#include "peer/remote.h"

/* Extracts the guard or a tag from a signature field, which the CQE gives as two words. */
static uint64_t
field_value(const struct mlx5sig_domain *signature, enum rte_pmd_mlx5sig_field field, uint32_t high,
	    uint32_t low)
{
	if (signature->crc == PRM_FORMAT_CRC64)
		return rte_bswap64((uint64_t)high << 32 | low);
	if (signature->crc != 0)
		return signature->crc == PRM_FORMAT_CRC32C ? rte_bswap32(high) : high;
	if (field == RTE_PMD_MLX5SIG_FIELD_REF_TAG)
		return low;
	return field == RTE_PMD_MLX5SIG_FIELD_GUARD ? high >> 16 : high & UINT16_MAX;
}

void
mlx5sig_describe_fault(struct rte_pmd_mlx5sig_error *error, const struct mlx5sig_format *format,
		       uint32_t block_size, uint32_t data_before,
		       const struct prm_sig_error_cqe *cqe)
{
	if (cqe->syndrome & PRM_SIG_BAD_GUARD || format->signature.guard == 0)
		error->field = RTE_PMD_MLX5SIG_FIELD_GUARD;
	else if (cqe->syndrome & PRM_SIG_BAD_APP_TAG)
		error->field = RTE_PMD_MLX5SIG_FIELD_APP_TAG;
	else
		error->field = RTE_PMD_MLX5SIG_FIELD_REF_TAG;
	if (block_size != 0)
		error->block = data_before / block_size +
			       cqe->offset / (format->signature.block_size + format->field_size);
	error->stored =
		field_value(&format->signature, error->field, cqe->stored_high, cqe->stored_low);
	error->computed = field_value(&format->signature, error->field, cqe->computed_high,
				      cqe->computed_low);
}

static struct mlx5sig_transform_mkey *
find_mkey(struct mlx5sig_crypto_slot *slot, uint32_t key)
{
	for (size_t i = 0; i < RTE_DIM(slot->mkeys); i++)
		if (slot->mkeys[i].object.handle != NULL &&
		    (slot->mkeys[i].object.number ^ key) >> PRM_KEY_TAG_BITS == 0)
			return &slot->mkeys[i];
	return NULL;
}

/* Finds the slot whose mkey the CQE names, and reports its op's first failed check. */
void
mlx5sig_crypto_signature_error(struct mlx5sig_queue *queue, const struct prm_sig_error_cqe *cqe)
{
	if (mlx5sig_bound_signature_error(mlx5sig_crypto_qp_of(queue), cqe))
		return;
	/* From the oldest group on, which is the likeliest. */
	for (uint32_t i = 0; i <= queue->slot_mask; i++) {
		const uint32_t number = (queue->group_head + i) & queue->slot_mask;
		struct mlx5sig_crypto_slot *slot = &mlx5sig_crypto_qp_of(queue)->slots[number];
		struct mlx5sig_transform_mkey *mkey = find_mkey(slot, cqe->mkey);
		const uint32_t index = mlx5sig_queue_slot_op(queue, number);

		if (mkey == NULL)
			continue;
		mkey->error_count = !mkey->error_count;
		if (mlx5sig_queue_slot_in_flight(queue, number) &&
		    queue->statuses[index] == MLX5SIG_SUCCEEDED) {
			struct rte_crypto_op *op = queue->ops[index];
			const struct mlx5sig_wqe_template *tmpl =
				&mlx5sig_binding_of(queue, op)->tmpl;

			queue->statuses[index] = MLX5SIG_CHECK_FAILED;
			mlx5sig_describe_fault(
				&mlx5sig_op_values(op, tmpl)->error, &tmpl->formats[MLX5SIG_SOURCE],
				tmpl->has_blocks ? tmpl->unit_size : 0, slot->data_before, cqe);
		}
		return;
	}
}

/* A card's syndromes for a wrong GCM tag are not public, so the self-test learns them. */
enum mlx5sig_status
mlx5sig_crypto_cqe_to_status(struct mlx5sig_queue *queue, uint32_t slot,
			     const struct prm_error_cqe *cqe)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);
	const struct mlx5sig_binding *binding =
		mlx5sig_binding_of(queue, queue->ops[mlx5sig_queue_slot_op(queue, slot)]);
	const uint64_t syndromes =
		PRM_GET(prm_gcm_metadata, mlx5sig_mmo_metadata(&qp->pool, slot), syndrome) << 32 |
		cqe->hardware_syndrome << 16 | cqe->vendor_syndrome << 8 | cqe->syndrome;

	if (cqe->wqe_opcode != PRM_OPCODE_MMO)
		return MLX5SIG_FAILED;
	if (binding->encrypts) {
		if (queue->is_self_test)
			qp->crypto->refuses_gcm_encryption = true;
		return MLX5SIG_FAILED;
	}
	if (qp->learns_wrong_tag)
		qp->crypto->wrong_tag = syndromes;
	if (syndromes != qp->crypto->wrong_tag)
		return MLX5SIG_FAILED;
	if (!queue->is_self_test && !qp->crypto->refuses_gcm_encryption &&
	    queue->hooks != &mlx5sig_remote_hooks)
		mlx5sig_become_wary(qp);
	return MLX5SIG_CHECK_FAILED;
}

static __rte_cold void
clear_results(struct rte_crypto_op *op)
{
	const uint32_t offset =
		mlx5sig_op_has_session(op) ? mlx5sig_session_of(op)->conf.op_offset : 0;
	struct rte_pmd_mlx5sig_op *values =
		rte_crypto_op_ctod_offset(op, struct rte_pmd_mlx5sig_op *, offset);

	if (offset == 0 || !mlx5sig_op_has_values(op, offset, MLX5SIG_LOCAL_OP_SIZE))
		return;
	values->produced = 0;
	values->error = (struct rte_pmd_mlx5sig_error){ 0 };
}

static __rte_always_inline void
finish_op(void *generic, enum mlx5sig_status status)
{
	struct rte_crypto_op *op = generic;

	if (status == MLX5SIG_SUCCEEDED) {
		op->status = RTE_CRYPTO_OP_STATUS_SUCCESS;
	} else if (status == MLX5SIG_CHECK_FAILED) {
		op->status = RTE_CRYPTO_OP_STATUS_AUTH_FAILED;
	} else {
		if (status == MLX5SIG_BAD_SESSION)
			op->status = RTE_CRYPTO_OP_STATUS_INVALID_SESSION;
		else if (status == MLX5SIG_REFUSED)
			op->status = RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
		else
			op->status = RTE_CRYPTO_OP_STATUS_ERROR;
		clear_results(op);
	}
}

uint16_t
mlx5sig_dequeue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count)
{
	return mlx5sig_queue_dequeue(qp, (void **)ops, count, finish_op);
}
