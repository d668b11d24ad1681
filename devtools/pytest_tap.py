# SPDX-License-Identifier: BSD-3-Clause
"""Run pytest for meson: each case as TAP on standard output, pytest's report on standard error."""

import os
import sys
from importlib.util import find_spec
from typing import Any, TextIO

PACKAGES = {"pytest": "python3-pytest", "cryptography": "python3-cryptography"}


class Tap:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.count = 0

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.passed and report.when != "call":
            return
        self.count += 1
        name = report.nodeid.split("::")[-1].replace("#", "")
        skip = f" # SKIP {report.longrepr[2]}" if report.skipped else ""
        print("not ok" if report.failed else "ok", self.count, name + skip, file=self.stream)


def main() -> int:
    for module, package in PACKAGES.items():
        if find_spec(module) is None:
            print(f"1..0 # SKIP missing package: {package}")
            return 0
    import pytest

    # Administrators' tools such as cryptsetup are not on an ordinary user's path.
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    with open(os.dup(1), "w", buffering=1) as stream:
        os.dup2(2, 1)
        tap = Tap(stream)
        status = pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[1:]], plugins=[tap])
        print(f"1..{tap.count}", file=stream)
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
