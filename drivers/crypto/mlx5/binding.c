/* SPDX-License-Identifier: BSD-3-Clause */

/* Checks a session against one device, and gives it a key there. */

#include <errno.h>

#include "bench/bench.h"

static bool
is_in_range(const struct rte_crypto_param_range *range, size_t value)
{
	return value == range->min || value == range->max;
}

/* The list has XTS and GCM before any other algorithm of their type. */
static const struct rte_cryptodev_symmetric_capability *
capability_for(const struct mlx5sig_crypto *crypto, enum rte_crypto_sym_xform_type type)
{
	const struct rte_cryptodev_capabilities *capability = crypto->capabilities;

	while (capability->sym.xform_type != type)
		capability++;
	return &capability->sym;
}

static int
configure_xts(struct mlx5sig_binding *binding, const struct rte_crypto_cipher_xform *xform,
	      uint32_t data_unit)
{
	struct mlx5sig_crypto *crypto = binding->crypto;
	const struct rte_crypto_param_range *sizes;

	if (!crypto->has_xts)
		return SESSION_FAIL(binding, ENOTSUP, "this adapter has no AES-XTS");
	sizes = &capability_for(crypto, RTE_CRYPTO_SYM_XFORM_CIPHER)->cipher.key_size;
	if (xform->key.data == NULL || !is_in_range(sizes, xform->key.length))
		return SESSION_FAIL(
			binding, crypto->wrapped_keys ? EMSGSIZE : EINVAL,
			"the AES-XTS key has %u bytes; the adapter is in %s key mode, and takes %u or %u (%s)",
			xform->key.data == NULL ? 0 : xform->key.length,
			crypto->wrapped_keys ? "wrapped" : "plain", sizes->min, sizes->max,
			crypto->wrapped_keys ? "32 and 64 are for plain keys" :
					       "48 and 80 are for wrapped keys");
	if (xform->iv.length != MLX5SIG_XTS_IV_SIZE)
		return SESSION_FAIL(binding, EINVAL,
				    "the IV has %u bytes; AES-XTS takes a tweak of %d",
				    xform->iv.length, MLX5SIG_XTS_IV_SIZE);
	binding->algorithm = MLX5SIG_XTS;
	binding->encrypts = xform->op == RTE_CRYPTO_CIPHER_OP_ENCRYPT;
	binding->iv_offset = xform->iv.offset;
	binding->data_unit = data_unit;
	if (data_unit != 0 && (data_unit < PRM_AES_BLOCK || data_unit > MLX5SIG_MAX_DATA_UNIT))
		return SESSION_FAIL(
			binding, ENOTSUP,
			"dataunit_len is %u; give 16 to 1048576, or 0 for the whole op (the device argument data_unit overrides it)",
			data_unit);
	if (data_unit != 0 && !mlx5sig_has_size(&crypto->device->caps, data_unit) &&
	    mlx5sig_require_features(crypto->device, MLX5SIG_FEATURE_BIT(XTS_ANY_UNIT),
				     "session") != 0)
		return -ENOTSUP;
	return mlx5sig_key_get(crypto, PRM_PURPOSE_XTS, xform->key.data, xform->key.length,
			       &binding->key);
}

static int
configure_cipher(struct mlx5sig_binding *binding, const struct mlx5sig_session *session)
{
	const struct rte_crypto_cipher_xform *xform = &session->xform.cipher;
	const struct mlx5sig_crypto_args *args = &binding->crypto->args;
	const bool is_xts = xform->algo == RTE_CRYPTO_CIPHER_AES_XTS;
	int ret;

	if (!is_xts && xform->algo != RTE_CRYPTO_CIPHER_NULL)
		return SESSION_FAIL(binding, ENOTSUP, "cipher %u is neither AES-XTS nor NULL",
				    xform->algo);
	ret = mlx5sig_require_features(
		binding->crypto->device,
		mlx5sig_features_of(is_xts ? MLX5SIG_XTS : MLX5SIG_NULL_CIPHER, &session->conf),
		"session");
	if (ret == 0 && is_xts)
		ret = configure_xts(binding, xform,
				    args->has_data_unit && !session->is_self_test ?
					    args->data_unit :
					    xform->dataunit_len);
	if (ret == 0)
		ret = mlx5sig_template_build(binding, &session->conf);
	if (ret == 0 && session->conf.size == 0 && !session->is_self_test)
		ret = mlx5sig_bench_bind(binding);
	return ret;
}

