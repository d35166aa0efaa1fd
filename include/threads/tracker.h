// SPDX-License-Identifier: MIT
/*
 * Follows who is on each CPU, and in what state each thread leaves it. Each CPU's calls come in
 * time order, before any filter.
 *
 * Where sched_switch does not tell the whole story, context-switch records mend it: the tracker
 * adds the switches that no sched_switch tells of, and a gap where it loses track. A record by task
 * names one side of a switch, so the other side is UNKNOWN_THREAD.
 */
#ifndef THREADS_TRACKER_H
#define THREADS_TRACKER_H

#include "threads/threads.h"

/* Switch records tell no priority. No thread can have this one, so it marks a switch as added. */
#define ADDED_PRIORITY 999

enum thread_state {
	STATE_UNKNOWN,
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_SLEEPING,
	STATE_UNINTERRUPTIBLE,
	STATE_STOPPED,
	STATE_DEAD,
};

/* The state in which a sched_switch with that prev_state leaves its thread. */
enum thread_state thread_state_of(uint64_t prev_state);

/* Either id may be UNKNOWN_THREAD. An unknown `prev_tid` has STATE_SLEEPING. */
struct context_switch {
	uint64_t time;
	uint32_t cpu;
	int32_t prev_tid;
	int32_t next_tid;
	int32_t next_priority;
	enum thread_state prev_state;
};

/* From here until the CPU's next event or switch, nothing is known of what ran on it. */
struct gap {
	uint64_t time;
	uint32_t cpu;
};

/*
 * A thread's time on a CPU, and the state in which that left it. `since` equals `until` if the
 * switch in was not seen. One that outlasts the trace ends NEVER, in STATE_RUNNING. Stints of one
 * thread on one CPU are at least 1 ns apart.
 */
struct stint {
	uint64_t since;
	uint64_t until;
	uint32_t cpu;
	int32_t tid;
	int32_t priority;
	enum thread_state end_state;
	bool saw_start; /* without these, the thread was only known to run at `since` or `until` */
	bool saw_end;
};

/* What the recording that an event comes from says of its thread's switches. */
enum switch_records {
	RECORDS_NOT_USED,  /* there are none, or sched_switch tells all that they do */
	RECORDS_OF_OTHERS, /* they are of other threads, as where this one only woke one of those */
	RECORDS_OF_THREAD,
};

/* Embed it in what takes the tracker's results. */
struct tracker_listener {
	int (*added_switch)(struct tracker_listener *listener, struct context_switch change);
	int (*gap)(struct tracker_listener *listener, struct gap gap);
	int (*stint)(struct tracker_listener *listener, struct stint stint);
};

struct tracker {
	struct tracker_listener *listener;
	const struct threads *threads;
	struct tracked_cpu *cpus;
	uint32_t cpu_count;
	/* These two are for stints. */
	struct last_switches *last_switches; /* by thread, and one for all unlisted ones */
	bool lacks_cpus;
};

/* Call tracker_free() whatever the result. */
MUST_CHECK int tracker_init(struct context *ctx, struct tracker *tracker,
			    struct tracker_listener *listener, const struct threads *threads,
			    uint32_t cpu_count);
/*
 * Has it tell stints too. They depend on what a thread does later, so they are right only from the
 * second pass on. With `lacks_cpus`, a thread that leaves a CPU may go on unseen on another.
 */
MUST_CHECK int tracker_tell_stints(struct context *ctx, struct tracker *tracker, bool lacks_cpus);
void tracker_begin_pass(struct tracker *tracker);
/* From the second pass on: whether the thread has a stint that ends after that time. */
bool tracker_runs_later(const struct tracker *tracker, int32_t tid, uint64_t time);

/* The thread that is on the CPU, if a record will tell when it leaves, or else UNKNOWN_THREAD. */
int32_t tracker_followed_thread(const struct tracker *tracker, uint32_t cpu);

/* For every event but sched_switch. */
MUST_CHECK int tracker_see_event(struct tracker *tracker, uint32_t cpu, uint64_t time, int32_t tid,
				 enum switch_records records);
/* If `is_partial`, only some threads' switches were recorded. */
MUST_CHECK int tracker_see_sched_switch(struct tracker *tracker, struct context_switch change,
					enum switch_records records, bool is_partial);

/*
 * These three are for context-switch records. If they are `cpu_wide`, all threads have them, and
 * one that goes out names the next. A thread that `is_reaped` has no id any more.
 */
MUST_CHECK int tracker_come_in(struct tracker *tracker, uint32_t cpu, uint64_t time, int32_t tid,
			       bool cpu_wide);
MUST_CHECK int tracker_go_out(struct tracker *tracker, struct context_switch change, bool cpu_wide,
			      bool is_reaped);
/* Recorded by task, a thread has no last switch: perf lets go of it at its EXIT record. */
MUST_CHECK int tracker_see_exit(struct tracker *tracker, uint32_t cpu, uint64_t time, int32_t tid);

/* For a loss, which may hold switches: ends the stint where it was last seen, by `time`. */
MUST_CHECK int tracker_lose_track(struct tracker *tracker, uint32_t cpu, uint64_t time);
/* A run of perf ends at `time`, and another follows later. */
MUST_CHECK int tracker_end_run(struct tracker *tracker, uint32_t cpu, uint64_t time);
MUST_CHECK int tracker_end_pass(struct tracker *tracker, uint32_t cpu);
void tracker_free(struct tracker *tracker);

#endif
