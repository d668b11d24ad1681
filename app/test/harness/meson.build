# SPDX-License-Identifier: BSD-3-Clause

harness_deps = [dpdk, bus_vdev, cmocka, reference_dep, zlib]
harness_dep = declare_dependency(
        link_with: static_library('harness', 'eal.c', 'log.c', 'samples.c', 'scratch.c', 'suite.c',
                dependencies: harness_deps),
        include_directories: '.',
        dependencies: harness_deps)

# It takes the place of DPDK's allocator, so only the programs that need it have it.
allocation_watch = files('allocations.c')
