/* SPDX-License-Identifier: BSD-3-Clause */

/* MMO WQEs: an engine reads one range and writes another, with a metadata block beside them. */

#ifndef PRM_MMO_H
#define PRM_MMO_H

#include "prm_wqe.h"

#define PRM_MMO_DS 4

/* The WQE's opmod. */
enum prm_mmo_engine {
	PRM_MMO_DMA = 1,
	PRM_MMO_COMPRESS = 2,
	PRM_MMO_DECOMPRESS = 3,
	PRM_MMO_CRYPTO = 6,
};

/* Follows the control segment, and is followed by the source's and the destination's pointer. */
#define PRM_MMO(F) \
	F(operand, 0x00, 32) \
	F(metadata_lkey, 0x20, 32) \
	F(metadata_address, 0x40, 64)
PRM_LAYOUT(prm_mmo, 16, PRM_MMO);

/* An engine's parameters are the two operands as one number, the control segment's on top. */
#define PRM_MMO_CIPHER_GCM 3

#define PRM_GCM_PARAMS(F) \
	F(cipher, 0x04, 4) \
	F(decrypt, 0x0b, 1) \
	F(dek, 0x28, 24)
PRM_LAYOUT(prm_gcm_params, 8, PRM_GCM_PARAMS);

#define PRM_GCM_IV_SIZE 12
#define PRM_GCM_MAX_AAD 65535
#define PRM_GCM_MAX_TAG 16
/* No source gives a card's value: this one is softhca's. */
#define PRM_GCM_SYNDROME_BAD_TAG 1

/* Both ranges start with the AAD, and the ciphertext's ends with the tag. */
#define PRM_GCM_METADATA(F) \
	F(syndrome, 0x00, 32) \
	F(iv, 0x60, 96) \
	F(tag_length, 0xc0, 32) \
	F(aad_length, 0xe0, 32)
PRM_LAYOUT(prm_gcm_metadata, 64, PRM_GCM_METADATA);

#endif
