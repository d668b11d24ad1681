# SPDX-License-Identifier: BSD-3-Clause
"""Stock programs and the example between two processes, and softhca-run's options for that."""

import contextlib
import fcntl
import mmap
import os
import random
import select
import socket
import subprocess
import sys
import time

import pytest

from launcher import need, run
from packets import ACKNOWLEDGE, PORT, SEND_ONLY, Port, build, own_address
from programs import await_listener, counters_in, finish, reserved_tcp_port, run_pair, started

ROUNDS = 20
# Prints its GID, and keeps the device open until its input ends.
HOLDER = """import os, sys
from pyverbs.device import Context
def hold():
    context = Context(name="mlx5_0")
    print(context.query_gid(1, 0).gid, flush=True)
    return context
"""
# Receives one message and exits at once, with its QP alive.
LEAVER = f"""import os, sys
sys.path.append({os.path.dirname(__file__)!r})
from endpoint import Adapter, Endpoint
os.environ["SOFTHCA_CAPTURE"] = sys.argv[2]
endpoint = Endpoint(Adapter()).connect(sys.argv[1], 1)
endpoint.expect(4)
print(endpoint.qp.qp_num, flush=True)
print(endpoint.succeed().byte_len, flush=True)
os._exit(0)
"""


@pytest.mark.parametrize("measure", ["bw", "lat"])
@pytest.mark.parametrize("operation", ["write", "read", "send", "atomic"])
def test_perftest(operation, measure):
    program = f"ib_{operation}_{measure}"
    need(program, "perftest")
    output = run_pair([program, "-F", "-u", 20, "-n", ROUNDS])
    assert ("BW average" if measure == "bw" else "t_typical") in output
    assert counters_in(output)["sent"] >= ROUNDS


@pytest.mark.parametrize("kind", ["rc", "uc", "ud", "srq"])
def test_pingpong(kind):
    program = f"ibv_{kind}_pingpong"
    need(program, "ibverbs-utils")
    output = run_pair([program, "-g", 0, "-c", "-n", ROUNDS])
    assert f"{ROUNDS} iters" in output and counters_in(output)["received"] >= ROUNDS


def test_xrc():
    need("ib_send_bw", "perftest")
    output = run_pair(["ib_send_bw", "-F", "-c", "XRC", "-u", 20, "-n", ROUNDS])
    assert counters_in(output)["sent"] >= ROUNDS


def test_a_peer_that_dies_ends_in_retry_exceeded(tmp_path):
    need("ib_read_bw", "perftest")
    capture = tmp_path / "server.pcap"
    command = ["ib_read_bw", "-F", "-e", "-s", 64, "-t", 1, "-n", 10000000, "-N", "-p"]
    with (reserved_tcp_port() as port,
          started("--addr", own_address(0), "--capture", capture, *command, port) as server):
        await_listener(server, port)
        with started(*command, port, "127.0.0.1") as client:
            while capture.stat().st_size < 1000 and client.poll() is None:
                time.sleep(0.01)
            server.kill()
            output = finish(client, 1)
    assert "does not answer" in output and "Failed status 12" in output


def test_a_receive_completes_only_once_its_ack_has_left(tmp_path):
    """The message all but fills a pipe for the capture, which holds the adapter up at its ACK."""
    os.mkfifo(path := tmp_path / "capture")
    peer = Port(own_address(1), own_address(0))
    with peer.socket, open(path, "r+b", buffering=0) as capture:
        fcntl.fcntl(capture, fcntl.F_SETPIPE_SZ, mmap.PAGESIZE)
        capture.write(bytes(mmap.PAGESIZE - 100))
        with started("--addr", own_address(0), sys.executable, "-B", "-c", LEAVER, peer.address,
                     path) as leaver:
            peer.put(peer.seal(build(SEND_ONLY, int(leaver.stdout.readline()), 0, b"last")))
            assert not select.select([leaver.stdout], [], [], 0.3)[0]
            capture.read(mmap.PAGESIZE)
            assert finish(leaver) == "4\n"
        assert peer.receive().opcode == ACKNOWLEDGE


def test_the_example_stores_what_protect_gives(tmp_path):
    rng, address, example = random.Random(6), own_address(0), os.environ["RDMA_PROTECT"]
    plain, key, stored = (tmp_path / name for name in ("plain", "key", "stored"))
    plain.write_bytes(rng.randbytes(2001 * 512))
    key.write_bytes(rng.randbytes(64))
    with started("--addr", address, example, "serve", address, stored) as server:
        await_listener(server, 18515, address)
        assert run(example, "write", address, plain, key)[0] == 0
        finish(server)
    wanted = subprocess.run([os.environ["TESTSIG"], "protect", "--raw", "--key-file", key, plain,
                             "-"],
                            stdout=subprocess.PIPE, check=True).stdout
    assert len(wanted) == 2001 * 520 and stored.read_bytes() == wanted


def test_launchers_started_at_once_get_loopback_addresses_of_their_own():
    with contextlib.ExitStack() as stack:
        program = HOLDER + "context = hold(); sys.stdin.read()"
        holders = [stack.enter_context(started(sys.executable, "-c", program)) for _ in range(4)]
        gids = {holder.stdout.readline() for holder in holders}
    assert len(gids) == 4 and all(gid.startswith("0000:" * 5 + "ffff:7f") for gid in gids)


def test_a_child_gets_an_address_of_its_own():
    program = HOLDER + "context = hold(); os.wait() if os.fork() else (hold(), os._exit(0))"
    status, output = run(sys.executable, "-c", program)
    parent, child = output.split()
    assert status == 0 and parent != child


def test_a_child_does_not_keep_its_parents_address():
    program = HOLDER + """
context, (born, birth), (end, alive) = hold(), os.pipe(), os.pipe()
if not os.fork():
    os.close(birth), os.close(alive), os.read(end, 1), os._exit(0)
os.close(birth), os.read(born, 1)
context.close()
hold()"""
    status, output = run("--addr", own_address(0), sys.executable, "-c", program)
    before, after = output.split()
    assert status == 0 and before == after


@pytest.mark.parametrize("address, complaint", [
    ("", "in numbers"), ("localhost", "in numbers"), ("127.0.0.256", "in numbers"),
    ("0.0.0.0", "one address"), ("::", "one address"), ("224.0.0.1", "one address"),
    ("fe80::1", "link-local"), ("198.51.100.1", "no such address")])
def test_a_bad_address_is_refused(address, complaint):
    status, output = run("--addr", address, "true")
    assert status == 2 and f"--addr {address}: " in output and complaint in output


def test_a_taken_address_is_refused():
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind((own_address(0), PORT))
        status, output = run("--addr", own_address(0), "true")
    assert status == 2 and "4791 is taken" in output


def test_a_capture_that_cannot_be_written_is_refused(tmp_path):
    status, output = run("--capture", tmp_path / "missing/file", "true")
    assert status == 2 and "missing/file: No such file" in output
