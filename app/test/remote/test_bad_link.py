# SPDX-License-Identifier: BSD-3-Clause
"""remote_blocks through a relay, which loses packets or stops one end in mid-run."""

import contextlib
import os
import select
import socket
import time

import pytest

from ends import CLIENT, SERVER, TCP_PORT, Transfer
from lossy_link import LossyLink
from packets import Port, own_address
from programs import finish

GREETING_SIZE = 40
BLOCKS = 6001
MID_RUN = 100  # packets from the client


class Relay:
    """Each end takes it for its peer, as it puts its own GID into their greetings."""

    def __init__(self, folder, stack):
        self.transfer = Transfer(folder, BLOCKS)
        self.ports = [Port(own_address(2), CLIENT), Port(own_address(3), SERVER)]
        for port in self.ports:
            stack.enter_context(port.socket)
        address = self.ports[0].address
        listener = stack.enter_context(socket.create_server((address, TCP_PORT)))
        listener.settimeout(120)
        self.server = stack.enter_context(self.transfer.server())
        self.client = stack.enter_context(self.transfer.client(server=address))
        self.lines = [stack.enter_context(listener.accept()[0]),
                      stack.enter_context(socket.create_connection((SERVER, TCP_PORT)))]
        self.open_lines = list(self.lines)
        self.packets = 0

    def pass_greeting(self, end):
        line, onward = self.lines[end], self.lines[1 - end]
        greeting = line.recv(GREETING_SIZE, socket.MSG_WAITALL)
        if greeting:
            address = socket.inet_aton(self.ports[1 - end].address)
            onward.sendall(greeting[:12] + address + greeting[16:])
        else:
            self.open_lines.remove(line)
            with contextlib.suppress(OSError):  # that end may have gone too
                onward.shutdown(socket.SHUT_WR)

    def run(self, links=(lambda packet: [packet],) * 2, until=lambda: False):
        sockets = [port.socket for port in self.ports]
        deadline = time.monotonic() + 200
        while not until() and None in (self.client.poll(), self.server.poll()):
            assert time.monotonic() < deadline, "one end hangs"
            for ready in select.select(sockets + self.open_lines, [], [], 0.02)[0]:
                if ready in self.lines:
                    self.pass_greeting(self.lines.index(ready))
                    continue
                end = sockets.index(ready)
                self.packets += end == 0
                onward = self.ports[1 - end]
                # The ICRC covers the addresses, so it is made anew.
                for packet in links[end](ready.recv(8192)[:-4]):
                    onward.put(onward.seal(packet))

    def run_to_the_middle(self):
        self.run(until=lambda: self.packets >= MID_RUN)
        assert self.client.poll() is None and self.server.poll() is None


@pytest.fixture
def relay(tmp_path):
    with contextlib.ExitStack() as stack:
        yield Relay(tmp_path, stack)


def test_blocks_arrive_intact_over_a_lossy_link(relay):
    links = LossyLink(1), LossyLink(2)
    relay.run(links)
    finish(relay.client)
    finish(relay.server)
    assert relay.transfer.is_intact()
    assert links[0].counts["lost"] > 10 and links[0].counts["reordered"] > 10


@pytest.mark.parametrize("victim, survivor, complaint", [
    ("server", "client", "the connection is lost"), ("client", "server", "the peer has gone")])
def test_a_killed_peer_gives_an_error(relay, victim, survivor, complaint):
    relay.run_to_the_middle()
    getattr(relay, victim).kill()
    relay.run()
    assert complaint in finish(getattr(relay, survivor), 1)
    assert not relay.transfer.stored.exists()


@pytest.mark.parametrize("change, complaint", [(512, "grew"), (-512, "shrank")])
def test_an_input_that_changes_is_not_stored(relay, change, complaint):
    """The client reads only 2 MiB ahead of the acknowledgements."""
    relay.run_to_the_middle()
    os.truncate(relay.transfer.plain, BLOCKS * 512 + change)
    relay.run()
    assert f"{complaint} while it was read" in finish(relay.client, 1)
    finish(relay.server, 1)
    assert not relay.transfer.stored.exists()
