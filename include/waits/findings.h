// SPDX-License-Identifier: MIT
/*
 * What the report of waits says. A thread is an index of the trace's threads. It is running,
 * runnable or blocked, or else in STATE_UNKNOWN, which counts nowhere.
 */
#ifndef WAITS_FINDINGS_H
#define WAITS_FINDINGS_H

#include "symbols/short_stacks.h"
#include "trace/writer.h"

#define STACK_SEPARATOR '\n'
#define MOST_NOTES 9

/* Handles of short stacks, or NO_HANDLE. */
struct place {
	uint32_t user;
	uint32_t kernel;
};

/* One wait, one delay, or one time that a thread held others up. */
struct episode {
	uint64_t time; /* of the row to look at */
	uint64_t length;
	uint32_t thread;
	enum thread_state state;
	struct place place;
};

/* Episodes of one kind. */
struct tally {
	uint64_t count;
	uint64_t total;
	struct episode longest;
	bool has_other_threads; /* than that of the longest */
};

/* What makes episodes alike. */
struct tally_key {
	struct place place;
	enum thread_state state;
	uint32_t owner;
};

/* Zeroed, it is empty. */
struct tallies {
	ARRAY(struct tally) all;
	struct interner indexes; /* by key */
};

struct thread_times {
	uint32_t thread;
	bool has_run;
	uint64_t running;
	uint64_t blocked;
	struct tally delays; /* its runnable spans */
	uint64_t median_delay;
	uint64_t p99_delay;
};

/* What the report lacks, and what would give it. */
struct note {
	const char *code;
	const char *text;
};

struct findings {
	const struct writer_setup *setup;
	struct short_stacks stacks;
	ARRAY(struct thread_times) threads; /* by thread, until they are ranked */
	struct tallies causes;
	struct tallies waits;
	struct tallies waits_by_name; /* of their thread */
	uint64_t left_out;            /* waits whose length is not known */
	bool has_unwoken_waits;
	bool knows_wakers;
	bool lacks_wakeups; /* those by other tasks, and by interrupts that hit those */
	struct note notes[MOST_NOTES];
	size_t note_count;
};

static inline bool is_blocked(enum thread_state state)
{
	return state == STATE_SLEEPING || state == STATE_UNINTERRUPTIBLE || state == STATE_STOPPED;
}

/* Of a blocked thread, as in sched_switch. */
static inline const char *state_letter(enum thread_state state)
{
	if (state == STATE_UNINTERRUPTIBLE)
		return "D";
	return state == STATE_STOPPED ? "T" : "S";
}

static inline const struct thread *findings_thread(const struct findings *findings, uint32_t thread)
{
	return &findings->setup->trace->threads.all.items[thread];
}

/* "" if it is not known. */
static inline const char *findings_name(const struct findings *findings, uint32_t thread)
{
	return thread_name(&findings->setup->trace->threads, findings_thread(findings, thread));
}

/* Its names, innermost first, with STACK_SEPARATOR between them. */
static inline struct span findings_stack(const struct findings *findings, uint32_t handle)
{
	return handle == NO_HANDLE ? (struct span){ 0 }
				   : interned_key(&findings->stacks.texts, handle);
}

/* The main thread of its process, or itself if that is not known. */
uint32_t findings_leader(const struct findings *findings, uint32_t thread, uint64_t time);
/* Never empty, and without control characters. */
void findings_put_name(struct buffer *out, const struct findings *findings, uint32_t thread);
void tally_add(struct tally *tally, const struct episode *episode, uint64_t amount);

/* Call findings_free() whatever the result. */
MUST_CHECK int findings_init(struct findings *findings, const struct writer_setup *setup);
MUST_CHECK int findings_add_wait(struct findings *findings, const struct episode *wait);
/* `held_up` is the sum over all threads that waited for it. */
MUST_CHECK int findings_add_cause(struct findings *findings, const struct episode *cause,
				  uint64_t held_up);
/* Ends the adding. Sorts each list by its total, and drops the threads that never ran. */
void findings_rank(struct findings *findings);
void findings_free(struct findings *findings);

#endif
