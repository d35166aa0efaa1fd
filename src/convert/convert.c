// SPDX-License-Identifier: MIT
#include "convert/convert.h"

#include <inttypes.h>

#include "base/warning.h"
#include "base/workers.h"
#include "convert/advice.h"
#include "convert/preflight.h"
#include "convert/tee.h"
#include "waits/writer.h"

/* For less, starting a thread takes longer than it saves. */
#define WORTH_THREADS KIB(512)
/* Less than this comes from perf reading one clock after the other. */
#define WALL_CLOCK_SLACK (NANOSECONDS / 100)

static void start_workers(struct context *ctx, const struct conversion_options *options)
{
	struct stat status;

	if (options->inputs.count > 1 || stat(options->inputs.items[0], &status) < 0 ||
	    !S_ISREG(status.st_mode) || status.st_size >= (off_t)WORTH_THREADS)
		ctx->workers = workers_start(options->jobs - 1);
}

/* For --wall-clock, where the recording `name` says nothing of the wall clock. */
static int check_clock_is_wall(struct context *ctx, const char *name, const char *clock)
{
	if (strcmp(clock, "realtime") == 0)
		return 0;
	return fail(ctx, ERROR_TIME,
		    "%s does not tie its clock to the wall clock; record with `perf record -k "
		    "mono`, or use --time-offset in place of --wall-clock",
		    name);
}

static int check_preview(void *user, const struct preview *preview)
{
	const struct conversion *conversion = user;
	const struct conversion_options *options = conversion->options;
	struct selection selection;
	int status;

	if (options->wall_clock && !preview->may_have_wall_clock &&
	    check_clock_is_wall(conversion->ctx, preview->name, preview->trace->clock) < 0)
		return -1;
	if (!preview->knows_all_events)
		return 0;
	status = selection_init(conversion->ctx, &selection, &options->filter, preview->trace);
	selection_free(&selection);
	return status;
}

static int find_time_shift(struct conversion *conversion)
{
	struct recording_facts facts = recording_facts(conversion->recording);
	struct writer_setup *setup = &conversion->setup;
	int64_t to_wall;

	setup->clock = conversion->trace.clock;
	setup->time_shift = conversion->options->time_offset;
	if (!conversion->options->wall_clock)
		return 0;
	if (!facts.has_wall_clock &&
	    check_clock_is_wall(conversion->ctx, facts.name, setup->clock) < 0)
		return -1;
	if (facts.wall_clock_step > WALL_CLOCK_SLACK)
		return fail(conversion->ctx, ERROR_TIME,
			    "the wall clock moved by %" PRIu64
			    " ms between the recordings, as at a suspend; convert them one by one, "
			    "or without --wall-clock",
			    facts.wall_clock_step / (NANOSECONDS / 1000));
	if (__builtin_sub_overflow(facts.wall_time, facts.clock_time, &to_wall) ||
	    __builtin_add_overflow(setup->time_shift, to_wall, &setup->time_shift))
		return fail(
			conversion->ctx, ERROR_TIME,
			"--wall-clock takes the times out of range; choose another --time-offset");
	setup->clock = "realtime";
	return 0;
}

static void find_window(struct writer_setup *setup, const struct filter *filter)
{
	setup->first_time = -(uint64_t)MIN(setup->time_shift, 0);
	setup->last_time = (uint64_t)INT64_MAX - (uint64_t)MAX(setup->time_shift, 0);
	if (filter->by_time) {
		setup->first_time = MAX(setup->first_time, filter->start);
		setup->last_time = MIN(setup->last_time, filter->stop);
	}
}

static bool could_use_symbols(const struct selection *selection)
{
	const struct trace *trace = selection->trace;

	for (size_t i = 0; i < trace->types.all.count; i++) {
		const struct format *format = trace->types.all.items[i]->format;

		if (!selection->keeps_type[i] || trace->types.all.items[i]->kind == EVENT_SWITCH)
			continue;
		if (!format || format->symbol_need)
			return true;
		for (size_t k = 0; k < format->fields.count; k++)
			if (format->fields.items[k].is_code_address)
				return true;
	}
	return trace->has_kernel_stacks;
}

