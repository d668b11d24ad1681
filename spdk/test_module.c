/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An SPDK program that gives random tasks to the accel framework, and compares each result with
 * that of SPDK's own lib/util, or of OpenSSL for XTS. Load the module under test into it.
 */

#include <openssl/evp.h>
#include <rte_cryptodev.h>
#include <spdk/accel.h>
#include <spdk/crc32.h>
#include <spdk/dif.h>
#include <spdk/env.h>
#include <spdk/event.h>
#include <spdk/thread.h>
#include <spdk/util.h>

#define ROUNDS 60
/* More than a channel of the module has in flight, so that some wait. */
#define TRIALS 300
/* The first few have memory that SPDK does not know. */
#define FOREIGN_TRIALS 4
#define MAX_BLOCKS 20
#define ROOM (MAX_BLOCKS * (4096 + 128) + 64)
#define MAX_IOVS 64
#define PICK(...) \
	((const uint64_t[]){ \
		__VA_ARGS__ })[below(SPDK_COUNTOF(((const uint64_t[]){ __VA_ARGS__ })))]

/* The same bytes twice: for the module, and for the reference. */
struct buffer {
	uint8_t *bytes[2];
	struct iovec iovs[2][MAX_IOVS];
	uint32_t count;
	size_t length;
};

enum {
	OURS,
	THEIRS
};

struct trial {
	enum spdk_accel_opcode op;
	struct buffer src, dst;
	struct spdk_dif_ctx dif;
	struct spdk_dif_error errors[2];
	uint32_t crcs[2];
	int due_status;
};

static struct trial trials[TRIALS];
static struct spdk_io_channel *channel;
static struct spdk_accel_crypto_key *keys[2];
static uint8_t key_bytes[2][64], noise[2 * ROOM];
static struct spdk_dif_ctx formats[2];
static unsigned int round_number, pending, mismatches, bad_blocks;

static uint32_t
below(uint32_t limit)
{
	return (uint32_t)random() % limit;
}

/* Random bytes, as a rule in one vector. Otherwise they are cut anywhere. */
static void
fill(struct buffer *buffer, size_t length, bool may_cut)
{
	const uint32_t count = may_cut ? PICK(1, 1, 1, 2, 5, MAX_IOVS) : 1;
	const uint8_t *bytes = noise + below(ROOM);
	size_t at = 0;

	buffer->length = length;
	for (buffer->count = 0; at < length; buffer->count++) {
		const size_t most = spdk_min(length - at, 2 * length / count + 1);
		const size_t part = buffer->count == count - 1 ? length - at : 1 + below(most);

		for (int side = OURS; side <= THEIRS; side++)
			buffer->iovs[side][buffer->count] =
				(struct iovec){ buffer->bytes[side] + at, part };
		at += part;
	}
	/* The bytes after the end show an overrun. */
	for (int side = OURS; side <= THEIRS; side++)
		memcpy(buffer->bytes[side], bytes, length + 32);
}

static bool
differs(const struct buffer *buffer)
{
	return memcmp(buffer->bytes[OURS], buffer->bytes[THEIRS], buffer->length + 32) != 0;
}

static void start_round(void *unused);

static void
check(void *context, int status)
{
	const struct trial *trial = context;
	const struct spdk_dif_error *got = &trial->errors[OURS], *due = &trial->errors[THEIRS];
	const struct spdk_dif_ctx *dif = &trial->dif;

	/* After a bad block SPDK stops copying, and an adapter goes on. */
	if (status != trial->due_status || differs(&trial->src) ||
	    (status == 0 && differs(&trial->dst)) || trial->crcs[OURS] != trial->crcs[THEIRS] ||
	    got->err_type != due->err_type || got->err_offset != due->err_offset ||
	    got->expected != due->expected || got->actual != due->actual) {
		mismatches++;
		printf("MISMATCH in %s: status %d for %d, report %u for %u, source %s; block %u, "
		       "metadata %u, guard interval %u, format %u, type %u, flags 0x%x\n",
		       spdk_accel_get_opcode_name(trial->op), status, trial->due_status,
		       got->err_type, due->err_type, differs(&trial->src) ? "differs" : "agrees",
		       dif->block_size, dif->md_size, dif->guard_interval, dif->dif_pi_format,
		       dif->dif_type, dif->dif_flags);
	}
	bad_blocks += due->err_type != 0;
	if (--pending == 0)
		spdk_thread_send_msg(spdk_get_thread(), start_round, NULL);
}

