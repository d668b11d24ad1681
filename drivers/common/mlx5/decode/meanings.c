/* SPDX-License-Identifier: BSD-3-Clause */

/* Puts the value of a single field into words: an enum's name, or the names of its bits. */

#include "decode/walk.h"
#include "prm/prm_admin.h"
#include "prm/prm_bsf.h"
#include "prm/prm_mmo.h"
#include "prm/prm_receive.h"

struct word {
	uint64_t value;
	const char *text;
};

/* clang-format off */
#define LIST(...) ((const struct word[]){ __VA_ARGS__, { 0, NULL } })

static const struct word cqe_opcodes[] = {
	{ PRM_CQE_REQUESTER, "completion" },
	{ PRM_CQE_WRITE_IMMEDIATE, "write with immediate received" },
	{ PRM_CQE_SEND, "send received" },
	{ PRM_CQE_SEND_IMMEDIATE, "send with immediate received" },
	{ PRM_CQE_SEND_INVALIDATE, "send with invalidate received" },
	{ PRM_CQE_RESIZE, "resize" },
	{ PRM_CQE_NO_PACKET, "no packet" },
	{ PRM_CQE_SIGNATURE_ERROR, "signature error" },
	{ PRM_CQE_REQUESTER_ERROR, "requester error" },
	{ PRM_CQE_RESPONDER_ERROR, "responder error" },
	{ PRM_CQE_INVALID, "not yet written" },
	{ 0, NULL },
};

static const struct word umr_mask[] = {
	{ PRM_UMR_LENGTH, "length" },
	{ UINT64_C(1) << 1, "log_page_size" },
	{ UINT64_C(1) << 5, "bsf_octowords" },
	{ PRM_UMR_START_ADDRESS, "start_address" },
	{ PRM_UMR_PD, "pd" },
	{ PRM_UMR_REMOTE_INVALIDATE, "remote_invalidate" },
	{ PRM_UMR_SIGERR_COUNT, "expected_sigerr_count" },
	{ PRM_UMR_BSF_ENABLE, "bsf_enable" },
	{ PRM_UMR_KEY_TAG, "key_tag" },
	{ PRM_UMR_QPN, "qpn" },
	{ PRM_UMR_LOCAL_READ, "local_read" },
	{ PRM_UMR_LOCAL_WRITE, "local_write" },
	{ PRM_UMR_REMOTE_READ, "remote_read" },
	{ PRM_UMR_REMOTE_WRITE, "remote_write" },
	{ PRM_UMR_ATOMIC, "atomic" },
	{ UINT64_C(1) << 23, "small fence" },
	{ UINT64_C(1) << 25, "relaxed write" },
	{ PRM_UMR_FREE, "free" },
	{ UINT64_C(1) << 42, "page size bit 5" },
	{ UINT64_C(1) << 47, "relaxed read" },
	{ 0, NULL },
};

static const struct word bsf_sizes[] = {
	{ PRM_BSF_SIZE_BASIC, "16 bytes" }, { PRM_BSF_SIZE_EXTENDED, "32 bytes" },
	{ PRM_BSF_SIZE_FULL, "64 bytes" }, { PRM_BSF_SIZE_PAIR, "signature and crypto" },
	{ 0, NULL },
};
static const struct word key_sizes[] = {
	{ PRM_KEY_128, "128 bits" }, { PRM_KEY_256, "256 bits" }, { 0, NULL },
};
static const struct word end_paddings[] = { { PRM_END_PADDING_ALIGN, "to a cache line" }, { 0, NULL } };
static const struct word rq_states[] = {
	{ PRM_RQ_RESET, "reset" }, { PRM_RQ_READY, "ready" }, { PRM_RQ_ERROR, "error" }, { 0, NULL },
};
static const struct word cqe_formats[] = {
	{ PRM_CQE_FORMAT_DATA_32, "holds up to 32 bytes of data" },
	{ PRM_CQE_FORMAT_DATA_64, "follows up to 64 bytes of data" },
	{ PRM_CQE_FORMAT_COMPRESSED, "compressed" },
	{ 0, NULL },
};

