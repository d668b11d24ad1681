#!/usr/bin/python3
# SPDX-License-Identifier: BSD-3-Clause
"""Send data and atomics between two network namespaces, over a link that loses, duplicates and
reorders 5% of its packets each. Then send protected blocks with examples/remote_blocks.c. It needs
the tests' packages and user namespaces, but no root."""

import argparse
import fcntl
import filecmp
import hashlib
import os
import random
import select
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from multiprocessing.connection import Connection
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BUILD_DIR", ROOT / "build"))
sys.dont_write_bytecode = True
sys.path += [str(ROOT / "app/test/roce"), str(ROOT / "app/test/lib/python")]

import pyverbs.enums as e  # noqa: E402

from endpoint import Adapter, Endpoint  # noqa: E402
from lossy_link import LossyLink  # noqa: E402

ADDRESSES = {"requester": "10.47.91.1", "responder": "10.47.91.2"}
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x1, 0x1000
MIB = 1 << 20
# Each MiB is half written and half sent. Then come these many atomics, and a read of its start.
HALF = MIB // 2
ATOMICS = 8
READ_BACK = 1 << 16
COUNTER, FOUND, COPY = MIB, MIB + 8, MIB + 4096


def join(role: str, pipe: Connection) -> tuple[Endpoint, int, int]:
    endpoint = Endpoint(Adapter(), size=2 * MIB)
    pipe.send((ADDRESSES[role], endpoint.qp.qp_num, *endpoint.place()))
    address, qpn, base, rkey = pipe.recv()
    endpoint.connect(address, qpn, psn=0xFFFF00, timeout=8, path_mtu=e.IBV_MTU_4096)
    return endpoint, base, rkey


def request(pipe: Connection, options: argparse.Namespace) -> None:
    endpoint, base, rkey = join("requester", pipe)
    rng, digest = random.Random(options.seed), hashlib.sha256()
    for count in range(options.mib):
        endpoint.memory[:MIB] = data = rng.randbytes(MIB)
        digest.update(data)
        pipe.recv()
        endpoint.post(e.IBV_WR_RDMA_WRITE, HALF, remote=(base, rkey), flags=0)
        endpoint.post(e.IBV_WR_SEND, HALF, endpoint.place(HALF), flags=0)
        for i in range(ATOMICS):
            endpoint.post(e.IBV_WR_ATOMIC_FETCH_AND_ADD, 8, endpoint.place(FOUND + 8 * i),
                          (base + COUNTER, rkey), operands=(1,), flags=0)
        endpoint.post(e.IBV_WR_RDMA_READ, READ_BACK, endpoint.place(COPY), (base, rkey))
        endpoint.succeed()
        found = struct.unpack_from(f"={ATOMICS}Q", endpoint.memory, FOUND)
        if found != tuple(range(count * ATOMICS, (count + 1) * ATOMICS)):
            sys.exit(f"the atomics after MiB {count} found {found}")
        if endpoint.memory[COPY:COPY + READ_BACK] != data[:READ_BACK]:
            sys.exit(f"MiB {count} read back wrong")
    pipe.send(digest.hexdigest())


def respond(pipe: Connection, options: argparse.Namespace) -> None:
    endpoint, digest = join("responder", pipe)[0], hashlib.sha256()
    for _ in range(options.mib):
        endpoint.expect(HALF, endpoint.place(HALF))
        pipe.send("ready")
        endpoint.succeed()
        digest.update(endpoint.memory[:MIB])
    if pipe.recv() != digest.hexdigest():
        sys.exit("the data differs from what was sent")
    (counter,) = struct.unpack_from("=Q", endpoint.memory, COUNTER)
    if counter != options.mib * ATOMICS:
        sys.exit(f"{options.mib * ATOMICS} atomics added up to {counter}")
    print(f"{options.mib} MiB arrived intact, and each of {counter} atomics ran once")


def run_remote_blocks(pipe: Connection, options: argparse.Namespace) -> None:
    cpus = ",".join(map(str, os.sched_getaffinity(0)))
    folder, server = Path(options.folder), ADDRESSES["responder"]
    command = [str(BUILD / "app/test/remote/remote_blocks"), "--lcores", f"0@({cpus})", "--no-huge",
               "-m", "128", "--no-pci", "--no-shconf", "--no-telemetry", "--log-level=lib.*:error",
               "--vdev", f"crypto_mlx5sig,addr={ADDRESSES[options.role]}", "--"]
    if options.role == "requester":
        pipe.recv()
        sys.exit(subprocess.call([*command, "write", server, folder / "plain", folder / "key"]))
    with subprocess.Popen([*command, "serve", server, folder / "stored"]) as process:
        while process.poll() is None and not subprocess.check_output(["ss", "-Hltn"]):
            time.sleep(0.05)
        pipe.send("listening")
        try:
            pipe.recv()
        except EOFError:  # the client has ended, perhaps before it ever connected
            stopper = threading.Timer(120, process.kill)
            stopper.start()
            process.wait()
            stopper.cancel()
    sys.exit(process.returncode)


