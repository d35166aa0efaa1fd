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

# `TIME THREAD STATE` for each task state, in time order, with the CPU after `running`. The time is
# in seconds. A CPU that the idle task takes for no time shows as `TIME unknown CPU`.
states() {
	packets | sed -nE 's/^8=([0-9]+) 117\{ 1=([0-9]+) 3=([0-9]+) 4=([0-9]+).*/\1 \2 \3 \4/p' |
		sort --stable --numeric-sort --key 1,1 | awk '
		BEGIN { split("created runnable running sleeping blocked stopped dead destroyed", name) }
		function show(what) { time = sprintf("%.9f", $1 / 1e9); sub(/\.?0+$/, "", time); print time, what }
		$3 == 0 && $4 == 3 { idle_since[$2] = $1; next }
		$3 == 0 { if (idle_since[$2] == $1) show("unknown " $2); next }
		{ show($3 " " name[$4] ($4 == 3 ? " " $2 : "")) }'
}

has_states() {
	same_lines /dev/stdin <(states)
}

# record_switches <SCRIPT: a recording with nothing but switch records.
record_switches() {
	{
		printf '%s\n' machine 'event dummy type=1 config=9 without=raw switches'
		cat
	} | "$TOOLS/build-recording" >in.data
}

waking_event() {
	cat <<-EOF
		event sched_waking system=sched print='""'
		field 'char comm[16]' count=16
		field 'pid_t pid' size=4 signed
		field 'int prio' size=4 signed
	EOF
}

raw_syscall_events() {
	cat <<-EOF
		event sys_enter system=raw_syscalls print='""'
		field 'long id' signed
		field 'unsigned long args[6]' count=6
		event sys_exit system=raw_syscalls print='""'
		field 'long id' signed
		field 'long ret' signed
	EOF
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
	for option in --compression=zstd --file-version=6 --stack-rows --machine={0,x,:name}; do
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
		holds all "1\{ 1=$((shift + 20)) 2=$((shift + 10)) 3=\"browser\" 7=2 \}" \
			"2\{ 1=$((shift + 20)) 2=\"browser\" 3=$((shift + 20)) \}" \
			"2\{ 1=$((shift + 21)) 2=\"Web Content\" 3=$((shift + 20)) \}"
	done
}

@test "a FORK that was recorded twice starts one thread" {
	record <<-EOF
		fork time=2 tid=20 ptid=10
		fork time=2 tid=20 ptid=10
		sample tick time=3 tid=20
		exit time=4 tid=20 ptid=10
	EOF
	converts in.data
	equal "$(states | xargs)" '0.000000002 20 created 0.000000004 20 destroyed'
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
	packets >all
	holds all '^8=3 .* 9=3 .*23="5 lost on CPU 1"' '9=3 .*23="5 lost on CPU 3"'
}

