#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The completions offer what the option table holds.

load common

# What bash offers for the last of these words, sorted.
bash_offers() (
	# shellcheck source=../../scripts/completions/perf-data-to-tracedat.bash
	. "$TOP/scripts/completions/$PROGRAM.bash"
	COMP_WORDS=("$PROGRAM" "$@")
	COMP_CWORD=$#
	set +e
	_perf_data_to_tracedat
	printf '%s\n' "${COMPREPLY[@]}" | sort
)

# What the completion gives to _arguments, one specification a line.
zsh_specifications() {
	# shellcheck disable=SC2016 # for zsh to expand
	zsh -fc '_arguments() { print -rl -- "${@:3}" }; . $1' zsh "$TOP/scripts/completions/$PROGRAM.zsh" |
		sed 's/^([^)]*)//; s/^\*//'
}

# The literal choices in a value's name: "none zstd" of "FILE|none|zstd[:LEVEL]".
choices_in() {
	tr '|' '\n' <<<"${1%%[*}" | sed '/[A-Z]/d' | sort
}

@test "bash offers the options of the table, and no others" {
	option_table | cut -d ' ' -f 1 | sort | diff - <(bash_offers --)
}

@test "bash offers an option's choices after it, and no option where a value is due" {
	mkdir empty && cd empty
	option_table >../table
	while read -r name letter value; do
		echo "$name"
		if [ "$value" = none ]; then
			[ -n "$(bash_offers "$name" --)" ]
			continue
		fi
		[ -z "$(bash_offers "$name" --)" ]
		[ "$letter" = none ] || [ -z "$(bash_offers "$letter" --)" ]
		[ "$(bash_offers "$name" '')" = "$(choices_in "$value")" ]
		[ "$(bash_offers "$name" =)" = "$(choices_in "$value")" ]
	done <../table
}

@test "bash offers files, with spaces in their names too" {
	touch 'a run.data' other
	[ "$(bash_offers a)" = 'a run.data' ]
	[ "$(bash_offers --kallsyms = a)" = $'a run.data\nauto' ]
	[ -z "$(bash_offers --jobs a)" ]
}

@test "zsh offers the options of the table, and no others" {
	zsh_specifications | cut -d '[' -f 1 | spellings_in >listed
	table_spellings | diff - listed
}

@test "zsh knows which options take a value, and their choices" {
	option_table >table
	zsh_specifications >specifications
	while read -r name _ value; do
		echo "$name"
		if [ "$value" = none ]; then
			grep -e "^$name\[" specifications
			continue
		fi
		actions=$(grep -e "^$name=\[" specifications | cut -d ']' -f 2-)
		offered=$(sed -n 's/.*(\(.*\)).*/\1/p' <<<"$actions" | tr ' ' '\n' | sort)
		[ "$offered" = "$(choices_in "$value")" ]
	done <table
}
