// SPDX-License-Identifier: MIT
#include "base/codes.h"

static const char *const error_names[ERROR_CODE_COUNT] = {
	[ERROR_USAGE] = "usage",
	[ERROR_INPUT] = "input-unreadable",
	[ERROR_NOT_A_RECORDING] = "not-a-recording",
	[ERROR_UNSUPPORTED] = "unsupported",
	[ERROR_DAMAGED] = "damaged",
	[ERROR_TRUNCATED] = "truncated",
	[ERROR_NO_TRACEPOINTS] = "no-tracepoints",
	[ERROR_NO_PAYLOADS] = "no-payloads",
	[ERROR_NO_EVENTS] = "no-events",
	[ERROR_NO_FORMATS] = "no-formats",
	[ERROR_WRONG_FORMATS] = "wrong-formats",
	[ERROR_UNSAFE_FORMAT] = "unsafe-format",
	[ERROR_SYMBOLS] = "bad-symbols",
	[ERROR_NO_SUCH_EVENT] = "no-such-event",
	[ERROR_TIME] = "bad-time",
	[ERROR_LIMIT] = "limit",
	[ERROR_OUTPUT_EXISTS] = "output-exists",
	[ERROR_OUTPUT] = "output-unwritable",
	[ERROR_SCRATCH] = "scratch",
	[ERROR_MEMORY] = "out-of-memory",
	[ERROR_INTERRUPTED] = "interrupted",
	[ERROR_SEVERAL_RECORDINGS] = "several-recordings",
	[ERROR_OTHER_BOOT] = "other-boot",
	[ERROR_OVERLAP] = "overlap",
	[ERROR_PART_MISSING] = "earlier-part-missing",
};

static const char *const warning_names[WARNING_CODE_COUNT] = {
	[WARNING_LOST] = "lost",
	[WARNING_LOST_CPU_UNKNOWN] = "lost-cpu-unknown",
	[WARNING_LOST_EARLIER] = "lost-earlier",
	[WARNING_THROTTLED] = "throttled",
	[WARNING_THINNED] = "thinned",
	[WARNING_SALVAGED] = "salvaged",
	[WARNING_UNFINISHED] = "unfinished",
	[WARNING_TRAILING_BYTES] = "trailing-bytes",
	[WARNING_FORMATS_BORROWED] = "formats-borrowed",
	[WARNING_FORMAT_REPLACED] = "format-replaced",
	[WARNING_EMPTY] = "empty",
	[WARNING_UNKNOWN_RECORDS] = "unknown-records",
	[WARNING_SAMPLES_LEFT_OUT] = "samples-left-out",
	[WARNING_SAMPLES_UNUSABLE] = "samples-unusable",
	[WARNING_GUEST_LEFT_OUT] = "guest-left-out",
	[WARNING_DWARF_STACKS] = "dwarf-stacks",
	[WARNING_NO_SYMBOLS] = "no-symbols",
	[WARNING_SYMBOLS_UNVERIFIED] = "symbols-unverified",
	[WARNING_THREAD_ID_REUSED] = "thread-id-reused",
	[WARNING_SWITCH_PER_TASK] = "switch-per-task",
	[WARNING_RECORDED_TWICE] = "recorded-twice",
	[WARNING_SWITCH_GENERIC] = "switch-generic",
	[WARNING_CPUS_MISSING] = "cpus-missing",
	[WARNING_NO_WAKING] = "no-waking",
	[WARNING_WAKEUP_AS_WAKING] = "wakeup-as-waking",
	[WARNING_OUTPUT_NAME] = "output-name",
	[WARNING_OVERWRITTEN] = "overwritten",
	[WARNING_PART_MISSING] = "part-missing",
	[WARNING_NO_NAMES] = "no-names",
	[WARNING_NAMES_UNVERIFIED] = "names-unverified",
	[WARNING_WRONG_FILE] = "wrong-file",
	[WARNING_NO_JIT_MAP] = "no-jit-map",
	[WARNING_JIT_AMBIGUOUS] = "jit-ambiguous",
	[WARNING_DEBUGINFOD] = "debuginfod",
	[WARNING_NO_DWO] = "no-dwo",
	[WARNING_LANES] = "lanes",
	[WARNING_COUNTERS_LEFT_OUT] = "counters-left-out",
	[WARNING_NOT_CONVERTED] = "not-converted",
	[WARNING_NO_WAITS] = "no-waits",
	[WARNING_STAND_IN_IDS] = "stand-in-ids",
	[WARNING_NO_FRAME_POINTERS] = "no-frame-pointers",
};

const char *error_code_name(enum error_code code)
{
	return error_names[code];
}

const char *warning_code_name(enum warning_code code)
{
	return warning_names[code];
}
