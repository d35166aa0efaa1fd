// SPDX-License-Identifier: MIT
#include "perf/survey/warnings.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/warning.h"
#include "perf/file/open.h"

static void warn_of_damage(struct context *ctx, const struct perf_file *file)
{
	const struct error *damage = &file->damage.first;
	const char *name = file->input.name;

	if (damage->code == ERROR_PART_MISSING)
		add_warning(ctx, WARNING_SALVAGED,
			    PATH_TO_FIT " and later parts are left out, since -z needs all parts "
					"before them; give every part from the first on",
			    name);
	else if (needs_salvage(file))
		/* It is cut after the offset. Without --salvage, the refusal has the rest. */
		add_warning(ctx, WARNING_SALVAGED,
			    PATH_TO_FIT ": %.*s; salvaged the %" PRIu64
					" events that are whole; %s",
			    name, (int)MIN(strcspn(damage->message, ":;"), 60), damage->message,
			    attrs_samples(&file->attrs),
			    damage->code == ERROR_SEVERAL_RECORDINGS ? "give each its own file"
								     : "copy or record it again");
	else if (file->damage.is_unfinished && file->command.switches_output)
		add_warning(ctx, WARNING_UNFINISHED,
			    PATH_TO_FIT " ends inside its compressed data, so its last events are "
					"missing; if perf wrote a next part, give that too",
			    name);
	else if (file->is_killed || file->damage.is_unfinished)
		add_warning(ctx, WARNING_UNFINISHED,
			    PATH_TO_FIT
			    " ends before perf had written all its buffers, so the last "
			    "events are missing; stop perf with SIGINT, and let it finish",
			    name);
}

static void warn_of_file(const struct source *source, const struct tally *tally,
			 const struct perf_file *file)
{
	struct context *ctx = source->ctx;

	warn_of_damage(ctx, file);
	if (file->trailing_bytes)
		add_warning(ctx, WARNING_TRAILING_BYTES,
			    PATH_TO_FIT ": ignored %" PRIu64
					" byte%s after the recording's end; `truncate -s -%" PRIu64
					"` removes them from an uncompressed file",
			    file->input.name, file->trailing_bytes,
			    file->trailing_bytes == 1 ? "" : "s", file->trailing_bytes);
	if (attrs_have_borrowed_formats(&file->attrs))
		add_warning(ctx, WARNING_FORMATS_BORROWED,
			    "the event formats borrowed from " PATH_TO_FIT
			    " fit, but are unproven; "
			    "make sure that they are of the recorded boot",
			    source->options->formats_from);
	if (file->command.switches_output && source->trace->lost > tally->marked_loss)
		add_note(ctx, WARNING_LOST_EARLIER,
			 "with --switch-output, perf's closing count is of the whole run: %" PRIu64
			 " of the lost events may belong to earlier files, if some are not given",
			 source->trace->lost - tally->marked_loss);
}

static bool converts_other_samples(const struct event_types *types)
{
	for (size_t i = 0; i < types->all.count; i++)
		if (types->all.items[i]->samples && !types->all.items[i]->format)
			return true;
	return false;
}

static void warn_of_overwritten(const struct source *source, uint64_t until)
{
	const struct filter *filter = source->filter;

	keep_warning(source->ctx, WARNING_OVERWRITTEN, !filter->by_time || filter->start < until,
		     "perf overwrote the oldest events of busy CPUs, which start later than quiet "
		     "ones; to keep only what all CPUs cover, %s %" PRIu64 ".%09" PRIu64 "%s",
		     filter->by_time ? "start the range at" : "add --time", until / NANOSECONDS,
		     until % NANOSECONDS, filter->by_time ? "" : ",");
}

