# SPDX-License-Identifier: BSD-3-Clause

# What an installation has beside the libraries, headers and programs.

# A PMD registers itself when it is loaded, so it must stay linked though no call names it. With
# --static, the first file's -Bstatic comes before the second's list and makes it take the archives.
pkgconfig = import('pkgconfig')
pkgconfig.generate(name: 'libmlx5sig',
        description: 'DPDK crypto and compress drivers for mlx5 adapters and softhca',
        requires: 'libmlx5sig-libs',
        libraries_private: '-Wl,-Bstatic')
# Meson and CMake turn plain -L and -l words into paths, and pass on -Wl words as they are. So the
# one that holds the libraries needs a folder of its own, and the plain names give them a run path.
driver_libs = ['-lrte_crypto_mlx5sig', '-lrte_compress_mlx5sig', '-lrte_common_mlx5sig', '-lsofthca']
# For a static link meson takes every archive that it finds, unless the shared library came first.
# rdma-core's would find no card, and libpcap's has a symbol that DPDK's librte_bpf has too.
never_static = ['-lmlx5', '-libverbs']
foreach option, name : {'RTE_NET_MANA': '-lmana', 'RTE_NET_MLX4': '-lmlx4', 'RTE_HAS_LIBPCAP': '-lpcap'}
    if cc.get_define(option, dependencies: dpdk) != ''
        never_static += name
    endif
endforeach
pkgconfig.generate(name: 'libmlx5sig-libs',
        description: 'A part of libmlx5sig: ask for that instead',
        libraries: ['-L${libdir}',
                    '-Wl,-L${libdir},--push-state,--no-as-needed,--whole-archive,@0@,--pop-state'.format(
                            ','.join(driver_libs)),
                    driver_libs, '-Wl,-Bdynamic'],
        requires: 'libdpdk',
        libraries_private: ['-Wl,--push-state,--no-as-needed,@0@,--pop-state'.format(
                                    ','.join(never_static)),
                            engines_deps, ibverbs, mlx5])
pkgconfig.generate(mlx5sig_prm_lib,
        name: 'libmlx5sig-prm',
        description: 'Layouts, WQE builders and a decoder for mlx5 adapters, without DPDK',
        subdirs: 'mlx5sig')

# They keep their places, so that the guides' links to each other and to the examples work.
doc_dir = get_option('datadir') / 'doc' / meson.project_name()
install_data('../CHANGELOG.md', '../README.md', install_dir: doc_dir)
foreach folder : ['doc', 'examples']
    install_subdir(meson.project_source_root() / folder, install_dir: doc_dir)
endforeach

# EAL loads every library in its driver folder.
if get_option('prefix') == dpdk.get_variable(pkgconfig: 'prefix')
    eal_drivers = cc.get_define('RTE_EAL_PMD_PATH', dependencies: dpdk).strip('"')
    foreach name : ['librte_compress_mlx5sig.so', 'librte_crypto_mlx5sig.so']
        install_symlink(name,
                install_dir: eal_drivers,
                pointing_to: get_option('prefix') / get_option('libdir') / name + '.0')
    endforeach
endif

# The manual pages are made from --help, which a cross build cannot run.
help2man = find_program('help2man', required: false)
if help2man.found() and not meson.is_cross_build()
    foreach page : [
        [testsig, 'encrypt, sign and compress data with the mlx5sig drivers'],
        [softhca_run, 'run a program with a software mlx5 adapter'],
    ]
        custom_target(output: page[0].name() + '.1',
                command: [help2man, '--no-info', '--name', page[1], '--source', 'mlx5sig',
                          '--version-string', meson.project_version(), '--output', '@OUTPUT@',
                          page[0]],
                install: true,
                install_dir: get_option('mandir') / 'man1')
    endforeach
endif
