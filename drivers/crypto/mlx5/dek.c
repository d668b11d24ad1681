/* SPDX-License-Identifier: BSD-3-Clause */

/* The crypto login, and the table of DEKs (data encryption keys), one for each distinct key. */

#include <errno.h>
#include <stdlib.h>

#include <rte_jhash.h>

#include "pmd.h"
#include "util/secret.h"

#define FIRST_BUCKETS 64

/* Forty zero bytes wrapped under a KEK of sixteen: the login of an adapter commissioned so. */
static const uint8_t zero_credential[PRM_WRAPPED_CREDENTIAL_SIZE] = {
	0x88, 0x6c, 0xcb, 0xb0, 0x77, 0xab, 0xeb, 0x64, 0x63, 0x73, 0xf9, 0x91,
	0xa4, 0x3d, 0x4a, 0x3f, 0x67, 0xa8, 0xd7, 0xaf, 0x35, 0x7a, 0x80, 0xeb,
	0x14, 0x3c, 0xed, 0x47, 0xbf, 0xc0, 0x0d, 0x08, 0x55, 0x2e, 0x57, 0x58,
	0xc4, 0x75, 0x48, 0xe5, 0x81, 0xc0, 0x31, 0xec, 0xc4, 0xf8, 0x6a, 0x84,
};

int
mlx5sig_login(struct mlx5sig_crypto *crypto)
{
	struct mlx5sig_device *device = crypto->device;
	struct mlx5sig_crypto_args *args = &crypto->args;
	uint8_t body[prm_login_size];
	int ret;

	if (!crypto->wrapped_keys) {
		if (args->has_credential)
			MLX5SIG_LOG(WARNING,
				    "%s: wcs_file is not used: the adapter takes plain keys",
				    device->name);
		return 0;
	}
	PRM_STORE(prm_login, body, .credential_id = args->credential_id, .kek_id = args->kek_id);
	memcpy(body + PRM_OFFSET(prm_login, credential),
	       args->has_credential ? args->credential : zero_credential, sizeof(args->credential));
	explicit_bzero(args->credential, sizeof(args->credential));
	ret = mlx5sig_create_secret(device, PRM_OBJECT_LOGIN, body, &crypto->login);
	if (ret == -EINVAL)
		MLX5SIG_LOG(
			ERR,
			"%s: the adapter takes wrapped keys, and refused the login with credential_id=%u and import_kek_id=%u; %s its credential, wrapped under its KEK",
			device->name, args->credential_id, args->kek_id,
			args->has_credential ? "wcs_file must hold" : "give wcs_file with");
	return ret;
}

static int
create_dek(struct mlx5sig_crypto *crypto, struct mlx5sig_key *key)
{
	struct mlx5sig_device *device = crypto->device;
	const bool is_xts = key->purpose == PRM_PURPOSE_XTS;
	uint8_t body[prm_dek_size];
	uint8_t *field = body + PRM_OFFSET(prm_dek, key);
	int ret;

	PRM_STORE(prm_dek, body,
		  .key_size = key->size >= (is_xts ? 64 : 32) ? PRM_KEY_256 : PRM_KEY_128,
		  .has_keytag = is_xts, .purpose = key->purpose, .pd = device->pd.number);
	memcpy(is_xts ? field : field + PRM_GCM_KEY_END - key->size, key->bytes, key->size);
	/* A wrapped key brings its tag along. */
	if (is_xts && !crypto->wrapped_keys)
		prm_set(field + key->size, (struct prm_position){ 0, 64 }, crypto->args.keytag);
	ret = mlx5sig_create_secret(device, PRM_OBJECT_DEK, body, &key->dek);
	if (ret == -EINVAL)
		MLX5SIG_LOG(
			ERR, "%s: the adapter refused the %u-byte key%s", device->name, key->size,
			crypto->wrapped_keys ?
				"; it takes wrapped keys: wrap the key and its 8-byte tag under its KEK (RFC 3394)" :
				"");
	return ret;
}

