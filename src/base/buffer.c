// SPDX-License-Identifier: MIT
#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool buffer_grow(struct buffer *buffer, size_t more)
{
	uint8_t *data = NULL;
	size_t capacity = 0;

	if (!buffer->failed && more < SIZE_MAX / 4 && buffer->size < SIZE_MAX / 4) {
		capacity = MAX(buffer->size + more + 64, buffer->capacity + buffer->capacity / 2);
		data = realloc(buffer->data, capacity);
	}
	if (!data) {
		buffer->failed = true;
		buffer->capacity = buffer->size;
		return false;
	}
	buffer->data = data;
	buffer->capacity = capacity;
	return true;
}

static uint8_t *extend(struct buffer *buffer, size_t size)
{
	uint8_t *room = buffer_reserve(buffer, size);

	if (room)
		buffer->size += size;
	return room;
}

void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
	uint8_t *room = extend(buffer, size);

	if (room && size)
		memcpy(room, data, size);
}

void buffer_put_zeros(struct buffer *buffer, size_t count)
{
	uint8_t *room = extend(buffer, count);

	if (room)
		memset(room, 0, count);
}

void buffer_put_text(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text));
}

void buffer_put_string(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text) + 1);
}

static inline void put_digits(struct buffer *buffer, uint64_t value, unsigned int base)
{
	char digits[20];
	size_t first = sizeof(digits);

	do {
		digits[--first] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	buffer_put(buffer, digits + first, sizeof(digits) - first);
}

void buffer_put_decimal(struct buffer *buffer, int64_t value)
{
	if (value < 0)
		buffer_put_text(buffer, "-");
	put_digits(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
}

void buffer_put_hex(struct buffer *buffer, uint64_t value)
{
	put_digits(buffer, value, 16);
}

void buffer_printf(struct buffer *buffer, const char *text, ...)
{
	va_list arguments;
	uint8_t *room;
	int size;

	va_start(arguments, text);
	size = vsnprintf(NULL, 0, text, arguments);
	va_end(arguments);
	/* buffer_reserve() always leaves a spare byte, which takes the NUL. */
	room = extend(buffer, size < 0 ? SIZE_MAX : (size_t)size);
	if (!room)
		return;
	va_start(arguments, text);
	vsnprintf((char *)room, (size_t)size + 1, text, arguments);
	va_end(arguments);
}

const char *buffer_text(struct buffer *buffer)
{
	uint8_t *end = buffer_reserve(buffer, 0);

	if (!end || buffer->failed)
		return "";
	*end = '\0';
	return (const char *)buffer->data;
}

int buffer_check(struct context *ctx, const struct buffer *buffer)
{
	return buffer->failed ? fail_no_memory(ctx) : 0;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ .big_endian = buffer->big_endian };
}
