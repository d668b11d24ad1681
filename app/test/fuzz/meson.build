# SPDX-License-Identifier: BSD-3-Clause

# devtools/fuzz.sh builds these, with clang.
fuzz_deps = [dpdk_sdk.partial_dependency(compile_args: true, includes: true), prm_dep, util_dep, cmocka,
             reference_dep, jansson, zlib]
fuzz_includes = include_directories('../softhca', '../lib/harness', '../../testsig',
        '../../../drivers/common/mlx5', '../../../drivers/common/softhca')

# What makes the objects and the data is not under test, and is fast without the tracing.
fuzz_lib = static_library('fuzz', 'input.c', 'stand_ins.c', 'world.c', '../softhca/rig_peers.c',
        '../softhca/rig_commands.c', '../lib/reference.c',
        c_args: cc.get_id() == 'clang' ? '-fno-sanitize=fuzzer-no-link' : [],
        include_directories: fuzz_includes,
        dependencies: fuzz_deps,
        build_by_default: false)

wraps = []
foreach name : ['arc4random', 'arc4random_uniform', 'clock_gettime', 'getrandom',
                'shca_buffer_free', 'shca_buffer_reserve', 'shca_codecs_free', 'shca_codecs_new',
                'shca_tables_free', 'shca_tables_init', 'shca_thread_start', 'shca_udp_receive',
                'socket', 'softhca_bind']
    wraps += '-Wl,--wrap=' + name
endforeach
fuzz_adapter = declare_dependency(link_with: softhca_static_lib, link_args: wraps)
fuzz_moves = declare_dependency(
        link_with: static_library('fuzz_moves', 'moves.c',
                '../../../drivers/common/mlx5/wqe/bsf.c',
                '../../../drivers/common/mlx5/wqe/send.c',
                include_directories: fuzz_includes,
                dependencies: fuzz_deps,
                build_by_default: false),
        dependencies: fuzz_adapter)

foreach name, needs : {
    'cm': declare_dependency(dependencies: [uverbs_dep, fuzz_adapter],
            link_args: '-Wl,--wrap=shcm_manager_start'),
    'container': declare_dependency(sources: files('../../testsig/io/container.c',
            '../../testsig/cli/help.c', '../../testsig/cli/metadata.c',
            '../../testsig/cli/options.c', '../../testsig/cli/report.c'),
            compile_args: '-DMLX5SIG_VERSION=""',
            include_directories: include_directories('../../../drivers/crypto/mlx5'),
            dependencies: [dpdk.partial_dependency(link_args: true, links: true), isal]),
    'decoder': declare_dependency(sources: decode_sources + files('../../testsig/io/file.c',
            '../../testsig/io/output.c', '../../testsig/io/permissions.c',
            '../../testsig/cli/report.c')),
    'gzip': declare_dependency(sources: gzip_reader_sources + files('../../testsig/cli/report.c'),
            dependencies: isal),
    'iwarp': declare_dependency(dependencies: fuzz_moves, link_args: [
            '-Wl,--wrap=shiw_tcp_check_address,--wrap=shiw_tcp_connect,--wrap=shiw_tcp_listen']),
    'mailboxes': fuzz_moves,
    'roce': declare_dependency(dependencies: fuzz_moves, link_args: '-Wl,--wrap=shca_udp_send'),
    'uverbs': declare_dependency(dependencies: [uverbs_dep, fuzz_adapter],
            sources: files('ioctl.c'), link_args: '-Wl,--wrap=msync'),
    'wqes': fuzz_moves,
}
    executable('fuzz_' + name, 'fuzz_' + name + '.c',
            include_directories: fuzz_includes,
            link_with: fuzz_lib,
            link_args: '-fsanitize=fuzzer',
            dependencies: [needs, fuzz_deps],
            build_by_default: false)
endforeach
