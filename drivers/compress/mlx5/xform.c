/* SPDX-License-Identifier: BSD-3-Clause */

/* What the device offers, and how an xform becomes an engine and its parameters. */

#include "pmd.h"

#include <errno.h>
#include <stdlib.h>

#include "dev/caps.h"

/* A count of 0 would stand for 2 GiB, so that length cannot be posted. */
#define LOG_MAX_LENGTH 30u

#define SUMS \
	(RTE_COMP_FF_CRC32_CHECKSUM | RTE_COMP_FF_ADLER32_CHECKSUM | \
	 RTE_COMP_FF_CRC32_ADLER32_CHECKSUM)
#define CHAINS \
	(RTE_COMP_FF_OOP_SGL_IN_SGL_OUT | RTE_COMP_FF_OOP_SGL_IN_LB_OUT | \
	 RTE_COMP_FF_OOP_LB_IN_SGL_OUT)

#define REFUSE(xform, error, format, ...) \
	MLX5SIG_FAIL(error, "%s: xform refused: " format, (xform)->compress->device->name, \
		     __VA_ARGS__)

bool
mlx5sig_compress_list_capabilities(struct mlx5sig_compress *compress)
{
	const struct mlx5sig_device *device = compress->device;
	const uint32_t withheld = mlx5sig_withheld_features(device);
	const uint64_t common = RTE_COMP_FF_SHAREABLE_PRIV_XFORM |
				(withheld & MLX5SIG_FEATURE_BIT(CODEC_CHAINS) ? 0 : CHAINS);
	/* These can be continued from an op's input_chksum, which an xxHash32 cannot be. */
	const uint64_t sums = withheld & MLX5SIG_FEATURE_BIT(CODEC_SUMS) ?
				      0 :
				      SUMS | RTE_COMP_FF_MULTI_PKT_CHECKSUM;
	struct rte_compressdev_capabilities *next = compress->capabilities;

	if (MLX5SIG_HAS_ENGINE(device, DMA))
		*next++ = (struct rte_compressdev_capabilities){
			.algo = RTE_COMP_ALGO_NULL,
			.comp_feature_flags = common | sums,
		};
	if (MLX5SIG_HAS_ENGINE(device, COMPRESS_DEFLATE) ||
	    MLX5SIG_HAS_ENGINE(device, DECOMPRESS_DEFLATE))
		*next++ = (struct rte_compressdev_capabilities){
			.algo = RTE_COMP_ALGO_DEFLATE,
			.comp_feature_flags = common | sums | RTE_COMP_FF_HUFFMAN_FIXED |
					      RTE_COMP_FF_HUFFMAN_DYNAMIC,
			.window_size = { PRM_MIN_LOG_WINDOW, PRM_MAX_LOG_WINDOW, 1 },
		};
#if MLX5SIG_HAS_LZ4
	if (MLX5SIG_HAS_ENGINE(device, DECOMPRESS_LZ4))
		*next++ = (struct rte_compressdev_capabilities){
			.algo = RTE_COMP_ALGO_LZ4,
			.comp_feature_flags =
				common | (withheld & MLX5SIG_FEATURE_BIT(LZ4_SUMS) ? 0 : SUMS) |
				RTE_COMP_FF_XXHASH32_CHECKSUM | RTE_COMP_FF_LZ4_BLOCK_INDEPENDENCE |
				(device->caps.lz4_checksum ? RTE_COMP_FF_LZ4_BLOCK_WITH_CHECKSUM :
							     0),
			.window_size = { 1, PRM_MAX_LOG_WINDOW, 1 },
		};
#endif
	*next = (struct rte_compressdev_capabilities)RTE_COMP_END_OF_CAPABILITIES_LIST();
	return next != compress->capabilities;
}

static int
use_engine(struct mlx5sig_xform *xform, enum prm_mmo_engine engine, enum mlx5sig_feature feature,
	   bool exists, const char *job, unsigned int log_max_length)
{
	const int ret =
		mlx5sig_require_features(xform->compress->device, RTE_BIT32(feature), "xform");

	if (ret != 0)
		return ret;
	if (!exists)
		return REFUSE(xform, ENOTSUP, "the adapter has no engine to %s", job);
	xform->engine = engine;
	xform->max_length = RTE_BIT32(
		log_max_length == 0 ? LOG_MAX_LENGTH : RTE_MIN(log_max_length, LOG_MAX_LENGTH));
	return 0;
}

