#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Every thread that perf could name has its name.

load helpers

# `NAME-TID` of each thread shown, once.
threads() {
	report | sed -nE 's/ \[[0-9]+\] [0-9.]+: .*//p' | sort -u
}

# has_perfs_names NAME: each thread shows a name that perf gave it in a sample, a COMM record or
# a payload. Events are paired by CPU and time, since the thread ids differ in a container.
has_perfs_names() {
	converts_fixture "$1"
	script_of "$1" >script
	sed -nE 's|^(.*) [0-9]+/([1-9][0-9]*) (\[[0-9]+\] [0-9.]+): .*|\3\t\2\t\1|p' script | sort >perfs
	report | sed -nE 's|^(.*)-[0-9]+ (\[[0-9]+\] [0-9.]+): .*|\2\t\1|p' | sort >ours
	{
		cut -f 2,3 perfs
		sed -nE 's|^PERF_RECORD_COMM( exec)?: (.*):[0-9]+/([0-9]+)$|\3\t\2|p' script
		sed -nE 's|.*next_comm=(.*) next_pid=([0-9]+) .*|\2\t\1|p' script
	} | sort -u >known
	join -t $'\t' -o 1.2,2.2 perfs ours | sort -u >shown
	holds shown 'Web Content'
	equal "$(comm -13 known shown)" ''
}

@test "names are perf's, in either byte order" {
	has_perfs_names x86_64-6.1/sched
	has_perfs_names s390x-6.1/sched
}

@test "names are perf's in a real container" {
	has_perfs_names x86_64-6.1/container
}

@test "a child inherits the name that its parent had at the fork, whatever the order in the file" {
	record <<-EOF
		fork time=3.0 cpu=2 tid=12 ptid=11
		comm time=4.0 cpu=0 tid=10 name=renamed
		fork time=2.0 cpu=1 tid=11 ptid=10
		comm time=1.0 cpu=3 tid=10 name=parent
		sample tick time=5.0 tid=10
		sample tick time=6.0 tid=11
		exit time=6.5 tid=12 ptid=11
		sample tick time=7.0 tid=12
	EOF
	converts in.data
	equal "$(threads | xargs)" 'parent-11 parent-12 renamed-10'
}

@test "a name that comes after the samples counts, as with --overwrite" {
	record <<-EOF
		sample tick time=1.0 tid=10
		comm tid=10 name=late id=0
	EOF
	converts in.data
	equal "$(threads)" late-10
}

@test "in a container, names go to the kernel's thread ids" {
	record <<-EOF
		comm tid=2 name=inside
		comm tid=3 name=other
		sample tick time=1.0 tid=2 kernel_tid=5000
		sample tick time=2.0 tid=3 kernel_tid=5001
		sample tick time=3.0 tid=0 kernel_tid=2
		sample tick time=4.0 tid=-1 kernel_tid=5000
		sample tick time=5.0 tid=0 kernel_tid=5001
	EOF
	converts in.data
	equal "$(threads | xargs)" '<...>-2 inside-5000 other-5001'
}

@test "scheduler events name the threads that no record does" {
	record <<-EOF
		$(switch_event)
		sample tick time=1.0 tid=8
		$(switch 2.0 first:8 second:9)
		sample tick time=3.0 tid=9
	EOF
	converts in.data
	equal "$(threads | xargs)" 'first-8 second-9'
}

@test "empty, blank and broken names cost no other thread its name" {
	local tid=10
	for name in '' '   ' '\n' 'two\nlines' '\t' '\x0d' '\xff\xfe'; do
		printf '%s\n' "comm tid=$tid name='$name'" "sample tick time=$tid.0 tid=$tid" \
			"comm tid=$((tid + 1)) name=plain" "sample tick time=$tid.5 tid=$((tid + 1))"
		tid=$((tid + 2))
	done | record
	converts in.data
	equal "$(threads | grep ^plain- | xargs)" "$(seq -f plain-%g 11 2 23 | xargs)"
}

@test "the odd names of a real recording" {
	converts_fixture x86_64-6.1-third/odd-names
	equal "$(events | wc -l)" 228
	threads >shown
	holds shown '^two.+lines-125$' 'lead-127$' '^a"b\\+c-129$' '^fifteen-chars-x-133$' '^after-135$'
	lacks shown '^<\.\.\.>'
}

@test "a thread id that is used again brings a warning" {
	record <<-EOF
		comm time=1.0 tid=10 name=first
		comm time=1.0 tid=5 name=second
		sample tick time=2.0 tid=10
		exit time=3.0 tid=10 ptid=1
		fork time=4.0 tid=10 ptid=5
		sample tick time=5.0 tid=10
	EOF
	converts in.data
	warns thread-id-reused
	converts --format perfetto in.data
	notes thread-id-reused
}

@test "where a rename was overwritten, the scheduler's later name wins" {
	converts "$X86/overwrite.data"
	report >all
	holds all '^sched-messaging-718 '
	lacks all '^perf-exec-718 '
}
