/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Bound keys: mkeys that outlive their op, so that someone else can read or write through them.
 * One op binds a key, and another invalidates it and reports the check.
 */

#include "peer/remote.h"

#include <stdlib.h>

#include <rte_random.h>

#include "wqe/send.h"

#define REFUSE(...) MLX5SIG_OP_FAIL(&qp->queue, EINVAL, __VA_ARGS__)
#define ACCESS_MASK \
	(PRM_UMR_LOCAL_READ | PRM_UMR_LOCAL_WRITE | PRM_UMR_REMOTE_READ | PRM_UMR_REMOTE_WRITE)
/* In ops; well short of where their numbers can no longer be compared. */
#define OLDEST_PIN RTE_BIT32(30)

struct bound_key {
	TAILQ_ENTRY(bound_key) link; /* among the free or the bound ones */
	LIST_ENTRY(bound_key) bucket;
	struct mlx5sig_crypto_slot slot;
	uint32_t key;
	uint32_t op; /* the number of the one that bound it, until it is renewed */
	uint8_t tag; /* of the last key, which the next must not repeat */
	uint8_t bsfs;
	bool is_ending; /* its invalidation has been posted */
	bool asks_psv; /* its signature errors make no CQE */
	/* From the session, which the invalidation need not share. */
	struct mlx5sig_format source;
	uint32_t block_size;
	struct rte_pmd_mlx5sig_error error;
	struct mlx5sig_stage *stage; /* what it maps in place of the op's buffers, or NULL */
};

TAILQ_HEAD(bound_key_list, bound_key);

struct mlx5sig_bound_keys {
	/* Both oldest first, so a freed mkey rests for as long as it can. */
	struct bound_key_list free;
	struct bound_key_list bound;
	LIST_HEAD(, bound_key) buckets[RTE_PMD_MLX5SIG_MAX_BOUND_KEYS]; /* by the mkey's index */
	struct bound_key *in_slot[MLX5SIG_MAX_SLOTS]; /* whose op is in flight there */
	uint32_t count;
	struct bound_key keys[];
};

static size_t
bucket_of(uint32_t key)
{
	return (key >> PRM_KEY_TAG_BITS) % RTE_PMD_MLX5SIG_MAX_BOUND_KEYS;
}

static struct bound_key *
find(const struct mlx5sig_bound_keys *keys, uint32_t key)
{
	struct bound_key *found;

	if (keys == NULL)
		return NULL;
	LIST_FOREACH(found, &keys->buckets[bucket_of(key)], bucket)
		if ((found->key ^ key) >> PRM_KEY_TAG_BITS == 0)
			break;
	return found;
}

static void
pin_oldest(struct mlx5sig_crypto_qp *qp)
{
	const struct bound_key *oldest = TAILQ_FIRST(&qp->bound->bound);

	qp->queue.has_pinned_op = oldest != NULL;
	if (oldest != NULL)
		qp->queue.pinned_op = oldest->op;
}

void
mlx5sig_bound_renew(struct mlx5sig_crypto_qp *qp)
{
	struct mlx5sig_queue *queue = &qp->queue;
	struct bound_key *key;

	if (!queue->has_pinned_op || queue->op_posted - queue->pinned_op < OLDEST_PIN)
		return;
	TAILQ_FOREACH(key, &qp->bound->bound, link)
		key->op = queue->op_posted;
	pin_oldest(qp);
	mlx5sig_mr_cache_renew(&queue->cache, queue->op_posted);
}

static void
unbind(struct mlx5sig_crypto_qp *qp, struct bound_key *key)
{
	LIST_REMOVE(key, bucket);
	TAILQ_REMOVE(&qp->bound->bound, key, link);
	pin_oldest(qp);
}

void
mlx5sig_bound_destroy(struct mlx5sig_crypto_qp *qp)
{
	for (uint32_t i = 0; qp->bound != NULL && i < qp->bound->count; i++) {
		mlx5sig_slot_destroy(qp->queue.device, &qp->bound->keys[i].slot);
		mlx5sig_stage_free(qp->bound->keys[i].stage);
	}
	free(qp->bound);
	qp->bound = NULL;
	qp->queue.has_pinned_op = false;
}

