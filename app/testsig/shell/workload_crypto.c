/* SPDX-License-Identifier: BSD-3-Clause */

/* Blocks (XTS and signatures) and GCM, on any cryptodev. */

#include <inttypes.h>
#include <stdio.h>

#include "mlx5/compat.h"
#include <rte_cryptodev.h>
#include <rte_errno.h>

#include "dev/block_op.h"
#include "shell/workload.h"

#define GCM_IV_BYTES 12
#define GCM_AAD_BYTES 16
#define GCM_TAG_BYTES 16

struct op_private {
	union {
		struct block_op blocks; /* First, where block_op_of() looks. */
		struct {
			uint64_t iv[2];
			uint8_t aad[GCM_AAD_BYTES];
			uint8_t tag[GCM_TAG_BYTES];
		} gcm;
	};
	struct slot slot;
};

#define OFFSET_OF(member) (OP_PRIVATE_OFFSET + offsetof(struct op_private, member))

/* The traffic is no secret. The shortest keys are the first bytes. */
static const uint8_t built_in_key[64] =
	"The built-in key of dpdk-testsig shell, which everybody can read";

static struct op_private *
private_of(struct slot *slot)
{
	return container_of(slot, struct op_private, slot);
}

static const struct rte_cryptodev_symmetric_capability *
capability(const struct traffic_config *config, struct rte_cryptodev_sym_capability_idx wanted)
{
	return rte_cryptodev_sym_capability_get(config->device->id, &wanted);
}

static int
check_block_device(const struct traffic_config *config)
{
	const struct block_options *options = &config->settings.blocks;
	const struct listed_device *device = config->device;
	const bool encrypts = options->cipher != CIPHER_NONE;
	const struct rte_cryptodev_sym_capability_idx cipher = {
		.type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.algo.cipher = encrypts ? RTE_CRYPTO_CIPHER_AES_XTS : RTE_CRYPTO_CIPHER_NULL,
	};

	if (capability(config, cipher) == NULL)
		return REFUSE("%s lacks the cipher %s; see show device caps", device->name,
			      rte_cryptodev_get_cipher_algo_string(cipher.algo.cipher));
	if (config->metadata_len > 0 && !device->is_ours)
		return REFUSE("%s lacks signatures; set signature none", device->name);
	if (!encrypts)
		return 0;
	if (config->blocks > 1 && !(device->features & RTE_CRYPTODEV_FF_CIPHER_MULTIPLE_DATA_UNITS))
		return REFUSE("%s lacks ops of several data units; set op-size %u", device->name,
			      config->block_len);
	if (config->key_file == NULL && (device->features & RTE_CRYPTODEV_FF_CIPHER_WRAPPED_KEY))
		return REFUSE("%s takes only wrapped keys; give the shell one with --key-file",
			      device->name);
	if (config->key_file != NULL && key_cipher(config->key_file) != options->cipher)
		return REFUSE("the key of --key-file is not for %s; set cipher %s",
			      cipher_names[options->cipher],
			      cipher_names[key_cipher(config->key_file)]);
	return 0;
}

static void
summarise_blocks(struct traffic_config *config)
{
	const struct block_options *options = &config->settings.blocks;
	char metadata[64] = "", type[32] = "";

	if (options->metadata != 0)
		snprintf(metadata, sizeof(metadata), ", metadata %u with the field %s",
			 config->metadata_len, options->pi_first ? "first" : "last");
	if (options->pi_type > 1)
		snprintf(type, sizeof(type), ", type %" PRIu64, options->pi_type);
	snprintf(config->summary, sizeof(config->summary),
		 "cipher %s, signature %s, %u-byte blocks%s%s", cipher_names[options->cipher],
		 sig_names[options->sig], config->block_len, metadata, type);
}

static int
configure_blocks(struct traffic_config *config)
{
	struct block_options *options = &config->settings.blocks;
	struct metadata_problem problem;

	options->pi_first = config->settings.pi_first;
	if (!metadata_is_possible(options, "set ", &problem))
		return REFUSE("%s", problem.text);
	config->block_len = options->block_size;
	config->metadata_len = metadata_layout(options).size;
	config->blocks = RTE_MAX(config->plain_len / config->block_len, 1u);
	config->plain_len = config->blocks * config->block_len;
	config->sealed_len = config->blocks * (config->block_len + config->metadata_len);
	summarise_blocks(config);
	return check_block_device(config);
}

static uint16_t
gcm_key_len(const struct traffic_config *config)
{
	return config->settings.gcm_cipher == GCM_AES_128 ? 16 : 32;
}

