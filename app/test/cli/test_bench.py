# SPDX-License-Identifier: BSD-3-Clause
"""bench runs what it is asked to. Its speed is for devtools/bench.sh to judge."""

import pytest

from testsig import run, run_json


@pytest.mark.parametrize("options,described", [
    ("", {"direction": "protect", "cipher": "aes-256-xts", "sig": "t10dif", "op_size": 4096,
          "block_size": 512, "working_set_mib": 0, "burst": 32}),
    ("--direction recover --cipher aes-128-xts --block 4096 --op-size 1048576 --working-set 8",
     {"direction": "recover", "cipher": "aes-128-xts", "op_size": 1048576, "working_set_mib": 8}),
    ("--direction verify --sig crc32c --block 520",
     {"direction": "verify", "cipher": "none", "op_size": 3640}),
    ("--direction verify --encrypt-sig --key-file key", {"cipher": "aes-256-xts"}),
    ("--sig none --block 4096", {"sig": "none"}),
    ("--direction recover --sessions 3 --regions 5 --descriptors 100",
     {"sessions": 3, "regions": 5, "descriptors": 100, "queue_pairs": 1}),
    ("--queue-pairs 2 --direction verify --sig t10dif-ip --op-size 65536", {"queue_pairs": 2}),
])
def test_result_describes_the_run(options, described):
    result = run_json("bench " + options)
    assert {name: result[name] for name in described} == described
    assert result["gb_per_s"] * result["ns_per_op"] == pytest.approx(result["op_size"], rel=1e-4)


def test_text_result_is_one_line():
    (line,) = run("bench --cipher none").stdout.splitlines()
    assert b"GB/s" in line and b"cipher none" in line
