// SPDX-License-Identifier: MIT
/* What a reader will do with the `print fmt:` of a format, found without running a reader. */
#ifndef TRACE_PRINT_FORMAT_H
#define TRACE_PRINT_FORMAT_H

#include "trace/format.h"

/*
 * Marks the fields that are looked up as symbols or divided by, and sets `symbol_need` and
 * `has_divisors`. Returns why the text would crash a reader, or NULL.
 */
const char *print_format_examine(struct format *format, struct span text);

#endif
