# SPDX-License-Identifier: BSD-3-Clause

# By their symbols, this folder and codec/ use x86/, and all three use portable/.
engines_sources = files('blocks.c', 'engines.c', 'pieces.c')
engines_sources += files('portable/checksum.c', 'portable/ciphers.c', 'portable/field.c')
engines_sources += files('codec/codecs.c', 'codec/deflate.c', 'codec/inflate.c', 'codec/lz4.c', 'codec/sums.c')
engines_deps = [gcrypt, isal, libdeflate, lz4, threads, xxhash, zlib]
engines_kernels = []

if host_machine.cpu_family() == 'x86_64'
    engines_sources += files('x86/cpu.c', 'x86/crc32.c', 'x86/sums.c')

    # x86/cpu.c must test the CPU for every extension named here.
    aesni_args = ['-maes', '-mpclmul', '-mavx2']
    avx2_args = aesni_args + ['-mvaes', '-mvpclmulqdq']
    avx512_args = avx2_args + ['-mavx512f', '-mavx512bw', '-mavx512vl', '-mgfni']
    # The kernels put their instructions in order by hand.
    in_order = cc.get_id() == 'gcc' ? ['-fno-schedule-insns2'] : []
    foreach name, args : {'aesni': aesni_args, 'avx2': avx2_args, 'avx512': avx512_args}
        engines_kernels += static_library('shca_' + name, 'x86' / name + '.c', 'x86/gcm_' + name + '.c',
                include_directories: driver_includes,
                c_args: args + in_order,
                pic: true)
    endforeach

    # Nothing links it here, but the compiler and the linter see it.
    static_library('shca_other_arch', 'portable/arch.c', include_directories: driver_includes)
else
    engines_sources += files('portable/arch.c')
endif

engines_lib = static_library('shca_engines', engines_sources,
        link_whole: engines_kernels,
        dependencies: [engines_deps, util_dep],
        pic: true)

engines_dep = declare_dependency(
        link_with: engines_lib,
        include_directories: driver_includes,
        dependencies: engines_deps)
