#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Context-switch records become the switches that sched_switch does not tell of.

load helpers

PROGRAMS=$FIXTURES/programs/x86_64-6.1

# record_switches [WORD...] <SCRIPT: a recording with nothing but switch records.
record_switches() {
	{
		printf '%s\n' machine "event dummy type=1 config=9 without=raw switches $*"
		cat
	} | "$TOOLS/build-recording" >in.data
}

# `TIME PREV STATE NEXT` for an added switch, `TIME gap`, and the time and name of any other row.
story() {
	report | sed -E 's/^CPU:[0-9]+ \[([0-9]+) EV.*/lost \1/
		s/^.*\] ([0-9.]+): sched_switch: .*prev_pid=(\S+) prev_prio=999 prev_state=(\S+) .*next_pid=(\S+) next_prio=999$/\1 \2 \3 \4/
		s/^.*\] ([0-9.]+): (perf_)?(\w+):.*/\1 \3/
		s/\.?0{4,} / /'
}

tells() {
	same_lines /dev/stdin <(story)
}

# Each run of NAME.running.gz, as a second recording saw it, lies between two of our switches.
runs_as_seen() {
	report | sed -nE 's/^.*\[0*([0-9]+)\] ([0-9]+)\.([0-9]+): sched_switch: .*prev_pid=(\S+) .*next_pid=(\S+) .*/\1 \2\3 \4 \5/p' |
		awk 'tid[$1] == $3 { print $1, $3, since[$1], $2 } { tid[$1] = $4; since[$1] = $2 }' >ours
	gzip -dc "$PROGRAMS/$1.running.gz" >seen
	[[ -s seen && -s ours ]]
	equal "$(awk 'NR == FNR { run[NR] = $0; next }
		{ for (i in run) { split(run[i], r)
			if (($1 < 0 || $1 == r[1]) && $2 == r[2] && $3 <= r[3] && r[3] <= $4 && $5 <= r[4] && r[4] <= $6) next }
		  print }' ours seen)" ''
}

@test "real threads run when a system-wide recording saw them run" {
	for name in by-task switches-only plain; do
		converts --symfs none "$PROGRAMS/$name.data"
		runs_as_seen $name
		does_not_warn switch-per-task
	done
}

@test "recorded events stay as they are, and added switches are counted apart" {
	converts --symfs none "$PROGRAMS/by-task.data"
	same_lines <(listing programs/x86_64-6.1/by-task | sort) <(events | grep -v prio=999 | sort)
	summary_has ".events == 55 and .added.sched_switch == $(report | grep -c prio=999)"
}

@test "rows of an unknown thread take its id from a switch that comes after them" {
	record_switches <<-EOF
		event cycles type=0 config=0 without=raw with=callchain
		$(seq -f 'sample cycles time=%.1f tid=-1 stack=-512,0x400000' 3)
		switch time=5.0 tid=7
	EOF
	converts --samples in.data
	equal "$(report | grep -Ec '^<unknown>--2 .* (perf_cycles|user_stack):')" 6
}

@test "by task, the other side is unknown, and preempted, sleeping and gone are apart" {
	record_switches <<-EOF
		comm time=1.0 tid=7 name=app exec
		switch time=2.0 tid=7 preempted
		switch time=3.0 tid=7
		switch time=4.0 tid=7 out
		switch time=5.0 tid=7
		exit time=6.0 tid=7
	EOF
	converts in.data
	tells <<-EOF
		1 -2 S 7
		2 7 R -2
		3 -2 S 7
		4 7 S -2
		5 -2 S 7
		6 7 X -2
	EOF
	holds <(report) '^<unknown>--2 .* prev_comm=<unknown> .* next_comm=app '
	summary_has '.events == 0 and .first_time == "1000000000" and .last_time == "6000000000"'
}

@test "system-wide, two records make one switch" {
	record_switches <<-EOF
		comm tid=2 name=kthreadd
		comm tid=7 name=app
		switch_wide time=1.0 tid=0 other=7 out
		switch_wide time=1.1 tid=7 other=0
		exit time=1.5 tid=7
		switch_wide time=2.0 tid=7 other=8 out
		switch_wide time=2.1 tid=8 other=7
	EOF
	converts in.data
	equal "$(story | xargs)" '1 0 S 7 2 7 X 8'
}

@test "in a container, id 0 is any thread outside, and not the idle task" {
	record_switches <<-EOF
		comm tid=2 name=sh
		switch_wide time=1.0 tid=0 other=2 out
		switch_wide time=1.1 tid=2 other=0
		switch_wide time=2.0 tid=2 other=0 preempted
		switch_wide time=2.1 tid=0 other=2
	EOF
	converts in.data
	tells <<-EOF
		1 -2 S 2
		2 2 R -2
	EOF
}

@test "in a container, records get the ids that the payloads have" {
	TICK=switches record <<-EOF
		comm tid=2 name=app
		switch time=1.0 tid=2
		sample tick time=1.5 tid=2 kernel_tid=500
		switch time=2.0 tid=2 out
	EOF
	converts in.data
	tells <<-EOF
		1 -2 S 500
		1.5 tick
		2 500 S -2
	EOF
}

