# SPDX-License-Identifier: BSD-3-Clause

foreach subject : ['ids']
    test('cm_' + subject, softhca_run,
            args: executable('test_cm_' + subject, 'test_' + subject + '.c', 'ids.c',
                    dependencies: [rdmacm, ibverbs, cmocka, zlib]),
            suite: 'cm',
            timeout: 300)
endforeach
