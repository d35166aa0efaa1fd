// SPDX-License-Identifier: MIT
#include "perf/survey/verdict.h"

#include <inttypes.h>

#include "base/text.h"
#include "perf/file/open.h"

#define EXAMPLE "`perf record -e sched:sched_switch -a`"

/* What the attrs of all files promise. */
struct kinds {
	bool tracepoints;
	bool converted;
	bool switches;
	bool timed_samples; /* that --samples would convert */
	bool killed;
};

static struct kinds kinds_in(const struct source *source)
{
	struct kinds kinds = { 0 };

	for (size_t file = 0; file < source->file_count; file++) {
		const struct attrs *attrs = &source->files[file]->attrs;

		kinds.switches |= attrs->has_switches;
		kinds.killed |= source->files[file]->is_killed;
		for (const struct attr *attr = attrs->all.items;
		     attr < attrs->all.items + attrs->all.count; attr++) {
			bool is_dummy =
				attr->type == TYPE_SOFTWARE && attr->config == SOFTWARE_DUMMY;

			kinds.tracepoints |= attr->type == TYPE_TRACEPOINT;
			kinds.converted |= attr->skip == SKIP_NONE;
			kinds.timed_samples |= attr->sample.time && !is_dummy;
		}
	}
	return kinds;
}

static int fail_no_tracepoints(const struct source *source, struct kinds kinds)
{
	const struct recording_options *options = source->options;
	struct context *ctx = source->ctx;

	set_error(ctx, ERROR_NO_TRACEPOINTS,
		  "no tracepoints were recorded; record some with " EXAMPLE);
	if (kinds.switches && !options->switches)
		error_append(ctx, ", or convert its context switches, without --no-switches");
	else if (!kinds.timed_samples)
		error_append(ctx, "; for --samples to convert other samples, they need the times "
				  "that `perf record -T` gives");
	else if (!options->other_samples)
		error_append(ctx, ", or convert its other samples with --samples%s",
			     kinds.killed && !options->salvage ? " --salvage" : "");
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

static bool has_content(const struct source *source, const struct tally *tally)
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
		return fail(
			source->ctx, ERROR_NO_PAYLOADS,
			"its tracepoints were recorded without their payloads; record with `perf "
			"record -e SYSTEM:EVENT`, or add `-R -c 1`%s",
			kinds_in(source).timed_samples ? "; --samples converts them as they are"
						       : "");
	if (tally->samples[SKIP_NO_TIME_OR_CPU])
		return fail(source->ctx, ERROR_NO_PAYLOADS,
			    "its samples were recorded without a time; record with `perf record -T "
			    "--sample-cpu`");
	if (source->options->allow_empty)
		return 0;
	return fail(
		source->ctx, ERROR_NO_EVENTS,
		"it holds no tracepoint samples: the events never fired, or `perf record` had -n "
		"or --all-user; record with -a to see all tasks, or accept an empty trace with "
		"--allow-empty");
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

static void warn_of_file(const struct source *source, const struct tally *tally,
			 const struct perf_file *file)
{
	struct context *ctx = source->ctx;

	if (file->damage.first.code == ERROR_PART_MISSING)
		add_warning(ctx, WARNING_SALVAGED,
			    "%.50s and later parts are left out, since -z needs all parts before "
			    "them; give every part from the first on",
			    base_name(file->input.name));
	else if (needs_salvage(file))
		add_warning(ctx, WARNING_SALVAGED,
			    "%s: %s; salvaged the %" PRIu64
			    " events that are whole, so the trace is incomplete",
			    file->input.name, file->damage.first.message,
			    attrs_samples(&file->attrs));
	else if (file->damage.is_unfinished && file->command.switches_output)
		add_warning(ctx, WARNING_UNFINISHED,
			    "%.50s ends inside its compressed data, so its last events are "
			    "missing; if perf wrote a next part, give that too",
			    base_name(file->input.name));
	else if (file->is_killed || file->damage.is_unfinished)
		add_warning(ctx, WARNING_UNFINISHED,
			    "%s ends before perf had written all its buffers, so the last events "
			    "are missing",
			    file->input.name);
	if (file->trailing_bytes)
		add_warning(ctx, WARNING_TRAILING_BYTES,
			    "%.40s: ignored %" PRIu64
			    " byte%s after the recording's end; `truncate -s -%" PRIu64
			    "` removes them from an uncompressed file",
			    base_name(file->input.name), file->trailing_bytes,
			    file->trailing_bytes == 1 ? "" : "s", file->trailing_bytes);
	if (attrs_have_borrowed_formats(&file->attrs))
		add_warning(ctx, WARNING_FORMATS_BORROWED,
			    "the event formats were borrowed from %s; their ids and sizes fit, but "
			    "nothing proves that they are the recorded kernel's",
			    source->options->formats_from);
	if (file->command.switches_output && source->trace->lost > tally->marked_loss)
		add_warning(
			ctx, WARNING_LOST_EARLIER,
			"with --switch-output, perf's closing count is of the whole run: %" PRIu64
			" of the lost events may belong to earlier files, if some are not given",
			source->trace->lost - tally->marked_loss);
}

static void warn_of_flaws(const struct source *source, const struct tally *tally)
{
	const struct trace *trace = source->trace;
	struct context *ctx = source->ctx;

	if (trace->lost)
		add_warning(ctx, WARNING_LOST,
			    "perf lost %" PRIu64
			    " events; give it larger buffers, as with `perf record -m 16M`",
			    trace->lost);
	for (size_t i = 0; i < source->file_count; i++)
		warn_of_file(source, tally, source->files[i]);
	if (tally->unplaced_loss)
		add_warning(ctx, WARNING_LOST_CPU_UNKNOWN,
			    "the recording does not say on which CPU %" PRIu64
			    " events were lost; they are marked after the trace's last event",
			    tally->unplaced_loss);
	if (tally->throttles)
		add_warning(ctx, WARNING_THROTTLED,
			    "the kernel throttled the sampling %" PRIu64
			    " times, and an unknown number of samples is missing; record "
			    "tracepoints with `perf record -c 1` and without --no-period, and "
			    "other events at a lower -F",
			    tally->throttles);
	if (trace->overwritten_until)
		add_warning(ctx, WARNING_OVERWRITTEN,
			    "perf overwrote the oldest events of busy CPUs, which therefore start "
			    "later than quiet ones; all CPUs are covered from %" PRIu64
			    ".%09" PRIu64 " s, so add --time %" PRIu64 ".%09" PRIu64
			    ", to keep only that",
			    trace->overwritten_until / NANOSECONDS,
			    trace->overwritten_until % NANOSECONDS,
			    trace->overwritten_until / NANOSECONDS,
			    trace->overwritten_until % NANOSECONDS);
	if (trace->lane_count)
		add_warning(
			ctx, WARNING_LANES,
			"the recording does not say on which CPU its threads ran, so they are "
			"laid out on %" PRIu32
			" lane%s in place of real CPUs%s; record with `perf record --sample-cpu`",
			trace->lane_count, trace->lane_count == 1 ? "" : "s",
			trace->cpu_count > trace->lane_count ? ", and after those" : "");
}

static void warn_of_thinned(struct context *ctx, const struct attr *attr)
{
	if (!attr->format)
		return;
	if (!attr->samples && !attr->period && (attr->read_format & READ_GROUP))
		add_warning(ctx, WARNING_THINNED,
			    "%s:%s was only counted, as a member of a group, so the trace has none "
			    "of its events; record without :S",
			    attr->format->system, attr->format->name);
	if (attr->samples && attr_is_thinned(attr))
		add_warning(
			ctx, WARNING_THINNED,
			"%s:%s was sampled, so the trace is thinned to some of its events; record "
			"with `perf record -c 1`, without -F",
			attr->format->system, attr->format->name);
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
		{ tally->has_aux_data || (fields & SAMPLE_AUX), "hardware traces" },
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
		{ tally->samples[SKIP_OFF_CPU],
		  "the totals of offcpu-time, which have no true time" },
	};
	struct buffer list = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].is_there)
			buffer_printf(&list, "%s%s", list.size ? ", " : "", kinds[i].name);
	if (list.size || list.failed)
		add_warning(ctx, WARNING_NOT_CONVERTED,
			    "the recording also holds what only perf can show: %s",
			    buffer_text(&list));
	buffer_free(&list);
}

