/* SPDX-License-Identifier: BSD-3-Clause */

/* From an ioctl to its handler. The older commands arrive inside the method INVOKE_WRITE. */

#include <inttypes.h>

#include "uverbs/device.h"
#include "uverbs/methods.h"

#define EXTENDED(command) (IB_USER_VERBS_CMD_FLAG_EXTENDED | (command))
/* UVERBS_METHOD_REG_MR, which older headers lack. */
#define METHOD_REG_MR 5

struct method {
	uint16_t object;
	uint16_t id;
	uint16_t last_attribute; /* that we know */
	void (*run)(struct shuv_call *call); /* NULL: destroy the object in the only attribute */
	enum shuv_type type;
};

static const struct {
	uint32_t id;
	void (*run)(struct shuv_call *call);
} commands[] = {
	{ IB_USER_VERBS_CMD_QUERY_DEVICE, shuv_query_device },
	{ IB_USER_VERBS_CMD_ALLOC_PD, shuv_alloc_pd },
	{ IB_USER_VERBS_CMD_REG_MR, shuv_reg_mr },
	{ IB_USER_VERBS_CMD_REREG_MR, shuv_rereg_mr },
	{ IB_USER_VERBS_CMD_ALLOC_MW, shuv_alloc_mw },
	{ IB_USER_VERBS_CMD_CREATE_AH, shuv_create_ah },
	{ IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL, shuv_create_channel },
	{ IB_USER_VERBS_CMD_RESIZE_CQ, shuv_resize_cq },
	{ IB_USER_VERBS_CMD_OPEN_XRCD, shuv_open_xrcd },
	{ IB_USER_VERBS_CMD_OPEN_QP, shuv_open_qp },
	{ IB_USER_VERBS_CMD_MODIFY_QP, shuv_modify_qp },
	{ IB_USER_VERBS_CMD_QUERY_QP, shuv_query_qp },
	{ IB_USER_VERBS_CMD_MODIFY_SRQ, shuv_modify_srq },
	{ IB_USER_VERBS_CMD_QUERY_SRQ, shuv_query_srq },
	{ EXTENDED(IB_USER_VERBS_EX_CMD_QUERY_DEVICE), shuv_query_device },
	{ EXTENDED(IB_USER_VERBS_EX_CMD_MODIFY_WQ), shuv_modify_wq },
};

static bool
require_context(struct shuv_call *call)
{
	return shuv_check(call, call->context->uid != 0, EINVAL,
			  "a command on a file that has no context: send GET_CONTEXT first");
}

static void
invoke_write(struct shuv_call *call)
{
	const uint64_t id = shuv_number(call, UVERBS_ATTR_WRITE_CMD);

	/* This answer to an empty command is how rdma-core learns that it need not call write(). */
	shuv_require(call, shuv_has(call, UVERBS_ATTR_CORE_IN), ENOSPC);
	if (!require_context(call))
		return;
	for (size_t i = 0; i < ARRAY_DIM(commands); i++) {
		if (commands[i].id == id) {
			commands[i].run(call);
			return;
		}
	}
	shuv_check(call, false, EOPNOTSUPP,
		   "verbs command 0x%" PRIx64 " of rdma/ib_user_verbs.h: it has no such verb", id);
}

