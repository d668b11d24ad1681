# SPDX-License-Identifier: BSD-3-Clause
"""RoCEv2 over IPv4 on a socket of the test's own, written from the standard with zlib's CRC."""

import os
import socket
import struct
import zlib
from collections import namedtuple

PORT = 4791
IP_MTU_DISCOVER, IP_PMTUDISC_DO = 10, 2

(SEND_FIRST, SEND_MIDDLE, SEND_LAST, SEND_LAST_IMMEDIATE, SEND_ONLY, SEND_ONLY_IMMEDIATE,
 WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST, WRITE_LAST_IMMEDIATE, WRITE_ONLY, WRITE_ONLY_IMMEDIATE,
 READ, RESPONSE_FIRST, RESPONSE_MIDDLE, RESPONSE_LAST, RESPONSE_ONLY, ACKNOWLEDGE,
 ATOMIC_ACKNOWLEDGE, COMPARE_SWAP, FETCH_ADD) = range(21)
SEND_LAST_INVALIDATE, SEND_ONLY_INVALIDATE = 0x16, 0x17
UC, UD = 0x20, 0x60
ACK, RNR_NAK, SEQUENCE_NAK, INVALID_NAK, ACCESS_NAK, OPERATION_NAK = (
    0x1F, 0x20, 0x60, 0x61, 0x62, 0x63)

Packet = namedtuple("Packet", "opcode psn body")


def own_address(number):
    """A loopback address that no other run of the tests has."""
    return f"127.{64 + number}.{os.getpid() >> 8 & 0xFF}.{os.getpid() & 0xFF}"


def reth(place, length):
    return struct.pack(">QII", *place, length)


def aeth(syndrome, msn=0):
    return struct.pack(">I", syndrome << 24 | msn)


def build(opcode, qpn, psn, body=b"", pkey=0xFFFF, version=0):
    pad = -len(body) % 4
    return struct.pack(">BBHII", opcode, pad << 4 | version, pkey, qpn,
                       1 << 31 | psn & 0xFFFFFF) + body + bytes(pad)


class Port:
    def __init__(self, address, adapter_address):
        self.address, self.adapter_address = address, adapter_address
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        self.socket.bind((address, PORT))
        self.socket.settimeout(120)

    def seal(self, packet, ip_id=0):
        ip = struct.pack(">BBHHHBBH", 0x45, 0xFF, len(packet) + 32, ip_id, 0x4000, 0xFF, 17, 0xFFFF)
        ip += socket.inet_aton(self.address) + socket.inet_aton(self.adapter_address)
        udp = struct.pack(">HHHH", PORT, PORT, len(packet) + 12, 0xFFFF)
        masked = b"\xff" * 8 + ip + udp + packet[:4] + b"\xff" + packet[5:]
        return packet + struct.pack("<I", zlib.crc32(masked))

    def put(self, datagram):
        self.socket.sendto(datagram, (self.adapter_address, PORT))

    def receive(self):
        datagram = self.socket.recv(8192)
        opcode, flags, psn = struct.unpack_from(">BB6xI", datagram)
        return Packet(opcode, psn & 0xFFFFFF, datagram[12:-4 - (flags >> 4 & 3)])
