/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Lets a program that knows no signatures, such as dpdk-test-crypto-perf, time them. Its sessions
 * have no conf and its ops no room for values, so each gets a stand-in that has. The rest of the
 * driver sees only those, and they are ordinary sessions and ops.
 *
 * The program's data has no right fields, and neither a failing check nor one that is masked off
 * costs what a passing one does. So a job that checks reads blocks that the adapter signed before.
 */

#include "bench/stand_ins.h"

#include <stdlib.h>

#include <rte_malloc.h>

#include "queue/selftest.h"

/* The fields of 16 MiB of data at least. */
#define FIELDS_SIZE (512 * 1024)
#define LARGEST_BLOCK 4160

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
	const uint32_t asked = is_xts ? binding->data_unit : args->data_unit;
	/* crypto-perf leaves dataunit_len uninitialised. An op that fits a longer unit is one unit.
	 */
	const uint32_t unit = !args->has_data_unit && asked > LARGEST_BLOCK ? 0 : asked;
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
