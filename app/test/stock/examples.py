# SPDX-License-Identifier: BSD-3-Clause
"""Run one of DPDK's example programs on our driver, with pcap files as its ports."""

import os
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

from stock_tool import eal_arguments, stock_environment

ETHERNET = bytes.fromhex("020000000002" "020000000001" "0800")
FILE_HEADER = struct.pack("=IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1)
RECORD = struct.Struct("=8xII")


def write_pcap(path, packets):
    frames = [ETHERNET + packet for packet in packets]
    path.write_bytes(FILE_HEADER + b"".join(RECORD.pack(len(f), len(f)) + f for f in frames))


def read_pcap(path):
    """The packets that have been written whole so far."""
    data = path.read_bytes() if path.exists() else b""
    packets, at = [], len(FILE_HEADER)
    while at + RECORD.size <= len(data):
        start = at + RECORD.size
        at = start + RECORD.unpack_from(data, at)[0]
        if at <= len(data):
            packets.append(data[start + len(ETHERNET):at])
    return packets


def forward(folder, example, arguments, received, counts, devargs="", preload=""):
    """Gives each port its IP packets, and stops the program once each has sent its count.

    Returns what each port has sent, and the program's output.
    """
    program = Path(os.environ["STOCK_BUILD"]) / example
    if not program.exists():
        pytest.skip("missing package: dpdk-doc")
    # One lcore, as each of them spins.
    command = [program, *eal_arguments(devargs, lcores=1)]
    sent = [folder / f"sent{port}.pcap" for port in range(len(received))]
    for port, packets in enumerate(received):
        write_pcap(folder / f"received{port}.pcap", packets)
        command += ["--vdev", f"net_pcap{port},rx_pcap=received{port}.pcap,"
                              f"tx_pcap={sent[port].name}"]
    log, deadline = folder / "log", time.monotonic() + 60
    with log.open("w") as output, subprocess.Popen(
            [*command, "--", *arguments], env=stock_environment(preload), cwd=folder,
            stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT) as process:
        try:
            while (process.poll() is None and time.monotonic() < deadline and
                   any(len(read_pcap(path)) < count for path, count in zip(sent, counts))):
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            process.wait(60)
        finally:
            process.kill()
            print(log.read_text(errors="replace")[-20000:])
    assert process.returncode == 0
    return [read_pcap(path) for path in sent], log.read_text(errors="replace")
