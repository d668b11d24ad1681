/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * NVMe's 16-byte fields, which no public WQE layout has. The adapter computes each guard as one of
 * its little-endian CRCs. When the group completes, the driver makes the field of it, or compares.
 *
 *   NVME32   guard (4)   application tag (2)   storage tag (2)   reference tag (8)
 *   NVME64   guard (8)   application tag (2)   reference tag (6)
 */

#include "passes/passes.h"

#define NVME64_REF_MASK (UINT64_MAX >> 16)

struct field {
	uint64_t guard;
	uint64_t ref_tag;
	uint16_t app_tag;
};

static bool
is_nvme64(const struct mlx5sig_format *format)
{
	return format->wide_guard_size == sizeof(uint64_t);
}

static uint64_t
ref_mask(const struct mlx5sig_format *format)
{
	return is_nvme64(format) ? NVME64_REF_MASK : UINT64_MAX;
}

static struct field
parse(const struct mlx5sig_format *format, const uint64_t words[2])
{
	const uint64_t high = be64toh(words[0]), low = be64toh(words[1]);

	if (is_nvme64(format))
		return (struct field){ high, low & NVME64_REF_MASK, low >> 48 };
	return (struct field){ high >> 32, low, high >> 16 };
}

static void
serialize(const struct mlx5sig_format *format, struct field field, uint64_t words[2])
{
	if (is_nvme64(format)) {
		words[0] = htobe64(field.guard);
		words[1] = htobe64((uint64_t)field.app_tag << 48 | field.ref_tag);
	} else {
		words[0] = htobe64(field.guard << 32 | (uint32_t)field.app_tag << 16);
		words[1] = htobe64(field.ref_tag);
	}
}

/* The field that a block should have, given the bytes that start with the adapter's CRC. */
static struct field
field_due(const struct mlx5sig_format *format, const struct rte_pmd_mlx5sig_side *tags,
	  uint32_t block, const void *computed)
{
	const uint64_t first = (uint64_t)tags->ref_tag_high << 32 | tags->ref_tag;
	uint64_t crc;

	memcpy(&crc, computed, sizeof(crc));
	crc = is_nvme64(format) ? le64toh(crc) : (uint32_t)le64toh(crc);
	return (struct field){
		.guard = crc ^ format->padding_crc,
		.ref_tag = (first + (format->signature.ref_counts ? block : 0)) & ref_mask(format),
		.app_tag = tags->app_tag,
	};
}

static void
copy_field(const struct mlx5sig_wide_fields *wide, uint32_t nth, uint64_t words[2], bool stores)
{
	uint8_t *copy = (uint8_t *)words;

	for (const struct mlx5sig_sge *part = wide->parts; part < wide->parts + wide->part_count;
	     copy += part++->length) {
		uint8_t *bytes = (uint8_t *)(uintptr_t)part->address + (size_t)nth * wide->stride;

		/* A copy of a constant length is two instructions. */
		if (likely(part->length == MLX5SIG_WIDE_FIELD_SIZE))
			memcpy(stores ? bytes : copy, stores ? copy : bytes,
			       MLX5SIG_WIDE_FIELD_SIZE);
		else
			memcpy(stores ? bytes : copy, stores ? copy : bytes, part->length);
	}
}

static bool
escapes(const struct mlx5sig_format *format, struct field stored)
{
	return format->signature.escape != PRM_ESCAPE_NONE && stored.app_tag == UINT16_MAX &&
	       (format->signature.escape == PRM_ESCAPE_APP || stored.ref_tag == ref_mask(format));
}

static struct rte_pmd_mlx5sig_error
compare(const struct mlx5sig_wqe_template *tmpl, uint32_t block, struct field stored,
	struct field due)
{
	const struct mlx5sig_format *format = &tmpl->formats[MLX5SIG_SOURCE];
	const uint8_t checked = escapes(format, stored) ? 0 : tmpl->check_mask;

	if ((checked & RTE_PMD_MLX5SIG_MASK_GUARD) && stored.guard != due.guard)
		return (struct rte_pmd_mlx5sig_error){ block, stored.guard, due.guard,
						       RTE_PMD_MLX5SIG_FIELD_GUARD };
	if ((checked & RTE_PMD_MLX5SIG_MASK_APP_TAG) &&
	    ((stored.app_tag ^ due.app_tag) & format->signature.app_mask) != 0)
		return (struct rte_pmd_mlx5sig_error){ block, stored.app_tag, due.app_tag,
						       RTE_PMD_MLX5SIG_FIELD_APP_TAG };
	if ((checked & RTE_PMD_MLX5SIG_MASK_REF_TAG) && stored.ref_tag != due.ref_tag)
		return (struct rte_pmd_mlx5sig_error){ block, stored.ref_tag, due.ref_tag,
						       RTE_PMD_MLX5SIG_FIELD_REF_TAG };
	return (struct rte_pmd_mlx5sig_error){ 0 };
}

/* Checks a group's fields, or makes them of the adapter's guards. */
static void
finish_fields(struct mlx5sig_queue *queue, uint32_t slot)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);
	const uint32_t index = mlx5sig_queue_slot_op(queue, slot);
	const struct mlx5sig_wide_fields *wide = &qp->passes->wide[slot];
	const struct mlx5sig_wqe_template *tmpl =
		&mlx5sig_binding_of(queue, queue->ops[index])->tmpl;
	const struct mlx5sig_format *format = &tmpl->formats[wide->side];
	struct rte_pmd_mlx5sig_op *values = mlx5sig_op_values(queue->ops[index], tmpl);

	for (uint32_t nth = 0, block = wide->first_block; nth < wide->blocks; nth++, block++) {
		uint64_t words[2] = { 0 };

		copy_field(wide, nth, words, false);
		if (wide->side == MLX5SIG_DESTINATION) {
			serialize(format, field_due(format, &values->dst, block, words), words);
			copy_field(wide, nth, words, true);
		} else if (queue->statuses[index] == MLX5SIG_SUCCEEDED) {
			values->error =
				compare(tmpl, block, parse(format, words),
					field_due(format, &values->src, block,
						  mlx5sig_pass_memory(qp)->guards[slot][nth]));
			if (values->error.field == RTE_PMD_MLX5SIG_FIELD_NONE)
				continue;
			queue->statuses[index] = MLX5SIG_CHECK_FAILED;
			queue->stats.signature_errors++;
		}
	}
}

void
mlx5sig_wide_completed(struct mlx5sig_queue *queue, uint32_t slot, uint32_t byte_count __rte_unused)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);

	if (likely(!(qp->wide_slots & RTE_BIT64(slot))))
		return;
	qp->wide_slots &= ~RTE_BIT64(slot);
	mlx5sig_queue_access_buffers(queue, slot, finish_fields);
}

bool
mlx5sig_wide_fields_claim(const struct mlx5sig_crypto_qp *qp, struct mlx5sig_hull memory,
			  bool is_written)
{
	for (uint64_t slots = qp->wide_slots; slots != 0; slots &= slots - 1) {
		const struct mlx5sig_wide_fields *wide = &qp->passes->wide[rte_bsf64(slots)];

		if (mlx5sig_hulls_meet(wide->hull, memory) &&
		    (is_written || wide->side == MLX5SIG_DESTINATION))
			return true;
	}
	return false;
}
