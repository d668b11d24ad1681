/* SPDX-License-Identifier: BSD-3-Clause */

/* The passive side: where an id listens, and the ids for its requests. */

#include "util/ip.h"
#include "uverbs/cm/iw/iw.h"

static int
listen_at(struct shcm_id *id, struct in6_addr address, uint32_t *endpoint)
{
	struct prm_endpoint record = shcm_iw_record(id, &address);
	const int error = shcm_iw_command(id->manager, PRM_CMD_LISTEN, &record);

	*endpoint = error == 0 ? record.number : 0;
	return error;
}

static const char *
way_out(int error)
{
	if (error == EADDRINUSE)
		return "; iWARP shares the host's TCP ports, so give a free one";
	return error == EACCES ? "; give a port from 1024 up" : "";
}

/*
 * Only the adapter's address and loopback are ever listened on: a wildcard stands for those, and so
 * does any other address of this machine.
 */
int
shcm_iw_listen(struct shcm_id *id)
{
	const bool is_any = IN6_IS_ADDR_UNSPECIFIED(&id->local.gid);
	const bool is_dual = is_any && id->local.family == AF_INET6 && !id->one_family;
	struct in6_addr address = id->local.gid;
	int error;

	if (!shcm_is_loopback(&address))
		address = shcm_own_or_loopback(id->manager,
					       is_any ? id->local.family : shcm_family(&address));
	error = listen_at(id, address, &id->endpoints[0]);
	/* A machine without IPv6 still has the other half. */
	if (is_dual && (error == 0 || error == EAFNOSUPPORT || error == EADDRNOTAVAIL)) {
		address = shcm_own_or_loopback(id->manager, AF_INET);
		error = listen_at(id, address, &id->endpoints[1]);
	}
	if (error == 0)
		return 0;
	shcm_iw_destroy_endpoints(id);
	return shcm_refuse(error, "rdma_listen on port %u of %s: %s%s", id->local.port,
			   mlx5sig_ip_format(&address, (char[INET6_ADDRSTRLEN]){ 0 }),
			   strerror(error), way_out(error));
}

/* Destroying an endpoint rejects its request. */
void
shcm_iw_take_request(struct shcm_id *listener, const struct prm_endpoint *request)
{
	const struct rdma_ucm_event_resp event = shcm_iw_event(SHCM_EVENT_REQUEST, request);
	struct shcm_id *id = listener->manager->has_lost_device ?
				     NULL :
				     shcm_admit(listener, request->number, &event);

	if (id == NULL) {
		shcm_iw_command(listener->manager, PRM_CMD_DESTROY_ENDPOINT,
				&(struct prm_endpoint){ .number = request->number });
		return;
	}
	shcm_iw_take_terms(id, request);
	memcpy(&id->local.gid, request->local_gid, sizeof(id->local.gid));
	id->local.family = id->peer.family = shcm_family(&id->peer.gid);
	id->local.port = request->local_port;
	id->peer.port = request->peer_port;
}
