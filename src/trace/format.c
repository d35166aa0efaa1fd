// SPDX-License-Identifier: MIT
#include "trace/format.h"

#include <errno.h>
#include <event-parse.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/text.h"
#include "trace/format_text.h"
#include "trace/print_format.h"

bool format_peek(struct span text, struct span *name, uint16_t *id)
{
	uint64_t number;

	if (!text_take_prefix(&text, "name: "))
		return false;
	*name = text_take_until(&text, '\n');
	if (!text_take_prefix(&text, "ID: ") || !text_take_number(&text, 10, &number) ||
	    number > UINT16_MAX || !text_take_prefix(&text, "\n"))
		return false;
	*id = (uint16_t)number;
	return true;
}

static bool is_number_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool type_is_long(const char *type)
{
	return strchr(type, '*') || (strstr(type, "long") && !strstr(type, "long long"));
}

/* libtraceevent divides the size by the last number in the brackets, so u32 x[2 * 4] fools it. */
static uint32_t element_size(const struct tep_format_field *parsed, const char *type,
			     unsigned int long_size)
{
	static const struct {
		const char *mark;
		uint32_t size;
	} marks[] = { { "long long", 8 }, { "64", 8 },    { "32", 4 },   { "16", 2 },
		      { "8", 1 },         { "short", 2 }, { "char", 1 }, { "int", 4 } };

	if (type_is_long(type))
		return long_size;
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (strstr(type, marks[i].mark))
			return marks[i].size;
	return is_number_size(parsed->elementsize) ? parsed->elementsize : 1;
}

static enum field_place place_of(const struct tep_format_field *parsed)
{
	if ((parsed->flags & TEP_FIELD_IS_DYNAMIC) && parsed->size == 4)
		return parsed->flags & TEP_FIELD_IS_RELATIVE ? FIELD_REL_LOC : FIELD_DATA_LOC;
	return parsed->size ? FIELD_FIXED : FIELD_TO_END;
}

static struct field describe_field(const struct tep_format_field *parsed, unsigned int long_size)
{
	struct field field = {
		.offset = (uint32_t)parsed->offset,
		.size = (uint32_t)parsed->size,
		.place = place_of(parsed),
		.is_signed = parsed->flags & TEP_FIELD_IS_SIGNED,
	};
	bool many = field.place != FIELD_FIXED || (parsed->flags & TEP_FIELD_IS_ARRAY);
	char type[128] = "";

	memcpy(type, parsed->type, MIN(strcspn(parsed->type, "["), sizeof(type) - 1));
	field.is_pointer = strchr(type, '*') != NULL;
	field.is_long = type_is_long(type);
	if (!many && is_number_size(field.size)) {
		field.kind = FIELD_NUMBER;
		field.number_size = field.size;
		return field;
	}
	field.kind = many && strstr(type, "char") && !strstr(type, "unsigned") && !field.is_pointer
			     ? FIELD_STRING
			     : FIELD_ARRAY;
	field.number_size = many ? element_size(parsed, type, long_size) : 1;
	if (field.place == FIELD_FIXED && field.size % field.number_size)
		field.number_size = 1;
	return field;
}

static bool has_common_field(struct tep_event *event, const char *name, int offset, int size)
{
	const struct tep_format_field *field = tep_find_common_field(event, name);

	return field && field->offset == offset && field->size == size;
}

static int take_fields(struct context *ctx, struct format *format, struct tep_event *event,
		       unsigned int long_size)
{
	if (!has_common_field(event, "common_type", COMMON_TYPE_OFFSET, 2) ||
	    !has_common_field(event, "common_pid", COMMON_PID_OFFSET, 4)) {
		format->hazard = "its common fields are not where every kernel has them";
		return 0;
	}
	for (struct tep_format_field *parsed = event->format.fields; parsed;
	     parsed = parsed->next) {
		struct field field = describe_field(parsed, long_size);

		field.name = copy_text(ctx, parsed->name, strlen(parsed->name));
		if (!field.name || array_push(ctx, &format->fields, field) < 0) {
			free(field.name);
			return -1;
		}
	}
	format->fields_unknown = false;
	return 0;
}

/* libtraceevent sees only field lines that were checked, and never a print format. */
static int parse_fields(struct context *ctx, struct format *format, struct span field_lines,
			unsigned int long_size)
{
	/* A handle for each format, since adding to a handle takes time for all that it holds. */
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	struct buffer text = { 0 };
	int status;

	buffer_put_text(&text, "name: checked\nID: 1\nformat:\n");
	format_text_put_without_attributes(&text, field_lines);
	buffer_put_text(&text, "print fmt: \"\"\n");
	status = tep ? buffer_check(ctx, &text) : fail_no_memory(ctx);
	if (status == 0) {
		tep_set_long_size(tep, (int)long_size);
		errno = 0;
		if (tep_parse_format(tep, &event, (const char *)text.data, text.size, "checked"))
			format->hazard = "libtraceevent cannot parse its fields";
		/* Its result does not tell bad text from want of memory. */
		if (errno == ENOMEM)
			status = fail_no_memory(ctx);
		else if (!format->hazard)
			status = take_fields(ctx, format, event, long_size);
	}
	buffer_free(&text);
	tep_free(tep);
	return status;
}

