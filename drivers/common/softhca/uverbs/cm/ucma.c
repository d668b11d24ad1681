/* SPDX-License-Identifier: BSD-3-Clause */

/* The rdma_cm node: from a program's write() to the command that it holds. */

#include <stddef.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "uverbs/cm/cm.h"

#define NO_FIELD UINT16_MAX

/* The command behind rdma_write_cm_event(), which older headers lack. */
#define COMMAND_WRITE_EVENT (RDMA_USER_CM_CMD_JOIN_MCAST + 2)

struct own_event {
	uint32_t handle, unused, type, status;
	uint64_t argument;
};

union request {
	struct own_event own_event;
	struct rdma_ucm_create_id create_id;
	struct rdma_ucm_destroy_id destroy_id;
	struct rdma_ucm_bind_ip bind_ip;
	struct rdma_ucm_resolve_ip resolve_ip;
	struct rdma_ucm_resolve_route resolve_route;
	struct rdma_ucm_query query;
	struct rdma_ucm_connect connect;
	struct rdma_ucm_listen listen;
	struct rdma_ucm_accept accept;
	struct rdma_ucm_reject reject;
	struct rdma_ucm_disconnect disconnect;
	struct rdma_ucm_init_qp_attr init_qp_attr;
	struct rdma_ucm_get_event get_event;
	struct rdma_ucm_set_option set_option;
	struct rdma_ucm_notify notify;
	struct rdma_ucm_migrate_id migrate_id;
};

union response {
	struct rdma_ucm_event_resp event;
	struct rdma_ucm_query_route_resp route;
	struct ib_uverbs_qp_attr attributes;
	uint32_t number;
};

