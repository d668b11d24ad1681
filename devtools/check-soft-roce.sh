#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail

usage() {
	cat <<END
Usage: devtools/check-soft-roce.sh [--siw MODULE] [PATTERN]
Check softhca against Linux's Soft-RoCE (rxe), which runs in a QEMU guest made of Debian's packages.
Every check runs with each side as the client, but for remote_blocks, whose client needs a signature
mkey. PATTERN picks checks by name, as in 'rping*'.

With --siw it checks iWARP against Linux's siw instead. Debian ships that driver only as source, so
MODULE is a siw.ko for the kernel of linux-image-amd64: see doc/guide/iwarp.md.

The two meet in a network namespace that ends with the script. It needs x86-64, a build with the
tests (devtools/build.sh --tests), and these packages:
  ${packages[*]}

BUILD_DIR names the build folder (default: build/ in the source tree). The guest, and the output of
each check, are kept in its folder soft-roce.
END
}

packages=(qemu-system-x86 cpio kmod iproute2 ibverbs-providers ibverbs-utils rdmacm-utils perftest)
root=$(dirname "$(dirname "$(realpath "$0")")")
build=$(realpath -m "${BUILD_DIR:-$root/build}")
work=$build/soft-roce
exchange=$build/app/test/cm/exchange
PATH=$PATH:/usr/sbin:$(dirname "$exchange"):$build/app/test/roce
programs=(exchange rdma_protect rping udaddy ibv_{rc,uc,ud}_pingpong ib_{send,write,read,atomic}_bw)
time_limit=120
# For each IP version: softhca's address, the guest's, and the index of that among the guest's GIDs.
ours=([4]=10.77.0.1 [6]=fd77::1)
theirs=([4]=10.77.0.2 [6]=fd77::2)
their_gid=([4]=1 [6]=2)

# Each driver needs a CRC module, and does not say so.
transport=roce driver=rxe modules=(crc32_generic rdma_rxe) siw=()
softhca_options=()

die() {
	echo "check-soft-roce.sh: $*" >&2
	exit 2
}

