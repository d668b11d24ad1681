# SPDX-License-Identifier: BSD-3-Clause

common_sources = files(
        'mlx5sig_args.c',
        'mlx5sig_backend_devx.c',
        'mlx5sig_backend_inherited.c',
        'mlx5sig_backend_soft.c',
        'mlx5sig_bsf.c',
        'mlx5sig_card.c',
        'mlx5sig_commands.c',
        'mlx5sig_device.c',
        'mlx5sig_features.c',
        'mlx5sig_info.c',
        'mlx5sig_log.c',
        'mlx5sig_memory.c',
        'mlx5sig_memory_cache.c',
        'mlx5sig_message.c',
        'mlx5sig_mmo.c',
        'mlx5sig_pieces.c',
        'mlx5sig_queue.c',
        'mlx5sig_range_tree.c',
        'mlx5sig_registry.c',
        'mlx5sig_repeat.c',
        'mlx5sig_rings.c',
        'mlx5sig_selftest.c',
        'mlx5sig_telemetry.c',
        'mlx5sig_trace.c',
)

install_headers('rte_pmd_mlx5sig_common.h')