static int
configure_gcm(struct traffic_config *config)
{
	const char *cipher = gcm_cipher_names[config->settings.gcm_cipher];
	const struct rte_cryptodev_symmetric_capability *gcm = capability(
		config, (struct rte_cryptodev_sym_capability_idx){
				RTE_CRYPTO_SYM_XFORM_AEAD, .algo.aead = RTE_CRYPTO_AEAD_AES_GCM });

	snprintf(config->summary, sizeof(config->summary), "cipher %s", cipher);
	if (gcm == NULL ||
	    rte_cryptodev_sym_capability_check_aead(gcm, gcm_key_len(config), GCM_TAG_BYTES,
						    GCM_AAD_BYTES, GCM_IV_BYTES) != 0)
		return REFUSE("%s lacks the cipher %s; see show device caps", config->device->name,
			      cipher);
	return 0;
}

static int
check_chains(const struct traffic_config *config)
{
	if (config->device->features & RTE_CRYPTODEV_FF_OOP_SGL_IN_SGL_OUT)
		return 0;
	return REFUSE("%s lacks chained mbufs (OOP_SGL_IN_SGL_OUT); " ONE_SEGMENT_ADVICE,
		      config->device->name);
}

static int
create_ops(struct queue_pair *qp, const char *pool_name)
{
	qp->ops = rte_crypto_op_pool_create(pool_name, RTE_CRYPTO_OP_TYPE_SYMMETRIC,
					    qp->config->settings.depth, 0,
					    sizeof(struct op_private), SOCKET_ID_ANY);
	return qp->ops != NULL ? 0 : refuse_call("cannot allocate ops", rte_errno);
}

static int
open_blocks(struct queue_pair *qp, const char *pool_name)
{
	const struct traffic_config *config = qp->config;
	const enum cipher cipher = config->settings.blocks.cipher;
	struct key own_key = { 0 };
	struct block_session_spec spec = {
		.options = &config->settings.blocks,
		.key = &own_key,
		.has_one_block = config->blocks == 1,
		.is_remote = config->peer != NULL,
	};

	if (cipher != CIPHER_NONE && config->key_file != NULL) {
		spec.key = config->key_file;
	} else if (cipher != CIPHER_NONE) {
		own_key.name = "built-in";
		own_key.len = sizeof(built_in_key) / (cipher == CIPHER_AES_128_XTS ? 2 : 1);
		memcpy(own_key.bytes, built_in_key, own_key.len);
	}
	for (int back = 0; back < 2; back++) {
		int ret;

		spec.direction = back ? DIRECTION_RECOVER : DIRECTION_PROTECT;
		ret = block_session_create(config->device->id, qp->session_pool, &spec,
					   &qp->sessions[back]);
		if (ret != 0)
			return refuse_call("the driver refused the session", -ret);
	}
	return create_ops(qp, pool_name);
}

static int
open_gcm(struct queue_pair *qp, const char *pool_name)
{
	for (int back = 0; back < 2; back++) {
		struct rte_crypto_sym_xform xform = {
			.type = RTE_CRYPTO_SYM_XFORM_AEAD,
			.aead.op = back ? RTE_CRYPTO_AEAD_OP_DECRYPT : RTE_CRYPTO_AEAD_OP_ENCRYPT,
			.aead.algo = RTE_CRYPTO_AEAD_AES_GCM,
			.aead.key = { built_in_key, gcm_key_len(qp->config) },
			.aead.iv = { OFFSET_OF(gcm.iv), GCM_IV_BYTES },
			.aead.digest_length = GCM_TAG_BYTES,
			.aead.aad_length = GCM_AAD_BYTES,
		};

		qp->sessions[back] = rte_cryptodev_sym_session_create(qp->config->device->id,
								      &xform, qp->session_pool);
		if (qp->sessions[back] == NULL)
			return refuse_call("the driver refused the session", rte_errno);
	}
	return create_ops(qp, pool_name);
}

static void
close_sessions(struct queue_pair *qp)
{
	for (int back = 0; back < 2; back++)
		if (qp->sessions[back] != NULL)
			rte_cryptodev_sym_session_free(qp->config->device->id, qp->sessions[back]);
}

static void *
alloc_op(struct queue_pair *qp)
{
	struct rte_crypto_op *op = rte_crypto_op_alloc(qp->ops, RTE_CRYPTO_OP_TYPE_SYMMETRIC);

	memset(RTE_PTR_ADD(op, OP_PRIVATE_OFFSET), 0, sizeof(struct op_private));
	return op;
}

static struct rte_crypto_sym_op *
begin_op(const struct queue_pair *qp, struct slot *slot)
{
	struct rte_crypto_op *op = slot->op;

	op->status = RTE_CRYPTO_OP_STATUS_NOT_PROCESSED;
	rte_crypto_op_attach_sym_session(op, qp->sessions[slot->goes_back]);
	op->sym->m_src = slot->goes_back ? slot->sealed : slot->plain;
	op->sym->m_dst = slot->goes_back ? slot->back : slot->sealed;
	return op->sym;
}

