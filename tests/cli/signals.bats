#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Ctrl-C ends the recording, not the trace; and progress is for terminals only.

load helpers

# pipeline SCRIPT: runs `SCRIPT | program` in a process group of its own, as a shell at a terminal
# would. In SCRIPT, `kill -SIGNAL 0` signals that group, and `part N` sends the Nth third of the
# recording. Like perf, the writer outlives the signal. A third is more than the enlarged pipe
# holds, so the program has taken one signal before the next is sent: pending ones would merge.
pipeline() {
	ticks 1 60000 | record pipe
	split -d -a 1 -n 3 in.data part
	old_output
	cat >pipeline.sh <<-EOF
		trap : INT TERM HUP
		part() { cat part\$((\$1 - 1)); }
		{ trap '' INT TERM HUP; $1; } | ${BEFORE:-} "\$PROGRAM" --force - disk/out.dat
	EOF
	setsid --wait env --default-signal bash pipeline.sh
}

@test "the first SIGINT to a pipeline's process group gives the whole trace" {
	ends_with 0 pipeline 'part 1; kill -INT 0; part 2; part 3'
	same_lines <(seq 60000) <(OUT=disk/out.dat tick_numbers | tr ' ' '\n')
}

@test "a second SIGINT aborts" {
	ends_with 130 pipeline 'part 1; kill -INT 0; part 2; kill -INT 0; part 3'
	old_output_is_whole
}

@test "SIGTERM and SIGHUP abort at once, and are the cause of death" {
	ends_with 143 pipeline 'part 1; kill -TERM 0; part 2; part 3'
	old_output_is_whole
	ends_with 129 pipeline 'part 1; kill -HUP 0; part 2; part 3'
	old_output_is_whole
}

@test "a signal that was ignored stays ignored, as under nohup" {
	BEFORE='env --ignore-signal=HUP' ends_with 0 pipeline 'part 1; kill -HUP 0; part 2; part 3'
	converts_to disk/out.dat in.data
}

# Progress starts after a second, so the writer holds back for longer.
@test "long work shows progress on a terminal, but not in a log or with --quiet" {
	record_long_pipe
	split -d -a 1 -n 2 in.data part
	local slowly="{ cat part0; sleep 2; cat part1; } | '$PROGRAM'"
	on_terminal "$slowly - log.dat 2>log & $slowly -q - quiet.dat && wait"
	[[ ! -s screen ]]
	equal "$(wc -l <log)" 1
	lacks log $'[\r\e]|MB/s'
	on_terminal "$slowly - out.dat"
	holds screen $'\r[a-z ]+: [0-9.]+ MB, [0-9.]+ MB/s' '10000 events'
}
