# SPDX-License-Identifier: BSD-3-Clause

# Libraries go by bare names: EAL refuses a path below a world-writable folder.
stock_env = environment()
stock_env.prepend('LD_LIBRARY_PATH', drivers_build_dir)
if get_option('b_sanitize').contains('address')
    # The stock programs were built without it, and it must be the first library.
    sanitizer_runtime = run_command(cc.cmd_array(), '-print-file-name=libasan.so',
            check: true).stdout().strip()
    stock_env.set('SANITIZER_RUNTIME', sanitizer_runtime)
endif

busy_device = executable('busy_device', 'busy_device.c',
        link_with: crypto_test_lib,
        dependencies: crypto_test_deps)
stock_env.set('BUSY_DEVICE', busy_device.full_path())
stock_env.prepend('PYTHONPATH', test_python_path)
stock_env.set('DRIVERS', drivers_build_dir)

foreach name : ['autotest', 'bench_sig', 'compress_perf', 'crypto_perf', 'driver_name', 'guide',
                'tools']
    test('stock_' + name, python,
            args: [pytest_args, files('test_' + name + '.py')],
            env: stock_env,
            depends: [busy_device, compress_mlx5sig_lib, crypto_mlx5sig_lib],
            protocol: 'tap',
            suite: 'stock',
            timeout: 600)
endforeach
