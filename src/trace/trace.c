// SPDX-License-Identifier: MIT
#include "trace/trace.h"

#include <stdlib.h>

#include "base/limits.h"

int trace_init(struct context *ctx, struct trace *trace)
{
	trace->cpu_count = 1;
	trace->cpu_stats = allocate(ctx, LIMIT_CPUS, sizeof(*trace->cpu_stats));
	return trace->cpu_stats ? 0 : -1;
}

bool trace_time_span(const struct trace *trace, uint64_t *first, uint64_t *last)
{
	*first = UINT64_MAX;
	*last = 0;
	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
		if (!trace->cpu_stats[cpu].events)
			continue;
		*first = MIN(*first, trace->cpu_stats[cpu].first_time);
		*last = MAX(*last, trace->cpu_stats[cpu].last_time);
	}
	return *first <= *last;
}

void trace_free(struct trace *trace)
{
	event_types_free(&trace->types);
	buffer_free(&trace->printk_formats);
	free(trace->threads.items);
	names_free(&trace->names);
	free(trace->cpu_stats);
}
