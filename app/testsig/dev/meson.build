# SPDX-License-Identifier: BSD-3-Clause

testsig_dev_sources = files(
        'block_op.c',
        'buffer.c',
        'codec.c',
        'devargs.c',
        'dpdk_device.c',
        'eal.c',
        'pipeline.c',
        'workers.c',
)
