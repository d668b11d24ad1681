/* SPDX-License-Identifier: BSD-3-Clause */

/* WQEs as the builders make them, from the input's choices. */

#include "prm/prm_soft.h"
#include "world.h"

#define MAX_SGES 6
#define MAX_INLINE 200
#define MAX_GROUPS 6
#define MAX_BLOCKS 3

uint32_t
any_length(void)
{
	return ONE_OF(512, 520, 1024, 1040, 4096, 4104, 8, 64, 0, 1) +
	       (rarely() ? below(REGION_SIZE / 2) : 0);
}

/* Mostly within a region, and often at its very end. */
struct mlx5sig_sge
any_sge(uint32_t length)
{
	const unsigned int choice = below(16);
	const enum region region = choice < REGION_COUNT ? choice : REGION_MAIN;
	const uint32_t room = REGION_SIZE - RTE_MIN(length, (uint32_t)REGION_SIZE);
	const uint32_t offset = below(256) * 128;

	if (choice == 13)
		return (struct mlx5sig_sge){ offset, length, world.null_key };
	if (choice > 13)
		return (struct mlx5sig_sge){ rarely() ? below(REGION_SIZE) : 0, length,
					     world.mkeys[below(WORLD_MKEYS)] };
	return (struct mlx5sig_sge){ (uintptr_t)region_start(region) + RTE_MIN(offset, room) +
					     (rarely() ? (int8_t)take(1) : 0),
				     length, world.keys[region] };
}

/* Cuts that many bytes into SGEs, and returns their number. */
static uint32_t
any_sges(struct mlx5sig_sge sges[MAX_SGES], uint32_t length)
{
	const uint32_t count = ONE_OF(1, 1, 1, 1, 2, 2, 3, MAX_SGES);

	for (uint32_t i = 0; i < count; i++) {
		sges[i] = any_sge(i + 1 < count ? below(length + 1) : length);
		length -= sges[i].length;
	}
	return count;
}

static struct mlx5sig_wqe_flags
any_flags(void)
{
	return (struct mlx5sig_wqe_flags){ rarely() ? below(5) : PRM_FENCE_SMALL, below(4) };
}

static void
sign(struct peer *peer)
{
	if (peer->context.wqe_signature)
		mlx5sig_wqe_sign(&peer->sq);
}

static void
post_message(struct peer *peer)
{
	const struct prm_datagram address = peer_address(world.ends[below(2)]);
	struct mlx5sig_sge sges[MAX_SGES] = { 0 }, remote;
	struct mlx5sig_send_wr message = {
		.opcode = ONE_OF(PRM_OPCODE_SEND, PRM_OPCODE_SEND_IMMEDIATE,
				 PRM_OPCODE_SEND_INVALIDATE, PRM_OPCODE_RDMA_WRITE,
				 PRM_OPCODE_RDMA_WRITE_IMMEDIATE, PRM_OPCODE_RDMA_READ,
				 PRM_OPCODE_COMPARE_SWAP, PRM_OPCODE_FETCH_ADD,
				 PRM_OPCODE_MASKED_COMPARE_SWAP, PRM_OPCODE_MASKED_FETCH_ADD),
		.operand = world.mkeys[below(WORLD_MKEYS)],
		.srqn = peer->context.service == PRM_SERVICE_XRC ? world.srqn : 0,
		.destination = peer->context.service == PRM_SERVICE_UD ? &address : NULL,
		.atomic = { .swap_or_add = 1 },
		.sges = sges,
	};

	if (message.opcode >= PRM_OPCODE_COMPARE_SWAP) {
		remote = any_sge(ONE_OF(8, 8, 4));
		sges[message.count++] = any_sge(remote.length);
	} else if (rarely()) {
		remote = any_sge(below(MAX_INLINE));
		message.inline_data = region_start(REGION_READ_ONLY);
		message.inline_length = remote.length;
	} else {
		remote = any_sge(any_length());
		message.count = any_sges(sges, remote.length);
	}
	message.rkey = remote.lkey;
	message.remote_address = remote.address;
	mlx5sig_wqe_send_wr(&peer->sq, any_flags(), &message);
}

static struct mlx5sig_domain
any_domain(uint32_t block_size)
{
	struct mlx5sig_domain domain = { .block_size = block_size,
					 .app_mask = UINT16_MAX,
					 .seed_ones = below(2),
					 .ref_counts = below(2),
					 .escape = below(3) };

	switch (below(4)) {
	case 0:
		return (struct mlx5sig_domain){ 0 };
	case 1:
		domain.crc = ONE_OF(PRM_FORMAT_CRC32, PRM_FORMAT_CRC32C, PRM_FORMAT_CRC64);
		domain.block_size = rarely() ? 0 : block_size;
		return domain;
	default:
		domain.guard = ONE_OF(PRM_GUARD_CRC, PRM_GUARD_IP);
		return domain;
	}
}

