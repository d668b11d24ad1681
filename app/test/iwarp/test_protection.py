# SPDX-License-Identifier: BSD-3-Clause
"""Signature and crypto mkeys on each kind of message, at either end."""

import os
import random
import struct
import subprocess
import sys

import pytest
import pyverbs.enums as e
import pyverbs.providers.mlx5.mlx5_enums as dve

import wire as w
from expected import protected
from programs import finish, started

BLOCKS = random.Random(8).randbytes(140 * 512)  # several pieces, and more than one FPDU
KEY = BLOCKS[-64:]
WIRE = protected(BLOCKS, KEY)

# A plain verbs program: it takes one write of the size in its argument, and stores it in a file.
SERVER = """
import struct, sys
sys.path.append(sys.argv[1])
import cm
from endpoint import Adapter, Endpoint
adapter = Adapter()
channel, endpoint = cm.Channel(), Endpoint(adapter, size=int(sys.argv[2]))
print(channel.listener().port(), flush=True)
channel.accept(endpoint, private=struct.pack("QI", *endpoint.place()))
channel.expect(cm.DISCONNECTED)
with open(sys.argv[3], "wb") as stored:
    stored.write(endpoint.memory)
"""


def test_a_write_to_another_adapter_gives_the_bytes_of_protect(channel, new_endpoint, tmp_path):
    plain, key, stored = (tmp_path / name for name in ("plain", "key", "stored"))
    plain.write_bytes(data := random.Random(6).randbytes(2001 * 512))
    key.write_bytes(KEY)
    wanted = subprocess.run([os.environ["TESTSIG"], "protect", "--raw", "--key-file", key, plain,
                             "-"], stdout=subprocess.PIPE, check=True).stdout
    with started("--transport", "iwarp", sys.executable, "-B", "-c", SERVER,
                 os.path.dirname(__file__), len(wanted), stored) as server:
        endpoint = new_endpoint(len(data))
        endpoint.memory[:] = data
        client, reply = channel.connect(endpoint, "127.0.0.1", int(server.stdout.readline()))
        mkey = endpoint.protecting_key(KEY, 0, len(data))
        endpoint.post(e.IBV_WR_RDMA_WRITE, len(wanted), (0, mkey.lkey),
                      struct.unpack("QI", reply.private))
        for _ in "UMR", "write":
            endpoint.succeed()
        client.call("disconnect")
        finish(server)
    assert len(wanted) == 2001 * 520 and stored.read_bytes() == wanted


@pytest.fixture
def keyed(connect):
    """An endpoint, its peer, and a key of the endpoint's that protects blocks on the wire."""
    endpoint, peer = connect(len(BLOCKS))
    mkey = endpoint.protecting_key(KEY, 0, len(BLOCKS))
    endpoint.succeed()
    return endpoint, peer, mkey


def test_blocks_leave_protected_by_send_write_and_the_peers_read(keyed):
    endpoint, peer, mkey = keyed
    endpoint.memory[:] = BLOCKS
    for opcode in e.IBV_WR_SEND, e.IBV_WR_RDMA_WRITE:
        endpoint.post(opcode, len(WIRE), (0, mkey.lkey))
        assert peer.message().payload == WIRE
    peer.send(w.read_request(1, (3 * 520, mkey.rkey), len(WIRE) - 4 * 520))
    assert peer.message().payload == WIRE[3 * 520:-520]


def by_write(endpoint, peer, mkey, data, size):
    endpoint.expect(0)
    peer.send(w.write_in_segments((0, mkey.rkey), data, size), w.untagged(w.SEND, 1))


def by_write_with_an_empty_end(endpoint, peer, mkey, data, size):
    endpoint.expect(0)
    peer.send(*(w.tagged(w.WRITE, (at, mkey.rkey), data[at:at + size], last=False)
                for at in range(0, len(data), size)),
              w.tagged(w.WRITE, (len(data), mkey.rkey)), w.untagged(w.SEND, 1))


def by_send(endpoint, peer, mkey, data, size):
    endpoint.expect(len(WIRE), (0, mkey.lkey))
    peer.send(*(w.untagged(w.SEND, 1, data[at:at + size], at, at + size >= len(data))
                for at in range(0, len(data), size)))


def by_our_read(endpoint, peer, mkey, data, size):
    endpoint.post(e.IBV_WR_RDMA_READ, len(data), (0, mkey.lkey))
    stag, address = struct.unpack_from(">IQ", peer.segment().payload)
    peer.send(w.write_in_segments((address, stag), data, size, w.READ_RESPONSE))


WAYS = pytest.mark.parametrize("way", [by_write, by_write_with_an_empty_end, by_send, by_our_read])


@WAYS
@pytest.mark.parametrize("blocks,size", [(140, 1441), (140, 65000), (33, 520), (2, 2000)])
def test_blocks_arrive_checked_and_decrypted(keyed, way, blocks, size):
    endpoint, peer, mkey = keyed
    way(endpoint, peer, mkey, WIRE[:blocks * 520], size)
    endpoint.succeed()
    assert endpoint.memory[:] == BLOCKS[:blocks * 512].ljust(len(BLOCKS), b"\0")
    assert mkey.mkey_check().err_type == dve.MLX5DV_MKEY_NO_ERR


@WAYS
def test_a_bad_block_is_reported(keyed, way):
    endpoint, peer, mkey = keyed
    at = 77 * 520
    way(endpoint, peer, mkey, WIRE[:at] + bytes([WIRE[at] ^ 1]) + WIRE[at + 1:], 1441)
    endpoint.succeed()
    error = mkey.mkey_check()
    assert error.err_type == dve.MLX5DV_MKEY_SIG_BLOCK_BAD_GUARD
    assert error.sig_err.offset // 520 == 77


@pytest.mark.parametrize("start,length,last", [
    (0, 60000, True), (100 * 520, 41 * 520, True), (100 * 520, 41 * 520, False), (1, 52000, False),
], ids=["a cut block", "past the end", "past the end, and more to come", "inside a block"])
def test_a_segment_that_does_not_suit_the_key_lands_no_byte(keyed, start, length, last):
    endpoint, peer, mkey = keyed
    peer.send(w.tagged(w.WRITE, (start, mkey.rkey), WIRE[:100], last=False),
              w.tagged(w.WRITE, (start + 100, mkey.rkey), WIRE[100:length], last))
    assert peer.terminate()[0] == 0x1101 and not any(endpoint.memory[:])


def test_a_send_that_ends_inside_a_block_lands_no_byte(keyed):
    endpoint, peer, mkey = keyed
    endpoint.expect(len(WIRE), (0, mkey.lkey))
    peer.send(w.untagged(w.SEND, 1, WIRE[:100], last=False),
              w.untagged(w.SEND, 1, WIRE[100:60000], 100))
    assert peer.terminate()[0] == 0x1000 and not any(endpoint.memory[:])
