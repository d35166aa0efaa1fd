// SPDX-License-Identifier: MIT
#include "trace/format/format.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/text.h"
#include "trace/format/c_syntax.h"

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

static enum symbol_need note_symbol_argument(const field_array *fields, struct span argument)
{
	struct span token = take_operand(&argument);
	struct field *field = take_field(fields, token, &argument);
	bool plain = field != NULL;

	if (field)
		field->is_code_address = true;
	while (plain && (token = take_token(&argument)).size)
		plain = is_char(token, "[])") || is_digit(token);
	return plain ? SYMBOLS_OF_FIELDS : SYMBOLS_ALL;
}

/* A synthetic event prints a field that holds a stack with __get_stacktrace(name). */
static enum symbol_need note_stacktrace(const field_array *fields, struct span argument)
{
	struct field *field;

	if (!span_equals(take_token(&argument), "__get_stacktrace"))
		return SYMBOLS_NOT_NEEDED;
	field = field_named(fields, take_operand(&argument));
	if (!field)
		return SYMBOLS_NOT_NEEDED;
	field->is_code_address = true;
	return SYMBOLS_OF_FIELDS;
}

/* Takes the conversion whose '%' was just taken off `string`, and its arguments. */
static enum symbol_need follow_conversion(const field_array *fields, struct span *string,
					  struct span *arguments)
{
	struct span modifiers, argument;

	if (text_take_prefix(string, "%"))
		return SYMBOLS_NOT_NEEDED;
	modifiers = take_modifiers(string);
	for (size_t i = 0; i < modifiers.size; i++)
		if (modifiers.data[i] == '*')
			take_argument(arguments);
	argument = take_argument(arguments);
	if (text_take_prefix(string, "p") && string->size && strchr("sSfFB", string->data[0]))
		return note_symbol_argument(fields, argument);
	return note_stacktrace(fields, argument);
}

bool print_fmt_is_given_up(struct span text)
{
	struct span token = take_token(&text);

	if (token.size < 2 || token.data[0] != '"')
		return false;
	while (token.size > 1 && token.data[0] == '"')
		token = take_token(&text);
	return token.size && !is_char(token, ",");
}

/* Sets `is_code_address` in the fields that the print format shows as kernel symbols. */
static enum symbol_need print_fmt_find_symbols(struct span text, const field_array *fields)
{
	enum symbol_need need = SYMBOLS_NOT_NEEDED;
	struct span string;

	if (print_fmt_is_given_up(text) || check_nesting(text))
		return need;
	string = take_argument(&text);
	for (text_take_until(&string, '%'); string.size; text_take_until(&string, '%')) {
		enum symbol_need own = follow_conversion(fields, &string, &text);

		need = MAX(need, own);
	}
	return need;
}

static void find_role(struct format *format)
{
	if (format_is(format, "sched", "sched_switch")) {
		format->role = ROLE_SWITCH;
		format->subject_tid = format_field(format, "next_pid", FIELD_NUMBER);
		format->subject_name = format_field(format, "next_comm", FIELD_STRING);
		format->current_name = format_field(format, "prev_comm", FIELD_STRING);
		format->subject_priority = format_field(format, "next_prio", FIELD_NUMBER);
		format->prev_state = format_field(format, "prev_state", FIELD_NUMBER);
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

	format->enters_system_call = strncmp(format->name, "sys_enter", strlen("sys_enter")) == 0 &&
				     text_ends_with(format->system, "syscalls");
	format->flaw = field_lines_check(buffer_span(&format->text), &parts);
	if (!format->flaw &&
	    fields_parse(ctx, parts.field_lines, long_size, &format->fields, &format->flaw) < 0)
		return -1;
	if (format->flaw)
		return 0;
	format->print_fmt = parts.print_fmt;
	format->symbol_need = print_fmt_find_symbols(parts.print_fmt, &format->fields);
	find_role(format);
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
	format->system = copy_text(ctx, system, strnlen(system, FORMAT_NAME_MOST));
	format->name = copy_text(ctx, name.data, MIN(name.size, FORMAT_NAME_MOST));
	field_lines_copy(&format->text, text);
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
