/* SPDX-License-Identifier: BSD-3-Clause */

/* AES-GCM. The AAD, the tag and each segment lie apart, between canaries. */

#include "nist.h"
#include "trial.h"

#define FILLER 0xee

struct message {
	const uint8_t *key, *iv, *aad, *plain, *cipher, *tag;
	uint16_t key_len, aad_len, tag_len;
	uint32_t len;

	bool in_place;
	uint32_t offset;
	const uint32_t *src_cuts, *dst_cuts;
};

static struct message
message_new(uint16_t key_len, uint16_t aad_len, uint32_t len, uint16_t tag_len)
{
	uint8_t *cipher = scratch_alloc(len);
	uint8_t *tag = scratch_alloc(16);
	struct message m = {
		.cipher = cipher,
		.tag = tag,
		.key_len = key_len,
		.aad_len = aad_len,
		.tag_len = tag_len,
		.len = len,
	};

	m.key = random_bytes(key_len);
	m.iv = random_bytes(12);
	m.aad = random_bytes(aad_len);
	m.plain = random_bytes(len);
	ref_gcm_encrypt(m.key, key_len, m.iv, m.aad, aad_len, m.plain, cipher, len, tag);
	return m;
}

static size_t
image_len(const struct message *m)
{
	return m->offset + m->len + 20;
}

/* A whole buffer that holds the payload, or nothing. */
static uint8_t *
image(const struct message *m, const uint8_t *payload)
{
	uint8_t *bytes = filled(FILLER, image_len(m));

	if (payload != NULL)
		memcpy(bytes + m->offset, payload, m->len);
	return bytes;
}

static struct rte_crypto_op *
gcm_op(struct device *dev, const struct message *m, enum cipher cipher)
{
	struct rte_crypto_sym_xform xform = gcm_xform(m->key, m->key_len, m->aad_len, m->tag_len);
	struct rte_crypto_op *op;

	if (cipher == DECRYPT)
		xform.aead.op = RTE_CRYPTO_AEAD_OP_DECRYPT;
	op = op_new(session_new(dev, xform));
	memcpy(op_iv(op), m->iv, 12);
	op->sym->m_src = chain_new(image(m, cipher == ENCRYPT ? m->plain : m->cipher), image_len(m),
				   m->src_cuts);
	if (!m->in_place)
		op->sym->m_dst = chain_new(image(m, NULL), image_len(m), m->dst_cuts);
	op->sym->aead.data.offset = m->offset;
	op->sym->aead.data.length = m->len;
	op->sym->aead.aad.data = m->aad_len != 0 ? scratch_copy(m->aad, m->aad_len) : NULL;
	op->sym->aead.digest.data =
		scratch_copy(cipher == DECRYPT ? m->tag : filled(FILLER, 16), m->tag_len);
	return op;
}

static void
assert_holds(const struct message *m, const struct rte_mbuf *chain, const uint8_t *payload)
{
	assert_true(memcmp(chain_bytes(chain, image_len(m)), image(m, payload), image_len(m)) == 0);
}

/* An op that did not succeed must have written nothing. */
static void
gcm_check(const struct message *m, enum cipher cipher, struct rte_crypto_op *op, int status)
{
	const uint8_t *input = cipher == ENCRYPT ? m->plain : m->cipher;
	const uint8_t *output = cipher == ENCRYPT ? m->cipher : m->plain;

	if (op->status != status)
		fail_msg("%u bytes with %u of AAD: status %u\n%s", m->len, m->aad_len, op->status,
			 log_text());
	assert_holds(m, op->sym->m_src, m->in_place && status == SUCCESS ? output : input);
	if (!m->in_place)
		assert_holds(m, op->sym->m_dst, status == SUCCESS ? output : NULL);
	if (status != SUCCESS)
		return;
	assert_memory_equal(op->sym->aead.digest.data, m->tag, m->tag_len);
	if (m->aad_len != 0)
		assert_memory_equal(op->sym->aead.aad.data, m->aad, m->aad_len);
}

static void
gcm_run(struct device *dev, const struct message *m, enum cipher cipher, int status)
{
	struct rte_crypto_op *op = gcm_op(dev, m, cipher);

	op_run(dev, op);
	gcm_check(m, cipher, op, status);
	session_free_last(dev);
}

static void
gcm_both_ways(struct device *dev, const struct message *m)
{
	gcm_run(dev, m, ENCRYPT, SUCCESS);
	gcm_run(dev, m, DECRYPT, SUCCESS);
}

