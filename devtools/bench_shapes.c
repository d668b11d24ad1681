/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * AES-256-XTS + T10-DIF through the public API, in the shapes of op that applications send.
 *
 *   bench_shapes EAL_OPTIONS -- OP_BYTES BLOCK_BYTES MODE[+MODE...]
 *
 * Our output is first compared with every library's. Then we and the libraries take short samples
 * in turn. They do the same ops, but always on contiguous buffers, and with no queue.
 */

#include <string.h>

#include <rte_eal.h>
#include <rte_mbuf.h>
#include <rte_pmd_mlx5sig.h>
#include <rte_random.h>

#include "measure_cryptodev.h"
#include "peer_libraries.h"

#define MAX_OP_BYTES 65536
#define MAX_SIDE_BYTES (3 * MAX_OP_BYTES) /* With "mixed", and with fields. */
#define KEY_COUNT 4
#define FLAT_BYTES 8192
#define COLD_BYTES (128 * MIB) /* On each side. */
#define SPLIT_BYTES 2048
#define SEGMENT_GAP 64 /* So that the driver cannot join segments. */
#define HOT_SAMPLES 150
#define COLD_SAMPLES 30

/* clang-format off */
#define MODES(MODE) \
	MODE(distinct) /* Each op of a burst has its own buffers, as in all modes but the next. */ \
	MODE(flat)     /* The ops share 8 KiB of source, as in dpdk-testsig bench. */ \
	MODE(pool)     /* Each burst allocates and frees its mbufs. */ \
	MODE(seg2)     /* Chains of two segments, cut between blocks. */ \
	MODE(seg8)     /* The same with eight. */ \
	MODE(split)    /* Chains of 2048-byte segments, which cut through blocks. */ \
	MODE(sep)      /* The fields have a buffer of their own. */ \
	MODE(inplace)  /* The same, with no destination. */ \
	MODE(recover)  /* Check and decrypt. */ \
	MODE(rw)       /* Both directions in a burst. */ \
	MODE(mixed)    /* Sizes from a quarter of OP_BYTES to twice it. */ \
	MODE(keys)     /* Four keys in a burst. */ \
	MODE(burst1)   /* Bursts of one op, not 32. */ \
	MODE(burst4)   /* Bursts of four. */ \
	MODE(cold)     /* Walk through 256 MiB. */ \
	MODE(shuffle)  /* The same in random order. */
/* clang-format on */

#define MODE_MEMBER(name) bool name;
#define MODE_ROW(name) { #name, &is.name },

static struct {
	MODES(MODE_MEMBER)
} is;

enum side {
	PLAIN,
	STORED,
	SIDES
};

/* One op's work. The requests are done in order, again and again. */
struct request {
	uint32_t place; /* Which buffers of an arena. */
	uint32_t lba;
	uint16_t blocks;
	uint8_t key;
	bool recovers;
};

/* The buffers of all requests. We have one arena, and the libraries have another. */
struct arena {
	uint8_t *sides[SIDES];
	uint8_t *fields;
	size_t next_request;
};

/* An op's private area. */
struct op_area {
	rte_le64_t tweak[2];
	struct rte_pmd_mlx5sig_op sig;
};

static struct {
	size_t strides[SIDES]; /* The bytes of a block. */
	size_t most_blocks; /* Of an op. */
	size_t pitch; /* From one place to the next. */
	size_t segments; /* 1 for a contiguous buffer. */
	size_t burst;
	size_t request_count;
} shape;

static struct request *requests;
static struct arena our_arena, peer_arena;
static struct peer_key peer_keys[KEY_COUNT];

static struct device device;
static void *sessions[KEY_COUNT][2]; /* Indexed by "recovers". */
static struct rte_crypto_op *ops[MAX_BURST];
static struct rte_mbuf *chains[MAX_BURST][SIDES];
static struct rte_mempool *mbuf_pool;

static inline uint8_t *
data_of(const struct arena *arena, const struct request *request, enum side side)
{
	return arena->sides[side] + request->place * shape.pitch;
}

static inline uint8_t *
fields_of(const struct arena *arena, const struct request *request)
{
	return arena->fields + request->place * shape.most_blocks * DIF_BYTES;
}

