/* SPDX-License-Identifier: BSD-3-Clause */

/* AES-GCM as an MMO WQE. */

#include "engines/gcm.h"
#include "exec/mmo.h"

#define SHORT_TAG 12
/* A card's syndromes for a wrong tag are not published. These are made up: a driver must probe. */
#define BAD_TAG 1
#define OTHER_BAD_TAG 0x2a

static bool
check_lengths(struct shca_qp *qp, const struct shca_mmo *mmo,
	      const struct prm_gcm_metadata *metadata, bool decrypts)
{
	const uint32_t plain = decrypts ? mmo->destination_length : mmo->source_length;
	const uint32_t sealed = decrypts ? mmo->source_length : mmo->destination_length;

	if (metadata->tag_length != SHORT_TAG && metadata->tag_length != PRM_GCM_MAX_TAG)
		return SHCA_REFUSE(qp, "a GCM tag has 12 or 16 bytes, not %u",
				   metadata->tag_length);
	if (metadata->aad_length <= PRM_GCM_MAX_AAD && metadata->aad_length <= plain &&
	    sealed == plain + metadata->tag_length)
		return true;
	shca_note_failure(qp, "%u bytes in and %u out do not suit %u of AAD and %u of tag",
			  mmo->source_length, mmo->destination_length, metadata->aad_length,
			  metadata->tag_length);
	return shca_set_syndrome(qp, PRM_SYNDROME_LOCAL_LENGTH);
}

static bool
encrypt(struct shca_qp *qp, struct shca_mmo *mmo, struct shca_gcm_job *job)
{
	uint8_t *direct;

	shca_cursor_write(&mmo->destination, job->aad, job->aad_len);
	direct = qp->sq.cut_short ? NULL : shca_cursor_take_all(&mmo->destination, job->len);
	job->dst = direct != NULL ? direct : qp->ws.staged.memory;
	if (!shca_gcm_encrypt(qp->ws.engines, job))
		return SHCA_REFUSE(qp, "libgcrypt refuses GCM encryption, as it may in FIPS mode");
	if (direct == NULL)
		shca_cursor_write(&mmo->destination, job->dst, job->len >> qp->sq.cut_short);
	if (!qp->sq.cut_short)
		shca_cursor_write(&mmo->destination, job->tag, job->tag_len);
	return true;
}

/* The plaintext waits in the adapter until the tag has proved right. */
static bool
decrypt(struct shca_qp *qp, struct shca_mmo *mmo, struct shca_gcm_job *job)
{
	shca_cursor_read(&mmo->source, job->tag, job->tag_len);
	job->dst = qp->ws.staged.memory;
	if (shca_gcm_decrypt(qp->ws.engines, job) ||
	    qp->hca->config.flaw == SOFTHCA_FLAW_UNCHECKED_TAG) {
		shca_cursor_write(&mmo->destination, job->aad, job->aad_len);
		shca_cursor_write(&mmo->destination, job->dst, job->len >> qp->sq.cut_short);
		return true;
	}
	shca_note_failure(qp, "the GCM tag is wrong");
	if (qp->hca->config.quirk == SOFTHCA_QUIRK_TAG_SYNDROME)
		qp->failure.vendor_syndrome = OTHER_BAD_TAG;
	else
		PRM_SET(prm_gcm_metadata, mmo->metadata, syndrome, BAD_TAG);
	qp->failure.is_result = true;
	return false;
}

bool
shca_execute_gcm(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const struct prm_crypto_caps *caps = &qp->hca->crypto_caps;
	const struct shca_mmo_engine engine = {
		.name = "GCM",
		.on_mmo_qp = caps->gcm_mmo_qp,
		.log_max_size = caps->log_gcm_max_size,
		.metadata_size = prm_gcm_metadata_size,
	};
	struct prm_gcm_metadata metadata;
	struct prm_gcm_params params;
	const struct shca_dek *dek;
	uint8_t tag[PRM_GCM_MAX_TAG];
	struct shca_gcm_job job;
	struct shca_mmo mmo;

	if (!shca_mmo_open(qp, ctrl, &engine, &mmo))
		return false;
	params = prm_gcm_params_load(mmo.params);
	metadata = prm_gcm_metadata_load(mmo.metadata);
	if (params.cipher != PRM_MMO_CIPHER_GCM)
		return SHCA_REFUSE(qp, "the crypto engine has no cipher %u", params.cipher);
	dek = shca_dek_check(qp, qp->context.pd, params.dek, PRM_PURPOSE_GCM);
	if (dek == NULL || !check_lengths(qp, &mmo, &metadata, params.decrypt) ||
	    !shca_mmo_reserve(qp, mmo.source_length, mmo.source_length))
		return false;

	job = (struct shca_gcm_job){
		.key = dek->key,
		.iv = metadata.iv,
		.tag = tag,
		.aad_len = metadata.aad_length,
		.len = MIN(mmo.source_length, mmo.destination_length) - metadata.aad_length,
		.tag_len = metadata.tag_length,
	};
	job.aad = shca_cursor_view(&mmo.source, job.aad_len, qp->ws.gathered.memory);
	job.src = shca_cursor_view(&mmo.source, job.len, qp->ws.gathered.memory + job.aad_len);
	qp->sq.byte_count = mmo.destination_length;
	PRM_SET(prm_gcm_metadata, mmo.metadata, syndrome, 0);
	return params.decrypt ? decrypt(qp, &mmo, &job) : encrypt(qp, &mmo, &job);
}
