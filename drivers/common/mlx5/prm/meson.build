# SPDX-License-Identifier: BSD-3-Clause

prm_sources = files(
        '../decode/command.c',
        '../decode/cqe.c',
        '../decode/meanings.c',
        '../decode/print.c',
        '../decode/umr.c',
        '../decode/walk.c',
        '../decode/wqe.c',
        'prm_names.c',
)

# What libmlx5sig-prm offers. Its headers include each other by these folders.
prm_version_map = meson.current_source_dir() / 'version.map'
install_headers(
        'prm_admin.h',
        'prm_bsf.h',
        'prm_cap.h',
        'prm_cmd.h',
        'prm_cqc.h',
        'prm_cqe.h',
        'prm_crypto.h',
        'prm_eqe.h',
        'prm_flow.h',
        'prm_kernel.h',
        'prm_layout.h',
        'prm_mailbox.h',
        'prm_mkey.h',
        'prm_mmo.h',
        'prm_names.h',
        'prm_port.h',
        'prm_qpc.h',
        'prm_receive.h',
        'prm_soft.h',
        'prm_transport.h',
        'prm_wqe.h',
        subdir: 'mlx5sig/prm')
install_headers('../wqe/barrier.h', '../wqe/bsf.h', '../wqe/cq.h', '../wqe/send.h', '../wqe/wqe.h',
        subdir: 'mlx5sig/wqe')
install_headers('../decode/prm_decode.h', subdir: 'mlx5sig/decode')
install_headers('../../util/compiler.h', subdir: 'mlx5sig/util')
