# SPDX-License-Identifier: BSD-3-Clause
"""Fixtures of the iWARP tests: an adapter, its connection manager, and peers that a test plays."""

import contextlib
import os
import socket

import pytest
import pyverbs.enums as e

import wire as w
from cm import Channel
from endpoint import Adapter, Endpoint


@pytest.fixture(scope="module")
def adapter():
    """librdmacm keeps the device open for good, so the tests of a file share it."""
    return Adapter()


@pytest.fixture
def channel(adapter):
    with contextlib.closing(Channel()) as opened:
        yield opened


@pytest.fixture
def log(capfd):
    """Gives all that the adapter has printed in this test.

    capfd.readouterr() reads and then truncates, and so can lose a line of the adapter's thread.
    """
    return lambda: os.pread(2, os.fstat(2).st_size, 0).decode()


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def new_endpoint(adapter, cleanup):
    """Destroying its QP also takes that one's unread events away."""
    def make(size=1 << 16):
        endpoint = Endpoint(adapter, e.IBV_QPT_RC, size)
        cleanup.callback(endpoint.qp.close)
        return endpoint
    return make


@pytest.fixture
def dial(channel, cleanup):
    """Makes a TCP connection to a listener of the adapter's."""
    listener = channel.listener()

    def make():
        return w.Peer(cleanup.enter_context(
            socket.create_connection(("127.0.0.1", listener.port()))))
    make.listener = listener
    return make


@pytest.fixture
def connect(channel, dial, new_endpoint):
    """Gives an endpoint and its peer, which has connected and sent its RTR."""
    def make(size=1 << 16, **terms):
        endpoint, peer = new_endpoint(size), dial()
        peer.send(w.frame(w.REQUEST, depths=(w.PEER_TO_PEER | 16, w.WRITE_RTR | 16)))
        endpoint.id = channel.accept(endpoint, **terms)
        peer.frame()
        peer.send(w.tagged(w.WRITE, (0, 1)))
        return endpoint, peer
    return make


@pytest.fixture
def server(cleanup):
    """A TCP listener for the adapter to connect to."""
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    listener.settimeout(120)
    return listener


@pytest.fixture
def asked(channel, server, cleanup):
    """Has an id connect to the test. Gives it, and the peer that has yet to read its request."""
    def make(**terms):
        client = channel.resolved(*server.getsockname())
        client.answer("connect", **terms)
        return client, w.Peer(cleanup.enter_context(server.accept()[0]))
    return make
