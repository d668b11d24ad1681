#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail

usage() {
	cat <<END
Usage: devtools/fuzz.sh [--seconds N | --brief] [TARGET]...
Build the fuzz targets with clang, ASan and UBSan, and run each in turn.

  --seconds N   how long each runs (default: 600); its corpus is kept for the next time
  --brief       a fixed number of runs from fixed seeds
  TARGET        any of: ${!brief_runs[*]} (default: all)

BUILD_DIR names the build folder (default: build-fuzz/ in the source tree). Logs, corpora and
inputs that failed are in its fuzz/. To repeat a failure: BUILD_DIR/app/test/fuzz/fuzz_TARGET INPUT
END
}

declare -A brief_runs=([wqes]=2000 [mailboxes]=2000 [decoder]=2000 [gzip]=5000 [uverbs]=2000
	[roce]=2000 [iwarp]=2000 [cm]=2000 [container]=20000)
root=$(dirname "$(dirname "$(realpath "$0")")")
export BUILD_DIR=${BUILD_DIR:-$root/build-fuzz}
seconds=600
brief=false
targets=()
while (($# > 0)); do
	case $1 in
	--seconds)
		seconds=${2:?give a number after --seconds}
		shift
		;;
	--brief) brief=true ;;
	-h | --help)
		usage
		exit
		;;
	*)
		if [[ ! -v brief_runs[$1] ]]; then
			echo "fuzz.sh: unknown argument '$1'; see --help" >&2
			exit 2
		fi
		targets+=("$1")
		;;
	esac
	shift
done
((${#targets[@]} > 0)) || targets=("${!brief_runs[@]}")

goals=("${targets[@]/#/--target=app/test/fuzz/fuzz_}")
CC=${CC:-clang} "$root/devtools/build.sh" --tests --fuzz "${goals[@]}" -Dwerror=true \
	-Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1 -Ddebug=false \
	-Dc_args='-gline-tables-only -fsanitize=fuzzer-no-link -fno-sanitize-recover=all'

status=0
for target in "${targets[@]}"; do
	out=$BUILD_DIR/fuzz/$target
	limits=(-max_total_time="$seconds")
	if $brief; then
		out+=-brief
		limits=(-seed=1 -runs="${brief_runs[$target]}")
		rm -rf "$out"
	fi
	mkdir -p "$out/corpus"
	python3 "$root/app/test/fuzz/seeds.py" "$target" "$out/corpus"
	# Leaks are still found, once, at the end.
	if UBSAN_OPTIONS=print_stacktrace=1 CMOCKA_TEST_ABORT=1 /usr/bin/time -f '%e s, %U + %S s of CPU' \
		"$BUILD_DIR/app/test/fuzz/fuzz_$target" "${limits[@]}" -max_len=2048 -timeout=120 \
		-close_fd_mask=2 -detect_leaks=0 -artifact_prefix="$out/" "$out/corpus" 2>"$out/log"; then
		echo "$target: $(sed -En 's/^#([0-9]+)\s+DONE +cov: ([0-9]+).*/\1 runs, \2 edges/p' "$out/log"), $(tail -1 "$out/log")"
	else
		tail -n 120 "$out/log"
		echo "fuzz.sh: $target failed; see $out/log" >&2
		status=1
	fi
done
exit "$status"
