// SPDX-License-Identifier: MIT
#include "base/readahead.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"

#define BLOCK_BYTES KIB(256)

static void read_block(struct job *job)
{
	struct readahead_block *block = container_of(job, struct readahead_block, job);

	block->error = read_at(block->fd, block->memory + READAHEAD_MOST, block->size,
			       block->base + block->offset);
}

static void request(struct readahead *reader, struct readahead_block *block)
{
	block->offset = reader->unrequested;
	block->size = (size_t)MIN(reader->end - block->offset, reader->block_size);
	reader->unrequested += block->size;
	if (block->size)
		workers_submit(reader->ctx->workers, &block->job);
}

int readahead_open(struct context *ctx, struct readahead *reader, int fd, uint64_t base,
		   uint64_t start, uint64_t end)
{
	*reader = (struct readahead){
		.ctx = ctx,
		.window_end = start,
		.unrequested = start,
		.end = end,
		.block_size = (size_t)MIN(end - start, BLOCK_BYTES),
		/* Alone, a thread gains nothing by reading ahead, and two blocks stay in cache. */
		.block_count = workers_count(ctx->workers) ? READAHEAD_BLOCKS : 2,
	};
	for (unsigned int i = 0; i < reader->block_count && reader->unrequested < end; i++) {
		struct readahead_block *block = &reader->blocks[i];

		block->job.run = read_block;
		block->fd = fd;
		block->base = base;
		block->memory = allocate_raw(ctx, READAHEAD_MOST + reader->block_size);
		if (!block->memory)
			return -1;
		request(reader, block);
	}
	return 0;
}

static int take_next_block(struct readahead *reader)
{
	struct readahead_block *block = &reader->blocks[reader->turn];
	uint8_t *start = block->memory + READAHEAD_MOST - reader->window.size;

	workers_wait(reader->ctx->workers, &block->job);
	if (block->error)
		return fail(reader->ctx, ERROR_INPUT, "cannot read at byte %" PRIu64 ": %s",
			    block->offset, file_error_text(block->error));
	if (reader->window.size)
		memcpy(start, reader->window.data, reader->window.size);
	reader->window = (struct span){ start, reader->window.size + block->size };
	reader->window_end += block->size;
	if (reader->current)
		request(reader, reader->current);
	reader->current = block;
	reader->turn = (reader->turn + 1) % reader->block_count;
	return checkpoint(reader->ctx, block->size);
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
	for (unsigned int i = 0; i < reader->block_count; i++) {
		workers_cancel(reader->ctx->workers, &reader->blocks[i].job);
		free(reader->blocks[i].memory);
	}
	reader->block_count = 0;
}
