# SPDX-License-Identifier: BSD-3-Clause
"""The protected file as doc/reference/format.md specifies it, with no code of the product."""

import hashlib
import struct
from collections import namedtuple

from expected import crc_register, protected, xts

HEADER = struct.Struct("<8sHBBBBHIIQQ16s16sBB6sQ32sQ")
TRAILER = struct.Struct("<8s16sQQQ")
Header = namedtuple("Header", "magic version key_bytes sig seed flags app_tag block tweak_step lba "
                    "length id key_check metadata pi_type gap ref_tag reserved crc")
SIGS = {"t10dif": 1, "t10dif-ip": 2, "crc32": 3, "crc32c": 4, "crc64": 5, "nvme32": 7,
        "nvme64": 8}
ONES = 2**64 - 1


def crc64(data, crc=0):
    return crc_register(data, crc ^ ONES, 64, 0x95AC9329AC4BC9B5, True) ^ ONES


def sealed(record):
    """The record with the CRC of its other bytes in the last eight."""
    return record[:-8] + struct.pack("<Q", crc64(record[:-8]))


def header_of(file):
    return Header(*HEADER.unpack_from(file))


def container(data, key, file_id, lba, is_length_known=True, block=512, sig="t10dif", seed=None,
              app_tag=0, tweak_step=1, encrypt_sig=False, metadata=0, pi_first=False, pi_type=1,
              ref_tag=None):
    check = hashlib.sha256(xts(key, 0, file_id.ljust(512, b"\0"))).digest()[:16] if key else b""
    header = sealed(HEADER.pack(
        b"\x89MLX5SIG", 1, len(key or b""), SIGS[sig],
        {"0": 1, "ones": 2}[seed or ("0" if "t10" in sig else "ones")],
        encrypt_sig | pi_first << 1 | (ref_tag is not None) << 2, app_tag, block, tweak_step, lba,
        len(data) if is_length_known else 0, file_id, check, metadata, pi_type - 1, b"",
        ref_tag or 0, b"", 0))
    blocks = protected(data + bytes(-len(data) % block), key, block=block, sig=sig, seed=seed,
                       lba=lba, app_tag=app_tag, tweak_step=tweak_step, encrypt_sig=encrypt_sig,
                       metadata=metadata, pi_first=pi_first, pi_type=pi_type, ref_tag=ref_tag)
    return header + blocks + sealed(
        TRAILER.pack(b"\x89MLX5END", file_id, len(data), crc64(header[:-8] + blocks), 0))
