# SPDX-License-Identifier: BSD-3-Clause
"""Unmodified programs on iWARP, each under a softhca-run of its own."""

import os
import re
import subprocess

import pytest

from launcher import SOFTHCA_RUN, environment, need, run
from programs import await_listener, cm_pair, has_passed, reserved_tcp_port, started

IWARP = ["--transport", "iwarp"]
EXCHANGE = os.environ["EXCHANGE"]
RPING = ["rping", "-V", "-v", "-C", "20", "-S", "9001"]
UNSHARE = ["unshare", "--map-root-user", "--net"]
NEEDS_IPV6 = pytest.mark.skipif(not os.path.exists("/proc/net/if_inet6"),
                                reason="this system has no IPv6")


def pair(server, client, *options):
    outputs = cm_pair(server, client, [*IWARP, *options])
    assert "softhca" not in "".join(outputs)
    return outputs


def test_the_device_is_an_rnic_that_offers_only_what_iwarp_has():
    need("ibv_devinfo", "ibverbs-utils")
    need("rdma", "iproute2")
    _, output = run(*IWARP, "sh", "-c",
                    "ibv_devinfo -v; rdma dev; cat /sys/class/infiniband/mlx5_0/node_type")
    assert re.search(r"transport:\s+iWARP", output) and re.search(r"cap:\s+ATOMIC_NONE", output)
    assert "node_type rnic" in output and "4: RNIC" in output
    assert "XRC" not in output and "RNR_NAK" not in output


@pytest.mark.parametrize("options", [[], ["--mpa-revision", "1"], ["--mpa-crc", "off"]], ids=str)
@pytest.mark.parametrize("own_qp", [[], ["-q"]], ids=str)
def test_rping_validates_its_data(options, own_qp):
    need("rping", "rdmacm-utils")
    for output in pair([*RPING, *own_qp, "-s"], [*RPING, *own_qp, "-c", "-a", "{}"], *options):
        assert output.count("rdma-ping-") == 20


@pytest.mark.parametrize("mode", ["v", "b"])
def test_rstream(mode):
    need("rstream", "rdmacm-utils")
    command = ["rstream", "-T", mode, "-S", "70001", "-C", "20"]
    for output in pair(command, [*command, "-s", "{}"]):
        assert re.search(r"^custom +68k +20 ", output, re.MULTILINE) and "failed" not in output


@pytest.mark.parametrize("measure", ["bw", "lat"])
@pytest.mark.parametrize("verb", ["write", "read", "send"])
def test_perftest(verb, measure):
    need("ib_write_bw", "perftest")
    count = "1000" if measure == "bw" else "50"
    with reserved_tcp_port() as port:
        command = [f"ib_{verb}_{measure}", "-R", "-F", "-n", count, "-p", str(port)]
        _, output = pair(command, [*command, "{}"])
    assert re.search(r"Transport type *: IW", output)
    assert re.search(rf"^ (65536|2) +{count} ", output, re.MULTILINE)


def test_ucmatose_makes_many_connections_on_which_the_server_sends_first():
    need("ucmatose", "rdmacm-utils")
    command = ["ucmatose", "-c", "20", "-m"]
    for output in pair(command, [*command, "-s", "{}"]):
        assert "data transfers complete" in output and "return status 0" in output


def test_every_byte_is_right_and_exiting_disconnects():
    for output in pair([EXCHANGE, "--server", "{}"], [EXCHANGE, "--client", "{}"]):
        assert "all results are right" in output


@pytest.mark.parametrize("bound,listeners", [
    ("0.0.0.0", ["127.0.0.1"]), ("127.9.9.9", ["127.9.9.9"]),
    pytest.param("::", ["127.0.0.1", "[::1]"], marks=NEEDS_IPV6),
    pytest.param("::1", ["[::1]"], marks=NEEDS_IPV6)])
def test_only_loopback_is_listened_on_and_it_is_reached(bound, listeners):
    need("rping", "rdmacm-utils")
    need("ss", "iproute2")
    command = [*IWARP, "rping", "-S", "9001", "-s", "-P", "-a", bound, "-p"]
    with reserved_tcp_port() as port, started(*command, port) as server:
        await_listener(server, port)
        for host in listeners:
            status, output = run(*IWARP, *RPING, "-c", "-a", host.strip("[]"), "-p", str(port))
            assert has_passed(status, output) and output.count("rdma-ping-") == 20
        rows = subprocess.check_output(["ss", "-Hltn", f"sport = {port}"], text=True).splitlines()
    assert sorted(row.split()[3] for row in rows) == [f"{host}:{port}" for host in listeners]


