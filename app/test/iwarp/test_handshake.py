# SPDX-License-Identifier: BSD-3-Clause
"""MPA's request and reply, with the adapter at either end."""

import errno
import socket

import pytest
import pyverbs.enums as e

import cm
import wire as w
from endpoint import until

ALL_BYTES = bytes(range(255))


def test_the_tests_crc_is_that_of_rfc_3720():
    assert w.crc32c(bytes(32)) == bytes.fromhex("aa36918a")


@pytest.mark.parametrize("request_,shown,reply", [
    # Revision 1 has no depths, and its reserved bits mean nothing.
    (w.frame(w.REQUEST, w.ENHANCED, 1, private=b"ask"), (16, 16),
     w.frame(w.REPLY, revision=1, private=b"yes")),
    (w.frame(w.REQUEST, private=b"ask"), (16, 16), w.frame(w.REPLY, private=b"yes")),
    # We make no more reads at a time than the peer answers.
    (w.frame(w.REQUEST, 0, depths=(3, 7), private=b"ask"), (7, 3),
     w.frame(w.REPLY, depths=(5, 3), private=b"yes")),
    (w.frame(w.REQUEST, depths=(128, 128), private=b"ask"), (16, 16),
     w.frame(w.REPLY, depths=(5, 6), private=b"yes")),
    (w.frame(w.REQUEST, depths=(0x3FFF, 0x3FFF), private=b"ask"), (16, 16),
     w.frame(w.REPLY, depths=(0x3FFF, 0x3FFF), private=b"yes")),
], ids=["revision 1", "plain revision 2", "depths", "more than we have", "left to the programs"])
def test_a_request_reaches_the_program_and_its_reply_the_peer(channel, dial, request_, shown,
                                                              reply):
    peer = dial()
    peer.send(request_)
    event = channel.expect(cm.CONNECT_REQUEST)
    assert (event.private, event.ird, event.ord) == (b"ask", *shown)
    event.id.answer("accept", b"yes", ird=5, ord=6)
    assert peer.frame() == reply
    channel.expect(cm.ESTABLISHED)
    peer.socket.close()
    channel.expect(cm.DISCONNECTED)


@pytest.mark.parametrize("offered,chosen,rtr", [
    ((w.SEND_RTR, w.WRITE_RTR | w.READ_RTR), (0, w.WRITE_RTR), w.tagged(w.WRITE, (0, 1))),
    ((w.SEND_RTR, w.READ_RTR), (0, w.READ_RTR), w.read_request(1, (0, 1), 0)),
    ((w.SEND_RTR, 0), (w.SEND_RTR, 0), w.untagged(w.SEND, 1)),
], ids=["write", "read", "send"])
def test_an_rtr_lets_us_send_and_takes_nothing_of_the_programs(channel, dial, new_endpoint,
                                                               offered, chosen, rtr):
    endpoint, peer = new_endpoint(), dial()
    peer.send(w.frame(w.REQUEST, depths=(w.PEER_TO_PEER | offered[0], offered[1])))
    channel.accept(endpoint, ird=0)
    assert peer.frame() == w.frame(w.REPLY, depths=(w.PEER_TO_PEER | chosen[0], chosen[1]))
    endpoint.expect(8)
    peer.send(rtr, w.untagged(w.SEND, 2 if chosen[0] else 1, b"first"))
    assert endpoint.succeed().byte_len == 5
    if chosen[1] == w.READ_RTR:
        assert peer.segment() == (w.READ_RESPONSE, True, 0x77, None, 0x5000, b"")


def test_a_responder_sends_nothing_before_the_initiator_has_and_says_so(channel, dial, new_endpoint,
                                                                        log):
    endpoint, peer = new_endpoint(), dial()
    peer.send(w.frame(w.REQUEST, revision=1))
    channel.accept(endpoint)
    peer.frame()
    endpoint.post(e.IBV_WR_SEND, 3)
    until(lambda: "the side that connects must send first" in log())
    peer.socket.setblocking(False)
    with pytest.raises(BlockingIOError):
        peer.socket.recv(1)
    peer.socket.settimeout(120)
    peer.send(w.tagged(w.WRITE, endpoint.place(9), b"x"))
    assert peer.segment() == (w.SEND, True, 0, 1, 0, bytes(3))


def test_a_rejection_has_its_private_data(channel, dial):
    peer = dial()
    peer.send(w.frame(w.REQUEST, revision=1, private=ALL_BYTES))
    event = channel.expect(cm.CONNECT_REQUEST)
    assert event.private == ALL_BYTES
    event.id.call("reject", ALL_BYTES, len(ALL_BYTES))
    assert peer.frame() == w.frame(w.REPLY, w.CRC | w.REJECT, 1, private=ALL_BYTES)
    assert peer.has_ended()


