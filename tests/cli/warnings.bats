#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A warning where a right trace will mislead, each with the way to avoid it.

load helpers

DEMO=$FIXTURES/programs/x86_64-6.1

@test "sched_switch without -a or -C" {
	converts_fixture x86_64-6.1/per-task
	warns switch-per-task 'can be false' --switch-events
	converts_fixture x86_64-6.1-reboot/per-thread-migrating
	warns switch-per-task
	converts_fixture x86_64-6.1/per-task --event '!sched_switch'
	does_not_warn switch-per-task
}

@test "recordings of whole CPUs bring no warning" {
	for name in x86_64-6.1/{basic,cpu-subset,threads} x86_64-{5.10,7.2}/sched s390x-6.1/pipe; do
		converts_fixture "$name"
		summary_has '.warnings == []'
	done
}

@test "sched_wakeup with sched_wakeup_new but no sched_waking" {
	converts_fixture x86_64-6.1-reboot/wakeup-new
	warns no-waking "add --event '!sched_wakeup_new'"
}

# KernelShark chooses by the formats that are there, not by the events.
@test "excluding sched_wakeup_new, as that warning advises, takes its format out" {
	converts_fixture x86_64-6.1-reboot/wakeup-new --event '!sched_wakeup_new'
	does_not_warn no-waking
	lacks out.dat 'name: sched_wakeup_new'
}

@test "throttled events" {
	printf '%s\n' "$(ticks 1 2)" 'throttle time=1.5' | record
	converts in.data
	warns throttled 'perf record'
}

@test "thinned events: -F, and -c with --no-period, but not -c alone" {
	for words in 'frequency period=4000' 'period=10 without=period'; do
		ticks 1 2 | TICK=$words record
		converts in.data
		warns thinned 'test:tick' 'perf record -c 1'
	done
	ticks 1 2 | TICK=period=10 record
	converts in.data
	does_not_warn thinned
}

@test "an event that was recorded twice" {
	converts_fixture x86_64-6.1/same-event-twice
	warns recorded-twice sched:sched_switch
}

@test "samples without a payload beside usable ones" {
	record <<-EOF
		event bare config=100 without=raw
		sample bare time=1.0
		sample tick time=2.0 .n=1
	EOF
	converts in.data
	warns samples-unusable 'perf record -R'
	summary_has '.events == 1 and .left_out.no_payload == 1'
}

@test "an OUTPUT that does not end in .dat, unless it is a stream" {
	OUT=trace.out converts "$BASIC"
	warns output-name KernelShark 'to trace.out.dat$'
	OUT=- converts "$BASIC" >stream
	does_not_warn output-name
}

@test "one hole between switches is enough where perf had a filter" {
	{
		switch_event
		switch 1.0 a:1 b:2
		switch 2.0 c:3 a:1
	} >script
	record option=--exclude-perf <script
	converts in.data
	warns switch-per-task
	record <script
	converts in.data
	does_not_warn switch-per-task
}

@test "a member of a group that was only counted is named" {
	record <<-EOF
		event member system=test print='""' period=0 read_format=8
		sample tick time=1.0
	EOF
	converts in.data
	warns thinned 'test:member was only counted'
}

@test "switches that are merely out of order are not taken for filtered ones" {
	{
		switch_event
		for second in $(seq 1 2 199) $(seq 2 2 200); do
			switch "$second.0" "a:$second" "b:$((second + 1))"
		done
	} | record
	converts in.data
	does_not_warn switch-per-task
}

@test "a wrapped --overwrite recording says from when all CPUs are covered" {
	local latest
	latest=$(listing x86_64-6.1/overwrite | sort -k 3,3n | awk '!seen[$2]++ { time = $3 } END { print time }')
	converts_fixture x86_64-6.1/overwrite --strict
	warns overwritten "add --time ${latest%:},$"
	summary_has .complete
	converts_fixture x86_64-6.1/overwrite --time "${latest%:},"
	notes overwritten
}

