# SPDX-License-Identifier: BSD-3-Clause

crypto_sources = files(
        'mlx5sig_crypto.c',
        'mlx5sig_crypto_answers.c',
        'mlx5sig_crypto_binding.c',
        'mlx5sig_crypto_blocks.c',
        'mlx5sig_crypto_burst.c',
        'mlx5sig_crypto_flat.c',
        'mlx5sig_crypto_gcm.c',
        'mlx5sig_crypto_keys.c',
        'mlx5sig_crypto_plan.c',
        'mlx5sig_crypto_qp.c',
        'mlx5sig_crypto_recipe.c',
        'mlx5sig_crypto_selftest.c',
        'mlx5sig_crypto_session.c',
)

install_headers('rte_pmd_mlx5sig.h')

# A test works them out anew.
self_test_answers = files('mlx5sig_crypto_answers.c')
