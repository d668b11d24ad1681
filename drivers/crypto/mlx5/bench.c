/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Lets a program that knows no signatures, such as dpdk-test-crypto-perf, time them. Its sessions
 * have no conf and its ops no room for values, so each gets a stand-in that has. The rest of the
 * driver sees only those, and they are ordinary sessions and ops.
 *
 * The program's data has no right fields, and neither a failing check nor one that is masked off
 * costs what a passing one does. So a job that checks reads blocks that the adapter signed before.
 */

#include "bench.h"

#include <stdlib.h>

#include <rte_malloc.h>

#include "gcm.h"
#include "queue/selftest.h"

/* The most data in an op that checks. */
#define SOURCE_DATA (1 << 20)
/* The fields of 16 MiB of data at least. */
#define FIELDS_SIZE (512 * 1024)
#define BURST 64

static const uint32_t block_sizes[] = { 512, 4096, 520, 4048, 4160 };

struct stand_in {
	alignas(RTE_CACHE_LINE_SIZE)
		uint8_t header[sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op)];
	struct rte_crypto_op *given;
	uint8_t iv[MLX5SIG_XTS_IV_SIZE];
	struct rte_pmd_mlx5sig_op values;
};

struct stand_in_session {
	alignas(RTE_CACHE_LINE_SIZE) uint8_t
		bytes[sizeof(struct rte_cryptodev_sym_session) + sizeof(struct mlx5sig_session)];
	uint32_t block_size;
};

/* Bytes that look like an mbuf of any length. */
struct buffer {
	struct mlx5sig_vectors vectors;
	struct mlx5sig_sge sge;
};

/* What a session's ops need. */
struct mlx5sig_bench {
	/* If the op is the data unit, there is one for each size of a block. */
	struct stand_in_session sessions[RTE_DIM(block_sizes)];
	uint32_t session_count;
	bool op_is_block;
	bool takes_iv;
	uint32_t stride; /* of the source's blocks; 0 if the job has no source of its own */
	struct buffer source;
	struct mlx5sig_vectors refusal; /* as a source, it has an op of a wrong length refused */
};

/* An op's stand-in has the index that it gets in the queue's ring. */
struct mlx5sig_bench_ring {
	uint32_t op_head; /* the queue's, once the stand-ins before it have been read */
	void *fields; /* all ops write theirs here */
	struct stand_in ops[];
};

static struct rte_cryptodev_sym_session *
header_of(struct stand_in_session *session)
{
	return (struct rte_cryptodev_sym_session *)session->bytes;
}

static struct rte_crypto_op *
init_stand_in(struct stand_in *stand_in, void *fields)
{
	struct rte_crypto_op *op = (struct rte_crypto_op *)stand_in->header;

	memset(stand_in, 0, sizeof(*stand_in));
	op->type = RTE_CRYPTO_OP_TYPE_SYMMETRIC;
	op->sess_type = RTE_CRYPTO_OP_WITH_SESSION;
	stand_in->values.dst.fields = fields;
	stand_in->values.dst.fields_len = FIELDS_SIZE;
	return op;
}

/* Sessions. */

static bool
alloc_buffer(struct buffer *buffer, uint32_t size)
{
	void *bytes = rte_zmalloc("mlx5sig_bench", size, 0);

	buffer->sge = (struct mlx5sig_sge){ (uintptr_t)bytes, size };
	mlx5sig_vectors_init(&buffer->vectors, &buffer->sge, 1);
	/* An op that one segment could hold then takes the short way, as it would from an mbuf. */
	buffer->vectors.mbuf.buf_addr = bytes;
	buffer->vectors.mbuf.data_len = RTE_MIN(size, (uint32_t)UINT16_MAX);
	return bytes != NULL;
}

static struct rte_pmd_mlx5sig_conf
conf_for(const struct mlx5sig_binding *binding, uint32_t block_size)
{
	const struct mlx5sig_crypto_args *args = &binding->crypto->args;
	struct rte_pmd_mlx5sig_conf conf = { RTE_PMD_MLX5SIG_CONF_INIT,
					     .op_offset = offsetof(struct stand_in, values),
					     .block_size = block_size };

	if (args->bench_job == MLX5SIG_BENCH_GENERATE)
		conf.dst.kind = args->bench_kind;
	else
		conf.src.kind = args->bench_kind;
	if (args->bench_job == MLX5SIG_BENCH_CHECK)
		conf.flags = RTE_PMD_MLX5SIG_CONF_CHECK_ONLY;
	if (args->bench_job == MLX5SIG_BENCH_CONVERT)
		conf.dst.kind = conf.src.kind == RTE_PMD_MLX5SIG_T10DIF ?
					RTE_PMD_MLX5SIG_T10DIF_IP :
					RTE_PMD_MLX5SIG_T10DIF;
	/* The program's buffers have no room for fields. */
	if (conf.dst.kind != RTE_PMD_MLX5SIG_NONE)
		conf.dst.flags = RTE_PMD_MLX5SIG_FORMAT_SEPARATE;
	/* The adapter's only order for a cipher between two signatures. */
	if (args->bench_job == MLX5SIG_BENCH_CONVERT && binding->algorithm == MLX5SIG_XTS)
		(binding->encrypts ? &conf.dst : &conf.src)->flags |=
			RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED;
	return conf;
}

