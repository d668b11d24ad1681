# SPDX-License-Identifier: BSD-3-Clause
"""What the adapter does with a peer's packets, good and bad."""

import ctypes
import mmap
import random
import socket
import struct

import pytest
import pyverbs.enums as e
from pyverbs.mr import MR, MW, MWBindInfo
from pyverbs.qp import QPAttr
from pyverbs.wr import SendWR

import packets as p
from endpoint import ACCESS, QKEY, Endpoint, until
from expected import protected

MTU = 1024
DATA = random.Random(1).randbytes(8 * MTU)


def untouched(endpoint):
    return not any(endpoint.memory[:])


def counted(adapter, received):
    """What has been counted besides the traffic itself, once that many packets have come."""
    until(lambda: adapter.counters()["received"] == received)
    return {name: count for name, count in adapter.counters().items()
            if count and name not in ("sent", "received", "naks_sent")}


def flip(datagram, at):
    return datagram[:at] + bytes([datagram[at] ^ 1]) + datagram[at + 1:]


DROPS = {
    "flipped payload": ("bad_icrc", lambda seal, good: flip(seal(good), 30)),
    "flipped ICRC": ("bad_icrc", lambda seal, good: flip(seal(good), 33)),
    "empty": ("bad_length", lambda seal, good: b""),
    "half a BTH": ("bad_length", lambda seal, good: good[:6]),
    "half a RETH": ("bad_length", lambda seal, good: seal(good[:20])),
    "odd size": ("bad_length", lambda seal, good: seal(good + b"x")),
    "beyond any MTU": ("bad_length", lambda seal, good: seal(good + bytes(4096))),
    "read with data": ("bad_length", lambda seal, good: seal(bytes([p.READ]) + good[1:])),
    "reserved opcode": ("bad_opcode", lambda seal, good: seal(b"\x15" + good[1:])),
    "UC read": ("bad_opcode", lambda seal, good: seal(bytes([p.UC | p.READ]) + good[1:])),
    "version 1": ("bad_opcode", lambda seal, good: seal(flip(good, 1))),
    "other P_Key": ("bad_pkey", lambda seal, good: seal(flip(good, 3))),
    "no such QP": ("bad_qp", lambda seal, good: seal(flip(good, 5))),
    "other service": ("bad_qp", lambda seal, good: seal(bytes([p.UC | good[0]]) + good[1:])),
}


@pytest.mark.parametrize("name", DROPS)
def test_a_bad_packet_is_dropped_and_counted(adapter, peer, connect, name):
    counter, spoil = DROPS[name]
    endpoint = connect()
    good = p.build(p.WRITE_ONLY, peer.qpn, 0, p.reth(endpoint.place(), 4) + b"data")
    peer.put(spoil(peer.seal, good))
    assert counted(adapter, 1) == {counter: 1}
    assert untouched(endpoint) and adapter.counters()["sent"] == 0
    peer.put(peer.seal(good, ip_id=0xBEEF))
    assert peer.reply() == (p.ACK, 0)
    assert endpoint.memory[:5] == b"data\0"


def test_a_stranger_is_ignored(adapter, peer, connect):
    endpoint = connect()
    stranger = p.Port(p.own_address(1), adapter.address)
    with stranger.socket:
        stranger.put(stranger.seal(
            p.build(p.WRITE_ONLY, peer.qpn, 0, p.reth(endpoint.place(), 4) + b"data")))
    assert counted(adapter, 1) == {"bad_source": 1}
    assert untouched(endpoint) and endpoint.state() == e.IBV_QPS_RTS


