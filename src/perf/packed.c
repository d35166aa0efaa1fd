// SPDX-License-Identifier: MIT
#include "perf/packed.h"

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
static struct frame frame_long_record(struct packed *packed, size_t size, uint64_t length)
{
	struct frame frame = { .header_size = LONG_HEADER_SIZE, .size = size };

	if (packed->misframed_left) {
		frame.payload_size = size - LONG_HEADER_SIZE;
		frame.size = size <= packed->misframed_left ? size : 0;
		packed->misframed_left -= frame.size;
	} else if (size >= LONG_HEADER_SIZE && length <= size - LONG_HEADER_SIZE) {
		frame.payload_size = (size_t)length;
	} else if (length > 65528 - LONG_HEADER_SIZE) {
		frame.payload_size = (size_t)MIN(length, FULL_PAYLOAD);
		frame.size = LONG_HEADER_SIZE + frame.payload_size;
		packed->misframed_left = length - frame.payload_size;
	} else {
		frame.size = 0;
	}
	return frame;
}

int packed_take_record(struct context *ctx, struct packed *packed, struct span *file,
		       bool big_endian)
{
	struct cursor cursor = cursor_over(*file, big_endian);
	uint32_t type = cursor_u32(&cursor);
	size_t size = load16(file->data + 6, big_endian);
	struct frame frame = { RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE, size };

	if (!packed->unpacker && !(packed->unpacker = unpacker_new(ctx, WRAPPER_ZSTD)))
		return -1;
	cursor_u32(&cursor);
	packed->payload = (struct span){ file->data, 0 };
	if (type == RECORD_COMPRESSED2) {
		uint64_t length = cursor_u64(&cursor);

		if (cursor.overrun)
			return 0;
		frame = frame_long_record(packed, size, length);
	}
	if (frame.size < frame.header_size)
		return fail(ctx, ERROR_DAMAGED, "a compressed record's size makes no sense");
	packed->payload = cursor_take(&cursor, MIN(frame.payload_size, cursor.rest.size));
	packed->last_was_full = frame.payload_size >= FULL_PAYLOAD - 8;
	if (frame.size > file->size)
		return 0;
	span_advance(file, frame.size);
	return 1;
}

static int unpack_more(struct context *ctx, struct packed *packed)
{
	struct buffer *plain = &packed->plain;

	if (packed->window.size)
		memmove(plain->data, packed->window.data, packed->window.size);
	plain->size = packed->window.size;
	if (!buffer_reserve(plain, STEP_BYTES))
		return fail_no_memory(ctx);
	if (unpacker_run(packed->unpacker, &packed->payload, plain->data, &plain->size,
			 plain->size + STEP_BYTES) < 0) {
		packed->error = ctx->error;
		error_clear(ctx);
	}
	packed->window = buffer_span(plain);
	return checkpoint(ctx, 0);
}

int packed_fill(struct context *ctx, struct packed *packed, size_t size)
{
	while (packed->window.size < size) {
		size_t before = packed->window.size;

		if (packed->error.code != ERROR_NONE) {
			ctx->error = packed->error;
			return -1;
		}
		if (unpack_more(ctx, packed) < 0)
			return -1;
		if (packed->window.size == before && packed->error.code == ERROR_NONE)
			break;
	}
	return 0;
}

bool packed_is_whole(const struct packed *packed)
{
	return !packed->unpacker || (!packed->window.size && !packed->misframed_left &&
				     unpacker_is_between_blocks(packed->unpacker));
}

void packed_free(struct packed *packed)
{
	unpacker_free(packed->unpacker);
	buffer_free(&packed->plain);
}
