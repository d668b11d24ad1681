#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
#
# Install the last commit from a git URL and from a release tarball, outside the checkout. With the
# sources and builds gone, use each installation as an ordinary user.

set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
"$root/devtools/build.sh" --tests --packages-only
sdk=$root/.dpdk-sdk/$(pkg-config --modversion libdpdk)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "check-install.sh: line $LINENO failed: $BASH_COMMAND" >&2' ERR
set -E
umask 022
chmod 755 "$work"
cd "$work"
# Meson finds ccache by itself, and the second build is then quick.
export CCACHE_DIR=$work/cache

quietly() {
	"$@" &>log || { cat log && false; }
}

# install_from SOURCE PREFIX
install_from() {
	echo "== Install $1 into $2"
	quietly meson setup --prefix "$2" --libdir lib -Dtests=false -Ddpdk_sdk="$sdk" \
		-Doptimization=0 -Ddebug=false "$1/build" "$1"
	quietly meson install -C "$1/build"
}

# Only staged: the machine's own DPDK stays as it is.
check_dpdk_prefix() {
	local drivers driver
	echo "== Stage $1 for DPDK's own prefix"
	# shellcheck disable=SC2046 # pkg-config gives several words.
	drivers=$(cc -E -P $(pkg-config --cflags libdpdk) - <<<RTE_EAL_PMD_PATH | tail -n 1 | tr -d '"')
	quietly meson configure --prefix "$(pkg-config --variable=prefix libdpdk)" "$1/build"
	quietly meson install -C "$1/build" --destdir "$work/staged"
	for driver in crypto compress; do
		test -f "staged$(readlink "staged$drivers/librte_${driver}_mlx5sig.so")"
	done
}

use() {
	local prefix=$1 program eal=(--no-huge -m 128 --no-pci --no-shconf --no-telemetry)
	echo "== Use $prefix as $(id -un)"
	export PATH=$prefix/bin:/usr/bin:/bin PKG_CONFIG_PATH=$prefix/lib/pkgconfig:${PKG_CONFIG_PATH-}
	head -c 64 /dev/urandom >key
	head -c 1M /dev/urandom >plain
	dpdk-testsig protect --key-file key plain protected
	softhca-run dpdk-testsig recover --devargs ibdev=mlx5_0 --key-file key protected recovered
	cmp plain recovered
	dpdk-testsig compress plain plain.gz
	gzip -dc plain.gz | cmp plain -

	for program in dpdk-testsig softhca-run; do
		grep -q '\\-devargs' "$prefix/share/man/man1/$program.1"
	done

	# The example never calls the compress driver, which must be there all the same.
	eal+=(--vdev crypto_mlx5sig --vdev compress_mlx5sig)
	# shellcheck disable=SC2046 # pkg-config gives several words.
	{
		cc -DALLOW_EXPERIMENTAL_API ../protect_blocks.c -o shared $(pkg-config --cflags --libs libmlx5sig)
		cc -DALLOW_EXPERIMENTAL_API ../protect_blocks.c -o static $(pkg-config --static --cflags --libs libmlx5sig)
	}
	LD_LIBRARY_PATH=$prefix/lib:${LD_LIBRARY_PATH-} ./shared "${eal[@]}"
	./static "${eal[@]}"
	[[ $(readelf -d static) != *@(librte_|libsofthca)* ]]
}

# Neither DPDK's headers nor its libraries are named here.
use_prm_library() {
	local prefix=$1 header flags libs
	echo "== Use libmlx5sig-prm of $prefix"
	flags=$(PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig pkg-config --cflags libmlx5sig-prm)
	libs=$(PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig pkg-config --libs libmlx5sig-prm)
	# shellcheck disable=SC2086 # pkg-config gives several words.
	{
		for header in "$prefix"/include/mlx5sig/*/*.h; do
			cc -std=c11 -D_DEFAULT_SOURCE -Wall -Werror -fsyntax-only $flags -include "$header" -xc /dev/null
		done
		cc -c $flags ../post_wqes.c
		cc -o post_shared post_wqes.o $libs -Wl,-rpath,"$prefix/lib" -lmlx5 -libverbs
		cc -o post_static post_wqes.o -Wl,-Bstatic $libs -Wl,-Bdynamic -lmlx5 -libverbs
	}
	[[ $(ldd post_shared) != *librte_* ]]
	"$prefix/bin/softhca-run" ./post_shared >/dev/null
	"$prefix/bin/softhca-run" ./post_static >/dev/null
}

# use_build_tools PREFIX shared|static: the installed examples' own projects, which find the
# libraries at run time without help.
use_build_tools() {
	local prefix=$1 examples=$1/share/doc/mlx5sig/examples is_static=false build program
	local eal=(--no-huge -m 128 --no-pci --no-shconf --no-telemetry)
	echo "== Link $prefix $2 with meson and CMake"
	export PKG_CONFIG_PATH=$prefix/lib/pkgconfig:${PKG_CONFIG_PATH-}
	[[ $2 == shared ]] || is_static=true
	test -f "$examples/../doc/guide/install.md"
	quietly meson setup -Dprefer_static=$is_static -Ddebug=false meson "$examples"
	quietly cmake -G Ninja -DSTATIC=$is_static -B cmake -S "$examples"
	for build in meson cmake; do
		quietly ninja -C $build gcm_message post_wqes
		# It calls neither driver by name, and must have both.
		quietly $build/gcm_message "${eal[@]}" --vdev crypto_mlx5sig --vdev compress_mlx5sig
		quietly "$prefix/bin/softhca-run" $build/gcm_message "${eal[@]}" --vdev crypto_mlx5sig,ibdev=mlx5_0
		quietly "$prefix/bin/softhca-run" $build/post_wqes
		for program in gcm_message post_wqes; do
			if $is_static; then
				[[ $(readelf -d $build/$program) != *@(librte_|libsofthca|libmlx5sig)* ]]
			else
				[[ $(readelf -d $build/$program) == *NEEDED*mlx5sig* ]]
			fi
		done
	done
}

git clone -q "file://$root" clone
install_from clone "$work/from-git"
quietly meson dist -C clone/build --no-tests --formats gztar
mkdir tarball
tar -xf clone/build/meson-dist/*.tar.gz -C tarball --strip-components 1
install_from tarball "$work/from-tarball"
check_dpdk_prefix tarball
cp from-tarball/share/doc/mlx5sig/examples/{protect_blocks,post_wqes}.c .
rm -rf clone tarball

as_user=()
((EUID != 0)) || as_user=(setpriv --reuid nobody --regid nogroup --clear-groups)
declare -A linking=([git]=shared [tarball]=static)
for source in git tarball; do
	mkdir -m 777 "use-$source"
	env -C "use-$source" CCACHE_DISABLE=1 TMPDIR="$work/use-$source" "${as_user[@]}" \
		bash -euo pipefail -c "$(declare -f quietly use use_prm_library use_build_tools)
			use \"\$1\"; use_prm_library \"\$1\"; use_build_tools \"\$@\"" \
		- "$work/from-$source" "${linking[$source]}"
done
echo "Both installations work."
