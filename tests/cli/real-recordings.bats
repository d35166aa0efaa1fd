#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# trace-cmd shows what perf showed, event by event.

load helpers

machine_agrees_with_perf() {
	agrees_with_perf "$1/sched"
	agrees_with_perf "$1/pipe"
	agrees_with_perf "$1/callchain"
}

@test "x86_64 with perf 6.1" {
	machine_agrees_with_perf x86_64-6.1
}

@test "x86_64 with perf 5.10 and 7.2" {
	agrees_with_perf x86_64-5.10/sched
	agrees_with_perf x86_64-7.2/sched
	agrees_with_perf x86_64-7.2/pipe
}

@test "arm64" {
	machine_agrees_with_perf arm64-6.12
}

@test "armhf, which has 32 bits" {
	machine_agrees_with_perf armhf-6.1
}

@test "ppc64le, which has 64 KiB pages" {
	machine_agrees_with_perf ppc64le-6.1
}

@test "s390x, which is big-endian" {
	machine_agrees_with_perf s390x-6.1
}

@test "sparse, unrecorded and offline CPUs" {
	agrees_with_perf x86_64-32cpu/sparse-cpus
	trace-cmd report -i out.dat >whole
	holds whole '^cpus=32$'
	agrees_with_perf x86_64-6.1/cpu-subset
	agrees_with_perf x86_64-6.1/cpu-offline
}

@test "samples with every optional part" {
	agrees_with_perf x86_64-6.1/all-fields
}

@test "groups that read their counters give one event a record" {
	agrees_with_perf x86_64-6.1/group-read
	agrees_with_perf x86_64-7.2/inherit-read
}

@test "tracepoints among other samples" {
	agrees_with_perf x86_64-6.1/mixed-callchain
}

@test "--per-thread, also with threads that change CPUs" {
	agrees_with_perf x86_64-6.1/per-thread
	agrees_with_perf x86_64-6.1-reboot/per-thread-migrating
}

@test "--overwrite" {
	agrees_with_perf x86_64-6.1/overwrite
}

@test "kprobes, uprobes, system calls and ftrace:function" {
	agrees_with_perf x86_64-6.1/probes
	agrees_with_perf x86_64-6.1/syscalls
	agrees_with_perf x86_64-6.1/function
}

@test "payloads of several kilobytes" {
	agrees_with_perf x86_64-6.1/large-events
}

@test "an event that was named twice shows each of its samples" {
	agrees_with_perf x86_64-6.1/same-event-twice
}

@test "a container" {
	converts_fixture x86_64-6.1/container
	listing x86_64-6.1/container | same_events
}

@test "-z with records 81, big-endian" {
	agrees_with_perf s390x-6.1/zstd
}

@test "-z with records 83" {
	agrees_with_perf x86_64-7.2/zstd
}

@test "--threads" {
	agrees_with_perf x86_64-6.1/threads
}
