/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Tells the adapter when the program polls, posts or arms, so that the calling thread can do the
 * work. Those verbs are inline calls through pointers in the context, CQ or QP. So this file wraps
 * the functions that fill the pointers in, and puts its own in between. Whatever it does not reach
 * is served by the adapter's thread.
 */

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

#include <infiniband/mlx5dv.h>

#include "uverbs/device.h"
#include "uverbs/preload/preload.h"

#define VERBS "/libibverbs"
#define MLX5 "/libmlx5"

/* The provider's functions that ours stand in front of. It has several forms of start_poll. */
static struct {
	_Atomic(void *) poll_cq, req_notify_cq, post_send, create_cq_ex, wr_complete, start_poll[4];
} provider;

#define PROVIDER(member, like) ((__typeof__(&(like)))atomic_load(&provider.member))

/* Puts ours in the pointer's place, unless ours stands in front of another function already. */
#define INTERPOSE(pointer, original, ours) \
	({ \
		void *known_ = NULL; \
		if ((pointer) != NULL && (pointer) != (ours) && \
		    (atomic_compare_exchange_strong(&(original), &known_, (void *)(pointer)) || \
		     known_ == (void *)(pointer))) \
			(pointer) = (ours); \
		(pointer) == (ours); \
	})

static int
match_library(struct dl_phdr_info *library, size_t size __attribute__((unused)), void *argument)
{
	const char **name = argument;

	if (strstr(library->dlpi_name, *name) == NULL)
		return 0;
	*name = library->dlpi_name;
	return 1;
}

/* RTLD_NEXT misses a library that a plug-in has brought with it, as Python's modules do. */
static void *
find_hidden(const char *library, const char *name)
{
	void *function = shuv_find_newest(name), *handle;

	if (function == NULL && dl_iterate_phdr(match_library, &library) != 0 &&
	    (handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD)) != NULL) {
		function = dlsym(handle, name);
		dlclose(handle);
	}
	if (function == NULL)
		errno = ENOSYS;
	return function;
}

/* Not remembered, since the library may be unloaded. */
#define HIDDEN(library, function) ((__typeof__(&(function)))find_hidden(library, #function))

/*
 * The CQ is polled again whatever this finds, as the thread may have lost its CPU meanwhile. On a
 * card, "empty" is never that old: libfabric would see a disconnect first, and drop the last CQEs.
 */
static void
work_for_poll(void)
{
	struct softhca *hca = shuv_running_adapter();

	if (hca != NULL)
		softhca_on_empty_poll(hca);
}

static int
poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *completions)
{
	const int count = PROVIDER(poll_cq, poll_cq)(cq, most, completions);

	if (count != 0)
		return count;
	work_for_poll();
	return PROVIDER(poll_cq, poll_cq)(cq, most, completions);
}

static int
start_poll(int (*start)(struct ibv_cq_ex *, struct ibv_poll_cq_attr *), struct ibv_cq_ex *cq,
	   struct ibv_poll_cq_attr *attributes)
{
	const int error = start(cq, attributes);

	if (error != ENOENT)
		return error;
	work_for_poll();
	return start(cq, attributes);
}

#define START_POLL(form) \
	static int start_poll_##form(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attributes) \
	{ \
		return start_poll(atomic_load(&provider.start_poll[form]), cq, attributes); \
	}

START_POLL(0)
START_POLL(1)
START_POLL(2)
START_POLL(3)

static int
req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	static atomic_bool has_armed_for_all;
	struct softhca *hca = shuv_running_adapter();
	int error;

	if (hca != NULL && solicited_only && atomic_exchange(&has_armed_for_all, false))
		softhca_take_armings(hca);
	error = PROVIDER(req_notify_cq, req_notify_cq)(cq, solicited_only);
	if (!solicited_only)
		atomic_store(&has_armed_for_all, true);
	if (hca != NULL)
		softhca_on_arm(hca);
	return error;
}

