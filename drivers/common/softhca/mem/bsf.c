/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Decodes an mkey's BSFs (byte stream formats), which give the signatures of its memory and wire
 * domains and its cipher. Where a card's behaviour is not published, the BSF is refused.
 */

#include "mem/transform.h"

static inline struct shca_psv *
find_psv(const struct shca_access *access, uint32_t index)
{
	struct shca_psv *psv = shca_psv_check(access->qp, access->pd, index);

	if (psv == NULL || !shca_is_unfenced(access->qp, &psv->change))
		return psv;
	shca_note_failure(access->qp, "PSV 0x%x is used after its SET_PSV without a small fence",
			  index);
	return NULL;
}

static inline bool
read_dif(struct shca_qp *qp, const uint8_t *section, struct shca_sig *sig)
{
	const struct prm_dif dif = prm_dif_load(section);

	if ((dif.guard != PRM_GUARD_CRC && dif.guard != PRM_GUARD_IP) || !dif.each_block ||
	    dif.escape > PRM_ESCAPE_APP_REF)
		return SHCA_REFUSE(
			qp, "T10-DIF with guard type %u, repeat %u and escape %u is not supported",
			dif.guard, dif.each_block, dif.escape);
	*sig = (struct shca_sig){
		.kind = dif.guard == PRM_GUARD_CRC ? SHCA_SIG_DIF_CRC : SHCA_SIG_DIF_IP,
		.seed_ones = dif.seed_ones,
		.ref_counts = dif.ref_counts,
		.escape = dif.escape,
		.app_tag = dif.app_tag,
		.app_mask = dif.app_mask,
		.ref_tag = dif.ref_tag,
	};
	return true;
}

static inline bool
read_domain(struct shca_qp *qp, unsigned int format, const uint8_t *section, bool has_sections,
	    struct shca_sig *sig)
{
	const bool is_dif = has_sections && PRM_GET(prm_dif, section, valid);

	if (format == 0)
		return !is_dif || read_dif(qp, section, sig);
	sig->seed_ones =
		!(format & PRM_FORMAT_ZERO_SEED) != (qp->hca->config.flaw == SOFTHCA_FLAW_CRC_SEED);
	switch (is_dif ? 0 : format & ~PRM_FORMAT_ZERO_SEED) {
	case PRM_FORMAT_CRC32 | PRM_FORMAT_EACH_BLOCK:
		sig->kind = SHCA_SIG_CRC32;
		return true;
	case PRM_FORMAT_CRC32C | PRM_FORMAT_EACH_BLOCK:
		sig->kind = SHCA_SIG_CRC32C;
		return true;
	case PRM_FORMAT_CRC64 | PRM_FORMAT_EACH_BLOCK:
		sig->kind = SHCA_SIG_CRC64;
		return true;
	default:
		return SHCA_REFUSE(qp, "the adapter has no block format 0x%02x%s", format,
				   is_dif ? " beside a T10-DIF section" : "");
	}
}

static inline bool
is_dif(unsigned int kind)
{
	return kind == SHCA_SIG_DIF_CRC || kind == SHCA_SIG_DIF_IP;
}

static inline bool
read_block_size(struct shca_qp *qp, const struct prm_sig_bsf *bsf, unsigned int memory_kind,
		unsigned int wire_kind, struct shca_block_job *job)
{
	const unsigned int selector =
		memory_kind != SHCA_SIG_NONE ? bsf->mem_selector : bsf->wire_selector;

	if (bsf->same_blocks) {
		if (memory_kind != wire_kind && !(is_dif(memory_kind) && is_dif(wire_kind)))
			return SHCA_REFUSE(
				qp, "the BSF says that its domains are alike, and they differ");
		/* With same_blocks, this field is the mask of the bytes to copy. */
		job->copy_mask = bsf->wire_selector;
	} else if (wire_kind != SHCA_SIG_NONE && bsf->wire_selector != selector) {
		return SHCA_REFUSE(qp, "domains with different block sizes are not supported");
	}
	job->block_size = selector == PRM_SELECTOR_1M ? 0 : prm_selector_bytes(selector);
	if (job->block_size == 0)
		return SHCA_REFUSE(qp, "the adapter has no blocks of size selector %u", selector);
	return true;
}

