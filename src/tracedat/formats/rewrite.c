// SPDX-License-Identifier: MIT
/*
 * Each rewrite is for text that real kernels print. Its comment holds for libtraceevent 1.7.1 and
 * 1.8.4, unless it names only one. The result is checked for hazards like any other text.
 */
#include "tracedat/formats/rewrite.h"

#include <inttypes.h>

#include "trace/format/c_syntax.h"

/*
 * `rest` follows the word that the rule is for. A rule that applies appends the replacement, takes
 * what it replaces off `rest`, and returns true. One that does not may leave `rest` anywhere.
 */
typedef bool (*rule_fn)(struct buffer *out, const struct format *format, struct span *rest);

static void put_span(struct buffer *out, struct span text)
{
	buffer_put(out, text.data, text.size);
}

/* It gives up at the dot of REC->ent.pid, which is the kernel's own name for common_pid. */
static bool name_common_pid(struct buffer *out, const struct format *format, struct span *rest)
{
	(void)format;
	if (!take_tokens(rest, "->ent.pid"))
		return false;
	buffer_put_text(out, "REC->common_pid");
	return true;
}

/* 1.7.1 gives up at sizeof(u64), and misuses freed memory after sizeof(int) or that of a field. */
static bool work_out_size(struct buffer *out, const struct format *format, struct span *rest)
{
	struct span inside, operand;
	const struct field *field;
	uint32_t size;

	if (!take_tokens(rest, "("))
		return false;
	inside = operand = take_argument(rest);
	field = take_field(&format->fields, take_token(&operand), &operand);
	size = field ? field->size : c_type_named(inside, 0).size;
	if (!size || !inside.size || has_char(inside, "([") || (field && operand.size))
		return false;
	buffer_printf(out, "%u ", size);
	return true;
}

/* It has no __get_str(argv[0]). field_lines_copy() has declared that string as argv_0. */
static bool name_string_of_array(struct buffer *out, const struct format *format, struct span *rest)
{
	struct span name;
	uint64_t index;

	if (!take_tokens(rest, "("))
		return false;
	name = take_token(rest);
	if (!take_tokens(rest, "[") || !text_take_number(rest, 10, &index) ||
	    !take_tokens(rest, "])") || field_named(&format->fields, name))
		return false;
	buffer_printf(out, "__get_str(%.*s_%" PRIu64 ")", (int)name.size, (const char *)name.data,
		      index);
	return true;
}

/* It does not know __print_dynamic_array(name, size), which is short for a __print_array(). */
static bool expand_dynamic_array(struct buffer *out, const struct format *format, struct span *rest)
{
	const struct field *field;
	uint64_t size;

	if (!take_tokens(rest, "("))
		return false;
	field = field_named(&format->fields, take_token(rest));
	if (!field || field->place != FIELD_DATA_LOC || !take_tokens(rest, ","))
		return false;
	text_skip_blanks(rest);
	if (!text_take_number(rest, 10, &size) || size != field->number_size ||
	    !take_tokens(rest, ")"))
		return false;
	buffer_printf(
		out, "__print_array(__get_dynamic_array(%s), __get_dynamic_array_len(%s) / %u, %u)",
		field->name, field->name, field->number_size, field->number_size);
	return true;
}

/*
 * A value that starts with no field sets off the crash of marks_missing_field(). A term that is
 * always zero gives it a field.
 */
static bool put_field_first(struct buffer *out, const char *function, struct span *rest)
{
	struct span first;

	if (!take_tokens(rest, "("))
		return false;
	first = peek_token(*rest);
	if (!first.size || !is_word_char(first.data[0]) || span_equals(first, "REC"))
		return false;
	buffer_printf(out, "%s(REC->common_type * 0 + ", function);
	return true;
}

static bool anchor_flags(struct buffer *out, const struct format *format, struct span *rest)
{
	(void)format;
	return put_field_first(out, "__print_flags", rest);
}

static bool anchor_symbolic(struct buffer *out, const struct format *format, struct span *rest)
{
	(void)format;
	return put_field_first(out, "__print_symbolic", rest);
}

/* It gives up at a __print_symbolic() without names, which prints any value in hex. */
static bool fill_empty_table(struct buffer *out, const struct format *format, struct span *rest)
{
	const struct field *field;

	if (!take_tokens(rest, "("))
		return false;
	field = take_field(&format->fields, take_token(rest), rest);
	if (!field || !(take_tokens(rest, ")") || take_tokens(rest, ", { })")))
		return false;
	buffer_printf(out, "__print_symbolic(REC->%s, { 0, \"0x0\" })", field->name);
	return true;
}

static const struct {
	const char *word;
	rule_fn apply;
} rules[] = {
	{ "REC", name_common_pid },
	{ "sizeof", work_out_size },
	{ "__get_str", name_string_of_array },
	{ "__print_dynamic_array", expand_dynamic_array },
	{ "__print_flags", anchor_flags },
	{ "__print_symbolic", anchor_symbolic },
	{ "__print_symbolic", fill_empty_table },
};

