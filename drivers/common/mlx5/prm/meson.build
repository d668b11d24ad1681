# SPDX-License-Identifier: BSD-3-Clause

prm_sources = files(
        'decode_command.c',
        'decode_cqe.c',
        'decode_meanings.c',
        'decode_print.c',
        'decode_umr.c',
        'decode_walk.c',
        'decode_wqe.c',
        'prm_names.c',
)
