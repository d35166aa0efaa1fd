// SPDX-License-Identifier: MIT
/* Events: their attrs, their formats and their payloads. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "recording.h"

#define IDS_PER_EVENT 10000

uint64_t sample_bit(const char *part)
{
	static const char *const parts[] = {
		"ip",  "tid",    "time",   "addr", "read",     "callchain",     "id",
		"cpu", "period", "stream", "raw",  "branches", [14] = "weight", [16] = "identifier",
	};
	size_t size = strcspn(part, ",");

	for (size_t bit = 0; bit < COUNT_OF(parts); bit++)
		if (parts[bit] && strlen(parts[bit]) == size && !strncmp(parts[bit], part, size))
			return UINT64_C(1) << bit;
	die("a sample has no part `%s`", part);
}

static uint64_t sample_bits(const char *parts)
{
	uint64_t bits = 0;

	while (*parts) {
		bits |= sample_bit(parts);
		parts += strcspn(parts, ",");
		parts += strspn(parts, ",");
	}
	return bits;
}

void add_event(struct recording *rec, struct line *line)
{
	const char *layout = line_text(line, "layout", "identifier,ip,tid,time,cpu,period,raw");
	struct event *event;

	if (rec->event_count == MOST_EVENTS)
		die("over %d events", MOST_EVENTS);
	event = &rec->events[rec->event_count++];
	event->name = line_word(line, 1);
	event->system = line_text(line, "system", NULL);
	event->print = line_text(line, "print", "\"\"");
	event->whole_format = line_text(line, "format", NULL);
	event->payload_size = COMMON_FIELDS_SIZE;
	event->type = line_number(line, "type", TYPE_TRACEPOINT);
	event->config = line_number(line, "config", 99 + rec->event_count);
	event->period = line_number(line, "period", 1);
	event->sample_type = sample_bits(layout) | sample_bits(line_text(line, "with", ""));
	event->sample_type &= ~sample_bits(line_text(line, "without", ""));
	event->read_format = line_number(line, "read_format", 0);
	event->flags = (line_flag(line, "no_trailers") ? 0 : FLAG_SAMPLE_ID_ALL) |
		       (line_flag(line, "frequency") ? FLAG_FREQUENCY : 0) |
		       (line_flag(line, "switches") ? FLAG_CONTEXT_SWITCH : 0) |
		       (line_flag(line, "backward") ? FLAG_WRITE_BACKWARD : 0);
}

struct event *find_event(struct recording *rec, const char *name)
{
	for (size_t i = 0; i < rec->event_count; i++)
		if (!name || strcmp(rec->events[i].name, name) == 0)
			return &rec->events[i];
	die("there is no event %s", name ? name : "yet");
}

uint64_t event_id(const struct recording *rec, const struct event *event, uint64_t cpu)
{
	return rec->first_id + (uint64_t)(event - rec->events + 1) * IDS_PER_EVENT +
	       cpu % rec->cpus;
}

static void put_field_line(struct bytes *out, const char *declaration, size_t offset, size_t size,
			   bool is_signed)
{
	put_text(out, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", declaration, offset,
		 size, is_signed);
}

void add_field(struct recording *rec, struct line *line)
{
	const char *declaration = line_word(line, 1), *name = strrchr(declaration, ' ');
	size_t count = line_number(line, "count", 1), alignment;
	struct event *event;
	struct field *field;

	if (!rec->event_count || !name)
		die("a field needs an event, a type and a name");
	event = &rec->events[rec->event_count - 1];
	if (event->field_count == MOST_FIELDS)
		die("over %d fields", MOST_FIELDS);
	field = &event->fields[event->field_count++];
	snprintf(field->key, sizeof(field->key), ".%.*s", (int)strcspn(name + 1, "["), name + 1);
	field->is_dynamic = strstr(declaration, "__data_loc") != NULL;
	field->is_text = strstr(declaration, "char") && strchr(declaration, '[');
	field->element_size = field->is_text ? 1 : line_number(line, "size", rec->long_size);
	field->size = field->is_dynamic ? 4 : count * field->element_size;
	alignment = field->is_dynamic ? 4 : field->element_size;
	field->offset = (event->payload_size + alignment - 1) / alignment * alignment;
	event->payload_size = field->offset + field->size;
	put_field_line(&event->field_lines, declaration, line_number(line, "offset", field->offset),
		       field->size, line_flag(line, "signed"));
}

static void set_field(struct bytes *payload, const struct field *field, const char *text)
{
	struct bytes value = { .big_endian = payload->big_endian };

	if (field->is_text)
		put_string(&value, text);
	else
		put_list(&value, text, field->element_size);
	if (field->is_dynamic) {
		set_number(payload, field->offset, value.size << 16 | payload->size, 4);
		put_bytes(payload, &value);
	} else {
		put_zeros(&value, field->size);
		memcpy(bytes_at(payload, field->offset, field->size), value.data, field->size);
	}
	free_bytes(&value);
}

static const struct event *owner_of_format(const struct recording *rec, const struct event *event)
{
	for (size_t i = 0; i < rec->event_count; i++)
		if (rec->events[i].system && rec->events[i].config == event->config)
			return &rec->events[i];
	return event;
}

void put_payload(struct recording *rec, struct bytes *out, const struct event *event,
		 struct line *line)
{
	const struct event *owner = owner_of_format(rec, event);
	struct bytes payload = new_bytes(rec);

	if (event->type == TYPE_TRACEPOINT) {
		put_number(&payload, event->config, 2);
		put_number(&payload, line_number(line, "flags", 0), 1);
		put_zeros(&payload, 1);
		put_number(&payload, line_number(line, "kernel_tid", line_number(line, "tid", 0)),
			   4);
		put_zeros(&payload, owner->payload_size - COMMON_FIELDS_SIZE);
		for (size_t i = 0; i < owner->field_count; i++)
			set_field(&payload, &owner->fields[i],
				  line_text(line, owner->fields[i].key, ""));
	}
	put_list(&payload, line_text(line, "raw", ""), 8);
	for (uint64_t left = line_number(line, "noise", 0); left; left--) {
		rec->noise = rec->noise * UINT64_C(6364136223846793005) + 1;
		put_number(&payload, rec->noise >> 56, 1);
	}
	/* The size and the payload together fill whole 8-byte words. */
	put_zeros(&payload, (12 - payload.size % 8) % 8);
	put_number(out, payload.size, 4);
	put_bytes(out, &payload);
	free_bytes(&payload);
}

