// SPDX-License-Identifier: MIT
#include "perf/survey/verdict.h"

#include <inttypes.h>

#include "base/text.h"
#include "perf/file/open.h"

#define EXAMPLE "`perf record -e sched:sched_switch -a`"
#define WITHOUT_TIME "its samples were recorded without a time; record with `perf record -T`"

/* What the attrs of all files promise. */
struct kinds {
	bool tracepoints;
	bool converted;
	bool switches;
	bool untimed_samples;
};

static struct kinds kinds_in(const struct source *source)
{
	struct kinds kinds = { 0 };

	for (size_t file = 0; file < source->file_count; file++) {
		const struct attrs *attrs = &source->files[file]->attrs;

		kinds.switches |= attrs->has_switches;
		for (const struct attr *attr = attrs->all.items;
		     attr < attrs->all.items + attrs->all.count; attr++) {
			kinds.tracepoints |= attr->type == TYPE_TRACEPOINT;
			kinds.converted |= attr->skip == SKIP_NONE;
			kinds.untimed_samples |= attr->skip == SKIP_NO_TIME_OR_CPU;
		}
	}
	return kinds;
}

static int fail_no_tracepoints(const struct source *source, struct kinds kinds)
{
	if (kinds.switches && !source->options->switches)
		set_error(source->ctx, ERROR_NO_TRACEPOINTS,
			  "nothing but context switches was recorded; leave out --no-switches");
	else if (kinds.untimed_samples)
		set_error(source->ctx, ERROR_NO_TRACEPOINTS, WITHOUT_TIME);
	else
		set_error(source->ctx, ERROR_NO_TRACEPOINTS,
			  "it holds nothing that a trace can show; record with " EXAMPLE);
	return perf_file_blame(source->files[0]);
}

int refuse_by_kind(const struct source *source)
{
	struct kinds kinds = kinds_in(source);

	for (size_t i = 0; i < source->file_count; i++) {
		if (!source->files[i]->is_stat)
			continue;
		set_error(source->ctx, ERROR_NO_TRACEPOINTS,
			  "this is from `perf stat` or `perf sched stats`, which only count "
			  "events; record them with " EXAMPLE);
		return perf_file_blame(source->files[i]);
	}
	if (kinds.tracepoints || kinds.converted || (kinds.switches && source->options->switches) ||
	    source->options->allow_empty)
		return 0;
	return fail_no_tracepoints(source, kinds);
}

static const struct attr *first_without_format(const struct attrs *attrs)
{
	for (size_t i = 0; i < attrs->all.count; i++)
		if (attrs->all.items[i].samples && !attrs->all.items[i].event_type)
			return &attrs->all.items[i];
	return NULL;
}

bool has_content(const struct source *source, const struct tally *tally)
{
	return tally->samples[SKIP_NONE] || source->trace->added_switches;
}

static int refuse_incomplete(const struct source *source, const struct tally *tally,
			     const struct perf_file *file, const struct attr *formatless)
{
	bool needs_formats = formatless || attrs_have_borrowed_formats(&file->attrs);
	struct context *ctx = source->ctx;

	if (needs_salvage(file))
		ctx->error = file->damage.first;
	else if (file->is_killed)
		set_error(ctx, ERROR_NO_FORMATS,
			  "perf was killed, or is still running: the file ends at byte %" PRIu64
			  " without %s",
			  file->input.main.size,
			  needs_formats ? "the event formats" : "perf's closing description");
	else
		set_error(ctx, ERROR_NO_FORMATS, "it has no format for tracepoint %" PRIu64,
			  formatless->config);
	if (ctx->error.code == ERROR_PART_MISSING) {
		error_append(
			ctx,
			"; give every part from the first on, under perf's names: `" PROGRAM_NAME
			" -o OUTPUT perf.data.*`%s",
			has_content(source, tally) ? ", or leave it out with --salvage" : "");
		return -1;
	}
	if (!has_content(source, tally)) {
		error_append(ctx,
			     "; 0 events are whole, so there is nothing for --salvage to save");
		return -1;
	}
	error_append(ctx, "; %" PRIu64 " events are whole; convert them with%s",
		     attrs_samples(&file->attrs),
		     needs_salvage(file) || !needs_formats ? " --salvage" : "");
	if (needs_formats)
		error_append(ctx,
			     " --formats-from PATH, where PATH is a recording of the same events "
			     "from the same boot, a copy of its tracefs, or `live`");
	return -1;
}

