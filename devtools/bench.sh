#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
#
# Build, link the peers to the fastest libraries at hand, and run bench.py: see --help.

set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
build=$(realpath -m "${BUILD_DIR:-$root/build}")
prefix=${OPENSSL_PREFIX:-}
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
openssl=(-lcrypto)
if [[ -n $prefix ]]; then
	if [[ ! -e $prefix/lib/libcrypto.so ]]; then
		echo "bench.sh: OPENSSL_PREFIX '$prefix' has no lib/libcrypto.so; name another" >&2
		exit 2
	fi
	prefix=$(realpath "$prefix")
	openssl=(-I"$prefix/include" "$prefix/lib/libcrypto.so" "-Wl,-rpath,$prefix/lib")
fi

# The functions that we call came with isa-l_crypto 2.25.
isal_crypto=()
if pkg-config --atleast-version=2.25 libisal_crypto; then
	read -ra isal_crypto < <(pkg-config --cflags --libs libisal_crypto)
	isal_crypto+=("-DPEER_ISAL_CRYPTO=\"$(pkg-config --modversion libisal_crypto)\""
		"-Wl,-rpath,$(pkg-config --variable=libdir libisal_crypto)")
else
	echo "bench.sh: pkg-config finds no libisal_crypto 2.25 or newer, which may be the fastest peer" >&2
fi

# meson links these to the system's OpenSSL alone.
peers=("${openssl[@]}" "${isal_crypto[@]}" -lgcrypt -lisal)
read -ra dpdk < <(pkg-config --cflags --libs libdpdk)
mkdir -p "$build/peers"
cc -O2 -D_GNU_SOURCE "$root/devtools/peer_pipeline.c" -o "$build/peers/peer_pipeline" "${peers[@]}"
for program in bench_drives bench_shapes; do
	cc -O2 -D_GNU_SOURCE -DALLOW_EXPERIMENTAL_API -I"$root/drivers/crypto/mlx5" \
		-I"$root/drivers/common/mlx5" "$root/devtools/$program.c" -o "$build/peers/$program" \
		"${peers[@]}" -L"$build/drivers" -Wl,-rpath,"$build/drivers" -lrte_crypto_mlx5sig \
		-lrte_common_mlx5sig "${dpdk[@]}"
done
BUILD_DIR=$build exec "${bench[@]}" "$@"