static uint32_t
field_size(const struct mlx5sig_domain *domain)
{
	if (!mlx5sig_domain_is_signed(domain))
		return 0;
	return domain->guard != 0 || domain->crc == PRM_FORMAT_CRC64 ? 8 : 4;
}

/* What the groups of one move have in common. */
struct transfer {
	struct mlx5sig_signature signature;
	enum prm_crypto_order order;
	uint32_t unit;
	uint32_t block_size;
	uint32_t blocks;
	uint32_t lengths[2]; /* by enum prm_domain */
	enum {
		CONTIGUOUS,
		SCATTERED,
		STRIDED
	} layout;
	enum prm_opcode opcode;
};

static struct transfer
any_transfer(void)
{
	struct transfer transfer = { .block_size = ONE_OF(512, 512, 512, 520, 4048, 4096, 4160),
				     .blocks = 1 + below(MAX_BLOCKS) };

	for (size_t i = 0; i < 2; i++) {
		const struct mlx5sig_domain domain = any_domain(transfer.block_size);

		transfer.signature.domains[i] = domain;
		transfer.lengths[i] =
			transfer.blocks * transfer.block_size +
			(domain.block_size != 0 ? transfer.blocks : 1) * field_size(&domain);
	}
	transfer.signature.check_mask = take(1);
	transfer.signature.copy_mask = rarely() ? take(1) : 0;
	transfer.order = below(4);
	transfer.unit = ONE_OF(0, transfer.block_size, transfer.block_size, 520, 1 << 20);
	transfer.layout = ONE_OF(CONTIGUOUS, CONTIGUOUS, SCATTERED, STRIDED);
	transfer.opcode =
		ONE_OF(PRM_OPCODE_RDMA_WRITE, PRM_OPCODE_RDMA_WRITE, PRM_OPCODE_RDMA_READ);
	return transfer;
}

static void
start_domain(struct peer *peer, const struct transfer *transfer, uint8_t *bsf,
	     enum prm_domain which, uint32_t psv)
{
	const struct mlx5sig_domain *domain = &transfer->signature.domains[which];

	if (domain->block_size != 0)
		mlx5sig_wqe_set_psv(&peer->sq, MLX5SIG_FENCED, psv,
				    mlx5sig_bsf_start_blocks(bsf, which, domain, psv, RIG_APP_TAG,
							     RIG_REF_TAG));
	else if (mlx5sig_domain_is_signed(domain))
		mlx5sig_bsf_set_message(bsf, which, psv, transfer->blocks * transfer->block_size,
					!rarely(), !rarely());
}

/* A UMR, its SET_PSVs and a transfer, as a PMD posts them. */
static void
post_group(struct peer *peer, const struct transfer *transfer, unsigned int slot)
{
	const struct mlx5sig_domain *domains = transfer->signature.domains;
	const bool signs =
		mlx5sig_domain_is_signed(&domains[0]) || mlx5sig_domain_is_signed(&domains[1]);
	const bool encrypts = transfer->unit != 0;
	const uint16_t strides[] = { transfer->block_size,
				     field_size(&domains[PRM_DOMAIN_MEMORY]) };
	struct mlx5sig_sge sges[MAX_SGES];
	struct mlx5sig_umr umr = { .mkey = world.mkeys[slot],
				   .mask = PRM_UMR_LENGTH | PRM_UMR_FREE | PRM_UMR_SIGERR_COUNT,
				   .context.expected_sigerr_count = 1,
				   .layout = { sges, strides, 1 } };
	uint8_t *bsfs[2];
	uint32_t count = 1;

	sges[0] = any_sge(transfer->lengths[PRM_DOMAIN_MEMORY]);
	if (transfer->layout == SCATTERED) {
		umr.layout.count = any_sges(sges, sges[0].length);
	} else if (transfer->layout == STRIDED) {
		sges[0].length = strides[0];
		sges[1] = any_sge(transfer->blocks * strides[1]);
		sges[1].length = strides[1];
		umr.layout.count += strides[1] != 0;
		umr.layout.cycles = transfer->blocks;
	}
	mlx5sig_wqe_umr(&peer->sq, MLX5SIG_UNFENCED, &umr, signs + encrypts, bsfs);
	if (encrypts)
		mlx5sig_bsf_build_cipher(bsfs[signs], transfer->order, transfer->unit,
					 world.xts_dek, RIG_KEYTAG, signs);
	if (signs) {
		mlx5sig_bsf_build_signature(bsfs[0], &transfer->signature, encrypts);
		start_domain(peer, transfer, bsfs[0], PRM_DOMAIN_MEMORY, world.psvs[slot][0]);
		start_domain(peer, transfer, bsfs[0], PRM_DOMAIN_WIRE, world.psvs[slot][1]);
	}
	sges[0] = any_sge(transfer->lengths[PRM_DOMAIN_WIRE]);
	if (transfer->layout == SCATTERED)
		count = any_sges(sges, sges[0].length);
	mlx5sig_wqe_rdma(&peer->sq, rarely() ? RIG_SIGNALLED : MLX5SIG_FENCED, transfer->opcode,
			 umr.mkey, 0, sges, count);
}

