// SPDX-License-Identifier: MIT
#include "waits/forms.h"

#include <inttypes.h>

#include "base/json.h"
#include "base/text.h"
#include "waits/markdown.h"

#define SCHEMA 1

static void put_stack(struct json *json, const char *key, struct span stack)
{
	struct buffer name = { 0 };

	json_open(json, key, "[");
	while (stack.size) {
		struct span next = text_take_until(&stack, STACK_SEPARATOR);

		name.size = 0;
		buffer_put(&name, next.data, next.size);
		json_text(json, NULL, buffer_text(&name));
	}
	json_close(json, "]");
	json->out->failed |= name.failed;
	buffer_free(&name);
}

static void put_longest(struct json *json, const struct findings *findings,
			const struct tally *tally)
{
	json_number(json, "max_ns", tally->longest.length);
	json_time(json, "max_at", tally->count != 0,
		  shifted_time(findings->setup, tally->longest.time));
}

static void put_thread(struct json *json, const struct findings *findings,
		       const struct thread_times *times)
{
	const struct thread *thread = findings_thread(findings, times->thread);

	json_open(json, NULL, "{");
	json_number(json, "tid", (uint32_t)thread->tid);
	json_number(json, "pid", (uint32_t)thread->process);
	json_text(json, "name", findings_name(findings, times->thread));
	json_number(json, "running_ns", times->running);
	json_number(json, "runnable_ns", times->delays.total);
	json_number(json, "blocked_ns", times->blocked);
	json_open(json, "delay", "{");
	json_number(json, "count", times->delays.count);
	json_number(json, "p50_ns", times->median_delay);
	json_number(json, "p99_ns", times->p99_delay);
	put_longest(json, findings, &times->delays);
	json_close(json, "}");
	json_close(json, "}");
}

static const char *kind_of(enum thread_state state)
{
	if (is_blocked(state))
		return "blocked";
	return state == STATE_RUNNING ? "running" : "runnable";
}

static void put_tallies(struct json *json, const char *key, const struct findings *findings,
			const struct tallies *tallies)
{
	json_open(json, key, "[");
	for (size_t i = 0; i < tallies->all.count; i++) {
		const struct tally *tally = &tallies->all.items[i];
		const struct episode *longest = &tally->longest;

		json_open(json, NULL, "{");
		put_stack(json, "stack", findings_stack(findings, longest->place.user));
		put_stack(json, "kernel_stack", findings_stack(findings, longest->place.kernel));
		if (tallies == &findings->causes)
			json_text(json, "kind", kind_of(longest->state));
		else
			json_text(json, "state", state_letter(longest->state));
		json_text(json, "name", findings_name(findings, longest->thread));
		json_number(json, "count", tally->count);
		json_number(json, "total_ns", tally->total);
		put_longest(json, findings, tally);
		json_number(json, "max_tid",
			    (uint32_t)findings_thread(findings, longest->thread)->tid);
		json_close(json, "}");
	}
	json_close(json, "]");
}

static void put_json(struct buffer *out, const struct findings *findings)
{
	struct json json = json_begin(out);

	json_number(&json, "schema", SCHEMA);
	json_number(&json, "left_out", findings->left_out);
	json_open(&json, "notes", "[");
	for (size_t i = 0; i < findings->note_count; i++) {
		json_open(&json, NULL, "{");
		json_text(&json, "code", findings->notes[i].code);
		json_text(&json, "message", findings->notes[i].text);
		json_close(&json, "}");
	}
	json_close(&json, "]");
	put_tallies(&json, "causes", findings, &findings->causes);
	put_tallies(&json, "waits", findings, &findings->waits);
	json_open(&json, "threads", "[");
	for (size_t i = 0; i < findings->threads.count; i++)
		put_thread(&json, findings, &findings->threads.items[i]);
	json_close(&json, "]");
	json_end(&json);
}

/* To flame-graph tools, ';' is a separator, '#' a comment, and a last word of digits a count. */
static void put_folded_name(struct buffer *out, struct span name)
{
	size_t number = name.size;

	while (number && strchr("0123456789.", name.data[number - 1]))
		number--;
	for (size_t i = 0; i < name.size; i++) {
		uint8_t c = name.data[i];

		if (c == ';' || (c == '#' && !i) || (c == ' ' && i + 1 == number))
			buffer_printf(out, "\\x%02x", c);
		else
			buffer_put(out, &c, 1);
	}
}

static void put_outermost_first(struct buffer *out, struct span stack)
{
	for (size_t end = stack.size; end;) {
		const uint8_t *separator = memrchr(stack.data, STACK_SEPARATOR, end);
		size_t start = separator ? (size_t)(separator - stack.data) + 1 : 0;

		buffer_put_text(out, ";");
		put_folded_name(out, (struct span){ stack.data + start, end - start });
		end = start - (start != 0);
	}
}

static void put_folded(struct buffer *out, const struct findings *findings)
{
	struct buffer name = { 0 };

	for (size_t i = 0; i < findings->waits_by_name.all.count; i++) {
		const struct tally *tally = &findings->waits_by_name.all.items[i];
		uint64_t microseconds = add_saturating(tally->total, 500) / 1000;

		if (!microseconds)
			break;
		name.size = 0;
		findings_put_name(&name, findings, tally->longest.thread);
		put_folded_name(out, buffer_span(&name));
		put_outermost_first(out, findings_stack(findings, tally->longest.place.user));
		put_outermost_first(out, findings_stack(findings, tally->longest.place.kernel));
		buffer_printf(out, " %" PRIu64 "\n", microseconds);
	}
	out->failed |= name.failed;
	buffer_free(&name);
}

void waits_put(struct buffer *out, const struct findings *findings, const char *path)
{
	if (text_ends_with(path, ".json"))
		put_json(out, findings);
	else if (text_ends_with(path, ".folded"))
		put_folded(out, findings);
	else
		markdown_put(out, findings);
}
