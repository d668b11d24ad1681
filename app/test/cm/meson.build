# SPDX-License-Identifier: BSD-3-Clause

foreach subject : ['ids', 'messages']
    test('cm_' + subject, softhca_run,
            args: executable('test_cm_' + subject, 'test_' + subject + '.c', 'ids.c',
                    dependencies: [test_lib_dep, rdmacm, ibverbs, zlib]),
            suite: 'cm',
            timeout: 300)
endforeach

exchange = executable('exchange', 'exchange.c', dependencies: [util_dep, rdmacm, ibverbs])
cm_env = verbs_env
cm_env.set('EXCHANGE', exchange.full_path())
test('cm_programs', python,
        args: [pytest_args, files('test_programs.py')],
        env: cm_env,
        depends: [softhca_run, exchange],
        protocol: 'tap',
        suite: 'cm',
        timeout: 900)
test('cm_libfabric', python,
        args: [pytest_args, files('test_libfabric.py')],
        env: cm_env,
        depends: softhca_run,
        protocol: 'tap',
        suite: 'cm',
        timeout: 900)

test('cm_removal', softhca_run,
        args: ['--devargs', 'remove_device=1',
               executable('test_cm_removal', 'test_removal.c', 'ids.c',
                       dependencies: [test_lib_dep, rdmacm, ibverbs])],
        suite: 'cm',
        timeout: 300)

test('cm_fio', python,
        args: [pytest_args, files('test_fio.py')],
        env: cm_env,
        depends: softhca_run,
        protocol: 'tap',
        suite: 'cm',
        timeout: 900)
