/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Given the calls that were made to libmlx5, our builders write the WQEs that it wrote. What the
 * library decides by itself (masks, fences, the default copy mask) is decided here by its rules.
 */

#include "reference.h"
#include "vectors.h"
#include "wqe/bsf.h"
#include "wqe/send.h"

#define RING_SIZE (64 * PRM_WQEBB_SIZE)
#define GUARD_SIZE (PRM_MAX_WQEBBS * PRM_WQEBB_SIZE)
#define STALE 0xee
#define MAX_SGES 16

struct replay {
	const json_t *vector;
	const json_t *inputs;
	const json_t *mkey;
	const json_t *cipher; /* the last one set, which libmlx5 sends again */
	struct mlx5sig_sq sq;
	bool fence_due;
	bool armed;
	bool as_pmds;
};

static struct mlx5sig_wqe_flags
flags_of(const struct replay *replay, const json_t *op, bool is_last)
{
	struct mlx5sig_wqe_flags flags = { 0 };

	if (vector_has(op, "flags", "fence"))
		flags.fence = PRM_FENCE_SMALL_AND_READS;
	else if (replay->fence_due)
		flags.fence = PRM_FENCE_SMALL;
	if (is_last && vector_has(op, "flags", "signaled"))
		flags.cqe_mode = PRM_CQE_ALWAYS;
	return flags;
}

static uint32_t
read_sges(const json_t *list, const char *length_key, struct mlx5sig_sge *sges)
{
	assert_in_range(json_array_size(list), 0, MAX_SGES);
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *entry = json_array_get(list, i);

		sges[i] = (struct mlx5sig_sge){ vector_number(entry, "addr"),
						vector_number(entry, length_key),
						vector_number(entry, "lkey") };
	}
	return json_array_size(list);
}

static struct mlx5sig_layout
read_layout(const json_t *op, struct mlx5sig_sge *sges, uint16_t *strides)
{
	const json_t *interleaved = vector_optional(op, "interleaved");
	const json_t *entries = vector_optional(interleaved, "entries");
	struct mlx5sig_layout layout = { sges, strides };

	if (interleaved == NULL) {
		layout.count = read_sges(vector_optional(op, "list"), "length", sges);
		return layout;
	}
	layout.count = read_sges(entries, "bytes_count", sges);
	layout.cycles = vector_number(interleaved, "repeat_count");
	for (size_t i = 0; i < layout.count; i++)
		strides[i] =
			sges[i].length + vector_number(json_array_get(entries, i), "bytes_skip");
	return layout;
}

static struct mlx5sig_domain
read_domain(const json_t *given)
{
	struct mlx5sig_domain domain = { .app_mask = UINT16_MAX };

	if (given == NULL)
		return domain;
	domain.block_size = vector_number(given, "block_size");
	domain.seed_ones = vector_number(given, "seed") != 0;
	if (vector_has(given, "type", "crc32")) {
		domain.crc = PRM_FORMAT_CRC32;
	} else if (vector_has(given, "type", "crc32c")) {
		domain.crc = PRM_FORMAT_CRC32C;
	} else if (vector_has(given, "type", "crc64_xp10")) {
		domain.crc = PRM_FORMAT_CRC64;
	} else {
		domain.guard = vector_has(given, "guard", "crc") ? PRM_GUARD_CRC : PRM_GUARD_IP;
		domain.ref_counts = vector_number(given, "ref_remap");
		if (vector_number(given, "app_ref_escape"))
			domain.escape = PRM_ESCAPE_APP_REF;
		else if (vector_number(given, "app_escape"))
			domain.escape = PRM_ESCAPE_APP;
	}
	return domain;
}

static bool
domains_agree(const json_t *sig, const char *key)
{
	return json_equal(vector_optional(vector_optional(sig, "mem"), key),
			  vector_optional(vector_optional(sig, "wire"), key));
}

static uint8_t
copy_mask(const json_t *sig, const struct mlx5sig_domain *memory)
{
	if (vector_optional(sig, "copy_mask") != NULL)
		return vector_number(sig, "copy_mask");
	if (memory->crc != 0)
		return memory->crc == PRM_FORMAT_CRC64 ? 0xff : 0xf0;
	return (domains_agree(sig, "guard") && domains_agree(sig, "seed") ? 0xc0 : 0) |
	       (domains_agree(sig, "app_tag") ? 0x30 : 0) |
	       (domains_agree(sig, "ref_tag") ? 0x0f : 0);
}

