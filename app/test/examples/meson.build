# SPDX-License-Identifier: BSD-3-Clause

examples = []
foreach name, driver : {
    'deflate_text': compress_mlx5sig_dep,
    'gcm_message': crypto_mlx5sig_dep,
    'separate_fields': crypto_mlx5sig_dep,
}
    examples += executable(name, meson.project_source_root() / 'examples' / name + '.c',
            dependencies: driver)
endforeach
test('examples', python,
        args: [pytest_args, files('test_examples.py')],
        env: {'EXAMPLES': meson.current_build_dir()},
        depends: examples,
        protocol: 'tap',
        suite: 'install',
        timeout: 300)

release = meson.project_version().split('.')
test('version macro',
        executable('test_version', 'test_version.c',
                c_args: ['-DMAJOR=' + release[0], '-DMINOR=' + release[1], '-DPATCH=' + release[2]],
                dependencies: common_mlx5sig_dep.partial_dependency(includes: true)),
        suite: 'install')
