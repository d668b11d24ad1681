# SPDX-License-Identifier: BSD-3-Clause
"""What the adapter sends, and what it makes of a peer's responses or silence."""

import random
import struct
import time

import pytest
import pyverbs.enums as e
from pyverbs.providers.mlx5.mlx5_enums import MLX5DV_QP_CREATE_SIG_PIPELINING
from pyverbs.qp import QPAttr

import packets as p
from endpoint import QKEY, Endpoint, until
from expected import protected

MTU = 1024
DATA = random.Random(3).randbytes(8 * MTU)
FAR = (0x1122334455667788, 0xAABBCCDD)
FLUSHED = e.IBV_WC_WR_FLUSH_ERR


def statuses(endpoint, count):
    completions = [endpoint.completion() for _ in range(count)]
    assert [completion.wr_id for completion in completions] == list(range(count))
    return [completion.status for completion in completions]


def test_a_nak_takes_the_sender_back_into_the_message(peer, connect):
    endpoint = connect(psn=0xFFFFFE)
    endpoint.memory[:len(DATA)] = DATA
    endpoint.post(e.IBV_WR_RDMA_WRITE_WITH_IMM, 2 * MTU + 3, remote=FAR, immediate=0x494D4D44)
    packets = [(p.WRITE_FIRST, 0xFFFFFE, p.reth(FAR, 2 * MTU + 3) + DATA[:MTU]),
               (p.WRITE_MIDDLE, 0xFFFFFF, DATA[MTU:2 * MTU]),
               (p.WRITE_LAST_IMMEDIATE, 0, b"IMMD" + DATA[2 * MTU:2 * MTU + 3])]
    assert [peer.receive() for _ in range(3)] == packets
    peer.send(p.ACKNOWLEDGE, 0xFFFFFF, p.aeth(p.SEQUENCE_NAK))
    assert [peer.receive() for _ in range(2)] == packets[1:]
    assert endpoint.cq.poll()[0] == 0
    peer.send(p.ACKNOWLEDGE, 0, p.aeth(p.ACK))
    endpoint.succeed()


def test_protected_blocks_are_the_same_when_sent_again(peer, connect):
    endpoint, key = connect(), DATA[-64:]
    endpoint.memory[:len(DATA)] = DATA
    wire = protected(DATA[:5 * 512], key)
    mkey = endpoint.protecting_key(key, 0, 5 * 512)
    endpoint.succeed()
    endpoint.post(e.IBV_WR_SEND, len(wire), (0, mkey.lkey))
    assert b"".join(peer.receive().body for _ in range(3)) == wire
    peer.send(p.ACKNOWLEDGE, 1, p.aeth(p.SEQUENCE_NAK))
    assert b"".join(peer.receive().body for _ in range(2)) == wire[MTU:]


@pytest.mark.parametrize("opcode", [e.IBV_WR_RDMA_WRITE, e.IBV_WR_RDMA_READ], ids=["write", "read"])
def test_a_bad_block_stops_a_pipeline_once(adapter, peer, opcode):
    endpoint = Endpoint(adapter, create_flags=MLX5DV_QP_CREATE_SIG_PIPELINING)
    endpoint.connect(peer.address, 1)
    peer.qpn = endpoint.qp.qp_num
    endpoint.memory[:520] = DATA[:520]
    writes = opcode == e.IBV_WR_RDMA_WRITE
    mkey = endpoint.signing_key(0, 520, "mem") if writes else endpoint.signing_key(0, 512, "wire")
    endpoint.succeed()
    endpoint.post(opcode, 512 if writes else 520, (0, mkey.lkey), FAR)
    endpoint.post(e.IBV_WR_SEND, 4, flags=e.IBV_SEND_FENCE)
    request = peer.receive()
    peer.send(p.ACKNOWLEDGE, 0, p.aeth(p.SEQUENCE_NAK))
    assert peer.receive() == request
    if writes:
        peer.send(p.ACKNOWLEDGE, 0, p.aeth(p.ACK))
    else:
        peer.send(p.RESPONSE_ONLY, 0, p.aeth(p.ACK) + DATA[:520])
    endpoint.succeed()
    assert mkey.mkey_check().err_type != 0 and adapter.next_event() == e.IBV_EVENT_SQ_DRAINED
    # Neither the fenced send nor a second event comes before the results of this.
    peer.send(p.READ, 0, p.reth(FAR, 4))
    assert peer.reply() == (p.ACCESS_NAK, 0) and adapter.next_event() == e.IBV_EVENT_QP_ACCESS_ERR


