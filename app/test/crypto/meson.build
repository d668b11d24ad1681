# SPDX-License-Identifier: BSD-3-Clause

crypto_test_deps = [crypto_mlx5sig_dep, harness_dep, reference_dep, threads]
crypto_test_lib = static_library('crypto_test', 'device.c', 'model.c', 'trial.c',
        dependencies: crypto_test_deps)

foreach subject : ['devices', 'faults', 'fips', 'firmware', 'gcm', 'keys', 'matrix', 'memory',
                   'queues', 'regions', 'sessions', 'signatures', 'spdk', 'trace', 'wiping', 'xts']
    test(subject,
            executable('test_' + subject, 'test_' + subject + '.c',
                    subject == 'devices' ? allocation_watch : [],
                    export_dynamic: subject == 'firmware',
                    link_with: crypto_test_lib,
                    dependencies: crypto_test_deps +
                            (subject == 'firmware' ? [softhca_dep, prm_dep, args_dep] : [])),
            env: subject == 'fips' ? ['LIBGCRYPT_FORCE_FIPS_MODE=1'] : [],
            suite: 'crypto',
            timeout: 300)
endforeach

test('example',
        executable('protect_blocks', meson.project_source_root() / 'examples/protect_blocks.c',
                dependencies: crypto_mlx5sig_dep),
        args: ['--no-huge', '-m', '128', '--no-pci', '--no-shconf', '--no-telemetry',
               '--vdev', 'crypto_mlx5sig'],
        suite: 'crypto')
