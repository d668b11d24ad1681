/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * AES-256-GCM in place, in bursts of 32, with 16 bytes of AAD in the op and the tag behind the
 * data.
 *
 *   bench_gcm EAL_OPTIONS -- OP_BYTES encrypt|decrypt [WRONG_TAGS]
 *
 * crypto_mlx5sig takes turns with crypto_aesni_gcm or, given a number of wrong tags for each burst,
 * follows itself on good ones. The packets are put back before each burst, off the clock, and each
 * op's status and output are then compared with OpenSSL's. dpdk-test-crypto-perf does neither, so
 * its decryptions fail unseen.
 */

#include <string.h>

#include <openssl/evp.h>
#include <rte_eal.h>
#include <rte_mbuf.h>

#include "measure_cryptodev.h"

#define MAX_OP_BYTES 16384
#define KEY_BYTES 32
#define IV_BYTES 12
#define AAD_BYTES 16
#define TAG_BYTES 16
#define SAMPLES 200
#define BURSTS_A_SAMPLE 8

/* An op's private area. */
struct op_area {
	uint8_t iv[RTE_ALIGN_CEIL(IV_BYTES, 16)];
	uint8_t aad[AAD_BYTES];
};

struct packet {
	uint8_t plain[MAX_OP_BYTES];
	uint8_t sealed[MAX_OP_BYTES + TAG_BYTES];
};

struct contender {
	const char *name;
	struct device device;
	void *session;
	size_t wrong_tags;
	double best;
};

static size_t op_bytes;
static bool encrypts;
static uint8_t key[KEY_BYTES];
static struct packet packets[MAX_BURST];
static struct rte_crypto_op *ops[MAX_BURST];

static void
seal_with_openssl(struct packet *packet, const struct op_area *area)
{
	EVP_CIPHER_CTX *evp = EVP_CIPHER_CTX_new();
	uint8_t *tag = packet->sealed + op_bytes;
	int len;

	require(evp != NULL && EVP_EncryptInit_ex(evp, EVP_aes_256_gcm(), NULL, key, area->iv) &&
			EVP_EncryptUpdate(evp, NULL, &len, area->aad, AAD_BYTES) &&
			EVP_EncryptUpdate(evp, packet->sealed, &len, packet->plain,
					  (int)op_bytes) &&
			EVP_EncryptFinal_ex(evp, tag, &len) &&
			EVP_CIPHER_CTX_ctrl(evp, EVP_CTRL_GCM_GET_TAG, TAG_BYTES, tag),
		"OpenSSL failed");
	EVP_CIPHER_CTX_free(evp);
}

static void
make_ops(void)
{
	struct rte_mempool *pool =
		rte_pktmbuf_pool_create("mbufs", MAX_BURST, 0, 0,
					RTE_PKTMBUF_HEADROOM + op_bytes + TAG_BYTES, SOCKET_ID_ANY);

	require(pool != NULL, "cannot allocate the mbufs");
	ops_alloc(ops, sizeof(struct op_area));
	for (size_t i = 0; i < MAX_BURST; i++) {
		struct op_area *area = RTE_PTR_ADD(ops[i], OP_PRIVATE_OFFSET);
		struct rte_crypto_sym_op *sym = ops[i]->sym;

		fill((uint8_t *)area, sizeof(*area), i);
		fill(packets[i].plain, op_bytes, MAX_BURST + i);
		seal_with_openssl(&packets[i], area);
		sym->m_src = rte_pktmbuf_alloc(pool);
		rte_pktmbuf_append(sym->m_src, op_bytes + TAG_BYTES);
		sym->aead.data.length = op_bytes;
		sym->aead.aad.data = area->aad;
		sym->aead.digest.data = rte_pktmbuf_mtod_offset(sym->m_src, uint8_t *, op_bytes);
	}
}

