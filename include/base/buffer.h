// SPDX-License-Identifier: MIT
/*
 * Bytes built up in memory. A failed allocation sets `failed` and makes later additions do
 * nothing, so a builder adds all it has and calls buffer_check() once. A zeroed buffer is empty.
 */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/bytes.h"
#include "base/context.h"

struct buffer {
	uint8_t *data;
	size_t size;
	size_t capacity;
	bool big_endian; /* of the numbers put in */
	bool failed;
};

bool buffer_grow(struct buffer *buffer, size_t more);

/* Room for `more` bytes after the end, or NULL. The size stays as it is. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (unlikely(buffer->capacity - buffer->size <= more) && !buffer_grow(buffer, more))
		return NULL;
	return buffer->data + buffer->size;
}

static inline struct span buffer_span(const struct buffer *buffer)
{
	return (struct span){ buffer->data, buffer->size };
}

static inline void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
	uint8_t *room = buffer_reserve(buffer, size);

	/* An empty span may have no address. */
	if (!room || !data)
		return;
	memcpy(room, data, size);
	buffer->size += size;
}

void buffer_put_zeros(struct buffer *buffer, size_t count);

static inline void buffer_put_number(struct buffer *buffer, uint64_t value, size_t size)
{
	uint8_t *room = buffer_reserve(buffer, size);

	if (!room)
		return;
	store_number(room, value, size, buffer->big_endian);
	buffer->size += size;
}

/* Overwrites a number that was put at `offset` before its value was known. */
static inline void buffer_patch_number(struct buffer *buffer, size_t offset, uint64_t value,
				       size_t size)
{
	if (!buffer->failed)
		store_number(buffer->data + offset, value, size, buffer->big_endian);
}

/* Without the NUL. */
static inline void buffer_put_text(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text));
}

/* With the NUL. */
void buffer_put_string(struct buffer *buffer, const char *text);
/* These two are far cheaper than buffer_printf(). Hex is lower-case, with no prefix. */
void buffer_put_decimal(struct buffer *buffer, int64_t value);
void buffer_put_hex(struct buffer *buffer, uint64_t value);
void buffer_printf(struct buffer *buffer, const char *text, ...) PRINTF_LIKE(2, 3);

/* The content as a C string, valid until the next change; "" after a failure. */
const char *buffer_text(struct buffer *buffer);
MUST_CHECK int buffer_check(struct context *ctx, const struct buffer *buffer);
void buffer_free(struct buffer *buffer);

#endif
