/* SPDX-License-Identifier: BSD-3-Clause */

/* Strided mkeys whose entries are not just a block and its field, or whose blocks overlap. */

#include "rig.h"

#define BLOCKS 5
#define LARGEST 4160
#define MAX_ENTRIES 10
#define GAP 8

static const char *const cpus[] = { "auto", "aesni", "portable" };

static const struct {
	enum ref_sig kind;
	struct mlx5sig_domain domain;
} kinds[] = {
	{ REF_SIG_DIF_CRC, { .guard = PRM_GUARD_CRC, .app_mask = 0xffff, .ref_counts = true } },
	{ REF_SIG_DIF_IP, { .guard = PRM_GUARD_IP, .app_mask = 0xffff, .ref_counts = true } },
	{ REF_SIG_CRC32, { .crc = PRM_FORMAT_CRC32 } },
	{ REF_SIG_CRC32C, { .crc = PRM_FORMAT_CRC32C } },
	{ REF_SIG_CRC64, { .crc = PRM_FORMAT_CRC64 } },
};

/* A cycle's entries, each with its own row of blocks in aux. */
struct rows {
	struct mlx5sig_sge sges[MAX_ENTRIES];
	uint16_t strides[MAX_ENTRIES];
	uint32_t count;
};

static bool
open_with(const char *cpu)
{
#ifndef __x86_64__
	if (strcmp(cpu, "aesni") == 0)
		return false;
#endif
	RIG_OPEN(.cpu = cpu);
	return true;
}

static struct rows
choose_rows(uint64_t *random, uint32_t cycle)
{
	const uint32_t most = 2 + ref_random_below(random, MAX_ENTRIES - 1);
	const uint32_t grain = ref_random_below(random, 3) != 0 ? 8 : 1;
	struct rows rows = { .count = 0 };

	for (uint8_t *at = rig.data.aux; cycle > 0; rows.count++) {
		const uint32_t limit = ref_random_below(random, 2) ? 300 : cycle;
		uint32_t size = (ref_random_below(random, limit) / grain + 1) * grain;

		size = rows.count == most - 1 ? cycle : RTE_MIN(size, cycle);
		rows.sges[rows.count] = rig_sge(at, size);
		rows.strides[rows.count] = size + GAP;
		at += (size_t)BLOCKS * (size + GAP);
		cycle -= size;
	}
	return rows;
}

/* Puts the bytes where the rows have them, in a copy of the rig's data. */
static void
scatter(const struct rows *rows, const uint8_t *bytes, struct rig_data *data)
{
	for (size_t block = 0; block < BLOCKS; block++)
		for (uint32_t i = 0; i < rows->count; bytes += rows->sges[i++].length)
			memcpy(data->aux + (rows->sges[i].address - (uintptr_t)rig.data.aux) +
				       block * rows->strides[i],
			       bytes, rows->sges[i].length);
}

static struct mlx5sig_domain
domain_of(size_t kind, uint32_t size, bool seed_ones)
{
	struct mlx5sig_domain domain = kinds[kind].domain;

	domain.block_size = size;
	domain.seed_ones = seed_ones;
	return domain;
}

/* Signs the source's blocks. Returns the length of the result. */
static uint32_t
sign(size_t kind, uint32_t size, bool seed_ones, uint8_t *out)
{
	uint32_t length = 0;

	for (size_t i = 0; i < BLOCKS; i++) {
		const uint8_t *block = memcpy(out + length, rig.data.src + i * size, size);

		length += size + ref_field(kinds[kind].kind, seed_ones, RIG_APP_TAG,
					   RIG_REF_TAG + i, block, size, out + length + size);
	}
	return length;
}

/* Writes blocks into random rows, reads them back with another signature, and spoils one. */
static void
run_rows(uint64_t *random, size_t kind, uint32_t size)
{
	static uint8_t stored[BLOCKS * (LARGEST + 8)], wire[sizeof(stored)];
	const size_t other = (kind + 1 + ref_random_below(random, 4)) % RTE_DIM(kinds);
	const bool seed_ones = ref_random_below(random, 2);
	const uint32_t cycle = sign(kind, size, seed_ones, stored) / BLOCKS;
	const uint32_t wire_length = sign(other, size, !seed_ones, wire);
	const uint32_t bad = ref_random_below(random, BLOCKS * cycle);
	const struct rows rows = choose_rows(random, cycle);
	struct rig_mapping mapping = {
		.layout = { rows.sges, rows.strides, rows.count, BLOCKS },
		.signature = { .domains[PRM_DOMAIN_MEMORY] = domain_of(kind, size, seed_ones),
			       .check_mask = UINT8_MAX },
	};

	rig_map(&mapping);
	rig_write(mapping.mkey, 0, rig_sge(rig.data.src, BLOCKS * size));
	rig_run();
	scatter(&rows, stored, &rig.before);
	assert_memory_equal(&rig.data, &rig.before, sizeof(rig.data));

	mapping.signature.domains[PRM_DOMAIN_WIRE] = domain_of(other, size, !seed_ones);
	rig_map(&mapping);
	rig_read(mapping.mkey, 0, rig_sge(rig.data.dst, wire_length));
	rig_run();
	rig_assert_written(rig.data.dst, wire, wire_length);

	stored[bad] ^= 4;
	scatter(&rows, stored, &rig.data);
	mapping.signature.domains[PRM_DOMAIN_WIRE] = (struct mlx5sig_domain){ 0 };
	rig_map(&mapping);
	rig_read(mapping.mkey, 0, rig_sge(rig.data.dst, BLOCKS * size));
	rig_doorbell(rig.uar);
	assert_int_equal(PRM_GET(prm_sig_error_cqe, rig_cqe(PRM_CQE_SIGNATURE_ERROR), offset),
			 (bad / cycle + 1) * cycle - 1);
	rig_cqe(PRM_CQE_REQUESTER);
}

