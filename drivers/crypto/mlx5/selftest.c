/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Runs the cases of selftest_cases.c on the adapter, as ordinary ops on a queue of their
 * own. An output is compared with a constant: a round trip would hide a fault that both ways share.
 */

#include "queue/selftest.h"
#include "qp.h"
#include "selftest_cases.h"

#define BUFFER_SIZE ((size_t)RTE_ALIGN_CEIL(MLX5SIG_CASE_MAX_BYTES + 1, RTE_CACHE_LINE_SIZE))

struct private_area {
	uint8_t iv[MLX5SIG_XTS_IV_SIZE];
	struct rte_pmd_mlx5sig_op values;
};

#define IV_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))

/* In each buffer, separate fields and a GCM tag follow the data. */
struct memory {
	uint8_t pattern[BUFFER_SIZE];
	uint8_t source[BUFFER_SIZE];
	uint8_t output[BUFFER_SIZE];
	struct rte_mbuf mbufs[MLX5SIG_SIDES];
	__rte_cache_aligned uint8_t op[IV_OFFSET + sizeof(struct private_area)];
	__rte_cache_aligned uint8_t
		session[sizeof(struct rte_cryptodev_sym_session) + sizeof(struct mlx5sig_session)];
};

struct tester {
	struct mlx5sig_self_test test;
	struct mlx5sig_crypto *crypto;
	struct mlx5sig_crypto_qp *qp;
	struct memory *memory;
	struct rte_crypto_op *op;
	struct private_area *area;
	struct mlx5sig_session *session;
	const struct rte_crypto_cipher_xform *wrapped; /* the application's key, or NULL */
};

static bool
open_session(struct tester *tester, const struct rte_crypto_sym_xform *xform,
	     const struct rte_pmd_mlx5sig_conf *conf)
{
	int ret;

	mlx5sig_session_fini(tester->session);
	tester->session->is_self_test = true;
	ret = mlx5sig_session_init(tester->session, tester->crypto, xform, conf);
	if (ret != 0 && tester->test.error == 0)
		tester->test.error = ret;
	return ret == 0;
}

static enum mlx5sig_status
run(struct tester *tester)
{
	return mlx5sig_self_test_run(&tester->test, &tester->qp->queue, tester->op);
}

static uint32_t
fields_size(const struct mlx5sig_block_case *test, const struct rte_pmd_mlx5sig_format *format)
{
	const uint32_t count =
		test->conf.block_size != 0 ? test->length / test->conf.block_size : 1;

	return count * RTE_MAX(rte_pmd_mlx5sig_field_size(format->kind),
			       (unsigned int)format->metadata_size);
}

/* Metadata beside the field starts out as the pattern, which the guard may cover. */
static void
clear_output(const struct tester *tester, const struct mlx5sig_block_case *test, uint8_t *output)
{
	const uint32_t length = test->length + fields_size(test, &test->conf.dst);

	if (test->conf.dst.metadata_size != 0)
		memcpy(output, tester->memory->pattern, length);
	else
		memset(output, 0, length);
}

/* Points one side of the op at a buffer, and returns the bytes in its mbuf. */
static uint32_t
place(const struct mlx5sig_block_case *test, const struct rte_pmd_mlx5sig_format *format,
      uint8_t *buffer, struct rte_mbuf *mbuf, struct rte_pmd_mlx5sig_side *side)
{
	const bool separate = format->flags & RTE_PMD_MLX5SIG_FORMAT_SEPARATE;

	mlx5sig_self_test_mbuf(mbuf, buffer,
			       test->length + (separate ? 0 : fields_size(test, format)), NULL);
	side->fields = buffer + test->length;
	side->fields_len = fields_size(test, format);
	return mbuf->data_len;
}

static void
set_tweak(struct tester *tester, uint64_t low, uint64_t high)
{
	const uint64_t halves[] = { htole64(low), htole64(high) };

	memcpy(tester->area->iv, halves, sizeof(halves));
}

