// SPDX-License-Identifier: MIT
#include "perf/file/compressed.h"

#include "perf/abi.h"

#define STEP_BYTES KIB(256)
/* Record 83 has a 64-bit length after its header. */
#define LONG_HEADER_SIZE 16U
/* perf fills a record to 65535 bytes before it begins the next. */
#define FULL_PAYLOAD (65535U - LONG_HEADER_SIZE)

struct frame {
	size_t header_size;
	size_t payload_size;
	size_t size;
};

/*
 * When one push needs several records 83, perf from 6.16 until its fix gives the first the length
 * of the whole push and a size that has wrapped. The others have a good size and a junk length.
 */
static struct frame frame_long_record(struct compressed *compressed, size_t size, uint64_t length)
{
	struct frame frame = { .header_size = LONG_HEADER_SIZE, .size = size };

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

/* COMPRESSED: char data[]. COMPRESSED2: u64 data_size; char data[], padded to 8. */
int compressed_take_record(struct context *ctx, struct compressed *compressed, struct span *file,
			   bool big_endian)
{
	struct cursor cursor = cursor_over(*file, big_endian);
	uint32_t type = cursor_u32(&cursor);
	size_t size = record_size(file->data, big_endian);
	struct frame frame = { RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE, size };

	if (!compressed->unpacker && !(compressed->unpacker = unpacker_new(ctx, WRAPPER_ZSTD)))
		return -1;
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
	if (unpacker_run(compressed->unpacker, &compressed->payload, plain->data, &plain->size,
			 plain->size + STEP_BYTES) < 0) {
		compressed->error = ctx->error;
		error_clear(ctx);
	}
	compressed->window = buffer_span(plain);
	return checkpoint(ctx, 0);
}

int compressed_fill(struct context *ctx, struct compressed *compressed, size_t size)
{
	while (compressed->window.size < size) {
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

bool compressed_is_whole(const struct compressed *compressed)
{
	return !compressed->unpacker || (!compressed->window.size && !compressed->misframed_left &&
					 unpacker_is_between_blocks(compressed->unpacker));
}

void compressed_free(struct compressed *compressed)
{
	unpacker_free(compressed->unpacker);
	buffer_free(&compressed->plain);
}