static void
start_domain(struct replay *replay, const json_t *op, uint8_t *bsf, enum prm_domain which)
{
	const bool is_wire = which == PRM_DOMAIN_WIRE;
	const json_t *sig = vector_optional(op, "sig");
	const json_t *given = vector_optional(sig, is_wire ? "wire" : "mem");
	const struct mlx5sig_domain domain = read_domain(given);
	const bool is_last = is_wire || vector_optional(sig, "wire") == NULL;
	uint64_t value;
	uint32_t psv;

	if (given == NULL)
		return;
	psv = vector_number(replay->mkey, is_wire ? "wire_psv" : "mem_psv");
	value = mlx5sig_bsf_start_blocks(bsf, which, &domain, psv,
					 domain.guard ? vector_number(given, "app_tag") : 0,
					 domain.guard ? vector_number(given, "ref_tag") : 0);
	mlx5sig_wqe_set_psv(&replay->sq, flags_of(replay, op, is_last), psv, value);
}

static void
build_signature(struct replay *replay, const json_t *op, uint8_t *bsf, bool is_pair)
{
	const json_t *sig = vector_optional(op, "sig");
	struct mlx5sig_signature signature = {
		.domains[PRM_DOMAIN_WIRE] = read_domain(vector_optional(sig, "wire")),
		.domains[PRM_DOMAIN_MEMORY] = read_domain(vector_optional(sig, "mem")),
		.check_mask = sig != NULL ? vector_number(sig, "check_mask") : 0,
	};

	signature.copy_mask = copy_mask(sig, &signature.domains[PRM_DOMAIN_MEMORY]);
	mlx5sig_bsf_build_signature(bsf, &signature, is_pair);
	start_domain(replay, op, bsf, PRM_DOMAIN_MEMORY);
	start_domain(replay, op, bsf, PRM_DOMAIN_WIRE);
}

static void
build_cipher(const struct replay *replay, uint8_t *bsf, bool is_pair)
{
	const json_t *cipher = replay->cipher;
	const bool after = vector_has(cipher, "order", "signature_after_crypto_on_tx");
	enum prm_crypto_order order = after ? PRM_ORDER_MEMORY_WITH_FIELDS : PRM_ORDER_MEMORY_RAW;
	uint64_t tweak[2];

	if (vector_number(cipher, "encrypt_on_tx"))
		order = after ? PRM_ORDER_WIRE_RAW : PRM_ORDER_WIRE_WITH_FIELDS;
	mlx5sig_bsf_build_cipher(bsf, order, vector_number(cipher, "data_unit_size"),
				 vector_number(vector_optional(replay->inputs, "dek"), "index"),
				 vector_number(cipher, "keytag"), is_pair);
	ref_from_hex(vector_text(cipher, "initial_tweak"), (uint8_t *)tweak, sizeof(tweak));
	mlx5sig_bsf_set_tweak(bsf, le64toh(tweak[0]), le64toh(tweak[1]),
			      vector_has(replay->inputs, "xts_cap", "multi_block_be_tweak"));
}

static void
configure(struct replay *replay, const json_t *op)
{
	const bool signs = vector_has(replay->mkey, "flags", "block_signature");
	const bool encrypts = vector_has(replay->mkey, "flags", "crypto");
	const bool has_sig = vector_optional(op, "sig") != NULL;
	const uint32_t bsf_count = encrypts ? 1 + signs : has_sig;
	struct mlx5sig_sge sges[MAX_SGES];
	uint16_t strides[MAX_SGES];
	uint8_t *bsfs[2];
	struct mlx5sig_umr umr = {
		.mkey = vector_number(replay->mkey, "key"),
		.mask = PRM_UMR_FREE | PRM_UMR_KEY_TAG,
		.context = {
			.atomic = vector_has(op, "access", "remote_atomic"),
			.remote_write = vector_has(op, "access", "remote_write"),
			.remote_read = vector_has(op, "access", "remote_read"),
			.local_write = vector_has(op, "access", "local_write"),
			.qpn = PRM_ANY_QP,
			.key_tag = vector_number(replay->mkey, "key"),
			.bsf_enable = bsf_count != 0,
			.expected_sigerr_count = signs && !replay->armed,
		},
		.layout = read_layout(op, sges, strides),
	};

	if (vector_optional(op, "access") != NULL)
		umr.mask |= PRM_UMR_LOCAL_WRITE | PRM_UMR_REMOTE_READ | PRM_UMR_REMOTE_WRITE |
			    PRM_UMR_ATOMIC;
	umr.mask |= (umr.layout.count != 0 ? PRM_UMR_LENGTH : 0) |
		    (signs || encrypts ? PRM_UMR_BSF_ENABLE : 0) |
		    (umr.context.expected_sigerr_count ? PRM_UMR_SIGERR_COUNT : 0);
	mlx5sig_wqe_umr(&replay->sq, flags_of(replay, op, !has_sig), &umr, bsf_count, bsfs);
	replay->armed = replay->fence_due = true;
	if (vector_optional(op, "crypto") != NULL)
		replay->cipher = vector_optional(op, "crypto");
	if (encrypts)
		build_cipher(replay, bsfs[signs], signs);
	if (signs && bsf_count != 0)
		build_signature(replay, op, bsfs[0], encrypts);
}

