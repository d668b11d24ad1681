# SPDX-License-Identifier: BSD-3-Clause
"""Stock dpdk-test-crypto-perf. Only its verify test looks at the status and the bytes of an op."""

import pytest

from crypto_perf import OPS, SIZE, XTS, failed_ops, perf, vectors

GCM = ("--optype aead --aead-algo aes-gcm --aead-key-sz 32 --aead-iv-sz 12 --aead-aad-sz 16 "
       "--digest-sz 16 --aead-op")
CASES = pytest.mark.parametrize("cipher,devargs", [(XTS, ""), (XTS, "bench_sig=t10dif"), (GCM, "")],
                                ids=["xts", "xts+t10dif", "gcm"])


@CASES
def test_throughput(cipher, devargs):
    status, (row,) = perf(devargs, f"--ptest throughput {cipher} encrypt")
    assert status == 0 and row[1:5] == [SIZE, 32, OPS, OPS]


@CASES
def test_latency(cipher, devargs):
    status, rows = perf(devargs, f"--ptest latency {cipher} encrypt")
    assert status == 0 and len(rows) == OPS


@CASES
@pytest.mark.parametrize("way", ["encrypt", "decrypt"])
def test_verify_against_openssl(tmp_path, cipher, devargs, way):
    assert failed_ops(tmp_path, devargs, f"{cipher} {way}", *vectors(cipher)) == 0


def test_verify_notices_a_wrong_vector(tmp_path):
    given, _ = vectors(XTS)
    assert failed_ops(tmp_path, "", f"{XTS} encrypt", given, {"ciphertext": bytes(SIZE)}) == OPS


@pytest.mark.parametrize("cipher", [XTS, GCM], ids=["xts", "gcm"])
def test_verify_through_a_scheduler_over_two_devices(tmp_path, cipher):
    scheduler = "crypto_scheduler,worker=crypto_mlx5sig,worker=crypto_mlx5sig1,mode=round-robin"
    assert failed_ops(tmp_path, "", f"{cipher} encrypt", *vectors(cipher),
                      devtype="crypto_scheduler", vdevs=["crypto_mlx5sig1", scheduler]) == 0