static void warn_of_flaws(const struct source *source, const struct tally *tally)
{
	const struct trace *trace = source->trace;
	struct context *ctx = source->ctx;

	if (trace->lost)
		add_warning(ctx, WARNING_LOST, "perf lost %" PRIu64 " events; %s", trace->lost,
			    source->files[0]->command.sizes_buffers
				    ? "give it buffers of four times the size"
				    : "give it larger buffers, as with `perf record -m 16M`");
	for (size_t i = 0; i < source->file_count; i++)
		warn_of_file(source, tally, source->files[i]);
	if (tally->unplaced_loss)
		add_note(ctx, WARNING_LOST_CPU_UNKNOWN,
			 "the recording does not say on which CPU %" PRIu64
			 " events were lost; they are marked after the trace's last event",
			 tally->unplaced_loss);
	if (tally->throttles)
		add_warning(ctx, WARNING_THROTTLED,
			    "the kernel throttled the sampling %" PRIu64
			    " times, so samples are missing; %s",
			    tally->throttles,
			    converts_other_samples(&trace->types)
				    ? "have `perf record` sample less often"
				    : "leave -F and --no-period out of `perf record`");
	if (trace->overwritten_until)
		warn_of_overwritten(source, trace->overwritten_until);
	/* Every plain profile has lanes. Only beside real CPUs could they pass for those. */
	if (trace->lane_count)
		keep_warning(ctx, WARNING_LANES, trace_real_cpu_count(trace) > 0,
			     "some events have no CPU, so they are laid out on %" PRIu32
			     " lane%s %s real CPUs; record with `perf record --sample-cpu`",
			     trace->lane_count, trace->lane_count == 1 ? "" : "s",
			     trace_real_cpu_count(trace) ? "after the" : "in place of");
}

static void warn_of_thinned(const struct source *source, const struct attr *attr)
{
	bool is_kept;

	if (!attr->format)
		return;
	is_kept = filter_keeps_type(source->filter, attr->event_type);
	if (!attr->samples && !attr->period && (attr->read_format & READ_GROUP))
		keep_warning(source->ctx, WARNING_THINNED, is_kept,
			     "%.24s:%.40s was only counted, as a member of a group, so the trace "
			     "has none of its events; record without :S",
			     attr->format->system, attr->format->name);
	if (attr->samples && attr_is_thinned(attr))
		keep_warning(source->ctx, WARNING_THINNED, is_kept,
			     "%.24s:%.40s was sampled, so the trace has only some of its events; "
			     "record with `perf record -c 1`%s",
			     attr->format->system, attr->format->name,
			     attr->by_frequency ? ", not -F" : "");
}

/* The fields of an attr's samples that no trace gets. */
static uint64_t unconverted_fields(const struct attr *attr, const struct perf_file *file)
{
	uint64_t fields = attr->sample_type & SAMPLE_AFTER_RAW & ~SAMPLE_STACK_USER;

	/* The registers and the data address come unasked with what unwinds a stack. */
	if (attr->sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER))
		fields &= ~SAMPLE_REGS_USER;
	if (attr->sample_type & SAMPLE_STACK_USER)
		fields &= ~SAMPLE_DATA_SRC;
	else if (attr_has_payloads(attr))
		fields |= attr->sample_type & SAMPLE_ADDR;
	/* perf's -R gives other samples raw data too. Only a PMU of its own fills it. */
	if (attr->type > TYPE_BREAKPOINT && !file->is_simpleperf)
		fields |= attr->sample_type & SAMPLE_RAW;
	return attr->samples ? fields : 0;
}

static void warn_of_unconverted(struct context *ctx, const struct tally *tally, uint64_t fields)
{
	const struct {
		bool is_there;
		const char *name;
	} kinds[] = {
		{ fields & SAMPLE_BRANCH_STACK, "branch stacks" },
		{ fields & (SAMPLE_REGS_USER | SAMPLE_REGS_INTR), "registers" },
		{ fields & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), "weights" },
		{ fields & (SAMPLE_ADDR | SAMPLE_DATA_SRC | SAMPLE_PHYS_ADDR), "memory accesses" },
		{ fields & (SAMPLE_DATA_PAGE_SIZE | SAMPLE_CODE_PAGE_SIZE), "page sizes" },
		{ fields & SAMPLE_TRANSACTION, "transaction flags" },
		{ fields & SAMPLE_RAW, "a PMU's raw data" },
		{ fields & SAMPLE_UNKNOWN, "sample fields of an unknown kind" },
		{ (fields & SAMPLE_CGROUP) || (tally->record_types & BIT(RECORD_CGROUP)),
		  "cgroups" },
		{ tally->record_types & BIT(RECORD_NAMESPACES), "namespaces" },
		{ tally->record_types & BIT(RECORD_READ), "the counts of each thread" },
	};
	struct buffer list = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].is_there)
			buffer_printf(&list, "%s%s", list.size ? ", " : "", kinds[i].name);
	if (tally->has_aux_data || (fields & SAMPLE_AUX))
		add_warning(ctx, WARNING_NOT_CONVERTED,
			    "its hardware traces were left out; `perf script` shows them");
	if (tally->samples[SKIP_OFF_CPU])
		add_warning(ctx, WARNING_NOT_CONVERTED,
			    "the totals of offcpu-time have no true time, and were left out; `perf "
			    "report` shows them");
	if (list.size || list.failed)
		add_note(ctx, WARNING_NOT_CONVERTED,
			 "the recording also holds what only perf can show: " PATH_TO_FIT,
			 buffer_text(&list));
	buffer_free(&list);
}

