/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates and destroys queue pairs, with the mkeys and PSVs of their slots. */

#include "qp.h"
#include "pmd/glue.h"

static const struct mlx5sig_queue_ops hooks = {
	.post = mlx5sig_crypto_post,
	.list_buffers = mlx5sig_crypto_list_buffers,
	.signature_error = mlx5sig_crypto_signature_error,
	.cqe_to_status = mlx5sig_crypto_cqe_to_status,
};

static int
create_slot(const struct mlx5sig_crypto *crypto, struct mlx5sig_crypto_slot *slot)
{
	int ret = 0;

	for (unsigned int bsfs = 1; bsfs <= MLX5SIG_BSF_BOTH && ret == 0; bsfs++) {
		const struct mlx5sig_mkey_spec spec = {
			.capacity = crypto->mkey_capacity,
			.signature = bsfs & MLX5SIG_BSF_SIGNATURE,
			.cipher = bsfs & MLX5SIG_BSF_CIPHER,
		};

		slot->mkeys[bsfs - 1].error_count = spec.signature;
		if ((!spec.signature || crypto->has_signatures) &&
		    (!spec.cipher || crypto->has_xts))
			ret = mlx5sig_create_mkey(crypto->device, &spec,
						  &slot->mkeys[bsfs - 1].object);
	}
	if (ret != 0 || !crypto->has_signatures)
		return ret;
	for (size_t side = 0; side < MLX5SIG_SIDES && ret == 0; side++)
		ret = mlx5sig_create_psv(crypto->device, &slot->psvs[side]);
	return ret != 0 ? ret : mlx5sig_create_psv(crypto->device, &slot->message_psv);
}

void
mlx5sig_crypto_qp_destroy(struct mlx5sig_crypto_qp *qp)
{
	struct mlx5sig_device *device = qp->queue.device;

	mlx5sig_queue_halt(&qp->queue);
	for (struct mlx5sig_crypto_slot *slot = qp->slots; slot < qp->slots + RTE_DIM(qp->slots);
	     slot++) {
		for (size_t i = 0; i < RTE_DIM(slot->mkeys); i++)
			mlx5sig_destroy(device, "mkey", &slot->mkeys[i].object);
		for (size_t side = 0; side < MLX5SIG_SIDES; side++)
			mlx5sig_destroy(device, "PSV", &slot->psvs[side]);
		mlx5sig_destroy(device, "PSV", &slot->message_psv);
	}
	mlx5sig_mkey_pool_destroy(&qp->queue, &qp->pool);
	mlx5sig_umem_free(device, &qp->bench_fields);
	mlx5sig_queue_destroy(&qp->queue);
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
	for (uint32_t slot = 0; slot <= queue->slot_mask && ret == 0; slot++)
		ret = create_slot(crypto, &qp->slots[slot]);
	if (ret == 0 && crypto->args.bench_kind != RTE_PMD_MLX5SIG_NONE)
		ret = mlx5sig_umem_alloc(crypto->device, MLX5SIG_BENCH_FIELDS_SIZE, conf.socket,
					 MLX5SIG_UMEM_DATA, &qp->bench_fields);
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
	return mlx5sig_pmd_replace_qp(mlx5sig_crypto_of(dev)->device, &dev->data->queue_pairs[id],
				      qp, destroy_qp);
}
