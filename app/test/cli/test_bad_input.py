# SPDX-License-Identifier: BSD-3-Clause
"""Bad input gets one clear line and exit status 2, and no file changes."""

import json
import os
import resource

import pytest

from testsig import MANY_BLOCKS, read, refused, run, write, write_random


@pytest.fixture(autouse=True)
def old_output(folder):
    write("out", b"old")


@pytest.mark.parametrize("line,words", [
    ("", "no command"),
    ("protcet plain out", "'protcet'"),
    ("protect plain", "too few"),
    ("verify plain out", "too many"),
    ("protect a b c d e", "too many"),
    ("protect --blokc 512 plain out", "'--blokc'"),
    ("protect --bloc 512 plain out", "'--bloc'"),
    ("protect -x plain out", "'-x'"),
    ("protect plain out --lba", "--lba needs a value"),
    ("protect --pad=1 plain out", "takes no value"),
    ("protect --devargs ibdev=mlx5_0 --devargs trace=0 plain out", "--devargs is given twice"),
    ("protect --key-file out --key-file key plain out", "--key-file is given twice"),
    ("protect --pi-file a --pi-file=b plain out", "--pi-file is given twice"),
    ("shell --cmdline-file a --cmdline-file b", "--cmdline-file is given twice"),
    ("protect --op-size 512 plain out", "no option --op-size"),
    ("protect --block 1024 plain out", "'1024': choose 512, 520"),
    ("protect --sig md5 plain out", "'md5': choose one of none, t10dif"),
    ("protect --seed 1 plain out", "0, ones"),
    ("protect --lba -1 plain out", "'-1'"),
    ("protect --lba 1k plain out", "'1k'"),
    ("protect --lba= plain out", "--lba ''"),
    ("protect --lba 18446744073709551616 plain out", "to 18446744073709551615"),
    ("protect --app-tag 65536 plain out", "to 65535"),
    ("protect --tweak-step 0 plain out", "from 1"),
    ("protect --sig none plain out", "give a key"),
    ("protect --sig none --key-file key --pi-file pi plain out", "no fields"),
    ("protect --encrypt-sig plain out", "--key-file"),
    ("protect --encrypt-sig --key-file key --block 4096 plain out", "only 512 + 8"),
    ("protect --encrypt-sig --key-file key --sig crc32 plain out", "only 512 + 8"),
    ("protect --encrypt-sig --key-file key --pi-file pi plain out", "--pi-file"),
    ("protect --encrypt-sig --key-file key --metadata 16 plain out", "not 512 + 16"),
    ("protect --encrypt-sig --key-file key --sig nvme64 plain out", "not 512 + 16"),
    ("protect --metadata 32 plain out", "'32': choose 8, 16, 64 or 128"),
    ("protect --block 4096 --metadata 128 plain out", "4160; use --pi-first"),
    ("bench --block 4096 --metadata 128 --sig nvme64", "4096 + 112"),
    ("protect --metadata 16 --sig crc32c plain out", "--metadata needs a signature with tags"),
    ("protect --pi-first --sig crc64 plain out", "--pi-first needs"),
    ("protect --pi-type 1 --sig crc32 plain out", "--pi-type needs"),
    ("protect --ref-tag 0 --sig crc32 plain out", "--ref-tag needs"),
    ("verify --raw --allow-unwritten --sig crc32 plain", "--allow-unwritten needs"),
    ("protect --metadata 8 --sig nvme32 plain out", "no room for the 16-byte field"),
    ("protect --ref-tag 0x100000000 plain out", "32 bits"),
    ("protect --ref-tag 0x1000000000000 --sig nvme64 plain out", "48 bits"),
    ("protect --pi-type 4 plain out", "from 1 to 3"),
    ("protect --seed 0 --sig nvme64 plain out", "starts from ones"),
    ("protect --seed ones --metadata 64 plain out", "zeros in front"),
    ("protect --sig message-crc32c plain out", "crc64, nvme32, nvme64"),
    ("verify --sig none plain", "nothing to verify"),
    ("bench --op-size 1000", "whole number of 512-byte blocks"),
    ("bench --cipher none --key-file key", "--cipher"),
    ("compress --level 0 plain out", "from 1 to 9"),
    ("compress --level 10 plain out", "from 1 to 9"),
    ("decompress --level 1 plain out", "no option --level"),
    ("compress --key-file key plain out", "no option --key-file"),
    ("compress --devargs model=bf3 plain out", "no engine to compress"),
    ("decompress --devargs model=cx6dx plain out", "engine"),
    ("compress --devargs fail_command=3 plain out", "cannot"),
    ("compress plain /dev/full", "No space left"),
    ("compress --json plain -", "standard output"),
    ("protect absent out", "absent: No such file"),
    ("protect --key-file absent plain out", "absent: No such file"),
    ("recover --pi-file absent plain out", "absent: No such file"),
    ("protect plain absent/out", "absent/out: No such file"),
    ("protect --pi-file absent/pi plain out", "absent/pi: No such file"),
    ("protect . out", "directory"),
    ("protect plain .", "directory"),
    ("protect plain /dev/full", "No space left"),
    ("protect --pi-file /dev/full plain out", "No space left"),
    ("protect --json plain -", "standard output"),
    ("protect --json plain /dev/stdout", "standard output"),
    ("protect --devargs modle=bf2 plain out", "modle"),
    ("protect --devargs model=bf9 plain out", "bf9"),
    ("protect --devargs keytag plain out", "keytag"),
])
def test_mistake_is_named(line, words):
    assert refused(line, words).stdout == b""


