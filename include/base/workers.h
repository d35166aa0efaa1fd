// SPDX-License-Identifier: MIT
/*
 * Threads that read, write and compress while the main thread parses. A job that no worker has
 * taken is done by whoever waits for it, so everything works, unchanged, with no workers at all.
 */
#ifndef BASE_WORKERS_H
#define BASE_WORKERS_H

#include "base/buffer.h"

#define JOB_RING_MOST 16U

/* Bytes on their way to or from a file. Once submitted, only `perform` touches them. */
struct job {
	struct buffer bytes;
	int fd;
	uint64_t offset;
	int error; /* as read_at() and write_at() give it */
	void *user;

	void (*perform)(struct job *job);
	struct job *next;
	enum {
		JOB_IDLE,
		JOB_QUEUED,
		JOB_RUNNING
	} state;
};

/* Jobs that are used in turn, so that their results come back in the order they were submitted. */
struct job_ring {
	struct workers *workers;
	unsigned int count;
	unsigned int turn;
	struct job jobs[JOB_RING_MOST];
};

/* Starts up to `count` threads, and makes do with fewer. NULL is a valid pool of none. */
struct workers *workers_start(unsigned int count);
unsigned int workers_count(const struct workers *workers);
/* Every ring must have been freed. */
void workers_stop(struct workers *workers);

/* Up to `count` jobs will be in flight. */
void job_ring_init(struct job_ring *ring, struct workers *workers, unsigned int count);
/* The job whose turn it is, once it is done. The caller takes its result, and may then reuse it. */
struct job *job_ring_next(struct job_ring *ring);
void job_ring_submit(struct job_ring *ring, struct job *job, void (*perform)(struct job *job));
/* Waits for every job, and returns the first `error` among them. */
MUST_CHECK int job_ring_finish(struct job_ring *ring);
/* Drops the jobs that have not begun, and waits for the rest. The ring may be zeroed. */
void job_ring_free(struct job_ring *ring);

/* A `perform` that writes `bytes` at `offset` of `fd`. */
void job_write(struct job *job);

#endif
