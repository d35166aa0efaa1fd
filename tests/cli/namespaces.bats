#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# perf's ids are those of its PID namespace, and each run's threads stay its own.

load helpers

# run_of NAME NUMBER <SCRIPT: a run with switch records. The number tells it from other runs.
run_of() {
	TICK="switches with=callchain" record "first_id=$(($2 * 100))" && mv in.data "$1"
}

# command_run NAME SECOND KERNEL_TID: a command that perf knows as 7 ticks, sleeps and exits.
command_run() {
	run_of "$1" "$2" <<-EOF
		comm tid=7 name=perf-exec
		comm time=$2.0 tid=7 name=$1 exec
		sample tick time=$2.1 tid=7 kernel_tid=$3
		switch time=$2.2 tid=7 out
		switch time=$2.3 tid=7
		exit time=$2.4 tid=7
	EOF
}

joins() {
	exits 0 --force --summary summary.json -o "$OUT" "$@"
}

# as_when_alone RECORDING...: they come in time order.
as_when_alone() {
	local recording
	for recording; do
		joins "$recording"
		report | grep -v perf_gap
	done >alone
	joins "$@"
	same_lines alone <(report | grep -v perf_gap)
}

# `ID STATE` for each switch away from a known thread.
departures() {
	report | sed -nE 's/.*prev_pid=([0-9]+) prev_prio=999 prev_state=(\S+) .*/\1 \2/p' | xargs
}

@test "two containers with the same ids keep their own names and switches" {
	command_run first 1 1000
	command_run second 5 2000
	as_when_alone first second
	equal "$(departures)" '1000 S 1000 X 2000 S 2000 X'
	report >shown
	holds shown '^first-1000 ' '^second-2000 '
}

@test "runs on the host and in a container keep their own ids, whichever has more threads" {
	command_run inside 3 1000
	run_of quiet 1 <<-EOF
		comm tid=7 name=host
		switch time=1.0 tid=7
		switch time=1.1 tid=7 out
	EOF
	run_of busy 5 <<-EOF
		comm tid=7 name=host
		sample tick time=5.0 tid=7
		sample tick time=5.1 tid=8
		switch time=5.2 tid=7 preempted
	EOF
	as_when_alone quiet inside
	equal "$(departures)" '7 S 1000 S 1000 X'
	as_when_alone inside busy
	equal "$(departures)" '1000 S 1000 X 7 R'
}

@test "a container's process does not take the maps of the host's with its id" {
	run_of host 1 <<-EOF
		mmap2 tid=7 start=0x1000 length=0x1000 name=/bin/host
		sample tick time=1.0 tid=7 stack=-512,0x1010
	EOF
	run_of inside 2 <<-EOF
		mmap2 tid=7 start=0x1000 length=0x1000 name=/bin/inside
		sample tick time=2.0 tid=7 kernel_tid=1000 stack=-512,0x1010
	EOF
	run_of again 3 <<<'sample tick time=3.0 tid=7 stack=-512,0x1010'
	joins host inside again
	equal "$(report | sed -n 's/^=> \(.*\)+.*/\1/p' | xargs)" '/bin/host /bin/inside /bin/host'
}

@test "a thread that the host and a container both saw is one thread" {
	printf '%s\n' 'comm tid=1000 name=app' 'sample tick time=1.0 tid=1000' | run_of host 1
	printf '%s\n' 'comm tid=7 name=app' 'sample tick time=2.0 tid=7 kernel_tid=1000' | run_of inside 2
	exits 1 --pid 1 -o "$OUT" host inside
	says 'has 1 thread, .* app 1000/1000'
}

@test "an id that exited in one run is another thread's in the next" {
	run_of later 5 <<-EOF
		fork tid=7 ptid=1
		comm tid=7 name=later
		switch time=5.0 tid=7
		switch time=5.1 tid=7 out
	EOF
	command_run first 1 7
	joins first later
	equal "$(departures)" '7 S 7 X 7 S'
	warns thread-id-reused 'such as 7;'
	joins --comm first first later
	equal "$(departures)" '7 S 7 X'
}

@test "an exit after a run's last event still ends that run's thread" {
	run_of first 1 <<-EOF
		comm tid=7 name=first
		sample tick time=1.0 tid=7 .n=1
		exit time=2.0 tid=7
	EOF
	printf '%s\n' 'comm tid=7 name=later' 'sample tick time=5.0 tid=7 .n=2' | run_of later 5
	joins --comm first first later
	equal "$(tick_numbers)" 1
	warns thread-id-reused
}

@test "in a container, a thread with switches and no tracepoint sample gets a stand-in id" {
	run_of rare 1 <<-EOF
		comm tid=7 name=main
		comm pid=7 tid=8 name=worker
		sample tick time=1.0 tid=7 kernel_tid=1000
		switch time=2.0 pid=7 tid=8 cpu=1
		switch time=2.1 pid=7 tid=8 cpu=1 out
		switch time=3.0 pid=7 tid=9 cpu=1
		switch time=3.1 pid=7 tid=9 cpu=1 preempted
	EOF
	joins --pid 1000 rare
	equal "$(departures)" '5000001 S 5000002 R'
	holds <(report) '^worker-5000001 '
	warns stand-in-ids 'for 2 threads'
	joins --no-switches rare
	does_not_warn stand-in-ids
}
