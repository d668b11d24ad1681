# SPDX-License-Identifier: BSD-3-Clause

# Each of the first three folders uses only those above it. The other four hold the commands, and
# none of them uses another.
subdir('cli')
subdir('io')
subdir('dev')

subdir('cmd')
subdir('decode')
subdir('gzip')
subdir('shell')

testsig_includes = include_directories('.')
testsig_sources = [files('main.c'), testsig_cli_sources, testsig_io_sources, testsig_dev_sources,
                   testsig_cmd_sources, decode_sources, gzip_sources, shell_sources]
