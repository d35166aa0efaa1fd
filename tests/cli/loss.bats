#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Events that perf lost are marked, counted once, and warned of.

load helpers

marked_as_lost() {
	report | awk '/^CPU:.* DROPPED/ { sum += substr($2, 2) } END { printf "%.0f\n", sum }'
}

@test "a LOST record marks the next event of its CPU, and of no other" {
	for machine in '' big bits=32 'big bits=32'; do
		record "$machine" <<-EOF
			sample tick time=1.0 cpu=1 .n=1
			lost time=1.5 cpu=1 count=40
			lost time=1.6 cpu=1 count=2
			sample tick time=2.0 cpu=0 .n=2
			sample tick time=3.0 cpu=1 .n=3
		EOF
		converts in.data
		shows <<-EOF
			<idle>-0 [001] 1.000000000: tick: n=1
			<idle>-0 [000] 2.000000000: tick: n=2
			CPU:1 [42 EVENTS DROPPED]
			<idle>-0 [001] 3.000000000: tick: n=3
		EOF
	done
	warns lost 'lost 42 events' 'perf record -m' ', 42 lost, '
}

@test "LOST_SAMPLES that restates a loss does not double it" {
	record <<-EOF
		id_index
		lost time=0.5 cpu=1 count=242
		sample tick time=1.0 cpu=1
		lost_samples id=10001 count=242
	EOF
	converts in.data
	equal "$(marked_as_lost)" 242
	summary_has '.lost == 242 and .added == {}'
}

@test "the larger sum counts for each CPU" {
	record <<-EOF
		id_index
		lost time=0.5 cpu=1 count=10
		lost time=0.5 cpu=2 count=30
		sample tick time=1.0 cpu=1
		sample tick time=2.0 cpu=2
		lost_samples id=10001 count=25
		lost_samples id=10002 count=20
	EOF
	converts in.data
	summary_has '.lost == 55'
	equal "$(report | grep DROPPED | xargs)" \
		'CPU:1 [10 EVENTS DROPPED] CPU:1 [15 EVENTS DROPPED] CPU:2 [30 EVENTS DROPPED]'
	does_not_warn lost-cpu-unknown
}

@test "loss after a CPU's last event rides on perf_lost, under the thread then running" {
	record <<-EOF
		$(switch_event)
		$(switch 1.0 old:8 new:9 cpu=2)
		lost time=1.5 cpu=2 tid=8 count=7
		sample tick time=2.0 cpu=0
	EOF
	converts in.data
	report | grep -A 1 DROPPED >marker
	holds marker '^CPU:2 \[7 EVENTS DROPPED\]$' '^new-9 \[002\] 1\.[0-9]+: perf_lost:'
	summary_has '.events == 2 and .added.perf_lost == 1'
}

@test "loss on a CPU without any event is marked" {
	record <<-EOF
		sample tick time=1.0 cpu=0
		lost time=1.5 cpu=3 count=7
	EOF
	converts in.data
	report >shown
	holds shown '^CPU:3 \[7 EVENTS DROPPED\]$'
}

@test "loss on an unknown CPU follows the last event of the trace, with a warning" {
	record <<-EOF
		lost time=0.5 cpu=1 count=4
		sample tick time=1.0 cpu=1
		sample tick time=2.0 cpu=3
		lost_samples id=0 count=13
	EOF
	converts in.data
	report | tail -n 2 >end
	holds end '\[9 EVENTS DROPPED\]' ' 2\.[0-9]+: perf_lost:'
	summary_has '.lost == 13'
	notes lost-cpu-unknown
}

@test "a count beyond 31 bits does not turn negative" {
	record <<-EOF
		lost time=0.5 count=5000000000
		sample tick time=1.0
	EOF
	converts in.data
	report >shown
	holds shown '^CPU:0 \[2147483647 EVENTS DROPPED\]$'
	summary_has '.lost == 5000000000'
}

@test "samples that a BPF filter dropped are not loss" {
	record <<-EOF
		sample tick time=1.0
		lost_samples count=9 misc=0x8000
	EOF
	converts --strict in.data
	summary_has '.lost == 0 and .left_out.bpf_filter == 9'
}

@test "real loss at the end, which only LOST_SAMPLES tells of" {
	agrees_with_perf x86_64-6.1-third/lost-at-end
	equal "$(marked_as_lost)" 6007
	agrees_with_perf x86_64-6.1-third/lost-at-end-one-event
	equal "$(marked_as_lost)" 2977
}

