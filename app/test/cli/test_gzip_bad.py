# SPDX-License-Identifier: BSD-3-Clause
"""decompress never passes a damaged file, or a part of a file for the whole."""

import json
import random
import subprocess
import zlib

import pytest

from gzip_files import (EOF_MARKER, MANY_BYTES, MIB, CHUNK, bgzf_member, body, changed, deflate,
                        header, noise, ordinary, text)
from testsig import TIMEOUT, command, read, refused, run, write

DATA = text(3000)
BODY = body(DATA)
ORDINARY = ordinary(DATA)
MEMBER = bgzf_member(BODY)


@pytest.fixture(autouse=True)
def old_output(folder):
    write("out", b"old")


def failed_check(packed, words):
    write("in.gz", packed)
    result = json.loads(refused("decompress --json in.gz out", "in.gz", words, status=1).stdout)
    assert result["status"] == "bad_data" and words in result["error"]
    return result["check"], result["offset"]


BAD_FILES = {
    "empty": (b"", "truncated", "truncated"),
    "text": (DATA, "header", "not a gzip header"),
    "method": (changed(ORDINARY, 2), "header", "method"),
    "flags": (changed(ORDINARY, 3, 0x20), "header", "flags"),
    "header crc": (changed(header(name=b"a", has_crc=True), 10) + BODY, "header", "crc"),
    "cut in fixed part": (ORDINARY[:9], "truncated", "truncated"),
    "cut in extra": (MEMBER[:14], "truncated", "truncated"),
    "cut in name": (header(name=b"name")[:-1], "truncated", "truncated"),
    "cut in header crc": (header(has_crc=True)[:-1], "truncated", "truncated"),
    "cut after header": (ORDINARY[:10], "deflate", "truncated"),
    "cut in stream": (ORDINARY[:500], "deflate", "truncated"),
    "cut in long stream": (ordinary(noise(MIB))[:-9000] + b"\xff" * 4, "deflate", "truncated"),
    "cut in trailer": (ORDINARY[:-1], "deflate", "truncated"),
    "block type": (header() + b"\7" + BODY[1:], "deflate", "corrupt"),
    "crc": (changed(ORDINARY, -8), "crc", f"computed {zlib.crc32(DATA):#010x}"),
    "length 0": (ordinary(DATA, stored_length=0), "length", "stored 0, computed 3000"),
    "length short": (ordinary(DATA, stored_length=2999), "length", "stored 2999"),
    "length huge": (ordinary(DATA, stored_length=2**32 - 1), "length", "stored 4294967295"),
    "damaged twin": (changed(ORDINARY, -8) + ORDINARY, "crc", "bad CRC"),
    "gap before trailer": (header() + deflate(DATA) + b"\0" + BODY[-8:], "length", "bad length"),
    "zeros": (bytes(100), "header", "not a gzip header"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_file(name):
    packed, check, words = BAD_FILES[name]
    assert failed_check(packed, words) == (check, 0)


BAD_MEMBERS = {
    "junk": (b"junk", "header", "not a gzip header"),
    "zeros": (bytes(512), "header", "not a gzip header"),
    "flags": (changed(MEMBER, 3, 0x20), "header", "flags"),
    "header crc": (changed(bgzf_member(BODY, has_crc=True), 4), "header", "crc"),
    "block type": (bgzf_member(b"\7" + BODY[1:]), "deflate", "corrupt"),
    "crc": (changed(MEMBER, -8), "crc", "bad CRC"),
    "length 0": (bgzf_member(body(DATA, 0)), "length", "stored 0, computed 3000"),
    "length short": (bgzf_member(body(DATA, 2999)), "length", "stored 2999"),
    "length huge": (bgzf_member(body(DATA, 2**32 - 1)), "length", "computed 3000"),
}


@pytest.mark.parametrize("name", BAD_MEMBERS)
def test_bad_bgzf_member(name):
    packed, check, words = BAD_MEMBERS[name]
    assert failed_check(MEMBER * 35 + packed + EOF_MARKER, words) == (check, 35 * len(MEMBER))


def test_pipe_gets_the_members_before_a_bad_one_and_no_more():
    packed = MEMBER * 3 + changed(MEMBER, -8) + MEMBER + EOF_MARKER
    assert run("decompress - -", 1, input=packed).stdout == DATA * 3


@pytest.mark.parametrize("whole", [ORDINARY, MEMBER + EOF_MARKER], ids=["ordinary", "bgzf"])
@pytest.mark.parametrize("tail", [b"\n", b"junk", bytes(MANY_BYTES) + b"x", b"\0" + ORDINARY],
                         ids=len)
def test_bytes_after_the_end(whole, tail):
    assert failed_check(whole + tail, f"is {len(whole)} bytes") == ("trailing_bytes", len(whole))


# Each with the offset of the damage, and what --keep-going keeps.
CUT_FILES = {
    "between members": (MEMBER * 2, 2 * len(MEMBER), DATA * 2),
    "in a member": (MEMBER + MEMBER[:100], len(MEMBER), DATA),
    "in the marker": (MEMBER + EOF_MARKER[:-1], len(MEMBER), DATA),
    "in the marker's magic": (MEMBER + EOF_MARKER[:1], len(MEMBER), DATA),
    "second of two files": (MEMBER + EOF_MARKER + MEMBER, 2 * len(MEMBER) + 28, DATA * 2),
    "before an ordinary file": (MEMBER + ORDINARY, len(MEMBER), DATA * 2),
    "between files": (ORDINARY + MEMBER + ORDINARY + MEMBER + EOF_MARKER,
                      len(ORDINARY + MEMBER), DATA * 4),
}


@pytest.mark.parametrize("name", CUT_FILES)
def test_cut_bgzf_fails_and_keep_going_keeps_what_was_read(name):
    packed, offset, kept = CUT_FILES[name]
    assert failed_check(packed, "--keep-going") == ("truncated", offset)
    assert f"kept {len(kept)} bytes" in run("decompress --keep-going in.gz out", 1).stderr.decode()
    assert read("out") == kept


@pytest.mark.parametrize("packed,kept", [
    (ordinary(DATA, level=0)[:1015], DATA[:1000]),
    (ORDINARY + b"junk", DATA),
    (MEMBER + changed(MEMBER, -8) + EOF_MARKER, DATA),
    (DATA, b"old"),
], ids=["cut ordinary", "junk", "bad member", "nothing to keep"])
def test_keep_going(packed, kept):
    run("decompress --keep-going - out", 1, input=packed)
    assert read("out") == kept


def test_failure_to_keep_is_not_taken_for_bad_data():
    refused("decompress --keep-going - /dev/full", "No space left", input=ORDINARY[:500])


def random_file(rng):
    """Joined files of both kinds, their data, and where each of the files starts."""
    packed, data, starts = b"", b"", []
    for _ in range(rng.randint(1, 4)):
        starts.append(len(packed))
        chunk = rng.choice([text, noise, bytes])(rng.choice([0, 1, 40, 700]))
        its_body = body(chunk, level=rng.choice([0, 1, 9]),
                        strategy=rng.choice([zlib.Z_DEFAULT_STRATEGY, zlib.Z_FIXED, zlib.Z_RLE]))
        fields = dict(name=rng.choice([None, b"name"]), comment=rng.choice([None, b"comment"]),
                      has_crc=rng.random() < 0.3)
        count = rng.randint(1, 3)
        if rng.random() < 0.5:
            packed += bgzf_member(its_body, **fields) * count + EOF_MARKER
        else:
            packed += (header(rng.choice([None, b"XY\1\0z"]), **fields) + its_body) * count
        data += chunk * count
    return packed + bytes(rng.choice([0, 0, 1, 512])), data, starts


def damaged(rng, packed, starts):
    at = rng.choice([rng.randrange(len(packed)), rng.choice(starts) + rng.randrange(20)])
    end = at + rng.randint(1, 40)
    return rng.choice([changed(packed, at, 1 << rng.randrange(8)), packed[:at],
                       packed[:at] + packed[end:], packed[:end] + packed[at:],
                       packed[:at] + bytes(end - at) + packed[end:]])


@pytest.mark.parametrize("seed", range(30))
def test_same_verdict_and_data_as_gzip(seed):
    rng = random.Random(seed)
    whole, data, starts = random_file(rng)
    assert run("decompress - -", input=whole).stdout == data
    for packed in (damaged(rng, whole, starts) for _ in range(2)):
        theirs = subprocess.run(["gzip", "-d"], input=packed, capture_output=True)
        ours = run("decompress --keep-going - -", None, input=packed)
        if theirs.returncode != 0:
            assert ours.returncode == 1
        else:
            assert ours.stdout == theirs.stdout
            # gzip knows nothing of the marker.
            assert ours.returncode == (b"EOF marker" in ours.stderr)


def test_adapter_that_times_out_is_not_taken_for_bad_data():
    result = subprocess.run(command("decompress --devargs exec=thread,timeout_ms=1 - /dev/null"),
                            input=bgzf_member(body(noise(CHUNK), level=1)) * 64 + EOF_MARKER,
                            capture_output=True, timeout=TIMEOUT)
    # On a busy machine the ops may be done before the driver looks at the clock.
    assert result.returncode == 0 or (result.returncode == 2 and b"timeout_ms" in result.stderr)


@pytest.mark.parametrize("packed", [ORDINARY, MEMBER + EOF_MARKER], ids=["ordinary", "bgzf"])
def test_full_disk(packed):
    refused("decompress - /dev/full", "No space left", input=packed)
