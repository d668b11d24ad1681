/* SPDX-License-Identifier: BSD-3-Clause */

/* The general objects: data encryption keys, and the login that wrapped keys need. */

#include <stdlib.h>

#include "cmd/command.h"
#include "core/qp.h"
#include "prm/prm_mmo.h"

#define BODY(mailbox) ((mailbox) + PRM_HEADER_SIZE)

struct login {
	struct shca_object object;
	uint32_t uid;
};

/* Each device context logs in for itself. */
static bool
is_logged_in(const struct shca_command *command)
{
	for (uint32_t number = 0; number < command->hca->tables[SHCA_LOGIN].size; number++) {
		const struct login *login = shca_find(command->hca, SHCA_LOGIN, number);

		if (login != NULL && login->uid == PRM_GET(prm_in, command->in, uid))
			return true;
	}
	return false;
}

static bool
unwrap(const struct softhca *hca, const uint8_t *wrapped, size_t plain_size, uint8_t *plain)
{
	return shca_key_unwrap(hca->config.kek, hca->config.kek_size, wrapped,
			       plain_size + PRM_WRAP_OVERHEAD, plain);
}

static void
create_login(struct shca_command *command)
{
	const struct softhca *hca = command->hca;
	const uint8_t *body = BODY(command->in);
	uint8_t credential[PRM_CREDENTIAL_SIZE];
	struct login *login;
	uint8_t difference;

	if (!hca->crypto_caps.wrapped_crypto_operational)
		shca_reject(command, PRM_STATUS_BAD_SYSTEM_STATE,
			    "an adapter that takes plain keys has no login");
	if (is_logged_in(command))
		shca_reject(command, PRM_STATUS_RESOURCE_BUSY, "there is a login already");
	if (PRM_GET(prm_login, body, credential_id) != 0 || PRM_GET(prm_login, body, kek_id) != 0)
		shca_reject(command, PRM_STATUS_BAD_RESOURCE,
			    "the adapter has only credential 0 and KEK 0, from its commissioning");

	difference = !unwrap(hca, body + PRM_OFFSET(prm_login, credential), sizeof(credential),
			     credential);
	for (size_t i = 0; i < sizeof(credential); i++)
		difference |= credential[i] ^ hca->config.credential[i];
	explicit_bzero(credential, sizeof(credential));
	SHCA_REQUIRE(command, difference == 0,
		     "this is not the adapter's credential, wrapped under its KEK");

	login = shca_command_new(command, SHCA_LOGIN, sizeof(*login));
	if (login == NULL)
		return;
	login->uid = PRM_GET(prm_in, command->in, uid);
	shca_command_created(command, &login->object);
}

static void
require_login(struct shca_command *command)
{
	if (command->hca->config.wrapped_keys && !is_logged_in(command))
		shca_reject(command, PRM_STATUS_BAD_SYSTEM_STATE,
			    "wrapped keys need a login first");
}

/* A QP's engines may cache the key's schedule, which must not outlive the DEK. */
static void
release_dek(struct softhca *hca, struct shca_object *object)
{
	struct shca_dek *dek = (struct shca_dek *)object;
	struct shca_qp *qp;

	LIST_FOREACH(qp, &hca->qps, link) {
		if (!shca_key_is_cached(dek->key))
			break;
		if (qp->ws.engines == NULL || !shca_engines_holds(qp->ws.engines, dek->key))
			continue;
		shca_qp_lock(qp);
		shca_engines_forget(qp->ws.engines, dek->key);
		shca_qp_unlock(qp);
	}
	shca_key_free(dek->key);
	explicit_bzero(&dek->keytag, sizeof(dek->keytag));
}

static struct shca_key *
import_xts_key(struct shca_command *command, struct shca_dek *dek, const uint8_t *field)
{
	const size_t key_size = 2 * (size_t)PRM_AES_BLOCK << dek->key_size;
	const size_t size = key_size + (dek->has_keytag ? PRM_KEYTAG_SIZE : 0);
	uint8_t plain[PRM_DEK_KEY_SIZE] = { 0 };
	struct shca_key *key = NULL;

	if (command->hca->config.wrapped_keys)
		SHCA_REQUIRE(command, unwrap(command->hca, field, size, plain),
			     "the key is not %zu bytes wrapped under the login's KEK", size);
	else
		memcpy(plain, field, size);
	SHCA_REQUIRE(command, shca_xts_key_is_usable(plain, key_size),
		     "libgcrypt refuses the key; in FIPS mode its two halves must differ");
	if (command->status == PRM_STATUS_OK) {
		key = shca_key_new_xts(plain, key_size);
		dek->keytag = prm_get(plain + key_size, (struct prm_position){ 0, 64 });
	}
	explicit_bzero(plain, sizeof(plain));
	return key;
}

