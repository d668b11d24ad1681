# SPDX-License-Identifier: BSD-3-Clause
"""Run the crypto-perf lines of doc/guide/stock-tools.md. test_autotest.py has dpdk-test's."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

GUIDE = Path(__file__).parents[3] / "doc/guide/stock-tools.md"
OPS = 20000


def run_section(tmp_path, title):
    if shutil.which("dpdk-test-crypto-perf") is None:
        pytest.skip("missing package: dpdk-dev")
    start, *sections = GUIDE.read_text().split("\n## ")
    (section,) = (text for text in sections if text.startswith(title + "\n"))
    script = "".join(re.findall(r"^```sh\n(.*?)^```$", start + section, re.MULTILINE | re.DOTALL))
    cpus = os.sched_getaffinity(0)
    if not cpus >= {0, 1}:
        script = script.replace("-l 0,1", f"--lcores 0@{min(cpus)},1@{max(cpus)}")
    # Only the tool gets the sanitizer's runtime. It leaks on its own.
    script = ('dpdk-test-crypto-perf() { LD_PRELOAD="${SANITIZER_RUNTIME-}" '
              'ASAN_OPTIONS=detect_leaks=0 timeout 280 dpdk-test-crypto-perf "$@"; }\n'
              f'python3() {{ {sys.executable} "$@"; }}\n' + script)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/drivers").symlink_to(os.environ["DRIVERS"])
    result = subprocess.run(["bash", "-ec", script], cwd=tmp_path, text=True, errors="replace",
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    print(result.stdout[-20000:])
    assert result.returncode == 0
    return result.stdout


def results(output):
    """The columns after the counts of enqueued and dequeued ops, for each run."""
    assert not re.search(r"^mlx5sig: (?!.*ignore their data)", output, re.MULTILINE)
    return [rest.split() for rest in
            re.findall(rf"^ +\d+ +4096 +32 +{OPS} +{OPS} (.*)$", output, re.MULTILINE)]


@pytest.mark.parametrize("title,runs", [("Speed", 2), ("Signatures", 3)])
def test_throughput_lines_refuse_no_op(tmp_path, title, runs):
    assert len(results(run_section(tmp_path, title))) == runs


def test_verify_line_fails_no_op(tmp_path):
    (row,) = results(run_section(tmp_path, "Right bytes"))
    assert row[-1] == "0"
