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

void buffer_put_zeros(struct buffer *buffer, size_t count)
{
	uint8_t *room = extend(buffer, count);

	if (room)
		memset(room, 0, count);
}

void buffer_put_string(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text) + 1);
}

/*
 * The digits of a number below 10^8, the first in the lowest byte. It is split in halves, quarters
 * and eighths, and one multiplication divides all the parts at once. A plain loop costs 7% more
 * instructions where system calls go to Perfetto, since their arguments are written as text.
 */
static uint64_t eight_digits(uint64_t value)
{
	uint64_t halves = value / 10000 | value % 10000 << 32;
	uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007f0000007f;
	uint64_t quarters = hundreds | (halves - hundreds * 100) << 16;
	uint64_t tens = (quarters * 103 >> 10) & 0x000f000f000f000f;

	return tens | (quarters - tens * 10) << 8;
}

static uint8_t *put_eight_digits(uint8_t *at, uint64_t value, bool is_first)
{
	uint64_t digits = eight_digits(value);
	int zeros = is_first ? __builtin_ctzll(digits | UINT64_C(1) << 56) / 8 : 0;

	store_number(at, digits >> 8 * zeros | 0x3030303030303030, 8, false);
	return at + 8 - zeros;
}

void buffer_put_decimal(struct buffer *buffer, int64_t value)
{
	const uint64_t base = 100000000, rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
	uint8_t *at = buffer_reserve(buffer, 1 + 3 * 8);

	if (!at)
		return;
	if (value < 0)
		*at++ = '-';
	if (rest >= base * base)
		at = put_eight_digits(at, rest / (base * base), true);
	if (rest >= base)
		at = put_eight_digits(at, rest / base % base, rest < base * base);
	at = put_eight_digits(at, rest % base, rest < base);
	buffer->size = (size_t)(at - buffer->data);
}

void buffer_put_hex(struct buffer *buffer, uint64_t value)
{
	size_t size = (size_t)(67 - __builtin_clzll(value | 1)) / 4;
	uint8_t *text = extend(buffer, size);

	for (; text && size; value /= 16)
		text[--size] = (uint8_t) "0123456789abcdef"[value % 16];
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
