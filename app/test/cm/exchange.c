/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Connects by librdmacm, and checks the results of a send, an RDMA write, an RDMA read and both
 * atomics, if the device has them. It runs on any device: exchange --server|--client ADDRESS.
 */

#include <endian.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rdma/rdma_verbs.h>

#define PORT "7471"
#define SIZE 300001 /* many packets, the last one padded */
#define ADDS 100
#define STEP UINT64_C(0x0102030405)
#define SWAPPED UINT64_C(0x1122334455667788)
#define REFUSED 3

#define MUST(call) ((call) ? (void)0 : err(EXIT_FAILURE, "%s", #call))
#define CHECK(fact) ((fact) ? (void)0 : errx(EXIT_FAILURE, "not true: %s", #fact))

enum part {
	SENT,
	WRITTEN,
	READ,
	PARTS
};

static struct {
	uint64_t counter;
	uint8_t data[PARTS][SIZE];
} memory;

/* The server's memory, in the private data of its reply. */
static struct {
	uint64_t address;
	uint32_t key;
} remote;

static struct ibv_mr *region;

static uint8_t
pattern(enum part part, size_t at)
{
	return at % 251 + at / 4096 + part;
}

static void
fill(enum part part)
{
	for (size_t at = 0; at < SIZE; at++)
		memory.data[part][at] = pattern(part, at);
}

static bool
holds(enum part part)
{
	for (size_t at = 0; at < SIZE; at++)
		if (memory.data[part][at] != pattern(part, at))
			return false;
	return true;
}

static void
share_memory(struct rdma_cm_id *id)
{
	region = ibv_reg_mr(id->pd, &memory, sizeof(memory),
			    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
				    IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC);
	MUST(region != NULL);
}

static void
complete(struct rdma_cm_id *id, int (*wait)(struct rdma_cm_id *, struct ibv_wc *))
{
	struct ibv_wc done;

	MUST(wait(id, &done) == 1);
	if (done.status != IBV_WC_SUCCESS)
		errx(EXIT_FAILURE, "a work request failed: %s", ibv_wc_status_str(done.status));
}

static void
transfer(struct rdma_cm_id *id, enum ibv_wr_opcode opcode, enum part part)
{
	struct ibv_send_wr request = {
		.sg_list = &(struct ibv_sge){ (uintptr_t)memory.data[part], SIZE, region->lkey },
		.num_sge = 1,
		.opcode = opcode,
		.wr.rdma = { be64toh(remote.address) + (memory.data[part] - (uint8_t *)&memory), be32toh(remote.key) },
	}, *bad;

	CHECK(ibv_post_send(id->qp, &request, &bad) == 0);
	complete(id, rdma_get_send_comp);
}

/* Returns what the counter held before. */
static uint64_t
atomic(struct rdma_cm_id *id, enum ibv_wr_opcode opcode, uint64_t compare_or_add, uint64_t swap)
{
	struct ibv_send_wr request = {
		.sg_list = &(struct ibv_sge){ (uintptr_t)&memory.counter, sizeof(memory.counter), region->lkey },
		.num_sge = 1,
		.opcode = opcode,
		.wr.atomic = { be64toh(remote.address), compare_or_add, swap, be32toh(remote.key) },
	}, *bad;

	CHECK(ibv_post_send(id->qp, &request, &bad) == 0);
	complete(id, rdma_get_send_comp);
	return memory.counter;
}

static bool
has_atomics(const struct rdma_cm_id *id)
{
	return id->verbs->device->transport_type != IBV_TRANSPORT_IWARP;
}

static void
check_atomics(struct rdma_cm_id *id)
{
	for (uint64_t i = 0; i < ADDS; i++)
		CHECK(atomic(id, IBV_WR_ATOMIC_FETCH_AND_ADD, STEP, 0) == i * STEP);
	CHECK(atomic(id, IBV_WR_ATOMIC_CMP_AND_SWP, 1, 2) == ADDS * STEP);
	CHECK(atomic(id, IBV_WR_ATOMIC_CMP_AND_SWP, ADDS * STEP, SWAPPED) == ADDS * STEP);
}

static struct rdma_conn_param
terms(void)
{
	return (struct rdma_conn_param){ .private_data = &remote,
					 .private_data_len = sizeof(remote),
					 .responder_resources = 1,
					 .initiator_depth = 1,
					 .retry_count = 6,
					 .rnr_retry_count = 7 };
}

static void
be_client(struct rdma_cm_id *id)
{
	struct rdma_conn_param given = terms();

	share_memory(id);
	if (rdma_connect(id, &given) != 0)
		err(errno == ECONNREFUSED ? REFUSED : EXIT_FAILURE, "rdma_connect");
	memcpy(&remote, id->event->param.conn.private_data, sizeof(remote));
	fill(SENT);
	fill(WRITTEN);
	transfer(id, IBV_WR_RDMA_WRITE, WRITTEN);
	transfer(id, IBV_WR_RDMA_READ, READ);
	CHECK(holds(READ));
	if (has_atomics(id))
		check_atomics(id);
	transfer(id, IBV_WR_SEND, SENT);
}

/* The client just exits, and that must disconnect it. */
static void
be_server(struct rdma_cm_id *listener)
{
	struct rdma_conn_param given = terms();
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	MUST(rdma_listen(listener, 1) == 0);
	MUST(rdma_get_request(listener, &id) == 0);
	share_memory(id);
	fill(READ);
	remote.address = htobe64((uintptr_t)&memory);
	remote.key = htobe32(region->rkey);
	MUST(rdma_post_recv(id, NULL, memory.data[SENT], SIZE, region) == 0);
	MUST(rdma_accept(id, &given) == 0);
	complete(id, rdma_get_recv_comp);
	CHECK(holds(SENT) && holds(WRITTEN));
	CHECK(memory.counter == (has_atomics(id) ? SWAPPED : 0));
	MUST(rdma_get_cm_event(id->channel, &event) == 0);
	CHECK(event->event == RDMA_CM_EVENT_DISCONNECTED);
	rdma_ack_cm_event(event);
}

int
main(int argc, char *argv[])
{
	const bool is_server = argc > 1 && strcmp(argv[1], "--server") == 0;
	struct ibv_qp_init_attr init_attr = { .cap = { 1, 1, 1, 1 }, .sq_sig_all = 1 };
	struct rdma_addrinfo *address;
	struct rdma_cm_id *id;

	if (argc != 3 || (!is_server && strcmp(argv[1], "--client") != 0))
		errx(2, "usage: exchange --server|--client ADDRESS");
	MUST(rdma_getaddrinfo(argv[2], PORT,
			      &(struct rdma_addrinfo){ .ai_flags = is_server ? RAI_PASSIVE : 0,
						       .ai_port_space = RDMA_PS_TCP },
			      &address) == 0);
	MUST(rdma_create_ep(&id, address, NULL, &init_attr) == 0);
	rdma_freeaddrinfo(address);
	(is_server ? be_server : be_client)(id);
	puts("all results are right");
	return EXIT_SUCCESS;
}
