#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# JIT code is named by jit-PID.dump and by perf-PID.map.

load helpers
load ../tools/jitdump

teardown() {
	[[ ! ${own_map:-} ]] || rm -f "$own_map"
}

# Recordings of process 7

# at TIME ADDRESS [PID]
at() {
	echo "sample tick time=$1.5 tid=${3:-7} stack=-512,$((CODE + $2))"
}

# memory TIME [PID]
memory() {
	echo "mmap2 time=$1.1 tid=${2:-7} start=$CODE length=0x1000 name=//anon"
}

# record_runtime <SCRIPT: it has no jitdump if $DUMP is empty.
record_runtime() {
	mkdir -p root/tmp
	{
		echo "clock id=${CLOCK:-1}"
		[[ ! ${DUMP-set} ]] ||
			echo "mmap2 time=0.1 tid=7 start=0x9000 length=0x1000 name=${DUMP:-/jit-7.dump}"
		memory 0
		cat
	} | TICK=with=callchain record
}

# names [OPTION...]: each sample's row, with - for no name.
names() {
	converts --symfs root --stack-rows "$@" in.data &&
		report | sed -n 's/.* user_stack: //p' | sed 's/^anon+0x.*/-/' | paste -sd ,
}

@test "a jitdump names code by time, and follows it when it moves, in either byte order" {
	{ at 1 4 && at 2 4 && at 3 4 && at 3 16 && at 4 0x104 && at 5 0x104; } | record_runtime
	for big in 0 1; do
		export BIG=$big
		{
			header
			code_load 2 0 1 early
			echo unknown | jit_record 99 2
			code_load 3 0 2 _ZN3app4lateEv
			code_move 5 0 0x100 2
		} >root/jit-7.dump
		equal "$(names)" -,early,app::late,-,-,app::late
	done
}

@test "a frame of a jitdump starts as any in anonymous memory, which mprotect does not disturb" {
	{ memory 2 && at 3 0x24; } | record_runtime
	{ header && code_load 1 0x20 1 'JS:*fibo a.js'; } >root/jit-7.dump
	converts --symfs root in.data
	holds <(report) '^=> //anon\+0x24 \(500024\) in JS:\*fibo a.js\+0x4$'
	summary_has '[.files[] | [.path, .source, .source_path]] ==
		[["//anon", "jitdump", "root/jit-7.dump"]]'
	converts --symfs none in.data
	holds <(report) '^=> //anon\+0x24 \(500024\)$'
}

@test "a child has the loads from before its fork, until it execs" {
	record_runtime <<-EOF
		fork time=2.0 tid=8 ptid=7
		$(at 4 0 7 && at 5 0 8)
		comm time=6.0 tid=8 name=other exec
		$(memory 6 8 && at 7 0 8)
	EOF
	{ header && code_load 1 0 1 shared && code_load 3 0 2 parents; } >root/jit-7.dump
	equal "$(names)" parents,shared,-
}

@test "a runtime in a container knows itself by another id" {
	at 2 0 | DUMP=/tmp/jit-1.dump record_runtime
	{ header && code_load 1 0 1 inside; } >root/tmp/jit-1.dump
	equal "$(names)" inside
}

@test "--source-lines gives a jitdump's lines, also V8's, and none from a garbled table" {
	{ at 2 0 && at 3 4 && at 4 9 && at 5 15 && at 6 0x24; } | record_runtime
	for shift in 0 0x40; do
		{
			header $((shift ? 0xdeadbeef : 0))
			code_lines 0 $((shift + 2)) 10 /src/a.js $((shift + 8)) 11 '\xff' \
				$((shift + 12)) 5 b.js
			code_load 1 0 1 f
			code_lines 0x20 $((shift)) 1 c.js 0x7000 2 c.js
			code_load 1 0x20 2 g
		} >root/jit-7.dump
		equal "$(names --source-lines)" 'f,f at a.js:10,f at a.js:11,f at b.js:5,g'
	done
	equal "$(names)" f,f,f,f,g
}

@test "a script's name that node 20 has garbled comes from the function's" {
	{ at 2 0 && at 3 9 && at 4 0x20; } | record_runtime
	{
		header 0xdeadbeef
		code_lines 0 0x40 1 'P\xfd\0\0\0\0\0\0ABCDEFGHs/a.js' 0x48 2 'P\xfd\0\0\0\0\0\0ABCDEFGHs/a.js'
		code_load 1 0 1 'f /srv/many/scripts/a.js:1:9'
		code_lines 0x20 0x40 7 'P\xfd\0\0\0\0\0\0ABCDEFGHs/z.js'
		code_load 1 0x20 2 'g /srv/many/scripts/a.js:5:9'
	} >root/jit-7.dump
	equal "$(names --source-lines | sed 's| /srv[^ ,]*||g')" 'f at a.js:1,f at a.js:2,g'
}

