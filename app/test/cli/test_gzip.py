# SPDX-License-Identifier: BSD-3-Clause
"""compress and decompress agree with gzip and bgzip."""

import os
import struct
import zlib

import pytest

from gzip_files import (EOF_MARKER, LIMIT_MIB, MANY_BYTES, MIB, PIECE, bgzf_member, body, header,
                        noise, ordinary, ordinary_zeros, stock, text)
from testsig import peak_kib, read, run, run_json, write


def decompressed(packed):
    write("in.gz", packed)
    assert run("decompress in.gz out").stderr == b""
    return read("out")


@pytest.mark.parametrize("make,length", [
    (text, 0), (text, 1), (text, PIECE + 1), (bytes, 32 * PIECE), (noise, MANY_BYTES),
])
def test_stock_programs_and_we_read_ours(make, length):
    data = write("data", make(length))
    run("compress --level 1 data ours.gz")
    packed = read("ours.gz")
    assert stock("gzip -d", packed) == data
    assert stock("bgzip -d", packed) == data
    assert decompressed(packed) == data
    assert packed.endswith(EOF_MARKER)
    at = 0
    while at < len(packed):
        assert packed[at:at + 16] == EOF_MARKER[:16]
        at += struct.unpack_from("<H", packed, at + 16)[0] + 1
    assert at == len(packed)


@pytest.mark.parametrize("make,length", [(text, 0), (noise, PIECE + 1), (text, MANY_BYTES)])
@pytest.mark.parametrize("program", ["gzip -1", "bgzip -l1"])
def test_we_read_stock_programs(program, make, length):
    data = make(length)
    assert decompressed(stock(program, data)) == data


def test_higher_level_is_smaller_and_6_is_the_default():
    data = text(200000)
    fast, usual, small, default = (run(f"compress {level} - -", input=data).stdout
                                   for level in ("--level 1", "--level 6", "--level 9", ""))
    assert len(small) <= len(usual) < len(fast) < len(data) / 2
    assert default == usual
    assert stock("gzip -d", small) == stock("gzip -d", usual) == data


@pytest.mark.parametrize("writer,reader", [
    ("model=bf2", "model=bf2"),
    ("exec=thread", "model=bf3,exec=thread"),
    # Such small blocks make noise overflow a member.
    ("log-block-size=6", "model=soft"),
])
def test_other_adapters(writer, reader):
    data = text(100000) + noise(150000)
    packed = run(f"compress --devargs {writer} - -", input=data).stdout
    assert stock("bgzip -d", packed) == data
    for each in packed, ordinary(data):
        assert run(f"decompress --devargs {reader} - -", input=each).stdout == data


def test_device_from_own_eal_options():
    eal = "--no-huge -m 128 --no-pci --no-shconf --no-telemetry --vdev compress_mlx5sig,model=bf3"
    assert run(f"{eal} -- decompress - -", input=ordinary(b"abc")).stdout == b"abc"
    assert b"no engine" in run(f"{eal} -- compress plain out", 2).stderr


@pytest.mark.parametrize("fields", [
    dict(extra=b""),
    dict(extra=b"XY\6\0BC\2\0\x20\0"),
    dict(extra=b"BC\3\0abc"),
    dict(extra=b"XY\xff\xffshort"),
    dict(name=b"n" * 3 * MIB),
    dict(extra=b"XY\0\0", name=b"name", comment=b"comment", has_crc=True),
], ids=["empty", "nested BC", "other BC", "malformed", "long name", "all"])
def test_header_fields_of_an_ordinary_member(fields):
    packed = header(**fields) + body(text(1000))
    assert decompressed(packed) == stock("gzip -d", packed) == text(1000)


def test_bgzf_in_all_its_forms():
    packed = b"".join([
        bgzf_member(body(b"one"), before=b"XY\1\0z", after=b"ZZ\0\0"),
        EOF_MARKER * 40,
        bgzf_member(body(text(65536)), name=b"name", comment=b"comment", has_crc=True),
        EOF_MARKER,
    ])
    assert decompressed(packed) == stock("gzip -d", packed) == b"one" + text(65536)


@pytest.mark.parametrize("options", [dict(level=0), dict(strategy=zlib.Z_FIXED), {}])
def test_any_kind_of_last_block(options):
    # The lengths move the end of the stream through the bits of its last byte.
    for length in (300, 301, 302):
        assert decompressed(ordinary(text(length), **options)) == text(length)


def test_ordinary_member_may_follow_bgzf_in_a_pipe():
    packed = stock("bgzip", text(100000)) + ordinary(noise(MANY_BYTES), level=0)
    assert run("decompress - -", input=packed).stdout == text(100000) + noise(MANY_BYTES)


def test_missing_eof_marker_gets_a_warning():
    result = run("decompress - out", input=bgzf_member(body(b"abc")))
    assert b"warning" in result.stderr and b"may be truncated" in result.stderr
    assert read("out") == b"abc"


def test_json():
    write("data", text(PIECE + 1))
    packing = run_json("compress --level 2 data ours.gz")
    expected = dict(status="ok", format="bgzf", eof_marker=True, members=3, bytes=PIECE + 1,
                    compressed_bytes=os.path.getsize("ours.gz"))
    assert packing.items() > (expected | dict(direction="compress", level=2)).items()
    assert run_json("decompress ours.gz out").items() > expected.items()
    assert run_json("decompress - out", input=ordinary(b"abc")).items() > dict(
        direction="decompress", format="gzip", eof_marker=False, members=1, bytes=3).items()


def test_ordinary_member_at_the_limit():
    result = run_json("decompress - /dev/null", input=ordinary_zeros(LIMIT_MIB))
    assert result["bytes"] == LIMIT_MIB * MIB


def test_memory_for_bgzf_does_not_grow_with_the_file():
    def peaks(mib):
        with open("zeros", "wb") as file:
            file.truncate(mib * MIB)
        return (peak_kib("compress --level 1 zeros zeros.gz"),
                peak_kib("decompress zeros.gz /dev/null"))
    for small, large in zip(peaks(4), peaks(64)):
        assert large < small + 4 * 1024


def test_memory_for_an_ordinary_member_follows_its_data_not_its_stored_length():
    write("true.gz", ordinary(noise(MIB), level=0))
    write("false.gz", ordinary(noise(MIB), level=0, stored_length=200 * MIB))
    true, false = peak_kib("decompress true.gz out"), peak_kib("decompress false.gz out", 1)
    assert true < peak_kib("compress plain out") + 32 * 1024
    assert false < true + 64 * 1024
