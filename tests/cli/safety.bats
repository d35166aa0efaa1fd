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
		$wrap </dev/null >empty
		exits 0 --force "$BASIC" empty
	done
}

# is_joined_at OFFSET INPUT: it is refused, and --salvage gives the first recording's ticks.
is_joined_at() {
	refuses several-recordings "$2" &&
		says "at byte $1\b" 'perf-data-to-tracedat -o OUTPUT a.data b.data' &&
		exits 3 --force --strict --salvage --formats-from "${3:-a.data}" "$2" out.dat &&
		equal "$(tick_numbers)" '1 2 3'
}

@test "joined recordings of any form are refused where the second starts" {
	ticks 1 3 | record
	mv in.data lender.data
	for first in '' pipe big late killed simpleperf; do
		ticks 1 3 | record $first
		mv in.data a.data
		for second in '' pipe; do
			ticks 4 6 | record $second
			cat a.data in.data >joined
			is_joined_at "$(stat -c %s a.data)" joined lender.data
		done
	done
}

@test "so are joined gzip members and zstd frames, and a joined pipe" {
	ticks 1 3 | record
	mv in.data a.data
	for wrap in gzip zstd; do
		$wrap -c a.data "$BASIC" >joined
		is_joined_at "$(stat -c %s a.data)" joined
	done
	refuses several-recordings - < <(cat "$BASIC" "$BASIC")
}

@test "a second recording is found after padding, perf's closing lines or a cut record" {
	ticks 1 3 | record
	mv in.data a.data
	truncate -s 200000 a.data
	cat a.data "$BASIC" >joined
	is_joined_at 200000 joined
	ticks 1 3 | record pipe
	mv in.data a.data
	echo '[ perf record: Woken up 1 times to write data ]' >>a.data
	cat a.data "$BASIC" >joined
	is_joined_at "$(stat -c %s a.data)" joined
	head -c 10001 "$X86/pipe.data" | cat - "$X86/pipe.data" >joined
	refuses several-recordings joined
	says 'at byte 10001\b'
}

@test "bytes after a whole recording are ignored, with a warning" {
	for form in '' late simpleperf big pipe; do
		ticks 1 3 | record $form
		echo 'some junk' | cat in.data - >longer
		gzip -kf longer
		for input in longer longer.gz; do
			converts --strict $input
			equal "$(tick_numbers)" '1 2 3'
			warns trailing-bytes 'ignored 10 bytes' 'truncate -s -10`'
		done
	done
	truncate -s -10 longer
	converts longer
	summary_has '.warnings == []'
}

@test "so are a newline, and the rest of a longer file that was written over" {
	exits 0 "$BASIC" expected.dat
	echo | cat "$BASIC" - >in.data
	converts_to expected.dat --strict in.data
	install -m 644 "$X86/sched.data" in.data
	dd if="$BASIC" of=in.data conv=notrunc status=none
	converts_to expected.dat --strict in.data
	warns trailing-bytes
}

@test "a second recording is found behind any amount of junk, and in a wrapper" {
	ticks 1 3 | record
	mv in.data a.data
	for wrap in gzip zstd xz; do
		$wrap <"$BASIC" | cat a.data - >joined
		is_joined_at "$(stat -c %s a.data)" joined
	done
	seq 50000 >>a.data
	cat a.data "$BASIC" >joined
	is_joined_at "$(stat -c %s a.data)" joined
}

@test "--salvage keeps no record that is half of one recording and half of the next" {
	local end form second missing
	ticks 7 9 | record pipe
	mv in.data pipe.data
	ticks 7 9 | record
	mv in.data file.data
	for form in '' killed pipe; do
		ticks 1 4 | record $form
		[[ $form == killed ]] || end=$(sample_ends <in.data | tail -n 1)
		for second in file.data pipe.data; do
			for missing in 1 8 16 24 40; do
				head -c $((end - missing)) in.data | cat - $second >joined
				is_joined_at $((end - missing)) joined file.data
			done
		done
	done
}

