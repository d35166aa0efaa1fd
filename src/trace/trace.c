// SPDX-License-Identifier: MIT
#include "trace/trace.h"

#include <stdlib.h>

#include "base/limits.h"

int trace_init(struct context *ctx, struct trace *trace)
{
	trace->cpu_count = 1;
	trace->census = allocate(ctx, LIMIT_CPUS, sizeof(*trace->census));
	return trace->census ? 0 : -1;
}

bool trace_time_span(const struct trace *trace, uint64_t *first, uint64_t *last)
{
	*first = UINT64_MAX;
	*last = 0;
	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
		if (!trace->census[cpu].events)
			continue;
		*first = MIN(*first, trace->census[cpu].first_time);
		*last = MAX(*last, trace->census[cpu].last_time);
	}
	return *first <= *last;
}

void trace_free(struct trace *trace)
{
	formats_free(&trace->formats);
	buffer_free(&trace->printk_formats);
	free(trace->threads.items);
	names_free(&trace->names);
	maps_free(&trace->maps);
	symbols_free(&trace->symbols);
	free(trace->census);
}
