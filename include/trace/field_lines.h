// SPDX-License-Identifier: MIT
/* The `field:` lines of a format. libtraceevent parses them, once they are known not to crash it.
 */
#ifndef TRACE_FIELD_LINES_H
#define TRACE_FIELD_LINES_H

#include "base/buffer.h"
#include "trace/field.h"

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
/* Finds the parts of a format. Says what is wrong with its field lines, or NULL. */
const char *field_lines_check(struct span text, struct format_parts *parts);
/* Takes lines that passed the check. If they are unusable all the same, it sets `*flaw`. */
MUST_CHECK int field_lines_parse(struct context *ctx, struct span lines, unsigned int long_size,
				 field_array *fields, const char **flaw);

#endif