static void warn_of_skipped(const struct source *source, const struct tally *tally,
			    bool has_off_cpu)
{
	const uint64_t *skipped = tally->samples;
	struct context *ctx = source->ctx;

	if (skipped[SKIP_NOT_A_TRACEPOINT] && source->options->other_samples)
		add_warning(ctx, WARNING_SAMPLES_LEFT_OUT,
			    "%" PRIu64 " samples of BPF output have no format, and were left out",
			    skipped[SKIP_NOT_A_TRACEPOINT]);
	else if (skipped[SKIP_NOT_A_TRACEPOINT])
		add_warning(ctx, WARNING_SAMPLES_LEFT_OUT,
			    "%" PRIu64 " samples that are not tracepoints%s were left out; "
			    "--samples converts them",
			    skipped[SKIP_NOT_A_TRACEPOINT],
			    has_off_cpu ? ", such as offcpu-time," : "");
	if (skipped[SKIP_NO_PAYLOAD] || skipped[SKIP_NO_TIME_OR_CPU])
		add_warning(ctx, WARNING_SAMPLES_UNUSABLE,
			    "%" PRIu64 " samples have no payload or no time, and were left out; "
			    "record with `perf record -R -T`%s",
			    skipped[SKIP_NO_PAYLOAD] + skipped[SKIP_NO_TIME_OR_CPU],
			    skipped[SKIP_NO_PAYLOAD] ? ", or add --samples" : "");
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
	bool has_off_cpu = false;
	uint64_t fields = 0;

	for (size_t i = 0; i < source->file_count; i++) {
		const struct attrs *attrs = &source->files[i]->attrs;

		for (size_t k = 0; k < attrs->all.count; k++) {
			warn_of_thinned(source->ctx, &attrs->all.items[k]);
			fields |= unconverted_fields(&attrs->all.items[k], source->files[i]);
			has_off_cpu |= attr_is_off_cpu(&attrs->all.items[k]);
		}
	}
	warn_of_skipped(source, tally, has_off_cpu);
	warn_of_unconverted(source->ctx, tally, fields);
}

void warn_of_recording(const struct source *source, const struct tally *tally)
{
	warn_of_flaws(source, tally);
	warn_of_left_out(source, tally);
}
