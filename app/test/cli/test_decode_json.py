# SPDX-License-Identifier: BSD-3-Clause
"""decode --json streams, and is whole or fails."""

import json
import resource

import pytest
from testsig import peak_kib, run, run_json, write

SEND = b"0000010a 00123402 00000008 00000000 80000002 68690000 00000000 00000000\n"
DATA = b"00000008 000000bb 0000000000002000\n"
# A commissioning token, which is one field however long it is.
TOKEN = b"08050000 00000000 0000c003 00000000" + b"5a" * 400000 + b"\n"


def limited(kib):
    return run("decode --json hex", None,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (kib << 10, kib << 10)))


@pytest.fixture
def plain_allocator():
    write("hex", SEND)
    if limited(1 << 20).returncode != 0:
        pytest.skip("a sanitizer has its own allocator, and needs all the address space")


@pytest.mark.parametrize("line, options", [(SEND, ""), (DATA, "--kind recv")])
def test_memory_does_not_grow_with_items_or_segments(plain_allocator, line, options):
    write("few", line * 10)
    write("many", line * 20000)
    few, many = (peak_kib(f"decode --json {options} {name}") for name in ("few", "many"))
    assert many < few + 2048


def test_short_of_memory_it_is_whole_or_fails(plain_allocator):
    write("hex", SEND + TOKEN + SEND[:35])
    whole = run_json("decode hex", 1)
    too_little, enough, failures = 0, 1 << 20, 0
    while enough - too_little > 64:
        kib = (too_little + enough) // 2
        too_little, enough = (too_little, kib) if limited(kib).returncode == 1 else (kib, enough)
    for kib in range(enough, enough - 2048, -128):
        result = limited(kib)
        report = json.loads(result.stdout)
        if result.returncode != 2:
            assert (result.returncode, report) == (1, whole)
            continue
        assert report["status"] == "error" and b"out of memory" in result.stderr
        failures += len(report.get("items", [])) == 2
    assert failures > 0


@pytest.mark.parametrize("text, status, items", [(SEND, 0, 1), (SEND + b"0000", 1, 2),
                                                 (SEND + b"hello", 2, 1), (b"", 2, 0)])
def test_every_outcome_has_the_same_keys(text, status, items):
    report = run_json("decode", status, input=text)
    assert set(report) == {"status", "malformed", "items"} | ({"error"} if status else set())
    assert [set(item) for item in report["items"]] == items * [
        {"line", "kind", "name", "segments", "notes", "problems"}]


@pytest.mark.parametrize("options", ["", "--json"])
def test_a_lost_report_outranks_a_malformed_item(options):
    with open("/dev/full", "wb") as full:
        assert b"cannot write" in run(f"decode {options}", 2, input=b"0000", stdout=full).stderr
