# SPDX-License-Identifier: BSD-3-Clause
"""Stock dpdk-test's cryptodev_mlx5_autotest."""

import re

from stock_tool import run_stock


def passed_cases(devargs):
    status, output = run_stock("dpdk-test", devargs, [], preload="librename_driver.so",
                               DPDK_TEST="cryptodev_mlx5_autotest")
    assert status == 0 and "Test OK" in output
    assert set(re.findall(r"Tests Failed : +(\d+)", output)) == {"0"}
    return re.findall(r"TestCase \[ *\d+\] : (.*) succeeded", output)


def count(cases, pattern):
    return sum(re.search(pattern, case) is not None for case in cases)


def test_plain_keys_pass_the_xts_and_gcm_cases():
    cases = passed_cases("")
    assert count(cases, "XTS") == 8
    assert count(cases, "AES_GCM") >= 1


def test_wrapped_keys_pass_the_wrapped_xts_cases():
    assert count(passed_cases("keys=wrapped"), "XTS") == 16
