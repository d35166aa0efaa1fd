#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The times in the report of waits, held to thread_state in Perfetto's real trace processor.

load ../cli/readers

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" || return
	export LC_ALL=C
}

# perf stops one CPU at a time, so some last stints have no recorded end. Perfetto lets such a stint
# last until its thread runs elsewhere, and the report leaves it out. An open span's dur is -1.
TIMES="select tid, sum(iif(state = 'Running' and next != 'Running', dur, 0)),
		sum(iif(state in ('R', 'R+'), dur, 0)), sum(iif(state in ('S', 'D', 'I'), dur, 0))
	from (select *, lead(state) over (partition by utid order by ts) as next from thread_state)
	join thread using (utid) where tid > 0 and dur > 0 group by tid"

# `TID NANOSECONDS` from each sched_wakeup_new in perf's listing to its thread's first switch. The
# report counts that as runnable. To Perfetto it is part of the state Created, which begins earlier.
first_delays() {
	gzip -dc "$1.script.gz" |
		sed -nE 's/.* ([0-9]+)\.([0-9]{9}): +sched:sched_(wakeup_new:.* |switch:.* next_)pid=([0-9]+) .*/\4 \1\2 \3/p' |
		awk '$3 == "wakeup_new:" { woken[$1] = $2 }
			$3 == "switch:" && woken[$1] { printf "%d %d\n", $1, $2 - woken[$1]; woken[$1] = 0 }'
}

# agrees RECORDING: in each thread's running, runnable and blocked nanoseconds.
agrees() {
	"$CONVERTER" -q --kallsyms none --waits waits.json "$SHARED/$1.data" out.pftrace
	jq -r '.threads[] | "\(.tid) \(.running_ns) \(.runnable_ns) \(.blocked_ns)"' waits.json | sort >ours
	first_delays "$SHARED/$1" >first
	reader "$SHARED/perfetto/query" out.pftrace "$TIMES" 2>/dev/null |
		awk 'FILENAME == "first" { first[$1] = $2; next }
			NF { printf "%d %.0f %.0f %.0f\n", $1, $2, $3 + first[$1], $4 }' first - | sort >theirs
	[[ -s theirs ]]
	diff theirs ours
}

@test "the times of perf sched record are Perfetto's" {
	agrees corpus/x86_64-6.1/sched
}

@test "the times of a big-endian machine are Perfetto's" {
	agrees corpus/s390x-6.1/sched
}

@test "the times from sched_wakeup alone are Perfetto's" {
	agrees corpus/x86_64-6.1/basic
}

@test "the times of a recording by task are Perfetto's" {
	agrees programs/x86_64-7.2/by-task
}

@test "the times from context-switch records alone are Perfetto's" {
	agrees programs/x86_64-6.1/switches-only
}
