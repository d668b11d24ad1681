/* SPDX-License-Identifier: BSD-3-Clause */

/* The back end for cards: DevX for mailboxes, and verbs for the PD and memory regions. */

#include "backend/devx.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <infiniband/mlx5dv.h>

#include <rte_io.h>

#include "mlx5/log.h"
#include "util/ip.h"

#define PORT 1
#define HOP_LIMIT 64

static_assert(sizeof(void *) == sizeof(uint64_t),
	      "cores share a doorbell, so it must be one store");

struct devx {
	struct ibv_context *context;
	struct ibv_pd *imported_pd;
	struct in6_addr address; /* the GID to use; zeros for any */
};

enum devx_kind {
	DEVX_OBJECT,
	DEVX_PD,
	DEVX_IMPORTED_PD,
	DEVX_UAR,
	DEVX_UMEM,
	DEVX_REGION,
};

struct devx_handle {
	enum devx_kind kind;
	void *object; /* rdma-core's */
	bool write_combining; /* of a UAR */
};

static void *
unwrap(const struct mlx5sig_object *object)
{
	return ((const struct devx_handle *)object->handle)->object;
}

static int
release(enum devx_kind kind, void *object)
{
	switch (kind) {
	case DEVX_OBJECT:
		return -mlx5dv_devx_obj_destroy(object);
	case DEVX_PD:
		return -ibv_dealloc_pd(object);
	case DEVX_IMPORTED_PD:
		break; /* it is the application's */
	case DEVX_UAR:
		mlx5dv_devx_free_uar(object);
		break;
	case DEVX_UMEM:
		return -mlx5dv_devx_umem_dereg(object);
	case DEVX_REGION:
		return -ibv_dereg_mr(object);
	}
	return 0;
}

/* Makes a handle for what an rdma-core call has just returned, or gives its errno. */
static int
wrap(enum devx_kind kind, void *made, struct mlx5sig_object *object)
{
	struct devx_handle *handle;

	if (made == NULL)
		return errno > 0 ? -errno : -EIO;
	handle = malloc(sizeof(*handle));
	if (handle == NULL) {
		release(kind, made);
		return -ENOMEM;
	}
	*handle = (struct devx_handle){ .kind = kind, .object = made };
	object->handle = handle;
	return 0;
}

static int
devx_destroy(void *context __rte_unused, const struct mlx5sig_object *object)
{
	struct devx_handle *handle = object->handle;
	const int ret = release(handle->kind, handle->object);

	free(handle);
	return ret;
}

static int
devx_command(void *context, const struct mlx5sig_mailbox *mailbox)
{
	const struct devx *devx = context;

	return -mlx5dv_devx_general_cmd(devx->context, mailbox->in, mailbox->in_len, mailbox->out,
					mailbox->out_len);
}

static int
devx_create(void *context, const struct mlx5sig_mailbox *mailbox, struct mlx5sig_object *object)
{
	const struct devx *devx = context;

	return wrap(DEVX_OBJECT,
		    mlx5dv_devx_obj_create(devx->context, mailbox->in, mailbox->in_len,
					   mailbox->out, mailbox->out_len),
		    object);
}

static int
devx_modify(void *context __rte_unused, const struct mlx5sig_object *object,
	    const struct mlx5sig_mailbox *mailbox)
{
	return -mlx5dv_devx_obj_modify(unwrap(object), mailbox->in, mailbox->in_len, mailbox->out,
				       mailbox->out_len);
}

static int
devx_query(void *context __rte_unused, const struct mlx5sig_object *object,
	   const struct mlx5sig_mailbox *mailbox)
{
	return -mlx5dv_devx_obj_query(unwrap(object), mailbox->in, mailbox->in_len, mailbox->out,
				      mailbox->out_len);
}

static int
devx_alloc_pd(void *context, struct mlx5sig_object *pd)
{
	const struct devx *devx = context;
	struct mlx5dv_pd details = { 0 };
	int ret = devx->imported_pd != NULL ? wrap(DEVX_IMPORTED_PD, devx->imported_pd, pd) :
					      wrap(DEVX_PD, ibv_alloc_pd(devx->context), pd);

	if (ret == 0)
		ret = -mlx5dv_init_obj(&(struct mlx5dv_obj){ .pd = { unwrap(pd), &details } },
				       MLX5DV_OBJ_PD);
	pd->number = details.pdn;
	return ret;
}

