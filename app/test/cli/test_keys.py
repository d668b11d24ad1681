# SPDX-License-Identifier: BSD-3-Clause
"""Key files as people make them."""

import base64
import random

import pytest
from cryptography.hazmat.primitives.keywrap import aes_key_wrap

from expected import protected, xts
from testsig import read, refused, run, run_json, write

KEY = random.Random(1).randbytes(64)
WEAK = {
    "zeros": (bytes(64), "all zeros"),
    "halves": (KEY[:32] * 2, "equal halves"),
    "phrase": (b"correct horse battery staple!!!\n", "is text"),
    "padded phrase": (b"hunter2".ljust(32, b"\0"), "is text"),
    "accents": ("mot de passe très très secret!".encode(), "is text"),
    "utf-16": ("correct horse battery staple!!!".encode("utf-16"), "is text"),
    "utf-16-be": ("\ufeffcorrect horse b".encode("utf-16-be"), "is text"),
    "latin-1": ("mot de passe très très secret!!\n".encode("latin-1"), "is text"),
    "base64": (base64.b64encode(KEY[:48]), "is text"),
    "64 digits": (KEY[:32].hex().encode(), "ambiguous"),
}


@pytest.mark.parametrize("key,text", [
    (KEY, KEY.hex() + "\n"),
    (KEY, KEY.hex()),
    (KEY, "\ufeff" + KEY.hex("\n", -30).upper().replace("\n", "\r\n") + "\r\n\r\n"),
    (KEY, " " + KEY.hex(" ")),
    (KEY, "0x" + KEY.hex()),
    (KEY[:32], KEY[:32].hex() + "\n"),
    (KEY[:32], KEY[:32].hex(" ", 2) + "\n"),
], ids=len)
def test_hex_text_is_the_key_that_it_spells(key, text):
    write("key", text.encode())
    assert run("protect --raw --key-file key plain out").stderr == b""
    assert read("out") == protected(read("plain"), key)


def test_wrapped_key_as_hex_text():
    write("key", aes_key_wrap(bytes(16), KEY + bytes(8)).hex().encode())
    run("protect --raw --devargs keys=wrapped --key-file key plain out")
    assert read("out") == protected(read("plain"), KEY)


def test_header_settles_what_64_digits_mean():
    write("key", KEY[:32])
    run("protect --key-file key plain sealed")
    write("key", KEY[:32].hex().encode())
    assert run("recover --key-file key sealed -").stdout == read("plain")


@pytest.mark.parametrize("name", WEAK)
def test_weak_key_protects_nothing_but_opens_bare_blocks(name):
    key, words = WEAK[name]
    write("key", key)
    refused("protect --key-file key plain out", words, "/dev/urandom")
    refused("protect --raw --key-file key plain out", words)
    # OpenSSL decrypts with equal halves no more than it encrypts, so those are only opened.
    is_known = key[:32] != key[32:]
    write("bare", xts(key, 0, read("plain")[:512]) if is_known else bytes(512))
    opened = run("recover --sig none --key-file key bare -").stdout
    assert opened == read("plain")[:512] if is_known else len(opened) == 512


@pytest.mark.parametrize("key,words", [
    (b"", "has 0 bytes"),
    (b"\x99" * 16, "32 or 64"),
    (b"\x99" * 48, "keys=wrapped"),
    (b"\x99" * 64 + b"\n", "newline"),
    (b"\x99" * 32 + b"\r\n", "newline"),
    (b"\x99" * 100000, "or more"),
    (b"00" * 64 + b"\n", "all zeros"),
    (KEY[:16].hex().encode() + b"\n", "16 bytes as hex text"),
    (KEY.hex()[1:].encode(), "not pairs of hex digits"),
    (KEY.hex().encode("utf-16"), "in ASCII"),
    (base64.b64encode(KEY) + b"\n", "is text"),
], ids=lambda value: value if isinstance(value, str) else len(value))
def test_file_that_is_no_key(key, words):
    write("key", key)
    refused("protect --key-file key plain out", "key file key", words)


def test_plain_key_on_an_adapter_that_takes_wrapped_ones():
    stderr = run("protect --devargs keys=wrapped --key-file key plain out", 2).stderr
    assert b"wrapped keys of 48 or 80" in stderr.splitlines()[-1]


def test_raw_recover_says_that_the_key_was_not_checked():
    run("protect --raw --key-file key plain bare")
    assert b"the key was not checked" in run("recover --raw --key-file key bare out").stdout
    assert run_json("recover --raw --key-file key bare out")["key_checked"] is False