static inline const struct request *
take_request(struct arena *arena)
{
	const struct request *request = &requests[arena->next_request];

	if (++arena->next_request == shape.request_count)
		arena->next_request = 0;
	return request;
}

/* One of the libraries' two steps, on one block. */
static inline void
peer_step(const struct request *request, enum lib lib, bool is_first, size_t block, uint8_t *plain,
	  uint8_t *stored, uint8_t *fields)
{
	const size_t len = shape.strides[PLAIN];
	const uint64_t lba = request->lba + block;
	uint8_t *field;
	uint64_t dif;

	plain += block * len;
	stored += block * shape.strides[STORED];
	if (is_first != request->recovers) {
		peer_xts(&peer_keys[request->key], lib, is_first, is_first ? stored : plain,
			 is_first ? plain : stored, len, lba);
		return;
	}
	field = is.sep ? fields + block * DIF_BYTES : stored + len;
	dif = peer_dif(stored, len, lba);
	if (request->recovers)
		require(memcmp(field, &dif, DIF_BYTES) == 0, "ISA-L finds a wrong field");
	else
		memcpy(field, &dif, DIF_BYTES);
}

static void
peer_op(const struct request *request, size_t variant, uint8_t *plain, uint8_t *stored,
	uint8_t *fields)
{
	const enum lib lib = variant / 2;
	const bool per_op = variant % 2;

	for (size_t block = 0; block < request->blocks; block++) {
		peer_step(request, lib, true, block, plain, stored, fields);
		if (!per_op)
			peer_step(request, lib, false, block, plain, stored, fields);
	}
	for (size_t block = 0; per_op && block < request->blocks; block++)
		peer_step(request, lib, false, block, plain, stored, fields);
}

/* Gives the number of blocks. */
static size_t
peer_run(const struct request *request, size_t variant)
{
	peer_op(request, variant, data_of(&peer_arena, request, PLAIN),
		data_of(&peer_arena, request, STORED), fields_of(&peer_arena, request));
	return request->blocks;
}

static inline size_t
segment_bytes(uint32_t blocks, uint32_t stride)
{
	const uint32_t segments = shape.segments;

	if (segments == 1)
		return (size_t)(UINT16_MAX / stride) * stride;
	return is.split ? SPLIT_BYTES : (blocks + segments - 1) / segments * stride;
}

static inline void
point_chain(struct rte_mbuf *head, const struct request *request, enum side side)
{
	uint8_t *data = data_of(&our_arena, request, side);
	size_t left = request->blocks * shape.strides[side];
	const size_t most =
		head->next == NULL ? left : segment_bytes(request->blocks, shape.strides[side]);

	head->pkt_len = left;
	for (struct rte_mbuf *mbuf = head; mbuf != NULL; mbuf = mbuf->next) {
		mbuf->buf_addr = data;
		mbuf->data_len = RTE_MIN(left, most);
		left -= mbuf->data_len;
		data += mbuf->data_len + (shape.segments > 1 ? SEGMENT_GAP : 0);
	}
}

static inline void
fill_op(size_t index, const struct request *request)
{
	struct rte_crypto_op *op = ops[index];
	struct op_area *area = RTE_PTR_ADD(op, OP_PRIVATE_OFFSET);
	struct rte_pmd_mlx5sig_side *signs = request->recovers ? &area->sig.src : &area->sig.dst;
	struct rte_mbuf **mbufs = chains[index];

	for (enum side side = PLAIN; side < SIDES; side++) {
		if (is.pool)
			rte_pktmbuf_append(mbufs[side], request->blocks * shape.strides[side]);
		else
			point_chain(mbufs[side], request, side);
	}
	area->tweak[0] = rte_cpu_to_le_64(request->lba);
	signs->ref_tag = request->lba;
	signs->app_tag = APP_TAG;
	if (is.sep) {
		signs->fields = fields_of(&our_arena, request);
		signs->fields_len = request->blocks * DIF_BYTES;
	}
	op->status = RTE_CRYPTO_OP_STATUS_NOT_PROCESSED;
	op->sym->session = sessions[request->key][request->recovers];
	op->sym->m_src = mbufs[request->recovers ? STORED : PLAIN];
	op->sym->m_dst = is.inplace ? NULL : mbufs[request->recovers ? PLAIN : STORED];
	op->sym->cipher.data.length = op->sym->m_src->pkt_len;
}

