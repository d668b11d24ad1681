# SPDX-License-Identifier: BSD-3-Clause
"""A bad FPDU ends the stream with the Terminate that the RFCs give it, and touches no memory."""

import struct

import pytest
import pyverbs.enums as e
from pyverbs.mr import MR
from pyverbs.pd import PD

import cm
import wire as w
from endpoint import ACCESS

SIZE = 4096
JUNK = b"\xff" * 8
TOP = (1 << 64) - 4


def spoilt(fpdu, at):
    return fpdu[:at] + bytes([fpdu[at] ^ 1]) + fpdu[at + 1:]


class Places:
    def __init__(self, adapter, endpoint):
        def region(pd, rights):
            self.keep.append(MR(pd, SIZE, rights, address=endpoint.base))
            return endpoint.base, self.keep[-1].rkey

        self.keep = [PD(adapter.context)]
        self.good, self.near_end = endpoint.place(), endpoint.place(SIZE - 4)
        self.before = endpoint.place(-1)
        self.no_key, self.wraps = (endpoint.base, self.good[1] ^ 1), (TOP, self.good[1])
        self.foreign = region(self.keep[0], ACCESS)
        self.local_only = region(adapter.pd, e.IBV_ACCESS_LOCAL_WRITE)


# The error, the bytes of the FPDU that the Terminate quotes, and the FPDU.
CASES = {
    "CRC of a write": (0x2002, 0, lambda p: spoilt(w.tagged(w.WRITE, p.good, JUNK), 20)),
    "CRC of a send": (0x2002, 0, lambda p: spoilt(w.untagged(w.SEND, 1, JUNK), 29)),
    "no length": (0x2003, 0, lambda p: w.fpdu(b"")),
    "half a header": (0x2003, 0, lambda p: w.fpdu(w.untagged(w.SEND, 1)[2:16])),
    "half a read": (0x2003, 0, lambda p: w.untagged(w.READ_REQUEST, 1, bytes(27))),
    "tagged version": (0x1104, 16, lambda p: w.tagged(w.WRITE, p.good, JUNK, ddp=2)),
    "untagged version": (0x1206, 20, lambda p: w.untagged(w.SEND, 1, JUNK, ddp=0)),
    "RDMAP version": (0x0205, 16, lambda p: w.tagged(w.WRITE, p.good, JUNK, rdmap=2)),
    "immediate data": (0x0206, 20, lambda p: w.untagged(8, 1, JUNK)),
    "atomic": (0x0206, 20, lambda p: w.untagged(10, 1, bytes(52), queue=1)),
    "tagged send": (0x0206, 16, lambda p: w.tagged(w.SEND, p.good, JUNK)),
    "untagged write": (0x0206, 20, lambda p: w.untagged(w.WRITE, 1, JUNK)),
    "queue": (0x1201, 20, lambda p: w.untagged(w.SEND, 1, JUNK, queue=3)),
    "late MSN": (0x1203, 20, lambda p: w.untagged(w.SEND, 0, JUNK)),
    "early MSN": (0x1203, 20, lambda p: w.untagged(w.SEND, 2, JUNK)),
    "message offset": (0x1204, 20, lambda p: w.untagged(w.SEND, 1, JUNK, 4)),
    "long send": (0x1205, 20, lambda p: w.untagged(w.SEND, 1, JUNK * 2 + b"!")),
    "invalidation": (0x0109, 20, lambda p: w.untagged(w.SEND_INVALIDATE, 1, JUNK, stag=p.good[1])),
    "write's STag": (0x1100, 16, lambda p: w.tagged(w.WRITE, p.no_key, JUNK)),
    "write's end": (0x1101, 16, lambda p: w.tagged(w.WRITE, p.near_end, JUNK)),
    "first segment's end": (0x1101, 16, lambda p: w.tagged(w.WRITE, p.near_end, JUNK, False)),
    "write's start": (0x1101, 16, lambda p: w.tagged(w.WRITE, p.before, JUNK)),
    "write's PD": (0x1102, 16, lambda p: w.tagged(w.WRITE, p.foreign, JUNK)),
    "write wraps": (0x1103, 16, lambda p: w.tagged(w.WRITE, p.wraps, JUNK)),
    "write's right": (0x0102, 16, lambda p: w.tagged(w.WRITE, p.local_only, JUNK)),
    "read's STag": (0x0100, 48, lambda p: w.read_request(1, p.no_key, 8)),
    "read's end": (0x0101, 48, lambda p: w.read_request(1, p.near_end, 8)),
    "read of 4 GiB": (0x0101, 48, lambda p: w.read_request(1, p.good, (1 << 32) - 1)),
    "read's right": (0x0102, 48, lambda p: w.read_request(1, p.local_only, 8)),
    "read's PD": (0x0103, 48, lambda p: w.read_request(1, p.foreign, 8)),
    "read wraps": (0x0104, 48, lambda p: w.read_request(1, p.wraps, 8)),
    "read's MSN": (0x1203, 20, lambda p: w.read_request(2, p.good, 8)),
    "read's offset": (0x1204, 20, lambda p: w.read_request(1, p.good, 8, offset=1)),
    "read with data": (0x1205, 20, lambda p: w.read_request(1, p.good, 8, more=JUNK)),
    "response to nothing": (0x1100, 16, lambda p: w.tagged(w.READ_RESPONSE, p.good, JUNK)),
}


