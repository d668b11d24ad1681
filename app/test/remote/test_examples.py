# SPDX-License-Identifier: BSD-3-Clause
"""remote_blocks with rdma_protect or itself as its peer, and with bad input."""

import os
import socket
import struct
import subprocess
import sys

import pytest

from ends import CLIENT, SERVER, TCP_PORT, Transfer, started
from launcher import need
from programs import finish


# 4201 blocks are more than the client has in flight, and end in a short op.
@pytest.mark.parametrize("serves, writes, blocks", [
    ("rdma_protect", "inline", 4201), ("inline", "rdma_protect", 4201), ("inline", "inline", 4201),
    ("thread", "thread", 1), ("devx", "devx", 4201)])
def test_the_server_stores_what_protect_gives(tmp_path, serves, writes, blocks):
    transfer = Transfer(tmp_path, blocks)
    transfer.stored.write_bytes(bytes(1000))
    transfer.stored.chmod(0o644)
    with transfer.server(serves) as server, transfer.client(writes) as client:
        finish(client)
        finish(server)
    assert transfer.is_intact()
    assert transfer.stored.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("serves, writes", [("inline", "devx"), ("rdma_protect", "inline")])
def test_ipv6(tmp_path, serves, writes):
    need("ip", "iproute2")
    namespace = ["unshare", "-Urn", "sh", "-ec", """ip link set lo up
        for n in 1 2; do ip address add fd00::$n dev lo nodad; done; exec "$@" """, "-"]
    if subprocess.run([*namespace, "true"]).returncode != 0:
        pytest.skip("this user may not make namespaces, or this machine has no IPv6")
    script = os.path.join(os.path.dirname(__file__), "over_ipv6.py")
    subprocess.run([*namespace, sys.executable, "-B", script, tmp_path, serves, writes],
                   check=True, timeout=300)


@pytest.mark.parametrize("name, size", [
    ("plain", 0), ("plain", 513), ("plain", (1 << 30) + 512), ("key", 65)])
def test_a_file_of_the_wrong_size_is_refused(tmp_path, name, size):
    transfer = Transfer(tmp_path, 1)
    os.truncate(tmp_path / name, size)
    with transfer.client() as client:
        assert f"{name} has {size} bytes" in finish(client, 1)


def test_a_client_that_asks_for_too_much_is_refused(tmp_path):
    transfer = Transfer(tmp_path, 1)
    with transfer.server() as server, socket.create_connection((SERVER, TCP_PORT)) as line:
        line.sendall(struct.pack("=36xI", (1 << 21) + 1))
        assert "2097153 blocks: give 1 to 2097152" in finish(server, 1)
    assert not transfer.stored.exists()


def test_an_adapter_without_an_address_says_how_to_get_one(tmp_path):
    with started("inline", None, "serve", CLIENT, tmp_path / "stored") as server:
        assert "addr=IP" in finish(server, 1)
