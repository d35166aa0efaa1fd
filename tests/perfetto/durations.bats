#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The slices that Perfetto's real trace processor finds, held to perf's own listings.

load ../cli/readers

setup() {
	CORPUS=$SHARED/corpus
	TRACE=$BATS_TEST_TMPDIR/out.pftrace
	export LC_ALL=C
}

# convert MACHINE/NAME [OPTION...]
convert() {
	"$CONVERTER" -qf "${@:2}" "$CORPUS/$1.data" "$TRACE"
}

query() {
	reader "$SHARED/perfetto/query" "$TRACE" "$@" 2>/dev/null
}

same() {
	[[ $1 ]] && diff <(echo "$1") <(echo "$2")
}

# listed NAME COLUMN ENTRY EXIT: `OWNER START DURATION` for calls that do not nest. The owner is
# the thread with column 1, and the CPU with column 2.
listed() {
	gzip -dc "$CORPUS/$1.script.gz" |
		sed -nE 's|.*/([0-9]+) +\[0*([0-9]+)\] +([0-9]+)\.([0-9]{9}): +\w+:(\w+):.*|\1 \2 \3\4 \5|p' |
		awk -v by="$2" -v entry="$3" -v leave="$4" '
			$4 ~ entry { start[$by] = $3 }
			$4 ~ leave && start[$by] { printf "%s\t%s\t%d\n", $by, start[$by], $3 - start[$by]; start[$by] = "" }' |
		sort
}

# The same for the slices on threads, with a row for each complaint of the trace processor.
on_threads() {
	query "select tid, ts, dur from slice join thread_track track on track.id = track_id
		join thread using (utid)" \
		"select name from stats where severity != 'info' and value" | sed '/^$/d' | sort
}

# on_cpus NAME_GLOB
on_cpus() {
	query "select replace(track.name, 'Calls on CPU ', ''), ts, dur
		from slice join track on track.id = track_id where slice.name glob '$1'" | sort
}

@test "each whole system call is a slice on its thread" {
	local name
	for name in x86_64-{6.1,7.2}/syscalls; do
		convert "$name"
		same "$(listed "$name" 1 ^sys_enter ^sys_exit)" "$(on_threads)"
		same 0 "$(query "select count(*) - count(distinct tid) from thread where tid > 0")"
	done
}

@test "each probe with its return is a slice, with the fields of both" {
	convert x86_64-6.1/probes
	same "$(listed x86_64-6.1/probes 1 '^open$' ^open_ret)" "$(on_threads)"
	same "$(gzip -dc "$CORPUS/x86_64-6.1/probes.script.gz" | sed -nE 's/.* (path="(.*)"|fd=(.*))$/\2\3/p' | paste - -)" \
		"$(query "select extract_arg(arg_set_id, 'debug.entry.path'),
			extract_arg(arg_set_id, 'debug.exit.fd') from slice order by ts")"
}

@test "timers, and interrupts with a half too many, are slices on their CPUs" {
	convert x86_64-6.1/nested --kallsyms "$CORPUS/x86_64-6.1/kallsyms.gz"
	same "$(listed x86_64-6.1/nested 2 hrtimer_expire_entry hrtimer_expire_exit)" "$(on_cpus 'hrtimer_expire *')"
	same "$(listed x86_64-6.1/nested 2 softirq_entry softirq_exit)" "$(on_cpus 'softirq *')"
	same 0 "$(query "select count(*) from slice where dur < 0")"
}

@test "two machines' slices stay apart" {
	convert x86_64-6.1/syscalls
	mv "$TRACE" "$TRACE.host"
	convert x86_64-6.1/syscalls --machine 7:guest
	cat "$TRACE.host" >>"$TRACE"
	same "$(listed x86_64-6.1/syscalls 1 ^sys_enter ^sys_exit | sed p)" "$(on_threads)"
	same 0 "$(query "select max(depth) from slice")"
}
