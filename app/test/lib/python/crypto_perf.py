# SPDX-License-Identifier: BSD-3-Clause
"""Run stock dpdk-test-crypto-perf, make its vector files, and read its results."""

import random
import re

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from stock_tool import run_stock

OPS = 2048
SIZE = 512
XTS = "--optype cipher-only --cipher-algo aes-xts --cipher-key-sz 64 --cipher-iv-sz 16 --cipher-op"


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
