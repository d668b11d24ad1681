# SPDX-License-Identifier: BSD-3-Clause

testsig_sources = files(
        'bench.c',
        'cards.c',
        'buffer.c',
        'codec.c',
        'compress.c',
        'decompress.c',
        'device.c',
        'doctor.c',
        'eal.c',
        'file.c',
        'gzip.c',
        'gzip_job.c',
        'key.c',
        'main.c',
        'options.c',
        'output.c',
        'pipeline.c',
        'protect.c',
        'report.c',
)
