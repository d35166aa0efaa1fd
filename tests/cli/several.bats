#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Several recordings become one trace.

load helpers

ROTATED=programs/x86_64-6.1-rotated

# part NAME [MACHINE_WORD...] <SCRIPT
part() {
	record "${@:2}" && mv in.data "$1"
}

joins() {
	exits 0 --force --summary summary.json -o "$OUT" "$@"
}

refuses_to_join() {
	exits 1 --summary summary.json -o "$OUT" "${@:2}" && summary_has ".error.code == \"$1\""
}

@test "the parts of --switch-output give perf's events, in any order of the names" {
	local parts=("$FIXTURES/$ROTATED"/rotated.data/*)
	joins "${parts[@]}"
	listing $ROTATED/rotated | same_events
	summary_has ".input == \"${parts[0]}\" and (.inputs | length) == 3 and .lost == 209"
	summary_has '.added.perf_gap == null'
	cp "$OUT" forward.dat
	gzip <"${parts[1]}" >middle.gz
	joins -i "${parts[2]}" -i middle.gz "${parts[0]}"
	cmp forward.dat "$OUT"
}

@test "separate runs keep their own events, and the gap is no thread's" {
	joins "$FIXTURES/$ROTATED"/two-runs.data/{b,a}.data
	listing $ROTATED/two-runs | same_events
	equal "$(report | grep -c '^<unknown>-5000000 .* perf_gap:')" "$(jq '.events_by_cpu | length' summary.json)"
	does_not_warn recorded-twice
}

@test "names and maps carry across parts, and a later part does not rewrite the past" {
	TICK=with=callchain part a option=--switch-output <<-EOF
		comm tid=7 name=server
		mmap2 tid=7 start=0x1000 length=0x1000 name=/bin/server
		mmap2 tid=8 start=0x1000 length=0x1000 name=/bin/before
		sample tick time=1.0 tid=8 stack=-512,0x1010
	EOF
	TICK=with=callchain part b option=--switch-output <<-EOF
		mmap2 tid=8 start=0x1000 length=0x1000 name=/bin/after
		sample tick time=2.0 tid=7 stack=-512,0x1010
		sample tick time=3.0 tid=8 stack=-512,0x1010
	EOF
	TICK=with=callchain part empty option=--switch-output </dev/null
	joins empty b a
	equal "$(report | sed -n 's/^=> \(.*\)+.*/\1/p' | xargs)" '/bin/before /bin/server /bin/after'
	holds <(report) '^server-7 '
}

@test "the loss that the last part restates is counted once" {
	part a option=--switch-output <<-EOF
		lost time=1.0 cpu=1 count=30
		sample tick time=1.0 cpu=1
	EOF
	part b option=--switch-output <<-EOF
		id_index
		sample tick time=2.0 cpu=1
		lost_samples id=10001 count=30
	EOF
	part later first_id=100 <<-EOF
		lost time=5.0 cpu=1 count=4
		sample tick time=5.0 cpu=1
	EOF
	joins a b later
	summary_has '.lost == 34'
	equal "$(report | grep DROPPED | xargs)" 'CPU:1 [30 EVENTS DROPPED] CPU:1 [4 EVENTS DROPPED]'
}

@test "a part that is missing leaves a gap" {
	printf '%s\n' "$(switch_event)" "$(switch 1.0 one:1 two:2)" | part a option=--switch-output
	printf '%s\n' "$(switch_event)" "$(switch 2.0 two:2 three:3)" | part b option=--switch-output
	printf '%s\n' "$(switch_event)" "$(switch 3.0 three:3 four:4)" | part c option=--switch-output
	joins a b c
	summary_has '.added == {}'
	joins a c
	holds <(report) ' 1\.000000001: perf_gap:'
	warns part-missing 'before c,'
	printf '%s\n' "$(switch_event)" "$(switch 3.0 three:3 four:4)" 'lost time=4.0 count=1' |
		part c option=--switch-output
	joins a c
	holds <(report) ' 1\.000000001: perf_gap:'
}

# switch_part NAME [MACHINE_WORD...] <SCRIPT: one with switch records, and samples of `clock`.
switch_part() {
	{
		echo "machine option=--switch-output ${*:2}"
		echo 'event clock type=1 config=0 without=raw switches'
		cat
	} | "$TOOLS/build-recording" >"$1"
}

@test "context-switch records show a missing part too" {
	printf '%s\n' 'switch time=1.0 tid=7' | switch_part a
	printf '%s\n' 'switch time=2.0 tid=7 out' | switch_part b
	printf '%s\n' 'switch time=9.0 tid=7' 'switch time=9.5 tid=7 out' | switch_part c
	joins a b c
	does_not_warn part-missing
	joins a c
	warns part-missing
	equal "$(report | cut -d ' ' -f 3,4 | xargs)" \
		'1.000000000: sched_switch: 1.000000001: perf_gap: 9.000000000: sched_switch: 9.500000000: sched_switch:'
}

@test "a part with no switch still ends a thread's run at its exit" {
	printf '%s\n' 'switch time=1.0 tid=7' 'sample clock time=1.5 tid=7' | switch_part a
	printf '%s\n' 'sample clock time=2.0 tid=7' 'exit time=2.5 tid=7' | switch_part b
	joins --samples a b
	holds <(report | tail -n 1) ' 2\.500000000: sched_switch: .*prev_pid=7 .*prev_state=X '
}

@test "a gap comes after what another run has on its CPU" {
	printf '%s\n' 'switch time=1.0 tid=7' 'lost time=3.0 count=5' 'switch time=3.0 tid=8' | switch_part a
	printf '%s\n' 'sample tick time=1.5 tid=7' 'sample tick time=2.5 tid=7' | part b first_id=500
	joins a b
	holds <(report) ' 2\.500000001: perf_gap:'
	printf '%s\n' 'sample tick time=1.5 tid=7' 'sample tick time=2.5 tid=9' | part b first_id=500
	joins --force a b
	holds <(report) ' 2\.500000000: perf_gap:'
}

@test "a run's end is a gap on the CPUs that no other run covers" {
	printf '%s\n' 'sample tick time=1.0 cpu=0' 'sample tick time=2.0 cpu=0' | part a
	printf '%s\n' 'sample tick time=1.5 cpu=1' 'sample tick time=9.5 cpu=1' | part b first_id=500
	printf '%s\n' 'sample tick time=9.0 cpu=0' 'sample tick time=9.5 cpu=0' | part c first_id=900
	joins a b c
	equal "$(report | grep perf_gap | cut -d ' ' -f 2,3)" '[000] 2.000000001:'
}

@test "--wall-clock is refused for runs between which the wall clock moved" {
	printf '%s\n' 'clock id=1 wall=1000.0 time=10.0' 'sample tick time=10.0' | part a
	printf '%s\n' 'clock id=1 wall=1010.001 time=20.0' 'sample tick time=20.0' | part b first_id=500
	printf '%s\n' 'clock id=1 wall=4620.0 time=30.0' 'sample tick time=30.0' | part c first_id=900
	joins --wall-clock a b
	summary_has '.last_time == "1010000000000"'
	refuses_to_join bad-time --force --wall-clock a c
	says 'moved by 3600000 ms'
}

@test "switch records in one run do not hush the warning for another" {
	printf '%s\n' 'switch time=1.0 tid=7' 'switch time=2.0 tid=7 out' | switch_part a
	printf '%s\n' "$(switch_event)" "$(switch 3.0 a:1 b:2)" "$(switch 4.0 c:3 a:1)" |
		part b first_id=500 option=--exclude-perf
	joins a b
	warns switch-per-task
}

@test "a part that a killed perf left takes its formats from the others" {
	ticks 1 2 | part a option=--switch-output
	ticks 3 4 | part b killed
	refuses_to_join no-formats a b
	says '^perf-data-to-tracedat: b: .* with --salvage$'
	joins --salvage a b
	equal "$(tick_numbers)" '1 2 3 4'
}

@test "runs at the same time are joined only if no event would double" {
	ticks 1 9 | part a
	ticks 2 8 | part b first_id=100
	refuses_to_join overlap a b
	says '^perf-data-to-tracedat: b: it overlaps a .* tick'
	refuses_to_join overlap a a
	printf '%s\n' 'event tock system=test' 'sample tock time=1.5 cpu=1' 'sample tock time=5.5 cpu=1' |
		part c first_id=200
	joins a c
	equal "$(report | cut -d ' ' -f 4 | head -n 3 | xargs)" 'tick: tock: tick:'
}

@test "files of another boot are refused by name, with the remedy" {
	local kernel='mmap kernel pid=-1 length=0x1000000 name=[kernel.kallsyms]_text'
	printf '%s\n' "$kernel start=0x81000000 offset=0x81000000" 'sample tick time=1.0' | part a option=-a
	ticks 5 6 | part host host=other first_id=100
	ticks 5 6 | part release release=6.2 first_id=100
	ticks 5 6 | part ids option=-a
	printf '%s\n' "$kernel start=0x92000000 offset=0x92000000" 'sample tick time=5.0' | part slide first_id=100
	printf '%s\n' "field 'int more' size=4" 'sample tick time=5.0' | part format first_id=100
	for other in host release ids slide format; do
		refuses_to_join other-boot a $other
		says "^perf-data-to-tracedat: $other: it is not of the same boot" 'host and its guest'
	done
	printf '%s\n' 'clock id=1' 'sample tick time=5.0' | part clock first_id=100
	refuses_to_join other-boot a clock
	says 'perf record -k'
}

# rotate OPTION NAME... <SCRIPT: the parts of one -z run, which `next_part` lines divide.
rotate() {
	local i
	cat >run.script
	for ((i = 2; i <= $#; i++)); do
		awk -v parts=$((i - 1)) '/^next_part/ && ++seen == parts { exit } 1' run.script |
			part "${!i}" compressed "option=$1" "${MACHINE:-}"
	done
}

# Three parts of ten ticks. Words for each `pack` but the last follow.
packed_parts() {
	printf '%s\n' "$(ticks 1 10)" "pack $*" next_part "$(ticks 11 20)" "pack $*" next_part \
		"$(ticks 21 30)" pack
}

@test "the parts of -z --switch-output are one stream, in any order of the names" {
	for words in '' hold=9 'type=83 hold=1' 'piece=3 hold=20'; do
		packed_parts "$words" | rotate --switch-output part.9 part.10 part.11
		gzip -f part.10
		for order in 'part.9 part.10.gz part.11' 'part.11 part.9 part.10.gz'; do
			# shellcheck disable=SC2086
			joins --strict $order
			equal "$(tick_numbers)" "$(seq 30 | xargs)"
			summary_has '.warnings == []'
		done
	done
	joins --format perfetto part.11 part.10.gz part.9
	summary_has '.events == 30'
	refuses_to_join overlap --force part.9 part.11 part.11
}

@test "a record may straddle two parts, with an empty one between, and beside another run" {
	# zstd's first block ends at 128 KiB, inside a record, and the second is held back.
	printf '%s\n' "$(ticks 1 150 noise=1000)" 'pack hold=100' next_part next_part \
		"$(ticks 151 160)" pack | rotate --switch-output a b c
	ticks 161 162 | part other first_id=100
	joins --strict c other b a
	equal "$(tick_numbers)" "$(seq 162 | xargs)"
	converts a
	warns unfinished 'next part'
	summary_has '.events > 100 and .events < 150 and (.complete | not)'
	equal "$(tick_numbers)" "$(seq "$(jq .events summary.json)" | xargs)"
}

@test "the part that a killed perf left ends the stream, though its name comes first" {
	packed_parts hold=9 | MACHINE=killed rotate --switch-output a b perf.data
	packed_parts hold=9 | rotate --switch-output perf.data.1 perf.data.2
	joins --salvage perf.data*
	equal "$(tick_numbers)" "$(seq 30 | xargs)"
}

@test "a later part of -z --switch-output needs the earlier ones, and still lends its formats" {
	packed_parts | rotate --switch-output a b c
	refuses earlier-part-missing b
	says 'all the earlier ones' 'OUTPUT perf\.data\.\*'
	lacks messages 'damaged|--salvage'
	refuses earlier-part-missing --salvage b
	refuses_to_join earlier-part-missing c b
	ticks 1 3 | record killed
	converts --formats-from b in.data
	equal "$(tick_numbers)" '1 2 3'
}

@test "nothing is taken from the parts of -z after a missing one" {
	packed_parts hold=9 | rotate --switch-output a b c
	refuses_to_join earlier-part-missing a c
	says 'c: it does not fit as the part after a'
	printf '%s\n' "$(ticks 1 2)" pack next_part "$(ticks 3 4)" 'pack hold=9' next_part "$(ticks 5 6)" pack \
		next_part "$(ticks 7 8)" pack | rotate --switch-output a b c d
	joins --salvage a c d
	equal "$(tick_numbers)" '1 2'
	warns salvaged
	summary_has '.complete | not'
}

# Two parts that unpack well, with a second of silence between them.
parts_with_silence() {
	printf '%s\n' "$(seq -f 'sample tick time=1.%02g' 0 5 95)" pack next_part \
		"$(seq -f 'sample tick time=3.%02g' 0 5 95)" pack | rotate "$@"
}

@test "a silence between parts of -z is a missing part if perf's names leave room for one" {
	local first=perf.data.2026010123595910
	parts_with_silence --switch-output=1s $first perf.data.2026010200000030
	joins --strict perf.data.*
	summary_has '.events == 40 and .warnings == []'
	for stamp in 2026010200000070 2026010200000130; do
		mv perf.data.20260102* perf.data.$stamp
		refuses_to_join earlier-part-missing --force perf.data.*
	done
	parts_with_silence --switch-output=10M a b
	joins a b
	warns part-missing 'before b;'
	parts_with_silence --switch-output=signal a b
	joins a b
	does_not_warn part-missing
}

@test "three plain names are told of -o" {
	exits 2 a.data b.data c.data
	says '-o OUTPUT INPUT\.\.\.'
	exits 2 -o "$OUT" - -
}
