/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The connection manager: a program's commands, and MADs. What it sends comes back to it, so its
 * ids connect to each other, and the input loses, repeats and spoils those MADs and runs the
 * timers.
 */

#include <unistd.h>

#include "input.h"
#include "stand_ins.h"
#include "util/compiler.h"
#include "uverbs/cm/ib/ib.h"
#include "uverbs/node.h"

#define MAX_IN_FLIGHT 8
#define IDS 6
#define PORT 7471

struct channel {
	void *file;
	int fd;
};

struct command {
	struct rdma_ucm_cmd_hdr header;
	union {
		struct rdma_ucm_create_id create;
		struct rdma_ucm_bind_ip bind;
		struct rdma_ucm_resolve_ip resolve;
		struct rdma_ucm_resolve_route route;
		struct rdma_ucm_connect connect;
		struct rdma_ucm_accept accept;
		struct rdma_ucm_reject reject;
		struct rdma_ucm_listen listen;
		struct rdma_ucm_init_qp_attr attributes;
		struct rdma_ucm_set_option option;
		struct rdma_ucm_migrate_id migrate;
		uint64_t first; /* the response's address, where there is one and no other */
	};
};

static const struct in6_addr own = { .s6_addr = { [10] = 0xff, 0xff, 10, 0, 0, 1 } };
static struct channel channels[2];
static uint8_t network[MAX_IN_FLIGHT][MAD_SIZE];
static unsigned int sent, delivered;

/* In place of gsi.c and of the manager's thread. */

int
shcm_gsi_open(struct shcm_gsi **opened)
{
	*opened = (struct shcm_gsi *)network;
	return 0;
}

void
shcm_gsi_close(struct shcm_gsi *gsi UNUSED)
{
}

const struct in6_addr *
shcm_gsi_gid(const struct shcm_gsi *gsi UNUSED)
{
	return &own;
}

int
shcm_gsi_fd(const struct shcm_gsi *gsi UNUSED)
{
	return -1;
}

void
shcm_gsi_send(struct shcm_gsi *gsi UNUSED, const struct in6_addr *to UNUSED,
	      unsigned int traffic_class UNUSED, const uint8_t mad[MAD_SIZE])
{
	memcpy(network[sent++ % MAX_IN_FLIGHT], mad, MAD_SIZE);
}

bool
shcm_gsi_is_removed(const struct shcm_gsi *gsi UNUSED)
{
	return false;
}

