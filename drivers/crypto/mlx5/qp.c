/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates and destroys queue pairs, with the mkeys and PSVs of their slots. */

#include <stdlib.h>

#include "bench/bench.h"
#include "passes/passes.h"
#include "peer/remote.h"
#include "pmd/glue.h"

int
mlx5sig_slot_fill(const struct mlx5sig_crypto *crypto, struct mlx5sig_crypto_slot *slot,
		  uint32_t qpn)
{
	struct mlx5sig_object *const psvs[] = { &slot->psvs[0], &slot->psvs[1],
						&slot->message_psv };
	int ret = 0;

	for (unsigned int bsfs = 0; bsfs <= MLX5SIG_BSF_BOTH && ret == 0; bsfs++) {
		struct mlx5sig_transform_mkey *mkey = &slot->mkeys[bsfs];
		const struct mlx5sig_mkey_spec spec = {
			.capacity = crypto->mkey_capacity,
			.signature = bsfs & MLX5SIG_BSF_SIGNATURE,
			.cipher = bsfs & MLX5SIG_BSF_CIPHER,
			.qpn = qpn,
		};

		if (mkey->object.handle != NULL || (spec.signature && !crypto->has_signatures) ||
		    (spec.cipher && !crypto->has_xts))
			continue;
		mkey->error_count = spec.signature;
		ret = mlx5sig_create_mkey(crypto->device, &spec, &mkey->object);
	}
	for (size_t i = 0; i < RTE_DIM(psvs) && ret == 0 && crypto->has_signatures; i++)
		if (psvs[i]->handle == NULL)
			ret = mlx5sig_create_psv(crypto->device, psvs[i]);
	return ret;
}

void
mlx5sig_slot_destroy_mkeys(struct mlx5sig_device *device, struct mlx5sig_crypto_slot *slot)
{
	for (size_t i = 0; i < RTE_DIM(slot->mkeys); i++)
		mlx5sig_destroy(device, "mkey", &slot->mkeys[i].object);
}

void
mlx5sig_slot_destroy(struct mlx5sig_device *device, struct mlx5sig_crypto_slot *slot)
{
	mlx5sig_slot_destroy_mkeys(device, slot);
	for (size_t side = 0; side < MLX5SIG_SIDES; side++)
		mlx5sig_destroy(device, "PSV", &slot->psvs[side]);
	mlx5sig_destroy(device, "PSV", &slot->message_psv);
}

/*
 * A slot's mkeys map the buffers of past ops, and no peer may reach those. So they are rkeys only
 * for a QP that is connected to itself, and only for that one.
 */
static int
fill_slots(struct mlx5sig_queue *queue)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);
	const uint32_t qpn = mlx5sig_queue_has_peer(queue) ? 0 : queue->hw.sq.qpn;
	int ret = 0;

	for (uint32_t slot = 0; slot <= queue->slot_mask && qpn != qp->mkeys_qpn; slot++)
		mlx5sig_slot_destroy_mkeys(queue->device, &qp->slots[slot]);
	qp->mkeys_qpn = qpn;
	for (uint32_t slot = 0; slot <= queue->slot_mask && ret == 0; slot++)
		ret = mlx5sig_slot_fill(qp->crypto, &qp->slots[slot], qpn);
	return ret;
}

/* The groups that were in flight will never complete. */
static int
restarted(struct mlx5sig_queue *queue)
{
	mlx5sig_crypto_qp_of(queue)->wide_slots = 0;
	return fill_slots(queue);
}

static void
completed_with_peer(struct mlx5sig_queue *queue, uint32_t slot, uint32_t byte_count)
{
	mlx5sig_wide_completed(queue, slot, byte_count);
	mlx5sig_staged_completed(mlx5sig_crypto_qp_of(queue), slot);
	mlx5sig_bound_completed(mlx5sig_crypto_qp_of(queue), slot);
}

static bool
stopped_with_peer(struct mlx5sig_queue *queue, bool for_good)
{
	mlx5sig_stages_drop(mlx5sig_crypto_qp_of(queue));
	return mlx5sig_bound_stopped(queue, for_good);
}

static void
raise_error_event(struct mlx5sig_queue *queue)
{
	rte_cryptodev_pmd_callback_process(mlx5sig_crypto_qp_of(queue)->dev,
					   RTE_CRYPTODEV_EVENT_ERROR);
}

