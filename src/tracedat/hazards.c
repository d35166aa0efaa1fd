// SPDX-License-Identifier: MIT
#include "tracedat/hazards.h"

#include "trace/c_tokens.h"

#define MOST_INDEX 65536
#define MOST_WIDTH_DIGITS 4

static uint64_t literal_value(struct span token)
{
	unsigned int base =
		text_take_prefix(&token, "0x") || text_take_prefix(&token, "0X") ? 16 : 10;
	uint64_t value;

	return text_take_number(&token, base, &value) ? value : 0;
}

/*
 * Whether `before` ends inside the first branch of `REC->count ? REC->sum / REC->count : 0`. In
 * the second branch no test helps: libtraceevent divides the whole conditional.
 */
static bool is_guarded(const struct format *format, struct span before, const struct field *divisor)
{
	bool guarded = false, negated = false;

	while (before.size) {
		struct span token = take_token(&before);

		if (take_field(&format->fields, token, &before) == divisor &&
		    is_char(peek_token(before), "?"))
			guarded = !negated;
		else if (is_char(token, ":"))
			guarded = false;
		negated = is_char(token, "!=<>~");
	}
	return guarded;
}

/* Takes one factor of a divisor off `text`. */
static const char *examine_factor(const struct format *format, struct divisors *divisors,
				  struct span before, struct span *text)
{
	struct span token = take_operand(text);
	struct field *field = take_field(&format->fields, token, text);

	if (field && field->kind == FIELD_NUMBER) {
		if (!is_guarded(format, before, field))
			divisors->any = divisors->by_field[field - format->fields.items] = true;
		return NULL;
	}
	if (is_digit(token))
		return literal_value(token) ? NULL : "it divides by zero";
	/* A call or a sizeof is either understood or given up on; a bare name counts as zero. */
	if (token.size && is_word_char(token.data[0]) && is_char(peek_token(*text), "(") &&
	    !span_starts_with(token, "__get_", 6))
		return NULL;
	return "it divides by something that viewers take for zero";
}

/* libtraceevent loses the parentheses of a sum, so it divides by the first term alone. */
static const char *examine_divisor(const struct format *format, struct divisors *divisors,
				   struct span before, struct span text)
{
	bool is_group = is_char(peek_token(text), "(");
	const char *hazard;

	do
		hazard = examine_factor(format, divisors, before, &text);
	while (!hazard && is_group && is_char(take_token(&text), "*"));
	return hazard;
}

/*
 * libtraceevent marks the first field after a __print_flags or __print_symbolic, and crashes if
 * there is no such field. Anywhere else that is harmless, and kernels do it: REC->ent.pid.
 */
static bool marks_missing_field(const struct format *format, struct span text)
{
	bool marking = false;

	while (text.size) {
		struct span token = take_token(&text);

		marking |= span_equals(token, "__print_flags") ||
			   span_equals(token, "__print_symbolic");
		if (!marking || !span_equals(token, "REC") || !span_equals(peek_token(text), "->"))
			continue;
		if (!span_starts_with(text, "->common_flags", 14) &&
		    !take_field(&format->fields, token, &text))
			return true;
		marking = false;
	}
	return marking; /* the mark would fall on the next format's first field */
}

static const char *examine_argument(const struct format *format, struct divisors *divisors,
				    struct span argument)
{
	const char *hazard = NULL;

	for (struct span rest = argument; rest.size && !hazard;) {
		struct span token = take_token(&rest);
		struct span before = { argument.data, (size_t)(token.data - argument.data) };

		/* The guard is close by; looking no further keeps this linear. */
		span_advance(&before, before.size - MIN(before.size, 512));
		if (is_char(token, "/%"))
			hazard = examine_divisor(format, divisors, before, rest);
		else if (is_char(token, "[") && literal_value(peek_token(rest)) > MOST_INDEX)
			hazard = "it reads an array far beyond any event";
		else if (is_char(token, "]") && (is_char(peek_token(rest), "=#[{.;") ||
						 span_equals(peek_token(rest), "->")))
			hazard = "it reaches into an element of an array";
		else if (span_equals(token, "__get_cpumask") &&
			 !field_named(&format->fields, take_operand(&rest)))
			hazard = "it prints CPUs from a field that it does not have";
	}
	return hazard;
}

