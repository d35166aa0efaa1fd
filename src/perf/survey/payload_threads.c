// SPDX-License-Identifier: MIT
#include "perf/survey/payload_threads.h"

#include <stdlib.h>

static int index_last(struct context *ctx, struct payload_threads *seen_threads, uint32_t tid)
{
	if (tid >= PID_LIMIT)
		return table_set(ctx, &seen_threads->other_ids, tid, seen_threads->all.count - 1);
	if (!seen_threads->index_plus_one &&
	    !(seen_threads->index_plus_one = allocate(ctx, PID_LIMIT, sizeof(uint32_t))))
		return -1;
	seen_threads->index_plus_one[tid] = (uint32_t)seen_threads->all.count;
	return 0;
}

struct payload_thread *
payload_threads_find_or_add(struct context *ctx, struct payload_threads *seen_threads, int32_t tid)
{
	struct payload_thread seen = { .tid = tid, .first_time = UINT64_MAX, .task = NO_INDEX };
	size_t index = table_get(&seen_threads->other_ids, (uint32_t)tid);

	if (index != NO_INDEX)
		return &seen_threads->all.items[index];
	index = seen_threads->all.count;

	seen_threads->recent = NULL; /* it is about to move */
	if (index == LIMIT_THREADS) {
		(void)fail_limit(ctx, "threads", LIMIT_THREADS);
		return NULL;
	}
	if (array_push(ctx, &seen_threads->all, seen) < 0 ||
	    index_last(ctx, seen_threads, (uint32_t)tid) < 0)
		return NULL;
	return &seen_threads->all.items[index];
}

/* By majority: an exec in a second thread swaps ids, and old kernels give a dying task id 0. */
static bool shows_namespace(const struct payload_threads *seen_threads)
{
	size_t same = 0, different = 0;

	for (size_t i = 0; i < seen_threads->all.count; i++) {
		const struct payload_thread *seen = &seen_threads->all.items[i];

		same += seen->perf_tid && seen->perf_tid == seen->tid;
		different += seen->perf_tid && seen->perf_tid != seen->tid;
	}
	return different ? different >= same : seen_threads->saw_outsider && !same;
}

int payload_threads_end_run(struct context *ctx, struct payload_threads *seen_threads,
			    struct tasks *tasks)
{
	if (shows_namespace(seen_threads) && tasks_enter_namespace(ctx, tasks) < 0)
		return -1;
	seen_threads->saw_outsider = false;
	for (size_t i = 0; i < seen_threads->all.count; i++) {
		struct payload_thread *seen = &seen_threads->all.items[i];
		struct thread_span pair = { .first_time = seen->first_time,
					    .last_time = seen->last_time,
					    .perf_pid = seen->perf_pid,
					    .perf_tid = seen->perf_tid,
					    .tid = seen->tid,
					    .run = tasks->run };

		if (seen->perf_tid && array_push(ctx, &tasks->spans, pair) < 0)
			return -1;
		seen->perf_tid = 0;
		seen->first_time = UINT64_MAX;
		seen->last_time = 0;
	}
	return 0;
}

void payload_threads_free(struct payload_threads *seen_threads)
{
	free(seen_threads->all.items);
	free(seen_threads->index_plus_one);
	table_free(&seen_threads->other_ids);
	memset(seen_threads, 0, sizeof(*seen_threads));
}
