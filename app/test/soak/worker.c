/* SPDX-License-Identifier: BSD-3-Clause */

/* One thread's traffic: bursts of ops, each checked, between changes and injected faults. */

#include <inttypes.h>
#include <sched.h>
#include <sys/mman.h>
#include <zlib.h>

#include "soak.h"

#define UNWRITTEN 0xa5
#define CANARY_BYTES 8
/* Once in so many bursts: */
#define COMPRESS_ODDS 64
#define SESSION_ODDS 16
#define FAULT_ODDS 256
#define ARENA_ODDS 512
#define STALL_ODDS 64 /* of the faults, since each costs a time-out */
#define MAX_REFUSALS 100

/* Memory that ops use. It is unmapped and mapped anew again and again. */
struct arena {
	uint8_t src[WORKLOADS][SAMPLES][MAX_BYTES];
	uint8_t dst[BURST][MAX_BYTES];
	uint8_t tags[BURST][TAG_SIZE];
};

struct slot {
	union {
		uint8_t crypto[PRIVATE_OFFSET + sizeof(struct private_area)];
		struct rte_comp_op comp;
	} op;
	struct rte_mbuf src[2];
	struct rte_mbuf dst[2];
	unsigned int workload;
	const struct sample *sample;
	uint8_t *output;
	bool is_in_place;
};

static uint32_t
pick(struct worker *worker, uint32_t limit)
{
	return ref_random_below(&worker->seed, limit);
}

uint64_t
tally_good(const struct tally *tally)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < WORKLOADS; i++)
		sum += tally->good[i];
	return sum;
}

/* A cut of 0 makes one segment. */
static void
point(struct rte_mbuf chain[2], uint8_t *bytes, uint32_t len, uint32_t cut)
{
	chain[0].buf_addr = bytes;
	chain[0].buf_len = chain[0].data_len = cut != 0 ? cut : len;
	chain[0].pkt_len = len;
	chain[0].nb_segs = 1 + (cut != 0);
	chain[0].next = cut != 0 ? &chain[1] : NULL;
	chain[1].buf_addr = bytes + cut;
	chain[1].buf_len = chain[1].data_len = len - cut;
}

static void
fill_crypto_op(const struct worker *worker, struct slot *slot, uint8_t *tag)
{
	struct rte_crypto_op *op = (struct rte_crypto_op *)&slot->op;
	struct private_area *area = (struct private_area *)(slot->op.crypto + PRIVATE_OFFSET);
	const struct sample *sample = slot->sample;
	const struct rte_pmd_mlx5sig_side tags = { .ref_tag = sample->ref_tag, .app_tag = APP_TAG };

	__rte_crypto_op_reset(op, RTE_CRYPTO_OP_TYPE_SYMMETRIC);
	op->mempool = NULL;
	rte_crypto_op_attach_sym_session(op, worker->sessions[slot->workload]);
	op->sym->m_src = slot->src;
	op->sym->m_dst = slot->dst;
	if (slot->is_in_place) {
		memcpy(slot->output, sample->src, sample->src_len);
		op->sym->m_src = slot->dst;
		op->sym->m_dst = NULL;
	}
	memcpy(area->iv, sample->iv, sizeof(area->iv));
	area->sig = (struct rte_pmd_mlx5sig_op){ tags, tags };
	if (workloads[slot->workload].cipher != GCM) {
		op->sym->cipher.data.length = sample->src_len;
		return;
	}
	op->sym->aead.data.length = sample->src_len;
	op->sym->aead.digest.data = memcpy(
		tag, workloads[slot->workload].decrypts ? sample->tag : sample->iv, TAG_SIZE);
}

static void
fill(struct worker *worker, struct slot *slot, unsigned int position, bool cuts)
{
	const unsigned int number = pick(worker, SAMPLES);
	const struct sample *sample = &samples[slot->workload][number];
	const uint32_t room =
		slot->workload == DEFLATE ? MAX_BYTES - CANARY_BYTES : sample->expected_len;
	const bool is_compress = slot->workload >= CRYPTO_WORKLOADS;

	slot->sample = sample;
	slot->is_in_place = !is_compress && room == sample->src_len && pick(worker, 2) == 0;
	slot->output = memset(worker->arena->dst[position], UNWRITTEN, room + CANARY_BYTES);
	point(slot->src, worker->arena->src[slot->workload][number], sample->src_len,
	      cuts ? pick(worker, sample->src_len) : 0);
	point(slot->dst, slot->output, room, cuts ? pick(worker, room) : 0);
	if (is_compress)
		slot->op.comp =
			(struct rte_comp_op){ .private_xform = worker->sessions[slot->workload],
					      .m_src = slot->src,
					      .m_dst = slot->dst,
					      .src.length = sample->src_len,
					      .flush_flag = RTE_COMP_FLUSH_FINAL,
					      .status = RTE_COMP_OP_STATUS_NOT_PROCESSED };
	else
		fill_crypto_op(worker, slot, worker->arena->tags[position]);
}

