# SPDX-License-Identifier: BSD-3-Clause
"""A protected file gives back exactly what went in, or fails."""

import os
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.keywrap import aes_key_wrap

from container import HEADER, SIGS, TRAILER, container, crc64, header_of, sealed
from testsig import (MANY_BLOCKS, flip, option_words, read, refused, run, run_json, write,
                     write_random)

KEY = "--key-file key"
CHUNK = 512 * 512  # What the program takes in at once.
STORED = Path(__file__).parent / "stored"


@pytest.fixture(autouse=True)
def old_output(folder):
    write("out", b"old")


def test_reference_crc_gives_the_catalogued_check_value():
    # CRC-64/REDIS has this polynomial, without the two inversions.
    assert crc64(b"123456789", 2**64 - 1) ^ (2**64 - 1) == 0xE9C6D914C4B8D9CA


@pytest.mark.parametrize("key_bytes,options", [
    (0, {}),
    (64, {"app_tag": 7, "tweak_step": 8}),
    (32, {"sig": "t10dif-ip", "block": 4096, "seed": "ones"}),
    (64, {"sig": "crc32", "block": 520}),
    (0, {"sig": "crc32c", "block": 4160, "seed": "0"}),
    (64, {"sig": "crc64", "encrypt_sig": True}),
    (64, {"sig": "nvme64", "block": 4096, "metadata": 64}),
    (0, {"metadata": 16, "pi_first": True, "pi_type": 3, "ref_tag": 77}),
], ids=str)
def test_file_is_as_specified_and_needs_no_option_but_the_key(key_bytes, options):
    plain = write_random("plain", 9001)
    key = write_random("key", key_bytes) or None
    keyed = KEY if key else ""
    run(f"protect {option_words(options)} {keyed} plain sealed")
    header = header_of(read("sealed"))
    assert read("sealed") == container(plain, key, header.id, header.lba, **options)
    run(f"verify {keyed if 'encrypt_sig' in options else ''} sealed")
    assert run_json(f"recover {keyed} sealed out")["bytes"] == len(plain)
    assert read("out") == plain
    run(f"verify {option_words(options)} {keyed} --lba {header.lba} sealed")


