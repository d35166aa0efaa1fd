// SPDX-License-Identifier: MIT
/* Joins perf's account of tasks with the payloads' thread ids into the trace's threads. */
#ifndef PERF_THREADS_H
#define PERF_THREADS_H

#include "perf/sightings.h"
#include "perf/tasks.h"

/* Comes after tasks_play(). `records_missing` says that a task's last COMM may be gone. */
MUST_CHECK int threads_build(struct context *ctx, struct trace *trace, struct tasks *tasks,
			     struct sightings *sightings, bool records_missing);

#endif