static void find_role(struct format *format)
{
	if (format_is(format, "sched", "sched_switch")) {
		format->role = ROLE_SWITCH;
		format->subject_tid = format_field(format, "next_pid", FIELD_NUMBER);
		format->subject_name = format_field(format, "next_comm", FIELD_STRING);
		format->current_name = format_field(format, "prev_comm", FIELD_STRING);
	} else if (format_is(format, "sched", "sched_waking") ||
		   format_is(format, "sched", "sched_wakeup") ||
		   format_is(format, "sched", "sched_wakeup_new")) {
		format->role = ROLE_WAKEUP;
		format->subject_tid = format_field(format, "pid", FIELD_NUMBER);
		format->subject_name = format_field(format, "comm", FIELD_STRING);
	}
	if (!format->subject_tid)
		format->role = ROLE_OTHER;
}

/* Code addresses that the print format shows as plain numbers. */
static void find_unprinted_code_addresses(struct format *format)
{
	static const char *const probes[] = { "__probe_ip", "__probe_func", "__probe_ret_ip" };
	struct field *field = format_field(format, "call_site", FIELD_NUMBER);

	if (field) { /* trace-cmd's kmem plugin looks this one up */
		field->is_code_address = true;
		format->symbol_need = MAX(format->symbol_need, SYMBOLS_OF_FIELDS);
	}
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		field = format_field(format, probes[i], FIELD_NUMBER);
		if (field)
			field->is_code_address = true;
	}
}

static int parse_text(struct context *ctx, struct format *format, unsigned int long_size)
{
	struct format_parts parts;

	format->fields_unknown = true;
	format->hazard = format_text_split(buffer_span(&format->text), &parts);
	if (format->hazard)
		return 0;
	if (parse_fields(ctx, format, parts.field_lines, long_size) < 0)
		return -1;
	if (format->fields_unknown)
		return 0;
	find_role(format);
	format->hazard = print_format_examine(format, parts.print_format);
	if (!format->hazard && format_is_incomplete_switch(format))
		format->hazard = "it lacks a field that KernelShark reads from every switch";
	find_unprinted_code_addresses(format);
	return 0;
}

struct format *format_parse(struct context *ctx, const char *system, struct span text,
			    unsigned int long_size)
{
	struct format *format;
	struct span name = { 0 };

	if (text.size > LIMIT_FORMAT_BYTES) {
		(void)fail_limit(ctx, "bytes in one event format", LIMIT_FORMAT_BYTES);
		return NULL;
	}
	format = allocate(ctx, 1, sizeof(*format));
	if (!format)
		return NULL;
	format_peek(text, &name, &format->id);
	format->selected = true;
	format->system = copy_text(ctx, system, strnlen(system, FORMAT_NAME_MOST));
	format->name = copy_text(ctx, name.data, MIN(name.size, FORMAT_NAME_MOST));
	/* Readers drop a format whose name has a '.' or '-', as those of user_events may. */
	format_text_put_name(&format->text, name);
	text_take_until(&text, '\n');
	format_text_put_body(&format->text, text);
	if (format->system && format->name && buffer_check(ctx, &format->text) == 0 &&
	    parse_text(ctx, format, long_size) == 0)
		return format;
	format_free(format);
	return NULL;
}

void format_free(struct format *format)
{
	if (!format)
		return;
	for (size_t i = 0; i < format->fields.count; i++)
		free(format->fields.items[i].name);
	free(format->fields.items);
	buffer_free(&format->text);
	free(format->system);
	free(format->name);
	free(format);
}

bool format_is(const struct format *format, const char *system, const char *name)
{
	return strcmp(format->name, name) == 0 && strcmp(format->system, system) == 0;
}

struct field *format_field(const struct format *format, const char *name, enum field_kind kind)
{
	for (size_t i = 0; i < format->fields.count; i++) {
		struct field *field = &format->fields.items[i];

		if (field->kind == kind && strcmp(field->name, name) == 0)
			return field;
	}
	return NULL;
}

bool format_is_incomplete_switch(const struct format *format)
{
	/* By the name that readers will see. */
	return strcmp(format->system, "sched") == 0 &&
	       span_starts_with(buffer_span(&format->text), "name: sched_switch\n", 19) &&
	       (!format->subject_tid || !format->subject_name);
}

bool format_fits(const struct format *format, struct span payload, bool big_endian)
{
	size_t end = COMMON_SIZE;
	bool open_ended = false;

	for (size_t i = 0; i < format->fields.count; i++) {
		const struct field *field = &format->fields.items[i];
		struct span bytes;

		if (!field_bytes(field, payload, big_endian, &bytes))
			return false;
		open_ended |= field->place != FIELD_FIXED;
		end = MAX(end, field->offset + field->size);
	}
	/* The compiler pads the structure to at most 8, and perf pads that to 4 more. */
	return open_ended || payload.size <= ROUND_UP(end, 8) + 4;
}

void format_check_divisors(struct format *format, struct span payload, bool big_endian)
{
	for (size_t i = 0; i < format->fields.count && !format->hazard; i++) {
		const struct field *field = &format->fields.items[i];
		uint64_t value;

		if (field->is_divisor &&
		    (!field_number(field, payload, big_endian, &value) || !value))
			format->hazard = "it divides by a field that is zero in some events";
	}
}
