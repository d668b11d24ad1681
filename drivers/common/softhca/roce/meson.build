# SPDX-License-Identifier: BSD-3-Clause

softhca_sources += files(
        '../rdma/ip_header.c',
        'bind.c',
        'capture.c',
        'connection.c',
        'icrc.c',
        'netdev.c',
        'packet.c',
        'req_ack.c',
        'req_tx.c',
        'resp_rx.c',
        'resp_tx.c',
        'tx.c',
        'ud.c',
        'udp.c',
)
