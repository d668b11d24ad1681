/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The formats of NVMe drives through the public API, on ops of 16 blocks of 4096 bytes.
 *
 *   bench_drives EAL_OPTIONS -- t10dif|nvme32|nvme64|none METADATA_BYTES WORK
 *
 * The field is last. With "none" the metadata is part of the XTS data unit. Our output is first
 * compared with the libraries', and then we and they take short samples in turn.
 */

#include <string.h>

#include <isa-l/crc64.h>
#include <rte_eal.h>
#include <rte_mbuf.h>
#include <rte_pmd_mlx5sig.h>

#include "measure_cryptodev.h"
#include "peer_libraries.h"

#define DATA_BYTES ((size_t)4096)
#define BLOCKS ((size_t)16)
#define MAX_METADATA 64
#define PITCH (BLOCKS * (DATA_BYTES + MAX_METADATA) + 2048)
#define SEGMENTS 2 /* An mbuf holds less than 64 KiB. */
#define PLACES 2 /* The ops of a burst take turns among them, and so stay in the cache. */
#define SAMPLES 100
#define CRC64_NVME UINT64_C(0x9a6c9329ac4bc9b5)
#define OURS VARIANTS /* The contenders are the libraries' variants, and then we. */

static const struct work {
	const char *name;
	bool checks;
	bool copies;
	bool ciphers;
} works[] = {
	{ "generate", false, false, false }, { "generate-copy", false, true, false },
	{ "verify", true, false, false },    { "verify-copy", true, true, false },
	{ "encrypt", false, true, true },    { "decrypt", true, true, true },
};

static const char *const kind_names[] = {
	[RTE_PMD_MLX5SIG_NONE] = "none",
	[RTE_PMD_MLX5SIG_T10DIF] = "t10dif",
	[RTE_PMD_MLX5SIG_NVME32] = "nvme32",
	[RTE_PMD_MLX5SIG_NVME64] = "nvme64",
};

enum side {
	PLAIN,
	STORED,
	SIDES
};

struct op_area {
	rte_le64_t tweak[2];
	struct rte_pmd_mlx5sig_op sig;
};

static struct work work;
static enum rte_pmd_mlx5sig_kind kind;
static size_t strides[SIDES], field_size;
static uint8_t *arena;
static struct peer_key key;
static struct device device;
static struct rte_crypto_op *ops[MAX_BURST];

static inline uint8_t *
block_at(size_t place, enum side side, size_t block)
{
	return arena + (place * SIDES + side) * PITCH + block * strides[side];
}

static uint64_t
crc64_nvme(const uint8_t *data, size_t len)
{
	uint64_t crc = UINT64_MAX;

	for (size_t bit = 0; bit < len * CHAR_BIT; bit++)
		crc = crc >> 1 ^
		      ((crc ^ data[bit / CHAR_BIT] >> bit % CHAR_BIT) & 1 ? CRC64_NVME : 0);
	return ~crc;
}

/* ISA-L 2.30 lacks NVMe's CRC64. When timed, it computes another with the same instructions. */
static inline void
make_field(uint8_t *stored, uint64_t block, bool is_timed, uint64_t field[2])
{
	const size_t covered = strides[STORED] - field_size;

	if (kind == RTE_PMD_MLX5SIG_T10DIF) {
		field[0] = peer_dif(stored, covered, block);
	} else if (kind == RTE_PMD_MLX5SIG_NVME32) {
		field[0] = htobe64((uint64_t)~crc32_iscsi(stored, (int)covered, UINT32_MAX) << 32 |
				   APP_TAG << 16);
		field[1] = htobe64(block);
	} else {
		field[0] = htobe64(is_timed ? crc64_jones_refl(0, stored, covered) :
					      crc64_nvme(stored, covered));
		field[1] = htobe64((uint64_t)APP_TAG << 48 | block);
	}
}

static inline void
peer_move(enum lib lib, bool stores, size_t place, size_t block)
{
	uint8_t *to = block_at(place, stores ? STORED : PLAIN, block);
	const uint8_t *from = block_at(place, stores ? PLAIN : STORED, block);

	if (work.ciphers)
		peer_xts(&key, lib, stores, to, from, strides[PLAIN], block);
	else if (work.copies)
		memcpy(to, from, strides[PLAIN]);
}

