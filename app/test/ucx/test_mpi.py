# SPDX-License-Identifier: BSD-3-Clause
"""Two ranks of Open MPI over UCX, each with an adapter of its own."""

import os
import re

import pytest

from launcher import need, run

# Each rank sends at least half of the largest array, of 1 MiB, in packets of 4 KiB.
LEAST_PACKETS = 128
SETTINGS = {
    # Debian turns UCX off, and on one machine UCX would choose shared memory.
    "OMPI_MCA_pml": "ucx", "UCX_TLS": "ib",
    "OMPI_MCA_btl": "self",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
}


def test_allreduce(tmp_path):
    need("mpirun", "openmpi-bin")
    need("ucx_info", "ucx-utils")
    if "ALLREDUCE" not in os.environ:
        pytest.skip("missing package: libopenmpi-dev")
    status, output = run("--counters", "mpirun", "--host", "localhost:2", "--bind-to", "none",
                         "--mca", "plm", "isolated", "-n", "2", os.environ["ALLREDUCE"],
                         TMPDIR=tmp_path, **SETTINGS)
    assert status == 0 and "refuses" not in output
    assert "rank 0 of 2: 0 wrong" in output and "rank 1 of 2: 0 wrong" in output
    sent = re.findall(r" sent=(\d+)", output)  # The ranks' lines may run into each other.
    assert sum(int(count) >= LEAST_PACKETS for count in sent) == 2
