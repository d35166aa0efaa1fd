#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What cannot be converted is refused, with the cause and what to do.

load helpers

@test "a missing file" {
	refuses input-unreadable absent.data
	says 'absent.data.*No such file'
}

@test "an unreadable file" {
	need_file_modes
	install -m 0 "$BASIC" in.data
	ends_with 1 unprivileged "$PROGRAM" in.data out.dat
	says 'Permission denied' 'sudo|chown|chmod'
	[[ ! -e out.dat ]]
}

@test "an empty file, text, and a folder that is no recording" {
	: >empty
	refuses not-a-recording empty
	says 'is empty'
	seq 1000 >text
	refuses not-a-recording text
	says 'not a perf.data' 'perf record -e'
	mkdir folder
	refuses not-a-recording folder
}

@test "a trace.dat is sent to its readers" {
	exits 0 "$BASIC" trace
	refuses not-a-recording trace
	says 'trace\.dat' 'trace-cmd|kernelshark'
}

@test "xz, bzip2, zip and tar get the command that unpacks them" {
	ticks 1 3 | record
	xz <in.data >packed
	refuses 'not-a-recording|unsupported' packed
	says '`(xz -d|unxz|xzcat)'
	bzip2 <in.data >packed
	refuses 'not-a-recording|unsupported' packed
	says '`(bzip2 -d|bunzip2|bzcat)'
	zip -q - in.data >packed
	refuses 'not-a-recording|unsupported' packed
	says '`unzip'
	for flag in -c -cz; do
		tar $flag -f packed in.data
		refuses 'not-a-recording|unsupported' packed
		says '`tar '
	done
}

@test "perf stat data" {
	refuses no-tracepoints "$X86/stat.data"
	says 'perf stat' 'perf record -e'
}

@test "tracepoints that never fired" {
	refuses no-events "$X86/no-samples.data"
	says --allow-empty
}

@test "tracepoints without a time" {
	ticks 1 3 | TICK=without=time record
	refuses no-payloads in.data
	says 'perf record -T'
}

@test "a record of an impossible size gives its offset and the count before it" {
	for size in 0 7 60000; do
		printf '%s\n' "$(ticks 1 3)" "record type=9 size=$size" "$(ticks 4 5)" | record
		ticks 1 3 | (mkdir -p whole && cd whole && record)
		refuses damaged in.data
		says "at byte $(sample_ends <whole/in.data | tail -n 1)\b" '\b3 events' --salvage
	done
}

@test "a payload or a callchain that is longer than its sample" {
	# Each is so many bytes before the end of a tick.
	local payload_size=16 callchain_size=24 end
	for back in $payload_size $callchain_size; do
		ticks 1 3 | TICK=with=callchain record
		mapfile -t end < <(sample_ends <in.data)
		poke in.data $((end[1] - back)) '\xff\xff\xff\xff'
		refuses damaged in.data
		says "at byte ${end[0]}\b"
	done
}

@test "a sample whose id is no attr's" {
	record <<-EOF
		event other config=100
		sample tick time=1.0
		sample tick time=2.0 id=777
	EOF
	refuses damaged in.data
	says 'at byte [0-9]+'
}

@test "each size and offset in the header is checked" {
	for offset in 8 16 24 32 40 48; do
		install -m 644 "$BASIC" in.data
		poke in.data $offset '\xf0\xff\xff\xff\xff\xff\xff\xff'
		refuses 'damaged|truncated|limit' in.data
		says 'byte [0-9]+'
	done
}

@test "compressed records that do not decode" {
	install -m 644 "$FIXTURES/s390x-6.1/zstd.data" in.data
	poke in.data "$(grep -aobm 1 $'\x28\xb5\x2f\xfd' in.data | sed 's/:.*//; q')" junk
	refuses damaged in.data
	says 'at byte [0-9]+'
}

@test "a wrapper that is cut, or fails its checksum" {
	for wrap in gzip zstd; do
		$wrap <"$BASIC" >whole
		head -c -3 whole >packed
		refuses 'truncated|damaged' packed
		printf bad >>packed
		refuses damaged packed
	done
}

@test "a terminal is refused as input" {
	ends_with 1 on_terminal "'$PROGRAM' - out.dat"
	holds screen 'is a terminal'
	[[ ! -e out.dat ]]
}

@test "perf sched stats data, in a file and in a pipe" {
	refuses no-tracepoints "$FIXTURES/faults/sched-stats.data"
	says 'perf sched stats' 'perf sched record'
	printf 'PERFILE2\x10\0\0\0\0\0\0\0\x55\0\0\0\0\0\x08\0' >in.data
	refuses no-tracepoints in.data
}

@test "what perf inject -s has rewritten is refused by that name" {
	refuses unsupported "$FIXTURES/faults/inject-sched-stat.data"
	says 'perf inject -s'
	lacks messages damaged
}
