// SPDX-License-Identifier: MIT
/* Takes apart the C in which the kernel declares an event's fields and prints them. */
#ifndef TRACE_FORMAT_C_SYNTAX_H
#define TRACE_FORMAT_C_SYNTAX_H

#include "base/text.h"
#include "trace/format/field.h"

/* Takes a literal, a word, "->" or any other single byte off `text`. It is empty at the end. */
struct span take_token(struct span *text);
struct span peek_token(struct span text);
/* Takes the tokens of `wanted` off `text`, if it starts with them all; blanks do not count. */
bool take_tokens(struct span *text, const char *wanted);
bool is_char(struct span token, const char *choices);
bool is_digit(struct span token);
/* Whether any token of `text` is one of those characters. */
bool has_char(struct span text, const char *choices);
/* Takes the flags, width, precision and length that follow a '%' in a format string. */
struct span take_modifiers(struct span *string);
/* Takes all before the next comma or closing bracket of this level, and that too. */
struct span take_argument(struct span *text);
/* Takes and returns the first token that is neither a parenthesis nor a cast. */
struct span take_operand(struct span *text);
/* NULL if there is no such field. */
struct field *field_named(const field_array *fields, struct span name);
/* If `token` is the REC of REC->name, takes the rest off `text` and returns the field. */
struct field *take_field(const field_array *fields, struct span token, struct span *text);
/* Says what is wrong if a literal or a bracket stays open or the text nests too deeply, or NULL. */
const char *check_nesting(struct span text);

/* What the name of one of the kernel's C types says about its values. */
struct c_type {
	uint32_t size; /* 0 if the name does not tell */
	bool is_char;
	bool is_pointer;
	bool is_long; /* it is as wide as a pointer */
};

/* `name` ends at its first '[', if it has one, so an array is described by its elements. */
struct c_type c_type_named(struct span name, unsigned int long_size);

#endif
