#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
#
# Usage: build-example.sh FOLDER OUTPUT 'DPDK FLAGS' COMPILER...
# Build one of DPDK's examples. Reading DPDK's headers takes most of the time, so its files are
# compiled as one, but for sp6.c, whose private names clash with those of sp4.c.

set -euo pipefail

read -ra flags <<<"$3"
apart=()
together=()
for file in "$1"/*.c; do
	if [[ $file == */sp6.c ]]; then
		apart+=("$file")
	else
		together+=("$file")
	fi
done
printf '#include "%s"\n' "${together[@]}" |
	"${@:4}" -O0 -w -DALLOW_EXPERIMENTAL_API -o "$2" -x c - -x none "${apart[@]}" "${flags[@]}"
