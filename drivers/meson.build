# SPDX-License-Identifier: BSD-3-Clause

# All libraries are made here, so that they land in one folder as DPDK's do.
drivers_build_dir = meson.current_build_dir()

# The parts without DPDK that both the adapter and the drivers contain. A header is named with its
# folder: "util/text.h", "prm/prm_wqe.h", "core/qp.h".
driver_includes = include_directories('common', 'common/mlx5', 'common/softhca')
subdir('common/mlx5/prm')
prm_lib = static_library('prm', prm_sources, include_directories: driver_includes, pic: true)
prm_dep = declare_dependency(include_directories: driver_includes, link_with: prm_lib)
util_dep = declare_dependency(
        include_directories: driver_includes,
        link_with: static_library('util', 'common/util/devargs.c', 'common/util/ip.c',
                'common/util/secret.c', 'common/util/text.c',
                include_directories: driver_includes, dependencies: threads, pic: true))

subdir('common/softhca/engines')
subdir('common/softhca')
subdir('common/mlx5')
subdir('compress/mlx5')
subdir('crypto/mlx5')

symbol_checks = []

# A data path is a long row of checks. gcc would take its far end for cold and make it small, and
# would pack the scalars that it stores into vectors, which costs more than it saves.
data_path_args = []
if cc.get_id() == 'gcc'
    data_path_args = ['--param=hot-bb-frequency-fraction=1000000000', '-fno-tree-slp-vectorize']
    # Functions that are built for AVX2 then copy and clear 32 bytes at a time.
    data_path_args += cc.get_supported_arguments('-mmove-max=256', '-mstore-max=256')
endif

# Each row: variable prefix, library name, folder, sources, and the dependencies by variable name.
foreach row : [
    ['softhca', 'softhca', 'common/softhca', softhca_sources,
     ['engines_dep', 'prm_dep', 'util_dep', 'threads']],
    ['common_mlx5sig', 'rte_common_mlx5sig', 'common/mlx5', common_sources,
     ['softhca_dep', 'prm_dep', 'util_dep', 'dpdk_sdk', 'ibverbs', 'mlx5', 'threads']],
    ['compress_mlx5sig', 'rte_compress_mlx5sig', 'compress/mlx5', compress_sources,
     ['common_mlx5sig_dep', 'prm_dep', 'util_dep', 'dpdk_sdk', 'zlib']],
    ['crypto_mlx5sig', 'rte_crypto_mlx5sig', 'crypto/mlx5', crypto_sources,
     ['common_mlx5sig_dep', 'prm_dep', 'util_dep', 'dpdk_sdk', 'threads']],
]
    needs = []
    foreach name : row[4]
        needs += get_variable(name)
    endforeach
    version_map = meson.current_source_dir() / row[2] / 'version.map'
    shared = shared_library(row[1], row[3],
            c_args: ['-fno-semantic-interposition', '-DMLX5SIG_LOGTYPE=@0@_logtype'.format(row[0]),
                     row[0] in ['softhca', 'crypto_mlx5sig'] ? data_path_args : []],
            include_directories: row[2],
            dependencies: needs,
            link_args: '-Wl,--version-script=' + version_map,
            link_depends: version_map,
            soversion: 0,
            install: true,
            install_rpath: '$ORIGIN')
    # The archives are linked whole, so only one of them may take in the shared parts.
    archive = static_library(row[1],
            objects: shared.extract_all_objects(recursive: false),
            dependencies: row[0] == 'softhca' ? needs : [],
            install: true)
    set_variable(row[0] + '_lib', shared)
    set_variable(row[0] + '_static_lib', archive)
    symbol_checks += [shared, version_map]
    set_variable(row[0] + '_dep', declare_dependency(
            link_with: shared,
            include_directories: row[2]))
endforeach

# The layouts, the WQE builders and the decoder, for programs without DPDK. The drivers and softhca
# keep their own copies, so that they call them directly.
prm_objects = prm_lib.extract_all_objects(recursive: false)
mlx5sig_prm_lib = shared_library('mlx5sig-prm', wqe_sources,
        objects: prm_objects,
        include_directories: driver_includes,
        link_args: '-Wl,--version-script=' + prm_version_map,
        link_depends: prm_version_map,
        soversion: 0,
        install: true)
static_library('mlx5sig-prm',
        objects: [prm_objects, mlx5sig_prm_lib.extract_all_objects(recursive: false)],
        install: true)
symbol_checks += [mlx5sig_prm_lib, prm_version_map]
mlx5sig_prm_dep = declare_dependency(include_directories: driver_includes, link_with: mlx5sig_prm_lib)

# The preload library has an adapter of its own inside, and exports only calls of the C library.
subdir('common/softhca/uverbs')
uverbs_dep = declare_dependency(
        include_directories: driver_includes,
        link_with: static_library('uverbs', uverbs_sources,
                dependencies: [prm_dep, util_dep, ibverbs.partial_dependency(compile_args: true)],
                link_with: softhca_static_lib,
                pic: true),
        dependencies: [prm_dep, util_dep, threads])
uverbs_lib = shared_library('softhca-uverbs', uverbs_preload_source,
        dependencies: uverbs_dep,
        link_args: '-Wl,--version-script=' + uverbs_version_map,
        link_depends: uverbs_version_map,
        install: true)
symbol_checks += [uverbs_lib, uverbs_version_map]

# For programs. A PMD registers itself when it is loaded, so it must stay linked though unnamed.
foreach pmd : ['compress_mlx5sig', 'crypto_mlx5sig']
    set_variable(pmd + '_dep', declare_dependency(
            link_args: '-Wl,--push-state,--no-as-needed,@0@,--pop-state'.format(
                    get_variable(pmd + '_lib').full_path()),
            dependencies: [get_variable(pmd + '_dep'), common_mlx5sig_dep, dpdk]))
endforeach
