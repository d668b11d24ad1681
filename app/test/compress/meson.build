# SPDX-License-Identifier: BSD-3-Clause

compress_test_deps = [compress_mlx5sig_dep, util_dep, harness_dep, threads]
compress_test_lib = static_library('compress_test', 'compressor.c', 'task.c',
        dependencies: compress_test_deps)

# Each subject, with what else it needs.
foreach subject, needs : {
    'bad_ops': [],
    'buffers': [],
    'devices': declare_dependency(sources: allocation_watch, link_with: crypto_test_lib,
            include_directories: '../crypto', dependencies: crypto_test_deps),
    'faults': [],
    'lz4': lz4,
    'wqes': [common_mlx5sig_dep, prm_dep, dpdk_sdk, vectors_dep],
    'xforms': [],
}
    program = executable('test_' + subject, 'test_' + subject + '.c',
            link_with: compress_test_lib,
            dependencies: [compress_test_deps, needs])
    test('compress_' + subject, program, suite: 'compress', timeout: 300)
    test('devx_compress_' + subject, softhca_run, args: program, env: devx_env, suite: 'devx',
            timeout: 300)
endforeach
