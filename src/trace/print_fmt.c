// SPDX-License-Identifier: MIT
#include "trace/print_fmt.h"

#include "trace/c_tokens.h"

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

enum symbol_need print_fmt_find_symbols(struct span text, const field_array *fields)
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
