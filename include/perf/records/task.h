// SPDX-License-Identifier: MIT
/* The records about a thread: COMM, FORK, EXIT, and those of `--switch-events`. */
#ifndef PERF_RECORDS_TASK_H
#define PERF_RECORDS_TASK_H

#include "perf/records/sample.h"
#include "threads/history.h"

struct task_record {
	struct task_change change; /* without its name and its run */
	struct span name;
	uint64_t time; /* 0 if perf only describes a thread that it found running */
};

/* Takes a COMM, FORK or EXIT. Returns 1, 0 if it is of no thread that perf has an id for, or -1. */
MUST_CHECK int task_decode(struct context *ctx, const struct attrs *attrs,
			   const struct record *record, bool big_endian,
			   struct task_record *decoded);

/* An exec and an exit also tell who is on a CPU. */
enum switch_kind {
	SWITCH_IN,
	SWITCH_OUT,
	SWITCH_OUT_PREEMPTED,
	SWITCH_EXEC, /* the first sign of a command's first thread, which has no SWITCH_IN */
	SWITCH_EXIT,
};

/* It has no padding, since it may go to a scratch file. */
struct switch_record {
	uint64_t time;
	uint32_t cpu; /* NO_CPU if it has none */
	enum switch_kind kind;
	struct perf_ids ids;
	int32_t other_perf_tid; /* the thread that is switched to or from */
	uint16_t is_cpu_wide;   /* all threads are recorded, and `other_perf_tid` is known */
	uint16_t backward;      /* its buffer was written backwards */
};

/* Returns 1 for a record that tells of a switch, 0 for any other, or -1. */
MUST_CHECK int switch_decode(struct context *ctx, const struct attrs *attrs,
			     const struct record *record, bool big_endian,
			     struct switch_record *decoded);

/* Where the record comes in its CPU's order. Both passes ask this. */
static inline struct item switch_as_item(const struct switch_record *record, uint16_t file)
{
	return (struct item){ ITEM_SWITCH,      record->cpu,
			      record->time,     file,
			      record->backward, { (const uint8_t *)record, sizeof(*record) } };
}

#endif
