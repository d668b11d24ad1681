# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this use them

# What bench-roce.sh and bench-iwarp.sh share.

build=${BUILD_DIR:-$(dirname "$(dirname "$(realpath "$0")")")/build}
rounds=5
writes=40000
port=$((20000 + $$ % 10000))
write_bw=(ib_write_bw -F -N -s 65536 -n "$writes" --report_gbits --output=bandwidth -p "$port" "$@")

await_listener() {
	until [[ $(ss -Hltn "$1") ]]; do
		kill -0 $! || exit
		sleep 0.05
	done
}

# Its arguments are softhca-run's. Prints the client's output.
run_perftest() {
	timeout 120 "$build/softhca-run" "$@" >/dev/null &
	await_listener "sport = $port"
	timeout 120 "$build/softhca-run" "$@" 127.0.0.1 || exit
	wait $!
}

ratio() {
	awk "BEGIN { printf \"%.2f\", $1 / $2 }"
}

median() {
	printf '%s\n' "$@" | sort -n | sed -n "$(($# / 2 + 1))p"
}
