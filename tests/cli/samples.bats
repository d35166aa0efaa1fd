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

# record_profile [WORD...] <SCRIPT: as a plain `perf record`, whose samples have no CPU.
record_profile() {
	{
		printf '%s\n' machine "event cycles type=0 config=0 layout=ip,tid,time,period $*"
		cat
	} | "$TOOLS/build-recording" >in.data
}

@test "samples without a CPU get lanes, on which no threads overlap" {
	record_profile <<-EOF
		sample cycles time=5.0 tid=9
		sample cycles time=1.0 tid=7
		sample cycles time=2.0 tid=8
		sample cycles time=3.0 tid=7
		sample cycles time=6.0 tid=8
	EOF
	converts in.data
	equal "$(report | sed -E 's/^.*-([0-9]+ \S+ .).*/\1/' | xargs)" \
		'7 [000] 1 8 [001] 2 7 [000] 3 9 [000] 5 8 [001] 6'
	notes lanes 'in place of real CPUs' --sample-cpu
	summary_has '.lanes == {first: 0, count: 2}'
}

@test "lanes come after the CPUs where only some events have none" {
	record <<-EOF
		event cycles type=0 config=0 layout=identifier,ip,tid,time
		sample tick time=1.0 cpu=3 tid=7
		sample cycles time=2.0 tid=7
	EOF
	converts --samples in.data
	equal "$(report | cut -d ' ' -f 2,4 | xargs)" '[003] tick: [004] perf_cycles:'
	summary_has '.lanes == {first: 4, count: 1}'
	warns lanes 'after the real CPUs'
}

# implies_samples ARGUMENT...: they give the trace and the summary that --samples gives.
implies_samples() {
	local format
	for format in tracedat perfetto; do
		exits 0 -f --format $format --summary expected.json --samples -o "$OUT" "$@" &&
			mv "$OUT" expected.trace &&
			exits 0 --format $format --summary summary.json -o "$OUT" "$@" &&
			cmp expected.trace "$OUT" && cmp expected.json summary.json &&
			exits 0 --format $format -o - "$@" >streamed && cmp expected.trace streamed || return
	done
}

@test "a plain profile converts without a flag or a warning, from a file or a pipe" {
	local script=$'sample cycles time=1.0 tid=7 misc=2\nsample cycles time=2.0 tid=7 misc=2'
	record_profile <<<"$script"
	implies_samples --kallsyms none in.data
	equal "$(cat messages)" \
		'perf-data-to-tracedat: 2 samples on 1 lane over 1.000000 s, 0 lost, written to standard output'
	printf '%s\n' 'machine pipe' 'event cycles type=0 config=0 without=raw' "$script" |
		"$TOOLS/build-recording" >in.data
	converts --samples in.data
	mv "$OUT" expected.trace
	gzip <in.data | converts_to expected.trace -
	summary_has '.added.perf_cycles == 2'
}

@test "--samples is implied for several recordings, of which one is compressed" {
	record_profile <<<'sample cycles time=5.0 tid=7'
	gzip <in.data >later.data.gz
	record_profile <<<'sample cycles time=1.0 tid=7'
	implies_samples later.data.gz in.data
	summary_has '.added.perf_cycles == 2'
}

@test "--samples is implied where the tracepoints never fired, or have no payloads" {
	printf '%s\n' 'event cycles type=0 config=0 without=raw' 'sample cycles time=1.0' | record
	implies_samples in.data
	summary_has '.events == 0 and .added.perf_cycles == 1'
	implies_samples "$FIXTURES/x86_64-6.1-reboot/no-payload.data"
}

@test "--samples is implied where the filters leave only other samples, and not otherwise" {
	record <<-EOF
		event cycles type=0 config=0 without=raw
		sample tick time=1.0 cpu=0 tid=7
		sample cycles time=2.0 cpu=1 tid=8
	EOF
	for filter in --event=perf_cycles '--event=!tick' --cpu=1 '--time=1.5,' --tid=8; do
		implies_samples "$filter" in.data
		summary_has '.events == 0 and .added.perf_cycles == 1'
	done
	converts --kallsyms <(gzip -dc "$X86/kallsyms.gz") --tid 8 <(cat in.data)
	summary_has '.added.perf_cycles == 1 and .symbols.source == "file"'
	converts --tid 7,8 in.data
	summary_has '.events == 1 and .left_out.other_samples == 1'
	converts --event tick in.data
	notes samples-left-out
	refuses no-events --tid 9 in.data
}

@test "--allow-empty still makes an empty trace of a profile" {
	record_profile <<<'sample cycles time=1.0 tid=7'
	converts --allow-empty in.data
	equal "$(report)" ''
	warns samples-left-out --samples 'an empty trace, 0 lost'
}