static bool
try_vector(const struct nist_vector *vector, void *dev)
{
	struct message m = {
		.key = nist_get(vector, "Key")->bytes,
		.key_len = nist_get(vector, "Key")->len,
		.iv = nist_get(vector, "IV")->bytes,
		.aad = nist_get(vector, "AAD")->bytes,
		.aad_len = nist_get(vector, "AAD")->len,
		.plain = nist_get(vector, "PT")->bytes,
		.cipher = nist_get(vector, "CT")->bytes,
		.len = nist_get(vector, "CT")->len,
		.tag = nist_get(vector, "Tag")->bytes,
		.tag_len = nist_get(vector, "Tag")->len,
		.in_place = random_below(2),
	};

	if (nist_get(vector, "IV")->len != 12 || (m.tag_len != 12 && m.tag_len != 16))
		return false;
	if (vector->fails)
		gcm_run(dev, &m, DECRYPT, AUTH_FAILED);
	else
		gcm_both_ways(dev, &m);
	scratch_reset();
	return true;
}

static void
nist_vectors_pass(void **state __rte_unused)
{
	static const char *const files[] = { "EncryptExtIV128", "EncryptExtIV256", "Decrypt128",
					     "Decrypt256" };
	struct device *dev = device_open("", 8);

	FOR_EACH(file, files)
		assert_int_equal(
			nist_each(text("ciphers/AES/GCM/gcm%s.rsp", *file), try_vector, dev), 750);
}

static void
known_tag_passes_and_fails_with_any_bit_flipped(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	const uint8_t *zeros = filled(0, 16);
	uint8_t *tag = bytes_of("ab6e47d42cec13bdf53a67b21257bddf");
	struct message m = {
		.key = zeros,
		.iv = zeros,
		.plain = zeros,
		.cipher = bytes_of("0388dace60b6a392f328c2b971b2fe78"),
		.tag = tag,
		.key_len = 16,
		.tag_len = 16,
		.len = 16,
	};

	for (unsigned int bit = 0; bit < 128; bit++) {
		gcm_both_ways(dev, &m);
		tag[bit / 8] ^= 1 << bit % 8;
		gcm_run(dev, &m, DECRYPT, AUTH_FAILED);
		tag[bit / 8] ^= 1 << bit % 8;
	}
	assert_int_equal(log_driver_lines(), 0);
}

static const char *const gcm_adapters[] = {
	"model=soft,exec=inline",
	"model=soft,exec=thread",
	"model=bf3,exec=inline",
	"model=bf3,exec=thread",
};

static void
any_aad_and_payload_work_in_chains(void **state __rte_unused)
{
	static const uint16_t aad_lengths[] = { 0, 1, 13, 64, 65, 4097, 65535 };
	static const uint32_t lengths[] = { 0, 1, 16, 1500, 100000 };

	FOR_EACH(args, gcm_adapters) {
		struct device *dev = device_open(*args, 8);

		FOR_EACH(aad_len, aad_lengths) {
			FOR_EACH(len, lengths) {
				struct message m = message_new(16 << random_below(2), *aad_len,
							       *len, 12 + 4 * random_below(2));

				gcm_both_ways(dev, &m);
				m.offset = random_below(100);
				m.src_cuts = cuts_every(1 + *len / 9, 9);
				m.dst_cuts = CUTS(3, 3, 70, 1000);
				gcm_both_ways(dev, &m);
				m.in_place = true;
				gcm_both_ways(dev, &m);
			}
		}
		device_remove(dev);
		scratch_reset();
	}
}

