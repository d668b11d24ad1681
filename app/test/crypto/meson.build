# SPDX-License-Identifier: BSD-3-Clause

crypto_test_deps = [crypto_mlx5sig_dep, harness_dep, reference_dep, threads]
crypto_test_lib = static_library('crypto_test', 'device.c', 'model.c', 'trial.c',
        dependencies: crypto_test_deps)

foreach subject : ['address', 'auth', 'bursts', 'devices', 'faults', 'fips', 'firmware', 'fork', 'formats',
                   'gcm', 'keys', 'late_errors', 'matrix', 'memory', 'outages', 'queues', 'quirks',
                   'raw', 'regions', 'remote', 'selftest', 'sessions', 'shared_sessions',
                   'signatures', 'spdk', 'trace', 'wiping', 'xts']
    program = executable('test_' + subject, 'test_' + subject + '.c',
            subject == 'devices' ? allocation_watch : [],
            subject == 'selftest' ? self_test_answers : [],
            export_dynamic: subject == 'firmware',
            link_with: crypto_test_lib,
            dependencies: crypto_test_deps +
                    (subject == 'firmware' ? [softhca_dep, prm_dep, util_dep] : []) +
                    (subject == 'formats' ? [vectors_dep] : []) +
                    (subject in ['queues', 'remote'] ? [dpdk_sdk, prm_dep, util_dep] : []))
    # These two reach into the driver's own softhca.
    if subject in ['fips', 'firmware']
        test(subject, program, env: subject == 'fips' ? ['LIBGCRYPT_FORCE_FIPS_MODE=1'] : [],
                suite: 'softhca', timeout: 300)
    else
        test(subject, program, suite: 'crypto', timeout: 300)
        test('devx_' + subject, softhca_run, args: program, env: devx_env, suite: 'devx',
                timeout: 300)
    endif
endforeach

foreach subject : ['death', 'scheduler']
    test(subject, executable('test_' + subject, 'test_' + subject + '.c',
                    include_directories: driver_includes,
                    link_with: crypto_test_lib,
                    dependencies: crypto_test_deps),
            suite: 'crypto',
            timeout: 300)
endforeach

test('card', softhca_run, args: executable('test_card', 'test_card.c', link_with: crypto_test_lib,
                dependencies: [crypto_test_deps, ibverbs]),
        suite: 'devx')

test('verbs_peer', softhca_run,
        args: executable('test_verbs_peer', 'test_verbs_peer.c', link_with: crypto_test_lib,
                dependencies: [crypto_test_deps, rdmacm, ibverbs]),
        suite: 'devx',
        timeout: 300)

test('example',
        executable('protect_blocks', meson.project_source_root() / 'examples/protect_blocks.c',
                dependencies: crypto_mlx5sig_dep),
        args: ['--no-huge', '-m', '128', '--no-pci', '--no-shconf', '--no-telemetry',
               '--vdev', 'crypto_mlx5sig'],
        suite: 'crypto')
