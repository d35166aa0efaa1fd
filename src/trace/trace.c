// SPDX-License-Identifier: MIT
#include "trace/trace.h"

#include <stdlib.h>

#include "base/limits.h"

int trace_init(struct context *ctx, struct trace *trace)
{
	trace->cpu_count = 1;
	trace->cpu_stats = allocate(ctx, LIMIT_CPUS + 1, sizeof(*trace->cpu_stats));
	return trace->cpu_stats ? 0 : -1;
}

void trace_free(struct trace *trace)
{
	event_types_free(&trace->types);
	buffer_free(&trace->printk_formats);
	free(trace->counters.items);
	threads_free(&trace->threads);
	interner_free(&trace->names);
	free(trace->cpu_stats);
	free(trace->kept_stats);
}