@pytest.mark.parametrize("length", [0, 1, 511, 512, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK - 512])
def test_any_length_comes_back_through_pipes(length):
    plain = write_random("plain", length)
    file = run(f"protect {KEY} - -", input=plain).stdout
    assert len(file) == HEADER.size + -(-length // 512) * 520 + TRAILER.size
    assert run(f"recover {KEY} - -", input=file).stdout == plain


def test_two_files_under_one_key_share_nothing_unless_lba_is_given():
    def chunks(options):
        file = run(f"protect {KEY} {options} plain -").stdout
        return {file[at:at + 16] for at in range(HEADER.size, len(file) - TRAILER.size, 520)} | {
            header_of(file).key_check}

    assert not chunks("") & chunks("")
    assert len(chunks("--lba 0") & chunks("--lba 0")) == 40


@pytest.mark.parametrize("options", ["", "--encrypt-sig", "--sig crc32c"])
def test_wrong_or_missing_key_fails_before_any_output(options):
    run(f"protect {KEY} {options} plain sealed")
    assert refused("recover sealed -", "aes-256-xts", "--key-file").stdout == b""
    key = read("key")
    for wrong in [key[:32], bytes([key[0] ^ 1]) + key[1:], key[:63] + bytes([key[63] ^ 1])]:
        write("key", wrong)
        assert refused(f"recover {KEY} --keep-going sealed -", "wrong key").stdout == b""
    refused(f"verify {KEY} sealed", "wrong key")


def test_key_is_the_same_one_wrapped_or_plain():
    wrapped = "--devargs keys=wrapped --key-file wrapped"
    write("wrapped", aes_key_wrap(bytes(16), read("key") + bytes(8)))
    run(f"protect {wrapped} plain sealed")
    assert run_json(f"recover {KEY} sealed out")["key_checked"] is True
    assert read("out") == read("plain")
    write("wrapped", aes_key_wrap(bytes(16), read("key")[::-1] + bytes(8)))
    assert b"wrong key" in run(f"recover {wrapped} sealed out", 2).stderr


def test_verify_names_the_cipher_of_the_file():
    assert run_json("verify -", input=read(STORED / "version-1"))["cipher"] == "aes-256-xts"


def test_option_that_contradicts_the_header():
    run("protect --lba 5 plain sealed")
    for option, words in [("--block 4096", "--block 512"), ("--sig crc64", "--sig t10dif"),
                          ("--seed ones", "--seed 0"), ("--lba 0", "--lba 5"),
                          ("--app-tag 1", "--app-tag 0"), ("--tweak-step 8", "--tweak-step 1"),
                          ("--metadata 16", "--metadata 8"), ("--pi-type 3", "--pi-type 1"),
                          ("--ref-tag 6", "--ref-tag 5"), ("--pi-first", "without it"),
                          ("--encrypt-sig", "without it"), (KEY, "not encrypted")]:
        assert refused(f"recover {option} sealed -", words).stdout == b""


def test_protected_file_is_not_taken_for_bare_blocks():
    file = run(f"protect {KEY} plain -").stdout
    write("sealed", file + bytes(-len(file) % 512))
    refused(f"recover --sig none {KEY} sealed out", "has a header")
    run("protect --raw sealed twice")
    run("recover --raw twice out")
    assert read("out") == read("sealed")


def test_input_without_a_header_is_refused_and_the_message_names_raw():
    run(f"protect --raw {KEY} plain bare")
    refused(f"recover {KEY} bare out", "no header", "--raw")
    refused("verify bare", "no header", "--raw")
    for content in [b"", bytes(5200)]:
        write("bare", content)
        refused("recover bare out", "--raw", status=1)


@pytest.mark.parametrize("change,words", [({"version": 2}, "version 2"), ({"sig": 99}, "newer"),
                                          ({"block": 0}, "newer"), ({"flags": 128}, "newer"),
                                          ({"reserved": b"\1"}, "newer"), ({"sig": 6}, "newer"),
                                          ({"metadata": 24}, "newer"), ({"pi_type": 3}, "newer"),
                                          ({"ref_tag": 1}, "newer")], ids=str)
def test_file_of_a_later_release_is_refused(change, words):
    file = run("protect plain -").stdout
    write("sealed", sealed(HEADER.pack(*header_of(file)._replace(**change))) + file[HEADER.size:])
    refused("recover sealed out", words)


def test_blocks_are_counted_from_the_first_data_block():
    write_random("plain", MANY_BLOCKS * 512 - 5)
    run(f"protect {KEY} plain sealed")
    flip("sealed", HEADER.size, HEADER.size + 1050 * 520 + 9)
    result = run_json(f"recover {KEY} --keep-going sealed out", 1)
    assert [error["block"] for error in result["errors"]] == [0, 1050]
    assert len(read("out")) == len(read("plain")) and read("out")[-999:] == read("plain")[-999:]


@pytest.mark.parametrize("source", ["sealed", "-"])
def test_cut_file_fails_and_keep_going_keeps_its_blocks(source):
    cut = write("sealed", run("protect plain -").stdout[:HEADER.size + 30 * 520])
    assert refused(f"recover {source} -", "cut short", status=1, input=cut).stdout == b""
    assert run_json(f"recover --keep-going {source} out", 1, input=cut)["check"] == "truncated"
    assert read("out") == read("plain")[:30 * 512]


def test_keep_going_with_no_block_to_keep_leaves_the_old_output():
    write("sealed", run("protect plain -").stdout[:HEADER.size + 519])
    refused("recover --keep-going sealed out", "cut short", status=1)


@pytest.mark.parametrize("length", [1000, CHUNK - 1, CHUNK + 1])
def test_keep_going_gives_no_padding_when_only_the_trailer_is_lost(length):
    plain = write_random("plain", length)
    file = run(f"protect {KEY} plain -").stdout
    for rest in [b"", file[-TRAILER.size:-1], file[-TRAILER.size:-8] + bytes(8)]:
        write("sealed", file[:-TRAILER.size] + rest)
        assert run(f"recover {KEY} --keep-going sealed -", 1).stdout == plain


def test_damage_that_every_field_passes_is_found():
    file = bytearray(run("protect --sig t10dif-ip plain -").stdout)
    at = HEADER.size
    file[at:at + 4] = file[at + 2:at + 4] + file[at:at + 2]
    write("sealed", file)
    assert run_json("recover sealed out", 1)["check"] == "digest"
    assert read("out") == b"old"


def test_only_zeros_may_follow_the_trailer():
    file = run(f"protect {KEY} - -", input=read("plain")).stdout
    for rest in [b"x", bytes(1 << 20) + b"x", file]:
        write("sealed", file + rest)
        refused(f"recover {KEY} sealed out", f"true length is {len(file)} bytes", status=1)
    write("sealed", file + bytes(1 << 20))
    run(f"recover {KEY} sealed out")
    assert read("out") == read("plain")


@pytest.fixture
def device():
    """A block device of 1 MiB that is full of old data."""
    if shutil.which("losetup") is None:
        pytest.skip("missing package: mount")
    write_random("backing", 1 << 20)
    made = subprocess.run(["losetup", "-fP", "--show", "backing"], capture_output=True, text=True)
    if made.returncode != 0:
        pytest.skip(f"no loop device: {made.stderr.strip()}")
    yield made.stdout.strip()
    subprocess.run(["losetup", "-d", made.stdout.strip()], check=True)


def test_file_is_read_back_from_a_larger_device(device):
    for length in [700001, 300000]:
        plain = write_random("plain", length)
        run(f"protect {KEY} - {device}", input=plain)
        run(f"recover {KEY} {device} out")
        assert read("out") == plain


def test_device_that_is_too_small_is_refused_before_it_is_written(device):
    plain, before = write_random("plain", (1 << 20) + 1), read(device)
    write("piped", run("protect - -", input=plain).stdout)
    run("protect plain sealed")
    for line in ["protect plain", "recover sealed", "recover piped"]:
        assert b"larger device" in run(f"{line} {device}", 2).stderr
    assert read(device) == before


def test_loop_device_and_its_backing_file_are_not_input_and_output(device):
    refused(f"compress backing {device}", "lies within")
    refused(f"protect {device} backing", "lies within")


def test_partition_and_its_disk_are_not_input_and_output(device):
    for number, start, sectors in [(1, 8, 512), (2, 1024, 1024)]:
        subprocess.run(f"addpart {device} {number} {start} {sectors}", shell=True)
        if not os.path.exists(f"{device}p{number}"):
            pytest.skip("this machine makes no partitions")
    refused(f"protect {device}p1 {device}", "lies within")
    refused(f"compress {device} {device}p2", "lies within")
    refused(f"compress backing {device}p2", "lies within")
    run(f"protect {device}p1 {device}p2")
    assert run(f"recover {device}p2 -").stdout == read("backing")[8 * 512:520 * 512]


def damaged(rng, file, other, stride):
    """A flip, cut, gap, repeat, wipe, swap, splice or join, often at a boundary or in the frame."""
    def place():
        return rng.choice([
            rng.randrange(len(file)), rng.randrange(HEADER.size),
            len(file) - 1 - rng.randrange(TRAILER.size),
            *(HEADER.size + stride * rng.randrange(len(file) // stride + 1) for _ in range(3))])

    a, b = sorted([place(), place()])
    size = min(b - a, len(file) - b, rng.choice([2, 16, stride, stride]))
    return rng.choice([
        file[:a] + bytes([file[a] ^ 1 << rng.randrange(8)]) + file[a + 1:],
        file[:b],
        file[:a] + file[b:],
        file[:b] + file[a:],
        file[:a] + bytes(b - a) + file[b:],
        file[:a] + file[b:b + size] + file[a + size:b] + file[a:a + size] + file[b + size:],
        file[:a] + other[a:b] + file[b:],
        file[:b] + other[b:],
        file + other])


@pytest.mark.parametrize("sig", [sig for sig in SIGS if "nvme" not in sig])
def test_no_damage_passes(sig):
    """MLX5SIG_DAMAGE_ROUNDS makes it longer."""
    rng = random.Random(sig)
    line = f"protect --sig {sig} --lba 0 {rng.choice([KEY, ''])}"
    file, other = (run(f"{line} - -", input=rng.randbytes(3000)).stdout for _ in range(2))
    stride = (len(file) - HEADER.size - TRAILER.size) // 6
    rounds = int(os.environ.get("MLX5SIG_DAMAGE_ROUNDS", 30))
    cases = {damaged(rng, file, other, stride) for _ in range(rounds)} - {file, other}
    recover = f"recover {KEY if KEY in line else ''} - -"
    with ThreadPoolExecutor(2) as pool:
        statuses = pool.map(lambda case: run(recover, None, input=case).returncode, cases)
        assert set(statuses) - {2} == {1}


@pytest.mark.parametrize("name,options", [
    ("t10dif", f"--raw {KEY}"),
    ("crc32c-4096", f"--raw {KEY} --sig crc32c --block 4096 --lba 77"),
    ("encrypt-sig", f"--raw {KEY} --encrypt-sig --app-tag 9"),
    ("dix", f"{KEY} --pi-file dix.pi"),
    ("cipher-only", f"{KEY} --sig none"),
    ("hex-as-bytes", "--raw --key-file hex-as-bytes.key"),
    ("phrase", "--raw --key-file phrase.key"),
    ("version-1", KEY),
])
def test_stored_files_open(name, options):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    run(f"recover {options} {name} out")
    assert read("out") == read("plain")


def test_stored_bgzf_opens():
    run(["decompress", str(STORED / "plain.gz"), "out"])
    assert read("out") == read(STORED / "plain")
