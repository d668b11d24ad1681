/* SPDX-License-Identifier: BSD-3-Clause */

/* What a self-test can withhold from the application, because the adapter got it wrong. */

#ifndef MLX5SIG_DEV_FEATURES_H
#define MLX5SIG_DEV_FEATURES_H

#include <rte_common.h>

#include "rte_pmd_mlx5sig_common.h"

/* The engines and the signature kinds come first, in the order of the public header. */
enum mlx5sig_feature {
	MLX5SIG_FEATURE_XTS,
	MLX5SIG_FEATURE_GCM,
	MLX5SIG_FEATURE_DMA,
	MLX5SIG_FEATURE_DEFLATE,
	MLX5SIG_FEATURE_INFLATE,
	MLX5SIG_FEATURE_LZ4,
	MLX5SIG_FEATURE_T10DIF,
	MLX5SIG_FEATURE_T10DIF_IP,
	MLX5SIG_FEATURE_CRC32,
	MLX5SIG_FEATURE_CRC32C,
	MLX5SIG_FEATURE_CRC64,
	MLX5SIG_FEATURE_MESSAGE_CRC,
	MLX5SIG_FEATURE_NVME32,
	MLX5SIG_FEATURE_NVME64,
	MLX5SIG_FEATURE_OTHER_SEEDS,
	MLX5SIG_FEATURE_TAG_OPTIONS,
	MLX5SIG_FEATURE_SEPARATE_FIELDS,
	MLX5SIG_FEATURE_CHECK_ONLY,
	MLX5SIG_FEATURE_XTS_WITH_FIELDS,
	MLX5SIG_FEATURE_ENCRYPTED_FIELDS,
	MLX5SIG_FEATURE_XTS_WITH_MESSAGE_CRC,
	MLX5SIG_FEATURE_METADATA,
	MLX5SIG_FEATURE_XTS_ANY_UNIT,
	MLX5SIG_FEATURE_EMPTY_GCM,
	MLX5SIG_FEATURE_GMAC,
	MLX5SIG_FEATURE_CODEC_CHAINS,
	MLX5SIG_FEATURE_CODEC_SUMS,
	MLX5SIG_FEATURE_LZ4_SUMS,
	MLX5SIG_FEATURE_COUNT,
};

#define MLX5SIG_FEATURE_BIT(name) (UINT32_C(1) << MLX5SIG_FEATURE_##name)
#define MLX5SIG_FEATURE_OF_KIND(kind) (MLX5SIG_FEATURE_T10DIF - RTE_PMD_MLX5SIG_T10DIF + (kind))

struct mlx5sig_withheld {
	uint32_t features; /* a bit for each; atomic, and set after its reason */
	char reasons[MLX5SIG_FEATURE_COUNT][sizeof(((struct rte_pmd_mlx5sig_withheld *)0)->reason)];
};

struct mlx5sig_device;

const char *mlx5sig_feature_name(enum mlx5sig_feature feature);
/* Logs it too. The first reason counts. */
void mlx5sig_withhold(struct mlx5sig_device *device, enum mlx5sig_feature feature,
		      const char *format, ...) __rte_format_printf(3, 4);
uint32_t mlx5sig_withheld_features(const struct mlx5sig_device *device);
/* Returns 0, or logs why the object, such as "session", cannot have them and returns -ENOTSUP. */
int mlx5sig_require_features(const struct mlx5sig_device *device, uint32_t features,
			     const char *object);
/* The device's info without what is withheld. */
struct rte_pmd_mlx5sig_info mlx5sig_usable_info(const struct mlx5sig_device *device);

#endif
