# SPDX-License-Identifier: BSD-3-Clause
"""Unmodified librdmacm programs, each under a softhca-run of its own."""

import os
import re
import subprocess

import pytest

from launcher import SOFTHCA_RUN, environment, need, run
from programs import cm_pair

EXCHANGE = os.environ["EXCHANGE"]


def test_rping_validates_its_data():
    need("rping", "rdmacm-utils")
    options = ["-a", "{}", "-V", "-v", "-C", "20", "-S", "9000"]
    served, output = cm_pair(["rping", "-s", *options], ["rping", "-c", *options])
    assert served.count("rdma-ping-") == output.count("rdma-ping-") == 20


@pytest.mark.parametrize("bound,asked", [
    ("127.0.0.1", "127.0.0.1"), ("0.0.0.0", "127.0.0.1"), ("127.9.9.9", "127.9.9.9"),
    ("::1", "::1"),
])
def test_loopback_leads_to_the_process_that_listens(bound, asked):
    """The server's adapter has none of these addresses."""
    need("rping", "rdmacm-utils")
    options = ["-p", str(10000 + os.getpid() % 20000), "-V", "-v", "-C", "2"]
    served, output = cm_pair(["rping", "-s", "-a", bound, *options],
                             ["sh", "-c", 'until grep -q "softhca-cm/106/$2/" /proc/net/unix; do\n'
                              f'sleep 0.05; done; exec rping -c -a {asked} "$@"', "sh", *options])
    assert served.count("rdma-ping-") == output.count("rdma-ping-") == 2


def test_an_address_of_another_machine_draws_advice():
    need("rping", "rdmacm-utils")
    status, output = run("rping", "-s", "-a", "203.0.113.77")
    assert status != 0 and "give softhca-run --addr 203.0.113.77" in output


def test_ib_write_bw_connects_by_rdma_cm():
    need("ib_write_bw", "perftest")
    command = ["ib_write_bw", "-R", "-F", "-n", "100"]
    _, output = cm_pair(command, [*command, "{}"])
    assert re.search(r"rdma_cm QPs\s*: ON", output) and re.search(r"^ 65536 +100 ", output, re.M)


def test_ucmatose_makes_many_connections_and_migrates_them():
    need("ucmatose", "rdmacm-utils")
    command = ["ucmatose", "-c", "20", "-m"]
    for output in cm_pair(command, [*command, "-s", "{}"]):
        assert "data transfers complete" in output and "return status 0" in output


def test_udaddy_finds_a_datagram_service():
    need("udaddy", "rdmacm-utils")
    for output in cm_pair(["udaddy"], ["udaddy", "-s", "{}"]):
        assert "data transfers complete" in output and "return status 0" in output


def test_every_operation_has_the_right_result_and_exiting_disconnects():
    for output in cm_pair([EXCHANGE, "--server", "{}"], [EXCHANGE, "--client", "{}"]):
        assert "all results are right" in output


def test_two_ipv6_adapters_connect():
    """Loopback has one IPv6 address, so this takes a network namespace."""
    need("ip", "iproute2")
    unshare = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("this system allows no network namespace")
    if not os.path.exists("/proc/net/if_inet6"):
        pytest.skip("this system has no IPv6")
    script = """ip link set lo up mtu 1500
        for host in 1 2; do ip address add fd77::$host dev lo nodad; done
        "$1" --addr fd77::1 timeout 120 "$2" --server fd77::1 &
        for try in $(seq 100); do
            "$1" --addr fd77::2 "$2" --client fd77::1 || [ $? != 3 ] && break
            sleep 0.1
        done
        wait"""
    result = subprocess.run([*unshare, "sh", "-ec", script, "sh", SOFTHCA_RUN, EXCHANGE],
                            env=environment(), text=True, stdout=subprocess.PIPE, timeout=200)
    assert result.stdout.count("all results are right") == 2