static bool ends_in_size_of_field(struct span text)
{
	while (text.size) {
		if (!span_equals(take_token(&text), "sizeof") ||
		    !span_equals(take_operand(&text), "REC"))
			continue;
		for (int rest_of_it = 3; rest_of_it; rest_of_it--) /* -> name ) */
			take_token(&text);
		if (!peek_token(text).size)
			return true;
	}
	return false;
}

static bool is_whole(struct span text)
{
	struct span last = take_token(&text), token;

	if (!span_starts_with(last, "\"", 1))
		return false;
	while ((token = take_token(&text)).size)
		last = token;
	return !span_equals(last, "sizeof") &&
	       (is_word_char(last.data[0]) || strchr("\"')]}", last.data[0]));
}

/* Viewers give up at a statement expression too, and never see what is in or after it. */
static struct span before_statement_expression(struct span text)
{
	for (struct span rest = text; rest.size;) {
		struct span token = take_token(&rest);

		if (is_char(token, "(") && is_char(peek_token(rest), "{"))
			return (struct span){ text.data, (size_t)(token.data - text.data) };
	}
	return text;
}

static bool has_huge_width(struct span string)
{
	for (text_take_until(&string, '%'); string.size; text_take_until(&string, '%')) {
		size_t digits = 0;

		if (text_take_prefix(&string, "%"))
			continue;
		for (; string.size && strchr("-+ #0123456789.*hlLzZtj", string.data[0]);
		     span_advance(&string, 1)) {
			digits = is_digit(string) ? digits + 1 : 0;
			if (digits > MOST_WIDTH_DIGITS)
				return true;
		}
	}
	return false;
}

static const char *print_fmt_hazard(const struct format *format, struct divisors *divisors)
{
	struct span text = format->print_fmt, arguments = text;
	const char *hazard;

	if (print_fmt_is_given_up(text))
		return NULL;
	hazard = check_nesting(text);
	if (hazard)
		return hazard;
	if (!is_whole(text) || memchr(text.data, '\0', text.size))
		return "its print format is missing or cut off";
	if (ends_in_size_of_field(text))
		return "it ends in the size of a field, on which viewers free memory twice";
	if (marks_missing_field(format, text))
		return "it prints flags of a field that it does not have";
	if (has_huge_width(take_argument(&arguments)))
		return "it pads a field to a huge width";
	text = before_statement_expression(text);
	while (text.size && !hazard)
		hazard = examine_argument(format, divisors, take_argument(&text));
	return hazard;
}

bool is_incomplete_switch(const struct format *format)
{
	const char *name = format->name;

	/* Viewers see an underscore for whatever an identifier cannot hold. */
	return strcmp(format->system, "sched") == 0 && strncmp(name, "sched", 5) == 0 && name[5] &&
	       (name[5] == '_' || !is_word_char(name[5])) && strcmp(name + 6, "switch") == 0 &&
	       (!format->subject_tid || !format->subject_name);
}

const char *format_hazard(const struct format *format, struct divisors *divisors)
{
	const char *hazard = format->flaw ? format->flaw : print_fmt_hazard(format, divisors);

	if (!hazard && is_incomplete_switch(format))
		return "it lacks a field that KernelShark reads from every switch";
	return hazard;
}

const char *payload_hazard(const struct format *format, const struct divisors *divisors,
			   struct span payload, bool big_endian)
{
	for (size_t i = 0; i < format->fields.count; i++) {
		uint64_t value;

		if (divisors->by_field[i] &&
		    (!field_number(&format->fields.items[i], payload, big_endian, &value) ||
		     !value))
			return "it divides by a field that is zero in some events";
	}
	return NULL;
}
