# SPDX-License-Identifier: BSD-3-Clause

engine_paths = ['portable']
engine_test_libs = []
if host_machine.cpu_family() == 'x86_64'
    if not cc.has_header('simde/x86/avx512.h')
        error('missing headers: install libsimde-dev, or run devtools/build.sh')
    endif
    engine_paths += 'aesni'
    # The very sources of the wide kernels, for any CPU that can run the aesni path.
    foreach name : ['avx2', 'avx512']
        engine_paths += [name, name + '-emulated']
        engine_test_libs += static_library('emulated_' + name,
                '../../../drivers/common/softhca/engines/x86' / name + '.c',
                include_directories: driver_includes,
                c_args: aesni_args + ['-DKERNELS=emulated_kernels_' + name, '-DMLX5SIG_SMALL_CODE',
                                      '-include', meson.current_source_dir() / 'emulated.h'])
        engine_test_libs += static_library('emulated_gcm_' + name,
                '../../../drivers/common/softhca/engines/x86/gcm_' + name + '.c',
                include_directories: driver_includes,
                c_args: aesni_args + ['-DKERNEL=emulated_gcm_' + name, '-Wno-psabi', '-O1',
                                      '-include', meson.current_source_dir() / 'emulated_gcm.h'])
    endforeach
    engine_test_libs += static_library('emulated', 'emulated.c',
            include_directories: driver_includes,
            c_args: aesni_args + ['-Wno-psabi'])
endif

foreach name : ['answers', 'gcm', 'matrix', 'nist']
    program = executable('test_engines_' + name, 'test_' + name + '.c', 'paths.c',
            link_with: engine_test_libs,
            dependencies: [engines_dep, test_lib_dep])
    foreach path : engine_paths
        test(name + ' ' + path, program, args: path, suite: 'engines', timeout: 120)
    endforeach
endforeach

test('CRC constants are current', find_program('../../../devtools/crc-constants.py'),
        args: ['--check', files('../../../drivers/common/softhca/engines/simd/crc_constants.h')],
        suite: 'engines')