int
mlx5sig_bound_create(struct mlx5sig_crypto_qp *qp, uint32_t count)
{
	struct mlx5sig_bound_keys *keys;
	int ret = 0;

	mlx5sig_bound_destroy(qp);
	keys = qp->bound = calloc(1, sizeof(*keys) + count * sizeof(keys->keys[0]));
	if (keys == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: queue pair %u: no memory for %u keys",
				    qp->queue.device->name, qp->queue.id, count);
	TAILQ_INIT(&keys->free);
	TAILQ_INIT(&keys->bound);
	keys->count = count;
	for (struct bound_key *key = keys->keys; key < keys->keys + count && ret == 0; key++) {
		ret = mlx5sig_slot_fill(qp->crypto, &key->slot, 0);
		TAILQ_INSERT_TAIL(&keys->free, key, link);
	}
	if (ret != 0)
		mlx5sig_bound_destroy(qp);
	return ret;
}

/* An op that the driver cuts into chunks has no single mkey to give away. */
static int
check_one_mkey(struct mlx5sig_crypto_qp *qp, const struct mlx5sig_wqe_template *tmpl,
	       const struct mlx5sig_sgl *chain, bool has_fields)
{
	const struct mlx5sig_op_state *state = &qp->state;
	const uint32_t data = state->data_left, unit = state->unit_size;
	const uint32_t most_data = tmpl->bsfs == 0 ? PRM_MAX_BYTE_COUNT : tmpl->group_data;
	const uint32_t most =
		RTE_MIN(qp->crypto->args.max_segments, qp->crypto->mkey_capacity - has_fields);

	if (tmpl->unit_size != 0 && data > most_data)
		return REFUSE(
			"it binds %u bytes of data, and one key takes %u with this session and adapter; bind them in parts",
			data, most_data);
	if (chain->count > most)
		return REFUSE("it binds %u segments, and one key takes %u; bind them in parts",
			      chain->count, most);
	if ((tmpl->bsfs & MLX5SIG_BSF_CIPHER) &&
	    (!prm_xts_length_is_valid(data, unit) ||
	     state->first.tweak[0] + (data - 1) / unit < state->first.tweak[0]))
		return REFUSE(
			"one key cannot take its short last data unit, or its tweak's carry past 64 bits; bind it in two parts");
	return 0;
}

/* A strided block takes its data from one range, so a second mkey joins the segments. */
static void
join_segments(struct mlx5sig_queue *queue, const struct bound_key *key, struct mlx5sig_sgl *chain)
{
	const struct mlx5sig_umr umr = {
		.mkey = key->slot.mkeys[0].object.number,
		.mask = PRM_UMR_LENGTH | PRM_UMR_FREE | ACCESS_MASK,
		.context = { .local_read = 1, .local_write = 1 },
		.layout = { .sges = chain->sges, .count = chain->count },
	};

	mlx5sig_wqe_umr(&queue->hw.sq, queue->hw.umr_flags, &umr, 0, NULL);
	chain->sges[0] = (struct mlx5sig_sge){ 0, mlx5sig_layout_length(&umr.layout), umr.mkey };
	chain->count = 1;
}

/* Any tag but the last one, and but the 0 that a free mkey has. */
static uint8_t
next_tag(uint8_t last)
{
	return 1 + (last + rte_rand_max(UINT8_MAX - 1)) % UINT8_MAX;
}

/* Takes a free key, and gives the op its number and the UMR its rights. NULL if there is none. */
static struct bound_key *
take_key(struct mlx5sig_crypto_qp *qp, struct rte_pmd_mlx5sig_remote *remote,
	 enum mlx5sig_bsfs bsfs, bool is_written, struct mlx5sig_umr *grant)
{
	const bool is_shared = remote->flags != 0;
	const bool is_rkey = !is_shared || (remote->flags & RTE_PMD_MLX5SIG_KEY_SHARED_REMOTE);
	struct bound_key *key = qp->bound != NULL ? TAILQ_FIRST(&qp->bound->free) : NULL;
	struct mlx5sig_queue *queue = &qp->queue;

	if (key == NULL) {
		mlx5sig_queue_log_refusal(
			queue,
			"all %u keys of the queue pair are bound; invalidate one, or ask rte_pmd_mlx5sig_qp_reserve_keys() for more",
			qp->bound != NULL ? qp->bound->count : 0);
		return NULL;
	}
	key->tag = next_tag(key->tag);
	key->key = key->slot.mkeys[bsfs].object.number | key->tag;
	key->op = queue->op_posted;
	key->bsfs = bsfs;
	key->is_ending = key->asks_psv = false;
	key->error = (struct rte_pmd_mlx5sig_error){ 0 };
	TAILQ_REMOVE(&qp->bound->free, key, link);
	TAILQ_INSERT_TAIL(&qp->bound->bound, key, link);
	LIST_INSERT_HEAD(&qp->bound->buckets[bucket_of(key->key)], key, bucket);
	qp->bound->in_slot[mlx5sig_queue_next_slot(queue)] = key;
	pin_oldest(qp);