static bool
is_expected(const struct sample *sample, const uint8_t *bytes, size_t len)
{
	return len == sample->expected_len && memcmp(bytes, sample->expected, len) == 0;
}

static bool
inflates_to_expected(const struct sample *sample, uint8_t *bytes, size_t len)
{
	uint8_t text[MAX_BYTES];
	z_stream stream = {
		.next_in = bytes, .avail_in = len, .next_out = text, .avail_out = sizeof(text)
	};
	const bool is_whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
			      inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_in == 0;

	inflateEnd(&stream);
	return is_whole && is_expected(sample, text, stream.total_out);
}

static bool
is_right_compress_op(const struct slot *slot)
{
	const struct rte_comp_op *op = &slot->op.comp;

	return op->status == RTE_COMP_OP_STATUS_SUCCESS && op->output_chksum == slot->sample->crc &&
	       (slot->workload == DEFLATE ?
			inflates_to_expected(slot->sample, slot->output, op->produced) :
			is_expected(slot->sample, slot->output, op->produced));
}

static bool
is_right_crypto_op(const struct slot *slot)
{
	const struct rte_crypto_op *op = (const struct rte_crypto_op *)&slot->op;
	const struct private_area *area =
		(const struct private_area *)(slot->op.crypto + PRIVATE_OFFSET);
	const struct sample *sample = slot->sample;

	if (sample->is_bad && workloads[slot->workload].cipher == GCM)
		return op->status == RTE_CRYPTO_OP_STATUS_AUTH_FAILED;
	if (sample->is_bad && (area->sig.error.field != RTE_PMD_MLX5SIG_FIELD_REF_TAG ||
			       area->sig.error.computed != sample->ref_tag + 1))
		return false;
	if (workloads[slot->workload].cipher == GCM &&
	    memcmp(op->sym->aead.digest.data, sample->tag, TAG_SIZE) != 0)
		return false;
	return op->status == (sample->is_bad ? RTE_CRYPTO_OP_STATUS_AUTH_FAILED :
					       RTE_CRYPTO_OP_STATUS_SUCCESS) &&
	       is_expected(sample, slot->output, sample->expected_len);
}

static void
check(struct worker *worker, const struct slot *slot)
{
	const bool is_compress = slot->workload >= CRYPTO_WORKLOADS;
	const unsigned int status = is_compress ? slot->op.comp.status :
						  ((const struct rte_crypto_op *)&slot->op)->status;
	const char *name = workloads[slot->workload].name;

	for (size_t i = 0; i < CANARY_BYTES; i++)
		REQUIRE(slot->output[slot->dst->pkt_len + i] == UNWRITTEN, "%s wrote past its room",
			name);
	if (status == (is_compress ? RTE_COMP_OP_STATUS_ERROR : RTE_CRYPTO_OP_STATUS_ERROR)) {
		worker->tally.failed++;
		return;
	}
	REQUIRE(is_compress ? is_right_compress_op(slot) : is_right_crypto_op(slot),
		"%s of sample %td, with status %u, is wrong after %" PRIu64 " good ops", name,
		slot->sample - samples[slot->workload], status, tally_good(&worker->tally));
	worker->tally.good[slot->workload]++;
}

static void
pump(uint16_t queue, bool is_compress, void **ops, unsigned int count)
{
	void *done[BURST];

	for (unsigned int sent = 0, back = 0; back < count;) {
		if (is_compress) {
			sent += rte_compressdev_enqueue_burst(DEV, queue, (void *)(ops + sent),
							      count - sent);
			back += rte_compressdev_dequeue_burst(DEV, queue, (void *)(done + back),
							      BURST - back);
		} else {
			sent += rte_cryptodev_enqueue_burst(DEV, queue, (void *)(ops + sent),
							    count - sent);
			back += rte_cryptodev_dequeue_burst(DEV, queue, (void *)(done + back),
							    BURST - back);
		}
		REQUIRE(back <= sent, "more ops came back than were sent");
		/* With exec=thread the adapter may be waiting for this very CPU. */
		if (back < count)
			sched_yield();
	}
	REQUIRE(memcmp(done, ops, count * sizeof(*ops)) == 0, "ops came back out of turn");
}

