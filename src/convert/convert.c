// SPDX-License-Identifier: MIT
#include "convert/convert.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/workers.h"
#include "convert/advice.h"
#include "trace/format_text.h"

/* For less, starting a thread takes longer than it saves. */
#define WORTH_THREADS KIB(512)

static bool borrows_from_path(const struct conversion_options *options)
{
	return options->recording.formats_from &&
	       strcmp(options->recording.formats_from, "live") != 0;
}

bool conversion_reads(const struct conversion_options *options, const char *path)
{
	return input_includes(options->input, path) ||
	       (names_symbol_file(options->kallsyms) && input_includes(options->kallsyms, path)) ||
	       (borrows_from_path(options) &&
		input_includes(options->recording.formats_from, path));
}

/* /var/tmp comes before /tmp, which is often memory. */
static const char *choose_scratch_folder(const struct output *output)
{
	const char *folder = getenv("TMPDIR");

	if (folder && *folder)
		return folder;
	if (!output_is_stream(output))
		return output->folder;
	return access("/var/tmp", W_OK | X_OK) == 0 ? "/var/tmp" : "/tmp";
}

/* A pipe can be read only once, so all that can be checked is checked before. */
static int check_before_reading(struct conversion *conversion)
{
	const struct conversion_options *options = conversion->options;
	struct context *ctx = conversion->ctx;

	if (conversion_reads(options, options->output))
		return fail(ctx, ERROR_OUTPUT,
			    "%s is the same file as an input; name another OUTPUT",
			    options->output);
	if (output_open(ctx, &conversion->output, options->output, options->force) < 0)
		return -1;
	if (isatty(conversion->output.stream))
		return fail(ctx, ERROR_OUTPUT,
			    "%s is a terminal, and a trace is binary; name a file or redirect it",
			    conversion->output.name);
	ctx->scratch_folder = choose_scratch_folder(&conversion->output);
	if (borrows_from_path(options) && access(options->recording.formats_from, R_OK) < 0)
		return fail(ctx, ERROR_INPUT, "cannot take formats from %s: %s",
			    options->recording.formats_from, strerror(errno));
	return symbol_search_begin(ctx, options->kallsyms, &conversion->trace,
				   &conversion->symbols);
}

static void start_workers(struct context *ctx, const struct conversion_options *options)
{
	struct stat status;

	if (stat(options->input, &status) < 0 || !S_ISREG(status.st_mode) ||
	    status.st_size >= (off_t)WORTH_THREADS)
		ctx->workers = workers_start(options->jobs - 1);
}

static int find_time_shift(struct conversion *conversion, int64_t *shift)
{
	const struct recording *rec = &conversion->recording;
	int64_t to_wall;

	*shift = conversion->options->time_offset;
	if (!conversion->options->wall_clock)
		return 0;
	if (!rec->has_wall_clock && strcmp(conversion->trace.clock, "realtime") != 0)
		return fail(
			conversion->ctx, ERROR_TIME,
			"%s does not tie its clock to the wall clock; record with `perf record -k "
			"mono`, or use --time-offset in place of --wall-clock",
			rec->input.name);
	if (__builtin_sub_overflow(rec->wall_time, rec->clock_time, &to_wall) ||
	    __builtin_add_overflow(*shift, to_wall, shift))
		return fail(
			conversion->ctx, ERROR_TIME,
			"--wall-clock takes the times out of range; choose another --time-offset");
	conversion->trace.clock = "realtime";
	return 0;
}

static const char *hazard_of(const struct conversion *conversion, const struct format *format)
{
	if (conversion->options->format == OUTPUT_PERFETTO) /* which gets no format text */
		return format->fields_unknown ? format->hazard : NULL;
	return format->hazard;
}

