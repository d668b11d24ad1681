# SPDX-License-Identifier: BSD-3-Clause
"""Exit status 0 means that all was done, whatever goes wrong around the program."""

import gzip
import os
import resource
import shlex
import subprocess

import pytest

from testsig import PROGRAM, TIMEOUT, command, read, refused, run, write, write_random

LARGE = 8 << 20


@pytest.mark.parametrize("change", [-LARGE // 4, 512])
@pytest.mark.parametrize("line", ["protect big", "protect --raw big", "compress big",
                                  "recover big.sig", "decompress big.gz"])
def test_input_that_changes_size_is_an_error(line, change):
    write("big.gz", gzip.compress(write_random("big", LARGE), 1))
    run("protect big big.sig")
    name = line.split()[-1]
    with subprocess.Popen(command(line + " -"), stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        # The pipe now holds the program back.
        process.stdout.read(1)
        os.truncate(name, os.path.getsize(name) + change)
        _, messages = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 2 and b"changed size" in messages


@pytest.mark.parametrize("line, text", [
    ("decode text", b"0000010a 00123402 00000008 00000000 80000002 68690000 00000000 00000000\n"),
    ("shell --cmdline-file text", b"help".ljust(63) + b"\n")], ids=["decode", "shell"])
def test_text_that_is_cut_while_it_is_read_is_an_error(line, text):
    write("text", text * 2000)
    with subprocess.Popen(command(line), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        process.stdout.read(10000)
        os.truncate("text", len(text) * 1000)
        _, messages = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 2 and b"changed size" in messages


@pytest.mark.parametrize("line", ["protect --raw --key-file key plain out", "compress plain out"])
def test_any_limit_on_descriptors_gives_the_output_or_a_message(line):
    run(line)
    expected = read("out")
    statuses = set()
    for limit in range(5, 32):
        write("out", b"old")
        result = run(line, None, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE,
                                                                       (limit, limit)))
        assert (result.returncode, read("out")) in [(0, expected), (2, b"old")], result.stderr
        assert result.returncode == 0 or result.stderr.startswith(b"dpdk-testsig: ")
        statuses.add(result.returncode)
    assert statuses == {0, 2}


@pytest.mark.parametrize("line, word", [
    ("protect --devargs bench_sig=crc32c plain out", "bench_sig"),
    ("protect --sig none --key-file key --devargs bench_sig=t10dif plain out", "bench_sig"),
    ("protect --sig none --key-file key --devargs data_unit=4096 plain out", "data_unit"),
    ("protect --sig none --key-file key --devargs data_unit=0 plain out", "data_unit"),
    ("--no-huge --vdev crypto_mlx5sig,data_unit=4096 -- protect --key-file key plain out",
     "data_unit"),
    ("bench --devargs data_unit=4096", "data_unit")])
def test_device_argument_that_contradicts_an_option(line, word):
    refused(line, word, "contradicts")


@pytest.mark.parametrize("options", ["--encrypt-sig --devargs data_unit=520",
                                     "--block 4096 --devargs data_unit=4096"])
def test_data_unit_that_leaves_no_room_for_the_key_check(options):
    refused(f"protect --key-file key {options} plain out", "data_unit", "key check", "leave it out")
    run(f"protect --raw --key-file key {options} plain out")


def test_device_argument_that_agrees_with_the_options():
    run("protect --key-file key --devargs data_unit=512,bench_sig=none plain sealed")
    run("recover --key-file key sealed out")
    assert read("out") == read("plain")


def test_bind_mounted_output_is_refused_before_the_work_and_the_advice_works():
    write("real", b"old")
    write("out", b"")

    def mounted(line):
        return subprocess.run(["unshare", "-rm", "sh", "-c", f"mount --bind real out && {line}"],
                              capture_output=True, timeout=TIMEOUT)

    if mounted("true").returncode != 0:
        pytest.skip("this machine allows no mount namespace")
    # An input that never ends, if it were read.
    result = mounted(f"{shlex.quote(PROGRAM)} protect /dev/zero out")
    assert result.returncode == 2 and b"mount point" in result.stderr
    assert read("real") == b"old"
    assert mounted(f"{shlex.quote(PROGRAM)} protect plain - > out").returncode == 0
    assert run("recover real -").stdout == read("plain")
