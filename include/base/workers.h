// SPDX-License-Identifier: MIT
/*
 * Threads that read, write and compress while the main thread parses. A job that no worker has
 * taken is run by whoever waits for it, so everything works, unchanged, with no workers at all.
 */
#ifndef BASE_WORKERS_H
#define BASE_WORKERS_H

#include "base/context.h"

/* Embed it, zeroed, in what the job works on. */
struct job {
	void (*run)(struct job *job);
	struct job *next;
	enum {
		JOB_IDLE,
		JOB_QUEUED,
		JOB_RUNNING
	} state;
};

struct workers;

/* Starts up to `count` threads, and makes do with fewer. NULL is a valid pool of none. */
struct workers *workers_start(unsigned int count);
unsigned int workers_count(const struct workers *workers);
void workers_submit(struct workers *workers, struct job *job);
/* Returns once the job is done; at once if it was never submitted. */
void workers_wait(struct workers *workers, struct job *job);
/* Like workers_wait(), but a job that has not begun is dropped. */
void workers_cancel(struct workers *workers, struct job *job);
/* No job may be outstanding. */
void workers_stop(struct workers *workers);

#endif