/* It borrows the key of the binding that it is modelled on, so it is wiped and not cleared. */
static int
init_session(struct stand_in_session *stand_in, const struct mlx5sig_binding *model,
	     const struct rte_pmd_mlx5sig_conf *conf)
{
	struct mlx5sig_session *session = CRYPTODEV_GET_SYM_SESS_PRIV(header_of(stand_in));
	struct mlx5sig_binding *binding = &session->first;
	const int ret = mlx5sig_require_features(
		model->crypto->device, mlx5sig_features_of(model->algorithm, conf), "session");

	header_of(stand_in)->driver_id = mlx5sig_crypto_driver_id;
	stand_in->block_size = conf->block_size;
	*session = (struct mlx5sig_session){ .first = *model, .conf = *conf };
	session->xform.type = RTE_CRYPTO_SYM_XFORM_CIPHER;
	binding->serial = model->crypto->device->serial;
	binding->iv_offset = offsetof(struct stand_in, iv);
	if (conf->block_size != 0)
		binding->data_unit = 0;
	return ret != 0 ? ret : mlx5sig_template_build(binding, conf);
}

/* On a queue pair of its own, so that no counter of the program's shows it. */
static int
run_once(struct mlx5sig_crypto *crypto, struct rte_crypto_op *op)
{
	struct mlx5sig_crypto_qp *qp;
	const int ret = mlx5sig_crypto_qp_create(crypto, MLX5SIG_SELF_TEST_QUEUE, &qp);

	if (ret != 0)
		return ret;
	mlx5sig_enqueue_burst(qp, &op, 1);
	while (mlx5sig_dequeue_burst(qp, &op, 1) == 0)
		rte_pause();
	mlx5sig_crypto_qp_destroy(qp);
	return op->status == RTE_CRYPTO_OP_STATUS_SUCCESS ? 0 : -EIO;
}

/* Has the adapter sign blocks of zeros in the format that the job checks. */
static int
make_source(struct mlx5sig_bench *bench, const struct mlx5sig_binding *binding, uint32_t block_size)
{
	const struct rte_pmd_mlx5sig_conf job = conf_for(binding, block_size);
	const struct rte_pmd_mlx5sig_conf conf = { RTE_PMD_MLX5SIG_CONF_INIT,
						   .op_offset = job.op_offset,
						   .block_size = block_size, .dst = job.src };
	const uint32_t blocks = SOURCE_DATA / block_size;
	struct mlx5sig_binding model = *binding;
	struct stand_in_session session = { 0 };
	struct stand_in stand_in;
	struct rte_crypto_op *op = init_stand_in(&stand_in, NULL);
	struct buffer zeros;
	int ret;

	model.encrypts = true;
	/* Encrypted fields are right under one tweak only. */
	if (job.src.flags & RTE_PMD_MLX5SIG_FORMAT_ENCRYPTED)
		bench->takes_iv = false;
	else
		model.algorithm = MLX5SIG_NULL_CIPHER;
	bench->stride = block_size + rte_pmd_mlx5sig_field_size(job.src.kind);
	op->sym->session = header_of(&session);
	op->sym->m_src = &zeros.vectors.mbuf;
	op->sym->m_dst = &bench->source.vectors.mbuf;
	op->sym->cipher.data.length = blocks * block_size;
	if (alloc_buffer(&zeros, SOURCE_DATA) &&
	    alloc_buffer(&bench->source, blocks * bench->stride))
		ret = init_session(&session, &model, &conf);
	else
		ret = -ENOMEM;
	if (ret == 0)
		ret = run_once(binding->crypto, op);
	rte_free(zeros.vectors.mbuf.buf_addr);
	explicit_bzero(&session, sizeof(session)); /* a BSF holds the key tag */
	explicit_bzero(&model, sizeof(model));
	if (ret != 0)
		return SESSION_FAIL(binding, -ret, "cannot make the blocks for bench_job: %s",
				    strerror(-ret));
	MLX5SIG_LOG(
		WARNING,
		"%s: bench_job: this session's ops ignore their data, and read signed blocks of zeros",
		binding->crypto->device->name);
	return 0;
}

