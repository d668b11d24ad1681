# SPDX-License-Identifier: BSD-3-Clause

harness_deps = [dpdk, bus_vdev, test_lib_dep, zlib]
harness_dep = declare_dependency(
        link_with: static_library('harness', 'adapter.c', 'eal.c', 'log.c', 'samples.c',
                'scratch.c', 'suite.c', dependencies: harness_deps),
        include_directories: '.',
        link_args: '-Wl,--export-dynamic-symbol=ibv_fork_init',
        dependencies: harness_deps)

# The PMDs' tests run a second time through the DevX back end, on stock rdma-core.
devx_env = {'MLX5SIG_TEST_IBDEV': 'mlx5_0', 'MLX5SIG_TEST_STEERS_SOFTHCA': '1'}

# It takes the place of DPDK's allocator, so only the programs that need it have it.
allocation_watch = files('allocations.c')
