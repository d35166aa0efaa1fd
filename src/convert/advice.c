// SPDX-License-Identifier: MIT
#include "convert/advice.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

#define MOST_LISTED 12
/* These keep a warning within 200 characters. A path that the user must fill gets more. */
#define MOST_PATH_SHOWN 52
#define MOST_TRIED_PATH_SHOWN 80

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

struct short_path {
	char text[MOST_TRIED_PATH_SHOWN + 1];
};

/* The end of a path says the most. */
static struct short_path shorten_to(const char *path, size_t most)
{
	size_t size = strlen(path);
	const char *mark = size > most ? "..." : "";
	struct short_path shown;

	if (*mark)
		path += size - (most - strlen(mark));
	while (*mark && (*path & 0xc0) == 0x80)
		path++;
	snprintf(shown.text, sizeof(shown.text), "%s%s", mark, path);
	return shown;
}

static struct short_path shorten(const char *path)
{
	return shorten_to(path, MOST_PATH_SHOWN);
}

static void warn_of_unverified(struct context *ctx, const struct dso_report *file)
{
	add_warning(
		ctx, WARNING_NAMES_UNVERIFIED, "the names from %s are unverified: %s",
		shorten(file->is_file || !file->source_path ? file->path : file->source_path).text,
		file->is_file ? "it may be another build; record with `perf record --buildid-mmap`"
			      : "make sure that the recorded process wrote it");
}

static void warn_of_missing_jit_file(struct context *ctx, const char *path, bool may_be_here)
{
	if (may_be_here)
		add_warning(
			ctx, WARNING_NO_JIT_MAP,
			"JIT code has no names without %s; have the runtime write it, or copy a "
			"container's there",
			shorten_to(path, MOST_TRIED_PATH_SHOWN).text);
	else
		add_warning(
			ctx, WARNING_NO_JIT_MAP,
			"JIT code has no names without the recorded machine's %s; copy it below "
			"DIR, and add --symfs DIR",
			shorten(path).text);
}

/* Returns whether it knows why the file's frames have no names. */
static bool warn_of_cause(struct context *ctx, const struct dso_report *file, bool may_be_here)
{
	const char *ambiguous = file->ambiguous_jit_file;

	if (file->was_replaced)
		add_warning(
			ctx, WARNING_WRONG_FILE,
			"%s is not the file that ran; put that one under this path in a folder, "
			"and add --symfs FOLDER",
			shorten(file->path).text);
	if (file->refused_jit_file)
		add_warning(
			ctx, WARNING_NO_JIT_MAP,
			"%s is another user's, or older than the JIT code; if it is the right one, "
			"add --symfs /",
			shorten(file->refused_jit_file).text);
	else if (file->missing_jit_file)
		warn_of_missing_jit_file(ctx, file->missing_jit_file, may_be_here);
	if (ambiguous)
		add_warning(
			ctx, WARNING_JIT_AMBIGUOUS, "%s has several names for one address; %s",
			shorten(ambiguous).text,
			jit_dump_pid(ambiguous)
				? "to tell them apart by time, record with `perf record -k mono`"
				: "record a jitdump: `perf record -k mono node --perf-prof`");
	return file->was_replaced || file->missing_jit_file || file->refused_jit_file || ambiguous;
}

static const char *remedy_for(const struct dso_report *file, const struct dso_options *options)
{
	if (strcmp(file->path, VDSO_PATH) == 0 && !file->was_found)
		return "bring its copy with `perf archive`";
	if (!file->is_file && !file->was_found)
		return "convert once the runtime has exited";
	if (!file->was_found)
		return "copy it below DIR, and add --symfs DIR";
	return options->debuginfod ? "install its debug symbols"
				   : "install its debug symbols, or add --debuginfod";
}

static void advise_on_names(struct context *ctx, const struct conversion_result *result,
			    const struct dso_options *options, struct dsos *dsos)
{
	const struct file_count *files = result->files.items, *worst = NULL;
	uint64_t unnamed = 0, all = 0;
	bool may_be_here, has_cause;

	for (size_t i = 0; i < result->files.count; i++) {
		unnamed += files[i].frames.unnamed;
		all += files[i].frames.unnamed + files[i].frames.named;
		if (files[i].frames.named && !files[i].report.verified)
			warn_of_unverified(ctx, &files[i].report);
		if (!worst || files[i].frames.unnamed > worst->frames.unnamed)
			worst = &files[i];
	}
	if (!unnamed || !dsos_root(dsos))
		return;
	may_be_here = *dsos_root(dsos) || dsos_local_origin(dsos);
	has_cause = warn_of_cause(ctx, &worst->report, may_be_here);
	add_warning(
		ctx, WARNING_NO_NAMES,
		"%" PRIu64 " of %" PRIu64 " user frames have no name, most in %s (%" PRIu64 "); %s",
		unnamed, all, shorten(worst->report.path).text, worst->frames.unnamed,
		has_cause ? "the warning before says why" : remedy_for(&worst->report, options));
	for (size_t i = 0; i < result->files.count; i++)
		if (files[i].frames.unnamed)
			warn_of_cause(ctx, &files[i].report, may_be_here);
}

static bool lacks_files(const struct conversion_result *result)
{
	for (size_t i = 0; i < result->files.count; i++) {
		const struct dso_report *file = &result->files.items[i].report;

		if (file->is_file && !file->was_found)
			return true;
	}
	return false;
}

void give_advice(const struct conversion_options *options, const struct pipeline *pipeline,
		 const struct conversion_result *result)
{
	const struct event_types *types = &pipeline->setup->trace->types;
	uint64_t cut = result->left_out.cut_stacks;
	struct context *ctx = pipeline->setup->ctx;

	for (size_t i = 0; i < types->all.count; i++)
		if (pipeline->counts.kept_by_type[i] && types->all.items[i]->times_recorded > 1)
			add_warning(ctx, WARNING_RECORDED_TWICE,
				    "%.24s:%.48s was recorded more than once, so each hit may show "
				    "more than "
				    "once; name it once to `perf record`",
				    types->all.items[i]->system, types->all.items[i]->name);
	if (pipeline->writer->wanted_kernel_symbols &&
	    result->kernel_symbols->source == SOURCE_NONE && strcmp(options->kallsyms, "auto") == 0)
		add_warning(
			ctx, WARNING_NO_SYMBOLS,
			"the recorded kernel's symbols were not found, so addresses stay bare; run "
			"`sudo cat /proc/kallsyms >kallsyms` on that machine, and add --kallsyms "
			"kallsyms");
	advise_on_names(ctx, result, &options->dso, pipeline->setup->symbols->dsos);
	if (cut)
		add_warning(ctx, WARNING_DWARF_STACKS,
			    "%" PRIu64
			    " DWARF stacks end early, where the dump or the unwind tables do; %s",
			    cut,
			    lacks_files(result) ? "give the recorded files with --symfs DIR"
						: "record a larger dump with `perf record "
						  "--call-graph dwarf,65528`");
}
