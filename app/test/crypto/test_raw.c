/* SPDX-License-Identifier: BSD-3-Clause */

/* cryptodev's raw data-path API: the trials' buffers as vectors, with no op and no mbuf. */

#include "mlx5/compat.h"
#include "trial.h"

#define MAX_VECTORS 2048
#define NO_OFFSETS ((union rte_crypto_sym_ofs){ 0 })

static struct rte_crypto_raw_dp_ctx *context;

static int
configure(const struct device *dev, void *session, bool is_update)
{
	if (!is_update)
		context = scratch_alloc(rte_cryptodev_get_raw_dp_ctx_size(dev->id));
	return rte_cryptodev_configure_raw_dp_ctx(dev->id, 0, context, RTE_CRYPTO_OP_WITH_SESSION,
						  (union rte_cryptodev_session_ctx){ session },
						  is_update);
}

static struct rte_crypto_sgl
vectors_of(const struct rte_mbuf *chain)
{
	struct rte_crypto_sgl sgl = { 0 };

	for (const struct rte_mbuf *mbuf = chain; mbuf != NULL; mbuf = mbuf->next)
		sgl.num++;
	sgl.vec = scratch_alloc(sgl.num * sizeof(*sgl.vec));
	for (uint32_t i = 0; i < sgl.num; i++, chain = chain->next)
		sgl.vec[i] = (struct rte_crypto_vec){ .base = rte_pktmbuf_mtod(chain, void *),
						      .len = chain->data_len };
	return sgl;
}

/* The vectors and the IV are gone when it returns. False if the ring is full. */
static bool
cache(struct trial *trial)
{
	struct rte_crypto_op *op = trial_op(trial);
	struct rte_crypto_sgl source = vectors_of(trial->src.chain);
	struct rte_crypto_sgl destination = vectors_of(trial->dst.chain);
	struct rte_crypto_va_iova_ptr iv = { scratch_copy(op_iv(op), 16) }, values = { op_sig(op) };
	struct rte_crypto_sym_vec vec = { 1, &source, trial->job.in_place ? NULL : &destination,
					  &iv, &values };
	union rte_crypto_sym_ofs offsets = { 0 };
	void *user_data = op;
	uint32_t count;
	int status;

	offsets.ofs.cipher.head = op->sym->cipher.data.offset;
	offsets.ofs.cipher.tail =
		trial->src.image_len - op->sym->cipher.data.offset - op->sym->cipher.data.length;
	assert_int_equal(configure(trial->dev, trial->job.session, true), 0);
	count = rte_cryptodev_raw_enqueue_burst(context, &vec, offsets, &user_data, &status);
	assert_int_equal(status, 0);
	memset(source.vec, 0, source.num * sizeof(*source.vec));
	memset(destination.vec, 0, destination.num * sizeof(*destination.vec));
	memset(iv.va, 0, 16);
	return count == 1;
}

static enum rte_crypto_op_status
collect(void *user_data)
{
	enum rte_crypto_op_status op_status;
	void *got;
	int status;

	do
		got = rte_cryptodev_raw_dequeue(context, &status, &op_status);
	while (status == 0);
	assert_int_equal(status, 1);
	assert_ptr_equal(got, user_data);
	return op_status;
}

static void
collect_and_check(struct trial *trial)
{
	trial->op->status = collect(trial->op);
	trial_check(trial);
}

static void
sessions_of_every_kind_share_a_context(void **state __rte_unused)
{
	const struct job jobs[] = {
		{ XTS_JOB, .len = 1024, .src_offset = 5 },
		{ .cipher = DECRYPT, .len = 4104, .in_place = true },
		{ PROTECT_JOB, .len = 2048, .dst_offset = 3, .src_cuts = CUTS(1, 1, 700) },
		{ RECOVER_JOB, .len = 1024, .src_offset = 9, .dst_cuts = CUTS(513) },
		{ .conf = { .block_size = 4096, .src = { NVME64, .metadata_size = 64 } },
		  .len = 8192 },
		{ .conf = { .block_size = 512, .dst = { T10DIF, .flags = SEPARATE } },
		  .len = 1024,
		  .in_place = true },
		{ .conf = { .dst = { MESSAGE_CRC } }, .len = 77 },
	};

	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);
		struct trial *trials[RTE_DIM(jobs)];

		assert_true(device_info(dev).feature_flags & RTE_CRYPTODEV_FF_SYM_RAW_DP);
		for (size_t i = 0; i < RTE_DIM(jobs); i++) {
			trials[i] = trial_new(dev, jobs[i]);
			trials[i]->source[jobs[i].len - 1] ^= 1;
			if (i == 0)
				assert_int_equal(configure(dev, trials[0]->job.session, false), 0);
			assert_true(cache(trials[i]));
		}
		assert_int_equal(device_counters(dev).doorbells, 0);
		assert_int_equal(rte_cryptodev_raw_enqueue_done(context, RTE_DIM(jobs)), 0);
		FOR_EACH(trial, trials)
			collect_and_check(*trial);
		assert_int_equal(device_stats(dev).dequeue_err_count, 2);
		device_remove(dev);
	}
}

