// SPDX-License-Identifier: MIT
/*
 * The life of each task as COMM, FORK, EXIT and MMAP records tell it, under perf's ids. The records
 * come buffer by buffer, so they are collected first and then played in time order.
 */
#ifndef PERF_RECORDS_TASKS_H
#define PERF_RECORDS_TASKS_H

#include "base/sorter.h"
#include "base/timeline.h"
#include "perf/records/mmap.h"
#include "symbols/maps.h"
#include "trace/trace.h"

struct task {
	uint64_t born;
	uint64_t exited;
	uint64_t named_at;
	uint32_t perf_tid;
	uint32_t leader; /* indexes of tasks, or NO_INDEX */
	uint32_t parent;
	uint32_t name;  /* the last that was not blank */
	int32_t tid;    /* the kernel's id, or 0 while unknown */
	bool has_name;  /* if only a blank one */
	bool is_listed; /* among the trace's threads */
};

struct task_rename {
	uint64_t time;
	uint32_t task;
	uint32_t former_name;
};

/* Zeroed, it is empty. */
struct tasks {
	struct sorter notes;
	/* What perf says without a time, of what it found running, holds from this time on. */
	uint64_t found_at;
	bool keeps_renames;
	ARRAY(struct task_rename) renames;
	ARRAY(struct task) all;
	struct timeline by_perf_tid;
	bool in_namespace;
};

/* Takes in a COMM, FORK or EXIT record. */
MUST_CHECK int tasks_read(struct context *ctx, struct tasks *tasks, struct trace *trace,
			  const struct attrs *attrs, const struct record *record);
MUST_CHECK int tasks_note_map(struct context *ctx, struct tasks *tasks, struct dsos *dsos,
			      const struct mmap_record *map);
/* Fills in `all`, and `maps` unless that is NULL. */
MUST_CHECK int tasks_play(struct context *ctx, struct tasks *tasks, struct maps *maps);
/* NULL if perf never spoke of such a task. */
struct task *tasks_at(const struct tasks *tasks, int32_t perf_tid, uint64_t time);
/* The kernel's id for one of perf's, or -1. It needs threads_build() done. */
int32_t tasks_kernel_tid(const struct tasks *tasks, int32_t perf_tid, uint64_t time);
void tasks_free(struct tasks *tasks);

#endif
