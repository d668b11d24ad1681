/* SPDX-License-Identifier: BSD-3-Clause */

/* QP 1, which carries the connection manager's MADs: its objects, sends and receives. */

#include "uverbs/cm/ib/gsi.h"

#include <fcntl.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "prm/prm_port.h"
#include "uverbs/cm/cm.h"
#include "uverbs/events.h"
#include "uverbs/identity.h"
#include "uverbs/node.h"
#include "uverbs/port.h"
#include "wqe/cq.h"
#include "wqe/send.h"

#define LOG_RECEIVES 9
#define RECEIVES (1U << LOG_RECEIVES)
/* One send at a time, which takes the whole ring. */
#define LOG_SEND_WQEBBS 1
#define SEND_WQEBBS (1U << LOG_SEND_WQEBBS)
#define LOG_SEND_CQES 1
#define SEND_NAP_NS 20000

struct datagram {
	uint8_t grh[PRM_GRH_SIZE];
	uint8_t mad[MAD_SIZE];
};

/* All that the adapter sees, in one UMEM. */
struct memory {
	uint8_t receive_ring[RECEIVES * PRM_DS_SIZE];
	uint8_t send_ring[SEND_WQEBBS * PRM_WQEBB_SIZE];
	uint8_t receive_cqes[RECEIVES * PRM_CQE_SIZE];
	uint8_t send_cqes[PRM_CQE_SIZE << LOG_SEND_CQES];
	uint32_t qp_record[2], receive_record[2], send_record[2];
	struct datagram received[RECEIVES];
	uint8_t sent[MAD_SIZE];
};

struct shcm_gsi {
	_Alignas(PRM_UAR_SIZE) struct memory memory;
	struct shuv_context *context;
	struct in6_addr gid;
	uint32_t umem, pd, uar, key, send_cqn, recv_cqn;
	struct mlx5sig_sq sq;
	struct mlx5sig_rq rq;
	struct mlx5sig_cq send_cq, recv_cq;
	int channel;
};

/* Starts an object in the call's context, which destroys it on release. */
static bool
begin(struct shuv_call *call, enum shuv_type type)
{
	return shuv_object_new(call, type, sizeof(struct shuv_source)) != NULL;
}

static void
make_memory(struct shuv_call *call, struct shcm_gsi *gsi)
{
	uint8_t in[PRM_MAILBOX_SIZE];

	begin(call, SHUV_PD);
	gsi->pd = shuv_make_number(call, PRM_CMD_ALLOC_PD);
	begin(call, SHUV_UAR);
	PRM_STORE(prm_alloc_uar, in, .opcode = PRM_CMD_ALLOC_UAR,
		  .address = (uintptr_t)gsi->context->pages);
	gsi->uar = shuv_make(call, in, prm_alloc_uar_size);
	begin(call, SHUV_MR);
	gsi->umem = shuv_make_umem(call, (uintptr_t)&gsi->memory, sizeof(gsi->memory), true);
	PRM_STORE(prm_create_mkey, in, .opcode = PRM_CMD_CREATE_MKEY, .umem_valid = 1,
		  .umem = gsi->umem);
	PRM_STORE(prm_mkc, in + PRM_HEADER_SIZE, .local_write = 1, .local_read = 1,
		  .access_mode = PRM_ACCESS_MODE_MTT, .qpn = PRM_ANY_QP, .pd = gsi->pd,
		  .start_address = (uintptr_t)&gsi->memory, .length = sizeof(gsi->memory));
	gsi->key = shuv_make(call, in, sizeof(in)) << PRM_KEY_TAG_BITS;
}

static uint64_t
offset_of(const struct shcm_gsi *gsi, const void *part)
{
	return (uintptr_t)part - (uintptr_t)&gsi->memory;
}

/* Returns the CQ's number. */
static uint32_t
make_cq(struct shuv_call *call, const struct shcm_gsi *gsi, const struct mlx5sig_cq *cq)
{
	uint8_t in[PRM_MAILBOX_SIZE];

	begin(call, SHUV_CQ);
	PRM_STORE(prm_create_cq, in, .opcode = PRM_CMD_CREATE_CQ, .umem = gsi->umem,
		  .umem_valid = 1, .umem_offset = offset_of(gsi, cq->first_cqe));
	PRM_STORE(prm_cqc, in + PRM_HEADER_SIZE, .record_umem_valid = 1, .record_umem = gsi->umem,
		  .record_offset = offset_of(gsi, cq->record), .log_size = cq->log_size,
		  .uar_page = gsi->uar);
	return shuv_make(call, in, sizeof(in));
}

