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
