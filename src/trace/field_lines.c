// SPDX-License-Identifier: MIT
#include "trace/field_lines.h"

#include "base/limits.h"
#include "trace/c_tokens.h"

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
void field_lines_put_without_attributes(struct buffer *text, struct span lines)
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
