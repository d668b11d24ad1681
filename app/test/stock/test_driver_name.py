# SPDX-License-Identifier: BSD-3-Clause
"""Stock programs that ask for mlx5_pci, with both of our drivers and Debian's own loaded."""

import re

from crypto_perf import XTS, rows_of, vector_file, vectors
from stock_tool import run_stock

NAMED = "driver_name=mlx5_pci"


def run_with_both(program, options, *more, devargs=NAMED):
    eal = f"-d librte_compress_mlx5sig.so --vdev compress_mlx5sig,{devargs} --"
    return run_stock(program, devargs, [*eal.split(), *options.split(), *more])


def crypto_perf(tmp_path, **devices):
    return run_with_both("dpdk-test-crypto-perf",
                         "--devtype mlx5_pci --silent --csv-friendly --total-ops 64 "
                         f"--buffer-sz 512 --ptest verify {XTS} encrypt --test-name case "
                         "--test-file", vector_file(tmp_path, *vectors(XTS)), **devices)


def test_crypto_perf_gets_openssls_ciphertext(tmp_path):
    status, output = crypto_perf(tmp_path)
    (row,) = rows_of(output)
    assert status == 0 and row[3:] == [64, 64, 0, 0, 0]


def test_without_the_argument_there_is_no_such_device(tmp_path):
    status, output = crypto_perf(tmp_path, devargs="trace=0")
    assert status != 0 and "No crypto devices type mlx5_pci" in output


def test_compress_perf_gets_its_data_back():
    status, output = run_with_both("dpdk-test-compress-perf",
                                   "--driver-name mlx5_pci --num-iter 1 --pool-sz 64 "
                                   "--compress-level 1 --input-file", __file__)
    assert status == 0 and re.search(r"^ +\d+ +1 +\d+(?: +[\d.]+){3}$", output, re.MULTILINE)
