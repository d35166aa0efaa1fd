// SPDX-License-Identifier: MIT
/* Numbers in a stated byte order at any alignment, and a bounds-checked cursor over them. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

#define HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Bytes that belong to someone else. */
struct span {
	const uint8_t *data;
	size_t size;
};

static inline void span_advance(struct span *span, size_t size)
{
	span->data += size;
	span->size -= size;
}

static inline bool span_starts_with(struct span span, const void *prefix, size_t size)
{
	return span.size >= size && memcmp(span.data, prefix, size) == 0;
}

static inline uint16_t load16(const void *at, bool big_endian)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return big_endian == HOST_BIG_ENDIAN ? value : __builtin_bswap16(value);
}

static inline uint32_t load32(const void *at, bool big_endian)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return big_endian == HOST_BIG_ENDIAN ? value : __builtin_bswap32(value);
}

static inline uint64_t load64(const void *at, bool big_endian)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return big_endian == HOST_BIG_ENDIAN ? value : __builtin_bswap64(value);
}

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t load_number(const uint8_t *at, size_t size, bool big_endian)
{
	if (size == 8)
		return load64(at, big_endian);
	if (size == 4)
		return load32(at, big_endian);
	return size == 2 ? load16(at, big_endian) : *at;
}

static inline void store32(void *at, uint32_t value, bool big_endian)
{
	if (big_endian != HOST_BIG_ENDIAN)
		value = __builtin_bswap32(value);
	memcpy(at, &value, sizeof(value));
}

/* Stores the low `size` bytes of `value`. */
static inline void store_number(uint8_t *at, uint64_t value, size_t size, bool big_endian)
{
	if (size == 8) {
		value = big_endian == HOST_BIG_ENDIAN ? value : __builtin_bswap64(value);
		memcpy(at, &value, sizeof(value));
	} else if (size == 4) {
		store32(at, (uint32_t)value, big_endian);
	} else {
		for (size_t i = 0; i < size; i++, value >>= 8)
			at[big_endian ? size - 1 - i : i] = (uint8_t)value;
	}
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

/*
 * A read past the end yields zero or nothing and sets `overrun` for good, so a parser takes a
 * whole structure and then checks once.
 */
struct cursor {
	struct span rest;
	bool big_endian;
	bool overrun;
};

static inline struct cursor cursor_over(struct span bytes, bool big_endian)
{
	return (struct cursor){ .rest = bytes, .big_endian = big_endian };
}

static inline struct span cursor_take(struct cursor *cursor, uint64_t size)
{
	struct span taken = { cursor->rest.data, 0 };

	if (cursor->overrun || size > cursor->rest.size) {
		cursor->overrun = true;
	} else if (size) {
		taken.size = (size_t)size;
		span_advance(&cursor->rest, taken.size);
	}
	return taken;
}

static inline struct span cursor_take_array(struct cursor *cursor, uint64_t count, size_t each)
{
	return cursor_take(cursor, count > cursor->rest.size ? UINT64_MAX : count * each);
}

static inline uint64_t cursor_number(struct cursor *cursor, size_t size)
{
	struct span taken = cursor_take(cursor, size);

	return taken.size ? load_number(taken.data, size, cursor->big_endian) : 0;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	return (uint32_t)cursor_number(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	return cursor_number(cursor, 8);
}

/* Takes a string with its NUL. Never returns NULL. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const char *text = (const char *)cursor->rest.data;

	cursor_take(cursor, cursor->rest.size ? strnlen(text, cursor->rest.size) + 1 : 1);
	return cursor->overrun ? "" : text;
}

#endif