def assert_has_failed(channel, endpoint):
    channel.expect(cm.DISCONNECTED)
    assert endpoint.state() == e.IBV_QPS_ERR and not any(endpoint.memory[:])


@pytest.mark.parametrize("name", CASES)
def test_a_bad_fpdu(adapter, channel, connect, log, name):
    error, quoted, make = CASES[name]
    endpoint, peer = connect(SIZE)
    places = Places(adapter, endpoint)
    endpoint.expect(16)
    before = adapter.counters()["naks_sent"]
    peer.send(make(places), w.tagged(w.WRITE, places.good, JUNK))
    flags = {0: 0, 48: 0xE000}.get(quoted, 0xC000)
    assert peer.terminate() == (error, struct.pack(">H", flags) + make(places)[:quoted])
    assert endpoint.completion().status != e.IBV_WC_SUCCESS
    assert_has_failed(channel, endpoint)
    assert f"terminates the stream with 0x{error:04x}" in log()
    assert adapter.counters()["naks_sent"] == before + 1


def test_a_first_send_that_finds_no_receive(adapter, channel, connect):
    endpoint, peer = connect()
    peer.send(w.untagged(w.SEND, 1, JUNK))
    assert peer.terminate()[0] == 0x1202 and adapter.next_event() == e.IBV_EVENT_QP_REQ_ERR
    assert_has_failed(channel, endpoint)


@pytest.mark.parametrize("offset,key,length,error", [
    (5, 0, 4, 0x1101), (4, 1, 4, 0x1100), (4, 0, SIZE - 3, 0x1101)])
def test_a_write_must_go_on_where_it_was_and_stay_inside(adapter, channel, connect, offset, key,
                                                         length, error):
    endpoint, peer = connect(SIZE)
    address, stag = endpoint.place()
    peer.send(w.tagged(w.WRITE, (address, stag), bytes(4), last=False),
              w.tagged(w.WRITE, (address + offset, stag ^ key), b"\xff" * length))
    assert peer.terminate()[0] == error and adapter.next_event() == e.IBV_EVENT_QP_ACCESS_ERR
    assert_has_failed(channel, endpoint)


def test_an_empty_first_segment_does_not_hide_a_bad_stag(channel, connect):
    endpoint, peer = connect(SIZE)
    peer.send(w.tagged(w.WRITE, (0, 0x12345), last=False), w.tagged(w.WRITE, (0, 0x12345), b"x"))
    assert peer.terminate()[0] == 0x1100
    assert_has_failed(channel, endpoint)


@pytest.mark.parametrize("offset,key,payload,last,error", [
    (0, 1, JUNK, True, 0x1100), (1, 0, JUNK[1:], True, 0x1101), (0, 0, JUNK[1:], True, 0x1101),
    (0, 0, JUNK + b"!", False, 0x1101)], ids=["STag", "offset", "short", "long"])
def test_a_response_that_is_not_what_was_asked(channel, connect, offset, key, payload, last, error):
    endpoint, peer = connect()
    endpoint.post(e.IBV_WR_RDMA_READ, 8)
    stag, address = struct.unpack_from(">IQ", peer.segment().payload)
    peer.send(w.tagged(w.READ_RESPONSE, (address + offset, stag ^ key), payload, last))
    assert peer.terminate()[0] == error
    assert endpoint.completion().status == e.IBV_WC_BAD_RESP_ERR
    assert_has_failed(channel, endpoint)


def test_the_sink_of_a_read_takes_no_write(channel, connect):
    endpoint, peer = connect()
    endpoint.post(e.IBV_WR_RDMA_READ, 8)
    stag, address = struct.unpack_from(">IQ", peer.segment().payload)
    peer.send(w.tagged(w.WRITE, (address, stag), JUNK))
    assert peer.terminate()[0] == 0x1100
    assert_has_failed(channel, endpoint)


def test_more_reads_at_a_time_than_were_agreed(connect):
    """The first is too long to be answered before the second is looked at."""
    endpoint, peer = connect(1 << 20, ird=1)
    peer.send(w.read_request(1, endpoint.place(), 1 << 20), w.read_request(2, endpoint.place(), 1))
    while (segment := peer.segment()).opcode == w.READ_RESPONSE:
        assert not segment.last
    assert (segment.opcode, segment.payload[:2]) == (w.TERMINATE, b"\x12\x02")


def test_a_peers_terminate_fails_the_read_that_it_quotes(connect, log):
    endpoint, peer = connect()
    for _ in range(2):
        endpoint.post(e.IBV_WR_RDMA_READ, 8)
    quoted = w.untagged(w.READ_REQUEST, 2, [peer.segment() for _ in range(2)][1].payload)
    peer.send(w.untagged(w.TERMINATE, 1, b"\x01\x01\xe0\x00" + quoted[:48]))
    assert [endpoint.completion().status for _ in range(2)] == [e.IBV_WC_WR_FLUSH_ERR,
                                                                e.IBV_WC_REM_ACCESS_ERR]
    assert peer.has_ended()
    assert "a read is outside its STag's range" in log()


@pytest.mark.parametrize("payload", [b"\x11\x00\x00\x00", b"\x2f\xff\x00\x00", b""])
def test_any_other_terminate_is_an_event_and_gets_no_answer(adapter, channel, connect, payload):
    endpoint, peer = connect()
    peer.send(w.untagged(w.TERMINATE, 1, payload))
    assert peer.has_ended() and adapter.next_event() == e.IBV_EVENT_QP_FATAL
    assert_has_failed(channel, endpoint)
