#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What Perfetto's real trace processor makes of our traces, held to perf's own listings.

setup() {
	CORPUS=$SHARED/corpus
	TRACE=$BATS_TEST_TMPDIR/out.pftrace
}

# convert MACHINE/NAME [OPTION...]
convert() {
	(cd "$CORPUS/${1%/*}" && "$CONVERTER" -qf "${@:2}" "$CORPUS/${1%+*}.data" "$TRACE")
}

query() {
	"$SHARED/perfetto/query" "$TRACE" "$@" 2>/dev/null
}

same() {
	diff <(echo "$1") <(echo "$2")
}

# Each switch in perf's listing, as: CPU seconds nanoseconds previous next.
switches() {
	gzip -dc "$CORPUS/$1.script.gz" | LC_ALL=C sed -nE \
		's/.*\[([0-9]+)\] +([0-9]+)\.([0-9]{9}): +sched:sched_switch:.* prev_pid=([0-9]+) .* next_pid=([0-9]+) .*/\1 \2 \3 \4 \5/p'
}

# How often a switch is away from another thread than the last one was to.
missing_switches() {
	switches "$1" | awk '$1 in next_tid && next_tid[$1] != $4 { n++ } { next_tid[$1] = $5 } END { print n + 0 }'
}

@test "every sample is one row, and every complaint is explained by the recording" {
	local name expect events flags rows mismatches loss others summary
	while IFS='|' read -r name expect events _ flags _; do
		[[ $expect == convert || $expect == count ]] || continue
		echo "$name"
		# shellcheck disable=SC2086 # the column holds separate words
		summary=$(convert "$name" --summary - $flags)
		IFS=$'\t' read -r rows mismatches loss others < <(query "
			select (select count(*) from ftrace_event),
				sum(value * (name = 'mismatched_sched_switch_tids')),
				sum(value * (name = 'ftrace_cpu_has_data_loss')) > 0,
				sum(value * (name not in ('mismatched_sched_switch_tids', 'ftrace_cpu_has_data_loss')))
			from stats where severity != 'info'")
		same "$events 0" "$rows $others"
		same "$(jq '[.lost, 1] | min' <<<"$summary")" "$loss"
		if [[ $expect == convert ]] && ((mismatches)); then
			same "$(missing_switches "$name")" "$mismatches"
		fi
	done < <(tr '\t' '|' <"$CORPUS/INDEX.tsv")
}

@test "each thread runs for as long as perf's listing says, under its whole name" {
	local path name
	for path in "$CORPUS"/*/sched.data; do
		name=$(basename "$(dirname "$path")")/sched
		convert "$name"
		same "$(switches "$name" | awk '
			{ time = $2 * 1e9 + $3 }
			$1 in since && tid[$1] { ran[tid[$1]] += time - since[$1] }
			{ since[$1] = time; tid[$1] = $5 }
			END { for (t in ran) printf "%d\t%.0f\n", t, ran[t] }' | sort -n)" \
			"$(query "select tid, sum(dur) from sched join thread using (utid)
				where tid != 0 and dur >= 0 group by tid order by tid")"
		same 1 "$(query "select count(*) > 0 from thread where name = 'Web Content'")"
	done
}

@test "two machines' threads stay apart, at the shifted times" {
	local host guest
	host=$(convert x86_64-6.1/sched --summary - | jq -r .first_time)
	mv "$TRACE" "$TRACE.host"
	guest=$(convert arm64-6.12/sched --summary - | jq -r .first_time)
	convert arm64-6.12/sched --machine 7:guest --time-offset $((host - guest + 1000))
	cat "$TRACE.host" "$TRACE" >"$TRACE.both"
	TRACE=$TRACE.both
	same "$(printf '628\t%s\n620\t%s\n2' "$host" $((host + 1000)))" "$(query "
		select count(*), min(ts) from ftrace_event join thread using (utid)
			group by machine_id order by 2" "
		select count(distinct coalesce(machine_id, 0)) from thread where name = 'Web Content'")"
}

@test "interrupts are slices, idle states a counter, and sleepers have wakers" {
	local listing
	listing=$(gzip -dc "$CORPUS/x86_64-6.1/power.script.gz")
	convert x86_64-6.1/power
	same "$(grep -c irq:softirq_entry: <<<"$listing"; grep -c power:cpu_idle: <<<"$listing"; echo 1)" \
		"$(query "select count(*) from slice where dur > 0" "select count(*) from counter" \
			"select count(waker_utid) > 0 from thread_state")"
}

@test "system calls are slices only where both halves were recorded" {
	convert x86_64-6.1/per-thread
	same "$(gzip -dc "$CORPUS/x86_64-6.1/per-thread.script.gz" | grep -c 'sys_enter: NR 257 ')" \
		"$(query "select count(*) from slice where name = 'sys_openat'")"
	convert x86_64-6.1/container
	same 0 "$(query "select count(*) from slice")"
}

@test "a thread born during the recording appears once, with its parent" {
	convert x86_64-6.1/power
	same "$(printf '0\nwork')" "$(query "select count(*) - count(distinct tid) from thread where tid > 0" "
		select parent.name from process join process parent on parent.upid = process.parent_upid
			where process.name = 'Web Content'")"
}