@test "a CPU's events keep their order and their one flag of loss over many bundles" {
	# The long name makes each bundle grow past the size at which it is split.
	for name in n "$(printf 'n%.0s' {1..400})"; do
		{
			echo 'event wide system=test'
			echo "field 'int $name' size=4"
			echo 'lost time=1 cpu=1 count=5'
			seq 16000 | awk '{ print "sample wide time=2 cpu=" $1 % 2, "tid=" $1 }'
		} | record
		converts in.data
		rows >all
		equal "$(grep lost all)" '1 2 lost'
		for cpu in 0 1; do
			same_lines <(seq $((2 - cpu)) 2 16000) \
				<(awk -v cpu=$cpu '$1 == cpu && $3 != "lost" { print $3 }' all)
		done
	done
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

@test "real threads run when a system-wide recording saw them run, and no switch is an added event" {
	for name in by-task switches-only plain; do
		converts --symfs none "$FIXTURES/programs/x86_64-6.1/$name.data"
		does_not_warn switch-generic
		summary_has ".events == $(rows | wc -l) and .added.sched_switch > 0"
		packets | sed -nE 's/^8=([0-9]+) 117\{ 1=([0-9]+) 3=([0-9]+) 4=([0-9]+).*/\1 \2 \3 \4/p' | sort -sn |
			awk '$3 in since { print $2, $3, since[$3], $1; delete since[$3] } $4 == 3 { since[$3] = $1 }' >ours
		gzip -dc "$FIXTURES/programs/x86_64-6.1/$name.running.gz" >seen
		[[ -s seen && -s ours ]]
		equal "$(awk 'NR == FNR { run[NR] = $0; next }
			{ for (i in run) { split(run[i], r)
				if (($1 < 0 || $1 == r[1]) && $2 == r[2] && $3 <= r[3] && r[3] <= $4 && $5 <= r[4] && r[4] <= $6) next }
			  print }' ours seen)" ''
	done
}

@test "preempted, sleeping and gone are apart, and nothing stands for what else ran" {
	record_switches <<-EOF
		comm time=1.0 cpu=1 tid=7 name=app exec
		switch time=2.0 cpu=1 tid=7 preempted
		switch time=3.0 cpu=2 tid=7
		switch time=4.0 cpu=2 tid=7 out
		switch time=5.0 tid=7
		exit time=6.0 tid=7
	EOF
	converts in.data
	has_states <<-EOF
		1 7 running 1
		2 7 runnable
		3 7 running 2
		4 7 sleeping
		5 7 running 0
		6 7 dead
		6.000000001 7 destroyed
	EOF
	summary_has '.added == {"sched_switch": 6}'
}

@test "a recorded switch gives its state, and a thread that is not followed neither runs nor wakes" {
	TICK=switches record <<-EOF
		$(switch_event)
		$(waking_event)
		switch time=1.0 tid=7
		sample sched_waking time=1.5 tid=7 .comm=stranger .pid=50
		$(switch 2.0 app:7 stranger:50 .prev_state=2)
		switch time=2.1 tid=7 out
		sample sched_waking time=3.0 tid=60 .comm=app .pid=7
		switch time=4.0 tid=7
		$(switch 5.0 app:7 stranger:50 .prev_state=256)
		switch time=5.1 tid=7 preempted
	EOF
	converts in.data
	has_states <<-EOF
		1 7 running 0
		2 7 blocked
		4 7 running 0
		5 7 runnable
	EOF
	equal "$(rows | cut -d ' ' -f 4 | xargs)" '327{ 327{ 20{ 327{'
	converts --tid 60 in.data
	equal "$(states)$(payload_counts)" 327:1
}

@test "no slice goes across a loss" {
	TICK=switches record <<-EOF
		switch time=1.0 tid=7
		sample tick time=2.0 tid=7
		lost time=3.0 count=9
		switch time=4.0 tid=8
		switch time=5.0 tid=8 out
	EOF
	converts in.data
	has_states <<-EOF
		1 7 running 0
		2.000000001 unknown 0
		4 8 running 0
		5 8 sleeping
	EOF
}

@test "no slice goes across the gap between two runs" {
	printf '%s\n' "$(switch_event)" "$(switch 1.0 one:1 two:2 .prev_state=1)" 'sample tick time=2.0 tid=2' | record
	mv in.data first
	printf '%s\n' "$(switch_event)" "$(switch 8.0 two:2 one:1)" | record first_id=100
	exits 0 -o "$OUT" first in.data
	has_states <<-EOF
		1 2 running 0
		2.000000001 unknown 0
		8 2 runnable
		8 1 running 0
	EOF
	equal "$(payload_counts)" 327:3
}

@test "a thread never gets two states at one time" {
	record_switches <<-EOF
		switch time=1.0 tid=7
		switch time=1.0 tid=7 out
		switch time=1.0 tid=7
		switch time=2.0 tid=7 out
	EOF
	converts in.data
	has_states <<-EOF
		1 7 sleeping
		1.000000001 7 running 0
		2 7 sleeping
	EOF
}

@test "a thread is not said to sleep while it may run on a CPU that is left out" {
	TICK=switches record <<-EOF
		switch time=1.0 tid=7
		switch time=2.0 tid=7 out
		switch time=3.0 cpu=1 tid=7
		sample tick time=3.5 cpu=1 tid=7
		switch time=4.0 cpu=1 tid=7 out
	EOF
	converts --cpu 0 in.data
	equal "$(states | xargs)" '1 7 running 0 2 unknown 0'
}

# record_lanes COUNT: so many threads at once, none with a CPU.
record_lanes() {
	seq 10 $(($1 + 9)) | awk '{ print "switch time=" $1, "tid=" $1; print "sample tick time=" $1 + 5000, "tid=" $1
		print "switch time=" $1 + 10000, "tid=" $1, "out" }' | TICK='switches without=cpu' record
}

