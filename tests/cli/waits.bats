#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The report of waits, on recordings whose answers follow from their scripts, in whole seconds.

load helpers

PROGRAMS=$FIXTURES/programs/x86_64-6.1
FUNCTIONS=(flush lock unlock idle produce consume)
PREEMPTED=0 SLEEPING=1 UNINTERRUPTIBLE=2 DEAD=16

# record_sched [MACHINE_WORD...] <SCRIPT: threads 11 to 14 are t11 to t14, of process 10.
# $WAKEUP names the event for wake-ups, and $SWITCH holds more words for sched_switch.
record_sched() {
	mkdir -p root/tmp
	for i in "${!FUNCTIONS[@]}"; do
		printf '%x 100 %s\n' $((0x10000 + 0x100 * i)) "${FUNCTIONS[i]}"
	done >root/tmp/perf-10.map
	{
		echo "machine $*"
		switch_event with=callchain "${SWITCH:-}"
		echo "event ${WAKEUP:-sched_waking} system=sched print='\"%d\", REC->pid' with=callchain"
		echo "field 'pid_t pid' size=4 signed"
		echo 'comm tid=10 name=server'
		echo 'mmap2 tid=10 start=0x10000 length=0x1000 name=//anon'
		printf 'comm pid=10 tid=%d name=t%d\n' 11 11 12 12 13 13 14 14
		cat
	} | "$TOOLS/build-recording" >in.data
}

# in_thread TID [FUNCTION]: the words of a sample.
in_thread() {
	printf 'tid=%d pid=%d' "$1" $(($1 >= 10 && $1 < 20 ? 10 : $1))
	for i in "${!FUNCTIONS[@]}"; do
		[[ ${FUNCTIONS[i]} != "${2:-}" ]] || printf ' stack=-512,%d' $((0x10004 + 0x100 * i))
	done
}

# switches SECOND CPU FROM STATE TO [FUNCTION]
switches() {
	echo "sample sched_switch time=$1.0 cpu=$2 $(in_thread "$3" "${6:-}")" \
		".prev_comm=t$3 .prev_pid=$3 .prev_state=$4 .next_comm=t$5 .next_pid=$5"
}

# These four are for threads that have CPU TID - 11 to themselves.
runs() { switches "$1" $(($2 - 11)) 0 $PREEMPTED "$2"; }
sleeps() { switches "$1" $(($2 - 11)) "$2" $SLEEPING 0 "${3:-}"; }
# wakes SECOND WAKER TID [FUNCTION [WORD...]]
wakes() {
	echo "sample ${WAKEUP:-sched_waking} time=$1.0 cpu=$(($2 - 11)) $(in_thread "$2" "${4:-}") .pid=$3 ${*:5}"
}
timer_wakes() {
	echo "sample ${WAKEUP:-sched_waking} time=$1.0 cpu=$(($2 - 11)) tid=0 flags=8 .pid=$2"
}

# 11 sleeps with a lock, 12 and 13 queue for it, and 14 is idle for longest.
convoy() {
	for tid in 11 12 13 14; do runs 1 $tid; done
	sleeps 2 11 flush
	sleeps 2 14 idle
	sleeps 3 12 lock
	sleeps 4 13 lock
	timer_wakes 10 11
	runs 11 11
	wakes 13 11 12 unlock
	runs 14 12
	wakes 15 12 13 unlock
	runs 16 13
	timer_wakes 39 14
	runs 39 14
	for tid in 11 12 13 14; do sleeps 40 $tid; done
}

reports() {
	converts --symfs root --waits w.json --waits w.md --waits w.folded "$@"
}

