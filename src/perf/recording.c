// SPDX-License-Identifier: MIT
#include "perf/recording.h"

#include <stdlib.h>

#include "perf/describe.h"
#include "perf/event_formats.h"
#include "perf/survey.h"
#include "perf/verdict.h"

/* Linux's clock ids, under ftrace's names. ftrace has none for the real-time clock. */
static const char *clock_name(const struct attr *attr)
{
	static const char *const names[] = {
		[0] = "realtime", [1] = "mono", [4] = "mono_raw", [7] = "boot", [11] = "tai",
	};

	if (!attr->has_clock)
		return "perf";
	return (uint32_t)attr->clock < ARRAY_SIZE(names) && names[attr->clock] ? names[attr->clock]
									       : "local";
}

static int open_and_attach(struct recording *rec, const char *path)
{
	if (describe_recording(rec, path) < 0 ||
	    attrs_seal(rec->ctx, &rec->attrs, rec->options.other_samples) < 0 ||
	    verdict_on_kind(rec) < 0)
		return -1;
	rec->trace->clock = clock_name(&rec->attrs.all.items[0]);
	for (size_t i = 0; i < rec->attrs.all.count; i++) {
		const struct attr *attr = &rec->attrs.all.items[i];

		rec->needs_maps |=
			attr->fate == FATE_CONVERTED &&
			(attr->type != TYPE_TRACEPOINT ||
			 (rec->options.stacks && (attr->sample_type & SAMPLE_CALLCHAIN)));
	}
	return event_formats_attach(rec);
}

static int fail_by_name(const struct recording *rec)
{
	error_prepend(rec->ctx, "%s: ", rec->input.name);
	return -1;
}

int recording_open(struct context *ctx, struct recording *rec, struct trace *trace,
		   const char *path, const struct recording_options *options)
{
	rec->ctx = ctx;
	rec->trace = trace;
	rec->options = *options;
	return open_and_attach(rec, path) < 0 ? fail_by_name(rec) : 0;
}

int recording_survey(struct recording *rec)
{
	return survey_records(rec) < 0 || verdict_on_content(rec) < 0 ? fail_by_name(rec) : 0;
}

bool recording_is_complete(const struct recording *rec)
{
	return !rec->trace->lost && !rec->throttles && !rec->is_killed && !rec->is_unfinished &&
	       rec->damage.first.code == ERROR_NONE;
}

void recording_close(struct recording *rec)
{
	input_close(&rec->input);
	free(rec->parts.items);
	attrs_free(&rec->attrs);
	buffer_free(&rec->tracing_data);
	buffer_free(&rec->kallsyms);
	kernel_image_free(&rec->kernel);
	order_free(&rec->order);
	sightings_free(&rec->sightings);
	tasks_free(&rec->tasks);
	callchains_free(&rec->callchains);
	loss_free(&rec->loss);
}
