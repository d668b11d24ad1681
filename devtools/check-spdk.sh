#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail

usage() {
	cat <<END
Usage: devtools/check-spdk.sh SPDK_FOLDER [PATTERN]
Check the drivers, the accel module and softhca with the programs of an SPDK that was built in that
folder, as doc/guide/spdk.md says. PATTERN picks checks by name, as in 'mlx5sig/*'.

Each check prints a line. The exit status is 0 if all pass, 1 if one fails and 2 if none could run.
It needs two idle CPUs and about three minutes, but no root or hugepages, and uses only loopback.

BUILD_DIR names the build folder (default: build/ in the source tree), which must have been set up
with SPDK's build/lib/pkgconfig in PKG_CONFIG_PATH. Each check's output is kept in its check-spdk/.
END
}

die() {
	echo "check-spdk.sh: $*" >&2
	exit 2
}

case ${1-} in
-h | --help) usage && exit 0 ;;
'' | -*) usage >&2 && exit 2 ;;
esac

root=$(dirname "$(dirname "$(realpath "$0")")")
build=$(realpath -m "${BUILD_DIR:-$root/build}")
spdk=$(realpath -m "$1")/build
pattern=${2:-*}
logs=$build/check-spdk
models=(soft cx6dx bf2 bf3)

for file in "$spdk"/{examples/{accel_perf,bdevperf},bin/{nvmf_tgt,spdk_nvme_perf}} \
	"$build"/{softhca-run,spdk/{libspdk_accel_mlx5sig.so,test_module}}; do
	[[ -f $file ]] || die "$file is missing: see doc/guide/spdk.md"
