// SPDX-License-Identifier: MIT
#include "perfetto/generic.h"

#include "base/text.h"
#include "perfetto/proto.h"

enum {
	PAYLOAD_GENERIC = 327,
	GENERIC_NAME = 1,
	GENERIC_FIELD = 2,
	FIELD_NAME = 1,
	FIELD_TEXT = 3,
	FIELD_SIGNED = 4,
	FIELD_UNSIGNED = 5,
};

/* Perfetto shows an unsigned number from 2^63 on as negative. */
static bool shows_as_address(const struct field *field, uint64_t value)
{
	return field->is_code_address || field->is_pointer || (!field->is_signed && value >> 63);
}

static void put_address(struct buffer *out, const struct writer_setup *setup,
			const struct field *field, uint64_t value)
{
	if (field->number_size == 4)
		value &= UINT32_MAX;
	if (field->is_code_address && ksyms_describe(&setup->symbols->kernel, value, out))
		return;
	buffer_put_text(out, "0x");
	buffer_put_hex(out, value);
}

/* There is no array type, so an array is text: [1,2,3]. */
static void put_array(struct buffer *out, const struct writer_setup *setup,
		      const struct field *field, struct span bytes)
{
	buffer_put_text(out, "[");
	for (size_t at = 0; at + field->number_size <= bytes.size; at += field->number_size) {
		uint64_t value = field_number_at(field, bytes.data + at, setup->trace->big_endian);

		if (at)
			buffer_put_text(out, ",");
		if (shows_as_address(field, value))
			put_address(out, setup, field, value);
		else
			buffer_put_decimal(out, (int64_t)value);
	}
	buffer_put_text(out, "]");
}

static void put_value(struct buffer *out, const struct writer_setup *setup,
		      const struct field *field, struct span bytes)
{
	uint64_t value = 0;
	size_t start;

	if (field->kind == FIELD_STRING) {
		proto_text(out, FIELD_TEXT, bytes);
		return;
	}
	if (field->kind == FIELD_NUMBER) {
		value = field_number_at(field, bytes.data, setup->trace->big_endian);
		if (!shows_as_address(field, value)) {
			proto_number(out, field->is_signed ? FIELD_SIGNED : FIELD_UNSIGNED, value);
			return;
		}
	}
	start = proto_begin(out, FIELD_TEXT);
	if (field->kind == FIELD_ARRAY)
		put_array(out, setup, field, bytes);
	else
		put_address(out, setup, field, value);
	proto_end(out, start);
}

void generic_put(struct buffer *out, const struct writer_setup *setup, const struct event *event)
{
	const struct format *format = event->type->format;
	size_t payload = proto_begin(out, PAYLOAD_GENERIC);

	proto_bytes(out, GENERIC_NAME, span_of(format->name));
	for (size_t i = 0; i < format->fields.count; i++) {
		const struct field *field = &format->fields.items[i];
		struct span bytes;
		size_t start;

		if (!field_bytes(field, event->payload, setup->trace->big_endian, &bytes))
			continue;
		start = proto_begin(out, GENERIC_FIELD);
		proto_bytes(out, FIELD_NAME, span_of(field->name));
		put_value(out, setup, field, bytes);
		proto_end(out, start);
	}
	proto_end(out, payload);
}
