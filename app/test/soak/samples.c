/* SPDX-License-Identifier: BSD-3-Clause */

/* The kinds of op that the soak runs, and their expected outputs. */

#include <zlib.h>

#include "soak.h"

#define BLOCK 512
#define GCM_IV_SIZE 12
#define LOG_WINDOW 15

struct workload workloads[WORKLOADS] = {
	{ "encrypt", XTS },
	{ "decrypt", XTS, true },
	{ "protect", XTS, .dst = REF_SIG_DIF_CRC },
	{ "recover", XTS, true, .src = REF_SIG_DIF_CRC },
	{ "protect with CRC32C", XTS, .dst = REF_SIG_CRC32C },
	{ "recover from CRC64", XTS, true, .src = REF_SIG_CRC64 },
	{ "sign", PLAIN, .dst = REF_SIG_CRC32 },
	{ "convert", PLAIN, .src = REF_SIG_DIF_IP, .dst = REF_SIG_DIF_CRC },
	{ "GCM encrypt", GCM },
	{ "GCM decrypt", GCM, true },
	[DEFLATE] = { "deflate" },
	[INFLATE] = { "inflate" },
};
struct sample samples[WORKLOADS][SAMPLES];

static size_t
append_field(enum ref_sig kind, uint32_t ref_tag, uint8_t *block)
{
	if (kind == REF_SIG_NONE)
		return BLOCK;
	return BLOCK + ref_field(kind, kind >= REF_SIG_CRC32, APP_TAG, ref_tag, block, BLOCK,
				 block + BLOCK);
}

static void
make_blocks(const struct workload *workload, struct sample *sample, unsigned int blocks,
	    uint64_t *seed)
{
	uint8_t tweak[sizeof(sample->iv)];

	memcpy(tweak, sample->iv, sizeof(tweak));
	for (unsigned int i = 0; i < blocks; i++) {
		uint8_t *src = sample->src + sample->src_len,
			*dst = sample->expected + sample->expected_len;

		ref_random_fill(seed, src, BLOCK);
		memcpy(dst, src, BLOCK);
		if (workload->cipher == XTS)
			ref_xts(!workload->decrypts, workload->key, sizeof(workload->key), tweak,
				src, dst, BLOCK);
		ref_tweak_add(tweak, 1);
		sample->src_len += append_field(workload->src, sample->ref_tag + i, src);
		sample->expected_len += append_field(workload->dst, sample->ref_tag + i, dst);
	}
	if (sample->is_bad)
		sample->src[sample->src_len - 1] ^= 1;
}

static void
make_gcm(const struct workload *workload, struct sample *sample, uint64_t *seed)
{
	uint8_t *plain = workload->decrypts ? sample->expected : sample->src;

	sample->src_len = sample->expected_len = 2 + ref_random_below(seed, BLOCK);
	ref_random_fill(seed, plain, sample->src_len);
	ref_gcm_encrypt(workload->key, sizeof(workload->key), sample->iv, NULL, 0, plain,
			workload->decrypts ? sample->src : sample->expected, sample->src_len,
			sample->tag);
	sample->tag[0] ^= sample->is_bad;
}

/* Deflate has many right outputs, so what is expected of both workloads is the text. */
static void
make_text(bool inflates, struct sample *sample, uint64_t *seed)
{
	z_stream stream = { .next_in = sample->expected,
			    .next_out = sample->src,
			    .avail_out = MAX_BYTES };

	stream.avail_in = sample->src_len = sample->expected_len =
		2 + ref_random_below(seed, BLOCK);
	for (uint32_t i = 0; i < sample->src_len; i++)
		sample->src[i] = sample->expected[i] = 'a' + ref_random_below(seed, 4);
	sample->crc = crc32(0, sample->expected, sample->expected_len);
	if (!inflates)
		return;
	deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -LOG_WINDOW, MAX_MEM_LEVEL,
		     Z_DEFAULT_STRATEGY);
	REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END, "zlib cannot deflate");
	sample->src_len = stream.total_out;
	deflateEnd(&stream);
}

void
samples_make(void)
{
	uint64_t seed = 1;

	for (unsigned int i = 0; i < WORKLOADS; i++) {
		struct workload *workload = &workloads[i];

		ref_random_fill(&seed, workload->key, sizeof(workload->key));
		for (unsigned int j = 0; j < SAMPLES; j++) {
			struct sample *sample = &samples[i][j];

			ref_random_fill(&seed, sample->iv, sizeof(sample->iv));
			sample->ref_tag = ref_random(&seed);
			sample->is_bad =
				j == 0 && (workload->src == REF_SIG_DIF_CRC ||
					   (workload->cipher == GCM && workload->decrypts));
			if (i >= CRYPTO_WORKLOADS)
				make_text(i == INFLATE, sample, &seed);
			else if (workload->cipher == GCM)
				make_gcm(workload, sample, &seed);
			else
				make_blocks(workload, sample, 1 + (j % 8 == 0), &seed);
		}
	}
}

