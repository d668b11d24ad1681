# SPDX-License-Identifier: BSD-3-Clause
"""Stock programs between two adapters, of which one has an injected fault."""

import time

import pytest

from launcher import need, run
from packets import own_address
from programs import await_listener, reserved_tcp_port, started

WRITE_BW = ["ib_write_bw", "-F", "-s", "1024", "-n", "50"]


def write_bw(fault):
    """Gives the exit status and the output of the client, which has the fault."""
    need("ib_write_bw", "perftest")
    with reserved_tcp_port() as port, started(*WRITE_BW, "-p", port) as server:
        await_listener(server, port)
        return run("--devargs", fault, *WRITE_BW, "-p", str(port), "127.0.0.1")


@pytest.mark.parametrize("fault,announcement,status", [
    ("fail_wqe=20", "fail_wqe: the WQE fails", 2),
    ("remove_device=20", "remove_device: the device is gone", 5),
])
def test_perftest_reports_the_struck_wqe(fault, announcement, status):
    result, output = write_bw(fault)
    assert result != 0 and f"Failed status {status}:" in output
    assert output.count(f"WQE 19 (RDMA_WRITE), {announcement}") == 1


def test_perftest_outlasts_a_short_outage():
    result, output = write_bw("port_down=20,outage_ms=20")
    assert result == 0
    assert output.index("the port goes down") < output.index("the port is up again")


def rping(fault):
    """Gives the output of the client. The server has the fault, as it makes the RDMAs."""
    need("rping", "rdmacm-utils")
    address = own_address(0)
    options = ["-a", address, "-V", "-v", "-C", "5", "-S", "1000"]
    with started("--addr", address, "--devargs", fault, "rping", "-s", *options) as server:
        for _ in range(100):
            _, output = run("timeout", "120", "rping", "-c", *options)
            if "REJECTED" not in output and "UNREACHABLE" not in output:
                break
            time.sleep(0.1)
        return output, server.communicate(timeout=120)[0]


def test_rping_finds_the_corrupted_block():
    """Each ping is a read and a write, so the sixth block is the third ping's answer."""
    output, served = rping("corrupt_block=6")
    assert "data mismatch" in output and output.count("ping data: rdma-ping-") == 2
    assert served.count("(RDMA_WRITE), corrupt_block: a bit of its data flips") == 1


@pytest.mark.parametrize("fault,advice", [
    ("fail_wqe=soon", "N+P to strike at the Nth"),
    ("fail_wqe=5ms", "give a number from 1 to 4294967295"),
    ("corrupt_block=4294967296", "give a number from 1 to 4294967295"),
    ("corrupt_block=3+", "N+P to strike at the Nth"),
    ("port_down", "a time such as 500ms"),
    ("port_down=2s", "a time such as 500ms"),
    ("remove_device=1+1", "4294967295, a time such as 500ms"),
    ("outage_ms=10", "outage_ms needs port_down"),
])
def test_a_bad_fault_is_refused_with_advice(fault, advice):
    status, output = run("--devargs", fault, "true")
    assert status == 2 and advice in output
