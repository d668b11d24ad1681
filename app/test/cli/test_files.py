# SPDX-License-Identifier: BSD-3-Clause
"""Pipes, links, permissions and signals."""

import os
import signal
import stat
import struct
import subprocess
import time

import pytest

from expected import protected
from testsig import MANY_BLOCKS, TIMEOUT, command, read, run, snapshot, write


@pytest.fixture
def signed():
    return protected(read("plain"))


def test_standard_streams_carry_only_data(signed):
    for name in ["-", "/dev/stdout"]:
        result = run(f"protect --raw - {name}", input=read("plain"))
        assert result.stdout == signed
        assert b"40 blocks" in result.stderr


@pytest.mark.parametrize("line", ["protect plain -", "compress plain /dev/stderr",
                                  "protect --pi-file - plain out"])
def test_messages_may_not_go_into_the_data(line):
    """As after 2>&1, which nohup does unasked."""
    result = subprocess.run(command(line), stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            timeout=TIMEOUT)
    (message,) = result.stdout.splitlines()
    assert result.returncode == 2 and b"standard error are the same file" in message


def test_redirected_output_is_appended_to(signed):
    write("out", b"old")
    with open("out", "a") as stdout:
        run("protect --raw plain /dev/stdout", stdout=stdout)
    assert read("out") == b"old" + signed


def test_redirected_input_is_read_from_where_it_stands(signed):
    write("headed", b"abc" + read("plain"))
    with open("headed", "rb", buffering=0) as stdin:
        stdin.seek(3)
        assert run("protect --raw - -", stdin=stdin).stdout == signed


def test_key_from_a_pipe():
    run("protect --raw --key-file - plain out", input=read("key"))
    assert read("out") == protected(read("plain"), read("key"))


@pytest.mark.parametrize("blocking", [True, False])
def test_input_that_trickles_in(signed, blocking):
    reader, writer = os.pipe()
    os.set_blocking(reader, blocking)
    with subprocess.Popen(command("protect --raw - out"), stdin=reader) as process:
        os.close(reader)
        with open(writer, "wb", buffering=0) as pipe:
            for at in range(0, 40 * 512, 333):
                pipe.write(read("plain")[at:at + 333])
                time.sleep(0.01)
        assert process.wait(TIMEOUT) == 0
    assert read("out") == signed


def test_fifo_and_device_are_written_not_replaced(signed):
    os.mkfifo("fifo")
    reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    run("protect --raw plain fifo")
    assert os.read(reader, 65536) == signed
    os.close(reader)
    assert stat.S_ISFIFO(os.stat("fifo").st_mode)
    run("protect --raw --json plain /dev/null", stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("exists", [True, False])
def test_symlink_keeps_pointing_at_the_output(signed, exists):
    os.mkdir("sub")
    os.symlink("target", "sub/link")
    os.symlink("sub/link", "out")
    if exists:
        write("sub/target", b"old")
    run("protect --raw plain out")
    assert os.path.islink("out") and os.path.islink("sub/link")
    assert read("sub/target") == signed


def test_other_hard_link_keeps_the_old_data(signed):
    write("out", b"old")
    os.link("out", "backup")
    run("protect --raw plain out")
    assert (read("out"), read("backup")) == (signed, b"old")


def test_old_output_keeps_its_owner_and_mode_and_a_new_one_follows_the_umask():
    write("out", b"old")
    os.chmod("out", 0o604)
    if os.geteuid() == 0:
        os.chown("out", 1234, 5678)
    old = os.stat("out")
    run("protect --pi-file pi plain out", umask=0o027)
    new = os.stat("out")
    assert (new.st_mode, new.st_uid, new.st_gid) == (old.st_mode, old.st_uid, old.st_gid)
    assert stat.S_IMODE(os.stat("pi").st_mode) == 0o640


def test_old_output_keeps_its_access_control_list():
    # Owner rw, user 1234 r, group nothing, mask r, others nothing.
    entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    write("out", b"old")
    try:
        os.setxattr("out", "system.posix_acl_access", acl)
    except OSError as error:
        pytest.skip(f"this file system takes no such list: {error}")
    run("protect --raw plain out")
    assert os.getxattr("out", "system.posix_acl_access") == acl


@pytest.mark.parametrize("name", [b"-dash", b"a b\n\xff", b"n" * 255], ids=len)
def test_unusual_output_name(signed, name):
    run(["protect", "--raw", "--", "plain", name])
    assert read(os.fsdecode(name)) == signed


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("line", ["protect --pi-file pi - out", "compress - out"])
def test_signal_leaves_the_old_files_and_nothing_else(line, number):
    if number == signal.SIGKILL:
        try:
            os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            pytest.skip("this file system has no files without a name")
    write("out", b"old")
    before = snapshot()
    with subprocess.Popen(command(line), stdin=subprocess.PIPE,
                          preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in
                                              (signal.SIGINT, signal.SIGHUP)]) as process:
        # This returns only once the program has taken most of it, and so has written output.
        process.stdin.write(bytes(8 * MANY_BLOCKS * 512))
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(TIMEOUT) == -number
    assert snapshot() == before