static void put_expression(struct buffer *out, const struct format *format, struct span text)
{
	while (text.size) {
		const uint8_t *blanks = text.data;
		struct span token = take_token(&text);
		bool replaced = false;

		buffer_put(out, blanks, (size_t)(token.data - blanks));
		for (size_t i = 0; i < ARRAY_SIZE(rules) && !replaced; i++) {
			struct span rest = text;

			replaced = span_equals(token, rules[i].word) &&
				   rules[i].apply(out, format, &rest);
			if (replaced)
				text = rest;
		}
		if (!replaced)
			put_span(out, token);
	}
}

/*
 * It reads `x == 0 ? 0 : a / x` as `(x == 0 ? 0 : a) / x`, and dies of SIGFPE. With the branches
 * the other way round, the division stays inside the conditional.
 */
static bool put_division_first(struct buffer *out, const struct format *format, struct span text)
{
	bool negated = take_tokens(&text, "!");
	const struct field *field = take_field(&format->fields, take_token(&text), &text);
	struct span otherwise;

	if (!field || !take_tokens(&text, negated ? "?" : "== 0 ?"))
		return false;
	otherwise = take_token(&text);
	if (!is_digit(otherwise) || !take_tokens(&text, ":") || has_char(text, "?") ||
	    !has_char(text, "/%"))
		return false;
	buffer_printf(out, " REC->%s ?", field->name);
	put_expression(out, format, text);
	buffer_put_text(out, " : ");
	put_span(out, otherwise);
	return true;
}

static bool is_plain_character(struct span token)
{
	return token.size == 3 && token.data[0] == '\'' && token.data[1] != '"';
}

/*
 * 1.7.1 prints %c as ">c<", and gives its argument to the next conversion. A choice between two
 * characters can be one between two strings.
 */
static bool put_choice_as_strings(struct buffer *out, const struct format *format, struct span text)
{
	struct span condition = text_take_until(&text, '?'), yes = take_token(&text), no;

	if (!is_plain_character(yes) || !take_tokens(&text, ":"))
		return false;
	no = take_token(&text);
	if (!is_plain_character(no) || peek_token(text).size)
		return false;
	put_expression(out, format, condition);
	buffer_printf(out, "? \"%c\" : \"%c\"", yes.data[1], no.data[1]);
	return true;
}

/* As take_argument(), but with the blanks before the comma. */
static struct span take_to_comma(struct span *rest)
{
	struct span argument = take_argument(rest);

	if (rest->data != argument.data + argument.size)
		argument.size = (size_t)(rest->data - argument.data) - 1;
	return argument;
}

/* Moves one argument from `rest` to `out`. Returns true if it was a character and is a string. */
static bool move_argument(struct buffer *out, const struct format *format, struct span *rest,
			  bool is_character)
{
	struct span argument;

	if (!rest->size)
		return false;
	argument = take_to_comma(rest);
	buffer_put_text(out, ",");
	if (is_character && put_choice_as_strings(out, format, argument))
		return true;
	if (!put_division_first(out, format, argument))
		put_expression(out, format, argument);
	return false;
}

/* Moves the conversion whose '%' was just taken off `string`, and its arguments. */
static void move_conversion(struct buffer *out, struct buffer *arguments,
			    const struct format *format, struct span *string, struct span *rest)
{
	struct span modifiers = take_modifiers(string);
	bool is_character = !modifiers.size && span_starts_with(*string, "c", 1);

	/* A synthetic event's string may have a precision with no argument, and it gives up. */
	if (span_equals(modifiers, ".*") && strcmp(format->system, "synthetic") == 0)
		modifiers.size = 0;
	put_span(out, modifiers);
	for (size_t i = 0; i < modifiers.size; i++)
		if (modifiers.data[i] == '*')
			move_argument(arguments, format, rest, false);
	if (move_argument(arguments, format, rest, is_character)) {
		span_advance(string, 1);
		buffer_put_text(out, "s");
	}
}

static void put_string(struct buffer *out, struct buffer *arguments, const struct format *format,
		       struct span string, struct span *rest)
{
	for (bool quoted = false; string.size;) {
		struct span next = { string.data, 1 };

		if (span_starts_with(string, "%%", 2) || string.data[0] == '\\')
			next.size = MIN(string.size, 2);
		span_advance(&string, next.size);
		quoted ^= span_equals(next, "\"");
		/* It takes a tab for the end of the string. */
		put_span(out, quoted && span_equals(next, "\t") ? span_of("\\t") : next);
		if (span_equals(next, "%"))
			move_conversion(out, arguments, format, &string, rest);
	}
}

void rewrite_print_fmt(struct buffer *out, const struct format *format)
{
	struct span whole = format->print_fmt, rest = whole, string;
	struct buffer arguments = { 0 };

	if (print_fmt_is_given_up(whole) || check_nesting(whole)) {
		put_span(out, whole);
		return;
	}
	while (rest.size && strchr(" \t\n", rest.data[rest.size - 1]))
		rest.size--;
	span_advance(&whole, rest.size);
	string = take_to_comma(&rest);
	put_string(out, &arguments, format, string, &rest);
	while (rest.size)
		move_argument(&arguments, format, &rest, false);
	put_span(out, buffer_span(&arguments));
	put_span(out, whole); /* only the last blanks are left of it */
	out->failed |= arguments.failed;
	buffer_free(&arguments);
}
