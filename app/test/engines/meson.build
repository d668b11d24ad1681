# SPDX-License-Identifier: BSD-3-Clause

# The tests of the other folders use this too.
reference_dep = declare_dependency(
        link_with: static_library('reference', files('../reference.c'), dependencies: openssl),
        include_directories: include_directories('..'),
        dependencies: openssl)
