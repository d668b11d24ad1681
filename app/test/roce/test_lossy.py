# SPDX-License-Identifier: BSD-3-Clause
"""Two QPs whose packets go through a relay that loses, duplicates and reorders them."""

import random
import select
import struct
import threading

import pytest
import pyverbs.enums as e

from endpoint import Endpoint
from expected import protected
from lossy_link import LossyLink
from packets import Port, own_address

SIZE = 1 << 18
DATA = random.Random(4).randbytes(SIZE)
KEY = DATA[-64:]


def relay(ports, stop):
    ways = {one.socket: (LossyLink(seed), other)
            for seed, (one, other) in enumerate([ports, ports[::-1]])}
    while not stop.is_set():
        for ready in select.select(ways, [], [], 0.01)[0]:
            link, way_out = ways[ready]
            for packet in link(ready.recv(8192)[:-4]):
                way_out.put(way_out.seal(packet))


@pytest.fixture
def pair(adapter):
    ports = [Port(own_address(number), adapter.address) for number in range(2)]
    near, far = Endpoint(adapter, size=2 * SIZE), Endpoint(adapter, size=2 * SIZE)
    near.connect(ports[0].address, far.qp.qp_num, psn=0xFFFF80, timeout=12)
    far.connect(ports[1].address, near.qp.qp_num, psn=0xFFFF80, timeout=12)
    stop = threading.Event()
    thread = threading.Thread(target=relay, args=(ports, stop))
    thread.start()
    yield near, far
    stop.set()
    thread.join()
    for port in ports:
        port.socket.close()
    counters = adapter.counters()
    assert counters["resent"] and counters["duplicates"] and counters["out_of_sequence"]


def test_mixed_messages_arrive_whole_in_order_and_once(pair):
    near, far = pair
    near.memory[:SIZE] = DATA
    rng, step, rounds = random.Random(5), 1 << 13, 30
    lengths = [rng.choice([1, 1024, 1025, rng.randrange(1, step)]) for _ in range(rounds)]
    results = 2 * SIZE - 8 * rounds
    for i, length in enumerate(lengths):
        at = i * step
        far.expect(step, far.place(SIZE + at), tag=i)
        near.post(e.IBV_WR_RDMA_WRITE, length, near.place(at), far.place(at), flags=0)
        near.post(e.IBV_WR_RDMA_READ, length, near.place(SIZE + at), far.place(at), flags=0)
        near.post(e.IBV_WR_ATOMIC_FETCH_AND_ADD, 8, near.place(results + 8 * i),
                  far.place(results), operands=(1,), flags=0)
        near.post(e.IBV_WR_SEND, length, near.place(at), tag=i)
    for i, length in enumerate(lengths):
        at, received = i * step, far.succeed()
        assert (near.succeed().wr_id, received.wr_id, received.byte_len) == (i, i, length)
        for memory, start in (far.memory, at), (far.memory, SIZE + at), (near.memory, SIZE + at):
            assert memory[start:start + step] == DATA[at:at + length].ljust(step, b"\0")
    assert struct.unpack(f"={rounds}Q", near.memory[results:]) == tuple(range(rounds))
    assert struct.unpack_from("=Q", far.memory, results) == (rounds,)


BLOCKS = DATA[:200 * 512]
STORED = protected(BLOCKS, KEY)


@pytest.mark.parametrize("opcode", [e.IBV_WR_RDMA_WRITE, e.IBV_WR_RDMA_READ, e.IBV_WR_SEND],
                         ids=["write", "read", "send"])
@pytest.mark.parametrize("way", ["out", "in"])
def test_blocks_are_protected_on_the_way_out_and_recovered_on_the_way_in(pair, opcode, way):
    near, far = pair
    source, target = (far, near) if opcode == e.IBV_WR_RDMA_READ else (near, far)
    owner, given, wanted = (source, BLOCKS, STORED) if way == "out" else (target, STORED, BLOCKS)
    source.memory[:len(given)] = given
    mkey = owner.protecting_key(KEY, 0, len(BLOCKS))
    owner.succeed()
    local, remote = ((0, mkey.lkey) if side is owner else side.place() for side in pair)
    far.expect(len(STORED), remote)
    near.post(opcode, len(STORED), local, remote)
    near.succeed()
    assert target.memory[:SIZE] == wanted.ljust(SIZE, b"\0")
    owner.cq.poll()
    assert mkey.mkey_check().err_type == 0