/* Where a command has the id that it is about, and the address for its response. */
#define ID(name) offsetof(struct rdma_ucm_##name, id)
#define RESPONSE(name, member) \
	offsetof(struct rdma_ucm_##name, response), sizeof(((union response *)NULL)->member)

/* librdmacm uses the commands for AF_INET and AF_INET6 once it has found that BIND is missing. */
static const struct shape {
	uint32_t command;
	uint16_t id;
	uint16_t response;
	uint16_t response_size;
} shapes[] = {
	{ RDMA_USER_CM_CMD_CREATE_ID, NO_FIELD, RESPONSE(create_id, number) },
	{ RDMA_USER_CM_CMD_DESTROY_ID, ID(destroy_id), RESPONSE(destroy_id, number) },
	{ RDMA_USER_CM_CMD_BIND_IP, ID(bind_ip) },
	{ RDMA_USER_CM_CMD_RESOLVE_IP, ID(resolve_ip) },
	{ RDMA_USER_CM_CMD_RESOLVE_ROUTE, ID(resolve_route) },
	{ RDMA_USER_CM_CMD_QUERY_ROUTE, ID(query), RESPONSE(query, route) },
	{ RDMA_USER_CM_CMD_CONNECT, ID(connect) },
	{ RDMA_USER_CM_CMD_LISTEN, ID(listen) },
	{ RDMA_USER_CM_CMD_ACCEPT, ID(accept) },
	{ RDMA_USER_CM_CMD_REJECT, ID(reject) },
	{ RDMA_USER_CM_CMD_DISCONNECT, ID(disconnect) },
	{ RDMA_USER_CM_CMD_INIT_QP_ATTR, ID(init_qp_attr), RESPONSE(init_qp_attr, attributes) },
	{ RDMA_USER_CM_CMD_GET_EVENT, NO_FIELD, RESPONSE(get_event, event) },
	{ RDMA_USER_CM_CMD_SET_OPTION, ID(set_option) },
	{ RDMA_USER_CM_CMD_NOTIFY, ID(notify) },
	{ RDMA_USER_CM_CMD_MIGRATE_ID, ID(migrate_id), RESPONSE(migrate_id, number) },
	{ COMMAND_WRITE_EVENT, offsetof(struct own_event, handle) },
};

static struct shcm_manager *running;
/* A child has its parent's manager without the thread, so it can neither use nor free it. */
static struct shcm_manager *inherited;

static int
create_id(struct shcm_channel *channel, const struct rdma_ucm_create_id *request, uint32_t *handle)
{
	const bool is_datagram = request->ps == RDMA_PS_UDP ||
				 (request->ps == RDMA_PS_IB && request->qp_type == IBV_QPT_UD);
	const bool is_reliable = request->ps == RDMA_PS_TCP ||
				 (request->ps == RDMA_PS_IB && request->qp_type == IBV_QPT_RC);
	struct shcm_id *id;

	if (channel->manager->backend->is_tcp && is_datagram)
		return shcm_refuse(
			EOPNOTSUPP,
			"an id for UD: iWARP has no UD; use RDMA_PS_TCP, or --transport roce");
	if (!is_datagram && !is_reliable)
		return shcm_refuse(
			EOPNOTSUPP,
			"an id of port space 0x%x and QP type %u: it has RDMA_PS_TCP, UDP and IB, with RC and UD",
			request->ps, request->qp_type);
	id = shcm_id_new(channel, request->ps, is_datagram);
	if (id == NULL)
		return shcm_refuse(ENOMEM, "another id: it has room for %u; destroy some",
				   SHCM_MAX_IDS);
	id->user_handle = request->uid;
	*handle = shcm_handle(id);
	return 0;
}

/* The handle comes first, as the back end may report the connection at once. */
static int
accept_id(struct shcm_id *id, const struct rdma_ucm_accept *request)
{
	const uint64_t before = id->user_handle;
	int error;

	if (request->conn_param.valid)
		id->user_handle = request->uid;
	error = id->manager->backend->accept(id, &request->conn_param);
	if (error != 0)
		id->user_handle = before;
	return error;
}

static int
post_own_event(struct shcm_id *id, const struct own_event *given)
{
	struct rdma_ucm_event_resp event = { .event = given->type, .status = given->status };

	if (given->type != SHCM_EVENT_USER && given->type != SHCM_EVENT_INTERNAL)
		return shcm_refuse(EINVAL, "to write an event of type %u: give RDMA_CM_EVENT_USER",
				   given->type);
	memcpy(&event.param, &given->argument, sizeof(given->argument));
	return shcm_post(id, NULL, &event);
}

static int
run_on_id(struct shcm_id *id, int fd, uint32_t command, const union request *in,
	  union response *out)
{
	const struct shcm_backend *backend = id->manager->backend;

	if (id->has_lost_device && command != RDMA_USER_CM_CMD_DESTROY_ID)
		return shcm_refuse(ENXIO,
				   "command %u of rdma_cm: id %u has lost its device; destroy it",
				   command, shcm_handle(id));
	switch (command) {
	case RDMA_USER_CM_CMD_DESTROY_ID:
		out->number = id->events_reported;
		shcm_withdraw(id, fd);
		shcm_id_destroy(id);
		return 0;
	case RDMA_USER_CM_CMD_BIND_IP:
		return shcm_bind(id, &in->bind_ip.addr);
	case RDMA_USER_CM_CMD_RESOLVE_IP:
		return shcm_resolve_address(id, &in->resolve_ip.src_addr, &in->resolve_ip.dst_addr);
	case RDMA_USER_CM_CMD_RESOLVE_ROUTE:
		return shcm_resolve_route(id);
	case RDMA_USER_CM_CMD_QUERY_ROUTE:
		shcm_query_route(id, &out->route);
		return 0;
	case RDMA_USER_CM_CMD_CONNECT:
		return backend->connect(id, &in->connect.conn_param);
	case RDMA_USER_CM_CMD_LISTEN:
		return shcm_listen(id, (int)in->listen.backlog);
	case RDMA_USER_CM_CMD_ACCEPT:
		return accept_id(id, &in->accept);
	case RDMA_USER_CM_CMD_REJECT:
		return backend->reject(id, &in->reject);
	case RDMA_USER_CM_CMD_DISCONNECT:
		return backend->disconnect(id);
	case RDMA_USER_CM_CMD_INIT_QP_ATTR:
		return shcm_qp_attributes(id, in->init_qp_attr.qp_state, &out->attributes);
	case RDMA_USER_CM_CMD_SET_OPTION:
		return shcm_set_option(id, &in->set_option);
	case COMMAND_WRITE_EVENT:
		return post_own_event(id, &in->own_event);
	default:
		return backend->notify(id, in->notify.event);
	}
}

static int
run(struct shcm_channel *channel, int fd, const struct shape *shape, const union request *in,
    union response *out)
{
	struct shcm_id *id;
	uint32_t handle;

	if (shape->command == RDMA_USER_CM_CMD_CREATE_ID)
		return create_id(channel, &in->create_id, &out->number);
	if (shape->command == RDMA_USER_CM_CMD_GET_EVENT)
		return shcm_fetch(channel, fd, &out->event);
	memcpy(&handle, (const uint8_t *)in + shape->id, sizeof(handle));
	id = handle < SHCM_MAX_IDS ? channel->manager->by_handle[handle] : NULL;
	if (id == NULL || id->channel == NULL || id->is_unfetched)
		return shcm_refuse(ENOENT, "command %u of rdma_cm: there is no id %u",
				   shape->command, handle);
	if (shape->command != RDMA_USER_CM_CMD_MIGRATE_ID)
		return id->channel == channel ?
			       run_on_id(id, fd, shape->command, in, out) :
			       shcm_refuse(EINVAL,
					   "command %u of rdma_cm: id %u is on another channel",
					   shape->command, handle);
	out->number = id->events_reported;
	shcm_migrate(id, (int)in->migrate_id.fd, channel);
	return 0;
}

static const struct shape *
shape_of(uint32_t command)
{
	for (size_t i = 0; i < ARRAY_DIM(shapes); i++)
		if (shapes[i].command == command)
			return &shapes[i];
	return NULL;
}

/* librdmacm tries BIND when it starts, to learn whether there is AF_IB. */
static int
refuse_unknown(uint32_t command)
{
	if (command == RDMA_USER_CM_CMD_BIND)
		return EOPNOTSUPP;
	return shcm_refuse(EOPNOTSUPP,
			   "command %u of rdma/rdma_user_cm.h: it has no multicast and no AF_IB",
			   command);
}

/* Structures have grown over the years, so the program's may be shorter or longer than ours. */
int
shcm_node_write(void *file, int fd, const void *bytes, size_t size)
{
	struct shcm_channel *channel = file;
	struct rdma_ucm_cmd_hdr header;
	const struct shape *shape;
	union response out;
	union request in;
	uint64_t response = 0;
	int error;

	if (size < sizeof(header))
		return -shcm_refuse(EINVAL,
				    "a write of %zu bytes to rdma_cm: a command has at least %zu",
				    size, sizeof(header));
	memcpy(&header, bytes, sizeof(header));
	shape = shape_of(header.cmd);
	if (shape == NULL)
		return -refuse_unknown(header.cmd);
	if (sizeof(header) + header.in > size ||
	    (shape->id != NO_FIELD && header.in < shape->id + sizeof(uint32_t)))
		return -shcm_refuse(EINVAL, "command %u of rdma_cm: it is cut short, at %zu bytes",
				    header.cmd, size);
	memset(&in, 0, sizeof(in));
	memset(&out, 0, sizeof(out));
	memcpy(&in, (const uint8_t *)bytes + sizeof(header), MIN(header.in, sizeof(in)));
	memcpy(&response, (const uint8_t *)&in + shape->response, sizeof(response));
	if (shape->response_size > 0 && response == 0)
		return -shcm_refuse(EFAULT,
				    "command %u of rdma_cm: it has no place for its response",
				    header.cmd);

	pthread_mutex_lock(&channel->manager->lock);
	error = run(channel, fd, shape, &in, &out);
	pthread_mutex_unlock(&channel->manager->lock);
	if (error == 0 && shape->response_size > 0)
		memcpy((void *)(uintptr_t)response, &out, MIN(header.out, shape->response_size));
	return -error;
}

static void
stop_if_unused(void)
{
	if (running->channel_count > 0)
		return;
	shcm_manager_free(running);
	running = NULL;
}

int
shcm_node_open(const struct shcm_backend *backend, void **file)
{
	struct shcm_channel *channel;
	int ends[2];

	if (running == NULL)
		running = shcm_manager_new(backend);
	if (running == NULL)
		return -ENOMEM;
	channel = malloc(sizeof(*channel));
	if (channel == NULL || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
		const int error = errno;

		free(channel);
		stop_if_unused();
		return -error;
	}
	*channel = (struct shcm_channel){ .manager = running, .fd = ends[1] };
	TAILQ_INIT(&channel->events);
	running->channel_count++;
	*file = channel;
	return ends[0];
}

void
shcm_node_release(void *file)
{
	struct shcm_channel *channel = file;

	pthread_mutex_lock(&running->lock);
	shcm_channel_clear(channel);
	pthread_mutex_unlock(&running->lock);
	close(channel->fd);
	free(channel);
	running->channel_count--;
	stop_if_unused();
}

void
shcm_node_forked(void)
{
	if (running == NULL)
		return;
	shcm_retract_all();
	running->forked_from = inherited;
	inherited = running;
	running = NULL;
}

/* Tells every peer, as Linux does when it closes a dead process's files. */
void
shcm_node_exiting(void)
{
	struct shcm_id *id;

	shcm_advise();
	if (running == NULL)
		return;
	pthread_mutex_lock(&running->lock);
	LIST_FOREACH(id, &running->ids, link)
		running->backend->abort(id);
	pthread_mutex_unlock(&running->lock);
}
