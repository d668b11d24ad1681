/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * cryptodev's raw data-path API. The caller's vectors last only for the call, and the queue may
 * post an op later, or again after a recovery. So each op is copied into a ring, and from there
 * takes the path of any other. Enqueued ops are cached until enqueue_done; dequeued ones are gone
 * at once.
 */

#include "raw.h"

#include <stdlib.h>

/* Twice what one op may have, so that they fit an empty ring without wrapping. */
#define VECTORS (2 * MLX5SIG_SIDES * MLX5SIG_MAX_SGES)
#define BURST 64

struct entry {
	struct mlx5sig_raw_op op;
	void *user_data;
	struct rte_pmd_mlx5sig_op *user_values; /* or NULL */
	uint32_t values_size;
	uint32_t vectors_end;
};

/* Entries and vectors are numbered as they come: head <= finished <= submitted <= tail. */
struct mlx5sig_raw_ring {
	uint32_t mask;
	uint32_t submitted;
	uint32_t tail;
	uint32_t vector_tail;
	/* Written by the consumer. */
	alignas(RTE_CACHE_LINE_SIZE) uint32_t head;
	uint32_t finished; /* the queue has returned the ops before it */
	uint32_t vector_head;
	alignas(RTE_CACHE_LINE_SIZE) struct mlx5sig_sge vectors[VECTORS];
	struct entry entries[];
};

struct context {
	struct rte_cryptodev_sym_session *session;
};

/* One op, as the caller gives it. */
struct request {
	struct rte_crypto_sgl sgls[MLX5SIG_SIDES];
	bool is_in_place;
	union rte_crypto_sym_ofs offsets;
	void *iv;
	void *digest; /* a tag, or a struct rte_pmd_mlx5sig_op */
	void *aad; /* or GMAC's IV */
	void *user_data;
};

/* As a rule a side is one short vector. As an mbuf, that takes the fastest path. */
static bool
fits_an_mbuf(const struct rte_crypto_sgl *sgl, bool is_gcm)
{
	return !is_gcm && sgl->num == 1 && sgl->vec[0].len <= UINT16_MAX;
}

static uint32_t
vectors_for(const struct rte_crypto_sgl *sgl, bool is_gcm)
{
	return fits_an_mbuf(sgl, is_gcm) || sgl->num > MLX5SIG_MAX_SGES ? 0 : sgl->num;
}

/* Returns the side's length. */
static inline uint64_t
copy_side(struct mlx5sig_raw_ring *ring, const struct rte_crypto_sgl *sgl, bool is_gcm,
	  struct mlx5sig_vectors *buffer)
{
	struct mlx5sig_sge *copies = &ring->vectors[ring->vector_tail % VECTORS];
	uint64_t length = 0;

	if (likely(fits_an_mbuf(sgl, is_gcm))) {
		buffer->mbuf.buf_addr = sgl->vec[0].base;
		buffer->mbuf.data_off = 0;
		buffer->mbuf.data_len = sgl->vec[0].len;
		buffer->mbuf.next = NULL;
		return sgl->vec[0].len;
	}
	mlx5sig_vectors_init(buffer, copies, vectors_for(sgl, is_gcm));
	for (uint32_t i = 0; i < sgl->num; i++) {
		if (i < buffer->count)
			copies[i] = (struct mlx5sig_sge){ (uintptr_t)sgl->vec[i].base,
							  sgl->vec[i].len };
		length += sgl->vec[i].len;
	}
	if (sgl->num > MLX5SIG_MAX_SGES)
		buffer->problem = "it has more than " RTE_STR(
			MLX5SIG_MAX_SGES) " vectors on one side; use larger ones or smaller ops";
	ring->vector_tail += buffer->count;
	return length;
}

/* A bad op is accepted too. The queue refuses it in its turn, when it looks at the buffers. */
static __rte_cold void
spoil(struct entry *entry, const char *problem)
{
	struct rte_crypto_sym_op *sym = mlx5sig_raw_header(&entry->op)->sym;

	mlx5sig_vectors_init(&entry->op.buffers[MLX5SIG_SOURCE], NULL, 0);
	entry->op.buffers[MLX5SIG_SOURCE].problem = problem;
	sym->m_dst = NULL;
}

