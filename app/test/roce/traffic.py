# SPDX-License-Identifier: BSD-3-Clause
"""traffic.py ADDRESS ADDRESS [PCAP]: every kind of message, between two processes.

PCAP gets what the loopback interface carried, which needs a network namespace of one's own.
"""

import contextlib
import multiprocessing
import os
import random
import socket
import struct
import sys

import pyverbs.enums as e

from endpoint import Adapter, Endpoint

KINDS = e.IBV_QPT_RC, e.IBV_QPT_UC, e.IBV_QPT_UD
DATA = random.Random(7).randbytes(6000)
ETH_P_IP, RAW_IP = 0x800, 101


def meet(address, pipe):
    os.environ["SOFTHCA_ADDR"] = address
    adapter = Adapter()
    endpoints = [Endpoint(adapter, kind) for kind in KINDS]
    pipe.send([(address, endpoint.qp.qp_num, endpoint.place()) for endpoint in endpoints])
    peers = pipe.recv()
    for endpoint, peer in zip(endpoints, peers):
        endpoint.connect(*peer[:2])
        for _ in range(8):
            endpoint.expect(len(DATA))
    pipe.send("ready")
    pipe.recv()
    return endpoints, peers


def respond(address, pipe):
    endpoints = meet(address, pipe)[0]
    uc, ud = endpoints[1:]
    assert uc.succeed().byte_len == 1500 and ud.succeed().byte_len == 40 + 101
    assert uc.memory[:1500] == DATA[:1500] and ud.memory[40:141] == DATA[:101]
    pipe.recv()


def request(address, pipe):
    (rc, uc, ud), peers = meet(address, pipe)
    for endpoint in rc, uc, ud:
        endpoint.memory[:len(DATA)] = DATA
    far = peers[0][2]
    for opcode, length in [
            (e.IBV_WR_SEND, 61), (e.IBV_WR_SEND, 5001), (e.IBV_WR_SEND_WITH_IMM, 1100),
            (e.IBV_WR_RDMA_WRITE, 64), (e.IBV_WR_RDMA_WRITE_WITH_IMM, 32),
            (e.IBV_WR_RDMA_WRITE, len(DATA))]:
        rc.post(opcode, length, remote=far)
        rc.succeed()
    for length in 63, len(DATA):
        rc.post(e.IBV_WR_RDMA_READ, length, rc.place(len(DATA)), far)
        rc.succeed()
    assert rc.memory[len(DATA):2 * len(DATA)] == DATA
    for opcode in e.IBV_WR_ATOMIC_FETCH_AND_ADD, e.IBV_WR_ATOMIC_CMP_AND_SWP:
        rc.post(opcode, 8, remote=far, operands=(1, 2))
        rc.succeed()
    uc.post(e.IBV_WR_RDMA_WRITE, 64, remote=peers[1][2], flags=0)
    uc.post(e.IBV_WR_SEND, 1500)
    uc.succeed()
    ud.post(e.IBV_WR_SEND, 101, to=peers[2][:2])
    ud.succeed()
    pipe.send("done")


def save(sniffer, path):
    with open(path, "wb") as file, contextlib.suppress(BlockingIOError):
        file.write(struct.pack("=IHH8xII", 0xA1B2C3D4, 2, 4, 65535, RAW_IP))
        while packet := sniffer.recv(65535, socket.MSG_DONTWAIT):
            file.write(struct.pack("=8xII", len(packet), len(packet)) + packet)


def main(near, far, pcap=None):
    if pcap:
        sniffer = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(ETH_P_IP))
    pipes = multiprocessing.Pipe()
    responder = multiprocessing.Process(target=respond, args=(far, pipes[1]), daemon=True)
    responder.start()
    request(near, pipes[0])
    responder.join()
    if pcap:
        save(sniffer, pcap)
    return responder.exitcode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
