# SPDX-License-Identifier: BSD-3-Clause

# softhca with no driver in between, fed with mailboxes and WQEs.
softhca_test_deps = [common_mlx5sig_dep, softhca_dep, prm_dep, dpdk_sdk, harness_dep,
                     lz4, xxhash, threads]
rig_dep = declare_dependency(
        link_with: static_library('rig', 'rig_commands.c', 'rig_peers.c', 'rig_wqes.c',
                dependencies: softhca_test_deps),
        dependencies: softhca_test_deps)

foreach subject : ['atomics', 'commands', 'cuts', 'events', 'groups', 'message_errors', 'messages',
                   'mmo', 'psvs', 'receive_queues', 'refusals', 'rings', 'strides', 'thread',
                   'transfers']
    test(subject, executable('test_' + subject, 'test_' + subject + '.c', dependencies: rig_dep),
            suite: 'softhca',
            timeout: 300)
endforeach