static int
configure_gcm(struct mlx5sig_binding *binding, const struct rte_crypto_aead_xform *xform)
{
	struct mlx5sig_crypto *crypto = binding->crypto;
	const struct rte_cryptodev_symmetric_capability *gcm;
	int ret;

	if (xform->algo != RTE_CRYPTO_AEAD_AES_GCM)
		return SESSION_FAIL(binding, ENOTSUP, "AEAD algorithm %u is not AES-GCM",
				    xform->algo);
	ret = mlx5sig_require_features(crypto->device, MLX5SIG_FEATURE_BIT(GCM), "session");
	if (ret != 0)
		return ret;
	if (crypto->args.xts_only)
		return SESSION_FAIL(
			binding, ENOTSUP,
			"the device argument algo=0 has turned AES-GCM off; leave it out");
	if (!crypto->has_gcm)
		return SESSION_FAIL(
			binding, ENOTSUP, "%s",
			crypto->wrapped_keys ?
				"AES-GCM needs plain keys, and the adapter is in wrapped key mode" :
				"this adapter has no AES-GCM engine");
	gcm = capability_for(crypto, RTE_CRYPTO_SYM_XFORM_AEAD);
	if (xform->key.data == NULL || !is_in_range(&gcm->aead.key_size, xform->key.length) ||
	    !is_in_range(&gcm->aead.digest_size, xform->digest_length) ||
	    xform->iv.length != PRM_GCM_IV_SIZE)
		return SESSION_FAIL(
			binding, ENOTSUP,
			"AES-GCM with %u bytes of key, %u of IV and %u of tag; the adapter takes %u or %u, %d, and %u or %u",
			xform->key.data == NULL ? 0 : xform->key.length, xform->iv.length,
			xform->digest_length, gcm->aead.key_size.min, gcm->aead.key_size.max,
			PRM_GCM_IV_SIZE, gcm->aead.digest_size.min, gcm->aead.digest_size.max);
	if ((uint32_t)xform->aad_length + xform->digest_length > crypto->max_gcm_size)
		return SESSION_FAIL(
			binding, ENOTSUP,
			"%u bytes of AAD and the tag exceed the GCM engine's %u; give less AAD",
			xform->aad_length, crypto->max_gcm_size);
	binding->algorithm = MLX5SIG_GCM;
	binding->encrypts = xform->op == RTE_CRYPTO_AEAD_OP_ENCRYPT;
	binding->iv_offset = xform->iv.offset;
	binding->aad_length = xform->aad_length;
	binding->tag_length = xform->digest_length;
	ret = mlx5sig_key_get(crypto, PRM_PURPOSE_GCM, xform->key.data, xform->key.length,
			      &binding->key);
	if (ret == 0)
		PRM_STORE(prm_gcm_params, binding->gcm_params, .cipher = PRM_MMO_CIPHER_GCM,
			  .decrypt = !binding->encrypts, .dek = binding->key->dek.number);
	return ret;
}

static int
configure_auth(struct mlx5sig_binding *binding, const struct rte_crypto_auth_xform *xform)
{
	const struct rte_crypto_aead_xform gcm = {
		.op = xform->op == RTE_CRYPTO_AUTH_OP_GENERATE ? RTE_CRYPTO_AEAD_OP_ENCRYPT :
								 RTE_CRYPTO_AEAD_OP_DECRYPT,
		.algo = RTE_CRYPTO_AEAD_AES_GCM,
		.key = { xform->key.data, xform->key.length },
		.iv = { xform->iv.offset, xform->iv.length },
		.digest_length = xform->digest_length,
	};
	int ret;

	if (xform->algo == RTE_CRYPTO_AUTH_NULL) {
		binding->algorithm = MLX5SIG_NULL_AUTH;
		return 0;
	}
	if (xform->algo != RTE_CRYPTO_AUTH_AES_GMAC)
		return SESSION_FAIL(binding, ENOTSUP,
				    "authentication algorithm %u is neither AES-GMAC nor NULL",
				    xform->algo);
	ret = mlx5sig_require_features(binding->crypto->device, MLX5SIG_FEATURE_BIT(GMAC),
				       "session");
	if (ret == 0)
		ret = configure_gcm(binding, &gcm);
	binding->algorithm = MLX5SIG_GMAC;
	return ret;
}

static uint32_t
features_of_format(const struct rte_pmd_mlx5sig_format *format)
{
	const bool is_dif =
		format->kind == RTE_PMD_MLX5SIG_T10DIF || format->kind == RTE_PMD_MLX5SIG_T10DIF_IP;
	uint32_t features = 0;

	if (format->kind == RTE_PMD_MLX5SIG_NONE || format->kind > RTE_PMD_MLX5SIG_NVME64)
		return 0;
	if (format->seed == (is_dif ? RTE_PMD_MLX5SIG_SEED_ONES : RTE_PMD_MLX5SIG_SEED_ZERO))
		features |= MLX5SIG_FEATURE_BIT(OTHER_SEEDS);
	if (format->escape != 0 || (format->flags & RTE_PMD_MLX5SIG_FORMAT_FIXED_REF_TAG))
		features |= MLX5SIG_FEATURE_BIT(TAG_OPTIONS);
	if (format->flags & RTE_PMD_MLX5SIG_FORMAT_SEPARATE)
		features |= MLX5SIG_FEATURE_BIT(SEPARATE_FIELDS);
	if (format->flags & RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED)
		features |= MLX5SIG_FEATURE_BIT(ENCRYPTED_FIELDS);
	if (format->metadata_size > rte_pmd_mlx5sig_field_size(format->kind))
		features |= MLX5SIG_FEATURE_BIT(METADATA);
	return features | RTE_BIT32(MLX5SIG_FEATURE_OF_KIND(format->kind));
}

