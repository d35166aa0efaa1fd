// SPDX-License-Identifier: MIT
#include "convert/result.h"

#include <stdlib.h>

static int count_types(struct context *ctx, struct conversion_result *result,
		       const struct pipeline *pipeline)
{
	const struct event_types *types = &pipeline->setup->trace->types;

	for (size_t i = 0; i < types->all.count; i++) {
		const struct event_type *type = types->all.items[i];
		struct event_count count = { type->system, type->name, pipeline->kept_by_type[i] };

		*(type->format ? &result->tracepoints : &result->samples) += count.count;
		if (type->format && count.count && array_push(ctx, &result->by_name, count) < 0)
			return -1;
	}
	return 0;
}

int result_count(struct context *ctx, struct conversion_result *result,
		 const struct pipeline *pipeline)
{
	const struct writer_setup *setup = pipeline->setup;

	for (uint32_t cpu = 0; cpu < setup->trace->cpu_count; cpu++) {
		result->busy_cpus += pipeline->cpus[cpu].has_events;
		if (array_push(ctx, &result->by_cpu, pipeline->cpus[cpu].tracepoints) < 0)
			return -1;
	}
	for (size_t i = 0; i < pipeline->writer->added.count; i++)
		if (array_push(ctx, &result->added, pipeline->writer->added.items[i]) < 0)
			return -1;
	result->has_times = pipeline->first_time <= pipeline->last_time;
	result->first_time = pipeline->first_time + (uint64_t)setup->time_shift;
	result->last_time = pipeline->last_time + (uint64_t)setup->time_shift;
	return count_types(ctx, result, pipeline);
}

void result_clear_counts(struct conversion_result *result)
{
	free(result->by_name.items);
	free(result->by_cpu.items);
	free(result->added.items);
	memset(&result->tracepoints, 0,
	       sizeof(*result) - offsetof(struct conversion_result, tracepoints));
	result->is_complete = false;
}
