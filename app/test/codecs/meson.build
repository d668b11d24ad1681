# SPDX-License-Identifier: BSD-3-Clause

# The tests of the other folders use this too.
deflate_parser_dep = declare_dependency(
        link_with: static_library('deflate_parser', 'deflate_parser.c'),
        include_directories: include_directories('.'))

codec_samples = static_library('codec_samples', 'samples.c',
        dependencies: [engines_dep, fenced_dep, reference_dep, cmocka])

foreach name : ['deflate', 'inflate', 'lz4', 'sums']
    program = executable('test_codecs_' + name, 'test_' + name + '.c',
            link_with: codec_samples,
            dependencies: [deflate_parser_dep, engines_dep, fenced_dep, reference_dep, cmocka])
    test(name, program, suite: 'codecs', timeout: 120)
endforeach
