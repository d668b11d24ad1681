/* SPDX-License-Identifier: BSD-3-Clause */

/* The rdma_cm node: the one place that chooses the connection manager's back end. */

#include "uverbs/cm/cm.h"
#include "uverbs/cm/ib/ib.h"
#include "uverbs/cm/iw/iw.h"
#include "uverbs/identity.h"
#include "uverbs/network.h"
#include "uverbs/node.h"

static int
open_channel(void **file)
{
	return shcm_node_open(shuv_transport()->is_iwarp ? &shcm_iw_backend : &shcm_ib_backend,
			      file);
}

const struct shuv_node shuv_cm_node = {
	.name = SHUV_CM_NODE,
	.major = SHUV_CM_MAJOR,
	.minor = SHUV_CM_MINOR,
	.open = open_channel,
	.write = shcm_node_write,
	.release = shcm_node_release,
	.forked = shcm_node_forked,
	.exiting = shcm_node_exiting,
};
