# SPDX-License-Identifier: BSD-3-Clause

testsig_sources = files(
        'bench.c',
        'buffer.c',
        'device.c',
        'eal.c',
        'file.c',
        'key.c',
        'main.c',
        'options.c',
        'output.c',
        'pipeline.c',
        'protect.c',
        'report.c',
)
