// SPDX-License-Identifier: MIT
/*
 * The life of each thread as perf's records tell it, under perf's ids.
 *
 * Those are the ids of the PID namespace that perf ran in. The runs on the host share theirs, which
 * are the kernel's. Nothing tells whether two other runs had one namespace, so each gets its own.
 */
#ifndef THREADS_HISTORY_H
#define THREADS_HISTORY_H

#include "threads/sightings.h"
#include "threads/timeline.h"

/* A thread whose kernel id may not be known yet. */
struct life {
	struct thread thread; /* its `tid` is 0 while unknown, and its relatives are those below */
	uint64_t named_at;
	uint32_t leader; /* indexes of lives, or NO_INDEX */
	uint32_t parent;
	uint32_t next_thread; /* a leader heads the list of its other threads since its last exec */
	uint32_t same_as;     /* a later life that is this thread in another namespace, or 0 */
	int32_t perf_tid;
	uint16_t run;      /* the first that spoke of it */
	uint16_t exit_run; /* the one that saw it exit */
	bool has_name;     /* if only a blank one */
	bool is_listed;    /* among the trace's threads */
};

/* One run of `perf record`. It is known by the index of its first file. */
struct run {
	uint64_t begins_at; /* after the runs that are over, and no later than its first event */
	uint16_t pid_namespace; /* 0 for the host's */
	bool saw_kernel_threads;
	bool adds_switches;
};

enum task_change_kind {
	TASK_NAMED,
	TASK_FORKED,
	TASK_EXITED
};

/* What a COMM, FORK or EXIT record says. */
struct task_change {
	enum task_change_kind kind;
	struct perf_ids ids;
	struct perf_ids parent;
	uint32_t name; /* among the threads' names */
	uint16_t run;
	bool is_exec;   /* in a fork: the process does not start with its parent's maps */
	bool was_found; /* perf is only describing a thread that it found running */
};

/* Zero it, and set the first two members. */
struct history {
	struct context *ctx;
	struct threads *threads;

	ARRAY(struct run) runs;   /* only the places of first files are used */
	uint16_t namespace_count; /* without the host's */
	struct sightings sightings;
	ARRAY(struct life) lives;
	struct timeline by_perf_tid; /* as history_scoped_id() gives it */
};

static inline bool history_in_namespace(const struct history *history, uint16_t run)
{
	return history->runs.items[run].pid_namespace != 0;
}

/* One of perf's ids, told from those of other namespaces by the bits that no id uses. */
static inline uint32_t history_scoped_id(const struct history *history, uint16_t run,
					 int32_t perf_id)
{
	return (uint32_t)perf_id ^ (history->runs.items[run].pid_namespace * PID_LIMIT);
}

/* A run's sightings come between these two. */
MUST_CHECK int history_begin_run(struct history *history, uint16_t run, uint64_t begins_at);
MUST_CHECK int history_end_run(struct history *history, uint16_t run);

/* After the last run, the changes of all runs come in time order. */
MUST_CHECK int history_play(struct history *history, const struct task_change *change,
			    uint64_t time);
/* Ends the playing, and allows the look-ups. */
MUST_CHECK int history_seal(struct history *history);

/* NULL if perf never spoke of such a thread. */
struct life *history_find(const struct history *history, uint16_t run, int32_t perf_tid,
			  uint64_t time);
/* Whether the run's context-switch records would tell of that thread's switches. */
bool history_follows(const struct history *history, uint16_t run, int32_t perf_tid, uint64_t time);
/* These two need threads_list() done. The kernel's id for one of perf's, its stand-in, or -1. */
int32_t history_kernel_tid(const struct history *history, uint16_t run, int32_t perf_tid,
			   uint64_t time);
/* The same for a switch record, which may name the idle task. It gives UNKNOWN_THREAD for -1. */
int32_t history_switched_tid(const struct history *history, uint16_t run, int32_t perf_tid,
			     uint64_t time);
void history_free(struct history *history);

#endif
