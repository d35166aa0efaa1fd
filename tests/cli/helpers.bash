# SPDX-License-Identifier: MIT
# What the black-box tests share. Each test runs in an empty folder of its own, where a built
# recording is in.data, the trace is $OUT, standard error is `messages`, and the summary is
# summary.json. Expected values come from perf's listings or from a script, never from the program.

# shellcheck source=readers.bash
. "${BASH_SOURCE[0]%/*}/readers.bash"

ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
PROGRAM=${BUILD:-$ROOT/build}/perf-data-to-tracedat
TOOLS=${BUILD:-$ROOT/build}/tests/tools
FIXTURES=$ROOT/fixtures
X86=$FIXTURES/x86_64-6.1
BASIC=$X86/basic.data
OUT=out.dat
export PROGRAM BASIC

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" || return
	umask 022
	unset PERF_BUILDID_DIR PERF_CONFIG TMPDIR
	export LC_ALL=C HOME=$BATS_TEST_TMPDIR
	# A sanitizer's usual exit status is 1, which would pass for a refusal.
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:exitcode=99
	export UBSAN_OPTIONS=${UBSAN_OPTIONS:-}:halt_on_error=1:exitcode=99
}

# Assertions

fail() {
	printf '%s\n' "$@" >&2
	[[ ! -s messages ]] || sed 's/^/messages: /' messages >&2
	return 1
}

equal() {
	[[ $1 == "$2" ]] || fail "got:      $1" "expected: $2"
}

# same_lines EXPECTED ACTUAL: two files agree, and not by being empty.
same_lines() {
	local expected
	expected=$(cat "$1")
	[[ $expected ]] || fail 'nothing is expected' || return
	diff -a <(printf '%s\n' "$expected") "$2" >difference || fail "$(head -n 20 difference)"
}

# holds FILE REGEX...
holds() {
	local regex
	for regex in "${@:2}"; do
		grep -aqE -e "$regex" "$1" || fail "$1 lacks: $regex" || return
	done
}

# lacks FILE REGEX
lacks() {
	[[ -f $1 ]] || fail "there is no $1" || return
	if grep -aqE -e "$2" "$1"; then
		fail "$1 holds: $2"
	fi
}

says() {
	holds messages "$@"
}

# summary_has JQ_CONDITION
summary_has() {
	jq -e "$1" summary.json >/dev/null || fail "untrue: $1" "$(jq -c . summary.json)"
}

# The summary's message for a code goes to `said`, with one line for each thing that it tells.
said_under() {
	summary_has "[.warnings[] | select(.code == \"$1\")] | length == 1" &&
		jq -r ".warnings[] | select(.code == \"$1\").message | split(\"; also, \")[]" summary.json >said
}

# Whether a line of `said` is on standard error, as far as it needs no escaping.
is_printed() {
	grep -aqFf <(sed 's/[^ -~].*//; /^$/d' said) messages
}

# warns CODE [REGEX...]: in the summary, and on standard error.
warns() {
	said_under "$1" && says '^perf-data-to-tracedat: warning: ' "${@:2}" &&
		{ is_printed || fail "$1 is not printed"; }
}

# notes CODE [REGEX...]: in the summary alone.
notes() {
	said_under "$1" && holds said "${@:2}" &&
		{ ! is_printed || fail "$1 is printed"; }
}

prints_no_warning() {
	lacks messages ': warning: '
}

does_not_warn() {
	summary_has "all(.warnings[]; .code != \"$1\")"
}

# folder_holds FOLDER NAME...: those files, and no other.
folder_holds() {
	equal "$(find "$1" -mindepth 1 -printf '%f\n' | sort | xargs)" "${*:2}"
}

# disk/ has an old trace, and nothing must join it.
old_output() {
	mkdir -p disk
	echo old >disk/out.dat
}

old_output_is_whole() {
	equal "$(cat disk/out.dat)" old && folder_holds disk out.dat
}

# Running the program

# ends_with STATUS COMMAND...: and no warning's line is longer than 200 bytes.
ends_with() {
	local actual=0
	"${@:2}" 2>messages || actual=$?
	((actual == $1)) || fail "exit $actual, not $1: ${*:2}" || return
	[[ ! -s messages ]] || lacks messages '^perf-data-to-tracedat: warning: .{169}'
}

# exits STATUS ARGUMENT...
exits() {
	ends_with "$1" "$PROGRAM" "${@:2}"
}

# converts [OPTION...] INPUT
converts() {
	exits 0 --force --summary summary.json "$@" "$OUT"
}

# refuses ERROR_CODE [OPTION...] INPUT
refuses() {
	rm -f "$OUT"
	exits 1 --summary summary.json "${@:2}" "$OUT" &&
		says '^perf-data-to-tracedat: ' &&
		summary_has "(.converted | not) and (.error.code | test(\"^($1)$\"))" &&
		[[ ! -e $OUT ]]
}

# converts_to TRACE [OPTION...] INPUT: to the same bytes.
converts_to() {
	converts "${@:2}" && cmp "$1" "$OUT"
}

# limited OPTION VALUE COMMAND...: under that ulimit.
limited() (
	ulimit "$1" "$2" && exec "${@:3}"
)

# unprivileged COMMAND...: bound by the modes of files, which root is not.
unprivileged() {
	if ((EUID == 0)); then
		setpriv --inh-caps=-all --bounding-set=-dac_override,-dac_read_search "$@"
	else
		"$@"
	fi
}

need_file_modes() {
	unprivileged true || skip 'root cannot shed its privileges here'
}