/* A field's value is named by a function, is one of the words, or is a set of their bits. */
static const struct meaning {
	const struct prm_layout *layout;
	const struct prm_position *field;
	const char *(*name)(unsigned int value);
	const struct word *words;
	bool is_set;
} meanings[] = {
#define FIELD(x, f) .layout = &x##_layout, .field = &x##_map.f
	{ FIELD(prm_ctrl, opcode), .name = prm_opcode_name },
	{ FIELD(prm_ctrl, fence), .words = LIST(
		{ PRM_FENCE_SMALL, "after local work" }, { PRM_FENCE_READS, "after reads" },
		{ PRM_FENCE_STRONG, "after all earlier WQEs" },
		{ PRM_FENCE_SMALL_AND_READS, "after local work and reads" }) },
	{ FIELD(prm_ctrl, cqe_mode), .words = LIST(
		{ PRM_CQE_ON_ERROR, "on error" }, { PRM_CQE_ON_FIRST_ERROR, "on the first error" },
		{ PRM_CQE_ALWAYS, "always" }, { PRM_CQE_ALWAYS_WITH_EVENT, "always, with an event" }) },
	{ FIELD(prm_umr_ctrl, free_check), .words = LIST(
		{ PRM_FREE_CHECK_MUST_BE_FREE, "must be free" },
		{ PRM_FREE_CHECK_MUST_BE_IN_USE, "must be in use" }) },
	{ FIELD(prm_umr_ctrl, mask), .words = umr_mask, .is_set = true },
	{ FIELD(prm_mkc, access_mode), .words = LIST(
		{ PRM_ACCESS_MODE_MTT, "direct" }, { PRM_ACCESS_MODE_KLM, "KLMs" },
		{ PRM_ACCESS_MODE_KSM, "KLMs of one size" }) },
	{ FIELD(prm_mkc, qpn), .words = LIST({ PRM_ANY_QP, "any" }) },
	{ FIELD(prm_sig_bsf, size), .words = bsf_sizes },
	{ FIELD(prm_crypto_bsf, size), .words = bsf_sizes },
	{ FIELD(prm_dif, guard), .words = LIST({ PRM_GUARD_CRC, "CRC" }, { PRM_GUARD_IP, "IP" }) },
	{ FIELD(prm_dif, escape), .words = LIST(
		{ PRM_ESCAPE_APP, "application tag all ones" },
		{ PRM_ESCAPE_APP_REF, "both tags all ones" }) },
	{ FIELD(prm_compress_params, codes), .words = LIST(
		{ PRM_CODES_FIXED, "fixed" }, { PRM_CODES_DYNAMIC, "dynamic" }) },
	{ FIELD(prm_decompress_params, format), .words = LIST(
		{ PRM_STREAM_DEFLATE, "Deflate" }, { PRM_STREAM_LZ4, "LZ4" }) },
	{ FIELD(prm_decompress_params, lz4_framing), .words = LIST(
		{ PRM_LZ4_NO_CHECKSUM, "no block checksum" }, { PRM_LZ4_CHECKSUM, "block checksum" }) },

	{ FIELD(prm_cqe, format), .words = cqe_formats },
	{ FIELD(prm_error_cqe, syndrome), .name = prm_syndrome_name },
	{ FIELD(prm_sig_error_cqe, syndrome), .is_set = true, .words = LIST(
		{ PRM_SIG_BAD_GUARD, "guard" }, { PRM_SIG_BAD_APP_TAG, "application tag" },
		{ PRM_SIG_BAD_REF_TAG, "reference tag" }) },
	{ FIELD(prm_sig_error_cqe, sig_type), .words = LIST(
		{ PRM_SIG_TYPE_BLOCK, "block" }, { PRM_SIG_TYPE_MESSAGE, "message" }) },
	{ FIELD(prm_sig_error_cqe, domain), .words = LIST(
		{ PRM_DOMAIN_WIRE, "wire" }, { PRM_DOMAIN_MEMORY, "memory" }) },

	{ FIELD(prm_out, status), .name = prm_status_name },
	{ FIELD(prm_object_out, status), .name = prm_status_name },
	{ FIELD(prm_create_psv_out, status), .name = prm_status_name },
	{ FIELD(prm_cqc, status), .words = LIST(
		{ PRM_CQ_STATUS_OVERFLOW, "overflow" }, { 10, "write failure" }) },
	{ FIELD(prm_qpc, state), .name = prm_qp_state_name },
	{ FIELD(prm_qpc, service), .name = prm_service_name },
	{ FIELD(prm_qpc, path_migration), .words = LIST({ PRM_PATH_MIGRATED, "migrated" }) },
	{ FIELD(prm_qpc, end_padding), .words = end_paddings },
	{ FIELD(prm_wqc, end_padding), .words = end_paddings },
	{ FIELD(prm_wqc, type), .words = LIST(
		{ PRM_WQ_LINKED_LIST, "linked list" }, { PRM_WQ_CYCLIC, "ring" }) },
	{ FIELD(prm_rqc, state), .words = rq_states },
	{ FIELD(prm_rmpc, state), .words = rq_states },
	{ FIELD(prm_modify_cq, change), .words = LIST(
		{ PRM_CQ_MODERATE, "moderation" }, { PRM_CQ_RESIZE, "size" }) },
	{ FIELD(prm_modify_qp, optional_mask), .is_set = true, .words = LIST(
		{ PRM_QP_OPTION_REMOTE_READ, "remote_read" },
		{ PRM_QP_OPTION_REMOTE_ATOMIC, "remote_atomic" },
		{ PRM_QP_OPTION_REMOTE_WRITE, "remote_write" },
		{ PRM_QP_OPTION_PKEY_INDEX, "pkey_index" }, { PRM_QP_OPTION_QKEY, "qkey" },
		{ PRM_QP_OPTION_MIN_RNR_NAK, "min_rnr_nak" },
		{ PRM_QP_OPTION_PATH_MIGRATION, "path_migration" },
		{ PRM_QP_OPTION_DRAIN_SIGERR, "drain_sigerr" }, { PRM_QP_OPTION_PORT, "port" },
		{ PRM_QP_OPTION_COUNTER_SET, "counter_set" }) },
	{ FIELD(prm_qpc, mtu), .words = LIST(
		{ PRM_MTU_256, "256 bytes" }, { 2, "512 bytes" }, { 3, "1024 bytes" },
		{ 4, "2048 bytes" }, { PRM_MTU_4096, "4096 bytes" }, { 6, "8192 bytes" }) },
	{ FIELD(prm_qpc, rq_type), .words = LIST({ PRM_RQ_SHARED, "SRQ" }, { PRM_RQ_NONE, "none" }) },
	{ FIELD(prm_object, type), .words = LIST(
		{ PRM_OBJECT_DEK, "DEK" }, { PRM_OBJECT_IMPORT_KEK, "import KEK" },
		{ PRM_OBJECT_CREDENTIAL, "credential" }, { PRM_OBJECT_LOGIN, "login" }) },
	{ FIELD(prm_dek, key_size), .words = key_sizes },
	{ FIELD(prm_import_kek, key_size), .words = key_sizes },
	{ FIELD(prm_crypto_operational, kek_size), .words = key_sizes },
	{ FIELD(prm_dek, purpose), .words = LIST(
		{ 1, "TLS" }, { 2, "IPsec" }, { PRM_PURPOSE_XTS, "AES-XTS" }, { 4, "MACsec" },
		{ PRM_PURPOSE_GCM, "AES-GCM" }, { 6, "PSP" }) },
	{ FIELD(prm_dek, state), .words = LIST({ 1, "error" }) },
	{ FIELD(prm_login, state), .words = LIST({ 1, "invalid" }) },
	{ FIELD(prm_credential, role), .words = LIST({ 0, "officer" }, { 1, "user" }) },
	{ FIELD(prm_access_reg, register_id), .words = LIST(
		{ PRM_REG_CRYPTO_OPERATIONAL, "CRYPTO_OPERATIONAL" },
		{ PRM_REG_CRYPTO_COMMISSIONING, "CRYPTO_COMMISSIONING" },
		{ PRM_REG_IMPORT_KEK_HANDLE, "IMPORT_KEK_HANDLE" },
		{ PRM_REG_CREDENTIAL_HANDLE, "CREDENTIAL_HANDLE" }) },
	{ FIELD(prm_caps, umr_fence), .words = LIST(
		{ 0, "strong" }, { 1, "small" }, { PRM_UMR_FENCE_NONE, "none" }) },
};
/* clang-format on */

