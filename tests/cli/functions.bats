#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# User frames get their functions. The right call paths are those of fixtures/programs/source.

load helpers

PROGRAMS=$FIXTURES/programs
SLEEPER='nap <- flush_log <- update_table <- serve_request <- worker_main'

# converts_program MACHINE/NAME [OPTION...]
converts_program() {
	converts --symfs "$PROGRAMS/${1%/*}/root" "${@:2}" "$PROGRAMS/$1.data"
}

user_rows() {
	report | sed -n 's/.* user_stack: //p'
}

# record_convoy PROGRAM [MMAP_WORD...]: one sample in update_table, at the offset that nm gives.
record_convoy() {
	local offset
	offset=$(nm "$PROGRAMS/x86_64-6.1/root/opt/demo/convoy" | sed -n 's/ t update_table$//p')
	TICK=with=callchain record <<-EOF
		mmap2 tid=7 start=0x401000 length=0x1000 offset=0x1000 name=$1 ${*:2}
		sample tick time=1.0 tid=7 stack=-512,$((0x400000 + 0x$offset + 4))
	EOF
}

@test "a frame keeps its file, offset and address, and its function follows" {
	converts_program x86_64-6.1/fp
	report >shown
	holds shown '^=> /opt/demo/convoy\+0x12f5 \([0-9a-f]+2f5\) in update_table\+0x1d$' \
		'^=> /opt/demo/convoy-fixed\+0x\w+ \(40\w+\) in flush_log\+0x' \
		'^=> /lib/libc.so.6\+0x\w+ \(\w+\)$'
	warns no-names '[0-9]+ in /lib/libc.so.6, which is not here' 'in the symfs'
	warns names-unverified
	summary_has '.files[] | select(.path == "/opt/demo/convoy") |
		.source == "file" and .unnamed_frames == 0 and .frames > 100 and (.verified | not) and
		.build_id == "7ae9dddc29ec3d41891ad14253ae8bc0413bb2cf"'
}

@test "call paths are the source's, with lld, a debug file and on arm64" {
	for name in x86_64-6.1/{fp,lld,stripped} arm64-6.12/fp; do
		converts_program "$name" --stack-rows
		holds <(user_rows) " <- ${SLEEPER#nap <- } <- libc.so.6\+0x"
	done
}

@test "--kernelshark lists inlined functions, with short names and no lines" {
	converts_program x86_64-6.1/fp --kernelshark --source-lines
	holds <(user_rows) '^libc.so.6\+0x\w+ <- flush_log <- write_row <- update_table <- serve'
	lacks messages kernelshark
	converts_program x86_64-6.1/languages --kernelshark
	holds <(user_rows) ' <- store::Cache<>::evict <- store::Cache<>::operator\(\) <- main <- '
}

@test "--kernelshark keeps the innermost frame of a stack that is all in the C library, and counts all frames" {
	converts_program x86_64-6.1/fp --stack-rows
	holds <(user_rows) '^libc.so.6\+0xd3c17 <- libc.so.6\+0x2724a$'
	jq '[.added, (.files[] | .frames, .unnamed_frames)]' summary.json >expected
	converts_program x86_64-6.1/fp --kernelshark
	user_rows >rows
	holds rows '^libc.so.6\+0xd3c17$'
	lacks rows 'libc.so.6\+0x\w+ <- libc'
	same_lines expected <(jq '[.added, (.files[] | .frames, .unnamed_frames)]' summary.json)
}

@test "stacks that KernelShark cannot show bring one line that names --kernelshark" {
	converts_program x86_64-6.1/fp
	equal "$(grep -c -e --kernelshark messages)" 1
	converts_program x86_64-6.1/fp --no-stacks
	lacks messages kernelshark
}

@test "a call that ends its function is named after that function" {
	converts_program x86_64-6.1/fp --stack-rows
	holds <(user_rows) 'leave <- finish <- main'
}

@test "so is a system call that ends its function, but not the place where it returns to" {
	local start size
	read -r start size _ < <(nm -S "$PROGRAMS/x86_64-6.1/root/opt/demo/convoy" | grep ' flush_log$')
	record <<-EOF
		event sys_enter system=raw_syscalls print='"in"' with=callchain
		event sys_exit system=raw_syscalls print='"out"' with=callchain
		mmap2 tid=7 start=0x401000 length=0x1000 offset=0x1000 name=/opt/demo/convoy
		sample sys_enter time=1.0 tid=7 stack=-512,$((0x400000 + 0x$start + 0x$size))
		sample sys_exit time=2.0 tid=7 stack=-512,$((0x400000 + 0x$start + 0x$size))
	EOF
	converts --symfs "$PROGRAMS/x86_64-6.1/root" --stack-rows in.data
	equal "$(user_rows | xargs)" 'flush_log update_table'
}