static int defuse_formats(struct conversion *conversion)
{
	const struct formats *formats = &conversion->trace.formats;
	struct context *ctx = conversion->ctx;

	for (size_t i = 0; i < formats->all.count; i++) {
		struct format *format = formats->all.items[i];
		const char *hazard = format->selected ? hazard_of(conversion, format) : NULL;

		if (hazard && !format->samples) /* no event needs it */
			format->selected = false;
		if (!hazard || !format->selected)
			continue;
		if (!conversion->options->recording.salvage)
			return fail(
				ctx, ERROR_UNSAFE_FORMAT,
				"%s: the format of %s:%s could crash a viewer: %s; add --salvage "
				"to replace it by a plain one, or leave the event out with --event",
				conversion->recording.input.name, format->system, format->name,
				hazard);
		add_warning(ctx, WARNING_FORMAT_REPLACED,
			    "unsafe formats were replaced by plain ones, such as that of %s:%s: %s",
			    format->system, format->name, hazard);
		conversion->has_replaced_formats = true;
		if (format_text_make_safe(ctx, format) < 0)
			return -1;
	}
	return 0;
}

static int survey(struct conversion *conversion)
{
	const struct conversion_options *options = conversion->options;
	struct recording_options wanted = options->recording;
	struct recording *rec = &conversion->recording;
	struct flow *flow = &conversion->flow;

	wanted.stacks &= options->format == OUTPUT_TRACEDAT;
	*flow = (struct flow){ .ctx = conversion->ctx,
			       .trace = &conversion->trace,
			       .filter = &options->filter };
	if (recording_open(conversion->ctx, rec, &conversion->trace, options->input, &wanted) < 0 ||
	    recording_survey(rec) < 0 || find_time_shift(conversion, &flow->time_shift) < 0 ||
	    flow_prepare(flow) < 0 || defuse_formats(conversion) < 0)
		return -1;
	return symbol_search_finish(rec, options->kallsyms, &conversion->symbols);
}

static struct sink *make_writer(struct conversion *conversion)
{
	const struct conversion_options *options = conversion->options;
	struct perfetto_options perfetto = options->perfetto;

	if (options->format == OUTPUT_TRACEDAT)
		return tracedat_writer_new(conversion->ctx, &conversion->trace, &conversion->output,
					   &options->tracedat);
	perfetto.omissions = flow_omissions(&conversion->flow);
	perfetto.time_shift = conversion->flow.time_shift;
	return perfetto_writer_new(conversion->ctx, &conversion->trace, &conversion->output,
				   &perfetto);
}

static int check_not_empty(const struct conversion *conversion)
{
	if (conversion->flow.rulings[KEPT])
		return 0;
	if (!conversion->options->recording.allow_empty)
		return fail(
			conversion->ctx, ERROR_NO_EVENTS,
			"the filters leave no events; widen them, or accept an empty trace with "
			"--allow-empty");
	add_warning(conversion->ctx, WARNING_EMPTY, "there are no events, so the trace is empty");
	return 0;
}

int conversion_run(struct context *ctx, struct conversion *conversion,
		   const struct conversion_options *options)
{
	const struct input *input = &conversion->recording.input;
	struct flow *flow = &conversion->flow;

	memset(conversion, 0, sizeof(*conversion));
	conversion->ctx = ctx;
	conversion->options = options;
	conversion->output.file = conversion->output.stream = -1;
	if (trace_init(ctx, &conversion->trace) < 0 || check_before_reading(conversion) < 0)
		return -1;
	start_workers(ctx, options);
	if (survey(conversion) < 0 || !(flow->sink = make_writer(conversion)) ||
	    recording_replay(&conversion->recording, flow) < 0 || check_not_empty(conversion) < 0 ||
	    flow->sink->finish(flow->sink) < 0)
		return -1;
	give_advice(conversion);
	/* A trace can hold secrets, so it is no more readable than the recording. */
	output_set_mode(&conversion->output, input->mode, input->group);
	return output_finish(ctx, &conversion->output);
}

int conversion_commit(struct conversion *conversion)
{
	return output_commit(conversion->ctx, &conversion->output);
}

bool conversion_is_complete(const struct conversion *conversion)
{
	return recording_is_complete(&conversion->recording) && !conversion->has_replaced_formats;
}

void conversion_free(struct conversion *conversion)
{
	if (conversion->flow.sink)
		conversion->flow.sink->free(conversion->flow.sink);
	flow_free(&conversion->flow);
	recording_close(&conversion->recording);
	trace_free(&conversion->trace);
	workers_stop(conversion->ctx->workers);
	conversion->ctx->workers = NULL;
	output_close(&conversion->output);
}
