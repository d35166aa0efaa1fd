#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Stacks, samples and counters in Perfetto's protobuf.

load helpers

OUT=out.pftrace
PROGRAMS=$FIXTURES/programs/x86_64-6.1

# Without a schema, protoc would take some names for messages. The numbers are Perfetto's.
schema() {
	cat <<-EOF
		syntax = "proto3";
		message Trace { repeated Packet packet = 1; }
		message Packet { uint64 time = 8; uint32 sequence = 10; Value value = 11; Interned interned = 12;
			uint32 flags = 13; Defaults defaults = 59; Track track = 60; Sample sample = 66; }
		message Value { uint64 uuid = 11; optional int64 total = 30; }
		message Track { uint64 uuid = 1; string str = 2; }
		message Defaults { SampleDefaults of_samples = 12; }
		message SampleDefaults { Timebase timebase = 1; }
		message Timebase { string str = 10; }
		message Interned { repeated Text function = 5; repeated Frame frame = 6; repeated Stack stack = 7;
			repeated Text build_id = 16; repeated Text path = 17; repeated Text file = 18;
			repeated Mapping mapping = 19; }
		message Text { uint64 id = 1; bytes str = 2; }
		message Mapping { uint64 id = 1; uint64 build = 2; uint64 path_id = 7; uint64 exact_offset = 8; }
		message Frame { uint64 id = 1; uint64 function_id = 2; uint64 mapping_id = 3; uint64 pc = 4;
			uint64 file_id = 5; uint32 line = 6; }
		message Stack { uint64 id = 1; repeated uint64 call = 2; }
		message Sample { uint32 cpu = 1; uint32 pid = 2; uint32 tid = 3; uint64 stack_id = 4; uint64 total = 6; }
	EOF
}

# Resolves the interned data as the trace processor does, and prints
#   sample EVENT TIME CPU PID/TID TOTAL: FRAME <- FRAME ...
#   mapping PATH BUILD_ID
#   counter NAME: TIME TOTAL
# A frame is its name, and then @FILE:LINE if it has one.
decoded() {
	schema >trace.proto
	protoc --decode Trace trace.proto <"$OUT" | awk '
		function keep(table, value) { known[scope, table, f["id"]] = value }
		function get(table, id) { return (scope, table, id) in known ? known[scope, table, id] : "MISSING" }
		function frame(id,  part, text) {
			split(get("frame", id), part)
			text = get("mapping", part[2]) == "MISSING" ? "MISSING" : get("function", part[1])
			return text (part[4] ? "@" get("file", part[4]) ":" part[5] : "")
		}
		function stack(id,  calls, i, text) {
			for (i = split(get("stack", id), calls); i > 0; i--) text = text frame(calls[i]) (i > 1 ? " <- " : "")
			return text
		}
		$2 == "{" { open[++depth] = $1; split("", f); calls = ""; next }
		$1 == "time:" { time = $2 }
		$1 == "sequence:" { sequence = $2; scope = sequence " " cleared[sequence] }
		$1 == "flags:" && $2 == 1 { scope = sequence " " ++cleared[sequence] }
		$1 == "call:" { calls = calls " " $2 }
		$1 != "}" { key = $1; sub(/:/, "", key); sub(/^[^:]*: "?/, ""); sub(/"$/, ""); f[key] = $0; next }
		{ message = open[depth--] }
		message ~ /^(function|path|file|build_id)$/ { keep(message, f["str"]) }
		message == "mapping" { keep(message, f["path_id"])
			print "mapping", get("path", f["path_id"]), f["build"] ? get("build_id", f["build"]) : "none" }
		message == "frame" { keep(message, f["function_id"] + 0 " " f["mapping_id"] " " f["pc"] + 0 " " f["file_id"] " " f["line"]) }
		message == "stack" { keep(message, calls) }
		message == "timebase" { event[scope] = f["str"] }
		message == "track" { track[f["uuid"]] = f["str"] }
		message == "value" && "total" in f { print "counter", track[f["uuid"]] ":", time, f["total"] }
		message == "sample" { print "sample", event[scope], time, f["cpu"] + 0, f["pid"] + 0 "/" f["tid"] + 0,
			f["total"] + 0 ":", stack(f["stack_id"]) }'
}

# record_profile [WORD...] <SCRIPT
record_profile() {
	{
		printf '%s\n' machine "event cycles type=0 config=0 without=raw $*"
		cat
	} | "$TOOLS/build-recording" >in.data
}

@test "every tracepoint's callchain is a sample at its time, with the program's call path" {
	converts --symfs "$PROGRAMS/root" "$PROGRAMS/by-task.data"
	decoded >all
	same_lines <(listing programs/x86_64-6.1/by-task | sed -E 's/^\S+ \[0*([0-9]+)\] ([0-9]+)\.([0-9]+): (\w+):.*/\4 \2\3 \1/' | sort) \
		<(grep ^sample all | cut -d ' ' -f 2-4 | sort)
	holds all '^sample sched_switch .*: 0xffff.* <- flush_log <- update_table <- serve_request <- worker_main'
	lacks all MISSING
}

