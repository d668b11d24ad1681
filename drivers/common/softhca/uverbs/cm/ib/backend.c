/* SPDX-License-Identifier: BSD-3-Clause */

/* The table of operations by which the connection manager reaches its InfiniBand back end. */

#include "uverbs/cm/ib/ib.h"

static_assert(MAD_SIZE <= SHCM_MESSAGE_SIZE, "an id must hold the MAD that it last sent");

static int
ib_open(struct shcm_manager *manager)
{
	struct shcm_gsi *gsi = NULL;
	const int error = shcm_gsi_open(&gsi);

	manager->attachment = gsi;
	return error;
}

static void
ib_close(struct shcm_manager *manager)
{
	shcm_gsi_close(manager->attachment);
}

static const struct in6_addr *
ib_gid(const struct shcm_manager *manager)
{
	return shcm_gsi_gid(manager->attachment);
}

static int
ib_fd(const struct shcm_manager *manager)
{
	return shcm_gsi_fd(manager->attachment);
}

static void
ib_receive(struct shcm_manager *manager)
{
	uint8_t mad[MAD_SIZE];
	struct in6_addr from;

	if (shcm_gsi_receive(manager->attachment, &from, mad))
		shcm_receive(manager, &from, mad);
	else if (shcm_gsi_is_removed(manager->attachment) && !manager->has_lost_device)
		shcm_lose_device(manager);
}

static int
ib_reject(struct shcm_id *id, const struct rdma_ucm_reject *request)
{
	const unsigned int reason = request->reason != 0 ? request->reason : MAD_REJ_CONSUMER;

	if (reason != MAD_REJ_CONSUMER && reason != MAD_REJ_VENDOR_OPTION)
		return shcm_refuse(EINVAL, "rdma_reject for reason %u: give %u or %u", reason,
				   MAD_REJ_CONSUMER, MAD_REJ_VENDOR_OPTION);
	return shcm_reject(id, reason, request->private_data, request->private_data_len);
}

const struct shcm_backend shcm_ib_backend = {
	.hop_limit = SHCM_HOP_LIMIT,
	.open = ib_open,
	.close = ib_close,
	.gid = ib_gid,
	.fd = ib_fd,
	.receive = ib_receive,
	.listen = shcm_announce,
	.connect = shcm_connect,
	.accept = shcm_accept,
	.reject = ib_reject,
	.disconnect = shcm_disconnect,
	.notify = shcm_notify,
	.abort = shcm_abort,
	.time_out = shcm_time_out,
};
