#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Callchains become kernel_stack and user_stack events.

load helpers

KERNEL=-128
USER=-512
DEFERRED=-640

# Turns a report or perf's listing of stacks into `[CPU] TIME: DEPTH FRAME`, sorted. Frames are the
# lines that start with `=>`.
number_frames() {
	sed -nE 's/^.*(\[[0-9]+\] [0-9.]+:) .*/\1/p; /^=> /p' |
		awk '$1 == "=>" { $1 = ++depth; print at, $0; next } { at = $0; depth = 0 }' | sort
}

# perfs_frames NAME SED_SCRIPT: the script turns `ADDRESS SYMBOL (FILE)` into `=> FRAME`.
perfs_frames() {
	gzip -dc "$FIXTURES/$1.stacks.gz" | squeeze | sed -E "$2" | number_frames
}

# our_frames EVENT [SED_SCRIPT]
our_frames() {
	report_with_plugins | awk -v event=" $1: " '!/^=> / { kept = index($0, event) } kept' |
		sed -E "${2:-}" | number_frames
}

@test "kernel frames are perf's, by address and name, on every architecture" {
	for machine in x86_64-6.1 arm64-6.12 armhf-6.1 ppc64le-6.1 s390x-6.1; do
		converts_fixture $machine/callchain
		perfs_frames $machine/callchain 's/^(\w+) ([^[]*) \(\[kernel.kallsyms\]\)$/=> \2 (\1)/' >expected
		# Like perf, we have no name for some frames, such as powerpc's link register of 0.
		same_lines expected <(our_frames kernel_stack '/^=> (0x|\w+$)/d')
	done
}

@test "user frames are perf's files and offsets" {
	converts_fixture x86_64-6.1/callchain
	same_lines <(perfs_frames x86_64-6.1/callchain 's|^(\w+) .* \((/.*)\)$|=> \2+0x\1|') \
		<(our_frames user_stack '/^=> \w+$/d; s/ \(\w+\)$//')
}

@test "real deferred user stacks are joined to their samples" {
	agrees_with_perf x86_64-7.2/deferred-callchain
	same_lines <(perfs_frames x86_64-7.2/deferred-callchain 's|^(\w+) .* \((/.*)\)$|=> \2 (\1)|') \
		<(our_frames user_stack '/^=> \w+$/d; s/\+0x\w+//')
}

record_stacks_around_switch() {
	TICK=with=callchain record <<-EOF
		$(switch_event with=callchain)
		kallsyms 'ffffffff81000000 T schedule'
		kallsyms 'ffffffff81000100 T do_nanosleep'
		sample tick time=1.0 cpu=2 tid=8 stack=$KERNEL,0xffffffff81000010,$USER,0x1000
		$(switch 2.0 old:8 new:9 cpu=2 stack=$KERNEL,0xffffffff81000010,0xffffffff81000110,$USER,0x1000,0x2000)
		sample tick time=3.0 cpu=2 tid=9 stack=$USER,0x1000
		sample tick time=4.0 cpu=2 tid=9 stack=$KERNEL
	EOF
}

@test "a stack follows its event, and after a switch one more row names the next thread" {
	record_stacks_around_switch
	converts in.data
	same_lines /dev/stdin <(report | grep -v '^=>' | cut -d ' ' -f 1-4) <<-EOF
		old-8 [002] 1.000000000: tick:
		old-8 [002] 1.000000000: kernel_stack:
		old-8 [002] 1.000000000: user_stack:
		old-8 [002] 2.000000000: sched_switch:
		old-8 [002] 2.000000000: kernel_stack:
		old-8 [002] 2.000000000: user_stack:
		new-9 [002] 2.000000000: perf_running:
		new-9 [002] 3.000000000: tick:
		new-9 [002] 3.000000000: user_stack:
		new-9 [002] 4.000000000: tick:
	EOF
}

