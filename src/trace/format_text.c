// SPDX-License-Identifier: MIT
#include "trace/format_text.h"

#include "base/limits.h"
#include "base/text.h"

/* The deepest real formats have about 30 levels. Readers recurse for each, and for each operator.
 */
#define MOST_NESTING 128
#define MOST_OPEN_TOKENS 4096
#define MOST_DECLARATION 512
#define MOST_STRINGS 64 /* the kernel's own limit on a probe's array */
#define FIELDS_END_BY 65536

static size_t literal_size(struct span text)
{
	for (size_t i = 1; i < text.size; i++) {
		if (text.data[i] == text.data[0])
			return i + 1;
		i += text.data[i] == '\\';
	}
	return 1; /* a lone quote */
}

struct span format_text_token(struct span *text)
{
	struct span token;

	text_skip_blanks(text);
	token = (struct span){ text->data, 0 };
	if (!text->size)
		return token;
	if (text->data[0] == '"' || text->data[0] == '\'')
		token.size = literal_size(*text);
	else if (span_starts_with(*text, "->", 2))
		token.size = 2;
	else
		while (token.size < text->size && is_word_char(text->data[token.size]))
			token.size++;
	token.size = MAX(token.size, 1);
	span_advance(text, token.size);
	return token;
}

const char *format_text_check_nesting(struct span text)
{
	static const char openers[] = "([{", closers[] = ")]}";
	size_t tokens_before[MOST_NESTING + 1] = { 0 }, tokens = 0, depth = 0;
	char due[MOST_NESTING + 1] = "";

	while (text.size) {
		struct span token = format_text_token(&text);
		const char *opener;
		char first;

		if (!token.size)
			break;
		first = (char)token.data[0];
		if (first < ' ' || first > '~')
			return "it holds bytes that are not text";
		if ((first == '"' || first == '\'') && token.size == 1)
			return "a string in it never ends";
		opener = strchr(openers, first);
		if (++tokens > MOST_OPEN_TOKENS || (opener && depth == MOST_NESTING))
			return "it nests too deeply";
		if (opener) {
			due[++depth] = closers[opener - openers];
			tokens_before[depth] = tokens;
		} else if (first == ',') {
			tokens = tokens_before[depth];
		} else if (strchr(closers, first)) {
			if (due[depth] != first)
				return "its brackets do not match";
			tokens = tokens_before[depth--];
		}
	}
	return depth ? "it is cut off inside brackets" : NULL;
}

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
		struct span token = format_text_token(text);

		if (!token.size || token.data[0] == '[')
			return false;
		depth += (token.data[0] == '(') - (token.data[0] == ')' || token.data[0] == ']');
	}
	return true;
}

/* TYPE NAME, TYPE NAME[SIZE] or __data_loc TYPE[] NAME; a TYPE is words, stars and attributes. */
static bool is_declaration(struct span text)
{
	struct span token = format_text_token(&text), last = token;
	bool is_dynamic = span_equals(token, "__data_loc") || span_equals(token, "__rel_loc");
	size_t words = !is_dynamic;

	if (!is_name(token) || span_equals(token, "__attribute__") ||
	    text.size > MOST_DECLARATION || format_text_check_nesting(text))
		return false;
	for (; (token = format_text_token(&text)).size && token.data[0] != '['; last = token) {
		if (span_equals(token, "__attribute__")) {
			token = format_text_token(&text);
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
		last = format_text_token(&text);
		words++;
	}
	return words >= 2 && is_name(last) && !format_text_token(&text).size;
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

const char *format_text_split(struct span text, struct format_parts *parts)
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
	parts->print_format = text;
	return NULL;
}

void format_text_put_without_attributes(struct buffer *text, struct span lines)
{
	while (lines.size) {
		const uint8_t *start = lines.data;

		if (span_equals(format_text_token(&lines), "__attribute__")) {
			format_text_token(&lines);
			take_bracketed(&lines);
			buffer_put_text(text, " ");
		} else {
			buffer_put(text, start, (size_t)(lines.data - start));
		}
	}
}

static void put_properties(struct buffer *text, size_t offset, size_t size, bool is_signed)
{
	buffer_printf(text, ";\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", offset, size, is_signed);
}

void format_text_put_field(struct buffer *text, const char *declaration, size_t offset, size_t size,
			   bool is_signed)
{
	buffer_printf(text, "\tfield:%s", declaration);
	put_properties(text, offset, size, is_signed);
}

void format_text_put_name(struct buffer *text, struct span name)
{
	name.size = MIN(name.size, FORMAT_NAME_MOST);
	buffer_put_text(text, "name: ");
	buffer_put_identifier(text, name.size ? name : span_of("unnamed"));
	buffer_put_text(text, "\n");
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
		put_properties(text, (size_t)offset + 4 * i, 4, true);
	}
	return true;
}

