/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates, changes and frees sessions, and binds each to the devices that run its ops. */

#include <errno.h>
#include <stdlib.h>

#include "bench.h"
#include "raw.h"
#include "util/secret.h"

/* Guards the list of devices, their keys, and changes to any session's bindings. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, mlx5sig_crypto) devices = LIST_HEAD_INITIALIZER(devices);

void
mlx5sig_sessions_admit(struct mlx5sig_crypto *crypto)
{
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&devices, crypto, link);
	pthread_mutex_unlock(&lock);
}

void
mlx5sig_sessions_dismiss(struct mlx5sig_crypto *crypto)
{
	pthread_mutex_lock(&lock);
	LIST_REMOVE(crypto, link);
	mlx5sig_keys_destroy(crypto);
	pthread_mutex_unlock(&lock);
}

/* Whether the binding's device still exists. If not, its pointers lead to freed memory. */
static bool
has_device(const struct mlx5sig_binding *binding)
{
	const struct mlx5sig_crypto *crypto;

	LIST_FOREACH(crypto, &devices, link) {
		if (crypto->device->serial == binding->serial)
			return true;
	}
	return false;
}

static void
unbind_all(struct mlx5sig_session *session)
{
	struct mlx5sig_binding *binding = &session->first;

	do {
		struct mlx5sig_binding *next = binding->next;

		if (binding->key != NULL && has_device(binding))
			mlx5sig_key_put(binding->crypto, binding->key);
		mlx5sig_bench_unbind(binding->bench);
		if (binding != &session->first)
			mlx5sig_secret_free(binding, sizeof(*binding));
		binding = next;
	} while (binding != NULL);
	explicit_bzero(&session->first, sizeof(session->first));
}

static int
test_key(struct mlx5sig_crypto *crypto, const struct mlx5sig_session *session)
{
	return session->is_self_test ? 0 : mlx5sig_crypto_self_test_key(crypto, &session->xform);
}

/* Replaces all bindings by one to this device. A failure changes nothing. */
static int
rebind(struct mlx5sig_session *session, struct mlx5sig_crypto *crypto,
       const struct rte_pmd_mlx5sig_conf *conf)
{
	struct mlx5sig_session fresh = *session;
	int ret = test_key(crypto, session);

	if (ret != 0)
		return ret;
	if (conf != NULL)
		fresh.conf = *conf;
	pthread_mutex_lock(&lock);
	ret = mlx5sig_binding_build(&fresh.first, crypto, &fresh);
	if (ret == 0) {
		fresh.first.serial = crypto->device->serial;
		fresh.refused_by = 0;
		unbind_all(session);
		*session = fresh;
	}
	pthread_mutex_unlock(&lock);
	explicit_bzero(&fresh, sizeof(fresh)); /* a BSF holds the key tag */
	return ret;
}

/*
 * Other lcores may be walking the list, but read only serial and next, so the binding of a removed
 * device can be reused. Both releases pair with the acquires in mlx5sig_find_binding().
 */
static int
add_binding(struct mlx5sig_session *session, struct mlx5sig_crypto *crypto,
	    const struct mlx5sig_binding *built)
{
	const size_t tail = offsetof(struct mlx5sig_binding, crypto);
	struct mlx5sig_binding *place = &session->first;

	while (has_device(place) && place->next != NULL)
		place = place->next;
	if (has_device(place)) {
		struct mlx5sig_binding *more = mlx5sig_secret_alloc(sizeof(*more));

		if (more == NULL)
			return SESSION_FAIL(built, ENOMEM, "out of memory");
		memset(more, 0, sizeof(*more));
		__atomic_store_n(&place->next, more, __ATOMIC_RELEASE);
		place = more;
	}
	mlx5sig_bench_unbind(place->bench);
	place->tmpl = built->tmpl;
	memcpy(RTE_PTR_ADD(place, tail), RTE_PTR_ADD(built, tail), sizeof(*place) - tail);
	__atomic_store_n(&place->serial, crypto->device->serial, __ATOMIC_RELEASE);
	return 0;
}

