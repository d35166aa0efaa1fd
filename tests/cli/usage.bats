#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The command line.

load helpers

is_wrong_usage() {
	exits 2 "$@" && says '^perf-data-to-tracedat: ' --help && [[ ! -e out.dat ]]
}

@test "INPUT defaults to perf.data and OUTPUT to trace.dat" {
	cp "$BASIC" perf.data
	exits 0
	listing x86_64-6.1/basic | OUT=trace.dat same_events
}

@test "success is one line on standard error: events, CPUs, span, losses and output" {
	ticks 2 4 | record
	exits 0 in.data out.dat >output
	[[ ! -s output ]]
	equal "$(wc -l <messages)" 1
	says '^perf-data-to-tracedat: 3 events on 3 CPUs over 2\.0+ s, 0 lost, .*out\.dat$'
}

@test "--quiet prints errors only" {
	converts --quiet "$FIXTURES/x86_64-6.1-third/lost-at-end.data"
	[[ ! -s messages ]]
	summary_has 'any(.warnings[]; .code == "lost")'
	refuses input-unreadable -q absent.data
}

@test "--help and --version go to standard output, and a failure to write them shows" {
	exits 0 --help >output
	holds output '^Usage: perf-data-to-tracedat '
	exits 0 -V >output
	holds output '^perf-data-to-tracedat [0-9]+\.[0-9]+'
	exits 1 --version >/dev/full
}

@test "unknown options, missing values and a third name are wrong usage" {
	is_wrong_usage --frobnicate "$BASIC" out.dat
	is_wrong_usage -Z "$BASIC" out.dat
	is_wrong_usage --force=yes "$BASIC" out.dat
	is_wrong_usage "$BASIC" out.dat --cpu
	is_wrong_usage "$BASIC" out.dat more.dat
}

@test "values that make no sense are wrong usage, and the option is named" {
	for option in --jobs={0,-1,x,} --cpu={,a,3-1,1-,-1,'1,,2'} --tid={,x,99999999999} \
		--time={1,2\,1,a\,b,-1\,,1\,2\,3,99999999999999999999\,} --file-version={5,8} \
		--time-offset={,1.5,1s,9223372036854775808} --format=json \
		--compression={lz4,zstd:,zstd:99,zlib:10,none:1}; do
		is_wrong_usage "$option" "$BASIC" out.dat
		says "${option%%=*}"
	done
}

@test "--file-version 6 has no --compression" {
	is_wrong_usage --file-version 6 --compression zstd "$BASIC" out.dat
}

@test "the last of a repeated option counts" {
	ticks 1 8 | record
	converts --cpu 1 -C2 --time 7,8 --time=,6 --time-offset 5 --time-offset 0 in.data
	equal "$(events | cut -d ' ' -f 3 | xargs)" '2.000000000: 6.000000000:'
}

@test "options may follow the names, and -- ends them" {
	ticks 1 4 | record
	exits 0 in.data out.dat -qC 1
	equal "$(tick_numbers)" 1
	mv -- in.data -q
	converts -- -q
	equal "$(tick_numbers)" '1 2 3 4'
}

@test "a typo in the options or in OUTPUT is found before a pipe is read" {
	leaves_input_unread() {
		{ exits "$@"; cmp - "$X86/pipe.data"; } < <(cat "$X86/pipe.data")
	}
	touch exists.dat
	leaves_input_unread 2 --cpu x - out.dat
	leaves_input_unread 1 - exists.dat
	leaves_input_unread 1 - absent/out.dat
	leaves_input_unread 1 --summary absent/summary.json - out.dat
	leaves_input_unread 1 --kallsyms absent - out.dat
	leaves_input_unread 1 --formats-from absent - out.dat
}

@test "closed standard descriptors do not spoil the trace" {
	exits 0 "$BASIC" expected.dat
	"$PROGRAM" "$BASIC" out.dat <&- >&- 2>&-
	cmp expected.dat out.dat
}
