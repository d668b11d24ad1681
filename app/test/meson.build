# SPDX-License-Identifier: BSD-3-Clause

subdir('engines')
subdir('codecs')
subdir('harness')
subdir('common')
subdir('crypto')
subdir('compress')
subdir('cli')
subdir('stock')
subdir('verbs')
subdir('cm')
subdir('roce')
