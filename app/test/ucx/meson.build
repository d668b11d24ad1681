# SPDX-License-Identifier: BSD-3-Clause

ucx_env = verbs_env
ucx_programs = [softhca_run]

mpi = dependency('ompi-c', required: false, include_type: 'system')
if mpi.found()
    allreduce = executable('allreduce', 'allreduce.c', dependencies: mpi)
    ucx_env.set('ALLREDUCE', allreduce.full_path())
    ucx_programs += allreduce
endif

foreach name : ['mpi', 'perftest_events', 'transports']
    test('ucx_' + name, python,
            args: [pytest_args, files('test_' + name + '.py')],
            env: ucx_env,
            depends: ucx_programs,
            protocol: 'tap',
            suite: 'ucx',
            timeout: 900)
endforeach
