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

stock_env.set('STOCK_BUILD', meson.current_build_dir())
stock_env.append('LD_LIBRARY_PATH', meson.current_build_dir())
stock_parts = []
foreach name : ['any_suite', 'claim_checksums', 'whole_op_unit']
    stock_parts += shared_module(name, name + '.c',
            dependencies: dpdk.partial_dependency(compile_args: true, includes: true),
            gnu_symbol_visibility: 'default',
            override_options: ['b_sanitize=none'])
endforeach

# DPDK's examples are not our code, so they get none of our flags.
dpdk_examples = dpdk.get_variable(pkgconfig: 'prefix') / 'share/dpdk/examples'
if import('fs').is_dir(dpdk_examples) and not meson.is_cross_build()
    example_flags = run_command('pkg-config', '--cflags', '--libs', 'libdpdk', check: true,
            env: {'PKG_CONFIG_PATH': dpdk.get_variable(pkgconfig: 'pcfiledir')}).stdout().strip()
    example_flags += ' -Wl,-rpath,' + dpdk.get_variable(pkgconfig: 'libdir')
    if cc.has_header_symbol('rte_config.h', 'RTE_CRYPTO_SCHEDULER', dependencies: dpdk)
        example_flags += ' -lrte_crypto_scheduler'
    endif
    foreach name : ['ipsec-secgw', 'l2fwd-crypto']
        stock_parts += custom_target(name, output: name,
                command: [find_program('build-example.sh'), dpdk_examples / name, '@OUTPUT@',
                          example_flags, cc.cmd_array()],
                build_by_default: true)
    endforeach
endif

foreach name : ['autotest', 'bench_sig', 'compress_perf', 'crypto_perf', 'driver_name', 'examples',
                'guide', 'tools']
    test('stock_' + name, python,
            args: [pytest_args, files('test_' + name + '.py')],
            env: stock_env,
            depends: [busy_device, compress_mlx5sig_lib, crypto_mlx5sig_lib, stock_parts],
            protocol: 'tap',
            suite: 'stock',
            timeout: 600)
endforeach
