# SPDX-License-Identifier: BSD-3-Clause

remote_blocks = executable('remote_blocks',
        meson.project_source_root() / 'examples/remote_blocks.c',
        dependencies: crypto_mlx5sig_dep)

remote_env = verbs_env
remote_env.prepend('PYTHONPATH', meson.project_source_root() / 'app/test/roce')
remote_env.set('REMOTE_BLOCKS', remote_blocks.full_path())
remote_env.set('RDMA_PROTECT', rdma_protect.full_path())
remote_env.set('TESTSIG', testsig.full_path())

foreach name : ['bad_link', 'examples']
    test('remote_' + name, python,
            args: [pytest_args, files('test_' + name + '.py')],
            env: remote_env,
            depends: [remote_blocks, rdma_protect, softhca_run, testsig],
            protocol: 'tap',
            suite: 'remote',
            timeout: 900)
endforeach
