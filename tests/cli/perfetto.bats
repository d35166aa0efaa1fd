#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Perfetto's protobuf, as protoc decodes it without a schema.

load helpers

OUT=out.pftrace

# One line a packet, with each field as NUMBER=VALUE or NUMBER{ ... }.
packets() {
	protoc --decode_raw <"$OUT" | awk '
		{ outer = /^[^ ]/; sub(/^ +/, ""); if (!sub(/^[0-9]+ [{]$/, $1 "{")) sub(/: /, "=") }
		outer { if ($0 == "}") print ""; next }
		{ printf "%s ", $0 }' | sed 's/ $//'
}

# `CPU TIME THREAD PAYLOAD{ ... }` for each FtraceEvent, in time order. A bundle's flag of loss
# shows as `CPU TIME lost`, with the time of its first event.
rows() {
	protoc --decode_raw <"$OUT" | awk '
		/^  1 [{]/ { in_bundle = 1; count = lost = 0; cpu = "none"; next }
		!in_bundle { next }
		/^  [}]/ {
			if (lost) print cpu, time[1], "lost"
			for (i = 1; i <= count; i++) print cpu, time[i], thread[i] payload[i]
			in_bundle = 0
		}
		/^    1: / { cpu = $2 }
		/^    3: / { lost = $2 }
		/^    2 [{]/ { payload[++count] = "" }
		/^      1: / { time[count] = $2 }
		/^      2: / { thread[count] = $2 }
		/^      ([0-9]+ [{]|[}]|  )/ {
			sub(/^ +/, "")
			if (!sub(/^[0-9]+ [{]$/, $1 "{")) sub(/: /, "=")
			payload[count] = payload[count] " " $0
		}' | sort --stable --numeric-sort --key 2,2
}

# Payload numbers with their counts, as `4:156 20:70`.
payload_counts() {
	rows | awk '$3 != "lost" { print $4 + 0 }' | sort -n | uniq -c | awk '{ print $2 ":" $1 }' | xargs
}

# listed NAME: `CPU TIME EVENT: TEXT` from perf's listing, with the numbers as `rows` has them.
listed() {
	listing "$1" | sed -E 's/^[^ ]+ \[0*([0-9]+)\] ([0-9]+)\.([0-9]+):/\1 \2\3/'
}

has_each_event_once() {
	converts_fixture "$@"
	same_lines <(listed "$1" | cut -d ' ' -f 1,2 | sort) <(rows | grep -v ' lost$' | cut -d ' ' -f 1,2 | sort)
}

@test "the name of OUTPUT chooses the format, and --format overrides it" {
	converts "$BASIC"
	summary_has '.format == "perfetto" and .events == 305'
	OUT=other.perfetto-trace converts_to out.pftrace "$BASIC"
	OUT=other.dat converts_to out.pftrace --format perfetto "$BASIC"
	converts --format tracedat "$BASIC"
	holds out.pftrace tracing7
}

@test "options that mean nothing to the format are wrong usage" {
	for option in --compression=zstd --file-version=6 --samples --machine={0,x,:name}; do
		exits 2 "$option" "$BASIC" out.pftrace
	done
	exits 2 --machine 1 "$BASIC" out.dat
}

@test "each tracepoint sample is one event, on its CPU and at its time, from any form" {
	for name in x86_64-6.1/{pipe,threads,overwrite,syscalls,large-events,mixed-callchain} \
		s390x-6.1/zstd x86_64-32cpu/sparse-cpus; do
		has_each_event_once "$name"
	done
}

@test "switches and wake-ups have perf's fields, in any byte order and word size" {
	for machine in x86_64-7.2 armhf-6.1 s390x-6.1; do
		converts_fixture $machine/sched
		listed $machine/sched >all
		rows | sed 's/\\303\\266\\303\\237/öß/g' >decoded
		same_lines <(sed -nE 's/ sched_switch: prev_comm=(.*) prev_pid=(.*) prev_prio=(.*) prev_state=.* next_comm=(.*) next_pid=(.*) next_prio=(.*)/ 1="\1" 2=\2 3=\3 5="\4" 6=\5 7=\6/p' all | sort) \
			<(sed -nE 's/ [0-9]+ 4\{(.*) 4=[0-9]+(.*) \}/\1\2/p' decoded | sort)
		same_lines <(sed -nE 's/ sched_waking: comm=(.*) pid=(.*) prio=(.*) target_cpu=0*(.+)/ 1="\1" 2=\2 3=\3 5=\4/p' all | sort) \
			<(sed -nE 's/ 4=1 / /; s/ [0-9]+ 20\{(.*) \}/\1/p' decoded | sort)
	done
}

@test "the kernel's release and machine come along, for states and system calls to be decoded by" {
	ticks 1 1 | record release=5.15.3 architecture=aarch64 cpus=6
	converts in.data
	packets >all
	holds all '45\{ 1\{ 1="Linux" .*3="5.15.3" 4="aarch64" \}.* 8=6 '
}

@test "fields are found by name, wherever they lie" {
	record big bits=32 <<-EOF
		$(switch_event | sed -n 1p)
		field 'int added' size=4
		$(switch_event | sed 1d | tac)
		$(switch 1.0 old:8 new:9 .added=77 .prev_state=256 .prev_prio=-1 .next_prio=120)
	EOF
	converts in.data
	equal "$(rows)" '0 1000000000 8 4{ 1="old" 2=8 3=18446744073709551615 4=256 5="new" 6=9 7=120 }'
}

# The counts are those of perf's listing. Forks, waits and the like have no typed message here.
@test "soft IRQs, idle states and task events take their typed messages" {
	converts_fixture x86_64-6.1/power
	equal "$(payload_counts)" '4:156 13:260 17:70 20:70 24:172 25:172 235:18 236:20 240:16 327:244'
}

@test "hard IRQs and CPU frequency take theirs" {
	record <<-EOF
		event irq_handler_entry system=irq
		field 'int irq' size=4 signed
		field '__data_loc char[] name'
		event irq_handler_exit system=irq
		field 'int irq' size=4 signed
		field 'int ret' size=4 signed
		event cpu_frequency system=power
		field 'u32 state' size=4
		field 'u32 cpu_id' size=4
		sample irq_handler_entry time=1 .irq=11 .name=virtio0
		sample irq_handler_exit time=2 .irq=11 .ret=1
		sample cpu_frequency time=3 .state=2400000 .cpu_id=2
	EOF
	converts in.data
	same_lines /dev/stdin <(rows) <<-EOF
		0 1 0 36{ 1=11 2="virtio0" }
		0 2 0 37{ 1=11 2=1 }
		0 3 0 11{ 1=2400000 2=2 }
	EOF
}

@test "system calls have perf's numbers, and are generic where their exits are missing" {
	converts_fixture x86_64-6.1/per-thread
	same_lines <(listed x86_64-6.1/per-thread | sed -E 's/sys_enter: NR/329/; s/sys_exit: NR/330/' | cut -d ' ' -f 1-4) \
		<(rows | sed -E 's/ [0-9]+ ([0-9]+)\{ 1=([0-9]+) .*/ \1 \2/')
	converts_fixture x86_64-6.1/per-thread --event sys_enter
	equal "$(payload_counts)" "327:$(listing x86_64-6.1/per-thread | grep -c sys_enter)"
	converts_fixture x86_64-6.1/container
	equal "$(payload_counts)" 327:365
}

@test "any other tracepoint is generic, with all its fields decoded" {
	for machine in '' 'big bits=32'; do
		record "$machine" <<-EOF
			event mixture system=test
			field 'short below' size=2 signed
			field 'u64 large' size=8
			field 'char fixed[4]' count=4
			field '__data_loc char[] dynamic'
			field 'u16 numbers[3]' size=2 count=3
			sample mixture time=5 cpu=1 tid=8 .below=-2 .large=5000000000 .fixed=full .dynamic=words .numbers=7,300,9
		EOF
		converts in.data
		rows >row
		holds row '^1 5 8 327\{ 1="(test.)?mixture" ' '1="below" 4=18446744073709551614 ' \
			'1="large" 5=5000000000 ' '1="fixed" 3="full" ' '1="dynamic" 3="words" ' \
			'1="numbers.*\b7\b.*\b300\b.*\b9\b'
	done
}

@test "kernel addresses show as perf's symbols" {
	converts_fixture x86_64-6.1/function
	same_lines <(listed x86_64-6.1/function | cut -d ' ' -f 2,4,6) \
		<(rows | sed -E 's/^\w+ (\w+) .*1="ip" 3="([^+"]+).*1="parent_ip" 3="([^+"]+).*/\1 \2 \3/')
}

@test "an event whose fields do not fit its typed message is generic" {
	record <<-EOF
		event cpu_idle system=power
		field 'char state[8]' count=8
		field 'u32 cpu_id' size=4
		sample cpu_idle time=1.0 .state=deep
	EOF
	converts in.data
	equal "$(payload_counts)" 327:1
}

@test "a sched_switch that was recorded twice or per task is generic, with a warning" {
	for name in same-event-twice per-task; do
		has_each_event_once x86_64-6.1/$name
		warns switch-generic
		rows >all
		lacks all '^\w+ \w+ \w+ 4\{'
	done
}

@test "sched_wakeup stands in for a missing sched_waking, with a warning" {
	converts "$BASIC"
	listing x86_64-6.1/basic >all
	equal "$(payload_counts)" "4:$(grep -c sched_switch: all) 20:$(grep -c sched_wakeup: all)"
	warns wakeup-as-waking
}

@test "processes and threads have their names and parents, by the kernel's ids in a container" {
	for shift in 0 5000; do
		record <<-EOF
			comm time=1 tid=10 name=parent
			fork time=2 tid=20 ptid=10
			comm time=3 tid=20 name=browser
			fork time=4 pid=20 tid=21 ptid=20
			comm time=5 pid=20 tid=21 name='Web Content'
			sample tick time=6 tid=10 kernel_tid=$((shift + 10))
			sample tick time=7 tid=20 kernel_tid=$((shift + 20))
			sample tick time=8 pid=20 tid=21 kernel_tid=$((shift + 21))
		EOF
		converts in.data
		packets >all
		holds all "1\{ 1=$((shift + 20)) 2=$((shift + 10)) 3=\"browser\" \}" \
			"2\{ 1=$((shift + 20)) 2=\"browser\" 3=$((shift + 20)) \}" \
			"2\{ 1=$((shift + 21)) 2=\"Web Content\" 3=$((shift + 20)) \}"
	done
}

@test "loss is flagged on its CPU, and adds no event" {
	record <<-EOF
		sample tick time=1 cpu=1
		lost time=2 cpu=1 count=5
		sample tick time=3 cpu=1
		sample tick time=4 cpu=2
		lost time=5 cpu=3 count=5
	EOF
	exits 3 --strict in.data out.pftrace
	equal "$(payload_counts)" 327:3
	equal "$(rows | grep 'lost$' | sed 's/^3 .*/3 lost/' | sort | xargs)" '1 3 lost 3 lost'
}

@test "--machine marks every packet, and two traces join with cat" {
	ticks 1 2 | record
	OUT=host.pftrace converts in.data
	OUT=guest.pftrace converts --machine 7:guest --time-offset 5 in.data
	OUT=host.pftrace packets >host
	OUT=guest.pftrace packets >guest
	lacks host '\b98='
	holds guest '17="guest"'
	equal "$(grep -vE '(^| )98=7( |$)' guest)" ''
	cat host.pftrace guest.pftrace >out.pftrace
	equal "$(rows | cut -d ' ' -f 2 | xargs)" '1000000000 1000000005 2000000000 2000000005'
}

@test "stacks and other samples are left out, and it says so" {
	converts_fixture x86_64-6.1/mixed-callchain
	warns stacks-left-out
	warns samples-left-out 404
	summary_has '.added == {}'
}

@test "filters and rescue flags work as for trace.dat" {
	converts --cpu 1 --event sched_wakeup "$BASIC"
	same_lines <(listed x86_64-6.1/basic | grep '^1 .* sched_wakeup:' | cut -d ' ' -f 1,2) <(rows | cut -d ' ' -f 1,2)
	converts --formats-from "$BASIC" "$X86/killed.data.zst"
	equal "$(rows | grep -vc ' lost$')" 7259
	converts --allow-empty "$X86/no-samples.data"
	packets >all
	holds all '45\{'
}

@test "a CPU that Perfetto cannot load is refused, with the way around it" {
	record cpus=2000 <<-EOF
		sample tick time=1.0 cpu=1023
		sample tick time=2.0 cpu=1024
	EOF
	refuses '.*' in.data
	says '--cpu 0-1023'
	converts --cpu 0-1023 in.data
	equal "$(rows | cut -d ' ' -f 1)" 1023
}

@test "where CPUs are missing, switches stay typed, and wake-ups and system calls are generic" {
	converts "$FIXTURES/x86_64-32cpu/sparse-cpus.data"
	warns cpus-missing
	converts --cpu 0 "$BASIC"
	warns cpus-missing
	listing x86_64-6.1/basic | grep -F '[000]' >all
	equal "$(payload_counts)" "4:$(grep -c sched_switch: all) 327:$(grep -c sched_wakeup: all)"
	converts --cpu 0-3 "$BASIC"
	does_not_warn cpus-missing
}

@test "an entry whose exit is declared but has no samples is generic" {
	record <<-EOF
		event softirq_entry system=irq print='""'
		field 'unsigned int vec' size=4
		event softirq_exit system=irq print='""'
		field 'unsigned int vec' size=4
		sample softirq_entry time=1.0
	EOF
	converts in.data
	equal "$(payload_counts)" 327:1
}

@test "an event has no common_flags, of which the trace processor would make a second row" {
	converts "$BASIC"
	protoc --decode_raw <"$OUT" >all
	holds all '^      2: '
	lacks all '^      5: '
}
