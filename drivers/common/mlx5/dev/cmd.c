/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds the mailbox of each adapter command, sends it through the back end and logs failures. */

#include "dev/cmd.h"

#include <errno.h>
#include <unistd.h>

#include <rte_bitops.h>

#include "dev/trace.h"
#include "prm/prm_bsf.h"
#include "prm/prm_cqe.h"
#include "prm/prm_names.h"

#define MAX_CREATE_ENTRIES 64
#define MAILBOX(in, out) (&(struct mlx5sig_mailbox){ in, sizeof(in), out, sizeof(out) })

/* What stock DPDK gives its loopback QPs. */
#define PORT 1
#define LOG_MAX_MESSAGE 30
#define ACK_TIMEOUT 16
#define RETRY_FOREVER 7
#define HOP_LIMIT 64
/* RoCEv2 spreads connections over the source ports from here on. */
#define FIRST_UDP_PORT 0xc000

/* Logs a back end's failure, and gives the errno for the caller. */
static int
log_failure(struct mlx5sig_device *device, const struct mlx5sig_mailbox *mailbox, int ret)
{
	const char *command = prm_command_name(PRM_GET(prm_in, mailbox->in, opcode));
	struct prm_out out;

	if (ret == 0)
		return 0;
	if (ret != -EREMOTEIO)
		return MLX5SIG_FAIL(-ret, "%s: %s failed: %s", device->name, command,
				    strerror(-ret));
	out = prm_out_load(mailbox->out);
	/* Rate limited: a queue retries its recovery for as long as the adapter is dead. */
	if (mlx5sig_log_allowed(&device->command_log_limit))
		MLX5SIG_LOG(ERR, "%s: the adapter refused %s: %s (status 0x%x, syndrome 0x%x)",
			    device->name, command, prm_status_name(out.status), out.status,
			    out.syndrome);
	return out.status == PRM_STATUS_NO_RESOURCES || out.status == PRM_STATUS_LIMIT_EXCEEDED ?
		       -ENOMEM :
		       -EIO;
}

static int
report(struct mlx5sig_device *device, const struct mlx5sig_mailbox *mailbox, int ret)
{
	mlx5sig_trace_command(device, mailbox, ret);
	return log_failure(device, mailbox, ret);
}

static int
command(struct mlx5sig_device *device, const struct mlx5sig_mailbox *mailbox)
{
	return report(device, mailbox, device->backend->command(device->context, mailbox));
}

static int
create(struct mlx5sig_device *device, const void *in, size_t in_len, struct mlx5sig_object *object)
{
	uint8_t out[PRM_HEADER_SIZE] = { 0 };
	const struct mlx5sig_mailbox mailbox = { in, in_len, out, sizeof(out) };
	const int ret = device->backend->create(device->context, &mailbox, object);

	object->number = PRM_GET(prm_out, out, number);
	return report(device, &mailbox, ret);
}

static int
modify(struct mlx5sig_device *device, const struct mlx5sig_object *object, const void *in,
       size_t in_len)
{
	uint8_t out[PRM_HEADER_SIZE];
	const struct mlx5sig_mailbox mailbox = { in, in_len, out, sizeof(out) };

	return report(device, &mailbox, device->backend->modify(device->context, object, &mailbox));
}

void
mlx5sig_destroy(struct mlx5sig_device *device, const char *kind, struct mlx5sig_object *object)
{
	int ret;

	if (object->handle == NULL)
		return;
	ret = device->backend->destroy(device->context, object);
	mlx5sig_trace_call(device, ret, "destroy %s 0x%x", kind, object->number);
	if (ret != 0)
		MLX5SIG_LOG(ERR, "%s: cannot destroy the adapter's %s 0x%x: %s", device->name, kind,
			    object->number, strerror(-ret));
	object->handle = NULL;
}

