# SPDX-License-Identifier: BSD-3-Clause
"""What other software makes of our packets: tshark, scapy, and the kernel's own IP headers."""

import os
import socket
import subprocess
import sys

import pytest

from launcher import SOFTHCA_RUN, environment, need, run
from packets import own_address

TRAFFIC = os.path.join(os.path.dirname(__file__), "traffic.py")
RC_OPCODES = set(range(0x15)) - {0x05, 0x09}
OPCODES = RC_OPCODES | {0x20, 0x22, 0x2A, 0x64}


def scapy_packets(path):
    pytest.importorskip("scapy", reason="missing package: python3-scapy")
    from scapy.contrib.roce import BTH
    from scapy.layers.inet import IP
    from scapy.utils import RawPcapReader
    return BTH, [IP(data) for data, _ in RawPcapReader(str(path))]


def assert_scapy_agrees(path):
    bth, packets = scapy_packets(path)
    assert len(packets) > 30 and any(packet.id > 2 for packet in packets)
    for packet in packets:
        assert packet[bth].compute_icrc(b"") == packet.original[-4:]


def assert_tshark_is_content(path):
    need("tshark", "tshark")
    # That heuristic calls every short send a malformed RPC.
    lines = subprocess.run(
        ["tshark", "-n", "-r", path, "--disable-protocol", "rpcordma", "-T", "fields",
         "-o", "ip.check_checksum:TRUE", "-o", "udp.check_checksum:TRUE",
         "-e", "infiniband.bth.opcode", "-e", "_ws.expert", "-e", "_ws.malformed"],
        stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    assert {line.strip() for line in lines} == set(map(str, OPCODES))


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    path = tmp_path_factory.mktemp("capture") / "ours.pcap"
    assert run("--capture", path, sys.executable, "-B", TRAFFIC, own_address(0),
               own_address(1))[0] == 0
    return path


def test_tshark_decodes_every_kind_of_packet(capture):
    assert_tshark_is_content(capture)


def test_scapy_agrees_with_every_icrc(capture):
    assert_scapy_agrees(capture)


def in_namespace(setup, *arguments):
    """Runs under softhca-run in a network namespace of its own."""
    need("ip", "iproute2")
    if subprocess.run(["unshare", "-Urn", "true"]).returncode != 0:
        pytest.skip("this user may not make namespaces")
    subprocess.run(["unshare", "-Urn", "sh", "-ec", f'ip link set lo up; {setup}; exec "$@"', "-",
                    SOFTHCA_RUN, *arguments], env=environment(), check=True, timeout=300)


def test_ipv6(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    in_namespace("for n in 1 2; do ip address add fd00::$n dev lo nodad; done", "--capture",
                 tmp_path / "v6.pcap", sys.executable, "-B", TRAFFIC, "fd00::1", "fd00::2")
    assert_tshark_is_content(tmp_path / "v6.pcap")


def test_the_icrc_suits_the_ids_that_the_kernel_really_gives(tmp_path):
    """With one segment at most, the interface gets trains cut up, as a real one would."""
    in_namespace("ip link set lo gso_max_segs 1", sys.executable, "-B", TRAFFIC, "127.0.0.2",
                 "127.0.0.3", tmp_path / "real.pcap")
    assert_scapy_agrees(tmp_path / "real.pcap")


def test_the_active_mtu_fits_the_interface():
    need("ibv_devinfo", "ibverbs-utils")
    in_namespace("ip link set lo mtu 1500", "sh", "-c", "ibv_devinfo | grep 'active_mtu:.*1024'")
