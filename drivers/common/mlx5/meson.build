# SPDX-License-Identifier: BSD-3-Clause

common_sources = files(
        'backend/devx.c',
        'backend/devx_open.c',
        'backend/inherited.c',
        'backend/soft.c',
        'dev/caps.c',
        'dev/cmd.c',
        'dev/device.c',
        'dev/features.c',
        'dev/mr.c',
        'dev/mr_cache.c',
        'dev/range_tree.c',
        'dev/trace.c',
        'log.c',
        'pmd/api.c',
        'pmd/devargs.c',
        'pmd/glue.c',
        'pmd/hint.c',
        'pmd/probe.c',
        'pmd/registry.c',
        'pmd/telemetry.c',
        'pmd/view.c',
)
wqe_sources = files('wqe/bsf.c', 'wqe/send.c')
common_sources += wqe_sources
subdir('queue')

install_headers('rte_pmd_mlx5sig_common.h')
