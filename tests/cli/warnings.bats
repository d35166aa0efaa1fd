#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A warning where a right trace will mislead, each with the way to avoid it.

load helpers

@test "sched_switch without -a or -C" {
	converts_fixture x86_64-6.1/per-task
	warns switch-per-task 'can be false' --switch-events ' -a'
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
	warns no-waking 'perf record -e sched:sched_waking'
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
	warns output-name KernelShark 'mv trace.out'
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
	warns overwritten "covered from ${latest%:} s"
	summary_has .complete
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
	warns not-converted 'hardware traces, branch stacks, weights$'
}
