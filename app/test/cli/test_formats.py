# SPDX-License-Identifier: BSD-3-Clause
"""Each option gives the bytes that the reference gives, and the way back works."""

import pytest
from cryptography.hazmat.primitives.keywrap import aes_key_wrap

from expected import checksum, protected, protected_blocks
from testsig import MANY_BLOCKS, option_words, read, refused, run, run_json, write, write_random

SIGS = ["t10dif", "t10dif-ip", "crc32", "crc32c", "crc64"]
BLOCKS = [512, 520, 4048, 4096, 4160]


def check_both_ways(blocks, key_bytes=64, extra="", **options):
    plain = write_random("plain", blocks * options.get("block", 512))
    key = write_random("key", key_bytes) if key_bytes else None
    line = f"{option_words(options)} {extra} {'--key-file key' if key else ''}"
    run(f"protect --raw {line} plain out")
    assert read("out") == protected(plain, key, **options)
    run(f"recover --raw {line} out back")
    assert read("back") == plain


def test_reference_gives_the_catalogued_check_values():
    assert [checksum(b"123456789", sig) for sig in ["t10dif", "crc32", "crc32c", "crc64"]] == [
        0xD0DB, 0xFC891918, 0xE3069283, 0xAE8B14860A799888]


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize("sig", SIGS + ["none"])
def test_each_signature_and_block_size(sig, block):
    check_both_ways(10000 // block + 1, sig=sig, block=block, lba=7)


@pytest.mark.parametrize("sig,seed", [(sig, "ones" if "t10" in sig else "0") for sig in SIGS])
def test_other_seed_without_a_key(sig, seed):
    check_both_ways(3, key_bytes=0, sig=sig, seed=seed)


@pytest.mark.parametrize("sig", ["t10dif", "t10dif-ip", "crc64"])
def test_encrypted_signature(sig):
    check_both_ways(20, sig=sig, encrypt_sig=True)


def test_long_file_with_aes_128_and_tags():
    check_both_ways(MANY_BLOCKS, key_bytes=32, lba=123456, app_tag=0xBEEF)


@pytest.mark.parametrize("lba", [2**32 - 3, 2**63 - 3, 2**64 - 3])
def test_reference_tag_wraps_and_tweak_carries(lba):
    check_both_ways(20, lba=lba)


@pytest.mark.parametrize("options", [
    {"sig": "none", "block": 4096, "lba": 5},
    {"sig": "t10dif", "block": 512, "lba": 2**61 - 2},
], ids=option_words)
def test_tweak_step(options):
    check_both_ways(20, tweak_step=8, **options)


@pytest.mark.parametrize("devargs", ["model=cx6dx", "model=bf2", "model=bf3", "exec=thread",
                                     "cpu=portable"])
def test_each_adapter_gives_the_same_bytes(devargs):
    check_both_ways(100, extra=f"--devargs {devargs}", lba=255)


@pytest.mark.parametrize("sig,block,blocks", [("t10dif", 512, MANY_BLOCKS), ("crc32c", 4096, 5),
                                              ("crc64", 520, 31)])
def test_fields_in_a_file_of_their_own(sig, block, blocks):
    plain = write_random("plain", blocks * block)
    line = f"--sig {sig} --block {block} --pi-file pi"
    run(f"protect --raw {line} --key-file key plain out")
    units = list(protected_blocks(plain, read("key"), sig=sig, block=block))
    assert read("out") == b"".join(unit[:block] for unit in units)
    assert read("pi") == b"".join(unit[block:] for unit in units)
    run(f"verify --raw {line} out")
    run(f"recover --raw {line} --key-file key out back")
    assert read("back") == plain


@pytest.mark.parametrize("key_bytes", [32, 64])
def test_wrapped_key(key_bytes):
    key = read("key")[:key_bytes]
    write("wrapped", aes_key_wrap(bytes(16), key + bytes(8)))
    run("protect --raw --devargs keys=wrapped --key-file wrapped plain out")
    assert read("out") == protected(read("plain"), key)


def test_pad_fills_the_last_block_with_zeros():
    plain = write_random("plain", MANY_BLOCKS * 512 + 12)
    assert run_json("protect --pad --sig none --key-file key plain out")["padding"] == 500
    assert read("out") == protected(plain + bytes(500), read("key"), sig="none")


def test_numbers_are_decimal_or_hex_and_words_have_any_case():
    run("protect --raw plain out --lba=010 --app-tag 0XaB --sig T10DIF")
    assert read("out") == protected(read("plain"), lba=10, app_tag=0xAB)


def test_empty_file_gives_empty_files():
    write("plain", b"")
    write("out", b"old")
    run("protect --raw --key-file key --pi-file pi plain out")
    run("recover --raw --key-file key --pi-file pi out back")
    assert read("out") == read("pi") == read("back") == b""
    write("back", b"old")
    refused("recover --raw out back", "out is empty", "does not replace back")


def test_summary_says_when_nothing_is_encrypted():
    assert b"signatures only" in run("protect --raw plain out").stdout
    assert b"aes-256-xts" in run("protect --raw --key-file key plain out").stdout


def test_json_describes_the_job():
    result = run_json("protect --raw --key-file key --sig crc32 --block 4096 plain out")
    assert result.pop("gb_per_s") > 0 and result.pop("seconds") > 0
    assert result == {"status": "ok", "direction": "protect", "cipher": "aes-256-xts",
                      "sig": "crc32", "block_size": 4096, "blocks": 5, "bytes": 20480,
                      "padding": 0, "bad_blocks": 0}