/* In place, GCM ops alternate with XTS ones, so an op that ran twice would show. */
static void
bad_tag_releases_no_plaintext_and_harms_no_other_op(void **state __rte_unused)
{
	enum {
		COUNT = 12
	};

	FOR_EACH(args, gcm_adapters) {
		struct device *dev = device_open(*args, 32);
		struct batch xts = BATCH(dev, COUNT, XTS_JOB, .len = 1024, .in_place = true);
		struct rte_crypto_op *ops[2 * COUNT];
		struct message messages[COUNT];

		for (unsigned int i = 0; i < COUNT; i++) {
			struct rte_crypto_sym_op *sym;

			messages[i] = message_new(32, 20, 3000, 16);
			messages[i].in_place = i % 2;
			messages[i].src_cuts = i < COUNT / 2 ? NULL : cuts_every(700, 4);
			ops[2 * i] = gcm_op(dev, &messages[i], DECRYPT);
			ops[2 * i + 1] = trial_op(xts.trials[i]);
			sym = ops[2 * i]->sym;
			if (i % 3 != 0)
				(i % 3 == 1 ? sym->aead.digest.data : sym->aead.aad.data)[15] ^= 1;
		}
		ops_enqueue(dev, ops, RTE_DIM(ops));
		ops_collect(dev, ops, RTE_DIM(ops));
		for (unsigned int i = 0; i < COUNT; i++)
			gcm_check(&messages[i], DECRYPT, ops[2 * i],
				  i % 3 != 0 ? AUTH_FAILED : SUCCESS);
		batch_check(xts);
		assert_int_equal(log_driver_lines(), 0);
		device_remove(dev);
	}
}

static void
aad_and_tag_may_touch_the_payload(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct message m = message_new(16, 8, 100, 16);
	struct rte_crypto_op *op;
	uint8_t *packet;

	m.offset = m.aad_len;
	m.in_place = true;
	op = gcm_op(dev, &m, ENCRYPT);
	packet = rte_pktmbuf_mtod(op->sym->m_src, uint8_t *);
	op->sym->aead.aad.data = memcpy(packet, m.aad, m.aad_len);
	op->sym->aead.digest.data = packet + 108;
	assert_int_equal(op_run(dev, op), SUCCESS);
	assert_memory_equal(packet, m.aad, 8);
	assert_memory_equal(packet + 8, m.cipher, 100);
	assert_memory_equal(packet + 108, m.tag, 16);
	assert_int_equal(packet[124], FILLER);
}

static void
missing_tag_aad_or_payload_is_refused(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct message m = message_new(16, 8, 100, 16);
	struct rte_crypto_op *ops[3];

	FOR_EACH(op, ops)
		*op = gcm_op(dev, &m, ENCRYPT);
	ops[0]->sym->aead.digest.data = NULL;
	ops[1]->sym->aead.aad.data = NULL;
	ops[2]->sym->aead.data.length = image_len(&m) + 1;
	assert_true(ops_pump(dev, 0, ops, RTE_DIM(ops)));
	FOR_EACH(op, ops)
		gcm_check(&m, ENCRYPT, *op, INVALID_ARGS);
}

static void
adapter_fault_is_an_error_and_not_a_bad_tag(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct message m = message_new(16, 8, 100, 16);
	struct message forged = m;

	forged.tag = random_bytes(16);
	gcm_run(dev, &forged, DECRYPT, AUTH_FAILED);
	for (unsigned int i = 0; i < 20; i++) {
		device_inject(dev, RTE_PMD_MLX5SIG_FAULT_BEFORE_WRITES, 1, 0);
		gcm_run(dev, &m, DECRYPT, OP_ERROR);
	}
	gcm_both_ways(dev, &m);
}

static void
gcm_is_offered_only_where_it_works(void **state __rte_unused)
{
	static const struct {
		const char *args;
		bool offered;
	} cases[] = {
		{ "model=soft", true }, { "model=bf3", true },	   { "model=cx6dx", false },
		{ "model=bf2", false }, { "keys=wrapped", false },
	};
	const struct rte_cryptodev_sym_capability_idx index = {
		.type = RTE_CRYPTO_SYM_XFORM_AEAD,
		.algo.aead = RTE_CRYPTO_AEAD_AES_GCM,
	};

	FOR_EACH(c, cases) {
		struct device *dev = device_open(c->args, 8);

		assert_int_equal(rte_cryptodev_sym_capability_get(dev->id, &index) != NULL,
				 c->offered);
		assert_int_equal(session_try(dev, gcm_xform(counting_key, 16, 0, 16)) != NULL,
				 c->offered);
		if (!c->offered)
			assert_logged("GCM");
		device_remove(dev);
	}
}

#define HEADROOM 80
#define PACKET_SIZE(m) (HEADROOM + (m)->len + 20)

