// SPDX-License-Identifier: MIT
#include "perfetto/fields.h"

#include "base/text.h"
#include "perfetto/proto.h"

enum {
	PAYLOAD_GENERIC = 327,
	GENERIC_NAME = 1,
	GENERIC_FIELD = 2
};
enum {
	TRACK_EVENT_ANNOTATION = 4
};

/* The numbers of the fields of a message that holds a named value. It may lack the last two. */
struct value_message {
	uint32_t name;
	uint32_t text;
	uint32_t signed_number;
	uint32_t unsigned_number;
	uint32_t address;
	uint32_t element;
};

static const struct value_message generic_field = { 1, 3, 4, 5, 0, 0 };
static const struct value_message annotation = { 10, 6, 4, 3, 7, 12 };
#define ANNOTATION_MEMBER 11

/* Perfetto shows an unsigned number from 2^63 on as negative. */
static bool shows_as_address(const struct field *field, uint64_t value)
{
	return field->is_code_address || field->is_pointer || (!field->is_signed && value >> 63);
}

static uint64_t as_address(const struct field *field, uint64_t value)
{
	return field->number_size == 4 ? value & UINT32_MAX : value;
}

bool field_put_function(struct buffer *out, const struct writer_setup *setup,
			const struct field *field, struct span bytes)
{
	uint64_t value = field_number_at(field, bytes.data, setup->trace->big_endian);

	return field->is_code_address &&
	       ksyms_describe(&setup->symbols->kernel, as_address(field, value), out);
}

static void put_number_as_text(struct buffer *out, const struct writer_setup *setup,
			       const struct field *field, struct span bytes)
{
	uint64_t value = field_number_at(field, bytes.data, setup->trace->big_endian);

	if (!shows_as_address(field, value)) {
		buffer_put_decimal(out, (int64_t)value);
	} else if (!field_put_function(out, setup, field, bytes)) {
		buffer_put_text(out, "0x");
		buffer_put_hex(out, as_address(field, value));
	}
}

static HOT_INLINE void put_number(struct buffer *out, const struct writer_setup *setup,
				  const struct value_message *message, const struct field *field,
				  struct span bytes)
{
	uint64_t value = field_number_at(field, bytes.data, setup->trace->big_endian);
	size_t text;

	if (!shows_as_address(field, value)) {
		proto_number(out,
			     field->is_signed ? message->signed_number : message->unsigned_number,
			     value);
	} else if (message->address &&
		   !(field->is_code_address &&
		     ksyms_find(&setup->symbols->kernel, as_address(field, value)))) {
		proto_number(out, message->address, as_address(field, value));
	} else {
		text = proto_begin(out, message->text);
		put_number_as_text(out, setup, field, bytes);
		proto_end(out, text);
	}
}

/* In a message that has no elements, an array is text: [1,2,3]. */
static void put_array(struct buffer *out, const struct writer_setup *setup,
		      const struct value_message *message, const struct field *field,
		      struct span bytes)
{
	size_t start;

	if (message->element) {
		for (; bytes.size >= field->number_size; span_advance(&bytes, field->number_size)) {
			start = proto_begin(out, message->element);
			put_number(out, setup, message, field, bytes);
			proto_end(out, start);
		}
		return;
	}
	start = proto_begin(out, message->text);
	buffer_put_text(out, "[");
	for (; bytes.size >= field->number_size; span_advance(&bytes, field->number_size)) {
		if (out->size > start + 1)
			buffer_put_text(out, ",");
		put_number_as_text(out, setup, field, bytes);
	}
	buffer_put_text(out, "]");
	proto_end(out, start);
}

/* Appends each field as a message with the number `member`. */
static HOT_INLINE void put_fields(struct buffer *out, const struct writer_setup *setup,
				  uint32_t member, const struct value_message *message,
				  const struct format *format, struct span payload)
{
	for (size_t i = 0; i < format->fields.count; i++) {
		const struct field *field = &format->fields.items[i];
		struct span bytes;
		size_t start;

		if (!field_bytes(field, payload, setup->trace->big_endian, &bytes) ||
		    (message->element && field->kind == FIELD_ARRAY &&
		     bytes.size < field->number_size))
			continue;
		start = proto_begin(out, member);
		proto_bytes(out, message->name, span_of(field->name));
		if (field->kind == FIELD_STRING)
			proto_text(out, message->text, bytes);
		else if (field->kind == FIELD_NUMBER)
			put_number(out, setup, message, field, bytes);
		else
			put_array(out, setup, message, field, bytes);
		proto_end(out, start);
	}
}

void fields_put_generic(struct buffer *out, const struct writer_setup *setup,
			const struct event *event)
{
	size_t payload = proto_begin(out, PAYLOAD_GENERIC);

	proto_bytes(out, GENERIC_NAME, span_of(event->type->name));
	put_fields(out, setup, GENERIC_FIELD, &generic_field, event->type->format, event->payload);
	proto_end(out, payload);
}

void fields_put_annotation(struct buffer *out, const struct writer_setup *setup, const char *name,
			   const struct format *format, struct span payload)
{
	size_t before = out->size, dictionary = proto_begin(out, TRACK_EVENT_ANNOTATION), empty;

	proto_bytes(out, annotation.name, span_of(name));
	empty = out->size;
	put_fields(out, setup, ANNOTATION_MEMBER, &annotation, format, payload);
	if (out->size == empty)
		out->size = before;
	else
		proto_end(out, dictionary);
}
