# SPDX-License-Identifier: BSD-3-Clause

wqe_test_deps = [common_mlx5sig_dep, softhca_dep, prm_dep, util_dep, dpdk_sdk, harness_dep,
                 reference_dep, jansson, lz4, xxhash, threads]
wqe_test_lib = static_library('wqe_test', 'peers.c', 'rig_commands.c', 'rig_wqes.c', 'vectors.c',
        c_args: '-DVECTORS_DIR="' + meson.project_source_root() / 'app/test/vectors"',
        dependencies: wqe_test_deps)

foreach subject : ['atomics', 'builders', 'commands', 'decoder', 'events', 'layouts',
                   'mailboxes', 'message_errors', 'messages', 'mmo', 'psvs', 'queue_options',
                   'range_tree', 'receive_queues', 'refusals', 'rings', 'series', 'text',
                   'thread', 'transfers']
    test(subject,
            executable('test_' + subject, 'test_' + subject + '.c',
                    link_with: wqe_test_lib,
                    dependencies: wqe_test_deps),
            suite: 'common',
            timeout: 300)
endforeach
