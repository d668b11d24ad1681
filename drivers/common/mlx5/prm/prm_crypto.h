/* SPDX-License-Identifier: BSD-3-Clause */

/* The general objects for crypto: data encryption keys (DEKs) and the login. */

#ifndef PRM_CRYPTO_H
#define PRM_CRYPTO_H

#include "prm/prm_mailbox.h"

enum prm_key_size {
	PRM_KEY_128,
	PRM_KEY_256,
};

enum prm_key_purpose {
	PRM_PURPOSE_XTS = 3,
	PRM_PURPOSE_GCM = 5,
};

#define PRM_KEYTAG_SIZE 8
#define PRM_WRAP_OVERHEAD 8
#define PRM_CREDENTIAL_SIZE 40
#define PRM_WRAPPED_CREDENTIAL_SIZE (PRM_CREDENTIAL_SIZE + PRM_WRAP_OVERHEAD)
/* A GCM key ends at this byte of the key field; an XTS key starts at the first. */
#define PRM_GCM_KEY_END 32
#define PRM_DEK_KEY_SIZE 128

/*
 * struct mlx5_ifc_encryption_key_obj_bits in rdma-core's mlx5_ifc.h:
 * modify_mask = modify_field_select, purpose = key_purpose.
 */
#define PRM_DEK(F) \
	F(modify_mask, 0x00, 64) \
	F(state, 0x40, 8) \
	F(key_size, 0x54, 4) \
	F(has_keytag, 0x58, 1) \
	F(purpose, 0x5c, 4) \
	F(pd, 0x68, 24) \
	F(opaque, 0x180, 64) \
	F(key, 0x200, 1024)
PRM_LAYOUT(prm_dek, 256, PRM_DEK);

/*
 * struct mlx5_ifc_crypto_login_obj_bits in rdma-core's mlx5_ifc.h:
 * modify_mask = modify_field_select, credential_id = credential_pointer,
 * kek_id = session_import_kek_ptr.
 */
#define PRM_LOGIN(F) \
	F(modify_mask, 0x00, 64) \
	F(state, 0x84, 4) \
	F(credential_id, 0x88, 24) \
	F(kek_id, 0xa8, 24) \
	F(credential, 0x200, 384)
PRM_LAYOUT(prm_login, 256, PRM_LOGIN);

#endif
