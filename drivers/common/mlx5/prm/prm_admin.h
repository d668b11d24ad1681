/* SPDX-License-Identifier: BSD-3-Clause */

/* What an administrator sends to commission an adapter for wrapped keys. */

#ifndef PRM_ADMIN_H
#define PRM_ADMIN_H

#include "prm/prm_cmd.h"

/* struct mlx5_ifc_import_kek_bits in DPDK's mlx5_prm.h: modify_mask = modify_field_select. */
#define PRM_IMPORT_KEK(F) \
	F(modify_mask, 0x00, 64) \
	F(state, 0x40, 8) \
	F(key_size, 0x54, 4) \
	F(key, 0x200, 1024)
PRM_LAYOUT(prm_import_kek, 256, PRM_IMPORT_KEK);

/*
 * struct mlx5_ifc_credential_bits in DPDK's mlx5_prm.h: modify_mask = modify_field_select,
 * role = credential_role.
 */
#define PRM_CREDENTIAL_BODY(F) \
	F(modify_mask, 0x00, 64) \
	F(state, 0x40, 8) \
	F(role, 0x58, 8) \
	F(credential, 0x200, 384)
PRM_LAYOUT(prm_credential, 256, PRM_CREDENTIAL_BODY);

enum prm_register {
	PRM_REG_CRYPTO_OPERATIONAL = 0xc002,
	PRM_REG_CRYPTO_COMMISSIONING = 0xc003,
	PRM_REG_IMPORT_KEK_HANDLE = 0xc004,
	PRM_REG_CREDENTIAL_HANDLE = 0xc005,
};

/*
 * The register follows the header, in the input and in the output.
 *
 * struct mlx5_ifc_access_register_in_bits in rdma-core's mlx5_ifc.h: is_read = op_mod.
 */
#define PRM_ACCESS_REG(F) \
	PRM_COMMAND(F) \
	F(is_read, 0x30, 16) \
	F(register_id, 0x50, 16) \
	F(argument, 0x60, 32)
PRM_LAYOUT(prm_access_reg, PRM_HEADER_SIZE, PRM_ACCESS_REG);

/*
 * struct mlx5_ifc_crypto_operational_register_bits in DPDK's mlx5_prm.h:
 * operational = wrapped_crypto_operational.
 */
#define PRM_CRYPTO_OPERATIONAL(F) \
	F(operational, 0x00, 1) \
	F(kek_size, 0x1c, 4) \
	F(credential, 0x40, 320) \
	F(kek, 0x180, 256)
PRM_LAYOUT(prm_crypto_operational, 128, PRM_CRYPTO_OPERATIONAL);

/*
 * A handle register is a prm_login, the KEK or the credential, and this.
 *
 * struct mlx5_ifc_import_kek_handle_register_bits in DPDK's mlx5_prm.h:
 * operation = write_operation, id = import_kek_id. The place follows the sizes of its members; the
 * names of its padding suggest bit 0x200 instead.
 */
#define PRM_KEY_HANDLE(F) \
	F(operation, 0x04, 4) \
	F(id, 0x08, 24)
PRM_LAYOUT(prm_key_handle, 8, PRM_KEY_HANDLE);

#endif