static inline void
copy_values(struct entry *entry, const struct mlx5sig_session *session, void *given)
{
	struct rte_pmd_mlx5sig_op *values = &entry->op.values;

	entry->values_size = RTE_MIN(session->conf.op_size, sizeof(*values));
	entry->user_values = entry->values_size != 0 ? given : NULL;
	if (likely(entry->user_values != NULL && entry->values_size == sizeof(*values))) {
		*values = *entry->user_values;
	} else if (entry->user_values != NULL) {
		memcpy(values, given, entry->values_size);
	} else if (entry->values_size != 0) {
		*values = (struct rte_pmd_mlx5sig_op){ 0 };
		spoil(entry,
		      "its session has formats, so digest must point to its rte_pmd_mlx5sig_op");
	}
}

/* The rest of an op that only authenticates, whose source has that many bytes. */
static void
fill_auth(struct entry *entry, const struct rte_crypto_auth_xform *xform,
	  const struct request *request, uint64_t size)
{
	struct rte_crypto_sym_op *sym = mlx5sig_raw_header(&entry->op)->sym;
	const uint64_t length =
		size - request->offsets.ofs.auth.head - request->offsets.ofs.auth.tail;

	if (xform->algo == RTE_CRYPTO_AUTH_NULL)
		return;
	sym->auth.data.offset = request->offsets.ofs.auth.head;
	sym->auth.data.length = RTE_MIN(length, (uint64_t)UINT32_MAX);
	sym->auth.digest.data = request->digest;
	if (length > size || request->aad == NULL) {
		sym->auth.data.length = 0;
		spoil(entry, "it has no auth_iv, or its vectors are shorter than ofs leaves out");
	} else {
		memcpy(entry->op.iv, request->aad, PRM_GCM_IV_SIZE);
	}
}

static inline void
fill(struct mlx5sig_raw_ring *ring, struct entry *entry, struct rte_cryptodev_sym_session *header,
     const struct request *request)
{
	const struct mlx5sig_session *session = CRYPTODEV_GET_SYM_SESS_PRIV(header);
	const bool is_gcm = session->xform.type == RTE_CRYPTO_SYM_XFORM_AEAD;
	const uint32_t head = request->offsets.ofs.cipher.head;
	struct mlx5sig_vectors *buffers = entry->op.buffers;
	struct rte_crypto_op *op = mlx5sig_raw_header(&entry->op);
	struct rte_crypto_sym_op *sym = op->sym;
	const uint64_t size =
		copy_side(ring, &request->sgls[MLX5SIG_SOURCE], is_gcm, &buffers[MLX5SIG_SOURCE]);
	const uint64_t length = size - head - request->offsets.ofs.cipher.tail;

	if (!request->is_in_place)
		copy_side(ring, &request->sgls[MLX5SIG_DESTINATION], is_gcm,
			  &buffers[MLX5SIG_DESTINATION]);
	op->type = RTE_CRYPTO_OP_TYPE_SYMMETRIC;
	op->sess_type = RTE_CRYPTO_OP_WITH_SESSION;
	op->mempool = NULL;
	sym->session = header;
	sym->m_src = &buffers[MLX5SIG_SOURCE].mbuf;
	sym->m_dst = request->is_in_place ? NULL : &buffers[MLX5SIG_DESTINATION].mbuf;
	/* An AEAD op has these two in the same place. */
	sym->cipher.data.offset = head;
	sym->cipher.data.length = length;
	if (is_gcm) {
		sym->aead.digest.data = request->digest;
		sym->aead.aad.data = request->aad;
	}
	copy_values(entry, session, request->digest);
	if (unlikely(session->xform.type == RTE_CRYPTO_SYM_XFORM_AUTH)) {
		fill_auth(entry, &session->xform.auth, request, size);
		return;
	}
	if (unlikely(length > UINT32_MAX))
		spoil(entry, "its vectors are shorter than ofs leaves out, or longer than 4 GiB");
	if (!is_gcm && session->xform.cipher.algo == RTE_CRYPTO_CIPHER_NULL)
		return;
	if (unlikely(request->iv == NULL))
		spoil(entry, "it has no IV");
	else if (is_gcm)
		memcpy(entry->op.iv, request->iv, PRM_GCM_IV_SIZE);
	else
		memcpy(entry->op.iv, request->iv, MLX5SIG_XTS_IV_SIZE);
}