int
mlx5sig_query_caps(struct mlx5sig_device *device)
{
	static const enum prm_cap_page pages[] = { PRM_CAP_PAGE_GENERAL, PRM_CAP_PAGE_ROCE,
						   PRM_CAP_PAGE_CRYPTO, PRM_CAP_PAGE_SOFT };
	const struct prm_caps *caps = &device->caps;
	uint8_t in[PRM_HEADER_SIZE], out[PRM_HEADER_SIZE + PRM_CAP_PAGE_SIZE];
	const uint8_t *page = out + PRM_HEADER_SIZE;

	for (size_t i = 0; i < RTE_DIM(pages); i++) {
		int ret;

		if ((pages[i] == PRM_CAP_PAGE_ROCE && !caps->roce) ||
		    (pages[i] == PRM_CAP_PAGE_CRYPTO && !caps->crypto) ||
		    (pages[i] == PRM_CAP_PAGE_SOFT &&
		     !(caps->object_types & RTE_BIT64(PRM_OBJECT_SOFT))))
			continue;
		PRM_STORE(prm_in, in, .opcode = PRM_CMD_QUERY_HCA_CAP, .op_mod = 2 * pages[i] + 1);
		ret = command(device, MAILBOX(in, out));
		if (ret != 0)
			return ret;
		if (pages[i] == PRM_CAP_PAGE_GENERAL)
			device->caps = prm_caps_load(page);
		else if (pages[i] == PRM_CAP_PAGE_ROCE)
			device->roce_caps = prm_roce_caps_load(page);
		else if (pages[i] == PRM_CAP_PAGE_CRYPTO)
			device->crypto_caps = prm_crypto_caps_load(page);
		else
			device->soft_caps = prm_soft_caps_load(page);
	}
	return 0;
}

int
mlx5sig_register_region(struct mlx5sig_device *device, void *addr, size_t len, bool writable,
			struct mlx5sig_object *region)
{
	const unsigned int flags =
		(writable ? MLX5SIG_REGION_WRITABLE : 0) |
		(device->caps.mkey_needs_relaxed_ordering ? MLX5SIG_REGION_RELAXED_ORDERING : 0);
	const int ret = device->backend->register_region(device->context, &device->pd, addr, len,
							 flags, region);

	mlx5sig_trace_call(device, ret, "register %zu bytes at %p as region 0x%x", len, addr,
			   ret == 0 ? region->number : 0);
	return ret;
}

int
mlx5sig_create_mkey(struct mlx5sig_device *device, const struct mlx5sig_mkey_spec *spec,
		    struct mlx5sig_object *mkey)
{
	const struct prm_caps *caps = &device->caps;
	const bool relaxed = caps->mkey_needs_relaxed_ordering;
	const uint32_t entries = spec->entries != NULL ? spec->capacity : 0;
	uint8_t in[PRM_MAILBOX_SIZE + MAX_CREATE_ENTRIES * PRM_DS_SIZE];
	uint64_t length = 0;
	int ret;

	RTE_VERIFY(entries <= MAX_CREATE_ENTRIES);
	PRM_STORE(prm_create_mkey, in, .opcode = PRM_CMD_CREATE_MKEY, .entries = entries);
	for (size_t i = 0; i < entries; i++) {
		prm_klm_store(in + PRM_MAILBOX_SIZE + i * PRM_DS_SIZE, &spec->entries[i]);
		length += spec->entries[i].byte_count;
	}
	PRM_STORE(prm_mkc, in + PRM_HEADER_SIZE, .free = entries == 0,
		  .relaxed_ordering_write = relaxed && caps->relaxed_ordering_write,
		  .umr_enable = 1, .remote_write = spec->qpn != 0, .remote_read = spec->qpn != 0,
		  .local_write = 1, .local_read = 1, .access_mode = PRM_ACCESS_MODE_KLM,
		  .qpn = spec->qpn != 0 ? spec->qpn : PRM_ANY_QP,
		  .bsf_enable = spec->signature || spec->cipher, .pd = device->pd.number,
		  .length = length, .bsf_octowords = (spec->signature + spec->cipher) * PRM_BSF_DS,
		  .translation_octowords = spec->capacity,
		  .order_read_after_write = relaxed && caps->mkey_order_read_after_write ?
						    PRM_ORDER_READ_AFTER_WRITE_RELAXED :
						    0,
		  .relaxed_ordering_read = relaxed && (caps->relaxed_ordering_read ||
						       caps->pci_relaxed_ordered_read),
		  .crypto_enable = spec->cipher);
	ret = create(device, in, PRM_MAILBOX_SIZE + (size_t)entries * PRM_DS_SIZE, mkey);
	mkey->number <<= PRM_KEY_TAG_BITS;
	return ret;
}

int
mlx5sig_create_psv(struct mlx5sig_device *device, struct mlx5sig_object *psv)
{
	uint8_t in[prm_create_psv_size], out[prm_create_psv_out_size] = { 0 };
	int ret;

	PRM_STORE(prm_create_psv, in, .opcode = PRM_CMD_CREATE_PSV, .count = 1,
		  .pd = device->pd.number);
	ret = device->backend->create(device->context, MAILBOX(in, out), psv);
	psv->number = PRM_GET(prm_create_psv_out, out, psv);
	return report(device, MAILBOX(in, out), ret);
}

static uint32_t
log_page_size(void)
{
	return rte_log2_u32((size_t)getpagesize()) - PRM_LOG_ADAPTER_PAGE;
}

