// SPDX-License-Identifier: MIT
#include "perf/recording.h"

#include <stdlib.h>

#include "perf/file/damage.h"
#include "perf/file/open.h"
#include "perf/formats/attach.h"
#include "perf/replay/replay.h"
#include "perf/survey/refusals.h"
#include "perf/survey/survey.h"
#include "perf/survey/warnings.h"

struct recording {
	struct perf_file file;
	struct source source;
	struct findings found;
};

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

bool recording_includes(const char *path, const char *output)
{
	return input_includes(path, output);
}

struct recording *recording_new(struct context *ctx, const struct recording_options *options,
				struct trace *trace, struct symbols *symbols)
{
	struct recording *recording = allocate(ctx, 1, sizeof(*recording));

	if (recording)
		recording->source = (struct source){ ctx, options, &recording->file, .trace = trace,
						     .symbols = symbols };
	return recording;
}

static int open_and_attach(struct source *source, const char *path)
{
	const struct recording_options *options = source->options;
	struct perf_file *file = source->file;
	struct trace *trace = source->trace;
	int status = perf_file_open(source->ctx, file, path, options->other_samples);

	trace->machine = file->machine;
	trace->big_endian = file->big_endian;
	trace->cpu_count = MAX(trace->cpu_count, file->cpu_count);
	if (status < 0 || attrs_seal(source->ctx, &file->attrs, options->other_samples) < 0 ||
	    refuse_by_kind(source) < 0)
		return -1;
	trace->clock = clock_name(&file->attrs.all.items[0]);
	return attach_event_types(file, trace, options->formats_from, &source->lender);
}

int recording_open(struct recording *recording, const char *path)
{
	return open_and_attach(&recording->source, path) < 0 ? perf_file_blame(&recording->file)
							     : 0;
}

int recording_survey(struct recording *recording)
{
	if (survey_records(&recording->source, &recording->found) < 0 ||
	    refuse_by_content(&recording->source, &recording->found) < 0)
		return perf_file_blame(&recording->file);
	warn_of_recording(&recording->source, &recording->found);
	return 0;
}

int recording_replay(struct recording *recording, struct pipeline *pipeline)
{
	return replay_records(&recording->source, &recording->found, pipeline);
}

struct recording_facts recording_facts(const struct recording *recording)
{
	const struct perf_file *file = &recording->file;

	return (struct recording_facts){
		.name = file->input.name,
		.mode = file->input.mode,
		.group = file->input.group,
		.has_wall_clock = file->clock.is_known,
		.wall_time = file->clock.wall_time,
		.clock_time = file->clock.clock_time,
		.kallsyms = buffer_span(&file->kallsyms),
		.folder = file->input.folder,
	};
}

struct recording_result recording_result(const struct recording *recording)
{
	const struct findings *found = &recording->found;
	const struct perf_file *file = &recording->file;

	return (struct recording_result){
		.other_samples = found->samples[SKIP_NOT_A_TRACEPOINT],
		.no_payload = found->samples[SKIP_NO_PAYLOAD],
		.no_time_or_cpu = found->samples[SKIP_NO_TIME_OR_CPU],
		.guest = found->samples[SKIP_GUEST],
		.bpf_filter = found->loss.filtered_by_bpf,
		.stacks = found->callchains_left_out,
		.is_complete = !recording->source.trace->lost && !found->throttles &&
			       !file->is_killed && !file->damage.is_unfinished && !is_damaged(file),
	};
}

void recording_close(struct recording *recording)
{
	if (!recording)
		return;
	perf_file_close(&recording->file);
	findings_free(&recording->found);
	free(recording);
}
