// SPDX-License-Identifier: MIT
/*
 * Processes and threads, with their births and exits. The trace processor makes a second thread of
 * an id that is mentioned before the birth or after the exit, and the kernel's events of a thread
 * go on after perf's EXIT record. So all mentions are noted first, and the threads written last.
 */
#ifndef PERFETTO_THREADS_H
#define PERFETTO_THREADS_H

#include "perfetto/packets.h"

/* The times are the recording's own. */
struct mentions {
	uint64_t first;
	uint64_t last;
	bool exist;
	bool start_thread; /* one is a typed task_newtask, which starts the thread by itself */
};

struct threads {
	struct packets *packets;
	struct mentions *mentions; /* by the thread's index */
	const struct thread *last_found;
};

/* Call threads_free() whatever the result. */
MUST_CHECK int threads_init(struct threads *threads, struct packets *packets);
/* These three take a shifted time. The first two return NULL for a thread that is not listed. */
const struct thread *threads_find(struct threads *threads, int32_t tid, uint64_t time);
const struct thread *threads_mention(struct threads *threads, int32_t tid, uint64_t time);
void threads_see_newtask(struct threads *threads, int32_t tid, uint64_t time);
/*
 * A new thread is in the state "Created" until it is seen to run, so where it may run unseen among
 * others that are drawn, it is better not to `start_threads`. Processes start anyway.
 */
MUST_CHECK int threads_write(struct threads *threads, bool start_threads);
void threads_free(struct threads *threads);

#endif
