/* SPDX-License-Identifier: BSD-3-Clause */

/* A queue pair of the crypto PMD, and its burst functions. */

#ifndef MLX5SIG_CRYPTO_QP_H
#define MLX5SIG_CRYPTO_QP_H

#include "session.h"

struct mlx5sig_transform_mkey {
	struct mlx5sig_object object;
	/* The low bit of a count that starts at 1. Each UMR must give it, or errors go unreported.
	 */
	bool error_count;
};

struct mlx5sig_crypto_slot {
	struct mlx5sig_transform_mkey mkeys[MLX5SIG_BSF_BOTH]; /* by enum mlx5sig_bsfs, less one */
	struct mlx5sig_object psvs[MLX5SIG_SIDES];
	struct mlx5sig_object
		message_psv; /* not the slot's: a message keeps it for all its groups */
	uint32_t data_before; /* of the op, in earlier groups */
};

/* What is left of one side of the op that is being posted. */
struct mlx5sig_sgl_cursor {
	const struct mlx5sig_sge *sge;
	uint32_t offset; /* within the piece */
	uint32_t stride; /* chain bytes for each grain */
	uint32_t tail; /* chain bytes after the last grain: a message's CRC */
	struct mlx5sig_sge fields; /* if separate */
};

/* What a group's BSFs take from its op: the values for its first block. */
struct mlx5sig_first_block {
	uint64_t tweak[2];
	uint32_t ref_tags[MLX5SIG_SIDES];
	uint16_t app_tags[MLX5SIG_SIDES];
	uint32_t selector; /* the size selector if the op is one data unit, or else 0 */
};

/* The op that is being posted. */
struct mlx5sig_op_state {
	struct mlx5sig_sgl_cursor cursors[MLX5SIG_SIDES];
	struct mlx5sig_first_block first;
	uint32_t data_done;
	uint32_t data_left;
	uint32_t unit_size;
	uint32_t group_data;
	uint32_t message_psv;
};

struct mlx5sig_crypto_qp {
	struct mlx5sig_queue queue;
	struct mlx5sig_crypto *crypto;
	struct mlx5sig_op_state state;
	uint64_t serial; /* the device's */
	const struct mlx5sig_binding *binding; /* of the op that is being posted */
	bool fence_is_due; /* the last WQE checks a GCM tag, and no other may overtake it */
	bool learns_wrong_tag; /* the self-test is sending a forgery */
	uint32_t messages;
	struct mlx5sig_crypto_slot slots[MLX5SIG_MAX_SLOTS];
	struct mlx5sig_mkey_pool pool;
	struct mlx5sig_umem bench_fields;
};

static inline struct mlx5sig_crypto_qp *
mlx5sig_crypto_qp_of(struct mlx5sig_queue *queue)
{
	return container_of(queue, struct mlx5sig_crypto_qp, queue);
}

/* mlx5sig_crypto_qp.c: conf needs only the depth, socket, id and is_self_test. */
int mlx5sig_crypto_qp_create(struct mlx5sig_crypto *crypto, struct mlx5sig_queue_conf conf,
			     struct mlx5sig_crypto_qp **created);
void mlx5sig_crypto_qp_destroy(struct mlx5sig_crypto_qp *qp);
int mlx5sig_crypto_qp_setup(struct rte_cryptodev *dev, uint16_t id,
			    const struct rte_cryptodev_qp_conf *conf, int socket);
int mlx5sig_crypto_qp_release(struct rte_cryptodev *dev, uint16_t id);

/* mlx5sig_crypto_burst.c */
extern const struct mlx5sig_queue_ops mlx5sig_crypto_hooks;
uint16_t mlx5sig_enqueue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count);
uint16_t mlx5sig_dequeue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count);

/* mlx5sig_crypto_flat.c */
mlx5sig_post_run_t mlx5sig_post_flat;

/* mlx5sig_crypto_plan.c: checks an op for XTS or the NULL cipher, and sets qp->plan. */
bool mlx5sig_prepare_op(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
			const struct mlx5sig_binding *binding);

/* mlx5sig_crypto_blocks.c */
/* Whether every grain of the planned op fits in a WQE. */
bool mlx5sig_op_fits(const struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl);
enum mlx5sig_status mlx5sig_post_blocks(struct mlx5sig_crypto_qp *qp,
					const struct mlx5sig_wqe_template *tmpl);

/* mlx5sig_crypto_gcm.c */
bool mlx5sig_prepare_gcm(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
			 const struct mlx5sig_binding *binding);
enum mlx5sig_status mlx5sig_post_gcm(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
				     const struct mlx5sig_binding *binding, bool begun);

#endif