done
mapfile -t cpus < <(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0)), sep="\n")')
((${#cpus[@]} >= 2)) || die "NVMe-oF needs two CPUs"

# EAL refuses a path below a world-writable folder, so libraries go by their bare names.
export LD_LIBRARY_PATH=$build/drivers:$build/spdk:$spdk/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
module="-d libspdk_accel_mlx5sig.so"
# Addresses of this run's own, so that two runs do not meet.
network=127.$((1 + $$ / 256 % 250)).$(($$ % 256))
work=$(mktemp -d)
export RUNTIME_DIRECTORY=$work
target=
trap 'stop_target; rm -rf "$work"' EXIT
mkdir -p "$logs"
ulimit -c 0 # a dump would hold all of SPDK's memory

# The checks below set these for the functions that they call.
eal= # more of EAL's options
launcher=() # what goes before the program
accel=() bdev=() nvmf=() # the calls of SPDK's configuration, for each subsystem

# rpc METHOD [MEMBERS]
rpc() {
	printf '{"method": "%s"%s}' "$1" "${2:+, \"params\": {$2\}}"
}

assign() {
	local opcode
	for opcode in "${@:2}"; do
		accel+=("$(rpc accel_assign_opc "\"opname\": \"$opcode\", \"module\": \"$1\"")")
	done
}

# Sets command to PROGRAM on CPU, with the configuration so far. SPDK's own --no-pci would turn off
# its address translation, so EAL gets that option directly.
prepare() {
	local program=$1 cpu=$2 file IFS=,
	file=$(mktemp -p "$work")
	printf '{"subsystems": [{"subsystem": "accel", "config": [%s]},
		{"subsystem": "bdev", "config": [%s]}, {"subsystem": "nvmf", "config": [%s]}]}' \
		"${accel[*]}" "${bdev[*]}" "${nvmf[*]}" >"$file"
	command=(timeout -k 5 120 "${launcher[@]}" "$program" -m "[$cpu]" --no-huge -s 1024
		--disable-cpumask-locks --num-trace-entries 0 --env-context "--no-pci $eal" -c "$file")
	[[ $program != */bdevperf && $program != */nvmf_tgt ]] || command+=(-r "$file.sock")
}

# Runs the command into the log and into output. A refusal by softhca is a failure too.
run() {
	local status=0
	echo "\$ $*" >>"$log"
	output=$("$@" 2>&1) || status=$?
	output=${output//$'\r'/}
	echo "$output" >>"$log"
	((status == 0)) && [[ $output != *"softhca refuses"* ]]
}

# Prints the number in that column of the last line that matches, unless it is zero.
figure() {
	awk -v column="$2" "/$1/ { n = \$column } END { if (n + 0 <= 0) exit 1; print n }" <<<"$output"
}

# bdevperf BDEV BYTES: writes, reads back and compares.
bdevperf() {
	local iops
	prepare "$spdk/examples/bdevperf" "${cpus[0]}"
	run "${command[@]}" -T "$1" -w verify -q 32 -o "$2" -t 1 &&
		[[ $output != *[Ff]ailed* ]] && iops=$(figure '^ Total ' 3) &&
		echo "${iops%.*} IOPS of $2 bytes, verified"
}

# accel_perf MODULE WORKLOAD [OPTION]...: prints ops a second.
accel_perf() {
	prepare "$spdk/examples/accel_perf" "${cpus[0]}"
	run "${command[@]}" -M "$1" -w "$2" -t 1 "${@:3}" &&
		grep -q "^Module: *$1\$" <<<"$output" && figure '^Total ' 2
}

# crypto_bdev MODULE BLOCK METADATA
crypto_bdev() {
	assign "$1" encrypt decrypt
	accel+=("$(rpc accel_crypto_key_create "\"name\": \"key\", \"cipher\": \"AES_XTS\",
		\"key\": \"$(printf %064d 1)\", \"key2\": \"$(printf %064d 2)\"")")
	# Looking for volumes, SPDK reads 0 blocks of 4104 bytes, which every module refuses.
	bdev+=("$(rpc bdev_set_options '"bdev_auto_examine": false')"
		"$(rpc bdev_malloc_create "\"name\": \"disk\", \"num_blocks\": 4096,
		\"block_size\": $2, \"md_size\": $3, \"md_interleave\": true")"
		"$(rpc bdev_crypto_create '"name": "safe", "base_bdev_name": "disk", "key_name": "key"')")
	# To the crypto bdev, metadata is a part of the block.
	bdevperf safe $((4096 * ($2 + $3) / $2))
}

cryptodev() {
	eal="-d librte_crypto_mlx5sig.so --vdev crypto_mlx5sig,driver_name=mlx5_pci
		-d librte_compress_mlx5sig.so --vdev compress_mlx5sig,driver_name=mlx5_pci"
	eal=${eal//[$'\n\t']/ }
	accel=("$(rpc dpdk_cryptodev_scan_accel_module)"
		"$(rpc dpdk_cryptodev_set_driver '"driver_name": "mlx5_pci"')")
	crypto_bdev dpdk_cryptodev "$@"
}

# accel_perf checks only decompression, of what the same module has compressed.
compressdev() {
	local ops
	eal="-d librte_compress_mlx5sig.so --vdev compress_mlx5sig,driver_name=mlx5_pci"
	accel=("$(rpc compressdev_scan_accel_module '"pmd": 2')")
	assign dpdk_compressdev compress decompress
	cat "$root"/doc/guide/*.md >"$work/text"
	ops=$(accel_perf dpdk_compressdev "$1" -l "$work/text" "${@:2}") && echo "$ops ops/s"
}

on_softhca() {
	launcher=("$build/softhca-run" --devargs "model=$1")
	accel=("$(rpc mlx5_scan_accel_module '"qp_size": 1024')")
}

mlx5_crypto() {
	on_softhca "$1"
	crypto_bdev mlx5 512 0
}

mlx5_accel() {
	local ops
	on_softhca "$1"
	ops=$(accel_perf mlx5 "$2" -y) && echo "$ops ops/s, verified"
}

stop_target() {
	[[ -n $target ]] || return 0
	kill "$target" 2>/dev/null || true
	wait "$target"
}

# start_target TCP|RDMA: serves a disk in memory, and sets launcher for a host.
start_target() {
	local nqn='"nqn": "nqn.2016-06.io.spdk:disk"'
	address="\"trtype\": \"$1\", \"adrfam\": \"IPv4\", \"traddr\": \"$network.1\", \"trsvcid\": \"4420\""
	bdev=("$(rpc bdev_malloc_create '"name": "disk", "num_blocks": 8192, "block_size": 4096')")
	nvmf=("$(rpc nvmf_create_transport "\"trtype\": \"$1\"")"
		"$(rpc nvmf_create_subsystem "$nqn, \"allow_any_host\": true")"
		"$(rpc nvmf_subsystem_add_ns "$nqn, \"namespace\": {\"bdev_name\": \"disk\"}")"
		"$(rpc nvmf_subsystem_add_listener "$nqn, \"listen_address\": {$address}")")
	launcher=()
	[[ $1 == TCP ]] || launcher=("$build/softhca-run" --addr "$network.1")
	prepare "$spdk/bin/nvmf_tgt" "${cpus[1]}"
	: >"$log.$1"
	"${command[@]}" >"$log.$1" 2>&1 &
	target=$!
	bdev=() nvmf=()
	[[ $1 == TCP ]] || launcher=("$build/softhca-run" --addr "$network.2")
	for _ in {1..200}; do
		! grep -q 'Target Listening' "$log.$1" || return 0
		sleep 0.1
	done
	return 1
}

# with_target TCP|RDMA COMMAND...
with_target() {
	local status=0
	start_target "$1" && "${@:2}" || status=1
	stop_target && ! grep -q 'softhca refuses' "$log.$1" || status=1
	target=
	return $status
}

remote_verify() {
	bdev=("$(rpc bdev_nvme_attach_controller \
		"\"name\": \"far\", \"subnqn\": \"nqn.2016-06.io.spdk:disk\", $address")")
	bdevperf farn1 "$1"
}

# Prints the mean time of a 4 KiB read at depth 1, in microseconds.
read_latency() {
	run timeout -k 5 60 "${launcher[@]}" "$spdk/bin/spdk_nvme_perf" -c "[${cpus[0]}]" --no-huge \
		-s 512 -q 1 -o 4096 -w randread -t 2 \
		-r "trtype:$1 adrfam:IPv4 traddr:$network.1 trsvcid:4420 subnqn:nqn.2016-06.io.spdk:disk" &&
		figure '^Total ' 5
}

latency() {
	local tcp rdma
	tcp=$(with_target TCP read_latency TCP) && rdma=$(with_target RDMA read_latency RDMA) &&
		awk -v tcp="$tcp" -v rdma="$rdma" 'BEGIN {
			printf "RDMA %.1f us, TCP %.1f us: %.2f times, of at most 2\n", rdma, tcp, rdma / tcp
			exit rdma > 2 * tcp }'
}

compare() {
	eal="$module --vdev crypto_mlx5sig,$1"
	prepare "$build/spdk/test_module" "${cpus[0]}"
	run "${command[@]}" && grep ' 0 mismatches$' <<<"$output"
}

module_crypto() {
	eal=$module
	crypto_bdev mlx5sig "$@"
}

# Verifying costs more than the op, so speed has runs of its own: the best of three, by turns.
beside_software() {
	local ops ours=0 theirs=0
	eal=$module
	accel_perf mlx5sig "$1" -o "$2" -y >/dev/null || return
	for _ in 1 2 3; do
		ops=$(accel_perf mlx5sig "$1" -o "$2") || return
		ours=$((ops > ours ? ops : ours))
		ops=$(eal='' accel_perf software "$1" -o "$2") || return
		theirs=$((ops > theirs ? ops : theirs))
	done
	awk -v ours="$ours" -v theirs="$theirs" 'BEGIN {
		printf "verified; %d ops/s, software %d: %.2f times\n", ours, theirs, ours / theirs }'
}

passed=0 failed=0
# check NAME COMMAND...: a subshell keeps each check's settings from the next.
check() {
	local result
	# shellcheck disable=SC2053 # it is a pattern
	[[ $1 == $pattern ]] || return 0
	log=$logs/${1//\//-}.log
	: >"$log"
	if result=$("${@:2}"); then
		printf 'ok    %-34s %s\n' "$1" "$result"
		passed=$((passed + 1))
	else
		printf 'FAIL  %-34s %s\n' "$1" "${result:+$result; }see $log"
		failed=$((failed + 1))
	fi
}

"$spdk/bin/nvmf_tgt" --version
check cryptodev/512 cryptodev 512 0
check cryptodev/4096 cryptodev 4096 0
check cryptodev/4096+8 cryptodev 4096 8
check compressdev/compress compressdev compress
check compressdev/decompress compressdev decompress -y
for model in "${models[@]}"; do
	check "mlx5/$model/crypto" mlx5_crypto "$model"
	for workload in copy crc32c copy_crc32c; do
		check "mlx5/$model/$workload" mlx5_accel "$model" $workload
	done
done
check nvmf/verify/4096 with_target RDMA remote_verify 4096
check nvmf/verify/131072 with_target RDMA remote_verify 131072
check nvmf/latency latency
for model in "${models[@]}"; do
	check "mlx5sig/compare/$model" compare "model=$model"
done
check mlx5sig/compare/thread compare exec=thread
check mlx5sig/crypto/512 module_crypto 512 0
check mlx5sig/crypto/4096+8 module_crypto 4096 8
for workload in dif_{generate,verify}{_copy,} dix_{generate,verify} crc32c copy_crc32c; do
	check "mlx5sig/$workload/4096" beside_software "$workload" 4096
done
for workload in dif_{generate,verify}_copy; do
	check "mlx5sig/$workload/65536" beside_software "$workload" 65536
done

((passed + failed > 0)) || die "no check is named $pattern"
echo "$passed passed, $failed failed"
((failed == 0))
