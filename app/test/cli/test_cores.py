# SPDX-License-Identifier: BSD-3-Clause
"""The file commands use the cores that they are given, and their results do not depend on that."""

import gzip
import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from expected import protected
from gzip_files import CHUNK, EOF_MARKER, MANY_BYTES, MIB, bgzf_member, body, changed, noise, text
from testsig import TIMEOUT, command, flip, read, run, snapshot, write, write_random

CPUS = sorted(os.sched_getaffinity(0))
CHUNK_BLOCKS = 512
BLOCKS = 9 * CHUNK_BLOCKS + 77

any_cores = pytest.mark.parametrize("cores", [1, 3, 20])


def on(cores, line):
    """Lcores may share CPUs, so there can be more of them than this machine has."""
    return (f"--lcores (0-{cores - 1})@({','.join(map(str, CPUS))}) --no-huge -m 128 --no-pci "
            f"--no-shconf --no-telemetry --log-level lib.eal:error -- {line}")


def messages(result):
    return [line for line in result.stderr.decode().splitlines() if line.startswith("dpdk-testsig")]


def workers_of(process):
    names = [path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/comm")]
    return 1 + names.count("testsig-worker\n")


def all_asleep(process):
    return all(") S " in path.read_text()
               for path in Path(f"/proc/{process.pid}/task").glob("*/stat"))


@pytest.fixture
def plain():
    return write_random("plain", BLOCKS * 512)


@pytest.mark.parametrize("line, cpus, workers", [
    ("compress plain -", 1, 1),
    ("compress plain -", 2, 2),
    ("protect plain -", 1, 1),
    ("protect plain -", 2, 2),
    (on(1, "compress plain -"), len(CPUS), 1),
    (on(20, "compress plain -"), len(CPUS), 16),
    (on(20, "protect plain -"), len(CPUS), 4),
    (on(3, "protect --devargs max_nb_queue_pairs=2 plain -"), len(CPUS), 2),
])
def test_number_of_workers(plain, line, cpus, workers):
    if cpus > len(CPUS):
        pytest.skip("this machine has one CPU")
    with subprocess.Popen(command(line), stdout=subprocess.PIPE,
                          preexec_fn=lambda: os.sched_setaffinity(0, CPUS[:cpus])) as process:
        # The program is now at work, and waits for room in the pipe.
        process.stdout.read(4096)
        assert workers_of(process) == workers
        process.stdout.read()
    assert process.returncode == 0


@any_cores
def test_blocks_keep_their_order(plain, cores):
    run(on(cores, "protect --raw --key-file key plain signed"))
    assert read("signed") == protected(plain, read("key"))
    assert run(on(cores, "recover --raw --key-file key signed -")).stdout == plain
    run(on(cores, "protect --pi-file pi plain data"))
    signed = protected(plain)
    assert read("pi") == b"".join(signed[at:at + 8] for at in range(512, len(signed), 520))
    run(on(cores, "verify --pi-file pi data"))


@pytest.mark.parametrize("length", [8 * CHUNK_BLOCKS * 512, 20 * MIB + 1])
def test_protected_file_is_read_back_on_other_cores(length):
    data = write_random("plain", length)
    for writers, readers in [(1, 3), (3, 1)]:
        run(on(writers, "protect --key-file key plain sealed"))
        run(on(readers, "recover --key-file key sealed out"))
        assert read("out") == data


@any_cores
def test_late_bad_blocks_are_reported_in_order(plain, cores):
    bad = [5 * CHUNK_BLOCKS + 500, 6 * CHUNK_BLOCKS, 6 * CHUNK_BLOCKS + 1, 7 * CHUNK_BLOCKS + 3,
           BLOCKS - 1]
    write("signed", protected(plain))
    flip("signed", *(block * 520 for block in bad))
    result = run(on(cores, "recover --raw signed -"), 1)
    assert result.stdout == plain[:bad[0] * 512]
    (message,) = messages(result)
    assert f"block {bad[0]}: bad guard" in message
    report = json.loads(run(on(cores, "recover --raw --keep-going --json signed out"), 1).stdout)
    assert [error["block"] for error in report["errors"]] == bad
    assert (report["blocks"], len(read("out"))) == (BLOCKS, len(plain))


@any_cores
def test_damage_that_was_read_ahead_does_not_hide_a_bad_block(plain, cores):
    run("protect plain sealed")
    flip("sealed", 128 + (9 * CHUNK_BLOCKS - 1) * 520, -1)
    (message,) = messages(run(on(cores, "verify sealed"), 1))
    assert f"block {9 * CHUNK_BLOCKS - 1}: bad guard" in message


@any_cores
def test_damaged_end_holds_back_only_the_last_chunk(plain, cores):
    run("protect plain sealed")
    flip("sealed", -1)
    result = run(on(cores, "recover sealed -"), 1)
    assert result.stdout == plain[:9 * CHUNK_BLOCKS * 512]
    assert "trailer is damaged" in messages(result)[0]


@pytest.mark.parametrize("is_bad", [False, True])
def test_read_error_waits_for_its_turn(plain, is_bad):
    """IN grows while the first chunks wait for room in the pipe, so the next read fails."""
    write("signed", protected(plain))
    if is_bad:
        flip("signed", (2 * CHUNK_BLOCKS - 1) * 520)
    with subprocess.Popen(command(on(2, "recover --raw signed -")), stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, bufsize=0) as process:
        first = process.stdout.read(1)
        while process.poll() is None and not all_asleep(process):
            time.sleep(0.01)
        os.truncate("signed", (BLOCKS + 1) * 520)
        rest, errors = process.communicate(timeout=TIMEOUT)
    assert first + rest == plain[:(2 * CHUNK_BLOCKS - is_bad) * 512]
    assert (process.returncode, b"changed size" in errors) == ((1, False) if is_bad else (2, True))


def test_bad_block_ends_the_run_while_the_pipe_stays_open(plain):
    signed = changed(protected(plain[:CHUNK_BLOCKS * 512]), 0)
    with subprocess.Popen(command(on(3, "verify --raw -")), stdin=subprocess.PIPE) as process:
        process.stdin.write(signed)
        process.stdin.flush()
        assert process.wait(TIMEOUT) == 1


# Not level 1: there ISA-L hashes an address, which now and then changes one match.
@pytest.mark.parametrize("options", ["--level 2", "--level 6", "--devargs log-block-size=4"])
def test_compressed_bytes_are_the_same(options):
    data = write("plain", text(MANY_BYTES // 2) + noise(3 * CHUNK) + bytes(MANY_BYTES // 2))
    one, *others = (run(on(cores, f"compress {options} plain -")).stdout for cores in [1, 3, 20])
    assert gzip.decompress(one) == data
    assert others == [one, one]


@any_cores
def test_data_before_a_late_corrupt_member_is_written(cores):
    data = text(MANY_BYTES)
    members = [bgzf_member(body(data[at:at + CHUNK], level=1)) for at in range(0, len(data), CHUNK)]
    write("good.gz", b"".join(members) + EOF_MARKER)
    assert run(on(cores, "decompress good.gz -")).stdout == data
    members[50] = changed(members[50], -8)
    members[52] = changed(members[52], 18, 6)
    write("bad.gz", b"".join(members) + EOF_MARKER)
    result = run(on(cores, "decompress bad.gz -"), 1)
    assert result.stdout == data[:50 * CHUNK]
    (message,) = messages(result)
    assert f"at byte {sum(map(len, members[:50]))}: bad CRC" in message


@pytest.fixture
def small_disk():
    """An ext4 file system with room for about 14 MiB, in the folder "disk"."""
    os.mkdir("disk")
    with open("image", "wb") as image:
        image.truncate(16 * MIB)
    for line in ["mkfs.ext4 -q -O ^has_journal image", "mount -o loop image disk"]:
        if not shutil.which(line.split()[0]) or subprocess.run(line.split()).returncode != 0:
            pytest.skip("cannot mount a file system")
    yield
    subprocess.run(["umount", "disk"], check=True)


@any_cores
@pytest.mark.parametrize("line", ["protect plain", "compress --level 1 plain"])
def test_full_disk_leaves_the_old_file(small_disk, line, cores):
    write_random("plain", 20 * MIB)
    write("disk/out", b"old")
    (message,) = messages(run(on(cores, f"{line} disk/out"), 2))
    assert "cannot write disk/out: No space left" in message
    assert (read("disk/out"), sorted(os.listdir("disk"))) == (b"old", ["lost+found", "out"])


def test_bad_block_is_found_before_the_disk_is_full(small_disk):
    write_random("plain", 20 * MIB)
    run("protect --raw plain signed")
    flip("signed", 1000 * 520)
    assert "block 1000" in messages(run(on(3, "recover --raw signed disk/out"), 1))[0]


def test_short_output_keeps_no_spare_room(plain):
    run("protect plain sealed")
    os.truncate("sealed", 32 * MIB)
    run("recover sealed out")
    assert read("out") == plain and os.stat("out").st_blocks * 512 < 2 * len(plain)


def test_size_limit_stops_every_worker(plain):
    write("out", b"old")
    before = snapshot()
    result = run("protect plain out", 2,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2 * MIB, 2 * MIB)))
    assert b"File too large" in result.stderr and snapshot() == before


def test_signal_stops_every_worker(plain):
    write("out", b"old")
    before = snapshot()
    with subprocess.Popen(command(on(3, "protect --pi-file out plain -")),
                          stdout=subprocess.PIPE) as process:
        process.stdout.read(MIB)
        process.terminate()
        assert process.wait(TIMEOUT) == -signal.SIGTERM
    assert snapshot() == before
