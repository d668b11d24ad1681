# SPDX-License-Identifier: BSD-3-Clause
"""What bench.py measures: each row is two programs, ours and a peer."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

BUILD = Path(os.environ.get("BUILD_DIR", "build"))
PEER = os.environ.get("PEER", BUILD / "peer_pipeline")
CPUS = sorted(os.sched_getaffinity(0))
COLD_MIB = 256
EAL = f"--lcores 0@{CPUS[0]},1@{CPUS[-1]} --no-huge -m 512 --no-shconf --no-telemetry"


class Failure(Exception):
    """A program that a row needs did not give its figure."""


@dataclass
class Row:
    name: str
    work: str
    peer_name: str
    ours: Callable[[], float]
    peer: Callable[[], float]
    unit: str = "GB/s"
    less_is_better: bool = False
    most_turns: int = 1000
    figures: list[tuple[float, float]] = field(default_factory=list)


def run(*command: object) -> str:
    words = [str(word) for word in command]
    environment = os.environ | {"LD_LIBRARY_PATH": str(BUILD / "drivers"), "LC_ALL": "C"}
    try:
        result = subprocess.run(words, env=environment, stdin=subprocess.DEVNULL, timeout=120,
                                capture_output=True, text=True, errors="replace")
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if result.returncode != 0:
        raise Failure(f"{' '.join(words)} failed:\n{result.stdout[-1000:]}{result.stderr[-1000:]}")
    return result.stdout


def figure(pattern: str, text: str) -> float:
    found = re.search(pattern, text, re.MULTILINE)
    if found is None:
        raise Failure(f"no figure in:\n{text[-2000:]}")
    return float(found[1])


def testsig(options: str, key: str = "gb_per_s") -> float:
    return float(json.loads(run(BUILD / "dpdk-testsig", "bench", "--json", *options.split()))[key])


def pipeline(flow: str, op: int, block: int, mib: int) -> float:
    """As many samples as ours, over the peer's four variants."""
    return figure(r"([\d.]+) GB/s", run(PEER, op, block, mib, 4 if mib else 50, flow))


def peer_libraries() -> str:
    return ", ".join(run(PEER, 512, 512, 0, 1, "check").removeprefix("# ").split(", ")[:2])


def block_rows() -> Iterator[Row]:
    both = [("protect", "xts+insert"), ("recover", "strip+xts")]
    cipher = [("protect", "encrypt"), ("recover", "decrypt")]
    # Name, work, peer, op size, block size, our options, directions, also cold.
    table: list[tuple[str, str, str, int, int, str, list[tuple[str, str]], bool]] = [
        ("dif-4k", "XTS + DIF, 4 KiB ops, 512-byte blocks", "two-pass", 4096, 512, "", both, True),
        ("dif-64k", "XTS + DIF, 64 KiB ops, 4096-byte blocks", "two-pass", 65536, 4096, "",
         both, True),
        ("dif-512", "XTS + DIF, 512-byte ops", "two-pass", 512, 512, "", both, True),
        ("xts-512", "XTS, 4 KiB ops, units of 512", "XTS library", 4096, 512, "--sig none",
         cipher, True),
        ("xts-4096", "XTS, 4 KiB ops, units of 4096", "XTS library", 4096, 4096, "--sig none",
         cipher, True),
        ("check", "DIF, 64 KiB ops, 512-byte blocks", "ISA-L", 65536, 512, "",
         [("verify", "check")], True),
    ]
    for crc in ("crc32", "crc32c", "crc64"):
        table.append((crc, f"{crc.upper()}, 64 KiB ops, 512-byte blocks", "memcpy + ISA-L", 65536,
                      512, f"--cipher none --sig {crc}", [("protect", crc)], False))
    for name, work, peer, op, block, options, directions, also_cold in table:
        for place, mib in [("hot", 0), ("cold", COLD_MIB)][:1 + also_cold]:
            for direction, flow in directions:
                ours = (f"{options} --direction {direction} --op-size {op} --block {block} "
                        f"--working-set {mib}")
                yield Row(f"{name}/{place}/{direction}", f"{work}: {direction}, {place}", peer,
                          partial(testsig, ours), partial(pipeline, flow, op, block, mib))


def stock_tool(program: str, driver: str, options: str, *more: object) -> str:
    load = f"-d librte_{driver}.so" if driver.endswith("mlx5sig") else ""
    return run(program, *f"{EAL} --no-pci {load} --vdev {driver} -- {options}".split(), *more)


def gcm(driver: str) -> float:
    output = stock_tool(
        "dpdk-test-crypto-perf", driver,
        f"--devtype {driver} --ptest throughput --burst-sz 32 --pool-sz 1024 --desc-nb 128 "
        "--silent --csv-friendly --optype aead --aead-algo aes-gcm --aead-op encrypt "
        "--aead-key-sz 32 --aead-iv-sz 12 --aead-aad-sz 16 --digest-sz 16 --buffer-sz 4096 "
        "--total-ops 50000")
    return figure(r"^\d+,4096,(?:[\d.]+,){6}([\d.]+),", output) / 8


def host_instructions(work: Path, device: str) -> float:
    counts = work / "callgrind"
    output = run(BUILD / "softhca-run", "--devargs", "model=bf2,keys=plain", "valgrind", "-q",
                 "--tool=callgrind", "--toggle-collect=counted_*", "--fair-sched=yes",
                 f"--callgrind-out-file={counts}", BUILD / "host_cost", *EAL.split(),
                 *device.split())
    return figure(r"^totals: (\d+)", counts.read_text()) / figure(r"^ops (\d+)", output)


