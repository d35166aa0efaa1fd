// SPDX-License-Identifier: MIT
#include "perf/survey/warnings.h"

#include "perf/file/file.h"

static void warn_of_file(const struct source *source, const struct findings *found,
			 const struct perf_file *file)
{
	struct context *ctx = source->ctx;

	if (needs_salvage(file))
		add_warning(ctx, WARNING_SALVAGED,
			    "%s: %s; salvaged the %" PRIu64
			    " events that are whole, so the trace is incomplete",
			    file->input.name, file->damage.first.message,
			    attrs_samples(&file->attrs));
	else if (file->is_killed || file->damage.is_unfinished)
		add_warning(ctx, WARNING_UNFINISHED,
			    "%s ends before perf had written all its buffers, so the last events "
			    "are missing",
			    file->input.name);
	if (attrs_have_borrowed_formats(&file->attrs))
		add_warning(ctx, WARNING_FORMATS_BORROWED,
			    "the event formats were borrowed from %s; their ids and sizes fit, but "
			    "nothing proves that they are the recorded kernel's",
			    source->options->formats_from);
	if (file->command.switches_output && source->trace->lost > found->loss.marked)
		add_warning(
			ctx, WARNING_LOST_EARLIER,
			"with --switch-output, perf's closing count is of the whole run: %" PRIu64
			" of the lost events may belong to earlier files, if some are not given",
			source->trace->lost - found->loss.marked);
}

void warn_of_recording_flaws(const struct source *source, const struct findings *found)
{
	const struct trace *trace = source->trace;
	struct context *ctx = source->ctx;

	if (trace->lost)
		add_warning(ctx, WARNING_LOST,
			    "perf lost %" PRIu64
			    " events; give it larger buffers, as with `perf record -m 16M`",
			    trace->lost);
	for (size_t i = 0; i < source->file_count; i++)
		warn_of_file(source, found, source->files[i]);
	if (found->loss.unplaced)
		add_warning(ctx, WARNING_LOST_CPU_UNKNOWN,
			    "the recording does not say on which CPU %" PRIu64
			    " events were lost; they are marked after the trace's last event",
			    found->loss.unplaced);
	if (found->throttles)
		add_warning(ctx, WARNING_THROTTLED,
			    "the kernel throttled the sampling %" PRIu64
			    " times, and an unknown number of samples is missing; record "
			    "tracepoints with `perf record -c 1` and without --no-period, and "
			    "other events at a lower -F",
			    found->throttles);
	if (found->overwritten_until)
		add_warning(ctx, WARNING_OVERWRITTEN,
			    "perf overwrote the oldest events of busy CPUs, which therefore start "
			    "later than quiet ones; all CPUs are covered from %" PRIu64
			    ".%09" PRIu64 " s, so add --time %" PRIu64 ".%09" PRIu64
			    ", to keep only that",
			    found->overwritten_until / NANOSECONDS,
			    found->overwritten_until % NANOSECONDS,
			    found->overwritten_until / NANOSECONDS,
			    found->overwritten_until % NANOSECONDS);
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
	/* perf's -R also gives other samples raw data, which is empty except from a PMU of its own.
	 */
	if (attr->type > TYPE_BREAKPOINT && !file->is_simpleperf)
		fields |= attr->sample_type & SAMPLE_RAW;
	return attr->samples ? fields : 0;
}

static void warn_of_unconverted(struct context *ctx, const struct findings *found, uint64_t fields)
{
	const struct {
		bool is_there;
		const char *name;
	} kinds[] = {
		{ found->has_aux_data || (fields & SAMPLE_AUX), "hardware traces" },
		{ fields & SAMPLE_BRANCH_STACK, "branch stacks" },
		{ fields & (SAMPLE_REGS_USER | SAMPLE_REGS_INTR), "registers" },
		{ fields & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), "weights" },
		{ fields & (SAMPLE_ADDR | SAMPLE_DATA_SRC | SAMPLE_PHYS_ADDR), "memory accesses" },
		{ fields & (SAMPLE_DATA_PAGE_SIZE | SAMPLE_CODE_PAGE_SIZE), "page sizes" },
		{ fields & SAMPLE_TRANSACTION, "transaction flags" },
		{ fields & SAMPLE_RAW, "a PMU's raw data" },
		{ fields & SAMPLE_UNKNOWN, "sample fields of an unknown kind" },
		{ (fields & SAMPLE_CGROUP) || (found->record_types & BIT(RECORD_CGROUP)),
		  "cgroups" },
		{ found->record_types & BIT(RECORD_NAMESPACES), "namespaces" },
		{ found->record_types & BIT(RECORD_READ), "the counts of each thread" },
		{ found->samples[SKIP_OFF_CPU],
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

static void warn_of_skipped(const struct source *source, const struct findings *found,
			    bool has_off_cpu)
{
	const uint64_t *skipped = found->samples;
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
	if (found->counters_left_out)
		add_warning(ctx, WARNING_COUNTERS_LEFT_OUT,
			    "the counter values of %" PRIu64
			    " samples were left out; --samples converts them",
			    found->counters_left_out);
	if (found->switches_left_out && source->options->switches)
		add_warning(ctx, WARNING_SAMPLES_UNUSABLE,
			    "%" PRIu64 " context switches have no time, and were left out; record "
			    "with `perf record -T`",
			    found->switches_left_out);
}

void warn_of_left_out(const struct source *source, const struct findings *found)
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
	warn_of_skipped(source, found, has_off_cpu);
	warn_of_unconverted(source->ctx, found, fields);
}
