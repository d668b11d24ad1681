/* SPDX-License-Identifier: BSD-3-Clause */

/* Refuses ops for a peer that the queue pair, the session or the peer's buffer cannot take. */

#include "peer/remote.h"

#include <inttypes.h>

#define REFUSE(...) MLX5SIG_OP_FAIL(&qp->queue, EINVAL, __VA_ARGS__)
#define KEY_FLAGS (RTE_PMD_MLX5SIG_KEY_SHARED_LOCAL | RTE_PMD_MLX5SIG_KEY_SHARED_REMOTE)

static int
check_session(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl, bool sends)
{
	if (tmpl->check_only)
		return REFUSE("its session is CHECK_ONLY, which only a local op can be");
	if (tmpl->formats[sends ? MLX5SIG_DESTINATION : MLX5SIG_SOURCE].separate)
		return REFUSE(
			"its %s is on the wire, where fields cannot be SEPARATE; give the session interleaved ones",
			sends ? "destination" : "source");
	/* See choose_mkey_side() in template.c. */
	if (tmpl->has_message && !sends && tmpl->mkey_side == MLX5SIG_SOURCE)
		return REFUSE(
			"the adapter makes a message CRC32C, or checks one with a cipher, only as it sends; receive the bytes, and then use a local op");
	return 0;
}

int
mlx5sig_check_action(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		     const struct mlx5sig_wqe_template *tmpl, enum rte_pmd_mlx5sig_action action)
{
	const unsigned int shape = mlx5sig_remote_shape(0, action);
	const struct rte_pmd_mlx5sig_remote *remote;

	if (action == RTE_PMD_MLX5SIG_ACTION_LOCAL)
		return REFUSE("it is local, and the queue pair is connected; use another for that");
	if (action > RTE_PMD_MLX5SIG_ACTION_INVALIDATE)
		return REFUSE("its action, %u, is not in rte_pmd_mlx5sig.h", action);
	if (mlx5sig_session_of(op)->conf.op_size < sizeof(struct rte_pmd_mlx5sig_op) ||
	    !mlx5sig_op_has_values(op, tmpl->op_offset, sizeof(struct rte_pmd_mlx5sig_op)))
		return REFUSE(
			"its action is %u, but its session's op_size or its pool leaves no room for the member remote",
			action);
	remote = &mlx5sig_op_values(op, tmpl)->remote;
	if (remote->reserved != 0 || (remote->flags & ~KEY_FLAGS) != 0)
		return REFUSE("remote.reserved must be zero, and remote.flags (0x%x) known ones",
			      remote->flags);
	if (action == RTE_PMD_MLX5SIG_ACTION_INVALIDATE)
		return 0;
	if (!mlx5sig_queue_has_peer(&qp->queue) && (!(shape & MLX5SIG_BINDS) || remote->flags == 0))
		return REFUSE(
			"it is for a peer, and the queue pair has none; call rte_pmd_mlx5sig_qp_connect()");
	return check_session(qp, tmpl, (shape & MLX5SIG_MAPS_SOURCE) != 0);
}

int
mlx5sig_check_remote_range(struct mlx5sig_queue *queue, const struct rte_pmd_mlx5sig_remote *remote,
			   uint32_t length)
{
	if (remote->address + (length - 1) < remote->address)
		return MLX5SIG_OP_FAIL(queue, EINVAL,
				       "its %u bytes at the remote address 0x%" PRIx64
				       " wrap around",
				       length, remote->address);
	if (remote->length != 0 && length > remote->length)
		return MLX5SIG_OP_FAIL(queue, EINVAL,
				       "it has %u bytes on the wire, and remote.length is only %u",
				       length, remote->length);
	return 0;
}
