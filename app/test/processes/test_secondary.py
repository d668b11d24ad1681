# SPDX-License-Identifier: BSD-3-Clause
"""Secondary processes see our devices and harm none. PROCESS names the program of process.c."""

import contextlib
import os
import re
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

PREFIX = "mlx5sig"
EAL = f"--no-huge --no-pci --no-telemetry --file-prefix {PREFIX}".split()
# Nothing else is mapped there in either process, not even by a sanitizer.
PRIMARY = "--proc-type=primary -m 256 --base-virtaddr 0x200000000000".split()
RENAMED = "name=renamed,driver_name=mlx5_pci"


class Process:
    def __init__(self, popen):
        self.popen = popen
        self.answer()

    def answer(self):
        lines = []
        for line in self.popen.stdout:
            if line.startswith("= "):
                return int(line[2:]), lines
            lines.append(line.split())
        pytest.fail(f"the process has ended: {lines}")

    def status(self, command):
        print(command, file=self.popen.stdin, flush=True)
        status, self.lines = self.answer()
        return status

    def do(self, command):
        assert self.status(command) == 0
        return self.lines

    def devices(self):
        return sorted(self.do("list"))


@contextlib.contextmanager
def started(*arguments):
    """At the end the process calls rte_eal_cleanup(), and must exit with 0."""
    with subprocess.Popen([os.environ["PROCESS"], *EAL, *arguments], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as popen:
        try:
            yield Process(popen)
            print(popen.communicate(timeout=120)[0])
        finally:
            popen.kill()
    assert popen.returncode == 0


def secondary():
    return started("--proc-type=secondary")


def share_memory(primary, runtime):
    """With --no-huge DPDK's memory is a memfd, and a secondary lacks only the list of files that it
    should map. So list that one, as the EAL lists a hugepage: address, size and path."""
    address, size, fd = map(int, primary.do("memory")[0])
    path = f"/proc/{primary.popen.pid}/fd/{fd}"
    if not os.access(path, os.W_OK):
        pytest.skip("DPDK's memory cannot be shared: it is no memfd, or /proc hides it")
    Path(runtime, "dpdk", PREFIX, "hugepage_data").write_bytes(
        struct.pack("8xQ8xQ8x4096s", address, size, path.encode()))


@pytest.fixture
def primary(monkeypatch):
    # Not tmp_path: a socket's path must be short.
    with tempfile.TemporaryDirectory() as runtime:
        monkeypatch.setenv("RUNTIME_DIRECTORY", runtime)
        with started(*PRIMARY) as process:
            process.do("open")
            share_memory(process, runtime)
            process.do("run")
            yield process
            process.do("run")


def test_secondary_shows_what_the_primary_has_and_can_change_none_of_it(primary):
    primary.do(f"plug crypto_mlx5sig1 {RENAMED},model=bf2")
    primary.do("plug compress_mlx5sig1 name=renamed2,driver_name=mlx5_pci")
    with secondary() as other:
        primary.do("run")
        devices = primary.devices()
        assert [device[:5] for device in devices] == [
            ["compress_mlx5sig0", "compress_mlx5sig", "2", "2", "0"],
            ["crypto_mlx5sig0", "crypto_mlx5sig", "2", "8", "2"],
            ["renamed", "mlx5_pci", "0", "0", "0"],
            ["renamed2", "mlx5_pci", "0", "0", "0"]]
        assert other.devices() == devices
        other.do("misuse")
        assert other.status("init crypto_mlx5sig9") != 0
        assert primary.devices() == devices
    assert primary.devices() == devices


def test_primary_plugs_and_unplugs_while_secondaries_come_and_go(primary):
    def plug_and_unplug(*others):
        for command in (f"plug crypto_mlx5sig1 {RENAMED}", "plug compress_mlx5sig1",
                        "unplug crypto_mlx5sig1", "unplug compress_mlx5sig1"):
            primary.do(command)
            for other in others:
                assert other.devices() == primary.devices(), command

    with secondary() as other:
        plug_and_unplug(other)
        with secondary() as brief:
            plug_and_unplug(other, brief)
        plug_and_unplug(other)
        print("die", file=other.popen.stdin, flush=True)
    plug_and_unplug()


def test_secondary_copes_with_a_gap_in_the_ids_and_a_removal_that_it_was_not_told_of(primary):
    for command in ("plug {}1", "plug {}2", "unplug {}1"):
        for driver in ("crypto_mlx5sig", "compress_mlx5sig"):
            primary.do(command.format(driver))
    with secondary() as other:
        assert [device[0] for device in other.devices()] == [
            "compress_mlx5sig0", "compress_mlx5sig2", "crypto_mlx5sig0", "crypto_mlx5sig2"]
        primary.do("uninit crypto_mlx5sig2")
        primary.do("unplug compress_mlx5sig2")
        assert len(other.devices()) == 3
        other.do("uninit crypto_mlx5sig2")
        primary.do("plug crypto_mlx5sig3")
        assert other.devices() == primary.devices()


def proc_info():
    """Gives each cryptodev's part of the output, by name."""
    environment = os.environ | {"LD_PRELOAD": os.environ.get("SANITIZER_RUNTIME", "")}
    output = subprocess.run(["dpdk-proc-info", *EAL, "-d", "librte_crypto_mlx5sig.so", "-d",
                             "librte_compress_mlx5sig.so", "--", "--show-crypto"], env=environment,
                            text=True, timeout=120, check=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT).stdout
    print(output)
    assert "probe failed" not in output and "mlx5sig: " not in output
    return dict(re.findall(r"-- name \((\w+)\)(.*?dequeue count.*?\n)", output, re.DOTALL))


def test_proc_info_lists_us_while_the_primary_hot_plugs(primary):
    if shutil.which("dpdk-proc-info") is None:
        pytest.skip("missing package: dpdk")
    if 0 not in os.sched_getaffinity(0):
        pytest.skip("dpdk-proc-info runs only on CPU 0")
    # It wants an Ethernet port.
    if primary.status("plug net_null0") != 0:
        pytest.skip("missing package: librte-net-null")
    with secondary():
        primary.do(f"plug crypto_mlx5sig1 {RENAMED}")
        shown = proc_info()
        assert list(shown) == ["crypto_mlx5sig0", "renamed"]
        assert "driver (mlx5_pci)" in shown["renamed"]
        for text in ("driver (crypto_mlx5sig)", "queue pairs (2)", "symmetric (y)",
                     "enqueue count (4) error (1)", "dequeue count (4) error (0)"):
            assert text in shown["crypto_mlx5sig0"]
        primary.do("unplug crypto_mlx5sig1")
        assert list(proc_info()) == ["crypto_mlx5sig0"]
