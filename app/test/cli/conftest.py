# SPDX-License-Identifier: BSD-3-Clause
"""Gives each test of dpdk-testsig a folder with a key and some data."""

import random

import pytest

pytest.register_assert_rewrite("decoded", "testsig")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, with a 64-byte "key" and 40 blocks of "plain"."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "key").write_bytes(random.Random("key").randbytes(64))
    (tmp_path / "plain").write_bytes(random.Random("plain").randbytes(40 * 512))
