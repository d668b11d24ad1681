/* SPDX-License-Identifier: BSD-3-Clause */

/* A queue pair of the crypto PMD, and its burst functions. */

#ifndef MLX5SIG_CRYPTO_QP_H
#define MLX5SIG_CRYPTO_QP_H

#include "session.h"

/* An mkey with BSFs: data is encrypted, signed or checked as it passes through. */
struct mlx5sig_transform_mkey {
	struct mlx5sig_object object;
	/* The low bit of 1 + its signature errors. A UMR must give it to re-arm error reports. */
	bool error_count;
};

/* What one group of WQEs uses while it is in flight. */
struct mlx5sig_crypto_slot {
	struct mlx5sig_transform_mkey mkeys[MLX5SIG_BSF_BOTH + 1]; /* by enum mlx5sig_bsfs */
	struct mlx5sig_object psvs[MLX5SIG_SIDES];
	/* Handed out by message, not by slot: a message keeps one PSV for all its groups. */
	struct mlx5sig_object message_psv;
	uint32_t data_before; /* the op's data bytes in earlier groups */
};

/* What is left of one side of the op that is being posted. */
struct mlx5sig_sgl_cursor {
	const struct mlx5sig_sge *sge;
	uint32_t offset; /* within the SGE */
	uint32_t stride; /* chain bytes for each unit */
	struct mlx5sig_sge fields; /* the next signature fields, if they are separate */
};

/* What a group's BSFs take from its op: the values for its first block. */
struct mlx5sig_first_block {
	uint64_t tweak[2];
	uint32_t ref_tags[MLX5SIG_SIDES];
	uint16_t app_tags[MLX5SIG_SIDES];
	uint32_t selector; /* the size selector, if the op is one data unit */
};

/* The op that is being posted. Data is counted in bytes, without signature fields. */
struct mlx5sig_op_state {
	struct mlx5sig_sgl_cursor cursors[MLX5SIG_SIDES];
	struct mlx5sig_first_block first;
	unsigned int shape; /* the op's own, once it is cut into chunks */
	uint32_t data_done;
	uint32_t data_left;
	uint32_t unit_size;
	uint32_t group_data;
	uint32_t message_psv;
};

/* The part of an op that one group moves: whole units, or the short last one. */
struct mlx5sig_chunk {
	uint32_t data;
	uint32_t units; /* 0 for the short last one */
	bool is_last;
};

#define MLX5SIG_LOG_CLAIMS 10

/* What only AES-GCM needs. */
struct mlx5sig_gcm_state {
	uint32_t claims[1 << MLX5SIG_LOG_CLAIMS]; /* 1 + a group's number: see gcm.h */
	/* The rest is for gcm_wary.c. */
	uint32_t wary_ops; /* still to be posted before the queue returns to its usual hooks */
	uint32_t scratch_used;
	uint64_t checking; /* a bit for each slot whose tag is still to be compared */
	struct mlx5sig_tag_check *checks[MLX5SIG_MAX_SLOTS];
	const struct mlx5sig_queue_ops *usual_hooks;
	struct mlx5sig_queue_ops wary_hooks;
};

struct mlx5sig_crypto_qp {
	struct mlx5sig_queue queue;
	struct mlx5sig_crypto *crypto;
	struct mlx5sig_op_state state;
	uint64_t serial; /* the device's */
	bool fence_is_due; /* the last WQE checks a GCM tag, and no other may overtake it */
	bool learns_wrong_tag; /* the self-test is sending a forgery */
	uint64_t wide_slots; /* a bit for each whose group has wide fields to check or finish */
	uint32_t messages; /* posted so far; it picks the next message_psv */
	struct mlx5sig_crypto_slot slots[MLX5SIG_MAX_SLOTS];
	struct mlx5sig_mkey_pool pool;
	struct mlx5sig_bench_ring *bench; /* NULL without bench_sig */
	uint32_t mkeys_qpn; /* what the slots' mkeys were made with: see struct mlx5sig_mkey_spec */
	struct mlx5sig_bound_keys *bound; /* NULL until keys are reserved */
	struct rte_cryptodev *dev; /* NULL for the driver's own queue pairs */
	/* Each of these is NULL until an op needs it. */
	struct mlx5sig_passes *passes;
	struct mlx5sig_raw_ring *raw;
	struct mlx5sig_crypto_qp *stager; /* it runs the local part of staged ops */
	struct mlx5sig_stage *stages[MLX5SIG_MAX_SLOTS];
	struct mlx5sig_gcm_state gcm;
};

static inline struct mlx5sig_crypto_qp *
mlx5sig_crypto_qp_of(struct mlx5sig_queue *queue)
{
	return container_of(queue, struct mlx5sig_crypto_qp, queue);
}

/* The binding of an op's session to the queue's device; NULL if there is none yet. */
static inline const struct mlx5sig_binding *
mlx5sig_binding_of(struct mlx5sig_queue *queue, const struct rte_crypto_op *op)
{
	return mlx5sig_find_binding(mlx5sig_session_of(op), mlx5sig_crypto_qp_of(queue)->serial);
}

/* Before a group that is not GCM's. */
static inline void
mlx5sig_post_due_fence(struct mlx5sig_crypto_qp *qp)
{
	if (unlikely(qp->fence_is_due)) {
		mlx5sig_wqe_nop(
			&qp->queue.hw.sq,
			(struct mlx5sig_wqe_flags){ PRM_FENCE_STRONG, PRM_CQE_ON_FIRST_ERROR }, 1);
		qp->fence_is_due = false;
	}
}

