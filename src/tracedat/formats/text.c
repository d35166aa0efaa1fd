// SPDX-License-Identifier: MIT
#include "tracedat/formats/text.h"

#include "base/text.h"
#include "tracedat/formats/hazards.h"
#include "tracedat/formats/rewrite.h"

/* Viewers drop a format whose name has a '.' or '-', as those of user_events may. */
static void put_name(struct buffer *text, struct span name)
{
	name.size = MIN(name.size, FORMAT_NAME_MOST);
	buffer_put_text(text, "name: ");
	buffer_put_identifier(text, name.size ? name : span_of("unnamed"));
	buffer_put_text(text, "\n");
}

void format_text_begin(struct buffer *text, const char *name, uint16_t id)
{
	put_name(text, span_of(name));
	buffer_printf(text, "ID: %u\nformat:\n", id);
	field_line_put(text, "unsigned short common_type", COMMON_TYPE_OFFSET, 2, false);
	field_line_put(text, "unsigned char common_flags", COMMON_FLAGS_OFFSET, 1, false);
	field_line_put(text, "unsigned char common_preempt_count", 3, 1, false);
	field_line_put(text, "int common_pid", COMMON_PID_OFFSET, 4, true);
	buffer_put_text(text, "\n");
}

/*
 * libtraceevent 1.7.1 and 1.8.4 divide an array's size by the last number in its brackets, so they
 * misread the elements of `u32 x[2 * 4]` and of a probe's `u32 x[]`. They also read all 8 bytes of
 * a synthetic event's location, which gives the wrong half if the kernel is big-endian.
 */
static void put_field_line(struct buffer *text, struct span line, const struct field *field)
{
	struct span start;

	if (field->count && memchr(line.data, '[', line.size)) {
		start = text_take_until(&line, '[');
		text_take_until(&line, ']');
		buffer_put(text, start.data, start.size);
		buffer_printf(text, "[%u]", field->count);
	} else if (field->place == FIELD_DATA_LOC) {
		start = text_take_until(&line, ';');
		buffer_put(text, start.data, start.size);
		field_line_put_properties(text, field->offset, field->size, field->is_signed);
		return;
	}
	buffer_put(text, line.data, line.size);
	buffer_put_text(text, "\n");
}

/* The common fields come first, then an empty line, then a line for each of `fields`. */
static void put_field_lines(struct buffer *text, struct span lines, const field_array *fields)
{
	bool in_common = true;

	for (size_t next = 0; next < fields->count && lines.size;) {
		struct span line = text_take_until(&lines, '\n');

		if (!in_common) {
			put_field_line(text, line, &fields->items[next++]);
			continue;
		}
		buffer_put(text, line.data, line.size);
		buffer_put_text(text, "\n");
		text_skip_blanks(&line);
		in_common = line.size != 0;
	}
	buffer_put(text, lines.data, lines.size);
}

struct span format_text_put_recorded(struct buffer *text, const struct format *format)
{
	struct span lines = buffer_span(&format->text);
	size_t start;

	if (format->flaw)
		return (struct span){ 0 };
	lines.size -= format->print_fmt.size;
	text_take_until(&lines, '\n');
	put_name(text, span_of(format->name));
	put_field_lines(text, lines, &format->fields);
	start = text->size;
	rewrite_print_fmt(text, format);
	return text->failed ? (struct span){ 0 }
			    : (struct span){ text->data + start, text->size - start };
}

static void declare_plainly(struct buffer *text, const struct field *field)
{
	const char *element = field->kind == FIELD_STRING ? "char" : "u8";

	buffer_put_text(text, "\tfield:");
	if (field->kind == FIELD_NUMBER)
		buffer_printf(text, "%c%u ", field->is_signed ? 's' : 'u', field->size * 8);
	else if (field->place == FIELD_DATA_LOC || field->place == FIELD_REL_LOC)
		buffer_printf(text, "__%s_loc %s[] ",
			      field->place == FIELD_REL_LOC ? "rel" : "data", element);
	else
		buffer_printf(text, "%s ", element);
	buffer_put_identifier(text, span_of(field->name));
	if (field->kind != FIELD_NUMBER && field->place <= FIELD_TO_END)
		buffer_printf(text, "[%u]", field->size);
	field_line_put_properties(text, field->offset, field->size, field->is_signed);
}

/* Returns the conversion, and sets the text that goes on each side of the name as its argument. */
static const char *conversion_for(const struct field *field, const char **before,
				  const char **after)
{
	bool wide = field->size == 8;

	*before = "REC->";
	*after = "";
	if (field->kind == FIELD_NUMBER && field->is_signed)
		return wide ? "%lld" : "%d";
	if (field->kind == FIELD_NUMBER)
		return wide ? "%llu" : "%u";
	if (field->place == FIELD_DATA_LOC || field->place == FIELD_REL_LOC) {
		*before = field->place == FIELD_REL_LOC ? "__get_rel_str(" : "__get_str(";
		*after = ")";
	}
	return "%s";
}

static void print_plainly(struct buffer *text, const struct format *format)
{
	struct buffer arguments = { 0 };

	buffer_put_text(text, "\nprint fmt: \"");
	for (size_t i = 0; i < format->fields.count; i++) {
		const struct field *field = &format->fields.items[i];
		const char *before, *after;

		if (field->kind == FIELD_ARRAY) /* `trace-cmd report -R` still shows it */
			continue;
		buffer_put_text(text, arguments.size ? " " : "");
		buffer_put_identifier(text, span_of(field->name));
		buffer_printf(text, "=%s", conversion_for(field, &before, &after));
		buffer_printf(&arguments, ", %s", before);
		buffer_put_identifier(&arguments, span_of(field->name));
		buffer_put_text(&arguments, after);
	}
	buffer_printf(text, "\"%s\n", buffer_text(&arguments));
	text->failed |= arguments.failed;
	buffer_free(&arguments);
}

void format_text_put_plain(struct buffer *text, const struct format *format)
{
	format_text_begin(text, is_incomplete_switch(format) ? "sched_switch_raw" : format->name,
			  format->id);
	for (size_t i = 0; i < format->fields.count; i++)
		declare_plainly(text, &format->fields.items[i]);
	print_plainly(text, format);
}
