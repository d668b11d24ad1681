# SPDX-License-Identifier: BSD-3-Clause

# A project of its own, which builds examples against an installation. -Dprefer_static=true links
# the archives.
project('mlx5sig-examples', 'c')

mlx5sig = dependency('libmlx5sig')
foreach name : ['deflate_text', 'gcm_message', 'protect_blocks', 'separate_fields']
    executable(name, name + '.c', c_args: '-DALLOW_EXPERIMENTAL_API', dependencies: mlx5sig)
endforeach

# softhca-run needs the shared rdma-core.
executable('post_wqes', 'post_wqes.c',
        dependencies: [dependency('libmlx5sig-prm'), dependency('libmlx5', static: false),
                       dependency('libibverbs', static: false)])