static const char *
find_word(const struct word *words, uint64_t value)
{
	while (words->text != NULL && words->value != value)
		words++;
	return words->text;
}

static const char *
join_bits(const struct word *words, uint64_t value, char *buffer)
{
	size_t len = 0;

	for (; words->text != NULL && len < PRM_TEXT_MAX; words++)
		if (value & words->value)
			len += snprintf(buffer + len, PRM_TEXT_MAX - len, "%s%s", len ? ", " : "",
					words->text);
	return len > 0 ? buffer : NULL;
}

const char *
prm_meaning(const struct prm_layout *layout, struct prm_position field, uint64_t value,
	    char buffer[PRM_TEXT_MAX])
{
	for (size_t i = 0; i < ARRAY_DIM(meanings); i++) {
		const struct meaning *meaning = &meanings[i];

		/* Each file has its own copy of a layout, so only the names can be compared. */
		if (meaning->field->at != field.at ||
		    strcmp(meaning->layout->name, layout->name) != 0)
			continue;
		if (meaning->name != NULL)
			return meaning->name(value);
		return meaning->is_set ? join_bits(meaning->words, value, buffer) :
					 find_word(meaning->words, value);
	}
	return NULL;
}

const char *
prm_cqe_opcode_name(unsigned int opcode)
{
	const char *name = find_word(cqe_opcodes, opcode);

	return name != NULL ? name : prm_unknown;
}