static inline void
peer_sign(bool checks, bool is_timed, size_t place, size_t block)
{
	uint8_t *at = block_at(place, STORED, block + 1) - field_size;
	uint64_t field[2];

	if (field_size == 0)
		return;
	make_field(block_at(place, STORED, block), block, is_timed, field);
	if (checks)
		require(memcmp(at, field, field_size) == 0, "ISA-L finds a wrong field");
	else
		memcpy(at, field, field_size);
}

/* A variant does both steps for each block, or each step for the whole op. */
static void
peer_op(size_t variant, bool checks, bool is_timed, size_t place)
{
	const size_t step = variant % 2 ? BLOCKS : 1;

	for (size_t first = 0; first < BLOCKS; first += step) {
		for (size_t block = first; checks && block < first + step; block++)
			peer_sign(true, is_timed, place, block);
		for (size_t block = first; block < first + step; block++)
			peer_move(variant / 2, !checks, place, block);
		for (size_t block = first; !checks && block < first + step; block++)
			peer_sign(false, is_timed, place, block);
	}
}

static void
run_burst(size_t contender)
{
	if (contender == OURS)
		device_run(device, ops, MAX_BURST);
	for (size_t i = 0; i < MAX_BURST; i++) {
		if (contender == OURS)
			require(ops[i]->status == RTE_CRYPTO_OP_STATUS_SUCCESS, "an op failed");
		else
			peer_op(contender, work.checks, true, PLACES + i % PLACES);
	}
}

/* We have the first places, and the libraries as many after those. */
static void
prepare_and_check(void)
{
	const size_t half = (size_t)PLACES * SIDES * PITCH;

	for (size_t place = 0; work.checks && place < PLACES; place++) {
		peer_op(0, false, false, place);
		memset(block_at(place, PLAIN, 0), 0, PITCH);
	}
	memcpy(arena + half, arena, half);
	run_burst(OURS);
	for (size_t place = 0; place < PLACES; place++)
		peer_op(0, work.checks, false, PLACES + place);
	require(memcmp(arena, arena + half, half) == 0, "our output is not the libraries'");
	for (size_t place = 0; place < PLACES; place++)
		peer_op(0, false, true, PLACES + place);
}

static void *
make_session(void)
{
	uint8_t bytes[XTS_KEY_BYTES];
	struct rte_crypto_sym_xform xform = {
		.type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.cipher = { .op = work.checks ? RTE_CRYPTO_CIPHER_OP_DECRYPT :
						RTE_CRYPTO_CIPHER_OP_ENCRYPT,
			    .algo = RTE_CRYPTO_CIPHER_NULL },
	};
	struct rte_pmd_mlx5sig_conf conf = {
		RTE_PMD_MLX5SIG_CONF_INIT,
		.op_offset = OP_PRIVATE_OFFSET + offsetof(struct op_area, sig),
		.flags = work.checks && !work.copies ? RTE_PMD_MLX5SIG_CONF_CHECK_ONLY : 0,
		.block_size = DATA_BYTES,
	};
	void *session;

	fill(bytes, sizeof(bytes), 1);
	peer_key_set(&key, bytes);
	if (work.ciphers) {
		xform.cipher.algo = RTE_CRYPTO_CIPHER_AES_XTS;
		xform.cipher.key.data = bytes;
		xform.cipher.key.length = sizeof(bytes);
		xform.cipher.iv.offset = OP_PRIVATE_OFFSET;
		xform.cipher.iv.length = RTE_SIZEOF_FIELD(struct op_area, tweak);
		xform.cipher.dataunit_len = strides[PLAIN];
	}
	*(work.checks ? &conf.src : &conf.dst) = (struct rte_pmd_mlx5sig_format){
		.kind = kind,
		.metadata_size = strides[STORED] - DATA_BYTES,
	};
	/* To generate in place, the source has the same blocks, and nothing of it is checked. */
	if (!work.checks && !work.copies) {
		conf.src = conf.dst;
		conf.ignore_mask = RTE_PMD_MLX5SIG_MASK_ALL;
	}
	session = rte_cryptodev_sym_session_create(device.id, &xform, device.sessions);
	require(session != NULL && (field_size == 0 ||
				    rte_pmd_mlx5sig_session_set(device.id, session, &conf) == 0),
		"the driver refused the session");
	return session;
}

