#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
#
# Set up, build and run all tests. The arguments and BUILD_DIR are those of build.sh.

set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
build=${BUILD_DIR:-$root/build}
log=$build/meson-logs/testlog.json

if [[ ${1-} == -h || ${1-} == --help ]]; then
	echo "Usage: devtools/test.sh [--card IBDEV] [-DOPTION=VALUE]..."
	echo "Install what is missing, build into BUILD_DIR (default: build/) and run all tests."
	echo "With --card, run the drivers' tests on that RDMA device, such as mlx5_0."
	exit
fi
selection=()
if [[ ${1-} == --card ]]; then
	export MLX5SIG_TEST_IBDEV=${2:?give the name of an RDMA device after --card}
	selection=(--suite crypto --suite compress)
	shift 2
fi

rm -f "$log"
if ! "$root/devtools/build.sh" --tests "$@"; then
	echo "test.sh: the build failed, so no test ran" >&2
	echo "0 passed, 1 failed"
	exit 1
fi
status=0
# With meson's own value, calloc() writes all 36 MiB of each adapter's tables.
export MALLOC_PERTURB_=0
# Many tests mostly wait, for DPDK to start or for a peer.
meson test -C "$build" --num-processes $((2 * $(nproc))) --print-errorlogs "${selection[@]}" || status=$?
python3 "$root/devtools/count_tests.py" "$log"
exit "$status"