def file_seconds(work: Path, *command: object) -> float:
    source, output = work / "in", work / "out"
    if not source.exists():
        (work / "key").write_bytes(os.urandom(64))
        with source.open("wb") as file:
            file.writelines([os.urandom(1 << 20)] * 1024)
    # The first run may have to wait for pages, which a virtual machine gives back when idle.
    for _ in range(2):
        start = time.perf_counter()
        run(*command, source, output)
        seconds = time.perf_counter() - start
        output.unlink()
    return seconds


def verbs_cost(counts: str) -> float:
    """On one CPU: on two, the figure depends on where the scheduler puts the adapter's thread."""
    return figure(r"([\d.]+) ns", run("taskset", "-c", CPUS[-1], BUILD / "softhca-run",
                                      BUILD / "verbs_cost", *counts.split()))


def verbs_rows() -> Iterator[Row]:
    for name, among, counts in [("idle", "beside 1,000 QPs and 100,000 mkeys", "1000 100000 1 1"),
                                ("qps", "1,000 QPs in turn", "1000 1 1000 1"),
                                ("mkeys", "100,000 mkeys in turn", "1 100000 1 100000")]:
        yield Row(f"verbs/{name}", f"CPU time an RDMA write, {among}", "one of each",
                  partial(verbs_cost, counts), partial(verbs_cost, "1 1 1 1"), "ns",
                  less_is_better=True, most_turns=5)


def system_rows(work: Path) -> Iterator[Row]:
    yield Row("gcm", "AES-GCM, 4 KiB, in dpdk-test-crypto-perf", "crypto_aesni_gcm",
              partial(gcm, "crypto_mlx5sig"), partial(gcm, "crypto_aesni_gcm"))
    yield Row("host", "Host instructions an XTS op, by callgrind", "crypto_mlx5",
              partial(host_instructions, work,
                      "--no-pci -d librte_crypto_mlx5sig.so --vdev crypto_mlx5sig,ibdev=mlx5_0"),
              partial(host_instructions, work, "-a 0000:03:00.0,class=crypto"),
              "instructions", less_is_better=True, most_turns=1)
    yield Row("cores", "Two queue pairs on two cores", "one",
              partial(testsig, "--queue-pairs 2"), partial(testsig, "--queue-pairs 1"))
    yield Row("file", "dpdk-testsig protect, 1 GiB in memory", "cp",
              partial(file_seconds, work, BUILD / "dpdk-testsig", "protect", "--key-file",
                      work / "key"),
              partial(file_seconds, work, "cp"), "s", less_is_better=True, most_turns=4)
    for name, usual, options in [("descriptors", 256, ""), ("sessions", 32, ""),
                                 ("regions", 8, "--working-set 1")]:
        options += f" --op-size 512 --{name}"
        yield Row(f"scale/{name}", f"Time a 512-byte op, {10 * usual} {name}", str(usual),
                  partial(testsig, f"{options} {10 * usual}", "ns_per_op"),
                  partial(testsig, f"{options} {usual}", "ns_per_op"), "ns", less_is_better=True)


@cache
def sample(work: Path, kind: str) -> Path:
    """The text is the modules of Debian's perl-base, and the binary is bash."""
    path = work / kind
    if kind == "binary":
        shutil.copy("/bin/bash", path)
    else:
        names = sorted(run("dpkg-query", "-L", "perl-base").splitlines())
        path.write_bytes(b"".join(Path(n).read_bytes() for n in names if n.endswith(".pm")))
    return path


@cache
def compress_perf(work: Path, kind: str, level: int, driver: str) -> str:
    """One run gives three rows their figures. take_turn() forgets it."""
    return stock_tool(
        "dpdk-test-compress-perf", driver,
        f"--driver-name {driver} --compress-level {level} --seg-sz 59460 --max-num-sgl-segs 1 "
        "--burst-sz 32 --pool-sz 256 --num-iter 1 --huffman-enc dynamic --window-sz 15 "
        "--input-file", sample(work, kind))


def compress_figure(work: Path, kind: str, level: int, column: int, driver: str) -> float:
    return figure(rf"Decomp \[Gbps\].*\n\s*(?:\S+\s+){{{column}}}(\S+)",
                  compress_perf(work, kind, level, driver))


def compress_rows(work: Path) -> Iterator[Row]:
    for kind in ("text", "binary"):
        for level, peer in [(1, "compress_isal"), (6, "compress_zlib"), (9, "compress_zlib")]:
            for what, column, unit in [("deflate", 4, "Gbit/s"), ("size", 3, "%"),
                                       ("inflate", 5, "Gbit/s")]:
                measure = partial(compress_figure, work, kind, level, column)
                yield Row(f"compress/{kind}/{level}/{what}", f"Level {level}, {kind}: {what}", peer,
                          partial(measure, "compress_mlx5sig"), partial(measure, peer), unit,
                          less_is_better=what == "size", most_turns=5)


def all_rows(work: Path) -> list[Row]:
    return [*block_rows(), *system_rows(work), *verbs_rows(), *compress_rows(work)]


def take_turn(rows: list[Row]) -> dict[str, Failure]:
    """Gives the rows that failed."""
    failures = {}
    compress_perf.cache_clear()
    for row in rows:
        try:
            if len(row.figures) < row.most_turns:
                row.figures.append((row.ours(), row.peer()))
        except Failure as failure:
            failures[row.name] = failure
            row.most_turns = 0
    return failures
