/* SPDX-License-Identifier: BSD-3-Clause */

/* The adapter's commands. Each returns 0 or a negative errno, and logs a failure. */

#ifndef MLX5SIG_DEV_CMD_H
#define MLX5SIG_DEV_CMD_H

#include "dev/device.h"

int mlx5sig_query_caps(struct mlx5sig_device *device);

/* Does nothing if the object does not exist, and leaves it so. */
void mlx5sig_destroy(struct mlx5sig_device *device, const char *kind,
		     struct mlx5sig_object *object);

/* Logs no failure, as the caller may have another way. -EFAULT if not mapped with those rights. */
int mlx5sig_register_region(struct mlx5sig_device *device, void *addr, size_t len, bool writable,
			    struct mlx5sig_object *region);

/* An indirect mkey that starts at address 0. */
struct mlx5sig_mkey_spec {
	uint32_t capacity; /* entries; a multiple of 4 */
	bool signature;
	bool cipher;
	/* The one QP that may use it, as an rkey too. With 0 it is an lkey for every QP. */
	uint32_t qpn;
	const struct prm_klm *entries; /* all of them; NULL to leave the mkey free for a UMR */
};

/* The object's number is the key. */
int mlx5sig_create_mkey(struct mlx5sig_device *device, const struct mlx5sig_mkey_spec *spec,
			struct mlx5sig_object *mkey);
int mlx5sig_create_psv(struct mlx5sig_device *device, struct mlx5sig_object *psv);

/* A UMEM with a ring at its start, as Linux wants it, and a doorbell record. */
struct mlx5sig_ring_spec {
	uint32_t umem;
	uint32_t log_size;
	uint64_t record_offset;
};

int mlx5sig_create_cq(struct mlx5sig_device *device, const struct mlx5sig_ring_spec *ring,
		      struct mlx5sig_object *cq);

#define MLX5SIG_RECV_WQE_DS 4

/* The other end of a connection, and how to reach it. */
struct mlx5sig_peer {
	struct mlx5sig_port port; /* ours, with the path's MTU */
	uint8_t gid[MLX5SIG_GID_SIZE];
	uint8_t mac[MLX5SIG_MAC_SIZE];
	uint32_t qpn;
	uint32_t send_psn;
	uint32_t receive_psn;
	uint8_t log_reads; /* that it answers at a time */
	uint8_t ack_timeout;
	uint8_t retry_count;
	uint8_t traffic_class;
};

/* An RC QP. Its receive ring, if it has one, lies before its send ring. */
struct mlx5sig_qp_spec {
	uint32_t receives; /* 0, or a power of two */
	bool end_padding; /* zeros fill the last cache line of a receive */
	bool mmo;
	bool atomics;
	bool has_peer; /* otherwise it is connected to itself */
	struct mlx5sig_peer peer;
};

/* -EOPNOTSUPP if the adapter lacks end padding or atomics, and they are asked for. */
int mlx5sig_create_qp(struct mlx5sig_device *device, const struct mlx5sig_ring_spec *ring,
		      uint32_t cqn, const struct mlx5sig_qp_spec *spec, struct mlx5sig_object *qp);
/* From RESET to RTS. */
int mlx5sig_connect_qp(struct mlx5sig_device *device, const struct mlx5sig_qp_spec *spec,
		       const struct mlx5sig_object *qp);
/* PRM_CMD_2ERR_QP or PRM_CMD_2RST_QP. */
int mlx5sig_halt_qp(struct mlx5sig_device *device, const struct mlx5sig_object *qp,
		    enum prm_command opcode);

/* Wipes the body. The caller logs -EINVAL, which here means that the adapter refused the body. */
int mlx5sig_create_secret(struct mlx5sig_device *device, enum prm_object_type type,
			  uint8_t body[PRM_MAILBOX_SIZE - PRM_HEADER_SIZE],
			  struct mlx5sig_object *object);

/* For adapters with those soft_caps. */
int mlx5sig_inject_fault(struct mlx5sig_device *device, enum prm_fault fault, uint32_t nth,
			 uint32_t period);
int mlx5sig_count_objects(struct mlx5sig_device *device, uint64_t *count);

#endif
