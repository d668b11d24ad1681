/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What an mkey's BSFs do to a transfer, in two steps. The format is decoded from their bytes, and
 * the QP keeps it. Binding finds and checks the objects that they name, and is done every time.
 *
 * Such an mkey has two domains, as in mlx5dv_wr_set_mkey_sig_block(3): "memory" is the bytes as
 * they lie in the host, and "wire" the bytes as an RDMA carries them, even within one adapter.
 */

#ifndef SHCA_MEM_BSF_H
#define SHCA_MEM_BSF_H

#include "mem/keys.h"

/* What an mkey's BSFs do to one range, in the direction of the access. */
struct shca_transform {
	const struct shca_format *format; /* NULL if the mkey does not transform */
	struct shca_check check; /* its mkey and first_block are set even without a PSV */
	const struct shca_key *key;
	struct shca_psv *message_psv;
	/* Set by range.h. */
	uint64_t first_unit;
	uint32_t blocks; /* for the format's job */
	uint32_t cipher_length; /* the bytes that are cut into data units, or just copied */
	bool has_tail; /* a short data unit follows, or a block whose field the wire stops short of
			*/
	bool starts_message;
	bool ends_message;
};

/* Finds the format among the QP's, or decodes it there, and sets the hint. NULL if it is refused.
 */
const struct shca_format *shca_bsf_decode(struct shca_qp *qp, const struct shca_mkey *mkey,
					  bool to_memory, uint8_t *hint);

/* All that decoding takes from outside the BSFs' bytes. Not 0 for an mkey that transforms. */
static SPECIALIZED uint32_t
shca_bsf_use(const struct shca_mkey *mkey, bool to_memory)
{
	return (mkey->flags & PRM_UMR_BSF_ENABLE) | mkey->bsf_octowords << 2 |
	       mkey->crypto_enabled << 1 | to_memory;
}

static SPECIALIZED bool
shca_format_suits(const struct shca_format *format, const struct shca_mkey *mkey, bool to_memory)
{
	shca_chunk differences = { 0 };

#pragma GCC unroll 4
	for (size_t i = 0; i < sizeof(mkey->bsf) / sizeof(shca_chunk); i++)
		differences |= (((const shca_chunk *)mkey->bsf)[i] &
				((const shca_chunk *)format->fixed_bits)[i]) ^
			       ((const shca_chunk *)format->bytes)[i];
	return format->use == shca_bsf_use(mkey, to_memory) && shca_chunk_is_zero(&differences);
}

static SPECIALIZED const struct shca_format *
shca_bsf_format(struct shca_qp *qp, const struct shca_mkey *mkey, bool to_memory)
{
	struct shca_formats *formats = &qp->ws.formats;
	uint32_t first, second, hash;
	const struct shca_format *format;

	/* Each BSF's first word has its selectors, masks or direction. */
	memcpy(&first, mkey->bsf, sizeof(first));
	memcpy(&second, mkey->bsf + PRM_BSF_SIZE, sizeof(second));
	hash = (first + 2 * second + to_memory) * SHCA_HASH_FACTOR >> (32 - SHCA_LOG_FORMAT_HINTS);
	format = &formats->entries[formats->hints[hash]];
	if (LIKELY(shca_format_suits(format, mkey, to_memory)))
		return format;
	return shca_bsf_decode(qp, mkey, to_memory, &formats->hints[hash]);
}

/* The size of the fields that the cipher covers along with the data. */
static inline uint32_t
shca_encrypted_field_size(const struct shca_format *format)
{
	if (format->order == PRM_ORDER_WIRE_WITH_FIELDS)
		return format->wire_stride - format->block_size;
	if (format->order == PRM_ORDER_MEMORY_WITH_FIELDS)
		return format->memory_stride - format->block_size;
	return 0;
}

/* Gives a job the strides of blocks that lie side by side, each followed by its field. */
static inline void
shca_job_pack(struct shca_block_job *job)
{
	job->src.data_stride = job->src.field_stride =
		job->block_size + shca_sig_field_size(job->src.sig.kind);
	job->dst.data_stride = job->dst.field_stride =
		job->block_size + shca_sig_field_size(job->dst.sig.kind);
}

