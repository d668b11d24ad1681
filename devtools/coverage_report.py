# SPDX-License-Identifier: BSD-3-Clause

"""Adds up gcov's counts for drivers/ in a build folder. See coverage.sh."""

import collections
import json
import pathlib
import subprocess
import sys

DRIVERS = pathlib.Path(__file__).resolve().parent.parent / "drivers"
TARGET = 0.9


def read_counts(build: pathlib.Path) -> dict[pathlib.Path, dict[int, bool]]:
    """Whether each line ran. The notes files name the code that never did, too."""
    files: dict[pathlib.Path, dict[int, bool]] = collections.defaultdict(dict)
    for notes in build.rglob("*.gcno"):
        output = subprocess.run(["gcov", "--json-format", "--stdout", notes], check=True,
                                capture_output=True).stdout
        for source in json.loads(output)["files"]:
            path = (build / source["file"]).resolve()
            if path.is_relative_to(DRIVERS):
                lines = files[path.relative_to(DRIVERS)]
                for line in source["lines"]:
                    number = line["line_number"]
                    lines[number] = lines.get(number, False) or line["count"] > 0
    return files


def main() -> None:
    folders: dict[pathlib.Path, list[bool]] = collections.defaultdict(list)
    for path, lines in sorted(read_counts(pathlib.Path(sys.argv[1])).items()):
        folders[path.parent] += lines.values()
        if not all(lines.values()):
            print(f"drivers/{path}:", *sorted(number for number in lines if not lines[number]))
    everything = [ran for folder in folders.values() for ran in folder]
    print()
    for name, ran in [*folders.items(), ("all of drivers/", everything)]:
        print(f"{sum(ran) / len(ran):6.1%} of {len(ran):5} lines  {name}")
    if sum(everything) < TARGET * len(everything):
        sys.exit(f"coverage.sh: that is below {TARGET:.0%}")


if __name__ == "__main__":
    main()
