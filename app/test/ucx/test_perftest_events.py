# SPDX-License-Identifier: BSD-3-Clause
"""perftest asleep on a completion channel. It arms before it polls, and wants no idle event."""

import pytest

from launcher import need
from programs import counters_in, run_pair

ROUNDS = 200


@pytest.mark.parametrize("program", ["ib_send_lat", "ib_read_lat", "ib_send_bw"])
def test_with_events(program):
    need(program, "perftest")
    output = run_pair([program, "-e", "-F", "-u", 20, "-n", ROUNDS])
    assert ("BW average" if program.endswith("bw") else "t_typical") in output
    assert counters_in(output)["sent"] >= ROUNDS
