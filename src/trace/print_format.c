// SPDX-License-Identifier: MIT
#include "trace/print_format.h"

#include "base/text.h"
#include "trace/format_text.h"

#define MOST_INDEX 65536
#define MOST_WIDTH_DIGITS 4

static bool is_char(struct span token, const char *choices)
{
	return token.size == 1 && strchr(choices, token.data[0]);
}

static bool is_digit(struct span token)
{
	return token.size && token.data[0] >= '0' && token.data[0] <= '9';
}

static uint64_t literal_value(struct span token)
{
	unsigned int base =
		text_take_prefix(&token, "0x") || text_take_prefix(&token, "0X") ? 16 : 10;
	uint64_t value;

	return text_take_number(&token, base, &value) ? value : 0;
}

static struct span peek_token(struct span text)
{
	return format_text_token(&text);
}

/* Takes all before the next comma or closing bracket of this level, and that too. */
static struct span take_argument(struct span *text)
{
	struct span argument = { text->data, 0 };

	for (int depth = 0; text->size; argument.size = (size_t)(text->data - argument.data)) {
		struct span token = format_text_token(text);

		depth += is_char(token, "([{") - is_char(token, ")]}");
		if (depth < 0 || (depth == 0 && is_char(token, ",")))
			break;
	}
	return argument;
}

static struct field *field_named(struct format *format, struct span name)
{
	for (size_t i = 0; i < format->fields.count; i++)
		if (span_equals(name, format->fields.items[i].name))
			return &format->fields.items[i];
	return NULL;
}

/* If `token` is the REC of REC->name, takes the rest off `text` and returns the field. */
static struct field *take_field(struct format *format, struct span token, struct span *text)
{
	if (!span_equals(token, "REC") || !span_equals(peek_token(*text), "->"))
		return NULL;
	format_text_token(text);
	return field_named(format, format_text_token(text));
}

/* Takes the rest of a cast, if the parenthesis just taken began one. */
static bool take_cast(struct span *text)
{
	struct span rest = *text, token = format_text_token(&rest);

	if (!token.size || !is_word_char(token.data[0]) || is_digit(token))
		return false;
	while (token.size &&
	       ((is_word_char(token.data[0]) && !is_digit(token)) || is_char(token, "*")))
		token = format_text_token(&rest);
	if (!is_char(token, ")"))
		return false;
	token = peek_token(rest);
	if (!token.size || !(is_word_char(token.data[0]) || is_char(token, "(")))
		return false;
	*text = rest;
	return true;
}

/* Takes and returns the first token that is neither a parenthesis nor a cast. */
static struct span take_operand(struct span *text)
{
	struct span token;

	do {
		token = format_text_token(text);
		if (is_char(token, "("))
			take_cast(text);
	} while (is_char(token, "("));
	return token;
}

/*
 * Whether `before` ends inside the first branch of `REC->count ? REC->sum / REC->count : 0`. In
 * the second branch no test helps: libtraceevent divides the whole conditional.
 */
static bool is_guarded(struct format *format, struct span before, const struct field *divisor)
{
	bool guarded = false, negated = false;

	while (before.size) {
		struct span token = format_text_token(&before);

		if (take_field(format, token, &before) == divisor &&
		    is_char(peek_token(before), "?"))
			guarded = !negated;
		else if (is_char(token, ":"))
			guarded = false;
		negated = is_char(token, "!=<>~");
	}
	return guarded;
}

/* Takes one factor of a divisor off `text`. */
static const char *examine_factor(struct format *format, struct span before, struct span *text)
{
	struct span token = take_operand(text);
	struct field *field = take_field(format, token, text);

	if (field && field->kind == FIELD_NUMBER) {
		field->is_divisor |= !is_guarded(format, before, field);
		format->has_divisors |= field->is_divisor;
		return NULL;
	}
	if (is_digit(token))
		return literal_value(token) ? NULL : "it divides by zero";
	/* A call or a sizeof is either understood or given up on; a bare name counts as zero. */
	if (token.size && is_word_char(token.data[0]) && is_char(peek_token(*text), "(") &&
	    !span_starts_with(token, "__get_", 6))
		return NULL;
	return "it divides by something that readers take for zero";
}

/* libtraceevent loses the parentheses of a sum, so it divides by the first term alone. */
static const char *examine_divisor(struct format *format, struct span before, struct span text)
{
	bool is_group = is_char(peek_token(text), "(");
	const char *hazard;

	do
		hazard = examine_factor(format, before, &text);
	while (!hazard && is_group && is_char(format_text_token(&text), "*"));
	return hazard;
}

/*
 * libtraceevent marks the first field after a __print_flags or __print_symbolic, and crashes if
 * there is no such field. Anywhere else that is harmless, and kernels do it: REC->ent.pid.
 */
static bool marks_missing_field(struct format *format, struct span text)
{
	bool marking = false;

	while (text.size) {
		struct span token = format_text_token(&text);

		marking |= span_equals(token, "__print_flags") ||
			   span_equals(token, "__print_symbolic");
		if (!marking || !span_equals(token, "REC") || !span_equals(peek_token(text), "->"))
			continue;
		if (!span_starts_with(text, "->common_flags", 14) &&
		    !take_field(format, token, &text))
			return true;
		marking = false;
	}
	return marking; /* the mark would fall on the next format's first field */
}