@test "a profile without samples gets one refusal, whose advice works" {
	record_profile </dev/null
	refuses no-tracepoints in.data
	equal "$(wc -l <messages)" 1
	says 'it holds no samples' --allow-empty
	lacks messages --samples
	converts --allow-empty in.data
}

@test "--samples is not advised for samples that have no time" {
	record_profile without=time <<<'sample cycles tid=7'
	refuses no-tracepoints in.data
	says 'perf record -T'
}

@test "counter values are the changes that perf prints" {
	converts_fixture x86_64-6.1/group-read
	warns counters-left-out --samples
	summary_has '.left_out.counters == 134'
	converts_fixture x86_64-6.1/group-read --samples
	same_lines <(script_of x86_64-6.1/group-read | sed -nE 's/^.* (\[[0-9]+\] [0-9.]+:) ([0-9]+) cpu-clock.*/\1 \2/p' | sort) \
		<(report | sed -nE 's/^\S.* (\[[0-9]+\] [0-9.]+:) perf_counter: name=cpu_clock change=/\1 /p' | sort)
}

@test "a counter's change follows its own buffer, however the samples are sorted" {
	record_profile with=identifier,cpu,read read_format=4 <<-EOF
		sample cycles time=3.0 cpu=0 id=10000 read=100,10000
		sample cycles time=4.0 cpu=1 id=10000 read=250,10000
		sample cycles time=1.0 cpu=1 id=10001 read=7,10001
		sample cycles time=2.0 cpu=0 id=10001 read=9,10001
		sample cycles time=5.0 cpu=0 id=10001 read=20,10001
	EOF
	converts --samples in.data
	equal "$(report | sed -n 's/.*name=cycles change=//p' | xargs)" '7 2 100 150 11'
	record_profile with=identifier,cpu,read read_format=4 backward <<-EOF
		sample cycles time=2.0 read=30,10000
		sample cycles time=1.0 read=10,10000
	EOF
	converts --samples in.data
	equal "$(report | sed -n 's/.*name=cycles change=//p' | xargs)" '10 20'
}

@test "an off-CPU sample is its sleeper's, and the totals at perf's exit are left out by name" {
	record <<-EOF
		event offcpu-time type=1 config=10
		event_names
		comm tid=9 name=sleeper
		mmap2 tid=9 start=0x400000 length=0x1000 name=/bin/app
		sample tick time=1.0 tid=8
		sample offcpu-time time=2.0 tid=8 raw=0x900000009,700000000,2,-512,0x400010,1
		sample offcpu-time time=0xffffffff00000000 tid=9 raw=0x900000009,5,2,-512,0x400010,1
	EOF
	converts in.data
	warns samples-left-out offcpu-time
	converts --samples in.data
	holds <(report) '^sleeper-9 \[000\] 2\.0+: perf_offcpu_time: .* symbol=/bin/app\+0x10 period=700000000 '
	summary_has '.added.perf_offcpu_time == 1 and .left_out.other_samples == 1'
	warns not-converted offcpu-time
}

@test "an off-CPU sample goes to its thread, whichever half of the word that is in" {
	local order
	for order in '' big; do
		record "$order" <<-EOF
			event offcpu-time type=1 config=10
			event_names
			comm tid=9 name=main
			comm pid=9 tid=12 name=sleeper
			mmap2 tid=9 start=0x400000 length=0x1000 name=/bin/app
			sample offcpu-time time=2.0 tid=8 raw=0x90000000c,700000000,2,-512,0x400010,1
			sample offcpu-time time=3.0 tid=8 raw=0xc00000009,700000000,2,-512,0x400010,1
		EOF
		converts --samples in.data
		equal "$(report | grep -c '^sleeper-12 .* perf_offcpu_time: .* symbol=/bin/app+0x10 ')" 2
	done
}

@test "a tracepoint without its payload converts as a sample" {
	converts_fixture x86_64-6.1-reboot/no-payload --samples
	summary_has '.events == 0 and (.added | add) > 0 and .left_out.no_payload == 0'
}

@test "a tracepoint without payloads moves the summary's times only if it is alone" {
	record <<-EOF
		event bare system=test without=raw
		sample bare time=0.5
		sample tick time=1.0
		sample bare time=2.0
	EOF
	converts --samples in.data
	summary_has '.first_time == "1000000000" and .last_time == "1000000000" and ([.added[]] | add) == 2'
	converts --samples --event '!tick' in.data
	summary_has '.first_time == "500000000" and .last_time == "2000000000"'
}
