// SPDX-License-Identifier: MIT
#include "perf/file/preamble.h"

#include "perf/file/header.h"
#include "perf/file/identify.h"

/* A record's header and its first u32: an attr's type, or the size of the tracing data. */
#define RECORD_START (RECORD_HEADER_SIZE + 4)

/* Takes up to `size` bytes from where the scan stands, and fewer if no more have come. */
static struct cursor peek(const struct preamble *preamble, const struct spilled *stored,
			  uint8_t *bytes, size_t size)
{
	size = (size_t)MIN(size, stored->size - preamble->size);
	if (read_at(stored->fd, bytes, size, stored->base + preamble->size) != 0)
		size = 0;
	return cursor_over((struct span){ bytes, size }, preamble->big_endian);
}

static bool pass_header(struct preamble *preamble, const struct spilled *stored)
{
	uint8_t bytes[PIPE_HEADER_SIZE];

	if (peek(preamble, stored, bytes, sizeof(bytes)).rest.size < sizeof(bytes))
		return false;
	preamble->big_endian = !load32(bytes + MAGIC_SIZE, true);
	preamble->size = PIPE_HEADER_SIZE;
	if (load64(bytes + MAGIC_SIZE, preamble->big_endian) != PIPE_HEADER_SIZE)
		preamble->state = PREAMBLE_ABSENT;
	return true;
}

/* Returns false if more bytes must come first. */
static bool pass_record(struct preamble *preamble, const struct spilled *stored)
{
	uint8_t bytes[RECORD_START];
	struct cursor cursor = peek(preamble, stored, bytes, sizeof(bytes));
	uint32_t type = cursor_u32(&cursor), first;
	uint64_t size;

	cursor_number(&cursor, 2); /* misc */
	size = cursor_number(&cursor, 2);
	if (cursor.overrun)
		return false;
	if (size < RECORD_START ||
	    (type != RECORD_ATTR && type != RECORD_FEATURE && type != RECORD_TRACING_DATA)) {
		preamble->state = preamble->has_attrs && !preamble->has_tracepoints
					  ? PREAMBLE_WHOLE
					  : PREAMBLE_ABSENT;
		return true;
	}
	first = cursor_u32(&cursor);
	if (type == RECORD_TRACING_DATA)
		size += first;
	if (cursor.overrun || size > stored->size - preamble->size)
		return false;
	preamble->size += size;
	preamble->has_attrs |= type == RECORD_ATTR;
	preamble->has_tracepoints |= type == RECORD_ATTR && first == TYPE_TRACEPOINT;
	if (type == RECORD_TRACING_DATA)
		preamble->state = preamble->has_attrs ? PREAMBLE_WHOLE : PREAMBLE_ABSENT;
	return true;
}

void preamble_scan(struct preamble *preamble, const struct spilled *stored)
{
	bool moved = preamble->size || pass_header(preamble, stored);

	while (moved && preamble->state == PREAMBLE_UNFINISHED)
		moved = pass_record(preamble, stored);
}
