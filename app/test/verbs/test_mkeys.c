/* SPDX-License-Identifier: BSD-3-Clause */

/* Stock libmlx5 writes the WQEs for signature and crypto mkeys. The bytes must be the reference's.
 */

#include "peers.h"
#include "reference.h"

#define BLOCKS 3
#define LONGEST (BLOCKS * (4160 + 8))
#define GAP 24
#define FIRST_SGE 700

enum layout {
	FLAT,
	TWO_SGES, /* cut in the middle of a block */
	SEPARATE_FIELDS,
};

struct domain {
	enum ref_sig kind;
	bool seed_ones;
	uint16_t app_tag;
	uint32_t ref_tag;
};

struct transfer {
	struct domain memory, wire;
	size_t block;
	enum layout layout;
	size_t key_size; /* 0 for no cipher */
	bool encrypt_on_tx;
	bool signature_first; /* on the way out */
};

struct image {
	size_t length;
	uint8_t bytes[LONGEST];
};

static const struct domain kinds[] = {
	{ REF_SIG_DIF_CRC, false, 0x1234, 0xfffffffe },
	{ REF_SIG_DIF_CRC, true, 0x4321, 7 },
	{ REF_SIG_DIF_IP, false, 0x5678, 0x10000 },
	{ REF_SIG_DIF_IP, true, 0x8765, 99 },
	{ REF_SIG_CRC32, false },
	{ REF_SIG_CRC32, true },
	{ REF_SIG_CRC32C, false },
	{ REF_SIG_CRC32C, true },
	{ REF_SIG_CRC64, false },
	{ REF_SIG_CRC64, true },
};
static const size_t block_sizes[] = {
	[MLX5DV_BLOCK_SIZE_512] = 512,	 [MLX5DV_BLOCK_SIZE_520] = 520,
	[MLX5DV_BLOCK_SIZE_4048] = 4048, [MLX5DV_BLOCK_SIZE_4096] = 4096,
	[MLX5DV_BLOCK_SIZE_4160] = 4160,
};
/* The next unit carries into the third byte. */
static const uint8_t first_tweak[16] = {
	0xff, 0xff, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
};

static uint8_t plain[LONGEST], key[64];
static uint64_t random_state;

static enum mlx5dv_block_size
size_code(size_t size)
{
	enum mlx5dv_block_size code = 0;

	while (block_sizes[code] != size)
		code++;
	return code;
}

static bool
is_signed(const struct transfer *transfer)
{
	return transfer->memory.kind != REF_SIG_NONE || transfer->wire.kind != REF_SIG_NONE;
}

/* Whether the enciphered side has its fields under the cipher. */
static bool
encrypts_fields(const struct transfer *transfer)
{
	return transfer->encrypt_on_tx == transfer->signature_first;
}

static size_t
data_unit(const struct transfer *transfer)
{
	const struct domain *enciphered =
		transfer->encrypt_on_tx ? &transfer->wire : &transfer->memory;

	return transfer->block + (encrypts_fields(transfer) ? ref_field_size(enciphered->kind) : 0);
}

static struct image
image_of(const struct transfer *transfer, const struct domain *domain)
{
	const bool enciphered =
		transfer->key_size != 0 && (domain == &transfer->wire) == transfer->encrypt_on_tx;
	struct image image = { 0 };
	uint8_t tweak[16];

	memcpy(tweak, first_tweak, sizeof(tweak));
	for (uint32_t i = 0; i < BLOCKS; i++) {
		uint8_t *block = image.bytes + image.length;

		memcpy(block, plain + i * transfer->block, transfer->block);
		if (enciphered && !encrypts_fields(transfer))
			ref_xts(true, key, transfer->key_size, tweak, block, block,
				transfer->block);
		image.length +=
			transfer->block + ref_field(domain->kind, domain->seed_ones,
						    domain->app_tag, domain->ref_tag + i, block,
						    transfer->block, block + transfer->block);
		if (enciphered && encrypts_fields(transfer))
			ref_xts(true, key, transfer->key_size, tweak, block, block,
				data_unit(transfer));
		ref_tweak_add(tweak, 1);
	}
	return image;
}

