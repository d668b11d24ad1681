/* SPDX-License-Identifier: BSD-3-Clause */

/* Sessions: from an xform, and from the public signature description. */

#include <errno.h>

#include "mlx5sig_crypto.h"

static bool
is_in_range(const struct rte_crypto_param_range *range, size_t value)
{
	return value == range->min || value == range->max;
}

static const struct rte_cryptodev_symmetric_capability *
capability_for(const struct mlx5sig_crypto *crypto, enum rte_crypto_sym_xform_type type)
{
	const struct rte_cryptodev_capabilities *capability = crypto->capabilities;

	while (capability->sym.xform_type != type)
		capability++;
	return &capability->sym;
}

static int
configure_xts(struct mlx5sig_session *session, const struct rte_crypto_cipher_xform *xform)
{
	struct mlx5sig_crypto *crypto = session->crypto;
	const struct rte_crypto_param_range *sizes;

	if (!crypto->has_xts)
		return SESSION_FAIL(session, ENOTSUP, "this adapter has no AES-XTS");
	sizes = &capability_for(crypto, RTE_CRYPTO_SYM_XFORM_CIPHER)->cipher.key_size;
	if (xform->key.data == NULL || !is_in_range(sizes, xform->key.length))
		return SESSION_FAIL(
			session, crypto->wrapped_keys ? EMSGSIZE : EINVAL,
			"the AES-XTS key has %u bytes; the adapter is in %s key mode, and takes %u or %u (%s)",
			xform->key.data == NULL ? 0 : xform->key.length,
			crypto->wrapped_keys ? "wrapped" : "plain", sizes->min, sizes->max,
			crypto->wrapped_keys ? "32 and 64 are for plain keys" :
					       "48 and 80 are for wrapped keys");
	if (xform->iv.length != MLX5SIG_XTS_IV_SIZE)
		return SESSION_FAIL(session, EINVAL,
				    "the IV has %u bytes; AES-XTS takes a tweak of %d",
				    xform->iv.length, MLX5SIG_XTS_IV_SIZE);
	session->algorithm = MLX5SIG_XTS;
	session->encrypts = xform->op == RTE_CRYPTO_CIPHER_OP_ENCRYPT;
	session->iv_offset = xform->iv.offset;
	session->data_unit =
		crypto->args.has_data_unit ? crypto->args.data_unit : xform->dataunit_len;
	if (session->data_unit != 0 && prm_selector_for(session->data_unit) == 0)
		return SESSION_FAIL(
			session, ENOTSUP,
			"dataunit_len is %u; give 512, 520, 4048, 4096, 4160, 1048576, or 0 for the whole op (the device argument data_unit overrides it)",
			session->data_unit);
	if (prm_selector_for(session->data_unit) == PRM_SELECTOR_4048 &&
	    !crypto->device->caps.sig_block_4048)
		return SESSION_FAIL(session, ENOTSUP,
				    "this adapter has no data units of 4048 bytes");
	return mlx5sig_key_get(crypto, PRM_PURPOSE_XTS, xform->key.data, xform->key.length,
			       &session->key);
}

static int
configure_cipher(struct mlx5sig_session *session, const struct rte_crypto_cipher_xform *xform)
{
	int ret = 0;

	if (xform->algo == RTE_CRYPTO_CIPHER_AES_XTS)
		ret = configure_xts(session, xform);
	else if (xform->algo != RTE_CRYPTO_CIPHER_NULL)
		ret = SESSION_FAIL(session, ENOTSUP, "cipher %u is neither AES-XTS nor NULL",
				   xform->algo);
	return ret != 0 ? ret : mlx5sig_recipe_build(session, NULL);
}

static int
configure_gcm(struct mlx5sig_session *session, const struct rte_crypto_aead_xform *xform)
{
	struct mlx5sig_crypto *crypto = session->crypto;
	const struct rte_cryptodev_symmetric_capability *gcm;
	int ret;

	if (xform->algo != RTE_CRYPTO_AEAD_AES_GCM)
		return SESSION_FAIL(session, ENOTSUP, "AEAD algorithm %u is not AES-GCM",
				    xform->algo);
	if (!crypto->has_gcm)
		return SESSION_FAIL(
			session, ENOTSUP, "%s",
			crypto->wrapped_keys ?
				"AES-GCM needs plain keys, and the adapter is in wrapped key mode" :
				"this adapter has no AES-GCM engine");
	gcm = capability_for(crypto, RTE_CRYPTO_SYM_XFORM_AEAD);
	if (xform->key.data == NULL || !is_in_range(&gcm->aead.key_size, xform->key.length) ||
	    !is_in_range(&gcm->aead.digest_size, xform->digest_length) ||
	    xform->iv.length != PRM_GCM_IV_SIZE)
		return SESSION_FAIL(
			session, ENOTSUP,
			"AES-GCM with %u bytes of key, %u of IV and %u of tag; the adapter takes %u or %u, %d, and %u or %u",
			xform->key.data == NULL ? 0 : xform->key.length, xform->iv.length,
			xform->digest_length, gcm->aead.key_size.min, gcm->aead.key_size.max,
			PRM_GCM_IV_SIZE, gcm->aead.digest_size.min, gcm->aead.digest_size.max);
	session->algorithm = MLX5SIG_GCM;
	session->encrypts = xform->op == RTE_CRYPTO_AEAD_OP_ENCRYPT;
	session->iv_offset = xform->iv.offset;
	session->aad_length = xform->aad_length;
	session->tag_length = xform->digest_length;
	ret = mlx5sig_key_get(crypto, PRM_PURPOSE_GCM, xform->key.data, xform->key.length,
			      &session->key);
	if (ret == 0)
		PRM_STORE(prm_gcm_params, session->gcm_params, .cipher = PRM_MMO_CIPHER_GCM,
			  .decrypt = !session->encrypts, .dek = session->key->dek.number);
	return ret;
}

