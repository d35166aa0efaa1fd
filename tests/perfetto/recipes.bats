#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each query in the recipes gives the table that is shown under it.

load ../cli/readers

setup() {
	FIXTURES=$BATS_TEST_DIRNAME/../../fixtures
	cd "$BATS_TEST_TMPDIR" || return
}

section() {
	awk -v title="## $1" '/^## / { is_in = $0 == title } is_in' "$BATS_TEST_DIRNAME/../../docs/recipes.md"
}

# gives_its_table TITLE TRACE
gives_its_table() {
	local query table
	query=$(section "$1" | awk '/^```/ { is_in = !is_in; next } is_in')
	table=$(section "$1" | grep '^|' | tail -n +3 | sed 's/^| //; s/ |$//; s/ | /\t/g')
	[ -n "$table" ]
	diff <(echo "$table") <(reader "$SHARED/perfetto/query" "$2" "$query" 2>/dev/null | grep .)
}

@test "who waited for a CPU" {
	"$CONVERTER" -q "$FIXTURES/x86_64-6.1/sched.data" base.pftrace
	gives_its_table 'Ask Perfetto who waited for a CPU' base.pftrace
}

@test "blocked time by stack" {
	"$CONVERTER" -q --symfs "$FIXTURES"/programs/arm64-6.12/{root,by-task.data} convoy.pftrace
	gives_its_table 'Rank blocked time by stack' convoy.pftrace
}
