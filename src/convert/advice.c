// SPDX-License-Identifier: MIT
#include "convert/advice.h"

#include <inttypes.h>

#include "base/text.h"

#define MOST_LISTED 12
#define FILES_NAMED 3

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

/* The index of the file with the most unnamed frames that is not `taken`, or `count`. */
static size_t next_unnamed(const struct file_count *files, size_t count, const size_t *taken,
			   size_t taken_count)
{
	size_t best = count;

	for (size_t i = 0; i < count; i++) {
		bool is_taken = false;

		for (size_t k = 0; k < taken_count; k++)
			is_taken |= taken[k] == i;
		if (!is_taken && files[i].frames.unnamed &&
		    (best == count || files[i].frames.unnamed > files[best].frames.unnamed))
			best = i;
	}
	return best;
}

static const char *remedy_for(const struct dso_report *file, const struct dso_options *options)
{
	if (file->was_replaced)
		return "the file at that path is not provably the one that ran, so give the "
		       "recorded one with --symfs DIR, or record with `perf record --buildid-all`";
	if (!file->is_file)
		return "for JIT code, have the runtime write /tmp/perf-PID.map; for the vdso, "
		       "bring perf's build-id cache";
	if (strcmp(file->source, "none") != 0)
		return options->debuginfod ? "install their debug symbols"
					   : "install their debug symbols, or add --debuginfod";
	return "copy the recorded machine's files to a folder and add --symfs DIR, or bring perf's "
	       "build-id cache (`perf archive`)";
}

static void advise_on_names(struct context *ctx, const struct conversion_result *result,
			    const struct dso_options *options)
{
	const struct file_count *files = result->files.items;
	size_t count = result->files.count, worst[FILES_NAMED], named = 0;
	uint64_t unnamed = 0, all = 0;
	struct buffer list = { 0 };

	for (size_t i = 0; i < count; i++) {
		unnamed += files[i].frames.unnamed;
		all += files[i].frames.unnamed + files[i].frames.named;
		if (files[i].frames.named && !files[i].report.verified)
			add_warning(ctx, WARNING_NAMES_UNVERIFIED,
				    "the names from %.300s, for one, are unverified, since the "
				    "recording has no build id for it; "
				    "make sure that it is the file that ran, or record with `perf "
				    "record --buildid-all`",
				    files[i].report.source_path ? files[i].report.source_path
								: files[i].report.path);
	}
	for (; named < FILES_NAMED &&
	       (worst[named] = next_unnamed(files, count, worst, named)) < count;
	     named++)
		buffer_printf(&list, "%s%.300s (%" PRIu64 ")", named ? ", " : "",
			      files[worst[named]].report.path, files[worst[named]].frames.unnamed);
	if (named && strcmp(options->symfs, "none") != 0)
		add_warning(ctx, WARNING_NO_NAMES,
			    "%" PRIu64 " of %" PRIu64
			    " user frames have no function's name, most of them in %s; %s",
			    unnamed, all, buffer_text(&list),
			    remedy_for(&files[worst[0]].report, options));
	buffer_free(&list);
}

void give_advice(const struct conversion_options *options, const struct pipeline *pipeline,
		 const struct conversion_result *result)
{
	const struct event_types *types = &pipeline->setup->trace->types;
	uint64_t cut = result->left_out.cut_stacks;
	struct context *ctx = pipeline->setup->ctx;

	for (size_t i = 0; i < types->all.count; i++)
		if (pipeline->counts.kept_by_type[i] && types->all.items[i]->times_recorded > 1)
			add_warning(
				ctx, WARNING_RECORDED_TWICE,
				"%s:%s was recorded more than once, so each hit may show more than "
				"once; name it once to `perf record`",
				types->all.items[i]->system, types->all.items[i]->name);
	if (pipeline->writer->wanted_kernel_symbols &&
	    result->kernel_symbols->source == SOURCE_NONE && strcmp(options->kallsyms, "auto") == 0)
		add_warning(
			ctx, WARNING_NO_SYMBOLS,
			"the recorded kernel's symbols were not found, so addresses stay bare; run "
			"`sudo cat /proc/kallsyms >kallsyms` on that machine, and add --kallsyms "
			"kallsyms");
	advise_on_names(ctx, result, &options->dso);
	if (cut)
		add_warning(
			ctx, WARNING_DWARF_STACKS,
			"%" PRIu64
			" DWARF stacks end early, where the dump or the unwind tables do; give the "
			"recorded files with --symfs DIR, or record a larger dump with `perf "
			"record --call-graph dwarf,32768`",
			cut);
}
