# SPDX-License-Identifier: BSD-3-Clause
"""A call that softhca refuses gets one line that says why, and the calls before it get none."""

import sys

import pytest

from launcher import run


@pytest.mark.parametrize("call,words", [
    ("context.query_port(2)", "ibv_query_port on port 2: its only port is 1"),
    ("context.query_gid_ex(1, 99)", "GID index 99"),
    ("MR(pd, 8, 2)", "need IBV_ACCESS_LOCAL_WRITE"),
    ("qp.modify(QPAttr(qp_state=3), 1)", "from RESET to RTS"),
    ("qp.modify(QPAttr(qp_state=1), 1)", "add the bits 0x38,"),
    ("qp.modify(QPAttr(qp_state=1, port_num=3), 0x39)", "port_num 3: give only 1"),
    ("one = CMID(CMEventChannel()); one.listen(); one.listen()", "which listens: it must be new"),
])
def test_a_refused_call_says_why(call, words):
    pytest.importorskip("pyverbs", reason="missing package: python3-pyverbs")
    script = ("from pyverbs import cq, device, pd\n"
              "from pyverbs.cmid import CMEventChannel, CMID\n"
              "from pyverbs.mr import MR; from pyverbs.qp import QP, QPAttr, QPInitAttr\n"
              "context = device.Context(name='mlx5_0'); pd = pd.PD(context)\n"
              "cq = cq.CQ(context, 4); qp = QP(pd, QPInitAttr(qp_type=2, scq=cq, rcq=cq))\n")
    status, output = run(sys.executable, "-c", script + call)
    refusals = [line for line in output.splitlines() if line.startswith("softhca")]
    assert status != 0 and len(refusals) == 1 and words in refusals[0]
