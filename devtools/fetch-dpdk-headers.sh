#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
#
# Debian's libdpdk-dev lacks the headers that drivers need, and their structures change even in
# point releases. Take them from the source package of exactly the installed version, into
# .dpdk-sdk/VERSION/. apt runs on private lists, so this needs no root and changes nothing else.

set -euo pipefail
shopt -s nullglob

headers=(bus_driver.h bus_vdev_driver.h cryptodev_pmd.h dev_driver.h rte_compressdev_internal.h
	rte_compressdev_pmd.h)

die() {
	echo "fetch-dpdk-headers.sh: $*" >&2
	exit 2
}

version=$(pkg-config --modversion libdpdk 2>/dev/null) ||
	die "DPDK is not installed; run devtools/build.sh"
sdk=$(dirname "$(dirname "$(realpath "$0")")")/.dpdk-sdk/$version
for folder in "$sdk" "$(pkg-config --variable=includedir libdpdk)"; do
	if (cd "$folder" && ls "${headers[@]}") &>/dev/null; then
		exit 0
	fi
done
package_version=$(dpkg-query -Wf '${source:Version}\n' libdpdk-dev 2>/dev/null | head -n 1) ||
	die "DPDK $version is not from a Debian package; install it with -Denable_driver_sdk=true"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{sources,lists/partial,cache,headers}

# The system's own sources, in either of apt's formats, turned from binary to source.
main_list='' parts=''
eval "$(apt-config shell main_list Dir::Etc::sourcelist/f parts Dir::Etc::sourceparts/d)"
count=0
for file in "$main_list" "$parts"/*.list "$parts"/*.sources; do
	[[ -r $file ]] || continue
	count=$((count + 1))
	if [[ $file == *.sources ]]; then
		sed -E 's/^Types:.*/Types: deb-src/I' "$file" >"$work/sources/$count.sources"
	else
		sed -nE 's/^\s*deb\s/deb-src /p' "$file" >"$work/sources/$count.list"
	fi
done

# The system's hooks tidy the system's cache, which is none of our business.
cat >"$work/apt.conf" <<END
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Dir::Etc::sourcelist "/dev/null";
Dir::Etc::sourceparts "$work/sources";
Dir::State::lists "$work/lists";
Dir::Cache "$work/cache";
END

echo "Fetching the driver headers of DPDK $package_version"
cd "$work"
# Other vendors' repositories may have no source index; only the download decides.
apt-get -qq -c apt.conf update &>log || true
if ! apt-get -qq -c apt.conf source --download-only --only-source "dpdk=$package_version" &>>log; then
	cat log >&2
	die "apt cannot get the source of dpdk $package_version; check the network, or upgrade" \
		"libdpdk-dev if the archive has moved on"
fi
tar -xf dpdk_*.orig.tar.?z -C headers --no-same-owner --no-anchored --transform 's|.*/||' \
	"${headers[@]}"
mkdir -p "$sdk"
cp headers/* "$sdk"