uint32_t
mlx5sig_features_of(enum mlx5sig_algorithm algorithm, const struct rte_pmd_mlx5sig_conf *conf)
{
	uint32_t features = features_of_format(&conf->src) | features_of_format(&conf->dst);

	if (algorithm == MLX5SIG_GCM)
		return MLX5SIG_FEATURE_BIT(GCM);
	if (algorithm == MLX5SIG_XTS && features != 0)
		features |= features & MLX5SIG_FEATURE_BIT(MESSAGE_CRC) ?
				    MLX5SIG_FEATURE_BIT(XTS_WITH_MESSAGE_CRC) :
				    MLX5SIG_FEATURE_BIT(XTS_WITH_FIELDS);
	if (algorithm == MLX5SIG_XTS)
		features |= MLX5SIG_FEATURE_BIT(XTS);
	if ((conf->ignore_mask | conf->copy_mask | conf->app_tag_ignore_bits) != 0)
		features |= MLX5SIG_FEATURE_BIT(TAG_OPTIONS);
	if (conf->flags & RTE_PMD_MLX5SIG_CONF_CHECK_ONLY)
		features |= MLX5SIG_FEATURE_BIT(CHECK_ONLY);
	return features;
}

/* It stands for the application's xform, which does not last. */
static struct rte_crypto_sym_xform null_cipher = { .type = RTE_CRYPTO_SYM_XFORM_CIPHER,
						   .cipher.algo = RTE_CRYPTO_CIPHER_NULL };

struct rte_crypto_sym_xform
mlx5sig_xform_of_chain(const struct rte_crypto_sym_xform *chain)
{
	const bool cipher_is_first = chain->type == RTE_CRYPTO_SYM_XFORM_CIPHER;
	const struct rte_crypto_sym_xform *cipher = cipher_is_first ? chain : chain->next;
	const struct rte_crypto_sym_xform *auth = cipher_is_first ? chain->next : chain;
	struct rte_crypto_sym_xform xform = *chain;

	if (chain->next == NULL || chain->next->next != NULL ||
	    cipher->type != RTE_CRYPTO_SYM_XFORM_CIPHER || auth->type != RTE_CRYPTO_SYM_XFORM_AUTH)
		return xform;
	if (auth->auth.algo == RTE_CRYPTO_AUTH_NULL) {
		xform = *cipher;
		xform.next = NULL;
	} else if (cipher->cipher.algo == RTE_CRYPTO_CIPHER_NULL) {
		xform = *auth;
		xform.next = &null_cipher;
	}
	return xform;
}

static int
configure(struct mlx5sig_binding *binding, const struct mlx5sig_session *session)
{
	const struct rte_crypto_sym_xform *xform = &session->xform;

	binding->has_null_cipher = xform->next == &null_cipher;
	if (xform->next != NULL && !binding->has_null_cipher)
		return SESSION_FAIL(
			binding, ENOTSUP,
			"a chain must be a cipher with NULL authentication, or AES-GMAC with the NULL cipher; for signatures see rte_pmd_mlx5sig.h");
	if (xform->type == RTE_CRYPTO_SYM_XFORM_CIPHER)
		return configure_cipher(binding, session);
	if (xform->type == RTE_CRYPTO_SYM_XFORM_AEAD)
		return configure_gcm(binding, &xform->aead);
	if (xform->type == RTE_CRYPTO_SYM_XFORM_AUTH)
		return configure_auth(binding, &xform->auth);
	return SESSION_FAIL(binding, ENOTSUP,
			    "xform type %u is not a cipher, authentication or AEAD", xform->type);
}

int
mlx5sig_binding_build(struct mlx5sig_binding *binding, struct mlx5sig_crypto *crypto,
		      const struct mlx5sig_session *session)
{
	int ret;

	*binding = (struct mlx5sig_binding){ .crypto = crypto };
	ret = configure(binding, session);
	if (ret == 0 && binding->encrypts && binding->tag_length != 0 &&
	    crypto->refuses_gcm_encryption && !session->is_self_test)
		ret = SESSION_FAIL(
			binding, ENOTSUP,
			"the adapter refused to make a GCM tag in its self-test, as softhca may in FIPS mode; it can only check them");
	if (ret != 0 && binding->key != NULL)
		mlx5sig_key_put(crypto, binding->key);
	return ret;
}