/* Where a byte of the memory domain lies in the region. */
static size_t
place_of(const struct transfer *transfer, size_t at)
{
	const size_t field = ref_field_size(transfer->memory.kind),
		     stride = transfer->block + field;

	if (transfer->layout == SEPARATE_FIELDS && at % stride < transfer->block)
		return at / stride * (transfer->block + GAP) + at % stride;
	if (transfer->layout == SEPARATE_FIELDS)
		return BLOCKS * (transfer->block + GAP) + at / stride * field + at % stride -
		       transfer->block;
	return transfer->layout == TWO_SGES && at >= FIRST_SGE ? at + GAP : at;
}

static void
set_layout(struct mlx5dv_qp_ex *qp, const struct transfer *transfer, const struct ibv_mr *mr)
{
	const uint32_t field = ref_field_size(transfer->memory.kind),
		       length = BLOCKS * (transfer->block + field);
	const uintptr_t base = (uintptr_t)mr->addr;

	if (transfer->layout == FLAT)
		qp->wr_set_mkey_layout_list(qp, 1, &(struct ibv_sge){ base, length, mr->lkey });
	else if (transfer->layout == TWO_SGES)
		qp->wr_set_mkey_layout_list(qp, 2,
					    (struct ibv_sge[]){ { base, FIRST_SGE, mr->lkey },
								{ base + FIRST_SGE + GAP,
								  length - FIRST_SGE, mr->lkey } });
	else
		qp->wr_set_mkey_layout_interleaved(
			qp, BLOCKS, field != 0 ? 2 : 1,
			(struct mlx5dv_mr_interleaved[]){
				{ base, transfer->block, GAP, mr->lkey },
				{ base + BLOCKS * (transfer->block + GAP), field, 0, mr->lkey } });
}

struct description {
	struct mlx5dv_sig_t10dif dif;
	struct mlx5dv_sig_crc crc;
	struct mlx5dv_sig_block_domain domain;
};

static const struct mlx5dv_sig_block_domain *
describe(const struct domain *domain, size_t block, struct description *room)
{
	room->domain = (struct mlx5dv_sig_block_domain){ .block_size = size_code(block) };
	if (domain->kind == REF_SIG_DIF_CRC || domain->kind == REF_SIG_DIF_IP) {
		room->dif = (struct mlx5dv_sig_t10dif){
			.bg_type = domain->kind == REF_SIG_DIF_IP ? MLX5DV_SIG_T10DIF_CSUM :
								    MLX5DV_SIG_T10DIF_CRC,
			.bg = domain->seed_ones ? UINT16_MAX : 0,
			.app_tag = domain->app_tag,
			.ref_tag = domain->ref_tag,
			.flags = MLX5DV_SIG_T10DIF_FLAG_REF_REMAP,
		};
		room->domain.sig_type = MLX5DV_SIG_TYPE_T10DIF;
		room->domain.sig.dif = &room->dif;
	} else {
		room->crc.type = domain->kind == REF_SIG_CRC32	? MLX5DV_SIG_CRC_TYPE_CRC32 :
				 domain->kind == REF_SIG_CRC32C ? MLX5DV_SIG_CRC_TYPE_CRC32C :
								  MLX5DV_SIG_CRC_TYPE_CRC64_XP10;
		room->crc.seed = !domain->seed_ones	       ? 0 :
				 domain->kind == REF_SIG_CRC64 ? UINT64_MAX :
								 UINT32_MAX;
		room->domain.sig_type = MLX5DV_SIG_TYPE_CRC;
		room->domain.sig.crc = &room->crc;
	}
	return domain->kind != REF_SIG_NONE ? &room->domain : NULL;
}

static void
set_cipher(struct mlx5dv_qp_ex *qp, const struct transfer *transfer, struct mlx5dv_dek *dek)
{
	struct mlx5dv_crypto_attr cipher = {
		.crypto_standard = MLX5DV_CRYPTO_STANDARD_AES_XTS,
		.encrypt_on_tx = transfer->encrypt_on_tx,
		.signature_crypto_order =
			transfer->signature_first ?
				MLX5DV_SIGNATURE_CRYPTO_ORDER_SIGNATURE_BEFORE_CRYPTO_ON_TX :
				MLX5DV_SIGNATURE_CRYPTO_ORDER_SIGNATURE_AFTER_CRYPTO_ON_TX,
		.data_unit_size = size_code(data_unit(transfer)),
		.dek = dek,
	};

	memcpy(cipher.initial_tweak, first_tweak, sizeof(first_tweak));
	qp->wr_set_mkey_crypto(qp, &cipher);
}

