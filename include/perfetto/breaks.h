// SPDX-License-Identifier: MIT
/* The stretches of time in which events may be missing, by CPU and for the whole machine. */
#ifndef PERFETTO_BREAKS_H
#define PERFETTO_BREAKS_H

#include "trace/trace.h"

#define ANY_CPU UINT32_MAX

/* Events may be missing after `from` and before `until`. */
struct stretch {
	uint64_t from;
	uint64_t until;
};

/* Sorted and apart. */
typedef ARRAY(struct stretch) stretch_array;

struct cpu_breaks {
	uint64_t last_event;
	stretch_array stretches;
};

struct breaks {
	const struct trace *trace;
	struct cpu_breaks *cpus;
	size_t count;
	stretch_array all;
};

/* Call breaks_free() whatever the result. */
MUST_CHECK int breaks_init(struct context *ctx, struct breaks *breaks, const struct trace *trace);

static inline void breaks_see_event(struct breaks *breaks, uint32_t cpu, uint64_t time)
{
	breaks->cpus[cpu].last_event = time;
}

/* For a loss that ends at `time`, or a gap that begins then. */
MUST_CHECK int breaks_add(struct context *ctx, struct breaks *breaks, uint32_t cpu, uint64_t time);
/* Ends the adding, and allows breaks_between(). */
MUST_CHECK int breaks_seal(struct context *ctx, struct breaks *breaks);
/* The index of the first stretch that ends after that time, or their count. */
size_t breaks_next(const stretch_array *list, uint64_t time);
/* Whether an event may be missing between those times, on that CPU or on ANY_CPU. */
bool breaks_between(const struct breaks *breaks, uint32_t cpu, uint64_t from, uint64_t until);
void breaks_free(struct breaks *breaks);

#endif
