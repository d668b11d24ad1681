#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail

if (($# > 1)) || [[ ${1-} == -h || ${1-} == --help ]]; then
	cat <<END
Usage: devtools/quickstart.sh [FILE]
Build, protect FILE (by default a new ext4 image), catch a flipped bit, recover and compare.
FILE is only read. Two copies of it are made in TMPDIR (default /tmp), and removed afterwards.
END
	exit $(($# > 1 ? 2 : 0))
fi

die() {
	echo "quickstart.sh: $*" >&2
	exit 2
}

step() {
	printf '\n== %s\n' "$*"
}

testsig() {
	echo "\$ dpdk-testsig$(printf ' %q' "$@")"
	"$build/dpdk-testsig" "$@"
}

flip_bit() {
	local byte
	byte=$(od -An -tu1 -j "$2" -N 1 "$1")
	printf '%b' "\\0$(printf %o $((byte ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

root=$(dirname "$(dirname "$(realpath "$0")")")
build=$(realpath -m "${BUILD_DIR:-$root/build}")
if (($# == 1)); then
	[[ -r $1 && (-f $1 || -b $1) ]] || die "'$1' is not a file or block device that you can read"
	file=$(realpath -- "$1")
fi
"$root/devtools/build.sh"

PATH=$PATH:/usr/sbin:/sbin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
if (($# == 0)); then
	step "Make an ext4 image"
	file=ext4.img
	mke2fs -q -t ext4 -d "$root/drivers" "$file" 64M
fi
length=$(wc -c <"$file")
head -c 64 /dev/urandom >key

step "Protect: encrypt each block with AES-256-XTS and append its T10-DIF field"
testsig protect --key-file key "$file" protected

if ((length > 0)); then
	header=128
	block=$((length / 512 / 2))
	step "Flip one bit in block $block"
	flip_bit protected $((header + block * 520 + 100))
	status=0
	testsig verify protected || status=$?
	((status == 1)) || die "the flipped bit was not caught: verify ended with status $status"
	echo "Caught. Flipping it back."
	flip_bit protected $((header + block * 520 + 100))
else
	step "The file is empty, so it has no bit to flip"
fi

step "Recover: check, strip and decrypt"
testsig recover --key-file key protected recovered
cmp "$file" recovered
echo "The recovered file is identical to the original ($length bytes)."

step "Speed of one core, without file I/O"
testsig bench
