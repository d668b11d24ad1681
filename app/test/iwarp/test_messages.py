# SPDX-License-Identifier: BSD-3-Clause
"""Sends, writes and reads in both directions, byte by byte, and however TCP cuts them."""

import contextlib
import fcntl
import os
import random
import socket
import stat
import struct
import termios

import pytest
import pyverbs.enums as e
from pyverbs.wr import SGE, SendWR

import cm
import wire as w
from endpoint import until

DATA = random.Random(1).randbytes(150_001)
SIZES = pytest.mark.parametrize("size", [0, 1, 2, 3, 4, len(DATA)])


@SIZES
def test_our_sends_and_writes(connect, size):
    endpoint, peer = connect(len(DATA))
    endpoint.memory[:] = DATA
    endpoint.post(e.IBV_WR_SEND, size)
    endpoint.post(e.IBV_WR_RDMA_WRITE, size, remote=(1 << 40, 0x1234))
    endpoint.post(e.IBV_WR_SEND, size, flags=e.IBV_SEND_SIGNALED | e.IBV_SEND_SOLICITED)
    endpoint.post(e.IBV_WR_SEND_WITH_INV, size, immediate=socket.ntohl(0x4321))
    assert [peer.message() for _ in range(4)] == [
        (w.SEND, True, 0, 1, 0, DATA[:size]), (w.WRITE, True, 0x1234, None, 1 << 40, DATA[:size]),
        (w.SEND_SOLICITED, True, 0, 2, 0, DATA[:size]),
        (w.SEND_INVALIDATE, True, 0x4321, 3, 0, DATA[:size])]
    assert [endpoint.succeed().opcode for _ in range(4)] == [
        e.IBV_WC_SEND, e.IBV_WC_RDMA_WRITE, e.IBV_WC_SEND, e.IBV_WC_SEND]


@SIZES
def test_the_peers_sends_writes_and_reads(connect, size):
    endpoint, peer = connect(2 * len(DATA))
    data, most = DATA[:size], 65535 - 18
    endpoint.expect(len(DATA))
    peer.send(w.write_in_segments(endpoint.place(len(DATA)), data, most),
              w.read_request(1, endpoint.place(len(DATA)), size),
              *(w.untagged(w.SEND, 1, data[at:at + most], at, at + most >= size)
                for at in range(0, max(size, 1), most)))
    assert peer.message() == (w.READ_RESPONSE, True, 0x77, None, 0x5000, data)
    assert endpoint.succeed().byte_len == size
    assert endpoint.memory[:] == 2 * data.ljust(len(DATA), b"\0")


def read_asked_for(peer):
    """The MSN, the sink, the length and the source."""
    segment = peer.segment()
    sink_stag, sink, length, stag, source = struct.unpack(">IQIIQ", segment.payload)
    assert (segment.opcode, segment.last, segment.offset) == (w.READ_REQUEST, True, 0)
    return segment.msn, (sink, sink_stag), length, (source, stag)


def test_a_read_scatters_its_response_and_later_work_completes_after_it(connect):
    endpoint, peer = connect()
    address, key = endpoint.place()
    read = SendWR(1, e.IBV_WR_RDMA_READ, 2, 0, [SGE(address + 100, 7, key), SGE(address, 13, key)])
    read.set_wr_rdma(0x99, 0x8000)
    endpoint.qp.post_send(read)
    endpoint.post(e.IBV_WR_SEND, 0, tag=2)
    msn, sink, length, source = read_asked_for(peer)
    assert (msn, length, source) == (1, 20, (0x8000, 0x99)) and peer.segment().opcode == w.SEND
    assert endpoint.cq.poll()[0] == 0
    peer.send(w.write_in_segments(sink, DATA[:20], 3, w.READ_RESPONSE))
    assert [endpoint.succeed().wr_id for _ in range(2)] == [1, 2]
    assert endpoint.memory[100:107] + endpoint.memory[:13] == DATA[:20]


def test_no_more_reads_are_outstanding_than_were_agreed(connect):
    endpoint, peer = connect(ord=3)
    for tag in range(4):
        endpoint.post(e.IBV_WR_RDMA_READ, 1, endpoint.place(tag), tag=tag)
    sinks = [read_asked_for(peer)[1] for _ in range(3)]
    # Its answer would come after a fourth request.
    peer.send(w.read_request(1, endpoint.place(), 0))
    assert peer.segment().opcode == w.READ_RESPONSE
    peer.send(w.tagged(w.READ_RESPONSE, sinks[0], b"a"))
    assert read_asked_for(peer)[0] == 4 and endpoint.succeed().wr_id == 0


