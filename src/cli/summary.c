// SPDX-License-Identifier: MIT
#include "cli/summary.h"

#include <stdio.h>

#include "base/json.h"

#define SCHEMA 1

static void put_message(struct json *json, const char *key, const char *code, const char *message)
{
	json_open(json, key, "{");
	json_text(json, "code", code);
	json_text(json, "message", message);
	json_close(json, "}");
}

/* Each code appears once, with all that was said under it. */
static void put_warnings(struct json *json, const struct context *ctx)
{
	bool was_put[WARNING_CODE_COUNT] = { false };

	json_open(json, "warnings", "[");
	for (unsigned int i = 0; i < ctx->warning_count; i++) {
		enum warning_code code = ctx->warnings[i].code;
		struct buffer messages = { 0 };

		if (was_put[code])
			continue;
		was_put[code] = true;
		for (unsigned int k = i; k < ctx->warning_count; k++)
			if (ctx->warnings[k].code == code)
				buffer_printf(&messages, "%s%s", k > i ? "; also, " : "",
					      ctx->warnings[k].message);
		put_message(json, NULL, warning_code_name(code), buffer_text(&messages));
		json->out->failed |= messages.failed;
		buffer_free(&messages);
	}
	json_close(json, "]");
}

static void put_counts(struct json *json, const struct conversion_result *result)
{
	char key[2 * FORMAT_NAME_MOST + 2];

	json_open(json, "events_by_name", "{");
	for (size_t i = 0; i < result->by_name.count; i++) {
		const struct event_count *event = &result->by_name.items[i];

		snprintf(key, sizeof(key), "%s:%s", event->system, event->name);
		json_number(json, key, event->count);
	}
	json_close(json, "}");
	json_open(json, "events_by_cpu", "{");
	for (size_t cpu = 0; cpu < result->by_cpu.count; cpu++) {
		snprintf(key, sizeof(key), "%zu", cpu);
		if (result->by_cpu.items[cpu])
			json_number(json, key, result->by_cpu.items[cpu]);
	}
	json_close(json, "}");
	json_open(json, "added", "{");
	for (size_t i = 0; i < result->added.count; i++)
		json_number(json, result->added.items[i].name, result->added.items[i].count);
	json_close(json, "}");
	json_time(json, "first_time", result->has_times, result->first_time);
	json_time(json, "last_time", result->has_times, result->last_time);
}

static void put_left_out(struct json *json, const struct conversion_result *result)
{
	const struct recording_result *left_out = &result->left_out;

	json_open(json, "left_out", "{");
	json_number(json, "event_filter", result->filtered[FILTERED_BY_EVENT]);
	json_number(json, "cpu_filter", result->filtered[FILTERED_BY_CPU]);
	json_number(json, "time_filter", result->filtered[FILTERED_BY_TIME]);
	json_number(json, "tid_filter", result->filtered[FILTERED_BY_TID]);
	json_number(json, "other_samples", left_out->other_samples);
	json_number(json, "no_payload", left_out->no_payload);
	json_number(json, "no_time_or_cpu", left_out->no_time_or_cpu);
	json_number(json, "guest", left_out->guest);
	json_number(json, "bpf_filter", left_out->bpf_filter);
	json_number(json, "stacks", left_out->stacks);
	json_number(json, "counters", left_out->counters);
	json_number(json, "switches", left_out->switches);
	json_close(json, "}");
}

static void put_provenance(struct json *json, const struct conversion_result *result)
{
	static const char *const sources[] = {
		[SOURCE_NONE] = "none",
		[SOURCE_FILE] = "file",
		[SOURCE_RECORDING] = "recording",
		[SOURCE_BUILD_ID_CACHE] = "build-id-cache",
		[SOURCE_RUNNING_KERNEL] = "running-kernel",
	};
	const struct machine *machine = result->machine;

	json_open(json, "symbols", "{");
	json_text(json, "source", sources[result->kernel_symbols->source]);
	json_text(json, "path", result->kernel_symbols->path);
	json_bool(json, "verified", result->kernel_symbols->verified);
	json_close(json, "}");
	json_open(json, "recording", "{");
	json_text(json, "host", machine->host);
	json_text(json, "kernel", machine->release);
	json_text(json, "architecture", machine->architecture);
	json_text(json, "perf_version", machine->perf_version);
	json_close(json, "}");
}

static void put_files(struct json *json, const struct conversion_result *result)
{
	json_open(json, "files", "[");
	for (size_t i = 0; i < result->files.count; i++) {
		const struct file_count *file = &result->files.items[i];
		char build_id[BUILD_ID_TEXT_SIZE];

		json_open(json, NULL, "{");
		json_text(json, "path", file->report.path);
		json_text(json, "build_id", build_id_text(&file->report.build_id, build_id));
		json_text(json, "source", file->report.source);
		json_text(json, "source_path",
			  file->report.source_path ? file->report.source_path : "");
		json_bool(json, "verified", file->report.verified);
		json_number(json, "frames", file->frames.named + file->frames.unnamed);
		json_number(json, "unnamed_frames", file->frames.unnamed);
		json_close(json, "}");
	}
	json_close(json, "]");
	json_number(json, "cut_stacks", result->left_out.dumps.cut);
	json_number(json, "unmapped_frames", result->unmapped.unnamed);
}

static void put_lanes(struct json *json, const struct conversion_result *result)
{
	if (!result->lane_count) {
		json_text(json, "lanes", "");
		return;
	}
	json_open(json, "lanes", "{");
	json_number(json, "first", result->first_lane);
	json_number(json, "count", result->lane_count);
	json_close(json, "}");
}

void summary_put(struct buffer *out, const struct context *ctx,
		 const struct conversion_options *options, const struct conversion_result *result,
		 const struct error *error)
{
	struct json json = json_begin(out);

	json_number(&json, "schema", SCHEMA);
	json_bool(&json, "converted", !error);
	if (error)
		put_message(&json, "error", error_code_name(error->code), error->message);
	else
		json_text(&json, "error", "");
	json_number(&json, "events", result->tracepoints);
	json_number(&json, "lost", result->lost);
	json_bool(&json, "complete", result->is_complete);
	put_warnings(&json, ctx);
	json_text(&json, "input", options->inputs.items[0]);
	json_open(&json, "inputs", "[");
	for (size_t i = 0; i < options->inputs.count; i++)
		json_text(&json, NULL, options->inputs.items[i]);
	json_close(&json, "]");
	json_text(&json, "output", options->output);
	json_text(&json, "format", options->writer_type->name);
	put_counts(&json, result);
	put_lanes(&json, result);
	put_left_out(&json, result);
	put_provenance(&json, result);
	put_files(&json, result);
	json_end(&json);
}