static inline void
begin_burst(void)
{
	require(!is.pool || rte_pktmbuf_alloc_bulk(mbuf_pool, (struct rte_mbuf **)chains,
						   SIDES * shape.burst) == 0,
		"out of mbufs");
}

static inline void
run_burst(void)
{
	device_run(device, ops, shape.burst);
	for (size_t i = 0; i < shape.burst; i++)
		require(ops[i]->status == RTE_CRYPTO_OP_STATUS_SUCCESS, "an op failed");
}

static inline void
end_burst(void)
{
	if (is.pool)
		rte_pktmbuf_free_bulk((struct rte_mbuf **)chains, SIDES * shape.burst);
}

/* Gives the number of blocks. */
static size_t
our_run(void)
{
	size_t blocks = 0;

	begin_burst();
	for (size_t i = 0; i < shape.burst; i++) {
		const struct request *request = take_request(&our_arena);

		fill_op(i, request);
		blocks += request->blocks;
	}
	run_burst();
	end_burst();
	return blocks;
}

static void
gather(uint8_t *to, const struct rte_mbuf *mbuf)
{
	for (; mbuf != NULL; mbuf = mbuf->next)
		to = mempcpy(to, rte_pktmbuf_mtod(mbuf, void *), mbuf->data_len);
}

static void
check_op(const struct rte_crypto_op *op, const struct request *request, uint8_t *input,
	 size_t variant)
{
	static uint8_t expected[MAX_SIDE_BYTES], expected_fields[MAX_SIDE_BYTES];
	static uint8_t output[MAX_SIDE_BYTES];
	const struct rte_mbuf *dst = is.inplace ? op->sym->m_src : op->sym->m_dst;
	uint8_t *fields = fields_of(&our_arena, request);

	if (request->recovers)
		peer_op(request, variant, expected, input, fields);
	else
		peer_op(request, variant, input, expected, expected_fields);
	gather(output, dst);
	require(memcmp(output, expected, dst->pkt_len) == 0, "our data is not the library's");
	require(request->recovers || !is.sep ||
			memcmp(fields, expected_fields, (size_t)request->blocks * DIF_BYTES) == 0,
		"our fields are not the library's");
}

/* Like our_run(), but the variants take turns to check the ops. */
static void
run_checked(bool only_protects)
{
	static uint8_t inputs[MAX_BURST][MAX_SIDE_BYTES];
	static size_t checks;
	struct request taken[MAX_BURST];
	const size_t count = shape.burst;

	begin_burst();
	for (size_t i = 0; i < count; i++) {
		struct rte_crypto_sym_op *sym = ops[i]->sym;

		taken[i] = *take_request(&our_arena);
		taken[i].recovers &= !only_protects;
		fill_op(i, &taken[i]);
		if (is.pool)
			fill(rte_pktmbuf_mtod(sym->m_src, uint8_t *), sym->m_src->data_len, i);
		gather(inputs[i], sym->m_src);
		for (struct rte_mbuf *mbuf = sym->m_dst; mbuf != NULL; mbuf = mbuf->next)
			memset(rte_pktmbuf_mtod(mbuf, void *), 0xee, mbuf->data_len);
	}
	run_burst();
	for (size_t i = 0; i < count; i++)
		check_op(ops[i], &taken[i], inputs[i], checks++ % VARIANTS);
	end_burst();
}

/* Protects every request in both arenas, so that there is something to recover. */
static void
prepare_and_check(void)
{
	for (size_t i = 0; i < shape.request_count; i += shape.burst)
		run_checked(true);
	for (size_t i = 0; i < MAX_BURST; i += shape.burst)
		run_checked(false);
	for (size_t i = 0; i < shape.request_count; i++) {
		struct request request = requests[i];

		request.recovers = false;
		peer_run(&request, 0);
	}
}

static void
set_mode(const char *name)
{
	static const struct {
		const char *name;
		bool *flag;
	} modes[] = { MODES(MODE_ROW) };

	for (size_t i = 0; i < RTE_DIM(modes); i++) {
		if (strcmp(modes[i].name, name) == 0) {
			*modes[i].flag = true;
			return;
		}
	}
	errx(EXIT_FAILURE, "there is no mode '%s'; bench_shapes.c lists them", name);
}