def test_a_send_names_the_key_to_invalidate(peer, connect):
    endpoint = connect()
    endpoint.post(e.IBV_WR_SEND_WITH_INV, 1, immediate=0x12343412)
    assert peer.receive() == (p.SEND_ONLY_INVALIDATE, 0, b"\x12\x34\x34\x12\0")


def test_silence_uses_up_the_retries(adapter, peer, connect):
    endpoint = connect(timeout=14, retry_cnt=2)
    for tag in range(2):
        endpoint.post(e.IBV_WR_SEND, 4, tag=tag, flags=0)
    assert statuses(endpoint, 2) == [e.IBV_WC_RETRY_EXC_ERR, FLUSHED]
    until(lambda: adapter.counters()["timeouts"] == 3)
    assert [peer.receive().psn for _ in range(adapter.counters()["sent"])].count(0) == 3


def test_each_try_gives_a_busy_peer_three_times_as_long(connect):
    endpoint, start = connect(timeout=1, retry_cnt=4), time.monotonic()
    endpoint.post(e.IBV_WR_SEND, 4)
    assert statuses(endpoint, 1) == [e.IBV_WC_RETRY_EXC_ERR]
    assert time.monotonic() - start >= 0.002 + 0.006 + 0.018 + 0.054 + 0.162


def test_rnr_naks_use_up_their_own_retries(peer, connect):
    endpoint = connect(rnr_retry=2)
    endpoint.post(e.IBV_WR_SEND, 4)
    for _ in range(3):
        assert peer.receive().opcode == p.SEND_ONLY
        peer.send(p.ACKNOWLEDGE, 0, p.aeth(p.RNR_NAK | 1))
    assert statuses(endpoint, 1) == [e.IBV_WC_RNR_RETRY_EXC_ERR]


@pytest.mark.parametrize("syndrome, status", [
    (p.INVALID_NAK, e.IBV_WC_REM_INV_REQ_ERR), (p.ACCESS_NAK, e.IBV_WC_REM_ACCESS_ERR),
    (p.OPERATION_NAK, e.IBV_WC_REM_OP_ERR)])
def test_a_refusal_fails_its_own_message(peer, connect, syndrome, status):
    endpoint = connect()
    for tag in range(3):
        endpoint.post(e.IBV_WR_RDMA_WRITE, 4, remote=FAR, tag=tag)
        peer.receive()
    peer.send(p.ACKNOWLEDGE, 1, p.aeth(syndrome))
    assert statuses(endpoint, 3) == [e.IBV_WC_SUCCESS, status, FLUSHED]


def test_a_local_error_waits_for_the_messages_before_it(peer, connect):
    endpoint = connect()
    endpoint.post(e.IBV_WR_SEND, 4, tag=0)
    endpoint.post(e.IBV_WR_SEND, 4, (endpoint.base, endpoint.mr.lkey ^ 1), tag=1)
    endpoint.post(e.IBV_WR_SEND, 4, tag=2)
    peer.send(p.ACKNOWLEDGE, peer.receive().psn, p.aeth(p.ACK))
    assert statuses(endpoint, 3) == [e.IBV_WC_SUCCESS, e.IBV_WC_LOC_PROT_ERR, FLUSHED]


def test_a_key_that_is_gone_is_not_read_again(peer, connect):
    endpoint = connect()
    endpoint.post(e.IBV_WR_SEND, 4)
    peer.receive()
    endpoint.mr.close()
    peer.send(p.ACKNOWLEDGE, 0, p.aeth(p.SEQUENCE_NAK))
    assert statuses(endpoint, 1) == [e.IBV_WC_LOC_PROT_ERR]