# How many different numbers there are, the lowest and the highest.
spread() {
	sort -nu | sed -n '1p; $p; $=' | xargs
}

@test "lanes are numbered from 1000, or lower so that each has a number that Perfetto loads" {
	record_lanes 24
	converts in.data
	equal "$(rows | cut -d ' ' -f 1 | spread)" '1000 1023 24'
	record_lanes 100
	converts in.data
	does_not_warn switch-generic
	equal "$(rows | cut -d ' ' -f 1 | spread)" '924 1023 100'
	record_lanes 4200
	converts in.data
	warns switch-generic '4200 lanes'
	equal "$(rows | cut -d ' ' -f 1 | spread)" '0 1023 1024'
	equal "$(states | awk '$3 == "running" { print $4 }' | spread)" '0 4095 4096'
}

@test "a thread with switch records on a CPU does not also run on its samples' lane" {
	TICK=switches record <<-EOF
		event cycles type=0 config=0 without=raw,cpu
		switch time=1.0 cpu=1 tid=7
		sample cycles time=2.0 tid=7
		switch time=3.0 cpu=1 tid=7 out
	EOF
	converts --samples in.data
	equal "$(states | xargs)" '1 7 running 1 3 7 sleeping'
}

@test "no sleep and no wait for a CPU goes across a loss, on any CPU" {
	record <<-EOF
		$(switch_event)
		$(waking_event)
		$(switch 1.0 a:1 b:2 .prev_state=1)
		sample sched_waking time=1.5 tid=2 .pid=1
		$(switch 2.0 b:2 a:1 .prev_state=1)
		sample sched_waking time=2.5 tid=1 .pid=2
		sample tick time=3.0 cpu=1 tid=9
		lost time=4.0 cpu=1 count=3
		sample tick time=4.0 cpu=1 tid=9
		$(switch 5.0 a:1 b:2 .prev_state=2)
	EOF
	converts in.data
	has_states <<-EOF
		1 1 sleeping
		1 2 running 0
		2 unknown 0
		2 1 running 0
		5 1 blocked
		5 2 running 0
	EOF
	equal "$(rows | awk '$4 == "20{" { print $2 }')" 1500000000
}

@test "a system call is not drawn from one run into the next, also beside switch records" {
	local run
	for run in 1 5; do
		TICK=switches record first_id="${run}00" <<-EOF
			$(raw_syscall_events)
			switch time=$run.0 tid=7
			sample sys_exit time=$run.1 tid=7
			sample sys_enter time=$run.2 tid=7
			switch time=$run.3 tid=7 out
		EOF
		mv in.data "run$run"
	done
	exits 0 -o "$OUT" run1 run5
	equal "$(rows | cut -d ' ' -f 4 | xargs)" '330{ 327{ 330{ 329{'
	equal "$(states | xargs)" '1 7 running 0 1.3 unknown 0 5 7 running 0 5.3 7 sleeping'
}

@test "an exec in a second thread ends that thread, and leaves no call of it open" {
	record <<-EOF
		$(raw_syscall_events)
		comm tid=7 name=old
		fork time=1.0 pid=7 tid=8 ptid=7
		sample sys_enter time=2.0 pid=7 tid=8 .id=59
		exit time=3.0 tid=7
		comm time=4.0 tid=7 name=new exec
		sample sys_exit time=5.0 tid=7 .id=59
	EOF
	converts in.data
	equal "$(states | xargs)" '1 8 created 4 8 destroyed'
	equal "$(rows | cut -d ' ' -f 4 | xargs)" '327{ 330{'
}

@test "--time clips a stint that began before it" {
	record_switches <<-EOF
		switch time=1.0 tid=7
		switch time=5.0 tid=7 out
	EOF
	converts --time 2, in.data
	equal "$(states | xargs)" '2 7 running 0 5 7 sleeping'
	converts --time 2,3 in.data
	equal "$(states | xargs)" '2 7 running 0'
	printf '%s\n' "$(switch_event)" "$(switch 1.0 a:1 b:2)" "$(switch 5.0 b:2 a:1)" | record
	converts --time 2, in.data
	equal "$(states | xargs)" '2 2 running 0 5 2 runnable 5 1 running 0'
}

@test "a thread runs from its first event, if its switch away bears that out" {
	record <<-EOF
		$(switch_event)
		sample tick time=1.0 tid=8
		sample tick time=2.0 tid=7
		$(switch 3.0 a:7 b:2)
		lost time=4.0 count=1
		sample tick time=4.0 tid=9
	EOF
	converts in.data
	equal "$(states | xargs)" '2 7 running 0 3 unknown 0 3 2 running 0 3.000000001 unknown 0'
}

@test "a loss at the end of several files is flagged as it is in one" {
	ticks 1 2 | record
	mv in.data first
	printf '%s\n' "$(ticks 5 6)" 'lost_samples count=3 cpu=2' | record first_id=100
	exits 0 -o "$OUT" first in.data
	equal "$(rows | grep -c ' lost$')" 1
}

@test "threads start at their FORK and end at their EXIT, or after their last event" {
	record <<-EOF
		comm tid=10 name=make
		sample tick time=1.0 tid=10
		fork time=2.0 tid=20 ptid=10
		comm time=2.5 tid=20 name=cc exec
		fork time=3.0 pid=20 tid=21 ptid=20
		exit time=4.0 tid=20
		exit time=5.0 pid=20 tid=21
		sample tick time=6.0 pid=20 tid=21
		fork time=7.0 tid=20 ptid=10
		comm time=7.5 tid=20 name=ld exec
		sample tick time=8.0 tid=20
		exit time=9.0 tid=20
	EOF
	converts in.data
	has_states <<-EOF
		2 20 created
		3 21 created
		6.000000001 21 destroyed
		6.000000002 20 destroyed
		7 20 created
		9 20 destroyed
	EOF
	packets >all
	holds all '^8=2000000000 2\{ 1\{ 1=20 2=10 3="cc" 7=2000000000 ' '^8=7000000000 2\{ 1\{ 1=20 2=10 3="ld" 7=7000000000 ' \
		'^8=7000000000 .* 11\{ 9=1 .* 23="ld"' '^8=9000000000 .* 11\{ 9=2 '
	converts --time 5.5,8.5 in.data
	equal "$(states | xargs)" '6.000000001 21 destroyed 6.000000002 20 destroyed 7 20 created'
	converts --tid 10 in.data
	equal "$(states | xargs)" '5.000000001 20 destroyed'
}

@test "a thread that task_newtask starts is not started again" {
	converts_fixture x86_64-6.1/power
	states >all
	rows | sed -nE 's/.* 235\{ 1=([0-9]+) .*/\1/p' | sort >announced
	equal "$(wc -l <announced)" 18
	equal "$(awk '$3 == "created" { print $2 }' all | sort | comm -12 - announced)" ''
	holds all " $(head -n 1 announced) destroyed"
}