@test "--stack-rows gives each stack one line, also with plugins, and adds no other row" {
	record_stacks_around_switch
	converts --stack-rows in.data
	same_lines /dev/stdin <(report_with_plugins | grep ' 2\.0' | sed 's/\(sched_switch:\).*/\1/') <<-EOF
		old-8 [002] 2.000000000: kernel_stack: schedule <- do_nanosleep
		old-8 [002] 2.000000000: user_stack: 0x1000 <- 0x2000
		old-8 [002] 2.000000000: sched_switch:
	EOF
	kernelshark_entries >entries
	holds entries 'kernel_stack: schedule <- do_nanosleep$'
	summary_has '.added == {kernel_stack: 2, user_stack: 3}'
}

@test "trace-cmd's profile finds the stacks of threads that sleep" {
	converts_fixture x86_64-6.1/callchain
	trace-cmd report --profile -i "$OUT" | grep -A 12 'Event: sched_switch:S' >profile
	holds profile 'schedule_hrtimeout_range_clock|do_nanosleep|schedule_timeout|smpboot_thread_fn'
}

@test "the page size follows the largest event that is written" {
	page_size() {
		od -An -t u4 -j 14 -N 4 "$OUT" | xargs
	}
	TICK=with=callchain record <<-EOF
		mmap2 tid=20 start=0x400000 length=0x1000 name=/$(printf 'long%.0s' {1..900})
		sample tick time=1.0 tid=10 stack=$USER,$(seq -s , 4097 4200)
		sample tick time=2.0 tid=20 stack=$USER,0x400000
		sample tick time=3.0 tid=20 stack=$USER,0x400000,0x400010
	EOF
	converts --time ,2 in.data
	equal "$(page_size)" 4096
	converts in.data
	equal "$(page_size)" 8192
}

# Each stack is 58 KB of text, so that 600 are more than the converter keeps to repeat.
@test "a stack that comes again is the same, in any thread and after any number of others" {
	local path
	path=/$(printf 'long%.0s' {1..900})
	awk 'BEGIN {
		for (i = 0; i < 1800; i++) print int(i / 3)
		for (i = 0; i < 60; i++) print i % 20 * 31
	}' | awk '{ print NR, NR % 3, 20 + NR % 2, 4194304 + 16 * $1 }' >samples
	{
		echo "mmap2 tid=20 start=0x400000 length=0x10000 name=$path"
		awk -v user=$USER '{
			printf "sample tick time=%d.0 cpu=%d pid=20 tid=%d stack=%d", $1, $2, $3, user
			for (i = 0; i < 16; i++) printf ",%d", $4 + i
			print ""
		}' samples
	} | TICK=with=callchain record
	converts in.data
	same_lines <(awk '{
		printf "%d [%03d] %d\n", $3, $2, $1
		for (i = 0; i < 16; i++) printf "%x (%x)\n", $4 + i - 4194304, $4 + i
	}' samples) <(trace-cmd report -N -i "$OUT" | awk -v start="=> $path+0x" '
		$4 == "user_stack:" { sub(/.*-/, "", $1); print $1, $2, int($3) }
		index($0, start) == 1 { print substr($0, length(start) + 1) }')
	exits 0 in.data - | cmp - "$OUT"
}

@test "pages are larger where that makes the trace much smaller" {
	{
		echo "mmap2 tid=20 start=0x400000 length=0x1000 name=/$(printf 'long%.0s' {1..525})"
		seq -f "sample tick time=%.1f tid=20 stack=$USER,0x400000" 300
	} | TICK=with=callchain record
	converts in.data
	(($(od -An -t u4 -j 14 -N 4 "$OUT") > 4096 && $(stat -c %s "$OUT") < 300 * 2500))
	equal "$(report | grep -c '^=> /long.*+0x0 (400000)$')" 300
}

@test "deep stacks keep every frame, and no context marker" {
	local kernel user
	kernel=$(seq -s , $((0xc0000001)) $((0xc0000000 + 500)))
	user=$(seq -s , 4097 4596)
	for machine in '' 'big bits=32' perf_bits=32; do
		TICK=with=callchain record "$machine" <<-EOF
			sample tick time=1.0 stack=$KERNEL,0xc0000000,$KERNEL,$kernel,$USER,$user
		EOF
		converts in.data
		# shellcheck disable=SC2046
		same_lines <(printf '=> %x\n' $(seq $((0xc0000000)) $((0xc0000000 + 500)); seq 4097 4596)) \
			<(report_with_plugins | grep '^=>')
	done
}

