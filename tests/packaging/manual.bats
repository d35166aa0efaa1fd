#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --help, the manual and the reference say all that the source does.

load common

# Fails unless there are words on standard input, and each is a whole word of the reference.
reference_has_words() {
	sort -u >wanted
	[ -s wanted ]
	man_page 7 | tr -cs 'A-Za-z0-9_-' '\n' | sort -u >present
	comm -23 wanted present | sed 's/^/not in the reference: /' | tee absent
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
	man_page 1 | sed -n '/^OPTIONS/,/^[A-Z]/p' | grep -oE '^ {7}(-.( [A-Z]+)?, )?--[a-z-]+' |
		spellings_in >listed
	table_spellings | diff - listed
}

@test "--help and the manual group the options alike, the everyday ones first" {
	"$CONVERTER" --help | sed -nE 's/^([A-Z].*):$/\1/p; s/^ +(-., )?(--[a-z-]+).*/\2/p' >groups
	[ "$(head -n 1 groups)" = Everyday ]
	man_page 1 | sed -n '/^OPTIONS/,/^[A-Z]/p' |
		sed -nE 's/^ {3}([A-Z].*)/\1/p; s/^ {7}(-.( [A-Z]+)?, )?(--[a-z-]+).*/\3/p' | diff groups -
}

@test "the manual comes to the options within 60 lines" {
	line=$(man_page 1 78 | sed -n '/^OPTIONS/=')
	((line > 0 && line <= 60))
}

@test "the reference names every error and warning code" {
	sed -n 's/.*\[\(ERROR\|WARNING\)_[A-Z_]*\] = "\(.*\)".*/\2/p' "$TOP/src/base/codes.c" >codes
	reference_has_words <codes
}

@test "the reference names every key of the summary" {
	"$CONVERTER" --summary good.json "$TOP/fixtures/x86_64-6.1/basic.data" trace.dat
	run -1 "$CONVERTER" --summary bad.json absent.data other.dat

	# The keys of these three are names from the recording.
	jq -r '(.events_by_name, .events_by_cpu, .added) = {} | .. | objects | keys[]' \
		good.json bad.json >keys
	reference_has_words <keys
}

@test "both pages format without a warning" {
	for section in 1 7; do
		run -0 groff -man -t -Tutf8 -ww -z "$TOP/man/$PROGRAM.$section"
		[ -z "$output" ]
	done
}
