/* SPDX-License-Identifier: BSD-3-Clause */

#include "uverbs/cm/ib/gsi.h"

#include <fcntl.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "prm/prm_cqe.h"
#include "prm/prm_port.h"
#include "prm/prm_transport.h"
#include "uverbs/events.h"
#include "uverbs/identity.h"
#include "uverbs/node.h"
#include "uverbs/port.h"

#define LOG_RECEIVES 9
#define RECEIVES (1U << LOG_RECEIVES)
/* One send at a time, which takes the whole ring. */
#define LOG_SEND_WQEBBS 1
#define SEND_WQEBBS (1U << LOG_SEND_WQEBBS)
#define SEND_SIZE (prm_ctrl_size + prm_datagram_size + prm_data_size)
#define LOG_SEND_CQES 1
#define SEND_NAP_NS 20000

struct datagram {
	uint8_t grh[PRM_GRH_SIZE];
	uint8_t mad[MAD_SIZE];
};

/* All that the adapter sees, in one UMEM. */
struct memory {
	uint8_t receive_ring[RECEIVES][PRM_DS_SIZE];
	uint8_t send_ring[SEND_WQEBBS * PRM_WQEBB_SIZE];
	uint8_t receive_cqes[RECEIVES][PRM_CQE_SIZE];
	uint8_t send_cqes[1U << LOG_SEND_CQES][PRM_CQE_SIZE];
	_Atomic uint32_t qp_record[2], receive_record[2], send_record[2];
	struct datagram received[RECEIVES];
	uint8_t sent[MAD_SIZE];
};

struct cq {
	uint8_t (*entries)[PRM_CQE_SIZE];
	_Atomic uint32_t *record;
	unsigned int log_size;
	uint32_t number;
	uint32_t taken;
};

struct shcm_gsi {
	_Alignas(PRM_UAR_SIZE) struct memory memory;
	struct shuv_context *context;
	struct in6_addr gid;
	uint32_t umem, pd, uar, key;
	struct cq sends, receives;
	int channel;
};

/* Makes the next object the call's. */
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

static void
make_cq(struct shuv_call *call, const struct shcm_gsi *gsi, struct cq *cq)
{
	uint8_t in[PRM_MAILBOX_SIZE];

	for (size_t i = 0; i < 1U << cq->log_size; i++)
		PRM_SET(prm_cqe, cq->entries[i], opcode, PRM_CQE_INVALID);
	begin(call, SHUV_CQ);
	PRM_STORE(prm_create_cq, in, .opcode = PRM_CMD_CREATE_CQ, .umem = gsi->umem,
		  .umem_valid = 1, .umem_offset = offset_of(gsi, cq->entries));
	PRM_STORE(prm_cqc, in + PRM_HEADER_SIZE, .record_umem_valid = 1, .record_umem = gsi->umem,
		  .record_offset = offset_of(gsi, cq->record), .log_size = cq->log_size,
		  .uar_page = gsi->uar);
	cq->number = shuv_make(call, in, sizeof(in));
}

static void
make_cqs(struct shuv_call *call, struct shcm_gsi *gsi)
{
	gsi->sends = (struct cq){ gsi->memory.send_cqes, gsi->memory.send_record, LOG_SEND_CQES };
	gsi->receives =
		(struct cq){ gsi->memory.receive_cqes, gsi->memory.receive_record, LOG_RECEIVES };
	make_cq(call, gsi, &gsi->sends);
	make_cq(call, gsi, &gsi->receives);
	gsi->channel = shuv_open_channel(call);
	if (gsi->channel < 0)
		return;
	fcntl(gsi->channel, F_SETFL, O_NONBLOCK);
	shuv_subscribe(call);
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
		.send_cqn = gsi->sends.number,
		.recv_cqn = gsi->receives.number,
		.qkey = MAD_QKEY,
		.rq_type = PRM_RQ_OWN,
		.record_umem_valid = 1,
		.record_umem = gsi->umem,
		.record_offset = offset_of(gsi, gsi->memory.qp_record),
		.timestamp_format = shuv_has_clock(call->device) ? PRM_TIMESTAMP_FREE_RUNNING :
								   PRM_TIMESTAMP_DEFAULT,
	};
	uint8_t in[prm_create_qp_size], change[prm_modify_qp_size], out[PRM_HEADER_SIZE];

	for (size_t i = 0; i < RECEIVES; i++)
		PRM_STORE(prm_data, gsi->memory.receive_ring[i],
			  .byte_count = sizeof(struct datagram), .lkey = gsi->key,
			  .address = (uintptr_t)&gsi->memory.received[i]);
	gsi->memory.qp_record[PRM_QP_RECORD_RECV] = htobe32(RECEIVES);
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
ring(const struct shcm_gsi *gsi, unsigned int offset, const void *bytes)
{
	uint64_t value;

	memcpy(&value, bytes, sizeof(value));
	atomic_store((_Atomic uint64_t *)(gsi->context->pages + offset), value);
}

