#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail

if (($# > 0)) && [[ $1 == -h || $1 == --help ]]; then
	cat <<END
Usage: devtools/bench-roce.sh [OPTION OF ib_write_bw]...
Run programs in turns on loopback, each between two processes. For bandwidth: plain UDP with GSO and
GRO, ib_write_bw with 64 KiB messages under softhca-run, and the crypto PMD's 64 KiB writes with
AES-256-XTS and T10-DIF. For latency: plain UDP that sleeps, plain UDP that spins, and ib_send_lat,
with 64-byte messages. Run devtools/build.sh --tests first.

BUILD_DIR names the build folder (default: build/ in the source tree).
END
	exit
fi

# shellcheck source=devtools/bench-lib.sh
. "$(dirname "$(realpath "$0")")/bench-lib.sh"
send_lat=(ib_send_lat -F -s 64 -n 20000 -p "$port")

# The examples' TCP port is fixed, so these addresses are this run's own.
server=127.62.$(($$ >> 8 & 255)).$(($$ & 255))
client=127.63.${server#127.62.}
cpus=$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)

# Its server is a verbs program under softhca-run, as ib_write_bw's is.
measure_protected() {
	timeout 120 "$build/softhca-run" --addr "$server" "$build/app/test/roce/rdma_protect" \
		serve "$server" /dev/null >/dev/null &
	await_listener "src $server"
	timeout 120 "$build/bench_remote" --lcores "0@($cpus)" --no-huge -m 128 --no-pci --no-shconf \
		--no-telemetry --log-level 'lib.*:error' \
		--vdev "crypto_mlx5sig,addr=$client" -- "$server" "$writes" || exit
	wait $!
}

printf '%12s %12s %8s %12s %8s\n' 'plain UDP' ib_write_bw ratio protected ratio
to_udp=() to_plain=()
for ((round = 0; round < rounds; round++)); do
	udp=$("$build/peer_udp" 1)
	roce=$(run_perftest "${write_bw[@]}")
	protected=$(measure_protected)
	to_udp+=("$(ratio "$roce" "$udp")")
	to_plain+=("$(ratio "$protected" "$roce")")
	awk "BEGIN { printf \"%7.1f Gb/s %7.1f Gb/s %8.2f %7.1f Gb/s %8.2f\n\", \
		$udp, $roce, ${to_udp[-1]}, $protected, ${to_plain[-1]} }"
done
echo "median ratio of ib_write_bw to plain UDP: $(median "${to_udp[@]}")"
echo "median ratio of protected writes to ib_write_bw: $(median "${to_plain[@]}")"

printf '\n%12s %12s %12s %12s %12s\n' 'sleeping UDP' 'spinning UDP' ib_send_lat 'to sleeping' \
	'to spinning'
to_sleeping=() to_spinning=()
for ((round = 0; round < rounds; round++)); do
	sleeping=$("$build/peer_udp_latency" sleep)
	spinning=$("$build/peer_udp_latency" spin)
	# The column t_typical, which is the median.
	roce=$(run_perftest "${send_lat[@]}" | awk '$1 == 64 { print $5 }')
	to_sleeping+=("$(ratio "$roce" "$sleeping")")
	to_spinning+=("$(ratio "$roce" "$spinning")")
	printf '%9s us %9s us %9s us %12s %12s\n' "$sleeping" "$spinning" "$roce" \
		"${to_sleeping[-1]}" "${to_spinning[-1]}"
done
echo "median ratio of ib_send_lat to sleeping UDP: $(median "${to_sleeping[@]}")"
echo "median ratio of ib_send_lat to spinning UDP: $(median "${to_spinning[@]}")"
