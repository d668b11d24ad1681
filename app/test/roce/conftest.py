# SPDX-License-Identifier: BSD-3-Clause
"""Fixtures of the RoCE tests: an adapter, and a peer that the test plays."""

import pytest

from endpoint import Adapter, Endpoint
from packets import ACKNOWLEDGE, Port, build, own_address

PEER_QPN = 0x77


class Peer(Port):
    """Plays the far QP of an endpoint, packet by packet."""

    def send(self, opcode, psn, body=b""):
        self.put(self.seal(build(opcode, self.qpn, psn, body)))

    def reply(self):
        """An acknowledgement's syndrome and PSN."""
        packet = self.receive()
        assert packet.opcode == ACKNOWLEDGE
        return packet.body[0], packet.psn


@pytest.fixture
def adapter(monkeypatch):
    """Not at 127.0.0.1, where late packets for other tests' programs would be counted."""
    monkeypatch.setenv("SOFTHCA_ADDR", own_address(2))
    opened = Adapter()
    yield opened
    opened.context.close()


@pytest.fixture
def peer(adapter):
    port = Peer(own_address(0), adapter.address)
    yield port
    port.socket.close()


@pytest.fixture
def connect(adapter, peer):
    """Makes an endpoint whose peer is the test's socket."""
    def make(*kind, **attributes):
        endpoint = Endpoint(adapter, *kind).connect(peer.address, PEER_QPN, **attributes)
        peer.qpn = endpoint.qp.qp_num
        return endpoint
    return make
