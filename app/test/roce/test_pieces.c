/* SPDX-License-Identifier: BSD-3-Clause */

/* What a message that moves in pieces does to its PSV, which no verbs program can see. */

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "mem/stream.h"

#define MTU 1024
#define MOST 40000
#define CRC_SIZE 4
#define NUMBER 1 /* of the mkey and of the PSV */

/* The CRC lies across the end of a piece, just after one, just before one, and far from any. */
static const uint32_t payloads[] = { 32766, 32768, 32764, 39001 };

static _Atomic(struct shca_object *) mkey_slots[NUMBER + 1], psv_slots[NUMBER + 1];
static struct softhca hca = { .tables = { [SHCA_MKEY] = { mkey_slots, NUMBER + 1 },
					  [SHCA_PSV] = { psv_slots, NUMBER + 1 } } };
static struct shca_qp qp = { .hca = &hca, .needs_slow_path = true };
static struct shca_mkey mkey;
static struct shca_psv psv;
static struct shca_stage stage;
static struct shca_stream stream;
static struct shca_sgl sgl;
static uint8_t memory[MOST], wire[MOST + CRC_SIZE];

/* Fills wire with a payload and its CRC32C, and returns the CRC's register. */
static uint32_t
make_message(uint32_t payload)
{
	uint32_t crc = UINT32_MAX;

	for (uint32_t i = 0; i < payload; i++) {
		wire[i] = i % 251 + 1;
		crc ^= wire[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
	}
	for (uint32_t i = 0; i < CRC_SIZE; i++)
		wire[payload + i] = ~crc >> 8 * i;
	return crc;
}

/* The CRC goes on from the PSV, as in a later part of a message, so a repeat could spoil it. */
static void
begin(uint32_t payload, uint32_t right)
{
	mkey = (struct shca_mkey){ .key = NUMBER << PRM_KEY_TAG_BITS,
				   .flags = right | PRM_UMR_BSF_ENABLE,
				   .qpn = PRM_ANY_QP,
				   .length = payload,
				   .memory = memory,
				   .bsf_octowords = PRM_BSF_DS };
	PRM_STORE(prm_sig_bsf, mkey.bsf, .size = PRM_BSF_SIZE_FULL, .type = PRM_BSF_SIGNATURE,
		  .check_mask = UINT8_MAX, .raw_size = payload, .wire_message_ends = 1,
		  .wire_message_format = PRM_FORMAT_CRC32C, .wire_message_psv = NUMBER);
	psv = (struct shca_psv){ .value = (uint64_t)UINT32_MAX << 32 };
	mkey_slots[NUMBER] = &mkey.object;
	psv_slots[NUMBER] = &psv.object;
	stream = (struct shca_stream){ .stage = &stage };
	shca_sgl_init(&sgl, &qp, &qp, right, 0, NULL);
	shca_sgl_add(&sgl, mkey.key, 0, payload + CRC_SIZE);
}

/* Moves the packets from that offset on. */
static void
move_from(uint32_t offset, uint8_t *message)
{
	for (; offset < sgl.length; offset += MTU)
		assert_true(shca_stream_move(&stream, &sgl, offset, message + offset,
					     MIN(sgl.length - offset, MTU),
					     offset + MTU >= sgl.length));
	for (size_t i = 0; i < stage.buffer.size && i < MTU; i++)
		assert_int_equal(stage.buffer.memory[i], 0);
}

static void
bytes_sent_again_are_the_same_and_count_once(void **state UNUSED)
{
	static uint8_t sent[sizeof(wire)];

	for (size_t i = 0; i < ARRAY_DIM(payloads); i++) {
		const uint32_t payload = payloads[i], crc = make_message(payload);
		const uint32_t offsets[] = { 0, 20 * MTU, 0, payload / MTU * MTU };

		memcpy(memory, wire, payload);
		begin(payload, PRM_UMR_LOCAL_READ);
		for (size_t j = 0; j < ARRAY_DIM(offsets); j++) {
			memset(sent + offsets[j], 0, sizeof(sent) - offsets[j]);
			move_from(offsets[j], sent);
			assert_memory_equal(sent, wire, payload + CRC_SIZE);
			assert_int_equal(psv.value >> 32, crc);
		}
	}
}

static void
a_message_that_comes_in_is_checked_as_a_whole(void **state UNUSED)
{
	for (size_t i = 0; i < 2 * ARRAY_DIM(payloads); i++) {
		const uint32_t payload = payloads[i / 2];
		const bool is_damaged = i % 2;

		make_message(payload);
		wire[0] ^= is_damaged;
		memset(memory, 0, sizeof(memory));
		begin(payload, PRM_UMR_LOCAL_WRITE);
		move_from(0, wire);
		assert_memory_equal(memory, wire, payload);
		assert_int_equal(psv.syndrome, is_damaged ? PRM_SIG_BAD_GUARD : 0);
	}
}

static void
a_bad_block_is_reported_once(void **state UNUSED)
{
	const uint32_t blocks = 70, block = 512;

	memset(memory, 1, sizeof(memory));
	begin(blocks * (block + CRC_SIZE), PRM_UMR_LOCAL_READ);
	PRM_STORE(prm_sig_bsf, mkey.bsf, .size = PRM_BSF_SIZE_BASIC, .type = PRM_BSF_SIGNATURE,
		  .check_mask = UINT8_MAX, .mem_selector = prm_selector_for(block),
		  .raw_size = blocks * block, .mem_psv = NUMBER,
		  .mem_format = PRM_FORMAT_CRC32C | PRM_FORMAT_EACH_BLOCK);
	sgl.length = sgl.sges[0].length = blocks * block;
	move_from(0, wire);
	assert_int_equal(psv.syndrome, PRM_SIG_BAD_GUARD);
	psv.syndrome = 0;
	move_from(0, wire);
	assert_int_equal(psv.syndrome, 0);
}

static int
free_buffers(void **state UNUSED)
{
	shca_buffer_free(&stage.buffer);
	shca_workspace_free(&qp);
	return 0;
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bytes_sent_again_are_the_same_and_count_once),
		cmocka_unit_test(a_message_that_comes_in_is_checked_as_a_whole),
		cmocka_unit_test(a_bad_block_is_reported_once),
	};

	return cmocka_run_group_tests(tests, NULL, free_buffers) != 0;
}
