// SPDX-License-Identifier: MIT
/* The layout of one kind of event, from the text of its tracefs `format` file. */
#ifndef TRACE_FORMAT_H
#define TRACE_FORMAT_H

#include "base/buffer.h"
#include "base/memory.h"

/* Every payload starts with u16 type, u8 flags, u8 preempt count and s32 thread id. */
#define COMMON_TYPE_OFFSET 0
#define COMMON_FLAGS_OFFSET 2
#define COMMON_PID_OFFSET 4
#define COMMON_SIZE 8

enum field_kind {
	FIELD_NUMBER,
	FIELD_STRING,
	FIELD_ARRAY
};

enum field_place {
	FIELD_FIXED,
	FIELD_TO_END,   /* a flexible array */
	FIELD_DATA_LOC, /* a u32 of length << 16 | offset in the payload */
	FIELD_REL_LOC,  /* the same, with the offset counted from the end of that u32 */
};

struct field {
	char *name;
	uint32_t offset;
	uint32_t size;
	uint32_t number_size; /* of the number, or of each of an array's: 1, 2, 4 or 8 */
	enum field_kind kind;
	enum field_place place;
	bool is_signed;
	bool is_pointer;
	bool is_long; /* its C type is as wide as a pointer */
	bool is_code_address;
	bool is_divisor; /* the print format divides by it without asking whether it is zero */
};

enum format_origin {
	FORMAT_TRACEPOINT,
	FORMAT_SAMPLE, /* made up for perf's other samples */
	FORMAT_ADDED,  /* stacks, and the carrier of trailing loss */
};

enum format_role {
	ROLE_OTHER,
	ROLE_SWITCH,
	ROLE_WAKEUP
};

enum symbol_need {
	SYMBOLS_NOT_NEEDED,
	SYMBOLS_OF_FIELDS, /* readers look up the fields that are code addresses */
	SYMBOLS_ALL,       /* readers look up the result of a calculation */
};

struct format {
	uint16_t id;
	uint32_t index; /* among the trace's formats */
	enum format_origin origin;
	char *system;
	char *name;
	struct buffer text;
	ARRAY(struct field) fields; /* without the common ones */

	/* The switch or wake-up's subject: the thread that is to run next, or is woken. */
	enum format_role role;
	const struct field *subject_tid;
	const struct field *subject_name; /* may be NULL */
	const struct field *current_name; /* may be NULL */

	enum symbol_need symbol_need;
	bool has_divisors;
	/* Why readers must not be given `text`, or NULL. */
	const char *hazard;
	bool fields_unknown; /* the field lines are unusable, and `fields` is empty */

	unsigned int times_recorded; /* how many of the recording's events are this one */
	uint64_t samples;            /* before any filter of ours */
	bool is_partial;             /* recorded only while chosen tasks ran, or through a filter */
	bool is_thinned;             /* sampled, and so with only some of its hits */
	bool selected;
	uint64_t written;
};

/* Reads the first two lines; false if they are not a name and an id. */
bool format_peek(struct span text, struct span *name, uint16_t *id);
/*
 * `text` has passed format_peek(). Whatever else is wrong with it is told by `hazard` and
 * `fields_unknown`, not by failure. The caller frees the result with format_free().
 */
struct format *format_parse(struct context *ctx, const char *system, struct span text,
			    unsigned int long_size);
void format_free(struct format *format);

bool format_is(const struct format *format, const char *system, const char *name);
/* Whether it is a sched_switch without the next thread's id or name, on which libkshark crashes. */
bool format_is_incomplete_switch(const struct format *format);
/* NULL unless there is such a field of that kind. */
struct field *format_field(const struct format *format, const char *name, enum field_kind kind);

/* The field's bytes; false if they lie outside the payload. */
static inline bool field_bytes(const struct field *field, struct span payload, bool big_endian,
			       struct span *bytes)
{
	size_t offset = field->offset, size = field->size;

	if (offset + size > payload.size)
		return false;
	if (field->place == FIELD_TO_END) {
		size = payload.size - offset;
	} else if (field->place != FIELD_FIXED) {
		uint32_t location = load32(payload.data + offset, big_endian);

		offset = (location & 0xffff) + (field->place == FIELD_REL_LOC ? offset + size : 0);
		size = location >> 16;
		if (offset + size > payload.size)
			return false;
	}
	*bytes = (struct span){ payload.data + offset, size };
	return true;
}

/* One of the field's numbers, sign-extended if the field is signed. */
static inline uint64_t field_number_at(const struct field *field, const uint8_t *at,
				       bool big_endian)
{
	uint64_t value = load_number(at, field->number_size, big_endian);
	uint64_t sign = field->is_signed ? UINT64_C(1) << (field->number_size * 8 - 1) : 0;

	return (value ^ sign) - sign;
}

/* For a FIELD_NUMBER; false if it lies outside the payload. */
static inline bool field_number(const struct field *field, struct span payload, bool big_endian,
				uint64_t *value)
{
	if (field->offset + field->size > payload.size)
		return false;
	*value = field_number_at(field, payload.data + field->offset, big_endian);
	return true;
}

/* Whether a kernel with this format could have produced the payload. */
bool format_fits(const struct format *format, struct span payload, bool big_endian);
/* Sets `hazard` if printing this payload would divide by zero. */
void format_check_divisors(struct format *format, struct span payload, bool big_endian);

#endif
