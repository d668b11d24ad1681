/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Ops that only authenticate. AES-GMAC is the GCM WQE with the op's data as the AAD, and no
 * payload. NULL authentication has nothing to do, and posts no WQE.
 */

#include "gcm.h"

static int
check_gmac(struct mlx5sig_queue *queue, const struct rte_crypto_sym_op *sym,
	   const struct mlx5sig_binding *binding)
{
	const uint32_t most = RTE_MIN((uint32_t)PRM_GCM_MAX_AAD,
				      binding->crypto->max_gcm_size - binding->tag_length);

	if (sym->auth.digest.data == NULL)
		return MLX5SIG_OP_FAIL(queue, EINVAL, "its auth.digest.data is NULL");
	if (sym->auth.data.length > most)
		return MLX5SIG_OP_FAIL(
			queue, EINVAL,
			"its auth.data.length is %u, and the adapter's AES-GMAC takes at most %u",
			sym->auth.data.length, most);
	if (binding->has_null_cipher && mlx5sig_output_mbuf(sym) != sym->m_src)
		return MLX5SIG_OP_FAIL(
			queue, EINVAL,
			"AES-GMAC chained with the NULL cipher copies nothing; leave m_dst NULL");
	return sym->auth.data.length == 0 ? mlx5sig_check_empty_gcm(queue) : 0;
}

int
mlx5sig_prepare_auth(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
		     const struct mlx5sig_binding *binding)
{
	struct mlx5sig_queue *queue = &qp->queue;
	struct mlx5sig_sgl *source = &queue->source, *destination = &queue->destination;
	int ret;

	source->count = destination->count = 0;
	if (binding->algorithm == MLX5SIG_NULL_AUTH)
		return 0;
	ret = check_gmac(queue, sym, binding);
	if (ret == 0)
		ret = mlx5sig_sgl_add_chain(queue, source, sym->m_src, sym->auth.data.offset,
					    sym->auth.data.length);
	if (ret != 0)
		return ret;
	/* A new tag may lie in the data, as AH's does: it cannot be written before that is read. */
	mlx5sig_sgl_add(binding->encrypts ? destination : source, sym->auth.digest.data,
			binding->tag_length);
	ret = mlx5sig_sgl_find_op_lkeys(queue);
	if (ret == 0)
		mlx5sig_prepend(destination, mlx5sig_aad_sink(qp, sym->auth.data.length), false);
	return ret;
}

int
mlx5sig_post_auth(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op,
		  const struct mlx5sig_binding *binding, bool begun)
{
	const int ret = begun ? 0 : mlx5sig_prepare_auth(qp, op->sym, binding);

	if (ret != 0 || binding->algorithm == MLX5SIG_NULL_AUTH)
		return ret;
	return mlx5sig_post_prepared_gcm(qp, op, binding, op->sym->auth.data.length);
}
