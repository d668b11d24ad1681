# SPDX-License-Identifier: BSD-3-Clause
"""The examples as the two ends of a transfer, and its files."""

import contextlib
import os
import random
import subprocess

from launcher import SOFTHCA_RUN, environment
from packets import own_address
from programs import await_listener

TCP_PORT = 18515
SERVER, CLIENT = own_address(0), own_address(1)


def command(kind, address):
    """A kind is rdma_protect, or how remote_blocks gets its adapter: inline, thread or devx."""
    launcher = [SOFTHCA_RUN, "--addr", address]
    if kind == "rdma_protect":
        return [*launcher, os.environ["RDMA_PROTECT"]]
    cpus = ",".join(map(str, os.sched_getaffinity(0)))
    program = [os.environ["REMOTE_BLOCKS"], "--lcores", f"0@({cpus})", "--no-huge", "-m", "128",
               "--no-pci", "--no-shconf", "--no-telemetry", "--vdev"]
    if kind == "devx":
        return [*launcher, *program, "crypto_mlx5sig,ibdev=mlx5_0", "--"]
    return [*program, f"crypto_mlx5sig,exec={kind}" + (f",addr={address}" if address else ""), "--"]


@contextlib.contextmanager
def started(kind, address, *arguments):
    with subprocess.Popen([*command(kind, address), *arguments], env=environment(), text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as process:
        try:
            yield process
        finally:
            process.kill()


class Transfer:
    def __init__(self, folder, blocks):
        self.plain, self.key, self.stored = (folder / name for name in ("plain", "key", "stored"))
        rng = random.Random(blocks)
        self.plain.write_bytes(rng.randbytes(blocks * 512))
        self.key.write_bytes(rng.randbytes(64))

    @contextlib.contextmanager
    def server(self, kind="inline", address=SERVER):
        with started(kind, address, "serve", address, self.stored) as process:
            await_listener(process, TCP_PORT, "" if ":" in address else address)
            yield process

    def client(self, kind="inline", server=SERVER, address=CLIENT):
        return started(kind, address, "write", server, self.plain, self.key)

    def is_intact(self):
        wanted = subprocess.run([os.environ["TESTSIG"], "protect", "--raw", "--key-file", self.key,
                                 self.plain, "-"], env=environment(), stdout=subprocess.PIPE,
                                check=True).stdout
        assert len(wanted) == self.plain.stat().st_size // 512 * 520
        return self.stored.read_bytes() == wanted