@test "real loss is marked on the events that follow it in perf's listing" {
	# Prints `CPU TIME COUNT` for each event that follows loss.
	# shellcheck disable=SC2016
	local marks='$3 == "lost" { due[$1] += $4; next } due[$1] { print $1, $2, due[$1]; due[$1] = 0 }'
	script_of x86_64-6.1/lost | sed -nE 's/.* \[0*([0-9]+)\] ([0-9.]+): (PERF_RECORD_LOST )?/\1 \2 /p' |
		awk "$marks" | sort >expected
	converts_fixture x86_64-6.1/lost
	report | sed -nE '/perf_lost/d; s/^CPU:([0-9]+) \[([0-9]+) .*/\1 - lost \2/p
		s/.* \[0*([0-9]+)\] ([0-9.]+): /\1 \2 /p' | awk "$marks" | sort >shown
	same_lines expected shown
	equal "$(marked_as_lost)" 7831
}

@test "--strict exits 3 after real loss, and writes the trace" {
	exits 3 --strict --summary summary.json "$X86/lost.data.zst" out.dat
	summary_has '.converted and .events == 38083 and .lost == 7831 and .complete == false'
	listing x86_64-6.1/lost | same_events
}

@test "before Linux 5.10, loss marks the sample written after it, though that is stamped earlier" {
	for case in 5.4.0:1 5.10.0:2; do
		record "release=${case%:*}" <<-EOF
			lost time=5.000000300 cpu=1 count=40
			sample tick time=5.0 cpu=1 .n=1
			sample tick time=6.0 cpu=1 .n=2
		EOF
		converts in.data
		equal "$(report | sed -n '/40 EVENTS DROPPED/{n;s/.*n=//p}')" "${case#*:}"
	done
}

@test "the closing count of --switch-output is said to be of the whole run" {
	record option=--switch-output=1G <<-EOF
		lost time=1.0 count=59
		sample tick time=1.0
		lost_samples count=4301
	EOF
	converts in.data
	notes lost-earlier '4242 of the lost events'
}

@test "only loss that overlaps --time is marked" {
	converts_fixture x86_64-6.1/lost --time ,126.732239024
	report >shown
	lacks shown DROPPED
	summary_has '.lost == 7831 and (.complete | not)'
	record <<-EOF
		sample tick time=1.0
		lost time=2.0 count=5
		sample tick time=2.0
		sample tick time=3.0
		sample tick time=4.0
		lost time=5.0 count=7
		sample tick time=5.0
	EOF
	converts --time 2,4 in.data
	equal "$(report | grep -c DROPPED)" 0
	converts --time 1.5,4.5 in.data
	equal "$(report | grep DROPPED | xargs)" 'CPU:0 [5 EVENTS DROPPED] CPU:0 [7 EVENTS DROPPED]'
}

@test "the marker of a CPU with no kept event bears any shift that the events bear" {
	record <<-EOF
		lost time=1.0 cpu=1 count=5
		sample tick time=1.0 cpu=1 tid=9
		sample tick time=8.0 tid=8
	EOF
	converts --tid 8 --time-offset -8000000000 in.data
	holds <(report) 'CPU:1 \[5 EVENTS DROPPED\]'
}

@test "loss and throttling of an event that is not converted leave the trace complete" {
	record <<-EOF
		event cycles type=0 config=0 without=raw
		id_index
		sample tick time=1.0 cpu=1
		throttle time=1.2 cpu=1 event=cycles
		lost time=1.5 cpu=1 count=40
		sample tick time=2.0 cpu=1
		sample cycles time=2.5 cpu=1
		lost_samples event=cycles id=20001 count=40
		lost_samples event=cycles id=20002 count=3
	EOF
	converts --strict in.data
	summary_has '.lost == 0 and .complete'
	equal "$(report | grep -c DROPPED)" 0
	exits 3 --force --samples --strict --summary summary.json in.data "$OUT"
	summary_has '.lost == 43'
	warns throttled
}

@test "throttling counts where the event may share a group with a converted one" {
	local script='event cycles type=0 config=0 without=raw
		sample tick time=1.0 cpu=1
		throttle time=1.2 cpu=1 event=cycles'
	record <<<"$script"$'\nfeature id=17 length=8'
	converts --strict in.data
	poke in.data $(($(stat -c %s in.data) - 8)) '\x01'
	exits 3 --force --strict in.data "$OUT"
	record simpleperf <<<"$script"
	exits 3 --force --strict in.data "$OUT"
}

@test "a marker stays where converted events may be among the lost" {
	record <<-EOF
		event cycles type=0 config=0 without=raw
		id_index
		lost time=1.5 cpu=1 count=40
		sample tick time=2.0 cpu=1
		lost_samples event=cycles id=20001 count=39
		lost_samples id=10001 count=1
	EOF
	converts in.data
	equal "$(report | grep DROPPED)" 'CPU:1 [40 EVENTS DROPPED]'
}
