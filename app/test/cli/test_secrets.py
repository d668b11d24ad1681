# SPDX-License-Identifier: BSD-3-Clause
"""Who can read the outputs, which files may be outputs, and core dumps."""

import gzip
import os
import resource
import signal
import stat
import struct
import subprocess
from pathlib import Path

import pytest

from testsig import PROGRAM, TIMEOUT, command, read, refused, run, write

SOFTHCA_RUN = os.path.abspath(os.environ["SOFTHCA_RUN"])
ACL = "system.posix_acl_access"
WRAPPED = "keys=wrapped,kek_file=kek,credential_file=credential,wcs_file=wcs"


def mode(name):
    return stat.S_IMODE(os.stat(name).st_mode)


def set_acl(name, attribute, reader):
    """Owner rw, that user r, group r, mask r, others nothing."""
    entries = [(1, 6, -1), (2, 4, reader), (4, 4, -1), (16, 4, -1), (32, 0, -1)]
    try:
        os.setxattr(name, attribute, struct.pack("<I", 2) +
                    b"".join(struct.pack("<HHi", *entry) for entry in entries))
    except OSError as error:
        pytest.skip(f"this file system takes no access control list: {error}")


@pytest.mark.parametrize("old_mode", [None, 0o666])
@pytest.mark.parametrize("source_mode, expected", [(0o600, 0o600), (0o640, 0o640), (0o604, 0o600)])
@pytest.mark.parametrize("line", ["protect plain", "recover signed", "compress plain",
                                  "decompress plain.gz", "protect --pi-file out2 plain"])
def test_output_is_no_more_readable_than_the_input(line, source_mode, expected, old_mode):
    run("protect plain signed")
    write("plain.gz", gzip.compress(read("plain")))
    os.chmod(line.split()[-1], source_mode)
    if old_mode is not None:
        write("out", b"old")
        os.chmod("out", old_mode)
    run(line + " out", umask=0o022)
    for name in Path().glob("out*"):
        assert mode(name) & 0o644 == expected and mode(name) & 0o007 == 0


def test_plaintext_is_no_more_readable_than_its_key():
    run("protect --key-file key plain sealed")
    os.chmod("sealed", 0o644)
    os.chmod("key", 0o600)
    run("recover --key-file key sealed out", umask=0o022)
    assert mode("out") == 0o600


def test_data_from_a_pipe_is_private():
    run("protect - out", input=read("plain"), umask=0o022)
    assert mode("out") == 0o600


def test_file_that_the_shell_made_is_narrowed():
    os.chmod("plain", 0o600)
    with open("out", "w") as stdout:
        os.chmod("out", 0o644)
        run("compress plain -", stdout=stdout)
    assert mode("out") == 0o600


@pytest.mark.parametrize("line, expected", [("decode dump", 0o600), ("decode --json", 0o600),
                                            ("decode --hide-secrets dump", 0o644)])
def test_listing_of_a_private_dump_is_private(line, expected):
    write("dump", b"0000010a 00123402 00000008 00000000 80000002 68690000 00000000 00000000")
    os.chmod("dump", 0o600)
    with open("dump") as stdin, open("out", "w") as stdout:
        os.chmod("out", 0o644)
        run(line, stdin=stdin, stdout=stdout)
    assert mode("out") == expected


def test_another_group_gains_nothing():
    if os.geteuid() != 0:
        pytest.skip("only root can give a file to any group")
    os.chown("plain", 0, 5678)
    os.chmod("plain", 0o640)
    run("protect plain out", umask=0o022)
    assert mode("out") == 0o600


def test_default_list_of_the_folder_gains_nothing():
    os.chmod("plain", 0o640)
    os.mkdir("shared")
    set_acl("shared", "system.posix_acl_default", 1234)
    run("protect plain shared/out")
    assert mode("shared/out") == 0o600


def test_list_of_the_old_output_gains_nothing():
    os.chmod("plain", 0o640)
    write("out", b"old")
    set_acl("out", ACL, 1234)
    run("protect plain out")
    assert mode("out") == 0o600


def test_capture_is_private_even_if_it_existed():
    write("capture", b"old")
    os.chmod("capture", 0o644)
    subprocess.run([SOFTHCA_RUN, "--capture", "capture", "true"], check=True, timeout=TIMEOUT)
    assert mode("capture") == 0o600


@pytest.mark.parametrize("program", [["cat", "key"], ["true", "--key-file=key"]])
def test_capture_may_not_be_an_input_of_the_program(program):
    key = read("key")
    result = subprocess.run([SOFTHCA_RUN, "--capture", "key", *program], capture_output=True,
                            timeout=TIMEOUT)
    assert result.returncode != 0 and b"same file" in result.stderr
    assert read("key") == key


@pytest.mark.parametrize("name", ["kek", "credential", "wcs"])
@pytest.mark.parametrize("line", [
    f"protect --devargs {WRAPPED} plain {{}}",
    f"protect --devargs {WRAPPED} --pi-file {{}} plain out",
    f"compress --devargs {WRAPPED} plain {{}}",
    f"--no-huge --vdev crypto_mlx5sig,{WRAPPED} -- protect plain {{}}",
    f"--no-huge --vdev=crypto_mlx5sig,{WRAPPED} -- protect plain {{}}"])
def test_file_of_a_device_argument_may_not_be_an_output(line, name):
    for each, size in [("kek", 16), ("credential", 40), ("wcs", 48)]:
        write(each, bytes(range(size)))
    os.link(name, "alias")
    for output in [name, "alias"]:
        refused(line.format(output), "same file", name)


def test_standard_output_may_not_be_a_file_of_a_device_argument():
    write("kek", bytes(range(16)))
    with open("kek", "a") as stdout:
        refused("doctor --devargs keys=wrapped,kek_file=kek", "same file", stdout=stdout)


def dumps_core(arguments, number):
    def allow_cores():
        limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
        resource.setrlimit(resource.RLIMIT_CORE, (limit, limit))
        signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          preexec_fn=allow_cores) as process:
        # This returns only once the program is at work.
        process.stdin.write(bytes(1 << 20))
        process.stdin.flush()
        process.send_signal(number)
        return os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT).si_code == os.CLD_DUMPED


@pytest.mark.parametrize("number", [signal.SIGQUIT, signal.SIGXCPU])
@pytest.mark.parametrize("line", ["protect --key-file key - out", "compress - out"])
def test_no_core_is_dumped(line, number):
    if not dumps_core(["cat"], number):
        pytest.skip("this machine dumps no cores")
    assert not dumps_core(command(line), number)
    assert not dumps_core([SOFTHCA_RUN, PROGRAM, *line.split()], number)
