/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates, changes and frees sessions, and binds each to the devices that run its ops. */

#include <errno.h>
#include <stdlib.h>

#include "bench/bench.h"
#include "pmd/view.h"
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

static struct rte_pmd_mlx5sig_conf
conf_for_raw_ops(struct rte_pmd_mlx5sig_conf conf)
{
	if (conf.op_offset != 0)
		conf.op_offset = offsetof(struct mlx5sig_raw_op, values);
	return conf;
}

/* For a binding that was built, and that no session has taken. */
static void
discard(const struct mlx5sig_binding *built)
{
	if (built->key != NULL)
		mlx5sig_key_put(built->crypto, built->key);
	mlx5sig_bench_unbind(built->bench);
}

static void
replace(struct mlx5sig_session *session, struct mlx5sig_session *fresh)
{
	fresh->first.serial = fresh->first.crypto->device->serial;
	fresh->refused_by = 0;
	unbind_all(session);
	*session = *fresh;
}

/* Replaces all bindings, and the twin's, by one to this device. A failure changes nothing. */
static int
rebind(struct mlx5sig_session *session, struct mlx5sig_crypto *crypto,
       const struct rte_pmd_mlx5sig_conf *conf)
{
	struct mlx5sig_session *twin =
		session->twin != NULL ? CRYPTODEV_GET_SYM_SESS_PRIV(session->twin) : NULL;
	struct mlx5sig_session fresh, fresh_twin;
	int ret = test_key(crypto, session);

	if (ret != 0)
		return ret;
	fresh = *session;
	if (conf != NULL)
		fresh.conf = *conf;
	pthread_mutex_lock(&lock);
	ret = mlx5sig_binding_build(&fresh.first, crypto, &fresh);
	if (ret == 0 && twin != NULL) {
		fresh_twin = *twin;
		fresh_twin.conf = conf_for_raw_ops(fresh.conf);
		ret = mlx5sig_binding_build(&fresh_twin.first, crypto, &fresh_twin);
		if (ret == 0)
			replace(twin, &fresh_twin);
		else
			discard(&fresh.first);
	}
	if (ret == 0)
		replace(session, &fresh);
	pthread_mutex_unlock(&lock);
	/* A BSF holds the key tag. */
	explicit_bzero(&fresh, sizeof(fresh));
	explicit_bzero(&fresh_twin, sizeof(fresh_twin));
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
			if (ret != 0)
				discard(&built);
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

static int
set_formats(struct mlx5sig_crypto *crypto, struct rte_cryptodev_sym_session *header,
	    const struct rte_pmd_mlx5sig_conf *conf)
{
	struct mlx5sig_session *session;
	int ret;

	if (header == NULL || header->driver_id != mlx5sig_crypto_driver_id)
		return MLX5SIG_FAIL(EINVAL, "%s: the session was not created by this driver",
				    crypto->device->name);
	session = CRYPTODEV_GET_SYM_SESS_PRIV(header);
	if (session->xform.type == RTE_CRYPTO_SYM_XFORM_NOT_SPECIFIED)
		return CONF_FAIL(crypto, EINVAL, "it has been freed");
	if (session->xform.type != RTE_CRYPTO_SYM_XFORM_CIPHER)
		return CONF_FAIL(
			crypto, ENOTSUP,
			"signatures go with AES-XTS or the NULL cipher, not AES-GCM or authentication");
	ret = check_sizes(crypto, &session->xform.cipher, conf);
	return ret != 0 ? ret : rebind(session, crypto, conf);
}

/*
 * crypto_scheduler has no call that gives its workers' sessions. Its own session holds a counter
 * and then one for each worker, the same for all workers of a driver. Each points back to it.
 */
#define SCHEDULER_WORKERS 8
#define SCHEDULER_COUNTER_WORDS 1

static int
set_scheduled_formats(const struct rte_cryptodev *scheduler,
		      struct rte_cryptodev_sym_session *header,
		      const struct rte_pmd_mlx5sig_conf *conf)
{
	const char *name = scheduler->data->name;
	struct rte_cryptodev_sym_session *const *workers;
	const struct mlx5sig_session *session;
	struct mlx5sig_crypto *crypto = NULL;
	int ret;

	if (rte_eal_process_type() != RTE_PROC_PRIMARY)
		return mlx5sig_view_refuse(name, "change a session");
	if (header == NULL || header->driver_id != scheduler->driver_id)
		return MLX5SIG_FAIL(EINVAL, "%s: the session was not created by this scheduler",
				    name);
	workers = CRYPTODEV_GET_SYM_SESS_PRIV(header);
	workers += SCHEDULER_COUNTER_WORDS;
	if (workers[0] == NULL || workers[0]->opaque_data != (uintptr_t)header)
		return MLX5SIG_FAIL(
			EINVAL,
			"%s: the session has been freed, or was made before the workers were attached",
			name);
	for (unsigned int i = 0; i < SCHEDULER_WORKERS && workers[i] != NULL; i++)
		if (workers[i]->driver_id != mlx5sig_crypto_driver_id)
			return MLX5SIG_FAIL(
				ENOTSUP,
				"%s: worker %u is a %s device, which has no signatures; use only crypto_mlx5sig workers",
				name, i, rte_cryptodev_driver_name_get(workers[i]->driver_id));
	session = CRYPTODEV_GET_SYM_SESS_PRIV(workers[0]);
	pthread_mutex_lock(&lock);
	for (const struct mlx5sig_binding *binding = &session->first;
	     binding != NULL && crypto == NULL; binding = binding->next)
		crypto = has_device(binding) ? binding->crypto : NULL;
	pthread_mutex_unlock(&lock);
	if (crypto == NULL)
		return MLX5SIG_FAIL(ENODEV, "%s: the session's workers have been removed", name);
	ret = mlx5sig_device_check_owner(crypto->device, "change a session");
	return ret != 0 ? ret : set_formats(crypto, workers[0], conf);
}

int
rte_pmd_mlx5sig_session_set(uint8_t dev_id, void *session, const struct rte_pmd_mlx5sig_conf *conf)
{
	struct rte_cryptodev *dev =
		rte_cryptodev_is_valid_dev(dev_id) ? rte_cryptodev_pmd_get_dev(dev_id) : NULL;
	int ret;

	if (dev != NULL && dev->driver_id == rte_cryptodev_driver_id_get("crypto_scheduler"))
		return set_scheduled_formats(dev, session, conf);
	ret = mlx5sig_cryptodev_get(dev_id, "change a session", &dev);
	return ret != 0 ? ret : set_formats(mlx5sig_crypto_of(dev), session, conf);
}
