# SPDX-License-Identifier: MIT
# `make test-packaging` sets CONVERTER, and INSTRUMENTED if that has sanitizers or counts its lines.

bats_require_minimum_version 1.5.0
load ../cli/readers

export PROGRAM=perf-data-to-tracedat
TOP=$(realpath "$BATS_TEST_DIRNAME/../..")
export TOP

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" || return
}

# Free of the variables of the make that runs these tests.
plain_make() {
	env -i PATH="$PATH" make -C "$TOP" --no-print-directory "$@"
}

# A line for each option: --name, then -letter and VALUE_NAME, either of which may be "none".
option_table() {
	sed -n '/^const struct option_entry option_table/,/^};/p' "$TOP/src/cli/option_table.c" |
		awk -v RS='{' -F '"' 'NF > 1 {
			letter = match($3, /\047.\047/) ? "-" substr($3, RSTART + 1, 1) : "none"
			print "--" $2, letter, $3 ~ /value_name/ ? $4 : "none"
		}' | grep .
}

# Every long and short spelling, sorted.
table_spellings() {
	option_table | cut -d ' ' -f 1,2 | tr ' ' '\n' | grep -vx none | sort
}

# The words on standard input that are spelled as options, sorted.
spellings_in() {
	tr -cs 'A-Za-z0-9-' '\n' | grep -xE -- '-[A-Za-z]|--[a-z][a-z-]*' | sort -u
}

# man_page SECTION [COLUMNS]: as a reader sees it, by default on lines so long that no word is
# broken. Versions of groff differ in how far they indent, unless they are told.
man_page() {
	groff -man -t -Tascii -rLL="${2:-2000}n" -rIN=7n -rBP=7n -P -cbou "$TOP/man/$PROGRAM.$1"
}