void format_text_put_body(struct buffer *text, struct span body)
{
	while (body.size) {
		const uint8_t *start = body.data;
		struct span line = text_take_until(&body, '\n');

		if (text->size > LIMIT_FORMAT_BYTES || !put_string_array(text, line))
			buffer_put(text, start, (size_t)(body.data - start));
	}
}

void format_text_begin(struct buffer *text, const char *name, uint16_t id)
{
	format_text_put_name(text, span_of(name));
	buffer_printf(text, "ID: %u\nformat:\n", id);
	format_text_put_field(text, "unsigned short common_type", COMMON_TYPE_OFFSET, 2, false);
	format_text_put_field(text, "unsigned char common_flags", COMMON_FLAGS_OFFSET, 1, false);
	format_text_put_field(text, "unsigned char common_preempt_count", 3, 1, false);
	format_text_put_field(text, "int common_pid", COMMON_PID_OFFSET, 4, true);
	buffer_put_text(text, "\n");
}

static void declare_plainly(struct buffer *text, const struct field *field)
{
	const char *element = field->kind == FIELD_STRING ? "char" : "u8";

	buffer_put_text(text, "\tfield:");
	if (field->kind == FIELD_NUMBER)
		buffer_printf(text, "%c%u ", field->is_signed ? 's' : 'u', field->size * 8);
	else if (field->place == FIELD_DATA_LOC || field->place == FIELD_REL_LOC)
		buffer_printf(text, "__%s_loc %s[] ",
			      field->place == FIELD_REL_LOC ? "rel" : "data", element);
	else
		buffer_printf(text, "%s ", element);
	buffer_put_identifier(text, span_of(field->name));
	if (field->kind != FIELD_NUMBER && field->place <= FIELD_TO_END)
		buffer_printf(text, "[%u]", field->size);
	put_properties(text, field->offset, field->size, field->is_signed);
}

/* Returns the conversion, and sets the text that goes on each side of the name as its argument. */
static const char *conversion_for(const struct field *field, const char **before,
				  const char **after)
{
	bool wide = field->size == 8;

	*before = "REC->";
	*after = "";
	if (field->kind == FIELD_NUMBER && field->is_signed)
		return wide ? "%lld" : "%d";
	if (field->kind == FIELD_NUMBER)
		return wide ? "%llu" : "%u";
	if (field->place == FIELD_DATA_LOC || field->place == FIELD_REL_LOC) {
		*before = field->place == FIELD_REL_LOC ? "__get_rel_str(" : "__get_str(";
		*after = ")";
	}
	return "%s";
}

static void print_plainly(struct buffer *text, const struct format *format)
{
	struct buffer arguments = { 0 };

	buffer_put_text(text, "\nprint fmt: \"");
	for (size_t i = 0; i < format->fields.count; i++) {
		const struct field *field = &format->fields.items[i];
		const char *before, *after;

		if (field->kind == FIELD_ARRAY) /* `trace-cmd report -R` still shows it */
			continue;
		buffer_put_text(text, arguments.size ? " " : "");
		buffer_put_identifier(text, span_of(field->name));
		buffer_printf(text, "=%s", conversion_for(field, &before, &after));
		buffer_printf(&arguments, ", %s", before);
		buffer_put_identifier(&arguments, span_of(field->name));
		buffer_put_text(&arguments, after);
	}
	buffer_printf(text, "\"%s\n", buffer_text(&arguments));
	text->failed |= arguments.failed;
	buffer_free(&arguments);
}

int format_text_make_safe(struct context *ctx, struct format *format)
{
	const char *name = format_is_incomplete_switch(format) ? "sched_switch_raw" : format->name;

	format->text.size = 0;
	format_text_begin(&format->text, name, format->id);
	for (size_t i = 0; i < format->fields.count; i++)
		declare_plainly(&format->text, &format->fields.items[i]);
	print_plainly(&format->text, format);
	format->hazard = NULL;
	return buffer_check(ctx, &format->text);
}
