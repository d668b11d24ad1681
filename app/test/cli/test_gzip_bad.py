# SPDX-License-Identifier: BSD-3-Clause
"""decompress never passes a damaged file, or a part of a file for the whole."""

import json
import subprocess
import zlib

import pytest

from gzip_files import (EOF_MARKER, LIMIT_MIB, MIB, bgzf_member, body, deflate, header, noise,
                        ordinary, ordinary_zeros, text)
from testsig import TIMEOUT, command, refused, run, write

DATA = text(3000)
BODY = body(DATA)
ORDINARY = ordinary(DATA)
MEMBER = bgzf_member(BODY)


@pytest.fixture(autouse=True)
def old_output(folder):
    write("out", b"old")


def changed(data, at, bits=1):
    result = bytearray(data)
    result[at] ^= bits
    return bytes(result)


def failed_check(packed, words):
    write("in.gz", packed)
    result = json.loads(refused("decompress --json in.gz out", "in.gz", words, status=1).stdout)
    assert result["status"] == "bad_data" and words in result["error"]
    return result["check"], result["offset"]


BAD_FILES = {
    "empty": (b"", "truncated", "truncated"),
    "text": (DATA, "header", "not a gzip header"),
    "method": (changed(ORDINARY, 2), "header", "not Deflate"),
    "flags": (changed(ORDINARY, 3, 0x20), "header", "reserved"),
    "header crc": (changed(header(name=b"a", has_crc=True), 10) + BODY, "header", "CRC"),
    "cut in fixed part": (ORDINARY[:9], "truncated", "truncated"),
    "cut in extra": (MEMBER[:14], "truncated", "truncated"),
    "cut in name": (header(name=b"name")[:-1], "truncated", "truncated"),
    "cut in header crc": (header(has_crc=True)[:-1], "truncated", "truncated"),
    "cut after header": (ORDINARY[:19], "truncated", "truncated"),
    "cut in stream": (ORDINARY[:500], "deflate", "truncated"),
    "cut in long stream": (ordinary(noise(MIB))[:-9000] + b"\xff" * 4, "deflate", "truncated"),
    "cut in trailer": (ORDINARY[:-1], "deflate", "truncated"),
    "block type": (header() + b"\7" + BODY[1:], "deflate", "corrupt"),
    "crc": (changed(ORDINARY, -8), "crc", f"computed {zlib.crc32(DATA):#010x}"),
    "length 0": (ordinary(DATA, stored_length=0), "length", "stored 0, computed 3000"),
    "length short": (ordinary(DATA, stored_length=2999), "length", "stored 2999"),
    "length huge": (ordinary(DATA, stored_length=2**32 - 1), "length", "stored 4294967295"),
    "one more byte": (ORDINARY + b"\0", "trailing_bytes", "other bytes follow"),
    "trailer twice": (ORDINARY + ORDINARY[-8:], "trailing_bytes", "other bytes follow"),
    "damaged twin": (changed(ORDINARY, -8) + ORDINARY, "trailing_bytes", "other bytes follow"),
    "gap and bad crc": (header() + deflate(DATA) + bytes(9), "deflate", "ends before"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_file(name):
    packed, check, words = BAD_FILES[name]
    assert failed_check(packed, words) == (check, 0)


BAD_MEMBERS = {
    "junk": (b"junk", "header", "not a gzip header"),
    "cut": (MEMBER[:100], "truncated", "truncated"),
    "size too small": (bgzf_member(BODY, size=27), "header", "too small"),
    "size short": (bgzf_member(BODY, size=len(MEMBER) - 1), "deflate", "truncated"),
    "size spans a twin": (bgzf_member(BODY, size=2 * len(MEMBER)) + MEMBER, "header", "past"),
    "block type": (bgzf_member(b"\7" + BODY[1:]), "deflate", "corrupt"),
    "crc": (changed(MEMBER, -8), "crc", "bad CRC"),
    "length 0": (bgzf_member(body(DATA, 0)), "length", "stored 0, computed 3000"),
    "length short": (bgzf_member(body(DATA, 2999)), "length", "stored 2999"),
    "length huge": (bgzf_member(body(DATA, 2**32 - 1)), "length", "computed 3000"),
    "too much data": (bgzf_member(body(bytes(65537))), "length", "longer than 65536"),
}


@pytest.mark.parametrize("name", BAD_MEMBERS)
def test_bad_bgzf_member(name):
    packed, check, words = BAD_MEMBERS[name]
    assert failed_check(MEMBER * 35 + packed + EOF_MARKER, words) == (check, 35 * len(MEMBER))


def test_pipe_gets_the_members_before_a_bad_one_and_no_more():
    packed = MEMBER * 3 + changed(MEMBER, -8) + MEMBER + EOF_MARKER
    assert run("decompress - -", 1, input=packed).stdout == DATA * 3


@pytest.mark.parametrize("packed", [
    ORDINARY * 2,
    ordinary(DATA, level=0) * 3,
    ordinary(b"") * 2,
    ORDINARY + ordinary(b"shorter"),
    ordinary(b"shorter") + ORDINARY,
    ORDINARY + MEMBER + EOF_MARKER,
], ids=len)
def test_several_ordinary_members_are_refused_before_any_output(packed):
    assert refused("decompress - -", "several", "gzip -d", input=packed).stdout == b""


def test_ordinary_member_past_the_limit_whose_stored_length_is_small():
    refused("decompress - out", f"{LIMIT_MIB} MiB", "gzip -d",
            input=ordinary_zeros(LIMIT_MIB, b"x")[:-4] + b"\1\0\0\0")


def test_huge_ordinary_file_is_refused_unread():
    with open("huge.gz", "wb") as file:
        file.write(ORDINARY)
        file.truncate(1 << 36)
    assert f"{LIMIT_MIB} MiB" in run("decompress huge.gz out", 2).stderr.decode()


def test_adapter_that_times_out_is_not_taken_for_bad_data():
    result = subprocess.run(command("decompress --devargs exec=thread,timeout_ms=1 - /dev/null"),
                            input=ordinary_zeros(32), capture_output=True, timeout=TIMEOUT)
    # On a busy machine the ops may be done before the driver looks at the clock.
    assert result.returncode == 0 or (result.returncode == 2 and b"timeout_ms" in result.stderr)


@pytest.mark.parametrize("packed", [ORDINARY, MEMBER + EOF_MARKER], ids=["ordinary", "bgzf"])
def test_full_disk(packed):
    refused("decompress - /dev/full", "No space left", input=packed)
