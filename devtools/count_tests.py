# SPDX-License-Identifier: BSD-3-Clause
"""Sum up meson's test logs as "N passed, N failed", counting each case of a TAP test."""

import argparse
import json
import os
import re
import sys
from collections import Counter
from pathlib import Path

TAP_CASE = re.compile(r"^(not )?ok\b(.*)", re.MULTILINE)
RESULTS = {"OK": "passed", "EXPECTEDFAIL": "passed", "SKIP": "skipped"}


def count_test(name: str, result: str, output: str) -> Counter[str]:
    cases = Counter("skipped" if "# skip" in rest.lower() else "failed" if failed else "passed"
                    for failed, rest in TAP_CASE.findall(output))
    outcome = RESULTS.get(result, "failed")
    # A program can also crash, leak or time out after its last good case.
    if not cases or (outcome == "failed" and not cases["failed"]):
        cases[outcome] += 1
    if os.environ.get("CI") == "true" and cases["skipped"] and "missing package" in output:
        print(f"{name}: skipped for a missing package, which is a failure in CI")
        cases["failed"] += cases.pop("skipped")
    return cases


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path, metavar="testlog.json")
    parser.add_argument("--failed", type=int, default=0, help="failures to add to the count")
    args = parser.parse_args()

    total = Counter(failed=args.failed)
    for log in args.logs:
        lines = log.read_bytes().splitlines() if log.exists() else []
        if not lines:
            print(f"{log}: no test ran")
            total["failed"] += 1
        for test in map(json.loads, lines):
            total += count_test(test["name"], test["result"], test["stdout"])
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
