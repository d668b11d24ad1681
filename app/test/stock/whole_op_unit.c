/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Preloaded into dpdk-test-crypto-perf, which leaves a cipher's dataunit_len uninitialised. DPDK's
 * own mlx5 driver refuses what newer builds happen to have there, and has no argument to override
 * it.
 */

#include <dlfcn.h>

#include <rte_cryptodev.h>

void *
rte_cryptodev_sym_session_create(uint8_t dev_id, struct rte_crypto_sym_xform *xforms,
				 struct rte_mempool *mp)
{
	__typeof__(rte_cryptodev_sym_session_create) *real = dlsym(RTLD_NEXT, __func__);

	if (xforms->type == RTE_CRYPTO_SYM_XFORM_CIPHER)
		xforms->cipher.dataunit_len = 0;
	return real(dev_id, xforms, mp);
}
