# SPDX-License-Identifier: BSD-3-Clause
"""--devargs trace=1, and errors that the driver logs with their WQE."""

import gzip
import re
from pathlib import Path

import pytest
from testsig import flip, read, run, run_json, write


@pytest.mark.parametrize("job, opcode", [("protect --raw --key-file key", b"UMR"),
                                         ("compress", b"MMO")])
def test_trace_goes_to_standard_error_and_leaves_the_data_alone(job, opcode):
    traced = run(job + " --devargs trace=1 plain -")
    assert traced.stdout == run(job + " plain -").stdout
    for words in [b"command CREATE_QP", b"posts WQE 0", opcode, b"takes CQE 0"]:
        assert words in traced.stderr
    assert run_json(job + " --devargs trace=1 plain out")["status"] == "ok"


def test_each_destroyed_object_is_named_by_its_kind():
    trace = run("protect --key-file key --devargs trace=1 plain out").stderr.decode()
    destroyed = re.findall(r"destroy (.*) (0x\w+): done", trace)
    assert {kind for kind, _ in destroyed} == {
        "PD", "UAR", "UMEM", "region", "sink key", "mkey", "PSV", "CQ", "QP", "DEK"}
    registered = re.findall(r"register .* as (\w+) (0x\w+): done", trace)
    assert registered and set(registered) <= set(destroyed)


def without_what_varies(trace):
    """Addresses, the numbers that the adapter gives its objects, and the guards of random data."""
    trace = re.sub(r"(address=|bytes at |_high=|region |QP |mkey |PSV )0x\w+", r"\1", trace)
    trace = re.sub(r"\b(id|dek|qpn|(mem_)?psv|[mlr]key|operand)=0x\w+", r"\1=", trace)
    return re.sub(r"(stored|computed) \w{4}", r"\1 ", trace)


def test_listings_of_the_guide_are_the_trace_of_its_run():
    guide = (Path(__file__).parents[3] / "doc/guide/decoder.md").read_text()
    guide = guide[guide.index("```sh"):]
    (line,) = re.findall(r"^dpdk-testsig (.*)", guide, re.MULTILINE)
    write("plain", read("plain")[:1024])
    trace = run(line).stderr.decode()
    flip("signed", 600)
    line = line.replace("protect", "recover").replace("plain signed", "signed back")
    trace = without_what_varies(trace + run(line, 1).stderr.decode())
    listings = re.findall(r"^```\n(mlx5sig: .*?)```", guide, re.MULTILINE | re.DOTALL)
    assert len(listings) == guide.count("```") // 2 - 1
    for message in re.findall(r"mlx5sig: .*\n(?:(?!mlx5sig: ).*\n)*", "".join(listings)):
        listed = re.escape(without_what_varies(message))
        assert re.search(listed + "(mlx5sig|dpdk-testsig): ", trace), message


def test_error_completion_gives_one_line():
    write("bad.gz", gzip.compress(read("plain")))
    flip("bad.gz", 11)
    (line,) = run("decompress bad.gz out", 1).stderr.splitlines()
    assert b"\\x0a" not in line