	grant->mask = ACCESS_MASK | PRM_UMR_KEY_TAG | PRM_UMR_QPN;
	grant->context = (struct prm_mkc){
		.local_read = !is_written,
		.local_write = is_written,
		.remote_read = is_rkey && !is_written,
		.remote_write = is_rkey && is_written,
		.key_tag = key->tag,
		.qpn = is_shared ? PRM_ANY_QP : queue->hw.sq.qpn,
	};
	remote->address = 0;
	remote->key = key->key;
	return key;
}

int
mlx5sig_bind_begin(struct mlx5sig_crypto_qp *qp, struct rte_crypto_op *op,
		   const struct mlx5sig_wqe_template *tmpl, enum mlx5sig_side side,
		   struct mlx5sig_sgl *chain, struct mlx5sig_umr *grant,
		   struct mlx5sig_crypto_slot **slot)
{
	struct rte_pmd_mlx5sig_remote *remote = &mlx5sig_op_values(op, tmpl)->remote;
	const bool asks_psv = remote->flags != 0 && tmpl->formats[MLX5SIG_SOURCE].field_size != 0;
	const int ret = check_one_mkey(qp, tmpl, chain, tmpl->formats[side].separate);
	struct bound_key *key;

	if (ret != 0)
		return ret;
	/* libmlx5 would fail a poll of the application's CQ at a CQE for an mkey that is ours. */
	if (asks_psv && !qp->queue.device->soft_caps.psv_block)
		return REFUSE(
			"a card reports a failed check to the QP that moves the data; a shared key's session can only generate fields");
	key = take_key(qp, remote, tmpl->bsfs, side == MLX5SIG_DESTINATION, grant);
	if (key == NULL)
		return -EINVAL;
	key->asks_psv = asks_psv;
	key->source = tmpl->formats[MLX5SIG_SOURCE];
	key->block_size = tmpl->has_blocks ? tmpl->unit_size : 0;
	/* The wrong count holds the CQE back. */
	grant->context.expected_sigerr_count = key->slot.mkeys[tmpl->bsfs].error_count != asks_psv;
	if (tmpl->has_blocks && tmpl->formats[side].separate && chain->count > 1 &&
	    qp->state.data_left > qp->state.unit_size)
		join_segments(&qp->queue, key, chain);
	*slot = &key->slot;
	return 0;
}

int
mlx5sig_bind_stage(struct mlx5sig_crypto_qp *qp, struct rte_pmd_mlx5sig_op *values,
		   struct mlx5sig_stage *stage, const struct mlx5sig_sge *memory, bool is_written)
{
	struct mlx5sig_umr umr = { .layout = { .sges = memory, .count = 1 } };
	struct bound_key *key = take_key(qp, &values->remote, 0, is_written, &umr);

	if (key == NULL)
		return -EINVAL;
	key->stage = stage;
	umr.mkey = key->slot.mkeys[0].object.number;
	umr.mask |= PRM_UMR_LENGTH | PRM_UMR_FREE;
	mlx5sig_wqe_umr(&qp->queue.hw.sq, qp->queue.hw.umr_flags, &umr, 0, NULL);
	mlx5sig_bind_end(&qp->queue);
	values->remote.length = memory->length;
	return 0;
}

/* Each op on a key has a CQE of its own, for mlx5sig_bound_completed(). */
void
mlx5sig_bind_end(struct mlx5sig_queue *queue)
{
	PRM_SET(prm_ctrl, queue->hw.sq.last_wqe, cqe_mode, PRM_CQE_ALWAYS);
	mlx5sig_queue_end_group(queue);
}

int
mlx5sig_post_invalidate(struct mlx5sig_crypto_qp *qp, struct rte_pmd_mlx5sig_op *values)
{
	struct bound_key *key = find(qp->bound, values->remote.key);
	struct mlx5sig_queue *queue = &qp->queue;
	const uint32_t slot = mlx5sig_queue_next_slot(queue);
	struct mlx5sig_wqe_flags flags = queue->hw.umr_flags;

	if (key == NULL || key->key != values->remote.key || key->is_ending)
		return REFUSE("key 0x%x is not bound on this queue pair", values->remote.key);
	key->is_ending = true;
	qp->bound->in_slot[slot] = key;
	values->produced = 0;
	values->error = (struct rte_pmd_mlx5sig_error){ 0 };
	flags.fence = RTE_MAX(flags.fence, PRM_FENCE_SMALL);
	mlx5sig_wqe_invalidate(&queue->hw.sq, flags, key->key);
	if (key->asks_psv) {
		const struct mlx5sig_sge state = { (uintptr_t)mlx5sig_mmo_metadata(&qp->pool, slot),
						   prm_psv_state_size,
						   qp->pool.umem.object.number };

		mlx5sig_wqe_get_psv(&queue->hw.sq, MLX5SIG_FENCED,
				    key->block_size != 0 ? key->slot.psvs[MLX5SIG_SOURCE].number :
							   key->slot.message_psv.number,
				    &state);
	}
	mlx5sig_bind_end(queue);
	return 0;
}