@test "a thread that a sched_switch lets run, and that is not followed, gets no long bar" {
	TICK=switches record <<-EOF
		$(switch_event)
		switch time=1.0 tid=7
		$(switch 2.0 app:7 stranger:50)
		switch time=2.1 tid=7 preempted
		sample tick time=3.0 tid=60
		switch time=4.0 tid=7
	EOF
	converts in.data
	same_lines /dev/stdin <(report | sed -E 's/^.*-([0-9]+) \S+ (\S+) (\w+):.*/\2 \3/') <<-EOF
		1.000000000: sched_switch
		2.000000000: sched_switch
		2.100000001: perf_gap
		3.000000000: tick
		3.000000001: perf_gap
		4.000000000: sched_switch
	EOF
}

@test "a gap does not come before a sample that told nothing of who runs" {
	record_switches <<-EOF
		event clock type=1 config=0 without=raw
		switch time=1.0 tid=7
		sample clock time=2.0 tid=-1
		lost time=3.0 count=5
		switch time=3.0 tid=7
	EOF
	converts --samples in.data
	same_lines /dev/stdin <(report | sed -nE 's/^.*\] (\S+) (\w+):.*/\1 \2/p') <<-EOF
		1.000000000: sched_switch
		2.000000000: perf_cpu_clock
		2.000000000: perf_gap
		3.000000000: sched_switch
	EOF
}

@test "nothing is added where sched_switch tells the whole story" {
	TICK=switches record <<-EOF
		$(switch_event)
		$(switch 2.0 old:7 new:8)
		switch_wide time=2.1 tid=7 other=8 out
		switch_wide time=2.2 tid=8 other=7
	EOF
	converts in.data
	summary_has '.events == 1 and .added == {}'
}

@test "no bar goes across a loss" {
	record_switches <<-EOF
		switch time=1.0 tid=7
		lost time=3.0 count=9
		switch time=3.0 tid=8
		switch time=4.0 tid=8 out
	EOF
	converts in.data
	tells <<-EOF
		1 -2 S 7
		1.000000001 gap
		lost 9
		3 -2 S 8
		4 8 S -2
	EOF
}

@test "records that are out of order, or have no CPU, give the same story" {
	for layout in '' without=cpu; do
		record_switches "$layout" <<-EOF
			switch time=3.0 tid=7
			switch time=4.0 tid=7 out
			switch time=1.0 tid=7
			switch time=2.0 tid=7 preempted
		EOF
		converts in.data
		equal "$(story | xargs)" '1 -2 S 7 2 7 R -2 3 -2 S 7 4 7 S -2'
	done
	notes lanes
}

@test "a filter makes the threads that it drops unknown" {
	record_switches <<-EOF
		switch_wide time=1.0 tid=6 other=7 preempted
		switch_wide time=2.0 tid=7 other=8 out
		switch_wide time=3.0 tid=8 other=6 out
	EOF
	converts --tid 7 in.data
	equal "$(story | xargs)" '1 -2 S 7 2 7 S -2'
	refuses no-events --event '!sched_switch' in.data
}

@test "--no-switches leaves them out, and counts them" {
	converts --symfs none --no-switches "$PROGRAMS/by-task.data"
	summary_has '.added.sched_switch == null and .left_out.switches > 0'
	warns switch-per-task 'leave out --no-switches'
	refuses no-tracepoints --no-switches "$PROGRAMS/switches-only.data"
}

@test "a gap that ends nothing that was kept is left out" {
	converts --no-stacks --event sched_waking "$PROGRAMS/by-task.data"
	equal "$(report | sort --stable --key 2,2 | cut -d ' ' -f 2,4 | uniq -d | grep -c perf_gap)" 0
	summary_has '.added.perf_gap > 0'
}

@test "--time has a thread come in where the window begins" {
	record_switches <<-EOF
		switch time=1.0 tid=7
		switch time=1.0 cpu=1 tid=8
		switch time=1.5 cpu=1 tid=8 out
		switch time=5.0 tid=7 out
	EOF
	converts --time 2, in.data
	equal "$(story | xargs)" '2 -2 S 7 5 7 S -2'
	converts --time 2,3 in.data
	equal "$(story | xargs)" '2 -2 S 7'
	refuses no-events --time 6, in.data
}

@test "a recorded thread that never switches has a bar, and one that only woke it has none" {
	TICK=switches record <<-EOF
		comm tid=7 name=spinner
		sample tick time=1.0 tid=7
		sample tick time=2.0 cpu=1 tid=9
	EOF
	converts in.data
	equal "$(story | xargs)" '1 -2 S 7 1 tick 2 tick 2.000000001 gap'
}

@test "an added switch has the name that its thread had at the time" {
	record_switches <<-EOF
		comm tid=7 name=first
		switch time=1.0 tid=7
		switch time=2.0 tid=7 out
		switch time=3.0 tid=7
		comm time=4.0 tid=7 name=second exec
		switch time=5.0 tid=7 out
	EOF
	converts in.data
	equal "$(report | grep -oE '_comm=[a-z]+' | cut -d = -f 2 | xargs)" 'first first first second'
}

@test "trace-cmd's profile sums a thread's sleeps from added switches" {
	record_switches <<-EOF
		comm tid=7 name=sleeper
		switch time=1.0 tid=7
		switch time=2.0 tid=7 out
		switch time=5.0 tid=7
	EOF
	converts in.data
	trace-cmd report --profile -i "$OUT" >profile
	holds profile 'task: sleeper-7' 'sched_switch:S \(1\) Total: 3000000000 '
}
