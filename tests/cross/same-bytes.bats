#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# `make test-cross` sets NATIVE, FOREIGN, BUILDER, QEMU and SYSROOT.

setup() {
	fixtures=$(realpath "$BATS_TEST_DIRNAME/../../fixtures")
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD/no-cache PERF_BUILDID_DIR=
	converted=0
}

# Leaves in the folder $1 all that a command shows: trace, summary, messages and exit status.
observe() (
	rm -rf "$1" && mkdir "$1" && cd "$1" || return
	shift
	status=0
	"$@" --summary summary.json -o trace <"${input:-/dev/null}" 2>messages || status=$?
	echo "$status" >status
)

# A refusal must be the same refusal, so only conversions are counted. Two crashes are alike too.
compare() {
	echo "comparing: $* ${input-}"
	observe native "$NATIVE" "$@"
	observe foreign "$QEMU" -L "$SYSROOT" "$FOREIGN" "$@"
	diff --recursive native foreign
	grep -qx '[01]' native/status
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

# compare_programs [OPTION...]
compare_programs() {
	local recording

	for recording in "$fixtures"/programs/*/*.data; do
		[ -f "$recording" ] || continue
		compare --samples --symfs "$(dirname "$recording")/root" "$@" "$recording"
		[ -s foreign/trace ]
	done
	[ "$converted" -gt 0 ]
}

@test "names, unwound stacks, switches and lanes" {
	compare_programs
}

@test "the same with source lines, as rows" {
	compare_programs --source-lines --stack-rows
}

@test "the same for Perfetto" {
	compare_programs --source-lines --format perfetto
}

@test "the programs of each machine are unwound" {
	for name in x86_64-6.1/dwarf-profile arm64-6.12/dwarf s390x-6.1/dwarf; do
		compare --samples --stack-rows --symfs "$fixtures/programs"/{"${name%/*}/root","$name.data"}
		grep -aq 'checksum <- serve_request <- worker_main' foreign/trace
	done
}

@test "compressed DWARF and .gnu_debugdata" {
	"$BUILDER" >in.data <<-EOF
		machine
		event tick system=test with=callchain
		mmap2 tid=7 start=0x401000 length=0x1000 offset=0x1000 name=/opt/demo/convoy-compressed
		mmap2 tid=7 start=0x501000 length=0x1000 offset=0x1000 name=/opt/demo/convoy-mini
		sample tick time=2.0 tid=7 stack=-512,0x401290,0x5012c8
	EOF
	compare --source-lines --symfs "$fixtures/programs/derived/root" "$PWD/in.data"
	grep -aq 'convoy\.c:[1-9]' foreign/trace
	grep -aq flush_log foreign/trace
}

@test "counters and off-CPU samples" {
	for script in counters lanes off-cpu; do
		"$BUILDER" <"$BATS_TEST_DIRNAME/../fuzz/scripts/$script" >in.data
		for format in tracedat perfetto; do
			compare --samples --format "$format" "$PWD/in.data"
			[ -s foreign/trace ]
		done
	done
}

@test "several recordings" {
	for folder in "$fixtures"/programs/x86_64-6.1-rotated/*.data; do
		for format in tracedat perfetto; do
			compare --format "$format" --symfs "$fixtures/programs/x86_64-6.1/root" "$folder"/*
			[ -s foreign/trace ]
		done
	done
}

@test "standard input, on several threads" {
	for input in "$fixtures"/*/pipe.data; do
		compare --jobs 4 -
		[ -s foreign/trace ]
	done
}
