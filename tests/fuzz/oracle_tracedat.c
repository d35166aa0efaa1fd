// SPDX-License-Identifier: MIT
#include <kbuffer.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "../harness/harness.h"
#include "oracle.h"

enum {
	ID_DONE = 0,
	ID_BUFFER = 3,
	ID_CPU_COUNT = 8,
	ID_HEADERS = 16,
	ID_FTRACE_FORMATS,
	ID_EVENT_FORMATS,
	ID_KALLSYMS,
	ID_PRINTK,
	ID_CMDLINES,
};

struct reader {
	struct span file;
	bool big_endian;
	size_t long_size;
	size_t page_size;
	const char *compression;
	struct kbuffer *kbuffer;
	unsigned long long time; /* of the current CPU's last event */
	uint64_t events;
	uint64_t *counts;
	uint64_t cpu_count;
	bool has_format[EVENT_IDS];
};

static struct span take(struct cursor *cursor, uint64_t size)
{
	struct span taken = cursor_take(cursor, size);

	REQUIRE(!cursor->overrun);
	return taken;
}

static uint64_t number(struct cursor *cursor, size_t size)
{
	return load_number(take(cursor, size).data, size, cursor->big_endian);
}

static struct cursor cursor_at(const struct reader *reader, uint64_t offset)
{
	struct cursor cursor = cursor_over(reader->file, reader->big_endian);

	take(&cursor, offset);
	return cursor;
}

static bool is_compressed(const struct reader *reader)
{
	return strcmp(reader->compression, "none") != 0;
}

/* The caller frees the result's data. */
static struct buffer take_block(const struct reader *reader, struct cursor *cursor)
{
	uint64_t packed_size = number(cursor, 4);
	uLongf size = (uLongf)number(cursor, 4);
	struct span packed = take(cursor, packed_size);
	struct buffer plain = { .data = malloc(size + 1), .size = size };

	REQUIRE(plain.data);
	if (strcmp(reader->compression, "zstd") == 0)
		size = ZSTD_decompress(plain.data, size, packed.data, packed.size);
	else
		REQUIRE(uncompress(plain.data, &size, packed.data, packed.size) == Z_OK);
	REQUIRE(size == plain.size);
	return plain;
}

static void read_page(struct reader *reader, struct span bytes)
{
	uint8_t *page = exact_copy(bytes), *end;
	unsigned long long time;

	REQUIRE(kbuffer_load_subbuffer(reader->kbuffer, page) == 0);
	end = page + kbuffer_start_of_data(reader->kbuffer) +
	      kbuffer_subbuffer_size(reader->kbuffer);
	REQUIRE(end + (kbuffer_missed_events(reader->kbuffer) ? reader->long_size : 0) <=
		page + bytes.size);
	for (uint8_t *event = kbuffer_read_event(reader->kbuffer, &time); event;
	     event = kbuffer_next_event(reader->kbuffer, &time)) {
		int size = kbuffer_event_size(reader->kbuffer);
		uint16_t id;

		REQUIRE(size >= 8 && size <= end - event);
		REQUIRE(time >= reader->time);
		id = load16(event, reader->big_endian);
		REQUIRE(reader->has_format[id]);
		reader->time = time;
		reader->counts[id]++;
		reader->events++;
	}
	free(page);
}

static void read_pages(struct reader *reader, struct span pages)
{
	for (struct cursor cursor = cursor_over(pages, false); cursor.rest.size;)
		read_page(reader, take(&cursor, reader->page_size));
}

static void read_cpu(struct reader *reader, struct cursor *table)
{
	uint64_t offset = number(table, 8), size = number(table, 8);
	struct cursor data;

	if (!size)
		return;
	data = cursor_at(reader, offset);
	reader->time = 0;
	if (!is_compressed(reader)) {
		REQUIRE(offset % reader->page_size == 0);
		read_pages(reader, take(&data, size));
		return;
	}
	for (uint64_t chunks = number(&data, 4); chunks; chunks--) {
		struct buffer pages = take_block(reader, &data);

		read_pages(reader, buffer_span(&pages));
		free(pages.data);
	}
}

static void read_formats(struct reader *reader, struct cursor *cursor)
{
	for (uint64_t count = number(cursor, 4); count; count--) {
		struct span text = take(cursor, number(cursor, 8));
		const char *line = memchr(text.data, '\n', text.size);
		unsigned long id;

		REQUIRE(line && strncmp(line, "\nID: ", 5) == 0);
		id = strtoul(line + 5, NULL, 10);
		REQUIRE(id < EVENT_IDS && !reader->has_format[id]);
		reader->has_format[id] = true;
	}
}

/* Readers drop the rest of a table at the first line that is not a number, a blank and a name. */
static void read_table(struct span text, const char *digits)
{
	while (text.size) {
		const uint8_t *end = memchr(text.data, '\n', text.size);
		size_t width;

		REQUIRE(end && !memchr(text.data, '\0', (size_t)(end - text.data)));
		width = strspn((const char *)text.data, digits);
		REQUIRE(width && text.data[width] == ' ');
		REQUIRE(text.data + width + strspn((const char *)text.data + width, " \t") < end);
		span_advance(&text, (size_t)(end + 1 - text.data));
	}
}

