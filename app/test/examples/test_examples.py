# SPDX-License-Identifier: BSD-3-Clause
"""What the short examples print, against OpenSSL, zlib and the definition of T10-DIF's guard."""

import os
import subprocess
import zlib
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM


def run(example, driver):
    eal = f"--no-huge -m 128 --no-pci --no-shconf --no-telemetry --vdev {driver}".split()
    output = subprocess.run([Path(os.environ["EXAMPLES"], example), *eal], check=True, text=True,
                            timeout=280, stdout=subprocess.PIPE).stdout
    return [line for line in output.splitlines() if not line.startswith(("EAL:", "CRYPTODEV:"))]


def t10_guard(block):
    crc = 0
    for byte in block:
        crc ^= byte << 8
        for _ in range(8):
            crc = crc << 1 ^ (0x18bb7 if crc & 0x8000 else 0)
    return crc


def test_deflate_text():
    text = b"All work and no play makes Jack a dull boy.\n" * 8
    crc, stream, last = run("deflate_text", "compress_mlx5sig")
    packed = bytes.fromhex(stream.removeprefix("stream "))
    assert zlib.decompress(packed, wbits=-15) == text and len(packed) < len(text)
    assert crc == f"crc32 {zlib.crc32(text):08x}"
    assert last == f"recovered {len(text)} bytes from {len(packed)}"


def test_gcm_message():
    header = b"to Bob\0\0"
    sealed = AESGCM(b"an example key, not a secret one").encrypt((1).to_bytes(12, "big"),
                                                                 b"attack at dawn\0", header)
    assert run("gcm_message", "crypto_mlx5sig") == [
        f"sent {(header + sealed).hex()}", "received attack at dawn", "dropped a forgery"]


def test_separate_fields():
    assert run("separate_fields", "crypto_mlx5sig") == [
        f"the last block has guard 0x{t10_guard(b'h' * 512):04x} and reference tag 31",
        "op 5: block 2 is bad"]
