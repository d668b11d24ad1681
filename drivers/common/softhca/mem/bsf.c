/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Decodes an mkey's BSFs (byte stream formats), which give the signatures of its memory and wire
 * domains and its cipher. Where a card's behaviour is not published, the BSF is refused.
 */

#include "mem/bsf.h"

static bool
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
		.app_mask = dif.app_mask,
	};
	return true;
}

static bool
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

static bool
is_dif(unsigned int kind)
{
	return kind == SHCA_SIG_DIF_CRC || kind == SHCA_SIG_DIF_IP;
}

static bool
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
read_message(struct shca_qp *qp, const struct prm_sig_bsf *bsf, struct shca_format *format)
{
	const bool in_memory = bsf->mem_message_format != 0;
	const unsigned int code = bsf->mem_message_format | bsf->wire_message_format;

	if (format->block_size != 0 || (in_memory && bsf->wire_message_format != 0) ||
	    (code & ~PRM_FORMAT_ZERO_SEED) != PRM_FORMAT_CRC32C)
		return SHCA_REFUSE(
			qp, "a transaction signature must be CRC32C, and the BSF's only signature");
	format->has_message = true;
	format->message = (struct shca_message_crc){
		.seed = code & PRM_FORMAT_ZERO_SEED ? 0 : UINT32_MAX,
		.in_memory = in_memory,
		.starts = in_memory ? bsf->mem_message_starts : bsf->wire_message_starts,
		.ends = in_memory ? bsf->mem_message_ends : bsf->wire_message_ends,
	};
	return true;
}

static bool
read_signature(struct shca_qp *qp, const uint8_t *bytes, struct shca_format *format)
{
	const struct prm_sig_bsf bsf = prm_sig_bsf_load(bytes);
	const bool has_sections = bsf.size >= PRM_BSF_SIZE_FULL;
	struct shca_block_job *job = &format->job;
	struct shca_sig *memory = format->to_memory ? &job->dst.sig : &job->src.sig;
	struct shca_sig *wire = format->to_memory ? &job->src.sig : &job->dst.sig;

	if (!read_domain(qp, bsf.mem_format, bytes + PRM_BSF_MEM_SECTION, has_sections, memory) ||
	    !read_domain(qp, bsf.wire_format, bytes + PRM_BSF_WIRE_SECTION, has_sections, wire))
		return false;
	format->signs_memory = memory->kind != SHCA_SIG_NONE;
	format->signs_wire = wire->kind != SHCA_SIG_NONE;
	if ((format->signs_memory || format->signs_wire) &&
	    !read_block_size(qp, &bsf, memory->kind, wire->kind, job))
		return false;
	job->check_mask = bsf.check_mask;
	format->block_size = job->block_size;
	format->memory_stride = job->block_size + shca_sig_field_size(memory->kind);
	format->wire_stride = job->block_size + shca_sig_field_size(wire->kind);

	if (bsf.size == PRM_BSF_SIZE_BASIC)
		return true;
	if (bsf.prologue_size != 0 || bsf.epilogue_size != 0)
		return SHCA_REFUSE(qp, "a prologue or an epilogue is not supported");
	return (bsf.mem_message_format | bsf.wire_message_format) == 0 ||
	       read_message(qp, &bsf, format);
}

static bool
check_order(struct shca_qp *qp, const struct shca_format *format)
{
	const unsigned int order = format->order;

	if (order > PRM_ORDER_MEMORY_RAW || (order == PRM_ORDER_WIRE_RAW && format->signs_memory) ||
	    (order == PRM_ORDER_MEMORY_RAW && format->signs_memory && format->signs_wire) ||
	    (format->has_message &&
	     order != (format->message.in_memory ? PRM_ORDER_MEMORY_RAW : PRM_ORDER_WIRE_RAW)))
		return SHCA_REFUSE(qp, "encryption order %u is not supported with these signatures",
				   order);
	return true;
}

static bool
read_cipher(struct shca_qp *qp, const uint8_t *bytes, unsigned int size, struct shca_format *format)
{
	const struct prm_crypto_bsf bsf = prm_crypto_bsf_load(bytes);
	const bool ciphertext_in_memory =
		bsf.order == PRM_ORDER_MEMORY_WITH_FIELDS || bsf.order == PRM_ORDER_MEMORY_RAW;

	if (bsf.type != PRM_BSF_CRYPTO || bsf.size != size)
		return SHCA_REFUSE(qp, "the crypto BSF has type %u and size code %u, not 1 and %u",
				   bsf.type, bsf.size, size);
	format->unit = prm_selector_bytes(bsf.unit_selector);
	format->order = bsf.order;
	if (bsf.standard != PRM_STANDARD_AES_XTS || format->unit == 0)
		return SHCA_REFUSE(qp, "the adapter has no cipher %u with size selector %u",
				   bsf.standard, bsf.unit_selector);
	format->job.cipher = ciphertext_in_memory == format->to_memory ? SHCA_CIPHER_ENCRYPT :
									 SHCA_CIPHER_DECRYPT;
	return check_order(qp, format);
}

