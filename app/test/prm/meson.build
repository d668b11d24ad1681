# SPDX-License-Identifier: BSD-3-Clause

# The layouts, the WQE builders and the decoder, against stock software's bytes. They are built
# without DPDK, which keeps the builders free of it.
wqe_builders = static_library('wqe_builders', '../../../drivers/common/mlx5/wqe/bsf.c',
        '../../../drivers/common/mlx5/wqe/send.c', dependencies: [prm_dep, util_dep])

foreach subject : ['builders', 'decoder', 'layouts', 'mailboxes']
    test(subject,
            executable('test_' + subject, 'test_' + subject + '.c',
                    link_with: wqe_builders,
                    dependencies: [prm_dep, vectors_dep]),
            suite: 'prm',
            timeout: 300)
endforeach

# The example checks the bytes that its WQEs move.
test('post_wqes', softhca_run,
        args: executable('post_wqes', meson.project_source_root() / 'examples/post_wqes.c',
                dependencies: [mlx5sig_prm_dep, ibverbs, mlx5]),
        suite: 'prm',
        timeout: 300)
