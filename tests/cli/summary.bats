#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --summary and --strict, for scripts.

load helpers

# Turns lines into the JSON object of their counts.
tally() {
	sort | uniq -c | awk '{ printf "%s\"%s\": %d", (NR > 1 ? ", " : "{"), $2, $1 } END { print "}" }'
}

@test "counts and times are those of perf's listing" {
	converts "$BASIC"
	listing x86_64-6.1/basic >all
	summary_has '.schema == 1 and .converted and .error == null and .events == 305 and .lost == 0
		and .complete and .warnings == []'
	summary_has ".events_by_name == $(awk '{ sub(":", "", $4); print "sched:" $4 }' all | tally)"
	summary_has ".events_by_cpu == $(awk '{ print substr($2, 2) + 0 }' all | tally)"
	equal "$(jq -r '.first_time, .last_time | strings' summary.json)" \
		"$(sed -n '1p; $p' all | cut -d ' ' -f 3 | tr -d .:)"
}

# As `perf report --header-only` prints them.
@test "the recording's host, kernel, architecture and perf version" {
	converts "$X86/clock-mono.data"
	summary_has '.recording == { host: "testbox", kernel: "6.1.0-50-amd64", architecture: "x86_64",
		perf_version: "6.1.176" }'
}

@test "a refusal replaces an earlier summary, with the same keys and the message" {
	converts "$BASIC"
	keys=$(jq -c keys summary.json)
	refuses no-tracepoints "$X86/stat.data"
	summary_has "keys == $keys and .events == 0 and .complete == false"
	equal "perf-data-to-tracedat: $(jq -r .error.message summary.json)" "$(cat messages)"
}

@test "an OUTPUT that exists is a refusal in the summary too" {
	touch out.dat
	exits 1 --summary summary.json "$BASIC" out.dat
	summary_has '.error.code == "output-exists"'
}

@test "a summary is put in place whole, and needs no --force" {
	echo old >summary.json
	ln summary.json other-name
	exits 0 --summary summary.json "$BASIC" out.dat
	summary_has .converted
	equal "$(cat other-name)" old
}

@test "- is standard output, and holds one object, on a refusal too" {
	exits 0 --summary - "$BASIC" out.dat >summary.json
	equal "$(jq -s 'map(.events)' -c summary.json)" '[305]'
	exits 1 --summary - "$BASIC" out.dat >summary.json
	equal "$(jq -s 'map(.converted)' -c summary.json)" '[false]'
}

@test "the summary may be neither INPUT nor OUTPUT" {
	install -m 644 "$BASIC" in.data
	ln -s in.data link
	for name in in.data link out.dat ./out.dat; do
		exits 2 --summary $name in.data out.dat
	done
	exits 2 --summary - in.data -
	cmp "$BASIC" in.data
	[[ ! -e out.dat ]]
}

@test "--strict exits 3 exactly when the trace is not complete" {
	# strict_exits STATUS MACHINE LINE [OPTION...]
	strict_exits() {
		printf '%s\n' "$(ticks 1 2)" "$3" | record "$2"
		exits "$1" --force --strict --summary summary.json "${@:4}" in.data out.dat
		summary_has ".converted and .complete == ($1 == 0)"
		equal "$(tick_numbers)" '1 2'
		converts "${@:4}" in.data
	}
	strict_exits 0 '' 'sample tick time=3.0' --time ,2
	cp in.data lender.data
	strict_exits 3 '' 'lost time=1.5 count=1'
	strict_exits 3 '' 'throttle time=1.5'
	strict_exits 3 '' 'record type=9 size=1' --salvage
	strict_exits 3 killed '' --formats-from lender.data
}

@test "a summary to /dev/stdout is added to the log there, and does not replace it" {
	echo earlier >job.log
	exits 0 --summary /dev/stdout "$BASIC" "$OUT" >>job.log
	equal "$(head -n 1 job.log) $(tail -n +2 job.log | jq .events)" 'earlier 305'
}

@test "so is one to any other open descriptor, by any of its names" {
	ln -s /dev/fd/7 link
	for name in /dev/fd/7 /proc/self/fd/7 link; do
		echo earlier >job.log
		exits 0 --force --summary $name "$BASIC" "$OUT" 7>>job.log
		exits 1 --force --summary $name absent.data "$OUT" 7>>job.log
		equal "$(head -n 1 job.log) $(tail -n +2 job.log | jq .events | xargs)" 'earlier 305 0'
	done
	{ echo before >&7 && exits 0 --force --summary /dev/fd/7 "$BASIC" "$OUT" && echo after >&7; } 7>job.log
	equal "$(sed -n '1,2p; $p' job.log | xargs)" 'before { after'
}

@test "a descriptor that only the caller has is appended to, and one for reading is refused" {
	local shell=$BASHPID
	echo earlier >job.log
	{ ("$PROGRAM" --summary "/proc/$shell/fd/7" "$BASIC" "$OUT" 7>&-); } 7>>job.log
	equal "$(head -n 1 job.log) $(tail -n +2 job.log | jq .events)" 'earlier 305'
	cp job.log before
	exits 1 --summary /dev/fd/7 "$BASIC" new.dat 7<job.log
	says 'only for reading'
	cmp before job.log
	[[ ! -e new.dat ]]
}

@test "without --force, a summary replaces only text or an empty file" {
	exits 0 "$BASIC" good.dat
	exits 0 "$BASIC" good.pftrace
	cp "$TOOLS/sample-ends" program
	seq 100 | gzip >log.gz
	ln -s good.dat link
	for name in good.dat good.pftrace program log.gz link; do
		cp $name before
		exits 2 "$BASIC" --summary $name
		says "$name exists" --force
		exits 2 --summary $name absent.data
		cmp before $name
	done
	exits 0 --force --summary good.dat "$BASIC" "$OUT"
	equal "$(jq .events good.dat)" 305
	for text in '' 'caf\xc3\xa9 \xe9\r\n\t\033[1m'; do
		printf %b "$text" >summary.json
		refuses input-unreadable absent.data
	done
}

@test "nor does it replace a trace that appears during the conversion" {
	exits 0 "$BASIC" good.dat
	record_long_pipe
	exits 1 --summary late - "$OUT" < <(cat in.data && cp good.dat late)
	cmp good.dat late
}
