# SPDX-License-Identifier: BSD-3-Clause
"""Run dpdk-testsig as a user does. TESTSIG names the program."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAM = os.path.abspath(os.environ["TESTSIG"])
TIMEOUT = 120
# More than the program takes in at once, and not a multiple of that.
MANY_BLOCKS = 1100


def command(line):
    return [PROGRAM, *(line.split() if isinstance(line, str) else line)]


def option_words(options):
    return " ".join(f"--{name.replace('_', '-')} {'' if value is True else value}"
                    for name, value in options.items())


def run(line, status=0, **options):
    options.setdefault("stdout", subprocess.PIPE)
    result = subprocess.run(command(line), stderr=subprocess.PIPE, timeout=TIMEOUT, **options)
    assert status is None or result.returncode == status, result.stderr
    assert status != 0 or b"EAL" not in result.stderr or " -- " in line
    return result


def run_json(line, status=0, **options):
    return json.loads(run(line + " --json", status, **options).stdout)


def peak_kib(line, status=0):
    """The peak resident memory of a run."""
    if shutil.which("time") is None:
        pytest.skip("missing package: time")
    # Either would look like growth: ASan holds on to freed memory, and meson's MALLOC_PERTURB_
    # touches buffers that are otherwise left unused.
    options = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
    result = subprocess.run(["time", "-qf%M", "-opeak", *command(line)], timeout=TIMEOUT,
                            env=os.environ | dict(ASAN_OPTIONS=options, MALLOC_PERTURB_="0"),
                            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    assert result.returncode == status
    return int(read("peak"))


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().iterdir()}


def refused(line, *words, status=2, **options):
    """That exit status and one line with the words, and nothing in the folder has changed."""
    before = snapshot()
    result = run(line, status, **options)
    (message,) = result.stderr.decode().splitlines()
    assert message.startswith("dpdk-testsig: ")
    for word in words:
        assert word in message
    assert snapshot() == before
    return result


def read(name):
    return Path(name).read_bytes()


def write(name, data):
    Path(name).write_bytes(data)
    return data


def write_random(name, length):
    return write(name, random.Random(length).randbytes(length))


def flip(name, *offsets):
    data = bytearray(read(name))
    for offset in offsets:
        data[offset] ^= 1
    write(name, data)
