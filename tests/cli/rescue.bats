#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Cut and killed recordings, borrowed formats, and empty traces.

load helpers

KILLED=$X86/killed.data.zst

# survives_cuts FIXTURE COUNT [OPTION...]: cuts it at COUNT seeded offsets, and around the end of
# one sample. A cut file holds no sample beyond the whole ones, so a subset of perf's listing that
# has as many events has each of them.
survives_cuts() {
	local input=$FIXTURES/$1.data seed=${CUT_SEED:-1} cuts size middle cut whole
	size=$(stat -c %s "$input")
	sample_ends <"$input" >ends
	listing "$1" | without_threads >all
	equal "$(wc -l <ends)" "$(wc -l <all)"
	middle=$(sed -n 100p ends)
	cuts=($((middle - 1)) "$middle")
	while ((${#cuts[@]} < $2)); do
		seed=$(((seed * 1103515245 + 12345) % 2 ** 31))
		cuts+=($((seed / 256 % size)))
	done
	for cut in "${cuts[@]}"; do
		whole=$(awk -v cut="$cut" '$1 <= cut { count++ } END { print count + 0 }' ends)
		echo "cut at $cut, with $whole samples whole"
		head -c "$cut" "$input" >in.data
		if ((whole == 0)); then
			exits 1 --force --salvage "${@:3}" in.data out.dat
			continue
		fi
		exits 0 --force --salvage "${@:3}" in.data out.dat
		events | without_threads >saved
		equal "$(comm -13 all saved | sed 3q)" ''
		equal "$(wc -l <saved)" "$whole"
		# A pipe that is cut between two records cannot be told from a whole one.
		if [[ $1 != */pipe ]] || ! grep -qx "$cut" ends; then
			exits 1 --force "${@:3}" in.data out.dat
			says 'byte [0-9]+' "\b$whole events" --salvage
		fi
	done
}

@test "a file that is cut anywhere is refused, and --salvage saves each whole event" {
	survives_cuts x86_64-6.1/basic 30 --formats-from "$BASIC"
}

@test "so is a pipe" {
	survives_cuts armhf-6.1/pipe 30
}

@test "so is -z, in whole blocks" {
	survives_cuts s390x-6.1/zstd 10 --formats-from "$FIXTURES/s390x-6.1/zstd.data"
}

@test "a cut file names each flag that it needs, and they work" {
	head -c "$(sample_ends <"$BASIC" | sed -n 50p)" "$BASIC" >in.data
	refuses truncated in.data
	says '\b50 events' '--salvage --formats-from'
	refuses '.*' --salvage in.data
	refuses truncated --formats-from "$BASIC" in.data
	converts --salvage --formats-from "$BASIC" in.data
	warns salvaged
	summary_has '.events == 50 and .complete == false'
}

@test "a cut pipe needs --salvage alone" {
	ticks 1 5 | record pipe
	truncate -s -1 in.data
	refuses truncated - < <(cat in.data)
	lacks messages --formats-from
	exits 3 --salvage --strict - out.dat < <(cat in.data)
	equal "$(tick_numbers)" '1 2 3 4'
}

@test "--salvage stops at the damage, and invents nothing from what follows" {
	printf '%s\n' "$(ticks 1 3)" 'record type=9 size=4' "$(ticks 4 6)" | record
	converts --salvage in.data
	equal "$(tick_numbers)" '1 2 3'
	warns salvaged 'byte [0-9]+'
}

@test "--salvage saves what a cut wrapper holds" {
	ticks 1 2000 noise=200 | record pipe
	for wrap in gzip zstd; do
		$wrap <in.data >wrapped
		truncate -s 300000 wrapped
		refuses truncated wrapped
		converts --salvage wrapped
		summary_has '.events > 800 and .events < 2000'
		equal "$(tick_numbers)" "$(seq "$(jq .events summary.json)" | xargs)"
	done
}

@test "--salvage keeps the other files of a --threads folder whole" {
	cp -r --no-preserve=mode "$X86/threads.data" in.data
	printf '\x09\x00\x00\x00\x00\x00\x60\x00cut' >>in.data/data.1
	refuses truncated in.data
	says 'data\.1 .*byte 5408'
	converts --salvage in.data
	listing x86_64-6.1/threads | same_events
}

@test "a --threads folder that lacks a file is damaged" {
	cp -r --no-preserve=mode "$X86/threads.data" in.data
	rm in.data/data.1
	refuses damaged in.data
	says 'data\.1 is missing' --salvage
}

@test "an --overwrite pipe that is cut before its attrs has nothing to save" {
	head -c 10000 "$FIXTURES/x86_64-6.1-reboot/pipe-overwrite.data" >in.data
	refuses truncated --salvage in.data
	says 'byte [0-9]+'
}

@test "--salvage changes nothing in a sound recording" {
	exits 0 "$BASIC" plain.dat
	converts_to plain.dat --salvage --strict "$BASIC"
	summary_has '.warnings == []'
}

@test "a killed perf's recording is refused, with its count and the remedy" {
	refuses no-formats "$KILLED"
	says killed '7259 events' --formats-from
	lacks messages --salvage
}

@test "--formats-from another recording of that boot converts it, with names" {
	converts --formats-from "$BASIC" "$KILLED"
	warns formats-borrowed 'borrowed from .*basic.data'
	summary_has '.complete == false'
	report >shown
	equal "$(grep -cE ': sched_(switch: prev_comm|wakeup: comm)=' shown)" 7259
	lacks shown '^<\.\.\.>'
}

# tracefs_from RECORDING NAME...: lays its formats of those scheduler events out as tracefs does.
tracefs_from() {
	for name in "${@:2}"; do
		mkdir -p "tracefs/events/sched/$name"
		sed -n "/name: $name\$/,/^print fmt/p" "$1" | sed '1s/.*name: /name: /' \
			>"tracefs/events/sched/$name/format"
	done
	touch tracefs/events/{enable,sched/enable}
}

@test "--formats-from a copy of tracefs gives the same events" {
	converts --formats-from "$BASIC" "$KILLED"
	report >expected
	tracefs_from "$BASIC" sched_switch sched_wakeup
	converts --formats-from tracefs "$KILLED"
	shows <expected
}

@test "formats that lack an event, or are another kernel's, are refused" {
	refuses wrong-formats --formats-from "$FIXTURES/x86_64-7.2/sched.data" "$KILLED"
	refuses wrong-formats --formats-from "$FIXTURES/s390x-6.1/sched.data" "$KILLED"
	tracefs_from "$BASIC" sched_switch
	refuses wrong-formats --salvage --formats-from tracefs "$KILLED"
}

# kernel_map LENGTH [ADDRESS]
kernel_map() {
	echo "mmap kernel pid=-1 name=[kernel.kallsyms]_text length=$1" {start,offset}="${2:-0x81000000}"
}

@test "any part of --switch-output lends to any other, though perf measures the kernel anew" {
	local first later
	first=$(kernel_map 0xe01d32) later=$(kernel_map 0x3430000)
	for pair in "$first|$later" "$later|$first"; do
		record option=--switch-output <<<"${pair%|*}"
		mv in.data lender.data
		printf '%s\n' "${pair#*|}" "$(ticks 1 3)" | record killed
		converts --formats-from lender.data in.data
		equal "$(tick_numbers)" '1 2 3'
	done
	for other in "$(kernel_map 0x3500000 0x92000000)" "$(kernel_map 0x3500010)"; do
		printf '%s\n' "$other" "$(ticks 1 3)" | record killed
		refuses wrong-formats --formats-from lender.data in.data
	done
}

@test "a killed part of a real run takes the formats of the first, or of another run" {
	local folder=$FIXTURES/programs/x86_64-6.1-rotated parts
	parts=("$folder"/rotated.data/*)
	converts "${parts[1]}"
	events >expected
	head -c "$(sample_ends <"${parts[1]}" | tail -n 1)" "${parts[1]}" >in.data
	poke in.data 48 '\0\0\0\0\0\0\0\0'
	for lender in "${parts[0]}" "$folder/two-runs.data/a.data"; do
		converts --formats-from "$lender" in.data
		same_lines expected <(events)
	done
}

@test "formats with the right ids and the wrong sizes are refused" {
	tracefs_from "$BASIC" sched_switch sched_wakeup
	sed -i 's/^ID: 319/ID: 321/; t; s/^ID: 321/ID: 319/' tracefs/events/sched/*/format
	refuses wrong-formats --formats-from tracefs "$KILLED"
}

@test "every payload is checked against a borrowed format, not only the first" {
	record </dev/null
	mv in.data lender.data
	printf '%s\n' "$(ticks 1 500)" 'sample tick time=501.0 noise=64' | record killed
	refuses wrong-formats --formats-from lender.data in.data
}

@test "--formats-from forgives a cut last record, and no other damage" {
	record </dev/null
	mv in.data lender.data
	ticks 1 3 | record killed
	truncate -s -5 in.data
	converts --formats-from lender.data in.data
	equal "$(tick_numbers)" '1 2'
	printf '%s\n' "$(ticks 1 2)" 'record type=9 size=0' "$(ticks 3 3)" | record killed
	refuses damaged --formats-from lender.data in.data
	says --salvage
}

@test "a recording's own formats win over --formats-from" {
	exits 0 "$BASIC" plain.dat
	converts_to plain.dat --strict --formats-from "$FIXTURES/x86_64-7.2/sched.data" "$BASIC"
	does_not_warn formats-borrowed
}

@test "a source without formats is refused by name" {
	mkdir empty
	for source in empty "$KILLED"; do
		refuses '.*' --formats-from "$source" "$KILLED"
		says "$source"
	done
}

@test "--allow-empty gives a valid trace without events" {
	for options in --file-version={6,7} --compression=zstd; do
		converts --allow-empty --strict "$options" "$X86/no-samples.data"
		equal "$(trace-cmd report -i out.dat | grep -v 'is empty')" cpus=4
	done
	summary_has '.events == 0 and .first_time == null'
}

@test "--allow-empty does not hide damage or missing times" {
	ticks 1 3 | TICK=without=time record
	refuses no-payloads --allow-empty in.data
	head -c 2000 "$BASIC" >in.data
	refuses truncated --allow-empty in.data
}

# The id is what `perf buildid-list` prints for the file that this one was made from.
@test "a build-id entry of size 0 is no damage, and still names the kernel" {
	local folder='.debug/[kernel.kallsyms]/06f8bde30046985060c60820f7a11515a33afb06'
	mkdir -p "$folder"
	gzip -dc "$X86/kallsyms.gz" >"$folder/kallsyms"
	converts --strict "$FIXTURES/faults/empty-build-id.data"
	summary_has '.events == 213 and .symbols.source == "build-id-cache"'
}

@test "a killed recording of only cycles is told the flags that work" {
	"$TOOLS/build-recording" >in.data <<-EOF
		machine killed
		event cycles type=0 config=0 without=raw
		sample cycles time=1.0
	EOF
	refuses no-formats in.data
	says --salvage
	lacks messages --formats-from
	converts --salvage in.data
}
