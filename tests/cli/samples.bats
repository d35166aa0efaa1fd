#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Samples that are not tracepoints.

load helpers

MIXED=x86_64-6.1/mixed-callchain

# perfs_samples NAME: `TID [CPU] TIME: perf_EVENT: ADDRESS PERIOD SYMBOL`
perfs_samples() {
	script_of "$1" | sed -nE 's|^.* ([0-9]+ \[[0-9]+\] [0-9.]+:) ([0-9]+) (\w+)-(\w+)/[^ ]+ (\w+) ([^ ]+) .*|\1 perf_\3_\4: \5 \2 \6|p' |
		sed 's/+0x0$//' | sort
}

our_samples() {
	report | sed -nE 's/^.*-([0-9]+ .* perf_\w+:) ip=0x(\w+) symbol=(.*) period=(\w+) .*/\1 \2 \4 \3/p' | sort
}

@test "without --samples they are counted and left out" {
	converts_fixture $MIXED
	warns samples-left-out "\b$(perfs_samples $MIXED | wc -l) samples" --samples
	summary_has '.left_out.other_samples == 404 and .complete'
	equal "$(our_samples)" ''
}

@test "--samples gives perf's thread, CPU, time, address, period and kernel symbol" {
	agrees_with_perf $MIXED --samples
	summary_has '.events == 161 and .added.perf_cpu_clock == 363 and .added.perf_page_faults == 41'
	same_lines <(perfs_samples $MIXED | cut -d ' ' -f 1-6) <(our_samples | cut -d ' ' -f 1-6)
	same_lines <(perfs_samples $MIXED | grep ': ffff') <(our_samples | grep ': ffff')
}

@test "a sample has its stack, its data address, and its file and offset" {
	"$TOOLS/build-recording" >in.data <<-EOF
		machine
		event cycles type=0 config=0 without=raw with=addr,callchain
		comm tid=8 name=app
		mmap2 tid=8 start=0x400000 length=0x1000 name=/bin/app
		sample cycles time=1.0 cpu=1 tid=8 misc=2 ip=0x400010 addr=0xbeef period=900 stack=-512,0x400010
	EOF
	converts --samples in.data
	report >shown
	holds shown '^app-8 \[001\] 1\.0+: perf_(cpu_)?cycles: ip=0x400010 symbol=/bin/app\+0x10 period=900 addr=0xbeef$' \
		'^app-8 \[001\] 1\.0+: user_stack:' '^=> /bin/app\+0x10 '
}

@test "BPF output and the samples of a guest stay out even so" {
	record <<-EOF
		event bpf type=1 config=10
		event cycles type=0 config=0
		sample tick time=1.0 .n=1
		sample bpf time=2.0 noise=20
		sample cycles time=3.0 misc=4
	EOF
	converts --samples in.data
	shows <<<'<idle>-0 [000] 1.000000000: tick: n=1'
	warns samples-left-out
	warns guest-left-out
}
