# SPDX-License-Identifier: BSD-3-Clause
"""softhca-run itself: what the program finds, and that its end and its signals pass through."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from launcher import SOFTHCA_RUN, environment, need, run

# Says its process id when it is ready for signals.
WAITER = """
import os, signal, sys
for number in signal.SIGINT, signal.SIGHUP:
    signal.signal(number, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print(os.getpid(), flush=True)
signal.sigtimedwait([signal.SIGUSR1], 300)
sys.exit(42)
"""


@pytest.fixture
def scratch():
    """A TMPDIR, which must be empty again in the end."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)
        assert os.listdir(folder) == []


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def start_waiter(scratch):
    launcher = subprocess.Popen([SOFTHCA_RUN, sys.executable, "-c", WAITER], process_group=0,
                                env=environment(TMPDIR=scratch), stdout=subprocess.PIPE)
    with launcher.stdout:
        program = int(launcher.stdout.readline())
    assert len(os.listdir(scratch)) == 1
    return launcher, program


@pytest.mark.parametrize("model,part", [("soft", 0xa2d6), ("cx6dx", 0x101d), ("bf2", 0xa2d6)])
def test_ibv_devinfo_describes_the_model(scratch, model, part):
    need("ibv_devinfo", "ibverbs-utils")
    status, output = run("--devargs", f"model={model}", "ibv_devinfo", "-v", TMPDIR=scratch)
    found = dict(re.findall(r"^\s*([^:\n]+):\s+(.*)$", output, re.MULTILINE))
    assert status == 0
    assert found["hca_id"] == "mlx5_0" and int(found["vendor_part_id"]) == part
    assert found["state"] == "PORT_ACTIVE (4)" and found["link_layer"] == "Ethernet"
    assert found["GID[  0]"].endswith("RoCE v2")


def test_a_denied_device_is_listed_but_does_not_open():
    need("ibv_devinfo", "ibverbs-utils")
    status, output = run("--deny", "permission", "sh", "-c", "ibv_devices && ibv_devinfo")
    assert status != 0 and "mlx5_0" in output and "Failed to open device" in output


def test_the_trace_shows_commands():
    need("ibv_devinfo", "ibverbs-utils")
    status, output = run("--devargs", "trace=1", "ibv_devinfo")
    assert status == 0 and "ALLOC_UAR" in output


@pytest.mark.parametrize("status", [0, 1, 77, 255])
def test_the_exit_status_passes_through(scratch, status):
    assert run("sh", "-c", f"exit {status}", TMPDIR=scratch) == (status, "")


def test_the_programs_own_options_and_files_are_left_alone(tmp_path):
    script = 'umask 027; printf "%s|" "$@" > made; cat made; stat -c %a made'
    assert run("sh", "-c", script, "sh", "--help", "a b", "", cwd=tmp_path) == (
        0, "--help|a b||640\n")


def test_it_runs_inside_itself_and_from_an_awkward_tmpdir(tmp_path):
    need("ibv_devinfo", "ibverbs-utils")
    awkward = tmp_path / "a b:c"
    awkward.mkdir()
    status, output = run(SOFTHCA_RUN, "--devargs", "model=cx6dx", "ibv_devinfo", TMPDIR=awkward)
    assert status == 0 and str(0x101d) in output and "ld.so" not in output


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_the_program_and_then_us(scratch, number):
    launcher, program = start_waiter(scratch)
    launcher.send_signal(number)
    assert launcher.wait(60) == -number and state_of(program) == "Z"


def test_a_program_that_handles_a_signal_decides_the_end(scratch):
    launcher, _ = start_waiter(scratch)
    launcher.send_signal(signal.SIGUSR1)
    assert launcher.wait(60) == 42


def test_stopping_and_going_on(scratch):
    launcher, program = start_waiter(scratch)
    launcher.send_signal(signal.SIGTSTP)
    eventually(lambda: state_of(program) == state_of(launcher.pid) == "T")
    launcher.send_signal(signal.SIGCONT)
    launcher.send_signal(signal.SIGUSR1)
    assert launcher.wait(60) == 42


@pytest.mark.parametrize("victim", ["program", "launcher", "job"])
def test_sigkill_leaves_nothing_behind(scratch, victim):
    launcher, program = start_waiter(scratch)
    os.kill({"program": program, "launcher": launcher.pid, "job": -launcher.pid}[victim],
            signal.SIGKILL)
    assert launcher.wait(60) == -signal.SIGKILL
    eventually(lambda: state_of(program) == "Z" and not os.listdir(scratch))


@pytest.mark.parametrize("leave", ["os.fork() and os._exit(0)", "ctypes.CDLL(None).daemon(0, 0)"])
def test_a_daemon_keeps_the_device_until_it_ends(scratch, tmp_path, leave):
    need("ibv_devinfo", "ibverbs-utils")
    go, seen = tmp_path / "go", tmp_path / "seen"
    script = (f"import ctypes, os; {leave}; os.closerange(0, 1024)\n"
              "os.execlp('setsid', 'setsid', '-f', 'timeout', '100', 'sh', '-c',\n"
              f"          'until [ -e {go} ]; do sleep 0.1; done; ibv_devinfo >{seen}')")
    assert run(sys.executable, "-c", script, TMPDIR=scratch) == (0, "")
    go.touch()
    eventually(lambda: not os.listdir(scratch))
    assert "PORT_ACTIVE" in seen.read_text()


def test_a_program_may_exit_with_objects_alive(scratch):
    pytest.importorskip("pyverbs", reason="missing package: python3-pyverbs")
    script = ("import ctypes; from pyverbs import cq, device, pd, qp\n"
              "context = device.Context(name='mlx5_0'); queue = cq.CQ(context, 4)\n"
              "pair = qp.QP(pd.PD(context), qp.QPInitAttr(scq=queue, rcq=queue))\n"
              "ctypes.CDLL(None).exit(7)")
    assert run(sys.executable, "-c", script, TMPDIR=scratch) == (7, "")


@pytest.mark.parametrize("options,words", [
    (["--devargs", "model=cx9"], "model=cx9: give one of soft|"),
    (["--devargs", "colour=red"], "colour=red: it is unknown"),
    (["--devargs", "exec=inline"], "exec=inline"),
    (["--devargs", "keys=wrapped,kek_file=absent"], "kek_file=absent: cannot open"),
    (["--devargs", "model=bf2", "--devargs", "trace=1"], "give --devargs once"),
    (["--deny", "all"], "--deny all: give permission or devx"),
    (["--frobnicate"], "softhca-run --help"),
])
def test_a_bad_option_is_refused_before_the_program_starts(scratch, options, words):
    status, output = run(*options, "touch", "ran", cwd=scratch, TMPDIR=scratch)
    assert status == 2 and words in output


@pytest.mark.parametrize("program,status,words", [
    ([], 2, "name a program"),
    (["./absent"], 127, "cannot run ./absent: No such file"),
    (["/"], 126, "cannot run /: Permission denied"),
])
def test_a_program_that_cannot_start(scratch, program, status, words):
    result = run(*program, cwd=scratch, TMPDIR=scratch)
    assert result[0] == status and words in result[1]


def test_the_help_names_every_device_argument():
    status, output = run("--help")
    known = re.findall(r"(\w+)=", run("--devargs", "unknown", "true")[1])
    assert status == 0 and max(map(len, output.splitlines())) <= 80
    assert {key for key in known if f" {key}=" not in output} == {"exec"}
