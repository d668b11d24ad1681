# SPDX-License-Identifier: BSD-3-Clause

subdir('engines')
subdir('harness')
subdir('common')
subdir('crypto')
subdir('cli')
subdir('stock')