static bool
read_message(const struct shca_access *access, const struct prm_sig_bsf *bsf,
	     struct shca_transform *transform)
{
	const bool in_memory = bsf->mem_message_format != 0;
	const unsigned int format = bsf->mem_message_format | bsf->wire_message_format;

	if (transform->job.block_size != 0 || (in_memory && bsf->wire_message_format != 0) ||
	    (format & ~PRM_FORMAT_ZERO_SEED) != PRM_FORMAT_CRC32C)
		return SHCA_REFUSE(
			access->qp,
			"a transaction signature must be CRC32C, and the BSF's only signature");
	transform->message = (struct shca_message_crc){
		.psv = find_psv(access, in_memory ? bsf->mem_message_psv : bsf->wire_message_psv),
		.seed = format & PRM_FORMAT_ZERO_SEED ? 0 : UINT32_MAX,
		.payload = bsf->raw_size,
		.in_memory = in_memory,
		.starts = in_memory ? bsf->mem_message_starts : bsf->wire_message_starts,
		.ends = in_memory ? bsf->mem_message_ends : bsf->wire_message_ends,
	};
	return transform->message.psv != NULL;
}

static inline bool
read_signature(const struct shca_access *access, const uint8_t *bytes,
	       struct shca_transform *transform)
{
	const struct prm_sig_bsf bsf = prm_sig_bsf_load(bytes);
	const bool has_sections = bsf.size >= PRM_BSF_SIZE_FULL;
	struct shca_sig *memory = &shca_memory_blocks(transform)->sig;
	struct shca_sig *wire = &shca_wire_blocks(transform)->sig;
	struct shca_psv *memory_psv = NULL, *wire_psv = NULL;
	struct shca_qp *qp = access->qp;

	if (!read_domain(qp, bsf.mem_format, bytes + PRM_BSF_MEM_SECTION, has_sections, memory) ||
	    !read_domain(qp, bsf.wire_format, bytes + PRM_BSF_WIRE_SECTION, has_sections, wire))
		return false;
	if (memory->kind != SHCA_SIG_NONE && (memory_psv = find_psv(access, bsf.mem_psv)) == NULL)
		return false;
	if (wire->kind != SHCA_SIG_NONE && (wire_psv = find_psv(access, bsf.wire_psv)) == NULL)
		return false;
	if ((memory_psv != NULL || wire_psv != NULL) &&
	    !read_block_size(qp, &bsf, memory->kind, wire->kind, &transform->job))
		return false;
	transform->job.check_mask = bsf.check_mask;
	transform->check.psv = transform->to_memory ? wire_psv : memory_psv;
	transform->raw_size = bsf.raw_size;

	if (bsf.size == PRM_BSF_SIZE_BASIC)
		return true;
	if (bsf.prologue_size != 0 || bsf.epilogue_size != 0)
		return SHCA_REFUSE(qp, "a prologue or an epilogue is not supported");
	return (bsf.mem_message_format | bsf.wire_message_format) == 0 ||
	       read_message(access, &bsf, transform);
}

static inline bool
check_order(struct shca_qp *qp, struct shca_transform *transform)
{
	const bool memory_signed = shca_memory_blocks(transform)->sig.kind != SHCA_SIG_NONE;
	const bool wire_signed = shca_wire_blocks(transform)->sig.kind != SHCA_SIG_NONE;
	const unsigned int order = transform->order;

	if (order > PRM_ORDER_MEMORY_RAW || (order == PRM_ORDER_WIRE_RAW && memory_signed) ||
	    (order == PRM_ORDER_MEMORY_RAW && memory_signed && wire_signed) ||
	    (transform->message.psv != NULL &&
	     order != (transform->message.in_memory ? PRM_ORDER_MEMORY_RAW : PRM_ORDER_WIRE_RAW)))
		return SHCA_REFUSE(qp, "encryption order %u is not supported with these signatures",
				   order);
	return true;
}

static inline bool
read_cipher(const struct shca_access *access, const uint8_t *bytes, unsigned int size,
	    struct shca_transform *transform)
{
	const struct prm_crypto_bsf bsf = prm_crypto_bsf_load(bytes);
	struct shca_block_job *job = &transform->job;
	struct shca_qp *qp = access->qp;
	const struct shca_dek *dek;
	bool ciphertext_in_memory;

