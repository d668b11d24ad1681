# SPDX-License-Identifier: BSD-3-Clause

engines_deps = [gcrypt, isal, threads]

engines_lib = static_library('shca_engines',
        files('blocks.c', 'checksum.c', 'engines.c', 'portable.c'),
        dependencies: engines_deps,
        pic: true)

engines_dep = declare_dependency(
        link_with: engines_lib,
        include_directories: include_directories('.'),
        dependencies: engines_deps)
