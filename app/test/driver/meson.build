# SPDX-License-Identifier: BSD-3-Clause

# Parts of the drivers' common layer, without a PMD.
foreach subject : ['queue_options', 'range_tree']
    test(subject,
            executable('test_' + subject, 'test_' + subject + '.c',
                    dependencies: [common_mlx5sig_dep, prm_dep, dpdk_sdk, harness_dep]),
            suite: 'driver',
            timeout: 300)
endforeach