static int
add_session(struct mlx5sig_bench *bench, const struct mlx5sig_binding *binding, uint32_t block_size)
{
	const struct rte_pmd_mlx5sig_conf conf = conf_for(binding, block_size);
	const int ret = init_session(&bench->sessions[bench->session_count++], binding, &conf);

	if (ret != 0)
		return SESSION_FAIL(
			binding, -ret,
			"that is what the device arguments bench_sig, bench_job and data_unit ask for");
	return 0;
}

static int
plan(struct mlx5sig_bench *bench, const struct mlx5sig_binding *binding)
{
	const struct mlx5sig_crypto_args *args = &binding->crypto->args;
	const bool is_xts = binding->algorithm == MLX5SIG_XTS;
	const bool checks = args->bench_job != MLX5SIG_BENCH_GENERATE;
	const uint32_t unit = is_xts ? binding->data_unit : args->data_unit;
	int ret = 0;

	bench->takes_iv = is_xts;
	bench->op_is_block = unit == 0 && args->bench_kind != RTE_PMD_MLX5SIG_MESSAGE_CRC32C;
	mlx5sig_vectors_init(&bench->refusal, NULL, 0);
	bench->refusal.problem =
		bench->op_is_block ?
			"bench_sig needs data units that are blocks; add the device argument data_unit=512" :
			"bench_job needs a length of whole data units, and at most 1 MiB";
	if (args->bench_kind == RTE_PMD_MLX5SIG_MESSAGE_CRC32C && checks)
		return SESSION_FAIL(
			binding, ENOTSUP,
			"a message's CRC depends on the op's length, so bench_sig=message-crc32c goes only with bench_job=generate");
	if (args->bench_kind == RTE_PMD_MLX5SIG_MESSAGE_CRC32C)
		return add_session(bench, binding, 0);
	if (unit == 0 && checks)
		return SESSION_FAIL(
			binding, EINVAL,
			"bench_job needs the size of a block; add the device argument data_unit=512");
	if (unit != 0) {
		ret = add_session(bench, binding, unit);
		return ret == 0 && checks ? make_source(bench, binding, unit) : ret;
	}
	for (size_t i = 0; i < RTE_DIM(block_sizes) && ret == 0; i++)
		if (mlx5sig_has_size(&binding->crypto->device->caps, block_sizes[i]))
			ret = add_session(bench, binding, block_sizes[i]);
	return ret;
}

int
mlx5sig_bench_bind(struct mlx5sig_binding *binding)
{
	const struct mlx5sig_crypto_args *args = &binding->crypto->args;
	struct mlx5sig_bench *bench;
	int ret;

	if (args->bench_kind == RTE_PMD_MLX5SIG_NONE)
		return args->bench_job == MLX5SIG_BENCH_GENERATE ?
			       0 :
			       SESSION_FAIL(binding, EINVAL,
					    "bench_job needs a kind, such as bench_sig=t10dif");
	bench = rte_zmalloc("mlx5sig_bench", sizeof(*bench), 0);
	if (bench == NULL)
		return SESSION_FAIL(binding, ENOMEM, "out of memory");
	ret = plan(bench, binding);
	if (ret == 0)
		binding->bench = bench;
	else
		mlx5sig_bench_unbind(bench);
	return ret;
}

void
mlx5sig_bench_unbind(struct mlx5sig_bench *bench)
{
	if (bench == NULL)
		return;
	rte_free(bench->source.vectors.mbuf.buf_addr);
	explicit_bzero(bench, sizeof(*bench));
	rte_free(bench);
}

/* Ops. */

int
mlx5sig_bench_ring_create(struct mlx5sig_crypto_qp *qp)
{
	const size_t depth = qp->queue.op_mask + 1;
	struct mlx5sig_bench_ring *ring;

	if (qp->crypto->args.bench_kind == RTE_PMD_MLX5SIG_NONE || qp->queue.is_self_test)
		return 0;
	ring = aligned_alloc(RTE_CACHE_LINE_SIZE, sizeof(*ring) + depth * sizeof(ring->ops[0]));
	qp->bench = ring;
	if (ring != NULL)
		ring->fields =
			rte_zmalloc_socket("mlx5sig_bench", FIELDS_SIZE, 0, qp->queue.socket);
	if (ring == NULL || ring->fields == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: queue pair %u: no memory for bench_sig",
				    qp->crypto->device->name, qp->queue.id);
	ring->op_head = qp->queue.op_head;
	for (size_t i = 0; i < depth; i++)
		init_stand_in(&ring->ops[i], ring->fields);
	return 0;
}

void
mlx5sig_bench_ring_destroy(struct mlx5sig_bench_ring *ring)
{
	if (ring != NULL)
		rte_free(ring->fields);
	free(ring);
}