/* False if the ring is full. Each acquire pairs with a release in take(). */
static inline bool
cache(struct mlx5sig_crypto_qp *qp, const uint8_t *context, const struct request *request)
{
	struct rte_cryptodev_sym_session *header = ((const struct context *)context)->session;
	struct mlx5sig_raw_ring *ring = qp->raw;
	struct entry *entry = &ring->entries[ring->tail & ring->mask];
	/* At most: the sides that fit an mbuf take none. */
	const uint32_t wanted =
		vectors_for(&request->sgls[MLX5SIG_SOURCE], true) +
		(request->is_in_place ? 0 : vectors_for(&request->sgls[MLX5SIG_DESTINATION], true));
	const uint32_t to_end = VECTORS - ring->vector_tail % VECTORS;
	const uint32_t start = ring->vector_tail + (wanted > to_end ? to_end : 0);

	if (ring->tail - __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE) > ring->mask ||
	    start + wanted - __atomic_load_n(&ring->vector_head, __ATOMIC_ACQUIRE) > VECTORS)
		return false;
	ring->vector_tail = start;
	fill(ring, entry, header, request);
	entry->user_data = request->user_data;
	entry->vectors_end = ring->vector_tail;
	ring->tail++;
	return true;
}

static void *
address_in(const struct rte_crypto_va_iova_ptr *pointers, uint32_t index)
{
	return pointers != NULL ? pointers[index].va : NULL;
}

static int
enqueue_one(void *qp, uint8_t *context, struct rte_crypto_vec *vectors, uint16_t count,
	    union rte_crypto_sym_ofs offsets, struct rte_crypto_va_iova_ptr *iv,
	    struct rte_crypto_va_iova_ptr *digest, struct rte_crypto_va_iova_ptr *aad,
	    void *user_data)
{
	const struct request request = {
		.sgls = { { vectors, count } },
		.is_in_place = true,
		.offsets = offsets,
		.iv = address_in(iv, 0),
		.digest = address_in(digest, 0),
		.aad = address_in(aad, 0),
		.user_data = user_data,
	};

	return cache(qp, context, &request) ? 0 : -ENOBUFS;
}

static uint32_t
enqueue_burst(void *qp, uint8_t *context, struct rte_crypto_sym_vec *vec,
	      union rte_crypto_sym_ofs offsets, void *user_data[], int *status)
{
	const struct mlx5sig_session *session =
		CRYPTODEV_GET_SYM_SESS_PRIV(((struct context *)context)->session);
	const struct rte_crypto_sym_xform *xform = &session->xform;
	const bool is_gcm = xform->type == RTE_CRYPTO_SYM_XFORM_AEAD;
	const bool has_tag = is_gcm || (xform->type == RTE_CRYPTO_SYM_XFORM_AUTH &&
					xform->auth.algo != RTE_CRYPTO_AUTH_NULL);
	const bool has_iv = is_gcm || (xform->type == RTE_CRYPTO_SYM_XFORM_CIPHER &&
				       xform->cipher.algo != RTE_CRYPTO_CIPHER_NULL);
	uint32_t i;

	/* Callers leave the arrays that a session has no use for uninitialized. */
	for (i = 0; i < vec->num; i++) {
		struct request request = {
			.sgls = { vec->src_sgl[i] },
			.is_in_place = vec->dest_sgl == NULL,
			.offsets = offsets,
			.iv = has_iv ? address_in(vec->iv, i) : NULL,
			.digest = has_tag || session->conf.size != 0 ? address_in(vec->digest, i) :
								       NULL,
			.aad = has_tag ? address_in(vec->aad, i) : NULL,
			.user_data = user_data[i],
		};

		if (!request.is_in_place)
			request.sgls[MLX5SIG_DESTINATION] = vec->dest_sgl[i];
		if (!cache(qp, context, &request))
			break;
		if (vec->status != NULL)
			vec->status[i] = 0;
	}
	*status = 0;
	return i;
}