/* One layout a round, interleaved and separate, as a channel keeps only so many sessions. */
static void
choose_formats(void)
{
	const struct spdk_dif_ctx_init_ext_opts options = { .size = sizeof(options),
							    .dif_pi_format = PICK(0, 0, 1, 2) };
	const bool is_wide = options.dif_pi_format != SPDK_DIF_PI_FORMAT_16;
	const uint32_t data = is_wide ? 4096 : PICK(512, 512, 512, 4096, 4096, 4096, 1024);
	const uint32_t metadata = is_wide ? PICK(16, 64, 128) : PICK(8, 8, 8, 16, 64, 128);
	const uint32_t flags = PICK(7, 7, 7, 7, 7, 15, 6, 5, 4, 3, 1) * SPDK_DIF_FLAGS_REFTAG_CHECK;
	const uint32_t mask = PICK(0xffff, 0xffff, 0x0ff0, 0);
	const uint32_t seed = PICK(0, 0, 0, 0, 0, 0, 0xffff, 0xffff, 5);
	const uint32_t type = PICK(1, 1, 1, 2, 2, 3, 3, 3, 0);
	const bool is_first = below(2);

	for (int is_interleaved = 0; is_interleaved <= 1; is_interleaved++)
		if (spdk_dif_ctx_init(&formats[is_interleaved], data + is_interleaved * metadata,
				      metadata, is_interleaved, is_first, type, flags, 0, mask, 0,
				      0, seed, (struct spdk_dif_ctx_init_ext_opts *)&options) != 0)
			abort();
}

static uint8_t *
field_of(const struct spdk_dif_ctx *dif, uint8_t *bytes, uint32_t block)
{
	return bytes + block * (dif->md_interleave ? dif->block_size : dif->md_size) +
	       dif->guard_interval;
}

/* Flips bits in data and fields, and gives some blocks the tags that exempt them. */
static void
damage(const struct spdk_dif_ctx *dif, struct buffer *data, struct buffer *fields, uint32_t blocks)
{
	const uint32_t size = dif->dif_pi_format == SPDK_DIF_PI_FORMAT_16 ? 8 : 16;
	const uint32_t guard_size = 2 << dif->dif_pi_format;

	for (uint32_t left = below(4); left > 0; left--) {
		uint8_t *field = field_of(dif, fields->bytes[THEIRS], below(blocks));

		if (below(3) == 0)
			data->bytes[THEIRS][below(data->length)] ^= 1 << below(8);
		else
			field[below(size)] ^= 1 << below(8);
		memset(field + guard_size, 0xff, PICK(0, 0, 0, 2, size - guard_size));
	}
	memcpy(data->bytes[OURS], data->bytes[THEIRS], data->length);
	memcpy(fields->bytes[OURS], fields->bytes[THEIRS], fields->length);
}

#define IOVS(buffer, side) (buffer)->iovs[side], (buffer)->count