END = 1 << 16
REFUSALS = {
    "wrong key": (p.ACCESS_NAK, p.WRITE_ONLY, lambda at: p.reth((at(0)[0], at(0)[1] ^ 1), 4), 4),
    "before the region": (p.ACCESS_NAK, p.WRITE_ONLY, lambda at: p.reth(at(-1), 4), 4),
    "past the region": (p.ACCESS_NAK, p.WRITE_ONLY, lambda at: p.reth(at(END - 3), 4), 4),
    "ends past the region": (p.ACCESS_NAK, p.WRITE_FIRST, lambda at: p.reth(at(0), END + 1), MTU),
    "read past the region": (p.ACCESS_NAK, p.READ, lambda at: p.reth(at(1), END), 0),
    "read of 4 GiB": (p.INVALID_NAK, p.READ, lambda at: p.reth(at(0), 0xFFFFFFFF), 0),
    "longer than announced": (p.INVALID_NAK, p.WRITE_ONLY, lambda at: p.reth(at(0), 4), 8),
    "shorter than announced": (p.INVALID_NAK, p.WRITE_ONLY, lambda at: p.reth(at(0), 8), 4),
    "above the MTU": (p.INVALID_NAK, p.WRITE_ONLY, lambda at: p.reth(at(0), MTU + 4), MTU + 4),
    "short first": (p.INVALID_NAK, p.WRITE_FIRST, lambda at: p.reth(at(0), 2 * MTU), MTU - 4),
    "middle without first": (p.INVALID_NAK, p.WRITE_MIDDLE, lambda at: b"", MTU),
    "last without first": (p.INVALID_NAK, p.SEND_LAST, lambda at: b"", 4),
    "unaligned atomic": (p.INVALID_NAK, p.FETCH_ADD, lambda at: struct.pack(">QI", *at(4)), 16),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_bad_request_is_refused_and_breaks_the_qp(adapter, peer, connect, name):
    syndrome, opcode, header, length = REFUSALS[name]
    endpoint = connect()
    peer.send(opcode, 0, header(endpoint.place) + DATA[:length])
    assert peer.reply() == (syndrome, 0)
    assert counted(adapter, 1) == {
        "access_errors" if syndrome == p.ACCESS_NAK else "invalid_requests": 1}
    assert untouched(endpoint) and endpoint.state() == e.IBV_QPS_ERR


def test_a_denied_write_with_immediate_fails_its_receive(peer, connect):
    endpoint = connect()
    for _ in range(2):
        endpoint.expect(4)
    peer.send(p.WRITE_ONLY_IMMEDIATE, 0, p.reth(endpoint.place(END - 3), 4) + b"IMMDdata")
    assert peer.reply() == (p.ACCESS_NAK, 0) and untouched(endpoint)
    assert [endpoint.completion().status for _ in range(2)] == [
        e.IBV_WC_LOC_ACCESS_ERR, e.IBV_WC_WR_FLUSH_ERR]


def test_a_send_may_not_outgrow_its_receive(peer, connect):
    endpoint = connect()
    endpoint.expect(MTU + 3)
    endpoint.expect(MTU)
    peer.send(p.SEND_FIRST, 0, DATA[:MTU])
    assert peer.reply() == (p.ACK, 0)
    peer.send(p.SEND_LAST, 1, b"four")
    assert peer.reply() == (p.INVALID_NAK, 1)
    assert [endpoint.completion().status for _ in range(2)] == [
        e.IBV_WC_LOC_LEN_ERR, e.IBV_WC_WR_FLUSH_ERR]
    assert not any(endpoint.memory[MTU:])


def test_a_half_received_send_is_flushed_first(peer, connect):
    endpoint = connect()
    for tag in 1, 2:
        endpoint.expect(2 * MTU, tag=tag)
    peer.send(p.SEND_FIRST, 0, DATA[:MTU])
    peer.reply()
    endpoint.qp.modify(QPAttr(qp_state=e.IBV_QPS_ERR), e.IBV_QP_STATE)
    flushed = [endpoint.completion() for _ in range(2)]
    assert [(one.wr_id, one.status) for one in flushed] == [
        (1, e.IBV_WC_WR_FLUSH_ERR), (2, e.IBV_WC_WR_FLUSH_ERR)]


def test_memory_that_became_read_only_breaks_only_the_qp(peer, connect):
    endpoint = connect()
    ctypes.CDLL(None).mprotect(ctypes.c_void_p(endpoint.base), mmap.PAGESIZE, mmap.PROT_READ)
    endpoint.expect(4)
    peer.send(p.SEND_ONLY, 0, b"data")
    assert endpoint.completion().status == e.IBV_WC_WR_FLUSH_ERR
    assert endpoint.state() == e.IBV_QPS_ERR


def test_a_send_invalidates_a_window(adapter, peer, connect):
    endpoint, window = connect(), MW(adapter.pd, e.IBV_MW_TYPE_2)
    bind = SendWR(opcode=e.IBV_WR_BIND_MW)
    bind.set_bind_wr(window, MWBindInfo(endpoint.mr, endpoint.base, 4,
                                        e.IBV_ACCESS_REMOTE_WRITE))
    endpoint.qp.post_send(bind)
    endpoint.succeed()
    endpoint.expect(0x100)
    write = p.reth((endpoint.base, bind.rkey), 4)
    peer.send(p.WRITE_ONLY, 0, write + b"good")
    assert peer.reply() == (p.ACK, 0)
    peer.send(p.SEND_ONLY_INVALIDATE, 1, struct.pack(">I", bind.rkey))
    assert peer.reply() == (p.ACK, 1) and endpoint.succeed().wc_flags & e.IBV_WC_WITH_INV
    peer.send(p.WRITE_ONLY, 2, write + b"late")
    assert peer.reply() == (p.ACCESS_NAK, 2) and endpoint.memory[:4] == b"good"


@pytest.mark.parametrize("psn, opcode", enumerate([p.SEND_ONLY_INVALIDATE, p.SEND_LAST_INVALIDATE]))
def test_a_packet_that_may_not_invalidate_its_key_touches_nothing(peer, connect, psn, opcode):
    endpoint = connect()
    endpoint.expect(2 * MTU)
    if opcode == p.SEND_LAST_INVALIDATE:
        peer.send(p.SEND_FIRST, 0, bytes(MTU))
        peer.reply()
    peer.send(opcode, psn, struct.pack(">I", endpoint.mr.rkey) + b"data")
    assert peer.reply() == (p.ACCESS_NAK, psn) and untouched(endpoint)
    assert endpoint.completion().status == e.IBV_WC_LOC_ACCESS_ERR


def test_a_gap_gets_one_nak_and_psns_wrap(adapter, peer, connect):
    endpoint = connect(psn=0xFFFFFF)
    for psn in 0, 1:
        peer.send(p.WRITE_ONLY, psn, p.reth(endpoint.place(), 4) + b"late")
    assert peer.reply() == (p.SEQUENCE_NAK, 0xFFFFFF)
    assert counted(adapter, 2) == {"out_of_sequence": 2} and untouched(endpoint)
    for psn in 0xFFFFFF, 0:
        peer.send(p.WRITE_ONLY, psn, p.reth(endpoint.place(), 4) + b"good")
        assert peer.reply() == (p.ACK, psn)


def test_duplicates_are_answered_again_and_run_once(adapter, peer, connect):
    endpoint = connect()
    endpoint.memory[:8] = struct.pack("=Q", 40)
    for _ in range(2):
        endpoint.expect(4, endpoint.place(8))
    for _ in range(2):
        peer.send(p.FETCH_ADD, 0, struct.pack(">QIQQ", *endpoint.place(), 2, 0))
        assert peer.receive() == (p.ATOMIC_ACKNOWLEDGE, 0, p.aeth(p.ACK, 1) + struct.pack(">Q", 40))
    for word in b"once", b"more":
        peer.send(p.SEND_ONLY, 1, word)
        assert peer.reply() == (p.ACK, 1)
    assert endpoint.memory[:12] == struct.pack("=Q", 42) + b"once"
    assert endpoint.cq.poll(2)[0] == 1
    assert counted(adapter, 4) == {"duplicates": 2, "resent": 1}


@pytest.mark.parametrize("opcode, operands, masks, length, after", [
    (p.FETCH_ADD, (0xFFFF0001, 0), (0, 0, 0), 4, 0x11111111_00010000),
    (p.FETCH_ADD, (0x1_00000001, 0), (0, 0, 0x8000), 8, 0x11111112_00010000),
    (p.COMPARE_SWAP, (0xAB << 56, 0xFF), (0xF0 << 56, 0xFF, 0), 8, 0xA1111111_0001FFFF),
    (p.COMPARE_SWAP, (7, 0xFE), (0xFFFFFFFF, 0xFF, 0), 4, 0x11111111_0001FFFF),
])
def test_a_masked_atomic(peer, connect, opcode, operands, masks, length, after):
    before = 0x11111111_0001FFFF
    endpoint = connect()
    endpoint.memory[:8] = struct.pack("=Q", before)
    peer.send(0xC0 | opcode, 0,
              struct.pack(">QIQQQQQI", *endpoint.place(), *operands, *masks, length))
    found = struct.pack(">Q", before % 256**length)
    assert peer.receive() == (p.ATOMIC_ACKNOWLEDGE, 0, p.aeth(p.ACK, 1) + found)
    assert endpoint.memory[:8] == struct.pack("=Q", after)


def test_the_rest_of_a_read_can_be_asked_for_again(peer, connect):
    endpoint = connect()
    endpoint.memory[:len(DATA)] = DATA
    ack = p.aeth(p.ACK, 1)
    peer.send(p.READ, 0, p.reth(endpoint.place(), 2 * MTU + 5))
    assert [peer.receive() for _ in range(3)] == [
        (p.RESPONSE_FIRST, 0, ack + DATA[:MTU]), (p.RESPONSE_MIDDLE, 1, DATA[MTU:2 * MTU]),
        (p.RESPONSE_LAST, 2, ack + DATA[2 * MTU:2 * MTU + 5])]
    peer.send(p.READ, 1, p.reth(endpoint.place(MTU), 4 * MTU))  # more than it was: no answer
    peer.send(p.READ, 2, p.reth(endpoint.place(2 * MTU), 5))
    assert peer.receive() == (p.RESPONSE_ONLY, 2, ack + DATA[2 * MTU:2 * MTU + 5])


def test_a_late_copy_of_a_read_whose_key_is_gone_is_dropped(adapter, peer, connect):
    endpoint = connect()
    read = p.READ, 0, p.reth(endpoint.place(), 4)
    peer.send(*read)
    assert peer.receive().opcode == p.RESPONSE_ONLY
    endpoint.mr.close()
    peer.send(*read)
    assert counted(adapter, 2) == {"duplicates": 1}
    peer.send(p.WRITE_ONLY, 1, p.reth((0, 0), 0))
    assert peer.reply() == (p.ACK, 1) and endpoint.state() == e.IBV_QPS_RTS


@pytest.mark.parametrize("opcode", [p.SEND_ONLY_IMMEDIATE, p.WRITE_ONLY_IMMEDIATE])
def test_without_a_receive_the_peer_is_told_to_wait(peer, connect, opcode):
    endpoint = connect(min_rnr_timer=26)
    body = (p.reth(endpoint.place(), 4) if opcode == p.WRITE_ONLY_IMMEDIATE else b"") + b"IMMDdata"
    peer.send(opcode, 0, body)
    assert peer.reply() == (p.RNR_NAK | 26, 0) and untouched(endpoint)
    endpoint.expect(4)
    peer.send(opcode, 0, body)
    assert peer.reply() == (p.ACK, 0)
    assert struct.pack("=I", endpoint.succeed().imm_data) == b"IMMD"
    assert endpoint.memory[:4] == b"data"


def test_a_bad_block_that_straddles_packets_is_reported(peer, connect):
    endpoint, key = connect(), DATA[-64:]
    mkey = endpoint.protecting_key(key, 0, 3 * 512)
    endpoint.succeed()
    wire = flip(protected(DATA[:3 * 512], key), MTU + 2)
    peer.send(p.WRITE_FIRST, 0, p.reth((0, mkey.rkey), len(wire)) + wire[:MTU])
    peer.send(p.WRITE_LAST, 1, wire[MTU:])
    until(lambda: peer.reply() == (p.ACK, 1))
    endpoint.cq.poll()
    assert mkey.mkey_check().sig_err.offset // 520 == 1
    assert endpoint.memory[:512] == DATA[:512] and endpoint.memory[1024:1536] == DATA[1024:1536]


@pytest.mark.parametrize("next_opcode", [p.SEND_ONLY, p.WRITE_ONLY_IMMEDIATE])
def test_uc_drops_a_message_with_a_gap_and_keeps_its_receive(adapter, peer, connect, next_opcode):
    endpoint = connect(e.IBV_QPT_UC)
    for tag in 1, 2:
        endpoint.expect(4 * MTU, tag=tag)
    peer.send(p.UC | p.SEND_FIRST, 0, DATA[:MTU])
    peer.send(p.UC | p.SEND_LAST, 2, b"lost")
    header = b"" if next_opcode == p.SEND_ONLY else p.reth(endpoint.place(), 4) + b"IMMD"
    peer.send(p.UC | next_opcode, 3, header + b"next")
    completion = endpoint.succeed()
    assert (completion.wr_id, completion.byte_len, endpoint.memory[:4]) == (1, 4, b"next")
    assert counted(adapter, 3) == {"undelivered": 1, "out_of_sequence": 1}


def test_a_datagram_needs_the_qkey_and_names_its_source(adapter, peer, connect):
    endpoint = connect(e.IBV_QPT_UD)
    peer.send(p.UD | p.SEND_ONLY, 0, struct.pack(">II", QKEY, 0x55) + b"early")
    assert counted(adapter, 1) == {"undelivered": 1}
    endpoint.expect(100)
    for qkey, text in (QKEY + 1, b"wrong"), (QKEY, b"right"):
        peer.send(p.UD | p.SEND_ONLY, 0, struct.pack(">II", qkey, 0x55) + text)
    completion = endpoint.succeed()
    assert (completion.byte_len, completion.src_qp) == (45, 0x55)
    assert completion.sl == 0xA  # UDP and IPv4, as UCX reads it
    assert endpoint.memory[32:45] == (
        socket.inet_aton(peer.address) + socket.inet_aton(adapter.address) + b"right")
    assert counted(adapter, 3) == {"undelivered": 1, "bad_qkey": 1}


def test_a_local_qp_cannot_pass_for_the_peer_that_has_its_number(adapter, peer):
    endpoint, namesake = Endpoint(adapter), Endpoint(adapter)
    endpoint.connect(peer.address, namesake.qp.qp_num).expect(100)
    namesake.connect(adapter.address, endpoint.qp.qp_num, timeout=1, retry_cnt=0)
    namesake.memory[:4] = b"mine"
    namesake.post(e.IBV_WR_SEND, 4)
    assert namesake.completion().status == e.IBV_WC_RETRY_EXC_ERR
    assert untouched(endpoint)


def test_remote_keys_follow_no_sequence(adapter):
    regions = [MR(adapter.pd, 64, ACCESS) for _ in range(32)]
    indices = [region.rkey >> 8 for region in regions]
    steps = [later - earlier for earlier, later in zip(indices, indices[1:])]
    assert len(set(steps)) > 28 and sum(abs(step) < 256 for step in steps) < 4


def test_random_packets_touch_nothing(adapter, peer):
    """They have a good ICRC, QP and PSN, but no key."""
    rng = random.Random(2)
    endpoint = None
    for count in range(1, 301):
        if endpoint is None or endpoint.state() == e.IBV_QPS_ERR:
            endpoint = Endpoint(adapter, size=4096).connect(peer.address, 1)
            peer.qpn = endpoint.qp.qp_num
        body = rng.randbytes(rng.choice([0, 4, 16, 28, 40]))
        peer.send(rng.randrange(32), rng.randrange(2), body)
        until(lambda: adapter.counters()["received"] == count)
        assert untouched(endpoint)
