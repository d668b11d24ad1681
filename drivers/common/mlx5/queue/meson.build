# SPDX-License-Identifier: BSD-3-Clause

common_sources += files(
        'dump.c',
        'hw_qp.c',
        'list.c',
        'mkey_pool.c',
        'mmo.c',
        'queue.c',
        'recovery.c',
        'selftest.c',
        'sgl.c',
        'umem.c',
)