/* A virtual machine may lack write combining, and an old kernel the uncached kind. */
static int
devx_alloc_uar(void *context, bool uncached, struct mlx5sig_object *uar)
{
	const struct devx *devx = context;
	int ret = -EIO;

	for (int attempt = 0; attempt < 2 && ret != 0; attempt++, uncached = !uncached) {
		ret = wrap(DEVX_UAR,
			   mlx5dv_devx_alloc_uar(devx->context, uncached ?
									MLX5DV_UAR_ALLOC_TYPE_NC :
									MLX5DV_UAR_ALLOC_TYPE_BF),
			   uar);
		if (ret == 0) {
			((struct devx_handle *)uar->handle)->write_combining = !uncached;
			uar->number = ((struct mlx5dv_devx_uar *)unwrap(uar))->page_id;
		}
	}
	return ret;
}

static int
devx_query_eqn(void *context, uint32_t *eqn)
{
	const struct devx *devx = context;

	return -mlx5dv_devx_query_eqn(devx->context, 0, eqn);
}

static int
devx_register_umem(void *context, void *addr, size_t len, struct mlx5sig_object *umem)
{
	const struct devx *devx = context;
	struct mlx5dv_devx_umem *made =
		mlx5dv_devx_umem_reg(devx->context, addr, len, IBV_ACCESS_LOCAL_WRITE);

	umem->number = made != NULL ? made->umem_id : 0;
	return wrap(DEVX_UMEM, made, umem);
}

static int
wrap_region(struct ibv_mr *made, struct mlx5sig_object *region)
{
	region->number = made != NULL ? made->lkey : 0;
	return wrap(DEVX_REGION, made, region);
}

static int
devx_register_region(void *context __rte_unused, const struct mlx5sig_object *pd, void *addr,
		     size_t len, unsigned int flags, struct mlx5sig_object *region)
{
	const unsigned int access =
		(flags & MLX5SIG_REGION_WRITABLE ? IBV_ACCESS_LOCAL_WRITE : 0) |
		(flags & MLX5SIG_REGION_RELAXED_ORDERING ? IBV_ACCESS_RELAXED_ORDERING : 0);
	const int ret = wrap_region(ibv_reg_mr(unwrap(pd), addr, len, access), region);
	void *const first = RTE_PTR_ALIGN_FLOOR(addr, (uintptr_t)getpagesize());

	/* After ibv_fork_init(), which DPDK's drivers call, a hole gives madvise()'s ENOMEM. */
	if (ret == -ENOMEM && msync(first, RTE_PTR_DIFF(addr, first) + len, MS_ASYNC) != 0)
		return -EFAULT;
	return ret;
}

static int
devx_alloc_null_key(void *context __rte_unused, const struct mlx5sig_object *pd,
		    struct mlx5sig_object *key)
{
	return wrap_region(ibv_alloc_null_mr(unwrap(pd)), key);
}

enum gid_rank {
	GID_UNUSABLE,
	GID_LINK_LOCAL, /* every port has one, but no router passes it */
	GID_WANTED,
};

static enum gid_rank
rank_gid(const struct devx *devx, const struct ibv_gid_entry *entry)
{
	struct in6_addr gid;

	memcpy(&gid, entry->gid.raw, sizeof(gid));
	if (entry->gid_type != IBV_GID_TYPE_ROCE_V2)
		return GID_UNUSABLE;
	if (!IN6_IS_ADDR_UNSPECIFIED(&devx->address))
		return IN6_ARE_ADDR_EQUAL(&gid, &devx->address) ? GID_WANTED : GID_UNUSABLE;
	return IN6_IS_ADDR_LINKLOCAL(&gid) ? GID_LINK_LOCAL : GID_WANTED;
}

/* The table follows the interface's addresses, so it is read each time. */
static int
devx_query_port(void *context, struct mlx5sig_port *port)
{
	const struct devx *devx = context;
	enum gid_rank best = GID_UNUSABLE;
	struct ibv_port_attr attributes;
	const int error = ibv_query_port(devx->context, PORT, &attributes);

	if (error != 0)
		return -error;
	for (int i = 0; i < attributes.gid_tbl_len && i <= UINT8_MAX && best != GID_WANTED; i++) {
		struct ibv_gid_entry entry;

		/* An empty slot is an error. */
		if (ibv_query_gid_ex(devx->context, PORT, i, &entry, 0) != 0 ||
		    rank_gid(devx, &entry) <= best)
			continue;
		best = rank_gid(devx, &entry);
		*port = (struct mlx5sig_port){ .gid_index = i, .mtu = attributes.active_mtu };
		memcpy(port->gid, entry.gid.raw, sizeof(port->gid));
	}
	return best != GID_UNUSABLE ? 0 : -ENETDOWN;
}