static int find_kernel_symbols(struct conversion *conversion)
{
	struct recording_facts facts = recording_facts(conversion->recording);
	struct kallsyms_clues clues = { facts.kallsyms, facts.folder,
					recording_origin(conversion->recording) };
	const char *wanted = conversion->options->kallsyms;

	if (conversion->sought_kernel_symbols ||
	    (!names_symbol_file(wanted) && !could_use_symbols(&conversion->selection)))
		return 0;
	conversion->sought_kernel_symbols = true;
	return kallsyms_search_finish(conversion->ctx, wanted, &clues, &conversion->symbols,
				      &conversion->kernel_symbols);
}

/* Finds out all that a writer is told before the first event. */
static int survey(struct conversion *conversion)
{
	const struct conversion_options *options = conversion->options;
	struct context *ctx = conversion->ctx;

	if (recording_open(conversion->recording, options->inputs.items, options->inputs.count,
			   (struct previewer){ check_preview, conversion }) < 0 ||
	    recording_survey(conversion->recording) < 0 || find_time_shift(conversion) < 0 ||
	    selection_init(ctx, &conversion->selection, &options->filter, &conversion->trace) < 0)
		return -1;
	find_window(&conversion->setup, &options->filter);
	return find_kernel_symbols(conversion);
}

static int replay(struct conversion *conversion)
{
	pipeline_begin_pass(&conversion->pipeline);
	if (symbols_reset_counts(conversion->ctx, &conversion->symbols) < 0)
		return -1;
	return recording_replay(conversion->recording, &conversion->pipeline);
}

static int check_not_empty(const struct conversion *conversion)
{
	if (conversion->pipeline.counts.results[FILTER_KEEPS] ||
	    conversion->pipeline.counts.switches)
		return 0;
	if (!conversion->options->recording.allow_empty)
		return fail_all_filtered(&conversion->pipeline);
	add_note(conversion->ctx, WARNING_EMPTY, "there are no events, so the trace is empty");
	return 0;
}

static struct writer *open_writers(struct conversion *conversion)
{
	struct writer *trace = conversion->options->writer_type->open(&conversion->setup);

	if (!trace || !conversion->options->finds_waits)
		return trace;
	return tee_open(conversion->ctx, trace, waits_open(&conversion->waits, &conversion->setup));
}

/* A pass for foresight and dry runs may come before the one that writes. */
static int write_trace(struct conversion *conversion)
{
	struct writer *writer = open_writers(conversion);

	conversion->writer = writer;
	if (!writer || pipeline_init(&conversion->pipeline, &conversion->setup, writer) < 0 ||
	    (writer->needs_foresight && replay(conversion) < 0))
		return -1;
	while (writer->end_dry_run)
		if (replay(conversion) < 0 || writer->end_dry_run(writer) < 0)
			return -1;
	if (replay(conversion) < 0 || check_not_empty(conversion) < 0)
		return -1;
	return writer->finish(writer);
}

static int survey_and_write(struct conversion *conversion)
{
	return survey(conversion) < 0 ? -1 : write_trace(conversion);
}

static void free_writer(struct conversion *conversion)
{
	if (conversion->writer)
		conversion->writer->free(conversion->writer);
	conversion->writer = NULL;
}

/* Forgets the recording. The kernel's symbols stay, since they may have come through a pipe. */
static int start_over(struct conversion *conversion)
{
	struct ksyms kernel = conversion->symbols.kernel;
	struct context *ctx = conversion->ctx;

	conversion->symbols.kernel = (struct ksyms){ 0 };
	findings_free(&conversion->waits);
	pipeline_free(&conversion->pipeline);
	selection_free(&conversion->selection);
	recording_rewind(conversion->recording);
	symbols_free(&conversion->symbols);
	trace_free(&conversion->trace);
	conversion->waits = (struct findings){ 0 };
	conversion->pipeline = (struct pipeline){ 0 };
	conversion->selection = (struct selection){ 0 };
	conversion->symbols = (struct symbols){ .kernel = kernel };
	conversion->trace = (struct trace){ 0 };
	ctx->warning_count = 0;
	error_clear(ctx);
	return trace_init(ctx, &conversion->trace) < 0
		       ? -1
		       : symbols_init(ctx, &conversion->symbols, &conversion->options->dso);
}

