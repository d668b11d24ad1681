/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Opens, binds and closes an adapter. This is the only file that chooses a transport.
 *
 * Each folder uses only those below it:
 * - cmd/ runs command mailboxes, which create, change and destroy objects;
 * - exec/ takes doorbells and executes send WQEs;
 * - rdma/ parses work requests and plays the responder, whatever the transport;
 * - mem/ checks mkeys, and moves bytes through their signatures and cipher;
 * - core/ holds the objects, their tables and the lock;
 * - engines/ computes CRCs, ciphers and compression.
 *
 * roce/ and iwarp/ stand on rdma/, and are called through the table in core/transport.h.
 */

#include "core/hca.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/mkey.h"
#include "core/model.h"
#include "core/sigsegv.h"
#include "core/transport.h"
#include "iwarp/iwarp.h"
#include "roce/roce.h"
#include "softhca/thread.h"
#include "util/secret.h"

#define LONGEST_SETTLING_NS UINT64_C(10000000000)
#define SETTLING_NAP_NS 1000000

/* Writes through the null key vanish, and reads give zeros. */
static bool
make_null_key(struct softhca *hca)
{
	struct shca_mkey *mkey = shca_object_new(hca, SHCA_MKEY, sizeof(*mkey));

	if (mkey == NULL)
		return false;
	mkey->kind = SHCA_MKEY_NULL;
	mkey->key = mkey->object.number << PRM_KEY_TAG_BITS;
	mkey->flags = PRM_UMR_LOCAL_READ | PRM_UMR_LOCAL_WRITE;
	mkey->qpn = PRM_ANY_QP;
	mkey->length = UINT64_MAX;
	hca->null_key_index = mkey->object.number;
	shca_object_publish(hca, &mkey->object);
	return true;
}

struct softhca *
softhca_open(const struct softhca_config *config)
{
	struct softhca *hca = mlx5sig_secret_alloc(sizeof(*hca)); /* it holds the KEK */
	int error = 0;

	if (hca == NULL)
		return NULL;
	memset(hca, 0, sizeof(*hca));
	hca->config = *config;
	if (config->kek_size == 0)
		hca->config.kek_size = SOFTHCA_MAX_KEK_SIZE / 2;
	hca->path = config->cpu == 0 ? shca_path_best() : config->cpu - 1;
	pthread_mutex_init(&hca->lock, NULL);
	shca_model_set_caps(hca);
	shca_guard_open();

	if (!shca_tables_init(hca) || !make_null_key(hca))
		error = ENOMEM;
	else if (config->exec_on_thread)
		error = shca_thread_start(hca);
	if (error != 0) {
		softhca_close(hca);
		errno = error;
		return NULL;
	}
	shca_faults_start(hca);
	return hca;
}

void
softhca_close(struct softhca *hca)
{
	shca_thread_stop(hca);
	shca_tables_free(hca);
	softhca_settle(hca);
	softhca_disown(hca);
	shca_guard_close();
	pthread_mutex_destroy(&hca->lock);
	mlx5sig_secret_free(hca, sizeof(*hca));
}

/* A round writes memory and sends the ACKs in one hold of the lock, so taking it covers those. */
static bool
is_settled(struct softhca *hca)
{
	const struct shca_transport *transport = hca->transport;
	bool is_done;

	shca_lock(hca);
	is_done = transport == NULL || transport->is_settled == NULL ||
		  transport->is_settled(hca->netdev);
	if (!is_done)
		transport->poll(hca->netdev);
	shca_unlock(hca);
	return is_done;
}

void
softhca_settle(struct softhca *hca)
{
	const uint64_t deadline = shca_now() + LONGEST_SETTLING_NS;

	while (!is_settled(hca) && shca_now() < deadline)
		hca->transport->wait(hca->netdev, -1, SETTLING_NAP_NS);
}

bool
softhca_catch_bad_access(void (*run)(void *argument), void *argument)
{
	return shca_catch_bad_access(run, argument);
}

void
softhca_disown(struct softhca *hca)
{
	if (hca->transport != NULL)
		hca->transport->close(hca->netdev);
	hca->transport = NULL;
	hca->netdev = NULL;
	if (hca->has_thread)
		close(hca->handover.wakeup);
	hca->has_thread = false;
}

static void
set_first_gid(struct softhca *hca, const struct in6_addr *address)
{
	PRM_STORE(prm_roce_address, &hca->gids[0], .is_ipv6 = !IN6_IS_ADDR_V4MAPPED(address),
		  .roce_version = PRM_ROCE_V2);
	memcpy(hca->gids[0].gid, address, PRM_GID_SIZE);
}

int
softhca_bind(struct softhca *hca, struct softhca_binding *binding)
{
	const struct shca_transport *transport =
		binding->transport == SOFTHCA_IWARP ? &shca_iwarp_transport : &shca_roce_transport;
	void *netdev;
	int error;

	if (hca->transport != NULL)
		return EINVAL;
	error = transport->open(hca, binding, &netdev);
	if (error != 0)
		return -error;
	shca_lock(hca);
	hca->transport = transport;
	hca->netdev = netdev;
	if (transport->is_reliable_only)
		shca_model_keep_reliable(hca);
	hca->binding = (struct softhca_binding){ .address = binding->address,
						 .transport = binding->transport,
						 .mtu = binding->mtu };
	set_first_gid(hca, &binding->address);
	shca_unlock(hca);
	return 0;
}

const struct softhca_binding *
softhca_bound_to(const struct softhca *hca)
{
	return hca->transport != NULL ? &hca->binding : NULL;
}
