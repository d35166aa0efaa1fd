// SPDX-License-Identifier: MIT
#include "perf/preview.h"

#include "perf/file/damage.h"
#include "perf/file/open.h"
#include "perf/formats/attach.h"
#include "perf/survey/refusals.h"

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

/* Where no sample can be converted, it changes nothing how many will come. */
static int refuse_if_all_skipped(const struct source *source)
{
	const struct attrs *attrs = &source->files[0]->attrs;
	struct findings found = { 0 };

	if (source->options->allow_empty || (attrs->has_switches && source->options->switches))
		return 0;
	for (size_t i = 0; i < attrs->all.count; i++)
		found.samples[attrs->all.items[i].skip]++;
	return found.samples[SKIP_NONE] ? 0 : refuse_by_content(source, &found);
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
		/* Without any feature, those of the clock could still come. */
		.may_have_wall_clock = file->clock.is_known || !file->machine.release[0],
	};

	if (refuse_by_kind(source) < 0 || refuse_if_all_skipped(source) < 0)
		return -1;
	return previewer->check(previewer->user, &preview);
}

int preview_pipe(const struct source *source, const struct spilled *description,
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
	/* A lender may be a pipe itself, which can be read only once. */
	options.formats_from = NULL;
	/* What goes wrong here will do so again once all is stored, and is better told then. */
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
