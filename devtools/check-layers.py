# SPDX-License-Identifier: BSD-3-Clause
"""Check that dependencies under drivers/ go one way, by #include lines and by objects' symbols."""

import argparse
import json
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

MAX_CIRCLE = 10
MAX_C_FILES = 20

DPDK = "DPDK"
UTIL = "common/util"
MLX5 = "common/mlx5"
HCA = "common/softhca"
HCA_API = f"{HCA}/softhca.h"


def under(parent: str, names: str) -> set[str]:
    return {f"{parent}/{name}" for name in names.split()}


SHARED = {UTIL} | under(MLX5, "prm decode wqe")
DRIVER = SHARED | {DPDK, MLX5}
ADAPTER = SHARED | {HCA_API}

# Each layer under drivers/, and the layers that it may use. A folder without a row is an error,
# unless it is inside a layer of NESTING. A file with a row has those rights beside its folder's.
ALLOWED: dict[str, set[str]] = {
    UTIL: set(),
    f"{MLX5}/prm": {UTIL},
    f"{MLX5}/decode": {UTIL, f"{MLX5}/prm"},
    f"{MLX5}/wqe": {UTIL, f"{MLX5}/prm"},

    MLX5: SHARED | {DPDK},
    f"{MLX5}/backend": DRIVER,
    f"{MLX5}/backend/soft.c": {HCA_API},
    f"{MLX5}/dev": DRIVER | under(MLX5, "backend"),
    f"{MLX5}/queue": DRIVER | under(MLX5, "backend dev"),
    f"{MLX5}/pmd": DRIVER | under(MLX5, "backend dev queue"),
    f"{MLX5}/pmd/devargs.c": {HCA_API},
    "compress/mlx5": DRIVER | under(MLX5, "backend dev queue pmd"),
    "crypto/mlx5": DRIVER | under(MLX5, "backend dev queue pmd"),

    HCA_API: SHARED,
    f"{HCA}/engines": SHARED,
    f"{HCA}/core": ADAPTER | under(HCA, "engines"),
    f"{HCA}/mem": ADAPTER | under(HCA, "engines core"),
    f"{HCA}/rdma": ADAPTER | under(HCA, "engines core mem"),
    f"{HCA}/roce": ADAPTER | under(HCA, "engines core mem rdma"),
    f"{HCA}/iwarp": ADAPTER | under(HCA, "engines core mem rdma"),
    f"{HCA}/exec": ADAPTER | under(HCA, "engines core mem rdma"),
    f"{HCA}/cmd": ADAPTER | under(HCA, "engines core mem rdma exec"),
    HCA: ADAPTER | under(HCA, "engines core mem rdma exec cmd"),
    f"{HCA}/softhca.c": under(HCA, "roce iwarp"),
    f"{HCA}/uverbs": ADAPTER,
}
# The layers whose subfolders are a part of them.
NESTING = under(HCA, "engines uverbs") | {"crypto/mlx5"}

# The core of softhca names no transport. cmd/ has commands that the PRM names after RoCE.
CORE = under(HCA, "engines core mem rdma exec")
TRANSPORT = re.compile(r"(?<![a-z])(roce|iwarp)", re.I)

INCLUDE_PATH = ["common", MLX5, HCA]
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)', re.M)
DPDK_HEADER = re.compile(r"rte_|cryptodev_pmd|bus_\w+_driver|dev_driver")
DPDK_SYMBOL = re.compile(r"_*rte_|per_lcore_")
# Beside its own symbols, the preload library defines calls of the C library. Using one is no edge.
INTERPOSER = f"{HCA}/uverbs/preload"
INTERPOSER_OWN = ("shuv_", "shcm_", "shca_")


class Use(NamedTuple):
    user: str  # a file, relative to drivers/
    used: str  # the same, or DPDK
    how: str


def layer_of(file: str) -> str:
    if file in (DPDK, HCA_API):
        return file
    return next((top for top in NESTING if file.startswith(top + "/")), os.path.dirname(file))


def include_uses(drivers: Path, files: set[str]) -> Iterator[Use]:
    for file in sorted(files):
        for bracket, name in INCLUDE.findall((drivers / file).read_text(encoding="utf-8")):
            folders = ([os.path.dirname(file)] if bracket == '"' else []) + INCLUDE_PATH
            paths = (os.path.normpath(f"{folder}/{name}") for folder in folders)
            header = next((path for path in paths if path in files), None)
            if header is not None or DPDK_HEADER.match(name):
                yield Use(file, header or DPDK, f"includes {name}")


