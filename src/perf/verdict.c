// SPDX-License-Identifier: MIT
#include "perf/verdict.h"

#include "perf/records.h"

#define EXAMPLE "`perf record -e sched:sched_switch -a`"

int verdict_on_kind(struct recording *rec)
{
	bool convertible = false;

	if (rec->is_stat)
		return fail(rec->ctx, ERROR_NO_TRACEPOINTS,
			    "this is from `perf stat`, which only counts events; record them "
			    "with " EXAMPLE);
	for (size_t i = 0; i < rec->attrs.all.count; i++)
		convertible |= rec->attrs.all.items[i].type == TYPE_TRACEPOINT ||
			       rec->attrs.all.items[i].fate == FATE_CONVERTED;
	if (convertible || rec->options.allow_empty)
		return 0;
	return fail(rec->ctx, ERROR_NO_TRACEPOINTS,
		    "no tracepoints were recorded; record some with " EXAMPLE "%s",
		    rec->options.other_samples
			    ? ""
			    : ", or put its other samples in a trace.dat with --samples");
}

static const struct attr *first_without_format(const struct recording *rec)
{
	for (size_t i = 0; i < rec->attrs.all.count; i++)
		if (rec->attrs.all.items[i].samples && !rec->attrs.all.items[i].format)
			return &rec->attrs.all.items[i];
	return NULL;
}

static uint64_t tracepoint_samples(const struct recording *rec)
{
	uint64_t count = 0;

	for (size_t i = 0; i < rec->attrs.all.count; i++)
		if (rec->attrs.all.items[i].type == TYPE_TRACEPOINT)
			count += rec->attrs.all.items[i].samples;
	return count;
}

static bool is_damaged(const struct recording *rec)
{
	return rec->damage.first.code != ERROR_NONE;
}

static bool needs_salvage(const struct recording *rec)
{
	return is_damaged(rec) && !(rec->is_killed && rec->damage.only_cut_records);
}

static int refuse_incomplete(struct recording *rec, const struct attr *formatless)
{
	struct context *ctx = rec->ctx;
	bool needs_formats = formatless || rec->has_borrowed_formats || rec->is_killed;

	if (needs_salvage(rec))
		ctx->error = rec->damage.first;
	else if (rec->is_killed)
		set_error(ctx, ERROR_NO_FORMATS,
			  "perf was killed, or is still running: the file ends at byte %" PRIu64
			  " without the event formats",
			  rec->input.file.size);
	else
		set_error(ctx, ERROR_NO_FORMATS, "it has no format for tracepoint %" PRIu64,
			  formatless->config);
	if (!rec->fates[FATE_CONVERTED]) {
		error_append(ctx,
			     "; 0 events are whole, so there is nothing for --salvage to save");
		return -1;
	}
	error_append(ctx, "; %" PRIu64 " events are whole; convert them with%s",
		     tracepoint_samples(rec), needs_salvage(rec) ? " --salvage" : "");
	if (needs_formats)
		error_append(ctx,
			     " --formats-from PATH, where PATH is a recording of the same events "
			     "from the same boot, a copy of its tracefs, or `live`");
	return -1;
}

static int check_lender(struct recording *rec, const struct attr *formatless)
{
	const char *source = rec->options.formats_from;

	if (formatless && source)
		return fail(
			rec->ctx, ERROR_WRONG_FORMATS,
			"the formats from %s do not fit: they have no event %" PRIu64
			"; take them from the boot that made the recording, with the same events",
			source, formatless->config);
	/* Events of one layout, such as the wake-ups, can trade ids between builds unnoticed. */
	if (rec->lender_kernel_length && kernel_image_length_is_plausible(&rec->kernel) &&
	    rec->lender_kernel_length != rec->kernel.length)
		return fail(
			rec->ctx, ERROR_WRONG_FORMATS,
			"the formats from %s do not fit: it was recorded on another kernel build; "
			"take them from the boot that made the recording",
			source);
	return 0;
}

static int check_for_events(struct recording *rec)
{
	if (rec->fates[FATE_CONVERTED])
		return 0;
	if (rec->fates[FATE_NO_PAYLOAD])
		return fail(
			rec->ctx, ERROR_NO_PAYLOADS,
			"its tracepoints were recorded without their payloads; record with `perf "
			"record -e SYSTEM:EVENT`, or add `-R -c 1`");
	if (rec->fates[FATE_NO_TIME_OR_CPU])
		return fail(rec->ctx, ERROR_NO_PAYLOADS,
			    "its samples were recorded without a time or a CPU; record with `perf "
			    "record -T --sample-cpu`");
	if (rec->options.allow_empty)
		return 0;
	return fail(
		rec->ctx, ERROR_NO_EVENTS,
		"it holds no tracepoint samples: the events never fired, or `perf record` had -n "
		"or --all-user; record with -a to see all tasks, or accept an empty trace with "
		"--allow-empty");
}

