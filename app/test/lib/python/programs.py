# SPDX-License-Identifier: BSD-3-Clause
"""Programs in processes of their own, each under its own softhca-run."""

import contextlib
import re
import socket
import subprocess
import tempfile
import time

from launcher import SOFTHCA_RUN, environment, run
from packets import own_address

# What a program says when it finds no listener, as its server is still starting.
TOO_EARLY = re.compile(
    r"REJECTED, error:? (8|-111)|UNREACHABLE, error: 1|blka 8|Connection refused")


@contextlib.contextmanager
def started(*arguments):
    process = subprocess.Popen([SOFTHCA_RUN, *map(str, arguments)], env=environment(), text=True,
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                               stderr=subprocess.STDOUT)
    with process:
        try:
            yield process
        finally:
            process.kill()


def finish(process, status=0):
    output = process.communicate(timeout=300)[0]
    print(output)
    assert process.returncode == status
    return output


@contextlib.contextmanager
def reserved_tcp_port():
    """The kernel gives it to nobody else, and a server with SO_REUSEADDR may listen on it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        yield holder.getsockname()[1]


def await_listener(server, port, address=""):
    """Without connecting, as these servers take one client."""
    local = f"{socket.inet_aton(address)[::-1].hex().upper() if address else ''}:{port:04X}"
    while True:
        for table in "tcp", "tcp6":
            with contextlib.suppress(FileNotFoundError), open(f"/proc/net/{table}") as lines:
                if any(row[1].endswith(local) and row[3] == "0A" for row in map(str.split, lines)):
                    return
        assert server.poll() is None, server.stdout.read()
        time.sleep(0.01)


def counters_in(output):
    line = next(line for line in output.splitlines() if " sent=" in line)
    return {name: int(count) for name, _, count in
            (word.partition("=") for word in line.split()) if count}


def run_pair(command, probe="(none)"):
    """Gives the client's output. softhca may refuse only the probe, which the program expects."""
    with reserved_tcp_port() as port, started(*command, "-p", port) as server:
        await_listener(server, port)
        with started("--counters", *command, "-p", port, "127.0.0.1") as client:
            output = finish(client)
        assert "refuses" not in (output + finish(server)).replace(f"refuses {probe}", "")
    return output


def has_passed(status, output):
    """After its last ping, rping frees the channel that its other thread reads, which may exit."""
    return status == 0 or ("rdma-ping-" in output and "rdma_get_cm_event: " in output)


def cm_pair(server, client, options=(), client_options=()):
    """Runs two librdmacm programs, and gives their outputs. {} is the server's address."""
    address = own_address(0)
    server, client = ([word.format(address) for word in words] for words in (server, client))
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen([SOFTHCA_RUN, *options, "--addr", address, *server],
                                   env=environment(), stdout=log, stderr=log)
        try:
            for _ in range(100):
                status, output = run(*options, *client_options, "timeout", "120", *client)
                if status == 0 or not TOO_EARLY.search(output):
                    break
                time.sleep(0.1)
            assert has_passed(status, output)
            process.wait(timeout=120)
        finally:
            process.terminate()
        log.seek(0)
        served = log.read()
    print(served[-3000:])
    assert has_passed(process.returncode, served)
    return served, output
