// SPDX-License-Identifier: MIT
/*
 * What these comments say of libtraceevent holds for 1.7.1 and 1.8.4, unless they name only one.
 * Text that it merely gives up on is no hazard: viewers show FAILED TO PARSE and the raw fields.
 */
#include "tracedat/formats/hazards.h"

#include "trace/format/c_syntax.h"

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
	bool guarded = false, starts_test = true;

	while (before.size) {
		struct span token = take_token(&before);

		if (take_field(&format->fields, token, &before) == divisor &&
		    (take_tokens(&before, "?") || take_tokens(&before, "!= 0 ?") ||
		     take_tokens(&before, "> 0 ?"))) {
			guarded = starts_test;
			continue;
		}
		guarded &= !is_char(token, ":");
		starts_test = is_char(token, "(),&?");
	}
	return guarded;
}

/*
 * Takes one factor of a divisor off `text`. libtraceevent divides without looking, and dies of
 * SIGFPE. It takes a name such as HZ, a string, and the empty left side of a sign for zero.
 */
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
	/* Any other call, or a sizeof, is either understood or given up on. */
	if (token.size && is_word_char(token.data[0]) && is_char(peek_token(*text), "(") &&
	    !span_equals(token, "REC") && !span_starts_with(token, "__get_", 6))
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

static bool is_common_field(struct span text)
{
	return take_tokens(&text, "->common_type") || take_tokens(&text, "->common_flags") ||
	       take_tokens(&text, "->common_pid");
}

/*
 * libtraceevent marks the first field after a __print_flags or __print_symbolic, and dies of
 * SIGSEGV if the event has no such field. Anywhere else a missing field is harmless. If it gives
 * up first, as at a REC with no arrow, the mark falls on the next format's first field.
 */
static bool marks_missing_field(const struct format *format, struct span text)
{
	bool marking = false;

	while (text.size) {
		struct span token = take_token(&text);

		marking |= span_equals(token, "__print_flags") ||
			   span_equals(token, "__print_symbolic");
		if (!marking || !span_equals(token, "REC"))
			continue;
		take_tokens(&text, ")"); /* it reads `(REC)->name` too */
		if (!is_common_field(text) && !take_field(&format->fields, token, &text))
			return true;
		marking = false;
	}
	return marking;
}

/* `rest` follows `token`. libtraceevent dies of SIGSEGV on each of these. */
static const char *examine_access(const struct format *format, struct span token, struct span rest)
{
	text_skip_blanks(&rest);
	/* It checks the end of an element in an int, which a large index overflows. */
	if (is_char(token, "[") && literal_value(peek_token(rest)) > MOST_INDEX)
		return "it reads an array far beyond any event";
	/* It takes any sign for an operator, and may apply it to an operand that is NULL. */
	if (is_char(token, ";#$@`\\"))
		return "it holds a sign that belongs in no expression";
	/* After an index, it does so with all that is no binary operator. */
	if (is_char(token, "]") && !span_starts_with(rest, "==", 2) &&
	    (is_char(peek_token(rest), "=[{.") || take_tokens(&rest, "->")))
		return "it reaches into an element of an array";
	/* It prints a mask of CPUs without asking whether it found the field. */
	if ((span_equals(token, "__get_cpumask") || span_equals(token, "__get_rel_cpumask")) &&
	    is_char(peek_token(rest), "(") && !field_named(&format->fields, take_operand(&rest)))
		return "it prints CPUs from a field that it does not have";
	return NULL;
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
		else
			hazard = examine_access(format, token, rest);
	}
	return hazard;
}

/* libtraceevent 1.7.1 frees memory twice after sizeof(REC->name). 1.8.4 does not. */
static bool takes_size_of_field(struct span text)
{
	while (text.size)
		if (span_equals(take_token(&text), "sizeof") && take_tokens(&text, "(REC"))
			return true;
	return false;
}

/*
 * libtraceevent gives up at a statement expression, at the struct that ARRAY_SIZE() defines, and at
 * a member of anything but REC or an element. It never sees what follows.
 */
static struct span before_giving_up(struct span text)
{
	struct span operand = { 0 };

	for (struct span rest = text; rest.size;) {
		struct span token = take_token(&rest);

		if ((is_char(token, "(") && is_char(peek_token(rest), "{")) ||
		    (span_equals(token, "sizeof") && take_tokens(&rest, "(struct {")) ||
		    (span_equals(token, "->") && operand.size && is_word_char(operand.data[0]) &&
		     !span_equals(operand, "REC")))
			return (struct span){ text.data, (size_t)(token.data - text.data) };
		if (!is_char(token, ")"))
			operand = token;
	}
	return text;
}

/* libtraceevent pads in memory, so one event of "%999999999d" stalls a viewer. */
static bool has_huge_width(struct span string)
{
	for (text_take_until(&string, '%'); string.size; text_take_until(&string, '%')) {
		size_t digits = 0;

		if (text_take_prefix(&string, "%"))
			continue;
		for (struct span rest = take_modifiers(&string); rest.size;
		     span_advance(&rest, 1)) {
			digits = is_digit(rest) ? digits + 1 : 0;
			if (digits > MOST_WIDTH_DIGITS)
				return true;
		}
	}
	return false;
}

static const char *print_fmt_hazard(const struct format *format, struct span text,
				    struct divisors *divisors)
{
	struct span arguments = text;
	const char *hazard;

	/* This crashes nothing, but every format ends in that line, so fields may be lost too. */
	if (!text.size)
		return "it is cut off before its print format";
	/* libtraceevent ends a string at a zero byte, and so would read other text than we do. */
	if (memchr(text.data, 0, text.size))
		return "it holds bytes that are not text";
	if (print_fmt_is_given_up(text))
		return NULL;
	/*
	 * libtraceevent dies of SIGSEGV on text that is cut after `sizeof(` or nests very deeply.
	 * The rules below also rely on strings and brackets that close.
	 */
	hazard = check_nesting(text);
	if (hazard)
		return hazard;
	if (marks_missing_field(format, text))
		return "it prints flags of a field that it does not have";
	if (has_huge_width(take_argument(&arguments)))
		return "it pads a field to a huge width";
	text = before_giving_up(text);
	if (takes_size_of_field(text))
		return "it takes the size of a field, on which viewers free memory twice";
	while (text.size && !hazard)
		hazard = examine_argument(format, divisors, take_argument(&text));
	return hazard;
}

/* libkshark 2.2.1 copies next_comm without asking whether it is there, and dies of SIGSEGV. */
bool is_incomplete_switch(const struct format *format)
{
	const char *name = format->name;

	/* Viewers see an underscore for whatever an identifier cannot hold. */
	return strcmp(format->system, "sched") == 0 && strncmp(name, "sched", 5) == 0 && name[5] &&
	       (name[5] == '_' || !is_word_char(name[5])) && strcmp(name + 6, "switch") == 0 &&
	       !format->subject_name;
}

const char *format_hazard(const struct format *format, struct span print_fmt,
			  struct divisors *divisors)
{
	const char *hazard =
		format->flaw ? format->flaw : print_fmt_hazard(format, print_fmt, divisors);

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
