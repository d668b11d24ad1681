#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
#
# Build, link the peer to the fastest OpenSSL at hand, and run bench.py: see --help.

set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
build=$(realpath -m "${BUILD_DIR:-$root/build}")
prefix=${OPENSSL_PREFIX:-}
peer=$build/peer_pipeline
bench=(env PYTHONPATH="$root" python3 -B "$root/devtools/bench.py")

"${bench[@]}" --check-arguments "$@"
[[ " $* " != *" --help "* && " $* " != *" -h "* ]] || exit 0
"$root/devtools/build.sh" --tests --bench >/dev/null

# XTS on VAES came with OpenSSL 3.5.
if [[ -z $prefix ]] && ! pkg-config --atleast-version=3.5 libcrypto; then
	if [[ -e $build/openssl/lib/libcrypto.so ]] || { command -v micromamba >/dev/null &&
		micromamba create -q -y -p "$build/openssl" --override-channels -c conda-forge \
			'openssl>=3.5' >&2; }; then
		prefix=$build/openssl
	else
		echo "bench.sh: this OpenSSL is older than 3.5, which flatters us; set OPENSSL_PREFIX" >&2
	fi
fi
if [[ -n $prefix ]]; then
	if [[ ! -e $prefix/lib/libcrypto.so ]]; then
		echo "bench.sh: OPENSSL_PREFIX '$prefix' has no lib/libcrypto.so; name another" >&2
		exit 2
	fi
	prefix=$(realpath "$prefix")
	peer=$build/peer_pipeline_newer
	cc -O2 -D_GNU_SOURCE -I"$prefix/include" "$root/devtools/peer_pipeline.c" -o "$peer" \
		"$prefix/lib/libcrypto.so" -Wl,-rpath,"$prefix/lib" -lgcrypt -lisal
fi
BUILD_DIR=$build PEER=$peer exec "${bench[@]}" "$@"