/* Half of the bursts are of one kind, whose groups the adapter repeats. */
static void
run_burst(struct worker *worker, struct slot slots[BURST])
{
	const bool is_compress = pick(worker, COMPRESS_ODDS) == 0, is_mixed = pick(worker, 2) == 0;
	const unsigned int count = pick(worker, 4) == 0 ? 1 + pick(worker, BURST) : BURST;
	void *ops[BURST];

	for (unsigned int i = 0; i < count; i++) {
		if (i > 0 && !is_mixed)
			slots[i].workload = slots[0].workload;
		else
			slots[i].workload = is_compress ? DEFLATE + pick(worker, 2) :
							  pick(worker, CRYPTO_WORKLOADS);
		fill(worker, &slots[i], i, is_mixed && pick(worker, 4) == 0);
		ops[i] = &slots[i].op;
	}
	pump(worker->queue, is_compress, ops, count);
	for (unsigned int i = 0; i < count; i++)
		check(worker, &slots[i]);
}

static void
renew_session(struct worker *worker, unsigned int workload)
{
	unsigned int refusals = 0;

	workload_close(workload, worker->sessions[workload]);
	while ((worker->sessions[workload] = workload_open(workload, worker->session_pool)) == NULL)
		REQUIRE(++refusals < MAX_REFUSALS, "%s: no session", workloads[workload].name);
	worker->tally.sessions++;
}

static void
drop_arena(struct worker *worker)
{
	for (size_t i = 0; i < WORKLOADS; i++)
		for (size_t j = 0; j < SAMPLES; j++)
			REQUIRE(memcmp(worker->arena->src[i][j], samples[i][j].src, MAX_BYTES) == 0,
				"a source of %s has changed", workloads[i].name);
	rte_pmd_mlx5sig_memory_unregister(worker->arena, sizeof(*worker->arena));
	munmap(worker->arena, sizeof(*worker->arena));
}

/* What is not registered here, ops register page by page. */
static void
map_arena(struct worker *worker)
{
	worker->arena = mmap(NULL, sizeof(*worker->arena), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(worker->arena != MAP_FAILED, "no memory");
	for (size_t i = 0; i < WORKLOADS; i++)
		for (size_t j = 0; j < SAMPLES; j++)
			memcpy(worker->arena->src[i][j], samples[i][j].src, MAX_BYTES);
	if (pick(worker, 4) != 0)
		rte_pmd_mlx5sig_memory_register(worker->arena, sizeof(*worker->arena));
	worker->tally.regions++;
}

/* It may fire in either thread. */
static void
inject_fault(struct worker *worker)
{
	const enum rte_pmd_mlx5sig_fault fault =
		pick(worker, STALL_ODDS) == 0 ? (pick(worker, 2) ? RTE_PMD_MLX5SIG_FAULT_STALL :
								   RTE_PMD_MLX5SIG_FAULT_DOORBELL) :
						pick(worker, RTE_PMD_MLX5SIG_FAULT_STALL);
	const char *name = pick(worker, 4) == 0 ? COMPRESS_NAME : CRYPTO_NAME;

	REQUIRE(rte_pmd_mlx5sig_fault_inject(name, fault, 1 + pick(worker, 8), 0) == 0,
		"%s takes no fault", name);
	if (pick(worker, 4) != 0)
		REQUIRE(rte_pmd_mlx5sig_fault_inject(name, RTE_PMD_MLX5SIG_FAULT_LATE_ERROR, 1,
						     1) == 0,
			"%s reports no error late", name);
	worker->tally.faults++;
}

/* softhca takes a slow path while any kind of fault is armed, even one that has struck. */
static void
disarm_faults(void)
{
	for (unsigned int fault = 0; fault <= RTE_PMD_MLX5SIG_FAULT_LATE_ERROR; fault++)
		rte_pmd_mlx5sig_fault_inject(CRYPTO_NAME, fault, 0, 0);
}

void *
worker_run(void *argument)
{
	struct worker *worker = argument;
	struct slot slots[BURST] = { 0 };

	map_arena(worker);
	for (unsigned int i = 0; i < WORKLOADS; i++)
		renew_session(worker, i);
	while (tally_good(&worker->tally) < worker->goal) {
		run_burst(worker, slots);
		REQUIRE(worker->tally.failed <=
				tally_good(&worker->tally) + (uint64_t)MAX_REFUSALS * BURST,
			"most ops fail");
		if (pick(worker, SESSION_ODDS) == 0)
			renew_session(worker, pick(worker, WORKLOADS));
		if (pick(worker, FAULT_ODDS) == 0)
			inject_fault(worker);
		if (pick(worker, FAULT_ODDS / 2) == 0)
			disarm_faults();
		if (pick(worker, ARENA_ODDS) == 0) {
			drop_arena(worker);
			map_arena(worker);
		}
	}
	for (unsigned int i = 0; i < WORKLOADS; i++)
		workload_close(i, worker->sessions[i]);
	memset(worker->sessions, 0, sizeof(worker->sessions));
	drop_arena(worker);
	return NULL;
}
