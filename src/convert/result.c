// SPDX-License-Identifier: MIT
#include "convert/result.h"

#include <stdlib.h>

static int count_types(struct context *ctx, struct conversion_result *result,
		       const struct pipeline *pipeline)
{
	const struct event_types *types = &pipeline->setup->trace->types;

	for (size_t i = 0; i < types->all.count; i++) {
		const struct event_type *type = types->all.items[i];
		struct event_count count = { type->system, type->name,
					     pipeline->counts.kept_by_type[i] };

		*(type->format ? &result->tracepoints : &result->samples) += count.count;
		if (type->format && count.count && array_push(ctx, &result->by_name, count) < 0)
			return -1;
	}
	return 0;
}

static int count_files(struct context *ctx, struct conversion_result *result,
		       const struct symbols *symbols)
{
	result->unmapped = symbols->frame_counts[dsos_count(symbols->dsos)];
	for (uint32_t dso = 0; dso < dsos_count(symbols->dsos); dso++) {
		struct frame_count frames = symbols->frame_counts[dso];

		if ((frames.named || frames.unnamed) &&
		    array_push(ctx, &result->files,
			       (struct file_count){ symbols_describe(symbols, dso), frames }) < 0)
			return -1;
	}
	return 0;
}

int result_count(struct context *ctx, struct conversion_result *result,
		 const struct pipeline *pipeline)
{
	const struct writer_setup *setup = pipeline->setup;
	const struct pass_counts *counts = &pipeline->counts;

	for (uint32_t cpu = 0; cpu < setup->trace->cpu_count; cpu++) {
		result->busy_cpus +=
			pipeline->cpus[cpu].has_events || pipeline->cpus[cpu].last_other;
		if (array_push(ctx, &result->by_cpu, pipeline->cpus[cpu].tracepoints) < 0)
			return -1;
	}
	for (size_t i = 0; i < pipeline->writer->outcome.added.count; i++)
		if (array_push(ctx, &result->added, pipeline->writer->outcome.added.items[i]) < 0)
			return -1;
	result->has_times = counts->events.first <= counts->events.last;
	result->first_time = shifted_time(setup, counts->events.first);
	result->last_time = shifted_time(setup, counts->events.last);
	result->span = result->has_times ? counts->all.last - counts->all.first : 0;
	result->hint = pipeline->writer->outcome.hint;
	result->switches = counts->switches;
	result->lane_count = setup->trace->lane_count;
	result->first_lane = trace_real_cpu_count(setup->trace);
	return count_types(ctx, result, pipeline) < 0 ? -1
						      : count_files(ctx, result, setup->symbols);
}

void result_clear_counts(struct conversion_result *result)
{
	free(result->by_name.items);
	free(result->by_cpu.items);
	free(result->added.items);
	free(result->files.items);
	memset(&result->tracepoints, 0,
	       sizeof(*result) - offsetof(struct conversion_result, tracepoints));
	result->is_complete = false;
}
