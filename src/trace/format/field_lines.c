// SPDX-License-Identifier: MIT
#include "trace/format/field_lines.h"

#include <errno.h>
#include <event-parse.h>
#include <stdlib.h>

#include "base/limits.h"
#include "trace/format/c_syntax.h"

#define MOST_STRINGS 64 /* the kernel's own limit on a probe's array */

/*
 * libtraceevent 1.7.1 and 1.8.4 turn three macros of mac80211 into strings wherever they stand, so
 * those are no words to it.
 */
static bool is_word(struct span token)
{
	return token.size && is_word_char(token.data[0]) && !span_equals(token, "LOCAL_PR_FMT") &&
	       !span_equals(token, "STA_PR_FMT") && !span_equals(token, "VIF_PR_FMT");
}

/* Takes what follows an opening bracket, to its match. False if it holds square brackets. */
static bool take_bracketed(struct span *text)
{
	for (int depth = 1; depth;) {
		struct span token = take_token(text);

		if (!token.size || is_char(token, "[") || strchr("\"'", token.data[0]))
			return false;
		depth += (token.data[0] == '(') - (token.data[0] == ')' || token.data[0] == ']');
	}
	return true;
}

/*
 * Whether libtraceevent can be given this declaration. Whatever else is wrong with a line, it
 * finds and reports by itself. Versions 1.7.1 and 1.8.4 fail alike on each of these.
 */
static bool is_safe_declaration(struct span text)
{
	struct span token;
	size_t words = 0;

	/* It dies of SIGSEGV if the text ends, or stops being text, between square brackets. */
	if (check_nesting(text))
		return false;
	while (is_word(token = take_token(&text)) || (words && is_char(token, "*"))) {
		if (!span_equals(token, "__attribute__"))
			words++;
		/* It dies of SIGSEGV if an attribute comes before any type. */
		else if (!words || !is_char(take_token(&text), "(") || !take_bracketed(&text))
			return false;
	}
	/* It leaks the first word unless a second follows. */
	if (words < 2)
		return false;
	if (is_char(token, "[")) {
		if (!take_bracketed(&text))
			return false;
		token = take_token(&text);
		if (is_word(token) && !span_equals(token, "__attribute__"))
			token = take_token(&text);
	}
	/* Anything more could open a string or a bracket that these rules have not seen. */
	return !token.size;
}

static bool is_safe_line(struct span line)
{
	if (!text_take_prefix(&line, "field:") || !is_safe_declaration(text_take_until(&line, ';')))
		return false;
	/* This crashes nothing, but libtraceevent would take a garbled offset or size for 0. */
	while (take_tokens(&line, "offset:") || take_tokens(&line, "size:") ||
	       take_tokens(&line, "signed:"))
		if (!is_digit(take_token(&line)) || !take_tokens(&line, ";"))
			return false;
	return !peek_token(line).size;
}

const char *field_lines_check(struct span text, struct format_parts *parts)
{
	size_t fields = 0;

	text_take_until(&text, '\n');
	text_take_until(&text, '\n');
	if (!text_take_prefix(&text, "format:\n"))
		return "it has no fields";
	*parts = (struct format_parts){ .field_lines = { text.data, 0 } };
	while (text.size && !text_take_prefix(&text, "print fmt:")) {
		struct span line = text_take_until(&text, '\n');

		text_skip_blanks(&line);
		if (line.size && !is_safe_line(line))
			return "a field line is cut or garbled";
		if (++fields > LIMIT_FORMAT_FIELDS)
			return "it has too many fields";
		parts->field_lines.size = (size_t)(text.data - parts->field_lines.data);
	}
	parts->print_fmt = text;
	return NULL;
}

/* libtraceevent 1.7.1 and 1.8.4 leak memory on each __attribute__. */
static void put_without_attributes(struct buffer *text, struct span lines)
{
	while (lines.size) {
		const uint8_t *start = lines.data;

		if (span_equals(take_token(&lines), "__attribute__")) {
			take_token(&lines);
			take_bracketed(&lines);
			buffer_put_text(text, " ");
		} else {
			buffer_put(text, start, (size_t)(lines.data - start));
		}
	}
}