static void *
open_xform(bool inflates)
{
	const struct rte_comp_xform deflating = {
		.type = RTE_COMP_COMPRESS,
		.compress = { .algo = RTE_COMP_ALGO_DEFLATE,
			      .deflate.huffman = RTE_COMP_HUFFMAN_DYNAMIC,
			      .level = 1,
			      .window_size = LOG_WINDOW,
			      .chksum = RTE_COMP_CHECKSUM_CRC32 }
	};
	const struct rte_comp_xform inflating = { .type = RTE_COMP_DECOMPRESS,
						  .decompress = {
							  .algo = RTE_COMP_ALGO_DEFLATE,
							  .window_size = LOG_WINDOW,
							  .chksum = RTE_COMP_CHECKSUM_CRC32 } };
	void *xform;

	return rte_compressdev_private_xform_create(DEV, inflates ? &inflating : &deflating,
						    &xform) == 0 ?
		       xform :
		       NULL;
}

static struct rte_crypto_sym_xform
xform_for(const struct workload *workload)
{
	if (workload->cipher == GCM)
		return (struct rte_crypto_sym_xform){
			.type = RTE_CRYPTO_SYM_XFORM_AEAD,
			.aead = { .op = workload->decrypts ? RTE_CRYPTO_AEAD_OP_DECRYPT :
							     RTE_CRYPTO_AEAD_OP_ENCRYPT,
				  .algo = RTE_CRYPTO_AEAD_AES_GCM,
				  .key = { workload->key, sizeof(workload->key) },
				  .iv = { PRIVATE_OFFSET, GCM_IV_SIZE },
				  .digest_length = TAG_SIZE }
		};
	if (workload->cipher == PLAIN)
		return (struct rte_crypto_sym_xform){ .type = RTE_CRYPTO_SYM_XFORM_CIPHER,
						      .cipher.algo = RTE_CRYPTO_CIPHER_NULL };
	return (struct rte_crypto_sym_xform){
		.type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.cipher = { .op = workload->decrypts ? RTE_CRYPTO_CIPHER_OP_DECRYPT :
						       RTE_CRYPTO_CIPHER_OP_ENCRYPT,
			    .algo = RTE_CRYPTO_CIPHER_AES_XTS,
			    .key = { workload->key, sizeof(workload->key) },
			    .iv = { PRIVATE_OFFSET, 16 },
			    .dataunit_len = BLOCK }
	};
}

void *
workload_open(unsigned int number, struct rte_mempool *pool)
{
	static const uint8_t kinds[] = {
		[REF_SIG_DIF_CRC] = RTE_PMD_MLX5SIG_T10DIF,
		[REF_SIG_DIF_IP] = RTE_PMD_MLX5SIG_T10DIF_IP,
		[REF_SIG_CRC32] = RTE_PMD_MLX5SIG_CRC32,
		[REF_SIG_CRC32C] = RTE_PMD_MLX5SIG_CRC32C,
		[REF_SIG_CRC64] = RTE_PMD_MLX5SIG_CRC64,
	};
	const struct workload *workload = &workloads[number];
	const struct rte_pmd_mlx5sig_conf conf = { RTE_PMD_MLX5SIG_CONF_INIT,
						   .op_offset = PRIVATE_OFFSET +
								offsetof(struct private_area, sig),
						   .block_size = BLOCK,
						   .src.kind = kinds[workload->src],
						   .dst.kind = kinds[workload->dst] };
	struct rte_crypto_sym_xform xform = xform_for(workload);
	void *session;

	if (number >= CRYPTO_WORKLOADS)
		return open_xform(number == INFLATE);
	session = rte_cryptodev_sym_session_create(DEV, &xform, pool);
	if (session != NULL && (workload->src != REF_SIG_NONE || workload->dst != REF_SIG_NONE))
		REQUIRE(rte_pmd_mlx5sig_session_set(DEV, session, &conf) == 0, "%s: no signatures",
			workload->name);
	return session;
}

void
workload_close(unsigned int number, void *session)
{
	if (session == NULL)
		return;
	REQUIRE((number < CRYPTO_WORKLOADS ? rte_cryptodev_sym_session_free(DEV, session) :
					     rte_compressdev_private_xform_free(DEV, session)) == 0,
		"%s: it cannot be freed", workloads[number].name);
}
