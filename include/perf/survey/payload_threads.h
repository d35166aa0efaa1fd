// SPDX-License-Identifier: MIT
/*
 * The threads that payloads mention. Payloads hold the kernel's ids, while perf's own records hold
 * those of the PID namespace that perf ran in. A tracepoint sample has both, and so pairs them.
 */
#ifndef PERF_SURVEY_PAYLOAD_THREADS_H
#define PERF_SURVEY_PAYLOAD_THREADS_H

#include "perf/records/sample.h"
#include "perf/records/tasks.h"

#define COMM_SIZE 16

struct payload_thread {
	int32_t tid; /* the kernel's */
	/* These four are of the samples that paired it in the run that is being read. */
	int32_t perf_tid; /* 0 if there are none */
	uint64_t first_time;
	uint64_t last_time;
	int32_t perf_pid;
	uint32_t task; /* the last to have events under this id, or NO_INDEX; for threads_build() */
	uint64_t name_time;
	char name[COMM_SIZE]; /* the latest in a scheduler event; need not end in NUL */
};

/* Zeroed, it is empty. */
struct payload_threads {
	ARRAY(struct payload_thread) all;
	/* Where each is in `all`. An array for the ids that a kernel gives out: it stays in cache.
	 */
	uint32_t *index_plus_one;
	struct table other_ids;
	struct payload_thread *recent; /* a thread's events come in runs; may be NULL */
	bool saw_outsider;             /* a thread that perf had no id for */
};

struct payload_thread *
payload_threads_find_or_add(struct context *ctx, struct payload_threads *seen_threads, int32_t tid);

static HOT_INLINE struct payload_thread *
payload_threads_get(struct context *ctx, struct payload_threads *seen_threads, int32_t tid)
{
	if ((uint32_t)tid < PID_LIMIT && seen_threads->index_plus_one &&
	    seen_threads->index_plus_one[tid])
		return &seen_threads->all.items[seen_threads->index_plus_one[tid] - 1];
	return payload_threads_find_or_add(ctx, seen_threads, tid);
}

static HOT_INLINE void payload_thread_take_name(struct payload_thread *seen,
						const struct field *field,
						const struct sample *sample, bool big_endian)
{
	struct span name;

	if (!field || sample->time < seen->name_time ||
	    !field_bytes(field, sample->payload, big_endian, &name) || !name.size || !name.data[0])
		return;
	seen->name_time = sample->time;
	if (name.size >= COMM_SIZE)
		memcpy(seen->name, name.data, COMM_SIZE);
	else
		memcpy(memset(seen->name, 0, COMM_SIZE), name.data, name.size);
}

/* Takes in a tracepoint sample whose format is known. */
static HOT_INLINE int payload_threads_note(struct context *ctx,
					   struct payload_threads *seen_threads,
					   const struct sample *sample, bool big_endian)
{
	const struct format *format = sample->attr->format;
	int32_t tid = sample_payload_tid(sample, big_endian);
	int32_t perf_tid = sample_tid(sample, big_endian);
	struct payload_thread *seen = seen_threads->recent;
	uint64_t subject;

	if (!seen || seen->tid != tid) {
		seen = seen_threads->recent = payload_threads_get(ctx, seen_threads, tid);
		if (!seen)
			return -1;
	}
	if (perf_tid > 0) {
		if (unlikely(sample->time < seen->first_time))
			seen->first_time = sample->time;
		if (sample->time >= seen->last_time) {
			seen->last_time = sample->time;
			if (unlikely(seen->perf_tid != perf_tid)) {
				seen->perf_tid = perf_tid;
				seen->perf_pid = sample_pid(sample, big_endian);
			}
		}
	} else if (perf_tid == 0 && tid > 0) {
		seen_threads->saw_outsider = true;
	}
	if (format->role == ROLE_OTHER ||
	    !field_number(format->subject_tid, sample->payload, big_endian, &subject))
		return 0;
	payload_thread_take_name(seen, format->current_name, sample, big_endian);
	seen = payload_threads_get(ctx, seen_threads, (int32_t)subject);
	if (!seen)
		return -1;
	if (format->role == ROLE_SWITCH)
		seen_threads->recent = seen;
	payload_thread_take_name(seen, format->subject_name, sample, big_endian);
	return 0;
}

/* Hands the run's pairs of ids to `tasks`, and tells it whether perf's differ from the kernel's. */
MUST_CHECK int payload_threads_end_run(struct context *ctx, struct payload_threads *seen_threads,
				       struct tasks *tasks);
void payload_threads_free(struct payload_threads *seen_threads);

#endif
