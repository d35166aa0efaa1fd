#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Text from a recording stays text, and no format that crashes a reader is passed on.

load helpers

# An escape sequence, a bell, a quote, a backslash, C1's CSI in both its forms, and bad UTF-8.
NASTY='\x1b[2J\x07"\\\xc2\x9b\x9b\xff'

has_no_controls() {
	lacks "$1" $'[\x01-\x09\x0b-\x1f\x7f\x9b]'
}

is_harmless() {
	has_no_controls "$1" && iconv -f UTF-8 -t UTF-8 "$1" >/dev/null
}

messages_and_summary_are_harmless() {
	is_harmless messages && is_harmless summary.json && summary_has '.schema == 1' &&
		equal "$(grep -av '^perf-data-to-tracedat: ' messages)" ''
}

@test "file names cannot drive a terminal, forge a message or break the JSON" {
	printf -v name %b "$NASTY\\nforged"
	refuses input-unreadable "$name"
	messages_and_summary_are_harmless
	cp "$BASIC" "$name"
	OUT=$name.out converts "$name"
	messages_and_summary_are_harmless
	exits 2 "--$name"
	is_harmless messages
}

@test "host and kernel names come back from the JSON as they were, if they are UTF-8" {
	ticks 1 1 | record "host='a\"b\\\\c\\n\\x1bgröße' release='$NASTY' perf='$NASTY'"
	converts in.data
	messages_and_summary_are_harmless
	summary_has '.recording.host == "a\"b\\c\n\u001bgröße"'
	report_with_plugins --uname >about
	has_no_controls about
}

@test "event names cannot drive a terminal" {
	record <<-EOF
		event '$NASTY' system='$NASTY\nforged' frequency
		sample '$NASTY' time=1.0
		sample tick time=2.0
	EOF
	converts --salvage in.data
	warns thinned
	messages_and_summary_are_harmless
	report >shown 2>&1
	has_no_controls shown
	refuses no-such-event --salvage --event absent in.data
	messages_and_summary_are_harmless
}

@test "a task name cannot forge a line of the table of names, or drive a terminal" {
	record <<-EOF
		comm tid=10 name='a\n12 forged'
		comm tid=11 name='$NASTY'
		comm tid=13 name=größe
		$(for tid in 10 11 12 13; do echo "sample tick time=$tid.0 tid=$tid"; done)
	EOF
	converts in.data
	report >shown
	holds shown '^a.+12 forged-10 ' '^<\.\.\.>-12 ' '^größe-13 '
	has_no_controls shown
}

@test "a mapped file's name cannot forge a frame, nor a BPF program's a symbol" {
	TICK=with=callchain record <<-EOF
		mmap2 tid=8 start=0x1000 length=0x1000 name='/bin/$NASTY\n=> forged'
		ksymbol start=0xffffffffc0000000 length=0x100 name='bpf$NASTY\nffffffffc0000010 t forged'
		sample tick time=1.0 tid=8 stack=-128,0xffffffffc0000020,-512,0x1010
	EOF
	converts in.data
	report_with_plugins >shown
	holds shown '^=> bpf' '^=> /bin/'
	lacks shown '^=> forged'
	has_no_controls shown
}

@test "names from a program, a JIT map and a path stay text" {
	printf -v folder %b "root/$NASTY\\n=> forged"
	mkdir -p "$folder" root/tmp
	# The names keep their lengths, so the program stays whole.
	LC_ALL=C sed 's/update_table/E\x1b[2J\x07\x9b\xff\n=> /g; s/convoy\.c/S\x1b\xc2\x9b\n=> /g' \
		"$FIXTURES/programs/x86_64-6.1/root/opt/demo/convoy" >"$folder/program"
	printf '501000 100 J%b\r=> forged\n' "$NASTY" >root/tmp/perf-8.map
	TICK=with=callchain record <<-EOF
		event clock type=1 config=0 without=raw
		mmap2 tid=8 start=0x401000 length=0x1000 offset=0x1000 name='/$NASTY\n=> forged/program'
		mmap2 tid=8 start=0x501000 length=0x1000 name=//anon
		mmap2 tid=8 start=0x601000 length=0x1000 name='/absent$NASTY\nforged'
		sample tick time=1.0 tid=8 stack=-512,0x4012dc,0x501010,0x601010
		sample clock time=2.0 tid=8 ip=0x4012dc misc=2
	EOF
	for form in --source-lines --stack-rows; do
		converts --force --samples --symfs root "$form" in.data
		holds messages '1 in /absent'
		messages_and_summary_are_harmless
		report_with_plugins >shown
		has_no_controls shown
		holds shown 'E\\x1b\[2J\\x07\\x9b\\xff\\x0a' 'J\\x1b\[2J.*\\xff\\x0d'
		equal "$(grep -c '^=> ' shown)" "$([ "$form" = --stack-rows ] && echo 0 || echo 3)"
	done
}

@test "a line of a bad symbol file is quoted harmlessly" {
	printf '%b\n' "$NASTY" >kallsyms
	refuses bad-symbols --kallsyms kallsyms "$BASIC"
	messages_and_summary_are_harmless
}

# is_not_passed_on <LINES: they declare the event `bad`, with the id 101.
is_not_passed_on() {
	printf '%s\n' "$(cat)" 'sample bad time=1.0' 'sample tick time=2.0 tid=7 .n=2' | record
	refuses unsafe-format in.data
	says --salvage
	converts --salvage in.data
	warns format-replaced
	equal "$(report_with_plugins | only_events | cut -d ' ' -f 1-4 | xargs)" \
		'0 [000] 1.000000000: bad: 7 [000] 2.000000000: tick:'
	equal "$(kernelshark_entries | wc -l)" 2
}

with_print_format() {
	echo "event bad system=test print='\"%d\", $1'"
	echo "field 'int x' size=4 ${2:-}"
}

@test "a format that is cut after [ is not passed on" {
	is_not_passed_on <<<"event bad system=test format='name: bad\nID: 101\nformat:\n\tfield:char x['"
	with_print_format 'REC->x[' | is_not_passed_on
}

@test "nor one that is cut after sizeof(" {
	with_print_format 'sizeof(' | is_not_passed_on
}

@test "nor very deep parentheses" {
	with_print_format "$(printf '(%.0s' {1..20000})1$(printf ')%.0s' {1..20000})" | is_not_passed_on
}

@test "nor a field at an offset of 4e9" {
	with_print_format 'REC->x' offset=4000000000 | is_not_passed_on
}

@test "nor a division by a field that is zero" {
	with_print_format '10 / REC->x' | is_not_passed_on
	with_print_format '10 % REC->x' | is_not_passed_on
}

@test "a division by a constant is no reason to refuse" {
	printf '%s\n' "$(with_print_format 'REC->x / 4')" 'sample bad time=1.0 .x=12' | record
	converts in.data
	shows <<<'<idle>-0 [000] 1.000000000: bad: 3'
}

@test "a sched_switch without next_comm does not reach KernelShark" {
	printf '%s\n' "$(switch_event | grep -v next_comm)" 'sample sched_switch time=1.0' | record
	refuses unsafe-format in.data
	converts --salvage in.data
	equal "$(kernelshark_entries | wc -l)" 1
}

@test "an unsafe format that no event needs is left out" {
	record <<-EOF
		event unused system=test print='"%d", 1 / 0'
		sample tick time=1.0 .n=7
	EOF
	converts --strict in.data
	equal "$(tick_numbers)" 7
	lacks "$OUT" unused
}
