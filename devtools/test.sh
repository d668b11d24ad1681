#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
#
# Set up, build and run all tests. The arguments and BUILD_DIR are those of build.sh.

set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
build=${BUILD_DIR:-$root/build}
log=$build/meson-logs/testlog.json

if [[ ${1-} == -h || ${1-} == --help ]]; then
	echo "Usage: devtools/test.sh [-DOPTION=VALUE]..."
	echo "Install what is missing, build into BUILD_DIR (default: build/) and run all tests."
	exit
fi

rm -f "$log"
if ! "$root/devtools/build.sh" --tests "$@"; then
	echo "test.sh: the build failed, so no test ran" >&2
	echo "0 passed, 1 failed"
	exit 1
fi
status=0
meson test -C "$build" --print-errorlogs || status=$?
python3 "$root/devtools/count_tests.py" "$log"
exit "$status"
