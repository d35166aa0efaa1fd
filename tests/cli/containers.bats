#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The forms of trace.dat: version 6, compression, and bytes that depend on nothing else.

load helpers

# Between them: big-endian, 32 bits, large pages, idle CPUs, stacks, symbols and loss.
VARIED=(s390x-6.1/callchain armhf-6.1/callchain ppc64le-6.1/sched x86_64-32cpu/sparse-cpus
	x86_64-6.1/large-events x86_64-6.1-third/lost-at-end)

reads_the_same_with() {
	for name in "${VARIED[@]}"; do
		converts_fixture "$name"
		report >expected
		converts_fixture "$name" "$@"
		shows <expected
	done
}

# header_has REGEX: NULs read as spaces.
header_has() {
	head -c 32 out.dat | tr '\0\n' '  ' >header
	holds header "$1"
}

@test "the default is version 7, uncompressed, with every section that trace-cmd's tools need" {
	converts "$BASIC"
	header_has 'tracing7 .*none '
	trace-cmd dump --validate -i out.dat
	trace-cmd convert -i out.dat -o copy.dat --file-version 6 --compression none
	listing x86_64-6.1/basic | OUT=copy.dat same_events
}

@test "--file-version 6 reads the same" {
	reads_the_same_with --file-version 6
	header_has 'tracing6 '
}

@test "--compression zstd reads the same" {
	reads_the_same_with --compression zstd
	header_has 'tracing7 .*zstd '
}

@test "--compression zlib unpacks to the same sections and pages" {
	for name in "${VARIED[@]}" s390x-6.1/zstd; do
		converts_fixture "$name"
		"$TOOLS/unpack-trace" <out.dat >expected
		converts_fixture "$name" --compression zlib
		header_has 'tracing7 .*zlib 1\.'
		"$TOOLS/unpack-trace" <out.dat | cmp expected -
		(($(stat -c %s out.dat) < $(stat -c %s expected) / 2))
	done
}

@test "a higher level makes a smaller file" {
	for levels in zstd:{1,15} zlib:{1,9}; do
		OUT=$levels.dat converts --compression "$levels" "$X86/sched.data"
	done
	(($(stat -c %s zstd:15.dat) < $(stat -c %s zstd:1.dat)))
	(($(stat -c %s zlib:9.dat) < $(stat -c %s zlib:1.dat)))
}

@test "the bytes never depend on --jobs" {
	for options in --compression={none,zstd,zlib:1} --file-version=6 --format=perfetto; do
		exits 0 --force --jobs 1 "$options" "$X86/lost.data.zst" one.dat
		for jobs in 2 7; do
			converts_to one.dat --jobs $jobs "$options" "$X86/lost.data.zst"
		done
	done
}

@test "many compressed chunks hold every event" {
	agrees_with_perf s390x-6.1/zstd --compression zstd --jobs 3
}

@test "the bytes depend on no name, date, locale or zone" {
	exits 0 "$BASIC" expected.dat
	cp "$BASIC" other-name
	touch -d 2001-01-01 other-name
	TZ=Asia/Tokyo LC_ALL=C.UTF-8 converts_to expected.dat other-name
}
