/* SPDX-License-Identifier: BSD-3-Clause */

/* MMO WQEs: an engine reads one range and writes another, with a metadata block beside them. */

#ifndef PRM_MMO_H
#define PRM_MMO_H

#include "prm/prm_cap.h"
#include "prm/prm_cqe.h"
#include "prm/prm_wqe.h"

#define PRM_MMO_DS 4

/* The WQE's opmod. */
enum prm_mmo_engine {
	PRM_MMO_DMA = 1,
	PRM_MMO_COMPRESS = 2,
	PRM_MMO_DECOMPRESS = 3,
	PRM_MMO_REGEX = 4,
	PRM_MMO_CRYPTO = 6,
};

/*
 * Follows the control segment, and is followed by the source's and the destination's pointer.
 *
 * struct mlx5_mmo_metadata_seg in rdma-core's wqe.h: operand = mmo_control_31_0,
 * metadata_lkey = local_key, metadata_address = local_address.
 */
#define PRM_MMO(F) \
	F(operand, 0x00, 32) \
	F(metadata_lkey, 0x20, 32) \
	F(metadata_address, 0x40, 64)
PRM_LAYOUT(prm_mmo, 16, PRM_MMO);

/* An engine's parameters are the two operands as one number, the control segment's on top. */

#define PRM_MIN_LOG_WINDOW 10u
#define PRM_MAX_LOG_WINDOW 15u
#define PRM_MAX_LOG_BLOCK 15u
#define PRM_MAX_LEVEL 9

enum prm_huffman_codes {
	PRM_CODES_FIXED = 0,
	PRM_CODES_DYNAMIC = 15,
};

/*
 * The level is softhca's, in bits that are reserved on a card. 0 leaves it to the adapter.
 *
 * gga_ctrl1 and gga_ctrl2 of struct mlx5_gga_wqe in DPDK's mlx5_prm.h, by its
 * WQE_GGA_COMP_*_OFFSET: codes = DYNAMIC_SIZE, log_block = BLOCK_SIZE, log_window_kib = WIN_SIZE.
 */
#define PRM_COMPRESS_PARAMS(F) \
	F(codes, 0x08, 4) \
	F(log_block, 0x0c, 4) \
	F(log_window_kib, 0x10, 4) \
	F(level, 0x1c, 4)
PRM_LAYOUT(prm_compress_params, 8, PRM_COMPRESS_PARAMS);

enum prm_stream_format {
	PRM_STREAM_DEFLATE = 0,
	PRM_STREAM_LZ4 = 2,
};

enum prm_lz4_framing {
	PRM_LZ4_DATA_ONLY,
	PRM_LZ4_NO_CHECKSUM,
	PRM_LZ4_CHECKSUM,
};

/*
 * gga_ctrl1 and gga_ctrl2 of struct mlx5_gga_wqe in DPDK's mlx5_prm.h, by its
 * WQE_GGA_DECOMP_*_OFFSET: lz4_independent = BLOCK_INDEPENDENT, lz4_framing = PARAMS,
 * format = TYPE.
 */
#define PRM_DECOMPRESS_PARAMS(F) \
	F(lz4_independent, 0x09, 1) \
	F(lz4_framing, 0x0a, 2) \
	F(format, 0x14, 4)
PRM_LAYOUT(prm_decompress_params, 8, PRM_DECOMPRESS_PARAMS);

#define PRM_DMA_METADATA_SIZE 64
#define PRM_CODEC_METADATA_SIZE 256

/*
 * What DMA and the codecs leave in the metadata: BlueField-2's layout, and BlueField-3's.
 *
 * union mlx5_gga_compress_opaque in DPDK's mlx5_prm.h, with v1: produced = scattered_length.
 */
#define PRM_MMO_RESULT_V1(F) \
	F(syndrome, 0x00, 32) \
	F(produced, 0x40, 32) \
	F(crc32, 0x100, 32) \
	F(adler32, 0x120, 32)
PRM_LAYOUT(prm_mmo_result_v1, 40, PRM_MMO_RESULT_V1);

/*
 * union mlx5_gga_compress_opaque in DPDK's mlx5_prm.h, with v2: produced = scattered_length,
 * xxhash32 = xxh32.
 */
#define PRM_MMO_RESULT_V2(F) \
	F(syndrome, 0x00, 32) \
	F(produced, 0x40, 32) \
	F(crc32, 0x60, 32) \
	F(adler32, 0x80, 32) \
	F(crc32c, 0xa0, 32) \
	F(xxhash32, 0xc0, 32)
PRM_LAYOUT(prm_mmo_result_v2, 32, PRM_MMO_RESULT_V2);

static ALWAYS_INLINE bool
prm_has_result_v2(const struct prm_caps *caps)
{
	return caps->decompress_deflate_v2 || caps->lz4_no_checksum || caps->lz4_checksum;
}

static ALWAYS_INLINE bool
prm_decompresses_on_mmo_qp(const struct prm_caps *caps)
{
	return caps->decompress_deflate_v1 || prm_has_result_v2(caps);
}

static ALWAYS_INLINE bool
prm_has_inflate(const struct prm_caps *caps)
{
	return caps->decompress_mmo_sq || caps->decompress_deflate_v1 ||
	       caps->decompress_deflate_v2;
}

/* With this vendor syndrome, an error CQE's hardware syndrome is what a codec found in the data. */
#define PRM_VENDOR_SYNDROME_CODEC 0x9d

enum prm_codec_error {
	PRM_CODEC_NO_ERROR,
	PRM_CODEC_TRUNCATED = 0x11,
	PRM_CODEC_CORRUPT = 0x12, /* softhca's own: a card's value is not public */
	PRM_CODEC_NO_ROOM = 0x84,
};

static ALWAYS_INLINE unsigned int
prm_codec_error(const struct prm_error_cqe *cqe)
{
	return cqe->vendor_syndrome == PRM_VENDOR_SYNDROME_CODEC ? cqe->hardware_syndrome :
								   PRM_CODEC_NO_ERROR;
}

#define PRM_MMO_CIPHER_GCM 3

/*
 * gga_ctrl1 and gga_ctrl2 of struct mlx5_gga_wqe in DPDK's mlx5_prm.h, by its
 * MLX5_CRYPTO_MMO_*_OFFSET: cipher = TYPE, decrypt = OP; dek = gga_ctrl2.
 */
#define PRM_GCM_PARAMS(F) \
	F(cipher, 0x04, 4) \
	F(decrypt, 0x0b, 1) \
	F(dek, 0x28, 24)
PRM_LAYOUT(prm_gcm_params, 8, PRM_GCM_PARAMS);

#define PRM_GCM_IV_SIZE 12
#define PRM_GCM_MAX_AAD 65535
#define PRM_GCM_MAX_TAG 16

/*
 * Both ranges start with the AAD, and the ciphertext's ends with the tag.
 *
 * union mlx5_gga_crypto_opaque in DPDK's mlx5_prm.h: tag_length = tag_size, aad_length = aad_size.
 */
#define PRM_GCM_METADATA(F) \
	F(syndrome, 0x00, 32) \
	F(iv, 0x60, 96) \
	F(tag_length, 0xc0, 32) \
	F(aad_length, 0xe0, 32)
PRM_LAYOUT(prm_gcm_metadata, 64, PRM_GCM_METADATA);

#endif
