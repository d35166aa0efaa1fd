// SPDX-License-Identifier: MIT
/* Joins perf's account of tasks with the payloads' thread ids into the trace's threads. */
#ifndef PERF_SURVEY_THREADS_H
#define PERF_SURVEY_THREADS_H

#include "perf/records/tasks.h"
#include "perf/survey/payload_threads.h"

/* Comes after tasks_play(). `records_missing` says that a task's last COMM may be gone. */
MUST_CHECK int threads_build(struct context *ctx, struct trace *trace, struct tasks *tasks,
			     struct payload_threads *seen_threads, bool records_missing);

#endif