static bool
prepare(struct tester *tester, const struct mlx5sig_block_case *test, uint8_t *from, uint8_t *to)
{
	struct rte_crypto_sym_xform xform = { .type = RTE_CRYPTO_SYM_XFORM_CIPHER,
					      .cipher = {
						      .op = test->cipher == MLX5SIG_CASE_DECRYPT ?
								    RTE_CRYPTO_CIPHER_OP_DECRYPT :
								    RTE_CRYPTO_CIPHER_OP_ENCRYPT,
						      .algo = test->cipher == MLX5SIG_CASE_PLAIN ?
								      RTE_CRYPTO_CIPHER_NULL :
								      RTE_CRYPTO_CIPHER_AES_XTS,
						      .key = { tester->memory->pattern,
							       test->has_long_key ? 64 : 32 },
						      .iv = { IV_OFFSET, MLX5SIG_XTS_IV_SIZE },
						      .dataunit_len = test->unit,
					      } };
	struct rte_pmd_mlx5sig_op *values = &tester->area->values;
	struct rte_pmd_mlx5sig_conf conf = test->conf;
	struct rte_crypto_sym_op *sym = tester->op->sym;

	conf.size = sizeof(conf);
	conf.op_offset = IV_OFFSET + offsetof(struct private_area, values);
	if (tester->wrapped != NULL)
		xform.cipher.key = tester->wrapped->key;
	*values = (struct rte_pmd_mlx5sig_op){
		.src = { .ref_tag = MLX5SIG_CASE_SRC_REF_TAG, .app_tag = MLX5SIG_CASE_SRC_APP_TAG },
		.dst = { .ref_tag = MLX5SIG_CASE_DST_REF_TAG, .app_tag = MLX5SIG_CASE_DST_APP_TAG },
	};
	set_tweak(tester, test->carries ? UINT64_MAX - 1 : MLX5SIG_CASE_TWEAK, 0);
	sym->cipher.data.offset = 0;
	sym->cipher.data.length = place(test, &conf.src, from, sym->m_src, &values->src);
	place(test, &conf.dst, to, sym->m_dst, &values->dst);
	return open_session(tester, &xform, &conf);
}

/* Has the adapter sign the source, with features that earlier cases have tested. */
static bool
make_source(struct tester *tester, const struct mlx5sig_block_case *test)
{
	struct mlx5sig_block_case maker = {
		.length = test->length,
		.cipher = test->conf.src.flags & RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED ?
				  MLX5SIG_CASE_ENCRYPT :
				  MLX5SIG_CASE_PLAIN,
		.conf = { .block_size = test->conf.block_size, .dst = test->conf.src },
	};
	struct rte_pmd_mlx5sig_op *values = &tester->area->values;

	if (test->conf.src.kind == RTE_PMD_MLX5SIG_NONE) {
		memcpy(tester->memory->source, tester->memory->pattern, test->length);
		return true;
	}
	clear_output(tester, &maker, tester->memory->source);
	if (!prepare(tester, &maker, tester->memory->pattern, tester->memory->source))
		return false;
	values->dst.ref_tag = values->src.ref_tag;
	values->dst.app_tag = values->src.app_tag;
	return run(tester) == MLX5SIG_SUCCEEDED;
}

/* The last byte before the field, or of one tag, in the source's last block. */
static uint8_t *
byte_to_spoil(struct tester *tester, const struct mlx5sig_block_case *test,
	      enum rte_pmd_mlx5sig_field field)
{
	const struct rte_pmd_mlx5sig_format *format = &test->conf.src;
	uint8_t *const end = tester->memory->source + test->length + fields_size(test, format);

	/* Only T10-DIF's tags are the adapter's work. */
	if (field != RTE_PMD_MLX5SIG_FIELD_GUARD)
		return end - (field == RTE_PMD_MLX5SIG_FIELD_REF_TAG ? 1 : 5);
	if (format->flags & RTE_PMD_MLX5SIG_FORMAT_SEPARATE)
		return tester->memory->source + test->length - 1;
	return end - rte_pmd_mlx5sig_field_size(format->kind) - 1;
}

/* Returns what is wrong, or NULL. */
static const char *
try_spoiled(struct tester *tester, const struct mlx5sig_block_case *test,
	    enum rte_pmd_mlx5sig_field field)
{
	const struct rte_pmd_mlx5sig_error *error = &tester->area->values.error;
	const uint32_t last =
		test->conf.block_size != 0 ? test->length / test->conf.block_size - 1 : 0;
	uint8_t *const byte = byte_to_spoil(tester, test, field);
	enum mlx5sig_status status;

	*byte ^= 1;
	status = run(tester);
	*byte ^= 1;
	if (test->must_pass & RTE_BIT32(field))
		return status == MLX5SIG_SUCCEEDED ? NULL :
						     "a tag that is to be ignored was checked";
	if (status != MLX5SIG_CHECK_FAILED)
		return status == MLX5SIG_SUCCEEDED ? "spoiled data passed its check" :
						     "the op failed";
	return error->field == field && error->block == last ?
		       NULL :
		       "a fault was reported in the wrong place";
}

/*
 * An mkey reports nothing more until its next UMR has re-armed it. So each kind of fault comes
 * twice, and a case with several has one more after a recovery.
 */
