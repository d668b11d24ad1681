# SPDX-License-Identifier: BSD-3-Clause

testsig_cli_sources = files(
        'help.c',
        'metadata.c',
        'options.c',
        'report.c',
)