def enter_namespace(options: argparse.Namespace) -> None:
    """Makes the interface, hands its far end to the relay, and starts this end's program."""
    tun = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH22x", b"tun0", IFF_TUN | IFF_NO_PI))
    address = ADDRESSES[options.role]
    subprocess.run(["ip", "-batch", "-"], text=True, check=True,
                   input=f"address add {address}/24 dev tun0\nlink set tun0 mtu 4200 up\n")
    with socket.socket(fileno=options.relay) as line:
        socket.send_fds(line, [b"tun"], [tun])
    if options.folder:
        run_remote_blocks(Connection(options.pipe), options)
    launcher = BUILD / "softhca-run"
    os.execv(launcher, [str(launcher), "--addr", address, "--counters", sys.executable, *sys.argv,
                        "--relay=-1"])


def start(role: str, pipe: socket.socket, more: list[str]) -> tuple["subprocess.Popen[bytes]", int]:
    ours, theirs = socket.socketpair()
    with ours:
        with theirs, pipe:
            process = subprocess.Popen(
                ["unshare", "-Urn", sys.executable, *sys.argv, *more, f"--role={role}",
                 f"--pipe={pipe.fileno()}", f"--relay={theirs.fileno()}"],
                pass_fds=(pipe.fileno(), theirs.fileno()))
        tuns = socket.recv_fds(ours, 16, 1)[1]
    if not tuns:
        sys.exit("cannot make a network namespace with a tun interface")
    return process, tuns[0]


def relay(seed: int, *more: str) -> int:
    processes, tuns = zip(*(start(role, pipe, list(more))
                            for role, pipe in zip(ADDRESSES, socket.socketpair())))
    ways = {tuns[i]: (LossyLink(2 * seed + i), tuns[1 - i]) for i in range(2)}
    began = time.monotonic()
    while (ready := select.select(tuns, [], [], 0.2)[0]) or any(
            process.poll() is None for process in processes):
        for tun in ready:
            link, way_out = ways[tun]
            packet = os.read(tun, 8192)
            # TCP carries only the greeting.
            for packet in [packet] if packet[9] == socket.IPPROTO_TCP else link(packet):
                os.write(way_out, packet)
    for role, (link, _) in zip(ADDRESSES, ways.values()):
        print(f"from the {role}:", *(f"{fate}={count}" for fate, count in link.counts.items()))
    print(f"{time.monotonic() - began:.0f} s")
    return int(any(process.returncode for process in processes))


def send_blocks(options: argparse.Namespace) -> int:
    rng = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as folder:
        plain, key, stored, due = (Path(folder, name) for name in ("plain", "key", "stored", "due"))
        key.write_bytes(rng.randbytes(64))
        with plain.open("wb") as file:
            file.writelines(rng.randbytes(MIB) for _ in range(options.mib))
        if relay(options.seed, f"--folder={folder}") != 0:
            return 1
        subprocess.run([BUILD / "dpdk-testsig", "protect", "--raw", "--key-file", key, plain, due],
                       check=True)
        if not filecmp.cmp(stored, due, shallow=False):
            sys.exit("the stored blocks differ from those of protect --raw")
    print(f"{options.mib} MiB of protected blocks arrived intact")
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=1024, help="how much to send (1024)")
    parser.add_argument("--seed", type=int, default=1, help="of the data and the link (1)")
    parser.add_argument("--only", choices=["verbs", "blocks"], help="run one of the two parts")
    for internal, kind in ("--role", str), ("--folder", str), ("--pipe", int), ("--relay", int):
        parser.add_argument(internal, type=kind, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.role is None:
        status = 0 if options.only == "blocks" else relay(options.seed)
        sys.exit(status if status != 0 or options.only == "verbs" else send_blocks(options))
    if options.relay >= 0:
        enter_namespace(options)
    (request if options.role == "requester" else respond)(Connection(options.pipe), options)


if __name__ == "__main__":
    main()