static int
submit_dif(struct trial *trial)
{
	const enum spdk_accel_opcode op = trial->op;
	const bool is_dix = op == SPDK_ACCEL_OPC_DIX_GENERATE || op == SPDK_ACCEL_OPC_DIX_VERIFY;
	const uint32_t blocks = 1 + below(MAX_BLOCKS);
	struct spdk_dif_ctx *dif = &trial->dif;
	struct spdk_dif_error *errors = trial->errors;
	struct buffer *src = &trial->src, *dst = &trial->dst, *fields = is_dix ? dst : src;
	size_t whole, bare;

	*dif = formats[!is_dix];
	dif->init_ref_tag = PICK(below(1 << 30), 0xfffffffc, 0xffffffff, 0xfffffffffffd);
	dif->app_tag = PICK(below(0x10000), below(0x10000), 0, 0xffff);
	spdk_dif_ctx_set_data_offset(dif, PICK(0, 0, 8192));
	whole = blocks * dif->block_size;
	bare = whole - blocks * dif->md_size;
	if ((dif->dif_flags & SPDK_DIF_FLAGS_NVME_PRACT) &&
	    dif->md_size > (dif->dif_pi_format == SPDK_DIF_PI_FORMAT_16 ? 8 : 16))
		bare = whole;
	/* Some sources are too long, which is allowed, and some too short. */
	fill(src,
	     (op == SPDK_ACCEL_OPC_DIF_GENERATE_COPY ? bare : whole) +
		     (below(10) == 0 ? PICK(24, -1) : 0),
	     true);
	fill(dst,
	     is_dix				  ? blocks * dif->md_size :
	     op == SPDK_ACCEL_OPC_DIF_VERIFY_COPY ? bare :
						    whole,
	     !is_dix);
	if (op == SPDK_ACCEL_OPC_DIF_GENERATE_COPY)
		fields = dst;
	/* SPDK zeroes this format's storage tag or leaves it, depending on the vectors. */
	for (uint32_t i = 0; i < 2 * blocks && dif->dif_pi_format == SPDK_DIF_PI_FORMAT_32; i++)
		memset(field_of(dif, fields->bytes[i % 2], i / 2) + 6, 0, 2);

	switch (op) {
	case SPDK_ACCEL_OPC_DIF_GENERATE:
		trial->due_status = spdk_dif_generate(IOVS(src, THEIRS), blocks, dif);
		return spdk_accel_submit_dif_generate(channel, IOVS(src, OURS), blocks, dif, check,
						      trial);
	case SPDK_ACCEL_OPC_DIF_GENERATE_COPY:
		trial->due_status =
			spdk_dif_generate_copy(IOVS(src, THEIRS), IOVS(dst, THEIRS), blocks, dif);
		return spdk_accel_submit_dif_generate_copy(
			channel, IOVS(dst, OURS), IOVS(src, OURS), blocks, dif, check, trial);
	case SPDK_ACCEL_OPC_DIX_GENERATE:
		trial->due_status =
			spdk_dix_generate(IOVS(src, THEIRS), dst->iovs[THEIRS], blocks, dif);
		return spdk_accel_submit_dix_generate(channel, IOVS(src, OURS), dst->iovs[OURS],
						      blocks, dif, check, trial);
	case SPDK_ACCEL_OPC_DIX_VERIFY:
		spdk_dix_generate(IOVS(src, THEIRS), dst->iovs[THEIRS], blocks, dif);
		damage(dif, src, fields, blocks);
		trial->due_status = spdk_dix_verify(IOVS(src, THEIRS), dst->iovs[THEIRS], blocks,
						    dif, &errors[THEIRS]);
		return spdk_accel_submit_dix_verify(channel, IOVS(src, OURS), dst->iovs[OURS],
						    blocks, dif, &errors[OURS], check, trial);
	default:
		break;
	}
	spdk_dif_generate(IOVS(src, THEIRS), blocks, dif);
	damage(dif, src, fields, blocks);
	/* Damage may reach the byte after a source that is too short. */
	memcpy(src->bytes[OURS], src->bytes[THEIRS], whole);
	if (op == SPDK_ACCEL_OPC_DIF_VERIFY) {
		trial->due_status =
			spdk_dif_verify(IOVS(src, THEIRS), blocks, dif, &errors[THEIRS]);
		return spdk_accel_submit_dif_verify(channel, IOVS(src, OURS), blocks, dif,
						    &errors[OURS], check, trial);
	}
	trial->due_status = spdk_dif_verify_copy(IOVS(dst, THEIRS), IOVS(src, THEIRS), blocks, dif,
						 &errors[THEIRS]);
	return spdk_accel_submit_dif_verify_copy(channel, IOVS(dst, OURS), IOVS(src, OURS), blocks,
						 dif, &errors[OURS], check, trial);
}

static int
submit_crc(struct trial *trial)
{
	const uint32_t seed = PICK(0, 0, UINT32_MAX, 5);
	const size_t length = 1 + below(PICK(16, 5000, ROOM - 64));
	struct buffer *src = &trial->src, *dst = &trial->dst;

	fill(src, length, true);
	fill(dst, length, false);
	trial->crcs[THEIRS] = spdk_crc32c_iov_update(IOVS(src, THEIRS), ~seed);
	if (trial->op == SPDK_ACCEL_OPC_CRC32C)
		return spdk_accel_submit_crc32cv(channel, &trial->crcs[OURS], IOVS(src, OURS), seed,
						 check, trial);
	memcpy(dst->bytes[THEIRS], src->bytes[THEIRS], length);
	return spdk_accel_submit_copy_crc32cv(channel, dst->bytes[OURS], IOVS(src, OURS),
					      &trial->crcs[OURS], seed, check, trial);
}

static int
submit_cipher(struct trial *trial)
{
	const bool is_encrypt = trial->op == SPDK_ACCEL_OPC_ENCRYPT;
	const uint32_t unit = PICK(512, 520, 4096, 4104, 4160, 4224), is_256 = below(2);
	const uint32_t units = 1 + below(MAX_BLOCKS);
	const uint64_t lba = PICK(below(1 << 30), 0xfffffffe, 0x123456789abc);
	struct buffer *src = &trial->src, *dst = below(2) ? &trial->dst : src;
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();

	fill(src, units * unit, true);
	fill(&trial->dst, units * unit, true);
	trial->due_status = trial < trials + FOREIGN_TRIALS ? -EINVAL : 0;
	for (uint32_t i = 0; i < units && trial->due_status == 0; i++) {
		const uint64_t tweak[2] = { htole64(lba + i) };
		int length;

		if (!EVP_CipherInit_ex(context, is_256 ? EVP_aes_256_xts() : EVP_aes_128_xts(),
				       NULL, key_bytes[is_256], (const uint8_t *)tweak,
				       is_encrypt) ||
		    !EVP_CipherUpdate(context, dst->bytes[THEIRS] + i * unit, &length,
				      src->bytes[THEIRS] + i * unit, unit))
			abort();
	}
	EVP_CIPHER_CTX_free(context);
	return (is_encrypt ? spdk_accel_submit_encrypt : spdk_accel_submit_decrypt)(
		channel, keys[is_256], IOVS(dst, OURS), IOVS(src, OURS), lba, unit, check, trial);
}

