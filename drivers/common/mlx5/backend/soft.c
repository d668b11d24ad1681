/* SPDX-License-Identifier: BSD-3-Clause */

/* The back end for softhca. It also builds the commands that Linux would send to a card. */

#include "backend/soft.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_lcore.h>

#include "prm/prm_kernel.h"
#include "softhca/softhca.h"
#include "util/ip.h"

/* The commands that undo an object, in order. A region takes two, and the null key none. */
struct soft_handle {
	unsigned int count;
	uint8_t undo[2][PRM_HEADER_SIZE];
};

/* An adapter that has a socket. */
struct bound_adapter {
	LIST_ENTRY(bound_adapter) link;
	struct softhca *hca;
};

static LIST_HEAD(, bound_adapter) bound_adapters = LIST_HEAD_INITIALIZER(bound_adapters);
/* Held while a socket is opened or closed, so that fork() sees none that the list lacks. */
static pthread_mutex_t bound_lock = PTHREAD_MUTEX_INITIALIZER;

/* Silences a failure to pin pages, as Linux does: the caller may retry with fewer. */
static _Thread_local bool is_pinning;

static int
soft_command(void *hca, const struct mlx5sig_mailbox *mailbox)
{
	return softhca_command(hca, mailbox->in, mailbox->in_len, mailbox->out, mailbox->out_len) ==
			       PRM_STATUS_OK ?
		       0 :
		       -EREMOTEIO;
}

static int
soft_object_command(void *hca, const struct mlx5sig_object *object __rte_unused,
		    const struct mlx5sig_mailbox *mailbox)
{
	return soft_command(hca, mailbox);
}

static int
soft_create(void *hca, const struct mlx5sig_mailbox *mailbox, struct mlx5sig_object *object)
{
	struct soft_handle *handle = calloc(1, sizeof(*handle));
	int ret = handle == NULL ? -ENOMEM : soft_command(hca, mailbox);

	if (ret != 0) {
		free(handle);
		return ret;
	}
	object->handle = handle;
	object->number = prm_store_undo(handle->undo[handle->count++], mailbox->in, mailbox->out);
	return 0;
}

static int
soft_destroy(void *hca, const struct mlx5sig_object *object)
{
	struct soft_handle *handle = object->handle;
	uint8_t out[PRM_HEADER_SIZE];
	int ret = 0;

	for (unsigned int i = 0; i < handle->count && ret == 0; i++)
		ret = soft_command(hca, &(struct mlx5sig_mailbox){ handle->undo[i], PRM_HEADER_SIZE,
								   out, sizeof(out) });
	free(handle);
	return ret;
}

/* A verbs call has no mailbox to show: its status becomes an errno. */
static int
create_quietly(void *hca, const void *in, size_t in_len, struct mlx5sig_object *object)
{
	uint8_t out[PRM_HEADER_SIZE];
	const int ret =
		soft_create(hca, &(struct mlx5sig_mailbox){ in, in_len, out, sizeof(out) }, object);

	if (ret != -EREMOTEIO)
		return ret;
	switch (PRM_GET(prm_out, out, status)) {
	case PRM_STATUS_NO_RESOURCES:
		return -ENOMEM;
	case PRM_STATUS_BAD_PARAMETER:
		return -EFAULT; /* the only parameter that comes from outside is an address */
	default:
		return -EIO;
	}
}

static int
allocate(void *hca, enum prm_command opcode, struct mlx5sig_object *object)
{
	uint8_t in[PRM_HEADER_SIZE];

	PRM_STORE(prm_in, in, .opcode = opcode);
	return create_quietly(hca, in, sizeof(in), object);
}

static int
soft_alloc_pd(void *hca, struct mlx5sig_object *pd)
{
	return allocate(hca, PRM_CMD_ALLOC_PD, pd);
}

static int
soft_alloc_uar(void *hca, bool uncached __rte_unused, struct mlx5sig_object *uar)
{
	return allocate(hca, PRM_CMD_ALLOC_UAR, uar);
}

static int
soft_query_eqn(void *hca __rte_unused, uint32_t *eqn)
{
	*eqn = 0; /* softhca's one event queue */
	return 0;
}