bool
mlx5sig_bound_signature_error(struct mlx5sig_crypto_qp *qp, const struct prm_sig_error_cqe *cqe)
{
	struct bound_key *key = find(qp->bound, cqe->mkey);

	if (key == NULL)
		return false;
	key->slot.mkeys[key->bsfs].error_count ^= true;
	if (key->error.field == RTE_PMD_MLX5SIG_FIELD_NONE)
		mlx5sig_describe_fault(&key->error, &key->source, key->block_size, 0, cqe);
	return true;
}

/* A PSV has the field and the block, but not the two values. */
static void
read_psv(struct bound_key *key, const uint8_t *state)
{
	const struct prm_sig_error_cqe cqe = {
		.syndrome = PRM_GET(prm_psv_state, state, syndrome),
		.offset = PRM_GET(prm_psv_state, state, block) *
			  (key->block_size + key->source.field_size),
	};

	if (cqe.syndrome != 0)
		mlx5sig_describe_fault(&key->error, &key->source, key->block_size, 0, &cqe);
}

void
mlx5sig_bound_completed(struct mlx5sig_crypto_qp *qp, uint32_t slot)
{
	struct mlx5sig_queue *queue = &qp->queue;
	struct bound_key *key = qp->bound != NULL ? qp->bound->in_slot[slot] : NULL;
	const uint32_t index = mlx5sig_queue_slot_op(queue, slot);
	struct rte_crypto_op *op = queue->ops[index];
	struct rte_pmd_mlx5sig_op *values;

	if (key == NULL)
		return;
	qp->bound->in_slot[slot] = NULL;
	values = mlx5sig_op_values(op, &mlx5sig_binding_of(queue, op)->tmpl);
	if (values->action != RTE_PMD_MLX5SIG_ACTION_INVALIDATE)
		return;
	if (key->asks_psv)
		read_psv(key, mlx5sig_mmo_metadata(&qp->pool, slot));
	if (key->stage != NULL) {
		queue->statuses[index] = mlx5sig_stage_end(qp, key->stage, &values->error);
		key->stage = NULL;
	} else if (key->error.field != RTE_PMD_MLX5SIG_FIELD_NONE) {
		values->error = key->error;
		queue->statuses[index] = MLX5SIG_CHECK_FAILED;
	}
	unbind(qp, key);
	TAILQ_INSERT_TAIL(&qp->bound->free, key, link);
}

/* Without a QP to post on, only destroying its mkey ends a key. It is lost if none can be made. */
static void
kill_key(struct mlx5sig_crypto_qp *qp, struct bound_key *key)
{
	for (size_t slot = 0; slot < RTE_DIM(qp->bound->in_slot); slot++)
		if (qp->bound->in_slot[slot] == key)
			qp->bound->in_slot[slot] = NULL;
	unbind(qp, key);
	mlx5sig_slot_destroy_mkeys(qp->queue.device, &key->slot);
	mlx5sig_stage_free(key->stage);
	key->stage = NULL;
	if (mlx5sig_slot_fill(qp->crypto, &key->slot, 0) == 0)
		TAILQ_INSERT_TAIL(&qp->bound->free, key, link);
}

/* Nobody knows whether the UMRs in flight have run, so their keys die, and their ops fail. */
bool
mlx5sig_bound_stopped(struct mlx5sig_queue *queue, bool for_good)
{
	struct mlx5sig_crypto_qp *qp = mlx5sig_crypto_qp_of(queue);
	bool had_ops = false;

	if (qp->bound == NULL)
		return false;
	for (size_t slot = 0; slot < RTE_DIM(qp->bound->in_slot); slot++) {
		if (qp->bound->in_slot[slot] != NULL) {
			kill_key(qp, qp->bound->in_slot[slot]);
			had_ops = true;
		}
	}
	while (for_good && !TAILQ_EMPTY(&qp->bound->bound))
		kill_key(qp, TAILQ_FIRST(&qp->bound->bound));
	return had_ops;
}
