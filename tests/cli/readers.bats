#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The tests' own checks fail when a reader dies.

load helpers

# verdict COMMANDS: bats's verdict on a test that consists of them.
verdict() {
	printf '%s\n' "load '$BATS_TEST_DIRNAME/helpers'" '@test it {' "$1" '}' >inner.bats
	env -i PATH="$PATH" "$BATS_ROOT/bin/bats" --tap inner.bats >said || true
	sed -n 's/ 1 it$//p' said
}

# shellcheck disable=SC2016 # for the inner test to expand
@test "a dead reader's silence does not pass for a count of nothing" {
	equal "$(verdict 'equal "$(report | grep -c DROPPED)" 0')" 'not ok'
	holds said 'exit [0-9]+: trace-cmd report'
	equal "$(verdict 'diff /dev/null <(echo junk | protoc --decode_raw)')" 'not ok'
	equal "$(verdict 'echo a >text; lacks text "("')" 'not ok'
}

# shellcheck disable=SC2016 # for the inner test to expand
@test "a reader may find nothing, or be cut short" {
	equal "$(verdict 'equal "$(echo a | grep -c b) $(yes | grep y | sed 1q)" "0 y"')" ok
}