static struct mlx5dv_dek *
new_dek(size_t size)
{
	struct mlx5dv_dek_init_attr init_attr = {
		.key_size = size == sizeof(key) ? MLX5DV_CRYPTO_KEY_SIZE_256 :
						  MLX5DV_CRYPTO_KEY_SIZE_128,
		.key_purpose = MLX5DV_CRYPTO_KEY_PURPOSE_AES_XTS,
		.pd = pd,
		.comp_mask = MLX5DV_DEK_INIT_ATTR_CRYPTO_LOGIN,
	};

	memcpy(init_attr.key, key, size);
	return KEEP(mlx5dv_dek_create(context, &init_attr), mlx5dv_dek_destroy);
}

static struct mlx5dv_mkey *
new_mkey(struct peer peer, const struct transfer *transfer, const struct ibv_mr *mr)
{
	struct mlx5dv_dek *dek = transfer->key_size != 0 ? new_dek(transfer->key_size) : NULL;
	struct mlx5dv_mkey_init_attr init_attr = {
		.pd = pd,
		.create_flags =
			MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT |
			(is_signed(transfer) ? MLX5DV_MKEY_INIT_ATTR_FLAGS_BLOCK_SIGNATURE : 0) |
			(dek != NULL ? MLX5DV_MKEY_INIT_ATTR_FLAGS_CRYPTO : 0),
		.max_entries = 4,
	};
	struct mlx5dv_mkey *mkey = KEEP(mlx5dv_create_mkey(&init_attr), mlx5dv_destroy_mkey);
	struct ibv_qp_ex *verbs = ibv_qp_to_qp_ex(peer.qp);
	struct mlx5dv_qp_ex *qp = mlx5dv_qp_ex_from_ibv_qp_ex(verbs);
	struct description memory, wire;

	ibv_wr_start(verbs);
	verbs->wr_flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE;
	qp->wr_mkey_configure(qp, mkey, 2 + is_signed(transfer) + (dek != NULL),
			      &(struct mlx5dv_mkey_conf_attr){ 0 });
	qp->wr_set_mkey_access_flags(qp, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
						 IBV_ACCESS_REMOTE_READ);
	set_layout(qp, transfer, mr);
	if (is_signed(transfer))
		qp->wr_set_mkey_sig_block(
			qp, &(struct mlx5dv_sig_block_attr){
				    .mem = describe(&transfer->memory, transfer->block, &memory),
				    .wire = describe(&transfer->wire, transfer->block, &wire),
				    .check_mask = UINT8_MAX });
	if (dek != NULL)
		set_cipher(qp, transfer, dek);
	assert_int_equal(ibv_wr_complete(verbs), 0);
	assert_int_equal(await_completion(peer.cq).status, IBV_WC_SUCCESS);
	return mkey;
}

static struct peer
new_mkey_loop(void)
{
	struct ibv_qp_init_attr_ex init_attr = qp_init_attr(IBV_QPT_RC, new_cq(NULL));
	struct mlx5dv_qp_init_attr more = { .comp_mask = MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS,
					    .send_ops_flags = MLX5DV_QP_EX_WITH_MKEY_CONFIGURE };
	struct ibv_qp *qp;

	init_attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	init_attr.cap.max_inline_data = 512;
	qp = KEEP(mlx5dv_create_qp(context, &init_attr, &more), ibv_destroy_qp);
	bring_up(qp, qp->qp_num);
	ref_random_fill(&random_state, plain, sizeof(plain));
	ref_random_fill(&random_state, key, sizeof(key));
	return (struct peer){ init_attr.send_cq, qp };
}

enum way {
	WRITE,
	READ,
	SEND,
};

static void
move(struct peer peer, enum way way, struct ibv_sge from, struct ibv_sge to)
{
	if (way == WRITE) {
		assert_int_equal(rdma(peer, IBV_WR_RDMA_WRITE, from, to), IBV_WC_SUCCESS);
	} else if (way == READ) {
		assert_int_equal(rdma(peer, IBV_WR_RDMA_READ, to, from), IBV_WC_SUCCESS);
	} else {
		post_recv(peer.qp, to);
		post_send(peer.qp, (struct ibv_send_wr){ .opcode = IBV_WR_SEND }, from);
		assert_int_equal(await_completion(peer.cq).status, IBV_WC_SUCCESS);
		assert_int_equal(await_completion(peer.cq).status, IBV_WC_SUCCESS);
	}
}

static struct mlx5dv_mkey_err
error_of(struct mlx5dv_mkey *mkey)
{
	struct mlx5dv_mkey_err error;

	assert_int_equal(mlx5dv_mkey_check(mkey, &error), 0);
	return error;
}