static void
make_cqs(struct shuv_call *call, struct shcm_gsi *gsi)
{
	struct memory *memory = &gsi->memory;

	mlx5sig_cq_init(&gsi->send_cq, memory->send_cqes, PRM_CQE_SIZE, LOG_SEND_CQES,
			memory->send_record);
	mlx5sig_cq_init(&gsi->recv_cq, memory->receive_cqes, PRM_CQE_SIZE, LOG_RECEIVES,
			memory->receive_record);
	gsi->send_cqn = make_cq(call, gsi, &gsi->send_cq);
	gsi->recv_cqn = make_cq(call, gsi, &gsi->recv_cq);
	gsi->channel = shuv_open_channel(call, &((struct shuv_source *)call->created)->channel);
	if (gsi->channel < 0)
		return;
	fcntl(gsi->channel, F_SETFL, O_NONBLOCK);
	shuv_subscribe(call);
}

/* Each slot of the receive ring has a buffer of its own. */
static void
post_receive(struct shcm_gsi *gsi)
{
	const struct datagram *buffer = &gsi->memory.received[gsi->rq.head % RECEIVES];
	const struct mlx5sig_sge sge = { (uintptr_t)buffer, sizeof(*buffer), gsi->key };

	mlx5sig_rq_post(&gsi->rq, &sge, 1);
}

static void
init_rings(struct shcm_gsi *gsi)
{
	gsi->sq = (struct mlx5sig_sq){
		.ring = gsi->memory.send_ring,
		.offset_mask = sizeof(gsi->memory.send_ring) - 1,
		.qpn = PRM_GSI_QPN,
	};
	gsi->rq = (struct mlx5sig_rq){
		.ring = gsi->memory.receive_ring,
		.record = gsi->memory.qp_record,
		.log_size = LOG_RECEIVES,
		.wqe_ds = 1,
		.qpn = PRM_GSI_QPN,
	};
	for (size_t i = 0; i < RECEIVES; i++)
		post_receive(gsi);
}

static void
make_qp(struct shuv_call *call, struct shcm_gsi *gsi)
{
	static const enum prm_command steps[] = { PRM_CMD_RST2INIT_QP, PRM_CMD_INIT2RTR_QP,
						  PRM_CMD_RTR2RTS_QP };
	const struct prm_qpc qpc = {
		.service = PRM_SERVICE_GSI,
		.path_migration = PRM_PATH_MIGRATED,
		.pd = gsi->pd,
		.mtu = PRM_MTU_256,
		.log_max_message = shuv_log2(MAD_SIZE),
		.log_rq_size = LOG_RECEIVES,
		.log_sq_size = LOG_SEND_WQEBBS,
		.uar_page = gsi->uar,
		.port = SHUV_PORT,
		.send_cqn = gsi->send_cqn,
		.recv_cqn = gsi->recv_cqn,
		.qkey = MAD_QKEY,
		.rq_type = PRM_RQ_OWN,
		.record_umem_valid = 1,
		.record_umem = gsi->umem,
		.record_offset = offset_of(gsi, gsi->memory.qp_record),
		.timestamp_format = shuv_has_clock(call->device) ? PRM_TIMESTAMP_FREE_RUNNING :
								   PRM_TIMESTAMP_DEFAULT,
	};
	uint8_t in[prm_create_qp_size], change[prm_modify_qp_size], out[PRM_HEADER_SIZE];

	begin(call, SHUV_QP);
	PRM_STORE(prm_create_qp, in, .opcode = PRM_CMD_CREATE_QP, .umem = gsi->umem,
		  .umem_valid = 1);
	prm_qpc_store(in + PRM_QPC_OFFSET, &qpc);
	shuv_make(call, in, sizeof(in));
	for (size_t i = 0; i < ARRAY_DIM(steps); i++) {
		PRM_STORE(prm_modify_qp, change, .opcode = steps[i], .qpn = PRM_GSI_QPN);
		prm_qpc_store(change + PRM_QPC_OFFSET, &qpc);
		shuv_command(call, change, sizeof(change), out, sizeof(out));
	}
}

static void
write_uar(const struct shcm_gsi *gsi, unsigned int offset, uint64_t value)
{
	atomic_store((_Atomic uint64_t *)(gsi->context->pages + offset), value);
}

/* Entries that came since the last event raise an event too, so none is missed. */
static void
arm(const struct shcm_gsi *gsi)
{
	union {
		uint32_t words[2];
		uint64_t value;
	} doorbell;

	PRM_STORE(prm_cq_arm, &doorbell, .consumer_counter = gsi->recv_cq.consumer,
		  .cqn = gsi->recv_cqn);
	__atomic_store_n(&gsi->recv_cq.record[PRM_CQ_RECORD_ARM], doorbell.words[0],
			 __ATOMIC_SEQ_CST);
	write_uar(gsi, PRM_UAR_ARM_OFFSET, doorbell.value);
}

static int
create_objects(struct shcm_gsi *gsi)
{
	struct shuv_call call = { .context = gsi->context, .device = gsi->context->device };
	struct ib_uverbs_gid_entry address;

	shuv_require(&call, shuv_read_gid(&call, 0, &address), ENETDOWN);
	memcpy(&gsi->gid, address.gid, sizeof(gsi->gid));
	make_memory(&call, gsi);
	make_cqs(&call, gsi);
	init_rings(gsi);
	make_qp(&call, gsi);
	if (shuv_good(&call))
		arm(gsi);
	return call.error;
}

