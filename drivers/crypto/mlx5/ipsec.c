/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * crypto_mode=ipsec_opt. An ESP packet has its IV between the AAD and the payload, which the engine
 * wants side by side. So the AAD and the IV change places for as long as the op is in the queue.
 */

#include "gcm.h"

/* The bytes before an op's payload. */
struct esp_header {
	uint8_t *start;
	size_t aad_length;
	size_t iv_length;
};

/* False for any other op. The answer is the same at enqueue and dequeue. */
static inline bool
find_header(const struct rte_crypto_op *op, struct esp_header *header)
{
	const struct rte_crypto_sym_op *sym = op->sym;
	const struct rte_crypto_sym_xform *xform;

	if (!mlx5sig_op_has_session(op))
		return false;
	xform = &mlx5sig_session_of(op)->xform;
	if (xform->type != RTE_CRYPTO_SYM_XFORM_AEAD ||
	    !mlx5sig_is_esp(sym, xform->aead.aad_length,
			    xform->aead.op == RTE_CRYPTO_AEAD_OP_ENCRYPT))
		return false;
	header->start = sym->aead.aad.data;
	header->aad_length = xform->aead.aad_length;
	header->iv_length =
		mlx5sig_payload_in(sym->m_src, sym) - header->start - header->aad_length;
	return true;
}

static void
move_aad_up(const struct rte_crypto_op *op)
{
	uint8_t iv[MLX5SIG_MAX_ESP_IV];
	struct esp_header header;

	if (!find_header(op, &header))
		return;
	memcpy(iv, header.start + header.aad_length, header.iv_length);
	memmove(header.start + header.iv_length, header.start, header.aad_length);
	memcpy(header.start, iv, header.iv_length);
}

/* Out of place, an op that has succeeded gets the header before its output too. */
static void
move_aad_back(const struct rte_crypto_op *op, bool has_succeeded)
{
	uint8_t iv[MLX5SIG_MAX_ESP_IV];
	struct esp_header header;
	size_t length;

	if (!find_header(op, &header))
		return;
	length = header.aad_length + header.iv_length;
	memcpy(iv, header.start, header.iv_length);
	memmove(header.start, header.start + header.iv_length, header.aad_length);
	memcpy(header.start + header.aad_length, iv, header.iv_length);
	if (has_succeeded && mlx5sig_output_mbuf(op->sym) != op->sym->m_src)
		memmove(mlx5sig_payload_in(op->sym->m_dst, op->sym) - length, header.start, length);
}

uint16_t
mlx5sig_ipsec_enqueue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count)
{
	uint16_t accepted;

	for (uint16_t i = 0; i < count; i++)
		move_aad_up(ops[i]);
	accepted = mlx5sig_enqueue_burst(qp, ops, count);
	for (uint16_t i = accepted; i < count; i++)
		move_aad_back(ops[i], false);
	return accepted;
}

uint16_t
mlx5sig_ipsec_dequeue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count)
{
	count = mlx5sig_dequeue_burst(qp, ops, count);
	for (uint16_t i = 0; i < count; i++)
		move_aad_back(ops[i], ops[i]->status == RTE_CRYPTO_OP_STATUS_SUCCESS);
	return count;
}
