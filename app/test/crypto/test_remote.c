/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Ops that write to a peer, read from it, or bind a key for it. The peer is a second device that
 * moves plain bytes, so each job must give what the model gives for a local op.
 */

#include <time.h>
#include <unistd.h>

#include "trial.h"

#define WRITE RTE_PMD_MLX5SIG_ACTION_WRITE
#define READ RTE_PMD_MLX5SIG_ACTION_READ
#define BIND_SOURCE RTE_PMD_MLX5SIG_ACTION_BIND_SOURCE
#define BIND_DESTINATION RTE_PMD_MLX5SIG_ACTION_BIND_DESTINATION
#define INVALIDATE RTE_PMD_MLX5SIG_ACTION_INVALIDATE
#define KEYS 80

static struct device *own, *peer;
static void *own_plain, *peer_plain;
static unsigned int events;

static void
count_event(uint8_t dev_id __rte_unused, enum rte_cryptodev_event_type event __rte_unused,
	    void *argument __rte_unused)
{
	events++;
}

static void
connect_both(void)
{
	struct rte_pmd_mlx5sig_connection near = { 0 }, far = { 0 };

	assert_int_equal(rte_pmd_mlx5sig_qp_address_get(own->id, 0, &near.own), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_address_get(peer->id, 0, &far.own), 0);
	near.peer = far.own;
	far.peer = near.own;
	assert_int_equal(rte_pmd_mlx5sig_qp_connect(own->id, 0, &near), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_connect(peer->id, 0, &far), 0);
}

/* On a card both devices share its address. */
static struct device *
open_end(const char *args, unsigned int host)
{
	const unsigned int pid = getpid();
	struct device *dev =
		device_probe(harness_owns_adapters() ?
				     text("%s%saddr=127.%u.%u.%u", args, *args != '\0' ? "," : "",
					  64 + pid / 256 % 64, pid % 256, host) :
				     args);

	assert_non_null(dev);
	assert_int_equal(device_start(dev, 2, 128), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_reserve_keys(dev->id, 0, KEYS), 0);
	return dev;
}

static void
open_both(const char *args)
{
	const struct job plain = { .conf.tweak_step = 1 };

	own = open_end(args, 1);
	peer = open_end("", 2);
	own_plain = job_session(own, &plain);
	peer_plain = job_session(peer, &plain);
	connect_both();
	log_clear();
}

/* Both ends are polled: an adapter without a thread answers only then. */
static void
run_all(struct device *dev, struct rte_crypto_op **ops, unsigned int count)
{
	const time_t deadline = time(NULL) + 60;
	struct rte_crypto_op *done;

	ops_enqueue(dev, ops, count);
	for (unsigned int i = 0; i < count;) {
		assert_true(time(NULL) < deadline);
		assert_int_equal(
			rte_cryptodev_dequeue_burst((dev == own ? peer : own)->id, 0, &done, 1), 0);
		if (rte_cryptodev_dequeue_burst(dev->id, 0, &done, 1) == 1)
			assert_ptr_equal(done, ops[i++]);
		else
			usleep(20);
	}
}

static int
run(struct device *dev, struct rte_crypto_op *op, enum rte_pmd_mlx5sig_action action)
{
	op_sig(op)->action = action;
	run_all(dev, &op, 1);
	return op->status;
}

/* Serves as the source or the destination. */
static struct rte_crypto_op *
plain_op(void *session, struct rte_mbuf *chain, uint32_t offset, uint32_t length)
{
	struct rte_crypto_op *op = op_new(session);

	op->sym->m_src = op->sym->m_dst = chain;
	op->sym->cipher.data.offset = offset;
	op->sym->cipher.data.length = length;
	*op_sig(op) = (struct rte_pmd_mlx5sig_op){ .dst_offset = offset };
	return op;
}

