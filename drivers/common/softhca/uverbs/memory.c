/* SPDX-License-Identifier: BSD-3-Clause */

/* Protection domains, memory regions and windows, UMEMs and UARs. */

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include <infiniband/verbs.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "uverbs/device.h"
#include "uverbs/methods.h"

#define NEEDS_LOCAL_WRITE (IB_UVERBS_ACCESS_REMOTE_WRITE | IB_UVERBS_ACCESS_REMOTE_ATOMIC)
#define WRITES (IB_UVERBS_ACCESS_LOCAL_WRITE | IB_UVERBS_ACCESS_MW_BIND)
#define KNOWN_ACCESS (((IB_UVERBS_ACCESS_HUGETLB << 1) - 1) | IB_UVERBS_ACCESS_OPTIONAL_RANGE)
#define MAX_FREED_KEYS 4096

/*
 * Linux gives a new region the key that was freed last, and SPDK goes on using a key across that.
 * Here a key comes back only for the same range and rights, so a stale one reaches nothing new.
 */
struct freed_key {
	TAILQ_ENTRY(freed_key) link;
	uint32_t index;
	struct ib_uverbs_reg_mr request; /* it ends in a flexible array */
};

struct pd {
	struct shuv_object object;
	TAILQ_HEAD(freed_keys, freed_key) freed; /* the newest first */
	unsigned int freed_count;
};

struct region {
	struct shuv_object object;
	struct ib_uverbs_reg_mr request;
};

struct uar {
	struct shuv_object object;
	unsigned int page;
};

static void
forget_key(struct pd *pd, struct freed_key *key)
{
	TAILQ_REMOVE(&pd->freed, key, link);
	pd->freed_count--;
	free(key);
}

static void
remember_key(struct shuv_context *context, struct shuv_object *object)
{
	const struct region *region = (struct region *)object;
	/* A context that is closing may have let the PD go first. */
	struct pd *pd = (struct pd *)context->slots[region->request.pd_handle].object;
	struct freed_key *key;

	if (pd == NULL || context->device->soft_caps.strict)
		return;
	key = malloc(sizeof(*key));
	if (key == NULL)
		return;
	*key = (struct freed_key){ .request = region->request, .index = object->number };
	TAILQ_INSERT_HEAD(&pd->freed, key, link);
	if (++pd->freed_count > MAX_FREED_KEYS)
		forget_key(pd, TAILQ_LAST(&pd->freed, freed_keys));
}

static bool
is_same_region(const struct ib_uverbs_reg_mr *one, const struct ib_uverbs_reg_mr *other)
{
	return one->start == other->start && one->length == other->length &&
	       one->hca_va == other->hca_va &&
	       ((one->access_flags ^ other->access_flags) & ~IB_UVERBS_ACCESS_OPTIONAL_RANGE) == 0;
}

/* The mkey index that such a region had, or 0. */
static uint32_t
take_freed_key(struct pd *pd, const struct ib_uverbs_reg_mr *request)
{
	for (struct freed_key *key = TAILQ_FIRST(&pd->freed); key != NULL;
	     key = TAILQ_NEXT(key, link)) {
		const uint32_t index = key->index;

		if (is_same_region(&key->request, request)) {
			forget_key(pd, key);
			return index;
		}
	}
	return 0;
}

static void
release_pd(struct shuv_context *context UNUSED, struct shuv_object *object)
{
	const struct pd *pd = (struct pd *)object;

	for (struct freed_key *key = TAILQ_FIRST(&pd->freed), *next; key != NULL; key = next) {
		next = TAILQ_NEXT(key, link);
		free(key);
	}
}

void
shuv_alloc_pd(struct shuv_call *call)
{
	struct pd *pd = shuv_object_new(call, SHUV_PD, sizeof(*pd));

	if (pd == NULL)
		return;
	TAILQ_INIT(&pd->freed);
	pd->object.release = release_pd;
	shuv_make_number(call, PRM_CMD_ALLOC_PD);
	SHUV_WRITE(call, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_alloc_pd_resp, pd->object.handle);
	SHUV_WRITE(call, UVERBS_ATTR_UHW_OUT, struct mlx5_ib_alloc_pd_resp, pd->object.number);
}

