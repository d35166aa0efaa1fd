// SPDX-License-Identifier: MIT
#include "perf/survey/refusals.h"

#include "perf/file/damage.h"

#define EXAMPLE "`perf record -e sched:sched_switch -a`"

int refuse_by_kind(const struct source *source)
{
	bool convertible = false;

	if (source->file->is_stat)
		return fail(source->ctx, ERROR_NO_TRACEPOINTS,
			    "this is from `perf stat`, which only counts events; record them "
			    "with " EXAMPLE);
	for (size_t i = 0; i < source->file->attrs.all.count; i++)
		convertible |= source->file->attrs.all.items[i].type == TYPE_TRACEPOINT ||
			       source->file->attrs.all.items[i].skip == SKIP_NONE;
	if (convertible || source->options->allow_empty)
		return 0;
	return fail(source->ctx, ERROR_NO_TRACEPOINTS,
		    "no tracepoints were recorded; record some with " EXAMPLE "%s",
		    source->options->other_samples
			    ? ""
			    : ", or put its other samples in a trace.dat with --samples");
}

static const struct attr *first_without_format(const struct source *source)
{
	for (size_t i = 0; i < source->file->attrs.all.count; i++)
		if (source->file->attrs.all.items[i].samples &&
		    !source->file->attrs.all.items[i].event_type)
			return &source->file->attrs.all.items[i];
	return NULL;
}

static int refuse_incomplete(const struct source *source, const struct findings *found,
			     const struct attr *formatless)
{
	struct context *ctx = source->ctx;
	bool needs_formats = formatless || attrs_have_borrowed_formats(&source->file->attrs) ||
			     source->file->is_killed;

	if (needs_salvage(source->file))
		ctx->error = source->file->damage.first;
	else if (source->file->is_killed)
		set_error(ctx, ERROR_NO_FORMATS,
			  "perf was killed, or is still running: the file ends at byte %" PRIu64
			  " without the event formats",
			  source->file->input.main.size);
	else
		set_error(ctx, ERROR_NO_FORMATS, "it has no format for tracepoint %" PRIu64,
			  formatless->config);
	if (!found->samples[SKIP_NONE]) {
		error_append(ctx,
			     "; 0 events are whole, so there is nothing for --salvage to save");
		return -1;
	}
	error_append(ctx, "; %" PRIu64 " events are whole; convert them with%s",
		     attrs_tracepoint_samples(&source->file->attrs),
		     needs_salvage(source->file) ? " --salvage" : "");
	if (needs_formats)
		error_append(ctx,
			     " --formats-from PATH, where PATH is a recording of the same events "
			     "from the same boot, a copy of its tracefs, or `live`");
	return -1;
}

static int check_lender(const struct source *source, const struct attr *formatless)
{
	const char *lender = source->options->formats_from;

	if (formatless && lender)
		return fail(
			source->ctx, ERROR_WRONG_FORMATS,
			"the formats from %s do not fit: they have no event %" PRIu64
			"; take them from the boot that made the recording, with the same events",
			lender, formatless->config);
	/* Events of one layout, such as the wake-ups, can trade ids between builds unnoticed. */
	if (source->lender.kernel_length &&
	    kernel_image_length_is_plausible(&source->symbols->image) &&
	    source->lender.kernel_length != source->symbols->image.length)
		return fail(
			source->ctx, ERROR_WRONG_FORMATS,
			"the formats from %s do not fit: it was recorded on another kernel build; "
			"take them from the boot that made the recording",
			lender);
	return 0;
}

static int check_for_events(const struct source *source, const struct findings *found)
{
	if (found->samples[SKIP_NONE])
		return 0;
	if (found->samples[SKIP_NO_PAYLOAD])
		return fail(
			source->ctx, ERROR_NO_PAYLOADS,
			"its tracepoints were recorded without their payloads; record with `perf "
			"record -e SYSTEM:EVENT`, or add `-R -c 1`");
	if (found->samples[SKIP_NO_TIME_OR_CPU])
		return fail(source->ctx, ERROR_NO_PAYLOADS,
			    "its samples were recorded without a time or a CPU; record with `perf "
			    "record -T --sample-cpu`");
	if (source->options->allow_empty)
		return 0;
	return fail(
		source->ctx, ERROR_NO_EVENTS,
		"it holds no tracepoint samples: the events never fired, or `perf record` had -n "
		"or --all-user; record with -a to see all tasks, or accept an empty trace with "
		"--allow-empty");
}

int refuse_by_content(const struct source *source, const struct findings *found)
{
	const struct recording_options *options = source->options;
	const struct attr *formatless = first_without_format(source);

	if (check_lender(source, formatless) < 0)
		return -1;
	if (formatless || (needs_salvage(source->file) && !options->salvage) ||
	    (source->file->is_killed && !options->formats_from && !options->salvage) ||
	    (is_damaged(source->file) && !found->samples[SKIP_NONE] && !options->allow_empty))
		return refuse_incomplete(source, found, formatless);
	return check_for_events(source, found);
}