static void
choose_shape(size_t op_bytes, size_t block_bytes, char *modes)
{
	size_t most_bytes;

	while (modes != NULL)
		set_mode(strsep(&modes, "+"));
	is.cold |= is.shuffle;
	is.sep |= is.inplace;
	require(op_bytes % block_bytes == 0, "the op must be a whole number of blocks");
	require(!(is.recover || is.rw) || !(is.pool || is.inplace),
		"pool and inplace keep nothing to recover");
	require(!is.flat || !is.inplace, "ops in place cannot share their buffers");

	shape.strides[PLAIN] = block_bytes;
	shape.strides[STORED] = block_bytes + (is.sep ? 0 : DIF_BYTES);
	shape.most_blocks = (is.mixed ? 2 : 1) * op_bytes / block_bytes;
	most_bytes = shape.most_blocks * shape.strides[STORED];
	shape.burst = is.burst1 ? 1 : is.burst4 ? 4 : MAX_BURST;
	shape.segments = is.split ? (most_bytes + SPLIT_BYTES - 1) / SPLIT_BYTES :
			 is.seg8  ? 8 :
			 is.seg2  ? 2 :
				    1;
	shape.pitch = RTE_CACHE_LINE_ROUNDUP(shape.most_blocks * (block_bytes + DIF_BYTES)) +
		      (shape.segments > 1 ? shape.segments * SEGMENT_GAP : 0);
	shape.request_count = is.cold ? COLD_BYTES / op_bytes :
			      is.flat ? (FLAT_BYTES + op_bytes - 1) / op_bytes :
					MAX_BURST;
	require(!is.pool || (shape.segments == 1 && shape.pitch <= UINT16_MAX / 2),
		"pool is for single segments of less than 32 KiB");
}

static void
make_requests(void)
{
	requests = calloc(shape.request_count, sizeof(*requests));
	require(requests != NULL, "out of memory");
	rte_srand(1);
	for (size_t i = 0; i < shape.request_count; i++) {
		const size_t blocks = shape.most_blocks >> (is.mixed ? rte_rand_max(4) : 0);
		const size_t at = is.shuffle ? rte_rand_max(i + 1) : i;

		requests[i] = requests[at];
		requests[at] = (struct request){
			.place = i,
			.lba = i * shape.most_blocks,
			.blocks = blocks > 0 ? blocks : 1,
			.key = is.keys ? rte_rand_max(KEY_COUNT) : 0,
			.recovers = is.recover || (is.rw && rte_rand_max(2)),
		};
	}
}

static struct arena
make_arena(void)
{
	/* The sides lie half a page apart, so that loads and stores do not alias. */
	const size_t side = RTE_ALIGN_CEIL(shape.request_count * shape.pitch, 4096) + 2048;
	const size_t len = RTE_ALIGN_CEIL(
		SIDES * side + shape.request_count * shape.most_blocks * DIF_BYTES, 2 * MIB);
	uint8_t *memory = buffer(len);

	require(rte_pmd_mlx5sig_memory_register(memory, len) == 0, "cannot register the buffers");
	return (struct arena){ { memory, is.inplace ? memory : memory + side },
			       memory + SIDES * side };
}

static void *
make_session(const uint8_t *key, bool recovers)
{
	struct rte_crypto_sym_xform xform = {
		.type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.cipher = { .op = recovers ? RTE_CRYPTO_CIPHER_OP_DECRYPT :
					     RTE_CRYPTO_CIPHER_OP_ENCRYPT,
			    .algo = RTE_CRYPTO_CIPHER_AES_XTS,
			    .key = { key, XTS_KEY_BYTES },
			    .iv = { OP_PRIVATE_OFFSET, RTE_SIZEOF_FIELD(struct op_area, tweak) } },
	};
	struct rte_pmd_mlx5sig_conf conf = {
		RTE_PMD_MLX5SIG_CONF_INIT,
		.op_offset = OP_PRIVATE_OFFSET + offsetof(struct op_area, sig),
		.block_size = shape.strides[PLAIN],
	};
	void *session = rte_cryptodev_sym_session_create(device.id, &xform, device.sessions);

	*(recovers ? &conf.src : &conf.dst) = (struct rte_pmd_mlx5sig_format){
		.kind = RTE_PMD_MLX5SIG_T10DIF,
		.flags = is.sep ? RTE_PMD_MLX5SIG_FORMAT_SEPARATE : 0,
	};
	require(session != NULL && rte_pmd_mlx5sig_session_set(device.id, session, &conf) == 0,
		"the driver refused the session");
	return session;
}