/*
 * For the later parts of --switch-output perf measures the kernel anew, to the end of a page past
 * its data. Such a part is known by its command line, or by its maps of /proc/kcore.
 */
static bool was_measured_anew(const struct lender *lender, const struct kernel_image *kernel)
{
	uint64_t end = kernel->anchor_address + MAX(kernel->length, lender->kernel_length);

	return lender->kernel_address == kernel->anchor_address && end % KIB(4) == 0 &&
	       (lender->switches_output ||
		interner_find(&kernel->names, span_of("kcore")) != NO_HANDLE);
}

static int check_lender(const struct source *source, const struct attr *formatless)
{
	const struct kernel_image *kernel = &source->symbols->image;
	const char *lender = source->options->formats_from;

	if (formatless && lender)
		return fail(
			source->ctx, ERROR_WRONG_FORMATS,
			"the formats from %s do not fit: they have no event %" PRIu64
			"; take them from the boot that made the recording, with the same events",
			lender, formatless->config);
	/* Events of one layout, such as the wake-ups, can trade ids between builds unnoticed. */
	if (source->lender.kernel_length && kernel_image_length_is_plausible(kernel) &&
	    source->lender.kernel_length != kernel->length &&
	    !was_measured_anew(&source->lender, kernel))
		return fail(
			source->ctx, ERROR_WRONG_FORMATS,
			"the formats from %s do not fit: it was recorded on another kernel build; "
			"take them from the boot that made the recording",
			lender);
	return 0;
}

static int check_file(const struct source *source, const struct tally *tally,
		      const struct perf_file *file)
{
	const struct attr *formatless = first_without_format(&file->attrs);
	const struct recording_options *options = source->options;

	if (check_lender(source, formatless) < 0)
		return -1;
	if (formatless || (needs_salvage(file) && !options->salvage) ||
	    (file->is_killed && !options->formats_from && !options->salvage) ||
	    (is_damaged(file) && !has_content(source, tally) && !options->allow_empty))
		return refuse_incomplete(source, tally, file, formatless);
	return 0;
}

static int check_for_events(const struct source *source, const struct tally *tally)
{
	if (tally->samples[SKIP_NO_PAYLOAD])
		return fail(source->ctx, ERROR_NO_PAYLOADS,
			    "its tracepoints were recorded without their payloads; record with "
			    "`perf record -R -c 1`");
	if (tally->samples[SKIP_NO_TIME_OR_CPU])
		return fail(source->ctx, ERROR_NO_PAYLOADS, WITHOUT_TIME);
	if (source->options->allow_empty)
		return 0;
	return fail(
		source->ctx, ERROR_NO_EVENTS,
		"it holds no samples: %s, or accept an empty trace with --allow-empty",
		kinds_in(source).tracepoints
			? "the events never fired, or `perf record` had -n or --all-user; record "
			  "with -a to see all tasks"
			: "perf stopped before it took the first; record for longer");
}

int refuse_by_content(const struct source *source, const struct tally *tally)
{
	struct kinds kinds = kinds_in(source);

	if (!has_content(source, tally) && !kinds.tracepoints && !kinds.converted &&
	    !source->options->allow_empty)
		return fail_no_tracepoints(source, kinds);
	for (size_t i = 0; i < source->file_count; i++)
		if (check_file(source, tally, source->files[i]) < 0)
			return perf_file_blame(source->files[i]);
	return has_content(source, tally) || check_for_events(source, tally) == 0
		       ? 0
		       : perf_file_blame(source->files[0]);
}
