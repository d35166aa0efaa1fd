#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --help and the manual say all that the source does.

load common

# Fails unless there are words on standard input, and each is a whole word of the manual.
manual_has_words() {
	sort -u >wanted
	[ -s wanted ]
	manual | tr -cs 'A-Za-z0-9_-' '\n' | sort -u >present
	comm -23 wanted present | sed 's/^/not in the manual: /' | tee absent
	[ ! -s absent ]
}

@test "--help lists the options of the table, and no others" {
	"$CONVERTER" --help | grep -oE '^ +(-., )?--[a-z-]+' | spellings_in >listed
	table_spellings | diff - listed
}

@test "--help fits 80 columns" {
	width=$("$CONVERTER" --help | wc -L)
	((width > 0 && width <= 80))
}

@test "the manual has an entry for each option of the table, and for no other" {
	manual | sed -n '/^OPTIONS/,/^[A-Z]/p' | grep -oE '^ {7}(-.( [A-Z]+)?, )?--[a-z-]+' |
		spellings_in >listed
	table_spellings | diff - listed
}

@test "the manual names every error and warning code" {
	sed -n 's/.*\[\(ERROR\|WARNING\)_[A-Z_]*\] = "\(.*\)".*/\2/p' "$TOP/src/base/codes.c" >codes
	manual_has_words <codes
}

@test "the manual names every key of the summary" {
	"$CONVERTER" --summary good.json "$TOP/fixtures/x86_64-6.1/basic.data" trace.dat
	run -1 "$CONVERTER" --summary bad.json absent.data other.dat

	# The keys of these three are names from the recording.
	jq -r '(.events_by_name, .events_by_cpu, .added) = {} | .. | objects | keys[]' \
		good.json bad.json >keys
	manual_has_words <keys
}

@test "the manual formats without a warning" {
	run -0 groff -man -t -Tutf8 -ww -z "$TOP/man/$PROGRAM.1"
	[ -z "$output" ]
}