static void
create_dek(struct shca_command *command)
{
	const struct softhca *hca = command->hca;
	const uint8_t *body = BODY(command->in);
	const uint8_t *field = body + PRM_OFFSET(prm_dek, key);
	const unsigned int purpose = PRM_GET(prm_dek, body, purpose);
	const unsigned int key_size = PRM_GET(prm_dek, body, key_size);
	const bool has_keytag = PRM_GET(prm_dek, body, has_keytag);
	struct shca_object *pd = shca_command_find(command, SHCA_PD, PRM_GET(prm_dek, body, pd));
	struct shca_dek *dek;

	require_login(command);
	SHCA_REQUIRE(command, key_size <= PRM_KEY_256, "key size code %u: give 0 or 1", key_size);
	if (purpose == PRM_PURPOSE_GCM)
		SHCA_REQUIRE(command,
			     hca->crypto_caps.gcm_mmo_qp && !hca->config.wrapped_keys &&
				     !has_keytag,
			     "a GCM key needs a GCM engine, and is plain and has no tag");
	else
		SHCA_REQUIRE(command, purpose == PRM_PURPOSE_XTS,
			     "key purpose %u: the adapter has XTS (3) and GCM (5)", purpose);
	dek = shca_command_new(command, SHCA_DEK, sizeof(*dek));
	if (dek == NULL)
		return;

	dek->pd = pd->number;
	dek->purpose = purpose;
	dek->key_size = key_size;
	dek->has_keytag = has_keytag;
	dek->opaque = PRM_GET(prm_dek, body, opaque);
	if (purpose == PRM_PURPOSE_XTS) {
		dek->key = import_xts_key(command, dek, field);
	} else {
		const size_t size = (size_t)PRM_AES_BLOCK << key_size;

		dek->key = shca_key_new_gcm(field + PRM_GCM_KEY_END - size, size);
	}
	if (dek->key == NULL) {
		shca_reject(command, PRM_STATUS_NO_RESOURCES, "no memory for the key");
		free(dek);
		return;
	}
	dek->object.release = release_dek;
	shca_object_needs(&dek->object, pd);
	shca_command_created(command, &dek->object);
}

/* SHCA_TYPE_COUNT, with the command rejected, for a type that the adapter lacks. */
static enum shca_type
object_type(struct shca_command *command)
{
	const unsigned int type = PRM_GET(prm_object, command->in, type);

	if (type == PRM_OBJECT_DEK)
		return SHCA_DEK;
	if (type == PRM_OBJECT_LOGIN)
		return SHCA_LOGIN;
	shca_reject(command, PRM_STATUS_BAD_PARAMETER, "the adapter has no objects of type 0x%x",
		    type);
	return SHCA_TYPE_COUNT;
}

void
shca_create_object(struct shca_command *command)
{
	const enum shca_type type = object_type(command);

	if (type == SHCA_DEK)
		create_dek(command);
	else if (type == SHCA_LOGIN)
		create_login(command);
}

/* State 0 is "ready" or "valid", and the key's bytes are never given back. */
void
shca_query_object(struct shca_command *command)
{
	const enum shca_type type = object_type(command);
	const struct shca_dek *dek;

	if (type == SHCA_TYPE_COUNT)
		return;
	dek = shca_command_find(command, type, PRM_GET(prm_object, command->in, id));
	require_login(command);
	if (type == SHCA_DEK && command->status == PRM_STATUS_OK)
		PRM_STORE(prm_dek, BODY(command->out), .key_size = dek->key_size,
			  .has_keytag = dek->has_keytag, .purpose = dek->purpose, .pd = dek->pd,
			  .opaque = dek->opaque);
}

void
shca_destroy_object(struct shca_command *command)
{
	const enum shca_type type = object_type(command);

	if (type != SHCA_TYPE_COUNT)
		shca_command_destroy(command, type, PRM_GET(prm_object, command->in, id));
}
