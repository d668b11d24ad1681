/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Yardstick: the fastest AES-256-XTS + T10-DIF pipeline that can be put
 * together from stock libraries (OpenSSL or libgcrypt, plus ISA-L), on one core.
 * Also its parts alone, and memcpy with ISA-L's wider CRCs.
 *
 *   cc -O2 -D_GNU_SOURCE peer_pipeline.c -o peer_pipeline -lcrypto -lgcrypt -lisal
 *   ./peer_pipeline OP_BYTES BLOCK_BYTES [WORKING_SET_MIB [ROUNDS [FLOW]]]
 *
 * A working set of 0 (the default) is cache-hot; otherwise it counts source
 * plus destination and is walked in address order.  GB/s is 1e9 payload bytes
 * a second.  Link against an OpenSSL with VAES XTS for the strongest peer.
 */
#include <endian.h>
#include <gcrypt.h>
#include <isa-l/crc.h>
#include <isa-l/crc64.h>
#include <openssl/evp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define MIB ((size_t)1 << 20)
#define DIF_BYTES 8
#define APP_TAG 0x1234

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
enum lib {
	OPENSSL,
	GCRYPT,
	LIBS
};

/* A variant is a library and a loop order: both steps per block, or per op. */
#define VARIANTS (2 * LIBS)

static const char *const flow_name[] = { "xts+insert", "strip+xts", "insert+xts",
					 "encrypt",    "decrypt",   "check",
					 "crc32",      "crc32c",    "crc64" };
static const char *const lib_name[] = { "openssl", "libgcrypt" };

static EVP_CIPHER_CTX *evp[2]; /* indexed by "encrypt" */
static gcry_cipher_hd_t gcry;
static size_t block, blocks;

static void
require(bool ok, const char *what)
{
	if (!ok) {
		fprintf(stderr, "peer_pipeline: %s\n", what);
		exit(EXIT_FAILURE);
	}
}

static void
xts(enum lib lib, bool enc, uint8_t *dst, const uint8_t *src, size_t len, uint64_t lba)
{
	/* A vector, because two 8-byte stores stall the library's 16-byte load. */
	const uint64_t tweak __attribute__((vector_size(16))) = { htole64(lba), 0 };
	int written;
	bool ok;

	if (lib == OPENSSL)
		ok = EVP_CipherInit_ex(evp[enc], NULL, NULL, NULL, (const uint8_t *)&tweak, -1) &&
		     EVP_CipherUpdate(evp[enc], dst, &written, src, (int)len);
	else
		ok = !gcry_cipher_setiv(gcry, &tweak, sizeof(tweak)) &&
		     !(enc ? gcry_cipher_encrypt : gcry_cipher_decrypt)(gcry, dst, len, src, len);
	require(ok, "XTS failed");
}

/* The eight DIF bytes of one block, in wire order. */
static uint64_t
dif(const uint8_t *data, uint64_t lba)
{
	uint64_t guard = crc16_t10dif(0, data, block);

#ifdef __x86_64__
	/* ISA-L leaves the upper register halves dirty, which slows SSE ciphers. */
	if (__builtin_cpu_supports("avx"))
		__asm__ volatile("vzeroupper" ::
					 : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6",
					   "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
					   "xmm13", "xmm14", "xmm15");
#endif
	return htobe64(guard << 48 | (uint64_t)APP_TAG << 32 | (uint32_t)lba);
}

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
		xts(lib, true, dst, src, block, lba);
	} else if (flow == XTS_INSERT) {
		field = dif(dst, lba);
		memcpy(dst + block, &field, DIF_BYTES);
	} else if (flow == STRIP_XTS && first) {
		field = dif(src, lba);
		require(!memcmp(src + block, &field, DIF_BYTES), "DIF mismatch");
	} else if (flow == STRIP_XTS) {
		xts(lib, false, dst, src, block, lba);
	} else if (first) {
		/* memcpy plus CRC is faster than crc16_t10dif_copy. */
		memcpy(dst, src, block);
		field = dif(src, lba);
		memcpy(dst + block, &field, DIF_BYTES);
	} else {
		xts(lib, true, dst, dst, wire, lba); /* ciphertext stealing */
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
			xts(lib, flow == ENCRYPT, dst, src, block, lba);
		} else if (flow == CHECK) {
			field = dif(src, lba);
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

static double
now_ns(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1e9 + t.tv_nsec;
}

static uint8_t *
buffer(size_t len)
{
	void *p;

	require(!posix_memalign(&p, 2 * MIB, len), "out of memory");
	madvise(p, len, MADV_HUGEPAGE); /* best effort */
	return memset(p, 0x5a, len);
}

static void
set_keys(void)
{
	uint8_t key[64];

	for (size_t i = 0; i < sizeof(key); i++)
		key[i] = (uint8_t)(37 * i + 1);
	for (int enc = 0; enc < 2; enc++) {
		evp[enc] = EVP_CIPHER_CTX_new();
		require(evp[enc] && EVP_CipherInit_ex(evp[enc], EVP_aes_256_xts(), NULL, key, NULL,
						      enc),
			"OpenSSL setup failed");
	}
	require(gcry_check_version(NULL) &&
			!gcry_cipher_open(&gcry, GCRY_CIPHER_AES256, GCRY_CIPHER_MODE_XTS, 0) &&
			!gcry_cipher_setkey(gcry, key, sizeof(key)),
		"libgcrypt setup failed");
}

static size_t
number(const char *text, size_t min, size_t max)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	require(end != text && !*end && value >= min && value <= max, "argument out of range");
	return value;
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

	set_keys();
	printf("# OpenSSL %s, libgcrypt %s, op %zu, block %zu, working set %zu MiB\n",
	       OpenSSL_version(OPENSSL_VERSION_STRING), gcry_check_version(NULL), op, block,
	       set / MIB);

	/* Give the source valid DIFs; the other flows read it as plain bytes. */
	for (size_t s = 0; s < slots; s++)
		run_op(XTS_INSERT, 0, src + s * stride, dst, s * blocks);

	double best[FLOWS] = { 0 };
	int winner[FLOWS] = { 0 };
	size_t slot = 0;

	/* Interleave everything, so that noise falls on all variants alike. */
	for (size_t n = 0; n < rounds * flows * VARIANTS; n++) {
		const int variant = n % VARIANTS, flow = first_flow + (int)(n / VARIANTS % flows);
		const double start = now_ns();

		for (size_t i = 0; i < ops_per_sample; i++) {
			run_op(flow, variant, dst + slot * stride, src + slot * stride,
			       slot * blocks);
			if (++slot == slots)
				slot = 0;
		}
		const double rate = (double)(ops_per_sample * op) / (now_ns() - start);

		if (rate > best[flow]) {
			best[flow] = rate;
			winner[flow] = variant;
		}
	}
	for (int flow = first_flow; flow < first_flow + flows; flow++)
		printf("%-10s %6.2f GB/s  %s, %s\n", flow_name[flow], best[flow],
		       lib_name[winner[flow] / 2], winner[flow] % 2 ? "per op" : "per block");

	gcry_cipher_close(gcry);
	EVP_CIPHER_CTX_free(evp[0]);
	EVP_CIPHER_CTX_free(evp[1]);
	free(src);
	free(dst_base);
	return EXIT_SUCCESS;
}
