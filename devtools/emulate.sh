#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail

usage() {
	cat <<END
Usage: devtools/emulate.sh TARGET [ARGUMENT OF MESON TEST]...
On an x86 machine, run the tests under qemu-user. TARGET is one of:

  arm      cross-build into build-arm/, against Debian's arm64 packages
  x86      each of these CPUs in turn: ${x86_levels[*]}
  MODEL    one x86 CPU, as qemu's -cpu names it

Without further arguments, these suites run: ${suites[*]}.
BUILD_DIR names another build folder.
END
}

# Without AES-NI; without AVX; without AVX2; without VAES; without VPCLMULQDQ.
x86_levels=(Nehalem Westmere SandyBridge Haswell max)
# The others start the machine's own programs with our libraries inside.
suites=(util prm engines codecs softhca driver crypto compress devx cli)
arm_packages=(libc6-dev libdpdk-dev libisal-dev libgcrypt20-dev libjansson-dev libdeflate-dev
	liblz4-dev libxxhash-dev zlib1g-dev libibverbs-dev librdmacm-dev libcmocka-dev libssl-dev)

# apt runs on private lists, so this needs no root, and dpkg never hears of arm64.
make_sysroot() {
	local apt=$build/apt deb link
	echo "Unpacking Debian's arm64 packages into $sysroot"
	mkdir -p "$apt"/{lists,cache/archives}/partial "$sysroot"
	cat >"$apt/apt.conf" <<END
#clear APT::Update;
#clear APT::Architectures;
APT::Architecture "arm64";
APT::Architectures { "arm64"; };
Dir::State::lists "$apt/lists";
Dir::State::status "/dev/null";
Dir::Cache "$apt/cache";
END
	# Other vendors' repositories may have no arm64 index; only the download decides.
	apt-get -qq -c "$apt/apt.conf" update || true
	apt-get -qq -c "$apt/apt.conf" install --download-only --no-install-recommends \
		"${arm_packages[@]}"
	for deb in "$apt"/cache/archives/*.deb; do
		dpkg-deb -x "$deb" "$sysroot"
	done
	find "$sysroot" -lname '/*' | while read -r link; do
		ln -sfnr "$sysroot$(readlink "$link")" "$link"
	done
	rm -r "$apt"
}

build_arm() {
	if [[ ! -f $build/build.ninja ]]; then
		make_sysroot
		cat >"$build/cross.ini" <<END
[binaries]
c = ['aarch64-linux-gnu-gcc', '--sysroot=$sysroot']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = '$build/emulated'
[properties]
sys_root = '$sysroot'
pkg_config_libdir = ['$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig', '$sysroot/usr/share/pkgconfig']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
		meson setup --cross-file "$build/cross.ini" -Dwerror=true -Ddebug=false "$build" "$root"
	fi
	ninja -C "$build"
}

# qemu does not follow exec, so each of our programs on a command line gets one of its own. It must
# be the static one, or it would load softhca-run's library itself.
write_wrappers() {
	mkdir -p "$build"
	cat >"$build/emulated" <<END
#!/bin/bash
for word; do
	[[ \$word -ef \$0 ]] && continue # A cross build names this wrapper too.
	[[ -f \$word && \$(head -c 4 "\$word" | tr -d '\0') == ?ELF &&
		\$(realpath "\$word") == ${build@Q}/* ]] && line+=($1)
	line+=("\$word")
done
export TESTSIG=${build@Q}/emulated-dpdk-testsig SOFTHCA_RUN=${build@Q}/emulated-softhca-run
EMULATED=1 exec "\${line[@]}"
END
	for program in dpdk-testsig softhca-run; do
		cat >"$build/emulated-$program" <<END
#!/bin/bash
exec $1 ${build@Q}/$program "\$@"
END
	done
	chmod +x "$build"/emulated{,-*}
}

# run_tests NAME [ARGUMENT]...
run_tests() {
	echo "== $1"
	meson test -C "$build" --no-rebuild --print-errorlogs --timeout-multiplier 10 \
		--wrapper "$build/emulated" --logbase "$1" "${@:2}" || status=1
	logs+=("$build/meson-logs/$1-emulated.json")
}

root=$(dirname "$(dirname "$(realpath "$0")")")
target=${1-}
case $target in
-h | --help)
	usage
	exit
	;;
'' | -*)
	usage >&2
	exit 2
	;;
esac
shift
(($# > 0)) || set -- "${suites[@]/#/--suite=}"

status=0
logs=()
if [[ $target == arm ]]; then
	build=$(realpath -m "${BUILD_DIR:-$root/build-arm}")
	sysroot=$build/sysroot
	"$root/devtools/build.sh" --tests --emulate --packages-only
	export QEMU_LD_PREFIX=$sysroot
	write_wrappers qemu-aarch64-static
	build_arm
	run_tests arm "$@"
else
	build=$(realpath -m "${BUILD_DIR:-$root/build}")
	[[ $target == x86 ]] || x86_levels=("$target")
	"$root/devtools/build.sh" --tests --emulate
	write_wrappers qemu-x86_64-static
	for level in "${x86_levels[@]}"; do
		# Else qemu warns of each feature that it cannot emulate.
		QEMU_CPU=$level,check=off run_tests "$level" "$@"
	done
fi
python3 "$root/devtools/count_tests.py" "${logs[@]}"
exit "$status"
