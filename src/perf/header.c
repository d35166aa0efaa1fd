// SPDX-License-Identifier: MIT
#include "perf/header.h"

#include "perf/damage.h"
#include "perf/features.h"

#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define SHORT_HEADER_SIZE 72
#define HEADER_SIZE 104
#define SECTION_SIZE 16
#define LARGEST_ATTR_ENTRY KIB(4)

struct section {
	uint64_t offset;
	uint64_t size;
};

struct header {
	uint64_t attr_entry_size;
	struct section attrs;
	struct section data;
	bool features[FEATURE_COUNT];
	size_t feature_count;
};

static struct section take_section(struct cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);

	return (struct section){ offset, cursor_u64(cursor) };
}

static bool is_in_file(const struct recording *rec, struct section section)
{
	uint64_t size = rec->input.file.size;

	return !section.size || (section.offset <= size && section.size <= size - section.offset);
}

static int fail_outside(struct recording *rec, struct section section, const char *what)
{
	return fail_at(rec, ERROR_TRUNCATED, rec->input.file.size,
		       "%s should be the %" PRIu64 " bytes from byte %" PRIu64, what, section.size,
		       section.offset);
}

static int note_outside(struct recording *rec, struct section section, const char *what)
{
	fail_outside(rec, section, what);
	return damage_note(rec, NULL);
}

/* Replaces the content of `bytes`. */
static int read_section(struct recording *rec, struct section section, const char *what,
			struct buffer *bytes)
{
	bytes->size = 0;
	if (!is_in_file(rec, section))
		return fail_outside(rec, section, what);
	return input_read(rec->ctx, &rec->input, section.offset, section.size, bytes);
}

static int add_part(struct recording *rec, struct section section)
{
	struct part part = { NO_INDEX, section.offset, section.offset + section.size, UINT64_MAX };

	return array_push(rec->ctx, &rec->parts, part);
}

static void read_bitmap(struct header *header, struct span bitmap, bool big_endian,
			size_t word_size)
{
	header->feature_count = 0;
	for (size_t bit = 0; bit < FEATURE_COUNT; bit++) {
		const uint8_t *word = bitmap.data + bit / (8 * word_size) * word_size;

		header->features[bit] =
			load_number(word, word_size, big_endian) >> bit % (8 * word_size) & 1;
		header->feature_count += header->features[bit];
	}
}

/* The bitmap is of the writer's longs. Read in the wrong width, its lowest 32 bits are clear. */
static void read_feature_bits(struct header *header, struct span bitmap, bool big_endian)
{
	read_bitmap(header, bitmap, big_endian, 8);
	if (big_endian && !header->features[FEATURE_HOSTNAME] &&
	    (header->features[FEATURE_HOSTNAME + 32] || !load32(bitmap.data + 4, true)))
		read_bitmap(header, bitmap, true, 4);
}

static int parse_header(struct recording *rec, struct span bytes, struct header *header)
{
	struct cursor cursor;
	uint64_t size;

	/* The size settles the byte order for the old magic too, which did not show it. */
	rec->big_endian = bytes.size >= PIPE_HEADER_SIZE && !load32(bytes.data + MAGIC_SIZE, true);
	cursor = cursor_over(bytes, rec->big_endian);
	cursor_take(&cursor, MAGIC_SIZE);
	size = cursor_u64(&cursor);
	rec->is_pipe = size == PIPE_HEADER_SIZE;
	if (!cursor.overrun && size != HEADER_SIZE && size != SHORT_HEADER_SIZE && !rec->is_pipe &&
	    (size < HEADER_SIZE || size > KIB(4)))
		return fail_at(rec, ERROR_DAMAGED, MAGIC_SIZE,
			       "no perf.data header has %" PRIu64 " bytes", size);
	if (!rec->is_pipe) {
		header->attr_entry_size = cursor_u64(&cursor);
		header->attrs = take_section(&cursor);
		header->data = take_section(&cursor);
		take_section(&cursor);
	}
	if (size >= HEADER_SIZE) {
		struct span bitmap = cursor_take(&cursor, FEATURE_COUNT / 8);

		if (bitmap.size)
			read_feature_bits(header, bitmap, rec->big_endian);
	}
	if (cursor.overrun)
		return fail_at(rec, ERROR_TRUNCATED, bytes.size,
			       "the file ends inside its header, before any event; record again");
	return 0;
}

static int read_attr(struct recording *rec, struct section entry, struct buffer *bytes)
{
	struct cursor cursor;
	struct section ids;

	if (read_section(rec, entry, "an event's description", bytes) < 0)
		return -1;
	cursor = cursor_over(buffer_span(bytes), rec->big_endian);
	if (attrs_add(rec->ctx, &rec->attrs, cursor_take(&cursor, entry.size - SECTION_SIZE),
		      rec->big_endian) < 0)
		return -1;
	ids = take_section(&cursor);
	if (read_section(rec, ids, "an event's ids", bytes) < 0)
		return -1;
	if (attrs_add_ids(rec->ctx, &rec->attrs, buffer_span(bytes), rec->big_endian) < 0)
		return damage_locate(rec, NULL, ids.offset);
	return 0;
}

