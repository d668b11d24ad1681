# SPDX-License-Identifier: BSD-3-Clause

softhca_sources += files(
        'answers.c',
        'capture.c',
        'connection.c',
        'datagram.c',
        'icrc.c',
        'outgoing.c',
        'packet.c',
        'plug.c',
        'receiver.c',
        'recovery.c',
        'route.c',
        'sender.c',
        'udp.c',
        'wire.c',
)
