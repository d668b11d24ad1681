# SPDX-License-Identifier: BSD-3-Clause

process = executable('process', 'process.c',
        link_with: crypto_test_lib,
        dependencies: [crypto_test_deps, compress_mlx5sig_dep])
processes_env = stock_env
processes_env.set('PROCESS', process.full_path())
# DPDK leaks the arguments of each device that a secondary learns of.
processes_env.set('ASAN_OPTIONS', 'detect_leaks=0')

foreach name : ['hint', 'secondary']
    test(name, python,
            args: [pytest_args, files('test_' + name + '.py')],
            env: processes_env,
            depends: process,
            protocol: 'tap',
            suite: 'stock',
            timeout: 300)
endforeach
