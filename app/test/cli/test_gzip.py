# SPDX-License-Identifier: BSD-3-Clause
"""compress and decompress agree with gzip and bgzip."""

import os
import shutil
import struct
import subprocess
import zlib

import pytest

from gzip_files import (EOF_MARKER, MANY_BYTES, MIB, CHUNK, bgzf_member, body, header,
                        noise, ordinary, ordinary_zeros, stock, text)
from testsig import peak_kib, read, run, run_json, write


def decompressed(packed):
    write("in.gz", packed)
    assert run("decompress in.gz out").stderr == b""
    return read("out")


@pytest.mark.parametrize("make,length", [
    (text, 0), (text, 1), (text, CHUNK + 1), (bytes, 32 * CHUNK), (noise, MANY_BYTES),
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


@pytest.mark.parametrize("make,length", [(text, 0), (noise, CHUNK + 1), (text, MANY_BYTES)])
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


ORDINARY = ordinary(text(3000))
MEMBER = bgzf_member(body(text(3000)))
# Each with the number of members that the PMD cannot take.
GOOD_FILES = {
    "twins": (ORDINARY * 3, 3),
    "empty members": (ordinary(b"") * 2 + ORDINARY + ordinary(b""), 4),
    "ordinary, then BGZF": (ORDINARY + MEMBER * 40 + EOF_MARKER, 1),
    "BGZF, then ordinary": (MEMBER + EOF_MARKER + ORDINARY, 1),
    "one zero": (ORDINARY + bytes(1), 1),
    "many zeros": (MEMBER + EOF_MARKER + bytes(MANY_BYTES), 0),
    "size too small": (bgzf_member(body(b"abc"), size=27) + MEMBER + EOF_MARKER, 1),
    "size short": (bgzf_member(body(text(3000)), size=len(MEMBER) - 1) + EOF_MARKER, 1),
    "size past the end": (bgzf_member(body(b"abc"), size=65536) + EOF_MARKER, 1),
    "size spans a twin": (bgzf_member(body(text(3000)), size=2 * len(MEMBER)) + MEMBER +
                          EOF_MARKER, 1),
    "marker's size spans a file": (bgzf_member(body(b""), size=56 + len(MEMBER)) + MEMBER +
                                   EOF_MARKER, 1),
    "too much data for BGZF": (MEMBER + bgzf_member(body(bytes(3 * MIB))) + EOF_MARKER, 1),
}


@pytest.mark.parametrize("name", GOOD_FILES)
def test_we_read_what_gzip_reads(name):
    packed, zlib_members = GOOD_FILES[name]
    assert run_json("decompress - out", input=packed)["zlib_members"] == zlib_members
    assert read("out") == stock("gzip -d", packed)


def test_large_mixed_members_between_pipes():
    large = noise(MANY_BYTES)
    packed = (stock("bgzip", text(100000)) + ordinary(large, level=0)) * 2
    result = run("decompress - -", input=packed)
    assert result.stdout == (text(100000) + large) * 2
    assert b"BGZF" in result.stderr and b"zlib" in result.stderr


@pytest.mark.parametrize("shift", [-4, 0, 1, 12])
def test_member_may_end_anywhere_near_the_end_of_a_read(shift):
    first = header(name=b"n" * (2 * MIB - shift - len(ORDINARY) - 1)) + body(text(3000))
    assert decompressed(first + MEMBER + EOF_MARKER) == text(3000) * 2


def test_summary_says_who_inflated():
    assert b"zlib" in run("decompress - out", input=ORDINARY).stdout
    assert b"zlib" not in run("decompress - out", input=MEMBER + EOF_MARKER).stdout


@pytest.fixture
def device():
    """A block device of 1 MiB that holds noise."""
    write("backing", noise(MIB))
    if shutil.which("losetup") is None:
        pytest.skip("missing package: mount")
    made = subprocess.run(["losetup", "--find", "--show", "backing"], capture_output=True)
    if made.returncode != 0:
        pytest.skip("cannot make a loop device")
    path = made.stdout.decode().strip()
    yield path
    subprocess.run(["losetup", "--detach", path], check=True)


def test_larger_device_reads_back_whatever_it_held(device):
    packed = run("compress plain -").stdout
    for old, data in (b"", b""), (packed * 2, read("plain") * 2), (ORDINARY, text(3000)):
        write(device, old)
        if old:
            assert run(f"decompress {device} -").stdout == data
        run(f"compress plain {device}")
        assert run_json(f"decompress {device} out")["compressed_bytes"] == len(packed)
        assert read("out") == read("plain")


def test_device_needs_the_eof_marker_too(device):
    write(device, MEMBER)
    assert b"EOF marker" in run(f"decompress {device} out", 1).stderr


def test_json():
    write("data", text(CHUNK + 1))
    packing = run_json("compress --level 2 data ours.gz")
    expected = dict(status="ok", format="bgzf", eof_marker=True, members=3, bytes=CHUNK + 1,
                    compressed_bytes=os.path.getsize("ours.gz"))
    assert packing.items() > (expected | dict(direction="compress", level=2)).items()
    assert run_json("decompress ours.gz out").items() > expected.items()
    assert run_json("decompress - out", input=ordinary(b"abc")).items() > dict(
        direction="decompress", format="gzip", eof_marker=False, members=1, zlib_members=1,
        bytes=3).items()


def test_large_ordinary_member():
    assert run_json("decompress - /dev/null", input=ordinary_zeros(300))["bytes"] == 300 * MIB


def test_memory_for_bgzf_does_not_grow_with_the_file():
    def peaks(mib):
        with open("zeros", "wb") as file:
            file.truncate(mib * MIB)
        return (peak_kib("compress --level 1 zeros zeros.gz"),
                peak_kib("decompress zeros.gz /dev/null"))
    for small, large in zip(peaks(4), peaks(64)):
        assert large < small + 4 * 1024


def test_memory_for_ordinary_gzip_does_not_grow_with_the_file():
    def peak(mib):
        write("in.gz", ordinary(bytes(mib * MIB), level=0) + ordinary_zeros(mib))
        return peak_kib("decompress in.gz /dev/null")
    assert peak(32) < peak(4) + 4 * 1024