static const char *examine_argument(struct format *format, struct span argument)
{
	const char *hazard = NULL;

	for (struct span rest = argument; rest.size && !hazard;) {
		struct span token = format_text_token(&rest);
		struct span before = { argument.data, (size_t)(token.data - argument.data) };

		/* The guard is close by; looking no further keeps this linear. */
		span_advance(&before, before.size - MIN(before.size, 512));
		if (is_char(token, "/%"))
			hazard = examine_divisor(format, before, rest);
		else if (is_char(token, "[") && literal_value(peek_token(rest)) > MOST_INDEX)
			hazard = "it reads an array far beyond any event";
		else if (is_char(token, "]") && (is_char(peek_token(rest), "=#[{.;") ||
						 span_equals(peek_token(rest), "->")))
			hazard = "it reaches into an element of an array";
		else if (span_equals(token, "__get_cpumask") &&
			 !field_named(format, take_operand(&rest)))
			hazard = "it prints CPUs from a field that it does not have";
	}
	return hazard;
}

static void note_symbol_argument(struct format *format, struct span argument)
{
	struct span token = take_operand(&argument);
	struct field *field = take_field(format, token, &argument);
	bool plain = field != NULL;

	if (field)
		field->is_code_address = true;
	while (plain && (token = format_text_token(&argument)).size)
		plain = is_char(token, "[])") || is_digit(token);
	format->symbol_need = MAX(format->symbol_need, plain ? SYMBOLS_OF_FIELDS : SYMBOLS_ALL);
}

/* Takes the conversion whose '%' was just taken off `string`, and its arguments. */
static const char *follow_conversion(struct format *format, struct span *string,
				     struct span *arguments)
{
	struct span argument;
	size_t digits = 0;

	if (text_take_prefix(string, "%"))
		return NULL;
	for (; string->size && strchr("-+ #0123456789.*hlLzZtj", string->data[0]);
	     span_advance(string, 1)) {
		digits = is_digit(*string) ? digits + 1 : 0;
		if (digits > MOST_WIDTH_DIGITS)
			return "it pads a field to a huge width";
		if (string->data[0] == '*')
			take_argument(arguments);
	}
	argument = take_argument(arguments);
	if (text_take_prefix(string, "p") && string->size && strchr("sSfFB", string->data[0]))
		note_symbol_argument(format, argument);
	return NULL;
}

static const char *examine_conversions(struct format *format, struct span text)
{
	struct span string = take_argument(&text);
	const char *hazard = NULL;

	while (string.size && !hazard) {
		text_take_until(&string, '%');
		if (string.size)
			hazard = follow_conversion(format, &string, &text);
	}
	return hazard;
}

static bool ends_in_size_of_field(struct span text)
{
	while (text.size) {
		if (!span_equals(format_text_token(&text), "sizeof") ||
		    !span_equals(take_operand(&text), "REC"))
			continue;
		for (int rest_of_it = 3; rest_of_it; rest_of_it--) /* -> name ) */
			format_text_token(&text);
		if (!peek_token(text).size)
			return true;
	}
	return false;
}

static bool is_whole(struct span text)
{
	struct span last = format_text_token(&text), token;

	if (!span_starts_with(last, "\"", 1))
		return false;
	while ((token = format_text_token(&text)).size)
		last = token;
	return !span_equals(last, "sizeof") &&
	       (is_word_char(last.data[0]) || strchr("\"')]}", last.data[0]));
}

/* Some kernel formats have stray quotes. Readers give those up at once, and show the raw fields. */
static bool is_given_up(struct span text)
{
	struct span token = format_text_token(&text);

	if (token.size < 2 || token.data[0] != '"')
		return false;
	while (token.size > 1 && token.data[0] == '"')
		token = format_text_token(&text);
	return token.size && !is_char(token, ",");
}

/* Readers give up at a statement expression too, and never see what is in or after it. */
static struct span before_statement_expression(struct span text)
{
	for (struct span rest = text; rest.size;) {
		struct span token = format_text_token(&rest);

		if (is_char(token, "(") && is_char(peek_token(rest), "{"))
			return (struct span){ text.data, (size_t)(token.data - text.data) };
	}
	return text;
}

const char *print_format_examine(struct format *format, struct span text)
{
	const char *hazard;

	if (is_given_up(text))
		return NULL;
	hazard = format_text_check_nesting(text);
	if (hazard)
		return hazard;
	if (!is_whole(text) || memchr(text.data, '\0', text.size))
		return "its print format is missing or cut off";
	if (ends_in_size_of_field(text))
		return "it ends in the size of a field, on which readers free memory twice";
	if (marks_missing_field(format, text))
		return "it prints flags of a field that it does not have";
	hazard = examine_conversions(format, text);
	text = before_statement_expression(text);
	while (text.size && !hazard)
		hazard = examine_argument(format, take_argument(&text));
	return hazard;
}