int
mlx5sig_session_configure(struct rte_cryptodev *dev, struct rte_crypto_sym_xform *xform,
			  struct rte_cryptodev_sym_session *generic)
{
	struct mlx5sig_session *session = CRYPTODEV_GET_SYM_SESS_PRIV(generic);
	int ret;

	*session = (struct mlx5sig_session){ .crypto = mlx5sig_crypto_of(dev) };
	if (xform->next != NULL)
		ret = SESSION_FAIL(
			session, ENOTSUP,
			"xforms cannot be chained; for signatures see rte_pmd_mlx5sig.h");
	else if (xform->type == RTE_CRYPTO_SYM_XFORM_CIPHER)
		ret = configure_cipher(session, &xform->cipher);
	else if (xform->type == RTE_CRYPTO_SYM_XFORM_AEAD)
		ret = configure_gcm(session, &xform->aead);
	else
		ret = SESSION_FAIL(session, ENOTSUP, "xform type %u is neither a cipher nor AEAD",
				   xform->type);
	if (ret != 0)
		mlx5sig_session_clear(dev, generic);
	return ret;
}

void
mlx5sig_session_clear(struct rte_cryptodev *dev __rte_unused,
		      struct rte_cryptodev_sym_session *generic)
{
	struct mlx5sig_session *session = CRYPTODEV_GET_SYM_SESS_PRIV(generic);

	if (session->key != NULL)
		mlx5sig_key_put(session->crypto, session->key);
	explicit_bzero(session, sizeof(*session));
}

static int
check_sizes(const struct mlx5sig_session *session, const struct rte_pmd_mlx5sig_conf *conf)
{
	const size_t private_area = sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op);
	const uint8_t *bytes = (const uint8_t *)conf;

	if (conf == NULL || conf->size < sizeof(*conf) ||
	    conf->op_size < sizeof(struct rte_pmd_mlx5sig_op))
		return SESSION_FAIL(session, EINVAL,
				    "start the description with RTE_PMD_MLX5SIG_CONF_INIT");
	for (size_t i = sizeof(*conf); i < conf->size; i++)
		if (bytes[i] != 0)
			return SESSION_FAIL(
				session, ENOTSUP,
				"byte %zu of the description sets something from a newer release",
				i);
	if (conf->op_offset < private_area || conf->op_offset % sizeof(uint64_t) != 0 ||
	    conf->op_offset > private_area + UINT16_MAX)
		return SESSION_FAIL(
			session, EINVAL,
			"op_offset is %u; give a multiple of 8 in the op's private area, which starts at %zu",
			conf->op_offset, private_area);
	if (session->algorithm == MLX5SIG_XTS &&
	    session->iv_offset < conf->op_offset + conf->op_size &&
	    conf->op_offset < (uint32_t)session->iv_offset + MLX5SIG_XTS_IV_SIZE)
		return SESSION_FAIL(session, EINVAL,
				    "the %u bytes at op_offset %u overlap the IV at %u",
				    conf->op_size, conf->op_offset, session->iv_offset);
	return 0;
}

int
rte_pmd_mlx5sig_session_set(uint8_t dev_id, void *session, const struct rte_pmd_mlx5sig_conf *conf)
{
	const struct rte_cryptodev *dev =
		rte_cryptodev_is_valid_dev(dev_id) ? rte_cryptodev_pmd_get_dev(dev_id) : NULL;
	struct rte_cryptodev_sym_session *header = session;
	struct mlx5sig_session *ours = header != NULL ? CRYPTODEV_GET_SYM_SESS_PRIV(header) : NULL;
	int ret;

	if (dev == NULL || dev->driver_id != mlx5sig_crypto_driver_id)
		return MLX5SIG_FAIL(ENODEV, "cryptodev %u is not a crypto_mlx5sig device", dev_id);
	if (header == NULL || header->driver_id != dev->driver_id ||
	    ours->crypto != mlx5sig_crypto_of(dev))
		return MLX5SIG_FAIL(EINVAL, "%s: the session was not created on this device",
				    dev->data->name);
	if (ours->algorithm == MLX5SIG_GCM)
		return SESSION_FAIL(ours, ENOTSUP,
				    "signatures go with AES-XTS or the NULL cipher, not AES-GCM");
	ret = check_sizes(ours, conf);
	return ret != 0 ? ret : mlx5sig_recipe_build(ours, conf);
}