@pytest.mark.parametrize("opcode, operands, response, status", [
    (e.IBV_WR_RDMA_READ, (), (p.RESPONSE_ONLY, p.ACK, DATA[:8]), e.IBV_WC_LOC_PROT_ERR),
    (e.IBV_WR_RDMA_READ, (), (p.ACKNOWLEDGE, p.ACCESS_NAK, b""), e.IBV_WC_REM_ACCESS_ERR),
    (e.IBV_WR_ATOMIC_FETCH_AND_ADD, (1,), (p.ATOMIC_ACKNOWLEDGE, p.ACK, DATA[:8]),
     e.IBV_WC_LOC_PROT_ERR),
], ids=["read", "refused read", "atomic"])
def test_a_local_key_is_checked_at_the_response(peer, connect, opcode, operands, response, status):
    endpoint = connect()
    endpoint.post(opcode, 8, local=(endpoint.base, endpoint.mr.lkey ^ 1), remote=FAR,
                  operands=operands)
    endpoint.post(e.IBV_WR_SEND, 4, tag=1)
    kind, syndrome, data = response
    peer.send(kind, peer.receive().psn, p.aeth(syndrome) + data)
    assert statuses(endpoint, 2) == [status, FLUSHED]
    assert not any(endpoint.memory[:])


def test_no_part_of_a_read_lands_if_it_ends_outside_its_local_key(peer, connect):
    endpoint = connect()
    endpoint.post(e.IBV_WR_RDMA_READ, 1 << 17, remote=FAR)
    peer.send(p.RESPONSE_FIRST, peer.receive().psn, p.aeth(p.ACK) + DATA[:MTU])
    assert statuses(endpoint, 1) == [e.IBV_WC_LOC_PROT_ERR]
    assert not any(endpoint.memory[:])


def test_a_read_asks_for_what_was_lost(peer, connect):
    endpoint = connect()
    endpoint.post(e.IBV_WR_RDMA_READ, 3 * MTU, remote=FAR)
    assert peer.receive() == (p.READ, 0, p.reth(FAR, 3 * MTU))
    last = (p.RESPONSE_LAST, 2, p.aeth(p.ACK) + DATA[2 * MTU:3 * MTU])
    peer.send(p.RESPONSE_FIRST, 0, p.aeth(p.ACK) + DATA[:MTU])
    peer.send(*last)
    assert peer.receive() == (p.READ, 1, p.reth((FAR[0] + MTU, FAR[1]), 2 * MTU))
    peer.send(p.RESPONSE_MIDDLE, 1, DATA[MTU:2 * MTU])  # without a First, as Linux does
    peer.send(*last)
    endpoint.succeed()
    assert endpoint.memory[:3 * MTU] == DATA[:3 * MTU]


def test_an_ack_does_not_complete_an_atomic(peer, connect):
    endpoint = connect()
    endpoint.post(e.IBV_WR_ATOMIC_CMP_AND_SWP, 8, remote=FAR, operands=(5, 6))
    request = (p.COMPARE_SWAP, 0, struct.pack(">QIQQ", *FAR, 6, 5))
    assert peer.receive() == request
    peer.send(p.ACKNOWLEDGE, 0, p.aeth(p.ACK))
    assert peer.receive() == request
    peer.send(p.ATOMIC_ACKNOWLEDGE, 0, p.aeth(p.ACK) + struct.pack(">Q", 5))
    endpoint.succeed()
    assert endpoint.memory[:8] == struct.pack("=Q", 5)


@pytest.mark.parametrize("opcode, length", [(e.IBV_WR_RDMA_READ, 4), (e.IBV_WR_RDMA_WRITE, 8)])
def test_a_response_that_was_not_asked_for_touches_nothing(peer, connect, opcode, length):
    endpoint = connect()
    endpoint.post(opcode, length, remote=FAR)
    peer.receive()
    for psn in 1, 0xFFFFFF, 0:
        peer.send(p.RESPONSE_ONLY, psn, p.aeth(p.ACK) + DATA[:8])
    assert statuses(endpoint, 1) == [e.IBV_WC_BAD_RESP_ERR]
    assert not any(endpoint.memory[:])


