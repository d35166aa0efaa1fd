// SPDX-License-Identifier: MIT
/* Writes the text of an event's format, as viewers get it. */
#ifndef TRACEDAT_FORMATS_TEXT_H
#define TRACEDAT_FORMATS_TEXT_H

#include "trace/format/format.h"

/* Starts a format of our own: all up to the event's first field. */
void format_text_begin(struct buffer *text, const char *name, uint16_t id);
/*
 * The kernel's own text, reworded where viewers would misread it. Returns what follows
 * "print fmt:", which lies in `text`. A format with a flaw has no such text.
 */
struct span format_text_put_recorded(struct buffer *text, const struct format *format);
/* A text without hazards, which prints each known field plainly. */
void format_text_put_plain(struct buffer *text, const struct format *format);

#endif
