// SPDX-License-Identifier: MIT
/*
 * Processes and threads, with their births and exits. The trace processor makes a second thread of
 * an id that is mentioned before the birth or after the exit, and the kernel's events of a thread
 * go on after perf's EXIT record. So all mentions are noted first, and the lifetimes written last.
 */
#ifndef PERFETTO_LIFETIMES_H
#define PERFETTO_LIFETIMES_H

#include "perfetto/packets.h"

struct lifetimes {
	struct packets *packets;
	const struct threads *threads;
	struct lifetime *all; /* by the thread's index */
	const struct thread *last_mentioned;
};

/* Call lifetimes_free() whatever the result. */
MUST_CHECK int lifetimes_init(struct lifetimes *lifetimes, struct packets *packets);
/* Returns the thread, or NULL if it is not listed. */
const struct thread *lifetimes_mention(struct lifetimes *lifetimes, int32_t tid, uint64_t time);
/* A typed task_newtask is a mention that starts its thread by itself. */
void lifetimes_see_newtask(struct lifetimes *lifetimes, int32_t tid, uint64_t time);
/*
 * Perfetto's sched_switch cannot say that it is unknown what ran. Where that has to be said, each
 * stint is written as two task states instead.
 */
MUST_CHECK int lifetimes_write_stint(struct lifetimes *lifetimes, const struct stint *stint);
/*
 * A new thread is in the state "Created" until it is seen to run, so where it may run unseen among
 * others that are drawn, it is better not to `start_threads`. Processes start anyway.
 */
MUST_CHECK int lifetimes_write(struct lifetimes *lifetimes, bool start_threads);
void lifetimes_free(struct lifetimes *lifetimes);

#endif