void field_line_put_properties(struct buffer *text, size_t offset, size_t size, bool is_signed)
{
	buffer_printf(text, ";\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", offset, size, is_signed);
}

void field_line_put(struct buffer *text, const char *declaration, size_t offset, size_t size,
		    bool is_signed)
{
	buffer_printf(text, "\tfield:%s", declaration);
	field_line_put_properties(text, offset, size, is_signed);
}

static bool take_property(struct span *line, const char *label, uint64_t *value)
{
	text_skip_blanks(line);
	return text_take_prefix(line, label) && text_take_number(line, 10, value) &&
	       text_take_prefix(line, ";");
}

/*
 * `__data_loc char[][2] argv` becomes argv_0 and argv_1. It is the only line that is read here,
 * since libtraceevent gives up at the second pair of brackets.
 */
static bool put_string_array(struct buffer *text, struct span line)
{
	uint64_t count, offset, size;
	struct span name;

	text_skip_blanks(&line);
	if (!text_take_prefix(&line, "field:__data_loc char[][") ||
	    !text_take_number(&line, 10, &count) || !text_take_prefix(&line, "] "))
		return false;
	name = text_take_until(&line, ';');
	if (!take_property(&line, "offset:", &offset) || !take_property(&line, "size:", &size) ||
	    !count || count > MOST_STRINGS || size != LOCATION_SIZE * count ||
	    offset > FIELDS_END_BY || name.size > FORMAT_NAME_MOST)
		return false;
	for (size_t i = 0; i < count; i++) {
		buffer_printf(text, "\tfield:__data_loc char[] %.*s_%zu", (int)name.size,
			      (const char *)name.data, i);
		field_line_put_properties(text, (size_t)offset + LOCATION_SIZE * i, LOCATION_SIZE,
					  true);
	}
	return true;
}

void field_lines_copy(struct buffer *text, struct span lines)
{
	while (lines.size) {
		const uint8_t *start = lines.data;
		struct span line = text_take_until(&lines, '\n');

		if (text->size > LIMIT_FORMAT_BYTES || !put_string_array(text, line))
			buffer_put(text, start, (size_t)(lines.data - start));
	}
}

static bool is_number_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/*
 * The count in an array's brackets, or 0 unless they hold just a number. libtraceevent's `arraylen`
 * is the last number there, even in `u32 x[2 * 4]`.
 */
static uint32_t declared_count(const struct tep_format_field *parsed)
{
	const char *bracket = strchr(parsed->type, '[');
	char *end;

	if (!bracket || strtoul(bracket + 1, &end, 0) != parsed->arraylen || *end != ']')
		return 0;
	return parsed->arraylen;
}

static enum field_place place_of(const struct tep_format_field *parsed)
{
	bool is_dynamic = parsed->flags & TEP_FIELD_IS_DYNAMIC;

	if (is_dynamic && (parsed->flags & TEP_FIELD_IS_RELATIVE))
		return parsed->size == LOCATION_SIZE ? FIELD_REL_LOC : FIELD_FIXED;
	/*
	 * A synthetic event gives each field 8 bytes. In either byte order the location is in the
	 * first four of them.
	 */
	if (is_dynamic && (parsed->size == LOCATION_SIZE || parsed->size == 8))
		return FIELD_DATA_LOC;
	return parsed->size ? FIELD_FIXED : FIELD_TO_END;
}

/* An array of what is no number, or is of an unknown size, is taken as bytes. */
static void size_elements(struct field *field, uint32_t count, uint32_t type_size)
{
	uint32_t size = type_size;

	if (field->place == FIELD_FIXED) {
		if (count && field->kind != FIELD_STRING)
			size = field->size % count ? 0 : field->size / count;
		if (size && field->size % size)
			size = 0;
		field->count = size ? field->size / size : 0;
	}
	field->number_size = is_number_size(size) ? size : 1;
}

