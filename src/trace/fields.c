// SPDX-License-Identifier: MIT
#include "trace/fields.h"

#include <errno.h>
#include <event-parse.h>
#include <stdlib.h>

#include "trace/c_types.h"
#include "trace/field_lines.h"

static bool is_number_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/*
 * The count in an array's brackets, or 0 unless they hold just a number. libtraceevent's `arraylen`
 * is the last number there, even in `u32 x[2 * 4]`.
 */
static uint32_t declared_count(const struct tep_format_field *parsed)
{
	const char *bracket = strchr(parsed->type, '[');
	char *end;

	if (!bracket || strtoul(bracket + 1, &end, 0) != parsed->arraylen || *end != ']')
		return 0;
	return parsed->arraylen;
}

static enum field_place place_of(const struct tep_format_field *parsed)
{
	bool is_dynamic = parsed->flags & TEP_FIELD_IS_DYNAMIC;

	if (is_dynamic && (parsed->flags & TEP_FIELD_IS_RELATIVE))
		return parsed->size == LOCATION_SIZE ? FIELD_REL_LOC : FIELD_FIXED;
	/*
	 * A synthetic event gives each field 8 bytes. In either byte order the location is in the
	 * first four of them.
	 */
	if (is_dynamic && (parsed->size == LOCATION_SIZE || parsed->size == 8))
		return FIELD_DATA_LOC;
	return parsed->size ? FIELD_FIXED : FIELD_TO_END;
}

/* An array of what is no number, or is of an unknown size, is taken as bytes. */
static void size_elements(struct field *field, uint32_t count, uint32_t type_size)
{
	uint32_t size = type_size;

	if (field->place == FIELD_FIXED) {
		if (count && field->kind != FIELD_STRING)
			size = field->size % count ? 0 : field->size / count;
		if (size && field->size % size)
			size = 0;
		field->count = size ? field->size / size : 0;
	}
	field->number_size = is_number_size(size) ? size : 1;
}

static struct field describe_field(const struct tep_format_field *parsed, unsigned int long_size)
{
	struct c_type type = c_type_named(span_of(parsed->type), long_size);
	struct field field = {
		.offset = (uint32_t)parsed->offset,
		.size = (uint32_t)parsed->size,
		.place = place_of(parsed),
		.is_signed = parsed->flags & TEP_FIELD_IS_SIGNED,
		.is_pointer = type.is_pointer,
		.is_long = type.is_long,
	};

	if (field.place == FIELD_DATA_LOC)
		field.size = LOCATION_SIZE;
	if (field.place != FIELD_FIXED || (parsed->flags & TEP_FIELD_IS_ARRAY)) {
		field.kind = type.is_char ? FIELD_STRING : FIELD_ARRAY;
		size_elements(&field, declared_count(parsed), type.size);
	} else {
		field.kind = is_number_size(field.size) ? FIELD_NUMBER : FIELD_ARRAY;
		field.number_size = field.kind == FIELD_NUMBER ? field.size : 1;
	}
	return field;
}

static bool has_common_field(struct tep_event *event, const char *name, int offset, int size)
{
	const struct tep_format_field *field = tep_find_common_field(event, name);

	return field && field->offset == offset && field->size == size;
}

/*
 * libtraceevent 1.7.1 and 1.8.4 check a field against its event in an int. An offset or a size near
 * or past 2^31 gets by, and printing the field ends in SIGSEGV.
 */
static bool lie_within_events(const struct tep_format_field *parsed)
{
	for (; parsed; parsed = parsed->next)
		if (parsed->offset < 0 || parsed->size < 0 ||
		    parsed->size > FIELDS_END_BY - parsed->offset)
			return false;
	return true;
}

static const char *check_layout(struct tep_event *event)
{
	if (!lie_within_events(event->format.common_fields) ||
	    !lie_within_events(event->format.fields))
		return "a field lies beyond any event";
	if (!has_common_field(event, "common_type", COMMON_TYPE_OFFSET, 2) ||
	    !has_common_field(event, "common_pid", COMMON_PID_OFFSET, 4))
		return "its common fields are not where every kernel has them";
	return NULL;
}

static int take_fields(struct context *ctx, struct tep_event *event, unsigned int long_size,
		       field_array *fields)
{
	for (struct tep_format_field *parsed = event->format.fields; parsed;
	     parsed = parsed->next) {
		struct field field = describe_field(parsed, long_size);

		field.name = copy_text(ctx, parsed->name, strlen(parsed->name));
		if (!field.name || array_push(ctx, fields, field) < 0) {
			free(field.name);
			return -1;
		}
	}
	return 0;
}

int fields_parse(struct context *ctx, struct span lines, unsigned int long_size,
		 field_array *fields, const char **flaw)
{
	/* A handle for each format, since adding to a handle takes time for all that it holds. */
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	struct buffer text = { 0 };
	int status;

	buffer_put_text(&text, "name: checked\nID: 1\nformat:\n");
	field_lines_put_without_attributes(&text, lines);
	buffer_put_text(&text, "print fmt: \"\"\n");
	status = tep ? buffer_check(ctx, &text) : fail_no_memory(ctx);
	if (status == 0) {
		tep_set_long_size(tep, (int)long_size);
		errno = 0;
		if (tep_parse_format(tep, &event, (const char *)text.data, text.size, "checked"))
			*flaw = "a field line is cut or garbled";
		else
			*flaw = check_layout(event);
		/* Its result does not tell bad text from want of memory. */
		if (errno == ENOMEM)
			status = fail_no_memory(ctx);
		else if (!*flaw)
			status = take_fields(ctx, event, long_size, fields);
	}
	buffer_free(&text);
	tep_free(tep);
	return status;
}