@test "an --overwrite recording that did not wrap brings no warning" {
	ticks 1 20 | tac | TICK=backward record
	converts in.data
	summary_has '.warnings == []'
}

@test "what only perf can show is named" {
	TICK=with=branches,weight record <<-EOF
		sample tick time=1.0 tail=0,7
		auxtrace length=64
	EOF
	converts in.data
	warns not-converted 'hardware traces'
	holds said 'branch stacks, weights$'
	lacks messages weights
}

@test "a long path loses its start, and the cure stays" {
	local folder
	for folder in "$(printf 'a long name %.0s' {1..20})" "$(printf '\033\303\251%.0s' {1..80})"; do
		mkdir "$folder"
		OUT=$folder/trace.out converts "$BASIC"
		says 'rename the trace to \.\.\..{50,}/trace\.out\.dat$'
	done
}

@test "two facts under one code are both told" {
	record <<-EOF
		event bare config=100 without=raw
		event timeless config=100 without=time
		sample bare time=1.0
		sample timeless
		sample tick time=2.0 .n=1
	EOF
	converts in.data
	warns samples-unusable 'no payload' 'no time'
	equal "$(wc -l <said)" 2
}

@test "larger buffers are advised without the -m that was given" {
	printf '%s\n' "$(ticks 1 2)" 'lost time=1.5 count=3' | record option=-m16M
	converts in.data
	warns lost 'four times the size'
}

# record_stacks PATH <LINES: each is a count and a callchain. The program's code is at PATH, from
# 0x401000 on, and 0x4012f4 and 0x401300 have a name. A stripped C library lies from 0x700000 on.
record_stacks() {
	local count stack
	install -D "$DEMO/root/opt/demo/convoy" "root$1"
	install -D "$DEMO/root/opt/demo/convoy-stripped" root/usr/lib/libc.so.6
	{
		echo "build_id 7ae9dddc29ec3d41891ad14253ae8bc0413bb2cf path=$1"
		echo "mmap2 tid=7 start=0x401000 length=0x8000 offset=0x1000 name=$1"
		echo 'mmap2 tid=7 start=0x700000 length=0x1000 offset=0x1000 name=/usr/lib/libc.so.6'
		while read -r count stack; do
			ticks 1 "$count" tid=7 "stack=-512,$stack"
		done
	} | TICK=with=callchain record
}

@test "callchains that stray out of the maps are laid to missing frame pointers" {
	record_stacks /opt/app <<-EOF
		10 0x4012f4,0x5551,0x5552
		10 0x408000,0x401300
	EOF
	for format in tracedat perfetto; do
		converts --symfs root --format $format in.data
		warns no-frame-pointers '20 of 50 user frames .* app has no frame pointers' 'call-graph dwarf'
		notes no-names
		summary_has '.unmapped_frames == 20'
	done
}

@test "so are callchains of one frame, but not samples without a callchain" {
	record_stacks /opt/app <<<'10 0x4012f4'
	converts --symfs root in.data
	warns no-frame-pointers '10 of 10 user stacks have no callers'
	converts --symfs "$DEMO/root" --samples --format perfetto "$DEMO/plain.data"
	does_not_warn no-frame-pointers
}

@test "rubbish beyond a thread's start, and the system's stripped libraries, bring no warning" {
	record_stacks /opt/app <<-EOF
		20 0x700210,0x401300,0x700220,0x5551,0x5552
		20 0x4012f4,0x401300,0x5551
		5 0x700210,0x5551
	EOF
	converts --symfs root in.data
	prints_no_warning
	notes no-names '^45 of 105 user frames'
	summary_has '.unmapped_frames == 65'
}

@test "frames without a name are told of once they are more than a few" {
	printf '%s\n' '100 0x4012f4,0x401300' '9 0x408000,0x401300' | record_stacks /opt/app
	converts --symfs root in.data
	notes no-names '^9 of 218 '
	printf '%s\n' '100 0x4012f4,0x401300' '12 0x408000,0x401300' | record_stacks /opt/app
	converts --symfs root in.data
	warns no-names '12 of 224 .* /opt/app, which is stripped'
}
