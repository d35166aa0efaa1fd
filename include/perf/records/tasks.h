// SPDX-License-Identifier: MIT
/*
 * The life of each task as COMM, FORK, EXIT and MMAP records tell it, under perf's ids. The records
 * come buffer by buffer, so they are collected first and then played in time order.
 *
 * perf's ids are those of the PID namespace that it ran in. The runs on the host share theirs,
 * which are the kernel's. Nothing tells whether two other runs had one namespace, so each gets its
 * own. A run is named by the index of its first file.
 */
#ifndef PERF_RECORDS_TASKS_H
#define PERF_RECORDS_TASKS_H

#include "base/sorter.h"
#include "base/timeline.h"
#include "perf/records/mmap.h"
#include "symbols/user/maps.h"
#include "trace/trace.h"

/* No kernel gives out an id this high. */
#define PID_LIMIT (1U << 22)

struct task {
	uint64_t born;
	uint64_t exited;
	uint64_t named_at;
	uint32_t perf_tid;
	uint32_t leader; /* indexes of tasks, or NO_INDEX */
	uint32_t parent;
	uint32_t name;     /* the last that was not blank */
	int32_t tid;       /* the kernel's id, or 0 while unknown */
	uint32_t same_as;  /* a later task that is this thread in another namespace, or 0 */
	uint16_t run;      /* the first that spoke of it */
	uint16_t exit_run; /* the one that saw it exit */
	bool has_name;     /* if only a blank one */
	bool is_listed;    /* among the trace's threads */
};

struct task_rename {
	uint64_t time;
	uint32_t task;
	uint32_t former_name;
};

/* A thread that has samples or switch records in a run, which may have no other record of it. */
struct thread_span {
	uint64_t first_time;
	uint64_t last_time;
	int32_t perf_pid;
	int32_t perf_tid;
	int32_t tid; /* the kernel's id if these are tracepoint samples, or 0 */
	uint16_t run;
	bool has_switches;
};

struct task_run {
	uint64_t begins_at; /* after the runs that are over, and no later than its first event */
	uint16_t pid_namespace; /* 0 for the host's */
	bool saw_kernel_threads;
	bool adds_switches;
};

/* Zeroed, it is empty. */
struct tasks {
	struct sorter notes;
	/* What perf says without a time, of what it found running, holds from this time on. */
	uint64_t found_at;
	uint64_t last_note_time;
	ARRAY(struct task_run) runs; /* only the places of first files are used */
	uint16_t run;                /* the one that is being read */
	uint16_t namespace_count;    /* without the host's */
	ARRAY(struct thread_span) spans;
	struct table span_index; /* by run and perf's id, of those without a kernel id */
	bool keeps_renames;
	ARRAY(struct task_rename) renames;
	ARRAY(struct task) all;
	struct timeline by_perf_tid; /* as tasks_scoped_id() gives it */
};

static inline bool tasks_in_namespace(const struct tasks *tasks, uint16_t run)
{
	return tasks->runs.items[run].pid_namespace != 0;
}

/* One of perf's ids, told from those of other namespaces by the bits that no id uses. */
static inline uint32_t tasks_scoped_id(const struct tasks *tasks, uint16_t run, uint32_t perf_id)
{
	return perf_id ^ (tasks->runs.items[run].pid_namespace * PID_LIMIT);
}

/* Comes once `found_at` is set for the run's first file. `start` is its first event's time, or 0.
 */
MUST_CHECK int tasks_begin_run(struct context *ctx, struct tasks *tasks, uint16_t run,
			       uint64_t start);
/* Says that the ids of the run that is being read are not the kernel's. */
MUST_CHECK int tasks_enter_namespace(struct context *ctx, struct tasks *tasks);
/* Takes in the thread of a switch record, or of a sample that has no payload. */
MUST_CHECK int tasks_note_thread(struct context *ctx, struct tasks *tasks, int32_t perf_pid,
				 int32_t perf_tid, uint64_t time, bool is_switch);
/* What tasks_note_thread() was told of the thread if it has switch records in that run, or NULL. */
const struct thread_span *tasks_followed(const struct tasks *tasks, uint16_t run, int32_t perf_tid);

/* Takes in a COMM, FORK or EXIT record. */
MUST_CHECK int tasks_read(struct context *ctx, struct tasks *tasks, struct trace *trace,
			  const struct attrs *attrs, const struct record *record);
MUST_CHECK int tasks_note_map(struct context *ctx, struct tasks *tasks, struct dsos *dsos,
			      const struct mmap_record *map);
/* Fills in `all`, and `maps` unless that is NULL. The maps are kept under scoped ids. */
MUST_CHECK int tasks_play(struct context *ctx, struct tasks *tasks, struct maps *maps);
/* Frees what only threads_build() needs. */
void tasks_trim(struct tasks *tasks);
/* NULL if perf never spoke of such a task. */
struct task *tasks_at(const struct tasks *tasks, uint16_t run, int32_t perf_tid, uint64_t time);
/* The kernel's id for one of perf's, its stand-in, or -1. It needs threads_build() done. */
int32_t tasks_kernel_tid(const struct tasks *tasks, uint16_t run, int32_t perf_tid, uint64_t time);
void tasks_free(struct tasks *tasks);

#endif