/* The first data unit's tweak. Half 0 is the low one. */
static SPECIALIZED uint64_t
shca_bsf_tweak(const struct softhca *hca, const struct shca_transform *transform, size_t half)
{
	uint64_t halves[2];

	memcpy(halves,
	       transform->check.mkey->bsf + transform->format->cipher_at +
		       PRM_OFFSET(prm_crypto_bsf, tweak),
	       sizeof(halves));
	return hca->tweak_is_big_endian ? be64toh(halves[!half]) : le64toh(halves[half]);
}

static SPECIALIZED struct shca_psv *
shca_bsf_bind_psv(const struct shca_access *access, uint32_t index)
{
	struct shca_psv *psv = shca_psv_check(access->qp, access->pd, index);

	if (psv == NULL || !shca_is_unfenced(access->qp, &psv->change))
		return psv;
	shca_note_failure(access->qp, "PSV 0x%x is used after its SET_PSV without a small fence",
			  index);
	return NULL;
}

static SPECIALIZED bool
shca_bsf_bind_dek(const struct shca_access *access, const uint8_t *bsf,
		  struct shca_transform *transform)
{
	const struct shca_dek *dek = shca_dek_check(
		access->qp, access->pd, PRM_GET(prm_crypto_bsf, bsf, dek), PRM_PURPOSE_XTS);

	if (UNLIKELY(dek == NULL))
		return false;
	if (dek->has_keytag && dek->keytag != PRM_GET(prm_crypto_bsf, bsf, keytag))
		return SHCA_REFUSE(access->qp, "the BSF's key tag is not that of DEK 0x%x",
				   dek->object.number);
	transform->key = dek->key;
	return true;
}

static SPECIALIZED bool
shca_bsf_bind_message(const struct shca_access *access, const uint8_t *bsf,
		      struct shca_transform *transform)
{
	const struct shca_format *format = transform->format;

	/* NVIDIA's SPDK names the two forms that a card has, and both read the mkey. */
	if (format->unit != 0 &&
	    (format->to_memory || PRM_GET(prm_crypto_bsf, bsf + format->cipher_at, raw_size) !=
					  PRM_GET(prm_sig_bsf, bsf, raw_size)))
		return SHCA_REFUSE(
			access->qp,
			"an mkey with a cipher and a transaction signature can only be read, and both BSFs must give its payload's size");
	transform->message_psv = shca_bsf_bind_psv(
		access, format->message.in_memory ? PRM_GET(prm_sig_bsf, bsf, mem_message_psv) :
						    PRM_GET(prm_sig_bsf, bsf, wire_message_psv));
	return transform->message_psv != NULL;
}

/* Sets the transform up for a range at offset 0, but for a transaction signature's PSV. */
static SPECIALIZED bool
shca_bsf_bind(const struct shca_access *access, struct shca_mkey *mkey,
	      const struct shca_format *format, struct shca_transform *transform)
{
	const bool to_memory = format->to_memory;
	struct shca_psv *memory_psv = NULL, *wire_psv = NULL;
	const uint8_t *bsf = mkey->bsf;

	if (UNLIKELY(format->signs_memory &&
		     (memory_psv = shca_bsf_bind_psv(access, PRM_GET(prm_sig_bsf, bsf, mem_psv))) ==
			     NULL))
		return false;
	if (UNLIKELY(format->signs_wire &&
		     (wire_psv = shca_bsf_bind_psv(access, PRM_GET(prm_sig_bsf, bsf, wire_psv))) ==
			     NULL))
		return false;
	transform->format = format;
	transform->check.psv = to_memory ? wire_psv : memory_psv;
	transform->check.mkey = mkey;
	transform->check.cq = access->cq;
	transform->check.stride = to_memory ? format->wire_stride : format->memory_stride;
	transform->check.qpn = access->owner->object.number;
	transform->check.domain = to_memory ? PRM_DOMAIN_WIRE : PRM_DOMAIN_MEMORY;
	transform->check.first_block = 0;
	transform->key = NULL;
	transform->first_unit = 0;
	return format->unit == 0 || shca_bsf_bind_dek(access, bsf + format->cipher_at, transform);
}

#endif
