// SPDX-License-Identifier: MIT
#include "perf/file/header.h"

#include "base/limits.h"
#include "perf/file/features.h"
#include "perf/file/identify.h"

#define PADDING_STEP KIB(64)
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
	uint64_t end;           /* of the last of its sections */
	bool has_stray_feature; /* which lies before the table of features */
};

static struct section take_section(struct cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);

	return (struct section){ offset, cursor_u64(cursor) };
}

static bool is_in_file(const struct perf_file *file, struct section section)
{
	uint64_t size = file->input.main.size;

	return !section.size || (section.offset <= size && section.size <= size - section.offset);
}

/*
 * Finds where the last section ends. Gaps between sections are no damage: perf leaves the entries
 * of features that it failed to write, and `perf inject` leaves room for the header to grow.
 */
static void account_for(struct header *header, const struct perf_file *file, struct section section)
{
	if (section.offset <= file->input.main.size && is_in_file(file, section))
		header->end = MAX(header->end, section.offset + section.size);
}

static int fail_outside(struct perf_file *file, struct section section, const char *what)
{
	return fail_at(file, ERROR_TRUNCATED, file->input.main.size,
		       "%s should be the %" PRIu64 " bytes from byte %" PRIu64, what, section.size,
		       section.offset);
}

static int note_outside(struct perf_file *file, struct section section, const char *what)
{
	fail_outside(file, section, what);
	return damage_note(file, NULL);
}

/* Replaces the content of `bytes`. */
static int read_section(struct perf_file *file, struct section section, const char *what,
			struct buffer *bytes)
{
	bytes->size = 0;
	if (!is_in_file(file, section))
		return fail_outside(file, section, what);
	return input_read(file->ctx, &file->input, section.offset, section.size, bytes);
}