int
mlx5sig_session_bind(struct mlx5sig_session *session, struct mlx5sig_crypto *crypto)
{
	const uint64_t serial = crypto->device->serial;
	struct mlx5sig_binding built;
	int ret;

	/* The session has been freed, or this device has refused it and logged why. */
	if (session->xform.type == RTE_CRYPTO_SYM_XFORM_NOT_SPECIFIED ||
	    __atomic_load_n(&session->refused_by, __ATOMIC_RELAXED) == serial)
		return -ENOTSUP;
	ret = test_key(crypto, session);
	pthread_mutex_lock(&lock);
	if (ret == 0 && mlx5sig_find_binding(session, serial) == NULL) {
		ret = mlx5sig_binding_build(&built, crypto, session);
		if (ret == 0) {
			ret = add_binding(session, crypto, &built);
			if (ret != 0 && built.key != NULL)
				mlx5sig_key_put(crypto, built.key);
			if (ret != 0)
				mlx5sig_bench_unbind(built.bench);
		}
	}
	pthread_mutex_unlock(&lock);
	explicit_bzero(&built, sizeof(built));
	if (ret != -ENOTSUP && ret != -EINVAL && ret != -EMSGSIZE)
		return ret;
	__atomic_store_n(&session->refused_by, serial, __ATOMIC_RELAXED);
	return -ENOTSUP;
}

/* That member of the xform's cipher, auth or aead. */
#define XFORM_MEMBER(xform, member) \
	((xform)->type == RTE_CRYPTO_SYM_XFORM_AEAD ? &(xform)->aead.member : \
	 (xform)->type == RTE_CRYPTO_SYM_XFORM_AUTH ? &(xform)->auth.member : \
						      &(xform)->cipher.member)

int
mlx5sig_session_init(struct mlx5sig_session *session, struct mlx5sig_crypto *crypto,
		     const struct rte_crypto_sym_xform *xform,
		     const struct rte_pmd_mlx5sig_conf *conf)
{
	const uint8_t **key;
	int ret;

	session->xform = mlx5sig_xform_of_chain(xform);
	key = XFORM_MEMBER(&session->xform, key.data);
	ret = rebind(session, crypto, conf);
	if (ret == 0 && session->first.key != NULL) {
		session->key = mlx5sig_secret_alloc(MLX5SIG_MAX_KEY_SIZE);
		if (session->key != NULL)
			*key = memcpy(session->key, *key, session->first.key->size);
		else
			ret = SESSION_FAIL(&session->first, ENOMEM, "out of memory");
	}
	if (ret != 0)
		mlx5sig_session_fini(session);
	return ret;
}

static void
clear(struct mlx5sig_session *session)
{
	pthread_mutex_lock(&lock);
	unbind_all(session);
	pthread_mutex_unlock(&lock);
	mlx5sig_secret_free(session->key, MLX5SIG_MAX_KEY_SIZE);
	explicit_bzero(session, sizeof(*session));
}

static void
free_twin(struct rte_cryptodev_sym_session *twin)
{
	if (twin != NULL)
		clear(CRYPTODEV_GET_SYM_SESS_PRIV(twin));
	free(twin);
}

void
mlx5sig_session_fini(struct mlx5sig_session *session)
{
	free_twin(session->twin);
	clear(session);
}

static struct rte_pmd_mlx5sig_conf
conf_for_raw_ops(struct rte_pmd_mlx5sig_conf conf)
{
	if (conf.op_offset != 0)
		conf.op_offset = offsetof(struct mlx5sig_raw_op, values);
	return conf;
}

