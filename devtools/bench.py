# SPDX-License-Identifier: BSD-3-Clause
"""Run each benchmark beside its peers, print the table and draw the plot.

They take turns, so that noise falls on all, and each keeps its best figure. A ratio is against the
fastest peer. BUILD_DIR names the build folder. OPENSSL_PREFIX names an installed OpenSSL; without
it, a system OpenSSL older than 3.5 gives way to conda-forge's if micromamba is on the PATH.
isa-l_crypto is a peer too if pkg-config finds it.
"""

import argparse
import html
import math
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from devtools.bench_rows import BUILD, OURS, Row, all_rows, peer_libraries, run, take_turn

ROOT = Path(__file__).resolve().parent.parent
DOC = ROOT / "doc" / "guide"
TABLE_START, TABLE_END = "<!-- bench.sh -->", "<!-- end -->"
# The usual work. rows_for_page() adds every other kind of work at which a peer is faster.
ON_THE_PAGE = {
    "dif-4k/hot/protect", "dif-4k/cold/protect", "dif-64k/hot/protect", "dif-512/hot/protect",
    "xts-4096/hot/protect", "check/hot/verify", "shape/4096/512/mixed+keys+rw",
    "shape/4096/4096/sep", "gcm/crypto-perf/1420", "gcm/decrypt/1420", "host", "cores/compress",
    "file", "compress/text/6/deflate", "compress/text/6/inflate",
    "drive/t10dif/64/generate-copy", "drive/t10dif/64/verify", "drive/t10dif/64/encrypt",
    "drive/nvme64/16/generate-copy", "drive/nvme64/64/verify-copy",
}
IN_THE_README = {
    "dif-4k/hot/protect": "AES-256-XTS + T10-DIF, 4 KiB ops, 512-byte blocks",
    "shape/4096/4096/sep": "The same, one 4 KiB block with a separate field",
    "check/hot/verify": "Checking T10-DIF, 64 KiB ops",
    "gcm/crypto-perf/1420": "AES-256-GCM, encrypting 1420-byte packets",
    "compress/text/6/deflate": "Deflate at level 6, text",
    "host": "Host instructions an XTS op",
}


def best(row: Row) -> tuple[float, float]:
    return row.best[OURS], row.best[row.fastest_peer()]


def ratio(row: Row) -> float:
    ours, peer = best(row)
    return ours / peer if peer > 0 else math.inf


def lead(row: Row) -> float:
    """Below 1 if a peer is faster."""
    return 1 / ratio(row) if row.less_is_better else ratio(row)


def rows_for_page(rows: list[Row]) -> list[Row]:
    """Rows are of one kind if their names differ only in the last part. The worst stands for it."""
    behind = [row for row in rows if row.has_rival and row.unit != "%" and round(lead(row), 2) < 1]
    worst = {row.name.rsplit("/", 1)[0]: row.name for row in sorted(behind, key=lead, reverse=True)}
    return [row for row in rows if row.name in ON_THE_PAGE or row.name in worst.values()]


def table(rows: list[Row]) -> str:
    lines = ["| Work | Peer | Ours | Peer's | Unit | Ratio |", "|---|---|--:|--:|---|--:|"]
    for row in rows:
        cells = ["", "not measured", "", "", ""]
        if row.best:
            cells = [row.fastest_peer(), *(f"{value:.3g}" for value in best(row)), row.unit,
                     f"{ratio(row):.2f}"]
        lines.append(f"| {' | '.join([row.work, *cells])} |")
    return "\n".join(lines)


def readme_table(rows: list[Row]) -> str:
    by_name = {row.name: row for row in rows}
    lines = [f"| Work, on {processor()} | Ours | Beside the fastest peer measured |",
             "|---|--:|---|"]
    for name, work in IN_THE_README.items():
        row = by_name[name]
        ours, peer = best(row)
        cells = (f"{ours:.3g} | {peer:.3g} in" if row.less_is_better else
                 f"{ours:.3g} {row.unit} | {ratio(row):.2f} times")
        lines.append(f"| {work} | {cells} {row.fastest_peer()} |")
    return "\n".join(lines)


def replace_table(page: Path, text: str) -> None:
    before, _, rest = page.read_text().partition(TABLE_START)
    page.write_text(f"{before}{TABLE_START}\n{text}\n\n{rest[rest.index(TABLE_END):]}")