static const struct method methods[] = {
	{ UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE, UVERBS_ATTR_WRITE_CMD, invoke_write },
	{ UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT,
	  shuv_get_context },
	{ UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT, UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT,
	  shuv_query_context },
	{ UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT, UVERBS_ATTR_QUERY_PORT_RESP,
	  shuv_query_port },
	{ UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_ENTRY,
	  UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, shuv_query_gid },
	{ UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_TABLE,
	  UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, shuv_query_gid_table },
	{ UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC,
	  UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE, shuv_alloc_async_queue },
	{ UVERBS_OBJECT_PD, MLX5_IB_METHOD_PD_QUERY, MLX5_IB_ATTR_QUERY_PD_RESP_PDN,
	  shuv_query_pd },
	{ UVERBS_OBJECT_PD, UVERBS_METHOD_PD_DESTROY, UVERBS_ATTR_DESTROY_PD_HANDLE, NULL,
	  SHUV_PD },
	{ UVERBS_OBJECT_MR, UVERBS_METHOD_QUERY_MR, UVERBS_ATTR_QUERY_MR_RESP_LENGTH,
	  shuv_query_mr },
	{ UVERBS_OBJECT_MR, UVERBS_METHOD_MR_DESTROY, UVERBS_ATTR_DESTROY_MR_HANDLE, NULL,
	  SHUV_MR },
	{ UVERBS_OBJECT_MW, UVERBS_METHOD_MW_DESTROY, UVERBS_ATTR_DESTROY_MW_HANDLE, NULL,
	  SHUV_MW },
	{ UVERBS_OBJECT_AH, UVERBS_METHOD_AH_DESTROY, UVERBS_ATTR_DESTROY_AH_HANDLE, NULL,
	  SHUV_AH },
	{ UVERBS_OBJECT_XRCD, UVERBS_METHOD_XRCD_DESTROY, UVERBS_ATTR_DESTROY_XRCD_HANDLE, NULL,
	  SHUV_XRCD },
	{ UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE, UVERBS_ATTR_CREATE_CQ_EVENT_FD,
	  shuv_create_cq },
	{ UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_DESTROY, UVERBS_ATTR_DESTROY_CQ_RESP,
	  shuv_destroy_cq },
	{ UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM,
	  shuv_create_qp },
	{ UVERBS_OBJECT_QP, UVERBS_METHOD_QP_DESTROY, UVERBS_ATTR_DESTROY_QP_RESP,
	  shuv_destroy_qp },
	{ UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE, UVERBS_ATTR_CREATE_SRQ_RESP_SRQ_NUM,
	  shuv_create_srq },
	{ UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_DESTROY, UVERBS_ATTR_DESTROY_SRQ_RESP,
	  shuv_destroy_srq },
	{ UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE, UVERBS_ATTR_CREATE_WQ_RESP_WQ_NUM,
	  shuv_create_wq },
	{ UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_DESTROY, UVERBS_ATTR_DESTROY_WQ_RESP,
	  shuv_destroy_wq },
	{ MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_ALLOC, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID,
	  shuv_alloc_uar },
	{ MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_DESTROY, MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE,
	  shuv_free_uar },
	{ MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_OTHER, MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT,
	  shuv_devx_general },
	{ MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_QUERY_EQN, MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN,
	  shuv_devx_query_eqn },
	{ MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_SUBSCRIBE_EVENT,
	  MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_COOKIE, shuv_devx_subscribe },
	{ MLX5_IB_OBJECT_DEVX_ASYNC_EVENT_FD, MLX5_IB_METHOD_DEVX_ASYNC_EVENT_FD_ALLOC,
	  MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_FLAGS, shuv_devx_create_channel },
	{ MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_CREATE,
	  MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_OUT, shuv_devx_create },
	{ MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_MODIFY,
	  MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_OUT, shuv_devx_modify },
	{ MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_QUERY,
	  MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_OUT, shuv_devx_query },
	{ MLX5_IB_OBJECT_DEVX_ASYNC_CMD_FD, MLX5_IB_METHOD_DEVX_ASYNC_CMD_FD_ALLOC,
	  MLX5_IB_ATTR_DEVX_ASYNC_CMD_FD_ALLOC_HANDLE, shuv_devx_create_answers },
	{ MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_ASYNC_QUERY,
	  MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_OUT_LEN, shuv_devx_query_async },
	{ MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_DESTROY,
	  MLX5_IB_ATTR_DEVX_OBJ_DESTROY_HANDLE, NULL, SHUV_DEVX },
	{ MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_REG,
	  MLX5_IB_ATTR_DEVX_UMEM_REG_PGSZ_BITMAP, shuv_reg_umem },
	{ MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_DEREG,
	  MLX5_IB_ATTR_DEVX_UMEM_DEREG_HANDLE, NULL, SHUV_UMEM },
};

