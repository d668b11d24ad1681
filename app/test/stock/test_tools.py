# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's own scripts show our data. BUSY_DEVICE names a program that waits to be looked at."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile

import pytest

PROGRAM = os.environ["BUSY_DEVICE"]
BUSY, FLEETING = "crypto_mlx5sig0", "crypto_mlx5sig1"


def run_script(name, *arguments, **options):
    script = shutil.which(name)
    if script is None:
        pytest.skip("missing package: dpdk or dpdk-dev")
    return subprocess.run([sys.executable, script, *arguments], check=True, text=True, timeout=120,
                          stdout=subprocess.PIPE, **options).stdout


@pytest.fixture(scope="module")
def program():
    # Not tmp_path: a socket's path must be short.
    with tempfile.TemporaryDirectory() as runtime, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RUNTIME_DIRECTORY", runtime)
        with subprocess.Popen([PROGRAM], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              text=True) as process:
            assert "ready\n" in process.stdout
            yield process
            process.communicate(timeout=120)
        assert process.returncode == 0


def ask(*requests):
    lines = "".join(f"/mlx5sig/{request}\n" for request in requests)
    replies = run_script("dpdk-telemetry.py", input=lines).splitlines()
    assert len(replies) == len(requests)
    return [value for reply in replies for value in json.loads(reply).values()]


def test_telemetry_counts_what_the_program_did(program):
    names, info, stats, busy, idle = ask("list", f"info,{BUSY}", f"stats,{BUSY}",
                                         f"queue_stats,{BUSY},0", f"queue_stats,{BUSY},1")
    assert set(names) - {FLEETING} == {BUSY}
    assert info == {"adapter": "softhca", "model": "bf3", "cpu_path": "portable",
                    "key_mode": "plain", "queue_pairs": 2}
    assert busy == {"enqueued": 7, "dequeued": 7, "refused": 0, "failed": 3, "doorbells": 7,
                    "wqe_groups": 7, "signature_errors": 2, "recoveries": 1, "timeouts": 0}
    assert idle == dict.fromkeys(busy, 0)
    assert stats.pop("regions") > 0
    assert stats == busy | {"keys": 1}


def test_telemetry_answers_bad_requests_with_null(program):
    requests = ["info", "info,absent", "stats", "stats,crypto", "queue_stats", "queue_stats,,0",
                f"queue_stats,{'b' * 900},0",
                *(f"queue_stats,{BUSY}{rest}" for rest in ["", ",", ",2", ",-1", ",65536", ",0x"])]
    assert ask(*requests) == [None] * len(requests)


def test_telemetry_survives_a_device_that_comes_and_goes(program):
    replies = ask(*[f"stats,{FLEETING}", f"queue_stats,{FLEETING},0"] * 1000)
    assert {reply["enqueued"] for reply in replies if reply is not None} == {0}
    assert program.poll() is None


@pytest.mark.parametrize("driver, own, foreign", [("crypto", "wcs_file", "log-block-size"),
                                                  ("compress", "log-block-size", "wcs_file")])
def test_pmdinfo_shows_the_device_arguments(driver, own, foreign):
    library = f"{os.environ['DRIVERS']}/librte_{driver}_mlx5sig.so"
    (info,) = [entry for entry in json.loads(run_script("dpdk-pmdinfo.py", library))
               if entry["name"] == driver + "_mlx5sig"]
    keys = re.findall(r"(\S+)=", info["params"])
    assert {own, "model", "trace"} <= set(keys) and foreign not in keys