static int
check_window(const struct mlx5sig_xform *xform, unsigned int log_window)
{
	if (log_window >= PRM_MIN_LOG_WINDOW && log_window <= PRM_MAX_LOG_WINDOW)
		return 0;
	return REFUSE(xform, ENOTSUP, "window_size is %u; give %u to %u", log_window,
		      PRM_MIN_LOG_WINDOW, PRM_MAX_LOG_WINDOW);
}

static int
set_deflate(struct mlx5sig_xform *xform, const struct rte_comp_compress_xform *wanted)
{
	const struct mlx5sig_device *device = xform->compress->device;
	const enum rte_comp_huffman huffman = wanted->deflate.huffman;
	const bool names_level = wanted->level != RTE_COMP_LEVEL_PMD_DEFAULT;
	const int ret = use_engine(xform, PRM_MMO_COMPRESS, MLX5SIG_FEATURE_DEFLATE,
				   MLX5SIG_HAS_ENGINE(device, COMPRESS_DEFLATE),
				   "compress with Deflate", device->caps.log_compress_mmo_size);

	if (ret != 0)
		return ret;
	if (names_level &&
	    (wanted->level < RTE_COMP_LEVEL_MIN || wanted->level > RTE_COMP_LEVEL_MAX))
		return REFUSE(xform, wanted->level == RTE_COMP_LEVEL_NONE ? ENOTSUP : EINVAL,
			      "level is %d; give 1 to 9, or -1 for the default", wanted->level);
	if ((unsigned int)huffman > RTE_COMP_HUFFMAN_DYNAMIC)
		return REFUSE(xform, EINVAL, "huffman is %d; give fixed, dynamic or the default",
			      huffman);
	PRM_STORE(prm_compress_params, xform->params,
		  .codes =
			  huffman == RTE_COMP_HUFFMAN_DYNAMIC ? PRM_CODES_DYNAMIC : PRM_CODES_FIXED,
		  .log_block = xform->compress->log_block_size,
		  .log_window_kib = wanted->window_size - PRM_MIN_LOG_WINDOW,
		  .level = names_level && device->soft_caps.compress_levels ? wanted->level : 0);
	return check_window(xform, wanted->window_size);
}

static int
set_inflate(struct mlx5sig_xform *xform, const struct rte_comp_decompress_xform *wanted)
{
	const struct prm_caps *caps = &xform->compress->device->caps;
	const int ret = use_engine(xform, PRM_MMO_DECOMPRESS, MLX5SIG_FEATURE_INFLATE,
				   prm_has_inflate(caps), "decompress Deflate",
				   caps->log_decompress_mmo_size);

	PRM_STORE(prm_decompress_params, xform->params, .format = PRM_STREAM_DEFLATE);
	return ret != 0 ? ret : check_window(xform, wanted->window_size);
}

#if MLX5SIG_HAS_LZ4
static int
set_lz4(struct mlx5sig_xform *xform, const struct rte_comp_decompress_xform *wanted)
{
	const struct prm_caps *caps = &xform->compress->device->caps;
	const unsigned int flags = wanted->lz4.flags;
	const bool checked = flags & RTE_COMP_LZ4_FLAG_BLOCK_CHECKSUM;

	if (flags & ~(RTE_COMP_LZ4_FLAG_BLOCK_CHECKSUM | RTE_COMP_LZ4_FLAG_BLOCK_INDEPENDENCE))
		return REFUSE(xform, ENOTSUP,
			      "lz4.flags is 0x%x; give only block checksum and independence",
			      flags);
	PRM_STORE(prm_decompress_params, xform->params, .format = PRM_STREAM_LZ4,
		  .lz4_framing = checked ? PRM_LZ4_CHECKSUM : PRM_LZ4_NO_CHECKSUM,
		  .lz4_independent = (flags & RTE_COMP_LZ4_FLAG_BLOCK_INDEPENDENCE) != 0);
	return use_engine(xform, PRM_MMO_DECOMPRESS, MLX5SIG_FEATURE_LZ4,
			  checked ? caps->lz4_checksum : caps->lz4_no_checksum,
			  "decompress such LZ4 blocks", caps->log_decompress_mmo_size);
}
#endif

static bool
offers_checksum(enum rte_comp_algorithm algo __rte_unused, enum rte_comp_checksum_type checksum)
{
#if MLX5SIG_HAS_LZ4
	if (checksum == RTE_COMP_CHECKSUM_XXHASH32)
		return algo == RTE_COMP_ALGO_LZ4;
#endif
	return (unsigned int)checksum <= RTE_COMP_CHECKSUM_CRC32_ADLER32;
}