def read_symbols(obj: Path) -> tuple[set[str], set[str]]:
    """Return the global symbols that an object defines, and those that it needs."""
    defined: set[str] = set()
    needed: set[str] = set()
    with obj.open("rb") as stream:
        elf: Any = ELFFile(stream)
        table = elf.get_section_by_name(".symtab")
        for index in range(table["sh_info"], table.num_symbols()):  # the locals come first
            symbol = table.get_symbol(index)
            (needed if symbol["st_shndx"] == "SHN_UNDEF" else defined).add(symbol.name)
    return defined, needed


def symbol_uses(drivers: Path, build: Path) -> Iterator[Use]:
    symbols = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        source = (build / entry["file"]).resolve()
        # Programs and tests compile some of these sources again.
        if entry["output"].startswith("drivers/") and source.is_relative_to(drivers):
            symbols[str(source.relative_to(drivers))] = read_symbols(build / entry["output"])
    if not symbols:
        sys.exit(f"{build} has no objects of {drivers}")
    homes = defaultdict(list)
    for file, (defined, _) in symbols.items():
        for name in defined:
            if not file.startswith(INTERPOSER) or name.startswith(INTERPOSER_OWN):
                homes[name].append(file)
    for file, (_, needed) in sorted(symbols.items()):
        for name in sorted(needed):
            # Two libraries may each have a private symbol of one name.
            near = [home for home in homes[name] if layer_of(home) == layer_of(file)]
            for home in near or homes[name] or ([DPDK] if DPDK_SYMBOL.match(name) else []):
                is_client = not file.startswith(HCA) or layer_of(file) == f"{HCA}/uverbs"
                is_api = is_client and name.startswith("softhca_") and not near
                yield Use(file, HCA_API if is_api else home, f"needs {name}")


def circles(edges: Iterable[tuple[str, str]]) -> list[list[str]]:
    """Return each largest set of two or more nodes that all reach each other."""
    reach = defaultdict(set)
    for start, end in edges:
        reach[start].add(end)
    nodes = list(reach)
    for middle in nodes:
        for start in nodes:
            if middle in reach[start]:
                reach[start] |= reach[middle]
    found = {tuple(sorted(end for end in nodes if end in reach[start] and start in reach[end]))
             for start in nodes}
    return sorted(list(circle) for circle in found if len(circle) > 1)


def problems(root: Path, build: Path) -> Iterator[str]:
    drivers = root / "drivers"
    files = {str(path.relative_to(drivers)) for path in drivers.rglob("*.[ch]")}
    links = list(symbol_uses(drivers, build))
    uses = list(include_uses(drivers, files)) + links

    for layer in sorted({layer_of(file) for file in files} - ALLOWED.keys()):
        yield f"{layer} has no row in the table of layers"
    for file in sorted(file for file in files if layer_of(file) in CORE):
        if name := TRANSPORT.search((drivers / file).read_text(encoding="utf-8")):
            yield f"{file} names {name[0]}; reach a transport through core/transport.h"
    for use in uses:
        user, used = layer_of(use.user), layer_of(use.used)
        if used not in {user} | ALLOWED.get(user, set()) | ALLOWED.get(use.user, set()):
            yield f"{use.user} {use.how}, but {user} may not use {used}"
    for circle in circles((layer_of(use.user), layer_of(use.used)) for use in uses):
        yield f"these folders depend on each other: {' '.join(circle)}"
    for circle in circles((use.user, use.used) for use in links):
        if len(circle) > MAX_CIRCLE:
            yield f"{len(circle)} files link in a circle, above {MAX_CIRCLE}: {' '.join(circle)}"
    counts = Counter(path.parent.relative_to(root)
                     for top in (drivers, root / "app/testsig") for path in top.rglob("*.c"))
    for folder, count in sorted(counts.items()):
        if count > MAX_C_FILES:
            yield f"{folder} has {count} C files, above {MAX_C_FILES}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the top of the source tree")
    parser.add_argument("build", type=Path, help="a build folder of it, with the drivers built")
    arguments = parser.parse_args()
    found = list(problems(arguments.source.resolve(), arguments.build.resolve()))
    print("\n".join(found))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