@test "the summary counts what a trace.dat would get" {
	for options in "--samples $PROGRAMS/profile.data" "$PROGRAMS/by-task.data" "--samples $X86/group-read.data"; do
		# shellcheck disable=SC2086 # they are separate words
		OUT=out.dat converts $options
		added=$(jq -c '.added | del(.perf_running, .perf_gap)' summary.json)
		# shellcheck disable=SC2086
		converts $options
		summary_has ".added == $added and .added != {}"
	done
}

@test "kernel frames come first, and mappings have their build ids" {
	printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000100 T inner' 'ffffffff81000200 T outer' \
		'ffffffff81000300 T _etext' >kallsyms
	TICK=with=callchain record <<-EOF
		build_id 6162636465666768696a6b6c6d6e6f7071727374
		fork time=1 pid=8 tid=9 ptid=8
		mmap2 tid=8 start=0x400000 length=0x1000 offset=0x2000 name=/bin/app
		sample tick time=5 cpu=1 pid=8 tid=9 stack=-128,0xffffffff81000110,0xffffffff81000220,-512,0x400010,77
	EOF
	converts --kallsyms kallsyms in.data
	same_lines /dev/stdin <(decoded) <<-EOF
		mapping kernel abcdefghijklmnopqrst
		mapping /bin/app none
		mapping unknown none
		sample tick 5 1 8/9 1: inner <- outer <- app+0x2010 <- 0x4d
	EOF
	converts in.data
	warns no-symbols
	converts --no-stacks in.data
	equal "$(decoded | grep -c ^sample)" 0
}

@test "a program's mapping has its build id, and --source-lines gives inlined functions" {
	converts --samples --source-lines --symfs "$PROGRAMS/root" "$PROGRAMS/profile.data"
	decoded >all
	holds all '^mapping /opt/demo/convoy z\\351\\335\\334' ' flush_log@\S*convoy\.c:38 <- write_row@\S*:40 <- update_table@\S*:45 '
}

@test "samples add up their periods by event and CPU, and have their ip where there is no callchain" {
	record_profile <<-EOF
		event faults type=1 config=2 without=raw
		mmap2 tid=8 start=0x400000 length=0x1000 name=/bin/app
		sample cycles time=1 tid=8 misc=2 ip=0x400010 period=900
		sample faults time=2 tid=8 misc=2 ip=0x400010 period=1
		sample cycles time=3 tid=8 misc=1 ip=0x20 period=50
		sample cycles time=4 cpu=1 tid=8 misc=2 ip=0x400010 period=7
	EOF
	converts --samples in.data
	same_lines /dev/stdin <(decoded | sed -n 's/^sample perf_\(cpu_\)\?//p' | sort --key 2) <<-EOF
		cycles 1 0 8/8 900: app+0x10
		page_faults 2 0 8/8 1: app+0x10
		cycles 3 0 8/8 950: 0x20
		cycles 4 1 8/8 7: app+0x10
	EOF
}

@test "a counter is a track for each CPU, with the sum of its changes" {
	record_profile with=read read_format=4 <<-EOF
		sample cycles time=1 cpu=0 read=100,10000
		sample cycles time=2 cpu=1 read=7,10001
		sample cycles time=3 cpu=0 read=250,10000
	EOF
	converts --samples in.data
	same_lines /dev/stdin <(decoded | grep ^counter | sort) <<-EOF
		counter cycles on CPU 0: 1 100
		counter cycles on CPU 0: 3 250
		counter cycles on CPU 1: 2 7
	EOF
}

@test "a stack is sent once, and stays right when the tables fill up and are cleared" {
	# Every other sample has 100 new frames, and the rest have the same ones each time.
	seq 1400 | awk '{ printf "sample tick time=%d tid=8 stack=-512", $1
		for (i = 1; i <= 100; i++) printf ",0x%x", $1 % 2 * $1 * 100 + i
		print "" }' >script
	TICK=with=callchain record <script
	converts in.data
	decoded >all
	same_lines <(sed 's/.*=-512,//' script) <(sed -n 's/^sample tick .*: //p' all | sed 's/ <- /,/g')
	equal "$(grep -c '^mapping unknown' all)" 2
	equal "$(protoc --decode Trace trace.proto <"$OUT" | grep -c ' stack {')" 702
}

@test "a mapping tells where its code lies in the file, which Perfetto's symbolizer needs" {
	TICK=with=callchain record <<-EOF
		mmap2 tid=7 start=0x401000 length=0x1000 offset=0x3000 name=/bin/app
		sample tick time=1.0 tid=7 stack=-512,0x401010
	EOF
	converts in.data
	schema >trace.proto
	protoc --decode Trace trace.proto <"$OUT" >decoded
	holds decoded 'exact_offset: 12288$' 'pc: 12304$'
}