static int
create_umem(void *hca, void *addr, size_t len, bool writable, struct mlx5sig_object *umem)
{
	uint8_t in[prm_create_umem_size];
	int ret;

	PRM_STORE(prm_create_umem, in, .opcode = PRM_CMD_CREATE_UMEM, .any_page_size = 1,
		  .writable = writable, .address = (uintptr_t)addr, .length = len);
	is_pinning = true;
	ret = create_quietly(hca, in, sizeof(in), umem);
	is_pinning = false;
	return ret;
}

static int
soft_register_umem(void *hca, void *addr, size_t len, struct mlx5sig_object *umem)
{
	return create_umem(hca, addr, len, true, umem);
}

static int
soft_register_region(void *hca, const struct mlx5sig_object *pd, void *addr, size_t len,
		     unsigned int flags, struct mlx5sig_object *region)
{
	const bool writable = flags & MLX5SIG_REGION_WRITABLE;
	uint8_t in[PRM_MAILBOX_SIZE];
	struct soft_handle *handle;
	struct mlx5sig_object umem;
	int ret = create_umem(hca, addr, len, writable, &umem);

	if (ret != 0)
		return ret;
	prm_store_region(in, umem.number,
			 (struct prm_mkc){ .local_write = writable,
					   .relaxed_ordering_write =
						   (flags & MLX5SIG_REGION_RELAXED_ORDERING) != 0,
					   .pd = pd->number,
					   .start_address = (uintptr_t)addr,
					   .length = len });
	ret = create_quietly(hca, in, sizeof(in), region);
	if (ret != 0) {
		soft_destroy(hca, &umem);
		return ret;
	}
	region->number <<= PRM_KEY_TAG_BITS;
	handle = region->handle;
	memcpy(handle->undo[handle->count++], ((struct soft_handle *)umem.handle)->undo[0],
	       PRM_HEADER_SIZE);
	free(umem.handle);
	return 0;
}

static int
soft_alloc_null_key(void *hca, const struct mlx5sig_object *pd __rte_unused,
		    struct mlx5sig_object *key)
{
	const int ret = allocate(hca, (enum prm_command)PRM_CMD_QUERY_NULL_KEY, key);

	if (ret != 0)
		return ret;
	key->number <<= PRM_KEY_TAG_BITS;
	((struct soft_handle *)key->handle)->count = 0;
	return 0;
}

static void
soft_doorbell(void *hca, const struct mlx5sig_object *uar, uint64_t value)
{
	softhca_doorbell(hca, uar->number, value);
}

static int
soft_query_port(void *hca, struct mlx5sig_port *port)
{
	const struct softhca_binding *binding = softhca_bound_to(hca);

	if (binding == NULL)
		return -ENETDOWN;
	*port = (struct mlx5sig_port){ .mtu = binding->mtu };
	memcpy(port->gid, &binding->address, sizeof(port->gid));
	return 0;
}

/* softhca sends through a socket, so the kernel finds the next hop. */
static int
soft_resolve(void *hca __rte_unused, const struct mlx5sig_object *pd __rte_unused,
	     const struct mlx5sig_port *port, const uint8_t gid[MLX5SIG_GID_SIZE],
	     uint8_t mac[MLX5SIG_MAC_SIZE])
{
	memset(mac, 0, MLX5SIG_MAC_SIZE);
	return mlx5sig_ip_can_pair(port->gid, gid) ? 0 : -EHOSTUNREACH;
}

static void
soft_progress(void *hca)
{
	softhca_progress(hca);
}

static void
lock_bound(void)
{
	pthread_mutex_lock(&bound_lock);
}

static void
unlock_bound(void)
{
	pthread_mutex_unlock(&bound_lock);
}

/* A child's copy of a socket would keep the address taken after the parent has closed it. */
static void
close_inherited_sockets(void)
{
	struct bound_adapter *bound;

	LIST_FOREACH(bound, &bound_adapters, link)
		softhca_disown(bound->hca);
	unlock_bound();
}

RTE_INIT(watch_forks_for_sockets)
{
	pthread_atfork(lock_bound, unlock_bound, close_inherited_sockets);
}

