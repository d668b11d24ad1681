# SPDX-License-Identifier: BSD-3-Clause
"""Run each benchmark beside its peer, print the table and draw the plot.

The two take turns, so that noise falls on both, and each keeps its best figure. BUILD_DIR names
the build folder. OPENSSL_PREFIX names an installed OpenSSL for the peer; without it, a system
OpenSSL older than 3.5 gives way to conda-forge's if micromamba is on the PATH.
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

from devtools.bench_rows import BUILD, Row, all_rows, peer_libraries, run, take_turn

DOC = Path(__file__).resolve().parent.parent / "doc" / "guide"
TABLE_START, TABLE_END = "<!-- bench.sh -->", "<!-- end -->"
# The page shows the usual work, and every kind of work at which a peer is faster.
ON_THE_PAGE = {
    "dif-4k/hot/protect", "dif-4k/cold/protect", "dif-64k/hot/protect", "dif-512/hot/protect",
    "xts-512/hot/protect", "xts-4096/hot/protect", "check/hot/verify", "crc32c/hot/protect", "gcm",
    "host", "cores", "file", "compress/text/1/inflate", "compress/text/6/deflate",
    "compress/text/6/inflate",
}


def best(row: Row) -> tuple[float, float]:
    choose = min if row.less_is_better else max
    return choose(ours for ours, _ in row.figures), choose(peer for _, peer in row.figures)


def ratio(row: Row) -> float:
    ours, peer = best(row)
    return ours / peer if peer > 0 else math.inf


def table(rows: list[Row]) -> str:
    lines = ["| Work | Peer | Ours | Peer's | Unit | Ratio |", "|---|---|--:|--:|---|--:|"]
    for row in rows:
        cells = ["not measured", "", "", ""]
        if row.figures:
            cells = [*(f"{value:.3g}" for value in best(row)), row.unit, f"{ratio(row):.2f}"]
        lines.append(f"| {' | '.join([row.work, row.peer_name, *cells])} |")
    return "\n".join(lines)


def plot(rows: list[Row]) -> str:
    """Bars for the rows in GB/s."""
    rows = [row for row in rows if row.figures and row.unit == "GB/s"]
    left, width, pitch = 370, 380, 26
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


def setting(turns: int, load: float) -> str:
    cpu = dict(re.findall(r"^([^:\n]+): +(.*)", run("lscpu"), re.MULTILINE))
    isal = run("pkg-config", "--modversion", "libisal").strip()
    return (f"{cpu.get('Model name')} (family {cpu.get('CPU family')}, model {cpu.get('Model')}), "
            f"{cpu['CPU(s)']} CPUs. Peers: {peer_libraries()}, ISA-L {isal}. "
            f"Best of up to {turns} turns; the load average was {load:.1f} at the start.")


def parse_arguments(names: list[str]) -> argparse.Namespace:
    groups = ", ".join(dict.fromkeys(name.split("/")[0] for name in names))
    parser = argparse.ArgumentParser(prog="devtools/bench.sh", description=__doc__,
                                     allow_abbrev=False)
    parser.add_argument("rows", nargs="*", metavar="ROW",
                        help=f"{groups}; or a part, such as dif-4k/hot/recover (all)")
    parser.add_argument("--seconds", type=float, default=150,
                        help="start no new turn after this long (150)")
    parser.add_argument("--update-doc", action="store_true",
                        help="write the table and the plot of doc/guide/performance.md")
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
        while turns == 0 or (time.monotonic() < deadline and turns < 30):
            turns += 1
            print(f"turn {turns}", file=sys.stderr)
            for name, failure in take_turn(rows).items():
                print(f"bench.sh: {name}: {failure}", file=sys.stderr)
                failed = True
    print(f"{setting(turns, load)}\n\n{table(rows)}\n")
    if arguments.update_doc:
        rows = [row for row in rows if row.name in ON_THE_PAGE]
    svg = (DOC if arguments.update_doc else BUILD) / "performance.svg"
    svg.write_text(plot(rows))
    print(f"The plot is {svg}", file=sys.stderr)
    if arguments.update_doc:
        page = DOC / "performance.md"
        before, _, rest = page.read_text().partition(TABLE_START)
        text = f"{setting(turns, load)}\n\n{table(rows)}\n"
        page.write_text(f"{before}{TABLE_START}\n{text}\n{rest[rest.index(TABLE_END):]}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