static int
run_one(struct rte_crypto_vec *vectors, uint16_t count, union rte_crypto_sym_ofs offsets, void *iv,
	void *digest, void *aad)
{
	struct rte_crypto_va_iova_ptr pointers[] = { { iv }, { digest }, { aad } };

	assert_int_equal(rte_cryptodev_raw_enqueue(context, vectors, count, offsets, &pointers[0],
						   &pointers[1], &pointers[2], vectors),
			 0);
	assert_int_equal(rte_cryptodev_raw_enqueue_done(context, 1), 0);
	return collect(vectors);
}

static void
vector_may_be_longer_than_an_mbuf(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct rte_crypto_sym_xform xform = xts_xform(counting_key, 32, 0);
	struct rte_crypto_vec vector = { .base = random_bytes(300001), .len = 300001 };
	uint8_t *iv = random_bytes(16), *due = scratch_alloc(vector.len);

	xform.cipher.iv.offset = 0;
	ref_xts(true, counting_key, 32, iv, vector.base, due, vector.len);
	assert_int_equal(configure(dev, session_new(dev, xform), false), 0);
	assert_int_equal(run_one(&vector, 1, NO_OFFSETS, iv, NULL, NULL), SUCCESS);
	assert_memory_equal(vector.base, due, vector.len);
}

/* After the first wrong tag the driver copies plaintext itself. */
static void
gcm_opens_only_what_has_the_right_tag(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct rte_crypto_sym_xform xform = gcm_xform(counting_key, 16, 20, 16);
	uint8_t *iv = random_bytes(12), *aad = random_bytes(20), *plain = random_bytes(100);
	uint8_t *sealed = scratch_alloc(100), *tag = scratch_alloc(16);

	harness_skip_if_card_lacks(session_try(dev, xform) == NULL, "AES-GCM");
	xform.aead.op = RTE_CRYPTO_AEAD_OP_DECRYPT;
	ref_gcm_encrypt(counting_key, 16, iv, aad, 20, plain, sealed, 100, tag);
	assert_int_equal(configure(dev, session_new(dev, xform), false), 0);
	for (unsigned int round = 0; round < 4; round++) {
		struct rte_crypto_vec vectors[] = { { .base = scratch_copy(sealed, 30), .len = 30 },
						    { .base = scratch_copy(sealed + 30, 70),
						      .len = 70 } };
		const bool is_forged = round % 2;

		tag[0] ^= is_forged;
		assert_int_equal(run_one(vectors, 2, NO_OFFSETS, iv, tag, aad),
				 is_forged ? AUTH_FAILED : SUCCESS);
		tag[0] ^= is_forged;
		if (is_forged)
			continue;
		assert_memory_equal(vectors[0].base, plain, 30);
		assert_memory_equal(vectors[1].base, plain + 30, 70);
	}
}

static void
bad_ops_come_back_refused_with_the_reason(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct rte_crypto_vec *vectors = scratch_alloc((MAX_VECTORS + 1) * sizeof(*vectors));
	void *session = job_session(dev, &(struct job){ XTS_JOB });
	const struct rte_pmd_mlx5sig_conf conf = conf_complete(
		(struct rte_pmd_mlx5sig_conf){ .block_size = 512, .dst = { T10DIF } });
	union rte_crypto_sym_ofs too_much = { .ofs.cipher = { 500, 13 } };
	uint8_t iv[16] = { 0 };

	vectors[0] = (struct rte_crypto_vec){ .base = scratch_alloc(512), .len = 512 };
	assert_int_equal(configure(dev, NULL, false), -EINVAL);
	assert_int_equal(configure(dev, session, false), 0);
	assert_int_equal(run_one(vectors, 1, NO_OFFSETS, NULL, NULL, NULL), INVALID_ARGS);
	assert_logged("no IV");
	assert_int_equal(run_one(vectors, MAX_VECTORS + 1, NO_OFFSETS, iv, NULL, NULL),
			 INVALID_ARGS);
	assert_logged("more than 2048 vectors");
	assert_int_equal(run_one(vectors, 1, too_much, iv, NULL, NULL), INVALID_ARGS);
	assert_logged("shorter than ofs");
	assert_int_equal(run_one(vectors, MAX_VECTORS, NO_OFFSETS, iv, NULL, NULL), SUCCESS);
	assert_int_equal(rte_cryptodev_raw_enqueue_done(context, 1), -EINVAL);
	/* The context follows a change of its session. */
	assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, session, &conf), 0);
	assert_int_equal(run_one(vectors, 1, NO_OFFSETS, iv, NULL, NULL), INVALID_ARGS);
	assert_logged("digest must point");
}

