/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Lets programs meet at any address of this machine, though each has an adapter and an address of
 * its own.
 * A listener says where it is by the name of an abstract Unix socket, which carries no data and
 * goes with its process. A client reads those names in /proc/net/unix.
 */

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "uverbs/cm/cm.h"
#include "uverbs/identity.h"

/* Port space and port; then the address that was bound, the adapter's, and the run. */
#define NAME_START "softhca-cm/%x/%u/"
#define LINE_SIZE 256
#define HEX 16

/* Only a program's calls change this, never the manager's thread, so it is whole after fork(). */
static struct shcm_ids announced;

static bool
is_ipv4_loopback(const struct in6_addr *gid)
{
	return IN6_IS_ADDR_V4MAPPED(gid) && gid->s6_addr[12] == IN_LOOPBACKNET;
}

bool
shcm_is_loopback(const struct in6_addr *gid)
{
	return is_ipv4_loopback(gid) || IN6_IS_ADDR_LOOPBACK(gid);
}

bool
shcm_is_the_hosts(const struct in6_addr *gid)
{
	const sa_family_t family = shcm_family(gid);
	const struct sockaddr_in6 name =
		shcm_socket_address(&(struct shcm_address){ family, 0, *gid });
	const int fd = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const bool found = fd >= 0 && bind(fd, (const struct sockaddr *)&name, sizeof(name)) == 0;

	if (fd >= 0)
		close(fd);
	return found;
}

struct in6_addr
shcm_own_or_loopback(const struct shcm_manager *manager, sa_family_t family)
{
	if (shcm_family(shcm_own_gid(manager)) == family)
		return *shcm_own_gid(manager);
	return family == AF_INET ? mlx5sig_ip_of_ipv4(htobe32(INADDR_LOOPBACK)) : in6addr_loopback;
}

bool
shcm_may_be_alias(const struct shcm_manager *manager, const struct in6_addr *gid)
{
	return is_ipv4_loopback(shcm_own_gid(manager)) && IN6_IS_ADDR_V4MAPPED(gid) &&
	       !IN_MULTICAST(be32toh(gid->s6_addr32[3])) &&
	       (is_ipv4_loopback(gid) || shcm_is_the_hosts(gid));
}

/* In host order. Any address and IPv6's loopback count as 127.0.0.1. */
static uint32_t
number_of(const struct in6_addr *gid)
{
	return IN6_IS_ADDR_V4MAPPED(gid) ? be32toh(gid->s6_addr32[3]) : INADDR_LOOPBACK;
}

/* What tells the processes of this softhca-run from those of others. */
static const char *
run_name(void)
{
	const char *root = getenv(SHUV_SYSFS_VARIABLE);
	const char *name = root != NULL ? strrchr(root, '/') : NULL;

	return name != NULL ? name : "/";
}

/* If this fails, the listener can still be reached at the adapter's address. */
int
shcm_announce(struct shcm_id *id)
{
	const struct in6_addr *own = shcm_own_gid(id->manager);
	struct sockaddr_un name = { AF_UNIX };

	if (!is_ipv4_loopback(own) || (id->local.family == AF_INET6 && id->one_family))
		return 0;
	snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, NAME_START "%x/%x%s", id->port_space,
		 id->local.port, number_of(&id->local.gid), number_of(own), run_name());
	id->announcement = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (id->announcement < 0)
		return 0;
	LIST_INSERT_HEAD(&announced, id, announced_link);
	if (bind(id->announcement, (const struct sockaddr *)&name,
		 offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name.sun_path + 1)) != 0)
		shcm_retract(id);
	return 0;
}

void
shcm_retract(struct shcm_id *id)
{
	if (id->announcement < 0)
		return;
	close(id->announcement);
	id->announcement = -1;
	LIST_REMOVE(id, announced_link);
}

void
shcm_retract_all(void)
{
	while (!LIST_EMPTY(&announced))
		shcm_retract(LIST_FIRST(&announced));
}

/*
 * Ports belong to adapters, so several may listen on one. A listener of our own run comes first,
 * then one whose adapter has the very address. Returns the adapter's address, or 0.
 */
static uint32_t
find_announced(const struct shcm_id *id, uint32_t wanted)
{
	FILE *sockets = fopen("/proc/net/unix", "re");
	char start[LINE_SIZE], line[LINE_SIZE];
	uint32_t best = 0;
	int best_rank = -1;

	if (sockets == NULL)
		return 0;
	snprintf(start, sizeof(start), " @" NAME_START, id->port_space, id->peer.port);
	while (fgets(line, sizeof(line), sockets) != NULL) {
		char *rest = strstr(line, start);
		uint32_t bound, adapter;
		int rank;

		if (rest == NULL)
			continue;
		rest[strcspn(rest, "\n")] = '\0';
		bound = strtoul(rest + strlen(start), &rest, HEX);
		adapter = *rest == '/' ? strtoul(rest + 1, &rest, HEX) : 0;
		rank = 2 * (strcmp(rest, run_name()) == 0) + (adapter == wanted);
		/* Anyone can make such a name, so it must not lead off this machine. */
		if (adapter >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET && rank > best_rank &&
		    (bound == wanted || adapter == wanted)) {
			best = adapter;
			best_rank = rank;
		}
	}
	fclose(sockets);
	return best;
}

static void
redirect(struct shcm_address *peer, const struct in6_addr *adapter)
{
	peer->alias = shcm_family(adapter) == AF_INET ? peer->gid.s6_addr32[3] : 0;
	peer->gid = *adapter;
}

void
shcm_follow_loopback(struct shcm_id *id)
{
	struct shcm_manager *manager = id->manager;
	struct shcm_found *last = &manager->last_found;
	const struct in6_addr *own = shcm_own_gid(manager);
	const struct shcm_id *listener = shcm_find_listener(manager, id->port_space, id->peer.port);
	const uint32_t wanted = number_of(&id->peer.gid);
	struct in6_addr gid = id->peer.gid;
	uint32_t adapter;

	if (!shcm_is_loopback(&gid) && !shcm_may_be_alias(manager, &gid))
		return;
	if (listener != NULL &&
	    (number_of(&listener->local.gid) == wanted || IN6_ARE_ADDR_EQUAL(&gid, own))) {
		redirect(&id->peer, own);
		return;
	}
	if (shcm_family(&gid) != AF_INET)
		return;
	adapter = find_announced(id, wanted);
	/* A server may be between two listeners, as ib_write_bw's is for its second connection. */
	if (adapter == 0 && last->wanted == wanted && last->port == id->peer.port &&
	    !LIST_EMPTY(&manager->established[id->peer.port]))
		adapter = last->adapter;
	if (adapter == 0)
		return;
	*last = (struct shcm_found){ wanted, adapter, id->peer.port };
	gid.s6_addr32[3] = htobe32(adapter);
	redirect(&id->peer, &gid);
}