static const struct mlx5sig_queue_ops hooks = {
	.post = mlx5sig_crypto_post,
	.list_buffers = mlx5sig_crypto_list_buffers,
	.signature_error = mlx5sig_crypto_signature_error,
	.cqe_to_status = mlx5sig_crypto_cqe_to_status,
	.completed = mlx5sig_wide_completed,
	.restarted = restarted,
	.lost = raise_error_event,
};

const struct mlx5sig_queue_ops mlx5sig_remote_hooks = {
	.post = mlx5sig_crypto_post_any,
	.list_buffers = mlx5sig_crypto_list_buffers,
	.signature_error = mlx5sig_crypto_signature_error,
	.cqe_to_status = mlx5sig_crypto_cqe_to_status,
	.completed = completed_with_peer,
	.stopped = stopped_with_peer,
	.restarted = restarted,
	.lost = raise_error_event,
};

static void
destroy_one(struct mlx5sig_crypto_qp *qp)
{
	struct mlx5sig_device *device = qp->queue.device;

	mlx5sig_queue_halt(&qp->queue);
	mlx5sig_bound_destroy(qp);
	for (size_t slot = 0; slot < RTE_DIM(qp->slots); slot++)
		mlx5sig_slot_destroy(device, &qp->slots[slot]);
	mlx5sig_mkey_pool_destroy(&qp->queue, &qp->pool);
	mlx5sig_bench_ring_destroy(qp->bench);
	mlx5sig_stages_drop(qp);
	mlx5sig_passes_destroy(qp);
	free(qp->raw);
	mlx5sig_queue_destroy(&qp->queue);
}

void
mlx5sig_crypto_qp_destroy(struct mlx5sig_crypto_qp *qp)
{
	if (qp->stager != NULL)
		destroy_one(qp->stager);
	destroy_one(qp);
}

int
mlx5sig_crypto_qp_create(struct mlx5sig_crypto *crypto, struct mlx5sig_queue_conf conf,
			 struct mlx5sig_crypto_qp **created)
{
	struct mlx5sig_crypto_qp *qp;
	struct mlx5sig_queue *queue;
	int ret;

	conf.hooks = &hooks;
	conf.size = sizeof(*qp);
	conf.mmo = crypto->has_gcm;
	ret = mlx5sig_queue_create(crypto->device, &conf, &queue);
	if (ret != 0)
		return ret;
	qp = mlx5sig_crypto_qp_of(queue);
	qp->crypto = crypto;
	qp->serial = crypto->device->serial;
	ret = mlx5sig_mkey_pool_create(queue, &qp->pool,
				       prm_gcm_metadata_size + MLX5SIG_SLOT_AAD_SIZE, conf.socket);
	if (ret == 0)
		ret = fill_slots(queue);
	if (ret == 0)
		ret = mlx5sig_bench_ring_create(qp);
	if (ret != 0) {
		mlx5sig_crypto_qp_destroy(qp);
		return ret;
	}
	*created = qp;
	return 0;
}

static void
destroy_qp(void *qp)
{
	mlx5sig_crypto_qp_destroy(qp);
}

int
mlx5sig_crypto_qp_release(struct rte_cryptodev *dev, uint16_t id)
{
	return mlx5sig_pmd_replace_qp(mlx5sig_crypto_of(dev)->device, &dev->data->queue_pairs[id],
				      NULL, destroy_qp);
}

/* A queue pair that was set up before stays until the new one is whole. */
int
mlx5sig_crypto_qp_setup(struct rte_cryptodev *dev, uint16_t id,
			const struct rte_cryptodev_qp_conf *conf, int socket)
{
	struct mlx5sig_crypto_qp *qp;
	const int ret = mlx5sig_crypto_qp_create(
		mlx5sig_crypto_of(dev),
		(struct mlx5sig_queue_conf){
			.depth = conf->nb_descriptors, .socket = socket, .id = id },
		&qp);

	if (ret != 0)
		return ret;
	qp->dev = dev;
	qp->queue.raises_events = true;
	return mlx5sig_pmd_replace_qp(mlx5sig_crypto_of(dev)->device, &dev->data->queue_pairs[id],
				      qp, destroy_qp);
}
