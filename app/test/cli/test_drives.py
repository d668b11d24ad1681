# SPDX-License-Identifier: BSD-3-Clause
"""Images of NVMe drives: metadata, 16-byte fields, protection types and unwritten blocks."""

import json
from pathlib import Path

import pytest

from container import HEADER
from expected import protected, protected_blocks
from testsig import flip, option_words, read, refused, run, run_json, write, write_random

KEY = "--key-file key"
VECTORS = [json.loads(line) for line in
           (Path(__file__).parent.parent / "vectors/pi-formats.jsonl").read_text().splitlines()]


def store(blocks, block, separate):
    """Writes "image", and "pi" for separate metadata. Gives the option that says which."""
    write("image", b"".join(each[:block] if separate else each for each in blocks))
    write("pi", b"".join(each[block:] for each in blocks))
    return "--pi-file pi" if separate else "--raw"


@pytest.mark.parametrize("vector", VECTORS,
                         ids=lambda vector: "-".join(map(str, list(vector.values())[:-1])))
def test_fields_are_those_of_spdk(vector):
    options = {name: value for name, value in vector.items() if name != "pi" and value}
    options |= {"ref_tag": 0x11223344, "app_tag": 0x1234}
    block, metadata = options["block"], options["metadata"]
    plain = write("plain", bytes(i % 251 for i in range(3 * block)))
    pad = bytes.ljust if vector["pi_first"] else bytes.rjust
    image = b"".join(plain[i * block:(i + 1) * block] + pad(bytes.fromhex(field), metadata, b"\0")
                     for i, field in enumerate(vector["pi"]))
    assert protected(plain, **options) == image
    line = f"protect --raw {option_words(options)} plain -"
    if (block, metadata, vector["pi_first"]) == (4096, 128, False):
        assert refused(line, "--pi-first").stdout == b""
    else:
        assert run(line).stdout == image


@pytest.mark.parametrize("keyed,separate,options", [
    (True, False, {"metadata": 64, "lba": 5, "pi_type": 2, "ref_tag": 2**32 - 20}),
    (True, True, {"sig": "t10dif-ip", "metadata": 128, "pi_first": True, "seed": "ones"}),
    (False, True, {"metadata": 16, "seed": "ones", "pi_type": 3, "lba": 9}),
    (True, True, {"sig": "nvme64", "block": 4096, "metadata": 64, "lba": 2**49 - 3}),
    (False, False, {"sig": "nvme32", "metadata": 64, "ref_tag": 2**64 - 20, "app_tag": 3}),
    (True, False, {"sig": "nvme32", "metadata": 128, "pi_first": True, "lba": 2**40 - 3}),
], ids=str)
def test_blocks_match_the_reference_and_any_other_metadata_passes(keyed, separate, options):
    plain, key, block = read("plain"), read("key") if keyed else None, options.get("block", 512)
    layout = store(list(protected_blocks(plain, key, **options)), block, separate)
    line = f"{option_words(options)} {layout} {KEY if keyed else ''}"
    fields = read("pi")
    run(f"protect {line} plain out")
    assert read("out") == read("image") and read("pi") == fields
    store(list(protected_blocks(plain, key, fill=b"\xa5", **options)), block, separate)
    assert run(f"recover {line} image -").stdout == plain


def test_each_part_of_a_wide_field_is_checked_and_shown_whole():
    options = {"sig": "nvme64", "metadata": 64, "lba": 2**40}
    write("image", protected(read("plain"), fill=b"\x5a", **options))
    flip("image", 576 + 512, 2 * 576 + 568, 17 * 576 + 570)
    result = run_json(f"verify --raw --keep-going {option_words(options)} image", 1)
    assert [(error["block"], error["field"], len(error["stored_hex"]) - 2)
            for error in result["errors"]] == [(1, "guard", 16), (2, "app_tag", 4),
                                               (17, "ref_tag", 12)]
    assert result["errors"][2]["computed"] == 2**40 + 17


