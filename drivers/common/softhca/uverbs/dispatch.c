/* SPDX-License-Identifier: BSD-3-Clause */

/* From an ioctl to its handler. The older commands arrive inside the method INVOKE_WRITE. */

#include "device.h"
#include "methods.h"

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
};

static void
invoke_write(struct shuv_call *call)
{
	const uint64_t id = shuv_number(call, UVERBS_ATTR_WRITE_CMD);

	/* This answer to an empty command is how rdma-core learns that it need not call write(). */
	shuv_require(call, shuv_has(call, UVERBS_ATTR_CORE_IN), ENOSPC);
	if (!shuv_require(call, call->context->uid != 0, EINVAL))
		return;
	for (size_t i = 0; i < SHUV_DIM(commands); i++) {
		if (commands[i].id == id) {
			commands[i].run(call);
			return;
		}
	}
	call->error = EOPNOTSUPP;
}

static const struct method methods[] = {
	{ UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE, UVERBS_ATTR_WRITE_CMD, invoke_write },
	{ UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT,
	  shuv_get_context },
	{ UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT, UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT,
	  shuv_query_context },
	{ UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT, UVERBS_ATTR_QUERY_PORT_RESP,
	  shuv_query_port },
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
	{ MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_ALLOC, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID,
	  shuv_alloc_uar },
	{ MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_DESTROY, MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE,
	  NULL, SHUV_UAR },
	{ MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_OTHER, MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT,
	  shuv_devx_general },
	{ MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_QUERY_EQN, MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN,
	  shuv_devx_query_eqn },
	{ MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_CREATE,
	  MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_OUT, shuv_devx_create },
	{ MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_MODIFY,
	  MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_OUT, shuv_devx_modify },
	{ MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_QUERY,
	  MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_OUT, shuv_devx_query },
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
	for (size_t i = 0; i < SHUV_DIM(methods); i++)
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

static void
check_request(struct shuv_call *call, const struct method *method)
{
	for (unsigned int i = 0; i < call->attribute_count; i++)
		shuv_require(call,
			     (call->attributes[i].flags & UVERBS_ATTR_F_MANDATORY) == 0 ||
				     is_known(method, call->attributes[i].attr_id),
			     EOPNOTSUPP);
	shuv_require(call,
		     call->context->uid != 0 || method->run == shuv_get_context ||
			     method->run == invoke_write,
		     EINVAL);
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

	if (header->length != sizeof(*header) + header->num_attrs * sizeof(header->attrs[0]) ||
	    header->driver_id != RDMA_DRIVER_MLX5)
		return -EINVAL;
	if (method == NULL)
		return -EOPNOTSUPP;
	check_request(&call, method);
	if (!shuv_good(&call))
		return -call.error;

	if (method->run != NULL)
		method->run(&call);
	else
		destroy(&call, method);
	if (!shuv_good(&call) && call.created != NULL)
		shuv_object_destroy(context, call.created);
	return -call.error;
}
