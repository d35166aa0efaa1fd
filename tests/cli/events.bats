#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each sample once, on its CPU, at its nanosecond, with its payload untouched.

load helpers

text_event() {
	echo "event note system=test print='\"%s\", __get_str(text)'"
	echo "field '__data_loc char[] text'"
}

@test "a CPU's events are sorted by time, and ties keep the order of the file" {
	record <<-EOF
		sample tick time=3.0 .n=5
		sample tick time=2.0 .n=2
		round
		sample tick time=2.0 .n=3
		round
		round
		sample tick time=1.0 .n=1
		sample tick time=2.0 .n=4
	EOF
	converts in.data
	equal "$(tick_numbers)" '1 2 3 4 5'
}

@test "ties in a buffer that was written backwards come out oldest first" {
	TICK=backward record <<-EOF
		sample tick time=3.0 .n=4
		sample tick time=2.0 .n=3
		sample tick time=2.0 .n=2
		sample tick time=1.0 .n=1
		round
		sample tick time=5.0 .n=7
		sample tick time=4.0 .n=6
		sample tick time=4.0 .n=5
	EOF
	converts in.data
	equal "$(tick_numbers)" '1 2 3 4 5 6 7'
}

@test "60,000 events give the same trace in order, backwards and shuffled" {
	ticks 1 60000 >script
	record <script
	converts in.data
	equal "$(tick_numbers)" "$(seq 60000 | xargs)"
	mv out.dat sorted.dat
	tac script | record
	converts_to sorted.dat in.data
	shuf --random-source="$FIXTURES/x86_64-7.2/zstd.data" script | record
	converts_to sorted.dat in.data
}

@test "40 MB of shuffled events, more than is sorted in memory, give the same trace" {
	ticks 1 40000 noise=1000 | record
	converts in.data
	report >sorted
	equal "$(wc -l <sorted)" 40000
	ticks 1 40000 noise=1000 | shuf --random-source="$FIXTURES/x86_64-7.2/zstd.data" | record
	converts in.data
	shows <sorted
}

@test "pauses around 2^27 and 2^59 ns keep every nanosecond, in either byte order" {
	local time=1000000000 pause
	for pause in 0 1 $((2 ** 27 - 1)) $((2 ** 27)) $((2 ** 27 + 1)) $((2 ** 32)) \
		$((2 ** 59 - 1)) $((2 ** 59)) $((2 ** 60 + 5)) 7; do
		time=$((time + pause))
		echo "sample tick time=$time" >>script
		echo "<idle>-0 [000] ${time:0:-9}.${time: -9}: tick: n=0" >>lines
	done
	for order in '' big; do
		record $order <script
		converts in.data
		shows <lines
	done
}

@test "long pauses at every place in a page" {
	for ((size = 1; size <= 120; size += 17)); do
		ticks 1 1000 cpu=0 noise=$size | record
		converts in.data
		same_lines <(seq -f '%.9f:' 1000) <(events | cut -d ' ' -f 3)
	done
}

@test "payloads around 112 bytes, around a page, and of the kernel's largest size" {
	text_event >script
	for size in {90..110} {4040..4090..2} 8150 8175; do
		printf -v text '%0*d' "$size" "$size"
		echo "sample note time=$size.0 .text=$text" >>script
		echo "<idle>-0 [000] $size.000000000: note: $text" >>lines
	done
	for machine in '' big bits=32; do
		record $machine <script
		converts in.data
		shows <lines
	done
}

@test "a payload that would just fill a page leaves room for a count of lost events" {
	for size in 4047 4055 4063; do
		printf -v text '%0*d' $size 0
		record <<-EOF
			$(text_event)
			lost time=0.5 count=3
			sample note time=1.0 .text=$text
		EOF
		converts in.data
		shows <<-EOF
			CPU:0 [3 EVENTS DROPPED]
			<idle>-0 [000] 1.000000000: note: $text
		EOF
	done
}

@test "any byte order, word size and page size, as a file and as a pipe" {
	for machine in {big,}' '{bits=32,bits=64,perf_bits=32}' '{pipe,page=65536}; do
		echo "$machine"
		record "$machine" <<-EOF
			event word system=test print='"%ld %llx", REC->small, REC->large'
			field 'long small' signed
			field 'u64 large' size=8
			comm pid=300 tid=301 name=worker
			sample word time=4294967297.000000001 cpu=2 pid=300 tid=301 .small=5 .large=0x102030405
		EOF
		converts in.data
		shows <<<'worker-301 [002] 4294967297.000000001: word: 5 102030405'
		summary_has '.recording.host == "board"'
	done
}

@test "attrs with different layouts are told apart" {
	for first in identifier,ip,tid,time ip,tid,time,addr,id; do
		TICK="layout=$first,cpu,raw" record <<-EOF
			event full config=100 layout=$first,stream,cpu,period,callchain,raw
			event single config=100 layout=$first,cpu,read,raw read_format=0x17
			event group config=100 layout=$first,cpu,read,callchain,raw read_format=0x1f
			event cycles type=0 config=0 layout=$first,cpu,raw
			sample tick time=1.0 .n=1
			sample cycles time=1.5
			sample full time=2.0 cpu=1 .n=2
			sample single time=3.0 cpu=2 .n=3
			sample group time=4.0 cpu=3 .n=4
		EOF
		converts in.data
		equal "$(tick_numbers)" '1 2 3 4'
		summary_has '.events == 4 and .left_out.other_samples == 1'
	done
}

@test "one attr needs neither ids nor thread ids nor trailers" {
	TICK='layout=time,cpu,raw no_trailers' record <<-EOF
		comm tid=7 name=app
		sample tick time=1.0 kernel_tid=7 .n=1
	EOF
	converts in.data
	equal "$(events)" '7 [000] 1.000000000: tick: n=1'
}

@test "a period is a weight, not a number of repeats" {
	record <<<'sample tick time=1.0 period=5000 .n=1'
	converts in.data
	equal "$(tick_numbers)" 1
}

@test "the count of online CPUs is no bound on their numbers" {
	record cpus=512 online=2 <<-EOF
		sample tick time=1.0 cpu=511
		sample tick time=2.0 cpu=5
	EOF
	converts in.data
	trace-cmd report -i out.dat >whole
	holds whole '^cpus=512$'
	events >shown
	holds shown '\[511\] 1\.0{9}: ' '\[005\] 2\.0{9}: '
}

@test "printk formats give a pointer its text" {
	record <<-'EOF'
		event phase system=test print='"%s", REC->name'
		field 'const char * name'
		printk '0xffffffff82000010 : "Start context switch"'
		sample phase time=1.0 .name=0xffffffff82000010
	EOF
	converts in.data
	shows <<<'<idle>-0 [000] 1.000000000: phase: Start context switch'
}

@test "the uname is the recorded machine's" {
	ticks 1 1 | record host=rig release=9.8.7 architecture=riscv64
	converts in.data
	report_with_plugins --uname >about
	holds about 'Linux rig 9\.8\.7 .*riscv64'
}

@test "times print as seconds with any of perf's clocks" {
	local monotonic=1 raw=4 boot=7 tai=11
	for id in $monotonic $raw $boot $tai; do
		record <<-EOF
			clock id=$id
			sample tick time=1.5
		EOF
		converts in.data
		shows <<<'<idle>-0 [000] 1.500000000: tick: n=0'
	done
}
