# SPDX-License-Identifier: BSD-3-Clause

compress_sources = files(
        'mlx5sig_compress.c',
        'mlx5sig_compress_qp.c',
        'mlx5sig_compress_selftest.c',
        'mlx5sig_compress_xform.c',
)