/* A whole buffer. The AAD lies gap bytes before the payload, or with a negative gap elsewhere. */
static uint8_t *
packet_image(const struct message *m, int gap, const uint8_t *payload, bool has_tag)
{
	uint8_t *bytes = filled(FILLER, PACKET_SIZE(m));

	for (int i = 1; i <= gap; i++)
		bytes[HEADROOM - i] = i;
	if (gap >= 0)
		memcpy(bytes + HEADROOM - gap - m->aad_len, m->aad, m->aad_len);
	if (payload != NULL)
		memcpy(bytes + HEADROOM, payload, m->len);
	if (has_tag)
		memcpy(bytes + HEADROOM + m->len, m->tag, m->tag_len);
	return bytes;
}

static struct rte_mbuf *
packet_mbuf(const struct message *m, const uint8_t *bytes)
{
	struct rte_mbuf *mbuf = chain_new(bytes, PACKET_SIZE(m), NULL);

	rte_mbuf_refcnt_set(mbuf, 1);
	rte_pktmbuf_adj(mbuf, HEADROOM - m->offset);
	return mbuf;
}

/* One segment on each side, with the tag after the ciphertext. */
static struct rte_crypto_op *
packet_op(struct device *dev, const struct message *m, enum cipher cipher, int gap)
{
	struct rte_crypto_op *op = gcm_op(dev, m, cipher);
	struct rte_crypto_sym_op *sym = op->sym;
	const bool decrypts = cipher == DECRYPT;

	sym->m_src =
		packet_mbuf(m, packet_image(m, gap, decrypts ? m->cipher : m->plain, decrypts));
	if (!m->in_place)
		sym->m_dst = packet_mbuf(m, packet_image(m, -1, NULL, false));
	if (gap >= 0)
		sym->aead.aad.data = (uint8_t *)sym->m_src->buf_addr + HEADROOM - gap - m->aad_len;
	sym->aead.digest.data =
		(uint8_t *)(decrypts || m->in_place ? sym->m_src : sym->m_dst)->buf_addr +
		HEADROOM + m->len;
	return op;
}

static void
assert_packet(const struct message *m, const struct rte_mbuf *mbuf, const uint8_t *due)
{
	assert_memory_equal(mbuf->buf_addr, due, PACKET_SIZE(m));
}

/* Runs an op that must succeed, and says whether its WQEs had a UMR. It never has two. */
static bool
takes_umr(struct device *dev, struct rte_crypto_op *op)
{
	const char *umr;

	log_clear();
	rte_pmd_mlx5sig_trace_set(dev->name, true);
	assert_int_equal(op_run(dev, op), SUCCESS);
	rte_pmd_mlx5sig_trace_set(dev->name, false);
	umr = strstr(log_text(), "WQE UMR");
	assert_true(umr == NULL || strstr(umr + 1, "WQE UMR") == NULL);
	return umr != NULL;
}

static void
only_unshared_headroom_takes_the_aad(void **state __rte_unused)
{
	static const struct {
		uint16_t aad_len;
		int gap;
		uint32_t offset;
		uint16_t refcnt;
		uint64_t flags;
		bool in_place, is_borrowed, takes_umr;
	} cases[] = {
		{ 13, -1, 0, 1, 0, true, true, false },
		{ 1, -1, 0, 1, 0, true, true, false },
		{ 64, -1, 0, 1, 0, true, true, false },
		{ 0, -1, 7, 2, 0, true, false, false },
		{ 13, 0, 13, 2, 0, true, false, false },
		{ 13, 0, 0, 1, 0, false, true, false },
		{ 65, -1, 0, 1, 0, true, false, true },
		{ 13, -1, 1, 1, 0, true, false, true },
		{ 13, -1, 0, 2, 0, true, false, true },
		{ 13, -1, 0, 1, RTE_MBUF_F_INDIRECT, true, false, true },
		{ 13, -1, 0, 1, RTE_MBUF_F_EXTERNAL, true, false, true },
		{ 13, 8, 0, 1, 0, true, false, true }, /* the copy would overwrite the AAD */
		{ 13, -1, 0, 1, 0, false, false, true },
		{ 13, 0, 13, 1, 0, false, false, true },
	};
	struct device *dev = device_open("", 8);

	assert_int_equal(device_info(dev).min_mbuf_headroom_req, 64);
	FOR_EACH(c, cases) {
		for (int decrypts = 0; decrypts < 2; decrypts++) {
			struct message m = message_new(32, c->aad_len, 300, 16);
			const uint8_t *input = decrypts ? m.cipher : m.plain;
			const int gap_after = c->is_borrowed ? 0 : c->in_place ? c->gap : -1;
			struct rte_crypto_op *op;
			struct rte_mbuf *output;

			m.in_place = c->in_place;
			m.offset = c->offset;
			op = packet_op(dev, &m, decrypts ? DECRYPT : ENCRYPT, c->gap);
			output = m.in_place ? op->sym->m_src : op->sym->m_dst;
			output->ol_flags = c->flags;
			rte_mbuf_refcnt_set(output, c->refcnt);
			assert_int_equal(takes_umr(dev, op), c->takes_umr);
			assert_packet(&m, output,
				      packet_image(&m, gap_after, decrypts ? m.plain : m.cipher,
						   m.in_place || !decrypts));
			if (!m.in_place)
				assert_packet(&m, op->sym->m_src,
					      packet_image(&m, c->gap, input, decrypts));
		}
	}
}

