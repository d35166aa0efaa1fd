// SPDX-License-Identifier: MIT
/* The layout of one tracepoint's payload, from the text of its tracefs `format` file. */
#ifndef TRACE_FORMAT_FORMAT_H
#define TRACE_FORMAT_FORMAT_H

#include "trace/format/field_lines.h"

enum symbol_need {
	SYMBOLS_NOT_NEEDED,
	SYMBOLS_OF_FIELDS, /* viewers look up the fields that are code addresses */
	SYMBOLS_ALL,       /* viewers look up the result of a calculation */
};

enum format_role {
	ROLE_OTHER,
	ROLE_SWITCH,
	ROLE_WAKEUP
};

/* It never changes once it is parsed. */
struct format {
	uint16_t id;
	char *system;
	char *name;
	struct buffer text;
	struct span print_fmt; /* in `text` */
	field_array fields;
	const char *flaw; /* why the field lines are unusable and `fields` is empty, or NULL */
	enum symbol_need symbol_need;
	bool enters_system_call;

	/* The subject of a switch or wake-up is the thread that is to run next, or is woken. */
	enum format_role role;
	const struct field *subject_tid;
	const struct field *subject_name; /* this and those below may be NULL */
	const struct field *subject_priority;
	const struct field *current_name;
	const struct field *prev_state;
};

/* Reads the first two lines; false if they are not a name and an id. */
bool format_peek(struct span text, struct span *name, uint16_t *id);
/*
 * `text` has passed format_peek(). Whatever else is wrong with it is told by `flaw`, not by
 * failure. The caller frees the result with format_free().
 */
struct format *format_parse(struct context *ctx, const char *system, struct span text,
			    unsigned int long_size);
void format_free(struct format *format);
bool format_is(const struct format *format, const char *system, const char *name);
/* NULL unless there is such a field of that kind. */
struct field *format_field(const struct format *format, const char *name, enum field_kind kind);
/* Whether a kernel with this format could have produced the payload. */
bool format_fits(const struct format *format, struct span payload, bool big_endian);
/* Some kernel formats have stray quotes. Viewers give those up at once, and show the raw fields. */
bool print_fmt_is_given_up(struct span text);

#endif