static struct ibv_mr *
memory_for(const struct transfer *transfer, const struct image *image)
{
	struct ibv_mr *mr = new_region(LONGEST + BLOCKS * GAP, ALL_ACCESS);

	for (size_t at = 0; at < image->length; at++)
		((uint8_t *)mr->addr)[place_of(transfer, at)] = image->bytes[at];
	return mr;
}

/* Out of memory and back into other memory, with the mkey as local key and as remote key. */
static void
check(struct peer peer, struct transfer transfer)
{
	const struct image memory = image_of(&transfer, &transfer.memory),
			   wire = image_of(&transfer, &transfer.wire);
	const struct ibv_mr *source = memory_for(&transfer, &memory);

	for (enum way way = WRITE; way <= SEND; way++) {
		const struct ibv_mr *between = new_region(wire.length, ALL_ACCESS);
		const struct ibv_mr *back = new_region(source->length, ALL_ACCESS);
		struct mlx5dv_mkey *out = new_mkey(peer, &transfer, source),
				   *in = new_mkey(peer, &transfer, back);

		move(peer, way, (struct ibv_sge){ 0, wire.length, out->lkey }, all_of(between));
		move(peer, way, all_of(between), (struct ibv_sge){ 0, wire.length, in->lkey });
		if (memcmp(between->addr, wire.bytes, wire.length) != 0 ||
		    memcmp(back->addr, source->addr, source->length) != 0)
			fail_msg(
				"wrong bytes: way %d, memory kind %d, wire kind %d, block %zu, layout %d, key %zu, encrypt_on_tx %d, signature_first %d",
				way, transfer.memory.kind, transfer.wire.kind, transfer.block,
				transfer.layout, transfer.key_size, transfer.encrypt_on_tx,
				transfer.signature_first);
		if (is_signed(&transfer)) {
			assert_int_equal(error_of(out).err_type, MLX5DV_MKEY_NO_ERR);
			assert_int_equal(error_of(in).err_type, MLX5DV_MKEY_NO_ERR);
		}
	}
}

static void
each_kind_is_inserted_and_stripped_at_each_block_size(void **state __attribute__((unused)))
{
	const struct peer peer = new_mkey_loop();

	FOR_EACH(kind, kinds) {
		FOR_EACH(block, block_sizes) {
			check(peer, (struct transfer){ .wire = *kind, .block = *block });
			check(peer, (struct transfer){ .memory = *kind, .block = *block });
		}
	}
}

static void
each_kind_works_in_each_layout_and_turns_into_another(void **state __attribute__((unused)))
{
	const struct peer peer = new_mkey_loop();

	for (enum layout layout = FLAT; layout <= SEPARATE_FIELDS; layout++) {
		check(peer, (struct transfer){ .block = 512, .layout = layout });
		for (size_t i = 0; i < ARRAY_DIM(kinds); i++) {
			const struct domain others[] = { { REF_SIG_NONE },
							 kinds[i],
							 kinds[(i + 5) % ARRAY_DIM(kinds)] };

			FOR_EACH(other, others)
				check(peer, (struct transfer){ kinds[i], *other, 512, layout });
		}
	}
}

static void
xts_alone_works_both_ways_at_each_unit_size(void **state __attribute__((unused)))
{
	const struct peer peer = new_mkey_loop();

	FOR_EACH(block, block_sizes) {
		check(peer,
		      (struct transfer){ .block = *block, .key_size = 32, .encrypt_on_tx = true });
		check(peer,
		      (struct transfer){ .block = *block, .layout = TWO_SGES, .key_size = 64 });
	}
}

/* The eight of mlx5dv_wr_set_mkey_crypto(3) that have a signature. */
static void
each_order_of_cipher_and_signature_works_in_each_layout(void **state __attribute__((unused)))
{
	static const struct {
		bool memory, wire, encrypt_on_tx, signature_first;
	} orders[] = {
		{ false, true, true, false },  { false, true, true, true },
		{ true, false, true, true },   { true, true, true, true },
		{ false, true, false, false }, { true, false, false, false },
		{ true, true, false, false },  { true, false, false, true },
	};
	const struct peer peer = new_mkey_loop();

	FOR_EACH(order, orders) {
		for (size_t i = 0; i < ARRAY_DIM(kinds); i++) {
			const struct transfer transfer = {
				.memory =
					order->memory ? kinds[i] : (struct domain){ REF_SIG_NONE },
				.wire = order->wire ? kinds[i] : (struct domain){ REF_SIG_NONE },
				.block = 512,
				.layout = i % (SEPARATE_FIELDS + 1),
				.key_size = i % 2 == 0 ? 32 : 64,
				.encrypt_on_tx = order->encrypt_on_tx,
				.signature_first = order->signature_first,
			};

			/* There is no data unit of 516 bytes. */
			if (data_unit(&transfer) % 8 == 0)
				check(peer, transfer);
		}
	}
}

