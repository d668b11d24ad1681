/* SPDX-License-Identifier: BSD-3-Clause */

/* The calls that give a queue pair a peer or keys to bind, and that take them away again. */

#include "peer/remote.h"

#include <rte_random.h>

#include "raw.h"

#define LAST_PSN 0xffffff
#define DEFAULT_ACK_TIMEOUT 16
#define MAX_ACK_TIMEOUT 31
#define MAX_RETRY_COUNT 7
/* An MTU's code is its logarithm, less this. */
#define MTU_CODE_BASE 7

#define QP_FAIL(qp, error, format, ...) \
	MLX5SIG_FAIL(error, "%s: queue pair %u: " format, (qp)->queue.device->name, \
		     (qp)->queue.id, ##__VA_ARGS__)

/* Finds the queue pair and takes its lock. */
static int
lock_qp(uint8_t dev_id, uint16_t qp_id, struct mlx5sig_crypto_qp **found)
{
	struct rte_cryptodev *dev;
	int ret = mlx5sig_cryptodev_get(dev_id, "control a queue pair", &dev);

	if (ret != 0)
		return ret;
	if (qp_id >= dev->data->nb_queue_pairs || dev->data->queue_pairs[qp_id] == NULL)
		return MLX5SIG_FAIL(EINVAL, "%s: queue pair %u has not been set up",
				    dev->data->name, qp_id);
	*found = dev->data->queue_pairs[qp_id];
	mlx5sig_queue_lock(&(*found)->queue);
	return 0;
}

static int
unlock_qp(struct mlx5sig_crypto_qp *qp, int ret)
{
	mlx5sig_queue_unlock(&qp->queue);
	return ret;
}

/* Gives an idle queue pair the hooks for keys and peers. */
static int
prepare_for_remote_ops(struct mlx5sig_crypto_qp *qp)
{
	struct mlx5sig_queue *queue = &qp->queue;

	if (mlx5sig_queue_oldest_unfinished(queue) != queue->op_tail)
		return QP_FAIL(qp, EBUSY, "it has unfinished ops; dequeue them first");
	qp->gcm.wary_ops = 0;
	queue->hooks = &mlx5sig_remote_hooks;
	return 0;
}

static int
reserve_keys(struct mlx5sig_crypto_qp *qp, uint32_t count)
{
	int ret;

	if (count > RTE_PMD_MLX5SIG_MAX_BOUND_KEYS)
		return QP_FAIL(qp, EINVAL, "%u keys requested; ask for up to %u", count,
			       RTE_PMD_MLX5SIG_MAX_BOUND_KEYS);
	if (mlx5sig_queue_has_peer(&qp->queue) || qp->queue.has_pinned_op)
		return QP_FAIL(qp, EBUSY, "it has a peer or bound keys; disconnect it first");
	ret = prepare_for_remote_ops(qp);
	if (ret == 0)
		ret = mlx5sig_queue_enlarge_cq(&qp->queue, count);
	return ret != 0 ? ret : mlx5sig_bound_create(qp, count);
}

int
rte_pmd_mlx5sig_qp_reserve_keys(uint8_t dev_id, uint16_t qp_id, uint32_t count)
{
	struct mlx5sig_crypto_qp *qp;
	const int ret = lock_qp(dev_id, qp_id, &qp);

	return ret != 0 ? ret : unlock_qp(qp, reserve_keys(qp, count));
}

static int
query_port(struct mlx5sig_crypto_qp *qp, struct mlx5sig_port *port)
{
	const struct mlx5sig_device *device = qp->queue.device;
	const int ret = device->backend->query_port(device->context, port);

	if (ret == -ENETDOWN)
		return QP_FAIL(
			qp, ENETDOWN,
			"the adapter has no RoCEv2 address; give softhca the device argument addr=IP, or a card's interface an address");
	if (ret != 0)
		return QP_FAIL(qp, -ret, "cannot query the port: %s", strerror(-ret));
	if (qp->queue.hw.qp_object.handle == NULL)
		return QP_FAIL(qp, EIO,
			       "the adapter has dropped its QP; disconnect it to get another");
	return 0;
}

static int
get_address(struct mlx5sig_crypto_qp *qp, struct rte_pmd_mlx5sig_address *own)
{
	struct mlx5sig_port port;
	const int ret = own != NULL ? query_port(qp, &port) : QP_FAIL(qp, EINVAL, "own is NULL");

	if (ret != 0)
		return ret;
	*own = (struct rte_pmd_mlx5sig_address){
		.qp_num = qp->queue.hw.qp_object.number,
		.psn = rte_rand() & LAST_PSN,
		.mtu = RTE_BIT32(MTU_CODE_BASE + port.mtu),
		.max_reads = RTE_BIT32(qp->queue.device->caps.log_max_reads_responder),
	};
	memcpy(own->gid, port.gid, sizeof(own->gid));
	return 0;
}

int
rte_pmd_mlx5sig_qp_address_get(uint8_t dev_id, uint16_t qp_id, struct rte_pmd_mlx5sig_address *own)
{
	struct mlx5sig_crypto_qp *qp;
	const int ret = lock_qp(dev_id, qp_id, &qp);

	return ret != 0 ? ret : unlock_qp(qp, get_address(qp, own));
}

static int
check_address(struct mlx5sig_crypto_qp *qp, const struct rte_pmd_mlx5sig_address *address,
	      const char *name)
{
	if (address->qp_num == 0 || address->qp_num >= PRM_ANY_QP || address->psn > LAST_PSN)
		return QP_FAIL(qp, EINVAL,
			       "%s has QP number 0x%x and PSN 0x%x; give those of a QP, in 24 bits",
			       name, address->qp_num, address->psn);
	if (!rte_is_power_of_2(address->mtu) ||
	    address->mtu < RTE_BIT32(MTU_CODE_BASE + PRM_MTU_256) ||
	    address->mtu > RTE_BIT32(MTU_CODE_BASE + PRM_MTU_4096))
		return QP_FAIL(qp, EINVAL, "%s.mtu is %u; give 256, 512, 1024, 2048 or 4096", name,
			       address->mtu);
	return 0;
}

static int
check_connection(struct mlx5sig_crypto_qp *qp, const struct rte_pmd_mlx5sig_connection *connection,
		 const struct mlx5sig_port *port)
{
	static const uint8_t zeros[sizeof(connection->reserved)];
	const struct rte_pmd_mlx5sig_address *own = &connection->own;
	int ret = check_address(qp, own, "own");

	if (ret == 0)
		ret = check_address(qp, &connection->peer, "peer");
	if (ret != 0)
		return ret;
	if (own->qp_num != qp->queue.hw.qp_object.number ||
	    own->mtu > RTE_BIT32(MTU_CODE_BASE + port->mtu) ||
	    memcmp(own->gid, port->gid, sizeof(own->gid)) != 0)
		return QP_FAIL(
			qp, EINVAL,
			"own is not its address; call rte_pmd_mlx5sig_qp_address_get() again");
	if (connection->ack_timeout > MAX_ACK_TIMEOUT ||
	    connection->retry_count > MAX_RETRY_COUNT ||
	    memcmp(connection->reserved, zeros, sizeof(zeros)) != 0)
		return QP_FAIL(
			qp, EINVAL,
			"ack_timeout is %u and retry_count %u; give up to %u and %u, and zeros in reserved",
			connection->ack_timeout, connection->retry_count, MAX_ACK_TIMEOUT,
			MAX_RETRY_COUNT);
	return 0;
}

static int
connect_qp(struct mlx5sig_crypto_qp *qp, const struct rte_pmd_mlx5sig_connection *connection)
{
	const struct mlx5sig_device *device = qp->queue.device;
	struct mlx5sig_peer peer = { 0 };
	int ret;

	if (connection == NULL)
		return QP_FAIL(qp, EINVAL, "the connection is NULL");
	if (mlx5sig_queue_has_peer(&qp->queue) && qp->queue.health != MLX5SIG_LOST)
		return QP_FAIL(qp, EISCONN, "it is connected; disconnect it first");
	ret = query_port(qp, &peer.port);
	if (ret == 0)
		ret = check_connection(qp, connection, &peer.port);
	if (ret == 0)
		ret = prepare_for_remote_ops(qp);
	if (ret != 0)
		return ret;
	memcpy(peer.gid, connection->peer.gid, sizeof(peer.gid));
	ret = device->backend->resolve(device->context, &device->pd, &peer.port, peer.gid,
				       peer.mac);
	if (ret != 0)
		return QP_FAIL(qp, -ret, "cannot reach the peer's GID from ours: %s",
			       strerror(-ret));
	peer.port.mtu =
		rte_log2_u32(RTE_MIN(connection->own.mtu, connection->peer.mtu)) - MTU_CODE_BASE;
	peer.qpn = connection->peer.qp_num;
	peer.send_psn = connection->own.psn;
	peer.receive_psn = connection->peer.psn;
	peer.log_reads = rte_fls_u32(connection->peer.max_reads | 1) - 1;
	peer.ack_timeout =
		connection->ack_timeout != 0 ? connection->ack_timeout : DEFAULT_ACK_TIMEOUT;
	peer.retry_count = connection->retry_count != 0 ? connection->retry_count : MAX_RETRY_COUNT;
	peer.traffic_class = connection->traffic_class;
	return mlx5sig_queue_set_peer(&qp->queue, &peer);
}

int
rte_pmd_mlx5sig_qp_connect(uint8_t dev_id, uint16_t qp_id,
			   const struct rte_pmd_mlx5sig_connection *connection)
{
	struct mlx5sig_crypto_qp *qp;
	const int ret = lock_qp(dev_id, qp_id, &qp);

	return ret != 0 ? ret : unlock_qp(qp, connect_qp(qp, connection));
}

/* Makes it a local queue pair with a fresh QP and no bound key. */
static int
restart_locally(struct mlx5sig_crypto_qp *qp)
{
	mlx5sig_queue_set_peer(&qp->queue, NULL);
	if (qp->queue.hooks == &mlx5sig_remote_hooks)
		mlx5sig_bound_stopped(&qp->queue, true);
	return qp->queue.health == MLX5SIG_RUNNING ?
		       0 :
		       QP_FAIL(qp, EIO, "the adapter does not restart the QP");
}

int
rte_pmd_mlx5sig_qp_disconnect(uint8_t dev_id, uint16_t qp_id)
{
	struct mlx5sig_crypto_qp *qp;
	const int ret = lock_qp(dev_id, qp_id, &qp);

	if (ret != 0)
		return ret;
	return unlock_qp(qp, qp->queue.hooks == &mlx5sig_remote_hooks ? restart_locally(qp) : 0);
}

int
rte_pmd_mlx5sig_qp_state_get(uint8_t dev_id, uint16_t qp_id)
{
	struct mlx5sig_crypto_qp *qp;
	const int ret = lock_qp(dev_id, qp_id, &qp);

	if (ret != 0)
		return ret;
	if (!mlx5sig_queue_has_peer(&qp->queue))
		return unlock_qp(qp, RTE_PMD_MLX5SIG_QP_LOCAL);
	return unlock_qp(qp, qp->queue.health == MLX5SIG_LOST ? RTE_PMD_MLX5SIG_QP_LOST :
								RTE_PMD_MLX5SIG_QP_CONNECTED);
}

uint32_t
mlx5sig_crypto_qp_depth_used(void *generic)
{
	const struct mlx5sig_crypto_qp *qp = generic;
	uint32_t head, used;

	if (qp == NULL)
		return 0;
	/* In this order, so that no op is seen to leave before it has come. */
	head = __atomic_load_n(&qp->queue.op_head, __ATOMIC_ACQUIRE);
	used = __atomic_load_n(&qp->queue.op_accepted, __ATOMIC_RELAXED) - head;
	if (qp->raw != NULL)
		used += mlx5sig_raw_finished(qp->raw);
	return RTE_MIN(used, qp->queue.op_mask + 1);
}

int
mlx5sig_crypto_qp_reset(struct rte_cryptodev *dev, uint16_t id,
			const struct rte_cryptodev_qp_conf *conf, int socket)
{
	struct mlx5sig_crypto_qp *qp;
	uint32_t at_risk;
	const int ret = lock_qp(dev->data->dev_id, id, &qp);

	if (ret != 0)
		return ret;
	/* Finished ops outlast a restart, so the error callback may ask for one. */
	if (conf == NULL)
		at_risk = qp->queue.op_tail - mlx5sig_queue_oldest_unfinished(&qp->queue);
	else
		at_risk = RTE_MAX(mlx5sig_crypto_qp_depth_used(qp),
				  qp->raw != NULL ? mlx5sig_raw_held(qp->raw) : 0);
	if (at_risk != 0)
		return unlock_qp(
			qp,
			QP_FAIL(qp, EBUSY, "it has %u ops; dequeue them before a reset", at_risk));
	if (conf == NULL)
		return unlock_qp(qp, restart_locally(qp));
	mlx5sig_queue_unlock(&qp->queue);
	return mlx5sig_crypto_qp_setup(dev, id, conf, socket);
}

int
mlx5sig_crypto_qp_has_error(struct rte_cryptodev *dev, uint16_t id)
{
	struct mlx5sig_crypto_qp *qp;
	const int ret = lock_qp(dev->data->dev_id, id, &qp);

	return ret != 0 ? ret : unlock_qp(qp, qp->queue.health >= MLX5SIG_DOWN);
}