static void
post_groups(struct peer *peer)
{
	const struct transfer transfer = any_transfer();
	const unsigned int first = below(WORLD_MKEYS), count = 1 + below(MAX_GROUPS);

	for (unsigned int i = 0; i < count; i++)
		post_group(peer, &transfer, (first + i) % WORLD_MKEYS);
}

static void
post_umr(struct peer *peer)
{
	struct mlx5sig_sge sges[MAX_SGES];
	struct mlx5sig_umr umr = { .mkey = world.mkeys[below(WORLD_MKEYS)],
				   .mask = PRM_UMR_LENGTH | PRM_UMR_FREE,
				   .layout = { sges, .count = any_sges(sges, any_length()) } };

	if (rarely()) {
		/* A new PD would make the other one's region fair game. */
		umr.mask = take(4) & ~PRM_UMR_PD;
		umr.context = (struct prm_mkc){ .qpn = peer->qpn,
						.start_address = take(8),
						.local_read = 1,
						.remote_write = below(2),
						.remote_invalidate = 1,
						.atomic = 1 };
	}
	if (below(2) == 0) {
		mlx5sig_wqe_umr(&peer->sq, any_flags(), &umr, 0, NULL);
		return;
	}
	mlx5sig_wqe_umr_by_pointer(&peer->sq, any_flags(), &umr, region_start(REGION_LOCAL),
				   world.keys[REGION_LOCAL]);
	maybe_spoil(region_start(REGION_LOCAL), sizeof(sges));
}

static void
post_mmo(struct peer *peer)
{
	const enum prm_mmo_engine engine =
		ONE_OF(PRM_MMO_DMA, PRM_MMO_COMPRESS, PRM_MMO_DECOMPRESS, PRM_MMO_CRYPTO);
	uint8_t *const block = region_start(REGION_LOCAL) + REGION_SIZE - PRM_CODEC_METADATA_SIZE;
	const struct mlx5sig_sge metadata =
		rarely() ? any_sge(PRM_DMA_METADATA_SIZE) :
			   (struct mlx5sig_sge){ (uintptr_t)block, 0, world.keys[REGION_LOCAL] };
	struct mlx5sig_sge source = any_sge(any_length()), destination;
	uint32_t room = source.length + ONE_OF(0, PRM_GCM_MAX_TAG, -PRM_GCM_MAX_TAG, 4096);
	uint8_t params[prm_gcm_params_size] = { 0 };

	if (engine == PRM_MMO_COMPRESS) {
		PRM_STORE(prm_compress_params, params, .codes = below(16), .log_block = below(16),
			  .log_window_kib = below(7), .level = below(11));
	} else if (engine == PRM_MMO_CRYPTO) {
		PRM_STORE(prm_gcm_params, params, .cipher = PRM_MMO_CIPHER_GCM, .decrypt = below(2),
			  .dek = world.gcm_dek);
		PRM_STORE(prm_gcm_metadata, block, .tag_length = PRM_GCM_MAX_TAG,
			  .aad_length = below(256));
		maybe_spoil(block, prm_gcm_metadata_size);
	} else if (engine == PRM_MMO_DECOMPRESS) {
		PRM_STORE(prm_decompress_params, params, .lz4_independent = below(2),
			  .lz4_framing = below(3),
			  .format = ONE_OF(PRM_STREAM_DEFLATE, PRM_STREAM_LZ4));
		source = (struct mlx5sig_sge){ (uintptr_t)region_start(REGION_LOCAL), below(64),
					       world.keys[REGION_LOCAL] };
		take_bytes(region_start(REGION_LOCAL), source.length);
	}
	destination = any_sge(room % REGION_SIZE);
	mlx5sig_wqe_mmo(&peer->sq, any_flags(), engine, params, &metadata, &source, &destination);
}