@pytest.mark.parametrize("request_,is_answered,reason", [
    (w.frame(w.REQUEST, w.MARKERS), True, "it asks for markers"),
    (w.frame(w.REQUEST, private=bytes(256)), True, "256 bytes of private data"),
    (w.frame(w.REQUEST, private=bytes(513)), False, "more than MPA's 512"),
    (w.frame(w.REQUEST, revision=3), False, "neither 1 nor 2"),
    (w.frame(w.REQUEST, w.ENHANCED, private=bytes(3)), False, "no room for them"),
    (w.frame(w.REPLY), False, "not MPA's"),
    (b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", False, "not MPA's"),
], ids=["markers", "256", "513", "revision", "depths", "reply", "http"])
def test_a_bad_request_is_refused_with_the_reason(channel, dial, log, request_, is_answered,
                                                  reason):
    peer = dial()
    peer.send(request_)
    if is_answered:
        assert peer.frame() == w.frame(w.REPLY, w.CRC | w.REJECT)
    assert peer.has_ended() and not channel.has_event()
    assert reason in log()


def test_a_full_backlog_and_a_destroyed_listener_reject(channel, cleanup):
    listener = channel.listener(backlog=1)
    peers = [w.Peer(cleanup.enter_context(socket.create_connection(("127.0.0.1", listener.port()))))
             for _ in range(2)]
    for peer in peers:
        peer.send(w.frame(w.REQUEST))
        assert channel.has_event(120)
    assert peers[1].frame() == w.frame(w.REPLY, w.CRC | w.REJECT)
    listener.destroy()
    assert peers[0].frame() == w.frame(w.REPLY, w.CRC | w.REJECT)


def test_a_port_of_the_hosts_cannot_be_listened_on(channel, server, log):
    with pytest.raises(OSError) as error:
        channel.listener(*server.getsockname())
    assert error.value.errno == errno.EADDRINUSE
    assert "iWARP shares the host's TCP ports" in log()


@pytest.mark.parametrize("reply,shown,sends_rtr", [
    (w.frame(w.REPLY, depths=(w.PEER_TO_PEER | 2, w.WRITE_RTR | 9), private=b"yes"), (9, 2), True),
    (w.frame(w.REPLY, 0, depths=(100, 0), private=b"yes"), (3, 5), False),
    (w.frame(w.REPLY, revision=1, private=b"yes"), (3, 5), False),
    (w.frame(w.REPLY, depths=(0x3FFF, 0x3FFF), private=b"yes"), (3, 5), False),
], ids=["peer to peer", "client and server", "revision 1", "left to the programs"])
def test_our_request_and_what_we_make_of_the_reply(channel, asked, new_endpoint, reply, shown,
                                                   sends_rtr):
    client, peer = asked(private=ALL_BYTES, ird=3, ord=5)
    assert peer.socket.getpeername()[1] == client.port()
    assert peer.frame() == w.frame(w.REQUEST, depths=(w.PEER_TO_PEER | 3, w.WRITE_RTR | 5),
                                   private=ALL_BYTES)
    endpoint = new_endpoint()
    # Linux's siw sends without waiting for us, so this may come with the reply.
    peer.send(reply, w.tagged(w.WRITE, endpoint.place(), b"early"))
    assert channel.expect(cm.CONNECT_RESPONSE)[1:] == (0, b"yes", *shown)
    client.attach(endpoint)
    client.call("establish")
    until(lambda: endpoint.memory[:5] == b"early")
    endpoint.post(e.IBV_WR_SEND, 5)
    if sends_rtr:
        assert peer.segment() == (w.WRITE, True, 1, None, 0, b"")
    assert peer.segment() == (w.SEND, True, 0, 1, 0, b"early")


@pytest.mark.parametrize("reply,kind,error,private,terminate", [
    (w.frame(w.REPLY, w.REJECT, private=b"no"), cm.REJECTED, errno.ECONNREFUSED, b"no", None),
    (b"", cm.REJECTED, errno.ECONNRESET, b"", None),
    (w.frame(w.REPLY, w.MARKERS), cm.CONNECT_ERROR, errno.EPROTO, b"", None),
    (w.frame(w.REQUEST), cm.CONNECT_ERROR, errno.EPROTO, b"", None),
    (w.frame(w.REPLY, depths=(1, 17)), cm.CONNECT_ERROR, errno.EPROTO, b"", 0x2006),
    (w.frame(w.REPLY, depths=(w.PEER_TO_PEER, w.READ_RTR)), cm.CONNECT_ERROR, errno.EPROTO, b"",
     0x2007),
], ids=["rejected", "closed", "markers", "request", "too many reads", "another RTR"])
def test_a_connection_that_fails(channel, asked, reply, kind, error, private, terminate):
    _, peer = asked()
    peer.frame()
    peer.send(reply)
    peer.socket.shutdown(socket.SHUT_WR)
    assert channel.expect(kind)[1:3] == (-error, private)
    assert peer.has_ended() if terminate is None else peer.terminate()[0] == terminate


def test_a_port_without_a_listener_refuses(channel):
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        channel.resolved(*holder.getsockname()).answer("connect")
        assert channel.expect(cm.REJECTED).status == -errno.ECONNREFUSED


def test_there_are_no_ids_for_datagrams(channel, log):
    with pytest.raises(OSError) as error:
        channel.new_id(cm.PS_UDP)
    assert error.value.errno == errno.EOPNOTSUPP and "iWARP has no UD" in log()
