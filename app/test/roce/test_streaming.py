# SPDX-License-Identifier: BSD-3-Clause
"""Keys that transform a message as it goes, and UMRs that run while messages are on the wire."""

import random
import re
from pathlib import Path

import pytest
import pyverbs.enums as e

import packets as p
from endpoint import Endpoint, until
from expected import protected

MTU = 1024
BLOCKS = random.Random(8).randbytes(80 * 512)  # three pieces
KEY = BLOCKS[-64:]
WIRE = protected(BLOCKS, KEY)
PACKETS = [WIRE[at:at + MTU] for at in range(0, len(WIRE), MTU)]


def resident():
    return int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10


def protecting(endpoint, length=len(BLOCKS)):
    mkey = endpoint.protecting_key(KEY, 0, length)
    endpoint.succeed()
    return mkey


def payloads(peer, count):
    """Of that many packets of read responses."""
    packets = [peer.receive() for _ in range(count)]
    return b"".join(one.body[0 if one.opcode == p.RESPONSE_MIDDLE else 4:] for one in packets)


def begin_write(peer, mkey, count):
    peer.send(p.WRITE_FIRST, 0, p.reth((0, mkey.rkey), len(WIRE)) + PACKETS[0])
    for psn in range(1, count):
        peer.send(p.WRITE_MIDDLE, psn, PACKETS[psn])
    until(lambda: peer.reply() == (p.ACK, count - 1))


@pytest.mark.parametrize("role", ["requester", "responder"])
def test_a_long_message_takes_little_memory_and_another_peer_is_answered(adapter, peer, connect,
                                                                         role):
    size, second = 64 << 20, p.Port(p.own_address(1), adapter.address)
    other = Endpoint(adapter).connect(second.address, 1)
    endpoint = connect(e.IBV_QPT_RC, size)
    endpoint.memory[:len(BLOCKS)] = BLOCKS
    mkey, before = protecting(endpoint, size), resident()
    if role == "requester":
        endpoint.post(e.IBV_WR_SEND, size // 512 * 520, (0, mkey.lkey))
    else:
        peer.send(p.READ, 0, p.reth((0, mkey.rkey), size // 512 * 520))
    assert peer.receive().body[-MTU:] == PACKETS[0]
    with second.socket:
        second.put(second.seal(p.build(p.WRITE_ONLY, other.qp.qp_num, 0,
                                       p.reth(other.place(), 4) + b"ping")))
        assert second.receive().opcode == p.ACKNOWLEDGE and other.memory[:4] == b"ping"
    assert resident() - before < size // 4


def test_a_peer_reads_part_of_a_key_and_asks_again_from_any_packet(peer, connect):
    endpoint = connect()
    endpoint.memory[:len(BLOCKS)] = BLOCKS
    mkey, start = protecting(endpoint), 3 * 520
    for psn in 0, 17, 1, 38:
        at = start + psn * MTU
        peer.send(p.READ, psn, p.reth((at, mkey.rkey), len(WIRE) - at))
        assert payloads(peer, -(-(len(WIRE) - at) // MTU)) == WIRE[at:]


@pytest.mark.parametrize("change", ["invalidated", "set up anew"])
def test_a_key_that_changes_in_mid_message_takes_no_more_bytes(peer, connect, change):
    endpoint = connect()
    mkey = protecting(endpoint)
    begin_write(peer, mkey, 20)
    landed = endpoint.memory[:]
    assert landed[:8192] == BLOCKS[:8192]
    if change == "invalidated":
        endpoint.post(e.IBV_WR_LOCAL_INV, 0, immediate=int.from_bytes(
            mkey.rkey.to_bytes(4, "little"), "big"))
    else:
        endpoint.touch_key(mkey, e.IBV_SEND_SIGNALED)
    endpoint.succeed()
    for psn in range(20, 40):
        peer.send(p.WRITE_MIDDLE, psn, PACKETS[psn])
    assert peer.reply() == (p.ACCESS_NAK, 20)
    assert endpoint.memory[:] == landed


@pytest.mark.parametrize("umr", ["of another key", "of the same key", "with a CQE"])
def test_a_umr_waits_for_a_message_only_if_it_must(peer, connect, umr):
    endpoint = connect()
    endpoint.memory[:512] = BLOCKS[:512]
    spare = endpoint.signing_key(0, 512, "wire")
    endpoint.succeed()
    mkey = protecting(endpoint, 512)
    endpoint.post(e.IBV_WR_SEND, 520, (0, mkey.lkey), tag=1)
    endpoint.touch_key(mkey if umr == "of the same key" else spare,
                       e.IBV_SEND_SIGNALED if umr == "with a CQE" else 0)
    endpoint.post(e.IBV_WR_SEND, 4, tag=2)
    first, second = (p.SEND_ONLY, 0, WIRE[:520]), (p.SEND_ONLY, 1, BLOCKS[:4])
    assert peer.receive() == first
    if umr == "of another key":
        assert peer.receive() == second
    else:
        # Had the second send started, it would come between these.
        for _ in range(2):
            peer.send(p.ACKNOWLEDGE, 0, p.aeth(p.RNR_NAK | 1))
            assert peer.receive() == first
        peer.send(p.ACKNOWLEDGE, 0, p.aeth(p.ACK))
        assert peer.receive() == second
    peer.send(p.ACKNOWLEDGE, 1, p.aeth(p.ACK))
    tags = [1, 0, 2] if umr == "with a CQE" else [1, 2]
    assert [endpoint.succeed().wr_id for _ in tags] == tags
