/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * AES-GCM as an MMO WQE. A WQE whose keys are all direct is run on plain pointers, and any other
 * through cursors. Both make the same checks.
 */

#include "engines/gcm.h"
#include "exec/mmo.h"
#include "mem/batch.h"

#define SHORT_TAG 12
/* A card's syndromes for a wrong tag are not published. These are made up: a driver must probe. */
#define BAD_TAG 1
#define OTHER_BAD_TAG 0x2a

static SPECIALIZED bool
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

static SPECIALIZED struct shca_mmo_engine
gcm_engine(const struct shca_qp *qp)
{
	return (struct shca_mmo_engine){
		.name = "GCM",
		.on_mmo_qp = qp->hca->crypto_caps.gcm_mmo_qp,
		.log_max_size = qp->hca->crypto_caps.log_gcm_max_size,
		.metadata_size = prm_gcm_metadata_size,
	};
}

static SPECIALIZED bool
decrypts(const struct shca_mmo *mmo)
{
	return PRM_GET(prm_gcm_params, mmo->params, decrypt);
}

/* Checks the parameters and the metadata, and sets all of the job but its buffers. */
static SPECIALIZED bool
open_job(struct shca_qp *qp, const struct shca_mmo *mmo, struct shca_gcm_job *job)
{
	const struct prm_gcm_params params = prm_gcm_params_load(mmo->params);
	const struct prm_gcm_metadata metadata = prm_gcm_metadata_load(mmo->metadata);
	const struct shca_dek *dek;

	if (params.cipher != PRM_MMO_CIPHER_GCM)
		return SHCA_REFUSE(qp, "the crypto engine has no cipher %u", params.cipher);
	dek = shca_dek_check(qp, qp->context.pd, params.dek, PRM_PURPOSE_GCM);
	if (dek == NULL || !check_lengths(qp, mmo, &metadata, params.decrypt))
		return false;
	job->key = dek->key;
	job->iv = mmo->metadata + PRM_OFFSET(prm_gcm_metadata, iv);
	job->aad_len = metadata.aad_length;
	job->len = MIN(mmo->source_length, mmo->destination_length) - metadata.aad_length;
	job->tag_len = metadata.tag_length;
	qp->sq.byte_count = mmo->destination_length;
	PRM_SET(prm_gcm_metadata, mmo->metadata, syndrome, 0);
	return true;
}

static SPECIALIZED bool
encrypt(struct shca_qp *qp, const struct shca_gcm_job *job)
{
	if (!shca_gcm_encrypt(qp->ws.engines, job))
		return SHCA_REFUSE(qp, "libgcrypt refuses GCM encryption, as it may in FIPS mode");
	return true;
}

/* The plaintext waits in the adapter, at job->dst, until the tag has proved right. */
static SPECIALIZED bool
decrypt(struct shca_qp *qp, const struct shca_mmo *mmo, struct shca_gcm_job *job)
{
	job->dst = qp->ws.staged.memory;
	if (shca_gcm_decrypt(qp->ws.engines, job) ||
	    qp->hca->config.flaw == SOFTHCA_FLAW_UNCHECKED_TAG)
		return true;
	shca_note_failure(qp, "the GCM tag is wrong");
	if (qp->hca->config.quirk == SOFTHCA_QUIRK_TAG_SYNDROME)
		qp->failure.vendor_syndrome = OTHER_BAD_TAG;
	else
		PRM_SET(prm_gcm_metadata, mmo->metadata, syndrome, BAD_TAG);
	qp->failure.is_result = true;
	return false;
}

static bool
encrypt_scattered(struct shca_qp *qp, struct shca_mmo *mmo, struct shca_gcm_job *job)
{
	uint8_t *direct;

	shca_cursor_write(&mmo->destination, job->aad, job->aad_len);
	direct = qp->sq.cut_short ? NULL : shca_cursor_take_all(&mmo->destination, job->len);
	job->dst = direct != NULL ? direct : qp->ws.staged.memory;
	if (!encrypt(qp, job))
		return false;
	if (direct == NULL)
		shca_cursor_write(&mmo->destination, job->dst, job->len >> qp->sq.cut_short);
	if (!qp->sq.cut_short)
		shca_cursor_write(&mmo->destination, job->tag, job->tag_len);
	return true;
}

