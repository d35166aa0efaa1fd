#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each viewer's command that the docs recommend reads the trace of each fixture.

load helpers

# The arguments of each `trace-cmd report` in the docs, one a line.
recommended_reports() {
	cat "$ROOT/README.md" "$ROOT"/docs/*.md "$ROOT"/man/* | sed 's/\\-/-/g' |
		grep -oE 'trace-cmd report( --?[a-zA-Z]+)*' | sed 's/trace-cmd //; s/ -i$//' | sort -u
}

# viewers_read_all [OPTION...]
viewers_read_all() {
	local input arguments converted=0
	recommended_reports >reports
	holds reports '^report --profile$'
	echo report >>reports
	for input in "$FIXTURES"/*/*.data* "$FIXTURES"/programs/*/*.data; do
		local inputs=("$input") symfs=${input%/*}/root
		[[ ! -d $input || -e $input/data ]] || inputs=("$input"/*)
		[[ -d $symfs ]] || symfs=none
		"$PROGRAM" -qf --symfs "$symfs" "$@" -o "$OUT" "${inputs[@]}" 2>messages || continue
		echo "$input"
		((++converted))
		while read -ra arguments; do
			trace-cmd "${arguments[@]}" -i "$OUT" >shown
			[[ -s shown ]]
		done <reports
		kernelshark_entries >shown
		[[ -s shown ]]
	done
	((converted > 60))
}

@test "the viewers read each fixture's plain trace" {
	viewers_read_all
}

@test "the viewers read each fixture's trace with samples, and its stacks as rows" {
	viewers_read_all --samples --stack-rows
}

@test "trace-cmd's profile reads rows whose thread is not known" {
	record <<-EOF
		event cycles type=0 config=0 without=raw
		sample cycles time=1.0 tid=-1
	EOF
	converts --samples in.data
	holds <(trace-cmd report --profile -i "$OUT") 'task: <unknown>-5000000'
}

@test "a version 6 trace names its clock in the option too, or trace-cmd may print bare times" {
	converts --file-version 6 "$BASIC"
	equal "$(grep -aoF '[perf]' "$OUT" | wc -l)" 2
}
