/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * One SPDK thread's queue pair. A task becomes a raw op as it is submitted, and the poller rings
 * the doorbell once for all of them. What the driver cannot do goes to SPDK's software module,
 * except a cipher: the software's XTS gives other bytes.
 */

#include "module.h"

#include <rte_malloc.h>
#include <spdk/thread.h>

#define MAX_VECTORS 2048 /* the driver's limit for a side */

struct format {
	struct rte_pmd_mlx5sig_conf conf;
	void *session; /* NULL if the driver has refused it */
};

/* An op in flight. It lies in DPDK's memory, since the adapter writes the CRC. */
struct slot {
	struct spdk_accel_task *task;
	struct rte_pmd_mlx5sig_op values;
	uint32_t crc;
};

/* Ops come back in order, so slots are a ring: head <= posted <= tail. */
struct channel {
	struct rte_crypto_raw_dp_ctx *raw;
	const void *raw_session; /* the signature session that raw has now, or NULL */
	struct slot *slots;
	uint32_t head;
	uint32_t posted;
	uint32_t tail;
	int queue;
	STAILQ_HEAD(, spdk_accel_task) waiting;
	struct spdk_poller *poller;
	struct spdk_io_channel *software;
	uint32_t format_count;
	struct format formats[MAX_FORMATS];
	struct rte_crypto_vec vectors[2][MAX_VECTORS];
};

static struct spdk_accel_module_if *software;

static bool
is_cipher(const struct spdk_accel_task *task)
{
	return task->op_code == SPDK_ACCEL_OPC_ENCRYPT || task->op_code == SPDK_ACCEL_OPC_DECRYPT;
}

static bool
is_crc(const struct spdk_accel_task *task)
{
	return task->op_code == SPDK_ACCEL_OPC_CRC32C ||
	       task->op_code == SPDK_ACCEL_OPC_COPY_CRC32C;
}

static void *
signature_session(struct channel *channel, const struct rte_pmd_mlx5sig_conf *conf)
{
	struct format *format = channel->formats;

	for (; format < channel->formats + channel->format_count; format++)
		if (memcmp(&format->conf, conf, sizeof(*conf)) == 0)
			return format->session;
	if (channel->format_count == MAX_FORMATS)
		return NULL;
	channel->format_count++;
	*format = (struct format){ *conf, device_signature_session(conf) };
	return format->session;
}

static void *
cipher_session(const struct spdk_accel_task *task, struct request *request)
{
	request->src_len = task->nbytes;
	for (uint32_t i = 0; i < task->d.iovcnt; i++)
		request->dst_len += task->d.iovs[i].iov_len;
	if (task->crypto_key->module_if->crypto_key_init != key_init || task->block_size == 0 ||
	    task->nbytes % task->block_size != 0 ||
	    (task->d.iovcnt != 0 && request->dst_len != task->nbytes))
		return NULL;
	return key_session(task->crypto_key, task->block_size,
			   task->op_code == SPDK_ACCEL_OPC_ENCRYPT);
}

/* Takes the first length bytes of the iovecs. */
static inline bool
gather(struct rte_crypto_sgl *sgl, const struct iovec *iovs, uint32_t count, uint64_t length)
{
	if (length == 0 || length > UINT32_MAX)
		return false;
	for (uint32_t i = 0; i < count && length > 0; i++) {
		const uint32_t part = RTE_MIN(iovs[i].iov_len, length);

		if (part == 0)
			continue;
		if (sgl->num == MAX_VECTORS || !device_can_reach(iovs[i].iov_base, part))
			return false;
		sgl->vec[sgl->num++] =
			(struct rte_crypto_vec){ .base = iovs[i].iov_base, .len = part };
		length -= part;
	}
	return length == 0;
}

static int
use_session(struct channel *channel, void *session, bool is_update)
{
	return rte_cryptodev_configure_raw_dp_ctx(
		device_id(), channel->queue, channel->raw, RTE_CRYPTO_OP_WITH_SESSION,
		(union rte_cryptodev_session_ctx){ .crypto_sess = session }, is_update);
}

/* Returns 0, -EAGAIN if there is no room yet, or -EINVAL if the driver cannot do the task. */
static int
enqueue(struct channel *channel, struct spdk_accel_task *task)
{
	struct slot *slot = &channel->slots[channel->tail % QUEUE_DEPTH];
	struct rte_crypto_sgl src = { channel->vectors[0] }, dst = { channel->vectors[1] };
	rte_le64_t tweak[2] = { rte_cpu_to_le_64(task->iv) };
	struct rte_crypto_va_iova_ptr iv = { tweak }, digest = { &slot->values };
	struct rte_crypto_sym_vec op = { .num = 1, .src_sgl = &src, .iv = &iv, .digest = &digest };
	struct request request = { 0 };
	void *session = NULL, *user_data = slot;
	int status;

	if (channel->tail - channel->head == QUEUE_DEPTH)
		return -EAGAIN;
	slot->task = task;
	/* Its other members are results, or stay zero. */
	slot->values.src = slot->values.dst = (struct rte_pmd_mlx5sig_side){ 0 };
	if (is_cipher(task))
		session = cipher_session(task, &request);
	else if (is_crc(task) ? describe_crc(task, &request, &slot->values, &slot->crc) :
				describe_dif(task, &request, &slot->values))
		session = signature_session(channel, &request.conf);
	if (session == NULL || !gather(&src, task->s.iovs, task->s.iovcnt, request.src_len))
		return -EINVAL;
	if (request.dst_len != 0) {
		if (!gather(&dst, task->d.iovs, task->d.iovcnt, request.dst_len))
			return -EINVAL;
		op.dest_sgl = &dst;
	}
	if (session != channel->raw_session) {
		if (use_session(channel, session, channel->raw->qp_data != NULL) != 0)
			return -EINVAL;
		/* A key's session may be freed, and another one made at its address. */
		channel->raw_session = is_cipher(task) ? NULL : session;
	}
	if (rte_cryptodev_raw_enqueue_burst(channel->raw, &op, (union rte_crypto_sym_ofs){ 0 },
					    &user_data, &status) != 1)
		return -EAGAIN;
	channel->tail++;
	return 0;
}

