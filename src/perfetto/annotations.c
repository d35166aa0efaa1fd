// SPDX-License-Identifier: MIT
#include "perfetto/annotations.h"

#include "base/text.h"
#include "perfetto/proto.h"

enum {
	TRACK_EVENT_ANNOTATION = 4
};
enum {
	ANNOTATION_UNSIGNED = 3,
	ANNOTATION_SIGNED = 4,
	ANNOTATION_TEXT = 6,
	ANNOTATION_POINTER = 7,
	ANNOTATION_NAME = 10,
	ANNOTATION_MEMBER = 11,
	ANNOTATION_ELEMENT = 12,
};

static uint64_t as_address(const struct field *field, uint64_t value)
{
	return field->number_size == 4 ? value & UINT32_MAX : value;
}

bool put_function_name(struct buffer *out, const struct writer_setup *setup,
		       const struct field *field, struct span bytes)
{
	uint64_t value = field_number_at(field, bytes.data, setup->trace->big_endian);

	return field->is_code_address &&
	       ksyms_describe(&setup->symbols->kernel, as_address(field, value), out);
}

static void put_number(struct buffer *out, const struct writer_setup *setup,
		       const struct field *field, struct span bytes)
{
	uint64_t value = field_number_at(field, bytes.data, setup->trace->big_endian);

	if (field->is_code_address) {
		size_t before = out->size, start = proto_begin(out, ANNOTATION_TEXT);

		if (put_function_name(out, setup, field, bytes)) {
			proto_end(out, start);
			return;
		}
		out->size = before;
	}
	/* Perfetto shows an unsigned number from 2^63 on as negative. */
	if (field->is_code_address || field->is_pointer || (!field->is_signed && value >> 63))
		proto_number(out, ANNOTATION_POINTER, as_address(field, value));
	else
		proto_number(out, field->is_signed ? ANNOTATION_SIGNED : ANNOTATION_UNSIGNED,
			     value);
}

static void put_value(struct buffer *out, const struct writer_setup *setup,
		      const struct field *field, struct span bytes)
{
	if (field->kind == FIELD_STRING) {
		proto_text(out, ANNOTATION_TEXT, bytes);
		return;
	}
	if (field->kind == FIELD_NUMBER) {
		put_number(out, setup, field, bytes);
		return;
	}
	for (; bytes.size >= field->number_size; span_advance(&bytes, field->number_size)) {
		size_t element = proto_begin(out, ANNOTATION_ELEMENT);

		put_number(out, setup, field, bytes);
		proto_end(out, element);
	}
}

void annotations_put(struct buffer *out, const struct writer_setup *setup, const char *name,
		     const struct format *format, struct span payload)
{
	size_t before = out->size, dictionary = proto_begin(out, TRACK_EVENT_ANNOTATION), empty;

	proto_bytes(out, ANNOTATION_NAME, span_of(name));
	empty = out->size;
	for (size_t i = 0; i < format->fields.count; i++) {
		const struct field *field = &format->fields.items[i];
		struct span bytes;
		size_t member;

		if (!field_bytes(field, payload, setup->trace->big_endian, &bytes) ||
		    (field->kind == FIELD_ARRAY && bytes.size < field->number_size))
			continue;
		member = proto_begin(out, ANNOTATION_MEMBER);
		proto_bytes(out, ANNOTATION_NAME, span_of(field->name));
		put_value(out, setup, field, bytes);
		proto_end(out, member);
	}
	if (out->size == empty)
		out->size = before;
	else
		proto_end(out, dictionary);
}