static const char *
try_faults(struct tester *tester, const struct mlx5sig_block_case *test)
{
	const char *problem = NULL;

	for (unsigned int field = RTE_PMD_MLX5SIG_FIELD_GUARD;
	     field <= RTE_PMD_MLX5SIG_FIELD_REF_TAG; field++)
		for (int i = 0; i < 2 && problem == NULL &&
				((test->must_fail | test->must_pass) & RTE_BIT32(field));
		     i++)
			problem = try_spoiled(tester, test, field);
	if (problem != NULL || !(test->must_fail & MLX5SIG_SPOIL(REF_TAG)))
		return problem;
	mlx5sig_queue_reset(&tester->qp->queue);
	return try_spoiled(tester, test, RTE_PMD_MLX5SIG_FIELD_GUARD);
}

/* With a wrapped key no answer is known. But each unit on its own must give the same bytes. */
static bool
units_agree(struct tester *tester, const struct mlx5sig_block_case *test, uint32_t digest)
{
	const uint64_t first = test->carries ? UINT64_MAX - 1 : MLX5SIG_CASE_TWEAK;
	struct rte_crypto_sym_op *sym = tester->op->sym;
	uint8_t *output = sym->m_dst->buf_addr;

	memcpy(tester->memory->source, tester->memory->pattern, test->length);
	for (uint32_t at = 0; at < test->length; at += test->unit) {
		const uint64_t tweak = first + at / test->unit;

		set_tweak(tester, tweak, tweak < first);
		tester->area->values.dst_offset = sym->cipher.data.offset = at;
		sym->cipher.data.length = RTE_MIN(test->unit, test->length - at);
		if (run(tester) != MLX5SIG_SUCCEEDED)
			return false;
	}
	return mlx5sig_case_digest(output, test->length) == digest;
}

static const char *
try_blocks(struct tester *tester, const struct mlx5sig_block_case *test)
{
	struct memory *memory = tester->memory;
	uint8_t *const output = test->in_place ? memory->source : memory->output;
	const uint32_t length = test->length + fields_size(test, &test->conf.dst);
	uint32_t digest;

	clear_output(tester, test, memory->output);
	if (!make_source(tester, test) || !prepare(tester, test, memory->source, output) ||
	    run(tester) != MLX5SIG_SUCCEEDED)
		return "a good op failed";
	digest = mlx5sig_case_digest(output, length);
	if (tester->wrapped == NULL && digest != test->answer)
		return "the output is wrong";
	if (tester->wrapped != NULL && test->feature == MLX5SIG_FEATURE_XTS &&
	    !units_agree(tester, test, digest))
		return "one op and an op for each unit give different bytes";
	return try_faults(tester, test);
}

static bool
prepare_gmac(struct tester *tester, const struct mlx5sig_gcm_case *test, bool verifies)
{
	struct memory *memory = tester->memory;
	const struct rte_crypto_auth_xform auth = {
		.op = verifies ? RTE_CRYPTO_AUTH_OP_VERIFY : RTE_CRYPTO_AUTH_OP_GENERATE,
		.algo = RTE_CRYPTO_AUTH_AES_GMAC,
		.key = { memory->pattern, test->key_length },
		.iv = { IV_OFFSET, PRM_GCM_IV_SIZE },
		.digest_length = test->tag_length,
	};
	struct rte_crypto_sym_op *sym = tester->op->sym;

	memcpy(tester->area->iv, memory->pattern, PRM_GCM_IV_SIZE);
	mlx5sig_self_test_mbuf(sym->m_src, memory->pattern, test->aad_length, NULL);
	sym->auth.data.offset = 0;
	sym->auth.data.length = test->aad_length;
	sym->auth.digest.data = memory->source;
	return open_session(
		tester,
		&(struct rte_crypto_sym_xform){ .type = RTE_CRYPTO_SYM_XFORM_AUTH, .auth = auth },
		NULL);
}