static void warn_of_gaps(struct recording *rec)
{
	struct context *ctx = rec->ctx;

	if (needs_salvage(rec))
		add_warning(ctx, WARNING_SALVAGED,
			    "%s: %s; salvaged the %" PRIu64
			    " events that are whole, so the trace is incomplete",
			    rec->input.name, rec->damage.first.message, tracepoint_samples(rec));
	else if (rec->is_killed || rec->is_unfinished)
		add_warning(ctx, WARNING_UNFINISHED,
			    "%s ends before perf had written all its buffers, so the last events "
			    "are missing",
			    rec->input.name);
	if (rec->has_borrowed_formats)
		add_warning(ctx, WARNING_FORMATS_BORROWED,
			    "the event formats were borrowed from %s; their ids and sizes fit, but "
			    "nothing proves that they are the recorded kernel's",
			    rec->options.formats_from);
	if (rec->trace->lost)
		add_warning(ctx, WARNING_LOST,
			    "perf lost %" PRIu64
			    " events; give it larger buffers, as with `perf record -m 16M`",
			    rec->trace->lost);
	if (rec->loss.unplaced)
		add_warning(ctx, WARNING_LOST_CPU_UNKNOWN,
			    "the recording does not say on which CPU %" PRIu64
			    " events were lost; they are marked after the trace's last event",
			    rec->loss.unplaced);
	if (rec->command.switches_output && rec->trace->lost > rec->loss.marked)
		add_warning(
			ctx, WARNING_LOST_EARLIER,
			"with --switch-output, perf's closing count is of the whole run: %" PRIu64
			" of the lost events may belong to earlier files",
			rec->trace->lost - rec->loss.marked);
	if (rec->throttles)
		add_warning(ctx, WARNING_THROTTLED,
			    "the kernel throttled the sampling %" PRIu64
			    " times, and an unknown number of samples is missing; record "
			    "tracepoints with `perf record -c 1` and without --no-period, and "
			    "other events at a lower -F",
			    rec->throttles);
}

static void warn_of_attr(struct recording *rec, const struct attr *attr)
{
	if (!attr->format)
		return;
	if (attr->type == TYPE_TRACEPOINT && !attr->samples && !attr->period &&
	    (attr->read_format & READ_GROUP))
		add_warning(rec->ctx, WARNING_THINNED,
			    "%s:%s was only counted, as a member of a group, so the trace has none "
			    "of its events; record without :S",
			    attr->format->system, attr->format->name);
	if (!attr->samples)
		return;
	if (attr_is_thinned(attr))
		add_warning(
			rec->ctx, WARNING_THINNED,
			"%s:%s was sampled, so the trace is thinned to some of its events; record "
			"with `perf record -c 1`, without -F",
			attr->format->system, attr->format->name);
	if (rec->options.stacks && (attr->sample_type & SAMPLE_STACK_USER) && !rec->is_simpleperf)
		add_warning(rec->ctx, WARNING_DWARF_STACKS,
			    "DWARF stack dumps are not unwound, so user stacks are missing; record "
			    "with `perf record --call-graph fp`");
}

static void warn_of_left_out(struct recording *rec)
{
	const uint64_t *fates = rec->fates;

	for (size_t i = 0; i < rec->attrs.all.count; i++)
		warn_of_attr(rec, &rec->attrs.all.items[i]);
	if (fates[FATE_NOT_A_TRACEPOINT])
		add_warning(rec->ctx, WARNING_SAMPLES_LEFT_OUT, "%" PRIu64 " samples %s",
			    fates[FATE_NOT_A_TRACEPOINT],
			    rec->options.other_samples
				    ? "of BPF output have no format, and were left out"
				    : "that are not tracepoints were left out; --samples puts them "
				      "in a trace.dat");
	if (fates[FATE_NO_PAYLOAD] || fates[FATE_NO_TIME_OR_CPU])
		add_warning(rec->ctx, WARNING_SAMPLES_UNUSABLE,
			    "%" PRIu64
			    " samples have no payload, time or CPU, and were left out; record with "
			    "`perf record -R -T --sample-cpu`",
			    fates[FATE_NO_PAYLOAD] + fates[FATE_NO_TIME_OR_CPU]);
	if (fates[FATE_GUEST])
		add_warning(rec->ctx, WARNING_GUEST_LEFT_OUT,
			    "%" PRIu64 " samples of a virtual machine were left out; convert the "
			    "guest's own recording",
			    fates[FATE_GUEST]);
}

int verdict_on_content(struct recording *rec)
{
	const struct recording_options *options = &rec->options;
	const struct attr *formatless = first_without_format(rec);

	if (check_lender(rec, formatless) < 0)
		return -1;
	if (formatless || (needs_salvage(rec) && !options->salvage) ||
	    (rec->is_killed && !options->formats_from && !options->salvage) ||
	    (is_damaged(rec) && !rec->fates[FATE_CONVERTED] && !options->allow_empty))
		return refuse_incomplete(rec, formatless);
	if (check_for_events(rec) < 0)
		return -1;
	warn_of_gaps(rec);
	warn_of_left_out(rec);
	return 0;
}
