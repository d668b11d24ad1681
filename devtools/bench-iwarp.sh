#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail

if (($# > 0)) && [[ $1 == -h || $1 == --help ]]; then
	cat <<END
Usage: devtools/bench-iwarp.sh [OPTION OF ib_write_bw]...
Run plain TCP, and ib_write_bw -R on iWARP with MPA's CRC and without it, in turns on loopback. Each
moves 64 KiB at a time between two processes. Run devtools/build.sh --tests first.

BUILD_DIR names the build folder (default: build/ in the source tree).
END
	exit
fi

# shellcheck source=devtools/bench-lib.sh
. "$(dirname "$(realpath "$0")")/bench-lib.sh"

printf '%12s %12s %8s %12s %8s\n' 'plain TCP' ib_write_bw ratio 'without CRC' ratio
with=() without=()
for ((round = 0; round < rounds; round++)); do
	tcp=$("$build/peer_tcp" 1)
	checked=$(run_perftest --transport iwarp "${write_bw[@]}" -R)
	unchecked=$(run_perftest --transport iwarp --mpa-crc off "${write_bw[@]}" -R)
	with+=("$(ratio "$checked" "$tcp")")
	without+=("$(ratio "$unchecked" "$tcp")")
	awk "BEGIN { printf \"%7.1f Gb/s %7.1f Gb/s %8.2f %7.1f Gb/s %8.2f\n\", \
		$tcp, $checked, ${with[-1]}, $unchecked, ${without[-1]} }"
done
echo "median ratio of ib_write_bw to plain TCP: $(median "${with[@]}")"
echo "median ratio without the CRC: $(median "${without[@]}")"
