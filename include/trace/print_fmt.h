// SPDX-License-Identifier: MIT
/* Finds the fields that an event's `print fmt:` shows as kernel symbols. */
#ifndef TRACE_PRINT_FMT_H
#define TRACE_PRINT_FMT_H

#include "trace/field.h"

enum symbol_need {
	SYMBOLS_NOT_NEEDED,
	SYMBOLS_OF_FIELDS, /* viewers look up the fields that are code addresses */
	SYMBOLS_ALL,       /* viewers look up the result of a calculation */
};

/* Sets `is_code_address` in those fields. */
enum symbol_need print_fmt_find_symbols(struct span text, const field_array *fields);
/* Some kernel formats have stray quotes. Viewers give those up at once, and show the raw fields. */
bool print_fmt_is_given_up(struct span text);

#endif