void
shuv_query_pd(struct shuv_call *call)
{
	const struct shuv_object *pd = shuv_object_in(call, SHUV_PD, MLX5_IB_ATTR_QUERY_PD_HANDLE);

	if (pd != NULL)
		shuv_write_u32(call, MLX5_IB_ATTR_QUERY_PD_RESP_PDN, pd->number);
}

static void
check_access(struct shuv_call *call, uint64_t access)
{
	shuv_check(call, (access & ~KNOWN_ACCESS) == 0, EINVAL,
		   "memory with the access flags 0x%" PRIx64 ": leave out 0x%" PRIx64, access,
		   access & ~KNOWN_ACCESS);
	shuv_check(call,
		   (access & NEEDS_LOCAL_WRITE) == 0 ||
			   (access & IB_UVERBS_ACCESS_LOCAL_WRITE) != 0,
		   EINVAL,
		   "memory with the access flags 0x%" PRIx64
		   ": remote writes and atomics need IBV_ACCESS_LOCAL_WRITE too",
		   access);
	shuv_check(call, (access & IB_UVERBS_ACCESS_ON_DEMAND) == 0, EOPNOTSUPP,
		   "memory with IBV_ACCESS_ON_DEMAND: it has no on-demand paging; leave that out");
}

static uint32_t
key_of(const struct shuv_object *object)
{
	return object->number << PRM_KEY_TAG_BITS;
}

/* If the adapter requires relaxed ordering, it is set even unasked, except with strict=1. */
static bool
is_relaxed(const struct shuv_device *device, uint32_t access)
{
	return (access & IB_UVERBS_ACCESS_RELAXED_ORDERING) != 0 ||
	       (device->caps.mkey_needs_relaxed_ordering && !device->soft_caps.strict);
}

/* The new region takes over the handle and keys of old, if given. NULL on failure. */
static struct region *
make_region(struct shuv_call *call, const struct ib_uverbs_reg_mr *request, struct shuv_object *old)
{
	const uint32_t access = request->access_flags;
	uint8_t in[PRM_MAILBOX_SIZE];
	struct region *region;
	struct pd *pd;
	uint32_t umem;

	shuv_check(call, (request->start - request->hca_va) % sysconf(_SC_PAGESIZE) == 0, EINVAL,
		   "a region at 0x%" PRIx64 " with the IOVA 0x%" PRIx64
		   ": give both the same offset in their page",
		   (uint64_t)request->start, (uint64_t)request->hca_va);
	check_access(call, access);
	pd = shuv_object_find(call, SHUV_PD, request->pd_handle);
	region = shuv_object_new(call, SHUV_MR, sizeof(*region));
	if (region == NULL)
		return NULL;
	shuv_object_needs(call, &pd->object);
	region->request = *request;
	umem = shuv_make_umem(call, request->start, request->length, (access & WRITES) != 0);
	prm_store_region(
		in, umem,
		(struct prm_mkc){ .atomic = (access & IB_UVERBS_ACCESS_REMOTE_ATOMIC) != 0,
				  .remote_write = (access & IB_UVERBS_ACCESS_REMOTE_WRITE) != 0,
				  .remote_read = (access & IB_UVERBS_ACCESS_REMOTE_READ) != 0,
				  .local_write = (access & IB_UVERBS_ACCESS_LOCAL_WRITE) != 0,
				  .relaxed_ordering_write = is_relaxed(call->device, access),
				  .pd = pd->object.number,
				  .start_address = request->hca_va,
				  .length = request->length });
	PRM_SET(prm_soft_mkey, in, takes_windows, (access & IB_UVERBS_ACCESS_MW_BIND) != 0);
	if (old != NULL && shuv_good(call)) {
		call->error = shuv_object_undo(call->context, old);
		PRM_SET(prm_soft_mkey, in, index, old->number);
	} else if (shuv_good(call)) {
		PRM_SET(prm_soft_mkey, in, index, take_freed_key(pd, request));
	}
	shuv_make(call, in, sizeof(in));
	if (!shuv_good(call))
		return NULL;
	region->object.release = remember_key;
	return region;
}