static int
enqueue_done(void *generic, uint8_t *context __rte_unused, uint32_t count)
{
	struct mlx5sig_crypto_qp *qp = generic;
	struct mlx5sig_queue *queue = &qp->queue;
	struct mlx5sig_raw_ring *ring = qp->raw;
	/* It moves after the queue's head, so it is read first. */
	const uint32_t ours = ring->submitted - __atomic_load_n(&ring->finished, __ATOMIC_ACQUIRE);

	if (count > ring->tail - ring->submitted)
		return MLX5SIG_FAIL(
			EINVAL, "%s: queue pair %u: enqueue_done for %u ops, of %u cached",
			queue->device->name, queue->id, count, ring->tail - ring->submitted);
	if (queue->op_accepted - __atomic_load_n(&queue->op_head, __ATOMIC_RELAXED) > ours)
		return MLX5SIG_FAIL(
			EBUSY, "%s: queue pair %u has ops that are not raw; dequeue them first",
			queue->device->name, queue->id);
	while (count > 0) {
		const uint32_t part = RTE_MIN(count, (uint32_t)BURST);
		void *ops[BURST];

		for (uint32_t i = 0; i < part; i++)
			ops[i] = ring->entries[(ring->submitted + i) & ring->mask].op.header;
		/* Release pairs with the consumer's acquires. */
		__atomic_store_n(&ring->submitted,
				 ring->submitted + mlx5sig_queue_enqueue(queue, ops, part),
				 __ATOMIC_RELEASE);
		count -= part;
	}
	return 0;
}

static uint32_t
in_flight(const struct mlx5sig_raw_ring *ring)
{
	return __atomic_load_n(&ring->submitted, __ATOMIC_ACQUIRE) - ring->head;
}

/* Takes all that the queue has finished, so that callers who ask for one op seldom poll. */
static void
poll_queue(struct mlx5sig_crypto_qp *qp)
{
	struct mlx5sig_raw_ring *ring = qp->raw;
	const uint32_t submitted = __atomic_load_n(&ring->submitted, __ATOMIC_ACQUIRE);
	struct rte_crypto_op *ops[BURST];
	uint32_t part;

	/* Also for no op at all: a dequeue drives a connection. */
	do {
		part = mlx5sig_dequeue_burst(qp, ops,
					     RTE_MIN(submitted - ring->finished, (uint32_t)BURST));
		__atomic_store_n(&ring->finished, ring->finished + part, __ATOMIC_RELEASE);
	} while (part == BURST);
}

/* Frees the oldest entry, whose op the queue has returned, and gives its user data. */
static inline void *
take(struct mlx5sig_raw_ring *ring, enum rte_crypto_op_status *status)
{
	struct entry *entry = &ring->entries[ring->head & ring->mask];
	struct rte_pmd_mlx5sig_op *results = entry->user_values;
	void *user_data = entry->user_data;

	*status = mlx5sig_raw_header(&entry->op)->status;
	if (results != NULL) {
		results->produced = entry->op.values.produced;
		results->error = entry->op.values.error;
		if (entry->values_size == sizeof(*results))
			results->remote = entry->op.values.remote;
	}
	__atomic_store_n(&ring->vector_head, entry->vectors_end, __ATOMIC_RELEASE);
	__atomic_store_n(&ring->head, ring->head + 1, __ATOMIC_RELEASE);
	return user_data;
}

static void *
dequeue_one(void *generic, uint8_t *context __rte_unused, int *status,
	    enum rte_crypto_op_status *op_status)
{
	struct mlx5sig_crypto_qp *qp = generic;

	if (qp->raw->finished == qp->raw->head)
		poll_queue(qp);
	*status = qp->raw->finished != qp->raw->head;
	*op_status = RTE_CRYPTO_OP_STATUS_NOT_PROCESSED;
	return *status != 0 ? take(qp->raw, op_status) : NULL;
}

