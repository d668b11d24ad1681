#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail

if (($# > 0)); then
	echo "Usage: devtools/coverage.sh"
	echo "Run all tests under gcov, list the lines of drivers/ that none reached, and fail below 90%."
	echo "BUILD_DIR names the build folder (default: build-coverage/ in the source tree)."
	[[ $1 == -h || $1 == --help ]] || exit 2
	exit
fi

root=$(dirname "$(dirname "$(realpath "$0")")")
export BUILD_DIR=${BUILD_DIR:-$root/build-coverage}
"$root/devtools/build.sh" --tests -Db_coverage=true -Doptimization=0 -Ddebug=false \
	-Dc_args='-fprofile-update=atomic -DSHCA_SMALL_KERNELS'
find "$BUILD_DIR" -name '*.gcda' -delete
status=0
meson test -C "$BUILD_DIR" --print-errorlogs --timeout-multiplier 5 || status=$?
python3 "$root/devtools/coverage_report.py" "$BUILD_DIR"
exit "$status"
