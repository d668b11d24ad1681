/* SPDX-License-Identifier: BSD-3-Clause */

/* AES-GCM ops. The engine wants AAD, payload and tag as one range, wherever they lie. */

#include "mlx5sig_crypto.h"

static bool
check_op(struct mlx5sig_queue *queue, const struct rte_crypto_sym_op *sym,
	 const struct mlx5sig_session *session)
{
	const uint64_t most = RTE_BIT64(RTE_MIN(queue->device->crypto_caps.log_gcm_max_size, 30u));

	if (sym->aead.digest.data == NULL ||
	    (sym->aead.aad.data == NULL && session->aad_length != 0))
		return MLX5SIG_REFUSE(queue, "its aead.digest.data or aead.aad.data is NULL");
	return (uint64_t)session->aad_length + sym->aead.data.length + session->tag_length <=
		       most ||
	       MLX5SIG_REFUSE(queue, "its %u bytes, with AAD and tag, exceed the GCM engine's %u",
			      sym->aead.data.length, (uint32_t)most);
}

/* Puts a piece in front of a list, joined to it if that is where it lies. */
static void
prepend(struct mlx5sig_pieces *pieces, struct mlx5sig_piece piece, bool may_join)
{
	if (piece.length == 0)
		return;
	if (may_join && pieces->count > 0 &&
	    piece.address + piece.length == pieces->at[0].address) {
		piece.length += pieces->at[0].length;
	} else {
		memmove(&pieces->at[1], &pieces->at[0], pieces->count * sizeof(piece));
		pieces->count++;
	}
	pieces->at[0] = piece;
}

static bool
plan_op(struct mlx5sig_queue *queue, const struct rte_crypto_sym_op *sym,
	const struct mlx5sig_session *session)
{
	const struct mlx5sig_piece aad = { (uintptr_t)sym->aead.aad.data, session->aad_length };
	const uint32_t offset = sym->aead.data.offset, length = sym->aead.data.length;
	struct mlx5sig_pieces *source = &queue->source, *destination = &queue->destination;
	struct mlx5sig_piece tag = { (uintptr_t)sym->aead.digest.data, session->tag_length };
	struct mlx5sig_pieces read;
	bool in_place, aad_in_front;

	source->count = destination->count = 0;
	if (!check_op(queue, sym, session) ||
	    !mlx5sig_pieces_add_chain(queue, source, sym->m_src, offset, length) ||
	    !mlx5sig_pieces_add_chain(queue, destination,
				      sym->m_dst != NULL ? sym->m_dst : sym->m_src, offset, length))
		return false;
	in_place = mlx5sig_pieces_start_alike(source, destination, length);
	aad_in_front = in_place && length != 0 && aad.address + aad.length == source->at[0].address;
	mlx5sig_pieces_add(session->encrypts ? destination : source, sym->aead.digest.data,
			   tag.length);
	read = in_place ? (struct mlx5sig_pieces){ &tag, !session->encrypts } : *source;
	if (!mlx5sig_pieces_apart(queue, &read, destination))
		return false;

	/* The engine's output starts with the AAD too. It goes over itself, or else to the sink. */
	prepend(source, aad, true);
	if (aad_in_front)
		prepend(destination, aad, true);
	if (!mlx5sig_pieces_find_keys(queue, source->at, source->count) ||
	    !mlx5sig_pieces_find_keys(queue, destination->at, destination->count))
		return false;
	if (!aad_in_front)
		prepend(destination,
			(struct mlx5sig_piece){ 0, aad.length, queue->device->sink.number }, false);
	return true;
}

enum mlx5sig_outcome
mlx5sig_post_gcm(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		 const struct mlx5sig_session *session, bool begun)
{
	uint8_t *metadata = mlx5sig_mmo_metadata(&qp->maps, mlx5sig_queue_next_slot(&qp->queue));

	if (!begun && !plan_op(&qp->queue, op->sym, session))
		return MLX5SIG_REFUSED;
	PRM_STORE(prm_gcm_metadata, metadata, .tag_length = session->tag_length,
		  .aad_length = session->aad_length);
	memcpy(metadata + PRM_OFFSET(prm_gcm_metadata, iv),
	       rte_crypto_op_ctod_offset(op, uint8_t *, session->iv_offset), PRM_GCM_IV_SIZE);
	return mlx5sig_mmo_post(&qp->queue, &qp->maps, PRM_MMO_CRYPTO, session->gcm_params,
				PRM_CQE_ON_FIRST_ERROR) ?
		       MLX5SIG_SUCCEEDED :
		       MLX5SIG_PENDING;
}