static int
post_send(struct ibv_qp *qp, struct ibv_send_wr *requests, struct ibv_send_wr **bad)
{
	struct softhca *hca = shuv_running_adapter();
	int error;

	if (hca != NULL)
		softhca_before_post(hca, qp);
	error = PROVIDER(post_send, post_send)(qp, requests, bad);
	if (hca != NULL)
		softhca_after_post(hca, qp);
	return error;
}

static int
wr_complete(struct ibv_qp_ex *qp)
{
	struct softhca *hca = shuv_running_adapter();
	int error;

	if (hca != NULL)
		softhca_before_post(hca, &qp->qp_base);
	error = PROVIDER(wr_complete, wr_complete)(qp);
	if (hca != NULL)
		softhca_after_post(hca, &qp->qp_base);
	return error;
}

static struct ibv_cq_ex *
adopt_cq(struct ibv_cq_ex *cq)
{
	static __typeof__(cq->start_poll)
		const forms[ARRAY_DIM(provider.start_poll)] = { start_poll_0, start_poll_1,
								start_poll_2, start_poll_3 };

	for (size_t i = 0; cq != NULL && i < ARRAY_DIM(forms); i++)
		if (INTERPOSE(cq->start_poll, provider.start_poll[i], forms[i]))
			break;
	return cq;
}

static struct ibv_cq_ex *
create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attributes)
{
	return adopt_cq(PROVIDER(create_cq_ex, create_cq_ex)(context, attributes));
}

static struct ibv_context *
adopt_context(struct ibv_context *context)
{
	struct verbs_context *extended = context != NULL ? verbs_get_ctx(context) : NULL;

	if (extended != NULL) {
		INTERPOSE(context->ops.poll_cq, provider.poll_cq, poll_cq);
		INTERPOSE(context->ops.req_notify_cq, provider.req_notify_cq, req_notify_cq);
		INTERPOSE(context->ops.post_send, provider.post_send, post_send);
		INTERPOSE(extended->create_cq_ex, provider.create_cq_ex, create_cq_ex);
	}
	return context;
}

struct ibv_context *
ibv_open_device(struct ibv_device *device)
{
	__typeof__(&ibv_open_device) next = HIDDEN(VERBS, ibv_open_device);

	return next != NULL ? adopt_context(next(device)) : NULL;
}

struct ibv_context *
ibv_import_device(int cmd_fd)
{
	__typeof__(&ibv_import_device) next = HIDDEN(VERBS, ibv_import_device);

	return next != NULL ? adopt_context(next(cmd_fd)) : NULL;
}

struct ibv_context *
mlx5dv_open_device(struct ibv_device *device, struct mlx5dv_context_attr *attr)
{
	__typeof__(&mlx5dv_open_device) next = HIDDEN(MLX5, mlx5dv_open_device);

	return next != NULL ? adopt_context(next(device, attr)) : NULL;
}

struct ibv_cq_ex *
mlx5dv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *cq_attr,
		 struct mlx5dv_cq_init_attr *mlx5_cq_attr)
{
	__typeof__(&mlx5dv_create_cq) next = HIDDEN(MLX5, mlx5dv_create_cq);

	return next != NULL ? adopt_cq(next(context, cq_attr, mlx5_cq_attr)) : NULL;
}

/* libmlx5 sets wr_complete anew when a QP becomes ready to send. */
int
ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	__typeof__(&ibv_modify_qp) next = HIDDEN(VERBS, ibv_modify_qp);
	const int error = next != NULL ? next(qp, attr, attr_mask) : ENOSYS;

	if (error == 0 && (attr_mask & IBV_QP_STATE) != 0 && attr->qp_state == IBV_QPS_RTS) {
		__typeof__(&ibv_qp_to_qp_ex) extend = HIDDEN(VERBS, ibv_qp_to_qp_ex);
		struct ibv_qp_ex *extended = extend != NULL ? extend(qp) : NULL;

		if (extended != NULL)
			INTERPOSE(extended->wr_complete, provider.wr_complete, wr_complete);
	}
	return error;
}
