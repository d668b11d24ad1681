/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives a PMD's self-test its registered memory, and runs its ops one at a time. */

#include "queue/selftest.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "dev/trace.h"

int
mlx5sig_self_test_begin(struct mlx5sig_self_test *test, struct mlx5sig_device *device, size_t size)
{
	const size_t page = getpagesize();
	int ret = -ENOMEM;

	*test = (struct mlx5sig_self_test){ device, .size = RTE_ALIGN_CEIL(size, page) };
	mlx5sig_trace_pause(true);
	test->memory = aligned_alloc(page, test->size);
	if (test->memory != NULL)
		ret = mlx5sig_mr_register(device, (uintptr_t)memset(test->memory, 0, test->size),
					  test->size);
	if (ret != 0)
		test->error = MLX5SIG_FAIL(
			-ret, "%s: cannot register %zu bytes for the self-test: %s%s", device->name,
			size, strerror(-ret), mlx5sig_memlock_advice(ret));
	return test->error;
}

int
mlx5sig_self_test_end(struct mlx5sig_self_test *test)
{
	if (test->memory != NULL) {
		mlx5sig_mr_unregister(test->device, (uintptr_t)test->memory, test->size);
		/* It may hold data encrypted with the application's key. */
		explicit_bzero(test->memory, test->size);
	}
	free(test->memory);
	mlx5sig_trace_pause(false);
	return test->error;
}

enum mlx5sig_status
mlx5sig_self_test_run(struct mlx5sig_self_test *test, struct mlx5sig_queue *queue, void *op)
{
	if (test->error != 0)
		return MLX5SIG_FAILED;
	mlx5sig_queue_enqueue(queue, &op, 1);
	while (mlx5sig_queue_progress(queue) == 0)
		sched_yield();
	if (queue->stats.timeouts != 0 || queue->health == MLX5SIG_DOWN)
		test->error =
			MLX5SIG_FAIL(EIO, "%s: the adapter stopped during its self-test; reset it",
				     test->device->name);
	return queue->statuses[queue->op_head++ & queue->op_mask];
}