static void
note_status(void *op, uint32_t index __rte_unused, uint8_t has_succeeded)
{
	((struct rte_crypto_op *)op)->status = has_succeeded ? SUCCESS : OP_ERROR;
}

/* The vectors of all ops share one ring, which fills before that of the ops does. */
static void
full_ring_takes_more_as_ops_come_back(void **state __rte_unused)
{
	struct device *dev = device_open("", 128);
	struct batch batch = BATCH(dev, 200, XTS_JOB, .len = 4096, .src_cuts = cuts_every(64, 60),
				   .dst_cuts = cuts_every(96, 40));
	unsigned int sent = 0, done = 0, most = 0;

	assert_int_equal(configure(dev, batch.trials[0]->job.session, false), 0);
	/* A new context abandons what is cached. */
	assert_true(cache(TRIAL(dev, XTS_JOB, .len = 512)));
	assert_int_equal(configure(dev, batch.trials[0]->job.session, false), 0);
	while (done < batch.count) {
		const unsigned int before = sent;
		uint32_t count, successes;
		void *ops[70];
		int status;

		while (sent < batch.count && cache(batch.trials[sent]))
			sent++;
		most = RTE_MAX(most, sent - done);
		assert_int_equal(rte_cryptodev_raw_enqueue_done(context, sent - before), 0);
		do
			count = rte_cryptodev_raw_dequeue_burst(context, NULL, RTE_DIM(ops),
								note_status, ops, 1, &successes,
								&status);
		while (count == 0);
		assert_int_equal(successes, count);
		for (uint32_t i = 0; i < count; i++)
			assert_ptr_equal(ops[i], batch.trials[done++]->op);
	}
	assert_in_range(most, 64, 127);
	batch_check(batch);
}

static void
raw_ops_wait_for_ordinary_ones_to_be_dequeued(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct trial *raw = TRIAL(dev, XTS_JOB, .len = 512);
	struct rte_crypto_op *ordinary = trial_op(TRIAL(dev, XTS_JOB, .len = 512));

	ops_enqueue(dev, &ordinary, 1);
	assert_int_equal(configure(dev, raw->job.session, false), 0);
	assert_true(cache(raw));
	assert_int_equal(rte_cryptodev_raw_enqueue_done(context, 1), -EBUSY);
	ops_collect(dev, &ordinary, 1);
	assert_int_equal(rte_cryptodev_raw_enqueue_done(context, 1), 0);
	collect_and_check(raw);
}

#if MLX5SIG_HAS_QP_RESET
static void
reset_and_depth_count_the_raw_ops_that_have_finished(void **state __rte_unused)
{
	const struct rte_cryptodev_qp_conf conf = { .nb_descriptors = 8 };
	struct device *dev = device_open("", 8);
	struct trial *trials[4];

	for (size_t i = 0; i < RTE_DIM(trials); i++) {
		trials[i] = TRIAL(dev, XTS_JOB, .len = 512);
		assert_int_equal(configure(dev, trials[i]->job.session, i != 0), 0);
		assert_true(cache(trials[i]));
	}
	assert_int_equal(rte_cryptodev_queue_pair_reset(dev->id, 0, &conf, SOCKET_ID_ANY), -EBUSY);
	assert_int_equal(rte_cryptodev_raw_enqueue_done(context, RTE_DIM(trials)), 0);
	for (size_t i = 0; i < RTE_DIM(trials); i++) {
		assert_int_equal(rte_cryptodev_qp_depth_used(dev->id, 0), RTE_DIM(trials) - i);
		assert_int_equal(rte_cryptodev_queue_pair_reset(dev->id, 0, &conf, SOCKET_ID_ANY),
				 -EBUSY);
		collect_and_check(trials[i]);
	}
	assert_int_equal(rte_cryptodev_queue_pair_reset(dev->id, 0, &conf, SOCKET_ID_ANY), 0);
}
#endif

static const struct CMUnitTest tests[] = {
	TEST(sessions_of_every_kind_share_a_context),
	TEST(vector_may_be_longer_than_an_mbuf),
	TEST(gcm_opens_only_what_has_the_right_tag),
	TEST(bad_ops_come_back_refused_with_the_reason),
	TEST(full_ring_takes_more_as_ops_come_back),
	TEST(raw_ops_wait_for_ordinary_ones_to_be_dequeued),
#if MLX5SIG_HAS_QP_RESET
	TEST(reset_and_depth_count_the_raw_ops_that_have_finished),
#endif
};

TEST_MAIN(tests)