@test "nor a feature that is" {
	ticks 1 3 | record
	mv in.data a.data
	printf '%s\n' "$(ticks 1 3)" 'feature id=200 length=200000' | record
	head -c -150000 in.data >short
	cat short "$X86/sched.data" "$X86/sched.data" >joined
	is_joined_at "$(stat -c %s short)" joined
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

# fails_early ERROR_CODE [OPTION...]: on in.data, through a pipe that is never closed.
fails_early() {
	rm -f live && mkfifo live
	{
		cat in.data >&4
		ends_with 1 timeout 20 "$PROGRAM" --summary summary.json "${@:2}" - out.dat <&4
	} 4<>live && summary_has ".error.code == \"$1\"" && [[ ! -e perf-pipe-1.data ]]
}

@test "a mistake shows as soon as a pipe has described its events" {
	for form in pipe 'pipe big' 'pipe old'; do
		record "$form" </dev/null
		fails_early no-such-event --event tock
		says 'tock matches no recorded event; there are test:tick$'
	done
	record pipe </dev/null
	fails_early bad-time --wall-clock
	gzip <in.data >packed
	mv packed in.data
	fails_early no-such-event --event tock
}

@test "so does a pipe with nothing to convert" {
	printf '%s\n' 'machine pipe' 'event cycles type=0 config=0 without=raw,time' round |
		"$TOOLS/build-recording" >in.data
	fails_early no-tracepoints
	says '^perf-data-to-tracedat: standard input: .* without a time'
	printf '%s\n' 'machine pipe' 'event cycles type=0 config=0 without=raw' round |
		"$TOOLS/build-recording" >in.data
	fails_early no-such-event --event perf_cylces
	TICK=without=time record pipe </dev/null
	fails_early no-payloads
}

@test "a --symfs that is no folder, or a later input that is missing, shows before any byte" {
	: >in.data
	fails_early bad-symbols --symfs absent
	says 'symfs absent: No such file'
	fails_early bad-symbols --symfs in.data
	fails_early input-unreadable -o new.dat
}

@test "right options pass, however the pipe is cut up and wherever its description is" {
	for form in pipe 'pipe late' 'pipe big'; do
		{ echo 'clock wall=1000.0 time=1.0' && ticks 1 3; } | record "$form"
		converts --wall-clock --event tick - < <(dd if=in.data bs=1 status=none)
		equal "$(tick_numbers)" '1 2 3'
	done
	converts --event sched_switch - < <(cat "$FIXTURES/x86_64-6.1-reboot/pipe-overwrite.data")
}

@test "a pipe that fails at its end is kept, privately and over no other file" {
	local input=$FIXTURES/x86_64-6.1-reboot/pipe-overwrite.data
	echo mine >perf-pipe-1.data
	ln -s absent perf-pipe-2.data
	refuses no-such-event --event typo - < <(cat "$input")
	says 'kept as \./perf-pipe-3\.data'
	summary_has '.error.message | contains("perf-pipe-3.data")'
	cmp "$input" perf-pipe-3.data
	equal "$(stat -c %a perf-pipe-3.data) $(cat perf-pipe-1.data)" '600 mine'
	mkdir scratch
	TMPDIR=scratch refuses no-events --time 1,2 - < <(gzip <"$X86/pipe.data")
	cmp "$X86/pipe.data" scratch/perf-pipe-1.data
}

@test "each of several pipes is kept by itself" {
	ticks 1 3 | record pipe
	exits 1 -o out.dat <(cat in.data) <(cat "$X86/pipe.data")
	cmp in.data perf-pipe-1.data
	cmp "$X86/pipe.data" perf-pipe-2.data
}

@test "nothing is kept of a file, or of a pipe that no option could convert" {
	mkdir scratch
	export TMPDIR=scratch
	refuses no-events --time 1,2 - <"$X86/pipe.data"
	refuses no-events --time 1,2 - < <(cat "$BASIC")
	refuses truncated - < <(head -c 100 "$X86/pipe.data")
	folder_holds scratch
}

@test "the summary is written although the trace has filled its disk" {
	need_small_disk
	record_long_pipe
	for options in --jobs={1,4} --format=perfetto; do
		ends_with 1 on_small_disk "'$PROGRAM' $options --summary disk/summary.json in.data \
			disk/out.dat || { status=\$?; cp disk/summary.json .; exit \$status; }"
		summary_has '.error.message | contains("No space left")'
		rm summary.json
	done
}

@test "so it is where a kept pipe takes all the room" {
	need_small_disk
	ticks 1 820 | record pipe
	ends_with 1 on_small_disk "cat in.data | '$PROGRAM' --summary disk/summary.json - disk/out.dat ||
		{ status=\$?; cp disk/* .; exit \$status; }"
	summary_has '.error.code == "output-unwritable"'
	cmp in.data perf-pipe-1.data
}
