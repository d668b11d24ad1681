# SPDX-License-Identifier: BSD-3-Clause

# The tests of the other folders use this too.
reference_dep = declare_dependency(
        link_with: static_library('reference', files('../reference.c'), dependencies: openssl),
        include_directories: include_directories('..'),
        dependencies: openssl)

fenced_dep = declare_dependency(
        link_with: static_library('fenced', 'fenced.c', dependencies: cmocka),
        include_directories: include_directories('.'))

engine_paths = ['portable']
engine_test_libs = []
if host_machine.cpu_family() == 'x86_64'
    if not cc.has_header('simde/x86/avx512.h')
        error('missing headers: install libsimde-dev, or run devtools/build.sh')
    endif
    engine_paths += ['avx2', 'avx512', 'avx512-emulated']
    engine_test_libs += static_library('emulated_avx512', 'emulated_avx512.c',
            c_args: avx2_args + ['-Wno-psabi'])
    # The very source of the 512-bit kernels.
    engine_test_libs += static_library('emulated_kernels',
            '../../../drivers/common/softhca/engines/avx512.c',
            c_args: avx2_args + ['-DKERNELS=emulated_kernels', '-DSHCA_SMALL_KERNELS', '-include',
                                 meson.current_source_dir() / 'emulated_avx512.h'])
endif

foreach name : ['answers', 'matrix', 'nist']
    program = executable('test_engines_' + name, 'test_' + name + '.c', 'paths.c',
            link_with: engine_test_libs,
            dependencies: [engines_dep, fenced_dep, reference_dep, cmocka])
    foreach path : engine_paths
        test(name + ' ' + path, program, args: path, suite: 'engines', timeout: 120)
    endforeach
endforeach

test('CRC constants are current', find_program('../../../devtools/crc-constants.py'),
        args: ['--check', files('../../../drivers/common/softhca/engines/crc_constants.h')],
        suite: 'engines')
