// SPDX-License-Identifier: MIT
/* As much of protobuf as a trace needs: varints, and fields that have a length. */
#ifndef PERFETTO_PROTO_H
#define PERFETTO_PROTO_H

#include "base/buffer.h"

#define LONGEST_VARINT 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_SIZED = 2
};

static inline uint8_t *put_varint(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	return at;
}

static inline void proto_tagged(struct buffer *out, uint32_t field, enum wire_type type,
				uint64_t value)
{
	uint8_t *room = buffer_reserve(out, (size_t)2 * LONGEST_VARINT);

	if (room)
		out->size +=
			(size_t)(put_varint(put_varint(room, field << 3 | type), value) - room);
}

/* A negative number is given sign-extended to 64 bits. */
static inline void proto_number(struct buffer *out, uint32_t field, uint64_t value)
{
	proto_tagged(out, field, WIRE_VARINT, value);
}

static inline void proto_bytes(struct buffer *out, uint32_t field, struct span bytes)
{
	proto_tagged(out, field, WIRE_SIZED, bytes.size);
	buffer_put(out, bytes.data, bytes.size);
}

/* Begins a message or a string whose length is not known yet. Give the result to proto_end(). */
static inline size_t proto_begin(struct buffer *out, uint32_t field)
{
	proto_tagged(out, field, WIRE_SIZED, 0);
	return out->size;
}

void proto_end_long(struct buffer *out, size_t start);

/* proto_begin() left one byte for the length, which is enough for most messages. */
static inline void proto_end(struct buffer *out, size_t start)
{
	if (unlikely(out->failed || out->size - start >= 0x80))
		proto_end_long(out, start);
	else
		out->data[start - 1] = (uint8_t)(out->size - start);
}
/* Text up to the first NUL, if it has one. */
void proto_text(struct buffer *out, uint32_t field, struct span text);

#endif
