// SPDX-License-Identifier: MIT
#include "perf/file/walk.h"

/* The window is made to hold any record whose size has 16 bits, if the file has it. */
#define LARGEST_RECORD KIB(64)
#define LARGEST_BARE_TRACING_RECORD 16

_Static_assert(LARGEST_RECORD <= READAHEAD_MOST, "a compressed record is read from the window");

struct header {
	uint32_t type;
	uint16_t misc;
	size_t size;
};

#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
#define STEP_BYTES KIB(256)
/* COMPRESSED2 has a 64-bit length after its header. */
#define LONG_HEADER_SIZE 16U
/* perf fills a record to 65535 bytes before it begins the next. */
#define FULL_PAYLOAD (65535U - LONG_HEADER_SIZE)

struct framing {
	size_t header_size;
	size_t payload_size;
	size_t size;
};

/*
 * When the data from one read of a buffer needs several COMPRESSED2 records, perf from 6.16 until
 * its fix gives the first the length of them all, and a size that has overflowed. The others have
 * a good size and a junk length.
 */
static struct framing frame_long_record(struct compressed *compressed, size_t size, uint64_t length)
{
	struct framing frame = { .header_size = LONG_HEADER_SIZE, .size = size };

	if (compressed->misframed_left) {
		frame.payload_size = size - LONG_HEADER_SIZE;
		frame.size = size <= compressed->misframed_left ? size : 0;
		compressed->misframed_left -= frame.size;
	} else if (size >= LONG_HEADER_SIZE && length <= size - LONG_HEADER_SIZE) {
		frame.payload_size = (size_t)length;
	} else if (length > 65528 - LONG_HEADER_SIZE) {
		frame.payload_size = (size_t)MIN(length, FULL_PAYLOAD);
		frame.size = LONG_HEADER_SIZE + frame.payload_size;
		compressed->misframed_left = length - frame.payload_size;
	} else {
		frame.size = 0;
	}
	return frame;
}

/*
 * COMPRESSED: char data[]. COMPRESSED2: u64 data_size; char data[], padded to 8.
 *
 * Takes the record at the start of `file`. Returns 1, 0 if the file ends inside it, or -1. Its
 * bytes must stay until compressed_fill() falls short.
 */
static int compressed_take_record(struct context *ctx, struct compressed *compressed,
				  struct span *file, bool big_endian)
{
	struct cursor cursor = cursor_over(*file, big_endian);
	uint32_t type = cursor_u32(&cursor);
	size_t size = record_size(file->data, big_endian);
	struct framing frame = { RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE, size };

	cursor_u32(&cursor); /* misc and size */
	compressed->payload = (struct span){ file->data, 0 };
	if (type == RECORD_COMPRESSED2) {
		uint64_t length = cursor_u64(&cursor);

		if (cursor.overrun)
			return 0;
		frame = frame_long_record(compressed, size, length);
	}
	if (frame.size < frame.header_size)
		return fail(ctx, ERROR_DAMAGED, "a compressed record's size makes no sense");
	compressed->payload = cursor_take(&cursor, MIN(frame.payload_size, cursor.rest.size));
	compressed->last_was_full = frame.payload_size >= FULL_PAYLOAD - 8;
	if (frame.size > file->size)
		return 0;
	span_advance(file, frame.size);
	return 1;
}

static int unpack_more(struct context *ctx, struct compressed *compressed)
{
	struct buffer *plain = &compressed->plain;

	if (compressed->window.size)
		memmove(plain->data, compressed->window.data, compressed->window.size);
	plain->size = compressed->window.size;
	if (!buffer_reserve(plain, STEP_BYTES))
		return fail_no_memory(ctx);
	if (unpacker_step(compressed->unpacker, &compressed->payload, plain->data, &plain->size,
			  plain->size + STEP_BYTES) < 0) {
		compressed->error = ctx->error;
		error_clear(ctx);
	}
	compressed->window = buffer_span(plain);
	return checkpoint(ctx, 0);
}