/* The trial's wire side is the peer's memory. */
static void
run_trial(struct trial *trial, enum rte_pmd_mlx5sig_action action)
{
	const struct job *job = &trial->job;
	const bool sends = action == WRITE || action == BIND_SOURCE;
	struct rte_crypto_op *op = trial_op(trial);
	struct rte_crypto_op *far = sends ? plain_op(peer_plain, trial->dst.chain, job->dst_offset,
						     model_shape(job, &job->conf.dst).len) :
					    plain_op(peer_plain, trial->src.chain, job->src_offset,
						     model_shape(job, &job->conf.src).len);

	*(sends ? &op->sym->m_dst : &op->sym->m_src) = NULL;
	if (action == WRITE || action == READ) {
		assert_int_equal(run(peer, far, sends ? BIND_DESTINATION : BIND_SOURCE), SUCCESS);
		op_sig(op)->remote = op_sig(far)->remote;
		run(own, op, action);
		assert_int_equal(run(peer, far, INVALIDATE), SUCCESS);
	} else {
		uint64_t produced;

		if (run(own, op, action) != SUCCESS)
			fail_msg("%s: the bind failed:\n%s", trial->label, log_text());
		produced = op_sig(op)->produced;
		assert_int_equal(op_sig(op)->remote.length, far->sym->cipher.data.length);
		op_sig(far)->remote = op_sig(op)->remote;
		if (run(peer, far, sends ? READ : WRITE) != SUCCESS)
			fail_msg("%s: the peer failed:\n%s", trial->label, log_text());
		run(own, op, INVALIDATE);
		op_sig(op)->produced = produced;
	}
	trial_check(trial);
}

static struct rte_pmd_mlx5sig_format
any_format(bool is_local)
{
	static const uint8_t kinds[] = { T10DIF, T10DIF, T10DIF_IP, CRC32, CRC32C, CRC64 };

	return (struct rte_pmd_mlx5sig_format){
		.kind = kinds[random_below(RTE_DIM(kinds))],
		.flags = is_local && random_below(3) == 0 ? SEPARATE : 0,
	};
}

static struct job
any_job(enum rte_pmd_mlx5sig_action action, uint32_t most_blocks)
{
	const bool sends = action == WRITE || action == BIND_SOURCE;
	const uint32_t block = random_below(3) == 0 ? 4096 : 512, form = random_below(8);
	struct job job = {
		.cipher = random_below(3),
		.conf = { .block_size = block, .tweak_step = 1 },
		.len = block * (1 + random_below(most_blocks)),
		.tweak = random_below(UINT32_MAX),
		.src_tags = { random_below(UINT16_MAX), random_below(UINT32_MAX) },
		.dst_tags = { random_below(UINT16_MAX), random_below(UINT32_MAX) },
		.src_offset = random_below(9),
		.dst_offset = random_below(9),
	};

	if (form < 3 || (form == 6 && job.cipher == NO_CIPHER))
		job.conf.src = any_format(sends);
	if (form >= 3 && form < 7)
		job.conf.dst = any_format(!sends);
	if (form == 7) {
		job.conf.block_size = 0;
		job.unit = job.cipher != NO_CIPHER ? block : 0;
		/* A message's CRC covers the ciphertext, and is made only when sending. */
		if (sends || job.cipher == NO_CIPHER)
			(sends && job.cipher != DECRYPT ? &job.conf.dst : &job.conf.src)->kind =
				random_below(2) == 0 ? MESSAGE_CRC : 0;
	}
	if (random_below(2) == 0)
		*(sends ? &job.src_cuts : &job.dst_cuts) =
			cuts_every(1 + random_below(job.len / 3), 2 + random_below(3));
	return job;
}

static uint32_t
device_signatures(const struct device *dev)
{
	struct rte_pmd_mlx5sig_info info;

	assert_int_equal(rte_pmd_mlx5sig_info_get(dev->name, &info, sizeof(info)), 0);
	return info.signatures;
}

