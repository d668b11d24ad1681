/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files of the SPDK accel module share. doc/guide/spdk.md is its manual. */

#ifndef MLX5SIG_SPDK_MODULE_H
#define MLX5SIG_SPDK_MODULE_H

#include <rte_cryptodev.h>
#include <rte_pmd_mlx5sig.h>
#include <spdk/accel_module.h>
#include <spdk/log.h>

/* The ops that a channel has in flight: as many as the driver posts at a time. */
#define QUEUE_DEPTH 64
/* Signature sessions that a channel keeps. Further formats run in software. */
#define MAX_FORMATS 32

/* A task as the driver takes it. */
struct request {
	struct rte_pmd_mlx5sig_conf conf;
	uint64_t src_len;
	uint64_t dst_len; /* 0 if the op has no destination of its own */
};

/* device.c: the cryptodev, its queue pairs and sessions. Any thread may call all but the first two.
 */
int device_open(void);
void device_close(void);
uint8_t device_id(void);
/* Returns the number of a queue pair that no other channel has, or -ENOSPC. */
int device_take_queue(void);
void device_return_queue(int queue);
/* Whether the application has told SPDK of this memory, and so will tell when it goes. */
bool device_can_reach(const void *address, size_t length);
/* NULL if the driver refuses the formats. */
void *device_signature_session(const struct rte_pmd_mlx5sig_conf *conf);
void device_free_session(void *session);

int key_init(struct spdk_accel_crypto_key *key);
void key_deinit(struct spdk_accel_crypto_key *key);
/* NULL if the driver refuses the data unit. */
void *key_session(struct spdk_accel_crypto_key *key, uint32_t data_unit, bool is_encrypt);

/* signature.c. The first two return false for a task that only SPDK's software can do. */
bool describe_dif(const struct spdk_accel_task *task, struct request *request,
		  struct rte_pmd_mlx5sig_op *values);
bool describe_crc(const struct spdk_accel_task *task, struct request *request,
		  struct rte_pmd_mlx5sig_op *values, uint32_t *field);
void report_dif(const struct spdk_accel_task *task, const struct rte_pmd_mlx5sig_error *error);
void report_crc(const struct spdk_accel_task *task, uint32_t field);

/* channel.c */
void channels_open(void);
void channels_close(void (*done)(void *unused));
struct spdk_io_channel *channel_get(void);
int channel_submit(struct spdk_io_channel *generic, struct spdk_accel_task *task);

#endif
