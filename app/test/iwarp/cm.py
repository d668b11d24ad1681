# SPDX-License-Identifier: BSD-3-Clause
"""Stock librdmacm by ctypes, as pyverbs shows neither an event's status nor its read depths."""

import ctypes as c
import ipaddress
import os
import select
import socket
import struct
from collections import namedtuple

import pyverbs.enums as e

from endpoint import PATIENCE

(ADDR_RESOLVED, ADDR_ERROR, ROUTE_RESOLVED, _, CONNECT_REQUEST, CONNECT_RESPONSE, CONNECT_ERROR,
 UNREACHABLE, REJECTED, ESTABLISHED, DISCONNECTED, DEVICE_REMOVAL) = range(12)
PS_TCP, PS_UDP = 0x106, 0x111
# In struct ibv_qp_attr.
DEST_QP_NUM, DGID = 28, 56

LIBRARY = c.CDLL("librdmacm.so.1", use_errno=True)
LIBRARY.rdma_create_event_channel.restype = c.POINTER(c.c_int)
Event = namedtuple("Event", "id status private ird ord")


class Terms(c.Structure):
    _fields_ = [("private", c.c_void_p)] + [
        (name, c.c_uint8) for name in "size ird ord flow retries rnr_retries srq".split()] + [
        ("qpn", c.c_uint32)]


class RawEvent(c.Structure):
    _fields_ = [("id", c.c_void_p), ("listener", c.c_void_p), ("type", c.c_int),
                ("status", c.c_int), ("terms", Terms)]


def call(name, *arguments):
    if getattr(LIBRARY, "rdma_" + name)(*arguments) != 0:
        raise OSError(c.get_errno(), os.strerror(c.get_errno()))


def sockaddr(host, port):
    if ":" in host:
        return (struct.pack("H", socket.AF_INET6) + struct.pack(">H4x", port)
                + socket.inet_pton(socket.AF_INET6, host) + bytes(4))
    return (struct.pack("H", socket.AF_INET) + struct.pack(">H", port) + socket.inet_aton(host)
            + bytes(8))


class Id:
    def __init__(self, channel, pointer):
        self.channel, self.pointer = channel, c.c_void_p(pointer)
        channel.ids.append(self)

    def call(self, name, *arguments):
        call(name, self.pointer, *arguments)

    def answer(self, name, private=b"", ird=4, ord=4):
        """rdma_connect() or rdma_accept()."""
        self.call(name, c.byref(Terms(c.cast(private, c.c_void_p), len(private), ird, ord)))

    def port(self):
        return socket.ntohs(LIBRARY.rdma_get_src_port(self.pointer) & 0xFFFF)

    def attach(self, endpoint):
        attributes = c.create_string_buffer(struct.pack("I", e.IBV_QPS_RTR), 256)
        self.call("init_qp_attr", attributes, c.byref(c.c_int()))
        endpoint.connect(str(ipaddress.IPv6Address(attributes[DGID:DGID + 16])),
                         struct.unpack_from("I", attributes, DEST_QP_NUM)[0])

    def destroy(self):
        self.channel.ids.remove(self)
        self.call("destroy_id")


class Channel:
    def __init__(self):
        self.pointer, self.ids = LIBRARY.rdma_create_event_channel(), []

    def close(self):
        while self.ids:
            self.ids[-1].destroy()
        LIBRARY.rdma_destroy_event_channel(self.pointer)

    def new_id(self, space=PS_TCP):
        pointer = c.c_void_p()
        call("create_id", self.pointer, c.byref(pointer), None, space)
        return Id(self, pointer.value)

    def listener(self, host="127.0.0.1", port=0, backlog=0):
        listener = self.new_id()
        listener.call("bind_addr", sockaddr(host, port))
        listener.call("listen", backlog)
        return listener

    def resolved(self, host, port):
        client = self.new_id()
        client.call("resolve_addr", None, sockaddr(host, port), 1000)
        self.expect(ADDR_RESOLVED)
        client.call("resolve_route", 1000)
        self.expect(ROUTE_RESOLVED)
        return client

    def has_event(self, seconds=0):
        return bool(select.select([self.pointer[0]], [], [], seconds)[0])

    def expect(self, *kinds):
        pointer = c.POINTER(RawEvent)()
        assert self.has_event(PATIENCE)
        call("get_cm_event", self.pointer, c.byref(pointer))
        raw, terms = pointer[0], pointer[0].terms
        found, event = raw.type, Event(Id(self, raw.id) if raw.type == CONNECT_REQUEST else None,
                                       raw.status, c.string_at(terms.private or b"", terms.size),
                                       terms.ird, terms.ord)
        call("ack_cm_event", pointer)
        assert found in kinds
        return event

    def connect(self, endpoint, host, port, **terms):
        client = self.resolved(host, port)
        client.answer("connect", **terms)
        reply = self.expect(CONNECT_RESPONSE)
        client.attach(endpoint)
        client.call("establish")
        return client, reply

    def accept(self, endpoint, **terms):
        server = self.expect(CONNECT_REQUEST).id
        server.attach(endpoint)
        server.answer("accept", **terms)
        self.expect(ESTABLISHED)
        return server