#if MLX5SIG_HAS_DICTIONARIES
/* A dictionary of zeros counts as none: dpdk-test-compress-perf passes one when it has none. */
static bool
has_dictionary(const struct rte_comp_xform *wanted)
{
	const struct rte_comp_deflate_params *deflate = &wanted->compress.deflate;
	const struct rte_comp_inflate_params *inflate = &wanted->decompress.inflate;
	const bool compresses = wanted->type == RTE_COMP_COMPRESS;
	const uint8_t *bytes = compresses ? deflate->dictionary : inflate->dictionary;
	const size_t length = compresses ? deflate->dictionary_len : inflate->dictionary_len;

	for (size_t i = 0; bytes != NULL && i < length; i++)
		if (bytes[i] != 0)
			return true;
	return false;
}
#endif

static int
translate(struct mlx5sig_xform *xform, const struct rte_comp_xform *wanted)
{
	const struct prm_caps *caps = &xform->compress->device->caps;
	const bool compresses = wanted->type == RTE_COMP_COMPRESS;
	const enum rte_comp_algorithm algo =
		compresses ? wanted->compress.algo : wanted->decompress.algo;
	const enum rte_comp_hash_algorithm hash =
		compresses ? wanted->compress.hash_algo : wanted->decompress.hash_algo;

	xform->compresses = compresses;
	xform->checksum = compresses ? wanted->compress.chksum : wanted->decompress.chksum;
	if (!compresses && wanted->type != RTE_COMP_DECOMPRESS)
		return REFUSE(xform, EINVAL, "type is %d; give compress or decompress",
			      wanted->type);
	if (hash != RTE_COMP_HASH_ALGO_NONE)
		return REFUSE(xform, ENOTSUP, "hash_algo is %d; the adapter has no hashes", hash);
	if (!offers_checksum(algo, xform->checksum))
		return REFUSE(xform, ENOTSUP, "chksum is %d; give CRC32, Adler-32, both or none",
			      xform->checksum);
	if (algo == RTE_COMP_ALGO_NULL)
		return use_engine(xform, PRM_MMO_DMA, MLX5SIG_FEATURE_DMA,
				  MLX5SIG_HAS_ENGINE(xform->compress->device, DMA), "copy",
				  caps->log_dma_mmo_size);
#if MLX5SIG_HAS_DICTIONARIES
	if (algo == RTE_COMP_ALGO_DEFLATE && has_dictionary(wanted))
		return REFUSE(xform, ENOTSUP, "the adapter cannot %s with a dictionary; give none",
			      compresses ? "compress" : "decompress");
#endif
	if (algo == RTE_COMP_ALGO_DEFLATE)
		return compresses ? set_deflate(xform, &wanted->compress) :
				    set_inflate(xform, &wanted->decompress);
#if MLX5SIG_HAS_LZ4
	if (algo == RTE_COMP_ALGO_LZ4 && !compresses)
		return set_lz4(xform, &wanted->decompress);
#endif
	return REFUSE(xform, ENOTSUP,
		      "the adapter cannot %s with algorithm %d; give Deflate or NULL",
		      compresses ? "compress" : "decompress", algo);
}

static uint32_t
features_of(const struct mlx5sig_xform *xform)
{
	const bool is_lz4 = xform->engine == PRM_MMO_DECOMPRESS &&
			    PRM_GET(prm_decompress_params, xform->params, format) == PRM_STREAM_LZ4;

	if (xform->checksum == RTE_COMP_CHECKSUM_NONE ||
	    xform->checksum > RTE_COMP_CHECKSUM_CRC32_ADLER32)
		return 0;
	return is_lz4 ? MLX5SIG_FEATURE_BIT(LZ4_SUMS) : MLX5SIG_FEATURE_BIT(CODEC_SUMS);
}

int
mlx5sig_xform_init(struct mlx5sig_xform *xform, const struct mlx5sig_compress *compress,
		   const struct rte_comp_xform *wanted)
{
	int ret;

	*xform = (struct mlx5sig_xform){ .compress = compress, .serial = compress->device->serial };
	ret = translate(xform, wanted);
	return ret != 0 ? ret :
			  mlx5sig_require_features(compress->device, features_of(xform), "xform");
}

int
mlx5sig_xform_create(struct rte_compressdev *dev, const struct rte_comp_xform *xform,
		     void **private_xform)
{
	struct mlx5sig_xform made;
	const int ret = mlx5sig_xform_init(&made, mlx5sig_compress_of(dev), xform);

	if (ret != 0)
		return ret;
	*private_xform = malloc(sizeof(made));
	if (*private_xform == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: out of memory", dev->data->name);
	memcpy(*private_xform, &made, sizeof(made));
	return 0;
}

int
mlx5sig_xform_free(struct rte_compressdev *dev __rte_unused, void *private_xform)
{
	free(private_xform);
	return 0;
}