/* After a failure: tries again with --samples, where that could give the events that it lacked. */
static int imply_samples(struct conversion *conversion)
{
	struct error *error = &conversion->ctx->error;
	enum error_code refusal = error->code;

	if (!recording_may_need_samples(conversion->recording))
		return -1;
	free_writer(conversion);
	if (!output_rewind(&conversion->output))
		return -1;
	conversion->recording_options.other_samples = true;
	if (start_over(conversion) == 0 && survey_and_write(conversion) == 0)
		return 0;
	/* Scripts know a recording with nothing in it by the code that it has without --samples. */
	if (!conversion->writer && is_lack_of_events(refusal) && is_lack_of_events(error->code))
		error->code = refusal;
	return -1;
}

static int convert(struct conversion *conversion)
{
	const struct conversion_options *options = conversion->options;
	struct context *ctx = conversion->ctx;
	struct recording_facts facts;

	if (trace_init(ctx, &conversion->trace) < 0 ||
	    symbols_init(ctx, &conversion->symbols, &options->dso) < 0 ||
	    check_before_reading(ctx, options, &conversion->output) < 0 ||
	    kallsyms_search_begin(ctx, options->kallsyms, &conversion->symbols,
				  &conversion->kernel_symbols) < 0)
		return -1;
	start_workers(ctx, options);
	conversion->recording = recording_new(ctx, &conversion->recording_options, &options->filter,
					      &conversion->trace, &conversion->symbols);
	if (!conversion->recording ||
	    (survey_and_write(conversion) < 0 && imply_samples(conversion) < 0) ||
	    result_count(ctx, &conversion->result, &conversion->pipeline) < 0)
		return -1;
	conversion->result.left_out = recording_result(conversion->recording);
	give_advice(options, &conversion->pipeline, &conversion->result);
	/* A trace can hold secrets, so it is no more readable than the recording. */
	facts = recording_facts(conversion->recording);
	output_set_mode(&conversion->output, facts.mode, facts.group);
	/* A recording may have come there meanwhile, as from `tee`. */
	if (!output_is_stream(&conversion->output) && protect_output(ctx, options->output) < 0)
		return -1;
	return output_finish(ctx, &conversion->output);
}

void conversion_init(struct context *ctx, struct conversion *conversion,
		     const struct conversion_options *options)
{
	*conversion = (struct conversion){
		.result = { .machine = &conversion->trace.machine,
			    .kernel_symbols = &conversion->kernel_symbols },
		.ctx = ctx,
		.options = options,
		.recording_options = options->recording,
		.output = { .file = -1, .stream = -1 },
		.setup = { .ctx = ctx,
			   .options = &options->writer,
			   .trace = &conversion->trace,
			   .selection = &conversion->selection,
			   .symbols = &conversion->symbols,
			   .output = &conversion->output,
			   .tracker = &conversion->pipeline.tracker,
			   .breaks = &conversion->pipeline.breaks },
	};
}

int conversion_write(struct conversion *conversion)
{
	struct conversion_result *result = &conversion->result;
	int status = convert(conversion);

	if (conversion->recording)
		result->left_out = recording_result(conversion->recording);
	memcpy(result->filtered, conversion->pipeline.counts.results, sizeof(result->filtered));
	result->output_name = conversion->output.name;
	result->lost = conversion->trace.lost;
	result->is_complete = status == 0 && result->left_out.is_complete &&
			      !conversion->writer->outcome.replaced_formats;
	return status;
}

int conversion_commit(struct conversion *conversion)
{
	conversion->is_committed = output_commit(conversion->ctx, &conversion->output) == 0;
	return conversion->is_committed ? 0 : -1;
}

static void release_output(struct conversion *conversion)
{
	result_clear_counts(&conversion->result);
	free_writer(conversion);
	output_close(&conversion->output);
}

void conversion_abandon(struct conversion *conversion)
{
	release_output(conversion);
	if (conversion->recording && !conversion->is_committed)
		recording_keep_pipes(conversion->recording);
	conversion_free(conversion);
}

void conversion_free(struct conversion *conversion)
{
	if (conversion->is_freed)
		return;
	conversion->is_freed = true;
	release_output(conversion);
	findings_free(&conversion->waits);
	pipeline_free(&conversion->pipeline);
	selection_free(&conversion->selection);
	recording_close(conversion->recording);
	symbols_free(&conversion->symbols);
	trace_free(&conversion->trace);
	workers_stop(conversion->ctx->workers);
	conversion->ctx->workers = NULL;
}
