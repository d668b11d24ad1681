# SPDX-License-Identifier: BSD-3-Clause
"""What bench.py measures: each row is some work, done by us and by one or more peers."""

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
PEERS = BUILD / "peers"
CPUS = sorted(os.sched_getaffinity(0))
COLD_MIB = 256
EAL = f"--lcores 0@{CPUS[0]},1@{CPUS[-1]} --no-huge -m 512 --no-shconf --no-telemetry"
OURS = "ours"
TWO_PASS = "{} + ISA-L"

# By who made them: OURS, or a peer's name.
Figures = dict[str, float]


class Failure(Exception):
    """A program that a row needs did not give its figure."""


@dataclass
class Row:
    name: str
    work: str
    measure: Callable[[], Figures]
    unit: str = "GB/s"
    less_is_better: bool = False
    most_turns: int = 1000
    has_rival: bool = True  # Otherwise the peer is our own code, at other work.
    turns: int = 0
    best: Figures = field(default_factory=dict)

    def take_turn(self) -> None:
        choose = min if self.less_is_better else max
        for name, value in self.measure().items():
            self.best[name] = choose(value, self.best.get(name, value))
        self.turns += 1

    def fastest_peer(self) -> str:
        choose = min if self.less_is_better else max
        return choose((name for name in self.best if name != OURS), key=self.best.__getitem__)


def beside(peer_name: str, ours: Callable[[], float],
           peer: Callable[[], float]) -> Callable[[], Figures]:
    return lambda: {OURS: ours(), peer_name: peer()}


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


def rates(output: str, peer_name: str = "{}") -> Figures:
    """Reads the lines of measure.h. A library's name goes between the braces of peer_name."""
    figures: Figures = {}
    for who, rate in re.findall(r"^(.+): ([\d.]+) GB/s$", output, re.MULTILINE):
        name = OURS if who == OURS else peer_name.format(who)
        figures[name] = max(float(rate), figures.get(name, 0))
    if not figures:
        raise Failure(f"no figure in:\n{output[-2000:]}")
    return figures


def pipeline(flow: str, op: int, block: int, mib: int, peer_name: str) -> Figures:
    """Two libraries, with two variants each, take as many samples together as ours."""
    return rates(run(PEERS / "peer_pipeline", op, block, mib, 4 if mib else 50, flow), peer_name)


def peer_libraries() -> str:
    return ", ".join(pipeline("check", 512, 512, 0, "{}"))


def blocks(options: str, flow: str, op: int, block: int, mib: int, peer_name: str) -> Figures:
    ours = testsig(f"{options} --op-size {op} --block {block} --working-set {mib}")
    return {OURS: ours} | pipeline(flow, op, block, mib, peer_name)