def plot(rows: list[Row]) -> str:
    """Bars for the rows in GB/s."""
    rows = [row for row in rows if row.best and row.unit == "GB/s"]
    left, width, pitch = 440, 380, 26
    scale = width / max((max(best(row)) for row in rows), default=1)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 50}" '
        f'height="{pitch * len(rows) + 40}" font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{left}" y="18">GB/s: ours in blue, the peer in grey</text>',
    ]
    for i, row in enumerate(rows):
        top = 30 + i * pitch
        lines.append(f'<text x="{left - 8}" y="{top + 14}" text-anchor="end">'
                     f'{html.escape(row.work)}</text>')
        for y, value, colour in zip((top, top + 11), best(row), ("#2166ac", "#aaaaaa")):
            lines.append(f'<rect x="{left}" y="{y}" width="{value * scale:.1f}" height="10" '
                         f'fill="{colour}"/><text x="{left + value * scale + 4:.1f}" y="{y + 9}" '
                         f'font-size="9">{value:.1f}</text>')
    return "\n".join(lines + ["</svg>", ""])


def processor() -> str:
    cpu = dict(re.findall(r"^([^:\n]+): +(.*)", run("lscpu"), re.MULTILINE))
    return f"{cpu.get('Model name')} (family {cpu.get('CPU family')}, model {cpu.get('Model')})"


def setting(turns: int, load: float) -> str:
    isal = run("pkg-config", "--modversion", "libisal").strip()
    return (f"{processor()}, {os.cpu_count()} CPUs. Peers: {peer_libraries()}, ISA-L {isal}. "
            f"Best of up to {turns} turns; the load average was {load:.1f} at the start.")


def parse_arguments(names: list[str]) -> argparse.Namespace:
    groups = ", ".join(dict.fromkeys(name.split("/")[0] for name in names))
    parser = argparse.ArgumentParser(prog="devtools/bench.sh", description=__doc__,
                                     allow_abbrev=False)
    parser.add_argument("rows", nargs="*", metavar="ROW",
                        help=f"{groups}; or a part, such as dif-4k/hot/recover (all)")
    parser.add_argument("--seconds", type=float, default=170,
                        help="start no turn that would end later than this (170)")
    parser.add_argument("--update-doc", action="store_true",
                        help="write the figures of doc/guide/performance.md and README.md")
    parser.add_argument("--check-arguments", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for pick in arguments.rows:
        if not any(is_picked(name, [pick]) for name in names):
            parser.error(f"there is no row '{pick}'; choose from {groups}")
    if arguments.rows and arguments.update_doc:
        parser.error("--update-doc needs every row; name none")
    return arguments


def is_picked(name: str, picks: list[str]) -> bool:
    return not picks or any(f"{name}/".startswith(f"{pick.lower()}/") for pick in picks)


def main() -> int:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as work:
        rows = all_rows(Path(work))
        arguments = parse_arguments([row.name for row in rows])
        if arguments.check_arguments:
            return 0
        rows = [row for row in rows if is_picked(row.name, arguments.rows)]
        deadline = time.monotonic() + arguments.seconds
        turns, failed, load = 0, False, os.getloadavg()[0]
        turn_seconds = 0.0
        while turns == 0 or (time.monotonic() + turn_seconds < deadline and turns < 30):
            start = time.monotonic()
            turns += 1
            print(f"turn {turns}", file=sys.stderr)
            for name, failure in take_turn(rows).items():
                print(f"bench.sh: {name}: {failure}", file=sys.stderr)
                failed = True
            turn_seconds = time.monotonic() - start
    print(f"{setting(turns, load)}\n\n{table(rows)}\n")
    svg = BUILD / "performance.svg"
    if arguments.update_doc and failed:
        print("bench.sh: a row failed, so the documents are unchanged", file=sys.stderr)
    elif arguments.update_doc:
        replace_table(ROOT / "README.md", readme_table(rows))
        rows = rows_for_page(rows)
        replace_table(DOC / "performance.md", f"{setting(turns, load)}\n\n{table(rows)}")
        svg = DOC / "performance.svg"
    svg.write_text(plot(rows))
    print(f"The plot is {svg}", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
