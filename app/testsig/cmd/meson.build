# SPDX-License-Identifier: BSD-3-Clause

testsig_cmd_sources = files(
        'bench.c',
        'cards.c',
        'doctor.c',
        'protect.c',
        'protect_judge.c',
        'protect_stream.c',
)