@pytest.mark.parametrize("sig", ["t10dif", "nvme32"])
def test_type_3_takes_any_reference_tags_and_checks_the_rest(sig):
    image = write("image", protected(read("plain"), sig=sig, ref_tag=1000))
    flip("image", len(image) - 20)
    result = run_json(f"verify --raw --keep-going --pi-type 3 --sig {sig} image", 1)
    assert [(error["block"], error["field"]) for error in result["errors"]] == [(39, "guard")]


def unwritten(numbers, key, options):
    """The blocks of "plain", of which those were never written; and what recover must give."""
    plain, size = bytearray(read("plain")), 16 if "sig" in options else 8
    blocks = list(protected_blocks(bytes(plain), key, **options))
    pad = bytes.ljust if options.get("pi_first") else bytes.rjust
    for number in numbers:
        blocks[number] = b"\x77" * 512 + pad(b"\xff" * size, len(blocks[0]) - 512, b"\0")
        plain[number * 512:(number + 1) * 512] = bytes(512) if key else b"\x77" * 512
    return blocks, plain


@pytest.mark.parametrize("keyed,separate,options", [
    (False, False, {"metadata": 16, "pi_first": True}),
    (True, True, {"sig": "nvme64", "metadata": 64, "pi_type": 3}),
    (True, False, {"encrypt_sig": True}),
], ids=str)
def test_unwritten_blocks_pass_only_with_the_option(keyed, separate, options):
    numbers = [3, 5, *range(14, 33), 39]
    blocks, plain = unwritten(numbers, read("key") if keyed else None, options)
    line = f"{option_words(options)} {store(blocks, 512, separate)} {KEY if keyed else ''} image"
    refused(f"verify {line}", "block 3:", "--allow-unwritten", status=1)
    result = run_json(f"recover --allow-unwritten {line} out")
    assert (result["blocks"], result["unwritten_blocks"]) == (40, len(numbers))
    assert read("out") == plain


@pytest.mark.parametrize("options", [{}, {"sig": "nvme32"}], ids=str)
def test_field_that_is_nearly_all_ones_is_bad(options):
    blocks, plain = unwritten(range(1, 20), None, options)
    stride = len(blocks[0])
    line = f"--allow-unwritten {option_words(options)} {store(blocks, 512, False)} image"
    # One block for each byte of the field.
    bad = range(2, 2 + stride - 512)
    flip("image", *(number * stride + 510 + number for number in bad))
    result = run_json(f"verify --keep-going {line}", 1)
    assert [error["block"] for error in result["errors"]] == list(bad)
    assert result["unwritten_blocks"] == 19 - len(bad) and "advice" not in result
    assert run(f"recover {line} -", 1).stdout == plain[:2 * 512]


def test_summary_counts_unwritten_blocks_and_json_names_the_option():
    store(unwritten([0, 7], None, {})[0], 512, False)
    assert b"; 2 unwritten" in run("verify --raw --allow-unwritten image").stdout
    assert "--allow-unwritten" in run_json("verify --raw image", 1)["advice"]


def test_protected_file_fails_for_bytes_that_no_field_checks():
    write_random("plain", 1000)
    file = run("protect --sig nvme32 --metadata 64 --pi-first --pi-type 3 plain -").stdout
    field = HEADER.size + 512
    for offset in (6, 15, 63):  # The storage tag, the reference tag, and other metadata.
        write("sealed", file)
        flip("sealed", field + offset)
        assert run_json("verify sealed", 1)["check"] == "digest"
    write("sealed", file[:field] + b"\xff" * 16 + file[field + 16:])
    result = run_json("recover --allow-unwritten sealed out", 1)
    assert (result["block"], result["unwritten_blocks"]) == (0, 0) and "advice" not in result


def test_bench_takes_the_formats():
    result = run_json("bench --direction verify --sig nvme64 --block 4096 --metadata 64 "
                      "--pi-type 3 --op-size 8192 --cipher none")
    assert [result[name] for name in ("sig", "metadata", "pi_first", "pi_type")] == [
        "nvme64", 64, False, 3]
