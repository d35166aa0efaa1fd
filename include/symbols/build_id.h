// SPDX-License-Identifier: MIT
/* The GNU build id, which tells one build of a kernel or a program from all others. */
#ifndef SYMBOLS_BUILD_ID_H
#define SYMBOLS_BUILD_ID_H

#include "base/bytes.h"

/* perf keeps no more of an id than this. */
#define BUILD_ID_MOST 20
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MOST + 1)

struct build_id {
	uint8_t bytes[BUILD_ID_MOST]; /* padded with zeros */
	uint8_t size;                 /* 0 if there is none */
};

static inline struct build_id build_id_of(struct span bytes)
{
	struct build_id id = { .size = (uint8_t)MIN(bytes.size, BUILD_ID_MOST) };

	if (id.size)
		memcpy(id.bytes, bytes.data, id.size);
	return id;
}

/* The sizes are not compared, since old perf pads a short id to 20 bytes. */
static inline bool build_ids_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, BUILD_ID_MOST) == 0;
}

/* Writes it in hexadecimal, and returns `text`. */
static inline char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	for (size_t i = 0; i < 2 * (size_t)id->size; i++)
		text[i] = "0123456789abcdef"[id->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
	text[2 * (size_t)id->size] = '\0';
	return text;
}

#endif
