#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# `make test-cross` sets NATIVE, FOREIGN, QEMU and SYSROOT.

setup() {
	fixtures=$(realpath "$BATS_TEST_DIRNAME/../../fixtures")
	cd "$BATS_TEST_TMPDIR" || return
	converted=0
}

# Leaves in the folder $1 all that a command shows: trace, summary, messages and exit status.
observe() (
	rm -rf "$1" && mkdir "$1" && cd "$1" || return
	shift
	status=0
	"$@" --summary summary.json trace <"${input:-/dev/null}" 2>messages || status=$?
	echo "$status" >status
)

# A refusal must be the same refusal, so only conversions are counted.
compare() {
	echo "comparing: $* ${input-}"
	observe native "$NATIVE" "$@"
	observe foreign "$QEMU" -L "$SYSROOT" "$FOREIGN" "$@"
	diff --recursive native foreign
	[ ! -s native/trace ] || converted=$((converted + 1))
}

compare_all() {
	local recordings=("$fixtures"/*/*.data{,.zst}) recording

	for recording in "${recordings[@]}"; do
		compare "$@" "$recording"
	done
	[ "$converted" -gt $((${#recordings[@]} * 3 / 4)) ]
}

@test "trace.dat" {
	compare_all
}

@test "trace.dat of version 6, with samples that are not tracepoints" {
	compare_all --file-version 6 --samples
}

@test "trace.dat compressed with zlib" {
	compare_all --compression zlib:1
}

@test "trace.dat compressed with zstd" {
	compare_all --compression zstd
}

@test "Perfetto" {
	compare_all --format perfetto
}

@test "kernel symbols" {
	for recording in "$fixtures"/*/{callchain,symbols}.data; do
		gzip -dc "$(dirname "$recording")/kallsyms.gz" >kallsyms
		compare --kallsyms "$PWD/kallsyms" "$recording"
		grep -q '"source": "file"' foreign/summary.json
		[ -s foreign/trace ]
	done
}

@test "standard input, on several threads" {
	for input in "$fixtures"/*/pipe.data; do
		compare --jobs 4 -
		[ -s foreign/trace ]
	done
}
