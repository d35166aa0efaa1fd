// SPDX-License-Identifier: MIT
/* The intervals in which events may be missing, by CPU and for all CPUs together. */
#ifndef TRACE_BREAKS_H
#define TRACE_BREAKS_H

#include "trace/trace.h"

#define ANY_CPU UINT32_MAX

/* Events may be missing after `from` and before `until`. */
struct interval {
	uint64_t from;
	uint64_t until;
};

/* Sorted and apart. */
typedef ARRAY(struct interval) interval_array;

struct breaks {
	const struct trace *trace;
	interval_array *by_cpu;
	size_t count;
	interval_array all;
};

/* Call breaks_free() whatever the result. */
MUST_CHECK int breaks_init(struct context *ctx, struct breaks *breaks, const struct trace *trace);
/* Each CPU's intervals come in time order. */
MUST_CHECK int breaks_add(struct context *ctx, struct breaks *breaks, uint32_t cpu,
			  struct interval interval);
/* Ends the adding, and allows the look-ups. */
MUST_CHECK int breaks_seal(struct context *ctx, struct breaks *breaks);

/* The index of the first interval that ends after that time, or their count. */
size_t breaks_next(const interval_array *intervals, uint64_t time);
/* Whether an event may be missing between those times, on that CPU or on ANY_CPU. */
bool breaks_between(const struct breaks *breaks, uint32_t cpu, uint64_t from, uint64_t until);
void breaks_free(struct breaks *breaks);

#endif