static int
add_twin(struct mlx5sig_session *session, struct mlx5sig_crypto *crypto)
{
	const size_t size = RTE_CACHE_LINE_ROUNDUP(sizeof(*session->twin) + sizeof(*session));
	const struct rte_pmd_mlx5sig_conf conf = conf_for_raw_ops(session->conf);
	struct rte_cryptodev_sym_session *twin, *none = NULL;
	struct rte_crypto_sym_xform xform = session->xform;
	struct mlx5sig_session *inner;
	int ret = mlx5sig_device_check_owner(crypto->device, "use a session for raw ops");

	if (ret != 0)
		return ret;
	twin = aligned_alloc(RTE_CACHE_LINE_SIZE, size);
	if (twin == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: no memory for a session", crypto->device->name);
	memset(twin, 0, size);
	twin->driver_id = mlx5sig_crypto_driver_id;
	inner = CRYPTODEV_GET_SYM_SESS_PRIV(twin);
	*XFORM_MEMBER(&xform, iv.offset) = offsetof(struct mlx5sig_raw_op, iv);
	ret = mlx5sig_session_init(inner, crypto, &xform, &conf);
	inner->twin = twin;
	/* Another lcore may have been faster. Release pairs with the acquire below. */
	if (ret != 0 || !__atomic_compare_exchange_n(&session->twin, &none, twin, false,
						     __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		free_twin(twin);
	return ret;
}

int
mlx5sig_session_for_raw_ops(struct mlx5sig_session *session, struct mlx5sig_crypto *crypto,
			    struct rte_cryptodev_sym_session **twin)
{
	const int ret = __atomic_load_n(&session->twin, __ATOMIC_RELAXED) == NULL ?
				add_twin(session, crypto) :
				0;

	*twin = __atomic_load_n(&session->twin, __ATOMIC_ACQUIRE);
	return ret;
}

int
mlx5sig_session_configure(struct rte_cryptodev *dev, struct rte_crypto_sym_xform *xform,
			  struct rte_cryptodev_sym_session *generic)
{
	struct mlx5sig_session *session = CRYPTODEV_GET_SYM_SESS_PRIV(generic);
	struct mlx5sig_crypto *crypto = mlx5sig_crypto_of(dev);
	const int ret = mlx5sig_device_check_owner(crypto->device, "make a session");

	*session = (struct mlx5sig_session){ 0 };
	return ret != 0 ? ret : mlx5sig_session_init(session, crypto, xform, NULL);
}

void
mlx5sig_session_clear(struct rte_cryptodev *dev, struct rte_cryptodev_sym_session *generic)
{
	if (!mlx5sig_crypto_of(dev)->device->is_inherited)
		mlx5sig_session_fini(CRYPTODEV_GET_SYM_SESS_PRIV(generic));
}

#define CONF_FAIL(owner, ...) \
	SESSION_FAIL(&(struct mlx5sig_binding){ .crypto = (owner) }, __VA_ARGS__)

static int
check_sizes(struct mlx5sig_crypto *crypto, const struct rte_crypto_cipher_xform *cipher,
	    const struct rte_pmd_mlx5sig_conf *conf)
{
	const size_t private_area = sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op);
	const uint8_t *bytes = (const uint8_t *)conf;

	if (conf == NULL || conf->size < sizeof(*conf) || conf->op_size < MLX5SIG_LOCAL_OP_SIZE)
		return CONF_FAIL(crypto, EINVAL,
				 "start the description with RTE_PMD_MLX5SIG_CONF_INIT");
	for (size_t i = sizeof(*conf); i < conf->size; i++)
		if (bytes[i] != 0)
			return CONF_FAIL(
				crypto, ENOTSUP,
				"byte %zu of the description sets something from a newer release",
				i);
	if (conf->op_offset < private_area || conf->op_offset % sizeof(uint64_t) != 0 ||
	    conf->op_offset > private_area + UINT16_MAX)
		return CONF_FAIL(
			crypto, EINVAL,
			"op_offset is %u; give a multiple of 8 in the op's private area, which starts at %zu",
			conf->op_offset, private_area);
	if (cipher->algo == RTE_CRYPTO_CIPHER_AES_XTS &&
	    cipher->iv.offset < conf->op_offset + conf->op_size &&
	    conf->op_offset < (uint32_t)cipher->iv.offset + MLX5SIG_XTS_IV_SIZE)
		return CONF_FAIL(crypto, EINVAL,
				 "the %u bytes at op_offset %u overlap the IV at %u", conf->op_size,
				 conf->op_offset, cipher->iv.offset);
	return 0;
}

int
rte_pmd_mlx5sig_session_set(uint8_t dev_id, void *session, const struct rte_pmd_mlx5sig_conf *conf)
{
	const struct rte_cryptodev *dev =
		rte_cryptodev_is_valid_dev(dev_id) ? rte_cryptodev_pmd_get_dev(dev_id) : NULL;
	struct rte_cryptodev_sym_session *header = session;
	struct mlx5sig_session *ours = header != NULL ? CRYPTODEV_GET_SYM_SESS_PRIV(header) : NULL;
	struct mlx5sig_crypto *crypto;
	int ret;

	if (dev == NULL || dev->driver_id != mlx5sig_crypto_driver_id)
		return MLX5SIG_FAIL(ENODEV, "cryptodev %u is not a crypto_mlx5sig device", dev_id);
	crypto = mlx5sig_crypto_of(dev);
	if (header == NULL || header->driver_id != dev->driver_id)
		return MLX5SIG_FAIL(EINVAL, "%s: the session was not created by this driver",
				    dev->data->name);
	if (ours->xform.type != RTE_CRYPTO_SYM_XFORM_CIPHER)
		return CONF_FAIL(
			crypto, ENOTSUP,
			"signatures go with AES-XTS or the NULL cipher, not AES-GCM or authentication");
	ret = mlx5sig_device_check_owner(crypto->device, "change a session");
	if (ret == 0)
		ret = check_sizes(crypto, &ours->xform.cipher, conf);
	if (ret == 0)
		ret = rebind(ours, crypto, conf);
	if (ret == 0 && ours->twin != NULL) {
		const struct rte_pmd_mlx5sig_conf raw = conf_for_raw_ops(*conf);

		ret = rebind(CRYPTODEV_GET_SYM_SESS_PRIV(ours->twin), crypto, &raw);
	}
	return ret;
}
