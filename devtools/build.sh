#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail

usage() {
	cat <<END
Usage: devtools/build.sh [--tests] [--bench] [--lint] [--emulate] [--fuzz]
                         [--target=NAME]... [--packages-only] [-DOPTION=VALUE]...
Install the Debian packages that are missing, fetch DPDK's driver headers and build.

  --tests   also install what the tests and benchmarks need, and build the tests
  --bench   also install valgrind, for devtools/bench.sh
  --lint    also install the linters
  --emulate also install qemu and the compiler for Arm, for devtools/emulate.sh
  --packages-only
            stop before building
  --fuzz    also install clang and libFuzzer, for devtools/fuzz.sh
  --target= build only that, not everything
  -D...     an option for meson

BUILD_DIR names the build folder (default: build/ in the source tree).
END
}

build_packages=(gcc libc6-dev meson ninja-build pkgconf xz-utils libdpdk-dev libisal-dev
	libgcrypt20-dev libjansson-dev libdeflate-dev liblz4-dev libxxhash-dev zlib1g-dev
	libibverbs-dev e2fsprogs help2man)
test_packages=(dpdk dpdk-dev libsystemd-dev libcmocka-dev libssl-dev libsimde-dev python3-cryptography
	python3-cryptography-vectors python3-pyelftools python3-pytest cryptsetup-bin tabix time tmux
	ibverbs-utils python3-pyverbs python3-scapy librdmacm-dev rdmacm-utils perftest tshark iproute2
	ucx-utils openmpi-bin libopenmpi-dev libfabric-bin fio cmake dpdk-doc)
lint_packages=(git ccache clang clang-format clang-tidy shellcheck flake8 mypy)

missing_among() {
	local package
	for package; do
		# A DPDK that was installed from source is as good as Debian's.
		if [[ $package == libdpdk-dev ]] && pkg-config --exists libdpdk 2>/dev/null; then
			continue
		fi
		if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
			echo "$package"
		fi
	done
}

install_missing() {
	local missing as_root=()
	if ! command -v dpkg-query >/dev/null; then
		echo "build.sh: this is not Debian; install the equivalents of these yourself: $*" >&2
		return
	fi
	mapfile -t missing < <(missing_among "$@")
	((${#missing[@]} > 0)) || return 0
	if ((EUID != 0)); then
		if ! command -v sudo >/dev/null; then
			echo "build.sh: packages are missing; as root, run: apt-get install ${missing[*]}" >&2
			exit 2
		fi
		as_root=(sudo)
	fi
	echo "Installing ${missing[*]}"
	# An unrelated source that is out of reach must not stop the installation.
	"${as_root[@]}" apt-get -qq update || true
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}" </dev/null
}

root=$(dirname "$(dirname "$(realpath "$0")")")
build=${BUILD_DIR:-$root/build}
packages=("${build_packages[@]}")
options=()
builds=true
targets=()
for argument; do
	case $argument in
	--tests)
		packages+=("${test_packages[@]}")
		options+=(-Dtests=true)
		;;
	--bench) packages+=(valgrind) ;;
	--emulate) packages+=(qemu-user-static gcc-aarch64-linux-gnu libc6-dev-arm64-cross) ;;
	--packages-only) builds=false ;;
	--lint) packages+=("${lint_packages[@]}") ;;
	--fuzz) packages+=(clang libclang-rt-dev llvm) ;;
	--target=?*) targets+=("${argument#*=}") ;;
	-D?*) options+=("$argument") ;;
	-h | --help)
		usage
		exit
		;;
	*)
		echo "build.sh: unknown argument '$argument'; see --help" >&2
		exit 2
		;;
	esac
done

install_missing "${packages[@]}"
"$root/devtools/fetch-dpdk-headers.sh"
$builds || exit 0
if [[ ! -f $build/build.ninja ]]; then
	if [[ -n $(missing_among "${test_packages[@]}") && ${options[*]} != *-Dtests=* ]]; then
		options+=(-Dtests=false)
	fi
	meson setup "${options[@]}" "$build" "$root"
elif ((${#options[@]} > 0)); then
	meson configure "${options[@]}" "$build"
fi
ninja -C "$build" "${targets[@]}"
