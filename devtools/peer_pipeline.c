/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Yardstick: the fastest AES-256-XTS + T10-DIF pipeline that can be put
 * together from stock libraries (those of peer_libraries.h), on one core.
 * Also its parts alone, and memcpy with ISA-L's wider CRCs.
 *
 *   cc -O2 -D_GNU_SOURCE peer_pipeline.c -o peer_pipeline -lcrypto -lgcrypt -lisal
 *   ./peer_pipeline OP_BYTES BLOCK_BYTES [WORKING_SET_MIB [ROUNDS [FLOW]]]
 *
 * A working set of 0 (the default) is cache-hot; otherwise it counts source
 * plus destination and is walked in address order.  GB/s is 1e9 payload bytes
 * a second.  Link against an OpenSSL with VAES XTS for the strongest peer.
 */
#include <isa-l/crc64.h>
#include <string.h>

#include "peer_libraries.h"

enum flow {
	XTS_INSERT,
	STRIP_XTS,
	INSERT_XTS,
	ENCRYPT,
	DECRYPT,
	CHECK,
	CRC32,
	CRC32C,
	CRC64,
	FLOWS
};

static const char *const flow_name[] = { "xts+insert", "strip+xts", "insert+xts",
					 "encrypt",    "decrypt",   "check",
					 "crc32",      "crc32c",    "crc64" };

static struct peer_key key;
static size_t block, blocks;

/* One of the two steps of a flow, on block i of an op. */
static void
step(enum flow flow, enum lib lib, bool first, uint8_t *dst, const uint8_t *src, uint64_t lba,
     size_t i)
{
	const size_t wire = block + DIF_BYTES;
	uint64_t field;

	src += i * (flow == STRIP_XTS ? wire : block);
	dst += i * (flow == STRIP_XTS ? block : wire);
	lba += i;
	if (flow == XTS_INSERT && first) {
		peer_xts(&key, lib, true, dst, src, block, lba);
	} else if (flow == XTS_INSERT) {
		field = peer_dif(dst, block, lba);
		memcpy(dst + block, &field, DIF_BYTES);
	} else if (flow == STRIP_XTS && first) {
		field = peer_dif(src, block, lba);
		require(!memcmp(src + block, &field, DIF_BYTES), "DIF mismatch");
	} else if (flow == STRIP_XTS) {
		peer_xts(&key, lib, false, dst, src, block, lba);
	} else if (first) {
		/* memcpy plus CRC is faster than crc16_t10dif_copy. */
		memcpy(dst, src, block);
		field = peer_dif(src, block, lba);
		memcpy(dst + block, &field, DIF_BYTES);
	} else {
		peer_xts(&key, lib, true, dst, dst, wire, lba); /* ciphertext stealing */
	}
}

/* The flows that have no cipher, or nothing else. */
static void
run_part(enum flow flow, enum lib lib, uint8_t *dst, uint8_t *src, uint64_t lba)
{
	const size_t field_bytes = flow == CRC64 ? sizeof(uint64_t) : sizeof(uint32_t);

	for (size_t i = 0; i < blocks; i++, lba++, src += block, dst += block) {
		uint64_t field;

		if (flow == ENCRYPT || flow == DECRYPT) {
			peer_xts(&key, lib, flow == ENCRYPT, dst, src, block, lba);
		} else if (flow == CHECK) {
			field = peer_dif(src, block, lba);
			require(!memcmp(src + block, &field, DIF_BYTES), "DIF mismatch");
			src += DIF_BYTES;
		} else {
			memcpy(dst, src, block);
			field = flow == CRC32  ? crc32_ieee(0, src, block) :
				flow == CRC32C ? ~crc32_iscsi(src, (int)block, UINT32_MAX) :
						 crc64_ecma_refl(0, src, block);
			if (flow == CRC64)
				memcpy(dst + block, &field, sizeof(uint64_t));
			else
				memcpy(dst + block, &field, sizeof(uint32_t));
			dst += field_bytes;
		}
	}
}

static void
run_op(enum flow flow, int variant, uint8_t *dst, uint8_t *src, uint64_t lba)
{
	const enum lib lib = variant / 2;
	const bool per_op = variant % 2;

	if (flow > INSERT_XTS) {
		run_part(flow, lib, dst, src, lba);
		return;
	}
	for (size_t i = 0; i < blocks; i++) {
		step(flow, lib, true, dst, src, lba, i);
		if (!per_op)
			step(flow, lib, false, dst, src, lba, i);
	}
	for (size_t i = 0; per_op && i < blocks; i++)
		step(flow, lib, false, dst, src, lba, i);
}

static int
flow_named(const char *name)
{
	int flow = 0;

	while (strcmp(flow_name[flow], name) != 0)
		require(++flow < FLOWS, "no such flow");
	return flow;
}

int
main(int argc, char **argv)
{
	require(argc >= 3 && argc <= 6,
		"usage: OP_BYTES BLOCK_BYTES [WORKING_SET_MIB [ROUNDS [FLOW]]]");
	const size_t op = number(argv[1], 16, 2 * MIB);
	block = number(argv[2], 16, op);
	blocks = op / block;
	require(op % block == 0, "the op must be a whole number of blocks");
	const size_t set = argc > 3 ? number(argv[3], 0, 16384) * MIB : 0;
	const size_t rounds = argc > 4 ? number(argv[4], 1, 100000) : set ? 15 : 200;
	const int first_flow = argc > 5 ? flow_named(argv[5]) : 0;
	const int flows = argc > 5 ? 1 : FLOWS;

	const size_t stride = (blocks * (block + DIF_BYTES) + 63) / 64 * 64;
	const size_t side = set ? set / 2 : 8192;
	const size_t slots = side > op ? side / op : 1;
	const size_t ops_per_sample = (set ? 32 : 2) * MIB / op;
	uint8_t *src = buffer(slots * stride);
	/* Half a page apart, so that loads and stores do not alias. */
	uint8_t *dst_base = buffer(slots * stride + 2048), *dst = dst_base + 2048;
	uint8_t key_bytes[XTS_KEY_BYTES];

	fill(key_bytes, sizeof(key_bytes), 0);
	peer_key_set(&key, key_bytes);

	/* Give the source valid DIFs; the other flows read it as plain bytes. */
	for (size_t s = 0; s < slots; s++)
		run_op(XTS_INSERT, 0, src + s * stride, dst, s * blocks);

	double best[FLOWS][VARIANTS] = { 0 };
	size_t slot = 0;

	/* Interleave everything, so that noise falls on all variants alike. */
	for (size_t n = 0; n < rounds * flows * VARIANTS; n++) {
		const int variant = (int)(n % VARIANTS),
			  flow = first_flow + (int)(n / VARIANTS % flows);
		const double start = now_ns();

		for (size_t i = 0; i < ops_per_sample; i++) {
			run_op(flow, variant, dst + slot * stride, src + slot * stride,
			       slot * blocks);
			if (++slot == slots)
				slot = 0;
		}
		const double rate = (double)(ops_per_sample * op) / (now_ns() - start);

		if (rate > best[flow][variant])
			best[flow][variant] = rate;
	}
	for (int flow = first_flow; flow < first_flow + flows; flow++) {
		printf("# %s\n", flow_name[flow]);
		peer_print_rates(best[flow]);
	}
	free(src);
	free(dst_base);
	return EXIT_SUCCESS;
}
