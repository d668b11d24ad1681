# SPDX-License-Identifier: BSD-3-Clause
"""Stock dpdk-test-compress-perf. It reports a level only if its data came back unchanged."""

import random
import re
from pathlib import Path

import pytest

from stock_tool import run_stock

DRIVER = "compress_mlx5sig"
SIZE = 300_000
BUFFERS = pytest.mark.parametrize("buffers", [
    "--seg-sz 59460 --max-num-sgl-segs 1",
    "--seg-sz 2048 --max-num-sgl-segs 129",
    "--seg-sz 4096 --max-num-sgl-segs 16 --external-mbufs",
], ids=["flat", "chained", "external"])


def perf(path, options, devargs=""):
    """Gives the compressed size at each level."""
    common = f"-- --driver-name {DRIVER} --num-iter 2 --pool-sz 1024 {options} --input-file"
    status, output = run_stock("dpdk-test-compress-perf", devargs, [*common.split(), path],
                               driver=DRIVER)
    assert status == 0 and "mlx5sig: " not in output
    rows = re.findall(r"^ +\d+ +(\d+) +(\d+)(?: +[\d.]+){3}$", output, re.MULTILINE)
    return {int(level): int(size) for level, size in rows}


@pytest.fixture
def source_code(tmp_path):
    files = sorted(Path(__file__).parents[3].glob("drivers/**/*.c"))
    path = tmp_path / "text"
    path.write_bytes(b"".join(file.read_bytes() for file in files)[:SIZE])
    return path


@BUFFERS
def test_text_shrinks_more_at_a_higher_level(source_code, buffers):
    sizes = perf(source_code, f"{buffers} --compress-level 1:8:9")
    assert sizes[9] < sizes[1] < source_code.stat().st_size / 2


@BUFFERS
def test_incompressible_data_fits_the_room_it_is_given(tmp_path, buffers):
    path = tmp_path / "noise"
    path.write_bytes(random.Random(1).randbytes(SIZE))
    sizes = perf(path, f"{buffers} --compress-level 1:8:9")
    assert SIZE < sizes[1] < SIZE * 1.001 and SIZE < sizes[9] < SIZE * 1.001


def test_fixed_codes_and_a_small_window_on_a_threaded_bluefield_2(source_code):
    sizes = perf(source_code, "--huffman-enc fixed --window-sz 10 --compress-level 6",
                 "model=bf2,exec=thread")
    assert sizes[6] < source_code.stat().st_size * 0.7