/* The mbufs are only heads, which point into the arena. */
static struct rte_mbuf *
make_chain(struct rte_mempool *pool, size_t place, enum side side)
{
	struct rte_mbuf *mbufs[SEGMENTS];

	require(pool != NULL && rte_pktmbuf_alloc_bulk(pool, mbufs, SEGMENTS) == 0,
		"cannot allocate the mbufs");
	for (size_t i = 0; i < SEGMENTS; i++) {
		mbufs[i]->buf_addr = block_at(place, side, i * BLOCKS / SEGMENTS);
		mbufs[i]->pkt_len = mbufs[i]->data_len = BLOCKS / SEGMENTS * strides[side];
		require(i == 0 || rte_pktmbuf_chain(mbufs[0], mbufs[i]) == 0, "cannot chain mbufs");
	}
	return mbufs[0];
}

static void
make_ops(void *session)
{
	struct rte_mempool *pool = rte_pktmbuf_pool_create("mbufs", MAX_BURST * SIDES * SEGMENTS, 0,
							   0, 0, SOCKET_ID_ANY);
	const enum side source = work.checks || !work.copies ? STORED : PLAIN;

	ops_alloc(ops, sizeof(struct op_area));
	for (size_t i = 0; i < MAX_BURST; i++) {
		struct op_area *area = RTE_PTR_ADD(ops[i], OP_PRIVATE_OFFSET);
		struct rte_crypto_sym_op *sym = ops[i]->sym;

		area->sig.src.app_tag = area->sig.dst.app_tag = APP_TAG;
		sym->session = session;
		sym->m_src = make_chain(pool, i % PLACES, source);
		sym->m_dst = work.copies ? make_chain(pool, i % PLACES, !source) : NULL;
		sym->cipher.data.length = sym->m_src->pkt_len;
	}
}

static void
measure(void)
{
	double rates[OURS + 1] = { 0 };

	for (size_t sample = 0; sample < SAMPLES; sample++) {
		for (size_t contender = 0; contender <= OURS; contender++) {
			const double start = now_ns();
			double rate;

			run_burst(contender);
			rate = (double)(MAX_BURST * BLOCKS * DATA_BYTES) / (now_ns() - start);
			rates[contender] = RTE_MAX(rates[contender], rate);
		}
	}
	print_rate("ours", rates[OURS]);
	if (work.ciphers)
		peer_print_rates(rates);
	else
		print_rate(work.copies ? "memcpy + ISA-L" : "ISA-L", RTE_MAX(rates[0], rates[1]));
}

static void
choose(const char *kind_name, size_t metadata, const char *work_name)
{
	while (kind_names[kind] == NULL || strcmp(kind_names[kind], kind_name) != 0)
		require(++kind < RTE_DIM(kind_names), "bench_drives.c lists the formats");
	for (size_t i = 0; i < RTE_DIM(works); i++)
		if (strcmp(works[i].name, work_name) == 0)
			work = works[i];
	require(work.name != NULL, "bench_drives.c lists the kinds of work");
	field_size = rte_pmd_mlx5sig_field_size(kind);
	require(field_size != 0 || work.ciphers, "without a field, encrypt or decrypt");
	strides[STORED] = DATA_BYTES + metadata;
	strides[PLAIN] = field_size != 0 ? DATA_BYTES : strides[STORED];
}

int
main(int argc, char **argv)
{
	const int eal_args = rte_eal_init(argc, argv);

	require(eal_args >= 0, "cannot start DPDK");
	require(argc - eal_args == 4, "usage: EAL_OPTIONS -- FORMAT METADATA_BYTES WORK");
	argv += eal_args;
	choose(argv[1], number(argv[2], 0, MAX_METADATA), argv[3]);
	device = device_start("crypto_mlx5sig", 1);
	arena = buffer(2 * MIB);
	require(rte_pmd_mlx5sig_memory_register(arena, 2 * MIB) == 0,
		"cannot register the buffers");
	make_ops(make_session());
	prepare_and_check();
	measure();
	rte_cryptodev_stop(device.id);
	return EXIT_SUCCESS;
}
