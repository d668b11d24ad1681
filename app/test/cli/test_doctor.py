# SPDX-License-Identifier: BSD-3-Clause
"""doctor, on a sysfs of the test's own making."""

import os
from pathlib import Path
import re

import pytest
from testsig import refused, run, run_json

ENGINES = {"aes-xts", "aes-gcm", "dma", "compress-deflate", "decompress-deflate", "decompress-lz4"}


@pytest.fixture(autouse=True)
def sysfs(folder, monkeypatch):
    monkeypatch.setenv("SYSFS_PATH", os.path.abspath("sys"))


def add_function(address, driver, ibdev=None, vendor="0x15b3", pci_class="0x020000"):
    function = Path("sys/bus/pci/devices", address).absolute()
    function.mkdir(parents=True)
    (function / "vendor").write_text(vendor + "\n")
    (function / "class").write_text(pci_class + "\n")
    (function / "driver").symlink_to("../../drivers/" + driver)
    if ibdev:
        device = function / "infiniband" / ibdev
        device.mkdir(parents=True)
        (device / "device").symlink_to(function)
        (device / "fw_ver").write_bytes(b"22.36.1010\xff\n")
        Path("sys/class/infiniband").mkdir(parents=True, exist_ok=True)
        Path("sys/class/infiniband", ibdev).symlink_to(device)


def advice(report, where):
    return {item["what"]: item["advice"] for item in report["missing"] if item["where"] == where}


@pytest.mark.skipif("EMULATED" in os.environ, reason="/proc/cpuinfo is not of the emulated CPU")
def test_cpu_path_is_the_best_that_the_kernel_reports():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    expected = "portable"
    for path, needs in [("aesni", "aes pclmulqdq avx2"), ("avx2", "vaes vpclmulqdq"),
                        ("avx512", "avx512f avx512bw avx512vl")]:
        if not flags >= set(needs.split()):
            break
        expected = path
    report = run_json("doctor")
    (adapter,) = report["adapters"]
    assert adapter["cpu_path"] == expected
    assert report["dpdk"] in run("--version").stdout.decode()
    assert "an mlx5 card" in advice(report, "this machine")


@pytest.mark.parametrize("model, keys, lacks", [
    ("soft", "plain", set()),
    ("soft", "wrapped", {"aes-gcm"}),
    ("cx6dx", "plain", ENGINES - {"aes-xts"}),
    ("bf2", "plain", {"aes-gcm", "decompress-lz4"}),
    ("bf3", "plain", {"compress-deflate"}),
])
def test_each_engine_is_either_listed_or_comes_with_advice(model, keys, lacks):
    report = run_json(f"doctor --devargs model={model},keys={keys},cpu=portable,name=mine")
    (adapter,) = report["adapters"]
    assert (adapter["model"], adapter["key_mode"], adapter["cpu_path"]) == (model, keys, "portable")
    assert set(adapter["engines"]) == ENGINES - lacks
    assert set(advice(report, "softhca")) == lacks | {"one-pass encryption and signing"}
    assert {"crc64", "message-crc32c", "nvme32", "nvme64"} < set(adapter["signatures"])
    assert list(adapter["refusals"]) == ["compress_mlx5sig"] * (model == "cx6dx")


@pytest.mark.parametrize("flaw, feature", [
    ("tweak_order", "aes-xts"),
    ("unchecked_tag", "aes-gcm"),
    ("lost_sigerr", "t10dif"),
    ("stale_sums", "codec-checksums"),
])
def test_withheld_feature_is_named_with_the_reason(flaw, feature):
    line = f"doctor --devargs flaw={flaw}"
    report = run_json(line)
    (adapter,) = report["adapters"]
    assert feature in adapter["withheld"]
    assert feature not in adapter["engines"] + adapter["signatures"]
    reason = advice(report, "softhca")[feature]
    assert re.search(r"failed its self-test \(.+\)", reason)
    assert reason in run(line).stdout.decode()


def test_sound_adapter_has_nothing_withheld():
    assert run_json("doctor")["adapters"][0]["withheld"] == []


def test_cards_are_listed_with_what_stands_in_their_way():
    add_function("0000:03:00.0", "mlx5_core", "rocep3s0")
    add_function("0000:04:00.0", "mlx5_core")
    add_function("0000:05:00.0", "vfio-pci")
    add_function("0000:06:00.0", "mlx4_core", "mlx4_0")
    add_function("0000:07:00.0", "ice", "irdma0", vendor="0x8086")
    add_function("0000:08:00.0", "pcieport", pci_class="0x060400")
    report = run_json("doctor")
    _, card, *others = report["adapters"]
    assert [other["name"] for other in others] == ["0000:04:00.0", "0000:05:00.0"]
    assert (card["name"], card["pci"], card["firmware"], card["drivers"]) == (
        "rocep3s0", "0000:03:00.0", "22.36.1010?", [])
    reason = card["refusals"]["crypto_mlx5sig"]
    assert "rocep3s0" in reason
    assert advice(report, "0000:04:00.0") == {"an RDMA device": "run modprobe mlx5_ib"}
    assert "mlx5_core" in advice(report, "0000:05:00.0")["an RDMA device"]
    assert advice(report, "this machine") == {}
    text = run("doctor").stdout.decode()
    for words in ["Adapter rocep3s0", reason, "modprobe mlx5_ib", "aes-xts aes-gcm", "DPDK"]:
        assert words in text


def test_bad_device_argument_is_an_error():
    assert refused("doctor --devargs model=cx9", "model=cx9", "bf3").stdout == b""