# on_small_disk SCRIPT: runs it with a file system of 64 KiB on disk/, which nobody else sees.
on_small_disk() {
	mkdir -p disk
	unshare --map-root-user --mount sh -c "mount -t tmpfs -o size=64k none disk && $1"
}

need_small_disk() {
	on_small_disk true || skip 'no private file system can be mounted here'
}

# on_terminal SCRIPT: what the terminal shows goes to `screen`.
on_terminal() {
	TERM=xterm SHELL=$BASH script --quiet --return --command "$1" /dev/null </dev/null >screen
}

# Building recordings; tests/tools/README.md has the language.

# record [MACHINE_WORD...] <SCRIPT: builds in.data. Its first event is test:tick, with id 100 and
# the field n; $TICK holds more words for that event.
record() {
	{
		echo "machine $*"
		echo "event tick system=test print='\"n=%u\", REC->n' ${TICK:-}"
		echo "field 'unsigned int n' size=4"
		cat
	} | "$TOOLS/build-recording" >in.data
}

# ticks FIRST LAST [WORD...]: samples numbered FIRST to LAST, each at that second, on 4 CPUs.
ticks() {
	seq "$1" "$2" | awk -v more="${*:3}" \
		'{ print "sample tick time=" $1 ".0 cpu=" $1 % 4, ".n=" $1, more }'
}

# switch_event [WORD...]
switch_event() {
	cat <<-EOF
		event sched_switch system=sched print='"%d ==> %d", REC->prev_pid, REC->next_pid' $*
		field 'char prev_comm[16]' count=16
		field 'pid_t prev_pid' size=4 signed
		field 'int prev_prio' size=4 signed
		field 'long prev_state' signed
		field 'char next_comm[16]' count=16
		field 'pid_t next_pid' size=4 signed
		field 'int next_prio' size=4 signed
	EOF
}

# switch TIME FROM TO [WORD...]: threads are NAME:ID.
switch() {
	echo "sample sched_switch time=$1 tid=${2#*:} .prev_comm=${2%:*} .prev_pid=${2#*:}" \
		".next_comm=${3%:*} .next_pid=${3#*:} ${*:4}"
}

# A pipe recording of 10,000 ticks in 640 kB. Once far more than a pipe holds has been written
# to the program, it is known to be reading.
record_long_pipe() {
	ticks 1 10000 | record pipe
}

# poke FILE OFFSET BYTES: BYTES as for printf's %b.
poke() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# Reading traces

squeeze() {
	sed -E 's/[[:blank:]]+/ /g; s/^ //; s/ $//'
}

# trace-cmd's text of $OUT, with single spaces and without a column of flags.
report_with_plugins() {
	trace-cmd report -t "$@" -i "$OUT" | squeeze |
		sed -E '/^cpus=/d; /^CPU [0-9]+ is empty/d; s/(\[[0-9]+\]) [^ :]+ ([0-9.]+:)/\1 \2/'
}

# Plugins print some events in their own words, and perf's listings were made without.
report() {
	report_with_plugins -N
}

# shows <LINES: the whole report.
shows() {
	report >shown && same_lines /dev/stdin shown
}

# The numbers of the ticks, in the order shown.
tick_numbers() {
	report | sed -n 's/.* tick: n=//p' | xargs
}

# Turns a report into `TID [CPU] TIME: EVENT: TEXT`, without the events that the converter adds.
only_events() {
	sed -nE '/: (kernel_stack|user_stack|perf_[a-z_]+):/d
		s/^.*-([0-9]+ \[[0-9]+\] [0-9.]+: )/\1/p'
}

events() {
	report | only_events
}

# script_of NAME: perf's listing of a fixture.
script_of() {
	gzip -dc "$FIXTURES/$1.script.gz" | squeeze
}

# listing NAME: its tracepoints, in the form of `events`.
listing() {
	script_of "$1" |
		sed -nE 's|^.*[0-9]/(-?[0-9]+ \[[0-9]+\] [0-9.]+:) [a-z_0-9]+:([a-z_0-9]+:)|\1 \2|p'
}

# Thread ids aside: perf has none for a thread that is gone, and its own in a container.
without_threads() {
	cut -d ' ' -f 2- | sort
}

# same_events <LISTING: $OUT holds those events, each once, in time order.
same_events() {
	without_threads >expected && events >shown &&
		same_lines expected <(without_threads <shown) &&
		sort --check --stable --numeric-sort --key 3,3 shown
}

# The threads of the last `same_events` are perf's too.
same_threads() {
	equal "$(listing "$1" | grep -v '^-1 ' | sort | comm -23 - <(sort shown) | sed 3q)" ''
}

# converts_fixture NAME [OPTION...]: with the symbols of its boot.
converts_fixture() {
	local input=$FIXTURES/$1.data symbols=$FIXTURES/${1%/*}/kallsyms.gz
	[[ -e $input ]] || input+=.zst
	[[ -e $symbols ]] || symbols=none
	converts --kallsyms "$symbols" "${@:2}" "$input"
}

# agrees_with_perf NAME [OPTION...]: in each event's thread, CPU, nanosecond and text.
agrees_with_perf() {
	echo "$*"
	converts_fixture "$@" && listing "$1" | same_events && same_threads "$1"
}

# sample_ends <RECORDING: the offset at which each sample ends.
sample_ends() {
	reader "$TOOLS/sample-ends"
}

# libkshark leaks, which is no fault of ours.
kernelshark_entries() {
	ASAN_OPTIONS=detect_leaks=0 reader "$TOOLS/kshark-entries" "$OUT" | squeeze
}
