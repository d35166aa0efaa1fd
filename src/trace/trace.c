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

const struct thread *trace_find_thread(const struct trace *trace, int32_t tid, uint64_t time)
{
	const struct thread *threads = trace->threads.items;
	size_t low = 0, high = trace->threads.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (threads[middle].tid < tid ||
		    (threads[middle].tid == tid && threads[middle].born <= time))
			low = middle + 1;
		else
			high = middle;
	}
	if (low && threads[low - 1].tid == tid)
		return &threads[low - 1];
	/* The clocks of two CPUs can put a thread's first event just before its birth. */
	return low < trace->threads.count && threads[low].tid == tid ? &threads[low] : NULL;
}

void trace_free(struct trace *trace)
{
	event_types_free(&trace->types);
	buffer_free(&trace->printk_formats);
	free(trace->counters.items);
	free(trace->threads.items);
	free(trace->former_names.items);
	interner_free(&trace->names);
	free(trace->cpu_stats);
	free(trace->kept_stats);
}
