// SPDX-License-Identifier: MIT
/* The layout of one tracepoint's payload, from the text of its tracefs `format` file. */
#ifndef TRACE_FORMAT_H
#define TRACE_FORMAT_H

#include "trace/field_lines.h"
#include "trace/print_fmt.h"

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

	/* The subject of a switch or wake-up is the thread that is to run next, or is woken. */
	enum format_role role;
	const struct field *subject_tid;
	const struct field *subject_name; /* may be NULL */
	const struct field *current_name; /* may be NULL */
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

#endif