static bool
decrypt_scattered(struct shca_qp *qp, struct shca_mmo *mmo, struct shca_gcm_job *job)
{
	job->tag = (uint8_t *)shca_cursor_view(&mmo->source, job->tag_len, job->tag);
	if (!decrypt(qp, mmo, job))
		return false;
	shca_cursor_write(&mmo->destination, job->aad, job->aad_len);
	shca_cursor_write(&mmo->destination, job->dst, job->len >> qp->sq.cut_short);
	return true;
}

static __attribute__((noinline)) bool
execute_scattered(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const struct shca_mmo_engine engine = gcm_engine(qp);
	uint8_t tag[PRM_GCM_MAX_TAG];
	struct shca_gcm_job job = { .tag = tag };
	struct shca_mmo mmo;

	if (!shca_mmo_open(qp, ctrl, &engine, &mmo) || !open_job(qp, &mmo, &job) ||
	    !shca_mmo_reserve(qp, mmo.source_length, mmo.source_length))
		return false;
	job.aad = shca_cursor_view(&mmo.source, job.aad_len, qp->ws.gathered.memory);
	job.src = shca_cursor_view(&mmo.source, job.len, qp->ws.gathered.memory + job.aad_len);
	return decrypts(&mmo) ? decrypt_scattered(qp, &mmo, &job) :
				encrypt_scattered(qp, &mmo, &job);
}

/* NULL unless the key is direct, and this QP may use that range of it. */
static SPECIALIZED uint8_t *
find_direct(struct shca_qp *qp, uint32_t lkey, uint64_t address, uint32_t length, uint32_t right)
{
	const struct shca_access access = {
		.qp = qp, .owner = qp, .right = right, .pd = qp->context.pd
	};
	const struct shca_mkey *mkey = shca_mkey_find_inner(&access, lkey);

	if (UNLIKELY(mkey == NULL || mkey->kind != SHCA_MKEY_DIRECT ||
		     !shca_mkey_has_range(mkey, address - mkey->start, length)))
		return NULL;
	return mkey->memory + (address - mkey->start);
}

static SPECIALIZED bool
execute_direct(struct shca_qp *qp, const struct shca_mmo *mmo, uint8_t *source,
	       uint8_t *destination)
{
	struct shca_gcm_job job;

	if (UNLIKELY(qp->ws.batch.job_count != 0))
		shca_batch_flush(qp);
	if (!open_job(qp, mmo, &job))
		return false;
	job.aad = source;
	job.src = source + job.aad_len;
	if (decrypts(mmo)) {
		job.tag = source + job.aad_len + job.len;
		if (!decrypt(qp, mmo, &job))
			return false;
		memcpy(destination + job.aad_len, job.dst, job.len);
	} else {
		job.dst = destination + job.aad_len;
		job.tag = job.dst + job.len;
		if (!encrypt(qp, &job))
			return false;
	}
	if (destination != source)
		memmove(destination, source, job.aad_len);
	return true;
}

bool
shca_execute_gcm(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const struct shca_mmo_engine engine = gcm_engine(qp);
	const struct shca_mmo_wqe wqe = shca_mmo_load(qp);
	uint8_t *source, *destination;
	struct shca_mmo mmo;

	if (!shca_mmo_check(qp, ctrl, &engine, &wqe, &mmo))
		return false;
	if (UNLIKELY(qp->sq.cut_short || mmo.source_length > qp->ws.staged.size))
		return execute_scattered(qp, ctrl);
	source = find_direct(qp, wqe.source.lkey, wqe.source.address, mmo.source_length,
			     PRM_UMR_LOCAL_READ);
	if (source == NULL)
		return execute_scattered(qp, ctrl);
	destination = find_direct(qp, wqe.destination.lkey, wqe.destination.address,
				  mmo.destination_length, PRM_UMR_LOCAL_WRITE);
	mmo.metadata = find_direct(qp, wqe.segment.metadata_lkey, wqe.segment.metadata_address,
				   engine.metadata_size, PRM_UMR_LOCAL_WRITE);
	if (destination == NULL || mmo.metadata == NULL)
		return execute_scattered(qp, ctrl);
	return execute_direct(qp, &mmo, source, destination);
}