static uint64_t
number_or_zero(const json_t *op, const char *key)
{
	return vector_optional(op, key) != NULL ? vector_number(op, key) : 0;
}

static enum prm_opcode
opcode_of(const json_t *op)
{
	static const char *const names[] = {
		[PRM_OPCODE_SEND] = "send",
		[PRM_OPCODE_SEND_IMMEDIATE] = "send_imm",
		[PRM_OPCODE_SEND_INVALIDATE] = "send_inv",
		[PRM_OPCODE_RDMA_WRITE] = "rdma_write",
		[PRM_OPCODE_RDMA_WRITE_IMMEDIATE] = "rdma_write_imm",
		[PRM_OPCODE_RDMA_READ] = "rdma_read",
		[PRM_OPCODE_COMPARE_SWAP] = "cmp_swap",
		[PRM_OPCODE_FETCH_ADD] = "fetch_add",
	};
	enum prm_opcode opcode = 0;

	while (names[opcode] == NULL || !vector_has(op, "op", names[opcode]))
		assert_true(++opcode < ARRAY_DIM(names));
	return opcode;
}

static void
post_message(struct replay *replay, const json_t *op)
{
	const struct mlx5sig_wqe_flags flags = flags_of(replay, op, true);
	const uint32_t head = replay->sq.head;
	struct mlx5sig_sge sges[MAX_SGES] = { 0 };
	uint8_t data[PRM_MAX_DS * PRM_DS_SIZE];
	struct mlx5sig_send_wr message = {
		.opcode = opcode_of(op),
		.solicited = vector_has(op, "flags", "solicited"),
		.operand = number_or_zero(op, "imm") | number_or_zero(op, "invalidate_rkey"),
		.rkey = number_or_zero(op, "rkey"),
		.remote_address = number_or_zero(op, "remote_addr"),
		.atomic = { number_or_zero(op, "swap") | number_or_zero(op, "add"),
			    number_or_zero(op, "compare") },
		.sges = sges,
		.count = read_sges(vector_optional(op, "sge"), "length", sges),
		.inline_data = data,
	};

	if (vector_optional(op, "data") != NULL)
		message.inline_length = ref_from_hex(vector_text(op, "data"), data, sizeof(data));
	/* The PMDs have a builder of their own for these. */
	if ((message.opcode == PRM_OPCODE_RDMA_WRITE || message.opcode == PRM_OPCODE_RDMA_READ) &&
	    message.inline_length == 0 && replay->as_pmds)
		mlx5sig_wqe_rdma(&replay->sq, flags, message.opcode, message.rkey,
				 message.remote_address, sges, message.count);
	else
		mlx5sig_wqe_send_wr(&replay->sq, flags, &message);
	assert_int_equal(replay->sq.head - head, prm_wqebbs(mlx5sig_send_wr_ds(&message)));
}

static void
post_memcpy(struct replay *replay, const json_t *op)
{
	const json_t *scratch = vector_optional(replay->inputs, "memcpy_scratch");
	const uint32_t length = vector_number(op, "length");

	mlx5sig_wqe_mmo(&replay->sq, flags_of(replay, op, true), PRM_MMO_DMA, (uint8_t[8]){ 0 },
			&(struct mlx5sig_sge){ vector_number(scratch, "addr"), 0,
					       vector_number(scratch, "lkey") },
			&(struct mlx5sig_sge){ vector_number(op, "src_addr"), length,
					       vector_number(op, "src_lkey") },
			&(struct mlx5sig_sge){ vector_number(op, "dest_addr"), length,
					       vector_number(op, "dest_lkey") });
}