void
shuv_reg_mr(struct shuv_call *call)
{
	struct ib_uverbs_reg_mr request;
	const struct region *region;

	SHUV_READ(call, UVERBS_ATTR_CORE_IN, request);
	region = make_region(call, &request, NULL);
	if (region != NULL)
		SHUV_WRITE(call, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_reg_mr_resp,
			   .mr_handle = region->object.handle, .lkey = key_of(&region->object),
			   .rkey = key_of(&region->object));
}

static struct ib_uverbs_reg_mr
changed(struct ib_uverbs_reg_mr request, const struct ib_uverbs_rereg_mr *change)
{
	if (change->flags & IBV_REREG_MR_CHANGE_TRANSLATION) {
		request.start = change->start;
		request.length = change->length;
		request.hca_va = change->hca_va;
	}
	if (change->flags & IBV_REREG_MR_CHANGE_PD)
		request.pd_handle = change->pd_handle;
	if (change->flags & IBV_REREG_MR_CHANGE_ACCESS)
		request.access_flags = change->access_flags;
	return request;
}

/* A new mkey takes over the handle and the keys. */
void
shuv_rereg_mr(struct shuv_call *call)
{
	struct ib_uverbs_rereg_mr change;
	struct ib_uverbs_reg_mr request;
	struct region *old, *new, spent;

	SHUV_READ(call, UVERBS_ATTR_CORE_IN, change);
	shuv_check(call, change.flags != 0, EINVAL,
		   "ibv_rereg_mr with no flags: name what is to change");
	shuv_check(call, (change.flags & ~IBV_REREG_MR_FLAGS_SUPPORTED) == 0, EOPNOTSUPP,
		   "ibv_rereg_mr with the flags 0x%x: it changes the range, the PD and the access",
		   change.flags);
	old = shuv_object_find(call, SHUV_MR, change.mr_handle);
	if (old == NULL)
		return;
	request = changed(old->request, &change);
	new = make_region(call, &request, &old->object);
	if (new == NULL)
		return;
	SHUV_WRITE(call, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_rereg_mr_resp,
		   .lkey = key_of(&new->object), .rkey = key_of(&new->object));
	spent = *old;
	spent.object.release = NULL; /* its key is not freed */
	spent.object.handle = new->object.handle;
	new->object.handle = old->object.handle;
	*old = *new;
	*new = spent;
	shuv_discard(call);
}

/* A memory window is a free indirect mkey, which the program binds with a UMR. */
void
shuv_alloc_mw(struct shuv_call *call)
{
	uint8_t in[PRM_MAILBOX_SIZE];
	struct ib_uverbs_alloc_mw request;
	struct shuv_object *pd, *window;

	SHUV_READ(call, UVERBS_ATTR_CORE_IN, request);
	shuv_check(call, request.mw_type == IBV_MW_TYPE_1 || request.mw_type == IBV_MW_TYPE_2,
		   EINVAL, "a memory window of type %u: give 1 or 2", request.mw_type);
	pd = shuv_object_find(call, SHUV_PD, request.pd_handle);
	window = shuv_object_new(call, SHUV_MW, sizeof(*window));
	if (window == NULL)
		return;
	shuv_object_needs(call, pd);
	PRM_STORE(prm_create_mkey, in, .opcode = PRM_CMD_CREATE_MKEY);
	PRM_SET(prm_soft_mkey, in, is_window, 1);
	PRM_STORE(prm_mkc, in + PRM_HEADER_SIZE, .free = 1,
		  .relaxed_ordering_write = call->device->caps.mkey_needs_relaxed_ordering,
		  .umr_enable = 1, .local_read = 1, .access_mode = PRM_ACCESS_MODE_KLM,
		  .qpn = PRM_ANY_QP, .remote_invalidate = request.mw_type == IBV_MW_TYPE_2,
		  .pd = pd->number, .translation_octowords = PRM_ENTRY_ALIGN);
	shuv_make(call, in, sizeof(in));
	SHUV_WRITE(call, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_alloc_mw_resp,
		   .mw_handle = window->handle, .rkey = key_of(window));
}

