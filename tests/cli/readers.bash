# SPDX-License-Identifier: MIT
# A reader that dies fails its test, even inside $(...) or <(...), where the shell drops its status
# and its silence would pass for "no such line". A teardown() of a file's own must end with
# no_reader_died.

# reader [--may-say-no] PROGRAM ARGUMENT...: with that option, status 1 is an answer.
reader() {
	local status=0 worst=0
	[[ $1 != --may-say-no ]] || { worst=1 && shift; }
	env --default-signal=PIPE "$@" || status=$?
	# SIGPIPE only means that the next command has seen enough.
	((status <= worst || status == 128 + 13)) || echo "exit $status: $*" >>"$BATS_TEST_TMPDIR.deaths"
	return "$status"
}

trace-cmd() { reader trace-cmd "$@"; }
protoc() { reader protoc "$@"; }
gzip() { reader gzip "$@"; }
awk() { reader awk "$@"; }
comm() { reader comm "$@"; }
grep() { reader --may-say-no grep "$@"; }
jq() { reader --may-say-no jq "$@"; }

no_reader_died() {
	[[ ! -e $BATS_TEST_TMPDIR.deaths ]] || { cat "$BATS_TEST_TMPDIR.deaths" && false; }
}

teardown() {
	no_reader_died
}
