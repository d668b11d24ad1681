/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes and destroys the tests' rdma_cm ids, and waits for their events. */

#include "ids.h"

#include <poll.h>

#define QUEUE_DEPTH 4

struct rdma_event_channel *channel;
struct in_addr own_address;

static struct rdma_cm_id *ids[1 << 15];
static size_t id_count;

int
ids_setup(void **state __attribute__((unused)))
{
	struct ibv_context **devices = rdma_get_devices(NULL);
	union ibv_gid gid;

	assert_non_null(devices);
	assert_int_equal(ibv_query_gid(devices[0], 1, 0, &gid), 0);
	rdma_free_devices(devices);
	memcpy(&own_address, gid.raw + sizeof(gid) - sizeof(own_address), sizeof(own_address));
	channel = rdma_create_event_channel();
	assert_non_null(channel);
	return 0;
}

int
ids_teardown(void **state __attribute__((unused)))
{
	while (id_count > 0)
		destroy(ids[id_count - 1]);
	rdma_destroy_event_channel(channel);
	return 0;
}

static struct rdma_cm_id *
keep(struct rdma_cm_id *id)
{
	assert_true(id_count < ARRAY_DIM(ids));
	return ids[id_count++] = id;
}

struct rdma_cm_id *
new_id(enum rdma_port_space space)
{
	struct rdma_cm_id *id = NULL;

	assert_ok(rdma_create_id(channel, &id, NULL, space));
	return keep(id);
}

void
destroy(struct rdma_cm_id *id)
{
	size_t place = id_count - 1;

	while (ids[place] != id)
		place--;
	ids[place] = ids[--id_count];
	rdma_destroy_ep(id);
}

struct rdma_cm_id *
listener(enum rdma_port_space space, int backlog)
{
	struct rdma_cm_id *id = new_id(space);

	assert_ok(rdma_bind_addr(id, ADDRESS(ANY, PORT)));
	assert_ok(rdma_listen(id, backlog));
	return id;
}

struct rdma_cm_id *
resolved(enum rdma_port_space space, struct in_addr peer)
{
	struct rdma_cm_id *id = new_id(space);

	assert_ok(rdma_resolve_addr(id, NULL, ADDRESS(peer, PORT), LONG_WAIT_MS));
	expect(RDMA_CM_EVENT_ADDR_RESOLVED, 0);
	assert_ok(rdma_resolve_route(id, LONG_WAIT_MS));
	expect(RDMA_CM_EVENT_ROUTE_RESOLVED, 0);
	return id;
}

struct rdma_cm_id *
with_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr init_attr = { .cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1 },
					      .qp_type = id->qp_type,
					      .sq_sig_all = 1 };

	assert_ok(rdma_create_qp(id, NULL, &init_attr));
	return id;
}

struct event
expect(enum rdma_cm_event_type type, int status)
{
	struct rdma_cm_event *next;
	struct event event = { 0 };

	do {
		assert_true(is_readable(channel->fd, LONG_WAIT_MS));
		assert_ok(rdma_get_cm_event(channel, &next));
		event.content = *next;
		if (next->param.conn.private_data_len > 0)
			memcpy(event.data, next->param.conn.private_data,
			       next->param.conn.private_data_len);
		rdma_ack_cm_event(next);
	} while (event.content.event == RDMA_CM_EVENT_TIMEWAIT_EXIT && type != event.content.event);
	if (event.content.event == RDMA_CM_EVENT_CONNECT_REQUEST)
		keep(event.content.id);
	assert_string_equal(rdma_event_str(event.content.event), rdma_event_str(type));
	assert_int_equal(event.content.status, status);
	return event;
}

struct ibv_qp_attr
attributes_for(struct rdma_cm_id *id, enum ibv_qp_state state)
{
	struct ibv_qp_attr attributes = { .qp_state = state };

	assert_ok(rdma_init_qp_attr(id, &attributes, &(int){ 0 }));
	return attributes;
}