/* NULL for an op that runs, or is refused, as it is. */
static inline const struct mlx5sig_binding *
binding_with_job(struct mlx5sig_crypto_qp *qp, const struct rte_crypto_op *op)
{
	const struct mlx5sig_binding *binding;

	if (!mlx5sig_op_has_session(op))
		return NULL;
	binding = mlx5sig_binding_of(&qp->queue, op);
	if (unlikely(binding == NULL) &&
	    mlx5sig_session_bind(mlx5sig_session_of(op), qp->crypto) == 0)
		binding = mlx5sig_binding_of(&qp->queue, op);
	return binding != NULL && binding->bench != NULL ? binding : NULL;
}

static inline struct rte_crypto_op *
stand_in_for(struct rte_crypto_op *given, const struct mlx5sig_binding *binding,
	     struct stand_in *stand_in)
{
	struct mlx5sig_bench *bench = binding->bench;
	struct stand_in_session *session = bench->sessions;
	struct rte_crypto_op *op = (struct rte_crypto_op *)stand_in->header;
	struct rte_crypto_sym_op *sym = op->sym;
	const uint32_t length = given->sym->cipher.data.length;
	bool fits = true;

	stand_in->given = given;
	sym->m_src = given->sym->m_src;
	sym->m_dst = given->sym->m_dst;
	sym->cipher.data = given->sym->cipher.data;
	stand_in->values.dst_offset = sym->cipher.data.offset;
	if (bench->takes_iv)
		memcpy(stand_in->iv, (uint8_t *)given + binding->iv_offset, sizeof(stand_in->iv));
	else
		memset(stand_in->iv, 0, sizeof(stand_in->iv));
	if (bench->op_is_block) {
		while (session->block_size != length &&
		       session < &bench->sessions[bench->session_count - 1])
			session++;
		fits = session->block_size == length;
	} else if (bench->stride != 0) {
		fits = length % session->block_size == 0 && length <= SOURCE_DATA;
		sym->m_dst = sym->m_dst != NULL ? sym->m_dst : sym->m_src;
		sym->m_src = &bench->source.vectors.mbuf;
		sym->cipher.data.offset = 0;
		sym->cipher.data.length = length / session->block_size * bench->stride;
	}
	if (unlikely(!fits)) {
		sym->m_src = &bench->refusal.mbuf;
		sym->cipher.data.length = RTE_MAX(bench->stride, session->block_size);
	}
	sym->session = header_of(session);
	return op;
}

uint16_t
mlx5sig_bench_enqueue_burst(void *generic, struct rte_crypto_op **ops, uint16_t count)
{
	struct mlx5sig_crypto_qp *qp = generic;
	const struct mlx5sig_queue *queue = &qp->queue;
	const enqueue_pkt_burst_t enqueue =
		qp->crypto->args.ipsec_opt ? mlx5sig_ipsec_enqueue_burst : mlx5sig_enqueue_burst;
	/* Acquire pairs with the release in the dequeue below. */
	const uint32_t used =
		queue->op_accepted - __atomic_load_n(&qp->bench->op_head, __ATOMIC_ACQUIRE);
	uint16_t accepted = 0;

	if (unlikely(queue->device->is_inherited))
		return enqueue(qp, ops, count);
	count = RTE_MIN(count, queue->op_mask + 1 - used);
	while (accepted < count) {
		const uint16_t part = RTE_MIN(count - accepted, BURST);
		struct rte_crypto_op *burst[BURST];
		uint16_t taken;

		for (uint16_t i = 0; i < part; i++) {
			struct rte_crypto_op *op = ops[accepted + i];
			const struct mlx5sig_binding *binding = binding_with_job(qp, op);
			struct stand_in *stand_in =
				&qp->bench->ops[(queue->op_accepted + i) & queue->op_mask];

			burst[i] = binding != NULL ? stand_in_for(op, binding, stand_in) : op;
		}
		taken = enqueue(qp, burst, part);
		accepted += taken;
		if (taken < part)
			break;
	}
	return accepted;
}

uint16_t
mlx5sig_bench_dequeue_burst(void *generic, struct rte_crypto_op **ops, uint16_t count)
{
	struct mlx5sig_crypto_qp *qp = generic;
	struct mlx5sig_bench_ring *ring = qp->bench;
	const uint32_t first = qp->queue.op_head;

	count = qp->crypto->args.ipsec_opt ? mlx5sig_ipsec_dequeue_burst(qp, ops, count) :
					     mlx5sig_dequeue_burst(qp, ops, count);
	for (uint16_t i = 0; i < count; i++) {
		struct stand_in *stand_in = &ring->ops[(first + i) & qp->queue.op_mask];

		if ((void *)ops[i] == stand_in->header) {
			stand_in->given->status = ops[i]->status;
			ops[i] = stand_in->given;
		}
	}
	/* Release pairs with the acquire in the enqueue above: the stand-ins are free. */
	__atomic_store_n(&ring->op_head, qp->queue.op_head, __ATOMIC_RELEASE);
	return count;
}