static void
random_jobs_match_the_model_with_every_action(void **state __rte_unused)
{
	static const struct {
		const char *args;
		uint32_t bound_blocks; /* an older adapter takes one data unit an mkey */
	} adapters[] = { { "", 24 }, { "exec=thread", 24 }, { "model=cx6dx,keys=plain", 1 } };
	unsigned int caught = 0;

	FOR_EACH(adapter, adapters) {
		if (!harness_owns_adapters() && adapter != adapters)
			break;
		open_both(adapter->args);
		for (unsigned int round = 0; round < 160; round++) {
			const enum rte_pmd_mlx5sig_action action = WRITE + round % 4;
			struct job job =
				any_job(action, action >= BIND_SOURCE ? adapter->bound_blocks : 24);
			struct trial *trial;

			if (!(device_signatures(own) & RTE_BIT32(MESSAGE_CRC)) &&
			    (job.conf.src.kind == MESSAGE_CRC || job.conf.dst.kind == MESSAGE_CRC))
				continue;
			trial = trial_new(own, job);
			trial->label = text("\"%s\", round %u", adapter->args, round);
			if (random_below(2) == 0)
				trial->source[random_below(model_shape(&job, &job.conf.src).len)] ^=
					1 << random_below(8);
			run_trial(trial, action);
			caught += trial->op->status == AUTH_FAILED;
		}
		device_remove(own);
		device_remove(peer);
	}
	assert_true(caught >= 10);
}

static void
burst_of_writes_fills_the_peers_buffer(void **state __rte_unused)
{
	const uint32_t size = 8 * 520, count = 100;
	uint8_t *memory = scratch_alloc((size_t)count * size);
	struct rte_crypto_op *far;
	struct batch batch;

	open_both("");
	far = plain_op(peer_plain, chain_over(memory, (size_t)count * size), 0, count * size);
	assert_int_equal(run(peer, far, BIND_DESTINATION), SUCCESS);
	batch = BATCH(own, count, PROTECT_JOB, .len = 4096);
	for (size_t i = 0; i < count; i++) {
		struct rte_pmd_mlx5sig_op *values = op_sig(trial_op(batch.trials[i]));

		values->action = WRITE;
		values->remote = op_sig(far)->remote;
		values->remote.address += i * size;
	}
	run_all(own, batch_ops(batch), count);
	for (size_t i = 0; i < count; i++) {
		const struct trial *trial = batch.trials[i];
		struct rte_pmd_mlx5sig_error error;

		assert_int_equal(trial->op->status, SUCCESS);
		assert_memory_equal(memory + i * size,
				    model_output(&trial->job, trial->source, &error), size);
	}
}

static void
bad_remote_ops_are_refused_and_leave_the_connection_alone(void **state __rte_unused)
{
	struct trial *trial;
	struct rte_crypto_op *op;

	open_both("");
	trial = TRIAL(own, PROTECT_JOB, .len = 1024);
	op = trial_op(trial);
	assert_int_equal(run(own, op, RTE_PMD_MLX5SIG_ACTION_LOCAL), INVALID_ARGS);
	assert_logged("local", "connected");
	op_sig(op)->remote.address = UINT64_MAX - 1038;
	assert_int_equal(run(own, op, WRITE), INVALID_ARGS);
	assert_logged("wrap");
	op_sig(op)->remote = (struct rte_pmd_mlx5sig_remote){ .length = 1039 };
	assert_int_equal(run(own, op, WRITE), INVALID_ARGS);
	assert_int_equal(run(own, op, INVALIDATE), INVALID_ARGS);
	assert_int_equal(run(own, op, INVALIDATE + 1), INVALID_ARGS);
	trial_check_untouched(trial, INVALID_ARGS);
	op = trial_op(TRIAL(own,
			    .conf = { .block_size = 512, .dst = { T10DIF, .flags = SEPARATE } },
			    .len = 512));
	assert_int_equal(run(own, op, WRITE), INVALID_ARGS);
	run_trial(TRIAL(own, PROTECT_JOB, .len = 1024), WRITE);

	assert_int_equal(rte_pmd_mlx5sig_qp_disconnect(own->id, 0), 0);
	assert_int_equal(run(own, trial->op, WRITE), INVALID_ARGS);
	assert_int_equal(run(own, trial->op, BIND_SOURCE), INVALID_ARGS);
	RUN(own, PROTECT_JOB, .len = 1024);
}

