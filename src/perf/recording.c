// SPDX-License-Identifier: MIT
#include "perf/recording.h"

#include <stdlib.h>

#include "perf/file/formats.h"
#include "perf/file/identify.h"
#include "perf/file/open.h"
#include "perf/replay.h"
#include "perf/survey/runs.h"
#include "perf/survey/survey.h"
#include "perf/survey/warnings.h"

struct recording {
	struct source source;
	struct perf_file *files; /* in the order given */
	size_t file_count;
	struct spill_file spill;
	struct replay_plan plan;
	struct tally tally;
	struct previewer previewer;
	bool failed_preview;
	bool has_other_samples; /* known once all files are open */
	bool is_empty;          /* known after the survey */
};

bool recording_includes(const char *path, const char *output)
{
	return input_includes(path, output);
}

int recording_protect(struct context *ctx, const char *path)
{
	static const char *const reasons[] = {
		[CONTENT_RECORDING] = "is a perf recording",
		[CONTENT_PART] = "is part of a perf recording",
		[CONTENT_HIDDEN] = "cannot be looked into and may hold a perf recording",
	};
	bool standard = strcmp(path, "-") == 0;
	enum content content = probe_file(standard ? "/proc/self/fd/1" : path);

	if (content == CONTENT_OTHER)
		return 0;
	return fail(ctx, ERROR_OUTPUT_EXISTS, "%.1000s %s, so it is never written over",
		    standard ? "standard output" : path, reasons[content]);
}

struct recording *recording_new(struct context *ctx, const struct recording_options *options,
				const struct filter *filter, struct trace *trace,
				struct symbols *symbols)
{
	struct recording *recording = allocate(ctx, 1, sizeof(*recording));

	if (recording)
		*recording = (struct recording){ .source = { .ctx = ctx,
							     .options = options,
							     .filter = filter,
							     .trace = trace,
							     .symbols = symbols },
						 .spill.fd = -1 };
	return recording;
}

static void learn_machine(struct trace *trace, const struct perf_file *file)
{
	if (!trace->machine.release[0])
		trace->machine = file->machine;
	trace->big_endian = file->big_endian;
	trace->cpu_count = MAX(trace->cpu_count, file->cpu_count);
}

static bool describe(struct source *source)
{
	struct perf_file *file = source->files[0];
	bool other_samples = source->options->other_samples;

	if (perf_file_describe(file, other_samples) < 0)
		return false;
	source->trace->big_endian = file->big_endian;
	source->trace->clock = perf_file_clock(file);
	if (attrs_seal(source->ctx, &file->attrs, other_samples) < 0 ||
	    attach_event_types(source) < 0)
		return false;
	if (file->attrs.has_switches && source->options->switches &&
	    !event_types_add_switch(source->ctx, &source->trace->types))
		return false;
	return !is_damaged(file);
}

/* If no event can be converted, one pretended sample of each gives the right refusal. */
static int refuse_if_all_skipped(const struct source *source)
{
	const struct attrs *attrs = &source->files[0]->attrs;
	struct tally tally = { 0 };

	if (source->options->allow_empty || (attrs->has_switches && source->options->switches))
		return 0;
	for (size_t i = 0; i < attrs->all.count; i++)
		tally.samples[attrs->all.items[i].skip]++;
	return tally.samples[SKIP_NONE] ? 0 : refuse_by_content(source, &tally);
}

static bool knows_all_events(const struct attrs *attrs)
{
	for (size_t i = 0; i < attrs->all.count; i++) {
		const struct attr *attr = &attrs->all.items[i];

		/* Its format may be borrowed, or `perf inject` may decode it into other events. */
		if (attr->skip == SKIP_NONE && (!attr->event_type || attr->type > TYPE_BREAKPOINT))
			return false;
	}
	return true;
}

static int judge(const struct source *source, const struct previewer *previewer)
{
	const struct perf_file *file = source->files[0];
	struct preview preview = {
		.name = file->input.name,
		.trace = source->trace,
		.knows_all_events = knows_all_events(&file->attrs),
		/* If no feature has come yet, the one that ties the clocks may still come. */
		.may_have_wall_clock = file->clock.is_known || !file->machine.release[0],
	};

	if (refuse_by_kind(source) < 0 || refuse_if_all_skipped(source) < 0)
		return -1;
	return previewer->check(previewer->user, &preview);
}

