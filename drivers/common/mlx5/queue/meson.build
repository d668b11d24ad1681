# SPDX-License-Identifier: BSD-3-Clause

common_sources += files(
        'hw_qp.c',
        'list.c',
        'mmo.c',
        'queue.c',
        'recovery.c',
        'selftest.c',
        'sgl.c',
        'umem.c',
)
