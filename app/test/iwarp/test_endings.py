# SPDX-License-Identifier: BSD-3-Clause
"""How a connection ends: by either side, by a process's end, and by injected faults."""

import os
import socket
import struct
import subprocess
import sys

import pytest
import pyverbs.enums as e
from pyverbs.qp import QPAttr

import cm
import wire as w
from programs import finish, started

# A program under a softhca-run of its own, that has connected to the port in its argument.
CLIENT = """
import ctypes, os, sys, time
sys.path.append(sys.argv[2])
import pyverbs.enums as e, cm
from endpoint import Adapter, Endpoint, until
adapter = Adapter()
channel, endpoint = cm.Channel(), Endpoint(adapter, size=1 << 20)
channel.connect(endpoint, "127.0.0.1", int(sys.argv[1]))
"""


def move_to(endpoint, state):
    endpoint.qp.modify(QPAttr(qp_state=state), e.IBV_QP_STATE)


def flushed(endpoint, count):
    """Without waiting: the CQEs must come before the event."""
    return [completion.status for completion in endpoint.cq.poll(count)[1]] == [
        e.IBV_WC_WR_FLUSH_ERR] * count


@pytest.mark.parametrize("end", [
    lambda endpoint, peer: move_to(endpoint, e.IBV_QPS_SQD),
    lambda endpoint, peer: move_to(endpoint, e.IBV_QPS_ERR),
    lambda endpoint, peer: endpoint.id.call("disconnect"),
    lambda endpoint, peer: peer.socket.shutdown(socket.SHUT_WR),
], ids=["SQD", "ERR", "rdma_disconnect", "the peer"])
def test_an_orderly_end_closes_the_stream_and_flushes(channel, connect, log, end):
    endpoint, peer = connect()
    endpoint.expect(8)
    endpoint.post(e.IBV_WR_RDMA_READ, 8)
    peer.segment()
    end(endpoint, peer)
    assert peer.socket.recv(1) == b"" and channel.expect(cm.DISCONNECTED).status == 0
    assert flushed(endpoint, 2)
    # librdmacm does both, whoever has closed first.
    move_to(endpoint, e.IBV_QPS_SQD)
    endpoint.id.call("disconnect")
    assert not channel.has_event() and log() == ""


def test_destroying_the_qp_or_the_id_closes_the_stream(channel, connect):
    endpoint, peer = connect()
    endpoint.qp.close()
    assert peer.has_ended() and channel.expect(cm.DISCONNECTED)
    endpoint, peer = connect()
    endpoint.expect(8)
    endpoint.id.destroy()
    assert peer.has_ended() and flushed(endpoint, 1)


def test_what_came_before_a_reset_arrives_and_a_cut_fpdu_does_not(channel, connect):
    endpoint, peer = connect()
    for tag in range(2):
        endpoint.expect(4, endpoint.place(4 * tag))
    peer.send(w.untagged(w.SEND, 1, b"good"), w.untagged(w.SEND, 2, b"lost")[:-1])
    peer.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    peer.socket.close()
    channel.expect(cm.DISCONNECTED)
    endpoint.succeed()
    assert flushed(endpoint, 1) and endpoint.memory[:8] == b"good\0\0\0\0"


@pytest.fixture
def client(server, cleanup):
    """Runs more of that program. Gives its process, and the peer that the test plays."""
    def start(script, *options, flags=w.CRC):
        process = cleanup.enter_context(started(
            "--transport", "iwarp", *options, sys.executable, "-B", "-c", CLIENT + script,
            server.getsockname()[1], os.path.dirname(__file__)))
        peer = w.Peer(cleanup.enter_context(server.accept()[0]))
        peer.request = peer.frame()
        peer.send(w.frame(w.REPLY, flags, 1))
        return process, peer
    return start


def test_a_process_that_exits_at_once_loses_nothing_that_has_completed(server, client):
    """The peer is slow, and sends meanwhile, which would reset a socket that is closed."""
    server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    process, peer = client("""
endpoint.post(e.IBV_WR_SEND, 100_000)
endpoint.succeed()
print("complete", flush=True)
ctypes.CDLL(None).exit(0)""")
    assert process.stdout.readline() == "complete\n"
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.3)
    peer.send(w.tagged(w.WRITE, (0, 1)))
    assert peer.message().payload == bytes(100_000)
    finish(process)


def test_a_killed_process_closes_its_streams_though_its_child_lives(client):
    process, peer = client("""
if os.fork() == 0:
    print("forked", flush=True)
    sys.stdin.read()
    os._exit(0)
time.sleep(120)""")
    assert process.stdout.readline() == "forked\n"
    process.kill()
    assert peer.has_ended()


@pytest.mark.parametrize("flags", [0, w.CRC])
def test_revision_1_without_crcs_unless_the_peer_wants_them(client, flags):
    process, peer = client("endpoint.post(e.IBV_WR_SEND, 3); endpoint.succeed()",
                           "--mpa-revision", "1", "--mpa-crc", "off", flags=flags)
    peer.has_crc = bool(flags)
    assert peer.request == w.frame(w.REQUEST, 0, 1) and peer.segment().payload == bytes(3)
    finish(process)


def test_a_short_outage_is_survived(client):
    process, peer = client("endpoint.post(e.IBV_WR_SEND, 3); endpoint.succeed()",
                           "--devargs", "port_down=1,outage_ms=100")
    assert peer.segment().payload == bytes(3) and "the port is up again" in finish(process)


def test_a_lasting_outage_exhausts_the_retries(client):
    process, peer = client("""
endpoint.post(e.IBV_WR_SEND, 3)
assert endpoint.completion().status == e.IBV_WC_RETRY_EXC_ERR
channel.expect(cm.DISCONNECTED)""", "--devargs", "port_down=1")
    assert peer.has_ended()
    finish(process)


def test_a_removal_reaches_the_id_and_the_peer(client):
    process, peer = client("""
endpoint.post(e.IBV_WR_SEND, 3)
channel.expect(cm.DEVICE_REMOVAL)
assert endpoint.completion().status == e.IBV_WC_WR_FLUSH_ERR""", "--devargs", "remove_device=1")
    assert peer.has_ended()
    finish(process)


def test_an_injected_corruption_has_a_good_crc(client):
    process, peer = client("endpoint.post(e.IBV_WR_SEND, 512); endpoint.succeed()",
                           "--devargs", "corrupt_block=1")
    assert peer.segment().payload == bytes(511) + b"\1"
    finish(process)
