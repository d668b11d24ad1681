/* SPDX-License-Identifier: BSD-3-Clause */

/* What a context learns of the device: limits and features, all from the adapter's capabilities. */

#include <stdlib.h>
#include <unistd.h>

#include "device.h"
#include "identity.h"
#include "methods.h"

#define IEEE_VENDOR 0x02c9
#define CACHE_LINE 64

static bool
is_devx_denied(void)
{
	const char *denied = getenv(SHUV_DENY_VARIABLE);

	return denied != NULL && strcmp(denied, SHUV_DENY_DEVX) == 0;
}

/* No BlueFlame and no fixed UARs: a doorbell is 8 bytes, on a page that the library asks for. */
static void
describe_context(struct shuv_call *call, unsigned int id)
{
	const struct prm_caps *caps = &call->device->caps;

	SHUV_WRITE(call, id, struct mlx5_ib_alloc_ucontext_resp,
		   .qp_tab_size = 1U << caps->log_max_qp,
		   .cache_line_size = CACHE_LINE << caps->cache_line_128,
		   .max_sq_desc_sz = caps->max_sq_wqe_size, .max_rq_desc_sz = caps->max_rq_wqe_size,
		   .max_send_wqebb = 1U << caps->log_max_qp_size,
		   .max_recv_wr = 1U << caps->log_max_qp_size, .num_ports = 1,
		   .comp_mask = MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_DUMP_FILL_MKEY,
		   .response_length = sizeof(struct mlx5_ib_alloc_ucontext_resp),
		   .cqe_version = caps->cqe_version,
		   .cmds_supp_uhw =
			   MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE | MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
		   .log_uar_size = __builtin_ctzl(sysconf(_SC_PAGESIZE)), .num_uars_per_page = 1,
		   .dump_fill_mkey = call->device->null_key);
}

void
shuv_get_context(struct shuv_call *call)
{
	struct shuv_device *device = call->device;
	struct mlx5_ib_alloc_ucontext_req_v2 request;

	SHUV_READ(call, UVERBS_ATTR_UHW_IN, request);
	shuv_require(call, call->context->uid == 0, EINVAL);
	/* Linux says this, too, when the firmware has no DevX. */
	shuv_require(call, request.flags == 0 || !is_devx_denied(), EINVAL);
	shuv_require(call,
		     (request.flags & ~MLX5_IB_ALLOC_UCTX_DEVX) == 0 && request.comp_mask == 0 &&
			     (request.lib_caps & MLX5_LIB_CAP_DYN_UAR) != 0,
		     EOPNOTSUPP);
	shuv_write_u32(call, UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, SHUV_COMP_VECTORS);
	SHUV_WRITE(call, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, uint64_t,
		   IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS);
	describe_context(call, UVERBS_ATTR_UHW_OUT);
	if (!shuv_good(call))
		return;
	device->last_uid = device->last_uid % UINT16_MAX + 1;
	call->context->uid = device->last_uid;
	call->context->has_devx = request.flags != 0;
}

/* For ibv_import_device(). */
void
shuv_query_context(struct shuv_call *call)
{
	shuv_write_u32(call, UVERBS_ATTR_QUERY_CONTEXT_NUM_COMP_VECTORS, SHUV_COMP_VECTORS);
	SHUV_WRITE(call, UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT, uint64_t,
		   IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS);
	describe_context(call, MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX);
}

void
shuv_query_device(struct shuv_call *call)
{
	const struct prm_caps *caps = &call->device->caps;

	SHUV_WRITE(call, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_query_device_resp,
		   .node_guid = htobe64(SHUV_GUID), .sys_image_guid = htobe64(SHUV_GUID),
		   .max_mr_size = UINT64_MAX, .page_size_cap = ~prm_mask(caps->log_page_size),
		   .vendor_id = IEEE_VENDOR,
		   .vendor_part_id = shuv_pci_device(call->device->soft_caps.model),
		   .max_mr = 1U << caps->log_max_mkey, .max_pkeys = 1, .phys_port_cnt = 1);
}
