// SPDX-License-Identifier: MIT
#include "perf/survey/warnings.h"

#include "perf/file/damage.h"

static void warn_of_gaps(const struct source *source, const struct findings *found)
{
	struct context *ctx = source->ctx;

	if (needs_salvage(source->file))
		add_warning(ctx, WARNING_SALVAGED,
			    "%s: %s; salvaged the %" PRIu64
			    " events that are whole, so the trace is incomplete",
			    source->file->input.name, source->file->damage.first.message,
			    attrs_tracepoint_samples(&source->file->attrs));
	else if (source->file->is_killed || source->file->damage.is_unfinished)
		add_warning(ctx, WARNING_UNFINISHED,
			    "%s ends before perf had written all its buffers, so the last events "
			    "are missing",
			    source->file->input.name);
	if (attrs_have_borrowed_formats(&source->file->attrs))
		add_warning(ctx, WARNING_FORMATS_BORROWED,
			    "the event formats were borrowed from %s; their ids and sizes fit, but "
			    "nothing proves that they are the recorded kernel's",
			    source->options->formats_from);
	if (source->trace->lost)
		add_warning(ctx, WARNING_LOST,
			    "perf lost %" PRIu64
			    " events; give it larger buffers, as with `perf record -m 16M`",
			    source->trace->lost);
	if (found->loss.unplaced)
		add_warning(ctx, WARNING_LOST_CPU_UNKNOWN,
			    "the recording does not say on which CPU %" PRIu64
			    " events were lost; they are marked after the trace's last event",
			    found->loss.unplaced);
	if (source->file->command.switches_output && source->trace->lost > found->loss.marked)
		add_warning(
			ctx, WARNING_LOST_EARLIER,
			"with --switch-output, perf's closing count is of the whole run: %" PRIu64
			" of the lost events may belong to earlier files",
			source->trace->lost - found->loss.marked);
	if (found->throttles)
		add_warning(ctx, WARNING_THROTTLED,
			    "the kernel throttled the sampling %" PRIu64
			    " times, and an unknown number of samples is missing; record "
			    "tracepoints with `perf record -c 1` and without --no-period, and "
			    "other events at a lower -F",
			    found->throttles);
}

static void warn_of_attr(const struct source *source, const struct attr *attr)
{
	if (!attr->event_type)
		return;
	if (attr->type == TYPE_TRACEPOINT && !attr->samples && !attr->period &&
	    (attr->read_format & READ_GROUP))
		add_warning(source->ctx, WARNING_THINNED,
			    "%s:%s was only counted, as a member of a group, so the trace has none "
			    "of its events; record without :S",
			    attr->event_type->system, attr->event_type->name);
	if (!attr->samples)
		return;
	if (attr_is_thinned(attr))
		add_warning(
			source->ctx, WARNING_THINNED,
			"%s:%s was sampled, so the trace is thinned to some of its events; record "
			"with `perf record -c 1`, without -F",
			attr->event_type->system, attr->event_type->name);
	if (source->options->stacks && (attr->sample_type & SAMPLE_STACK_USER) &&
	    !source->file->is_simpleperf)
		add_warning(source->ctx, WARNING_DWARF_STACKS,
			    "DWARF stack dumps are not unwound, so user stacks are missing; record "
			    "with `perf record --call-graph fp`");
}

static void warn_of_left_out(const struct source *source, const struct findings *found)
{
	const uint64_t *skipped = found->samples;

	for (size_t i = 0; i < source->file->attrs.all.count; i++)
		warn_of_attr(source, &source->file->attrs.all.items[i]);
	if (skipped[SKIP_NOT_A_TRACEPOINT])
		add_warning(source->ctx, WARNING_SAMPLES_LEFT_OUT, "%" PRIu64 " samples %s",
			    skipped[SKIP_NOT_A_TRACEPOINT],
			    source->options->other_samples
				    ? "of BPF output have no format, and were left out"
				    : "that are not tracepoints were left out; --samples puts them "
				      "in a trace.dat");
	if (skipped[SKIP_NO_PAYLOAD] || skipped[SKIP_NO_TIME_OR_CPU])
		add_warning(source->ctx, WARNING_SAMPLES_UNUSABLE,
			    "%" PRIu64
			    " samples have no payload, time or CPU, and were left out; record with "
			    "`perf record -R -T --sample-cpu`",
			    skipped[SKIP_NO_PAYLOAD] + skipped[SKIP_NO_TIME_OR_CPU]);
	if (skipped[SKIP_GUEST])
		add_warning(source->ctx, WARNING_GUEST_LEFT_OUT,
			    "%" PRIu64 " samples of a virtual machine were left out; convert the "
			    "guest's own recording",
			    skipped[SKIP_GUEST]);
}

void warn_of_recording(const struct source *source, const struct findings *found)
{
	warn_of_gaps(source, found);
	warn_of_left_out(source, found);
}
