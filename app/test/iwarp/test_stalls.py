# SPDX-License-Identifier: BSD-3-Clause
"""Peers that stall cost bounded time and memory, and keep nobody else out."""

import errno
import os
import re
from pathlib import Path

import pyverbs.enums as e

import cm
import wire as w
from endpoint import until


def resident():
    return int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10


def descriptors():
    return len(os.listdir("/proc/self/fd"))


def test_handshakes_and_closes_that_stall_are_given_up(channel, dial, asked, connect, new_endpoint):
    """All at once, as each takes its time."""
    before = descriptors()
    endpoint, never_closes = connect()
    endpoint.id.call("disconnect")
    channel.expect(cm.DISCONNECTED)
    (_, lives), held, never_ready = connect(), new_endpoint(), dial()
    never_ready.send(w.frame(w.REQUEST, depths=(w.PEER_TO_PEER, w.WRITE_RTR)))
    channel.accept(held)
    never_ready.frame()
    held.post(e.IBV_WR_SEND, 1)
    silent, halfway, (_, never_replies) = dial(), dial(), asked()
    halfway.send(w.frame(w.REQUEST, private=b"abc")[:-1])
    never_replies.frame()
    assert held.completion().status == e.IBV_WC_RETRY_EXC_ERR and never_ready.has_ended()
    never_ready.socket.close()
    assert {channel.expect(cm.DISCONNECTED, cm.UNREACHABLE).status for _ in "ab"} == {
        0, -errno.ETIMEDOUT}
    assert all(peer.has_ended() for peer in (silent, halfway, never_replies, never_closes))
    lives.send(w.read_request(1, (0, 0), 0))
    assert lives.segment().opcode == w.READ_RESPONSE
    until(lambda: descriptors() == before + 6)


def test_many_silent_connections_make_way_for_one_that_speaks(dial, connect):
    before = descriptors()
    silent = [dial() for _ in range(300)]
    endpoint, peer = connect()
    peer.send(w.tagged(w.WRITE, endpoint.place(), b"in"))
    until(lambda: endpoint.memory[:2] == b"in")
    assert silent[0].has_ended() and descriptors() - before <= len(silent) + 256 + 2


def test_a_peer_that_does_not_read_holds_up_only_its_own_stream(connect):
    size = 256 << 20
    (stalled, deaf), (other, peer) = connect(size), connect()
    before = resident()
    stalled.post(e.IBV_WR_RDMA_WRITE, size)
    deaf.take(1)
    for msn in range(1, 200):
        peer.send(w.read_request(msn, other.place(), 4))
        assert peer.segment().payload == bytes(4)
    assert stalled.cq.poll()[0] == 0 and resident() - before < size // 16
