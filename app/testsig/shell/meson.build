# SPDX-License-Identifier: BSD-3-Clause

shell_sources = files(
        'channel.c',
        'commands.c',
        'describe.c',
        'devices.c',
        'grammar.c',
        'inject.c',
        'input.c',
        'listen.c',
        'peer.c',
        'refusal.c',
        'settings.c',
        'shell.c',
        'slots.c',
        'stats.c',
        'traffic.c',
        'worker.c',
        'workload_compress.c',
        'workload_crypto.c',
)
