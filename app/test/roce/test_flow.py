# SPDX-License-Identifier: BSD-3-Clause
"""UC and UD wait for a receiver that is behind, but not for ever."""

import socket
import struct
import time

import pytest
import pyverbs.enums as e

import packets as p
from conftest import PEER_QPN
from endpoint import QKEY, until

MESSAGES = 200
SIZE = 1024
KINDS = pytest.mark.parametrize("kind", [e.IBV_QPT_UC, e.IBV_QPT_UD], ids=["UC", "UD"])


def flood(peer, endpoint):
    """Posts many times what the peer's socket holds."""
    peer.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16 * SIZE)
    for _ in range(MESSAGES):
        endpoint.post(e.IBV_WR_SEND, SIZE,
                      to=(peer.address, PEER_QPN) if endpoint.kind == e.IBV_QPT_UD else None)


@KINDS
def test_a_sender_waits_for_room_in_its_peers_socket(peer, connect, kind):
    endpoint = connect(kind)
    flood(peer, endpoint)
    time.sleep(0.02)
    for psn in range(MESSAGES):
        assert peer.receive().psn == psn


def test_a_peer_that_never_reads_does_not_stop_the_sender(peer, connect):
    endpoint = connect(e.IBV_QPT_UD)
    flood(peer, endpoint)
    for _ in range(MESSAGES):
        endpoint.succeed()


def send_two_for_one_receive(adapter, peer, endpoint):
    """Returns the adapter's counters from before."""
    before = adapter.counters()
    endpoint.expect(100)
    for psn in 0, 1:
        if endpoint.kind == e.IBV_QPT_UD:
            peer.send(p.UD | p.SEND_ONLY, psn, struct.pack(">II", QKEY, PEER_QPN) + b"data")
        else:
            peer.send(p.UC | p.SEND_ONLY, psn, b"data")
    return before


@KINDS
def test_a_message_waits_for_a_program_that_has_completions_to_read(adapter, peer, connect, kind):
    def second_arrives():
        endpoint = connect(kind)
        before = send_two_for_one_receive(adapter, peer, endpoint)
        until(lambda: adapter.counters()["received"] > before["received"])
        time.sleep(0.005)
        endpoint.expect(100)
        until(lambda: adapter.counters()["received"] == before["received"] + 2)
        return endpoint.cq.poll(2)[0] == 2

    # On a busy machine the test itself may be later than the adapter waits for.
    until(second_arrives)


@KINDS
def test_a_message_for_which_no_receive_comes_is_dropped(adapter, peer, connect, kind):
    endpoint = connect(kind)
    send_two_for_one_receive(adapter, peer, endpoint)
    until(lambda: adapter.counters()["undelivered"] == 1)
    assert endpoint.cq.poll(2)[0] == 1
