# SPDX-License-Identifier: BSD-3-Clause
"""What protect must write, from OpenSSL's XTS and checksums computed bit by bit."""

import struct

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

# Width, polynomial, reflected (and stored little-endian).
CRCS = {
    "crc32": (32, 0x04C11DB7, False),
    "crc32c": (32, 0x82F63B78, True),
    "crc64": (64, 0x9A6C9329AC4BC9B5, True),
}
# NVMe's 16-byte fields: the CRC, and the bytes of the reference tag.
WIDE = {"nvme32": ("crc32c", 8), "nvme64": ("crc64", 6)}


def crc_register(data, value, width, polynomial, reflected):
    for byte in data:
        value ^= byte if reflected else byte << (width - 8)
        for _ in range(8):
            if reflected:
                value = value >> 1 ^ (polynomial if value & 1 else 0)
            else:
                value = value << 1 ^ (polynomial | 1 << width if value >> (width - 1) else 0)
    return value


def checksum(data, sig="t10dif", seed=None):
    if sig in CRCS:
        ones = (1 << CRCS[sig][0]) - 1
        return crc_register(data, 0 if seed == "0" else ones, *CRCS[sig]) ^ ones
    start = 0xFFFF if seed == "ones" else 0
    if sig == "t10dif":
        return crc_register(data, start, 16, 0x8BB7, False)
    total = start + sum(word for (word,) in struct.iter_unpack(">H", data))
    while total >> 16:
        total = (total & 0xFFFF) + (total >> 16)
    return total ^ 0xFFFF


def field(data, sig, seed, app_tag, lba):
    if sig == "none":
        return b""
    if sig in WIDE:
        crc, ref_bytes = WIDE[sig]
        start = checksum(data, crc).to_bytes(CRCS[crc][0] // 8, "big") + struct.pack(">H", app_tag)
        ref_tag = (lba % 256**ref_bytes).to_bytes(ref_bytes, "big")
        return start.ljust(16 - ref_bytes, b"\0") + ref_tag
    if sig in CRCS:
        width, _, reflected = CRCS[sig]
        return checksum(data, sig, seed).to_bytes(width // 8, "little" if reflected else "big")
    return struct.pack(">HHI", checksum(data, sig, seed), app_tag, lba & 0xFFFFFFFF)


def xts(key, tweak, data):
    if key is None:
        return data
    return Cipher(algorithms.AES(key), modes.XTS(tweak.to_bytes(16, "little"))).encryptor().update(
        data)


def protected_blocks(data, key=None, block=512, sig="t10dif", seed=None, lba=0, app_tag=0,
                     tweak_step=1, encrypt_sig=False, metadata=0, pi_first=False, pi_type=1,
                     ref_tag=None, fill=b"\0"):
    """Yields each block with its metadata, whose bytes outside the field are fill."""
    other = fill * (metadata - (16 if sig in WIDE else 8))
    before, after = (b"", other) if pi_first else (other, b"")
    for number, at in enumerate(range(0, len(data), block)):
        unit, tweak = data[at:at + block], (lba + number) * tweak_step
        tag = (lba if ref_tag is None else ref_tag) + (0 if pi_type == 3 else number)
        if encrypt_sig:
            yield xts(key, tweak, unit + field(unit, sig, seed, app_tag, tag))
        else:
            unit = xts(key, tweak, unit) + before
            yield unit + field(unit, sig, seed, app_tag, tag) + after


def protected(data, key=None, **options):
    return b"".join(protected_blocks(data, key, **options))
