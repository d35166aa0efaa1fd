#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each limit of include/base/limits.h. Run these with `make test-limits`.

setup() {
	set -o pipefail
	FIXTURES=$BATS_TEST_DIRNAME/../../fixtures
	cd "$BATS_TEST_TMPDIR" || return
}

# Some inputs are hundreds of megabytes, and bats would keep them all until its end.
teardown() {
	rm -rf perf.data kallsyms trace.dat part.* root
}

convert() (
	if [ -n "$ADDRESS_SPACE_KIB" ]; then
		ulimit -v "$ADDRESS_SPACE_KIB"
	fi
	exec "$CONVERTER" "$@"
)

# refused PATTERN [OPTION...]
refused() {
	local pattern=$1 status=0 message
	shift

	message=$(convert "$@" 2>&1) || status=$?
	echo "exit $status: $message"
	[ "$status" -eq 1 ]
	[[ $message =~ $pattern ]]
	[[ $message != *"is the limit"* || $message == *"is the limit; "?* ]]
	[ ! -e trace.dat ]
}

# one_too_many KIND WHAT [OPTION...]
one_too_many() {
	local limit

	limit=$("$GENERATOR" "$1")
	"$GENERATOR" "$1" $((limit + 1)) >perf.data
	refused "more than $limit $2.*limit" "${@:3}"
}

# The same, where it is cheap to show as well that the limit itself is accepted.
exactly_limited() {
	one_too_many "$@"
	"$GENERATOR" "$1" "$("$GENERATOR" "$1")" >perf.data
	convert --quiet "${@:3}"
}

# converts_to TEXT [OPTION...]
converts_to() {
	local message

	message=$(convert "${@:2}" 2>&1)
	echo "$message"
	[[ $message == *": $1"* ]]
}

@test "CPUs in the header" {
	exactly_limited cpus CPUs
}

@test "a sample's CPU" {
	limit=$("$GENERATOR" sampled-cpus)
	"$GENERATOR" sampled-cpus $((limit + 1)) >perf.data
	refused "CPU $limit.*limit"
	"$GENERATOR" sampled-cpus "$limit" >perf.data
	convert
}

@test "attrs" {
	exactly_limited attrs 'recorded events'
}

@test "ids" {
	one_too_many ids 'event ids'
}

@test "threads that are named" {
	one_too_many threads threads
}

@test "threads that are only sampled" {
	one_too_many sampled-threads threads
}

@test "processes" {
	one_too_many processes '(threads|processes)'
}

@test "maps in one process" {
	one_too_many maps 'memory maps in one process'
}

@test "more maps than one process may have, spread over many" {
	count=$(($("$GENERATOR" maps) + 64))
	"$GENERATOR" maps-of-many-processes "$count" >perf.data
	converts_to "$((count / 64 + 1)) events" --symfs none
}

@test "mapped files" {
	exactly_limited mapped-files 'mapped files' --symfs none
}

@test "bytes of paths" {
	one_too_many path-bytes 'bytes of paths'
}

@test "lanes" {
	limit=$("$GENERATOR" lanes)
	"$GENERATOR" lanes $((limit + 1)) >perf.data
	refused "more than $limit threads need a lane.*--sample-cpu" --samples
	"$GENERATOR" lanes "$limit" >perf.data
	converts_to "$((2 * limit + 1)) events on $limit lanes" --samples
}

@test "counters" {
	one_too_many counters counters --samples
}

@test "recordings" {
	limit=$("$GENERATOR" inputs)
	"$GENERATOR" inputs $((limit + 1))
	refused "more than $limit recordings.*limit" -o trace.dat part.*
	rm part.0
	converts_to "$limit events" -o trace.dat part.*
}

@test "a thousand recordings, plain or packed, need no more than 64 descriptors" {
	"$GENERATOR" inputs 1000
	ulimit -n 64
	converts_to '1000 events' -o trace.dat part.*
	gzip part.*
	converts_to '1000 events' -o packed.dat part.*.gz
	cmp trace.dat packed.dat
}

