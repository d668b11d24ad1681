# SPDX-License-Identifier: BSD-3-Clause
"""Check that each library exports what its version map names, in that version, and nothing else."""

import argparse
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

# A version, which is "" in a map without one, and a name or pattern.
Symbol = tuple[str, str]


def promised(version_map: Path) -> set[Symbol]:
    blocks = re.findall(r"(\w*)\s*\{\s*global:(.*?)(?:local:|\})", version_map.read_text(), re.S)
    return {(version, name) for version, names in blocks for name in re.findall(r"[\w*]+", names)}


def exported(library: Path) -> set[Symbol]:
    with library.open("rb") as stream:
        elf: Any = ELFFile(stream)
        versions = {definition["vd_ndx"]: next(names).name
                    for section in elf.iter_sections("SHT_GNU_verdef")
                    for definition, names in section.iter_versions()}
        indices = elf.get_section_by_name(".gnu.version")
        return {(versions.get(indices.get_symbol(i)["ndx"], ""), symbol.name)
                for i, symbol in enumerate(elf.get_section_by_name(".dynsym").iter_symbols())
                if symbol["st_info"]["bind"] != "STB_LOCAL"
                and symbol["st_shndx"] not in ("SHN_UNDEF", "SHN_ABS")}


def matches(symbol: Symbol, promise: Symbol) -> bool:
    return symbol[0] == promise[0] and fnmatchcase(symbol[1], promise[1])


def problems(symbols: set[Symbol], promises: set[Symbol]) -> Iterator[str]:
    for symbol in sorted(symbols):
        if not any(matches(symbol, promise) for promise in promises):
            yield f"exports {symbol[1]}@{symbol[0]}, which its version map does not name"
    for promise in sorted(promises):
        if not any(matches(symbol, promise) for symbol in symbols):
            yield f"does not export {promise[1]}@{promise[0]}, which its version map names"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="LIBRARY MAP")
    files = parser.parse_args().files
    found = [f"{library.name} {problem}"
             for library, version_map in zip(files[::2], files[1::2], strict=True)
             for problem in problems(exported(library), promised(version_map))]
    print("\n".join(found))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
