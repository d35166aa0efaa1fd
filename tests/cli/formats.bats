#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The odd formats of real kernels convert unasked, and show the right values.

load helpers

FAULTS=$FIXTURES/faults

converts_quietly() {
	converts --strict "$@" && summary_has '.complete and .warnings == []'
}

texts() {
	events | cut -d ' ' -f 5-
}

# The names and values of the generic events' fields in the Perfetto trace of INPUT.
perfetto_fields() {
	OUT=out.pftrace converts "$@" &&
		protoc --decode_raw <out.pftrace | sed -nE 's/^ {10}[1345]: //p' | xargs
}

# declared PRINT_FMT [DECLARATION OFFSET SIZE]...: the line of the event `odd`, with those fields
# in its format. The `field` lines that follow it only lay the payload out.
declared() {
	printf '%s' "event odd system=${SYSTEM:-test} format='name: odd\\nID: 101\\nformat:\\n"
	printf '\\tfield:%s;\\toffset:%s;\\tsize:%s;\\tsigned:0;\\n' \
		'unsigned short common_type' 0 2 'int common_pid' 4 4
	printf '\\n'
	printf '\\tfield:%s;\\toffset:%s;\\tsize:%s;\\tsigned:0;\\n' "${@:2}"
	printf '%s\n' "\\nprint fmt: $1\\n'"
}

# prints PRINT_FMT TEXT: for an event of thread 9 in which a is 6, z is 0 and v is 3 and 4.
prints() {
	record <<-EOF
		event odd system=test print='$1'
		field 'int a' size=4
		field 'int z' size=4
		field '__data_loc u64[] v' size=8
		sample odd time=1.0 tid=9 .a=6 .v=3,4
	EOF
	converts_quietly in.data && texts >shown && holds shown "^$2\$"
}

@test "a user event's string is shown" {
	converts_quietly "$FAULTS/rel-loc.data"
	equal "$(texts)" 'n=7 msg=hello'
	equal "$(perfetto_fields "$FAULTS/rel-loc.data")" 'n 7 msg hello'
}

@test "a synthetic event's string is shown" {
	perfetto_fields "$FAULTS/synthetic.data" >shown
	holds shown '^name /usr/sbin/sh p 101 name /proc/self/exe p 102 '
}

@test "a synthetic event's strings are shown in either byte order, despite a stray precision" {
	for order in '' big; do
		record $order <<-EOF
			$(SYSTEM=synthetic declared '"s=%.*s, c=%.*s", __get_str(s), REC->c' \
				'__data_loc char[] s' 8 8 'char c[8]' 16 8)
			field '__data_loc char[] s'
			field 'int unused' size=4
			field 'char c[8]' count=8
			sample odd time=1.0 .s=far .c=near .unused=0x7f7f7f7f
		EOF
		converts_quietly in.data
		equal "$(texts)" 's=far, c=near'
		equal "$(perfetto_fields in.data)" 's far c near'
	done
}

@test "a synthetic event's stack is a list of functions in Perfetto" {
	printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000100 T inner' \
		'ffffffff81000200 T outer' 'ffffffff81000300 T _etext' >kallsyms
	for order in '' big; do
		record $order <<-EOF
			$(SYSTEM=synthetic declared '"stack=%s", __get_stacktrace(stack)' \
				'__data_loc unsigned long[] stack' 8 8)
			field '__data_loc long[] stack'
			field 'int unused' size=4
			sample odd time=1.0 .stack=0xffffffff81000110,0xffffffff81000220
		EOF
		equal "$(perfetto_fields --kallsyms kallsyms in.data)" 'stack [inner+0x10,outer+0x20]'
	done
}

@test "an array's elements have the size that its declaration gives" {
	for declaration in 'enum radio80211_band b[2]' 'reg16_t b[2]' 'struct charge b[2]' \
		'point64 b[0x2]' 'enum mode8 b[MODES]' 'u32 b[]' '__le32 b[1 + 1]'; do
		record <<-EOF
			$(declared '"%u,%u", REC->b[0], REC->b[1]' "$declaration" 8 8)
			field 'u32 b[2]' size=4 count=2
			sample odd time=1.0 .b=70000,5
		EOF
		equal "$(perfetto_fields in.data)" 'b [70000,5]'
		converts_quietly in.data
		equal "$(texts)" 70000,5
	done
}

