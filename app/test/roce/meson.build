# SPDX-License-Identifier: BSD-3-Clause

test('roce_captures',
        executable('test_roce_captures', 'test_captures.c',
                include_directories: '../../../drivers/common/softhca',
                link_with: softhca_static_lib,
                dependencies: [cmocka, prm_dep]),
        workdir: meson.current_source_dir(),
        suite: 'roce')

test('roce_wiping',
        executable('test_roce_wiping', 'test_wiping.c',
                include_directories: '../../../drivers/common/softhca',
                link_with: softhca_static_lib,
                link_args: '-Wl,--wrap=free',
                dependencies: [cmocka, prm_dep, util_dep]),
        suite: 'roce')

test('roce_pieces',
        executable('test_roce_pieces', 'test_pieces.c',
                include_directories: '../../../drivers/common/softhca',
                link_with: softhca_static_lib,
                dependencies: [cmocka, prm_dep, util_dep]),
        suite: 'roce')

rdma_protect = executable('rdma_protect', meson.project_source_root() / 'examples/rdma_protect.c',
        dependencies: [ibverbs, mlx5])

roce_env = verbs_env
roce_env.set('RDMA_PROTECT', rdma_protect.full_path())
roce_env.set('TESTSIG', testsig.full_path())

foreach name : ['capture', 'faults', 'programs']
    test('roce_' + name, python,
            args: [pytest_args, files('test_' + name + '.py')],
            env: roce_env,
            depends: [softhca_run, rdma_protect, testsig],
            protocol: 'tap',
            suite: 'roce',
            timeout: 900)
endforeach

# In these the interpreter itself is the verbs program.
if get_option('b_sanitize').contains('address')
    roce_env.set('LD_PRELOAD', sanitizer_runtime)
    roce_env.set('ASAN_OPTIONS', 'detect_leaks=0')
endif
foreach name : ['flow', 'lossy', 'requester', 'responder', 'streaming']
    test('roce_' + name, softhca_run,
            args: [python.full_path(), pytest_args, files('test_' + name + '.py')],
            env: roce_env,
            protocol: 'tap',
            suite: 'roce',
            timeout: 900)
endforeach