	if (bsf.type != PRM_BSF_CRYPTO || bsf.size != size)
		return SHCA_REFUSE(qp, "the crypto BSF has type %u and size code %u, not 1 and %u",
				   bsf.type, bsf.size, size);
	transform->unit = prm_selector_bytes(bsf.unit_selector);
	transform->order = bsf.order;
	transform->raw_size = MIN(transform->raw_size, bsf.raw_size);
	if (bsf.standard != PRM_STANDARD_AES_XTS || transform->unit == 0)
		return SHCA_REFUSE(qp, "the adapter has no cipher %u with size selector %u",
				   bsf.standard, bsf.unit_selector);
	dek = shca_dek_check(qp, access->pd, bsf.dek, PRM_PURPOSE_XTS);
	if (dek == NULL || !check_order(qp, transform))
		return false;
	/* NVIDIA's SPDK names the two forms that a card has, and both read the mkey. */
	if (transform->message.psv != NULL &&
	    (transform->to_memory || bsf.raw_size != transform->message.payload))
		return SHCA_REFUSE(
			qp,
			"an mkey with a cipher and a transaction signature can only be read, and both BSFs must give its payload's size");
	if (dek->has_keytag && dek->keytag != bsf.keytag)
		return SHCA_REFUSE(qp, "the BSF's key tag is not that of DEK 0x%x", bsf.dek);

	ciphertext_in_memory =
		bsf.order == PRM_ORDER_MEMORY_WITH_FIELDS || bsf.order == PRM_ORDER_MEMORY_RAW;
	job->cipher = ciphertext_in_memory == transform->to_memory ? SHCA_CIPHER_ENCRYPT :
								     SHCA_CIPHER_DECRYPT;
	job->key = dek->key;
	shca_read_tweak(qp->hca, bytes, job);
	return true;
}

bool
shca_bsf_read(const struct shca_access *access, struct shca_mkey *mkey,
	      struct shca_transform *transform)
{
	const unsigned int octowords = mkey->flags & PRM_UMR_BSF_ENABLE ? mkey->bsf_octowords : 0;
	const unsigned int type = PRM_GET(prm_sig_bsf, mkey->bsf, type);
	const bool is_pair = PRM_GET(prm_sig_bsf, mkey->bsf, size) == PRM_BSF_SIZE_PAIR;
	const bool has_cipher = octowords != 0 && (type == PRM_BSF_CRYPTO || is_pair);
	const bool to_memory = shca_access_writes(access);

	transform->job.src.sig = transform->job.dst.sig = (struct shca_sig){ 0 };
	transform->job.block_size = 0;
	transform->job.check_mask = transform->job.copy_mask = 0;
	transform->job.cipher = SHCA_CIPHER_NONE;
	transform->job.field_in_unit = false;
	transform->job.key = NULL;
	transform->job.tweak[0] = transform->job.tweak[1] = 0;
	transform->check = (struct shca_check){
		.mkey = mkey,
		.cq = access->cq,
		.qpn = access->owner->object.number,
		.domain = to_memory ? PRM_DOMAIN_WIRE : PRM_DOMAIN_MEMORY,
	};
	transform->message.psv = NULL;
	transform->unit = 0;
	transform->raw_size = PRM_RAW_SIZE_UNLIMITED;
	transform->order = PRM_ORDER_WIRE_RAW;
	transform->to_memory = to_memory;

	if (has_cipher != mkey->crypto_enabled)
		return SHCA_REFUSE(access->qp, "mkey 0x%x has %s", mkey->key,
				   has_cipher ? "a crypto BSF but no crypto_en" :
						"crypto_en but no crypto BSF");
	if (type == PRM_BSF_CRYPTO)
		return read_cipher(access, mkey->bsf, PRM_BSF_SIZE_FULL, transform);
	if (type != PRM_BSF_SIGNATURE || octowords != (is_pair ? 2 : 1) * PRM_BSF_DS)
		return SHCA_REFUSE(access->qp,
				   "the %u BSF octowords of mkey 0x%x do not suit their header",
				   octowords, mkey->key);
	return read_signature(access, mkey->bsf, transform) &&
	       (!is_pair ||
		read_cipher(access, mkey->bsf + PRM_BSF_SIZE, PRM_BSF_SIZE_PAIR, transform));
}