/* Gets a CQE of its own, or a burst on a slow link would be silent for longer than timeout_ms. */
#define MLX5SIG_LONG_TRANSFER (128 * 1024)

/* With a peer the mkey is the RDMA's local key. The wire's lkey is the peer's rkey. */
static inline void
mlx5sig_post_remote_transfer(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags, bool sends,
			     const struct mlx5sig_sge *wire, uint32_t mkey)
{
	if (wire->length >= MLX5SIG_LONG_TRANSFER)
		flags.cqe_mode = PRM_CQE_ALWAYS;
	mlx5sig_wqe_rdma(sq, flags, sends ? PRM_OPCODE_RDMA_WRITE : PRM_OPCODE_RDMA_READ,
			 wire->lkey, wire->address, &(struct mlx5sig_sge){ 0, wire->length, mkey },
			 1);
}

/* qp.c: makes what the slot lacks. Its mkeys are for that QP, as in struct mlx5sig_mkey_spec. */
int mlx5sig_slot_fill(const struct mlx5sig_crypto *crypto, struct mlx5sig_crypto_slot *slot,
		      uint32_t qpn);
void mlx5sig_slot_destroy_mkeys(struct mlx5sig_device *device, struct mlx5sig_crypto_slot *slot);
void mlx5sig_slot_destroy(struct mlx5sig_device *device, struct mlx5sig_crypto_slot *slot);
/* For a queue pair that has bound keys or a peer. */
extern const struct mlx5sig_queue_ops mlx5sig_remote_hooks;

/* qp.c: conf needs only the depth, socket, id and is_self_test. */
int mlx5sig_crypto_qp_create(struct mlx5sig_crypto *crypto, struct mlx5sig_queue_conf conf,
			     struct mlx5sig_crypto_qp **created);
void mlx5sig_crypto_qp_destroy(struct mlx5sig_crypto_qp *qp);
int mlx5sig_crypto_qp_setup(struct rte_cryptodev *dev, uint16_t id,
			    const struct rte_cryptodev_qp_conf *conf, int socket);
int mlx5sig_crypto_qp_release(struct rte_cryptodev *dev, uint16_t id);

/* peer/connect.c: cryptodev's depth, reset and error query, for the releases that have them. */
uint32_t mlx5sig_crypto_qp_depth_used(void *generic);
int mlx5sig_crypto_qp_reset(struct rte_cryptodev *dev, uint16_t id,
			    const struct rte_cryptodev_qp_conf *conf, int socket);
int mlx5sig_crypto_qp_has_error(struct rte_cryptodev *dev, uint16_t id);

/* enqueue.c. All but the first are members of struct mlx5sig_queue_ops. */
uint16_t mlx5sig_enqueue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count);
void mlx5sig_crypto_post(struct mlx5sig_queue *queue);
void mlx5sig_crypto_post_any(struct mlx5sig_queue *queue);
int mlx5sig_crypto_list_buffers(struct mlx5sig_queue *queue, void *generic);

/* chunk.c. The first appends the next chunk's memory to the SGLs; the second moves past it. */
struct mlx5sig_chunk mlx5sig_chunk_take(const struct mlx5sig_crypto *crypto,
					struct mlx5sig_op_state *state,
					const struct mlx5sig_wqe_template *tmpl,
					struct mlx5sig_sgl sgls[MLX5SIG_SIDES]);
void mlx5sig_chunk_advance(struct mlx5sig_op_state *state, const struct mlx5sig_wqe_template *tmpl,
			   struct mlx5sig_chunk chunk);
/* A dry run: whether the SGEs of each unit fit in a WQE. */
bool mlx5sig_chunks_fit(const struct mlx5sig_crypto *crypto, struct mlx5sig_op_state state,
			const struct mlx5sig_wqe_template *tmpl);

/* gcm.c. Both return as mlx5sig_post_t does. The first checks an op and builds its SGLs. */
int mlx5sig_prepare_gcm(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
			const struct mlx5sig_binding *binding);
int mlx5sig_post_gcm(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		     const struct mlx5sig_binding *binding, bool begun);

/* auth.c: the same for a session that only authenticates. */
int mlx5sig_prepare_auth(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_sym_op *sym,
			 const struct mlx5sig_binding *binding);
int mlx5sig_post_auth(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op,
		      const struct mlx5sig_binding *binding, bool begun);

/* dequeue.c: block_size is 0 for a message, and data_before counts the op's earlier groups. */
void mlx5sig_describe_fault(struct rte_pmd_mlx5sig_error *error,
			    const struct mlx5sig_format *format, uint32_t block_size,
			    uint32_t data_before, const struct prm_sig_error_cqe *cqe);
/* dequeue.c. The last two are members of struct mlx5sig_queue_ops. */
uint16_t mlx5sig_dequeue_burst(void *qp, struct rte_crypto_op **ops, uint16_t count);
void mlx5sig_crypto_signature_error(struct mlx5sig_queue *queue,
				    const struct prm_sig_error_cqe *cqe);
enum mlx5sig_status mlx5sig_crypto_cqe_to_status(struct mlx5sig_queue *queue, uint32_t slot,
						 const struct prm_error_cqe *cqe);

#endif
