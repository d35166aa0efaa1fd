#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Pipes, wrappers, compressed records, folders, and old and new recorders.

load helpers

# plain.dat: the trace of that many ticks in an ordinary file.
plain_trace_of() {
	ticks 1 "$@" | record
	converts in.data
	equal "$(tick_numbers)" "$(seq "$1" | xargs)"
	mv out.dat plain.dat
}

@test "a file, standard input, a FIFO, gzip and zstd give identical bytes" {
	mkfifo fifo
	for input in "$BASIC" "$X86/pipe.data" "$FIXTURES/s390x-6.1/zstd.data"; do
		exits 0 --force "$input" plain.dat
		converts_to plain.dat - <"$input"
		converts_to plain.dat - < <(cat "$input")
		timeout 60 cp "$input" fifo 3>&- &
		converts_to plain.dat fifo
		for wrap in gzip zstd; do
			$wrap <"$input" >wrapped.data
			converts_to plain.dat wrapped.data
			converts_to plain.dat - < <(cat wrapped.data)
		done
	done
}

@test "a wrapper is told by content, not by name" {
	exits 0 "$BASIC" plain.dat
	cp "$BASIC" in.data.gz
	converts_to plain.dat in.data.gz
}

@test "a wrapper may have several members" {
	exits 0 "$BASIC" plain.dat
	for wrap in gzip zstd; do
		converts_to plain.dat - < <(split -b 20000 --filter=$wrap "$BASIC")
	done
}

@test "a pipe that delivers a few bytes at a time" {
	plain_trace_of 20
	converts_to plain.dat - < <(dd if=in.data bs=3 status=none)
}

@test "an --overwrite pipe, whose samples come before their attrs and formats" {
	converts - < <(cat "$FIXTURES/x86_64-6.1-reboot/pipe-overwrite.data")
	equal "$(events | wc -l)" 306
	plain_trace_of 50
	ticks 1 50 | tac | TICK=backward record pipe late
	converts_to plain.dat - < <(cat in.data)
}

@test "a saved pipe that ends in perf's own messages is complete" {
	exits 0 "$X86/pipe.data" plain.dat
	cat "$X86/pipe.data" - >in.data <<-EOF
		[ perf record: Woken up 1 times to write data ]
		[ perf record: Captured and wrote 0.068 MB - ]
	EOF
	converts_to plain.dat --strict in.data
}

@test "-z: records straddle the compressed ones, and plain ones lie between" {
	for form in {81,83}' '{,big,pipe}; do
		record compressed "${form#* }" <<-EOF
			$(ticks 1 100)
			pack type=${form% *} piece=37
			round
			plain
			$(ticks 101 300)
			pack type=${form% *} piece=501
		EOF
		converts --strict in.data
		equal "$(tick_numbers)" "$(seq 300 | xargs)"
	done
}

@test "-z: the mis-framed records 83 of perf 6.16 and later" {
	for count in 70 140; do
		plain_trace_of $((count + 5)) noise=1000
		for form in '' pipe; do
			record compressed $form <<-EOF
				$(ticks 1 $count noise=1000)
				pack type=83 misframed
				$(ticks $((count + 1)) $((count + 5)) noise=1000)
				pack type=83
			EOF
			converts_to plain.dat --strict in.data
		done
	done
}

# threads_folder FILES [LAST_LINE]: in.data/, with four ticks in each data file, and one file empty.
threads_folder() {
	mkdir folder
	for ((file = 0; file < $1; file++)); do
		printf '%s\n' "$(ticks $((4 * file + 1)) $((4 * file + 4)))" "${2:-}" | record bare
		mv in.data folder/data.$(($1 - file))
	done
	: >folder/data.0
	record directory ${2:+compressed} </dev/null
	mv in.data folder/data
	mv folder in.data
}

@test "--threads with more files than the descriptor limit allows at once" {
	plain_trace_of 160
	threads_folder 40
	ends_with 0 limited -n 24 "$PROGRAM" --jobs 4 in.data out.dat
	cmp plain.dat out.dat
}

@test "--threads -z, where each file is a stream of its own" {
	plain_trace_of 160
	threads_folder 40 pack
	ends_with 0 limited -n 24 "$PROGRAM" --jobs 4 in.data out.dat
	cmp plain.dat out.dat
}

@test "the header file of a --threads folder does not pass for an empty recording" {
	exits 0 "$X86/threads.data" plain.dat
	converts_to plain.dat "$X86/threads.data/"
	cp "$X86/threads.data/data" alone.data
	refuses '.*' --allow-empty alone.data
	says 'folder|directory'
}

@test "a --kcore folder" {
	plain_trace_of 5
	mkdir -p folder/kcore_dir
	mv in.data folder/data
	converts_to plain.dat folder
}

@test "attrs of every size, from the first perf's to a future one's" {
	plain_trace_of 5
	for machine in attr_size={0,64,72,96,136,144,400} 'pipe attr_size='{64,400}; do
		ticks 1 5 | record "$machine"
		converts_to plain.dat in.data
	done
}

@test "tracing data 0.5, and attrs after the data as perf inject writes them" {
	plain_trace_of 5
	for machine in tracing=0.5 late; do
		ticks 1 5 | record $machine
		converts_to plain.dat in.data
	done
}

@test "an old pipe, without features and with a short record of tracing data" {
	ticks 1 5 | record pipe old tracing=0.5 attr_size=96
	converts in.data
	equal "$(tick_numbers)" '1 2 3 4 5'
}

@test "the first magic, PERFFILE" {
	plain_trace_of 5
	poke in.data 0 PERFFILE
	converts_to plain.dat in.data
}

@test "unknown features, unknown records and AUXTRACE payloads are passed over" {
	plain_trace_of 4
	for form in '' pipe; do
		record $form <<-EOF
			feature id=60 length=13
			feature id=255 length=8
			$(ticks 1 1)
			record type=50 length=24
			$(ticks 2 2)
			record type=200 length=8
			$(ticks 3 3)
			auxtrace length=100000
			$(ticks 4 4)
		EOF
		converts_to plain.dat --strict in.data
	done
}

@test "simpleperf: tracing data as a record, in its old and split forms too" {
	for form in '' old split=200; do
		record simpleperf tracing=0.5 $form <<-EOF
			event tock system=test
			comm tid=7 name=RenderThread
			sample tick time=1.0 cpu=6 tid=7 .n=1
			sample tock time=2.0 cpu=0 tid=7
		EOF
		converts --strict in.data
		shows <<-EOF
			RenderThread-7 [006] 1.000000000: tick: n=1
			RenderThread-7 [000] 2.000000000: tock:
		EOF
	done
}

@test "simpleperf -z: several frames that end, and no feature to announce them" {
	printf '%s\n' "$(ticks 1 3)" 'pack end' "$(ticks 4 6)" 'pack end' | record simpleperf
	converts --strict in.data
	equal "$(tick_numbers)" '1 2 3 4 5 6'
}

@test "a --threads folder that lacks its last file is damaged" {
	cp -r "$X86/threads.data" in.data
	rm in.data/data.3
	refuses damaged in.data
	says 'data\.3 is missing'
	converts --salvage in.data
	summary_has ".events == $(listing x86_64-6.1/threads | grep -vc '\[003\]') and (.complete | not)"
}