static void
forge(struct device *dev)
{
	struct message forged = message_new(16, 8, 100, 16);

	forged.tag = random_bytes(16);
	gcm_run(dev, &forged, DECRYPT, AUTH_FAILED);
}

/* Each op needs the one before, and its own AAD. */
static void
ops_on_one_mbuf_take_effect_in_order(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);

	for (int is_wary = 0; is_wary < 2; is_wary++) {
		struct message first = message_new(32, 12, 200, 16), second = first;
		uint8_t *cipher = scratch_alloc(200), *tag = scratch_alloc(16);
		struct rte_crypto_op *ops[4];

		first.in_place = second.in_place = true;
		second.aad = random_bytes(12);
		second.iv = random_bytes(12);
		ref_gcm_encrypt(first.key, 32, second.iv, second.aad, 12, first.plain, cipher, 200,
				tag);
		for (unsigned int i = 0; i < RTE_DIM(ops); i++) {
			ops[i] = packet_op(dev, i == 0 || i == 3 ? &first : &second,
					   i % 2 == 0 ? DECRYPT : ENCRYPT, -1);
			ops[i]->sym->m_src = ops[0]->sym->m_src;
			ops[i]->sym->aead.digest.data = ops[0]->sym->aead.digest.data;
		}
		assert_true(ops_pump(dev, 0, ops, 2));
		assert_memory_equal(rte_pktmbuf_mtod(ops[0]->sym->m_src, void *), cipher, 200);
		assert_memory_equal(ops[0]->sym->aead.digest.data, tag, 16);
		assert_true(ops_pump(dev, 0, &ops[2], 1));
		assert_true(ops_pump(dev, 0, (struct rte_crypto_op *[]){ ops[3], ops[0] }, 2));
		assert_memory_equal(rte_pktmbuf_mtod(ops[0]->sym->m_src, void *), first.plain, 200);
		FOR_EACH(op, ops)
			assert_int_equal((*op)->status, SUCCESS);
		forge(dev);
	}
}

/* More ops than the queue takes at once, and a wrong tag that has the later ones posted again. */
static void
ipsec_opt_restores_the_header_and_copies_it_out_of_place(void **state __rte_unused)
{
	struct device *dev = device_open("crypto_mode=ipsec_opt", 8);
	struct message messages[4 * 17], lone = message_new(16, 8, 100, 16);
	struct rte_crypto_op *ops[RTE_DIM(messages)];

	lone.offset = 16;
	assert_false(takes_umr(dev, packet_op(dev, &lone, ENCRYPT, 8)));
	for (unsigned int i = 0; i < RTE_DIM(ops); i++) {
		messages[i] = message_new(16, 1 + random_below(30), random_below(200), 16);
		messages[i].offset = 50;
		messages[i].in_place = i & 2;
		if (i % 22 == 21)
			messages[i].tag = random_bytes(16);
		ops[i] = packet_op(dev, &messages[i], i & 1 ? DECRYPT : ENCRYPT, (int)i / 4);
	}
	assert_true(ops_pump(dev, 0, ops, RTE_DIM(ops)));
	for (unsigned int i = 0; i < RTE_DIM(ops); i++) {
		const struct message *m = &messages[i];
		const bool decrypts = i & 1, fails = i % 22 == 21;
		const int gap = (int)i / 4;
		const uint8_t *input =
			packet_image(m, gap, decrypts ? m->cipher : m->plain, decrypts);
		const uint8_t *output = packet_image(m, gap, decrypts ? m->plain : m->cipher,
						     m->in_place || !decrypts);

		assert_int_equal(ops[i]->status, fails ? AUTH_FAILED : SUCCESS);
		assert_packet(m, ops[i]->sym->m_src, m->in_place && !fails ? output : input);
		if (!m->in_place)
			assert_packet(m, ops[i]->sym->m_dst,
				      fails ? packet_image(m, -1, NULL, false) : output);
	}
}

