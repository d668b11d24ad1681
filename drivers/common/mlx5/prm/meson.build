# SPDX-License-Identifier: BSD-3-Clause

prm_sources = files(
        '../decode/command.c',
        '../decode/cqe.c',
        '../decode/meanings.c',
        '../decode/print.c',
        '../decode/umr.c',
        '../decode/walk.c',
        '../decode/wqe.c',
        'prm_names.c',
)
