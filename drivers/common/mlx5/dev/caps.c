/* SPDX-License-Identifier: BSD-3-Clause */

/* Derives a device's public info from the adapter's capability pages. */

#include "dev/caps.h"

#include "util/soft_args.h"

#include <rte_bitops.h>

#include "prm/prm_mmo.h"

#define ENGINE(name, exists) ((exists) ? RTE_BIT32(RTE_PMD_MLX5SIG_ENGINE_##name) : 0)
#define KIND(name, exists) ((exists) ? RTE_BIT32(RTE_PMD_MLX5SIG_##name) : 0)

static bool
has_xts(const struct prm_caps *caps)
{
	return caps->crypto &&
	       (caps->xts_single_block_le_tweak || caps->xts_multi_block_be_tweak || caps->aes_xts);
}

static bool
has_gcm(const struct prm_crypto_caps *caps)
{
	return caps->gcm_mmo_qp && (caps->gcm_tag_96 || caps->gcm_tag_128) &&
	       ((caps->gcm_128_encrypt && caps->gcm_128_decrypt) ||
		(caps->gcm_256_encrypt && caps->gcm_256_decrypt));
}

static uint32_t
signature_kinds(const struct prm_caps *caps)
{
	/* Without the CQE, a failed check would go unnoticed. */
	if (!caps->signature_offload || !caps->sigerr_cqe)
		return 0;
	return KIND(T10DIF, true) | KIND(T10DIF_IP, true) | KIND(CRC32, true) |
	       KIND(CRC32C, caps->sig_crc32c) | KIND(CRC64, caps->sig_crc64) |
	       KIND(MESSAGE_CRC32C, caps->sig_crc32c) | KIND(NVME32, caps->sig_crc32c) |
	       KIND(NVME64, caps->sig_crc64);
}

void
mlx5sig_info_fill(struct mlx5sig_device *device)
{
	const struct prm_caps *caps = &device->caps;
	const bool wrapped = has_xts(caps) &&
			     (device->crypto_caps.wrapped_import_method & PRM_IMPORT_WRAPPED_XTS);
	struct rte_pmd_mlx5sig_info *info = &device->info;

	*info = (struct rte_pmd_mlx5sig_info){
		.engines =
			ENGINE(AES_XTS, has_xts(caps)) |
			ENGINE(AES_GCM, has_gcm(&device->crypto_caps) && !wrapped) |
			ENGINE(DMA, caps->dma_mmo_qp || caps->dma_mmo_sq) |
			ENGINE(COMPRESS_DEFLATE, caps->compress_mmo_qp || caps->compress_mmo_sq) |
			ENGINE(DECOMPRESS_DEFLATE, prm_has_inflate(caps)) |
			ENGINE(DECOMPRESS_LZ4, caps->lz4_no_checksum || caps->lz4_checksum),
		.signatures = signature_kinds(caps),
		.wrapped_keys = wrapped,
		.is_softhca = (caps->object_types & RTE_BIT64(PRM_OBJECT_SOFT)) != 0,
	};
	if (!info->is_softhca)
		return;
	mlx5sig_choice_word(SOFTHCA_MODELS, device->soft_caps.model, info->model,
			    sizeof(info->model));
	mlx5sig_choice_word(SOFTHCA_CPU_PATHS, device->soft_caps.cpu_path, info->cpu_path,
			    sizeof(info->cpu_path));
}