def block_rows() -> Iterator[Row]:
    both = [("protect", "xts+insert"), ("recover", "strip+xts")]
    cipher = [("protect", "encrypt"), ("recover", "decrypt")]
    # Name, work, peer, op size, block size, our options, directions, also cold.
    table: list[tuple[str, str, str, int, int, str, list[tuple[str, str]], bool]] = [
        ("dif-4k", "XTS + DIF, 4 KiB ops, 512-byte blocks", TWO_PASS, 4096, 512, "", both, True),
        ("dif-64k", "XTS + DIF, 64 KiB ops, 4096-byte blocks", TWO_PASS, 65536, 4096, "",
         both, True),
        ("dif-512", "XTS + DIF, 512-byte ops", TWO_PASS, 512, 512, "", both, True),
        ("xts-512", "XTS, 4 KiB ops, units of 512", "{}", 4096, 512, "--sig none",
         cipher, True),
        ("xts-4096", "XTS, 4 KiB ops, units of 4096", "{}", 4096, 4096, "--sig none",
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
                yield Row(f"{name}/{place}/{direction}", f"{work}: {direction}, {place}",
                          partial(blocks, f"{options} --direction {direction}", flow, op, block,
                                  mib, peer))
    yield Row("verify-512", "DIF, 512-byte ops: verify",
              beside("our protect", partial(testsig, "--op-size 512 --direction verify"),
                     partial(testsig, "--op-size 512")), has_rival=False)


def dpdk_program(program: object, drivers: str, options: str, *more: object) -> str:
    devices = [f"-d librte_{driver}.so " * driver.endswith("mlx5sig") + f"--vdev {driver}"
               for driver in drivers.split()]
    return run(program, *f"{EAL} --no-pci {' '.join(devices)} -- {options}".split(), *more)


def size_name(size: int) -> str:
    return f"{size}-byte" if size % 1024 else f"{size // 1024} KiB"


def shape(op: int, block: int, mode: str) -> Figures:
    return rates(dpdk_program(PEERS / "bench_shapes", "crypto_mlx5sig", f"{op} {block} {mode}"),
                 TWO_PASS)


def shape_rows() -> Iterator[Row]:
    modes = {
        "flat": "shared buffers", "pool": "mbufs from a pool", "recover": "recover",
        "sep": "separate fields", "inplace": "in place", "burst4": "bursts of 4",
        "burst1": "bursts of 1", "mixed+keys+rw": "mixed sizes, keys and directions",
        "seg2": "2 segments", "seg8": "8 segments", "split": "segments that cut blocks",
        "cold": "cold, in order", "shuffle": "cold, shuffled", "rw": "both directions",
    }
    for op, block, chosen in [(4096, 512, [mode for mode in modes if mode != "rw"]),
                              (4096, 4096, ["sep", "split"]), (65536, 4096, ["flat"]),
                              (512, 512, ["flat", "rw", "sep"])]:
        for mode in chosen:
            yield Row(f"shape/{op}/{block}/{mode}",
                      f"XTS + DIF, {size_name(op)} ops, {block}-byte blocks: {modes[mode]}",
                      partial(shape, op, block, mode),
                      most_turns=2 if mode in ("cold", "shuffle") else 5)


def drive(options: str, peer_name: str) -> Figures:
    return rates(dpdk_program(PEERS / "bench_drives", "crypto_mlx5sig", options), peer_name)


def drive_rows() -> Iterator[Row]:
    signing = ["generate", "generate-copy", "verify", "verify-copy"]
    ciphers = ["encrypt", "decrypt"]
    for kind, metadata, works in [("t10dif", 64, signing + ciphers), ("nvme32", 16, signing),
                                  ("nvme64", 16, signing), ("nvme64", 64, signing),
                                  ("none", 8, ciphers)]:
        name = f"XTS, units of {4096 + metadata}" if kind == "none" else f"{kind}, 4096+{metadata}"
        for work in works:
            yield Row(f"drive/{kind}/{metadata}/{work}", f"{name}, 64 KiB ops: {work}",
                      partial(drive, f"{kind} {metadata} {work}",
                              TWO_PASS if work in ciphers and kind != "none" else "{}"),
                      most_turns=3)


def gcm(drivers: str, options: str) -> Figures:
    return rates(dpdk_program(BUILD / "bench_gcm", drivers, options))


def crypto_perf(size: int, driver: str) -> float:
    output = dpdk_program(
        "dpdk-test-crypto-perf", driver,
        f"--devtype {driver} --ptest throughput --burst-sz 32 --pool-sz 1024 --desc-nb 128 "
        "--silent --csv-friendly --optype aead --aead-algo aes-gcm --aead-op encrypt "
        f"--aead-key-sz 32 --aead-iv-sz 12 --aead-aad-sz 16 --digest-sz 16 --buffer-sz {size} "
        f"--total-ops {250_000_000 // (size + 1000)}")
    return figure(rf"^\d+,{size},(?:[\d.]+,){{6}}([\d.]+),", output) / 8


def gcm_rows() -> Iterator[Row]:
    ours, peer = "crypto_mlx5sig", "crypto_aesni_gcm"
    for size in (64, 1420, 4096):
        yield Row(f"gcm/crypto-perf/{size}",
                  f"AES-GCM, {size_name(size)} ops: encrypt, in dpdk-test-crypto-perf",
                  beside(peer, partial(crypto_perf, size, ours), partial(crypto_perf, size, peer)))
    for direction, sizes in [("encrypt", [64, 1420, 4096]), ("decrypt", [1420, 4096])]:
        for size in sizes:
            yield Row(f"gcm/{direction}/{size}", f"AES-GCM, {size_name(size)} ops: {direction}",
                      partial(gcm, f"{ours} {peer}", f"{size} {direction}"), most_turns=5)
    for wrong in (1, 32):
        yield Row(f"gcm/wrong-tags/{wrong}", f"AES-GCM, 1420-byte ops: {wrong} of 32 tags wrong",
                  partial(gcm, ours, f"1420 decrypt {wrong}"), most_turns=3, has_rival=False)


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
        yield Row(f"verbs/{name}", f"CPU time an RDMA write, {among}",
                  beside("one of each", partial(verbs_cost, counts),
                         partial(verbs_cost, "1 1 1 1")),
                  "ns", less_is_better=True, most_turns=5, has_rival=False)


def compress_rate(work: Path, cores: int) -> float:
    source = work / "long-text"
    if not source.exists():
        text = sample(work, "text").read_bytes()
        source.write_bytes(text * (64_000_000 // len(text)))
    start = time.perf_counter()
    run("taskset", "-c", ",".join(map(str, CPUS[:cores])), BUILD / "dpdk-testsig", "compress",
        source, work / "long-text.gz")
    return source.stat().st_size / (time.perf_counter() - start) / 1e6


def system_rows(work: Path) -> Iterator[Row]:
    host = partial(host_instructions, work)
    ours = "--no-pci -d librte_crypto_mlx5sig.so --vdev crypto_mlx5sig,ibdev=mlx5_0"
    yield Row("host", "Host instructions an XTS op, by callgrind",
              beside("crypto_mlx5", partial(host, ours),
                     partial(host, "-a 0000:03:00.0,class=crypto")),
              "instructions", less_is_better=True, most_turns=1)
    yield Row("cores/queue-pairs", "Two queue pairs on two cores",
              beside("one", partial(testsig, "--queue-pairs 2"),
                     partial(testsig, "--queue-pairs 1")), has_rival=False)
    yield Row("cores/compress", "dpdk-testsig compress on two cores",
              beside("one", partial(compress_rate, work, 2), partial(compress_rate, work, 1)),
              "MB/s", most_turns=3, has_rival=False)
    yield Row("file", "dpdk-testsig protect, 1 GiB in memory",
              beside("cp", partial(file_seconds, work, BUILD / "dpdk-testsig", "protect",
                                   "--key-file", work / "key"), partial(file_seconds, work, "cp")),
              "s", less_is_better=True, most_turns=3)
    for name, usual, options in [("descriptors", 256, ""), ("sessions", 32, ""),
                                 ("regions", 8, "--working-set 1")]:
        options += f" --op-size 512 --{name}"
        yield Row(f"scale/{name}", f"Time a 512-byte op, {10 * usual} {name}",
                  beside(str(usual), partial(testsig, f"{options} {10 * usual}", "ns_per_op"),
                         partial(testsig, f"{options} {usual}", "ns_per_op")),
                  "ns", less_is_better=True, has_rival=False)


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
    return dpdk_program(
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
                yield Row(f"compress/{kind}/{level}/{what}", f"Level {level}, {kind}: {what}",
                          beside(peer, partial(measure, "compress_mlx5sig"),
                                 partial(measure, peer)),
                          unit, less_is_better=what == "size", most_turns=5)


def all_rows(work: Path) -> list[Row]:
    return [*block_rows(), *shape_rows(), *drive_rows(), *gcm_rows(), *system_rows(work),
            *verbs_rows(), *compress_rows(work)]


def take_turn(rows: list[Row]) -> dict[str, Failure]:
    """Gives the rows that failed."""
    failures = {}
    compress_perf.cache_clear()
    for row in rows:
        try:
            if row.turns < row.most_turns:
                row.take_turn()
        except Failure as failure:
            failures[row.name] = failure
            row.most_turns = 0
    return failures
