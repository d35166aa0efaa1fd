// SPDX-License-Identifier: MIT
#include "trace/field_lines.h"

#include <errno.h>
#include <event-parse.h>
#include <stdlib.h>

#include "base/limits.h"
#include "trace/c_tokens.h"

#define MOST_DECLARATION 512
#define MOST_STRINGS 64 /* the kernel's own limit on a probe's array */
#define FIELDS_END_BY 65536

static bool take_property(struct span *line, const char *label, uint64_t *value)
{
	text_skip_blanks(line);
	return text_take_prefix(line, label) && text_take_number(line, 10, value) &&
	       text_take_prefix(line, ";");
}

/* libtraceevent takes three macros of mac80211 for strings, wherever they stand. */
static bool is_name(struct span token)
{
	return token.size && is_word_char(token.data[0]) && token.data[0] > '9' &&
	       !span_equals(token, "LOCAL_PR_FMT") && !span_equals(token, "STA_PR_FMT") &&
	       !span_equals(token, "VIF_PR_FMT");
}

/* Takes what follows an opening bracket, to its match. False if it holds square brackets. */
static bool take_bracketed(struct span *text)
{
	for (int depth = 1; depth;) {
		struct span token = take_token(text);

		if (!token.size || token.data[0] == '[')
			return false;
		depth += (token.data[0] == '(') - (token.data[0] == ')' || token.data[0] == ']');
	}
	return true;
}

/* TYPE NAME, TYPE NAME[SIZE] or __data_loc TYPE[] NAME; a TYPE is words, stars and attributes. */
static bool is_declaration(struct span text)
{
	struct span token = take_token(&text), last = token;
	bool is_dynamic = span_equals(token, "__data_loc") || span_equals(token, "__rel_loc");
	size_t words = !is_dynamic;

	if (!is_name(token) || span_equals(token, "__attribute__") ||
	    text.size > MOST_DECLARATION || check_nesting(text))
		return false;
	for (; (token = take_token(&text)).size && token.data[0] != '['; last = token) {
		if (span_equals(token, "__attribute__")) {
			token = take_token(&text);
			if (!words || !span_equals(token, "(") || !take_bracketed(&text))
				return false;
		} else if (is_name(token)) {
			words++;
		} else if (!words || !span_equals(token, "*")) {
			return false;
		}
	}
	if (token.size && !take_bracketed(&text))
		return false;
	if (token.size && is_dynamic) {
		last = take_token(&text);
		words++;
	}
	return words >= 2 && is_name(last) && !take_token(&text).size;
}

static const char *check_field_line(struct span line)
{
	uint64_t offset, size, is_signed;

	if (!text_take_prefix(&line, "field:") || !is_declaration(text_take_until(&line, ';')) ||
	    !take_property(&line, "offset:", &offset) || !take_property(&line, "size:", &size) ||
	    (line.size && (!take_property(&line, "signed:", &is_signed) || line.size)))
		return "a field line is cut or garbled";
	if (offset > FIELDS_END_BY || size > FIELDS_END_BY - offset)
		return "a field lies beyond any event";
	return NULL;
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
		const char *hazard;

		text_skip_blanks(&line);
		hazard = line.size ? check_field_line(line) : NULL;
		if (hazard)
			return hazard;
		if (++fields > LIMIT_FORMAT_FIELDS)
			return "it has too many fields";
		parts->field_lines.size = (size_t)(text.data - parts->field_lines.data);
	}
	parts->print_fmt = text;
	return NULL;
}

/* libtraceevent leaks memory on an __attribute__. */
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

/* `__data_loc char[][2] argv` becomes argv_0 and argv_1. */
static bool put_string_array(struct buffer *text, struct span line)
{
	uint64_t count, offset, size;
	struct span name;

	if (!text_take_prefix(&line, "\tfield:__data_loc char[][") ||
	    !text_take_number(&line, 10, &count) || !text_take_prefix(&line, "] "))
		return false;
	name = text_take_until(&line, ';');
	if (!take_property(&line, "offset:", &offset) || !take_property(&line, "size:", &size) ||
	    !count || count > MOST_STRINGS || size != 4 * count || offset > FIELDS_END_BY ||
	    name.size > FORMAT_NAME_MOST)
		return false;
	for (size_t i = 0; i < count; i++) {
		buffer_printf(text, "\tfield:__data_loc char[] %.*s_%zu", (int)name.size,
			      (const char *)name.data, i);
		field_line_put_properties(text, (size_t)offset + 4 * i, 4, true);
	}
	return true;
}

void field_lines_copy(struct buffer *text, struct span body)
{
	while (body.size) {
		const uint8_t *start = body.data;
		struct span line = text_take_until(&body, '\n');

		if (text->size > LIMIT_FORMAT_BYTES || !put_string_array(text, line))
			buffer_put(text, start, (size_t)(body.data - start));
	}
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

static int take_fields(struct context *ctx, struct tep_event *event, unsigned int long_size,
		       field_array *fields, const char **flaw)
{
	if (!has_common_field(event, "common_type", COMMON_TYPE_OFFSET, 2) ||
	    !has_common_field(event, "common_pid", COMMON_PID_OFFSET, 4)) {
		*flaw = "its common fields are not where every kernel has them";
		return 0;
	}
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

int field_lines_parse(struct context *ctx, struct span lines, unsigned int long_size,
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
			*flaw = "libtraceevent cannot parse its fields";
		/* Its result does not tell bad text from want of memory. */
		if (errno == ENOMEM)
			status = fail_no_memory(ctx);
		else if (!*flaw)
			status = take_fields(ctx, event, long_size, fields, flaw);
	}
	buffer_free(&text);
	tep_free(tep);
	return status;
}
