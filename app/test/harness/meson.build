# SPDX-License-Identifier: BSD-3-Clause

harness_deps = [dpdk, bus_vdev, cmocka]
harness_dep = declare_dependency(
        link_with: static_library('harness', 'eal.c', 'log.c', 'scratch.c',
                dependencies: harness_deps),
        include_directories: '.',
        dependencies: harness_deps)
