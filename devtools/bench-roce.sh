#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail

if (($# > 0)) && [[ $1 == -h || $1 == --help ]]; then
	cat <<END
Usage: devtools/bench-roce.sh [OPTION OF ib_write_bw]...
Run ib_write_bw with 64 KiB messages between two softhca-run processes, and plain UDP with GSO and
GRO between two others, in turns on loopback. Run devtools/build.sh --tests first.

BUILD_DIR names the build folder (default: build/ in the source tree).
END
	exit
fi

build=${BUILD_DIR:-$(dirname "$(dirname "$(realpath "$0")")")/build}
rounds=5
port=$((20000 + $$ % 10000))
write_bw=(timeout 120 "$build/softhca-run" ib_write_bw -F -N -s 65536 -n 40000 --report_gbits
	--output=bandwidth -p "$port" "$@")

measure_roce() {
	"${write_bw[@]}" >/dev/null &
	until [[ $(ss -Hltn "sport = $port") ]]; do
		kill -0 $! || exit
		sleep 0.05
	done
	"${write_bw[@]}" 127.0.0.1 || exit
	wait $!
}

printf '%12s %12s %8s\n' 'ib_write_bw' 'plain UDP' ratio
ratios=()
for ((round = 0; round < rounds; round++)); do
	roce=$(measure_roce)
	udp=$("$build/peer_udp" 1)
	ratios+=("$(awk "BEGIN { printf \"%.2f\", $roce / $udp }")")
	awk "BEGIN { printf \"%7.1f Gb/s %7.1f Gb/s %8.2f\n\", $roce, $udp, ${ratios[-1]} }"
done
echo "median ratio: $(printf '%s\n' "${ratios[@]}" | sort -n | sed -n "$((rounds / 2 + 1))p")"