/* For ibv_import_mr(). */
void
shuv_query_mr(struct shuv_call *call)
{
	const struct region *region = shuv_object_in(call, SHUV_MR, UVERBS_ATTR_QUERY_MR_HANDLE);

	if (region == NULL)
		return;
	shuv_write_u32(call, UVERBS_ATTR_QUERY_MR_RESP_LKEY, key_of(&region->object));
	shuv_write_u32(call, UVERBS_ATTR_QUERY_MR_RESP_RKEY, key_of(&region->object));
	SHUV_WRITE(call, UVERBS_ATTR_QUERY_MR_RESP_LENGTH, uint64_t, region->request.length);
}

void
shuv_reg_umem(struct shuv_call *call)
{
	const uint64_t address = shuv_number(call, MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR);
	const uint64_t length = shuv_number(call, MLX5_IB_ATTR_DEVX_UMEM_REG_LEN);
	const uint64_t access = shuv_number(call, MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS);
	uint64_t page_sizes = UINT64_MAX;
	const struct shuv_object *umem;

	shuv_check(call, call->context->has_devx, EINVAL,
		   "a UMEM in a context without DevX: open it with MLX5DV_CONTEXT_FLAGS_DEVX");
	check_access(call, access);
	if (shuv_has(call, MLX5_IB_ATTR_DEVX_UMEM_REG_PGSZ_BITMAP))
		page_sizes = shuv_number(call, MLX5_IB_ATTR_DEVX_UMEM_REG_PGSZ_BITMAP);
	shuv_check(call, page_sizes >> PRM_LOG_ADAPTER_PAGE != 0, EINVAL,
		   "a UMEM with the page sizes 0x%" PRIx64 ": allow 4 KiB or more", page_sizes);
	umem = shuv_object_new(call, SHUV_UMEM, sizeof(*umem));
	if (umem == NULL)
		return;
	shuv_make_umem_of(
		call, (struct prm_create_umem){ .any_page_size = call->device->soft_caps.strict &&
								 page_sizes >> 63 != 0,
						.writable = (access & WRITES) != 0,
						.address = address,
						.length = length });
	shuv_write_u32(call, MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID, umem->number);
	shuv_write_handle(call, MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE, umem->handle);
}

static void
release_uar(struct shuv_context *context, struct shuv_object *object)
{
	context->uar_taken[((struct uar *)object)->page] = false;
}

void
shuv_alloc_uar(struct shuv_call *call)
{
	const uint64_t type = shuv_number(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE);
	const size_t page_size = sysconf(_SC_PAGESIZE);
	struct shuv_context *context = call->context;
	uint8_t in[prm_alloc_uar_size];
	unsigned int page = 0;
	struct uar *uar;

	while (page < SHUV_MAX_UARS && context->uar_taken[page])
		page++;
	shuv_check(call, type <= MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC, EOPNOTSUPP,
		   "a UAR of type %" PRIu64 ": give MLX5DV_UAR_ALLOC_TYPE_BF or _NC", type);
	shuv_check(call, page < SHUV_MAX_UARS, ENOMEM, "another UAR: a context has %u; free one",
		   SHUV_MAX_UARS);
	uar = shuv_object_new(call, SHUV_UAR, sizeof(*uar));
	if (uar == NULL)
		return;
	context->uar_taken[page] = true;
	uar->page = page;
	uar->object.release = release_uar;
	memset(context->pages + page * page_size, 0, page_size);
	PRM_STORE(prm_alloc_uar, in, .opcode = PRM_CMD_ALLOC_UAR,
		  .address = (uintptr_t)context->pages + page * page_size);
	shuv_make(call, in, sizeof(in));
	SHUV_WRITE(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, uint64_t, page * page_size);
	shuv_write_u32(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, page_size);
	shuv_write_u32(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, uar->object.number);
	shuv_write_handle(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE, uar->object.handle);
}

/* The library frees its UARs first when it closes with queues alive. Those are freed with the file.
 */
void
shuv_free_uar(struct shuv_call *call)
{
	struct shuv_object *uar =
		shuv_object_in(call, SHUV_UAR, MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE);

	if (uar != NULL)
		shuv_object_try_destroy(call->context, uar);
}
