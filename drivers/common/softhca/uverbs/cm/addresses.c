/* SPDX-License-Identifier: BSD-3-Clause */

/* Ports, listeners and routes. The adapter has one address. Only iWARP shares the host's ports. */

#include <arpa/inet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "uverbs/cm/cm.h"

#define FIRST_FREE_PORT 32768
#define FREE_PORTS 28232
#define MAX_BACKLOG 1024
#define ROCE_PORT 4791
/* UDP, BTH, the longest other headers of a full packet (XRC, RDMA, immediate), and the ICRC. */
#define PACKET_OVERHEAD (8 + 12 + 4 + 16 + 4 + 4)
#define MTU_UNIT 128
#define ADVICE_SIZE 256

static char held_advice[ADVICE_SIZE];
static bool has_bound;

static int
parse(const struct sockaddr_in6 *given, struct shcm_address *address)
{
	struct sockaddr_in v4;

	memcpy(&v4, given, sizeof(v4));
	*address = (struct shcm_address){ given->sin6_family, be16toh(given->sin6_port) };
	if (address->family == AF_INET6)
		address->gid = given->sin6_addr;
	else if (address->family != AF_INET)
		return shcm_refuse(EINVAL, "an address of family %u: give AF_INET or AF_INET6",
				   address->family);
	else if (v4.sin_addr.s_addr != INADDR_ANY)
		address->gid = mlx5sig_ip_of_ipv4(v4.sin_addr.s_addr);
	return 0;
}

struct sockaddr_in6
shcm_socket_address(const struct shcm_address *address)
{
	const struct sockaddr_in v4 = { address->family,
					htobe16(address->port),
					{ shcm_ipv4_of(address) } };
	struct sockaddr_in6 result = { address->family, htobe16(address->port) };

	if (address->family == AF_INET)
		memcpy(&result, &v4, sizeof(v4));
	else
		result.sin6_addr = address->gid;
	return result;
}

static const char *
text_of(const struct in6_addr *gid, char text[INET6_ADDRSTRLEN])
{
	const sa_family_t family = shcm_family(gid);

	return inet_ntop(family, &gid->s6_addr32[family == AF_INET ? 3 : 0], text,
			 INET6_ADDRSTRLEN);
}

static bool
is_port_taken(const struct shcm_id *id, uint16_t port, bool may_share)
{
	const struct shcm_id *other;

	LIST_FOREACH(other, &id->manager->by_port[port], bucket_link) {
		if (other == id || other->channel == NULL || other->port_space != id->port_space)
			continue;
		if (id->one_family && other->one_family && id->local.family != other->local.family)
			continue;
		if (!may_share || !other->reuses_address || other->state == SHCM_LISTENING)
			return true;
	}
	return false;
}

static int
refuse_port(const struct shcm_id *id)
{
	return shcm_refuse(EADDRINUSE, "port %u to id %u: another id of this process has it",
			   id->local.port, shcm_handle(id));
}

