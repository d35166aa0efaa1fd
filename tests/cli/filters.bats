#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each filter keeps what the same choice keeps of perf's listing.

load helpers

SCHED=x86_64-6.1/sched

# keeps AWK_CONDITION OPTION...: the condition is on a line of `listing`, or on its parts by name.
keeps() {
	listing $SCHED >all
	awk '{ tid = $1; cpu = substr($2, 2) + 0; time = $3 + 0; event = $4 } '"$1" all >kept
	(($(wc -l <kept) < $(wc -l <all)))
	converts_fixture $SCHED "${@:2}"
	same_events <kept
	summary_has ".events == $(wc -l <kept) and .events + (.left_out | add) == $(wc -l <all)"
}

time_of_event() {
	listing $SCHED | sed -n "$1p" | cut -d ' ' -f 3 | tr -d :
}

id_of_thread() {
	script_of $SCHED | sed -nE "s|^$1 [0-9]+/([0-9]+) .*|\1|p" | sed -n 1p
}

@test "--cpu" {
	keeps 'cpu == 2' --cpu 2
	keeps 'cpu != 1' -C 0,2-5
}

@test "--time is inclusive, and either end may be empty" {
	local start stop
	start=$(time_of_event 100) stop=$(time_of_event 400)
	keeps "time >= $start && time <= $stop" --time "$start,$stop"
	summary_has '.events == 301'
	keeps "time >= $start" --time "$start,"
	keeps "time <= $stop" --time ",$stop"
}

@test "--time is exact where a double is not" {
	printf 'sample tick time=4000000000.00000000%d .n=%d\n' 1 1 2 2 3 3 | record
	converts --time 4000000000.000000002,4000000000.000000002 in.data
	equal "$(tick_numbers)" 2
}

@test "--event by name, with a system, by glob, and repeated" {
	keeps 'event == "sched_switch:"' --event sched_switch
	keeps 'event == "sched_switch:"' -e sched:sched_switch
	keeps 'event ~ /^sched_(wak|switch)/' -e 'sch*:sched_wak*' -e 'sched_s[w]itc?'
}

@test "--event with ! excludes, from all or from those chosen" {
	keeps 'event != "sched_switch:"' -e '!sched_switch'
	keeps 'event ~ /^sched_s/ && event !~ /stat/' -e 'sched_s*' -e '!*stat*'
}

@test "a pattern that matches no recorded event is an error that lists them" {
	refuses no-such-event -e sched_switch -e 'irq:*' "$BASIC"
	says 'irq:\*' sched:sched_switch sched:sched_wakeup
	refuses no-such-event -e '!sched_swich' "$BASIC"
}

@test "--tid keeps a thread's events, the switches to it and its wake-ups" {
	local one two
	one=$(id_of_thread 'Web Content') two=$(id_of_thread rcu_preempt)
	keeps "tid ~ /^($one|$two)\$/ || /(next_pid|sched_wak.* pid|switch:.* prev_pid)=($one|$two) / ||
		tid == -1 && /stat_runtime.* pid=($one|$two) /" --tid "$one,$two"
}

@test "--tid takes the kernel's ids in a container" {
	record <<-EOF
		sample tick time=1.0 tid=2 kernel_tid=5000 .n=1
		sample tick time=2.0 tid=0 kernel_tid=2 .n=2
	EOF
	converts --tid 5000 in.data
	equal "$(tick_numbers)" 1
}

@test "filters combine" {
	local start
	start=$(time_of_event 200)
	keeps "cpu <= 1 && time >= $start && event == \"sched_switch:\"" -C 0-1 --time "$start," -e sched_switch
}

@test "a kept event keeps its stacks, and no other stack stays" {
	converts_fixture x86_64-6.1/callchain -e sched_wakeup -C 0
	same_lines <(listing x86_64-6.1/callchain | awk '$2 == "[000]" && $4 == "sched_wakeup:" { print $3 }') \
		<(report | sed -nE 's/.* ([0-9.]+:) kernel_stack:.*/\1/p')
}

@test "a loss marker moves to the next kept event, and names stay" {
	record <<-EOF
		$(switch_event)
		lost time=0.5 count=5
		$(switch 1.0 old:8 new:9)
		sample tick time=2.0 tid=9
	EOF
	converts --event tick in.data
	shows <<-EOF
		CPU:0 [5 EVENTS DROPPED]
		new-9 [000] 2.000000000: tick: n=0
	EOF
}

@test "no filter makes a trace with loss complete" {
	record <<-EOF
		sample tick time=1.0 cpu=0
		lost time=1.5 cpu=1 count=5
		sample tick time=2.0 cpu=1
	EOF
	exits 3 --strict --cpu 0 in.data out.dat
	shows <<<'<idle>-0 [000] 1.000000000: tick: n=0'
}

@test "filters that keep nothing are an error, unless --allow-empty" {
	refuses no-events --cpu 9 "$BASIC"
	says --allow-empty
	converts --cpu 9 --allow-empty "$BASIC"
	summary_has '.events == 0 and .left_out.cpu_filter == 305'
}

@test "--event takes a list, but a comma in brackets is part of the pattern" {
	keeps 'event == "sched_switch:" || event == "sched_waking:"' -e sched_switch,sched:sched_waking
	keeps 'event == "sched_switch:"' -e 'sched_[s,x]w*,sched_waking,!*waking'
	exits 2 -e sched_switch, "$BASIC" "$OUT"
}

record_two_processes() {
	record <<-EOF
		$(switch_event)
		comm tid=10 name=server
		fork time=0.5 pid=10 tid=11 ptid=10
		comm time=0.6 pid=10 tid=11 name=flusher
		comm time=2.5 pid=10 tid=11 name=done
		comm tid=20 name=client
		sample tick time=1.0 tid=10 .n=1
		sample tick time=2.0 pid=10 tid=11 .n=2
		sample tick time=3.0 tid=20 .n=3
		$(switch 4.0 client:20 done:11)
		fork time=5.0 tid=11 ptid=20
		sample tick time=6.0 tid=11 .n=4
	EOF
}

@test "--pid keeps all threads of a process and the switches to them, but no later holder of an id" {
	record_two_processes
	converts --pid 10 in.data
	equal "$(tick_numbers)" '1 2'
	summary_has '.events == 3 and .left_out.tid_filter == 2'
}

@test "--comm keeps threads that ever had such a name" {
	record_two_processes
	converts --comm 'flush*' in.data
	equal "$(tick_numbers)" 2
	converts --comm client in.data
	equal "$(tick_numbers)" '3 4'
	converts --comm client --pid 20 in.data
	equal "$(tick_numbers)" 3
}

@test "a filter that leaves nothing is named, with what the recording has" {
	record_two_processes
	refuses no-events --time 7,8 in.data
	says --time '1.000000000,6.000000000'
	refuses no-events --cpu 3 in.data
	says '--cpu .* CPUs 0;'
	refuses no-events --time 1,8 --comm nobody in.data
	says --comm 'client 20/20' 'server 10/10'
}

@test "--pid keeps threads that only their samples or switch records tell of" {
	TICK=switches record <<-EOF
		event clock type=1 config=0 without=raw
		sample tick time=1.0 pid=100 tid=101
		sample clock time=2.0 pid=100 tid=102
		switch time=3.0 pid=100 tid=103
		switch time=3.1 pid=100 tid=103 out
		sample tick time=4.0 pid=200 tid=201
	EOF
	converts --samples --pid 100 in.data
	equal "$(report | sed -nE 's/^<\.\.\.>-([0-9]+) .*/\1/p' | uniq | xargs)" '101 102 103'
}