/* Linux looks up the route and the neighbour when it makes an address handle. */
static int
devx_resolve(void *context __rte_unused, const struct mlx5sig_object *pd,
	     const struct mlx5sig_port *port, const uint8_t gid[MLX5SIG_GID_SIZE],
	     uint8_t mac[MLX5SIG_MAC_SIZE])
{
	struct ibv_ah_attr route = {
		.grh = { .sgid_index = port->gid_index, .hop_limit = HOP_LIMIT },
		.is_global = 1,
		.port_num = PORT,
	};
	struct mlx5dv_ah details = { 0 };
	struct ibv_ah *handle;
	int ret;

	if (!mlx5sig_ip_can_pair(port->gid, gid))
		return -EHOSTUNREACH;
	memcpy(route.grh.dgid.raw, gid, MLX5SIG_GID_SIZE);
	handle = ibv_create_ah(unwrap(pd), &route);
	if (handle == NULL)
		return errno == ENOMEM ? -ENOMEM : -EHOSTUNREACH;
	ret = -mlx5dv_init_obj(&(struct mlx5dv_obj){ .ah = { handle, &details } }, MLX5DV_OBJ_AH);
	if (ret == 0)
		memcpy(mac, details.av->rmac, MLX5SIG_MAC_SIZE);
	ibv_destroy_ah(handle);
	return ret;
}

/*
 * rte_wmb() is sfence on x86 and a barrier for the outer shareable domain on Arm. The cheaper
 * rte_io_wmb() would not do on x86: it leaves write-combining stores unordered.
 */
static void
devx_doorbell(void *context __rte_unused, const struct mlx5sig_object *uar, uint64_t value)
{
	const struct devx_handle *handle = uar->handle;
	const struct mlx5dv_devx_uar *page = handle->object;

	/* The record before the doorbell: the card reads it when the doorbell arrives. */
	rte_wmb();
	rte_write64_relaxed(value, page->reg_addr);
	/* Out of the CPU's buffer, where it could wait, or be merged with the next one. */
	if (handle->write_combining)
		rte_wmb();
}

static void
devx_close(void *context)
{
	struct devx *devx = context;

	if (devx->imported_pd != NULL)
		ibv_unimport_pd(devx->imported_pd);
	if (devx->context != NULL)
		ibv_close_device(devx->context);
	free(devx);
}

static const struct mlx5sig_backend devx_backend = {
	.close = devx_close,
	.command = devx_command,
	.create = devx_create,
	.modify = devx_modify,
	.query = devx_query,
	.destroy = devx_destroy,
	.alloc_pd = devx_alloc_pd,
	.alloc_uar = devx_alloc_uar,
	.query_eqn = devx_query_eqn,
	.register_umem = devx_register_umem,
	.register_region = devx_register_region,
	.alloc_null_key = devx_alloc_null_key,
	.query_port = devx_query_port,
	.resolve = devx_resolve,
	.doorbell = devx_doorbell,
};

static int
check_address(struct devx *devx, const char *device_name)
{
	char text[INET6_ADDRSTRLEN];
	struct mlx5sig_port port;

	if (IN6_IS_ADDR_UNSPECIFIED(&devx->address) || devx_query_port(devx, &port) == 0)
		return 0;
	return MLX5SIG_FAIL(
		EADDRNOTAVAIL,
		"%s: device argument addr=%s: the card has no such RoCEv2 GID; 'ibv_devinfo -v' lists those it has",
		device_name, mlx5sig_ip_format(&devx->address, text));
}

int
mlx5sig_devx_open(const struct mlx5sig_card *card, const char *device_name,
		  const struct mlx5sig_backend **backend, void **context)
{
	struct devx *devx = calloc(1, sizeof(*devx));
	int ret;

	if (devx == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: out of memory", device_name);
	*backend = &devx_backend;
	*context = devx;
	devx->address = card->address;
	ret = mlx5sig_card_open(card, device_name, &devx->context);
	if (ret == 0)
		ret = check_address(devx, device_name);
	if (ret != 0 || !card->has_pd_handle)
		return ret;
	devx->imported_pd = ibv_import_pd(devx->context, card->pd_handle);
	if (devx->imported_pd == NULL)
		return MLX5SIG_FAIL(
			EINVAL,
			"%s: cannot import pd_handle=%u: %s; give the handle of a PD of cmd_fd=%u",
			device_name, card->pd_handle, strerror(errno), card->cmd_fd);
	return 0;
}
