// SPDX-License-Identifier: MIT
#include "base/readahead.h"

#include <inttypes.h>

#include "base/file.h"

#define BLOCK_BYTES KIB(256)
#define BLOCK_COUNT 10

/* A block starts with READAHEAD_MOST spare bytes, to take what is unread of the one before. */
static void read_block(struct job *block)
{
	block->error = read_at(block->fd, block->bytes.data + READAHEAD_MOST,
			       block->bytes.size - READAHEAD_MOST, block->offset);
}

static int request(struct readahead *reader, struct job *block)
{
	size_t size = (size_t)MIN(reader->end - reader->unrequested, BLOCK_BYTES);

	if (!size)
		return 0;
	block->bytes.size = 0;
	if (!buffer_reserve(&block->bytes, READAHEAD_MOST + size))
		return fail_no_memory(reader->ctx);
	block->bytes.size = READAHEAD_MOST + size;
	block->fd = reader->fd;
	block->offset = reader->base + reader->unrequested;
	reader->unrequested += size;
	job_ring_submit(&reader->blocks, block, read_block);
	return 0;
}

int readahead_open(struct context *ctx, struct readahead *reader, int fd, uint64_t base,
		   uint64_t start, uint64_t end)
{
	*reader = (struct readahead){
		.window_end = start,
		.end = end,
		.ctx = ctx,
		.fd = fd,
		.base = base,
		.unrequested = start,
	};
	/* Alone, a thread gains nothing by reading ahead, and two blocks stay in cache. */
	job_ring_init(&reader->blocks, ctx->workers, workers_count(ctx->workers) ? BLOCK_COUNT : 2);
	for (unsigned int i = 0; i < reader->blocks.count; i++)
		if (request(reader, job_ring_next(&reader->blocks)) < 0)
			return -1;
	return 0;
}

static int take_next_block(struct readahead *reader)
{
	struct job *block = job_ring_next(&reader->blocks);
	uint8_t *start = block->bytes.data + READAHEAD_MOST - reader->window.size;
	size_t size = block->bytes.size - READAHEAD_MOST;

	if (block->error)
		return fail(reader->ctx, ERROR_INPUT, "cannot read at byte %" PRIu64 ": %s",
			    reader->window_end, file_error_text(block->error));
	if (reader->window.size)
		memcpy(start, reader->window.data, reader->window.size);
	reader->window = (struct span){ start, reader->window.size + size };
	reader->window_end += size;
	if (reader->current && request(reader, reader->current) < 0)
		return -1;
	reader->current = block;
	return checkpoint(reader->ctx, size);
}

int readahead_fill(struct readahead *reader, size_t size)
{
	if (reader->window.size >= size || reader->window_end == reader->end)
		return 0;
	return take_next_block(reader);
}

int readahead_skip(struct readahead *reader, uint64_t size)
{
	while (size > reader->window.size) {
		size -= reader->window.size;
		reader->window.size = 0;
		if (take_next_block(reader) < 0)
			return -1;
	}
	span_advance(&reader->window, (size_t)size);
	return 0;
}

void readahead_close(struct readahead *reader)
{
	job_ring_free(&reader->blocks);
}