@test "nor do the names and lines from a thousand programs" {
	"$GENERATOR" mapped-files 1000 >perf.data
	mkdir root
	tee root/{0..999} <"$FIXTURES/programs/x86_64-6.1/root/opt/demo/convoy" >/dev/null
	ulimit -n 64
	convert --symfs root --source-lines
	[ "$(grep -ao 'nap+0x11' trace.dat | wc -l)" -eq 1000 ]
}

@test "kernel modules" {
	one_too_many modules 'kernel modules'
}

@test "symbols in the recording" {
	one_too_many programs symbols
}

@test "symbols in a file" {
	limit=$("$GENERATOR" symbols)
	"$GENERATOR" symbols $((limit + 1)) >kallsyms
	refused "more than $limit symbols.*limit" --kallsyms kallsyms "$FIXTURES/x86_64-6.1/basic.data"
}

@test "a symbol file that never ends" {
	refused 'more than [0-9]+ bytes.*limit' --kallsyms /dev/zero "$FIXTURES/x86_64-6.1/basic.data"
}

@test "a symbol file that unpacks to too much" {
	head -c 1M /dev/zero | gzip >member
	for _ in $(seq 0 $(($("$GENERATOR" section-bytes) >> 20))); do
		cat member
	done >kallsyms
	refused 'more than [0-9]+ bytes.*limit' --kallsyms kallsyms "$FIXTURES/x86_64-6.1/basic.data"
}

@test "formats" {
	exactly_limited formats 'event formats'
}

@test "bytes in a format" {
	exactly_limited format-bytes 'bytes in one event format'
}

@test "fields in a format" {
	"$GENERATOR" fields $(($("$GENERATOR" fields) + 1)) >perf.data
	refused 'too many fields'
}

@test "bytes of names" {
	one_too_many name-bytes 'bytes of names'
}

@test "bytes in a record" {
	one_too_many section-bytes 'bytes in one record'
}

@test "bytes in a section of the header" {
	cp "$FIXTURES/x86_64-6.1/basic.data" perf.data
	chmod u+w perf.data
	word() { od --endian=little -An -tu8 -j "$1" -N 8 perf.data; }
	# The tracing data is the first feature. Make its size 2 GiB, in a sparse file that has them.
	printf '\0\0\0\200' |
		dd of=perf.data bs=1 seek=$(($(word 40) + $(word 48) + 8)) conv=notrunc status=none
	truncate -s 3G perf.data
	refused 'more than [0-9]+ bytes in one section.*limit'
}

@test "data files in a folder" {
	mkdir perf.data
	cp "$FIXTURES/x86_64-6.1/threads.data/data" perf.data
	seq -f 'perf.data/data.%.0f' 0 65536 | xargs touch
	refused 'more than 65536 data files.*limit'
}

@test "the zstd window" {
	"$GENERATOR" cpus 1 | zstd --long=28 >perf.data
	refused 'zstd window.*limit'
	"$GENERATOR" cpus 1 | zstd --long=27 >perf.data
	convert
}

@test "the growth of wrapped input" {
	{ "$GENERATOR" cpus 1 && head -c 1G /dev/zero; } | zstd >perf.data
	refused 'times its size.*limit.*zstd -d'
}

# As with the stack dumps of a polling loop, it is some thousands of times its size.
@test "a wrapped recording that repeats itself is within the limit" {
	"$GENERATOR" filler-bytes $(($("$GENERATOR" filler-bytes) * 2)) | zstd >perf.data
	convert
}

# Each piece of the zstd stream becomes a record of type 81.
@test "the records of perf record -z may grow without limit" {
	"$GENERATOR" filler-bytes $(($("$GENERATOR" filler-bytes) * 2)) >filled
	"$GENERATOR" filler-bytes 0 >perf.data
	tail -c +$(($(stat -c %s perf.data) + 1)) filled | zstd | split -b 4096 - piece
	rm filled
	for piece in piece*; do
		size=$(($(stat -c %s "$piece") + 8))
		printf '\x51\0\0\0\0\0%b' "$(printf '\\x%02x' $((size % 256)) $((size / 256)))"
		cat "$piece"
	done >>perf.data
	convert
}