int
mlx5sig_create_cq(struct mlx5sig_device *device, const struct mlx5sig_ring_spec *ring,
		  struct mlx5sig_object *cq)
{
	uint8_t in[prm_create_cq_size];

	PRM_STORE(prm_create_cq, in, .opcode = PRM_CMD_CREATE_CQ, .umem = ring->umem,
		  .umem_valid = 1);
	PRM_STORE(prm_cqc, in + PRM_HEADER_SIZE, .record_umem_valid = 1,
		  .cqe_size_128 = device->args.cqe_size > PRM_CQE_SIZE, .record_umem = ring->umem,
		  .log_size = ring->log_size, .uar_page = device->uar.number, .eqn = device->eqn,
		  .log_page_size = log_page_size(), .record_offset = ring->record_offset);
	return create(device, in, sizeof(in), cq);
}

int
mlx5sig_create_qp(struct mlx5sig_device *device, const struct mlx5sig_ring_spec *ring, uint32_t cqn,
		  const struct mlx5sig_qp_spec *spec, struct mlx5sig_object *qp)
{
	/* As Linux's mlx5_get_qp_default_ts() chooses. */
	const unsigned int timestamps =
		device->caps.roce ? device->roce_caps.qp_timestamps : device->caps.sq_timestamps;
	const bool free_running = timestamps == PRM_TIMESTAMPS_FREE_RUNNING;
	uint8_t in[prm_create_qp_size];

	if (spec->end_padding && !device->caps.end_padding)
		return MLX5SIG_FAIL(EOPNOTSUPP, "%s: the adapter has no end padding; do without",
				    device->name);
	if (spec->atomics && !device->caps.atomic)
		return MLX5SIG_FAIL(EOPNOTSUPP, "%s: the adapter has no atomics; do without",
				    device->name);
	PRM_STORE(prm_create_qp, in, .opcode = PRM_CMD_CREATE_QP, .has_extension = spec->mmo,
		  .umem = ring->umem, .umem_valid = 1, .mmo = spec->mmo);
	/* The receive CQ gets the signature errors of an mkey that is the target of an RDMA. */
	PRM_STORE(prm_qpc, in + PRM_QPC_OFFSET, .service = PRM_SERVICE_RC,
		  .path_migration = PRM_PATH_MIGRATED, .pd = device->pd.number,
		  .end_padding = spec->end_padding ? PRM_END_PADDING_ALIGN : 0,
		  .log_rq_size = rte_log2_u32(spec->receives),
		  .log_rq_stride = spec->receives != 0 ? rte_log2_u32(MLX5SIG_RECV_WQE_DS) : 0,
		  .log_sq_size = ring->log_size,
		  .timestamp_format =
			  free_running ? PRM_TIMESTAMP_FREE_RUNNING : PRM_TIMESTAMP_DEFAULT,
		  .uar_page = device->uar.number, .log_page_size = log_page_size(), .send_cqn = cqn,
		  .recv_cqn = cqn, .record_offset = ring->record_offset,
		  .rq_type = spec->receives != 0 ? PRM_RQ_OWN : PRM_RQ_NONE, .record_umem_valid = 1,
		  .record_umem = ring->umem);
	return create(device, in, sizeof(in), qp);
}

static bool
offers_loopback(const struct mlx5sig_device *device)
{
	return device->caps.loopback_when_roce_disabled ||
	       device->roce_caps.loopback_when_roce_disabled ||
	       device->roce_caps.loopback_when_roce_enabled;
}

/* Changes the contexts of a loopback QP's INIT2RTR and RTR2RTS into those for a peer. */
static void
aim_at_peer(const struct mlx5sig_peer *peer, uint32_t qpn, struct prm_qpc *rtr, struct prm_qpc *rts)
{
	const uint8_t *mac = peer->mac;

	rtr->force_loopback = 0;
	rtr->mtu = peer->port.mtu;
	rtr->remote_qpn = peer->qpn;
	rtr->next_recv_psn = peer->receive_psn;
	rtr->gid_index = peer->port.gid_index;
	rtr->hop_limit = HOP_LIMIT;
	rtr->traffic_class = peer->traffic_class;
	rtr->udp_source_port = FIRST_UDP_PORT | ((qpn ^ peer->qpn) & ~FIRST_UDP_PORT & UINT16_MAX);
	memcpy(rtr->remote_gid, peer->gid, sizeof(peer->gid));
	rtr->remote_mac_high = mac[0] << 8 | mac[1];
	rtr->remote_mac_low = (uint32_t)mac[2] << 24 | mac[3] << 16 | mac[4] << 8 | mac[5];
	rts->next_send_psn = peer->send_psn;
	rts->ack_timeout = peer->ack_timeout;
	rts->retry_count = peer->retry_count;
	rts->log_reads_requester = RTE_MIN(rts->log_reads_requester, peer->log_reads);
}

