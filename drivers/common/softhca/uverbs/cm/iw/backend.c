/* SPDX-License-Identifier: BSD-3-Clause */

/* The iWARP back end's table of operations, and its way to the adapter. */

#include <netinet/ip.h>
#include <unistd.h>

#include "uverbs/cm/iw/iw.h"
#include "uverbs/network.h"
#include "uverbs/node.h"

static struct shuv_device *
device_of(const struct shcm_manager *manager)
{
	return ((struct shuv_context *)manager->attachment)->device;
}

int
shcm_iw_command(const struct shcm_manager *manager, enum prm_soft_command opcode,
		struct prm_endpoint *record)
{
	uint8_t in[PRM_HEADER_SIZE + prm_endpoint_size], out[sizeof(in)];
	int error;

	PRM_STORE(prm_in, in, .opcode = opcode);
	prm_endpoint_store(in + PRM_HEADER_SIZE, record);
	error = shuv_errno(
		softhca_command(device_of(manager)->hca, in, sizeof(in), out, sizeof(out)));
	*record = prm_endpoint_load(out + PRM_HEADER_SIZE);
	return error != 0 ? error : (int)record->error;
}

struct prm_endpoint
shcm_iw_record(const struct shcm_id *id, const struct in6_addr *local)
{
	struct prm_endpoint record = { .cookie = id->number,
				       .mpa_revision = shuv_transport()->mpa_revision,
				       .wants_crc = shuv_transport()->mpa_wants_crc,
				       .traffic_class = id->terms.traffic_class,
				       .local_port = id->local.port };

	memcpy(record.local_gid, local, sizeof(record.local_gid));
	return record;
}

void
shcm_iw_destroy_endpoints(struct shcm_id *id)
{
	for (size_t i = 0; i < ARRAY_DIM(id->endpoints); i++) {
		if (id->endpoints[i] != 0)
			shcm_iw_command(id->manager, PRM_CMD_DESTROY_ENDPOINT,
					&(struct prm_endpoint){ .number = id->endpoints[i] });
		id->endpoints[i] = 0;
	}
}

/* A context of our own keeps the adapter open. */
static int
iw_open(struct shcm_manager *manager)
{
	const int fd = shuv_uverbs_node.open(&manager->attachment);

	return fd < 0 ? -fd : close(fd);
}

static void
iw_close(struct shcm_manager *manager)
{
	shuv_uverbs_node.release(manager->attachment);
}

static const struct in6_addr *
iw_gid(const struct shcm_manager *manager)
{
	return &device_of(manager)->binding.address;
}

static int
iw_fd(const struct shcm_manager *manager)
{
	struct prm_endpoint record = { 0 };

	shcm_iw_command(manager, PRM_CMD_QUERY_EVENT_FD, &record);
	return (int)record.event_fd;
}

/* An endpoint's events go with it, and it goes with its id, so the cookie is always a live one. */
static void
iw_receive(struct shcm_manager *manager)
{
	struct prm_endpoint record = { 0 };
	struct shcm_id *id;

	shcm_iw_command(manager, PRM_CMD_NEXT_ENDPOINT_EVENT, &record);
	id = manager->by_handle[record.cookie % SHCM_MAX_IDS];
	if (device_of(manager)->is_removed && !manager->has_lost_device)
		shcm_lose_device(manager);
	if (record.event == PRM_ENDPOINT_REQUEST)
		shcm_iw_take_request(id, &record);
	else if (record.event != PRM_ENDPOINT_NO_EVENT)
		shcm_iw_take_event(id, &record);
}

const struct shcm_backend shcm_iw_backend = {
	.hop_limit = IPDEFTTL,
	.is_tcp = true,
	.open = iw_open,
	.close = iw_close,
	.gid = iw_gid,
	.fd = iw_fd,
	.receive = iw_receive,
	.listen = shcm_iw_listen,
	.connect = shcm_iw_connect,
	.accept = shcm_iw_accept,
	.reject = shcm_iw_reject,
	.disconnect = shcm_iw_disconnect,
	.notify = shcm_iw_notify,
	.abort = shcm_iw_abort,
	.time_out = shcm_iw_time_out,
};