static void
a_block_may_lie_in_any_entries(void **state __rte_unused)
{
	static const uint32_t sizes[] = { 512, 520, 4096, LARGEST };
	uint64_t random = 1;

	for (size_t cpu = 0; cpu < RTE_DIM(cpus); cpu++)
		for (size_t kind = 0; kind < RTE_DIM(kinds) && open_with(cpus[cpu]); kind++)
			for (size_t i = 0; i < 5 * RTE_DIM(sizes); i++)
				run_rows(&random, kind, sizes[i % RTE_DIM(sizes)]);
}

static void
an_entry_that_runs_out_of_its_key_moves_nothing(void **state __rte_unused)
{
	const struct mlx5sig_sge sges[] = { rig_sge(rig.data.aux, 8), rig_sge(rig.data.src, 504),
					    rig_sge(rig.data.dst + RIG_BUFFER_SIZE - 32, 8) };
	struct rig_mapping mapping = {
		.layout = { sges, (const uint16_t[]){ 0, 504, 8 }, RTE_DIM(sges), BLOCKS },
		.signature.domains[PRM_DOMAIN_MEMORY] = RIG_DIF,
	};

	rig_map(&mapping);
	rig_write(mapping.mkey, 0, rig_sge(rig.data.dst, BLOCKS * 512));
	rig_run_refused(PRM_SYNDROME_REMOTE_ACCESS, "are outside mkey");
}

static void
encrypt_source(uint32_t size, uint8_t *out)
{
	for (size_t i = 0; i < BLOCKS; i++) {
		uint8_t tweak[16] = { 0 };

		ref_tweak_add(tweak, RIG_TWEAK + i);
		ref_xts(true, rig.secret, 32, tweak, rig.data.src + i * size, out + i * size, size);
	}
}

static void
run_overlapping(size_t kind, uint32_t size, uint16_t stride, bool encrypts)
{
	static uint8_t output[BLOCKS * LARGEST];
	const uint32_t field_size = ref_field_size(kinds[kind].kind);
	const struct mlx5sig_sge sges[] = { rig_sge(rig.data.dst, size),
					    rig_sge(rig.data.aux, field_size) };
	struct rig_mapping mapping = {
		.layout = { sges, (const uint16_t[]){ stride, field_size }, RTE_DIM(sges), BLOCKS },
		.signature.domains[PRM_DOMAIN_MEMORY] = domain_of(kind, size, true),
		.order = PRM_ORDER_MEMORY_RAW,
		.unit = encrypts ? size : 0,
	};

	memcpy(output, rig.data.src, (size_t)BLOCKS * size);
	if (encrypts)
		encrypt_source(size, output);
	rig_map(&mapping);
	rig_write(mapping.mkey, 0, rig_sge(rig.data.src, BLOCKS * size));
	rig_run();
	for (size_t i = 0; i < BLOCKS; i++) {
		memcpy(rig.before.dst + i * stride, output + i * size, size);
		ref_field(kinds[kind].kind, true, RIG_APP_TAG, RIG_REF_TAG + i, output + i * size,
			  size, rig.before.aux + i * field_size);
	}
	assert_memory_equal(&rig.data, &rig.before, sizeof(rig.data));
}

static void
a_field_is_of_its_own_block_though_the_next_overwrites_that(void **state __rte_unused)
{
	for (size_t cpu = 0; cpu < RTE_DIM(cpus); cpu++)
		for (size_t kind = 0; kind < RTE_DIM(kinds) && open_with(cpus[cpu]); kind++)
			for (unsigned int i = 0; i < 8; i++)
				run_overlapping(kind, i & 1 ? 4096 : 512, i & 2 ? 264 : 0, i & 4);
}

static void
a_messages_crc_is_of_its_ciphertext_though_that_overwrites_itself(void **state __rte_unused)
{
	uint8_t output[BLOCKS * 512], *bsf;
	struct mlx5sig_sge sges[BLOCKS + 1];
	struct rig_mapping mapping = {
		.layout = RIG_LIST(rig_sge(rig.data.src, sizeof(output))),
		.signature.domains[PRM_DOMAIN_WIRE] = { .crc = PRM_FORMAT_CRC32C,
							.seed_ones = true },
		.order = PRM_ORDER_WIRE_RAW,
		.unit = 512,
	};

	for (size_t i = 0; i < BLOCKS; i++)
		sges[i] = rig_sge(rig.data.dst, 512);
	sges[BLOCKS] = rig_sge(rig.data.dst + 512, sizeof(uint32_t));
	bsf = rig_map(&mapping);
	mlx5sig_bsf_set_message(bsf, PRM_DOMAIN_WIRE, mapping.psvs[PRM_DOMAIN_WIRE], sizeof(output),
				true, true);
	PRM_SET(prm_crypto_bsf, bsf + PRM_BSF_SIZE, raw_size, sizeof(output));
	mlx5sig_wqe_rdma(&rig.sq, RIG_SIGNALLED, PRM_OPCODE_RDMA_READ, mapping.mkey, 0, sges,
			 RTE_DIM(sges));
	rig_run();
	encrypt_source(512, output);
	ref_field(REF_SIG_CRC32C, true, 0, 0, output, sizeof(output), rig.before.dst + 512);
	rig_assert_written(rig.data.dst, output + sizeof(output) - 512, 512);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_block_may_lie_in_any_entries),
		rig_test(an_entry_that_runs_out_of_its_key_moves_nothing),
		rig_test(a_field_is_of_its_own_block_though_the_next_overwrites_that),
		rig_test(a_messages_crc_is_of_its_ciphertext_though_that_overwrites_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