static int read_attrs(struct recording *rec, const struct header *header, struct buffer *bytes)
{
	struct section entry = { header->attrs.offset, header->attr_entry_size };

	if (entry.size < ATTR_LEAST_SIZE + SECTION_SIZE || entry.size > LARGEST_ATTR_ENTRY ||
	    !header->attrs.size || header->attrs.size % entry.size)
		return fail_at(rec, ERROR_DAMAGED, PIPE_HEADER_SIZE,
			       "%" PRIu64 " bytes are no table of events of %" PRIu64 " bytes each",
			       header->attrs.size, entry.size);
	if (!is_in_file(rec, header->attrs))
		return fail_outside(rec, header->attrs, "the table of events");
	if (header->attrs.size / entry.size > LIMIT_ATTRS)
		return fail_limit(rec->ctx, "recorded events (attrs)", LIMIT_ATTRS);
	for (uint64_t left = header->attrs.size; left; left -= entry.size) {
		if (read_attr(rec, entry, bytes) < 0)
			return -1;
		entry.offset += entry.size;
	}
	return 0;
}

static int read_feature(struct recording *rec, enum feature feature, struct section section,
			struct buffer *bytes)
{
	uint64_t file_size = rec->input.file.size;

	if (!is_in_file(rec, section)) {
		if (note_outside(rec, section, "a header feature") < 0)
			return -1;
		/* The formats come first in the tracing data, and may be whole. */
		if (feature != FEATURE_TRACING_DATA || section.offset > file_size)
			return 0;
		section.size = file_size - section.offset;
	}
	if (feature == SIMPLEPERF_FEATURE_INITIAL_MAPS && rec->is_simpleperf)
		return section.size ? add_part(rec, section) : 0;
	if (!features_need_content(feature))
		section.size = 0;
	if (read_section(rec, section, "a header feature", bytes) < 0)
		return -1;
	if (features_read(rec, feature, buffer_span(bytes), section.offset) == 0)
		return 0;
	damage_locate(rec, NULL, section.offset);
	return damage_note(rec, NULL);
}

/* An unfinished header has a data size of 0, and records where its feature table should be. */
static bool starts_feature_table(const struct recording *rec, const struct header *header,
				 struct span table)
{
	struct cursor cursor = cursor_over(table, rec->big_endian);
	struct section first = take_section(&cursor);

	if (!header->feature_count)
		return header->data.offset == rec->input.file.size;
	return !cursor.overrun && first.offset >= header->data.offset + table.size &&
	       first.offset <= rec->input.file.size && is_in_file(rec, first);
}

static int read_features(struct recording *rec, const struct header *header, struct buffer *bytes)
{
	uint64_t start = header->data.offset + header->data.size;
	struct section whole = { start, header->feature_count * SECTION_SIZE };
	uint64_t size = MIN(whole.size, rec->input.file.size - start);
	struct buffer table = { 0 };
	int status = input_read(rec->ctx, &rec->input, start, size, &table);
	struct cursor cursor = cursor_over(buffer_span(&table), rec->big_endian);

	rec->is_killed = !header->data.size && !starts_feature_table(rec, header, cursor.rest);
	for (size_t bit = 0; status == 0 && !rec->is_killed && bit < FEATURE_COUNT; bit++) {
		struct section section;

		if (!header->features[bit])
			continue;
		section = take_section(&cursor);
		if (cursor.overrun)
			status = note_outside(rec, whole, "the table of features");
		else
			status = read_feature(rec, (enum feature)bit, section, bytes);
	}
	buffer_free(&table);
	return status;
}

static int read_all(struct recording *rec, struct buffer *bytes)
{
	uint64_t file_size = rec->input.file.size;
	struct header header = { 0 };
	int status;

	if (input_read(rec->ctx, &rec->input, 0, MIN(file_size, HEADER_SIZE), bytes) < 0 ||
	    parse_header(rec, buffer_span(bytes), &header) < 0)
		return -1;
	if (rec->is_pipe)
		return add_part(rec,
				(struct section){ PIPE_HEADER_SIZE, file_size - PIPE_HEADER_SIZE });
	if (read_attrs(rec, &header, bytes) < 0)
		return -1;
	if (header.data.offset > file_size || header.data.offset < SHORT_HEADER_SIZE)
		return fail_at(rec,
			       header.data.offset > file_size ? ERROR_TRUNCATED : ERROR_DAMAGED,
			       MIN(file_size, header.data.offset),
			       "the records should start at byte %" PRIu64, header.data.offset);
	rec->is_stat = header.features[FEATURE_STAT];
	rec->has_data_files = header.features[FEATURE_DIR_FORMAT];
	rec->is_simpleperf = header.features[SIMPLEPERF_FEATURE_META_INFO];
	if (is_in_file(rec, header.data))
		status = read_features(rec, &header, bytes);
	else
		status = note_outside(rec, header.data, "the records");
	if (rec->is_killed || !is_in_file(rec, header.data))
		header.data.size = file_size - header.data.offset;
	return status < 0 ? -1 : add_part(rec, header.data);
}

int header_read(struct recording *rec)
{
	struct buffer bytes = { 0 };
	int status = read_all(rec, &bytes);

	buffer_free(&bytes);
	rec->trace->big_endian = rec->big_endian;
	return status;
}
