/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The interface to an adapter, shaped like DevX. Calls return 0 or a negative errno. A command that
 * the adapter refused gives -EREMOTEIO, with the status in the output.
 */

#ifndef MLX5SIG_BACKEND_BACKEND_H
#define MLX5SIG_BACKEND_BACKEND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mlx5sig_mailbox {
	const void *in;
	size_t in_len;
	void *out;
	size_t out_len;
};

/* Anything that a back end has made. */
struct mlx5sig_object {
	void *handle; /* NULL if it does not exist */
	uint32_t number; /* what mailboxes and WQEs call it: for a memory region, the key */
};

enum mlx5sig_region_flag {
	MLX5SIG_REGION_WRITABLE = 1,
	MLX5SIG_REGION_RELAXED_ORDERING = 2,
};

#define MLX5SIG_GID_SIZE 16
#define MLX5SIG_MAC_SIZE 6

/* The port's RoCEv2 address. */
struct mlx5sig_port {
	uint8_t gid[MLX5SIG_GID_SIZE];
	uint8_t gid_index;
	uint8_t mtu; /* as a QP's context codes it */
};

struct mlx5sig_backend {
	void (*close)(void *context);

	int (*command)(void *context, const struct mlx5sig_mailbox *mailbox);
	/* Sets only the handle: the number is in the output. */
	int (*create)(void *context, const struct mlx5sig_mailbox *mailbox,
		      struct mlx5sig_object *object);
	int (*modify)(void *context, const struct mlx5sig_object *object,
		      const struct mlx5sig_mailbox *mailbox);
	int (*query)(void *context, const struct mlx5sig_object *object,
		     const struct mlx5sig_mailbox *mailbox);
	/* For objects of every kind, those below included. */
	int (*destroy)(void *context, const struct mlx5sig_object *object);

	int (*alloc_pd)(void *context, struct mlx5sig_object *pd);
	int (*alloc_uar)(void *context, bool uncached, struct mlx5sig_object *uar);
	int (*query_eqn)(void *context, uint32_t *eqn);
	int (*register_umem)(void *context, void *addr, size_t len, struct mlx5sig_object *umem);
	/* For local access. -EFAULT if the memory is not mapped with those rights. */
	int (*register_region)(void *context, const struct mlx5sig_object *pd, void *addr,
			       size_t len, unsigned int flags, struct mlx5sig_object *region);
	int (*alloc_null_key)(void *context, const struct mlx5sig_object *pd,
			      struct mlx5sig_object *key);

	/* -ENETDOWN if the adapter has no such address. */
	int (*query_port)(void *context, struct mlx5sig_port *port);
	/* Finds the next hop's MAC address. -EHOSTUNREACH if there is none. */
	int (*resolve)(void *context, const struct mlx5sig_object *pd,
		       const struct mlx5sig_port *port, const uint8_t gid[MLX5SIG_GID_SIZE],
		       uint8_t mac[MLX5SIG_MAC_SIZE]);
	/* Lets a softhca without a thread serve its network. It never waits. NULL for a card. */
	void (*progress)(void *context);
	/* Runs a function. False if it met a page that it may not touch. NULL for a card. */
	bool (*catch_bad_access)(void (*run)(void *argument), void *argument);

	/* Orders the doorbell record before the store to the UAR, and makes that store. */
	void (*doorbell)(void *context, const struct mlx5sig_object *uar, uint64_t value);
};

/* What a device has after fork(), in the child. It refuses everything. */
extern const struct mlx5sig_backend mlx5sig_inherited_backend;

#endif