static bool
prepare_gcm(struct tester *tester, const struct mlx5sig_gcm_case *test, bool decrypts)
{
	struct memory *memory = tester->memory;
	const struct rte_crypto_sym_xform
		xform = { .type = RTE_CRYPTO_SYM_XFORM_AEAD,
			  .aead = {
				  .op = decrypts ? RTE_CRYPTO_AEAD_OP_DECRYPT :
						   RTE_CRYPTO_AEAD_OP_ENCRYPT,
				  .algo = RTE_CRYPTO_AEAD_AES_GCM,
				  .key = { memory->pattern, test->key_length },
				  .iv = { IV_OFFSET, PRM_GCM_IV_SIZE },
				  .digest_length = test->tag_length,
				  .aad_length = test->aad_length,
			  } };
	struct rte_crypto_sym_op *sym = tester->op->sym;

	if (test->feature == MLX5SIG_FEATURE_GMAC)
		return prepare_gmac(tester, test, decrypts);
	memcpy(tester->area->iv, memory->pattern, PRM_GCM_IV_SIZE);
	mlx5sig_self_test_mbuf(sym->m_src, decrypts ? memory->source : memory->pattern,
			       test->length, NULL);
	mlx5sig_self_test_mbuf(sym->m_dst, decrypts ? memory->output : memory->source, test->length,
			       NULL);
	sym->aead.data.offset = 0;
	sym->aead.data.length = test->length;
	sym->aead.aad.data = memory->pattern;
	sym->aead.digest.data = memory->source + test->length;
	return open_session(tester, &xform, NULL);
}

static const char *
try_gcm(struct tester *tester, const struct mlx5sig_gcm_case *test)
{
	struct memory *memory = tester->memory;
	enum mlx5sig_status status;

	memset(memory->output, 0, test->length);
	/* An engine that refuses to encrypt, as libgcrypt's may in FIPS mode, can still decrypt. */
	if (prepare_gcm(tester, test, false) && run(tester) == MLX5SIG_SUCCEEDED &&
	    memcmp(memory->source, test->sealed, test->length + test->tag_length) != 0)
		return "the ciphertext or the tag is wrong";
	memcpy(memory->source, test->sealed, test->length + test->tag_length);
	if (!prepare_gcm(tester, test, true) || run(tester) != MLX5SIG_SUCCEEDED ||
	    memcmp(memory->output, memory->pattern, test->length) != 0)
		return "decryption failed";
	memory->source[test->length + test->tag_length - 1] ^= 1;
	tester->qp->learns_wrong_tag = tester->crypto->wrong_tag == 0;
	status = run(tester);
	tester->qp->learns_wrong_tag = false;
	return status == MLX5SIG_SUCCEEDED ? "a wrong tag passed" : NULL;
}

/* The features that the adapter does not claim, or that are withheld. */
static uint32_t
missing_features(const struct mlx5sig_crypto *crypto)
{
	const struct rte_pmd_mlx5sig_info *info = &crypto->device->info;
	const uint32_t claimed = info->engines | info->signatures << MLX5SIG_FEATURE_OF_KIND(0);

	return (~claimed & (MLX5SIG_FEATURE_BIT(OTHER_SEEDS) - 1)) |
	       mlx5sig_withheld_features(crypto->device);
}

static void
conclude(struct tester *tester, enum mlx5sig_feature feature, const char *name, const char *problem)
{
	if (problem != NULL && tester->test.error == 0)
		mlx5sig_withhold(tester->crypto->device, feature, "%s: %s", name, problem);
}

static void
try_block_cases(struct tester *tester, bool ciphers)
{
	for (const struct mlx5sig_block_case *test = mlx5sig_block_cases; test->name != NULL;
	     test++) {
		const bool has_cipher = test->cipher != MLX5SIG_CASE_PLAIN;
		const uint32_t needs = mlx5sig_features_of(
			has_cipher ? MLX5SIG_XTS : MLX5SIG_NULL_CIPHER, &test->conf);

		if (has_cipher == ciphers && tester->test.error == 0 &&
		    (needs & missing_features(tester->crypto)) == 0)
			conclude(tester, test->feature, test->name, try_blocks(tester, test));
	}
}

static void
try_gcm_cases(struct tester *tester)
{
	const struct prm_crypto_caps *caps = &tester->crypto->device->crypto_caps;

	for (const struct mlx5sig_gcm_case *test = mlx5sig_gcm_cases; test->name != NULL; test++) {
		const bool has_key = test->key_length == 16 ?
					     caps->gcm_128_encrypt && caps->gcm_128_decrypt :
					     caps->gcm_256_encrypt && caps->gcm_256_decrypt;
		const bool has_tag =
			test->tag_length == PRM_GCM_MAX_TAG ? caps->gcm_tag_128 : caps->gcm_tag_96;
		const bool fits = (uint32_t)test->aad_length + test->length + test->tag_length <=
				  tester->crypto->max_gcm_size;
		const uint32_t needs = MLX5SIG_FEATURE_BIT(GCM) | RTE_BIT32(test->feature);

		if (has_key && has_tag && fits && tester->test.error == 0 &&
		    (needs & missing_features(tester->crypto)) == 0)
			conclude(tester, test->feature, test->name, try_gcm(tester, test));
	}
}

