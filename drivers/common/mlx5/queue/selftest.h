/* SPDX-License-Identifier: BSD-3-Clause */

/* What the self-tests of both PMDs share: their memory, and running one op at a time. */

#ifndef MLX5SIG_QUEUE_SELFTEST_H
#define MLX5SIG_QUEUE_SELFTEST_H

#include "queue/queue.h"

#define MLX5SIG_SELF_TEST_QUEUE \
	(struct mlx5sig_queue_conf) \
	{ \
		.depth = 1, .socket = SOCKET_ID_ANY, .id = UINT16_MAX, .is_self_test = true \
	}

struct mlx5sig_self_test {
	struct mlx5sig_device *device;
	uint8_t *memory; /* registered */
	size_t size;
	int error; /* once it is set no op runs, and no result counts */
};

/* Both return test->error. Call the second even if the first fails. */
int mlx5sig_self_test_begin(struct mlx5sig_self_test *test, struct mlx5sig_device *device,
			    size_t size);
int mlx5sig_self_test_end(struct mlx5sig_self_test *test);
/* Passes an op through the queue. An adapter that stops is an error. */
enum mlx5sig_status mlx5sig_self_test_run(struct mlx5sig_self_test *test,
					  struct mlx5sig_queue *queue, void *op);

static inline void
mlx5sig_self_test_mbuf(struct rte_mbuf *mbuf, void *bytes, uint16_t length, struct rte_mbuf *next)
{
	mbuf->buf_addr = bytes;
	mbuf->data_off = 0;
	mbuf->buf_len = mbuf->data_len = length;
	mbuf->next = next;
}

#endif
