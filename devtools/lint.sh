#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
#
# Run every linter on all code, or on the files and folders named. BUILD_DIR is that of build.sh.

set -euo pipefail

root=$(dirname "$(dirname "$(realpath "$0")")")
build=$(realpath -m "${BUILD_DIR:-$root/build}")
paths=("$root"/{.ci,app,devtools,drivers,examples,spdk})
if (($# > 0)); then
	mapfile -t paths < <(realpath -- "$@")
fi

# clang-tidy needs the build's compiler flags and generated headers.
"$root/devtools/build.sh" --tests --lint >/dev/null
cd "$root"

# One command for each file: meson compiles a library's sources once for each kind of library.
database=$(mktemp -d)
trap 'rm -rf "$database"' EXIT
python3 -c 'import json, sys
json.dump(list({entry["file"]: entry for entry in json.load(sys.stdin)}.values()), sys.stdout)' \
	<"$build/compile_commands.json" |
	sed -E "s/ (--param|-m[a-z]+-max)=[^ ]*//g" >"$database/compile_commands.json" # clang has none of gcc's

failed=()
skipped=
# lint PATTERN COMMAND...: run COMMAND on the files whose path ends in PATTERN.
lint() {
	local batch=()
	[[ $2 != clang-tidy ]] || batch=(-n 1 -P "$(nproc)")
	echo "== $2"
	find "${paths[@]}" -type f ! -path "$skipped" -regextype posix-extended -regex ".*$1" -print0 |
		xargs -0r "${batch[@]}" "${@:2}" || failed+=("$2")
}

lint '\.[ch]' clang-format --dry-run --Werror
lint '(\.sh|/\.ci/run)' shellcheck
lint '\.py' flake8
lint '/devtools/[^/]*\.py' mypy
# Only a build that has found SPDK knows how to compile its module.
grep -q spdk/module.c "$database/compile_commands.json" || skipped="$root/spdk/*"
lint '\.c' clang-tidy --quiet -p "$database"

if ((${#failed[@]} > 0)); then
	echo "lint.sh: failed: ${failed[*]}" >&2
	exit 1
fi