static struct contender
contender_on(const char *name)
{
	struct rte_crypto_sym_xform xform = {
		.type = RTE_CRYPTO_SYM_XFORM_AEAD,
		.aead = { .op = encrypts ? RTE_CRYPTO_AEAD_OP_ENCRYPT : RTE_CRYPTO_AEAD_OP_DECRYPT,
			  .algo = RTE_CRYPTO_AEAD_AES_GCM,
			  .key = { key, KEY_BYTES },
			  .iv = { OP_PRIVATE_OFFSET + offsetof(struct op_area, iv), IV_BYTES },
			  .digest_length = TAG_BYTES,
			  .aad_length = AAD_BYTES },
	};
	const struct device device = device_start(name, 1);
	void *session = rte_cryptodev_sym_session_create(device.id, &xform, device.sessions);

	require(session != NULL, "the driver refused the session");
	return (struct contender){ name, device, session };
}

/* The wrong tags are spread evenly over the burst. */
static bool
has_wrong_tag(const struct contender *contender, size_t op)
{
	return (op + MAX_BURST / 2) * contender->wrong_tags % MAX_BURST < contender->wrong_tags;
}

static void
reset_op(const struct contender *contender, size_t op)
{
	uint8_t *data = rte_pktmbuf_mtod(ops[op]->sym->m_src, uint8_t *);

	memcpy(data, encrypts ? packets[op].plain : packets[op].sealed, op_bytes);
	memcpy(data + op_bytes, packets[op].sealed + op_bytes, TAG_BYTES);
	/* An encryption must write its tag, so that starts wrong too. */
	data[op_bytes] ^= encrypts || has_wrong_tag(contender, op);
	ops[op]->sym->session = contender->session;
	ops[op]->status = RTE_CRYPTO_OP_STATUS_NOT_PROCESSED;
}

static void
check_op(const struct contender *contender, size_t op)
{
	const uint8_t *data = rte_pktmbuf_mtod(ops[op]->sym->m_src, uint8_t *);

	if (has_wrong_tag(contender, op)) {
		require(ops[op]->status == RTE_CRYPTO_OP_STATUS_AUTH_FAILED, "a wrong tag passed");
		return;
	}
	require(ops[op]->status == RTE_CRYPTO_OP_STATUS_SUCCESS, "an op failed");
	require(encrypts ? memcmp(data, packets[op].sealed, op_bytes + TAG_BYTES) == 0 :
			   memcmp(data, packets[op].plain, op_bytes) == 0,
		"the output is not OpenSSL's");
}

static void
take_sample(struct contender *contender)
{
	double ns = 0;

	for (size_t burst = 0; burst < BURSTS_A_SAMPLE; burst++) {
		double start;

		for (size_t op = 0; op < MAX_BURST; op++)
			reset_op(contender, op);
		start = now_ns();
		device_run(contender->device, ops, MAX_BURST);
		ns += now_ns() - start;
		for (size_t op = 0; op < MAX_BURST; op++)
			check_op(contender, op);
	}
	contender->best =
		RTE_MAX(contender->best, (double)(op_bytes * MAX_BURST * BURSTS_A_SAMPLE) / ns);
}

int
main(int argc, char **argv)
{
	const int eal_args = rte_eal_init(argc, argv);
	struct contender ours, peer;

	require(eal_args >= 0, "cannot start DPDK");
	argc -= eal_args;
	argv += eal_args;
	encrypts = argc == 3 && strcmp(argv[2], "encrypt") == 0;
	require(encrypts || ((argc == 3 || argc == 4) && strcmp(argv[2], "decrypt") == 0),
		"usage: EAL_OPTIONS -- OP_BYTES encrypt | OP_BYTES decrypt [WRONG_TAGS]");
	op_bytes = number(argv[1], 1, MAX_OP_BYTES);
	fill(key, sizeof(key), UINT16_MAX);
	make_ops();
	ours = contender_on("crypto_mlx5sig");
	if (argc == 4) {
		peer = ours;
		peer.name = "good tags";
		ours.wrong_tags = number(argv[3], 1, MAX_BURST);
	} else {
		peer = contender_on("crypto_aesni_gcm");
	}
	/* A wrong tag changes how the queue decrypts for a while, so the good ones all go first. */
	for (size_t sample = 0; sample < SAMPLES && argc == 4; sample++)
		take_sample(&peer);
	for (size_t sample = 0; sample < SAMPLES; sample++) {
		take_sample(&ours);
		if (argc != 4)
			take_sample(&peer);
	}
	print_rate("ours", ours.best);
	print_rate(peer.name, peer.best);
	rte_cryptodev_stop(ours.device.id);
	return EXIT_SUCCESS;
}
