/* SPDX-License-Identifier: BSD-3-Clause */

/* Records the features that failed their self-test, and refuses their use. */

#include "dev/features.h"

#include <stdarg.h>

#include <rte_bitops.h>

#include "dev/device.h"

static_assert((int)MLX5SIG_FEATURE_LZ4 == RTE_PMD_MLX5SIG_ENGINE_DECOMPRESS_LZ4 &&
		      MLX5SIG_FEATURE_OF_KIND(RTE_PMD_MLX5SIG_NVME64) == MLX5SIG_FEATURE_NVME64,
	      "engines and kinds are in the public order");

static const char *const names[MLX5SIG_FEATURE_COUNT] = {
	[MLX5SIG_FEATURE_XTS] = "aes-xts",
	[MLX5SIG_FEATURE_GCM] = "aes-gcm",
	[MLX5SIG_FEATURE_DMA] = "dma",
	[MLX5SIG_FEATURE_DEFLATE] = "compress-deflate",
	[MLX5SIG_FEATURE_INFLATE] = "decompress-deflate",
	[MLX5SIG_FEATURE_LZ4] = "decompress-lz4",
	[MLX5SIG_FEATURE_T10DIF] = "t10dif",
	[MLX5SIG_FEATURE_T10DIF_IP] = "t10dif-ip",
	[MLX5SIG_FEATURE_CRC32] = "crc32",
	[MLX5SIG_FEATURE_CRC32C] = "crc32c",
	[MLX5SIG_FEATURE_CRC64] = "crc64",
	[MLX5SIG_FEATURE_MESSAGE_CRC] = "message-crc32c",
	[MLX5SIG_FEATURE_NVME32] = "nvme32",
	[MLX5SIG_FEATURE_NVME64] = "nvme64",
	[MLX5SIG_FEATURE_OTHER_SEEDS] = "non-standard-seeds",
	[MLX5SIG_FEATURE_TAG_OPTIONS] = "masks-and-escapes",
	[MLX5SIG_FEATURE_SEPARATE_FIELDS] = "separate-fields",
	[MLX5SIG_FEATURE_CHECK_ONLY] = "check-only",
	[MLX5SIG_FEATURE_XTS_WITH_FIELDS] = "aes-xts-with-fields",
	[MLX5SIG_FEATURE_ENCRYPTED_FIELDS] = "encrypted-fields",
	[MLX5SIG_FEATURE_XTS_WITH_MESSAGE_CRC] = "aes-xts-with-message-crc",
	[MLX5SIG_FEATURE_METADATA] = "more-metadata",
	[MLX5SIG_FEATURE_XTS_ANY_UNIT] = "aes-xts-on-any-unit",
	[MLX5SIG_FEATURE_EMPTY_GCM] = "empty-gcm-messages",
	[MLX5SIG_FEATURE_GMAC] = "aes-gmac",
	[MLX5SIG_FEATURE_CODEC_CHAINS] = "chained-codec-buffers",
	[MLX5SIG_FEATURE_CODEC_SUMS] = "codec-checksums",
	[MLX5SIG_FEATURE_LZ4_SUMS] = "lz4-crc32-and-adler32",
};

const char *
mlx5sig_feature_name(enum mlx5sig_feature feature)
{
	return names[feature];
}

const char *
rte_pmd_mlx5sig_engine_name(unsigned int engine)
{
	return engine <= MLX5SIG_FEATURE_LZ4 ? names[engine] : NULL;
}

uint32_t
mlx5sig_withheld_features(const struct mlx5sig_device *device)
{
	return __atomic_load_n(&device->withheld.features, __ATOMIC_ACQUIRE);
}

void
mlx5sig_withhold(struct mlx5sig_device *device, enum mlx5sig_feature feature, const char *format,
		 ...)
{
	char *reason = device->withheld.reasons[feature];
	va_list values;

	if (mlx5sig_withheld_features(device) & RTE_BIT32(feature))
		return;
	va_start(values, format);
	vsnprintf(reason, sizeof(device->withheld.reasons[feature]), format, values);
	va_end(values);
	__atomic_fetch_or(&device->withheld.features, RTE_BIT32(feature), __ATOMIC_RELEASE);
	MLX5SIG_LOG(WARNING, "%s: %s is withheld, as the adapter failed its self-test: %s",
		    device->name, names[feature], reason);
}

int
mlx5sig_require_features(const struct mlx5sig_device *device, uint32_t features, const char *object)
{
	const uint32_t missing = features & mlx5sig_withheld_features(device);

	if (missing == 0)
		return 0;
	return MLX5SIG_FAIL(
		ENOTSUP,
		"%s: %s refused: %s is withheld, as the adapter failed its self-test: %s; do without, or use another adapter",
		device->name, object, names[rte_bsf32(missing)],
		device->withheld.reasons[rte_bsf32(missing)]);
}

struct rte_pmd_mlx5sig_info
mlx5sig_usable_info(const struct mlx5sig_device *device)
{
	const uint32_t withheld = mlx5sig_withheld_features(device);
	struct rte_pmd_mlx5sig_info info = device->info;

	info.engines &= ~withheld;
	info.signatures &= ~(withheld >> MLX5SIG_FEATURE_OF_KIND(0));
	return info;
}
