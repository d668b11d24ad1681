# SPDX-License-Identifier: BSD-3-Clause
"""dpdk-testsig shell on a real terminal: a tmux server of the test's own."""

import re
import shlex
import shutil
import subprocess
import time

import pytest
from shell_output import final_counts
from testsig import PROGRAM, TIMEOUT, read

PROMPT = r"testsig>\s*\Z"


def tmux(*args):
    return subprocess.run(["tmux", "-S", "socket", "-f", "/dev/null", *args], check=True,
                          capture_output=True, text=True, timeout=TIMEOUT).stdout


def press(*keys, until):
    """Gives the screen and what has scrolled off it, once that matches."""
    tmux("send-keys", *keys)
    deadline = time.monotonic() + TIMEOUT
    while not re.search(until, screen := tmux("capture-pane", "-pJ", "-S-"), re.DOTALL):
        assert time.monotonic() < deadline, screen
        time.sleep(0.02)
    return screen


@pytest.fixture(autouse=True)
def terminal(folder):
    if shutil.which("tmux") is None:
        pytest.skip("missing package: tmux")
    script = (f"trap : INT; stty -g >before; {shlex.quote(PROGRAM)} shell; status=$?; "
              "stty -g >after; echo exit $status; read line")
    tmux("new-session", "-d", "-x100", "-y50", "sh", "-c", script)
    try:
        press(until=PROMPT)
        yield
    finally:
        tmux("kill-server")


def test_an_injected_bit_is_named_and_the_counts_add_up():
    press("start", "Enter", until="Started round-trip.*" + PROMPT)
    screen = press("inj", "Tab", "d", "Tab", "3", "Enter", until="Recovered.*" + PROMPT)
    assert "testsig> inject data 3" in screen and "block 3: bad guard" in screen
    press("Up", "Enter", until="Recovered.*Recovered.*" + PROMPT)
    ops, errors = final_counts(press("stop", "Enter", until="recoveries.*" + PROMPT))
    assert ops["ok"] > 0 and errors == {"guard": 2}
    press("quit", "Enter", until="exit 0")
    assert read("after") == read("before")


def test_ctrl_c_drops_a_line_or_a_wait_and_ctrl_d_leaves():
    press("quit", "C-c", until="quit.*" + PROMPT)
    press("frobnicate", "Enter", until="unknown command 'frobnicate'.*" + PROMPT)
    press("start 999999999999", "Enter", until="Started.*" + PROMPT)
    press("wait", "Enter", until="Ctrl-C")
    press("C-c", until="Ctrl-C.*" + PROMPT)
    press("show stats", "Enter", until=r"\(running\).*" + PROMPT)
    screen = press("C-d", until="exit 0")
    assert "(stopped)" in screen and final_counts(screen)[0]["failed"] == 0
    assert read("after") == read("before")