@pytest.mark.parametrize("command,reason", [
    (["ibv_ud_pingpong"], "iWARP has no UC, UD or XRC"),
    (["ibv_uc_pingpong"], "iWARP has no UC, UD or XRC"),
    (["ibv_xsrq_pingpong", "-g", "0"], "iWARP has no XRC"),
    (["udaddy"], "iWARP has no UD"),
    (["--mpa-revision", "3", "true"], "--mpa-revision 3: give 1 or 2"),
    (["--transport", "roce", "--mpa-crc", "off", "true"], "add --transport iwarp"),
    (["--transport", "tcp", "true"], "--transport tcp: give roce or iwarp"),
    (["--addr", "203.0.113.77", "true"], "this machine has no such address"),
])
def test_what_it_lacks_is_refused_with_the_reason(tmp_path, command, reason):
    need("ibv_ud_pingpong", "ibverbs-utils")
    status, output = run(*IWARP, *command, cwd=tmp_path)
    assert status != 0 and reason in output


@pytest.mark.parametrize("gid", [["-g", "0"], []], ids=["GID", "LID"])
def test_connecting_without_librdmacm_is_refused(gid):
    """Both adapters have one address and equal QP numbers, so each QP names itself."""
    need("ibv_rc_pingpong", "ibverbs-utils")
    command = [*IWARP, "ibv_rc_pingpong", *gid, "-p"]
    with reserved_tcp_port() as port, started(*command, port) as server:
        await_listener(server, port)
        assert run(*command, str(port), "127.0.0.1")[0] != 0
        assert "iWARP connects only through librdmacm" in server.communicate(timeout=120)[0]


def assert_tshark_is_content(path, least):
    # That heuristic calls every short send a malformed RPC.
    text = subprocess.check_output(
        ["tshark", "-n", "-r", path, "--disable-protocol", "rpcordma", "-O",
         "iwarp_mpa,iwarp_ddp_rdmap"], text=True)
    assert "Request frame header" in text and "Reply frame header" in text
    assert set(re.findall(r"OpCode: (.*) \(", text)) == {"Write", "Read Request", "Read Response",
                                                         "Send"}
    assert text.count("(Good CRC32)") == text.count("ULPDU length") >= least
    assert "Malformed" not in text


def test_tshark_decodes_our_own_capture(tmp_path):
    need("tshark", "tshark")
    path = tmp_path / "ours.pcap"
    cm_pair([EXCHANGE, "--server", "{}"], [EXCHANGE, "--client", "{}"], IWARP,
            ["--capture", str(path)])
    assert_tshark_is_content(path, 15)
    checksums = subprocess.check_output(
        ["tshark", "-r", path, "-o", "tcp.check_checksum:TRUE", "-o", "ip.check_checksum:TRUE",
         "-T", "fields", "-e", "tcp.checksum.status", "-e", "ip.checksum.status"], text=True)
    assert set(checksums.split()) == {"1"}


@NEEDS_IPV6
def test_tshark_decodes_what_the_kernel_sends_between_two_ipv6_adapters(tmp_path):
    """Loopback has one IPv6 address, so this takes a network namespace.

    The count of FPDUs shows that rping got through, which its status may not: see has_passed().
    """
    need("tshark", "tshark")
    need("ip", "iproute2")
    if subprocess.run([*UNSHARE, "true"]).returncode != 0:
        pytest.skip("this system allows no network namespace")
    script = """ip link set lo up mtu 1500
        for host in 1 2; do ip address add fd77::$host dev lo nodad; done
        timeout 120 dumpcap -q -i lo -f tcp -w wire.pcap 2>log & capture=$!
        until grep -q File: log; do kill -0 $capture; sleep 0.05; done
        run=$1; shift
        "$run" --transport iwarp --addr fd77::1 timeout 120 "$@" -s -a :: & server=$!
        until ss -Hltn | grep -qF '[fd77::1]:7174'; do kill -0 $server; sleep 0.05; done
        "$run" --transport iwarp --addr fd77::2 timeout 120 "$@" -c -a fd77::1 &
        wait $server $! || true
        until tshark -r wire.pcap -Y tcp.flags.fin==1 2>&1 | grep -q FIN; do kill -0 $capture; done
        kill $capture; wait"""
    subprocess.run([*UNSHARE, "sh", "-ec", script, "sh", SOFTHCA_RUN, *RPING], env=environment(),
                   cwd=tmp_path, check=True, timeout=300, stdout=subprocess.DEVNULL)
    assert_tshark_is_content(tmp_path / "wire.pcap", 20 * 2 * 7)