/* Empties `text`. */
static void put_sized(struct bytes *out, struct bytes *text, size_t size_of_size)
{
	put_number(out, text->size, size_of_size);
	put_bytes(out, text);
	free_bytes(text);
}

static void put_format(struct bytes *out, const struct event *event)
{
	struct bytes text = { 0 };

	if (event->whole_format) {
		put_text(&text, "%s", event->whole_format);
	} else {
		put_text(&text, "name: %s\nID: %" PRIu64 "\nformat:\n", event->name, event->config);
		put_field_line(&text, "unsigned short common_type", 0, 2, false);
		put_field_line(&text, "unsigned char common_flags", 2, 1, false);
		put_field_line(&text, "unsigned char common_preempt_count", 3, 1, false);
		put_field_line(&text, "int common_pid", 4, 4, true);
		put_text(&text, "\n");
		put_bytes(&text, &event->field_lines);
		put_text(&text, "\nprint fmt: %s\n", event->print);
	}
	put_sized(out, &text, 8);
}

/* Each event gets a system entry of its own, as simpleperf writes them. */
static void put_formats(const struct recording *rec, struct bytes *out)
{
	size_t count_at = out->size + 4, count = 0;

	put_zeros(out, 8);
	for (size_t i = 0; i < rec->event_count; i++) {
		if (!rec->events[i].system)
			continue;
		put_string(out, rec->events[i].system);
		put_number(out, 1, 4);
		put_format(out, &rec->events[i]);
		count++;
	}
	set_number(out, count_at, count, 4);
}

void put_tracing_data(struct recording *rec, struct bytes *out)
{
	const char *version = line_text(&rec->machine, "tracing", "0.6");
	size_t page_size = line_number(&rec->machine, "page", 4096), word = rec->long_size;
	struct bytes text = { 0 };

	put_text(out, "\x17\x08\x44tracing");
	put_string(out, version);
	put_number(out, rec->big_endian, 1);
	put_number(out, line_number(&rec->machine, "perf_bits", 8 * word) / 8, 1);
	put_number(out, page_size, 4);
	put_string(out, "header_page");
	put_field_line(&text, " u64 timestamp", 0, 8, false);
	put_field_line(&text, " local_t commit", 8, word, true);
	put_field_line(&text, " int overwrite", 8, 1, true);
	put_field_line(&text, " char data", 8 + word, page_size - 8 - word, true);
	put_sized(out, &text, 8);
	put_string(out, "header_event");
	put_text(&text, "# compressed entry header\n");
	put_sized(out, &text, 8);
	put_formats(rec, out);
	put_sized(out, &rec->kallsyms, 4);
	put_sized(out, &rec->printk, 4);
	if (strcmp(version, "0.5") != 0)
		put_number(out, 0, 8);
}
