#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
#
# AES-256-XTS with T10-DIF on one core: dpdk-testsig bench beside the two-pass pipeline of
# peer_pipeline.c. They take turns, so that noise falls on both, and each keeps its best figure.

set -euo pipefail
export LC_ALL=C

root=$(dirname "$(dirname "$(realpath "$0")")")
build=${BUILD_DIR:-$root/build}
turns=3
# Op size, block size, working set in MiB.
rows=("4096 512 0" "65536 4096 0" "512 512 0" "4096 512 256")

"$root/devtools/build.sh" --tests >/dev/null

# Prints lines of "WHO DIRECTION GB/s".
take_turn() {
	local direction
	"$build/peer_pipeline" "$1" "$2" "$3" $(($3 > 0 ? 4 : 50)) |
		awk '$1 == "xts+insert" { print "peer protect", $2 }
		     $1 == "strip+xts" { print "peer recover", $2 }'
	for direction in protect recover; do
		"$build/dpdk-testsig" bench --json --direction "$direction" --op-size "$1" --block "$2" \
			--working-set "$3" |
			python3 -c 'import json, sys
result = json.load(sys.stdin)
print("ours", result["direction"], result["gb_per_s"])'
	done
}

lscpu | sed -n 's/^Model name: */CPU: /p'
echo "Direction      Op  Block  Set MiB  mlx5sig GB/s  Peer GB/s  Ratio"
for row in "${rows[@]}"; do
	read -r op block set <<<"$row"
	for ((turn = 0; turn < turns; turn++)); do
		take_turn "$op" "$block" "$set"
	done | awk -v op="$op" -v block="$block" -v set="$set" '
		function show(way) {
			printf "%-9s %7d %6d %8d %13.2f %10.2f %6.2f\n", way, op, block, set,
				best["ours", way], best["peer", way], best["ours", way] / best["peer", way]
		}
		$3 > best[$1, $2] { best[$1, $2] = $3 }
		END { show("protect"); show("recover") }'
done
