# SPDX-License-Identifier: BSD-3-Clause
"""Stock dpdk-test-crypto-perf. Only its verify test looks at the status and the bytes of an op."""

import random
import re

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from stock_tool import run_stock

OPS = 2048
SIZE = 512
XTS = "--optype cipher-only --cipher-algo aes-xts --cipher-key-sz 64 --cipher-iv-sz 16 --cipher-op"
GCM = ("--optype aead --aead-algo aes-gcm --aead-key-sz 32 --aead-iv-sz 12 --aead-aad-sz 16 "
       "--digest-sz 16 --aead-op")
CASES = pytest.mark.parametrize("cipher,devargs", [(XTS, ""), (XTS, "bench_sig=t10dif"), (GCM, "")],
                                ids=["xts", "xts+t10dif", "gcm"])


def rows_of(output):
    return [[float(cell) for cell in row.split(",")]
            for row in re.findall(r"^ *\d+,[\d., ]+$", output, re.MULTILINE)]


def perf(devargs, options, *more, devtype="crypto_mlx5sig", vdevs=()):
    """Gives the rows of the result, as numbers."""
    common = (f"-- --devtype {devtype} --silent --csv-friendly --total-ops {OPS} "
              f"--buffer-sz {SIZE} --burst-sz 32 --pool-sz 4096 {options}")
    status, output = run_stock("dpdk-test-crypto-perf", devargs, [*common.split(), *more],
                               vdevs=vdevs)
    assert "mlx5sig: " not in output
    return status, rows_of(output)


def vectors(cipher):
    random_bytes = random.Random(1).randbytes
    plain = random_bytes(SIZE)
    if cipher == XTS:
        key, iv = random_bytes(64), random_bytes(16)
        sealed = Cipher(algorithms.AES(key), modes.XTS(iv)).encryptor().update(plain)
        return {"plaintext": plain, "cipher_key": key, "cipher_iv": iv}, {"ciphertext": sealed}
    key, iv, aad = random_bytes(32), random_bytes(12), random_bytes(16)
    sealed = AESGCM(key).encrypt(iv, plain, aad)
    return ({"plaintext": plain, "aead_key": key, "aead_iv": iv, "aad": aad},
            {"ciphertext": sealed[:SIZE], "digest": sealed[SIZE:]})


def vector_file(tmp_path, given, due):
    def entries(values):
        return "".join(f"{name} =\n{', '.join(f'0x{byte:02x}' for byte in value)}\n"
                       for name, value in values.items())

    path = tmp_path / "vectors"
    path.write_text(f"{entries(given)}[case]\n{entries(due)}")
    return path


def failed_ops(tmp_path, devargs, options, given, due, **devices):
    path = vector_file(tmp_path, given, due)
    status, (row,) = perf(devargs, f"--ptest verify {options} --test-name case --test-file", path,
                          **devices)
    enqueued, dequeued, _, _, failed = row[3:]
    assert enqueued == dequeued == OPS and (status == 0 or failed > 0)
    return failed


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
