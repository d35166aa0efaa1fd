// SPDX-License-Identifier: MIT
#include "cli/summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "trace/format_text.h"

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
static void put_time(struct json *json, const char *key, const struct flow *flow, uint64_t time)
{
	char text[24] = "";

	if (flow && flow->rulings[KEPT])
		snprintf(text, sizeof(text), "%" PRIu64, time + (uint64_t)flow->time_shift);
	put_text(json, key, text);
}

static void put_message(struct json *json, const char *key, const char *code, const char *message)
{
	open_with(json, key, "{");
	put_text(json, "code", code);
	put_text(json, "message", message);
	close_with(json, "}");
}

static void put_counts_by_format(struct json *json, const char *key, const struct formats *formats,
				 bool added)
{
	open_with(json, key, "{");
	for (size_t i = 0; i < formats->all.count; i++) {
		const struct format *format = formats->all.items[i];
		char name[2 * FORMAT_NAME_MOST + 2];

		if (!format->written || (format->origin != FORMAT_TRACEPOINT) != added)
			continue;
		snprintf(name, sizeof(name), "%s:%s", format->system, format->name);
		put_number(json, added ? format->name : name, format->written);
	}
	close_with(json, "}");
}

static void put_counts(struct json *json, const struct conversion *conversion, bool converted)
{
	static const struct formats none;
	const struct formats *formats = converted ? &conversion->trace.formats : &none;
	const struct flow *flow = converted ? &conversion->flow : NULL;

	put_counts_by_format(json, "events_by_name", formats, false);
	open_with(json, "events_by_cpu", "{");
	for (uint32_t cpu = 0; flow && cpu < conversion->trace.cpu_count; cpu++) {
		char key[16];

		snprintf(key, sizeof(key), "%" PRIu32, cpu);
		if (flow->lanes[cpu].events)
			put_number(json, key, flow->lanes[cpu].events);
	}
	close_with(json, "}");
	put_counts_by_format(json, "added",
			     conversion->options->format == OUTPUT_TRACEDAT ? formats : &none,
			     true);
	put_time(json, "first_time", flow, conversion->flow.first_time);
	put_time(json, "last_time", flow, conversion->flow.last_time);
}

static void put_left_out(struct json *json, const struct conversion *conversion)
{
	const struct recording *rec = &conversion->recording;
	const uint64_t *rulings = conversion->flow.rulings;

	open_with(json, "left_out", "{");
	put_number(json, "event_filter", rulings[LEFT_BY_EVENT]);
	put_number(json, "cpu_filter", rulings[LEFT_BY_CPU]);
	put_number(json, "time_filter", rulings[LEFT_BY_TIME]);
	put_number(json, "tid_filter", rulings[LEFT_BY_TID]);
	put_number(json, "other_samples", rec->fates[FATE_NOT_A_TRACEPOINT]);
	put_number(json, "no_payload", rec->fates[FATE_NO_PAYLOAD]);
	put_number(json, "no_time_or_cpu", rec->fates[FATE_NO_TIME_OR_CPU]);
	put_number(json, "guest", rec->fates[FATE_GUEST]);
	put_number(json, "bpf_filter", rec->loss.filtered_by_bpf);
	put_number(json, "stacks", rec->callchains_left_out);
	close_with(json, "}");
}

static void put_provenance(struct json *json, const struct conversion *conversion)
{
	static const char *const sources[] = {
		[SOURCE_NONE] = "none",
		[SOURCE_FILE] = "file",
		[SOURCE_RECORDING] = "recording",
		[SOURCE_BUILD_ID_CACHE] = "build-id-cache",
		[SOURCE_RUNNING_KERNEL] = "running-kernel",
	};
	const struct machine *machine = &conversion->trace.machine;

	open_with(json, "symbols", "{");
	put_text(json, "source", sources[conversion->symbols.source]);
	put_text(json, "path", conversion->symbols.path);
	put_bool(json, "verified", conversion->symbols.verified);
	close_with(json, "}");
	open_with(json, "recording", "{");
	put_text(json, "host", machine->host);
	put_text(json, "kernel", machine->release);
	put_text(json, "architecture", machine->architecture);
	put_text(json, "perf_version", machine->perf_version);
	close_with(json, "}");
}

void summary_put(struct buffer *out, const struct conversion *conversion, const struct error *error)
{
	const struct conversion_options *options = conversion->options;
	struct json json = { .out = out, .depth = 1, .is_empty = true };
	const struct context *ctx = conversion->ctx;

	buffer_put_text(out, "{");
	put_number(&json, "schema", SCHEMA);
	put_bool(&json, "converted", !error);
	if (error)
		put_message(&json, "error", error_code_name(error->code), error->message);
	else
		put_text(&json, "error", "");
	put_number(&json, "events",
		   error ? 0 : formats_written(&conversion->trace.formats, FORMAT_TRACEPOINT));
	put_number(&json, "lost", conversion->trace.lost);
	put_bool(&json, "complete", !error && conversion_is_complete(conversion));
	open_with(&json, "warnings", "[");
	for (unsigned int i = 0; i < ctx->warning_count; i++)
		put_message(&json, NULL, warning_code_name(ctx->warnings[i].code),
			    ctx->warnings[i].message);
	close_with(&json, "]");
	put_text(&json, "input", options->input);
	put_text(&json, "output", options->output);
	put_text(&json, "format", options->format == OUTPUT_PERFETTO ? "perfetto" : "tracedat");
	put_counts(&json, conversion, !error);
	put_left_out(&json, conversion);
	put_provenance(&json, conversion);
	close_with(&json, "}\n");
}