/* Makes the window hold `size` bytes, or else all that the payloads so far give. */
static int compressed_fill(struct context *ctx, struct compressed *compressed, size_t size)
{
	while (compressed->unpacker && compressed->window.size < size) {
		size_t before = compressed->window.size;

		if (compressed->error.code != ERROR_NONE) {
			ctx->error = compressed->error;
			return -1;
		}
		if (unpack_more(ctx, compressed) < 0)
			return -1;
		if (compressed->window.size == before && compressed->error.code == ERROR_NONE)
			break;
	}
	return 0;
}

static bool compressed_is_whole(const struct compressed *compressed)
{
	return !compressed->unpacker || (!compressed->window.size && !compressed->misframed_left &&
					 unpacker_is_between_blocks(compressed->unpacker));
}

static void compressed_free(struct compressed *compressed)
{
	unpacker_free(compressed->unpacker);
	buffer_free(&compressed->plain);
}

uint64_t records_total_bytes(const struct perf_file *file)
{
	uint64_t total = 0;

	for (size_t i = 0; i < file->parts.count; i++)
		total += file->parts.items[i].end - file->parts.items[i].start;
	return total;
}

static void take_over_stream(struct compressed *compressed, struct stream *stream)
{
	compressed->unpacker = stream->unpacker;
	compressed->plain = stream->straddler;
	compressed->window = buffer_span(&compressed->plain);
	stream->unpacker = NULL;
	stream->straddler = (struct buffer){ 0 };
	stream->was_missed = false;
}

static int hand_on_stream(struct context *ctx, struct compressed *compressed, struct stream *stream)
{
	stream->unpacker = compressed->unpacker;
	compressed->unpacker = NULL;
	buffer_put(&stream->straddler, compressed->window.data, compressed->window.size);
	return buffer_check(ctx, &stream->straddler);
}

int records_open(struct records *records, struct perf_file *file, struct part *part)
{
	int fd = file->input.main.fd;

	*records = (struct records){
		.window = &records->ahead.window,
		.limit = part->whole_records,
		.file = file,
		.part = part,
		.own_fd = -1,
	};
	take_over_stream(&records->compressed, &file->stream);
	if (part->data_file != NO_INDEX) {
		uint64_t size;

		fd = input_open_data_file(file->ctx, &file->input, part->data_file, &size);
		records->own_fd = fd;
	} else if (fd < 0) {
		fd = records->own_fd = input_reopen(file->ctx, &file->input);
	}
	return fd < 0 ? -1
		      : readahead_open(file->ctx, &records->ahead, fd,
				       part->data_file == NO_INDEX ? file->input.main.base : 0,
				       part->start, part->end);
}

