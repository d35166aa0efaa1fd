// SPDX-License-Identifier: MIT
#include "perf/records/stored_symbols.h"

#include <stdio.h>

#include "base/text.h"

enum file_type {
	FILE_KERNEL = 0,
	FILE_ELF = 2,
	FILE_DEX = 3,
};

/* Their numbers in simpleperf's messages FileFeature, Symbol and ElfFile. */
enum {
	FILE_PATH = 1,
	FILE_TYPE = 2,
	FILE_MIN_VADDR = 3,
	FILE_SYMBOL = 4,
	FILE_ELF_DETAIL = 6,
	SYMBOL_VADDR = 1,
	SYMBOL_LENGTH = 2,
	SYMBOL_NAME = 3,
	ELF_OFFSET_OF_MIN_VADDR = 1,
};

struct stored_entry {
	struct context *ctx;
	struct symbols *symbols;
	char path[PATH_MAX];
	uint64_t type;
	uint64_t min_vaddr;
	uint64_t offset_of_min_vaddr;
};

static int begin_entry(const struct stored_entry *entry)
{
	/* A dex file's symbols are at offsets in the file that holds it. */
	if (entry->type == FILE_DEX)
		return dsos_add_stored_file(entry->symbols->dsos, entry->path, 0, 0);
	if (entry->type == FILE_ELF)
		return dsos_add_stored_file(entry->symbols->dsos, entry->path, entry->min_vaddr,
					    entry->offset_of_min_vaddr);
	return 0;
}

static int add_symbol(const struct stored_entry *entry, uint64_t address, uint64_t size,
		      struct span name)
{
	if (entry->type == FILE_DEX || entry->type == FILE_ELF)
		return dsos_add_stored_symbol(entry->symbols->dsos, address, size, name);
	if (entry->type != FILE_KERNEL)
		return 0;
	entry->symbols->image.has_stored_symbols = true;
	return kernel_image_add_program(entry->ctx, &entry->symbols->image, name, address, size);
}

/* Takes `count` of { u64 start_vaddr; u32 len; char name[] }, and adds them to any `entry`. */
static int take_plain_symbols(const struct stored_entry *entry, struct cursor *cursor,
			      uint32_t count)
{
	for (; count && !cursor->overrun; count--) {
		uint64_t address = cursor_u64(cursor), size = cursor_u32(cursor);
		struct span name = span_of(cursor_string(cursor));

		if (entry && !cursor->overrun && add_symbol(entry, address, size, name) < 0)
			return -1;
	}
	return 0;
}

/*
 * char file_path[]; u32 file_type; u64 min_vaddr; u32 symbol_count; the symbols; and for an ELF
 * file, if it is not too old, u64 file_offset_of_min_vaddr.
 */
static int read_plain_entry(struct stored_entry *entry, struct cursor cursor)
{
	struct cursor tail;
	uint32_t count;

	snprintf(entry->path, sizeof(entry->path), "%s", cursor_string(&cursor));
	entry->type = cursor_u32(&cursor);
	entry->min_vaddr = cursor_u64(&cursor);
	count = cursor_u32(&cursor);
	tail = cursor;
	if (take_plain_symbols(NULL, &tail, count) < 0 || tail.overrun)
		return 0;
	entry->offset_of_min_vaddr = tail.rest.size >= 8 ? cursor_u64(&tail) : UINT64_MAX;
	return begin_entry(entry) < 0 ? -1 : take_plain_symbols(entry, &cursor, count);
}

static uint64_t take_varint(struct cursor *cursor)
{
	uint64_t value = 0, byte = 0x80;

	for (unsigned int shift = 0; (byte & 0x80) && shift < 64; shift += 7) {
		byte = cursor_number(cursor, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* Takes a protobuf field that is a number or has a length, and returns its number; 0 at the end. */
static uint64_t take_proto_field(struct cursor *cursor, uint64_t *value, struct cursor *content)
{
	uint64_t tag = take_varint(cursor);

	*value = take_varint(cursor);
	*content = cursor_over(cursor_take(cursor, tag % 8 == 2 ? *value : 0), false);
	return cursor->overrun || (tag % 8 != 0 && tag % 8 != 2) ? 0 : tag / 8;
}

/* A field that is missing is 0, or empty. */
static uint64_t find_proto_field(struct cursor message, uint64_t wanted, struct cursor *content)
{
	uint64_t field, value;

	while ((field = take_proto_field(&message, &value, content)))
		if (field == wanted)
			return value;
	*content = cursor_over(span_of(""), false);
	return 0;
}

static int read_proto_entry(struct stored_entry *entry, struct cursor message)
{
	struct cursor content, inner;
	uint64_t field, value;

	find_proto_field(message, FILE_PATH, &content);
	snprintf(entry->path, sizeof(entry->path), "%.*s",
		 (int)MIN(content.rest.size, PATH_MAX - 1), (const char *)content.rest.data);
	entry->type = find_proto_field(message, FILE_TYPE, &content);
	entry->min_vaddr = find_proto_field(message, FILE_MIN_VADDR, &content);
	find_proto_field(message, FILE_ELF_DETAIL, &content);
	entry->offset_of_min_vaddr = find_proto_field(content, ELF_OFFSET_OF_MIN_VADDR, &inner);
	if (begin_entry(entry) < 0)
		return -1;
	while ((field = take_proto_field(&message, &value, &content))) {
		uint64_t address, size;

		if (field != FILE_SYMBOL)
			continue;
		address = find_proto_field(content, SYMBOL_VADDR, &inner);
		size = find_proto_field(content, SYMBOL_LENGTH, &inner);
		find_proto_field(content, SYMBOL_NAME, &inner);
		if (add_symbol(entry, address, size, inner.rest) < 0)
			return -1;
	}
	return 0;
}

/* In both features, each entry follows its u32 size. */
int stored_symbols_read(struct context *ctx, const struct perf_file *file, struct symbols *symbols)
{
	struct cursor entries = cursor_over(buffer_span(&file->stored_symbols), file->big_endian);
	struct stored_entry entry = { .ctx = ctx, .symbols = symbols };

	while (entries.rest.size) {
		struct cursor one =
			cursor_over(cursor_take(&entries, cursor_u32(&entries)), file->big_endian);

		if (entries.overrun)
			break;
		if ((file->stored_symbols_are_protobuf ? read_proto_entry
						       : read_plain_entry)(&entry, one) < 0)
			return -1;
	}
	return 0;
}