int
mlx5sig_connect_qp(struct mlx5sig_device *device, const struct mlx5sig_qp_spec *spec,
		   const struct mlx5sig_object *qp)
{
	struct prm_qpc steps[] = {
		{ .path_migration = PRM_PATH_MIGRATED,
		  .port = PORT,
		  .remote_read = 1,
		  .remote_write = 1,
		  .atomic_mode = spec->atomics ? PRM_ATOMIC_MODE_8_BYTES : 0,
		  .remote_atomic = spec->atomics },
		{ .mtu = PRM_MTU_4096,
		  .log_max_message = LOG_MAX_MESSAGE,
		  .remote_qpn = qp->number,
		  .force_loopback = 1,
		  .port = PORT,
		  .log_reads_responder = device->caps.log_max_reads_responder },
		{ .ack_timeout = ACK_TIMEOUT,
		  .log_reads_requester = device->caps.log_max_reads_requester,
		  .retry_count = RETRY_FOREVER,
		  .rnr_retry = RETRY_FOREVER },
	};
	int ret = 0;

	if (spec->has_peer)
		aim_at_peer(&spec->peer, qp->number, &steps[1], &steps[2]);
	for (size_t i = 0; i < RTE_DIM(steps) && ret == 0; i++) {
		uint8_t in[PRM_MAILBOX_SIZE] = { 0 };

		PRM_STORE(prm_in, in, .opcode = PRM_CMD_RST2INIT_QP + i, .number = qp->number);
		prm_qpc_store(in + PRM_QPC_OFFSET, &steps[i]);
		ret = modify(device, qp, in, sizeof(in));
	}
	if (ret != 0 && !spec->has_peer && !offers_loopback(device))
		MLX5SIG_LOG(
			ERR,
			"%s: the firmware reports neither fl_rc_qp_when_roce_enabled nor fl_rc_qp_when_roce_disabled, so a QP cannot be its own peer; update it",
			device->name);
	return ret;
}

int
mlx5sig_halt_qp(struct mlx5sig_device *device, const struct mlx5sig_object *qp,
		enum prm_command opcode)
{
	uint8_t in[PRM_HEADER_SIZE];

	PRM_STORE(prm_in, in, .opcode = opcode, .number = qp->number);
	return modify(device, qp, in, sizeof(in));
}

int
mlx5sig_create_secret(struct mlx5sig_device *device, enum prm_object_type type,
		      uint8_t body[PRM_MAILBOX_SIZE - PRM_HEADER_SIZE],
		      struct mlx5sig_object *object)
{
	uint8_t in[PRM_MAILBOX_SIZE], out[PRM_HEADER_SIZE] = { 0 };
	unsigned int status;
	int ret;

	PRM_STORE(prm_object, in, .opcode = PRM_CMD_CREATE_OBJECT, .type = type);
	memcpy(in + PRM_HEADER_SIZE, body, sizeof(in) - PRM_HEADER_SIZE);
	explicit_bzero(body, sizeof(in) - PRM_HEADER_SIZE);
	ret = device->backend->create(device->context, MAILBOX(in, out), object);
	mlx5sig_trace_command(device, MAILBOX(in, out), ret);
	explicit_bzero(in + PRM_HEADER_SIZE, sizeof(in) - PRM_HEADER_SIZE);
	object->number = PRM_GET(prm_object, out, id);
	status = PRM_GET(prm_out, out, status);
	if (ret == -EREMOTEIO &&
	    (status == PRM_STATUS_BAD_PARAMETER || status == PRM_STATUS_BAD_RESOURCE))
		return -EINVAL;
	return log_failure(device, MAILBOX(in, out), ret);
}

int
mlx5sig_inject_fault(struct mlx5sig_device *device, enum prm_fault fault, uint32_t nth,
		     uint32_t period)
{
	uint8_t in[prm_inject_fault_size], out[PRM_HEADER_SIZE];

	PRM_STORE(prm_inject_fault, in, .opcode = PRM_CMD_INJECT_FAULT, .fault = fault, .nth = nth,
		  .period = period);
	return command(device, MAILBOX(in, out));
}

int
mlx5sig_count_objects(struct mlx5sig_device *device, uint64_t *count)
{
	uint8_t in[PRM_HEADER_SIZE], out[PRM_HEADER_SIZE] = { 0 };
	int ret;

	PRM_STORE(prm_in, in, .opcode = PRM_CMD_COUNT_OBJECTS);
	ret = command(device, MAILBOX(in, out));
	*count = PRM_GET(prm_out, out, number);
	return ret;
}