static void
as_many_keys_as_reserved_are_bound_at_once(void **state __rte_unused)
{
	struct rte_crypto_op *ops[KEYS + 1];

	open_both("");
	FOR_EACH(op, ops) {
		*op = plain_op(own_plain, chain_new(random_bytes(64), 64, NULL), 0, 64);
		op_sig(*op)->action = BIND_SOURCE;
	}
	run_all(own, ops, RTE_DIM(ops));
	assert_int_equal(ops[KEYS]->status, INVALID_ARGS);
	assert_logged("all 80 keys");
	for (size_t i = 0; i < KEYS; i++) {
		uint8_t *copy = scratch_alloc(64);
		struct rte_crypto_op *far = plain_op(peer_plain, chain_over(copy, 64), 0, 64);

		op_sig(far)->remote = op_sig(ops[i])->remote;
		assert_int_equal(run(peer, far, READ), SUCCESS);
		assert_memory_equal(copy, chain_bytes(ops[i]->sym->m_src, 64), 64);
		assert_int_equal(run(own, ops[i], INVALIDATE), SUCCESS);
	}
	assert_int_equal(run(own, ops[KEYS], BIND_SOURCE), SUCCESS);
}

static void
key_gives_only_what_was_asked_and_a_refusal_loses_the_connection(void **state __rte_unused)
{
	enum {
		OUTSIDE,
		WRONG_RIGHT,
		TOO_LATE,
		OLD_CONNECTION,
		ABUSES
	};
	uint8_t *memory = scratch_alloc(128);
	uint32_t first_key = 0;

	open_both("");
	rte_cryptodev_callback_register(own->id, RTE_CRYPTODEV_EVENT_ERROR, count_event, NULL);
	events = 0;
	for (unsigned int abuse = OUTSIDE; abuse < ABUSES; abuse++) {
		struct rte_crypto_op *far = plain_op(peer_plain, chain_over(memory, 128), 0, 64);
		struct rte_crypto_op *op =
			plain_op(own_plain, chain_new(filled(7, 64), 64, NULL), 0, 64);
		struct trial *local = TRIAL(own, PROTECT_JOB, .len = 512);
		struct rte_crypto_op *local_op = trial_op(local);

		assert_int_equal(
			run(peer, far, abuse == WRONG_RIGHT ? BIND_SOURCE : BIND_DESTINATION),
			SUCCESS);
		op_sig(op)->remote = op_sig(far)->remote;
		op_sig(op)->remote.address += abuse == OUTSIDE;
		if (abuse == OUTSIDE)
			first_key = op_sig(far)->remote.key;
		if (abuse == OLD_CONNECTION)
			op_sig(op)->remote.key = first_key;
		if (abuse == TOO_LATE)
			assert_int_equal(run(peer, far, INVALIDATE), SUCCESS);
		assert_int_equal(run(own, op, WRITE), OP_ERROR);
		assert_memory_equal(memory, filled(0, 128), 128);
		assert_int_equal(events, abuse + 1);
		assert_int_equal(rte_pmd_mlx5sig_qp_state_get(own->id, 0), RTE_PMD_MLX5SIG_QP_LOST);
		assert_int_equal(run(own, op, WRITE), OP_ERROR);
		assert_true(ops_pump(own, 1, &local_op, 1));
		trial_check(local);

		assert_int_equal(rte_pmd_mlx5sig_qp_disconnect(peer->id, 0), 0);
		connect_both();
		run_trial(TRIAL(own, PROTECT_JOB, .len = 2048), WRITE);
	}
	rte_cryptodev_callback_unregister(own->id, RTE_CRYPTODEV_EVENT_ERROR, count_event, NULL);
}

