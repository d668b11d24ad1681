# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's own mlx5 crypto and compress drivers, on a softhca that plays BlueField-2."""

import os
import re
from pathlib import Path

import pytest

from crypto_perf import OPS, XTS, failed_ops, rows_of, vector_file, vectors
from launcher import need, run
from stock_tool import stock_environment


def run_on_stock_driver(tmp_path, program, device_class, options):
    need(program, "dpdk-dev")
    cpus = os.sched_getaffinity(0)
    eal = (f"--lcores 0@{min(cpus)},1@{max(cpus)} --no-huge -m 512 --no-shconf --no-telemetry "
           f"--log-level bus.pci:info -a 0000:03:00.0,class={device_class} --")
    preload = stock_environment("libwhole_op_unit.so")["LD_PRELOAD"]
    status, output = run("--devargs", "model=bf2", program, *f"{eal} {options}".split(),
                         cwd=tmp_path, RUNTIME_DIRECTORY=tmp_path, LD_PRELOAD=preload)
    assert "Probe PCI driver: mlx5_pci (15b3:a2d6)" in output and "softhca refuses" not in output
    return status, output


def crypto_perf(tmp_path, options, ops=OPS):
    status, output = run_on_stock_driver(
        tmp_path, "dpdk-test-crypto-perf", "crypto",
        f"--devtype mlx5_pci --silent --csv-friendly --total-ops {ops} --buffer-sz 512 "
        f"--pool-sz 4096 --desc-nb 256 {options}")
    (row,) = rows_of(output)
    assert row[3:5] == [ops, ops]
    return status, row


def failed_stock_ops(tmp_path, options, given, due):
    path = vector_file(tmp_path, given, due)
    _, row = crypto_perf(tmp_path,
                         f"--ptest verify {options} --test-name case --test-file {path.name}")
    return row[-1]


def test_crypto_perf_finishes_on_a_full_ring(tmp_path):
    """The driver overwrites the NOP after a WQE as soon as that WQE has completed."""
    status, _ = crypto_perf(tmp_path, f"--ptest throughput {XTS} encrypt", ops=100_000)
    assert status == 0


@pytest.mark.parametrize("way", ["encrypt", "decrypt"])
def test_the_stock_driver_and_ours_give_openssls_ciphertext(tmp_path, way):
    assert failed_stock_ops(tmp_path, f"{XTS} {way}", *vectors(XTS)) == 0
    assert failed_ops(tmp_path, "model=bf2", f"{XTS} {way}", *vectors(XTS)) == 0


def test_a_wrong_ciphertext_is_noticed(tmp_path):
    given, _ = vectors(XTS)
    assert failed_stock_ops(tmp_path, f"{XTS} encrypt", given, {"ciphertext": bytes(512)}) == OPS


@pytest.mark.parametrize("codes", ["fixed", "dynamic"])
def test_compress_perf_gets_its_data_back(tmp_path, codes):
    """It reports a level only if the data came back unchanged."""
    text = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.c")))
    (tmp_path / "text").write_bytes(text)
    # With a region for each pool, the stock driver takes the wrong key where two share a page.
    status, output = run_on_stock_driver(
        tmp_path, "dpdk-test-compress-perf", "compress,mr_mempool_reg_en=0",
        "--driver-name mlx5_pci --input-file text --seg-sz 8192 --max-num-sgl-segs 1 "
        f"--compress-level 1 --num-iter 3 --huffman-enc {codes} --window-sz 15 --pool-sz 1024")
    (size,) = re.findall(r"^ +\d+ +1 +(\d+)(?: +[\d.]+){3}$", output, re.MULTILINE)
    assert status == 0 and 0 < int(size) < len(text) / 2
