// SPDX-License-Identifier: MIT
/* A format's fields, as libtraceevent reads them. It alone gives names, offsets and sizes. */
#ifndef TRACE_FIELDS_H
#define TRACE_FIELDS_H

#include "trace/field.h"

/*
 * Takes lines that passed field_lines_check(). If they are unusable all the same, it sets `*flaw`
 * and adds no field.
 */
MUST_CHECK int fields_parse(struct context *ctx, struct span lines, unsigned int long_size,
			    field_array *fields, const char **flaw);

#endif
