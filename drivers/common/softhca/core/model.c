/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The capabilities of each model, which decide what it accepts. The engines and quirks are those of
 * the named card. The limits are softhca's own, since a card's are not published.
 */

#include "core/model.h"
#include "core/rq.h"

/* In the order of SOFTHCA_MODELS. */
enum model {
	MODEL_SOFT,
	MODEL_CX6DX,
	MODEL_BF2,
	MODEL_BF3,
};

#define LOG_MAX_MMO_SIZE 30
#define LOG_MAX_DMA_SIZE 24
#define LOG_MIN_DEFLATE_BLOCK 4

static const struct prm_caps common_caps = {
	.log_max_srq_size = PRM_MAX_LOG_SQ_SIZE,
	.log_max_qp_size = PRM_MAX_LOG_SQ_SIZE,
	.log_max_qp = SHCA_LOG_MAX_QUEUES,
	.log_max_srq = SHCA_LOG_MAX_QUEUES,
	.log_max_cq_size = 22,
	.log_max_cq = SHCA_LOG_MAX_QUEUES,
	.relaxed_ordering_write = 1,
	.relaxed_ordering_read = 1,
	.log_max_mkey = SHCA_LOG_MAX_KEYS,
	.max_indirection = 4,
	.ksm = 1,
	.log_max_klm_list_size = 16,
	.qpc_extension = 1,
	.sig_crc64 = 1,
	.sig_crc32c = 1,
	.log_max_reads_requester = 4,
	.log_max_reads_responder = 4,
	.end_padding = 1,
	.max_counter_sets = (1 << SHCA_LOG_MAX_COUNTER_SETS) - SHCA_FIRST_NUMBER,
	.sq_timestamps = PRM_TIMESTAMPS_FREE_RUNNING,
	.port_is_ethernet = 1,
	.ports = 1,
	.log_max_message = 30,
	.sig_block_4048 = 1,
	.cqe_version = 1,
	.umr_fence = PRM_UMR_FENCE_NONE,
	.drain_sigerr = 1,
	.sigerr_cqe = 1,
	.wqe_signature = 1,
	.signature_offload = 1,
	.atomic = 1,
	.cq_ignore_overrun = 1,
	.cq_resize = 1,
	.xrc = 1,
	.ud = 1,
	.uc = 1,
	.rc = 1,
	.log_page_size = PRM_LOG_ADAPTER_PAGE,
	.max_sq_wqe_size = PRM_MAX_WQEBBS * PRM_WQEBB_SIZE,
	.max_rq_wqe_size = SHCA_MAX_RECV_WQE_SIZE,
	.log_max_pd = SHCA_LOG_MAX_QUEUES,
	.log_max_xrcd = SHCA_LOG_MAX_QUEUES,
	.log_max_rq = SHCA_LOG_MAX_QUEUES,
	.log_max_rmp = SHCA_LOG_MAX_QUEUES,
	.log_max_wq_size = PRM_MAX_LOG_SQ_SIZE,
	.object_types = UINT64_C(1) << PRM_OBJECT_DEK | UINT64_C(1) << PRM_OBJECT_LOGIN |
			UINT64_C(1) << PRM_OBJECT_SOFT,
	.crypto = 1,
	.sigerr_domain_and_sig_type = 1,
	.clock_khz = 1000000,
	.log_max_dek = SHCA_LOG_MAX_KEYS,
};

static void
add_gcm(struct prm_crypto_caps *caps)
{
	caps->gcm_mmo_qp = 1;
	caps->gcm_256_encrypt = caps->gcm_256_decrypt = 1;
	caps->gcm_128_encrypt = caps->gcm_128_decrypt = 1;
	caps->gcm_tag_128 = caps->gcm_tag_96 = 1;
	caps->log_gcm_max_size = LOG_MAX_MMO_SIZE;
}

static void
add_compress(struct prm_caps *caps)
{
	caps->compress_mmo_qp = 1;
	caps->compress_min_block_size = LOG_MIN_DEFLATE_BLOCK;
	caps->log_compress_mmo_size = LOG_MAX_MMO_SIZE;
}

