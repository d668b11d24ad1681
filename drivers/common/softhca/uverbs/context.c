/* SPDX-License-Identifier: BSD-3-Clause */

/* What a context learns of the device: limits and features, all from the adapter's capabilities. */

#include <stdlib.h>
#include <unistd.h>

#include <infiniband/verbs.h>

#include "uverbs/device.h"
#include "uverbs/identity.h"
#include "uverbs/methods.h"

#define IEEE_VENDOR 0x02c9
#define CACHE_LINE 64
/* The control and remote address segments of an RDMA WQE. */
#define RDMA_HEADER_DS 2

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

	SHUV_WRITE(
		call, id, struct mlx5_ib_alloc_ucontext_resp, .qp_tab_size = 1U << caps->log_max_qp,
		.cache_line_size = CACHE_LINE << caps->cache_line_128,
		.max_sq_desc_sz = caps->max_sq_wqe_size, .max_rq_desc_sz = caps->max_rq_wqe_size,
		.max_send_wqebb = 1U << caps->log_max_qp_size,
		.max_recv_wr = 1U << caps->log_max_qp_size,
		.max_srq_recv_wr = 1U << caps->log_max_srq_size, .num_ports = 1,
		.comp_mask = MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_DUMP_FILL_MKEY |
			     (caps->drain_sigerr ? MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_SQD2RTS : 0) |
			     (shuv_has_clock(call->device) ?
				      MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_CORE_CLOCK_OFFSET :
				      0) |
			     MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_MKEY_UPDATE_TAG,
		.response_length = sizeof(struct mlx5_ib_alloc_ucontext_resp),
		.cqe_version = caps->cqe_version,
		.cmds_supp_uhw =
			MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE | MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
		.clock_info_versions = shuv_has_clock(call->device) << MLX5_IB_CLOCK_INFO_V1,
		.log_uar_size = __builtin_ctzl(sysconf(_SC_PAGESIZE)), .num_uars_per_page = 1,
		.dump_fill_mkey = call->device->null_key);
}

void
shuv_get_context(struct shuv_call *call)
{
	struct shuv_device *device = call->device;
	struct mlx5_ib_alloc_ucontext_req_v2 request;

	SHUV_READ(call, UVERBS_ATTR_UHW_IN, request);
	shuv_check(call, call->context->uid == 0, EINVAL,
		   "a second context on one file: open the device again");
	/* Linux says this, too, when the firmware has no DevX. */
	shuv_check(call, request.flags == 0 || !is_devx_denied(), EINVAL,
		   "a DevX context, as --deny devx asks");
	shuv_check(call, (request.flags & ~MLX5_IB_ALLOC_UCTX_DEVX) == 0 && request.comp_mask == 0,
		   EOPNOTSUPP,
		   "a context with flags 0x%x and comp_mask 0x%x: it knows only the flag for DevX",
		   request.flags, request.comp_mask);
	shuv_check(call, (request.lib_caps & MLX5_LIB_CAP_DYN_UAR) != 0, EOPNOTSUPP,
		   "a context with fixed UARs: use the libmlx5 of rdma-core 29 or newer");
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

static uint32_t
most_objects(unsigned int log_numbers)
{
	return (1U << log_numbers) - PRM_RESERVED_NUMBERS;
}

static uint64_t
device_flags(const struct shuv_device *device)
{
	const struct prm_caps *caps = &device->caps;

	return (caps->ud ? IB_UVERBS_DEVICE_BAD_QKEY_CNTR : 0) | IB_UVERBS_DEVICE_SYS_IMAGE_GUID |
	       (shuv_is_rnic(device) ? 0 : IB_UVERBS_DEVICE_RC_RNR_NAK_GEN) |
	       IB_UVERBS_DEVICE_MEM_WINDOW | IB_UVERBS_DEVICE_MEM_WINDOW_TYPE_2B |
	       IB_UVERBS_DEVICE_MEM_MGT_EXTENSIONS | (caps->xrc ? IB_UVERBS_DEVICE_XRC : 0) |
	       (caps->end_padding ? IB_UVERBS_DEVICE_PCI_WRITE_END_PADDING : 0);
}

static struct ib_uverbs_query_device_resp
basic_attributes(const struct shuv_device *device)
{
	const struct prm_caps *caps = &device->caps;
	const uint32_t send_sges = caps->max_sq_wqe_size / PRM_DS_SIZE - RDMA_HEADER_DS;
	const uint32_t recv_sges = caps->max_rq_wqe_size / PRM_DS_SIZE;
	const uint32_t keys = most_objects(caps->log_max_mkey) - 1; /* one is the null key */
	const uint32_t sges = MIN(send_sges, recv_sges);

	return (struct ib_uverbs_query_device_resp){
		.node_guid = htobe64(SHUV_GUID),
		.sys_image_guid = htobe64(SHUV_GUID),
		.max_mr_size = UINT64_MAX,
		.page_size_cap = ~prm_mask(caps->log_page_size),
		.vendor_id = IEEE_VENDOR,
		.vendor_part_id = shuv_pci_device(device->soft_caps.model),
		.max_qp = most_objects(caps->log_max_qp),
		.max_qp_wr = 1U << caps->log_max_qp_size,
		.device_cap_flags = (uint32_t)device_flags(device),
		.max_sge = sges,
		.max_sge_rd = PRM_MAX_READ_SGES,
		.max_cq = most_objects(caps->log_max_cq),
		.max_cqe = (1U << caps->log_max_cq_size) - 1,
		.max_mr = keys,
		.max_pd = most_objects(caps->log_max_pd),
		.max_qp_rd_atom = 1U << caps->log_max_reads_responder,
		.max_res_rd_atom = 1U << (caps->log_max_reads_responder + caps->log_max_qp),
		.max_qp_init_rd_atom = 1U << caps->log_max_reads_requester,
		.atomic_cap = caps->atomic ? IBV_ATOMIC_HCA : IBV_ATOMIC_NONE,
		.max_mw = keys,
		.max_ah = caps->ud ? INT32_MAX : 0,
		.max_srq = most_objects(caps->log_max_srq),
		.max_srq_wr = (1U << caps->log_max_srq_size) - 1,
		.max_srq_sge = recv_sges - 1, /* the first segment links the list */
		.max_pkeys = 1,
		.phys_port_cnt = 1,
	};
}

/* The older command has room for only the start of this answer. */
void
shuv_query_device(struct shuv_call *call)
{
	const struct prm_caps *caps = &call->device->caps;

	SHUV_WRITE(call, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_ex_query_device_resp,
		   .base = basic_attributes(call->device),
		   .response_length = sizeof(struct ib_uverbs_ex_query_device_resp),
		   .timestamp_mask = shuv_has_clock(call->device) ? UINT64_MAX : 0,
		   .hca_core_clock = caps->clock_khz,
		   .device_cap_flags_ex = device_flags(call->device),
		   .max_wq_type_rq = most_objects(caps->log_max_rq));
	if (shuv_has(call, UVERBS_ATTR_UHW_OUT))
		SHUV_WRITE(call, UVERBS_ATTR_UHW_OUT, struct mlx5_ib_query_device_resp,
			   .response_length = sizeof(struct mlx5_ib_query_device_resp));
}
