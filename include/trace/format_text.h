// SPDX-License-Identifier: MIT
/*
 * The text of a format. libtraceevent crashes on some damaged text, in this program and in the
 * user's viewer alike, so text is checked before either gets it.
 *
 * A check returns a hazard: a phrase that says what is wrong, or NULL.
 */
#ifndef TRACE_FORMAT_TEXT_H
#define TRACE_FORMAT_TEXT_H

#include "trace/format.h"

#define FORMAT_NAME_MOST 255U

struct format_parts {
	struct span field_lines;
	struct span print_format; /* what follows "print fmt:"; empty if that line is missing */
};

/* Checks all between the name and id, and the print format. */
const char *format_text_split(struct span text, struct format_parts *parts);

/* Takes a C token off `text`: a literal, a word, "->" or any other single byte. Empty at the end.
 */
struct span format_text_token(struct span *text);
/* Checks that literals and brackets close, and that nothing nests deeper than a reader's stack. */
const char *format_text_check_nesting(struct span text);

/* Copies checked field lines. libtraceevent leaks memory on an __attribute__, so those go. */
void format_text_put_without_attributes(struct buffer *text, struct span lines);

/* The first line, with a name that every reader takes. */
void format_text_put_name(struct buffer *text, struct span name);
/* Copies the other lines, but spells a probe's array of strings out: readers know no such type. */
void format_text_put_body(struct buffer *text, struct span body);
/* Starts the text of a format of our own: all up to the event's first field. */
void format_text_begin(struct buffer *text, const char *name, uint16_t id);
void format_text_put_field(struct buffer *text, const char *declaration, size_t offset, size_t size,
			   bool is_signed);

/* Gives the format a text that prints each known field plainly, and clears its hazard. */
MUST_CHECK int format_text_make_safe(struct context *ctx, struct format *format);

#endif