static void
make_keys(void)
{
	for (size_t i = 0; i < KEY_COUNT; i++) {
		uint8_t key[XTS_KEY_BYTES];

		fill(key, sizeof(key), i);
		peer_key_set(&peer_keys[i], key);
		sessions[i][false] = make_session(key, false);
		sessions[i][true] = make_session(key, true);
	}
}

/* Without "pool" the mbufs are only heads, which point into our arena. */
static void
make_mbufs(void)
{
	/* Even a contiguous buffer needs a chain if it is too long for one mbuf. */
	const size_t most = segment_bytes(shape.most_blocks, shape.strides[STORED]);
	const size_t links = shape.segments > 1 ?
				     shape.segments :
				     (shape.most_blocks * shape.strides[STORED] + most - 1) / most;

	mbuf_pool = is.pool ? rte_pktmbuf_pool_create("mbufs", 1023, 128, 0,
						      RTE_PKTMBUF_HEADROOM + shape.pitch,
						      SOCKET_ID_ANY) :
			      rte_pktmbuf_pool_create("mbufs", links * MAX_BURST * SIDES, 0, 0, 0,
						      SOCKET_ID_ANY);
	require(mbuf_pool != NULL, "cannot allocate the mbufs");
	for (size_t i = 0; !is.pool && i < links * MAX_BURST * SIDES; i++) {
		struct rte_mbuf **head = &chains[i / SIDES % MAX_BURST][i % SIDES];
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(mbuf_pool);

		mbuf->next = *head;
		mbuf->nb_segs = *head == NULL ? 1 : (*head)->nb_segs + 1;
		*head = mbuf;
	}
}

/* The contenders are the libraries' variants, and then we. */
#define OURS VARIANTS

static inline size_t
run_some(size_t contender)
{
	return contender == OURS ? our_run() : peer_run(take_request(&peer_arena), contender);
}

static double
take_sample(size_t contender)
{
	const size_t least_bytes = is.cold ? 4 * MIB : MIB;
	size_t bytes = 0;
	double start;

	run_some(contender);
	start = now_ns();
	while (bytes < least_bytes)
		bytes += run_some(contender) * shape.strides[PLAIN];
	return (double)bytes / (now_ns() - start);
}

static int
descending(const void *a, const void *b)
{
	const double left = *(const double *)a, right = *(const double *)b;

	return (left < right) - (left > right);
}

static void
measure(void)
{
	const size_t count = is.cold ? COLD_SAMPLES : HOT_SAMPLES;
	double samples[OURS + 1][HOT_SAMPLES], rates[OURS + 1];

	for (size_t sample = 0; sample < count; sample++)
		for (size_t contender = 0; contender <= OURS; contender++)
			samples[contender][sample] = take_sample(contender);
	for (size_t contender = 0; contender <= OURS; contender++) {
		qsort(samples[contender], count, sizeof(double), descending);
		/* The best cold samples may have found their data in the cache. */
		rates[contender] = samples[contender][is.cold ? count / 10 : 0];
	}
	print_rate("ours", rates[OURS]);
	peer_print_rates(rates);
}

int
main(int argc, char **argv)
{
	const int eal_args = rte_eal_init(argc, argv);

	require(eal_args >= 0, "cannot start DPDK");
	require(argc - eal_args == 4, "usage: EAL_OPTIONS -- OP_BYTES BLOCK_BYTES MODE[+MODE...]");
	argv += eal_args;
	choose_shape(number(argv[1], 512, MAX_OP_BYTES), number(argv[2], 512, 4160), argv[3]);
	device = device_start("crypto_mlx5sig", 2 * KEY_COUNT);
	our_arena = make_arena();
	peer_arena = make_arena();
	make_requests();
	make_keys();
	make_mbufs();
	ops_alloc(ops, sizeof(struct op_area));
	prepare_and_check();
	measure();
	rte_cryptodev_stop(device.id);
	return EXIT_SUCCESS;
}
