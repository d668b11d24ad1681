# SPDX-License-Identifier: BSD-3-Clause
"""--devargs trace=1, and errors that the driver logs with their WQE."""

import gzip

import pytest
from testsig import flip, read, run, run_json, write


@pytest.mark.parametrize("job, opcode", [("protect --key-file key", b"UMR"), ("compress", b"MMO")])
def test_trace_goes_to_standard_error_and_leaves_the_data_alone(job, opcode):
    traced = run(job + " --devargs trace=1 plain -")
    assert traced.stdout == run(job + " plain -").stdout
    for words in [b"command CREATE_QP", b"posts WQE 0", opcode, b"takes CQE 0"]:
        assert words in traced.stderr
    assert run_json(job + " --devargs trace=1 plain out")["status"] == "ok"


def test_error_completion_gives_one_line():
    write("bad.gz", gzip.compress(read("plain")))
    flip("bad.gz", 11)
    (line,) = run("decompress bad.gz out", 1).stderr.splitlines()
    assert b"\\x0a" not in line
