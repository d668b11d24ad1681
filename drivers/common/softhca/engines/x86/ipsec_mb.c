/* SPDX-License-Identifier: BSD-3-Clause */

/* AES-GCM by intel-ipsec-mb, whose direct calls keep no state between jobs. */

#include <assert.h>
#include <intel-ipsec-mb.h>
#include <pthread.h>
#include <string.h>

#include "engines/x86/x86.h"

static_assert(sizeof(struct gcm_key_data) <= sizeof(((struct shca_key *)NULL)->gcm),
	      "a key has no room for this version of intel-ipsec-mb");

/* For AES-128 and AES-256. Set before the first key exists. */
static struct {
	aes_gcm_pre_t expand;
	aes_gcm_enc_dec_t encrypt, decrypt;
} calls[2];

static bool
find_calls(void)
{
	IMB_MGR *manager = alloc_mb_mgr(0);

	if (manager == NULL)
		return false;
	init_mb_mgr_auto(manager, NULL);
	calls[0].expand = manager->gcm128_pre;
	calls[0].encrypt = manager->gcm128_enc;
	calls[0].decrypt = manager->gcm128_dec;
	calls[1].expand = manager->gcm256_pre;
	calls[1].encrypt = manager->gcm256_enc;
	calls[1].decrypt = manager->gcm256_dec;
	free_mb_mgr(manager);
	return true;
}

bool
shca_ipsec_mb_expand(struct shca_key *key)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	bool found;

	pthread_mutex_lock(&lock);
	found = calls[0].expand != NULL || find_calls();
	pthread_mutex_unlock(&lock);
	if (found)
		calls[key->aes256].expand(key->bytes, (struct gcm_key_data *)key->gcm);
	return found;
}

static void
run(aes_gcm_enc_dec_t call, const struct shca_gcm_job *job, uint8_t *tag)
{
	struct gcm_context_data context;

	call((const struct gcm_key_data *)job->key->gcm, &context, job->dst, job->src, job->len,
	     job->iv, job->aad, job->aad_len, tag, job->tag_len);
	explicit_bzero(&context, sizeof(context));
}

void
shca_ipsec_mb_encrypt(const struct shca_gcm_job *job)
{
	run(calls[job->key->aes256].encrypt, job, job->tag);
}

bool
shca_ipsec_mb_decrypt(const struct shca_gcm_job *job)
{
	uint8_t tag[AES_BLOCK];
	uint8_t difference = 0;

	run(calls[job->key->aes256].decrypt, job, tag);
	/* In constant time. */
	for (uint32_t i = 0; i < job->tag_len; i++)
		difference |= tag[i] ^ job->tag[i];
	return difference == 0;
}
