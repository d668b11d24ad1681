# SPDX-License-Identifier: BSD-3-Clause
"""A failed check names block, field and both values, and exits 1."""

import pytest

from expected import CRCS, checksum
from testsig import MANY_BLOCKS, flip, read, run, run_json, snapshot, write, write_random


@pytest.fixture
def plain():
    data = write_random("plain", MANY_BLOCKS * 512)
    run("protect --raw plain signed")
    return data


def fault(result):
    return result["block"], result["field"], result["stored"], result["computed"]


def test_flipped_data_bit_is_a_bad_guard(plain):
    good = plain[1050 * 512:][:512]
    flip("signed", 1050 * 520 + 9, 1060 * 520)
    stored, computed = checksum(good), checksum(read("signed")[1050 * 520:][:512])
    assert fault(run_json("verify --raw signed", 1)) == (1050, "guard", stored, computed)
    assert run("verify --raw signed", 1).stderr.decode() == (
        f"dpdk-testsig: signed: block 1050: bad guard: stored {stored:#06x}, "
        f"computed {computed:#06x}\n")


def test_wrong_tags_are_named():
    run("protect --raw --lba 1000 --app-tag 6 plain signed")
    assert fault(run_json("verify --raw --lba 1000 signed", 1)) == (0, "app_tag", 6, 0)
    flip("signed", 21 * 520 + 516)
    assert fault(run_json("verify --raw --lba 1000 --app-tag 6 signed", 1)) == (
        21, "ref_tag", 1021 + 2**24, 1021)


@pytest.mark.parametrize("sig", CRCS)
def test_crc_values_are_exact_and_unsigned(sig):
    width = CRCS[sig][0]
    run(f"protect --raw --sig {sig} --pi-file pi plain signed")
    flip("signed", *range(0, 40 * 512, 512))
    errors = run_json(f"verify --raw --sig {sig} --pi-file pi --keep-going signed", 1)["errors"]
    assert [fault(error) for error in errors] == [
        (i, "guard", *(checksum(read(name)[i * 512:][:512], sig) for name in ["plain", "signed"]))
        for i in range(40)]
    assert any(error["stored"] >> (width - 1) for error in errors)
    assert all(error[name + "_hex"] == f"0x{error[name]:0{width // 4}x}"
               for error in errors for name in ["stored", "computed"])


@pytest.mark.parametrize("exists", [True, False])
def test_failed_recover_leaves_out_as_it_was(plain, exists):
    flip("signed", 1099 * 520)
    if exists:
        write("out", b"old")
    before = snapshot()
    run("recover --raw signed out", 1)
    assert snapshot() == before


def test_pipe_gets_only_the_blocks_before_the_bad_one(plain):
    flip("signed", 531 * 520)
    assert run("recover --raw signed -", 1).stdout == plain[:531 * 512]


def test_keep_going_lists_every_bad_block_and_keeps_the_output(plain):
    bad = [0, 1, 2, 9, 15, 16, 511, 512, 1099]
    flip("signed", *(block * 520 + 3 for block in bad))
    flip("plain", *(block * 512 + 3 for block in bad))
    result = run_json("recover --raw --keep-going signed out", 1)
    assert [error["block"] for error in result["errors"]] == bad
    assert (result["status"], result["block"], result["bad_blocks"]) == ("bad_data", 0, len(bad))
    assert read("out") == read("plain")
    lines = run("verify --raw --keep-going signed", 1).stderr.decode().splitlines()
    assert [line.split(": ")[2] for line in lines] == [f"block {block}" for block in bad]


def test_keep_going_decrypts_the_good_neighbours_of_a_bad_block():
    run("protect --raw --key-file key --lba 9 plain signed")
    flip("signed", 3 * 520 + 512)
    run("recover --raw --key-file key --lba 9 --keep-going signed out", 1)
    assert read("out") == read("plain")


def test_bare_blocks_show_a_wrong_key_only_by_an_encrypted_signature():
    run("protect --raw --key-file key plain signed")
    run("protect --raw --key-file key --encrypt-sig plain sealed")
    run("verify --raw --key-file key --encrypt-sig sealed")
    flip("key", 0)
    run("recover --raw --key-file key signed out")
    assert read("out") != read("plain")
    run("verify --raw --key-file key --encrypt-sig sealed", 1)