/*
 * Judges a pipe by its description alone, so that a mistake shows while perf has just begun. This
 * fails only where the whole recording is bound to, and then the message is complete.
 */
static int preview_pipe(const struct source *source, const struct spilled *description,
			const struct previewer *previewer)
{
	struct context *ctx = source->ctx;
	struct progress progress = ctx->progress;
	struct recording_options options = *source->options;
	struct perf_file file = { .ctx = ctx,
				  .input = source->files[source->file_count - 1]->input },
			 *files = &file;
	struct trace trace = { 0 };
	struct source trial = { .ctx = ctx,
				.options = &options,
				.files = &files,
				.file_count = 1,
				.trace = &trace,
				.symbols = source->symbols };
	int status = trace_init(ctx, &trace);

	file.input.main = *description;
	/* --formats-from may name a pipe too, which can be read only once. */
	options.formats_from = NULL;
	/* What --samples would convert is never refused, since that is then implied. */
	options.other_samples = true;
	/* A bad description fails again once the pipe is stored, with a fuller message. */
	if (status == 0 && describe(&trial))
		status = judge(&trial, previewer);
	else if (ctx->error.code == ERROR_MEMORY || ctx->error.code == ERROR_INPUT)
		status = -1;
	else
		error_clear(ctx);
	if (status < 0)
		source->trace->machine = file.machine;
	perf_file_close(&file);
	trace_free(&trace);
	ctx->progress = progress;
	return status;
}

static int preview(struct spill_file *spill, const struct spilled *description)
{
	struct recording *recording = container_of(spill, struct recording, spill);
	int status = preview_pipe(&recording->source, description, &recording->previewer);

	recording->failed_preview = status < 0;
	return status;
}

static int open_file(struct recording *recording, const char *path, bool is_one_of_several)
{
	struct source *source = &recording->source;
	struct perf_file *file = &recording->files[source->file_count];
	bool other_samples = source->options->other_samples;
	int status;

	source->files[source->file_count++] = file;
	status = file->input.is_spilled ? perf_file_describe(file, other_samples)
					: perf_file_open(source->ctx, file, path, &recording->spill,
							 other_samples);
	if (recording->failed_preview)
		return -1;
	if (status == 0)
		status = runs_check_machine(source->files[0], file);
	if (status == 0 || !is_one_of_several)
		learn_machine(source->trace, file);
	if (status < 0 || attrs_seal(source->ctx, &file->attrs, other_samples) < 0)
		return perf_file_blame(file);
	if (is_one_of_several)
		input_release(&file->input);
	return 0;
}

int recording_open(struct recording *recording, const char *const *paths, size_t count,
		   struct previewer previewer)
{
	struct source *source = &recording->source;

	if (count > LIMIT_INPUTS)
		return fail_limit_with(source->ctx, "recordings", LIMIT_INPUTS,
				       "convert them in several batches");
	if (!recording->files) {
		recording->files = allocate(source->ctx, count, sizeof(struct perf_file));
		source->files = allocate(source->ctx, count, sizeof(struct perf_file *));
		if (!recording->files || !source->files)
			return -1;
		recording->file_count = count;
	}
	recording->previewer = previewer;
	/* One of several cannot be judged alone: another may have the events that it lacks. */
	recording->spill.preview = count == 1 ? preview : NULL;
	for (size_t i = 0; i < count; i++)
		if (open_file(recording, paths[i], count > 1) < 0)
			return -1;
	for (size_t i = 0; i < count; i++)
		recording->has_other_samples |= attrs_have_other_samples(&source->files[i]->attrs);
	if (refuse_by_kind(source) < 0 || runs_sort_files(source) < 0)
		return -1;
	source->trace->clock = perf_file_clock(source->files[0]);
	return attach_event_types(source);
}

struct dso_origin recording_origin(const struct recording *recording)
{
	return survey_origin(&recording->source);
}

int recording_survey(struct recording *recording)
{
	if (survey_records(&recording->source, &recording->plan, &recording->tally) < 0)
		return -1;
	recording->is_empty = !has_content(&recording->source, &recording->tally);
	if (refuse_by_content(&recording->source, &recording->tally) < 0)
		return -1;
	warn_of_recording(&recording->source, &recording->tally);
	return 0;
}