static void
post(struct replay *replay, const json_t *op)
{
	const bool invalidates = vector_has(op, "op", "local_inv");

	if (vector_has(op, "op", "mkey_configure")) {
		configure(replay, op);
		return;
	}
	if (invalidates)
		mlx5sig_wqe_invalidate(&replay->sq, flags_of(replay, op, true),
				       vector_number(op, "invalidate_rkey"));
	else if (vector_has(op, "op", "memcpy"))
		post_memcpy(replay, op);
	else
		post_message(replay, op);
	replay->fence_due = invalidates;
}

static size_t
integer_at(const json_t *array, size_t index)
{
	return json_integer_value(json_array_get(array, index));
}

static bool
is_comparable(const struct replay *replay, size_t wqe, size_t at)
{
	const json_t *runs = vector_optional(replay->vector, "unwritten");

	for (size_t i = 0; i < json_array_size(runs); i++) {
		const json_t *run = json_array_get(runs, i);

		if (integer_at(run, 0) == wqe && at - integer_at(run, 1) < integer_at(run, 2))
			return false;
	}
	return true;
}

/* Wipes what it has compared, so that any byte left over is a stray write. Returns the WQEBBs. */
static uint32_t
take_wqe(const struct replay *replay, size_t wqe, uint32_t start)
{
	const json_t *hex = json_array_get(vector_optional(replay->vector, "wqes"), wqe);
	uint8_t expected[PRM_MAX_DS * PRM_DS_SIZE];
	const size_t size = ref_from_hex(json_string_value(hex), expected, sizeof(expected));
	struct mlx5sig_sq signer = replay->sq;

	signer.last_wqe = &signer.ring[start * PRM_WQEBB_SIZE % RING_SIZE];
	if (vector_number(replay->inputs, "wq_sig"))
		mlx5sig_wqe_sign(&signer);
	for (size_t at = 0; at < size; at++) {
		uint8_t *byte = &replay->sq.ring[(start * PRM_WQEBB_SIZE + at) % RING_SIZE];

		if (*byte != expected[at] && is_comparable(replay, wqe, at))
			fail_msg("%s: WQE %zu has 0x%02x at byte %zu, libmlx5 0x%02x",
				 vector_text(replay->vector, "name"), wqe, *byte, at, expected[at]);
		*byte = STALE;
	}
	return (size + PRM_WQEBB_SIZE - 1) / PRM_WQEBB_SIZE;
}

/* Returns how many WQEs were compared. */
static size_t
replay_case(const json_t *vector, bool as_pmds)
{
	const json_t *inputs = vector_optional(vector, "inputs");
	const json_t *ops = vector_optional(inputs, "ops");
	uint8_t memory[GUARD_SIZE + RING_SIZE + GUARD_SIZE];
	struct replay replay = {
		.vector = vector,
		.inputs = inputs,
		.as_pmds = as_pmds,
		.mkey = vector_optional(inputs, "mkey"),
		.sq = { .ring = memory + GUARD_SIZE,
			.offset_mask = RING_SIZE - 1,
			.qpn = vector_number(inputs, "qpn"),
			.head = vector_number(inputs, "pi") },
	};
	size_t wqe = 0;

	assert_int_equal(vector_number(inputs, "sq_wqebbs") * PRM_WQEBB_SIZE, RING_SIZE);
	memset(memory, STALE, sizeof(memory));
	for (size_t i = 0; i < json_array_size(ops); i++) {
		const size_t count = integer_at(vector_optional(vector, "wqes_per_op"), i);
		uint32_t next = replay.sq.head;

		post(&replay, json_array_get(ops, i));
		for (size_t k = 0; k < count; k++)
			next += take_wqe(&replay, wqe++, next);
	}
	assert_int_equal(replay.sq.head & UINT16_MAX, vector_number(vector, "dbrec"));
	for (size_t at = 0; at < sizeof(memory); at++)
		if (memory[at] != STALE)
			fail_msg("%s: a stray write at byte %zd of the ring",
				 vector_text(vector, "name"), (ssize_t)at - GUARD_SIZE);
	return wqe;
}

static void
builders_write_what_libmlx5_writes(void **state UNUSED)
{
	json_t *vectors = vectors_load("wqes-rdma-core.jsonl");
	size_t compared = 0;

	for (size_t i = 0; i < json_array_size(vectors); i++)
		compared += replay_case(json_array_get(vectors, i), false) +
			    replay_case(json_array_get(vectors, i), true);
	assert_int_equal(json_array_size(vectors), 106);
	assert_int_equal(compared, 2 * 288);
	json_decref(vectors);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(builders_write_what_libmlx5_writes) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
