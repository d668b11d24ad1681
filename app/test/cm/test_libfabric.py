# SPDX-License-Identifier: BSD-3-Clause
"""libfabric's verbs provider, unmodified and with its default settings."""

import re
import subprocess

import pytest

from launcher import SOFTHCA_RUN, environment, need

TIMED_OUT = 124
UNSHARE = ["unshare", "--map-root-user", "--net"]
# fi_pingpong listens on fixed ports of every address, hence the namespace. libfabric passes over
# loopback when it looks for devices, so the namespace needs another interface.
NETWORK = """ip link set lo up
    ip link add near type veth peer name far
    ip address add 10.77.0.1/24 dev near
    ip link set near up
    ip link set far up
"""
SCRIPT = NETWORK + """
    timeout 120 "$@" &
    for try in $(seq 600); do
        ss -Hltn 'sport = 47592' | grep -q . && break
        sleep 0.1
    done
    timeout 120 "$@" 127.0.0.1
    wait $!"""


@pytest.mark.parametrize("provider,kind,size,shown", [
    ("verbs", "msg", 100, "100"), ("verbs", "dgram", 1024, "1k"), ("verbs", "rdm", 100, "100"),
    # Named, so that libfabric cannot fall back to datagrams. At this size it uses RDMA reads.
    ("verbs;ofi_rxm", "rdm", 1 << 19, "512k"),
])
def test_fi_pingpong_checks_its_data(provider, kind, size, shown):
    need("fi_pingpong", "libfabric-bin")
    need("ss", "iproute2")
    if subprocess.run([*UNSHARE, "sh", "-ec", NETWORK]).returncode != 0:
        pytest.skip("this system allows no network namespace with a veth")
    command = ["fi_pingpong", "-p", provider, "-e", kind, "-c", "-I", "10", "-S", str(size)]
    passed = rf"^{shown} +10 +=10 "
    # libfabric's rxm reads its CQ and then its events. If it loses its CPU in between, it takes the
    # peer's disconnect first, drops the farewell's completion and waits for ever. That is rare.
    for _ in range(3):
        result = subprocess.run([*UNSHARE, "sh", "-ec", SCRIPT, "sh", SOFTHCA_RUN, *command],
                                env=environment(), text=True, timeout=300, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT)
        print(result.stdout)
        assert "softhca" not in result.stdout
        results = re.findall(passed, result.stdout, re.MULTILINE)
        if not (kind == "rdm" and result.returncode == TIMED_OUT and results):
            break
    assert result.returncode == 0 and len(results) == 2
