/* SPDX-License-Identifier: BSD-3-Clause */

/* Registers the module with SPDK's accel framework, as soon as its library is loaded. */

#include "module.h"

static int
module_init(void)
{
	const int ret = device_open();

	if (ret == 0)
		channels_open();
	/* SPDK takes ENODEV as "use software", whose XTS would write other bytes. */
	return ret == -ENODEV ? -EIO : ret;
}

static void
finish(void *unused __rte_unused)
{
	device_close();
	spdk_accel_module_finish();
}

static void
module_fini(void *unused __rte_unused)
{
	channels_close(finish);
}

static size_t
task_size(void)
{
	return sizeof(struct spdk_accel_task);
}

static bool
supports_opcode(enum spdk_accel_opcode opcode)
{
	switch (opcode) {
	case SPDK_ACCEL_OPC_CRC32C:
	case SPDK_ACCEL_OPC_COPY_CRC32C:
	case SPDK_ACCEL_OPC_ENCRYPT:
	case SPDK_ACCEL_OPC_DECRYPT:
	case SPDK_ACCEL_OPC_DIF_VERIFY:
	case SPDK_ACCEL_OPC_DIF_VERIFY_COPY:
	case SPDK_ACCEL_OPC_DIF_GENERATE:
	case SPDK_ACCEL_OPC_DIF_GENERATE_COPY:
	case SPDK_ACCEL_OPC_DIX_GENERATE:
	case SPDK_ACCEL_OPC_DIX_VERIFY:
		return true;
	default:
		return false;
	}
}

static bool
supports_cipher(enum spdk_accel_cipher cipher, size_t key_size)
{
	return cipher == SPDK_ACCEL_CIPHER_AES_XTS &&
	       (key_size == SPDK_ACCEL_AES_XTS_128_KEY_SIZE ||
		key_size == SPDK_ACCEL_AES_XTS_256_KEY_SIZE);
}

static struct spdk_accel_module_if module = {
	.name = "mlx5sig",
	.module_init = module_init,
	.module_fini = module_fini,
	.get_ctx_size = task_size,
	.supports_opcode = supports_opcode,
	.get_io_channel = channel_get,
	.submit_tasks = channel_submit,
	.crypto_key_init = key_init,
	.crypto_key_deinit = key_deinit,
	.crypto_supports_cipher = supports_cipher,
};

SPDK_ACCEL_MODULE_REGISTER(mlx5sig, &module)