@test "a probe's array of strings is printed as the kernel prints it" {
	record <<-EOF
		$(declared '"argv={%s,%s}", __get_str(argv[0]), __get_str(argv[1])' \
			'__data_loc char[][2] argv' 8 8)
		field '__data_loc char[] a'
		field '__data_loc char[] b'
		sample odd time=1.0 .a=ls .b=-l
	EOF
	converts_quietly in.data
	equal "$(texts)" 'argv={ls,-l}'
}

@test "a division in the second branch of a conditional keeps its value" {
	converts_quietly "$FAULTS/devfreq.data"
	equal "$(texts | grep -o 'load=.*' | xargs)" 'load=50 load=0'
	prints '"%d %d", !REC->z ? 7 : 12 / REC->z, REC->a == 0 ? 7 : 20 % REC->a' '7 2'
}

@test "a divisor may be tested against zero in any usual way" {
	prints '"%d %d", REC->z != 0 ? 1 / REC->z : 5, REC->z > 0 ? 1 / REC->z : 8' '5 8'
}

@test "a tab in a format string is printed" {
	prints '"a:\t%d", REC->a' 'a: 6'
	trace-cmd report -i "$OUT" >shown
	holds shown $'a:\t6$'
}

@test "a choice of characters is printed, and shifts no later argument" {
	prints '"[%c%c] %d", REC->a ? \x27S\x27 : \x27-\x27, REC->z ? \x27F\x27 : \x27.\x27, REC->a' \
		'\[S\.\] 6'
}

@test "the thread id is printed under the kernel's own name for it" {
	prints '"pid=%d", REC->ent.pid' pid=9
}

@test "the size of a type or a field is printed" {
	prints '"%d %d", 16 / sizeof(u64), sizeof(REC->a) + sizeof(unsigned int)' '2 8'
}

@test "a dynamic array is printed" {
	prints '"%s", __print_dynamic_array(v, 8)' '(3 4|\{0x3,0x4\})'
}

@test "a value without a table of names is printed in hex" {
	prints '"%s %s", __print_symbolic(REC->a), __print_symbolic(REC->z, { })' '0x6 0x0'
}

@test "flags of something that is no field do not crash the next format" {
	record <<-EOF
		event odd system=test print='"%d%s", REC->a, __print_flags(outside & 3, "", { 1, "A" })'
		field 'int a' size=4
		event next system=test print='"%d", REC->absent'
		sample odd time=1.0 .a=6
		sample next time=2.0
	EOF
	converts_quietly in.data
	equal "$(texts | sed 1q)" 6
}

@test "a print format that viewers give up on is passed on, and they show the fields" {
	prints '' '.*a=6 z=0 .*'
	prints '"%d", swap(((struct lanes *)__get_dynamic_array(v))->lane[1].width)' '.*a=6 z=0 .*'
}

# A recording without formats, and in copy/ the one that it needs.
record_with_copy() {
	ticks 1 2 | record
	mkdir -p copy/events/test/tick
	sed -n '/name: tick$/,/^print fmt/p' in.data | sed '1s/.*name: /name: /' >format
	ticks 1 2 | record killed
}

@test "a copy of tracefs is read after an editor or a terminal has touched it" {
	record_with_copy
	for change in 's/$/\r/' 's/$/ \t/' 's/$/ \r/' '1s/^/\xef\xbb\xbf/' '1s/^/\n/' 's/\t/    /g'; do
		sed "$change" format >copy/events/test/tick/format
		converts --formats-from copy in.data
		equal "$(tick_numbers)" '1 2'
	done
	head -c -1 format >copy/events/test/tick/format
	converts --formats-from copy in.data
	equal "$(tick_numbers)" '1 2'
}

@test "a copy of tracefs that is not plain text is not said to be of another boot" {
	record_with_copy
	iconv -t UTF-16 format >copy/events/test/tick/format
	refuses no-formats --formats-from copy in.data
	says 'plain text'
}
