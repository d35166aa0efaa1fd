#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What Perfetto's real trace processor makes of our traces, held to perf's own listings.

load ../cli/readers

setup() {
	CORPUS=$SHARED/corpus
	TRACE=$BATS_TEST_TMPDIR/out.pftrace
}

# convert MACHINE/NAME [OPTION...]
convert() {
	(cd "$CORPUS/${1%/*}" && "$CONVERTER" -qf "${@:2}" "$CORPUS/${1%+*}.data" "$TRACE")
}

# convert_program MACHINE/NAME [OPTION...]
convert_program() {
	local folder=$SHARED/programs/${1%/*}
	"$CONVERTER" -qf --kallsyms "$folder/kallsyms.gz" --symfs "$folder/root" "${@:2}" "$folder/${1#*/}.data" "$TRACE"
}

COMPLAINTS="select count(*) from stats where severity != 'info' and value > 0"

query() {
	reader "$SHARED/perfetto/query" "$TRACE" "$@" 2>/dev/null
}

same() {
	[[ $1 ]] && diff <(echo "$1") <(echo "$2")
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
	[[ $summary ]]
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
	cat "$TRACE.host" >>"$TRACE"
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
		"$(query "select count(*) from slice where dur > 0 and category = 'irq'" "select count(*) from counter" \
			"select count(waker_utid) > 0 from thread_state")"
}

@test "system calls are slices only where both halves were recorded" {
	convert x86_64-6.1/per-thread
	same "$(gzip -dc "$CORPUS/x86_64-6.1/per-thread.script.gz" | grep -c 'sys_enter: NR 257 ')" \
		"$(query "select count(*) from slice where name = 'sys_openat'")"
	convert x86_64-6.1/container
	same 0 "$(query "select count(*) from slice where category is not 'process'")"
}

@test "a thread born during the recording appears once, with its parent" {
	convert x86_64-6.1/power
	same "$(printf '0\nwork')" "$(query "select count(*) - count(distinct tid) from thread where tid > 0" "
		select parent.name from process join process parent on parent.upid = process.parent_upid
			where process.name = 'Web Content'")"
}

# `perf script --show-task-events` lists 18 FORK records.
@test "processes live from their FORK to their EXIT, once each" {
	convert x86_64-6.1/per-task
	same "$(printf '%s\n' 18 0 0)" \
		"$(query "select count(*) from thread where start_ts < end_ts" "$COMPLAINTS" \
			"select count(*) - count(distinct tid) from thread")"
}

@test "a counter's track ends at the sum of perf's values" {
	convert x86_64-6.1/group-read --samples
	same "$(gzip -dc "$CORPUS/x86_64-6.1/group-read.script.gz" |
		sed -nE 's/^.*[0-9]: +([0-9]+) +cpu-clock.*/\1/p' | awk '{ sum += $1 } END { printf "%.0f", sum }')" \
		"$(query "select cast(sum(total) as int) from (select max(value) total from counter
			join counter_track t on t.id = track_id where name glob 'cpu_clock on CPU *' group by t.id)")"
}

@test "each event's stacks are a session of their own, with lines and inlined functions" {
	convert_program x86_64-6.1/profile --samples --source-lines
	same "$(printf '%s\n' $'perf_cpu_clock\t140' $'sched_switch\t40' $'sched_waking\t35' 1 0)" "$(query "
		select name, count(*) from perf_sample
			join (select distinct perf_session_id, name from perf_counter_track) using (perf_session_id)
			where callsite_id is not null group by 1" "
		select count(*) > 0 from stack_profile_frame f join stack_profile_symbol using (symbol_set_id)
			where f.name = 'flush_log' and source_file glob '*convoy.c' and line_number > 0" "$COMPLAINTS")"
}

@test "by task, the workers block longest in flush_log and at the lock, and have wakers" {
	convert_program x86_64-6.1/by-task
	same "$(printf '%s\n' flush_log update_table 1 0)" "$(query "
		with recursive up(sample, site) as (
			select id, callsite_id from perf_sample
			union all select sample, parent_id from up join stack_profile_callsite c on c.id = site)
		select f.name from up join perf_sample p on p.id = sample
			join thread_state s using (utid, ts)
			join stack_profile_callsite c on c.id = site join stack_profile_frame f on f.id = frame_id
			where state = 'S' and f.name in ('flush_log', 'update_table') group by 1 having sum(dur) > 0" \
		"select count(waker_utid) > 0 from thread_state" "$COMPLAINTS")"
}

@test "two machines' stacks, states and lifetimes stay apart" {
	convert_program x86_64-6.1/by-task
	mv "$TRACE" "$TRACE.host"
	convert_program x86_64-6.1/by-task --machine 7
	cat "$TRACE.host" >>"$TRACE"
	same "$(printf '%s\n' 110 2 2 0)" "$(query "select count(callsite_id) from perf_sample" \
		"select count(*) from thread where name = 'worker-0' and start_ts < end_ts" \
		"select count(*) from process where start_ts < end_ts" "$COMPLAINTS")"
}

@test "no thread's state goes across a loss" {
	convert x86_64-6.1/lost
	losses=$(gzip -dc "$CORPUS/x86_64-6.1/lost.script.gz" |
		sed -nE 's/.* ([0-9]+)\.([0-9]{9}): PERF_RECORD_LOST.*/(\1\2)/p' | paste -sd ,)
	same "$(printf '%s\n' 1 0)" "$(query "select count(*) > 0 from thread_state where state = 'S' and dur > 0" "
		with loss(ts) as (values $losses) select count(*) from thread_state t, loss
			where t.state in ('S', 'D', 'R') and t.ts < loss.ts - 1 and (t.dur < 0 or t.ts + t.dur > loss.ts)")"
}

@test "samples without a CPU beside switch records with one load without complaint" {
	convert public/quipper-piped-intel_pt-4-14 --samples
	same 0 "$(query "$COMPLAINTS")"
}
