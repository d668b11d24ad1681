# SPDX-License-Identifier: BSD-3-Clause

crypto_sources = files(
        'bind.c',
        'binding.c',
        'chunk.c',
        'connect.c',
        'dek.c',
        'dequeue.c',
        'enqueue.c',
        'gcm.c',
        'gcm_wary.c',
        'ids.c',
        'ipsec.c',
        'pmd.c',
        'qp.c',
        'remote.c',
        'selftest.c',
        'selftest_cases.c',
        'session.c',
        'template.c',
)

install_headers('rte_pmd_mlx5sig.h')

# A test works them out anew.
self_test_answers = files('selftest_cases.c')
