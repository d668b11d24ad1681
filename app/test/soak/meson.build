# SPDX-License-Identifier: BSD-3-Clause

# devtools/soak.sh runs it at length.
test('soak',
        executable('soak', 'samples.c', 'soak.c', 'worker.c',
                dependencies: [crypto_mlx5sig_dep, compress_mlx5sig_dep, bus_vdev, reference_dep,
                               threads, zlib]),
        args: ['500000', 'timeout_ms=100'],
        suite: 'soak',
        timeout: 300)
