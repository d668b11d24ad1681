# SPDX-License-Identifier: BSD-3-Clause

uverbs_devargs_source = files('devargs.c')
uverbs_version_map = meson.current_source_dir() / 'version.map'
uverbs_preload_source = files('preload/paths.c', 'preload/preload.c', 'preload/sockets.c',
        'preload/verbs.c')
uverbs_sources = uverbs_devargs_source + files(
        'call.c',
        'cm/addresses.c',
        'cm/channel.c',
        'cm/ib/backend.c',
        'cm/ib/connect.c',
        'cm/ib/gsi.c',
        'cm/ib/inbound.c',
        'cm/loopback.c',
        'cm/manager.c',
        'cm/parameters.c',
        'cm/refusals.c',
        'cm/ucma.c',
        'context.c',
        'cq.c',
        'device.c',
        'devx.c',
        'dispatch.c',
        'events.c',
        'memory.c',
        'network.c',
        'object.c',
        'port.c',
        'preload/cm_node.c',
        'preload/netlink.c',
        'preload/sysfs.c',
        'qp.c',
        'qp_state.c',
        'queues.c',
        'srq.c',
        'subscriptions.c',
        'wq.c',
)