fetch_kernel() {
	local kernel
	[[ ! -f $work/debian/vmlinuz ]] || return 0
	kernel=$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ { print $2 }')
	[[ -n $kernel ]] || die "apt knows no linux-image-amd64; run apt-get update"
	echo "Fetching $kernel and busybox-static"
	(cd "$work" && apt-get -qq download "$kernel" busybox-static)
	for package in "$work"/*.deb; do
		dpkg -x "$package" "$work/debian"
		rm "$package"
	done
	depmod -b "$work/debian" "${kernel#linux-image-}"
	mv "$work"/debian/boot/vmlinuz-* "$work/debian/vmlinuz"
}

# The guest runs each line that it reads from its console.
write_init() {
	cat <<END
#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/programs:/bin ASAN_OPTIONS=detect_leaks=0
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
for module in /modules/*; do insmod \$module; done
echo 0 >/proc/sys/net/ipv6/conf/eth0/accept_dad
ip link set lo up
ip link set eth0 mtu 4200 up
ip address add ${theirs[4]}/24 dev eth0
ip address add ${theirs[6]}/64 dev eth0
/programs/rdma link add ${driver}0 type $driver netdev eth0
stty -echo -onlcr
echo "Linux \$(uname -r)"
echo "status=0"
while read -r line; do
	eval "\$line" </dev/null
	echo "status=\$?"
done
END
}

make_initrd() {
	local tree=$work/tree count=10 version module program
	rm -rf "$tree"
	mkdir -p "$tree"/{bin,dev,modules,proc,programs,sys,tmp}
	cp "$work/debian/bin/busybox" "$tree/bin"
	version=$(ls "$work/debian/lib/modules")
	modprobe -d "$work/debian" -S "$version" --show-depends \
		-a virtio_pci virtio_net "${modules[@]}" rdma_ucm |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
		cp "$module" "$tree/modules/$((count++)).ko"
	done
	if [[ $driver == siw ]]; then
		[[ $(modinfo -F vermagic "${siw[1]}") == "$version "* ]] ||
			die "${siw[1]} is no module for Linux $version; see doc/guide/iwarp.md"
		cp "${siw[1]}" "$tree/modules/99.ko"
	fi
	for program in rdma tc "${programs[@]}"; do
		cp "$(command -v "$program")" "$tree/programs"
	done
	# These are loaded at run time.
	cp --parents -L "/etc/libibverbs.d/$driver.driver" /lib/x86_64-linux-gnu/libgcc_s.so.1 \
		/usr/lib/x86_64-linux-gnu/libibverbs/"lib$driver"-rdmav*.so "$tree"
	ldd "$tree"/programs/* | grep -oP '(=> |^\t)\K/\S+' | sort -u |
		xargs cp --parents -L -t "$tree"
	write_init >"$tree/init"
	chmod +x "$tree/init"
	(cd "$tree" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initrd"
	rm -rf "$tree"
}

# Prints the guest's output up to the end of its command, and returns the status of that.
await_guest() {
	local line
	while IFS= read -r -t $((2 * time_limit)) -u "${guest[0]}" line; do
		if [[ $line =~ ^status=([0-9]+) ]]; then
			return "${BASH_REMATCH[1]}"
		fi
		echo "$line"
	done
	echo "the guest does not answer; see $work/qemu.log" >&3
	exit 2
}

in_guest() {
	echo "$*" >&"${guest[1]}"
	await_guest
}

start_guest() {
	ip link set lo up
	ip tuntap add tap0 mode tap
	ip link set tap0 mtu 4200 up
	ip address add "${ours[4]}/24" dev tap0
	ip address add "${ours[6]}/64" dev tap0 nodad
	coproc guest {
		exec qemu-system-x86_64 -accel tcg -cpu max -m 512 -nodefaults -display none \
			-no-reboot -serial stdio -kernel "$work/debian/vmlinuz" -initrd "$work/initrd" \
			-append "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check" \
			-netdev tap,id=net,ifname=tap0,script=no,downscript=no \
			-device virtio-net-pci,netdev=net,romfile= 2>"$work/qemu.log"
	}
	trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
	await_guest
}

# A command's words, with @address for the server's address and @gid for the index of our own.
spelled() {
	local words=${1//@address/$2}
	echo "timeout $time_limit ${words//@gid/$3}"
}

on_softhca() {
	# shellcheck disable=SC2086 # a list of words
	"$build/softhca-run" --transport $transport "${softhca_options[@]}" --addr "$1" $2
}

# The guest is slow to start a program, and softhca is not.
softhca_serves() {
	local ip=$1 status=0
	on_softhca "${ours[ip]}" "$(spelled "$2" "${ours[ip]}" 0)" &
	sleep 1
	in_guest "$(spelled "$3" "${ours[ip]}" "${their_gid[ip]}")" || status=1
	wait $! && return $status
}

start_in_guest() {
	local ip=$1
	in_guest "{ $(spelled "$2" "${theirs[ip]}" "${their_gid[ip]}") >/tmp/output 2>&1 & }"
	in_guest "while kill -0 \$! && ! { rdma resource show cm_id; netstat -ltn; } |" \
		"grep -q LISTEN; do sleep 1; done"
}

linux_serves() {
	local ip=$1 status=0
	start_in_guest "$ip" "$2"
	on_softhca "${ours[ip]}" "$(spelled "$3" "${theirs[ip]}" 0)" || status=1
	in_guest 'wait $!' || status=1
	in_guest cat /tmp/output
	return $status
}

# The crypto PMD writes protected blocks to a plain verbs program in the guest.
linux_stores() {
	local ip=$1 status=0 sum
	head -c $((8193 * 512)) /dev/urandom >"$work/plain"
	head -c 64 /dev/urandom >"$work/key"
	sum=$("$build/dpdk-testsig" protect --raw --key-file "$work/key" "$work/plain" - | sha256sum)
	in_guest rm -f /tmp/stored
	start_in_guest "$ip" "rdma_protect serve @address /tmp/stored"
	timeout $time_limit "$build/app/test/remote/remote_blocks" --no-huge -m 128 --no-pci \
		--no-shconf --no-telemetry --vdev "crypto_mlx5sig,addr=${ours[ip]}" -- \
		write "${theirs[ip]}" "$work/plain" "$work/key" || status=1
	in_guest 'wait $!' || status=1
	in_guest cat /tmp/output
	in_guest "sha256sum /tmp/stored | grep ${sum%% *}" || status=1
	rm "$work/plain" "$work/key"
	return $status
}

# Arguments: a name, who serves, and the command that decides.
record() {
	local name=$1 server=$2 log=$work/$1-$2.log
	shift 2
	# shellcheck disable=SC2053 # it is a pattern
	[[ $name == $pattern ]] || return 0
	if "$@" >"$log" 2>&1; then
		printf 'ok      %-18s %s serves\n' "$name" "$server"
		passed=$((passed + 1))
	else
		printf 'FAILED  %-18s %s serves: see %s\n' "$name" "$server" "$log"
		failed=$((failed + 1))
	fi
}

# Arguments: a name, the IP version, the server's command, and the client's.
check() {
	record "$1" softhca softhca_serves "${@:2}"
	record "$1" linux linux_serves "${@:2}"
}

# Arguments: the end of the checks' names, and the IP version.
check_data() {
	local command="rping -a @address -V -C 20 -S 9000"
	check "exchange-$1" "$2" "exchange --server @address" "exchange --client @address"
	check "rping-$1" "$2" "$command -s" "$command -c"
}

check_roce() {
	local ip kind command
	for ip in 4 6; do
		check_data ipv$ip $ip
		check udaddy-ipv$ip $ip "udaddy -b @address" "udaddy -s @address"
		record remote_blocks-ipv$ip linux linux_stores $ip
	done
	for kind in rc uc ud; do
		command="ibv_${kind}_pingpong -g @gid -n 50 -s 3000 -c -e"
		check "ibv_${kind}_pingpong" 4 "$command" "$command @address"
	done
	# On a busy machine the guest takes longer to answer than perftest's own time-out allows.
	for kind in send write read atomic; do
		command="ib_${kind}_bw -x @gid -F -n 100 -u 19"
		# perftest takes the peer's number of reads at a time, and rxe's is more than an mlx5's.
		[[ $kind == send || $kind == write ]] || command+=" -o 16"
		check "ib_${kind}_bw" 4 "$command" "$command @address"
	done
	check ib_write_bw-R 4 "ib_write_bw -R -F -n 100" "ib_write_bw -R -F -n 100 @address"
}

check_iwarp() {
	local kind command
	# siw misses what arrives just after its MPA reply, and may crash later. An emulated guest is
	# slow enough for that, unless the reply leaves late.
	in_guest /programs/tc qdisc add dev eth0 root netem delay 20ms
	check_data ipv4 4
	check_data ipv6 6
	for kind in send write read; do
		command="ib_${kind}_bw -R -F -n 100"
		[[ $kind != read ]] || command+=" -o 16"
		check "ib_${kind}_bw" 4 "$command" "$command @address"
	done
	softhca_options=(--mpa-crc off)
	check_data no-crc 4
	# As a client, siw insists on revision 2.
	softhca_options=(--mpa-revision 1)
	record exchange-mpa1 linux linux_serves 4 "exchange --"{server,client}" @address"
}

if [[ ${1-} == --siw ]]; then
	[[ -f ${2-} ]] || die "--siw '${2-}': give the file siw.ko; see --help"
	transport=iwarp driver=siw modules=(crc32c_generic libcrc32c sch_netem) siw=("$1" "$2")
	shift 2
fi

case ${1-} in
-h | --help)
	usage
	;;
--in-namespace)
	pattern=$2 passed=0 failed=0
	exec 3>&2
	start_guest
	check_$transport
	((passed + failed > 0)) || die "no check is called '$pattern'; see check_$transport in this script"
	echo "$passed passed, $failed failed"
	((failed == 0))
	;;
-*)
	die "unknown argument '$1'; see --help"
	;;
*)
	[[ -x $exchange ]] || die "$exchange is missing; run devtools/build.sh --tests"
	dpkg -s "${packages[@]}" >/dev/null 2>&1 || die "as root, run: apt-get install ${packages[*]}"
	mkdir -p "$work"
	fetch_kernel
	make_initrd
	exec unshare --map-root-user --net "$BASH" "$0" "${siw[@]}" --in-namespace "${1-*}"
	;;
esac