/* In constant time, so that one session learns nothing of another's key. */
static bool
is_same(const struct mlx5sig_key *key, const struct mlx5sig_key *other)
{
	uint8_t difference = 0;

	for (size_t i = 0; i < sizeof(key->bytes); i++)
		difference |= key->bytes[i] ^ other->bytes[i];
	return difference == 0 && key->size == other->size && key->purpose == other->purpose;
}

static struct mlx5sig_key_list *
bucket_of(const struct mlx5sig_crypto *crypto, const struct mlx5sig_key *key)
{
	return &crypto->keys[rte_jhash(key->bytes, key->size, 0) % crypto->key_buckets];
}

/* Keeps at least one bucket for each key, with one more key to come. */
static int
grow_table(struct mlx5sig_crypto *crypto)
{
	const size_t old_count = crypto->key_buckets, count = 2 * old_count + FIRST_BUCKETS;
	struct mlx5sig_key_list *const old = crypto->keys, *grown;

	if (crypto->device->key_count < old_count)
		return 0;
	grown = calloc(count, sizeof(*grown));
	if (grown == NULL)
		return -ENOMEM;
	crypto->keys = grown;
	crypto->key_buckets = count;
	for (size_t i = 0; i < old_count; i++) {
		for (struct mlx5sig_key *key = LIST_FIRST(&old[i]), *next; key != NULL;
		     key = next) {
			struct mlx5sig_key_list *bucket = bucket_of(crypto, key);

			next = LIST_NEXT(key, link);
			LIST_INSERT_HEAD(bucket, key, link);
		}
	}
	free(old);
	return 0;
}

int
mlx5sig_key_get(struct mlx5sig_crypto *crypto, enum prm_key_purpose purpose, const uint8_t *bytes,
		size_t size, struct mlx5sig_key **found)
{
	struct mlx5sig_key *fresh =
		grow_table(crypto) == 0 ? mlx5sig_secret_alloc(sizeof(*fresh)) : NULL;
	struct mlx5sig_key *key;
	struct mlx5sig_key_list *bucket;
	int ret = 0;

	if (fresh == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: no memory for a key", crypto->device->name);
	*fresh = (struct mlx5sig_key){ .purpose = purpose, .size = size };
	memcpy(fresh->bytes, bytes, size);
	bucket = bucket_of(crypto, fresh);
	LIST_FOREACH(key, bucket, link) {
		if (is_same(key, fresh))
			break;
	}
	if (key == NULL)
		ret = create_dek(crypto, fresh);
	if (key == NULL && ret == 0) {
		key = fresh;
		LIST_INSERT_HEAD(bucket, key, link);
		__atomic_fetch_add(&crypto->device->key_count, 1, __ATOMIC_RELAXED);
	}
	if (key != NULL)
		key->users++;

	if (key != fresh)
		mlx5sig_secret_free(fresh, sizeof(*fresh));
	*found = key;
	return ret;
}

static void
destroy_key(struct mlx5sig_crypto *crypto, struct mlx5sig_key *key)
{
	LIST_REMOVE(key, link);
	mlx5sig_destroy(crypto->device, "DEK", &key->dek);
	__atomic_fetch_sub(&crypto->device->key_count, 1, __ATOMIC_RELAXED);
	mlx5sig_secret_free(key, sizeof(*key));
}

void
mlx5sig_key_put(struct mlx5sig_crypto *crypto, struct mlx5sig_key *key)
{
	if (--key->users == 0)
		destroy_key(crypto, key);
}

void
mlx5sig_keys_destroy(struct mlx5sig_crypto *crypto)
{
	for (size_t i = 0; i < crypto->key_buckets; i++) {
		struct mlx5sig_key *key = LIST_FIRST(&crypto->keys[i]);

		while (key != NULL) {
			struct mlx5sig_key *next = LIST_NEXT(key, link);

			destroy_key(crypto, key);
			key = next;
		}
	}
	free(crypto->keys);
	mlx5sig_destroy(crypto->device, "login", &crypto->login);
}