int
shcm_gsi_open(struct shcm_gsi **opened)
{
	struct shcm_gsi *gsi = aligned_alloc(_Alignof(struct shcm_gsi), sizeof(*gsi));
	void *context;
	int fd, error;

	if (gsi == NULL)
		return ENOMEM;
	memset(gsi, 0, sizeof(*gsi));
	fd = shuv_uverbs_node.open(&context);
	if (fd < 0) {
		free(gsi);
		return -fd;
	}
	close(fd);
	gsi->context = context;
	gsi->channel = -1;
	error = create_objects(gsi);
	if (error == 0)
		*opened = gsi;
	else
		shcm_gsi_close(gsi);
	return error;
}

void
shcm_gsi_close(struct shcm_gsi *gsi)
{
	shuv_uverbs_node.release(gsi->context);
	if (gsi->channel >= 0)
		close(gsi->channel);
	free(gsi);
}

const struct in6_addr *
shcm_gsi_gid(const struct shcm_gsi *gsi)
{
	return &gsi->gid;
}

bool
shcm_gsi_is_removed(const struct shcm_gsi *gsi)
{
	return gsi->context->device->is_removed;
}

int
shcm_gsi_fd(const struct shcm_gsi *gsi)
{
	return gsi->channel;
}

void
shcm_gsi_send(struct shcm_gsi *gsi, const struct in6_addr *to, unsigned int traffic_class,
	      const uint8_t mad[MAD_SIZE])
{
	struct prm_datagram destination = { .qkey = MAD_QKEY,
					    .is_long = 1,
					    .remote_qpn = PRM_GSI_QPN,
					    .traffic_class = traffic_class,
					    .hop_limit = SHCM_HOP_LIMIT,
					    .has_grh = 1 };
	const struct mlx5sig_sge sge = { (uintptr_t)gsi->memory.sent, MAD_SIZE, gsi->key };
	const struct mlx5sig_send_wr wr = {
		.opcode = PRM_OPCODE_SEND, .destination = &destination, .sges = &sge, .count = 1
	};

	if (shcm_gsi_is_removed(gsi))
		return;
	memcpy(gsi->memory.sent, mad, MAD_SIZE);
	memcpy(destination.remote_gid, to, sizeof(*to));
	mlx5sig_wqe_send_wr(&gsi->sq, (struct mlx5sig_wqe_flags){ PRM_FENCE_NONE, PRM_CQE_ALWAYS },
			    &wr);
	write_uar(gsi, PRM_UAR_DOORBELL_OFFSET,
		  mlx5sig_sq_publish(&gsi->sq, gsi->memory.qp_record));
	while (mlx5sig_cq_next(&gsi->send_cq) == NULL)
		nanosleep(&(struct timespec){ .tv_nsec = SEND_NAP_NS }, NULL);
	mlx5sig_cq_acknowledge(&gsi->send_cq);
}

/* An IPv4 header lies at the end of the room for an IPv6 one. */
static struct in6_addr
source_of(const struct shcm_gsi *gsi, const uint8_t *grh)
{
	struct ip6_hdr v6;
	struct iphdr v4;

	memcpy(&v6, grh, sizeof(v6));
	memcpy(&v4, grh + PRM_GRH_SIZE - sizeof(v4), sizeof(v4));
	return IN6_IS_ADDR_V4MAPPED(&gsi->gid) ? mlx5sig_ip_of_ipv4(v4.saddr) : v6.ip6_src;
}

bool
shcm_gsi_receive(struct shcm_gsi *gsi, struct in6_addr *from, uint8_t mad[MAD_SIZE])
{
	/* Asked first: an event that comes after the last look at the CQ must stay unread. */
	const bool was_woken = poll(&(struct pollfd){ gsi->channel, POLLIN }, 1, 0) > 0;
	struct ib_uverbs_comp_event_desc event;
	const uint8_t *entry;

	while ((entry = mlx5sig_cq_next(&gsi->recv_cq)) != NULL) {
		const struct prm_cqe cqe = prm_cqe_load(entry);
		const struct datagram *datagram = &gsi->memory.received[cqe.wqe_index % RECEIVES];

		*from = source_of(gsi, datagram->grh);
		memcpy(mad, datagram->mad, MAD_SIZE);
		mlx5sig_cq_acknowledge(&gsi->recv_cq);
		if (!shcm_gsi_is_removed(gsi))
			post_receive(gsi);
		if (cqe.opcode == PRM_CQE_SEND && cqe.byte_count == sizeof(*datagram))
			return true;
	}
	if (was_woken && read(gsi->channel, &event, sizeof(event)) > 0)
		arm(gsi);
	return false;
}
