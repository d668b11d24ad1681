/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A preload library that makes every port claim Rx checksum offload. ipsec-secgw demands it, though
 * the tests' packets need none, and no virtual port that works without privileges has it.
 */

#include <dlfcn.h>

#include <rte_ethdev.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

int
rte_eth_dev_info_get(uint16_t port_id, struct rte_eth_dev_info *dev_info)
{
	const int ret = REAL(rte_eth_dev_info_get)(port_id, dev_info);

	if (ret == 0)
		dev_info->rx_offload_capa |= RTE_ETH_RX_OFFLOAD_CHECKSUM;
	return ret;
}

int
rte_eth_dev_configure(uint16_t port_id, uint16_t nb_rx_queue, uint16_t nb_tx_queue,
		      const struct rte_eth_conf *eth_conf)
{
	struct rte_eth_conf conf = *eth_conf;

	conf.rxmode.offloads &= ~RTE_ETH_RX_OFFLOAD_CHECKSUM;
	return REAL(rte_eth_dev_configure)(port_id, nb_rx_queue, nb_tx_queue, &conf);
}

int
rte_eth_rx_queue_setup(uint16_t port_id, uint16_t rx_queue_id, uint16_t nb_rx_desc,
		       unsigned int socket_id, const struct rte_eth_rxconf *rx_conf,
		       struct rte_mempool *mb_pool)
{
	struct rte_eth_rxconf conf = *rx_conf;

	conf.offloads &= ~RTE_ETH_RX_OFFLOAD_CHECKSUM;
	return REAL(rte_eth_rx_queue_setup)(port_id, rx_queue_id, nb_rx_desc, socket_id, &conf,
					    mb_pool);
}