static struct header read_header(const struct records *records)
{
	const uint8_t *at = records->window->data;
	bool big_endian = records->file->big_endian;
	struct header header = { load32(at, big_endian), record_misc(at, big_endian),
				 record_size(at, big_endian) };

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

/* Whether more bytes follow the record than its size says. simpleperf's tracing data has none. */
static bool has_appendix(struct header header)
{
	return header.type == RECORD_AUXTRACE ||
	       (header.type == RECORD_TRACING_DATA && header.size <= LARGEST_BARE_TRACING_RECORD);
}

/* 0 once the current payload is used up. */
static int next_unpacked(struct records *records, struct record *record)
{
	struct context *ctx = records->file->ctx;
	struct header header;

	if (compressed_fill(ctx, &records->compressed, RECORD_HEADER_SIZE) < 0)
		return -1;
	if (records->window->size < RECORD_HEADER_SIZE)
		return 0;
	header = read_header(records);
	if (check_header(ctx, header) < 0)
		return -1;
	if (is_compressed(header.type) || has_appendix(header))
		return fail(ctx, ERROR_DAMAGED, "compressed data holds a record of type %" PRIu32,
			    header.type);
	if (compressed_fill(ctx, &records->compressed, header.size) < 0)
		return -1;
	return records->window->size < header.size ? 0 : take_from_window(records, header, record);
}

static int fail_cut(const struct records *records)
{
	const struct perf_file *file = records->file;

	if (records->part->data_file == NO_INDEX && records->part->end < file->input.main.size)
		return fail(file->ctx, ERROR_DAMAGED, "a record runs past the end of the data");
	return fail(file->ctx, ERROR_TRUNCATED, "the file ends inside a record");
}

/* A saved pipe may end in text, such as perf's closing lines, which `2>&1` puts there. */
static bool take_trailing_text(const struct records *records)
{
	const struct span *rest = &records->ahead.window;
	uint64_t left = readahead_left(&records->ahead);

	/* Less than a type field could be the start of a record. */
	if (!records->file->is_pipe || left != rest->size || left < 4)
		return false;
	for (size_t i = 0; i < rest->size; i++)
		if (rest->data[i] < ' ' && (!rest->data[i] || !strchr("\t\n\r\033", rest->data[i])))
			return false;
	if (!memmem(rest->data, rest->size, "[ perf ", strlen("[ perf ")))
		records->file->trailing_bytes = left;
	return true;
}

/* Takes `size` bytes that need not fit the window, and keeps them only if they are `wanted`. */
static int take_large(struct records *records, uint64_t size, bool wanted)
{
	struct readahead *ahead = &records->ahead;

	if (size > readahead_left(ahead))
		return fail_cut(records);
	if (!wanted)
		return readahead_skip(ahead, size);
	if (size > LIMIT_SECTION_BYTES)
		return fail_limit(ahead->ctx, "bytes in one record", LIMIT_SECTION_BYTES);
	while (size) {
		size_t piece;

		if (readahead_fill(ahead, 1) < 0)
			return -1;
		piece = (size_t)MIN(size, ahead->window.size);
		buffer_put(&records->large, ahead->window.data, piece);
		span_advance(&ahead->window, piece);
		size -= piece;
	}
	return buffer_check(ahead->ctx, &records->large);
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
	body = record_body(record, records->file->big_endian);
	size = cursor_number(&body, is_tracing_data ? 4 : 8);
	if (body.overrun)
		return fail(records->file->ctx, ERROR_DAMAGED,
			    "a record is shorter than its fields");
	records->large.size -= body.rest.size;
	return take_large(records, size, is_tracing_data);
}

/* A file that was not finished has no command line to tell. */
static bool may_be_rotated(const struct perf_file *file)
{
	return file->parts.count == 1 && !file->is_pipe &&
	       (file->command.switches_output || !file->command.is_known);
}

/* Starts the unpacker at the first payload, unless that goes on from an earlier file. */
static int begin_stream(struct records *records)
{
	struct compressed *compressed = &records->compressed;
	struct perf_file *file = records->file;
	struct stream *stream = &file->stream;
	struct span payload = compressed->payload;

	if (compressed->unpacker || !payload.size)
		return 0;
	if (stream->role == STREAM_NONE)
		stream->role = may_be_rotated(file) && !span_starts_with(payload, ZSTD_MAGIC,
									 MIN(payload.size,
									     strlen(ZSTD_MAGIC)))
				       ? STREAM_CONTINUES
				       : STREAM_BEGINS;
	stream->was_missed = stream->role == STREAM_CONTINUES;
	if (stream->was_missed)
		return 0;
	compressed->unpacker = unpacker_new(file->ctx, WRAPPER_ZSTD);
	return compressed->unpacker ? 0 : -1;
}

/* Whole blocks at the start of a cut payload still hold events. */
static int enter_compressed(struct records *records)
{
	struct span *window = &records->ahead.window;
	int status = compressed_take_record(records->file->ctx, &records->compressed, window,
					    records->file->big_endian);

	if (status < 0 || begin_stream(records) < 0)
		return -1;
	records->payload_cut = status == 0;
	records->window = &records->compressed.window;
	return 1;
}

/*
 * A cut record can swallow just the start of a pipe that was joined to this recording. No damage
 * shows then, but the events are described anew.
 */
static int check_description(struct records *records, uint32_t type)
{
	struct perf_file *file = records->file;
	uint64_t start =
		MAX(records->searched, records->offset - MIN(records->offset - 1, LARGEST_RECORD));
	bool is_anew;

	if (type != RECORD_ATTR && type != RECORD_FEATURE && type != RECORD_TRACING_DATA)
		return 0;
	is_anew = file->is_killed || (file->is_pipe && records->last_description &&
				      records->last_description != records->taken);
	records->last_description = records->taken + 1;
	if (!is_anew || records->part->data_file != NO_INDEX)
		return 0;
	records->searched = records->offset;
	return refuse_second_recording(file, records->ahead.fd, start, records->offset);
}

/* After a compressed record, `record` is not set and the window is the unpacked one. */
static int next_in_file(struct records *records, struct record *record)
{
	struct readahead *ahead = &records->ahead;
	struct header header;

	records->offset = readahead_offset(ahead);
	if (readahead_fill(ahead, LARGEST_RECORD) < 0)
		return -1;
	if (!ahead->window.size || take_trailing_text(records))
		return 0;
	if (ahead->window.size < RECORD_HEADER_SIZE)
		return fail_cut(records);
	header = read_header(records);
	if (is_compressed(header.type))
		return enter_compressed(records);
	if (check_header(ahead->ctx, header) < 0 || check_description(records, header.type) < 0)
		return -1;
	if (header.size <= ahead->window.size && !has_appendix(header))
		return take_from_window(records, header, record);
	records->large.size = 0;
	if ((has_appendix(header) ? take_with_appendix(records, header, record)
				  : take_large(records, header.size, true)) < 0)
		return -1;
	*record = (struct record){ header.type, header.misc, buffer_span(&records->large) };
	return 1;
}

/*
 * perf flushes its compressor neither at exit nor when it switches files, so what missed the last
 * record is gone, or in the next file.
 */
static bool perf_left_it_unflushed(const struct records *records)
{
	const struct perf_file *file = records->file;

	return file->command.switches_output ||
	       (records->compressed.last_was_full && !file->is_killed &&
		(!file->is_pipe || records->last_slow_record > records->taken_compressed));
}

static int end_compressed(struct records *records)
{
	struct perf_file *file = records->file;

	if (file->stream.next)
		return hand_on_stream(file->ctx, &records->compressed, &file->stream.next->stream);
	if (compressed_is_whole(&records->compressed))
		return 0;
	if (!perf_left_it_unflushed(records))
		return fail(file->ctx, ERROR_TRUNCATED, "the compressed data ends inside a record");
	file->damage.is_unfinished = true;
	return 0;
}

int records_next_slowly(struct records *records, struct record *record)
{
	int status = 0;

	*record = (struct record){ 0 };
	while (!status && records->taken < records->limit) {
		if (records->window == &records->compressed.window) {
			status = next_unpacked(records, record);
			if (status)
				break;
			if (records->payload_cut)
				return fail_cut(records);
			records->taken_compressed = records->taken;
			records->window = &records->ahead.window;
		}
		status = next_in_file(records, record);
		if (status == 0)
			return end_compressed(records);
		if (status > 0 && records->window == &records->compressed.window)
			status = 0;
	}
	if (status > 0)
		records->last_slow_record = ++records->taken;
	return status;
}

int records_stop(struct records *records, const struct record *record)
{
	struct perf_file *file = records->file;
	uint64_t offset = records->offset;

	if (record && records->window == &records->ahead.window &&
	    records->last_slow_record != records->taken)
		offset = readahead_offset(&records->ahead) - record->bytes.size;
	damage_locate(file, records->part, offset);
	if (is_damage(&file->ctx->error) && records->part->data_file == NO_INDEX &&
	    refuse_second_recording_near(file, records->ahead.fd, offset) < 0 &&
	    file->ctx->error.code != ERROR_SEVERAL_RECORDINGS)
		return -1;
	if (damage_note(file, records->part) < 0)
		return -1;
	records->part->whole_records = records->taken - (record != NULL);
	return 0;
}

void records_close(struct records *records)
{
	readahead_close(&records->ahead);
	compressed_free(&records->compressed);
	buffer_free(&records->large);
	close_quietly(&records->own_fd);
}