# rows LIST <LINES: each is `FUNCTION KIND COUNT TOTAL LONGEST AT TID`.
rows() {
	same_lines /dev/stdin <(jq -r ".$1[]"' | "\(.stack[0] // "-") \(.kind // .state) \(.count) " +
		"\(.total_ns / 1e9) \(.max_ns / 1e9) \(.max_at | tonumber / 1e9) \(.max_tid)"' w.json)
}

# threads <LINES: each is `TID RUNNING RUNNABLE BLOCKED`.
threads() {
	same_lines /dev/stdin <(jq -r '.threads[] |
		"\(.tid) \(.running_ns / 1e9) \(.runnable_ns / 1e9) \(.blocked_ns / 1e9)"' w.json | sort)
}

finds() {
	jq -e "$1" w.json >/dev/null || fail "untrue: $1" "$(jq -c . w.json)"
}

@test "a queue on a lock leads back to the holder's sleep, and an idle sleep is no cause" {
	convoy | record_sched
	reports in.data
	rows causes <<-EOF
		flush blocked 1 13 7 2 11
		unlock running 2 5 2 13 11
		- runnable 2 3 1 10 11
	EOF
	rows waits <<-EOF
		idle S 1 37 37 2 14
		lock S 2 21 11 4 13
		flush S 1 8 8 2 11
	EOF
	threads <<-EOF
		11 30 1 8
		12 28 1 10
		13 27 1 11
		14 2 0 37
	EOF
	finds '.schema == 1 and .left_out == 0 and .notes == [] and .causes[0].name == "t11"'
	same_lines w.folded <(printf '%s\n' 't14;idle 37000000' 't13;lock 11000000' 't12;lock 10000000' 't11;flush 8000000')
	# shellcheck disable=SC2016 # the backticks are Markdown's
	equal "$(head -n 1 w.md)" 'Threads were held up for 13.0 s by `t11` sleeping in `flush` (1 time; longest 7.0 s, at 2.000000).'
	holds w.md '^\| +21.0 s \| +2 \| +11.0 s \| +4.000000 \| .t13. 13 \| S in .lock. \|$'
}

@test "a slow producer is charged for its running, at the stack that hands the work over" {
	{
		runs 1 11 && runs 1 12
		for second in 2 12 22; do
			sleeps $second 12 consume
			wakes $((second + 9)) 11 12 produce
			runs $((second + 9)) 12
		done
		sleeps 40 11
	} | record_sched
	reports in.data
	rows causes <<<'produce running 3 27 9 11 11'
}

@test "with more threads than CPUs the cause is the want of one, and percentiles are exact" {
	{
		runs 1 14 && sleeps 2 14 consume
		second=2
		switches 2 0 0 $PREEMPTED 11
		for length in {1..100}; do
			switches $((second += 1)) 0 11 $PREEMPTED 12
			switches $((second += length)) 0 12 $PREEMPTED 11
		done
		wakes $((second + 1)) 11 14 produce
		switches $((second + 2)) 0 11 $SLEEPING 12
	} | record_sched
	reports in.data
	rows causes <<-EOF
		- runnable 100 5050 100 5052 11
		produce running 1 101 101 5153 11
	EOF
	finds '.threads[] | select(.tid == 11).delay ==
		{count: 100, p50_ns: 50e9, p99_ns: 99e9, max_ns: 100e9, max_at: "5052000000000"}'
}

@test "an interrupt is not the thread that it interrupted" {
	for flags in 8 16 64; do
		{ runs 1 11 && runs 1 12 && sleeps 2 12 lock && wakes 5 11 12 produce flags=$flags &&
			runs 6 12 && sleeps 7 11; } | record_sched
		reports in.data
		finds '.causes == []'
		rows waits <<<'lock S 1 3 3 2 12'
		holds w.md '^No thread was seen to hold another up'
	done
}

@test "a waker that is not in the recording ends the chain at the sleep that it ends" {
	{
		runs 1 11 && runs 1 12 && sleeps 2 11 flush && sleeps 2 12 lock
		echo 'sample sched_waking time=5.0 cpu=3 tid=99 .pid=11'
		runs 5 11 && wakes 5 11 12 unlock && sleeps 6 11
	} | record_sched
	reports in.data
	rows causes <<<'flush blocked 1 3 3 2 11'
}

@test "a wake-up just before its switch makes the wait runnable, unless another follows" {
	{
		runs 1 11 && runs 1 12
		wakes 2 11 12 unlock && sleeps 3 12 lock && runs 5 12
		wakes 6 11 12 unlock && sleeps 7 12 flush && timer_wakes 17 12 && runs 18 12
		sleeps 19 12 && sleeps 19 11
	} | record_sched
	reports in.data
	threads <<<$'11 18 0 0\n12 5 3 10'
	rows waits <<<'flush S 1 10 10 7 12'
	finds '.causes == []'
}

@test "by task, where a timer's wake-up may be missing, such a wait is left out" {
	{
		runs 1 11 && runs 1 12
		wakes 2 11 12 unlock && sleeps 3 12 flush && runs 5 12
		sleeps 7 12 idle && runs 17 12 && sleeps 19 12 && sleeps 19 11
	} | cat <(echo id_index target=10) - | record_sched
	reports in.data
	threads <<<$'11 18 0 0\n12 6 0 10'
	finds '.left_out == 1 and any(.notes[]; .code == "some-wakeups")'
}

@test "by task, a join is no cause, although the exit's wake-up is missing" {
	{
		echo id_index target=10
		runs 1 11 && runs 1 12 && runs 1 14
		sleeps 2 14 idle && sleeps 2 11 lock && switches 99 1 12 $DEAD 0
		runs 100 11 && sleeps 101 11 flush && runs 104 11
		wakes 104 11 14 produce && sleeps 105 11 && runs 105 14 && sleeps 106 14
	} | record_sched
	reports in.data
	rows causes <<<$'flush blocked 1 3 3 101 11\nproduce running 1 1 1 104 11'
	finds '.waits[1].total_ns == 98e9'
}

@test "threads that wake each other are each charged once" {
	{
		runs 1 11 && runs 1 12 && sleeps 2 12 consume
		wakes 5 11 12 produce && sleeps 5 11 lock && runs 6 12
		wakes 10 12 11 unlock && sleeps 10 12 consume && runs 10 11 && sleeps 11 11
	} | record_sched
	reports in.data
	rows causes <<-EOF
		unlock running 1 4 4 10 12
		produce running 1 3 3 5 11
		- runnable 1 1 1 5 12
	EOF
}

@test "two that seem to wait for each other at once are charged to nothing" {
	{
		runs 1 11 && runs 1 12 && sleeps 2 11 lock && sleeps 2 12 lock
		wakes 5 11 12 unlock && wakes 6 12 11 unlock && runs 7 11 && runs 7 12
	} | record_sched
	reports in.data
	finds '[.causes[] | [.kind, .total_ns]] == [["runnable", 1e9]]'
}

@test "an id that is used again is another thread, and the time between is no wait" {
	{
		runs 1 11 && switches 3 0 11 $DEAD 0
		echo 'exit pid=10 tid=11 ptid=10 time=2.5'
		echo 'fork pid=10 tid=11 ptid=10 time=9.0'
		runs 10 11 && switches 15 0 11 $UNINTERRUPTIBLE 0 flush && runs 19 11
	} | record_sched
	reports in.data
	threads <<<$'11 2 0 0\n11 5 0 4'
	rows waits <<<'flush D 1 4 4 15 11'
	finds '.left_out == 0'
}

@test "a wait across a loss on any CPU is left out, and counted" {
	{
		runs 1 11 && runs 1 14 && sleeps 2 11 flush && sleeps 3 14 idle
		echo 'lost time=5.0 cpu=3 count=9'
		runs 5 14 && runs 8 11 && sleeps 9 11 flush && runs 12 11
	} | record_sched
	reports in.data
	rows waits <<<'flush S 1 3 3 9 11'
	finds '.left_out == 2'
	holds w.md '^- 2 waits were left out'
}

@test "in a recording that is cut, waits count up to where the first CPU's events end" {
	{
		runs 1 11 && runs 1 12 && sleeps 2 11 flush && runs 3 11 && sleeps 4 11 flush
		sleeps 5 12 && runs 9 11
		echo 'record type=9 length=8 size=4'
	} | record_sched
	reports --salvage in.data
	rows waits <<<'flush S 1 1 1 2 11'
	finds '.left_out == 1'
}

@test "after --overwrite, no wait begins before all CPUs are covered" {
	converts --waits w.json "$X86/overwrite.data"
	from=$(jq -r '.warnings[] | select(.code == "overwritten").message' summary.json | grep -oE '[0-9]+\.[0-9]{9}' | sed 1q)
	finds ".left_out > 0 and (.waits | length > 0 and all(.max_at | tonumber >= ${from/./}))"
}

@test "without wake-ups a wait is blocked to its end, and the report names the event" {
	convoy | grep -v sched_waking | record_sched
	reports in.data
	rows waits <<<$'idle S 1 37 37 2 14\nlock S 2 23 12 4 13\nflush S 1 9 9 2 11'
	finds '.causes == [] and [.notes[].code] == ["no-wakeups"]'
	holds w.md '-e sched:sched_waking'
}

@test "sched_wakeup ends waits, and names no cause" {
	export WAKEUP=sched_wakeup
	convoy | record_sched
	reports in.data
	finds '.waits[1].total_ns == 21e9 and .causes == [] and [.notes[].code] == ["no-wakers"]'
}

@test "without stacks the report is by thread" {
	convoy | record_sched
	reports --no-stacks in.data
	finds '[.causes[0] | .name, .total_ns, .stack] == ["t11", 13e9, []] and (.waits | length) == 4'
	holds w.md '^Threads were held up for 13.0 s by .t11. sleeping \(' '--call-graph'
}

@test "context-switch records alone give times, and say what would give more" {
	converts --waits w.json "$PROGRAMS/switches-only.data"
	finds '[.notes[].code] == ["no-wakeups", "no-stacks"]'
	# Each worker sleeps four times for 3 ms.
	finds '[.threads[] | select(.name | startswith("worker")).blocked_ns > 12e6] == [true, true, true]'
}

@test "with no scheduling, or only some switches, it says so and the trace is written" {
	ticks 1 3 | record
	mkdir root
	reports in.data
	equal "$(tick_numbers)" '1 2 3'
	warns no-waits --switch-events
	finds '.threads == [] and [.notes[].code] == ["no-switches"]'
	holds w.md --switch-events
	convoy | SWITCH=frequency record_sched
	reports in.data
	finds '.threads == [] and [.notes[].code] == ["filtered-switches"]'
	convoy | grep -v 'time=11.0' | record_sched option=--filter
	reports in.data
	finds '[.notes[].code] == ["filtered-switches"]'
}

@test "the filters and a shift of time apply" {
	convoy | record_sched
	reports --time 3.5,20 --time-offset 100000000000 in.data
	rows waits <<<'lock S 1 11 11 104 13'
	threads <<<$'11 9 1 0\n12 6 1 0\n13 4.5 1 11'
	reports --tid 11,12 in.data
	rows causes <<<$'flush blocked 1 7 7 2 11\nunlock running 1 2 2 13 11\n- runnable 1 1 1 10 11'
	reports --cpu 0 in.data
	threads <<<'11 30 0 0'
	finds '[.notes[].code] == ["cpus-missing"]'
	reports --event sched_waking in.data
	warns no-waits
}

@test "no wait lies across the time between two runs" {
	{ runs 1 11 && sleeps 2 11 flush && runs 3 11 && sleeps 4 11 flush; } | record_sched
	mv in.data first.data
	{ runs 50 11 && sleeps 51 11 flush && runs 53 11; } | record_sched first_id=1000000
	exits 0 --symfs root --waits w.json -o out.dat in.data first.data
	rows waits <<<'flush S 2 3 2 51 11'
	finds '.left_out == 1'
}

@test "a real convoy's cause is its holder's sleep, on one screen, in either format" {
	for folder in "$PROGRAMS" "$FIXTURES/programs/arm64-6.12"; do
		converts --symfs "$folder/root" --waits w.json --waits w.md "$folder/by-task.data"
		finds '.causes[0] | .kind == "blocked" and (.stack | index("flush_log") < index("update_table"))'
		holds w.md '^Threads were held up .* by .worker-[0-2]. and others sleeping in .(nap|flush_log). '
		(($(wc -l <w.md) <= 60))
		converts --format perfetto --symfs "$folder/root" --waits same.json "$folder/by-task.data"
		cmp w.json same.json
	done
}

@test "the trace and the summary are the same with a report" {
	for format in tracedat perfetto; do
		for input in "$PROGRAMS/by-task.data" "$X86/lost.data.zst" "$X86/sched.data"; do
			converts --format $format --symfs "$PROGRAMS/root" "$input"
			mv out.dat plain.dat && mv summary.json plain.json
			converts_to plain.dat --format $format --symfs "$PROGRAMS/root" --waits w.md "$input"
			cmp plain.json summary.json
		done
	done
}

@test "a report replaces text, is gone after a failure, and takes no other file's name" {
	convoy | record_sched
	echo old >w.md
	converts --waits w.md --waits - in.data >shown
	cmp w.md shown
	refuses no-such-event --waits w.md --event nothing in.data
	[[ ! -e w.md ]]
	refuses output-unwritable --waits nowhere/w.md in.data
	for taken in in.data out.dat summary.json w.md; do
		exits 2 --summary summary.json --waits w.md --waits $taken in.data out.dat
	done
	exits 2 --waits - in.data -
}

@test "the recipe's gate passes a run that is alike, and fails one that sleeps under the lock" {
	awk '/^```$/ { is_in = 0 } is_in; /^```jq$/ { is_in = 1 }' "$ROOT/docs/recipes.md" >gate.jq
	convoy | record_sched
	reports in.data
	jq --slurpfile base w.json -f gate.jq w.json
	jq '.causes |= map(select(.kind != "blocked"))' w.json >base.json
	ends_with 5 env jq --slurpfile base base.json -f gate.jq w.json
	says 'flush.*13000'
}

@test "without a cause, the first sentence sums the delays of threads, as it does their waits" {
	{
		runs 1 14 && sleeps 2 14 idle
		switches 2 0 0 $PREEMPTED 11
		switches 3 0 11 $PREEMPTED 12
		switches 7 0 12 $PREEMPTED 13
		timer_wakes 9 14 && runs 9 14
		switches 9 0 13 $SLEEPING 11
		switches 10 0 11 $SLEEPING 12
	} | record_sched
	reports in.data
	holds w.md 'most waiting, 9.0 s, was by .t11. and others waiting for a CPU \(2 times; longest 6.0 s, at 3.000000\)'
}