/* The peer's memory takes the place of the slot's sealed chain. */
static void
aim_at_peer(const struct queue_pair *qp, struct slot *slot)
{
	const struct queue_end *end = &qp->config->peer->link.ends[qp->queue];
	const struct rte_pmd_mlx5sig_remote *key =
		&end->keys[slot->goes_back ? ACCESS_READ : ACCESS_WRITE];
	struct rte_pmd_mlx5sig_op *sig = &block_op_of(slot->op)->sig;

	sig->action = slot->goes_back ? RTE_PMD_MLX5SIG_ACTION_READ : RTE_PMD_MLX5SIG_ACTION_WRITE;
	sig->remote = (struct rte_pmd_mlx5sig_remote){
		.address = key->address + slot_peer_offset(qp->config, slot),
		.key = key->key,
		.length = slot->sealed_len,
	};
}

static void
fill_blocks(const struct queue_pair *qp, struct slot *slot)
{
	struct rte_crypto_sym_op *sym = begin_op(qp, slot);

	sym->cipher.data.length = sym->m_src->pkt_len;
	block_op_set_lba(block_op_of(slot->op), &qp->config->settings.blocks, !slot->goes_back,
			 slot->first_block);
	if (qp->config->peer != NULL)
		aim_at_peer(qp, slot);
}

static void
fill_gcm(const struct queue_pair *qp, struct slot *slot)
{
	struct rte_crypto_sym_op *sym = begin_op(qp, slot);
	struct rte_crypto_op *op = slot->op;
	struct op_private *private = private_of(slot);

	private->gcm.iv[0] = slot->trip;
	private->gcm.iv[1] = qp->queue;
	sym->aead.data.length = sym->m_src->pkt_len;
	sym->aead.aad.data = private->gcm.aad;
	sym->aead.aad.phys_addr = rte_crypto_op_ctophys_offset(op, OFFSET_OF(gcm.aad));
	sym->aead.digest.data = private->gcm.tag;
	sym->aead.digest.phys_addr = rte_crypto_op_ctophys_offset(op, OFFSET_OF(gcm.tag));
}

static uint16_t
enqueue(const struct queue_pair *qp, void **ops, uint16_t count)
{
	return rte_cryptodev_enqueue_burst(qp->config->device->id, qp->queue,
					   (struct rte_crypto_op **)ops, count);
}

static uint16_t
dequeue(const struct queue_pair *qp, void **ops, uint16_t count)
{
	return rte_cryptodev_dequeue_burst(qp->config->device->id, qp->queue,
					   (struct rte_crypto_op **)ops, count);
}

static bool
is_refused(const void *op)
{
	return ((const struct rte_crypto_op *)op)->status != RTE_CRYPTO_OP_STATUS_NOT_PROCESSED;
}

static enum outcome
status_outcome(const struct queue_pair *qp __rte_unused, struct slot *slot,
	       struct bad_block *bad __rte_unused)
{
	switch (((const struct rte_crypto_op *)slot->op)->status) {
	case RTE_CRYPTO_OP_STATUS_SUCCESS:
		return OUTCOME_OK;
	case RTE_CRYPTO_OP_STATUS_AUTH_FAILED:
		return OUTCOME_AUTH;
	case RTE_CRYPTO_OP_STATUS_INVALID_ARGS:
	case RTE_CRYPTO_OP_STATUS_INVALID_SESSION:
		return OUTCOME_REFUSED;
	default:
		return OUTCOME_DEVICE;
	}
}

static enum outcome
blocks_outcome(const struct queue_pair *qp, struct slot *slot, struct bad_block *bad)
{
	const struct block_op *op = block_op_of(slot->op);
	const enum outcome outcome = status_outcome(qp, slot, bad);

	if (outcome != OUTCOME_AUTH)
		return outcome;
	*bad = block_op_fault(op, &qp->config->settings.blocks);
	if (op->sig.error.field == RTE_PMD_MLX5SIG_FIELD_APP_TAG)
		return OUTCOME_APP_TAG;
	return op->sig.error.field == RTE_PMD_MLX5SIG_FIELD_REF_TAG ? OUTCOME_REF_TAG :
								      OUTCOME_GUARD;
}

#define ON_CRYPTODEV \
	.check_chains = check_chains, .close = close_sessions, .slot_offset = OFFSET_OF(slot), \
	.alloc_op = alloc_op, .enqueue = enqueue, .dequeue = dequeue, .is_refused = is_refused

const struct workload blocks_workload = {
	ON_CRYPTODEV,		.configure = configure_blocks, .open = open_blocks,
	.fill_op = fill_blocks, .outcome = blocks_outcome,
};

const struct workload gcm_workload = {
	ON_CRYPTODEV,	     .configure = configure_gcm, .open = open_gcm,
	.fill_op = fill_gcm, .outcome = status_outcome,
};