@test "a user frame is looked up in the maps of its process at its time" {
	TICK=with=callchain record <<-EOF
		mmap2 time=1.0 tid=10 start=0x400000 length=0x4000 offset=0x2000 name=/bin/first
		mmap time=1.0 tid=20 start=0x400000 length=0x4000 name=/bin/other
		fork time=1.5 tid=30 ptid=10
		mmap2 time=3.0 tid=10 start=0x401000 length=0x1000 name=/lib/over
		comm time=6.5 tid=30 name=next misc=0x2000
		sample tick time=2.0 pid=10 tid=11 stack=$USER,0x401010
		sample tick time=4.0 tid=10 stack=$USER,0x401010,0x402010,0x404000
		sample tick time=5.0 tid=20 stack=$USER,0x401010
		sample tick time=6.0 tid=30 stack=$USER,0x401010
		sample tick time=7.0 tid=30 stack=$USER,0x401010
	EOF
	converts in.data
	same_lines /dev/stdin <(our_frames user_stack | cut -d ' ' -f 2,4) <<-EOF
		2.000000000: /bin/first+0x3010
		4.000000000: /lib/over+0x10
		4.000000000: /bin/first+0x4010
		4.000000000: 404000
		5.000000000: /bin/other+0x1010
		6.000000000: /bin/first+0x3010
		7.000000000: 401010
	EOF
}

@test "one deferred stack serves several samples, and one that never comes shows no cookie" {
	TICK=with=callchain record <<-EOF
		sample tick time=1.0 tid=8 stack=$KERNEL,0xffffffff81000010,$DEFERRED,0x77
		sample tick time=2.0 tid=8 cpu=1 stack=$KERNEL,0xffffffff81000010,$DEFERRED,0x77
		sample tick time=3.0 tid=9 stack=$KERNEL,0xffffffff81000010,$DEFERRED,0x99
		deferred time=4.0 tid=8 cpu=1 cookie=0x77 stack=0x1234
	EOF
	converts in.data
	equal "$(our_frames user_stack | xargs)" '[000] 1.000000000: 1 1234 [001] 2.000000000: 1 1234'
	equal "$(our_frames kernel_stack | wc -l)" 3
}

@test "the events that readers invent beside user_stack hijack no tracepoint" {
	for config in 1 2 3 4 5 6 7 8; do
		printf '%s\n' "event e$config system=test config=$config with=callchain" \
			"sample e$config time=$config.0 stack=$KERNEL,0xffffffff81000010,$USER,0x1000"
	done | record
	converts in.data
	equal "$(events | cut -d ' ' -f 4 | xargs)" 'e1: e2: e3: e4: e5: e6: e7: e8:'
}

@test "--no-stacks leaves them out" {
	agrees_with_perf x86_64-6.1/callchain --no-stacks
	equal "$(report | wc -l)" 213
	summary_has '.added == {} and .left_out.stacks == 213'
}

@test "without its program, a DWARF dump gives the sampled frame alone" {
	agrees_with_perf x86_64-6.1/dwarf --symfs none
	equal "$(our_frames user_stack | cut -d ' ' -f 3 | sort | uniq -c | xargs)" '41 1'
	notes dwarf-stacks '41 of 41 DWARF stacks end early'
	summary_has '.cut_stacks == 41'
}

@test "tasks outside perf's namespace all have id 0, and lend each other no maps" {
	TICK=with=callchain record <<-EOF
		mmap2 time=1.0 tid=0 start=0x400000 length=0x4000 name=/bin/other
		sample tick time=2.0 tid=0 kernel_tid=500 stack=$USER,0x401010
	EOF
	converts in.data
	equal "$(report | grep '^=> ')" '=> 401010'
}
