#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A recording may not be repeatable: none is replaced, passed over in part, or thrown away.

load helpers

# is_protected FILE: from the trace and from the summary, with and without --force.
is_protected() {
	cp "$1" before
	refuses_output "$1" && refuses_output "$1" --force &&
		exits 2 --force --summary "$1" "$BASIC" new.dat && says 'perf recording' &&
		exits 2 --summary "$1" absent.data new.dat && cmp before "$1"
}

refuses_output() {
	exits 1 --summary summary.json "${@:2}" "$BASIC" "$1" &&
		summary_has '.error.code == "output-exists"' &&
		says 'perf recording' '-o OUTPUT INPUT\.\.\.' && lacks messages --force
}

@test "a recording of any form is never replaced" {
	for form in '' pipe killed big simpleperf; do
		ticks 1 3 | record $form
		is_protected in.data
	done
	ln -s in.data link
	is_protected link
	cp in.data before
	run bash -c '"$PROGRAM" "$BASIC" - >>in.data'
	equal "$status" 1
	cmp before in.data
}

@test "nor is a wrapped one, or an archive that could hold one" {
	ticks 1 3 | record
	for wrap in gzip zstd xz bzip2 'zstd --long=28' 'gzip | zstd' 'zip -q' 'tar -cz in.data'; do
		sh -c "$wrap" <in.data >packed
		is_protected packed
	done
}

@test "nor is any file of a --threads or --kcore folder" {
	cp -r --no-preserve=mode "$X86/threads.data" folder
	install -D -m 644 /dev/null folder/kcore_dir/kallsyms
	ln -s folder/data.1 link
	for name in folder/{data,data.2,kcore_dir/kallsyms} link; do
		is_protected "$name"
	done
}

@test "nor is an unreadable file with a recording's name" {
	need_file_modes
	install -m 0 "$BASIC" perf.data.old
	install -m 0 "$BASIC" trace.dat
	ends_with 1 unprivileged "$PROGRAM" --force "$BASIC" perf.data.old
	says 'may hold a perf recording'
	ends_with 0 unprivileged "$PROGRAM" --force "$BASIC" trace.dat
}

@test "nor is a recording that appears during the conversion" {
	ticks 1 30000 | record
	exits 1 --force - late < <(cat in.data && cp in.data late)
	cmp in.data late
	exits 1 --summary later - out.dat < <(cat in.data && cp in.data later)
	cmp in.data later
}

@test "what is no recording is replaced, also if it is compressed or named like one" {
	for wrap in cat gzip zstd xz; do
		seq 1000 | $wrap | tee data.1 >perf.data
		exits 0 --force --summary data.1 "$BASIC" perf.data
	done
}

# is_joined_at OFFSET INPUT: it is refused, and --salvage gives the first recording's ticks.
is_joined_at() {
	refuses several-recordings "$2" &&
		says "at byte $1\b" '`perf-data-to-tracedat -o OUTPUT a.data b.data`' &&
		exits 3 --force --strict --salvage --formats-from "${3:-a.data}" "$2" out.dat &&
		equal "$(tick_numbers)" '1 2 3'
}

@test "joined recordings of any form are refused where the second starts" {
	ticks 1 3 | record && mv in.data lender.data
	for first in '' pipe big late killed simpleperf; do
		ticks 1 3 | record $first && mv in.data a.data
		for second in '' pipe; do
			ticks 4 6 | record $second
			cat a.data in.data >joined
			is_joined_at "$(stat -c %s a.data)" joined lender.data
		done
	done
}

@test "so are joined gzip members and zstd frames, and a joined pipe" {
	ticks 1 3 | record && mv in.data a.data
	for wrap in gzip zstd; do
		$wrap -c a.data "$BASIC" >joined
		is_joined_at "$(stat -c %s a.data)" joined
	done
	refuses several-recordings - < <(cat "$BASIC" "$BASIC")
}

@test "a second recording is found after padding, perf's closing lines or a cut record" {
	ticks 1 3 | record && mv in.data a.data
	truncate -s 200000 a.data
	cat a.data "$BASIC" >joined
	is_joined_at 200000 joined
	ticks 1 3 | record pipe && mv in.data a.data
	echo '[ perf record: Woken up 1 times to write data ]' >>a.data
	cat a.data "$BASIC" >joined
	is_joined_at "$(stat -c %s a.data)" joined
	head -c 10001 "$X86/pipe.data" | cat - "$X86/pipe.data" >joined
	refuses several-recordings joined
	says 'at byte 10001\b'
}

@test "junk after a recording is refused with its offset" {
	for form in '' late simpleperf pipe; do
		ticks 1 3 | record $form
		echo 'some junk' | cat in.data - >longer
		refuses damaged longer
		says "at byte $(stat -c %s in.data)\b" --salvage
		converts --salvage longer
		summary_has '.events == 3 and .complete == false'
	done
}

@test "zeros after a file are padding" {
	dd if="$BASIC" of=in.data bs=1M conv=sync status=none
	converts --strict in.data
}

@test "a folder of recordings gets the command that converts them" {
	mkdir 'my parts'
	touch 'my parts/notes'
	cp "$BASIC" 'my parts/perf.data.2026010112000010'
	refuses not-a-recording 'my parts'
	says "-o OUTPUT 'my parts/perf.data.2026010112000010'"
	cp "$BASIC" 'my parts/perf.data.2026010112000120'
	refuses several-recordings 'my parts/'
	says "-o OUTPUT 'my parts/perf.data.'\*\`"
	install -D "$BASIC" runs/a.data
	install -D "$BASIC" runs/b.data
	refuses several-recordings runs
	says '-o OUTPUT runs/\*\.data`'
}