static struct field describe_field(const struct tep_format_field *parsed, unsigned int long_size)
{
	struct c_type type = c_type_named(span_of(parsed->type), long_size);
	struct field field = {
		.offset = (uint32_t)parsed->offset,
		.size = (uint32_t)parsed->size,
		.place = place_of(parsed),
		.is_signed = parsed->flags & TEP_FIELD_IS_SIGNED,
		.is_pointer = type.is_pointer,
		.is_long = type.is_long,
	};

	if (field.place == FIELD_DATA_LOC)
		field.size = LOCATION_SIZE;
	if (field.place != FIELD_FIXED || (parsed->flags & TEP_FIELD_IS_ARRAY)) {
		field.kind = type.is_char ? FIELD_STRING : FIELD_ARRAY;
		size_elements(&field, declared_count(parsed), type.size);
	} else {
		field.kind = is_number_size(field.size) ? FIELD_NUMBER : FIELD_ARRAY;
		field.number_size = field.kind == FIELD_NUMBER ? field.size : 1;
	}
	return field;
}

static bool has_common_field(struct tep_event *event, const char *name, int offset, int size)
{
	const struct tep_format_field *field = tep_find_common_field(event, name);

	return field && field->offset == offset && field->size == size;
}

/*
 * libtraceevent 1.7.1 and 1.8.4 check a field against its event in an int. An offset or a size near
 * or past 2^31 gets by, and printing the field ends in SIGSEGV.
 */
static bool lie_within_events(const struct tep_format_field *parsed)
{
	for (; parsed; parsed = parsed->next)
		if (parsed->offset < 0 || parsed->size < 0 ||
		    parsed->size > FIELDS_END_BY - parsed->offset)
			return false;
	return true;
}

static const char *check_layout(struct tep_event *event)
{
	if (!lie_within_events(event->format.common_fields) ||
	    !lie_within_events(event->format.fields))
		return "a field lies beyond any event";
	if (!has_common_field(event, "common_type", COMMON_TYPE_OFFSET, 2) ||
	    !has_common_field(event, "common_pid", COMMON_PID_OFFSET, 4))
		return "its common fields are not where every kernel has them";
	return NULL;
}

static int take_fields(struct context *ctx, struct tep_event *event, unsigned int long_size,
		       field_array *fields)
{
	for (struct tep_format_field *parsed = event->format.fields; parsed;
	     parsed = parsed->next) {
		struct field field = describe_field(parsed, long_size);

		field.name = copy_text(ctx, parsed->name, strlen(parsed->name));
		if (!field.name || array_push(ctx, fields, field) < 0) {
			free(field.name);
			return -1;
		}
	}
	return 0;
}

int fields_parse(struct context *ctx, struct span lines, unsigned int long_size,
		 field_array *fields, const char **flaw)
{
	/* A handle for each format, since adding to a handle takes time for all that it holds. */
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	struct buffer text = { 0 };
	int status;

	buffer_put_text(&text, "name: checked\nID: 1\nformat:\n");
	put_without_attributes(&text, lines);
	buffer_put_text(&text, "print fmt: \"\"\n");
	status = tep ? buffer_check(ctx, &text) : fail_no_memory(ctx);
	if (status == 0) {
		tep_set_long_size(tep, (int)long_size);
		errno = 0;
		if (tep_parse_format(tep, &event, (const char *)text.data, text.size, "checked"))
			*flaw = "a field line is cut or garbled";
		else
			*flaw = check_layout(event);
		/* Its result does not tell bad text from want of memory. */
		if (errno == ENOMEM)
			status = fail_no_memory(ctx);
		else if (!*flaw)
			status = take_fields(ctx, event, long_size, fields);
	}
	buffer_free(&text);
	tep_free(tep);
	return status;
}