/* Another process may have it. Only a listener or a connection holds a TCP port for good. */
static bool
is_tcp_port_taken(const struct shcm_id *id)
{
	const struct in6_addr *own = shcm_own_gid(id->manager);
	const struct sockaddr_in6 name = shcm_socket_address(
		&(struct shcm_address){ shcm_family(own), id->local.port, *own });
	const int fd = socket(name.sin6_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	bool is_taken;

	if (fd < 0)
		return false;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	is_taken =
		bind(fd, (const struct sockaddr *)&name, sizeof(name)) != 0 && errno == EADDRINUSE;
	close(fd);
	return is_taken;
}

static int
take_port(struct shcm_id *id)
{
	const unsigned int start = arc4random_uniform(FREE_PORTS);

	id->has_chosen_port = id->local.port != 0;
	if (id->has_chosen_port)
		return is_port_taken(id, id->local.port, id->reuses_address) ? refuse_port(id) : 0;
	for (unsigned int i = 0; i < FREE_PORTS; i++) {
		id->local.port = FIRST_FREE_PORT + (start + i) % FREE_PORTS;
		if (!is_port_taken(id, id->local.port, false) &&
		    !(id->manager->backend->is_tcp && is_tcp_port_taken(id)))
			return 0;
	}
	return shcm_refuse(EADDRNOTAVAIL, "a port to id %u: all %u are taken; destroy some ids",
			   shcm_handle(id), FREE_PORTS);
}

/*
 * As in Linux, loopback is a wildcard. Programs such as libfabric pass over it, and look for
 * devices by binding to each of the host's other addresses, with no port. An adapter on loopback
 * takes those too. Any other refuses, but gives no advice unless nothing else works for the
 * program.
 */
static int
check_own(const struct shcm_manager *manager, const struct shcm_address *address, bool may_probe)
{
	const struct in6_addr *own = shcm_own_gid(manager), *gid = &address->gid;
	const bool is_link_local = IN6_IS_ADDR_LINKLOCAL(gid);
	char wanted[INET6_ADDRSTRLEN], present[INET6_ADDRSTRLEN], advice[ADVICE_SIZE];

	if (IN6_IS_ADDR_UNSPECIFIED(gid) || shcm_is_loopback(gid) || IN6_ARE_ADDR_EQUAL(gid, own))
		return 0;
	if (address->port == 0 && shcm_may_be_alias(manager, gid))
		return 0;
	text_of(gid, wanted);
	snprintf(advice, sizeof(advice),
		 "softhca cannot bind to %s: its address is %s; give softhca-run --addr %s\n",
		 wanted, text_of(own, present),
		 is_link_local ? "with one that is not link-local" : wanted);
	if (!may_probe || address->port != 0 || !(is_link_local || shcm_is_the_hosts(gid)))
		fputs(advice, stderr);
	else if (held_advice[0] == '\0')
		memcpy(held_advice, advice, sizeof(advice));
	return EADDRNOTAVAIL;
}

void
shcm_advise(void)
{
	if (!has_bound)
		fputs(held_advice, stderr);
}

static int
bind_to(struct shcm_id *id, const struct shcm_address *address, bool may_probe)
{
	int error = id->state == SHCM_IDLE ?
			    shcm_manager_start(id->manager) :
			    shcm_out_of_turn(id, "rdma_bind_addr", "an id is bound only once");

	if (error == 0)
		error = check_own(id->manager, address, may_probe);
	if (error != 0)
		return error;
	id->local = *address;
	id->one_family |= address->family == AF_INET;
	error = take_port(id);
	if (error != 0) {
		id->local = (struct shcm_address){ 0 };
		return error;
	}
	id->state = SHCM_BOUND;
	has_bound = true;
	LIST_INSERT_HEAD(&id->manager->by_port[id->local.port], id, bucket_link);
	return 0;
}

int
shcm_bind(struct shcm_id *id, const struct sockaddr_in6 *address)
{
	struct shcm_address local;
	const int error = parse(address, &local);

	return error != 0 ? error : bind_to(id, &local, true);
}

int
shcm_listen(struct shcm_id *id, int backlog)
{
	int error =
		id->state == SHCM_IDLE ? bind_to(id, &(struct shcm_address){ AF_INET }, false) : 0;

	if (error != 0)
		return error;
	if (id->state != SHCM_BOUND)
		return shcm_out_of_turn(id, "rdma_listen", "it must be new or bound");
	if (is_port_taken(id, id->local.port, false))
		return refuse_port(id);
	id->backlog = backlog > 0 && backlog < MAX_BACKLOG ? backlog : MAX_BACKLOG;
	error = id->manager->backend->listen(id);
	if (error == 0)
		id->state = SHCM_LISTENING;
	return error;
}

struct shcm_id *
shcm_find_listener(const struct shcm_manager *manager, uint64_t port_space, uint16_t port)
{
	const sa_family_t family = shcm_family(shcm_own_gid(manager));
	struct shcm_id *id;

	LIST_FOREACH(id, &manager->by_port[port], bucket_link)
		if (id->state == SHCM_LISTENING && id->port_space == port_space &&
		    (id->local.family == family ||
		     (id->local.family == AF_INET6 && !id->one_family)))
			break;
	return id;
}

/* Connecting a UDP socket looks the route up, and sends nothing. */
static int
ask_route(const struct in6_addr *own, const struct in6_addr *peer, int *payload)
{
	const sa_family_t family = shcm_family(own);
	const struct sockaddr_in6 from =
		shcm_socket_address(&(struct shcm_address){ family, 0, *own });
	const struct sockaddr_in6 to =
		shcm_socket_address(&(struct shcm_address){ family, ROCE_PORT, *peer });
	const int fd = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int error = 0;

	if (fd < 0)
		return errno;
	if (bind(fd, (const struct sockaddr *)&from, sizeof(from)) != 0 ||
	    connect(fd, (const struct sockaddr *)&to, sizeof(to)) != 0 ||
	    getsockopt(fd, family == AF_INET ? SOL_IP : SOL_IPV6,
		       family == AF_INET ? IP_MTU : IPV6_MTU, payload,
		       &(socklen_t){ sizeof(*payload) }) != 0)
		error = errno == EINVAL ? ENETUNREACH : errno; /* from loopback to elsewhere */
	close(fd);
	*payload -= PACKET_OVERHEAD +
		    (int)(family == AF_INET ? sizeof(struct iphdr) : sizeof(struct ip6_hdr));
	return error;
}

int
shcm_path_mtu(const struct shcm_manager *manager, const struct in6_addr *peer, uint8_t *mtu)
{
	const struct in6_addr *own = shcm_own_gid(manager);
	int payload = 0, error;

	*mtu = IBV_MTU_4096;
	if (IN6_ARE_ADDR_EQUAL(peer, own))
		return 0;
	error = shcm_family(peer) == shcm_family(own) ? ask_route(own, peer, &payload) :
							ENETUNREACH;
	while (*mtu > IBV_MTU_256 && MTU_UNIT << *mtu > payload)
		--*mtu;
	return error;
}

/* TCP reaches loopback of either IP version, whatever the adapter's address. */
static bool
route_within_host(struct shcm_id *id, struct shcm_address *peer, struct in6_addr *source)
{
	const bool is_any = IN6_IS_ADDR_UNSPECIFIED(&peer->gid);

	if (!id->manager->backend->is_tcp || (!is_any && !shcm_is_loopback(&peer->gid)))
		return false;
	*source =
		shcm_own_or_loopback(id->manager, is_any ? peer->family : shcm_family(&peer->gid));
	if (is_any)
		peer->gid = *source;
	if (shcm_is_loopback(&id->local.gid) && shcm_family(&id->local.gid) == shcm_family(source))
		*source = id->local.gid;
	id->terms.mtu = IBV_MTU_4096;
	return true;
}

static int
route_from_adapter(struct shcm_id *id, struct shcm_address *peer)
{
	const struct in6_addr *own = shcm_own_gid(id->manager);

	if (IN6_IS_ADDR_LOOPBACK(&peer->gid) && shcm_family(own) == AF_INET)
		peer->gid = mlx5sig_ip_of_ipv4(htobe32(INADDR_LOOPBACK));
	if (IN6_IS_ADDR_UNSPECIFIED(&peer->gid) &&
	    (peer->family == AF_INET6 || shcm_family(own) == AF_INET))
		peer->gid = *own;
	if (peer->family == AF_INET && shcm_family(own) != AF_INET)
		return ENETUNREACH;
	return shcm_path_mtu(id->manager, &peer->gid, &id->terms.mtu);
}

/* Nothing asks whether the peer is there: if it is not, a request ends in a time-out. */
int
shcm_resolve_address(struct shcm_id *id, const struct sockaddr_in6 *source,
		     const struct sockaddr_in6 *destination)
{
	char peer_text[INET6_ADDRSTRLEN], own_text[INET6_ADDRSTRLEN];
	const struct in6_addr *own;
	struct shcm_address peer, local;
	struct in6_addr source_gid;
	int error = parse(destination, &peer);

	local = (struct shcm_address){ peer.family };
	if (error == 0 && id->state == SHCM_IDLE && source->sin6_family != AF_UNSPEC)
		error = parse(source, &local);
	if (error == 0 && id->state == SHCM_IDLE)
		error = bind_to(id, &local, false);
	if (error != 0)
		return error;
	if (id->state != SHCM_BOUND)
		return shcm_out_of_turn(id, "rdma_resolve_addr", "it must be new or bound");
	if (id->local.family != peer.family)
		return shcm_refuse(
			EINVAL, "rdma_resolve_addr on id %u: give IPv4 or IPv6 for both addresses",
			shcm_handle(id));
	own = shcm_own_gid(id->manager);
	source_gid = *own;
	error = route_within_host(id, &peer, &source_gid) ? 0 : route_from_adapter(id, &peer);
	if (error != 0) {
		fprintf(stderr,
			"softhca cannot reach %s from its address %s: %s; see softhca-run --addr\n",
			text_of(&peer.gid, peer_text), text_of(own, own_text), strerror(error));
		shcm_report(id, SHCM_EVENT_ADDRESS_ERROR, -error);
		return 0;
	}
	if (shcm_may_be_alias(id->manager, &id->local.gid))
		id->local.alias = id->local.gid.s6_addr32[3];
	id->local.gid = source_gid;
	id->peer = peer;
	id->state = SHCM_ADDRESS_RESOLVED;
	shcm_report(id, SHCM_EVENT_ADDRESS_RESOLVED, 0);
	return 0;
}

int
shcm_resolve_route(struct shcm_id *id)
{
	if (id->state != SHCM_ADDRESS_RESOLVED)
		return shcm_out_of_turn(id, "rdma_resolve_route", "it follows rdma_resolve_addr");
	id->state = SHCM_ROUTE_RESOLVED;
	shcm_report(id, SHCM_EVENT_ROUTE_RESOLVED, 0);
	return 0;
}