static void
many_wrong_tags_cost_one_recovery(void **state __rte_unused)
{
	static const uint32_t lengths[] = { 0, 1, 100, 3000, 60000 };

	FOR_EACH(args, gcm_adapters) {
		struct device *dev = device_open(*args, 128);
		struct message messages[100];
		struct rte_crypto_op *ops[RTE_DIM(messages)];

		for (unsigned int i = 0; i < RTE_DIM(ops); i++) {
			struct message *m = &messages[i];

			*m = message_new(16 << random_below(2), random_below(3) * 35,
					 lengths[random_below(RTE_DIM(lengths))],
					 12 + 4 * random_below(2));
			m->in_place = one_in(2);
			m->offset = random_below(20);
			m->src_cuts =
				one_in(2) ? NULL : cuts_every(1 + m->len / 70, one_in(2) ? 3 : 70);
			m->dst_cuts = one_in(2) ? NULL : CUTS(3, 3, 15);
			ops[i] = gcm_op(dev, m, i % 7 == 6 ? ENCRYPT : DECRYPT);
			if (i % 7 < 3)
				ops[i]->sym->aead.digest.data[i % m->tag_len] ^= 0x80;
		}
		assert_true(ops_pump(dev, 0, ops, RTE_DIM(ops)));
		for (unsigned int i = 0; i < RTE_DIM(ops); i++)
			gcm_check(&messages[i], i % 7 == 6 ? ENCRYPT : DECRYPT, ops[i],
				  i % 7 < 3 ? AUTH_FAILED : SUCCESS);
		assert_int_equal(device_counters(dev).recoveries, 1);
		device_remove(dev);
		scratch_reset();
	}
}

static void
wariness_ends_and_has_a_size_limit(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);
	struct message large = message_new(16, 8, 300000, 16), m = message_new(16, 8, 16, 16);
	struct rte_crypto_op *op = gcm_op(dev, &m, DECRYPT);

	forge(dev);
	gcm_both_ways(dev, &large);
	forge(dev);
	assert_int_equal(device_counters(dev).recoveries, 1);
	for (unsigned int i = 0; i < 4096; i++)
		assert_int_equal(op_run(dev, op), SUCCESS);
	forge(dev);
	assert_int_equal(device_counters(dev).recoveries, 2);
}

/* Whichever of its two WQEs fails. */
static void
fault_in_a_wary_queue_releases_nothing(void **state __rte_unused)
{
	static const enum rte_pmd_mlx5sig_fault faults[] = { RTE_PMD_MLX5SIG_FAULT_BEFORE_WRITES,
							     RTE_PMD_MLX5SIG_FAULT_AFTER_WRITES,
							     RTE_PMD_MLX5SIG_FAULT_FLUSH };
	struct device *dev = device_open("", 8);
	struct message m = message_new(16, 8, 100, 16);

	m.in_place = true;
	forge(dev);
	FOR_EACH(fault, faults) {
		for (uint32_t nth = 1; nth <= 2; nth++) {
			device_inject(dev, *fault, nth, 0);
			gcm_run(dev, &m, DECRYPT, OP_ERROR);
			gcm_both_ways(dev, &m);
		}
	}
}

static const struct CMUnitTest tests[] = {
	TEST(nist_vectors_pass),
	TEST(known_tag_passes_and_fails_with_any_bit_flipped),
	TEST(any_aad_and_payload_work_in_chains),
	TEST(bad_tag_releases_no_plaintext_and_harms_no_other_op),
	TEST(aad_and_tag_may_touch_the_payload),
	TEST(missing_tag_aad_or_payload_is_refused),
	TEST(adapter_fault_is_an_error_and_not_a_bad_tag),
	TEST(gcm_is_offered_only_where_it_works),
	TEST(only_unshared_headroom_takes_the_aad),
	TEST(ops_on_one_mbuf_take_effect_in_order),
	TEST(ipsec_opt_restores_the_header_and_copies_it_out_of_place),
	TEST(many_wrong_tags_cost_one_recovery),
	TEST(wariness_ends_and_has_a_size_limit),
	TEST(fault_in_a_wary_queue_releases_nothing),
};

TEST_MAIN(tests)
