#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail
export LC_ALL=C

usage() {
	cat <<END
Usage: devtools/bench-compress.sh [FILE]...
Run DPDK's dpdk-test-compress-perf on one core: compress_mlx5sig beside compress_isal at level 1,
and beside compress_zlib at levels 6 and 9. They take turns, so that noise falls on both, and each
keeps its best figure. Each driver inflates its own output.

Without files, the text is the modules of Debian's perl-base, and the binary is bash.
TURNS is the number of turns (default: 7). BUILD_DIR names the build folder.
END
}

root=$(dirname "$(dirname "$(realpath "$0")")")
build=${BUILD_DIR:-$root/build}
turns=${TURNS:-7}
# Level, peer.
rows=("1 isal" "6 zlib" "9 zlib")

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
	usage
	exit
fi
if [[ ! $turns =~ ^[1-9][0-9]*$ ]]; then
	echo "bench-compress.sh: TURNS is '$turns'; give a whole number above 0" >&2
	exit 2
fi
for file; do
	if [[ ! -f $file || ! -r $file || ! -s $file ]]; then
		echo "bench-compress.sh: '$file' is not a readable file with data in it; see --help" >&2
		exit 2
	fi
done

"$root/devtools/build.sh" --tests >/dev/null

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if (($# == 0)); then
	dpkg-query -L perl-base | grep '\.pm$' | sort | xargs -d '\n' cat >"$work/text"
	cp /bin/bash "$work/binary"
	set -- "$work/text" "$work/binary"
fi
read -r first_cpu last_cpu < <(python3 -c 'import os
print(min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0)))')

# measure DRIVER LEVEL FILE: prints "DRIVER BYTES PERCENT DEFLATE_GBPS INFLATE_GBPS".
measure() {
	if ! LD_LIBRARY_PATH=$build/drivers dpdk-test-compress-perf \
		--lcores "0@$first_cpu,1@$last_cpu" --no-huge -m 512 --no-pci --no-shconf \
		--no-telemetry -d librte_compress_mlx5sig.so --vdev "compress_$1" -- \
		--driver-name "compress_$1" --compress-level "$2" --input-file "$3" --seg-sz 59460 \
		--max-num-sgl-segs 1 --burst-sz 32 --pool-sz 256 --num-iter 1 --huffman-enc dynamic \
		--window-sz 15 >"$work/log" 2>&1 ||
		! awk -v driver="$1" 'heading { print driver, $3, $4, $5, $6; found = 1 }
			{ heading = /Decomp \[Gbps\]/ }
			END { exit !found }' "$work/log"; then
		cat "$work/log" >&2
		echo "bench-compress.sh: compress_$1 failed at level $2 on '$3'" >&2
		exit 1
	fi
}

lscpu | sed -n 's/^Model name: */CPU: /p'
echo "                             Deflate, Gbit/s      Inflate, Gbit/s    Size, % of input"
echo "File         Level  Peer   Ours   Peer  Ratio   Ours   Peer  Ratio   Ours   Peer  Ratio"
for file; do
	for row in "${rows[@]}"; do
		read -r level peer <<<"$row"
		for ((turn = 0; turn < turns; turn++)); do
			measure mlx5sig "$level" "$file"
			measure "$peer" "$level" "$file"
		done >"$work/figures"
		printf '%-12.12s %5d  %s' "${file##*/}" "$level" "$peer"
		awk -v ours=mlx5sig -v peer="$peer" '
			function show(best) {
				printf " %6.2f %6.2f %6.2f", best[ours], best[peer],
					best[peer] ? best[ours] / best[peer] : 0
			}
			{ bytes[$1] = $2; percent[$1] = $3 }
			$4 > deflate[$1] { deflate[$1] = $4 }
			$5 > inflate[$1] { inflate[$1] = $5 }
			END {
				show(deflate)
				show(inflate)
				printf " %6.2f %6.2f %6.3f\n", percent[ours], percent[peer],
					bytes[ours] / bytes[peer]
			}' "$work/figures"
	done
done