static uint64_t
number_at(const uint8_t *bytes, size_t size)
{
	uint64_t number = 0;

	for (size_t i = 0; i < size; i++)
		number = number << 8 | bytes[i];
	return number;
}

static void
mkey_check_names_a_damaged_field(void **state __attribute__((unused)))
{
	static const struct {
		size_t kind, offset, size;
		enum mlx5dv_mkey_err_type type;
	} faults[] = {
		{ 0, 0, 2, MLX5DV_MKEY_SIG_BLOCK_BAD_GUARD },
		{ 0, 2, 2, MLX5DV_MKEY_SIG_BLOCK_BAD_APPTAG },
		{ 0, 4, 4, MLX5DV_MKEY_SIG_BLOCK_BAD_REFTAG },
		{ 7, 0, 4, MLX5DV_MKEY_SIG_BLOCK_BAD_GUARD },
		{ 9, 0, 8, MLX5DV_MKEY_SIG_BLOCK_BAD_GUARD },
	};
	const struct peer peer = new_mkey_loop();

	FOR_EACH(fault, faults) {
		const struct transfer transfer = { .memory = kinds[fault->kind], .block = 512 };
		const struct ibv_mr *data = new_region(BLOCKS * transfer.block, ALL_ACCESS);
		struct image image = image_of(&transfer, &transfer.memory);
		uint8_t *field =
			image.bytes + image.length / BLOCKS + transfer.block + fault->offset;
		const uint64_t right = number_at(field, fault->size);
		struct mlx5dv_mkey_err error;
		struct mlx5dv_mkey *mkey;

		field[fault->size - 1] ^= 1;
		mkey = new_mkey(peer, &transfer, memory_for(&transfer, &image));
		move(peer, WRITE, (struct ibv_sge){ 0, data->length, mkey->lkey }, all_of(data));
		error = error_of(mkey);
		assert_int_equal(error.err_type, fault->type);
		/* As ibverbs-tests expects of a card. The manual page says the reverse. */
		assert_int_equal(error.err.sig.actual_value, right ^ 1);
		assert_int_equal(error.err.sig.expected_value, right);
		assert_int_equal(error_of(mkey).err_type, MLX5DV_MKEY_NO_ERR);
	}
}

static void
each_context_logs_in_for_itself(void **state __attribute__((unused)))
{
	static const uint8_t kek[16], credential[40];
	struct mlx5dv_dek_init_attr init_attr = { .key_purpose =
							  MLX5DV_CRYPTO_KEY_PURPOSE_AES_XTS };
	struct mlx5dv_crypto_login_attr login = { 0 };

	restart("keys=wrapped");
	ref_random_fill(&random_state, key, sizeof(key));
	ref_key_wrap(kek, sizeof(kek), credential, sizeof(credential), (uint8_t *)login.credential);
	ref_key_wrap(kek, sizeof(kek), key, 32, (uint8_t *)init_attr.key);
	for (int i = 0; i < 2; i++) {
		struct ibv_context *own = KEEP(open_device(), ibv_close_device);

		init_attr.pd = KEEP(ibv_alloc_pd(own), ibv_dealloc_pd);
		assert_int_equal(mlx5dv_crypto_login(own, &login), 0);
		KEEP(mlx5dv_dek_create(own, &init_attr), mlx5dv_dek_destroy);
		keep(own, (int (*)(void *))mlx5dv_crypto_logout);
	}
}

static const struct CMUnitTest tests[] = {
	TEST(each_kind_is_inserted_and_stripped_at_each_block_size),
	TEST(each_kind_works_in_each_layout_and_turns_into_another),
	TEST(xts_alone_works_both_ways_at_each_unit_size),
	TEST(each_order_of_cipher_and_signature_works_in_each_layout),
	TEST(mkey_check_names_a_damaged_field),
	TEST(each_context_logs_in_for_itself),
};

TEST_MAIN(tests)
