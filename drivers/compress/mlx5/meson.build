# SPDX-License-Identifier: BSD-3-Clause

compress_sources = files(
        'pmd.c',
        'qp.c',
        'selftest.c',
        'view.c',
        'xform.c',
)