@test "a cut last record costs only itself, but no name holds beyond damage" {
	{ at 1 0 && at 3 0; } | record_runtime
	{ header && code_load 1 0 1 first && code_load 2 0x20 2 second; } >whole
	{ cat whole && code_load 2 0x40 3 cut; } | head -c -3 >root/jit-7.dump
	equal "$(names)" first,first
	{ cat whole && numbers 8 0 0 && code_load 3 0 3 hidden; } >root/jit-7.dump
	equal "$(names)" first,-
}

@test "without the jitdump's clock, only an address that had one name gets it" {
	{ header && code_load 1 0 1 early && code_load 2 0 2 late && code_load 9 16 3 alone; } >dump
	{ at 1 0 && at 3 16; } | CLOCK=7 record_runtime
	cp dump root/jit-7.dump
	equal "$(names)" -,alone
	warns jit-ambiguous 'perf record -k mono'
	{ at 1 0 && at 3 16; } | record_runtime
	{ header 0 1 && tail -c +41 dump; } >root/jit-7.dump
	equal "$(names)" -,alone
}

@test "in a JIT map, an address that lines of different names cover has none" {
	for address in 0 0x10 0x1f 0x20 0x30 0x44 0x80 0x94 0xa4; do
		at $((++second)) "$address"
	done | DUMP='' record_runtime
	printf '%s\n' '500010 10 inner' '500000 40 outer' '500030 20 outer' \
		'500080 30 again' '500090 10 between' '500080 40 again' >root/tmp/perf-7.map
	equal "$(names)" outer,-,-,outer,outer,outer,again,-,again
	warns jit-ambiguous 'root/tmp/perf-7.map' jitdump
}

@test "a child has its parent's JIT map for the memory that it inherited, after its own" {
	DUMP='' record_runtime <<-EOF
		fork time=1.0 tid=8 ptid=7
		mmap2 time=1.5 tid=8 start=0x600000 length=0x1000 name=//anon
		fork time=2.0 tid=9 ptid=8
		$(at 3 0 9 && at 4 0x10 9 && at 5 0x100000 8)
	EOF
	printf '%s\n' '500000 20 grandparents' '600000 20 later' >root/tmp/perf-7.map
	echo '500010 10 parents' >root/tmp/perf-8.map
	equal "$(names)" grandparents,parents,-
	does_not_warn no-jit-map
}

@test "the warning gives the path that was tried" {
	at 1 0 | DUMP='' record_runtime
	equal "$(names)" -
	warns no-jit-map ' root/tmp/perf-7.map;'
	at 1 0 | record_runtime
	equal "$(names)" -
	warns no-jit-map ' root/jit-7.dump;'
}

# A recording of this machine that ends now. No real process has its id.
record_here() {
	pid=$((4194304 + $$))
	own_map=/tmp/perf-$pid.map
	TICK=with=callchain record "host=$(uname -n)" "release=$(uname -r)" <<-EOF
		clock wall=$(date +%s%N) time=900000010.0
		mmap2 time=900000000.0 tid=$pid start=0x9000 length=0x1000 name=$PWD/jit-$pid.dump
		$(memory 900000000 "$pid" && at 900000009 0 "$pid")
	EOF
}

@test "a JIT map in /tmp must be neither stale nor a link, and a half-written line is none" {
	record_here
	printf '500000 10 compiled\n500000 10 recomp' >"$own_map"
	touch -d '5 seconds ago' "$own_map"
	equal "$(names --symfs auto)" compiled
	summary_has '.warnings == [] and .files[0].verified'
	touch -d '5 seconds' "$own_map"
	equal "$(names --symfs auto)" compiled
	warns names-unverified
	touch -d '1 minute ago' "$own_map"
	equal "$(names --symfs auto)" -
	warns no-jit-map "$own_map is another user's, or older"
	echo '500000 10 linked' >target
	ln -sf "$PWD/target" "$own_map"
	equal "$(names --symfs auto)" -
}

@test "another user's JIT map or jitdump is not taken" {
	record_here
	echo '500000 10 mapped' >"$own_map"
	{ header && code_load 900000001 0 1 dumped; } >"jit-$pid.dump"
	equal "$(names --symfs auto)" dumped
	chown 54321 "jit-$pid.dump" || skip 'only root can give a file away'
	equal "$(names --symfs auto)" mapped
	chown 54321 "$own_map"
	equal "$(names --symfs auto)" -
	equal "$(names --symfs /)" dumped
}