static void read_metadata(struct reader *reader, uint64_t id, struct cursor *cursor)
{
	switch (id) {
	case ID_HEADERS:
		REQUIRE(strcmp(cursor_string(cursor), "header_page") == 0);
		take(cursor, number(cursor, 8));
		REQUIRE(strcmp(cursor_string(cursor), "header_event") == 0);
		take(cursor, number(cursor, 8));
		break;
	case ID_FTRACE_FORMATS:
		read_formats(reader, cursor);
		break;
	case ID_EVENT_FORMATS:
		for (uint64_t systems = number(cursor, 4); systems; systems--) {
			cursor_string(cursor);
			read_formats(reader, cursor);
		}
		break;
	case ID_KALLSYMS:
		read_table(take(cursor, number(cursor, 4)), "0123456789abcdef");
		break;
	case ID_PRINTK:
		take(cursor, number(cursor, 4));
		break;
	default:
		read_table(take(cursor, number(cursor, 8)), "-0123456789");
	}
}

static void read_version_6(struct reader *reader, struct cursor *cursor)
{
	for (uint64_t id = ID_HEADERS; id <= ID_CMDLINES; id++)
		read_metadata(reader, id, cursor);
	reader->cpu_count = number(cursor, 4);
	REQUIRE(strcmp(cursor_string(cursor), "options  ") == 0);
	while (number(cursor, 2) != ID_DONE)
		take(cursor, number(cursor, 4));
	REQUIRE(strcmp(cursor_string(cursor), "flyrecord") == 0);
	for (uint64_t cpu = 0; cpu < reader->cpu_count; cpu++)
		read_cpu(reader, cursor);
}

static struct cursor open_section(const struct reader *reader, uint64_t offset, uint64_t id)
{
	struct cursor cursor = cursor_at(reader, offset);

	REQUIRE(number(&cursor, 2) == id);
	REQUIRE(number(&cursor, 2) == (id != ID_DONE && is_compressed(reader)));
	number(&cursor, 4);
	return cursor_over(take(&cursor, number(&cursor, 8)), reader->big_endian);
}

static void read_metadata_section(struct reader *reader, uint64_t offset, uint64_t id)
{
	struct cursor body = open_section(reader, offset, id);
	struct buffer plain = { 0 };

	if (is_compressed(reader)) {
		plain = take_block(reader, &body);
		body.rest = buffer_span(&plain);
	}
	read_metadata(reader, id, &body);
	REQUIRE(!body.rest.size);
	free(plain.data);
}

static void read_buffer(struct reader *reader, struct cursor *option)
{
	open_section(reader, number(option, 8), ID_BUFFER);
	cursor_string(option);
	cursor_string(option);
	REQUIRE(number(option, 4) == reader->page_size && number(option, 4) == reader->cpu_count);
	for (uint64_t cpu = 0; cpu < reader->cpu_count; cpu++) {
		REQUIRE(number(option, 4) == cpu);
		read_cpu(reader, option);
	}
}

static void read_version_7(struct reader *reader, struct cursor *cursor)
{
	struct cursor options, buffer = { 0 };
	uint64_t id;

	reader->compression = cursor_string(cursor);
	cursor_string(cursor);
	options = open_section(reader, number(cursor, 8), ID_DONE);
	while ((id = number(&options, 2)) != ID_DONE) {
		struct cursor option =
			cursor_over(take(&options, number(&options, 4)), reader->big_endian);

		if (id == ID_BUFFER)
			buffer = option;
		else if (id == ID_CPU_COUNT)
			reader->cpu_count = number(&option, 4);
		else if (id >= ID_HEADERS && id <= ID_CMDLINES)
			read_metadata_section(reader, number(&option, 8), id);
	}
	read_buffer(reader, &buffer);
}

uint64_t oracle_read_tracedat(struct span file, uint64_t counts[EVENT_IDS])
{
	struct reader reader = { .file = file, .compression = "none", .counts = counts };
	struct cursor cursor = cursor_over(file, false);
	const char *version;

	memset(counts, 0, EVENT_IDS * sizeof(*counts));
	REQUIRE(memcmp(take(&cursor, 10).data, "\x17\x08\x44tracing", 10) == 0);
	version = cursor_string(&cursor);
	reader.big_endian = cursor.big_endian = number(&cursor, 1);
	reader.long_size = (size_t)number(&cursor, 1);
	reader.page_size = (size_t)number(&cursor, 4);
	REQUIRE(reader.long_size == 4 || reader.long_size == 8);
	REQUIRE(reader.page_size >= 4096 && !(reader.page_size & (reader.page_size - 1)));
	reader.kbuffer =
		kbuffer_alloc(reader.long_size == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
			      reader.big_endian ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
	REQUIRE(reader.kbuffer);
	if (strcmp(version, "6") == 0)
		read_version_6(&reader, &cursor);
	else
		read_version_7(&reader, &cursor);
	kbuffer_free(reader.kbuffer);
	return reader.events;
}