def test_messages_of_different_kinds_may_mix_their_segments(connect):
    endpoint, peer = connect()
    endpoint.expect(4)
    peer.send(w.untagged(w.SEND, 1, b"se", last=False),
              w.tagged(w.WRITE, endpoint.place(4), b"wr", last=False),
              w.untagged(w.SEND, 1, b"nd", 2, last=False),
              w.tagged(w.WRITE, endpoint.place(6), b"ite"), w.untagged(w.SEND, 1, b"", 4))
    assert endpoint.succeed().byte_len == 4 and endpoint.memory[:9] == b"sendwrite"


def test_a_program_that_is_busy_receiving_gets_time_to_post_more(connect):
    endpoint, peer = connect()
    endpoint.expect(1)
    peer.send(w.untagged(w.SEND, 1, b"a"), w.untagged(w.SEND, 2, b"b"))
    endpoint.succeed()
    endpoint.expect(1, endpoint.place(1))
    endpoint.succeed()
    assert endpoint.memory[:2] == b"ab"
    peer.send(w.untagged(w.SEND, 3, b"c"))
    assert peer.terminate()[0] == 0x1202


@pytest.mark.parametrize("opcode,terms,reason", [
    (e.IBV_WR_SEND_WITH_IMM, {}, "iWARP has no immediate data"),
    (e.IBV_WR_RDMA_WRITE_WITH_IMM, {}, "iWARP has no immediate data"),
    (e.IBV_WR_RDMA_READ, {"ord": 0}, "the connection allows no reads"),
])
def test_what_iwarp_lacks_fails_with_the_reason(connect, log, opcode, terms, reason):
    endpoint, peer = connect(**terms)
    endpoint.post(e.IBV_WR_SEND, 1)
    endpoint.post(opcode, 8)
    endpoint.succeed()
    assert endpoint.completion().status == e.IBV_WC_LOC_QP_OP_ERR
    assert peer.segment().opcode == w.SEND and peer.terminate() == (0x0000, bytes(2))
    assert reason in log()


def far_end_of(peer):
    """The adapter's socket, which is in this process."""
    for fd in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            if stat.S_ISSOCK(os.fstat(fd).st_mode):
                with socket.socket(fileno=os.dup(fd)) as candidate:
                    if candidate.getpeername() == peer.socket.getsockname():
                        return candidate.dup()
    return None


def send_apart(peer, far, parts):
    """Each part is a read of its own for the adapter."""
    for part in parts:
        peer.send(part)
        until(lambda: fcntl.ioctl(far, termios.FIONREAD, bytes(4)) == bytes(4))


def cuts_of(size):
    """In two at each boundary, and at all of them at once."""
    return [[cut] for cut in range(1, size)] + [range(1, size)]


def cut(data, places):
    return [data[start:end] for start, end in zip([0, *places], [*places, len(data)])]


def test_a_request_may_be_cut_at_any_byte(channel, dial):
    request = w.frame(w.REQUEST, depths=(2, 3), private=b"hello")
    for places in cuts_of(len(request)):
        peer = dial()
        with until(lambda: far_end_of(peer)) as far:
            send_apart(peer, far, cut(request, places))
        assert channel.expect(cm.CONNECT_REQUEST)[2:] == (b"hello", 3, 2)


def test_a_reply_may_be_cut_at_any_byte(channel, asked):
    reply = w.frame(w.REPLY, depths=(2, 9), private=b"hello")
    for places in cuts_of(len(reply)):
        _, peer = asked()
        with far_end_of(peer) as far:
            send_apart(peer, far, cut(reply, places))
        assert channel.expect(cm.CONNECT_RESPONSE)[2:] == (b"hello", 9, 2)


def test_fpdus_may_be_cut_at_any_byte(connect):
    endpoint, peer = connect()

    def conversation(msn, sink):
        return (w.write_in_segments(endpoint.place(), b"write", 3)
                + w.tagged(w.READ_RESPONSE, sink, b"answer")
                + w.read_request(msn, endpoint.place(), 11)
                + w.untagged(w.SEND, msn, b"s", last=False) + w.untagged(w.SEND, msn, b"end", 1))

    with far_end_of(peer) as far:
        for msn, places in enumerate(cuts_of(len(conversation(1, (0, 0)))), 1):
            endpoint.memory[:16] = bytes(16)
            endpoint.expect(5, endpoint.place(11))
            endpoint.post(e.IBV_WR_RDMA_READ, 6, endpoint.place(5))
            send_apart(peer, far, cut(conversation(msn, read_asked_for(peer)[1]), places))
            assert [endpoint.succeed().opcode for _ in "ab"] == [e.IBV_WC_RDMA_READ, e.IBV_WC_RECV]
            assert peer.message().payload == b"writeanswer"
            assert endpoint.memory[:16] == b"writeanswersend\0"
