#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail

usage() {
	cat <<END
Usage: devtools/soak.sh [--tsan] [--ops N] [--devargs LIST]
Run mixed ops through both PMDs on two threads, amid faults, and check every output.

  --tsan      build with ThreadSanitizer, and run with exec=thread
  --ops N     default: 100000000, or 1000000 with --tsan
  --devargs   more device arguments, such as exec=thread or cpu=portable

BUILD_DIR names the build folder (default: build/, or build-tsan/ with --tsan).
END
}

root=$(dirname "$(dirname "$(realpath "$0")")")
default_build=$root/build
default_ops=100000000
devargs=timeout_ms=100
options=()
while (($# > 0)); do
	case $1 in
	--tsan)
		default_build=$root/build-tsan
		default_ops=1000000
		devargs+=,exec=thread
		options=(-Db_sanitize=thread -Doptimization=1)
		;;
	--ops)
		ops=${2:?give a number after --ops}
		shift
		;;
	--devargs)
		devargs+=,${2:?give a list after --devargs}
		shift
		;;
	-h | --help)
		usage
		exit
		;;
	*)
		echo "soak.sh: unknown argument '$1'; see --help" >&2
		exit 2
		;;
	esac
	shift
done

export BUILD_DIR=${BUILD_DIR:-$default_build}
"$root/devtools/build.sh" --tests --target=app/test/soak/soak "${options[@]}"
time "$BUILD_DIR/app/test/soak/soak" "${ops:-$default_ops}" "$devargs"
