# SPDX-License-Identifier: BSD-3-Clause

# The helpers that several suites share. Only the harness needs DPDK.

reference_dep = declare_dependency(
        link_with: static_library('reference', 'nist.c', 'reference.c',
                dependencies: [cmocka, openssl]),
        include_directories: '.',
        dependencies: openssl)

test_lib_deps = [cmocka, reference_dep, util_dep]
test_lib_dep = declare_dependency(
        link_with: static_library('test_lib', 'deflate_parser.c', 'fenced.c',
                dependencies: test_lib_deps),
        dependencies: test_lib_deps)

vectors_dep = declare_dependency(
        link_with: static_library('vectors', 'vectors.c',
                c_args: '-DVECTORS_DIR="' + meson.project_source_root() / 'app/test/vectors"',
                dependencies: [test_lib_dep, jansson]),
        dependencies: [test_lib_dep, jansson])

test_python_path = meson.current_source_dir() / 'python'

subdir('harness')
