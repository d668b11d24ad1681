# SPDX-License-Identifier: BSD-3-Clause
"""fio's rdma engine between two adapters. It can compare the data of sends only."""

import json
import subprocess

import pytest

from launcher import SOFTHCA_RUN, environment, need, run
from packets import own_address

BLOCK, BLOCKS = 8192, 32
PATTERN = "0x0123456789abcd"
# Jobs that are processes would outlive a fio that is killed.
JOB = ["fio", "--thread", "--name=job", "--ioengine=rdma", "--port=7471", f"--bs={BLOCK}",
       f"--size={BLOCK * BLOCKS}", "--output-format=json"]


def job_in(output):
    job = json.JSONDecoder().raw_decode(output, output.index("{"))[0]["jobs"][0]
    assert job["error"] == 0
    return job


@pytest.mark.parametrize("verb", ["write", "read", "send"])
def test_fio_moves_every_block(verb):
    need("fio", "fio")
    address = own_address(0)
    checks = ["--verify=pattern", f"--verify_pattern={PATTERN}"] if verb == "send" else []
    # fio does not retry a send that finds no receive, so the server posts one for each block.
    command = [SOFTHCA_RUN, "--addr", address, "timeout", "-s", "KILL", "120", *JOB, "--rw=read",
               f"--iodepth={BLOCKS}", *checks]
    with subprocess.Popen(command, env=environment(), text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as server:
        assert any("waiting for connection" in line for line in server.stdout)
        status, output = run("timeout", "-s", "KILL", "120", *JOB, "--rw=write", "--iodepth=4",
                             f"--hostname={address}", f"--verb={verb}",
                             f"--buffer_pattern={PATTERN}")
        served = server.stdout.read()
    print(served)
    assert status == server.returncode == 0
    # The client's job counts as writing, whatever its verb.
    assert job_in(output)["write"]["io_bytes"] == BLOCK * BLOCKS
    assert job_in(served)["read"]["io_bytes"] == (BLOCK * BLOCKS if verb == "send" else 0)
