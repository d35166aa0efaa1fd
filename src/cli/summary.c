// SPDX-License-Identifier: MIT
#include "cli/summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

#define SCHEMA 1

struct json {
	struct buffer *out;
	int depth;
	bool is_empty; /* the innermost object or list */
};

/* `key` is NULL in a list. */
static void begin_value(struct json *json, const char *key)
{
	buffer_printf(json->out, "%s\n%*s", json->is_empty ? "" : ",", 2 * json->depth, "");
	json->is_empty = false;
	if (key) {
		buffer_put_json_string(json->out, key);
		buffer_put_text(json->out, ": ");
	}
}

static void open_with(struct json *json, const char *key, const char *bracket)
{
	begin_value(json, key);
	buffer_put_text(json->out, bracket);
	json->depth++;
	json->is_empty = true;
}

static void close_with(struct json *json, const char *bracket)
{
	json->depth--;
	if (!json->is_empty)
		buffer_printf(json->out, "\n%*s", 2 * json->depth, "");
	buffer_put_text(json->out, bracket);
	json->is_empty = false;
}

static void put_number(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	buffer_printf(json->out, "%" PRIu64, value);
}

static void put_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	buffer_put_text(json->out, value ? "true" : "false");
}

/* "" stands for null. */
static void put_text(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	if (*text)
		buffer_put_json_string(json->out, text);
	else
		buffer_put_text(json->out, "null");
}

/* A string, since JSON readers round numbers above 2^53. */
static void put_time(struct json *json, const char *key, bool is_known, uint64_t time)
{
	char text[24] = "";

	if (is_known)
		snprintf(text, sizeof(text), "%" PRIu64, time);
	put_text(json, key, text);
}

static void put_message(struct json *json, const char *key, const char *code, const char *message)
{
	open_with(json, key, "{");
	put_text(json, "code", code);
	put_text(json, "message", message);
	close_with(json, "}");
}

static void put_counts(struct json *json, const struct conversion_result *result)
{
	char key[2 * FORMAT_NAME_MOST + 2];

	open_with(json, "events_by_name", "{");
	for (size_t i = 0; i < result->by_name.count; i++) {
		const struct event_count *event = &result->by_name.items[i];

		snprintf(key, sizeof(key), "%s:%s", event->system, event->name);
		put_number(json, key, event->count);
	}
	close_with(json, "}");
	open_with(json, "events_by_cpu", "{");
	for (size_t cpu = 0; cpu < result->by_cpu.count; cpu++) {
		snprintf(key, sizeof(key), "%zu", cpu);
		if (result->by_cpu.items[cpu])
			put_number(json, key, result->by_cpu.items[cpu]);
	}
	close_with(json, "}");
	open_with(json, "added", "{");
	for (size_t i = 0; i < result->added.count; i++)
		put_number(json, result->added.items[i].name, result->added.items[i].count);
	close_with(json, "}");
	put_time(json, "first_time", result->has_times, result->first_time);
	put_time(json, "last_time", result->has_times, result->last_time);
}

static void put_left_out(struct json *json, const struct conversion_result *result)
{
	const struct recording_result *left_out = &result->left_out;

	open_with(json, "left_out", "{");
	put_number(json, "event_filter", result->filtered[FILTERED_BY_EVENT]);
	put_number(json, "cpu_filter", result->filtered[FILTERED_BY_CPU]);
	put_number(json, "time_filter", result->filtered[FILTERED_BY_TIME]);
	put_number(json, "tid_filter", result->filtered[FILTERED_BY_TID]);
	put_number(json, "other_samples", left_out->other_samples);
	put_number(json, "no_payload", left_out->no_payload);
	put_number(json, "no_time_or_cpu", left_out->no_time_or_cpu);
	put_number(json, "guest", left_out->guest);
	put_number(json, "bpf_filter", left_out->bpf_filter);
	put_number(json, "stacks", left_out->stacks);
	put_number(json, "counters", left_out->counters);
	put_number(json, "switches", left_out->switches);
	close_with(json, "}");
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

	open_with(json, "symbols", "{");
	put_text(json, "source", sources[result->kernel_symbols->source]);
	put_text(json, "path", result->kernel_symbols->path);
	put_bool(json, "verified", result->kernel_symbols->verified);
	close_with(json, "}");
	open_with(json, "recording", "{");
	put_text(json, "host", machine->host);
	put_text(json, "kernel", machine->release);
	put_text(json, "architecture", machine->architecture);
	put_text(json, "perf_version", machine->perf_version);
	close_with(json, "}");
}

static void put_files(struct json *json, const struct conversion_result *result)
{
	open_with(json, "files", "[");
	for (size_t i = 0; i < result->files.count; i++) {
		const struct file_count *file = &result->files.items[i];
		char build_id[BUILD_ID_TEXT_SIZE];

		open_with(json, NULL, "{");
		put_text(json, "path", file->report.path);
		put_text(json, "build_id", build_id_text(&file->report.build_id, build_id));
		put_text(json, "source", file->report.source);
		put_text(json, "source_path",
			 file->report.source_path ? file->report.source_path : "");
		put_bool(json, "verified", file->report.verified);
		put_number(json, "frames", file->frames.named + file->frames.unnamed);
		put_number(json, "unnamed_frames", file->frames.unnamed);
		close_with(json, "}");
	}
	close_with(json, "]");
	put_number(json, "cut_stacks", result->left_out.cut_stacks);
}

static void put_lanes(struct json *json, const struct conversion_result *result)
{
	if (!result->lane_count) {
		put_text(json, "lanes", "");
		return;
	}
	open_with(json, "lanes", "{");
	put_number(json, "first", result->first_lane);
	put_number(json, "count", result->lane_count);
	close_with(json, "}");
}

void summary_put(struct buffer *out, const struct context *ctx,
		 const struct conversion_options *options, const struct conversion_result *result,
		 const struct error *error)
{
	struct json json = { .out = out, .depth = 1, .is_empty = true };

	buffer_put_text(out, "{");
	put_number(&json, "schema", SCHEMA);
	put_bool(&json, "converted", !error);
	if (error)
		put_message(&json, "error", error_code_name(error->code), error->message);
	else
		put_text(&json, "error", "");
	put_number(&json, "events", result->tracepoints);
	put_number(&json, "lost", result->lost);
	put_bool(&json, "complete", result->is_complete);
	open_with(&json, "warnings", "[");
	for (unsigned int i = 0; i < ctx->warning_count; i++)
		put_message(&json, NULL, warning_code_name(ctx->warnings[i].code),
			    ctx->warnings[i].message);
	close_with(&json, "]");
	put_text(&json, "input", options->inputs.items[0]);
	open_with(&json, "inputs", "[");
	for (size_t i = 0; i < options->inputs.count; i++)
		put_text(&json, NULL, options->inputs.items[i]);
	close_with(&json, "]");
	put_text(&json, "output", options->output);
	put_text(&json, "format", options->writer_type->name);
	put_counts(&json, result);
	put_lanes(&json, result);
	put_left_out(&json, result);
	put_provenance(&json, result);
	put_files(&json, result);
	close_with(&json, "}\n");
}
