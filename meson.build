# SPDX-License-Identifier: BSD-3-Clause

project('mlx5sig', 'c',
        version: '0.1.0',
        license: 'BSD-3-Clause',
        meson_version: '>= 0.63',
        default_options: [
            'c_std=c11',
            'warning_level=2',
            'buildtype=debugoptimized',
        ])

cc = meson.get_compiler('c')
fs = import('fs')

add_project_arguments(
        '-D_GNU_SOURCE',
        '-DALLOW_EXPERIMENTAL_API',
        '-Wshadow',
        '-Wmissing-prototypes',
        '-Wstrict-prototypes',
        '-Wformat=2',
        '-Wno-missing-field-initializers',
        language: 'c')
if get_option('b_sanitize') != 'none'
    add_project_arguments('-DMLX5SIG_SMALL_CODE', language: 'c')
endif
if cc.get_id() == 'clang'
    # "#pragma GCC unroll" is only a hint, and clang warns where it does not follow one.
    add_project_arguments('-Wno-pass-failed', language: 'c')
endif

# Name everything that is missing at once. Each row: variable, pkg-config name, Debian package.
libraries = [
    ['dpdk', 'libdpdk', 'libdpdk-dev'],
    ['gcrypt', 'libgcrypt', 'libgcrypt20-dev'],
    ['ibverbs', 'libibverbs', 'libibverbs-dev'],
    ['isal', 'libisal', 'libisal-dev'],
    ['jansson', 'jansson', 'libjansson-dev'],
    ['libdeflate', 'libdeflate', 'libdeflate-dev'],
    ['lz4', 'liblz4', 'liblz4-dev'],
    ['mlx5', 'libmlx5', 'libibverbs-dev'],
    ['xxhash', 'libxxhash', 'libxxhash-dev'],
    ['zlib', 'zlib', 'zlib1g-dev'],
]
if get_option('tests')
    libraries += [
        ['cmocka', 'cmocka', 'libcmocka-dev'],
        ['openssl', 'libcrypto', 'libssl-dev'],
        ['rdmacm', 'librdmacm', 'librdmacm-dev'],
    ]
endif
missing = []
foreach library : libraries
    found = dependency(library[1], required: false, method: 'pkg-config', include_type: 'system')
    set_variable(library[0], found)
    if not found.found() and library[2] not in missing
        missing += library[2]
    endif
endforeach
if missing.length() > 0
    error('missing libraries: install ' + ' '.join(missing) + ', or run devtools/build.sh')
endif
if dpdk.version().version_compare('< 22.11')
    error('DPDK ' + dpdk.version() + ' is too old: install 22.11 or newer')
endif
threads = dependency('threads')

# Distributions leave DPDK's driver headers out, and their structures change in point releases.
sdk_args = ['-DALLOW_INTERNAL_API']
if not cc.has_header('cryptodev_pmd.h', dependencies: dpdk)
    sdk_dir = get_option('dpdk_sdk')
    if sdk_dir == ''
        sdk_dir = meson.project_source_root() / '.dpdk-sdk' / dpdk.version()
    endif
    if not fs.exists(sdk_dir / 'cryptodev_pmd.h')
        error('the driver headers of DPDK ' + dpdk.version() + ' are not in ' + sdk_dir +
              ': run devtools/fetch-dpdk-headers.sh, or install DPDK with -Denable_driver_sdk=true')
    endif
    sdk_args += '-isystem' + sdk_dir
endif
bus_vdev = cc.find_library('rte_bus_vdev', dirs: dpdk.get_variable(pkgconfig: 'libdir'))
dpdk_sdk = declare_dependency(compile_args: sdk_args, dependencies: [dpdk, bus_vdev])

subdir('drivers')

# Defined here, so that it lands at the top of the build folder.
subdir('app/testsig')
testsig = executable('dpdk-testsig', testsig_sources,
        c_args: '-DMLX5SIG_VERSION="' + meson.project_version() + '"',
        include_directories: testsig_includes,
        dependencies: [crypto_mlx5sig_dep, compress_mlx5sig_dep, prm_dep, util_dep, bus_vdev, gcrypt,
                       isal, jansson, zlib],
        install: true,
        install_rpath: get_option('prefix') / get_option('libdir'))
subdir('app/softhca-run')
softhca_run = executable('softhca-run', softhca_run_sources, uverbs_devargs_source,
        link_depends: uverbs_lib,
        dependencies: [softhca_dep, prm_dep, util_dep],
        install: true,
        install_rpath: get_option('prefix') / get_option('libdir'))
subdir('install')
subdir('spdk')

if get_option('tests')
    executable('peer_pipeline', 'devtools/peer_pipeline.c', dependencies: [openssl, gcrypt, isal])
    executable('bench_shapes', 'devtools/bench_shapes.c',
            dependencies: [crypto_mlx5sig_dep, openssl, gcrypt, isal])
    executable('bench_drives', 'devtools/bench_drives.c',
            dependencies: [crypto_mlx5sig_dep, openssl, gcrypt, isal])
    executable('bench_gcm', 'devtools/bench_gcm.c', dependencies: [dpdk, openssl])
    executable('bench_remote', 'devtools/bench_remote.c', dependencies: crypto_mlx5sig_dep)
    executable('peer_tcp', 'devtools/peer_tcp.c')
    executable('peer_udp', 'devtools/peer_udp.c')
    executable('peer_udp_latency', 'devtools/peer_udp_latency.c')
    executable('host_cost', 'devtools/host_cost.c', dependencies: dpdk)

    # Debian's python3-* packages belong to the system's interpreter.
    python = find_program('/usr/bin/python3', 'python3')
    pytest_args = ['-B', files('devtools/pytest_tap.py')]
    subdir('app/test')
    test('exported symbols', python, args: [files('devtools/check-symbols.py'), symbol_checks],
            suite: 'install')
    test('layers', python,
            args: [files('devtools/check-layers.py'), meson.project_source_root(),
                   meson.project_build_root()],
            depends: [compress_mlx5sig_lib, crypto_mlx5sig_lib, mlx5sig_prm_lib, uverbs_lib],
            suite: 'install',
            timeout: 120)
    executable('verbs_cost', 'devtools/verbs_cost.c',
            include_directories: 'app/test/verbs',
            link_with: verbs_test_lib,
            dependencies: [verbs_test_deps, cc.find_library('m')])
endif