static int
bind_adapter(struct softhca *hca, const struct in6_addr *address, const char *device_name)
{
	struct bound_adapter *bound = malloc(sizeof(*bound));
	char text[INET6_ADDRSTRLEN];
	int error;

	if (bound == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: out of memory", device_name);
	bound->hca = hca;
	lock_bound();
	error = softhca_bind(hca, &(struct softhca_binding){ .address = *address });
	if (error == 0)
		LIST_INSERT_HEAD(&bound_adapters, bound, link);
	unlock_bound();
	if (error == 0)
		return 0;
	free(bound);
	return MLX5SIG_FAIL(error, "%s: device argument addr=%s: %s", device_name,
			    mlx5sig_ip_format(address, text), mlx5sig_ip_bind_problem(error));
}

static void
soft_close(void *hca)
{
	struct bound_adapter *bound;

	lock_bound();
	LIST_FOREACH(bound, &bound_adapters, link) {
		if (bound->hca == hca)
			break;
	}
	if (bound != NULL)
		LIST_REMOVE(bound, link);
	softhca_close(hca);
	unlock_bound();
	free(bound);
}

static const struct mlx5sig_backend soft_backend = {
	.close = soft_close,
	.command = soft_command,
	.create = soft_create,
	.modify = soft_object_command,
	.query = soft_object_command,
	.destroy = soft_destroy,
	.alloc_pd = soft_alloc_pd,
	.alloc_uar = soft_alloc_uar,
	.query_eqn = soft_query_eqn,
	.register_umem = soft_register_umem,
	.register_region = soft_register_region,
	.alloc_null_key = soft_alloc_null_key,
	.query_port = soft_query_port,
	.resolve = soft_resolve,
	.progress = soft_progress,
	.catch_bad_access = softhca_catch_bad_access,
	.doorbell = soft_doorbell,
};

static void
log_refusal(void *context, const char *reason)
{
	struct mlx5sig_soft_log *log = context;

	if (!is_pinning && mlx5sig_log_allowed(&log->limit))
		MLX5SIG_LOG(NOTICE, "%s: softhca refuses %s", log->device_name, reason);
}

/* softhca's thread would inherit the main lcore's CPU, and compete with the loop that polls it. */
static void
choose_thread_cpus(cpu_set_t *cpus)
{
	cpu_set_t spare;
	unsigned int lcore;

	CPU_ZERO(cpus);
	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF) && cpu < CPU_SETSIZE; cpu++)
		CPU_SET(cpu, cpus);
	spare = *cpus;
	RTE_LCORE_FOREACH(lcore) {
		cpu_set_t taken = rte_lcore_cpuset(lcore);

		CPU_AND(&taken, &taken, &spare);
		CPU_XOR(&spare, &spare, &taken);
	}
	if (CPU_COUNT(&spare) > 0)
		*cpus = spare;
}

int
mlx5sig_soft_open(struct mlx5sig_soft_log *log, struct softhca_config *config,
		  const struct mlx5sig_backend **backend, void **context)
{
	const bool has_kek = config->kek_size != 0, has_credential = config->credential_size != 0;

	if (!config->wrapped_keys && (has_kek || has_credential))
		return MLX5SIG_FAIL(EINVAL, "%s: kek_file and credential_file need keys=wrapped",
				    log->device_name);
	if (config->wrapped_keys && !(has_kek && has_credential))
		MLX5SIG_LOG(
			WARNING,
			"%s: softhca's %s all zeros, which protects nothing; give kek_file and credential_file",
			log->device_name,
			has_kek	       ? "credential is" :
			has_credential ? "KEK is" :
					 "KEK and credential are");
	config->log = log_refusal;
	config->context = log;
	choose_thread_cpus(&config->thread_cpus);
	*context = softhca_open(config);
	if (*context == NULL) {
		const int error = errno;

		return MLX5SIG_FAIL(error, "%s: cannot start softhca: %s", log->device_name,
				    strerror(error));
	}
	*backend = &soft_backend;
	if (IN6_IS_ADDR_UNSPECIFIED(&config->address))
		return 0;
	return bind_adapter(*context, &config->address, log->device_name);
}
