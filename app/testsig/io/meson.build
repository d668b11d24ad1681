# SPDX-License-Identifier: BSD-3-Clause

testsig_io_sources = files(
        'container.c',
        'file.c',
        'key.c',
        'output.c',
        'permissions.c',
)