/* Entries that we have not taken yet raise an event too, so none is missed. */
static void
arm(const struct shcm_gsi *gsi)
{
	uint32_t words[2];

	PRM_STORE(prm_cq_arm, words, .consumer_counter = gsi->receives.taken,
		  .cqn = gsi->receives.number);
	atomic_store(&gsi->receives.record[PRM_CQ_RECORD_ARM], words[0]);
	ring(gsi, PRM_UAR_ARM_OFFSET, words);
}

static int
equip(struct shcm_gsi *gsi)
{
	struct shuv_call call = { .context = gsi->context, .device = gsi->context->device };
	struct ib_uverbs_gid_entry address;

	shuv_require(&call, shuv_read_gid(&call, 0, &address), ENETDOWN);
	memcpy(&gsi->gid, address.gid, sizeof(gsi->gid));
	make_memory(&call, gsi);
	make_cqs(&call, gsi);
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
	error = equip(gsi);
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

int
shcm_gsi_fd(const struct shcm_gsi *gsi)
{
	return gsi->channel;
}

/* The last byte is written last, by a release store. */
static bool
take_cqe(struct cq *cq, struct prm_cqe *cqe)
{
	uint8_t *entry = cq->entries[cq->taken & prm_mask(cq->log_size)];
	uint8_t ownership[PRM_CQE_SIZE] = { 0 };

	ownership[PRM_CQE_SIZE - 1] = atomic_load_explicit(
		(_Atomic uint8_t *)&entry[PRM_CQE_SIZE - 1], memory_order_acquire);
	if (PRM_GET(prm_cqe, ownership, opcode) == PRM_CQE_INVALID ||
	    PRM_GET(prm_cqe, ownership, owner) != (cq->taken >> cq->log_size & 1))
		return false;
	*cqe = prm_cqe_load(entry);
	atomic_store(&cq->record[PRM_CQ_RECORD_CONSUMER],
		     htobe32(++cq->taken & PRM_CQ_COUNTER_MASK));
	return true;
}

void
shcm_gsi_send(struct shcm_gsi *gsi, const struct in6_addr *to, unsigned int traffic_class,
	      const uint8_t mad[MAD_SIZE])
{
	const uint16_t index = gsi->sends.taken * SEND_WQEBBS;
	struct prm_datagram destination = { .qkey = MAD_QKEY,
					    .is_long = 1,
					    .remote_qpn = PRM_GSI_QPN,
					    .traffic_class = traffic_class,
					    .hop_limit = SHCM_HOP_LIMIT,
					    .has_grh = 1 };
	uint8_t *wqe = gsi->memory.send_ring;
	struct prm_cqe cqe;

	memcpy(gsi->memory.sent, mad, MAD_SIZE);
	memcpy(destination.remote_gid, to, sizeof(*to));
	PRM_STORE(prm_ctrl, wqe, .wqe_index = index, .opcode = PRM_OPCODE_SEND, .qpn = PRM_GSI_QPN,
		  .ds_count = SEND_SIZE / PRM_DS_SIZE, .cqe_mode = PRM_CQE_ALWAYS);
	prm_datagram_store(wqe + prm_ctrl_size, &destination);
	PRM_STORE(prm_data, wqe + prm_ctrl_size + prm_datagram_size, .byte_count = MAD_SIZE,
		  .lkey = gsi->key, .address = (uintptr_t)gsi->memory.sent);
	atomic_store(&gsi->memory.qp_record[PRM_QP_RECORD_SEND],
		     htobe32((uint16_t)(index + SEND_WQEBBS)));
	ring(gsi, PRM_UAR_DOORBELL_OFFSET, wqe);
	while (!take_cqe(&gsi->sends, &cqe))
		nanosleep(&(struct timespec){ .tv_nsec = SEND_NAP_NS }, NULL);
}

/* An IPv4 header lies at the end of the room for an IPv6 one. */
static struct in6_addr
source_of(const struct shcm_gsi *gsi, const uint8_t *grh)
{
	struct ip6_hdr v6;
	struct iphdr v4;

	memcpy(&v6, grh, sizeof(v6));
	memcpy(&v4, grh + PRM_GRH_SIZE - sizeof(v4), sizeof(v4));
	return IN6_IS_ADDR_V4MAPPED(&gsi->gid) ? shcm_gid_of_ipv4(v4.saddr) : v6.ip6_src;
}

bool
shcm_gsi_receive(struct shcm_gsi *gsi, struct in6_addr *from, uint8_t mad[MAD_SIZE])
{
	struct ib_uverbs_comp_event_desc event;
	struct prm_cqe cqe;

	while (take_cqe(&gsi->receives, &cqe)) {
		const struct datagram *datagram = &gsi->memory.received[cqe.wqe_index % RECEIVES];

		*from = source_of(gsi, datagram->grh);
		memcpy(mad, datagram->mad, MAD_SIZE);
		atomic_store(&gsi->memory.qp_record[PRM_QP_RECORD_RECV],
			     htobe32((uint16_t)(gsi->receives.taken + RECEIVES)));
		if (cqe.opcode == PRM_CQE_SEND && cqe.byte_count == sizeof(*datagram))
			return true;
	}
	while (read(gsi->channel, &event, sizeof(event)) > 0)
		;
	arm(gsi);
	return false;
}