static void
silent_peer_is_lost_and_traffic_resumes_after_a_new_connection(void **state __rte_unused)
{
	struct rte_pmd_mlx5sig_connection near = { .ack_timeout = 8, .retry_count = 1 };
	struct batch batch;

	open_both("");
	assert_int_equal(rte_pmd_mlx5sig_qp_disconnect(own->id, 0), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_disconnect(peer->id, 0), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_address_get(own->id, 0, &near.own), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_address_get(peer->id, 0, &near.peer), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_connect(own->id, 0, &near), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_connect(own->id, 0, &near), -EISCONN);
	batch = BATCH(own, 70, PROTECT_JOB, .len = 512);
	for (size_t i = 0; i < batch.count; i++)
		op_sig(trial_op(batch.trials[i]))->action = WRITE;
	run_all(own, batch_ops(batch), batch.count);
	for (size_t i = 0; i < batch.count; i++)
		trial_check_untouched(batch.trials[i], OP_ERROR);
	connect_both();
	run_trial(TRIAL(own, RECOVER_JOB, .len = 2048), READ);
}

/* A queue pair's own mkeys still map the buffers of its past ops. */
static void
peer_cannot_guess_the_mkey_of_a_local_op(void **state __rte_unused)
{
	uint8_t *loot = scratch_alloc(512);
	struct rte_crypto_op *local_op, *far;
	uint32_t key;
	const char *line;

	open_both("");
	local_op = trial_op(TRIAL(own, .conf.tweak_step = 1, .len = 512));
	assert_int_equal(rte_pmd_mlx5sig_trace_set(own->name, true), 0);
	assert_true(ops_pump(own, 1, &local_op, 1));
	assert_int_equal(rte_pmd_mlx5sig_trace_set(own->name, false), 0);
	line = strstr(log_text(), "rkey=");
	assert_non_null(line);
	key = strtoul(line + strlen("rkey="), NULL, 16);
	far = plain_op(peer_plain, chain_over(loot, 512), 0, 512);
	op_sig(far)->remote.key = key;
	assert_int_equal(run(peer, far, READ), OP_ERROR);
	assert_memory_equal(loot, filled(0, 512), 512);
}

/* A key for any QP of the PD. Its check is then read from its PSV. */
static void
shared_key_reports_the_block_and_the_field(void **state __rte_unused)
{
	struct trial *trial;
	struct rte_crypto_op *op, *far;

	open_both("");
	trial = TRIAL(own, RECOVER_JOB, .len = 4096);
	trial->source[5 * 520 + 519] ^= 1;
	op = trial_op(trial);
	op_sig(op)->remote.flags = RTE_PMD_MLX5SIG_KEY_SHARED_REMOTE;
	assert_int_equal(run(own, op, BIND_DESTINATION), SUCCESS);
	far = plain_op(peer_plain, trial->src.chain, 0, 8 * 520);
	op_sig(far)->remote.key = op_sig(op)->remote.key;
	assert_int_equal(run(peer, far, WRITE), SUCCESS);
	assert_int_equal(run(own, op, INVALIDATE), AUTH_FAILED);
	assert_int_equal(op_sig(op)->error.block, 5);
	assert_int_equal(op_sig(op)->error.field, RTE_PMD_MLX5SIG_FIELD_REF_TAG);
	assert_int_equal(device_counters(own).signature_errors, 0);
}

static const struct CMUnitTest tests[] = {
	TEST(random_jobs_match_the_model_with_every_action),
	TEST(burst_of_writes_fills_the_peers_buffer),
	TEST(bad_remote_ops_are_refused_and_leave_the_connection_alone),
	TEST(as_many_keys_as_reserved_are_bound_at_once),
	TEST(key_gives_only_what_was_asked_and_a_refusal_loses_the_connection),
	TEST(silent_peer_is_lost_and_traffic_resumes_after_a_new_connection),
	TEST(peer_cannot_guess_the_mkey_of_a_local_op),
	TEST(shared_key_reports_the_block_and_the_field),
};

TEST_MAIN(tests)
