// SPDX-License-Identifier: MIT
/* The text of a format's `field:` lines: writing it, screening it, and reading it. */
#ifndef TRACE_FORMAT_FIELD_LINES_H
#define TRACE_FORMAT_FIELD_LINES_H

#include "base/buffer.h"
#include "trace/format/field.h"

#define FORMAT_NAME_MOST 255U

struct format_parts {
	struct span field_lines;
	struct span print_fmt; /* what follows "print fmt:"; empty if that line is missing */
};

/* Copies a format's lines, but spells a probe's array of strings out, which no parser knows. */
void field_lines_copy(struct buffer *text, struct span lines);
void field_line_put(struct buffer *text, const char *declaration, size_t offset, size_t size,
		    bool is_signed);
/* The end of such a line, after its declaration. */
void field_line_put_properties(struct buffer *text, size_t offset, size_t size, bool is_signed);
/* Finds the parts of a format. Says why libtraceevent must not see its field lines, or NULL. */
const char *field_lines_check(struct span text, struct format_parts *parts);

/*
 * Has libtraceevent read lines that passed the check, since it alone gives viewers the names,
 * offsets and sizes. If they are unusable all the same, this sets `*flaw` and adds no field.
 */
MUST_CHECK int fields_parse(struct context *ctx, struct span lines, unsigned int long_size,
			    field_array *fields, const char **flaw);

#endif