static void
add_dma_and_decompress(struct prm_caps *caps, bool second_generation)
{
	caps->dma_mmo_qp = 1;
	caps->log_dma_mmo_size = LOG_MAX_DMA_SIZE;
	caps->decompress_deflate_v1 = !second_generation;
	caps->decompress_deflate_v2 = second_generation;
	caps->lz4_data_only = caps->lz4_no_checksum = caps->lz4_checksum = second_generation;
	caps->log_decompress_mmo_size = LOG_MAX_MMO_SIZE;
}

static void
add_quirks(struct softhca *hca)
{
	const enum softhca_quirk quirk = hca->config.quirk;
	const enum softhca_flaw flaw = hca->config.flaw;
	struct prm_caps *caps = &hca->caps;

	caps->xts_tweak_counts_64 = quirk == SOFTHCA_QUIRK_TWEAK_INC_64;
	caps->strided_blocks_disabled = quirk == SOFTHCA_QUIRK_NO_STRIDED;
	if (quirk == SOFTHCA_QUIRK_UMR_FENCE)
		caps->umr_fence = PRM_UMR_FENCE_STRONG;
	/* What coming firmware insists on: a driver that forgets it finds out here. */
	if (hca->config.strict)
		caps->mkey_needs_relaxed_ordering = caps->mkey_order_read_after_write = 1;
	hca->tweak_is_big_endian =
		caps->xts_multi_block_be_tweak != (flaw == SOFTHCA_FLAW_TWEAK_ORDER);
	hca->tweak_counts_64 = caps->xts_tweak_counts_64 || flaw == SOFTHCA_FLAW_TWEAK_STEP;
}

void
shca_model_set_caps(struct softhca *hca)
{
	const bool wrapped = hca->config.wrapped_keys;
	struct prm_caps *caps = &hca->caps;

	*caps = common_caps;
	hca->atomic_caps = (struct prm_atomic_caps){
		.host_order = 1,
		.can_use_host_order = 1,
		.masked_fetch_add = 1,
		.masked_compare_swap = 1,
		.fetch_add = 1,
		.compare_swap = 1,
		.sizes = sizeof(uint32_t) | sizeof(uint64_t),
	};
	/* There is no DC, but UCX offers on any QP only the sizes that are in both fields. */
	hca->atomic_caps.dc_sizes = hca->atomic_caps.sizes;
	hca->crypto_caps = (struct prm_crypto_caps){
		.wrapped_crypto_operational = wrapped,
		.wrapped_import_method = wrapped ? PRM_IMPORT_WRAPPED_XTS : 0,
		.log_max_deks = SHCA_LOG_MAX_KEYS,
		.import_keks = wrapped,
		.credentials = wrapped,
	};
	hca->soft_caps = (struct prm_soft_caps){
		.fault_injection = 1,
		.object_count = 1,
		.psv_block = 1,
		.strict = hca->config.strict,
		.model = hca->config.model,
		.cpu_path = hca->path,
	};

	switch ((enum model)hca->config.model) {
	case MODEL_SOFT:
		caps->xts_multi_block_be_tweak = 1;
		add_gcm(&hca->crypto_caps);
		add_compress(caps);
		add_dma_and_decompress(caps, true);
		hca->soft_caps.compress_levels = 1;
		caps->sq_timestamps = PRM_TIMESTAMPS_BOTH;
		break;
	case MODEL_CX6DX:
		/* Our choice, so that a program can be tried on an adapter without it. */
		caps->end_padding = 0;
		caps->xts_single_block_le_tweak = 1;
		break;
	case MODEL_BF2:
		caps->xts_single_block_le_tweak = 1;
		caps->aes_xts = 1;
		add_compress(caps);
		add_dma_and_decompress(caps, false);
		break;
	case MODEL_BF3:
		caps->xts_multi_block_be_tweak = 1;
		add_gcm(&hca->crypto_caps);
		hca->crypto_caps.log_gcm_max_size = 0; /* which stands for no limit */
		add_dma_and_decompress(caps, true);
		caps->sq_timestamps = PRM_TIMESTAMPS_REAL_TIME;
		break;
	}
	add_quirks(hca);
}

void
shca_model_keep_reliable(struct softhca *hca)
{
	hca->caps.uc = hca->caps.ud = hca->caps.xrc = hca->caps.atomic = 0;
	hca->atomic_caps = (struct prm_atomic_caps){ 0 };
}