bool recording_may_need_samples(const struct recording *recording)
{
	const struct error *error = &recording->source.ctx->error;

	return recording->has_other_samples && !recording->source.options->other_samples &&
	       (is_lack_of_events(error->code) || error->code == ERROR_NO_SUCH_EVENT ||
		(recording->is_empty && (is_damage(error) || error->code == ERROR_NO_FORMATS)));
}

void recording_rewind(struct recording *recording)
{
	for (size_t i = 0; i < recording->file_count; i++) {
		struct perf_file *file = &recording->files[i];

		if (file->input.is_spilled) {
			perf_file_forget(file);
		} else {
			perf_file_close(file);
			*file = (struct perf_file){ 0 };
		}
	}
	replay_plan_free(&recording->plan);
	recording->plan = (struct replay_plan){ 0 };
	recording->tally = (struct tally){ 0 };
	recording->source.lender = (struct lender){ 0 };
	recording->source.file_count = 0;
}

int recording_replay(struct recording *recording, struct pipeline *pipeline)
{
	return replay_records(&recording->source, &recording->plan, pipeline);
}

struct recording_facts recording_facts(const struct recording *recording)
{
	const struct source *source = &recording->source;
	const struct perf_file *first = source->files[0];
	struct recording_facts facts = {
		.name = first->input.name,
		.mode = first->input.mode,
		.group = first->input.group,
		.kallsyms = buffer_span(&first->kallsyms),
		.folder = first->input.folder,
	};

	for (size_t i = 0; i < source->file_count; i++) {
		const struct perf_file *file = source->files[i];

		facts.mode &= file->input.mode & (file->input.group == facts.group ? 0777 : 0700);
		if (file->clock.is_known && facts.has_wall_clock) {
			uint64_t step = (file->clock.wall_time - file->clock.clock_time) -
					(facts.wall_time - facts.clock_time);

			facts.wall_clock_step = MAX(facts.wall_clock_step, MIN(step, -step));
		} else if (file->clock.is_known) {
			facts.has_wall_clock = true;
			facts.wall_time = file->clock.wall_time;
			facts.clock_time = file->clock.clock_time;
		}
	}
	return facts;
}

static bool is_complete(const struct recording *recording)
{
	for (size_t i = 0; i < recording->source.file_count; i++) {
		const struct perf_file *file = recording->source.files[i];

		if (file->is_killed || file->damage.is_unfinished || is_damaged(file))
			return false;
	}
	return !recording->source.trace->lost && !recording->tally.throttles;
}

struct recording_result recording_result(const struct recording *recording)
{
	const struct tally *tally = &recording->tally;

	return (struct recording_result){
		.other_samples =
			tally->samples[SKIP_NOT_A_TRACEPOINT] + tally->samples[SKIP_OFF_CPU],
		.no_payload = tally->samples[SKIP_NO_PAYLOAD],
		.no_time_or_cpu = tally->samples[SKIP_NO_TIME_OR_CPU],
		.guest = tally->samples[SKIP_GUEST],
		.bpf_filter = tally->filtered_by_bpf,
		.stacks = tally->callchains_left_out,
		.counters = tally->counters_left_out,
		.switches = tally->switches_left_out,
		.dumps = recording->plan.callchains.dumps,
		.is_complete = is_complete(recording),
	};
}

void recording_keep_pipes(const struct recording *recording)
{
	const struct source *source = &recording->source;

	/* No option would convert such a recording, so it is not worth keeping. */
	if (source->file_count == 1 &&
	    (source->ctx->error.code == ERROR_UNSUPPORTED || source->files[0]->is_stat ||
	     (is_damage(&source->ctx->error) && !attrs_samples(&source->files[0]->attrs) &&
	      !source->trace->added_switches)))
		return;
	for (size_t i = 0; i < recording->file_count; i++) {
		const struct perf_file *file = &recording->files[i];

		/* Only `perf record -o -` writes the pipe form; any other came from a file. */
		if (file->input.is_only_copy && file->is_pipe && file->attrs.all.count)
			keep_spilled(source->ctx, &file->input.main);
	}
}

void recording_close(struct recording *recording)
{
	if (!recording)
		return;
	for (size_t i = 0; i < recording->file_count; i++)
		perf_file_close(&recording->files[i]);
	free(recording->files);
	free(recording->source.files);
	close_quietly(&recording->spill.fd);
	replay_plan_free(&recording->plan);
	free(recording);
}
