/* SPDX-License-Identifier: BSD-3-Clause */

/* The one port, which is Ethernet and always up. */

#include <infiniband/verbs.h>

#include "device.h"
#include "identity.h"
#include "methods.h"

/* As InfiniBand encodes them: four lanes of 25 Gb/s, and a link that is up. */
#define WIDTH_4X 2
#define SPEED_EDR 32
#define PHYSICAL_LINK_UP 5

void
shuv_query_port(struct shuv_call *call)
{
	shuv_require(call, shuv_number(call, UVERBS_ATTR_QUERY_PORT_PORT_NUM) == SHUV_PORT, EINVAL);
	SHUV_WRITE(call, UVERBS_ATTR_QUERY_PORT_RESP, struct ib_uverbs_query_port_resp,
		   .port_cap_flags = IB_UVERBS_PCF_IP_BASED_GIDS,
		   .max_msg_sz = 1U << call->device->caps.log_max_message, .pkey_tbl_len = 1,
		   .state = IBV_PORT_ACTIVE, .max_mtu = IBV_MTU_4096, .active_mtu = IBV_MTU_4096,
		   .active_width = WIDTH_4X, .active_speed = SPEED_EDR,
		   .phys_state = PHYSICAL_LINK_UP, .link_layer = IBV_LINK_LAYER_ETHERNET,
		   .flags = IB_UVERBS_QPF_GRH_REQUIRED);
}
