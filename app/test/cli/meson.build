# SPDX-License-Identifier: BSD-3-Clause

foreach name : ['bad_data', 'bad_input', 'bench', 'card', 'container', 'cores', 'cryptsetup',
        'decode', 'decode_json', 'decode_secrets', 'decode_vectors', 'doctor', 'drives',
        'exit_status', 'files', 'formats', 'gzip', 'gzip_bad', 'keys', 'running', 'secrets',
        'shell', 'shell_remote', 'shell_terminal', 'trace']
    test('cli_' + name, python,
            args: [pytest_args, files('test_' + name + '.py')],
            env: {'TESTSIG': testsig.full_path(), 'SOFTHCA_RUN': softhca_run.full_path(),
                  'PYTHONPATH': test_python_path},
            depends: [testsig, softhca_run],
            protocol: 'tap',
            suite: 'cli',
            timeout: 600)
endforeach
