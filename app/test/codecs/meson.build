# SPDX-License-Identifier: BSD-3-Clause

# The tests of the other folders use this too.
deflate_parser_dep = declare_dependency(
        link_with: static_library('deflate_parser', 'deflate_parser.c'),
        include_directories: include_directories('.'))
