# SPDX-License-Identifier: BSD-3-Clause
"""rdma-core's own tests, as Debian ships them."""

import gzip
import json
import random
import re
import struct
import sys
from collections import Counter
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.keywrap import aes_key_wrap

from launcher import run

SHIPPED = Path("/usr/share/doc/rdma-core/tests")
# What the adapter says of a refusal may come between a test's name and its result.
RESULT = re.compile(r"^(test_\w+) \(tests\.(\w+)\.(\w+).*?(?:\.\.\. |^)(ok|skipped|FAIL|ERROR)\b",
                    re.MULTILINE | re.DOTALL)
UNIT = 512
KEK, CREDENTIAL, KEY_128, KEY_256 = map(random.Random(1).randbytes, [32, 40, 32, 64])


def ciphertext(length):
    """Of the letter c, with tweaks from 0."""
    return b"".join(Cipher(algorithms.AES(KEY_128), modes.XTS(unit.to_bytes(16, "little")))
                    .encryptor().update(b"c" * UNIT) for unit in range(length // UNIT))


def numbers(form, data):
    return [number for number, in struct.iter_unpack(form, data)]


DETAILS = {
    "credential": numbers("!Q", aes_key_wrap(KEK, CREDENTIAL)),
    "wrapped_key": numbers("!Q", aes_key_wrap(KEK, KEY_128)),
    "wrapped_256_bits_key": numbers("!Q", aes_key_wrap(KEK, KEY_256)),
    "plaintext_key": numbers("I", KEY_128),
    "plaintext_256_bits_key": numbers("I", KEY_256),
    "encrypted_data_for_512_c": numbers("!Q", ciphertext(512)),
    "encrypted_data_for_1024_c": numbers("!Q", ciphertext(1024)),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    pytest.importorskip("scapy", reason="missing package: python3-scapy")
    if not SHIPPED.is_dir():
        pytest.skip(f"missing package: python3-pyverbs, with its {SHIPPED}")
    top = tmp_path_factory.mktemp("pyverbs")
    (top / "tests").mkdir()
    for file in SHIPPED.glob("*.py*"):
        text = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        (top / "tests" / file.name.removesuffix(".gz")).write_bytes(text)
    (top / "kek").write_bytes(KEK)
    (top / "credential").write_bytes(CREDENTIAL)
    return top


def outcomes(folder, devargs, *selection, details=DETAILS):
    """Gives "ok", "skipped", "FAIL" or "ERROR" for each (module, class, test)."""
    (folder / "details").write_text(json.dumps([details]))
    _, output = run("--devargs", devargs, sys.executable, "tests/run_tests.py", "--dev", "mlx5_0",
                    "-v", *selection, cwd=folder, MLX5_CRYPTO_TEST_INFO=folder / "details")
    progress = re.split(r"^(?:={70}|-{70})$", output, flags=re.MULTILINE)[0]
    results = RESULT.findall(progress)
    assert f"Ran {len(results)} test" in output
    return {(module, group, test): result for test, module, group, result in results}


def passed(results, module):
    return {name for name, result in results.items() if name[0] == module and result == "ok"}


@pytest.fixture(scope="module")
def whole_suite(folder):
    return outcomes(folder, "")


def test_none_fails_and_at_least_128_pass(whole_suite):
    counts = Counter(whole_suite.values())
    assert set(counts) == {"ok", "skipped"} and counts["ok"] >= 128


@pytest.mark.parametrize("module,count", [
    ("test_mlx5_mkey", 11), ("test_mlx5_dma_memcpy", 4), ("test_mlx5_raw_wqe", 1),
    ("test_mlx5_devx", 1), ("test_atomic", 9), ("test_shared_pd", 1),
])
def test_a_module_passes_whole(whole_suite, module, count):
    assert len(passed(whole_suite, module)) == count


def test_the_crypto_tests_pass_over_the_two_key_modes(folder, whole_suite):
    wrapped = outcomes(folder, "keys=wrapped,kek_file=kek,credential_file=credential",
                       "-k", "test_mlx5_crypto.")
    assert set(wrapped.values()) == {"ok", "skipped"}
    assert len(passed(wrapped, "test_mlx5_crypto") | passed(whole_suite, "test_mlx5_crypto")) == 7


def test_the_crypto_tests_do_compare_the_ciphertext(folder):
    wrong = DETAILS | {"plaintext_key": DETAILS["plaintext_key"][::-1]}
    results = outcomes(folder, "", "-k", "plaintext_dek", details=wrong)
    assert list(results.values()) == ["FAIL", "FAIL"]
