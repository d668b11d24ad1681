# SPDX-License-Identifier: BSD-3-Clause
"""gzip and BGZF files, made by the stock programs or put together from zlib's streams."""

import functools
import random
import shutil
import struct
import subprocess
import zlib

import pytest

EOF_MARKER = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
CHUNK = 0xff00
# More than the program takes in at once, and not a multiple of that.
MANY_BYTES = 70 * CHUNK + 123
MIB = 1 << 20


def stock(line, data):
    program = line.split()[0]
    if shutil.which(program) is None:
        pytest.skip(f"missing package: {'tabix' if program == 'bgzip' else program}")
    return subprocess.run(line.split(), input=data, stdout=subprocess.PIPE, check=True).stdout


def noise(length):
    return random.Random(length).randbytes(length)


@functools.cache
def text(length):
    rng = random.Random(length)
    words = [bytes(rng.choices(b"etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(500)]
    page = b" ".join(rng.choices(words, k=min(length, 200000) // 3))
    return (page * (length // max(len(page), 1) + 1))[:length]


def deflate(data, level=6, strategy=zlib.Z_DEFAULT_STRATEGY, flush=zlib.Z_FINISH):
    deflater = zlib.compressobj(level, wbits=-15, strategy=strategy)
    return deflater.compress(data) + deflater.flush(flush)


def header(extra=None, name=None, comment=None, has_crc=False):
    flags = 2 * has_crc + 4 * (extra is not None) + 8 * bool(name) + 16 * bool(comment)
    result = struct.pack("<3sBIBB", b"\x1f\x8b\x08", flags, 1234567890, 0, 3)
    if extra is not None:
        result += struct.pack("<H", len(extra)) + extra
    result += b"".join(string + b"\0" for string in (name, comment) if string)
    return result + struct.pack("<H", zlib.crc32(result) & 0xffff) * has_crc


def body(data, stored_length=None, **options):
    length = len(data) if stored_length is None else stored_length
    return deflate(data, **options) + struct.pack("<II", zlib.crc32(data), length)


def ordinary(data, **options):
    return header() + body(data, **options)


def bgzf_member(its_body, before=b"", after=b"", size=None, **fields):
    def with_size(value):
        return header(before + b"BC\2\0" + struct.pack("<H", value - 1) + after, **fields)
    return with_size(size or len(with_size(1)) + len(its_body)) + its_body


def ordinary_zeros(mib):
    """Quick to make: each MiB is the same run of blocks."""
    crc = functools.reduce(lambda crc, data: zlib.crc32(data, crc), [bytes(MIB)] * mib, 0)
    return (header() + deflate(bytes(MIB), flush=zlib.Z_FULL_FLUSH) * mib + deflate(b"") +
            struct.pack("<II", crc, mib * MIB))


def changed(data, at, bits=1):
    result = bytearray(data)
    result[at] ^= bits
    return bytes(result)
