# SPDX-License-Identifier: BSD-3-Clause

subdir('decode')
subdir('gzip')
subdir('shell')

testsig_includes = include_directories('.')
testsig_sources = decode_sources + gzip_sources + shell_sources + files(
        'bench.c',
        'block_op.c',
        'buffer.c',
        'cards.c',
        'container.c',
        'devargs.c',
        'device.c',
        'doctor.c',
        'eal.c',
        'file.c',
        'help.c',
        'key.c',
        'main.c',
        'options.c',
        'output.c',
        'permissions.c',
        'pipeline.c',
        'protect.c',
        'report.c',
)