static void
submit(struct trial *trial)
{
	int ret;

	memset(&trial->dif, 0, sizeof(*trial) - offsetof(struct trial, dif));
	trial->op =
		PICK(SPDK_ACCEL_OPC_DIF_GENERATE, SPDK_ACCEL_OPC_DIF_GENERATE_COPY,
		     SPDK_ACCEL_OPC_DIF_VERIFY, SPDK_ACCEL_OPC_DIF_VERIFY_COPY,
		     SPDK_ACCEL_OPC_DIX_GENERATE, SPDK_ACCEL_OPC_DIX_VERIFY, SPDK_ACCEL_OPC_CRC32C,
		     SPDK_ACCEL_OPC_COPY_CRC32C, SPDK_ACCEL_OPC_ENCRYPT, SPDK_ACCEL_OPC_DECRYPT);
	if (trial->op == SPDK_ACCEL_OPC_CRC32C || trial->op == SPDK_ACCEL_OPC_COPY_CRC32C)
		ret = submit_crc(trial);
	else if (trial->op == SPDK_ACCEL_OPC_ENCRYPT || trial->op == SPDK_ACCEL_OPC_DECRYPT)
		ret = submit_cipher(trial);
	else
		ret = submit_dif(trial);
	if (ret != 0)
		check(trial, ret);
}

static void
run_round(void *unused __rte_unused)
{
	channel = spdk_accel_get_io_channel();
	if (channel == NULL)
		abort();
	choose_formats();
	pending = TRIALS;
	for (int i = 0; i < TRIALS; i++)
		submit(&trials[i]);
}

/* SPDK destroys a channel by messages, a layer at a time. After them the round gets a new one. */
static int
run_round_later(void *context)
{
	spdk_poller_unregister(context);
	run_round(NULL);
	return SPDK_POLLER_BUSY;
}

static void
start_round(void *unused __rte_unused)
{
	static struct spdk_poller *timer;
	struct rte_cryptodev_stats stats = { 0 };
	unsigned int by_driver;

	if (channel != NULL)
		spdk_put_io_channel(channel);
	if (round_number++ < ROUNDS && mismatches == 0) {
		timer = SPDK_POLLER_REGISTER(run_round_later, &timer, 1000);
		return;
	}
	/* Most tasks must reach the driver, or SPDK has only been compared with itself. */
	rte_cryptodev_stats_get(0, &stats);
	by_driver = stats.dequeued_count - stats.enqueue_err_count;
	printf("%u tasks, %u by the driver, %u with a bad block, %u mismatches\n",
	       (round_number - 1) * TRIALS, by_driver, bad_blocks, mismatches);
	spdk_app_stop(mismatches != 0 || by_driver < ROUNDS * TRIALS / 2);
}

static void
create_key(int is_256)
{
	const size_t half = 16 << is_256;
	char hex[2][65], *name = is_256 ? "256" : "128";

	for (size_t i = 0; i < 2 * half; i++) {
		key_bytes[is_256][i] = below(256);
		sprintf(&hex[i / half][2 * (i % half)], "%02x", key_bytes[is_256][i]);
	}
	if (spdk_accel_crypto_key_create(&(struct spdk_accel_crypto_key_create_param){
		    .cipher = "AES_XTS", .hex_key = hex[0], .hex_key2 = hex[1], .key_name = name }))
		abort();
	keys[is_256] = spdk_accel_crypto_key_get(name);
}

static void
start(void *unused __rte_unused)
{
	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = below(256);
	for (int i = 0; i < 2 * TRIALS; i++) {
		struct buffer *buffer = i % 2 ? &trials[i / 2].src : &trials[i / 2].dst;

		buffer->bytes[OURS] =
			i / 2 < FOREIGN_TRIALS ? malloc(ROOM) : spdk_dma_malloc(ROOM, 0, NULL);
		buffer->bytes[THEIRS] = malloc(ROOM);
		if (buffer->bytes[OURS] == NULL || buffer->bytes[THEIRS] == NULL)
			abort();
	}
	create_key(0);
	create_key(1);
	start_round(NULL);
}

int
main(int argc, char **argv)
{
	struct spdk_app_opts options;
	int ret;

	spdk_app_opts_init(&options, sizeof(options));
	options.name = "test_module";
	options.rpc_addr = NULL;
	if (spdk_app_parse_args(argc, argv, &options, NULL, NULL, NULL, NULL) !=
	    SPDK_APP_PARSE_ARGS_SUCCESS)
		return 2;
	ret = spdk_app_start(&options, start, NULL);
	spdk_app_fini();
	return ret;
}