@pytest.mark.parametrize("source", ["short", "-"])
def test_length_that_is_no_whole_number_of_blocks(source):
    run("protect --raw plain signed")
    data = write_random("short", MANY_BLOCKS * 512 + 1)
    refused(f"protect --raw {source} out", f"{len(data)} bytes", "512-byte", "--pad", input=data)
    data = write("short", read("signed")[:-1])
    refused(f"recover --raw --pad {source} out", f"{len(data)} bytes", "520-byte", input=data)


def test_file_of_a_wrong_length_is_refused_before_any_output():
    write_random("short", MANY_BLOCKS * 512 + 1)
    assert refused("protect --raw short -").stdout == b""


@pytest.mark.parametrize("source", ["pi", "-"])
@pytest.mark.parametrize("change,words", [(-8, "too short"), (-1, "too short"), (1, "too long")])
def test_pi_file_of_the_wrong_length(source, change, words):
    write_random("plain", 1024 * 512)
    run("protect --pi-file pi plain signed")
    fields = write("pi", (read("pi") + b"\0")[:1024 * 8 + change])
    refused(f"recover --pi-file {source} signed out", words, input=fields)


@pytest.mark.parametrize("line", [
    "protect plain plain",
    "protect plain ./plain",
    "protect plain symlink",
    "protect hardlink plain",
    "protect - plain",
    "compress plain symlink",
    "decompress - plain",
    "protect --key-file key plain key",
    "protect --pi-file plain plain out",
    "protect --pi-file key --key-file key plain out",
    "protect --pi-file out plain out",
    "protect --pi-file new plain ./new",
    "protect --pi-file new plain dangling",
    "protect --pi-file - plain -",
    "protect --key-file - - out",
    "recover --pi-file out plain out",
])
def test_same_file_twice(line):
    os.symlink("plain", "symlink")
    os.symlink("new", "dangling")
    os.link("plain", "hardlink")
    with open("plain") as stdin:
        refused(line, "same file", stdin=stdin)


def test_output_redirected_to_the_input():
    with open("plain", "a") as stdout:
        refused("protect plain -", "same file", stdout=stdout)


def test_disk_that_fills_up_midway():
    write_random("plain", MANY_BLOCKS * 512)
    refused("protect --pi-file pi plain out", "cannot write out",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400000, 400000)))


def test_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    refused("protect plain -", "Broken pipe", stdout=writer)
    os.close(writer)


def test_closed_standard_streams():
    refused("protect - out", "standard input", preexec_fn=lambda: os.close(0))
    refused("protect plain -", "standard output", preexec_fn=lambda: os.close(1))


def test_symlink_loop():
    os.symlink("loop", "loop")
    refused("protect plain loop", "symbolic links")


@pytest.mark.parametrize("line,words", [
    (["verify", b'caf\xc3\xa9 "\xff\n', "--json"], 'caf\u00e9 "\\xff\\x0a'),
    (["verify", "--nope", "plain", "--json"], "--nope"),
])
def test_error_is_valid_json_whatever_the_name(line, words):
    result = json.loads(refused(line, words).stdout)
    assert result["status"] == "error" and words in result["error"]