static uint32_t
dequeue_burst(void *generic, uint8_t *context __rte_unused,
	      rte_cryptodev_raw_get_dequeue_count_t get_count, uint32_t wanted,
	      rte_cryptodev_raw_post_dequeue_t post_dequeue, void **user_data, uint8_t is_array,
	      uint32_t *successes, int *status)
{
	struct mlx5sig_crypto_qp *qp = generic;
	struct mlx5sig_raw_ring *ring = qp->raw;

	poll_queue(qp);
	if (get_count != NULL && in_flight(ring) != 0)
		wanted = get_count(ring->entries[ring->head & ring->mask].user_data);
	wanted = RTE_MIN(wanted, ring->finished - ring->head);
	*successes = 0;
	for (uint32_t done = 0; done < wanted; done++) {
		enum rte_crypto_op_status op_status;
		void *own = take(ring, &op_status);
		const bool has_succeeded = op_status == RTE_CRYPTO_OP_STATUS_SUCCESS;

		if (is_array || done == 0)
			user_data[done] = own;
		*successes += has_succeeded;
		if (post_dequeue != NULL)
			post_dequeue(is_array ? own : user_data[0], done, has_succeeded);
	}
	*status = wanted != 0;
	return wanted;
}

static int
dequeue_done(void *qp __rte_unused, uint8_t *context __rte_unused, uint32_t count __rte_unused)
{
	return 0;
}

uint32_t
mlx5sig_raw_finished(const struct mlx5sig_raw_ring *ring)
{
	const uint32_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);

	return __atomic_load_n(&ring->finished, __ATOMIC_ACQUIRE) - head;
}

uint32_t
mlx5sig_raw_held(const struct mlx5sig_raw_ring *ring)
{
	return ring->tail - ring->head;
}

int
mlx5sig_raw_context_size(struct rte_cryptodev *dev __rte_unused)
{
	return sizeof(struct context);
}

/* Not cleared: a deep ring takes memory only as far as it is used. */
static int
create_ring(struct mlx5sig_crypto_qp *qp)
{
	const uint32_t depth = qp->queue.op_mask + 1;
	struct mlx5sig_raw_ring *ring =
		aligned_alloc(RTE_CACHE_LINE_SIZE, sizeof(*ring) + depth * sizeof(struct entry));

	if (ring == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: queue pair %u: no memory for %u raw ops",
				    qp->queue.device->name, qp->queue.id, depth);
	memset(ring, 0, offsetof(struct mlx5sig_raw_ring, vectors));
	ring->mask = depth - 1;
	qp->raw = ring;
	return 0;
}

int
mlx5sig_raw_configure(struct rte_cryptodev *dev, uint16_t qp_id,
		      struct rte_crypto_raw_dp_ctx *generic, enum rte_crypto_op_sess_type type,
		      union rte_cryptodev_session_ctx session, uint8_t is_update)
{
	struct rte_cryptodev_sym_session *header = session.crypto_sess, *twin;
	struct mlx5sig_crypto_qp *qp =
		qp_id < dev->data->nb_queue_pairs ? dev->data->queue_pairs[qp_id] : NULL;
	int ret;

	if (qp == NULL || (is_update && generic->qp_data != qp))
		return MLX5SIG_FAIL(EINVAL, "%s: queue pair %u is not set up, or not the context's",
				    dev->data->name, qp_id);
	if (type != RTE_CRYPTO_OP_WITH_SESSION || header == NULL ||
	    header->driver_id != dev->driver_id)
		return MLX5SIG_FAIL(EINVAL, "%s: raw ops need a symmetric session of this driver",
				    dev->data->name);
	if (qp->bench != NULL)
		return MLX5SIG_FAIL(ENOTSUP, "%s: raw ops cannot run with bench_sig; leave it out",
				    dev->data->name);
	ret = mlx5sig_session_for_raw_ops(CRYPTODEV_GET_SYM_SESS_PRIV(header), qp->crypto, &twin);
	if (ret == 0 && qp->raw == NULL)
		ret = create_ring(qp);
	if (ret != 0)
		return ret;
	if (!is_update) {
		struct mlx5sig_raw_ring *ring = qp->raw;

		*generic = (struct rte_crypto_raw_dp_ctx){
			.qp_data = qp,
			.enqueue = enqueue_one,
			.enqueue_burst = enqueue_burst,
			.enqueue_done = enqueue_done,
			.dequeue = dequeue_one,
			.dequeue_burst = dequeue_burst,
			.dequeue_done = dequeue_done,
		};
		/* cryptodev's way to abandon the cached ops. */
		ring->tail = ring->submitted;
		ring->vector_tail =
			in_flight(ring) != 0 ?
				ring->entries[(ring->tail - 1) & ring->mask].vectors_end :
				ring->vector_head;
	}
	((struct context *)generic->drv_ctx_data)->session = twin;
	return 0;
}
