#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The report of waits, held to `perf sched timehist`, a flame-graph tool and GitHub's Markdown.

load helpers

FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

# timehist MACHINE: `TID STATE WAIT DELAY RUN` for each stint that ended, in microseconds. Idle
# is left out. WAIT is all the time off the CPU before the stint, and DELAY the part after a wake-up.
timehist() {
	gzip -dc "$FIXTURES/$1/sched.timehist.gz" | squeeze |
		sed -nE 's|.*\[([0-9]+)(/[0-9]+)?\] ([0-9.]+ [0-9.]+ [0-9.]+) (.)$|\1 \4 \3|p' | tr -d .
}

# `TID NANOSECONDS` of each sleep whose thread was woken and never ran again. timehist has no row
# for that, so it comes from perf's listing.
last_sleeps() {
	listing "$1/sched" |
		sed -nE 's/.* ([0-9]+)\.([0-9]{9}): sched_waking: .* pid=([0-9]+) .*/\1\2 woken \3/p
			s/.* ([0-9]+)\.([0-9]{9}): sched_switch: .* prev_pid=([0-9]+) .* next_pid=([0-9]+) .*/\1\2 left \3 \4/p' |
		awk '$2 == "left" { left[$3] = $1; delete left[$4]; delete slept[$4] }
			$2 == "woken" && $3 in left && !($3 in slept) { slept[$3] = $1 - left[$3] }
			END { for (tid in slept) printf "%d %.0f\n", tid, slept[tid] }'
}

# perf cuts each figure down to the microsecond, so a sum of N figures is short by less than N.
# It gives a preempted thread no delay, and writes its state as R or W. A new thread has a delay,
# but no wait. perf's main thread is not compared: it moves among CPUs that do not record yet, and
# its last stint has no end, and so no row.
agrees_with_timehist() {
	converts_fixture "$1/sched" --waits waits.json
	jq -r '.threads[] | select(.name != "perf" or .tid != .pid) |
		"\(.tid) \(.running_ns) \(.runnable_ns) \(.runnable_ns + .blocked_ns)"' waits.json >ours
	timehist "$1" >theirs
	last_sleeps "$1" >last
	awk '
		function compare(what, ours, theirs) {
			if (ours < theirs * 1000 || ours >= (theirs + rows[$1]) * 1000)
				print $1, what, ours " ns, not " theirs " us in " rows[$1] " rows"
		}
		FILENAME == "last" { last[$1] = $2; next }
		FILENAME == "theirs" {
			running[$1] += $5
			runnable[$1] += state[$1] ~ /[RW]/ ? $3 : $4
			off[$1] += rows[$1]++ ? $3 : $4
			state[$1] = $2
			next
		}
		{
			compare("running", $2, running[$1])
			compare("runnable", $3, runnable[$1])
			compare("off the CPU", $4 - last[$1], off[$1])
		}
		END { print FNR " threads" }' last theirs ours >compared
	equal "$(cat compared)" "$(($(cut -d ' ' -f 1 theirs | sort -u | wc -l) - 1)) threads"
}

@test "each thread's times are those of perf sched timehist" {
	for machine in x86_64-6.1 x86_64-5.10 s390x-6.1 armhf-6.1 ppc64le-6.1; do
		echo "$machine"
		agrees_with_timehist "$machine"
	done
}

# sleepers NAME...: of N threads, the first sleeps for N seconds and the last for 1. The names
# are in the builder's escapes.
sleepers() {
	local name tid=10 left=$#
	{
		switch_event
		for name; do
			echo "comm tid=$((++tid)) name='$name'"
			switch "${tid}000.0" idle:0 "'$name':$tid"
			switch "${tid}100.0" "'$name':$tid" idle:0 .prev_state=1
			switch "${tid}10$((left--)).0" idle:0 "'$name':$tid"
			switch "${tid}200.0" "'$name':$tid" idle:0 .prev_state=16
		done
	} | record cpus=1
}

unescape_html() {
	sed 's/&lt;/</g; s/&gt;/>/g; s/&quot;/"/g; s/&amp;/\&/g'
}

# `NAME=MICROSECONDS` for each box that is drawn of waits.folded.
boxes() {
	reader perl "$FLAMEGRAPH" --minwidth 0 --countname us waits.folded >graph.svg 2>complaints
	equal "$(cat complaints)" '' || return
	sed -nE 's|.*<title>(.*) \(([0-9,]+) us, [0-9.]+%\)</title>.*|\1=\2|p' graph.svg |
		sed -E ':comma; s/,([0-9]+)$/\1/; t comma' | unescape_html | sort
}

@test "a flame graph has one box for each thread, whatever its name" {
	sleepers 'a;b' 'worker 7' 'pool 1.5' '#1' 'x 9\nforged' 42 'tab\t3' 'plain-1'
	converts --waits waits.folded in.data
	boxes >drawn
	same_lines <(sort <<-'EOF'
		all=36000000
		a\x3bb=8000000
		worker\x207=7000000
		pool\x201.5=6000000
		\x231=5000000
		x 9\x0aforged=4000000
		42=3000000
		tab\x093=2000000
		plain-1=1000000
	EOF
	) drawn
}

@test "a flame graph of a real program has all its blocked time, under the right functions" {
	local folder=$FIXTURES/programs/x86_64-6.1
	converts --kallsyms none --symfs "$folder/root" --waits waits.json "$folder/by-task.data"
	converts --kallsyms none --symfs "$folder/root" --waits waits.folded "$folder/by-task.data"
	boxes >drawn
	# Each line is rounded to the microsecond.
	jq -e --argjson drawn "$(sed -n 's/^all=//p' drawn)" --argjson lines "$(wc -l <waits.folded)" \
		'$drawn > 0 and (([.threads[].blocked_ns] | add) - $drawn * 1000 | fabs) <= $lines * 500' waits.json
	holds drawn '^worker-0=' '^worker-1=' '^worker-2=' '^main='
}

# As GitHub does it, but with any HTML let through, so that it shows.
render() {
	reader cmark-gfm --unsafe --extension table --extension strikethrough --extension autolink \
		waits.md >page.html
}

# renders_as_text NAME...: \xNN stands for a control character, here as in the report.
renders_as_text() {
	local name tid=10 names=("${@//\\/\\\\}")
	sleepers "${names[@]//\\\\x/\\x}"
	converts --waits waits.md in.data
	render
	for name; do
		printf '%s %d\n' "$name" $((++tid))
	done >expected
	same_lines expected <(sed -nE 's|^<td><code>([^<]*)</code>( [0-9]+)</td>$|\1\2|p' page.html | unescape_html)
	equal "$(sed -nE '1s|^<p>[^<]*<code>([^<]*)</code> sleeping [^<]*</p>$|\1|p' page.html | unescape_html)" "$1"
	# The last cell of a row is the first to be lost, if a name splits its own.
	equal "$(grep -c '^<td>S</td>$' page.html)" $#
	equal "$(grep -oE '<[a-z0-9]+' page.html | sort -u | tr -d '<' | xargs)" \
		'code h3 li p table tbody td th thead tr ul'
}

# shellcheck disable=SC2016,SC1003 # these are names
@test "rendered Markdown shows each name as it is, in the table and in the first sentence" {
	local names=('a|b' 'a\|b' 'a\\|b' '`' '``a`b' '<b>x</b>' 'a\x0a# b\x0a' '*a* [b](c)'
		'a ' 'a\' '&amp; ~~a~~' 'www.a.org' '|' 'größe') first
	for first in "${!names[@]}"; do
		renders_as_text "${names[@]:first:3}"
	done
}