/* The job covers a signature's block or, without one, a data unit. */
static void
shape_job(struct shca_format *format)
{
	struct shca_block_job *job = &format->job;
	const uint32_t field_size = shca_encrypted_field_size(format);

	if (format->block_size == 0)
		job->block_size = format->unit;
	shca_job_pack(job);
	format->is_one_pass = job->block_size != 0 && !format->has_message &&
			      (format->unit == 0 || format->unit == job->block_size + field_size);
	job->field_in_unit = format->is_one_pass && field_size != 0;
}

/* Frees the bits that differ from op to op. Decoding sees them as zeros, so it cannot use them. */
static void
choose_fixed_bits(uint8_t *bits, const struct shca_format *format, bool has_signature,
		  bool has_cipher)
{
	if (has_signature) {
		memset(bits, UINT8_MAX, PRM_BSF_SIZE);
		PRM_SET(prm_sig_bsf, bits, raw_size, 0);
		PRM_SET(prm_sig_bsf, bits, wire_psv, 0);
		PRM_SET(prm_sig_bsf, bits, mem_psv, 0);
		PRM_SET(prm_sig_bsf, bits, wire_message_psv, 0);
		PRM_SET(prm_sig_bsf, bits, mem_message_psv, 0);
		PRM_SET(prm_dif, bits + format->src_section, app_tag, 0);
		PRM_SET(prm_dif, bits + format->src_section, ref_tag, 0);
		PRM_SET(prm_dif, bits + format->dst_section, app_tag, 0);
		PRM_SET(prm_dif, bits + format->dst_section, ref_tag, 0);
	}
	if (has_cipher)
		PRM_STORE(prm_crypto_bsf, bits + format->cipher_at, .size = ~0u, .type = ~0u,
			  .order = ~0u, .standard = ~0u, .unit_selector = ~0u);
}

static bool
decode(struct shca_qp *qp, const struct shca_mkey *mkey, bool to_memory, struct shca_format *format)
{
	const unsigned int octowords = mkey->flags & PRM_UMR_BSF_ENABLE ? mkey->bsf_octowords : 0;
	const unsigned int type = PRM_GET(prm_sig_bsf, mkey->bsf, type);
	const bool is_pair = PRM_GET(prm_sig_bsf, mkey->bsf, size) == PRM_BSF_SIZE_PAIR;
	const bool has_cipher = octowords != 0 && (type == PRM_BSF_CRYPTO || is_pair);
	const bool has_signature = type != PRM_BSF_CRYPTO;

	*format = (struct shca_format){
		.order = PRM_ORDER_WIRE_RAW,
		.src_section = to_memory ? PRM_BSF_WIRE_SECTION : PRM_BSF_MEM_SECTION,
		.dst_section = to_memory ? PRM_BSF_MEM_SECTION : PRM_BSF_WIRE_SECTION,
		.cipher_at = has_signature && has_cipher ? PRM_BSF_SIZE : 0,
		.to_memory = to_memory,
	};
	if (has_cipher != mkey->crypto_enabled)
		return SHCA_REFUSE(qp, "mkey 0x%x has %s", mkey->key,
				   has_cipher ? "a crypto BSF but no crypto_en" :
						"crypto_en but no crypto BSF");
	if (has_signature &&
	    (type != PRM_BSF_SIGNATURE || octowords != (is_pair ? 2 : 1) * PRM_BSF_DS))
		return SHCA_REFUSE(qp, "the %u BSF octowords of mkey 0x%x do not suit their header",
				   octowords, mkey->key);
	choose_fixed_bits(format->fixed_bits, format, has_signature, has_cipher);
	for (size_t i = 0; i < sizeof(format->bytes); i++)
		format->bytes[i] = mkey->bsf[i] & format->fixed_bits[i];
	if (has_signature && !read_signature(qp, format->bytes, format))
		return false;
	if (has_cipher &&
	    !read_cipher(qp, format->bytes + format->cipher_at,
			 has_signature ? PRM_BSF_SIZE_PAIR : PRM_BSF_SIZE_FULL, format))
		return false;
	shape_job(format);
	format->use = shca_bsf_use(mkey, to_memory);
	return true;
}

const struct shca_format *
shca_bsf_decode(struct shca_qp *qp, const struct shca_mkey *mkey, bool to_memory, uint8_t *hint)
{
	struct shca_formats *formats = &qp->ws.formats;

	for (*hint = 0; *hint < SHCA_FORMATS; (*hint)++)
		if (shca_format_suits(&formats->entries[*hint], mkey, to_memory))
			return &formats->entries[*hint];
	*hint = formats->oldest;
	if (!decode(qp, mkey, to_memory, &formats->entries[*hint]))
		return NULL;
	formats->oldest = (formats->oldest + 1) % SHCA_FORMATS;
	return &formats->entries[*hint];
}
