/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Ops that write to a peer, read from it, or bind a key for it. The peer is a second device that
 * moves plain bytes, so each job must give what the model gives for a local op.
 */

#include <time.h>
#include <unistd.h>

#include <cryptodev_pmd.h>
#include <rte_bus_vdev.h>

#include "queue/queue.h"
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
open_end(const char *args, unsigned int host, uint32_t keys)
{
	const unsigned int pid = getpid();
	struct device *dev =
		device_probe(harness_owns_adapters() ?
				     text("%s%saddr=127.%u.%u.%u", args, *args != '\0' ? "," : "",
					  64 + pid / 256 % 64, pid % 256, host) :
				     args);

	assert_non_null(dev);
	assert_int_equal(device_start(dev, 2, 128), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_reserve_keys(dev->id, 0, keys), 0);
	return dev;
}

static void
open_with_keys(const char *args, uint32_t keys)
{
	const struct job plain = { .conf.tweak_step = 1 };

	own = open_end(args, 1, keys);
	peer = open_end("", 2, keys);
	own_plain = job_session(own, &plain);
	peer_plain = job_session(peer, &plain);
	connect_both();
	log_clear();
}

static void
open_both(const char *args)
{
	open_with_keys(args, KEYS);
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

/* With a 16-byte field or more metadata. Only some of these go through one mkey. */
static void
widen(struct rte_pmd_mlx5sig_format *format)
{
	static const uint8_t kinds[] = { T10DIF, T10DIF, NVME32, NVME64 };

	format->kind = kinds[random_below(RTE_DIM(kinds))];
	format->metadata_size = one_in(2) ? 16 : 64;
	format->flags |= one_in(2) ? FIELD_FIRST : 0;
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
	if (job.conf.src.kind != 0 && one_in(3))
		widen(&job.conf.src);
	if (job.conf.dst.kind != 0 && one_in(3))
		widen(&job.conf.dst);
	if (sends && job.conf.dst.metadata_size != 0)
		job.dst_before = scratch_alloc(model_shape(&job, &job.conf.dst).len);
	if (form == 7 && job.cipher != NO_CIPHER && one_in(3)) {
		job.conf.block_size = 0;
		job.unit = block + 8;
		job.len = job.len / block * job.unit;
	} else if (form == 7) {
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
		/* So each bind gets the mkeys and PSVs that earlier ones left. */
		open_with_keys(adapter->args, 1);
		for (unsigned int round = 0; round < 240; round++) {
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

static void
block_that_is_corrupted_on_the_wire_fails_its_check(void **state __rte_unused)
{
	struct rte_crypto_op *op, *far;
	struct trial *trial;

	open_both("");
	trial = TRIAL(own, RECOVER_JOB, .len = 2048);
	op = trial_op(trial);
	far = plain_op(peer_plain, trial->src.chain, 0,
		       model_shape(&trial->job, &trial->job.conf.src).len);
	assert_int_equal(run(peer, far, BIND_SOURCE), SUCCESS);
	op->sym->m_src = NULL;
	op_sig(op)->remote = op_sig(far)->remote;
	device_inject(own, RTE_PMD_MLX5SIG_FAULT_CORRUPTION, 1, 0);
	assert_int_equal(run(own, op, READ), AUTH_FAILED);
	run_trial(TRIAL(own, RECOVER_JOB, .len = 2048), READ);
}

/* Every op of a burst must fail, and leave the peer's memory alone. */
static void
write_amid(enum rte_pmd_mlx5sig_fault fault)
{
	uint8_t *memory = scratch_alloc(64);
	struct rte_crypto_op *ops[8], *far = plain_op(peer_plain, chain_over(memory, 64), 0, 64);

	assert_int_equal(run(peer, far, BIND_DESTINATION), SUCCESS);
	FOR_EACH(op, ops) {
		*op = plain_op(own_plain, chain_new(filled(7, 64), 64, NULL), 0, 64);
		op_sig(*op)->action = WRITE;
		op_sig(*op)->remote = op_sig(far)->remote;
	}
	device_inject(own, fault, 1, 0);
	run_all(own, ops, RTE_DIM(ops));
	FOR_EACH(op, ops)
		assert_int_equal((*op)->status, OP_ERROR);
	assert_memory_equal(memory, filled(0, 64), 64);
}

static void
writes_fail_while_the_port_is_down_and_after_a_removal(void **state __rte_unused)
{
	struct rte_pmd_mlx5sig_connection near = { .ack_timeout = 8, .retry_count = 1 };

	open_both("");
	assert_int_equal(rte_pmd_mlx5sig_qp_disconnect(own->id, 0), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_address_get(own->id, 0, &near.own), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_address_get(peer->id, 0, &near.peer), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_connect(own->id, 0, &near), 0);
	write_amid(RTE_PMD_MLX5SIG_FAULT_PORT_DOWN);

	device_inject(own, RTE_PMD_MLX5SIG_FAULT_PORT_DOWN, 0, 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_disconnect(peer->id, 0), 0);
	connect_both();
	run_trial(TRIAL(own, RECOVER_JOB, .len = 2048), READ);
	write_amid(RTE_PMD_MLX5SIG_FAULT_REMOVAL);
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

/* As a target does that has less room than the request, or must fetch a part again. */
static void
peer_may_use_a_key_in_parts_and_in_any_order(void **state __rte_unused)
{
	static const unsigned int order[] = { 2, 0, 3, 0, 1 };
	const uint32_t part = 2 * 520;

	open_both("");
	for (unsigned int sends = 0; sends < 2; sends++) {
		struct trial *trial = sends ? TRIAL(own, PROTECT_JOB, .len = 4096) :
					      TRIAL(own, RECOVER_JOB, .len = 4096);
		struct rte_crypto_op *op = trial_op(trial);
		uint64_t produced;

		assert_int_equal(run(own, op, sends ? BIND_SOURCE : BIND_DESTINATION), SUCCESS);
		produced = op_sig(op)->produced;
		FOR_EACH(nth, order) {
			struct rte_crypto_op *far =
				plain_op(peer_plain, sends ? trial->dst.chain : trial->src.chain,
					 *nth * part, part);

			op_sig(far)->remote = op_sig(op)->remote;
			op_sig(far)->remote.address += (uint64_t)*nth * part;
			assert_int_equal(run(peer, far, sends ? READ : WRITE), SUCCESS);
		}
		run(own, op, INVALIDATE);
		op_sig(op)->produced = produced;
		trial_check(trial);
	}
}

static void
part_of_a_block_is_refused(void **state __rte_unused)
{
	struct rte_crypto_op *op, *far;
	struct trial *trial;

	open_both("");
	trial = TRIAL(own, RECOVER_JOB, .len = 1024);
	op = trial_op(trial);
	assert_int_equal(run(own, op, BIND_DESTINATION), SUCCESS);
	far = plain_op(peer_plain, trial->src.chain, 0, 1024);
	op_sig(far)->remote = op_sig(op)->remote;
	assert_int_equal(run(peer, far, WRITE), OP_ERROR);
	run(own, op, INVALIDATE);
	trial_check_untouched(trial, OP_ERROR);
	assert_int_equal(rte_pmd_mlx5sig_qp_state_get(own->id, 0), RTE_PMD_MLX5SIG_QP_LOST);
}

static void
second_read_of_a_key_gives_the_same_message_crc(void **state __rte_unused)
{
	struct rte_crypto_op *op, *far;
	struct trial *trial;
	uint64_t produced;

	open_both("");
	harness_skip_if_card_lacks(!(device_signatures(own) & RTE_BIT32(MESSAGE_CRC)),
				   "message CRCs");
	trial = TRIAL(own, .conf = { .dst = { MESSAGE_CRC }, .tweak_step = 1 }, .len = 40000);
	op = trial_op(trial);
	assert_int_equal(run(own, op, BIND_SOURCE), SUCCESS);
	produced = op_sig(op)->produced;
	far = plain_op(peer_plain, trial->dst.chain, 0, produced);
	op_sig(far)->remote = op_sig(op)->remote;
	assert_int_equal(run(peer, far, READ), SUCCESS);
	assert_int_equal(run(peer, far, READ), SUCCESS);
	run(own, op, INVALIDATE);
	op_sig(op)->produced = produced;
	trial_check(trial);
}

/* Or a slow link would look like a silent one to timeout_ms. */
static void
long_writes_of_one_burst_complete_one_by_one(void **state __rte_unused)
{
	const uint32_t size = 1 << 20;
	struct rte_crypto_op *ops[8], *done[RTE_DIM(ops)], *far;
	const time_t deadline = time(NULL) + 60;
	uint16_t count = 0;

	harness_need_own_adapters("move the network step by step");
	open_both("");
	far = plain_op(peer_plain, chain_new(filled(0, size), size, NULL), 0, size);
	assert_int_equal(run(peer, far, BIND_DESTINATION), SUCCESS);
	FOR_EACH(op, ops) {
		*op = plain_op(own_plain, chain_new(filled(7, size), size, NULL), 0, size);
		op_sig(*op)->action = WRITE;
		op_sig(*op)->remote = op_sig(far)->remote;
	}
	ops_enqueue(own, ops, RTE_DIM(ops));
	while (count == 0) {
		assert_true(time(NULL) < deadline);
		rte_cryptodev_dequeue_burst(peer->id, 0, done, 1);
		count = rte_cryptodev_dequeue_burst(own->id, 0, done, RTE_DIM(done));
	}
	assert_int_equal(done[0]->status, SUCCESS);
	assert_in_range(count, 1, RTE_DIM(ops) - 1);
}

/* Op numbers have 32 bits, which a busy queue pair uses up in minutes. */
static void
key_holds_its_region_however_many_ops_pass(void **state __rte_unused)
{
	const size_t page = sysconf(_SC_PAGESIZE);
	uint8_t *other = RTE_PTR_ALIGN_CEIL(scratch_alloc(2 * page), page);
	struct rte_crypto_op *bound, *op;
	struct mlx5sig_queue *queue;

	open_both("mr_ext_memseg_en=1");
	queue = rte_cryptodev_pmd_get_dev(own->id)->data->queue_pairs[0];
	bound = plain_op(own_plain, chain_new(filled(7, 64), 64, NULL), 0, 64);
	op = plain_op(own_plain, chain_over(other, 64), 0, 64);
	assert_int_equal(run(own, bound, BIND_SOURCE), SUCCESS);
	for (unsigned int round = 0; round < 10; round++) {
		const uint32_t holds = queue->cache.holds;

		queue->op_head = queue->op_done = queue->op_posted = queue->op_tail =
			queue->op_accepted += RTE_BIT32(29);
		/* This makes the queue drop what it has cached. */
		assert_int_equal(rte_pmd_mlx5sig_memory_register(other, page), 0);
		assert_int_equal(rte_pmd_mlx5sig_memory_unregister(other, page), 0);
		assert_int_equal(run(own, op, BIND_SOURCE), SUCCESS);
		assert_int_equal(run(own, op, INVALIDATE), SUCCESS);
		assert_int_equal(queue->cache.holds, holds + 1);
	}
	assert_int_equal(run(own, bound, INVALIDATE), SUCCESS);
	assert_int_equal(rte_pmd_mlx5sig_memory_unregister(other, page), 0);
	assert_int_equal(run(own, op, BIND_SOURCE), SUCCESS);
	assert_int_equal(queue->cache.holds, 2);
}

static void
stopping_the_device_kills_its_keys(void **state __rte_unused)
{
	uint8_t *memory = scratch_alloc(64);
	struct rte_crypto_op *op, *far;

	open_both("");
	op = plain_op(own_plain, chain_over(memory, 64), 0, 64);
	far = plain_op(peer_plain, chain_new(filled(7, 64), 64, NULL), 0, 64);
	assert_int_equal(run(own, op, BIND_DESTINATION), SUCCESS);
	rte_cryptodev_stop(own->id);
	assert_int_equal(rte_cryptodev_start(own->id), 0);
	assert_int_equal(run(own, op, INVALIDATE), INVALID_ARGS);
	run_trial(TRIAL(own, PROTECT_JOB, .len = 1024), BIND_SOURCE);
	op_sig(far)->remote = op_sig(op)->remote;
	assert_int_equal(run(peer, far, WRITE), OP_ERROR);
	assert_memory_equal(memory, filled(0, 64), 64);
}

/* Its peer is in the middle of a read, and its own write is in flight. */
static void
device_can_go_with_keys_bound_and_ops_in_flight(void **state __rte_unused)
{
	const uint32_t size = 1 << 20, on_wire = size / 512 * 520;

	FOR_EACH(mode, every_exec_mode) {
		struct rte_crypto_op *bound, *write, *far, *done;
		const time_t deadline = time(NULL) + 60;

		open_both(*mode);
		bound = trial_op(TRIAL(own, PROTECT_JOB, .len = size));
		write = trial_op(TRIAL(own, PROTECT_JOB, .len = size));
		far = plain_op(peer_plain, chain_new(filled(0, on_wire), on_wire, NULL), 0,
			       on_wire);
		assert_int_equal(run(own, bound, BIND_SOURCE), SUCCESS);
		assert_int_equal(run(peer, far, BIND_DESTINATION), SUCCESS);
		op_sig(write)->action = WRITE;
		op_sig(write)->remote = op_sig(far)->remote;
		op_sig(far)->action = READ;
		op_sig(far)->remote = op_sig(bound)->remote;
		ops_enqueue(peer, &far, 1);
		ops_enqueue(own, &write, 1);
		rte_cryptodev_dequeue_burst(own->id, 0, &done, 1);
		sessions_free(own);
		assert_int_equal(rte_vdev_uninit(own->name), 0);
		own->exists = false;
		rte_mempool_free(own->session_pool);
		assert_int_equal(rte_pmd_mlx5sig_qp_disconnect(peer->id, 0), 0);
		while (rte_cryptodev_dequeue_burst(peer->id, 0, &done, 1) == 0)
			assert_true(time(NULL) < deadline);
		assert_ptr_equal(done, far);
		device_remove(peer);
	}
}

static const struct CMUnitTest tests[] = {
	TEST(random_jobs_match_the_model_with_every_action),
	TEST(burst_of_writes_fills_the_peers_buffer),
	TEST(bad_remote_ops_are_refused_and_leave_the_connection_alone),
	TEST(as_many_keys_as_reserved_are_bound_at_once),
	TEST(key_gives_only_what_was_asked_and_a_refusal_loses_the_connection),
	TEST(silent_peer_is_lost_and_traffic_resumes_after_a_new_connection),
	TEST(block_that_is_corrupted_on_the_wire_fails_its_check),
	TEST(writes_fail_while_the_port_is_down_and_after_a_removal),
	TEST(peer_cannot_guess_the_mkey_of_a_local_op),
	TEST(shared_key_reports_the_block_and_the_field),
	TEST(peer_may_use_a_key_in_parts_and_in_any_order),
	TEST(part_of_a_block_is_refused),
	TEST(second_read_of_a_key_gives_the_same_message_crc),
	TEST(long_writes_of_one_burst_complete_one_by_one),
	TEST(key_holds_its_region_however_many_ops_pass),
	TEST(stopping_the_device_kills_its_keys),
	TEST(device_can_go_with_keys_bound_and_ops_in_flight),
};

TEST_MAIN(tests)