static bool
begin(struct tester *tester, struct mlx5sig_crypto *crypto)
{
	struct rte_cryptodev_sym_session *header;
	struct memory *memory;

	*tester = (struct tester){ .crypto = crypto };
	if (mlx5sig_self_test_begin(&tester->test, crypto->device, sizeof(*memory)) == 0)
		tester->test.error =
			mlx5sig_crypto_qp_create(crypto, MLX5SIG_SELF_TEST_QUEUE, &tester->qp);
	if (tester->test.error != 0)
		return false;
	memory = tester->memory = (struct memory *)tester->test.memory;
	mlx5sig_case_pattern(memory->pattern, sizeof(memory->pattern));
	header = (struct rte_cryptodev_sym_session *)memory->session;
	header->driver_id = mlx5sig_crypto_driver_id;
	tester->session = CRYPTODEV_GET_SYM_SESS_PRIV(header);
	tester->area = (struct private_area *)(memory->op + IV_OFFSET);
	tester->op = (struct rte_crypto_op *)memory->op;
	__rte_crypto_op_reset(tester->op, RTE_CRYPTO_OP_TYPE_SYMMETRIC);
	rte_crypto_op_attach_sym_session(tester->op, header);
	tester->op->sym->m_src = &memory->mbufs[MLX5SIG_SOURCE];
	tester->op->sym->m_dst = &memory->mbufs[MLX5SIG_DESTINATION];
	return true;
}

static int
end(struct tester *tester)
{
	if (tester->qp != NULL) {
		mlx5sig_session_fini(tester->session);
		mlx5sig_crypto_qp_destroy(tester->qp);
	}
	return mlx5sig_self_test_end(&tester->test);
}

int
mlx5sig_crypto_self_test(struct mlx5sig_crypto *crypto)
{
	struct tester tester;

	crypto->awaits_key = crypto->wrapped_keys;
	if (begin(&tester, crypto)) {
		try_block_cases(&tester, false);
		if (!crypto->wrapped_keys)
			try_block_cases(&tester, true);
		try_gcm_cases(&tester);
	}
	return end(&tester);
}

/* Only an op shows whether the tag inside a wrapped key is the device's. */
static bool
key_works(struct tester *tester)
{
	static const struct mlx5sig_block_case one_unit = { .length = 512,
							    .cipher = MLX5SIG_CASE_ENCRYPT,
							    .unit = 512 };

	if (!prepare(tester, &one_unit, tester->memory->pattern, tester->memory->output))
		return false;
	/* One failure may be a passing fault. */
	for (int attempt = 0; attempt < 2; attempt++)
		if (run(tester) == MLX5SIG_SUCCEEDED)
			return true;
	return false;
}

static int
try_key(struct mlx5sig_crypto *crypto, const struct rte_crypto_cipher_xform *cipher)
{
	struct tester tester;
	bool works = false;
	int ret;

	if (begin(&tester, crypto)) {
		tester.wrapped = cipher;
		works = key_works(&tester);
		if (works && crypto->awaits_key) {
			try_block_cases(&tester, true);
			crypto->awaits_key = tester.test.error != 0;
		}
	}
	ret = end(&tester);
	if (ret != 0)
		return ret;
	if (!works)
		return MLX5SIG_FAIL(
			EINVAL,
			"%s: session refused: the adapter fails ops with this wrapped key; give the key tag that is inside it as the device argument keytag",
			crypto->device->name);
	memcpy(crypto->tried_key, cipher->key.data, cipher->key.length);
	crypto->tried_key_size = cipher->key.length;
	return 0;
}

/* Sessions come in pairs and are changed, so the same key is often asked about again. */
static bool
was_tried_last(const struct mlx5sig_crypto *crypto, const struct rte_crypto_cipher_xform *cipher)
{
	return cipher->key.data != NULL && cipher->key.length != 0 &&
	       cipher->key.length == crypto->tried_key_size &&
	       memcmp(cipher->key.data, crypto->tried_key, cipher->key.length) == 0;
}

int
mlx5sig_crypto_self_test_key(struct mlx5sig_crypto *crypto,
			     const struct rte_crypto_sym_xform *xform)
{
	int ret = 0;

	if (!crypto->wrapped_keys || xform->type != RTE_CRYPTO_SYM_XFORM_CIPHER ||
	    xform->cipher.algo != RTE_CRYPTO_CIPHER_AES_XTS)
		return 0;
	pthread_mutex_lock(&crypto->self_test_lock);
	if (!was_tried_last(crypto, &xform->cipher))
		ret = try_key(crypto, &xform->cipher);
	pthread_mutex_unlock(&crypto->self_test_lock);
	return ret;
}
