# SPDX-License-Identifier: BSD-3-Clause
"""Stock dpdk-test's suites for cryptodev, its raw API, IPsec and compressdev."""

import re

from stock_tool import run_stock

# DPDK 22.11.11 fails these on any driver, before it makes an op: test_blockcipher_one_case()
# puts 4096 bytes into the destination mbuf and appends 4096 more, and its mbufs hold 4288.
# test_keys.c runs the same cases.
BROKEN_IN_DPDK = {
    f"AES-256-XTS {way} (4096-byte plaintext Dataunit {unit}) Scatter gather OOP"
    for way in ["Encryption", "Decryption"] for unit in [0, 4096]}

# Newer releases expect an op on malloc() memory to kill the device. Ours takes any memory.
NEEDS_A_FAULT = {"Verify cryptodev error recover"}

# The adapter's engines keep no state between ops: there are no streams, and an op that has run out
# of room cannot be continued.
NEED_STATE = [f"test_compressdev_deflate_{case}" for case in
              ["stateful_decomp", "stateful_decomp_checksum", "stateless_fixed_oos_recoverable"]]


def cases_that(outcome, output):
    return re.findall(rf"TestCase \[ *\d+\] : (.*) {outcome}$", output, re.MULTILINE)


def autotest(devargs):
    """Gives the exit status, the cases that passed and those that failed."""
    status, output = run_stock("dpdk-test", "driver_name=mlx5_pci" + devargs, [],
                               DPDK_TEST="cryptodev_mlx5_autotest")
    passed, failed = cases_that("succeeded", output), cases_that("failed", output)
    assert re.findall(r"Tests Failed : +(\d+)", output)[-1] == str(len(failed))
    return status, passed, failed


def count(cases, word):
    return sum(word in case for case in cases)


def test_plain_keys_pass_the_cases_of_every_algorithm():
    status, passed, failed = autotest("")
    assert set(failed) <= NEEDS_A_FAULT and status == (255 if failed else 0)
    assert count(passed, "XTS") == 8
    # All but those with 192-bit keys, a ready-made counter block or no session.
    assert count(passed, "AES_GCM") >= 52
    assert count(passed, "AES_GMAC") >= 10
    assert count(passed, "NULL") >= 8


def test_raw_api_passes_its_cases():
    status, output = run_stock("dpdk-test", "max_nb_queue_pairs=2", [], preload="libany_suite.so",
                               DPDK_TEST="cryptodev_qat_raw_api_autotest")
    passed, failed = cases_that("succeeded", output), cases_that("failed", output)
    assert set(failed) <= NEEDS_A_FAULT and status == (255 if failed else 0)
    assert count(passed, "XTS") >= 8 and count(passed, "AES_GCM") >= 40
    assert count(passed, "AES_GMAC") >= 8


def ipsec_autotest(driver):
    status, output = run_stock("dpdk-test", "", [], driver, DPDK_TEST="ipsec_autotest",
                               wrapper="prlimit --core=0 stdbuf -oL".split())
    return status, cases_that("succeeded", output), cases_that("failed", output)


def test_ipsec_suite_gets_as_far_as_on_dpdks_null_driver():
    """On any driver, dpdk-test crashes in the first inline case: its own dummy rte_security
    device lacks session_get_size, which rte_security_session_create() calls."""
    status, passed, failed = ipsec_autotest("crypto_mlx5sig")
    assert failed == [] and count(passed, "ipsec_crypto_") >= 2
    assert (status, passed, failed) == ipsec_autotest("crypto_null")


def test_wrapped_keys_pass_every_xts_case_that_reaches_the_driver():
    status, passed, failed = autotest(",keys=wrapped")
    assert set(failed) <= BROKEN_IN_DPDK | NEEDS_A_FAULT
    assert status == (255 if failed else 0)
    assert count(passed + failed, "XTS") == 16


def test_compress_passes_every_stateless_case():
    status, output = run_stock("dpdk-test", "", [], driver="compress_mlx5sig",
                               DPDK_TEST="compressdev_autotest")
    assert (status, cases_that("failed", output)) == (0, [])
    assert cases_that("unsupported", output) == NEED_STATE
    assert len(cases_that("succeeded", output)) >= 24
