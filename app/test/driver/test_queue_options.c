/* SPDX-License-Identifier: BSD-3-Clause */

/* The options of a hardware QP that only a program's own work requests use. */

#include <errno.h>

#include <bus_vdev_driver.h>
#include <rte_devargs.h>

#include "harness.h"
#include "queue/hw_qp.h"

#define RING 16
#define SIGNALLED ((struct mlx5sig_wqe_flags){ .cqe_mode = PRM_CQE_ALWAYS })

static struct mlx5sig_device *
open_device(const char *args)
{
	static struct rte_devargs devargs;
	static struct rte_vdev_device vdev = { .device = { .name = "rings", .devargs = &devargs } };
	struct mlx5sig_device *device;

	devargs.args = args;
	assert_int_equal(mlx5sig_device_open(&vdev, &(struct mlx5sig_pmd_args){ 0 }, &device), 0);
	return device;
}

static void
expect_cqe(struct mlx5sig_hw_qp *rings, enum prm_cqe_opcode opcode)
{
	const uint8_t *cqe = mlx5sig_cq_next(&rings->cq);

	assert_non_null(cqe);
	assert_int_equal(PRM_GET(prm_cqe, cqe, opcode), opcode);
}

static void
rings_take_padded_receives_and_atomics(void **state __rte_unused)
{
	const struct mlx5sig_qp_spec spec = { .receives = RING,
					      .end_padding = true,
					      .atomics = true };
	struct mlx5sig_device *device = open_device("model=soft");
	uint8_t expected[65] = "hello";
	struct mlx5sig_hw_qp rings;
	struct mlx5sig_umem umem;

	assert_int_equal(mlx5sig_umem_alloc(device, 128, SOCKET_ID_ANY, MLX5SIG_UMEM_DATA, &umem),
			 0);
	assert_int_equal(mlx5sig_hw_qp_create(&rings, device, RING, RING, &spec, SOCKET_ID_ANY), 0);
	memset(umem.memory, expected[64] = 0xee, 128);
	mlx5sig_rq_post(&rings.rq,
			&(struct mlx5sig_sge){ (uintptr_t)umem.memory, 128, umem.object.number },
			1);
	mlx5sig_wqe_send_wr(&rings.sq, SIGNALLED,
			    &(struct mlx5sig_send_wr){ .opcode = PRM_OPCODE_SEND,
						       .inline_data = "hello",
						       .inline_length = 5 });
	mlx5sig_hw_qp_doorbell(&rings);
	expect_cqe(&rings, PRM_CQE_SEND);
	expect_cqe(&rings, PRM_CQE_REQUESTER);
	assert_memory_equal(umem.memory, expected, sizeof(expected));
	mlx5sig_hw_qp_destroy(&rings);
	mlx5sig_umem_free(device, &umem);
	mlx5sig_device_close(device);
}

static void
end_padding_is_refused_where_the_adapter_lacks_it(void **state __rte_unused)
{
	const struct mlx5sig_qp_spec spec = { .receives = RING, .end_padding = true };
	struct mlx5sig_device *device = open_device("model=cx6dx");
	struct mlx5sig_hw_qp rings;

	assert_int_equal(mlx5sig_hw_qp_create(&rings, device, RING, RING, &spec, SOCKET_ID_ANY),
			 -EOPNOTSUPP);
	assert_logged("no end padding");
	mlx5sig_hw_qp_destroy(&rings);
	mlx5sig_device_close(device);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rings_take_padded_receives_and_atomics),
		cmocka_unit_test(end_padding_is_refused_where_the_adapter_lacks_it),
	};

	return cmocka_run_group_tests(tests, harness_start, harness_stop);
}