@test "a label names the code after it, unless local functions were stripped" {
	local program=$PROGRAMS/x86_64-6.1/root/opt/demo/convoy
	TICK=with=callchain record <<-EOF
		mmap2 tid=7 start=0x401000 length=0x1000 offset=0x1000 name=/program
		sample tick time=1.0 tid=7 stack=-512,$((0x401254))
	EOF
	mkdir root
	objcopy --globalize-symbol frame_dummy "$program" root/program || skip 'no x86-64 binutils'
	converts --symfs root --stack-rows in.data
	equal "$(user_rows)" frame_dummy
	strip --discard-all root/program
	converts --symfs root --stack-rows in.data
	equal "$(user_rows)" program+0x1254
}

@test "a library that was unloaded keeps its names, though another took its place" {
	converts_program x86_64-6.1/fp --stack-rows
	user_rows >rows
	holds rows 'alpha_step <- plugin_entry <- run_plugin' 'omega_step <- plugin_entry <- run_plugin'
}

@test "a JIT map gives the same names however an editor saved it" {
	mkdir -p root/tmp
	TICK=with=callchain record <<-EOF
		mmap2 tid=7 start=0x501000 length=0x1000 name=//anon
		sample tick time=1.0 tid=7 stack=-512,$((0x501004)),$((0x501104))
	EOF
	printf '501000 100 first one\n501100 100 last one\n' >root/tmp/perf-7.map
	converts --symfs root --stack-rows in.data
	user_rows >rows
	holds rows 'first one <- last one$'
	mv out.dat plain.dat
	for text in '\xef\xbb\xbf501000 100 first one\r\n501100 100 last one\r\n\x1a' \
		'501000 100 first one \t\n\n501100 100 last one \n' \
		'501000 100 first one\r501100 100 last one\r' \
		'501000 100 first one\n501100 100 last one'; do
		printf %b "$text" >root/tmp/perf-7.map
		converts_to plain.dat --symfs root --stack-rows in.data
	done
}

@test "C++ is demangled, and JIT code is named by its map" {
	converts_program x86_64-6.1/languages --stack-rows
	user_rows >rows
	holds rows '[a-z]+::[A-Za-z]+' "$(cut -d ' ' -f 3- "$PROGRAMS/x86_64-6.1/root/tmp/perf-236.map" | tail -n 1 | sed 's/[][*.()+]/./g')"
	lacks rows _ZN
}

@test "--source-lines adds inlined functions, files and lines" {
	local line
	line=$(grep -n 'void write_row' "$PROGRAMS/source/convoy.c" | cut -d : -f 1)
	converts_program x86_64-6.1/fp --source-lines
	report >shown
	holds shown "^=> /opt/demo/convoy\+0x12f5 \(\w+\) in write_row \(inlined\) at ./convoy.c:$line$" \
		'^=> /opt/demo/convoy\+0x12f5 \(\w+\) in update_table\+0x1d at ./convoy.c:[0-9]+$'
	converts_program x86_64-6.1/fp --source-lines --stack-rows
	holds <(user_rows) " <- write_row at convoy.c:$line <- update_table at convoy.c:"
}

@test "a sample's place gets its function, as a field too" {
	converts_program x86_64-6.1/profile --samples
	holds <(report) 'symbol=/opt/demo/convoy\+0x\w+ period=1000000 addr=0x0 in checksum\+0x\w+$'
	equal "$(trace-cmd report -F 'perf_cpu_clock: function =~ "^checksum"' -i "$OUT" | grep -c perf_cpu_clock)" \
		"$(report | grep -c 'perf_cpu_clock.* in checksum')"
}

@test "a DWARF dump is unwound to the source's callers, and stops where the tables do" {
	converts_program x86_64-6.1/dwarf-profile --samples --stack-rows
	user_rows >rows
	holds rows '^checksum <- serve_request <- worker_main <- libc.so.6\+0x\w+$'
	summary_has '.cut_stacks > 0'
}

@test "--symfs none and auto take no file that is not shown to be the one that ran" {
	cp "$PROGRAMS/x86_64-6.1/root/opt/demo/convoy" program
	record_convoy "$PWD/program"
	for symfs in none auto; do
		converts --symfs $symfs in.data
		equal "$(report | grep -c '^=> .*program+0x\w* (\w*)$')" 1
	done
	warns no-names 'add --symfs FOLDER'
	converts --symfs / in.data
	holds <(report) ' in update_table\+0x4$'
}

@test "a build id that differs rules a file out, also under --symfs" {
	record_convoy /opt/demo/convoy misc=0x4002 device=0x0102030400000014 inode=5
	converts --symfs "$PROGRAMS/x86_64-6.1/root" in.data
	report >text
	holds text convoy
	lacks text ' in '
	summary_has '.files[0].source == "none"'
}

@test "a FIFO or a damaged file at the recorded path costs only its names" {
	mkdir -p root/bin
	mkfifo root/bin/fifo
	head -c 3000 "$PROGRAMS/x86_64-6.1/root/opt/demo/convoy" >root/bin/cut
	for name in fifo cut; do
		record_convoy /bin/$name
		converts --symfs root in.data
		equal "$(report | grep -c "^=> /bin/$name+0x\w* (\w*)$")" 1
	done
}
