# SPDX-License-Identifier: BSD-3-Clause

# What parses a file is also built into a fuzz target.
gzip_reader_sources = files('decompress.c', 'gzip.c', 'reader.c')
gzip_sources = gzip_reader_sources + files('compress.c', 'gzip_job.c')
