// SPDX-License-Identifier: MIT
#include "convert/advice.h"

#include <inttypes.h>

#include "base/warning.h"
#include "convert/stack_advice.h"

#define MOST_LISTED 12

static void list_cpus(struct context *ctx, const struct trace *trace)
{
	size_t listed = 0;

	error_append(ctx, "--cpu matches none of them, which are on CPUs ");
	for (uint32_t first = 0, last; first < trace->cpu_count; first = last + 1) {
		for (last = first; trace->cpu_stats[first].events && last + 1 < trace->cpu_count &&
				   trace->cpu_stats[last + 1].events;)
			last++;
		if (!trace->cpu_stats[first].events || ++listed > MOST_LISTED)
			continue;
		error_append(ctx, "%s%" PRIu32, listed > 1 ? "," : "", first);
		if (last > first)
			error_append(ctx, "-%" PRIu32, last);
	}
	error_append(ctx, "%s", listed > MOST_LISTED ? " and more" : "");
}

/* The newest threads are the likeliest to be wanted, so the list starts at the highest id. */
static void list_threads(struct context *ctx, const struct trace *trace,
			 const struct filter *filter)
{
	size_t count = trace->threads.all.count;

	error_append(ctx, "no thread with events passes%s%s%s; the recording has %zu thread%s",
		     filter->tids.ranges.count ? " --tid" : "",
		     filter->pids.ranges.count ? " --pid" : "", filter->comm ? " --comm" : "",
		     count, count == 1 ? "" : "s");
	for (size_t i = 0; i < MIN(count, MOST_LISTED); i++) {
		const struct thread *thread = &trace->threads.all.items[count - 1 - i];

		error_append(ctx, "%s %.32s %d/%d", i ? "," : ", such as (NAME PID/TID)",
			     thread_name(&trace->threads, thread), thread->process, thread->tid);
	}
}

static void list_events(struct context *ctx, const struct event_types *types)
{
	size_t listed = 0;

	error_append(ctx, "--event keeps only events that never fired; those that did are");
	for (size_t i = 0; i < types->all.count && listed < MOST_LISTED; i++)
		if (types->all.items[i]->samples)
			error_append(ctx, "%s %.64s:%.64s", listed++ ? "," : "",
				     types->all.items[i]->system, types->all.items[i]->name);
}

/* Each event counts under the first filter that it fails, so the last with any dropped the rest. */
static enum filter_result filter_to_blame(const struct pipeline *pipeline)
{
	const struct filter *filter = pipeline->setup->selection->filter;

	for (enum filter_result result = FILTERED_BY_TID; result > FILTER_KEEPS; result--)
		if (pipeline->counts.results[result])
			return result;
	if (filter_picks_threads(filter))
		return FILTERED_BY_TID;
	if (filter->by_time)
		return FILTERED_BY_TIME;
	return filter->cpus.ranges.count ? FILTERED_BY_CPU : FILTERED_BY_EVENT;
}

int fail_all_filtered(const struct pipeline *pipeline)
{
	enum filter_result culprit = filter_to_blame(pipeline);
	const struct trace *trace = pipeline->setup->trace;
	struct context *ctx = pipeline->setup->ctx;

	set_error(ctx, ERROR_NO_EVENTS, "the filters leave no events: ");
	if (culprit == FILTERED_BY_TID)
		list_threads(ctx, trace, pipeline->setup->selection->filter);
	else if (culprit == FILTERED_BY_CPU)
		list_cpus(ctx, trace);
	else if (culprit == FILTERED_BY_EVENT)
		list_events(ctx, &trace->types);
	else
		error_append(ctx,
			     "--time matches none of them; the recording spans %" PRIu64
			     ".%09" PRIu64 ",%" PRIu64 ".%09" PRIu64
			     ", in seconds as `perf script` prints them",
			     trace->first_time / NANOSECONDS, trace->first_time % NANOSECONDS,
			     trace->last_time / NANOSECONDS, trace->last_time % NANOSECONDS);
	error_append(ctx, "; widen the filters, or accept an empty trace with --allow-empty");
	return -1;
}

static void advise_on_threads(const struct conversion_options *options, const struct trace *trace,
			      struct context *ctx)
{
	const struct event_type *switches =
		event_types_find(&trace->types, "sched", "sched_switch");
	const struct threads *threads = &trace->threads;

	if (threads->stand_ins)
		keep_warning(ctx, WARNING_STAND_IN_IDS, !switches || !switches->format,
			     "perf ran in a container, so made-up ids from %d on stand in for %d "
			     "thread%s with no tracepoint sample; record `-e sched:sched_switch` "
			     "as well",
			     FIRST_STAND_IN, threads->stand_ins,
			     threads->stand_ins == 1 ? "" : "s");
	if (threads->reused_id)
		keep_warning(
			ctx, WARNING_THREAD_ID_REUSED,
			strcmp(options->writer_type->name, "perfetto") != 0,
			"thread ids were used again, such as %d; a trace.dat shows each under its "
			"last holder's name, and a Perfetto trace tells them apart",
			threads->reused_id);
}

void give_advice(const struct conversion_options *options, const struct pipeline *pipeline,
		 const struct conversion_result *result)
{
	const struct event_types *types = &pipeline->setup->trace->types;
	struct context *ctx = pipeline->setup->ctx;

	for (size_t i = 0; i < types->all.count; i++)
		if (pipeline->counts.kept_by_type[i] && types->all.items[i]->times_recorded > 1)
			add_warning(ctx, WARNING_RECORDED_TWICE,
				    "%.24s:%.48s was recorded more than once, so each hit may show "
				    "twice; name it once to `perf record`",
				    types->all.items[i]->system, types->all.items[i]->name);
	if (pipeline->writer->outcome.wanted_kernel_symbols &&
	    result->kernel_symbols->source == SOURCE_NONE && strcmp(options->kallsyms, "auto") == 0)
		add_warning(
			ctx, WARNING_NO_SYMBOLS,
			"the recorded kernel's symbols were not found, so addresses stay bare; run "
			"`sudo cat /proc/kallsyms >FILE` on that machine, and add --kallsyms FILE");
	advise_on_threads(options, pipeline->setup->trace, ctx);
	advise_on_stacks(ctx, result, pipeline->setup->symbols);
}