static const struct method *
method_of(const struct ib_uverbs_ioctl_hdr *header)
{
	for (size_t i = 0; i < ARRAY_DIM(methods); i++)
		if (methods[i].object == header->object_id && methods[i].id == header->method_id)
			return &methods[i];
	return NULL;
}

static bool
is_known(const struct method *method, unsigned int attribute)
{
	return attribute == UVERBS_ATTR_UHW_IN || attribute == UVERBS_ATTR_UHW_OUT ||
	       (attribute <= method->last_attribute &&
		attribute >= (method->last_attribute & UVERBS_ID_NS_MASK));
}

static bool
cleans_up(const struct method *method)
{
	return method->run == NULL || method->run == shuv_destroy_cq ||
	       method->run == shuv_destroy_qp || method->run == shuv_destroy_srq ||
	       method->run == shuv_destroy_wq || method->run == shuv_free_uar;
}

static void
check_request(struct shuv_call *call, const struct method *method)
{
	/* The removal was announced, and a program that polls the port would fill the log. */
	shuv_require(call, !call->device->is_removed || cleans_up(method), EIO);
	for (unsigned int i = 0; i < call->attribute_count; i++)
		shuv_check(
			call,
			(call->attributes[i].flags & UVERBS_ATTR_F_MANDATORY) == 0 ||
				is_known(method, call->attributes[i].attr_id),
			EPROTONOSUPPORT,
			"method 0x%x of verbs object 0x%x: it does not know the mandatory attribute 0x%x",
			method->id, method->object, call->attributes[i].attr_id);
	if (method->run != shuv_get_context && method->run != invoke_write)
		require_context(call);
}

/* Libraries try these unasked, to learn what the kernel has, so a refusal is no news to the user.
 */
static bool
is_probe(struct shuv_call *call, const struct ib_uverbs_ioctl_hdr *header)
{
	if (header->object_id != UVERBS_OBJECT_MR)
		return header->object_id == UVERBS_OBJECT_DEVICE;
	if (header->method_id == UVERBS_METHOD_REG_DMABUF_MR)
		return (int)shuv_number_or_zero(call, UVERBS_ATTR_REG_DMABUF_MR_FD) < 0;
	return header->method_id == METHOD_REG_MR;
}

/* On Linux's EPROTONOSUPPORT, libibverbs falls back to an older command. */
static int
refuse_method(struct shuv_call *call, const struct ib_uverbs_ioctl_hdr *header)
{
	shuv_check(
		call, is_probe(call, header), EPROTONOSUPPORT,
		"method 0x%x of verbs object 0x%x (see rdma/*_user_ioctl_cmds.h): it has no such verb",
		header->method_id, header->object_id);
	return EPROTONOSUPPORT;
}

static void
destroy(struct shuv_call *call, const struct method *method)
{
	struct shuv_object *object = shuv_object_in(call, method->type, method->last_attribute);

	if (shuv_good(call))
		call->error = shuv_object_destroy(call->context, object);
}

int
shuv_dispatch(struct shuv_context *context, struct ib_uverbs_ioctl_hdr *header)
{
	const struct method *method = method_of(header);
	struct shuv_call call = { .context = context,
				  .device = context->device,
				  .attributes = header->attrs,
				  .attribute_count = header->num_attrs };

	shuv_check(&call,
		   header->length == sizeof(*header) + header->num_attrs * sizeof(header->attrs[0]),
		   EINVAL, "an ioctl whose length of %u bytes does not fit its %u attributes",
		   header->length, header->num_attrs);
	if (!shuv_check(&call, header->driver_id == RDMA_DRIVER_MLX5, EINVAL,
			"an ioctl for driver %u: it is an mlx5 device", header->driver_id))
		return call.error;
	if (method == NULL)
		return refuse_method(&call, header);
	check_request(&call, method);
	if (!shuv_good(&call))
		return call.error;

	if (method->run != NULL)
		method->run(&call);
	else
		destroy(&call, method);
	if (!shuv_good(&call))
		shuv_discard(&call);
	return call.error;
}
