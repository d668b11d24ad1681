# SPDX-License-Identifier: BSD-3-Clause

# The accel module for SPDK. It registers itself when it is loaded, and exports nothing.
spdk_accel = dependency('spdk_accel', required: false, method: 'pkg-config', include_type: 'system')
if not spdk_accel.found()
    subdir_done()
endif

# SPDK's symbols come from the program that loads the module, so that there is one SPDK in it.
spdk_module = shared_module('spdk_accel_mlx5sig', 'channel.c', 'device.c', 'module.c', 'signature.c',
        dependencies: [crypto_mlx5sig_dep, bus_vdev,
                       spdk_accel.partial_dependency(compile_args: true)],
        gnu_symbol_visibility: 'hidden',
        override_options: 'c_std=gnu11',
        install: true,
        install_rpath: '$ORIGIN')

# A program that has SPDK's static libraries in it cannot load a module.
if get_option('tests') and cc.get_define('SPDK_CONFIG_SHARED', prefix: '#include <spdk/config.h>',
        dependencies: spdk_accel.partial_dependency(compile_args: true)) == '1'
    spdk_app = []
    foreach name : ['spdk_event', 'spdk_event_accel', 'spdk_env_dpdk', 'spdk_syslibs']
        spdk_app += dependency(name, method: 'pkg-config', include_type: 'system')
    endforeach
    # devtools/check-spdk.sh runs it.
    executable('test_module', 'test_module.c',
            dependencies: [spdk_app, dpdk, openssl],
            link_args: '-Wl,--no-as-needed', # SPDK's subsystems register themselves
            override_options: 'c_std=gnu11')
endif
