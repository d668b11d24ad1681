# SPDX-License-Identifier: BSD-3-Clause
"""MPA, DDP and RDMAP on a socket of the test's own, written from the RFCs."""

import contextlib
import socket
import struct
from collections import namedtuple

from expected import crc_register

(WRITE, READ_REQUEST, READ_RESPONSE, SEND, SEND_INVALIDATE, SEND_SOLICITED,
 SEND_SOLICITED_INVALIDATE, TERMINATE) = range(8)
REQUEST, REPLY = b"MPA ID Req Frame", b"MPA ID Rep Frame"
MARKERS, CRC, REJECT, ENHANCED = 0x80, 0x40, 0x20, 0x10
# The first two go with IRD, and the others with ORD.
PEER_TO_PEER, SEND_RTR, WRITE_RTR, READ_RTR = 0x8000, 0x4000, 0x8000, 0x4000

Segment = namedtuple("Segment", "opcode last stag msn offset payload")
TABLE = [crc_register(bytes([byte]), 0, 32, 0x82F63B78, True) for byte in range(256)]


def crc32c(data):
    value = 0xFFFFFFFF
    for byte in data:
        value = value >> 8 ^ TABLE[value & 0xFF ^ byte]
    return struct.pack("<I", value ^ 0xFFFFFFFF)


def frame(key, flags=CRC, revision=2, depths=None, private=b""):
    if depths is not None:
        flags, private = flags | ENHANCED, struct.pack(">HH", *depths) + private
    return key + struct.pack(">BBH", flags, revision, len(private)) + private


def fpdu(segment):
    padded = struct.pack(">H", len(segment)) + segment + bytes(-(len(segment) + 2) % 4)
    return padded + crc32c(padded)


def tagged(opcode, place, payload=b"", last=True, ddp=1, rdmap=1):
    """A place is an address and a key."""
    return fpdu(struct.pack(">BBIQ", 0x80 | last << 6 | ddp, rdmap << 6 | opcode, place[1],
                            place[0]) + payload)


def untagged(opcode, msn, payload=b"", offset=0, last=True, stag=0, queue=None, ddp=1):
    queue = {READ_REQUEST: 1, TERMINATE: 2}.get(opcode, 0) if queue is None else queue
    return fpdu(struct.pack(">BBIIII", last << 6 | ddp, 0x40 | opcode, stag, queue, msn, offset)
                + payload)


def read_request(msn, source, length, sink=(0x5000, 0x77), more=b"", **header):
    return untagged(READ_REQUEST, msn, struct.pack(">IQIIQ", sink[1], sink[0], length, source[1],
                                                   source[0]) + more, **header)


def write_in_segments(place, data, size, opcode=WRITE):
    return b"".join(tagged(opcode, (place[0] + at, place[1]), data[at:at + size],
                           at + size >= len(data)) for at in range(0, len(data), size))


class Peer:
    def __init__(self, connected):
        self.socket, self.has_crc = connected, True
        connected.settimeout(120)
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, *parts):
        self.socket.sendall(b"".join(parts))

    def take(self, size):
        data = b""
        while len(data) < size:
            data += (more := self.socket.recv(size - len(data)))
            assert more, "the stream has ended"
        return data

    def frame(self):
        header = self.take(20)
        return header + self.take(struct.unpack(">H", header[18:])[0])

    def segment(self):
        start = self.take(2)
        length, = struct.unpack(">H", start)
        body, crc = self.take(length + -(length + 2) % 4), self.take(4)
        assert crc == (crc32c(start + body) if self.has_crc else bytes(4))
        assert body[0] & 0x3F == 1 and body[1] >> 4 == 4 and not any(body[length:])
        opcode, last = body[1] & 15, bool(body[0] & 0x40)
        if body[0] & 0x80:
            stag, offset = struct.unpack_from(">IQ", body, 2)
            return Segment(opcode, last, stag, None, offset, body[14:length])
        stag, queue, msn, offset = struct.unpack_from(">IIII", body, 2)
        assert queue == {READ_REQUEST: 1, TERMINATE: 2}.get(opcode, 0)
        return Segment(opcode, last, stag, msn, offset, body[18:length])

    def message(self):
        """Its first segment, with the payload of all."""
        first = latest = self.segment()
        payload = first.payload
        while not latest.last:
            latest = self.segment()
            assert latest._replace(last=first.last, payload=first.payload) == first._replace(
                offset=first.offset + len(payload))
            payload += latest.payload
        return first._replace(last=True, payload=payload)

    def terminate(self):
        """The error, and what follows it. The stream must end there."""
        segment = self.segment()
        assert segment[:5] == (TERMINATE, True, 0, 1, 0) and self.has_ended()
        return struct.unpack_from(">H", segment.payload)[0], segment.payload[2:]

    def has_ended(self):
        with contextlib.suppress(ConnectionResetError):
            return self.socket.recv(1) == b""
        return True
