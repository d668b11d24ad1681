# SPDX-License-Identifier: BSD-3-Clause

codec_jobs = static_library('codec_jobs', 'jobs.c',
        dependencies: [engines_dep, test_lib_dep])

foreach name : ['deflate', 'inflate', 'lz4', 'sums']
    program = executable('test_codecs_' + name, 'test_' + name + '.c',
            link_with: codec_jobs,
            dependencies: [engines_dep, test_lib_dep])
    test(name, program, suite: 'codecs', timeout: 120)
endforeach
