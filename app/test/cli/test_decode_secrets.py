# SPDX-License-Identifier: BSD-3-Clause
"""decode --hide-secrets: what it prints must not depend on a secret."""

import json
import random

import pytest
from decoded import decode, expect_one, segments
from testsig import run

KINDS = "auto wqe cqe command reply exchange recv srq-recv mmo-result gcm-metadata".split()
WRITE = "00000108 00123403 00000008 00000000 0000000000001000 000000aa 00000000" \
        "00000008 000000bb 0000000000002000"
# Bytes of a secret that happen to be a sound WQE.
DECOY = bytes.fromhex("00abcd00 5ec2e701 00000000 5ec2e75e")


def dek(key):
    return bytes.fromhex("0a000000 0000000c") + bytes(72) + key + bytes(128)


def inline_send(payload):
    return bytes.fromhex("0000010a 00123406 00000008 00000000 8000004c") + payload + bytes(12)


def wrapped(data, width):
    return "".join(data[at:at + width].hex() + "\n" for at in range(0, len(data), width))


def printed(text, options=""):
    result = run(f"decode --hide-secrets {options}", None, input=text.encode())
    assert result.returncode in (0, 1, 2)
    return (result.stdout + result.stderr).decode()


def shown(text, options):
    """All but the items that are hidden whole."""
    report = json.loads(run(f"decode --hide-secrets --json {options}", None,
                            input=text.encode()).stdout)
    hidden = [item for item in report["items"] if item["name"] == "(hidden)"]
    for item in hidden:
        assert item["segments"] == [] and item["problems"] in ([], ["(hidden)"])
        assert item["notes"] == ["all is hidden: these bytes may be part of a secret"]
    return [item for item in report["items"] if item not in hidden]


def test_a_sound_item_loses_only_its_secrets():
    lines = [dek(b"Z" * 64).hex(), inline_send(b"Z" * 64).hex(), WRITE]
    assert b"5a5a" in run("decode", input="\n".join(lines).encode()).stdout
    assert "5a5a" not in printed("\n".join(lines))
    command, send, write = decode(lines, "--hide-secrets")
    assert segments(command, "dek")[0]["key"] is None
    assert segments(send, "inline") == [dict(is_inline=1, byte_count=76, payload=None)]
    expect_one(write, "raddr", rkey=0xaa)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("holder", [dek, inline_send, bytes])
def test_no_width_or_kind_shows_a_secret(holder, kind):
    rng = random.Random(kind)
    for width in [16, 30, 32, 64, 272, rng.randrange(1, 272)]:
        first, second = (shown(wrapped(holder(rng.randbytes(64)), width), f"--kind {kind}")
                         for _ in range(2))
        assert first == second, width


@pytest.mark.parametrize("transport", ["xrc", "ud", "dc", "eth", "ipoib"])
def test_a_wrong_transport_shows_no_inline_data(transport):
    payload = bytes(12) + (bytes.fromhex("00000008") + b"Z" * 12) * 3 + bytes(4)
    assert "5a5a" not in printed(inline_send(payload).hex(), f"--transport {transport}")


@pytest.mark.parametrize("options", ["", "--json"])
@pytest.mark.parametrize("before", [dek(b"")[:80].hex(), "mailbox=0a00"])
def test_the_rest_of_a_doubtful_item_is_hidden_however_sound(before, options):
    assert "5ec2e7" in printed(DECOY.hex()) and "hidden" not in printed(DECOY.hex())
    text = printed(f"{before}\n{DECOY.hex()}", options)
    assert "5ec2e7" not in text and str(0x5ec2e7) not in text and "hidden whole" in text


def test_a_heading_starts_an_item_afresh():
    cut, write = decode(f"{WRITE[:-16]}\ndump wqe at 0x1000\n{WRITE}", "--hide-secrets", 1)
    assert cut["segments"] == [] and cut["problems"] == ["(hidden)"]
    expect_one(write, "raddr", rkey=0xaa)


@pytest.mark.parametrize("options", ["", "--json"])
@pytest.mark.parametrize("text", ["5a" * 64 + "5", "5a" * 32 + "O", "key=" + "5a" * 16,
                                  "5a5a5a5a: 00\n5a5a5a00: 00"])
def test_an_error_quotes_nothing(text, options):
    assert b"5a5a" in run(f"decode {options}", 2, input=text.encode()).stderr
    assert "5a" not in printed(text, options)


@pytest.mark.parametrize("heading", ["dump wqe at 0x1000", "dump error cqe", "Error opaq:"])
def test_noise_does_not_pass_for_what_a_heading_announces(heading):
    rng = random.Random(1)
    items = decode([f"{heading}\n{rng.randbytes(64).hex()}" for _ in range(10000)],
                   "--hide-secrets", None)
    assert len(items) == 10000 and not any(item["segments"] for item in items)
