# SPDX-License-Identifier: BSD-3-Clause
"""How the program starts, and what it takes from the machine."""

import os
import pty
import re
import subprocess
import time

import pytest

from expected import protected
from testsig import MANY_BLOCKS, TIMEOUT, command, peak_kib, read, refused, run, snapshot

EAL = "--no-huge -m 128 --no-pci --no-shconf --no-telemetry"


def test_help_and_version():
    text = run("--help").stdout.decode()
    for word in ("protect --raw recover verify compress decompress bench --level "
                 "--key-file --block --sig --seed --lba --app-tag "
                 "--tweak-step --encrypt-sig --raw --pi-file --pad --keep-going --devargs --json "
                 "--metadata --pi-first --pi-type --ref-tag --allow-unwritten "
                 "--op-size --working-set --cipher --direction").split():
        assert f"\n  {word} " in text
    assert max(map(len, text.splitlines())) <= 80
    assert b"--op-size" not in run("protect --raw -h").stdout
    assert b"--keep-going" in run("decompress -h").stdout
    assert re.fullmatch(rb"dpdk-testsig [\d.]+ \(DPDK .*\)\n", run("--version").stdout)


def test_run_is_quiet_and_leaves_only_its_output():
    before = set(snapshot())
    here = dict.fromkeys(["RUNTIME_DIRECTORY", "XDG_RUNTIME_DIR", "TMPDIR", "HOME"], os.getcwd())
    result = run("protect --raw --key-file key plain out", env=os.environ | here)
    assert result.stderr == b"" and len(result.stdout.splitlines()) == 1
    assert [path.name for path in set(snapshot()) - before] == ["out"]


@pytest.mark.parametrize("pick", [min, max])
def test_one_cpu_is_enough_even_for_an_adapter_thread(pick):
    cpu = pick(os.sched_getaffinity(0))
    run("protect --raw --devargs exec=thread plain out",
        preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
    assert read("out") == protected(read("plain"))


def test_many_runs_at_once():
    processes = [subprocess.Popen(command(f"protect --raw plain out{i}")) for i in range(8)]
    assert [process.wait(TIMEOUT) for process in processes] == [0] * 8
    assert {read(f"out{i}") for i in range(8)} == {protected(read("plain"))}


@pytest.mark.parametrize("vdev", ["", "--vdev crypto_mlx5sig,model=bf2"])
def test_own_eal_options(vdev):
    run(f"{EAL} {vdev} -- protect --raw plain out")
    assert read("out") == protected(read("plain"))


@pytest.mark.parametrize("line,words", [
    ("--vdev crypto_mlx5sig,model=bf9 -- protect plain out", b"bf9"),
    ("--vdev crypto_mlx5sig -- protect --devargs model=bf2 plain out", b"--vdev"),
    ("stray -- protect plain out", b"'stray'"),
])
def test_mistake_in_own_eal_options_is_the_last_line(line, words):
    assert words in run(f"{EAL} {line}", 2).stderr.splitlines()[-1]
    assert not os.path.exists("out")


def test_adapter_that_fails_to_start_gets_one_line():
    refused("protect --raw --devargs fail_command=3 plain out", "cannot")


def test_progress_shows_on_a_terminal():
    ours, theirs = pty.openpty()
    with subprocess.Popen(command("protect --raw - out"), stdin=subprocess.PIPE,
                          stderr=theirs) as process:
        for _ in range(2):
            process.stdin.write(bytes(2 * MANY_BLOCKS * 512))
            time.sleep(0.3)
    os.close(theirs)
    assert process.returncode == 0
    assert re.search(rb"\r\d+ MiB", os.read(ours, 4096))
    os.close(ours)


def peak_for_zeros(line, status, blocks):
    with open("zeros", "wb") as file:
        file.truncate(blocks * (512 if "protect" in line else 520))
    return peak_kib(line, status)


@pytest.mark.parametrize("line,status,blocks", [
    ("protect --key-file key zeros /dev/null", 0, 1 << 20),
    ("verify --raw --keep-going --app-tag 1 --json zeros", 1, 1 << 18),
    ("recover --raw --keep-going --app-tag 1 zeros /dev/null", 1, 1 << 18),
])
def test_memory_does_not_grow_with_the_file(line, status, blocks):
    small, large = (peak_for_zeros(line, status, count) for count in (blocks // 100, blocks))
    assert large < small + 4 * 1024
    assert large < 256 * 1024
