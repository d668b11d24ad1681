# SPDX-License-Identifier: BSD-3-Clause

test('iwarp_capture',
        executable('test_iwarp_capture', 'test_capture.c',
                include_directories: '../../../drivers/common/softhca',
                link_with: softhca_static_lib,
                dependencies: [cmocka, prm_dep]),
        workdir: meson.current_source_dir(),
        suite: 'iwarp')

iwarp_env = cm_env
iwarp_env.set('TESTSIG', testsig.full_path())
test('iwarp_programs', python,
        args: [pytest_args, files('test_programs.py')],
        env: iwarp_env,
        depends: [softhca_run, exchange],
        protocol: 'tap',
        suite: 'iwarp',
        timeout: 900)

# In these the interpreter itself is the verbs program.
if get_option('b_sanitize').contains('address')
    iwarp_env.set('LD_PRELOAD', sanitizer_runtime)
    iwarp_env.set('ASAN_OPTIONS', 'detect_leaks=0')
endif
foreach name : ['bad_input', 'endings', 'handshake', 'messages', 'protection', 'stalls']
    test('iwarp_' + name, softhca_run,
            args: ['--transport', 'iwarp', python.full_path(), pytest_args,
                   files('test_' + name + '.py')],
            env: iwarp_env,
            depends: testsig,
            protocol: 'tap',
            suite: 'iwarp',
            timeout: 900)
endforeach
