# SPDX-License-Identifier: BSD-3-Clause

crypto_sources = files(
        'auth.c',
        'bench/burst.c',
        'bench/stand_ins.c',
        'binding.c',
        'chunk.c',
        'dek.c',
        'dequeue.c',
        'enqueue.c',
        'gcm.c',
        'gcm_wary.c',
        'ids.c',
        'ipsec.c',
        'passes/plan.c',
        'passes/post.c',
        'passes/wide.c',
        'peer/bind.c',
        'peer/connect.c',
        'peer/remote.c',
        'peer/stage.c',
        'pmd.c',
        'qp.c',
        'raw.c',
        'refusal.c',
        'selftest.c',
        'selftest_cases.c',
        'session.c',
        'template.c',
        'view.c',
)

install_headers('rte_pmd_mlx5sig.h')

# A test works them out anew.
self_test_answers = files('selftest_cases.c')
