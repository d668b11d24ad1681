# SPDX-License-Identifier: BSD-3-Clause

verbs_test_deps = [test_lib_dep, ibverbs, mlx5, prm_dep]
verbs_test_lib = static_library('verbs_test', 'peers.c', dependencies: verbs_test_deps)

foreach subject : ['device', 'events', 'ioctls', 'faults', 'mkeys', 'progress',
        'queues', 'spdk_calls', 'unmapped', 'windows']
    test('verbs_' + subject, softhca_run,
            args: executable('test_verbs_' + subject, 'test_' + subject + '.c',
                    link_with: verbs_test_lib,
                    dependencies: verbs_test_deps),
            suite: 'verbs',
            timeout: 300)
endforeach

verbs_env = stock_env
verbs_env.set('SOFTHCA_RUN', softhca_run.full_path())
foreach name : ['dpdk', 'launcher', 'pyverbs', 'reasons', 'sysfs']
    test('verbs_' + name, python,
            args: [pytest_args, files('test_' + name + '.py')],
            env: verbs_env,
            depends: [softhca_run, crypto_mlx5sig_lib, stock_parts],
            protocol: 'tap',
            suite: 'verbs',
            timeout: 900)
endforeach
