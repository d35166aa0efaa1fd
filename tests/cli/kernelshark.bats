#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# KernelShark's own library loads what we write.

load helpers

# Its plugins word the text in their own way, so that is left out.
loads_as_perf_lists() {
	converts_fixture "$@"
	kernelshark_entries >entries
	same_lines <(listing "$1" | cut -d ' ' -f 2-4 | sort) \
		<(sed -E 's|: [a-z]+/|: |' entries | only_events | cut -d ' ' -f 2-4 | sort)
}

@test "every event of every architecture loads" {
	for machine in x86_64-7.2 arm64-6.12 armhf-6.1 ppc64le-6.1 s390x-6.1; do
		loads_as_perf_lists $machine/sched
		holds entries '^Web Content-[0-9]+ '
		lacks entries '^<\.\.\.>'
	done
}

@test "version 6 and zstd load" {
	loads_as_perf_lists x86_64-6.1/basic --file-version 6
	loads_as_perf_lists x86_64-6.1/basic --compression zstd
}

@test "high CPUs and large pages load" {
	loads_as_perf_lists x86_64-32cpu/sparse-cpus
	loads_as_perf_lists x86_64-6.1/large-events
}

@test "a CPU beyond the recorded count loads" {
	record no_cpu_count <<<'sample tick time=1.0 cpu=300 .n=1'
	converts in.data
	equal "$(kernelshark_entries)" '<idle>-0 [300] 1.000000000: test/tick: n=1'
}

@test "loss shows as missed events" {
	record <<-EOF
		sample tick time=1.0
		lost time=1.5 count=42
		sample tick time=2.0
	EOF
	converts in.data
	kernelshark_entries >entries
	holds entries ' 1.999999990: missed_events: missed_events=42$'
}

# The CPU plot draws the thread of the latest entry, and for a switch the next thread.
@test "stacks leave the CPU plot as it is without them" {
	plot() {
		kernelshark_entries | sed -nE 's/^.* (\[[0-9]+\] [0-9.]+): sched.sched_switch: .*(next_pid=|==> .*:)([0-9]+) .*/\1 \3/p
			s/^.*-([0-9]+) (\[[0-9]+\]) ([0-9.]+): .*/\2 \3 \1/p' |
			awk '{ last[$1 " " $2] = $3 } END { for (at in last) print at, last[at] }' | sort
	}
	converts --no-stacks "$X86/callchain.data"
	plot >without
	converts "$X86/callchain.data"
	summary_has '.added.kernel_stack == 213'
	same_lines without <(plot)
	converts --stack-rows "$X86/callchain.data"
	same_lines without <(plot)
}