bool
shcm_gsi_receive(struct shcm_gsi *gsi UNUSED, struct in6_addr *from UNUSED,
		 uint8_t mad[MAD_SIZE] UNUSED)
{
	return false;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
int __wrap_shcm_manager_start(struct shcm_manager *manager);

int
__wrap_shcm_manager_start(struct shcm_manager *manager)
{
	manager->timer = -1;
	return manager->backend->open(manager);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static struct shcm_manager *
manager(void)
{
	return ((struct shcm_channel *)channels[0].file)->manager;
}

/* Spoils it first, but for the addresses in it: a program answers for its own pointers. */
static void
send_command(const struct channel *channel, uint32_t kind, struct command command)
{
	static const int value = 1;
	size_t size = sizeof(command);
	void *response, *bytes;

	command.header = (struct rdma_ucm_cmd_hdr){ kind, size - sizeof(command.header),
						    rarely() ? below(512) : 512 };
	response = malloc(command.header.out);
	if (rarely())
		spoil(&command.first, sizeof(command) - sizeof(command.header));
	if (kind == RDMA_USER_CM_CMD_CREATE_ID)
		command.create.response = (uintptr_t)response;
	else if (kind == RDMA_USER_CM_CMD_SET_OPTION)
		command.option.optval = (uintptr_t)&value;
	else if (kind == RDMA_USER_CM_CMD_DESTROY_ID || kind == RDMA_USER_CM_CMD_QUERY_ROUTE ||
		 kind == RDMA_USER_CM_CMD_INIT_QP_ATTR || kind == RDMA_USER_CM_CMD_GET_EVENT ||
		 kind == RDMA_USER_CM_CMD_MIGRATE_ID)
		command.first = (uintptr_t)response;
	if (kind == RDMA_USER_CM_CMD_MIGRATE_ID)
		command.migrate.fd = channels[channel == channels].fd;
	if (rarely()) {
		/* In whole quadwords, lest a pointer be cut in two. */
		command.header.in = below(command.header.in / sizeof(uint64_t)) * sizeof(uint64_t);
		size = sizeof(command.header) + command.header.in - below(2);
	}
	bytes = exact_copy(&command, size);
	shuv_cm_node.write(channel->file, channel->fd, bytes, size);
	free(bytes);
	free(response);
}

#define SEND(kind, ...) \
	send_command(channel, RDMA_USER_CM_CMD_##kind, (struct command){ __VA_ARGS__ })

static void
move_start(const struct channel *channel, bool listens)
{
	const struct sockaddr_in6 address = shcm_socket_address(
		&(struct shcm_address){ below(4) == 3 ? AF_INET6 : AF_INET, PORT, own });
	uint32_t id;

	SEND(CREATE_ID, .create = { .uid = 1,
				    .ps = ONE_OF(RDMA_PS_TCP, RDMA_PS_TCP, RDMA_PS_UDP, RDMA_PS_IB),
				    .qp_type = IBV_QPT_RC });
	id = manager()->next_handle;
	if (listens) {
		SEND(BIND_IP, .bind = { .addr = address, .id = id });
		SEND(LISTEN, .listen = { id, below(3) });
		return;
	}
	SEND(RESOLVE_IP, .resolve = { .dst_addr = address, .id = id });
	SEND(RESOLVE_ROUTE, .route.id = id);
	SEND(CONNECT,
	     .connect = { .conn_param = { .private_data_len = rarely() ? take(1) : 0, .valid = 1 },
			  .id = id });
}

static void
move_command(const struct channel *channel)
{
	const uint32_t id = manager()->next_handle - below(IDS);

	switch (below(8)) {
	case 0:
	case 1:
		SEND(ACCEPT, .accept = { .uid = 1,
					 .conn_param = { .private_data_len = rarely() ? take(1) : 0,
							 .valid = below(2) },
					 .id = id });
		break;
	case 2:
		SEND(REJECT, .reject = { .id = id, .private_data_len = take(1) });
		break;
	case 3:
		SEND(SET_OPTION,
		     .option = { .id = id, .optname = below(5), .optlen = ONE_OF(1, sizeof(int)) });
		break;
	case 4:
		send_command(channel, ONE_OF(RDMA_USER_CM_CMD_DISCONNECT, RDMA_USER_CM_CMD_NOTIFY),
			     (struct command){ .listen = { id, IBV_EVENT_COMM_EST } });
		break;
	case 5:
		SEND(GET_EVENT, .first = 0);
		break;
	default:
		send_command(
			channel,
			rarely() ?
				below(32) :
				ONE_OF(RDMA_USER_CM_CMD_DESTROY_ID, RDMA_USER_CM_CMD_QUERY_ROUTE,
				       RDMA_USER_CM_CMD_INIT_QP_ATTR, RDMA_USER_CM_CMD_MIGRATE_ID),
			(struct command){ .attributes = { .id = id, .qp_state = below(5) } });
	}
}

static void
move_deliver(bool is_forged)
{
	struct in6_addr from = own;
	uint8_t *mad;

	if (sent == 0 || (!is_forged && delivered == sent))
		return;
	mad = exact_copy(network[(is_forged ? below(sent) : delivered++) % MAX_IN_FLIGHT],
			 MAD_SIZE);
	if (is_forged && below(2) == 1)
		PRM_SET(mad_header, mad, kind, MAD_REQ + below(MAD_SIDR_REP - MAD_REQ + 1));
	while (is_forged && below(2) == 1)
		spoil(mad, MAD_SIZE);
	from.s6_addr[15] += is_forged && rarely();
	if (!rarely())
		shcm_receive(manager(), &from, mad);
	free(mad);
}

static void
move_time_out(void)
{
	struct shcm_id *id =
		manager()->by_handle[(manager()->next_handle - below(IDS)) % SHCM_MAX_IDS];

	for (unsigned int times = ONE_OF(1, SHCM_RETRIES + 1);
	     id != NULL && id->deadline != 0 && times > 0; times--) {
		id->deadline = 0;
		shcm_time_out(id);
	}
}

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
	input_start(bytes, len);
	stand_ins_reset();
	sent = delivered = 0;
	for (size_t i = 0; i < 2; i++)
		FUZZ_REQUIRE((channels[i].fd = shuv_cm_node.open(&channels[i].file)) >= 0);
	move_start(channels, true);
	while (input_left() > 0) {
		const unsigned int move = below(16);

		if (move < 3)
			move_start(&channels[rarely()], move == 2);
		else if (move < 9)
			move_command(&channels[rarely()]);
		else if (move < 15)
			move_deliver(move > 12);
		else
			move_time_out();
	}
	shuv_cm_node.release(channels[1].file);
	manager()->attachment = NULL; /* there is no thread to stop */
	shuv_cm_node.release(channels[0].file);
	close(channels[0].fd);
	close(channels[1].fd);
	return 0;
}