static void
post_small(struct peer *peer)
{
	const struct mlx5sig_sge state = any_sge(prm_psv_state_size);
	const uint32_t psv = world.psvs[below(WORLD_MKEYS)][below(2)];
	const struct mlx5sig_wqe_flags flags = any_flags();
	const uint32_t ds_count = 1 + below(8);

	switch (below(5)) {
	case 0:
		mlx5sig_wqe_nop(&peer->sq, flags, ds_count);
		break;
	case 1:
		mlx5sig_wqe_set_psv(&peer->sq, flags, psv, take(1));
		break;
	case 2:
		mlx5sig_wqe_get_psv(&peer->sq, flags, psv, &state);
		break;
	case 3:
		mlx5sig_wqe_invalidate(&peer->sq, flags, world.mkeys[below(WORLD_MKEYS)]);
		break;
	default:
		for (uint32_t ds = 1; ds < ds_count; ds++)
			take_bytes(mlx5sig_wqe_segment(&peer->sq, ds), PRM_DS_SIZE);
		mlx5sig_wqe_finish(&peer->sq, flags, below(64), below(16), ds_count, take(4));
	}
}

void
move_post(struct peer *peer)
{
	static void (*const posts[])(
		struct peer * peer) = { post_groups,  post_groups, post_message, post_message,
					post_message, post_umr,	   post_mmo,	 post_small };
	const uint32_t first = peer->sq.head;

	posts[below(RTE_DIM(posts))](peer);
	while (below(4) == 3) {
		const uint32_t slot =
			(first + below(peer->sq.head - first)) % RTE_BIT32(RIG_LOG_RING);

		spoil(peer->rings.sq + (size_t)slot * PRM_WQEBB_SIZE, PRM_WQEBB_SIZE);
	}
	sign(peer);
}

void
move_ring(struct peer *peer)
{
	uint8_t doorbell[prm_ctrl_size], before[2 * RIG_RING_SIZE];
	uint64_t value;

	PRM_STORE(prm_ctrl, doorbell, .qpn = peer->qpn);
	memcpy(&value, doorbell, sizeof(value));
	peer->rings.qp_record[PRM_QP_RECORD_SEND] =
		htobe32(peer->sq.head + (rarely() && rarely() ? take(2) : 0));
	memcpy(before, &peer->rings, sizeof(before));
	softhca_doorbell(rig.hca, rig.uar, value);
	FUZZ_REQUIRE(memcmp(before, &peer->rings, sizeof(before)) == 0);
	if (rarely())
		return;
	while (mlx5sig_cq_next(&peer->cq) != NULL)
		;
	mlx5sig_cq_acknowledge(&peer->cq);
}

void
move_receive(struct peer *peer)
{
	const struct mlx5sig_sge sges[] = { any_sge(any_length()), any_sge(REGION_SIZE / 2) };
	struct peer *owner = world.srqn != 0 ? world.lender : peer;
	const uint32_t index = owner->rq.head % RTE_BIT32(RIG_LOG_RING);

	if (owner == peer)
		mlx5sig_rq_post(&peer->rq, sges, 1 + below(2));
	else
		peer_post_to_list(owner, index, (index + 1) % RTE_BIT32(RIG_LOG_RING),
				  sges[below(2)]);
	maybe_spoil(owner->rings.rq + (size_t)index * PRM_WQEBB_SIZE, PRM_WQEBB_SIZE);
	if (rarely())
		spoil(&owner->rings.qp_record[PRM_QP_RECORD_RECV], sizeof(uint32_t));
}

void
move_disturb(struct peer *peer)
{
	struct rig_mailbox fault = { .length = prm_inject_fault_size };

	switch (below(4)) {
	case 0:
		PRM_STORE(prm_inject_fault, fault.in, .opcode = PRM_CMD_INJECT_FAULT,
			  .fault = below(PRM_FAULT_COUNT), .nth = below(8), .period = below(8));
		world_command(fault);
		break;
	case 1:
		world_command(peer_transition_mailbox(
			peer, ONE_OF(PRM_CMD_2ERR_QP, PRM_CMD_RTS2SQD_QP, PRM_CMD_SQD2RTS_QP,
				     PRM_CMD_SQERR2RTS_QP)));
		break;
	default:
		world_command(peer_transition_mailbox(peer, PRM_CMD_2RST_QP));
		peer->sq.head = peer->rq.head = 0;
		memset(peer->rings.qp_record, 0, sizeof(peer->rings.qp_record));
		world_connect(peer);
	}
}