def test_a_fence_waits_for_the_data_of_a_read(peer, connect):
    endpoint = connect()
    endpoint.post(e.IBV_WR_RDMA_READ, 4, remote=FAR)
    endpoint.post(e.IBV_WR_SEND, 4, flags=e.IBV_SEND_FENCE)
    peer.send(p.RESPONSE_ONLY, peer.receive().psn, p.aeth(p.ACK) + b"read")
    assert peer.receive() == (p.SEND_ONLY, 1, b"read")


def test_no_more_reads_are_outstanding_than_agreed(adapter, peer, connect):
    endpoint = connect(max_rd_atomic=2)
    for _ in range(3):
        endpoint.post(e.IBV_WR_RDMA_READ, 4, remote=FAR)
    assert [peer.receive().psn for _ in range(2)] == [0, 1]
    peer.send(p.ACKNOWLEDGE, 0, p.aeth(p.SEQUENCE_NAK))
    assert [peer.receive().psn for _ in range(2)] == [0, 1]
    assert adapter.counters()["sent"] == 4
    peer.send(p.RESPONSE_ONLY, 0, p.aeth(p.ACK) + b"read")
    assert peer.receive().psn == 2


def test_the_window_stops_a_sender_that_gets_no_acks(adapter, peer):
    endpoint = Endpoint(adapter, size=1 << 20)
    endpoint.connect(peer.address, 1, timeout=8, retry_cnt=0, path_mtu=e.IBV_MTU_256)
    endpoint.post(e.IBV_WR_SEND, 1 << 20)
    assert statuses(endpoint, 1) == [e.IBV_WC_RETRY_EXC_ERR]
    assert 8 <= adapter.counters()["sent"] <= 256


def test_the_send_queue_is_drained_once_the_peer_has_answered(adapter, peer, connect):
    endpoint = connect()
    endpoint.post(e.IBV_WR_SEND, 4)
    peer.receive()
    endpoint.qp.modify(QPAttr(qp_state=e.IBV_QPS_SQD), e.IBV_QP_STATE)
    assert endpoint.qp.query(e.IBV_QP_STATE)[0].sq_draining
    peer.send(p.ACKNOWLEDGE, 0, p.aeth(p.ACK))
    endpoint.succeed()
    assert not endpoint.qp.query(e.IBV_QP_STATE)[0].sq_draining


def test_a_qp_that_was_reset_starts_afresh(peer, connect):
    endpoint = connect()
    endpoint.post(e.IBV_WR_SEND, 4)
    peer.receive()
    endpoint.qp.modify(QPAttr(qp_state=e.IBV_QPS_RESET), e.IBV_QP_STATE)
    endpoint.connect(peer.address, 1, psn=500).post(e.IBV_WR_SEND, 1)
    assert peer.receive() == (p.SEND_ONLY, 500, b"\0")


def test_a_datagram_has_the_qkey_and_its_source(peer, connect):
    endpoint = connect(e.IBV_QPT_UD, psn=7)
    endpoint.memory[:5] = b"hello"
    endpoint.post(e.IBV_WR_SEND, 5, to=(peer.address, 9))
    endpoint.succeed()
    assert peer.receive() == (p.UD | p.SEND_ONLY, 7, struct.pack(">II", QKEY, peer.qpn) + b"hello")


def test_a_packet_that_cannot_leave_is_counted_and_explained(adapter, capfd):
    endpoint = Endpoint(adapter).connect("::1", 0x77, timeout=1, retry_cnt=2)
    endpoint.post(e.IBV_WR_RDMA_WRITE, 8, remote=FAR)
    assert statuses(endpoint, 1) == [e.IBV_WC_RETRY_EXC_ERR]
    assert (adapter.counters()["sent"], adapter.counters()["unsent"]) == (0, 3)
    assert capfd.readouterr().err.count("both adapters need IPv4 addresses, or both IPv6") == 1
