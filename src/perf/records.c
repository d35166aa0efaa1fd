// SPDX-License-Identifier: MIT
#include "perf/records.h"

/* The window is made to hold any record whose size has 16 bits, if the file has it. */
#define LARGEST_RECORD KIB(64)
#define LARGEST_BARE_TRACING_RECORD 16

_Static_assert(LARGEST_RECORD <= READAHEAD_MOST, "a compressed record is read from the window");

struct header {
	uint32_t type;
	uint16_t misc;
	size_t size;
};

uint64_t records_total_bytes(const struct recording *rec)
{
	uint64_t total = 0;

	for (size_t i = 0; i < rec->parts.count; i++)
		total += rec->parts.items[i].end - rec->parts.items[i].start;
	return total;
}

int records_open(struct records *records, struct recording *rec, struct part *part)
{
	int fd = rec->input.file.fd;

	*records = (struct records){
		.window = &records->file.window,
		.limit = part->whole_records,
		.rec = rec,
		.part = part,
		.data_fd = -1,
	};
	if (part->data_file != NO_INDEX) {
		uint64_t size;

		fd = input_open_data_file(rec->ctx, &rec->input, part->data_file, &size);
		records->data_fd = fd;
	}
	return fd < 0 ? -1 : readahead_open(rec->ctx, &records->file, fd, part->start, part->end);
}

static struct header read_header(const struct records *records)
{
	const uint8_t *at = records->window->data;
	bool big_endian = records->rec->big_endian;
	struct header header = { load32(at, big_endian), load16(at + 4, big_endian),
				 load16(at + 6, big_endian) };

	if (is_simpleperf_record(header.type))
		header.size |= (size_t)header.misc << 16;
	return header;
}

static int check_header(struct context *ctx, struct header header)
{
	if (header.type == 0 || header.type > RECORD_HIGHEST || header.size < RECORD_HEADER_SIZE)
		return fail(ctx, ERROR_DAMAGED, "no record has type %" PRIu32 " and size %zu",
			    header.type, header.size);
	if (header.size > LIMIT_SECTION_BYTES)
		return fail_limit(ctx, "bytes in one record", LIMIT_SECTION_BYTES);
	return 0;
}

static int take_from_window(struct records *records, struct header header, struct record *record)
{
	*record =
		(struct record){ header.type, header.misc, { records->window->data, header.size } };
	span_advance(records->window, header.size);
	return 1;
}

static bool is_compressed(uint32_t type)
{
	return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
}

/* Whether more bytes follow the record than its size says. simpleperf's 66 holds them itself. */
static bool has_appendix(struct header header)
{
	return header.type == RECORD_AUXTRACE ||
	       (header.type == RECORD_TRACING_DATA && header.size <= LARGEST_BARE_TRACING_RECORD);
}

/* 0 once the current payload is used up. */
static int next_unpacked(struct records *records, struct record *record)
{
	struct context *ctx = records->rec->ctx;
	struct header header;

	if (packed_fill(ctx, &records->packed, RECORD_HEADER_SIZE) < 0)
		return -1;
	if (records->window->size < RECORD_HEADER_SIZE)
		return 0;
	header = read_header(records);
	if (check_header(ctx, header) < 0)
		return -1;
	if (is_compressed(header.type) || has_appendix(header))
		return fail(ctx, ERROR_DAMAGED, "compressed data holds a record of type %" PRIu32,
			    header.type);
	if (packed_fill(ctx, &records->packed, header.size) < 0)
		return -1;
	return records->window->size < header.size ? 0 : take_from_window(records, header, record);
}

static int fail_cut(const struct records *records)
{
	const struct recording *rec = records->rec;

	if (records->data_fd < 0 && records->part->end < rec->input.file.size)
		return fail(rec->ctx, ERROR_DAMAGED, "a record runs past the end of the data");
	return fail(rec->ctx, ERROR_TRUNCATED, "the file ends inside a record");
}

/* perf's closing lines, which `2>&1` puts at the end of a saved pipe. */
static bool is_trailing_text(const struct records *records)
{
	const struct span *rest = &records->file.window;
	uint64_t left = readahead_left(&records->file);

	/* Less than a type field could be the start of a record. */
	if (!records->rec->is_pipe || left != rest->size || left < 4)
		return false;
	for (size_t i = 0; i < rest->size; i++)
		if (rest->data[i] < ' ' && (!rest->data[i] || !strchr("\t\n\r\033", rest->data[i])))
			return false;
	return true;
}

