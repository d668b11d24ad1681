# SPDX-License-Identifier: BSD-3-Clause

decode_sources = files(
        'decode.c',
        'decode_json.c',
        'hex_line.c',
        'paste.c',
)
