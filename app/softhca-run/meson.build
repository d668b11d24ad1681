# SPDX-License-Identifier: BSD-3-Clause

softhca_run_sources = files('main.c', 'supervise.c', 'tree.c')