/* For a task that the driver cannot do, and has not touched. */
static int
fall_back(struct channel *channel, struct spdk_accel_task *task)
{
	if (is_cipher(task)) {
		SPDK_ERRLOG("mlx5sig cannot run XTS on %" PRIu64 " bytes in units of %u: it needs "
			    "whole units, sides of one length, and memory that SPDK knows\n",
			    task->nbytes, task->block_size);
		return -EINVAL;
	}
	STAILQ_NEXT(task, link) = NULL;
	return software->submit_tasks(channel->software, task);
}

static void
fall_back_or_fail(struct channel *channel, struct spdk_accel_task *task)
{
	const int ret = fall_back(channel, task);

	if (ret != 0)
		spdk_accel_task_complete(task, ret);
}

/* A task that is refused here waits too: only the poller may complete it. */
int
channel_submit(struct spdk_io_channel *generic, struct spdk_accel_task *task)
{
	struct channel *channel = spdk_io_channel_get_ctx(generic);

	if (!STAILQ_EMPTY(&channel->waiting) || enqueue(channel, task) != 0)
		STAILQ_INSERT_TAIL(&channel->waiting, task, link);
	return 0;
}

static void
enqueue_waiting(struct channel *channel)
{
	/* A completion may submit another task that fails, so the list could never end. */
	for (int turn = 0; turn < QUEUE_DEPTH && !STAILQ_EMPTY(&channel->waiting); turn++) {
		struct spdk_accel_task *task = STAILQ_FIRST(&channel->waiting);
		const int ret = enqueue(channel, task);

		if (ret == -EAGAIN)
			return;
		STAILQ_REMOVE_HEAD(&channel->waiting, link);
		if (ret != 0)
			fall_back_or_fail(channel, task);
	}
}

static void
complete(struct channel *channel, const struct slot *slot, enum rte_crypto_op_status status)
{
	struct spdk_accel_task *task = slot->task;

	/* From here on a callback may fill the slot again. */
	channel->head++;
	if (likely(status == RTE_CRYPTO_OP_STATUS_SUCCESS)) {
		if (is_crc(task))
			report_crc(task, slot->crc);
		spdk_accel_task_complete(task, 0);
	} else if (status == RTE_CRYPTO_OP_STATUS_AUTH_FAILED) {
		report_dif(task, &slot->values.error);
		spdk_accel_task_complete(task, -1); /* as spdk_dif_verify() returns */
	} else if (status == RTE_CRYPTO_OP_STATUS_INVALID_ARGS) {
		fall_back_or_fail(channel, task);
	} else {
		spdk_accel_task_complete(task, -EIO);
	}
}

static int
poll_channel(void *context)
{
	struct channel *channel = context;

	if (channel->head == channel->tail && STAILQ_EMPTY(&channel->waiting))
		return SPDK_POLLER_IDLE;
	enqueue_waiting(channel);
	if (channel->posted != channel->tail &&
	    rte_cryptodev_raw_enqueue_done(channel->raw, channel->tail - channel->posted) == 0)
		channel->posted = channel->tail;
	while (channel->head != channel->posted) {
		enum rte_crypto_op_status status;
		int is_dequeued;
		const struct slot *slot =
			rte_cryptodev_raw_dequeue(channel->raw, &is_dequeued, &status);

		if (slot == NULL)
			break;
		complete(channel, slot, status);
	}
	return SPDK_POLLER_BUSY;
}

static void
destroy_channel(void *device __rte_unused, void *context)
{
	struct channel *channel = context;

	spdk_poller_unregister(&channel->poller);
	if (channel->software != NULL)
		spdk_put_io_channel(channel->software);
	for (uint32_t i = 0; i < channel->format_count; i++)
		device_free_session(channel->formats[i].session);
	rte_free(channel->slots);
	free(channel->raw);
	device_return_queue(channel->queue);
}

static int
create_channel(void *device, void *context)
{
	struct channel *channel = context;

	channel->queue = device_take_queue();
	if (channel->queue < 0)
		return channel->queue;
	STAILQ_INIT(&channel->waiting);
	channel->raw = calloc(1, rte_cryptodev_get_raw_dp_ctx_size(device_id()));
	channel->slots = rte_calloc(NULL, QUEUE_DEPTH, sizeof(struct slot), 0);
	channel->software = software->get_io_channel();
	channel->poller = SPDK_POLLER_REGISTER(poll_channel, channel, 0);
	if (channel->raw != NULL && channel->slots != NULL && channel->software != NULL &&
	    channel->poller != NULL)
		return 0;
	destroy_channel(device, channel);
	return -ENOMEM;
}

/* SPDK knows an I/O device by any address of its own. */
#define IO_DEVICE ((void *)&software)

void
channels_open(void)
{
	software = spdk_accel_get_module("software");
	spdk_io_device_register(IO_DEVICE, create_channel, destroy_channel, sizeof(struct channel),
				"mlx5sig");
}

void
channels_close(void (*done)(void *unused))
{
	spdk_io_device_unregister(IO_DEVICE, done);
}

struct spdk_io_channel *
channel_get(void)
{
	return spdk_get_io_channel(IO_DEVICE);
}