/* Whoever names the events to keep has no use for word of the others. */
static bool picks_events(const struct filter *filter)
{
	for (size_t i = 0; i < filter->patterns.count; i++)
		if (filter->patterns.items[i][0] != '!')
			return true;
	return false;
}

static void warn_of_other_samples(const struct source *source, uint64_t count)
{
	bool has_off_cpu = false, would_convert = false;

	for (size_t i = 0; i < source->file_count; i++) {
		const struct attrs *attrs = &source->files[i]->attrs;

		would_convert |= !source->options->other_samples && attrs_have_other_samples(attrs);
		for (size_t k = 0; k < attrs->all.count; k++)
			has_off_cpu |= attr_is_off_cpu(&attrs->all.items[k]);
	}
	if (would_convert)
		keep_warning(source->ctx, WARNING_SAMPLES_LEFT_OUT, !picks_events(source->filter),
			     "%" PRIu64 " samples that are not tracepoints%s were left out; "
			     "--samples converts them",
			     count, has_off_cpu ? ", such as offcpu-time," : "");
	else
		keep_warning(source->ctx, WARNING_SAMPLES_LEFT_OUT, !picks_events(source->filter),
			     "%" PRIu64 " samples of BPF output have no format, and were left out; "
			     "`perf script` shows them",
			     count);
}

static void warn_of_skipped(const struct source *source, const struct tally *tally)
{
	const uint64_t *skipped = tally->samples;
	struct context *ctx = source->ctx;

	if (skipped[SKIP_NOT_A_TRACEPOINT])
		warn_of_other_samples(source, skipped[SKIP_NOT_A_TRACEPOINT]);
	if (skipped[SKIP_NO_PAYLOAD])
		add_warning(ctx, WARNING_SAMPLES_UNUSABLE,
			    "%" PRIu64 " tracepoint samples have no payload, and were left out; "
			    "record with `perf record -R`",
			    skipped[SKIP_NO_PAYLOAD]);
	if (skipped[SKIP_NO_TIME_OR_CPU])
		add_warning(ctx, WARNING_SAMPLES_UNUSABLE,
			    "%" PRIu64
			    " samples have no time, and were left out; record with `perf "
			    "record -T`",
			    skipped[SKIP_NO_TIME_OR_CPU]);
	if (skipped[SKIP_GUEST])
		add_warning(ctx, WARNING_GUEST_LEFT_OUT,
			    "%" PRIu64 " samples of a virtual machine were left out; convert the "
			    "guest's own recording",
			    skipped[SKIP_GUEST]);
	if (tally->counters_left_out)
		add_warning(ctx, WARNING_COUNTERS_LEFT_OUT,
			    "the counter values of %" PRIu64
			    " samples were left out; --samples converts them",
			    tally->counters_left_out);
	if (tally->switches_left_out && source->options->switches)
		add_warning(ctx, WARNING_SAMPLES_UNUSABLE,
			    "%" PRIu64 " context switches have no time, and were left out; record "
			    "with `perf record -T`",
			    tally->switches_left_out);
}

static void warn_of_left_out(const struct source *source, const struct tally *tally)
{
	uint64_t fields = 0;

	for (size_t i = 0; i < source->file_count; i++) {
		const struct attrs *attrs = &source->files[i]->attrs;

		for (size_t k = 0; k < attrs->all.count; k++) {
			warn_of_thinned(source, &attrs->all.items[k]);
			fields |= unconverted_fields(&attrs->all.items[k], source->files[i]);
		}
	}
	warn_of_skipped(source, tally);
	warn_of_unconverted(source->ctx, tally, fields);
}

void warn_of_recording(const struct source *source, const struct tally *tally)
{
	warn_of_flaws(source, tally);
	warn_of_left_out(source, tally);
}