static int add_part(struct perf_file *file, struct section section)
{
	struct part part = { NO_INDEX, section.offset, section.offset + section.size, UINT64_MAX };

	return array_push(file->ctx, &file->parts, part);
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

/*
 * struct perf_file_header: u64 magic, size, attr_size; the sections attrs, data and event_types,
 * each a u64 offset and size; the bitmap adds_features. A pipe's ends after `size`.
 */
static int parse_header(struct perf_file *file, struct span bytes, struct header *header)
{
	struct cursor cursor;
	uint64_t size;

	/* The size is small, so it shows the byte order. The old magic, PERFFILE, does not. */
	file->big_endian = bytes.size >= PIPE_HEADER_SIZE && !load32(bytes.data + MAGIC_SIZE, true);
	cursor = cursor_over(bytes, file->big_endian);
	cursor_take(&cursor, MAGIC_SIZE);
	size = cursor_u64(&cursor);
	file->is_pipe = size == PIPE_HEADER_SIZE;
	if (!cursor.overrun && size != HEADER_SIZE && size != SHORT_HEADER_SIZE && !file->is_pipe &&
	    (size < HEADER_SIZE || size > KIB(4)))
		return fail_at(file, ERROR_DAMAGED, MAGIC_SIZE,
			       "no perf.data header has %" PRIu64 " bytes", size);
	if (!file->is_pipe) {
		header->attr_entry_size = cursor_u64(&cursor);
		header->attrs = take_section(&cursor);
		header->data = take_section(&cursor);
		account_for(header, file, take_section(&cursor)); /* event_types */
	}
	if (size >= HEADER_SIZE) {
		struct span bitmap = cursor_take(&cursor, FEATURE_COUNT / 8);

		if (bitmap.size)
			read_feature_bits(header, bitmap, file->big_endian);
	}
	if (cursor.overrun)
		return fail_at(file, ERROR_TRUNCATED, bytes.size,
			       "the file ends inside its header, before any event; record again");
	return 0;
}

/* struct perf_file_attr: struct perf_event_attr attr; the section of its u64 ids. */
static int read_attr(struct perf_file *file, struct header *header, struct section entry,
		     struct buffer *bytes)
{
	struct cursor cursor;
	struct section ids;

	if (read_section(file, entry, "an event's description", bytes) < 0)
		return -1;
	cursor = cursor_over(buffer_span(bytes), file->big_endian);
	if (attrs_add(file->ctx, &file->attrs, cursor_take(&cursor, entry.size - SECTION_SIZE),
		      file->big_endian) < 0)
		return -1;
	ids = take_section(&cursor);
	account_for(header, file, entry);
	account_for(header, file, ids);
	if (read_section(file, ids, "an event's ids", bytes) < 0)
		return -1;
	if (attrs_add_ids(file->ctx, &file->attrs, buffer_span(bytes), file->big_endian) < 0)
		return damage_locate(file, NULL, ids.offset);
	return 0;
}

static int read_attrs(struct perf_file *file, struct header *header, struct buffer *bytes)
{
	struct section entry = { header->attrs.offset, header->attr_entry_size };

	if (entry.size < ATTR_LEAST_SIZE + SECTION_SIZE || entry.size > LARGEST_ATTR_ENTRY ||
	    !header->attrs.size || header->attrs.size % entry.size)
		return fail_at(file, ERROR_DAMAGED, PIPE_HEADER_SIZE,
			       "%" PRIu64 " bytes are no table of events of %" PRIu64 " bytes each",
			       header->attrs.size, entry.size);
	if (!is_in_file(file, header->attrs))
		return fail_outside(file, header->attrs, "the table of events");
	if (header->attrs.size / entry.size > LIMIT_ATTRS)
		return fail_limit(file->ctx, "recorded events (attrs)", LIMIT_ATTRS);
	for (uint64_t left = header->attrs.size; left; left -= entry.size) {
		if (read_attr(file, header, entry, bytes) < 0)
			return -1;
		entry.offset += entry.size;
	}
	return 0;
}

static int read_feature(struct perf_file *file, enum feature feature, struct section section,
			struct buffer *bytes)
{
	uint64_t file_size = file->input.main.size;

	if (!is_in_file(file, section)) {
		if (note_outside(file, section, "a header feature") < 0)
			return -1;
		/* The formats come first in the tracing data, and may be whole. */
		if (feature != FEATURE_TRACING_DATA || section.offset > file_size)
			return 0;
		section.size = file_size - section.offset;
	}
	if (feature == SIMPLEPERF_FEATURE_INITIAL_MAPS && file->is_simpleperf)
		return section.size ? add_part(file, section) : 0;
	if (!features_need_content(feature))
		section.size = 0;
	if (read_section(file, section, "a header feature", bytes) < 0)
		return -1;
	if (features_read(file, feature, buffer_span(bytes), section.offset) == 0)
		return 0;
	damage_locate(file, NULL, section.offset);
	return damage_note(file, NULL);
}

/* An unfinished header has a data size of 0, and records where its feature table should be. */
static bool starts_feature_table(const struct perf_file *file, const struct header *header,
				 struct span feature_table)
{
	struct cursor cursor = cursor_over(feature_table, file->big_endian);
	struct section first = take_section(&cursor);

	if (!header->feature_count)
		return header->data.offset == file->input.main.size;
	return !cursor.overrun && first.offset >= header->data.offset + feature_table.size &&
	       first.offset <= file->input.main.size && is_in_file(file, first);
}

/* Tapes and `dd conv=sync` pad a file with zeros, which hide nothing. */
static int skip_padding(struct perf_file *file, uint64_t *offset, struct buffer *bytes)
{
	uint64_t size = file->input.main.size;

	while (*offset < size) {
		bytes->size = 0;
		if (checkpoint(file->ctx, 0) < 0 ||
		    input_read(file->ctx, &file->input, *offset, MIN(size - *offset, PADDING_STEP),
			       bytes) < 0)
			return -1;
		for (size_t i = 0; i < bytes->size; i++, ++*offset)
			if (bytes->data[i])
				return 0;
	}
	return 0;
}

/*
 * A file that was written over a longer one, or passed through an editor, has bytes after its last
 * section. Like perf we leave them, unless they are another recording. If this one was cut short,
 * that may start anywhere from the last record before the feature table on.
 */
static int check_tail(struct perf_file *file, const struct header *header, struct buffer *bytes)
{
	const struct spilled *main_file = &file->input.main;
	uint64_t feature_table = header->data.offset + header->data.size, offset = header->end;
	bool may_be_cut = is_damaged(file) || header->has_stray_feature;

	if (skip_padding(file, &offset, bytes) < 0)
		return -1;
	if (offset >= main_file->size && !may_be_cut)
		return 0;
	if ((may_be_cut && refuse_second_recording_near(file, main_file->fd, feature_table) < 0) ||
	    refuse_second_recording(file, main_file->fd, feature_table, main_file->size) < 0)
		return damage_note(file, NULL);
	if (offset >= main_file->size || is_damaged(file))
		return 0;
	if (probe_range(main_file->fd, main_file->base + offset, main_file->size - offset) ==
	    CONTENT_RECORDING) {
		fail_second_recording(file, offset);
		return damage_note(file, NULL);
	}
	file->trailing_bytes = main_file->size - header->end;
	return 0;
}

static int read_features(struct perf_file *file, struct header *header, struct buffer *bytes)
{
	uint64_t start = header->data.offset + header->data.size;
	struct section whole = { start, header->feature_count * SECTION_SIZE };
	uint64_t size = MIN(whole.size, file->input.main.size - start);
	struct buffer feature_table = { 0 };
	int status = input_read(file->ctx, &file->input, start, size, &feature_table);
	struct cursor cursor = cursor_over(buffer_span(&feature_table), file->big_endian);

	file->is_killed = !header->data.size && !starts_feature_table(file, header, cursor.rest);
	for (size_t bit = 0; status == 0 && !file->is_killed && bit < FEATURE_COUNT; bit++) {
		struct section section;

		if (!header->features[bit])
			continue;
		section = take_section(&cursor);
		account_for(header, file, section);
		header->has_stray_feature |= section.offset < start;
		if (cursor.overrun)
			status = note_outside(file, whole, "the table of features");
		else
			status = read_feature(file, (enum feature)bit, section, bytes);
	}
	buffer_free(&feature_table);
	account_for(header, file, whole);
	/* Bytes of another recording, read as a feature, may seem to pass a limit. */
	if (status < 0 && file->ctx->error.code == ERROR_LIMIT &&
	    refuse_second_recording(file, file->input.main.fd, header->data.offset, UINT64_MAX) < 0)
		return damage_note(file, NULL);
	if (status < 0 || file->is_killed)
		return status;
	return check_tail(file, header, bytes);
}

static bool starts_with_schedstat(struct perf_file *file, struct section data, struct buffer *bytes)
{
	data.size = RECORD_HEADER_SIZE;
	return read_section(file, data, "a record", bytes) == 0 &&
	       load32(bytes->data, file->big_endian) == RECORD_SCHEDSTAT_CPU;
}

static int read_all(struct perf_file *file, struct buffer *bytes)
{
	uint64_t file_size = file->input.main.size;
	struct header header = { 0 };
	int status;

	if (input_read(file->ctx, &file->input, 0, MIN(file_size, HEADER_SIZE), bytes) < 0 ||
	    parse_header(file, buffer_span(bytes), &header) < 0)
		return -1;
	if (file->is_pipe)
		return add_part(file,
				(struct section){ PIPE_HEADER_SIZE, file_size - PIPE_HEADER_SIZE });
	/* `perf sched stats record` opens no event, so it is known only by its records. */
	file->is_stat = !header.attrs.size && starts_with_schedstat(file, header.data, bytes);
	if (file->is_stat)
		return 0;
	if (read_attrs(file, &header, bytes) < 0)
		return -1;
	if (header.data.offset > file_size || header.data.offset < SHORT_HEADER_SIZE)
		return fail_at(file,
			       header.data.offset > file_size ? ERROR_TRUNCATED : ERROR_DAMAGED,
			       MIN(file_size, header.data.offset),
			       "the records should start at byte %" PRIu64, header.data.offset);
	file->is_stat = header.features[FEATURE_STAT];
	file->has_data_files = header.features[FEATURE_DIR_FORMAT];
	file->is_simpleperf = header.features[SIMPLEPERF_FEATURE_META_INFO];
	if (is_in_file(file, header.data))
		status = read_features(file, &header, bytes);
	else
		status = note_outside(file, header.data, "the records");
	if (file->is_killed || !is_in_file(file, header.data))
		header.data.size = file_size - header.data.offset;
	return status < 0 ? -1 : add_part(file, header.data);
}

int header_read(struct perf_file *file)
{
	struct buffer bytes = { 0 };
	int status = read_all(file, &bytes);

	buffer_free(&bytes);
	return status;
}