/* Takes `size` bytes that need not fit the window, and keeps them only if they are `wanted`. */
static int take_large(struct records *records, uint64_t size, bool wanted)
{
	struct readahead *file = &records->file;

	if (size > readahead_left(file))
		return fail_cut(records);
	if (!wanted)
		return readahead_skip(file, size);
	if (size > LIMIT_SECTION_BYTES)
		return fail_limit(file->ctx, "bytes in one record", LIMIT_SECTION_BYTES);
	while (size) {
		size_t piece;

		if (readahead_fill(file, 1) < 0)
			return -1;
		piece = (size_t)MIN(size, file->window.size);
		buffer_put(&records->large, file->window.data, piece);
		span_advance(&file->window, piece);
		size -= piece;
	}
	return buffer_check(file->ctx, &records->large);
}

/* Tracing data comes out as simpleperf would have it: a header, a 32-bit size and the data. */
static int take_with_appendix(struct records *records, struct header header, struct record *record)
{
	bool is_tracing_data = header.type == RECORD_TRACING_DATA;
	struct cursor body;
	uint64_t size;

	if (take_large(records, header.size, true) < 0)
		return -1;
	record->bytes = buffer_span(&records->large);
	body = record_body(record, records->rec->big_endian);
	size = cursor_number(&body, is_tracing_data ? 4 : 8);
	if (body.overrun)
		return fail(records->rec->ctx, ERROR_DAMAGED,
			    "a record is shorter than its fields");
	records->large.size -= body.rest.size;
	return take_large(records, size, is_tracing_data);
}

/* Whole blocks at the start of a cut payload still hold events. */
static int enter_compressed(struct records *records)
{
	struct span *window = &records->file.window;
	int status = packed_take_record(records->rec->ctx, &records->packed, window,
					records->rec->big_endian);

	if (status < 0)
		return -1;
	records->payload_cut = status == 0;
	records->window = &records->packed.window;
	return 1;
}

/* After a compressed record, `record` is not set and the window is the unpacked one. */
static int next_in_file(struct records *records, struct record *record)
{
	struct readahead *file = &records->file;
	struct header header;

	records->offset = readahead_offset(file);
	if (readahead_fill(file, LARGEST_RECORD) < 0)
		return -1;
	if (!file->window.size || is_trailing_text(records))
		return 0;
	if (file->window.size < RECORD_HEADER_SIZE)
		return fail_cut(records);
	header = read_header(records);
	if (is_compressed(header.type))
		return enter_compressed(records);
	if (check_header(file->ctx, header) < 0)
		return -1;
	if (header.size <= file->window.size && !has_appendix(header))
		return take_from_window(records, header, record);
	records->large.size = 0;
	if ((has_appendix(header) ? take_with_appendix(records, header, record)
				  : take_large(records, header.size, true)) < 0)
		return -1;
	*record = (struct record){ header.type, header.misc, buffer_span(&records->large) };
	return 1;
}

static int check_end_of_packed(struct records *records)
{
	if (packed_is_whole(&records->packed))
		return 0;
	/* perf never flushes its compressor at exit, so what missed the last record is gone. */
	if (records->packed.last_was_full && !records->rec->is_killed &&
	    (!records->rec->is_pipe || records->last_slow_record > records->taken_packed)) {
		records->rec->is_unfinished = true;
		return 0;
	}
	return fail(records->rec->ctx, ERROR_TRUNCATED, "the compressed data ends inside a record");
}

int records_next_slowly(struct records *records, struct record *record)
{
	int status = 0;

	*record = (struct record){ 0 };
	while (!status && records->taken < records->limit) {
		if (records->window == &records->packed.window) {
			status = next_unpacked(records, record);
			if (status)
				break;
			if (records->payload_cut)
				return fail_cut(records);
			records->taken_packed = records->taken;
			records->window = &records->file.window;
		}
		status = next_in_file(records, record);
		if (status == 0)
			return check_end_of_packed(records);
		if (status > 0 && records->window == &records->packed.window)
			status = 0;
	}
	if (status > 0)
		records->last_slow_record = ++records->taken;
	return status;
}

int records_stop(struct records *records, const struct record *record)
{
	struct recording *rec = records->rec;
	uint64_t offset = records->offset;

	if (record && records->window == &records->file.window &&
	    records->last_slow_record != records->taken)
		offset = readahead_offset(&records->file) - record->bytes.size;
	damage_locate(rec, records->part, offset);
	if (damage_note(rec, records->part) < 0)
		return -1;
	records->part->whole_records = records->taken - (record != NULL);
	return 0;
}

void records_close(struct records *records)
{
	readahead_close(&records->file);
	packed_free(&records->packed);
	buffer_free(&records->large);
	close_quietly(&records->data_fd);
}
