# SPDX-License-Identifier: BSD-3-Clause
"""ucx_perftest between two processes, over each of UCX's transports and over UCP."""

import pytest

from launcher import need
from programs import counters_in, run_pair

ROUNDS = 10
MTU = 4096
# Without DevX, UCX learns that there is no DC by asking for such a QP.
DC_PROBE = "a QP of type 255"
# A test's options, and the least number of packets for one round of it.
DATAGRAMS = {"-t am_lat": 2, "-t am_bw -D zcopy -s 2000": 1}
# A put's receiver waits until it sees the round's number in its memory.
CONNECTED = {"-t am_bw -D zcopy -s 8000": 2, "-t put_lat": 2,
             "-t get -D zcopy -s 65536": 65536 // MTU, "-t fadd": 2}
UCP = {"-t tag_lat -I -E sleep": 2, "-t tag_bw -s 262144": 262144 // MTU, "-t ucp_put_lat": 2,
       "-t ucp_swap -s 4": 2}


@pytest.fixture(autouse=True, params=["devx", "no_devx"])
def has_devx(request, monkeypatch, tmp_path):
    """UCX takes DevX unless it is told not to, and its log says whether it did."""
    need("ucx_perftest", "ucx-utils")
    monkeypatch.setenv("UCX_LOG_LEVEL", "debug")
    monkeypatch.setenv("UCX_LOG_FILE", str(tmp_path / "%p.log"))
    if request.param == "no_devx":
        monkeypatch.setenv("UCX_IB_MLX5_DEVX", "no")
    return request.param == "devx"


def run_all(tests, options, has_devx, folder):
    """Each test opens the adapter anew, so each has its own line of counters."""
    batch = folder / "batch"
    batch.write_text("".join(f"test{number} {test}\n" for number, test in enumerate(tests)))
    output = run_pair(["ucx_perftest", "-b", batch, "-n", ROUNDS, "-w", 1, "-f", *options],
                      probe=DC_PROBE)
    logs = [log.read_text() for log in folder.glob("*.log")]
    assert [("opened DEVX md" in log) for log in logs] == [has_devx, has_devx]
    assert not [line for log in logs for line in log.splitlines() if " ERROR " in line]
    counted = [counters_in(line) for line in output.splitlines() if " received=" in line]
    assert len(counted) == len(tests)
    for counters, packets in zip(counted, tests.values()):
        assert counters["sent"] + counters["received"] >= ROUNDS * packets


@pytest.mark.parametrize("transport", ["rc_verbs", "ud_verbs", "rc_mlx5", "ud_mlx5"])
def test_transport(transport, has_devx, tmp_path):
    tests = CONNECTED if transport.startswith("rc") else DATAGRAMS
    run_all(tests, ["-d", "mlx5_0:1", "-x", transport], has_devx, tmp_path)


def test_ucp(has_devx, tmp_path, monkeypatch):
    monkeypatch.setenv("UCX_TLS", "ib")  # On one machine it would choose shared memory.
    run_all(UCP, [], has_devx, tmp_path)
