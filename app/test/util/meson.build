# SPDX-License-Identifier: BSD-3-Clause

test('text', executable('test_text', 'test_text.c', dependencies: test_lib_dep), suite: 'util')
