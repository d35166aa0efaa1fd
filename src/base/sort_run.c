// SPDX-License-Identifier: MIT
#include "base/sort_run.h"

static int refill(struct context *ctx, struct run_reader *reader, size_t wanted)
{
	struct buffer *window = &reader->window;
	size_t kept = window->size - reader->consumed;
	size_t size = (size_t)MIN(MAX(reader->step, wanted) - kept, reader->end - reader->next);
	uint8_t *room;

	if (kept + size < wanted)
		return fail(ctx, ERROR_SCRATCH, "a scratch file changed while it was in use");
	if (kept)
		memmove(window->data, window->data + reader->consumed, kept);
	window->size = kept;
	reader->consumed = 0;
	room = buffer_reserve(window, size);
	if (!room)
		return fail_no_memory(ctx);
	if (spool_read(ctx, reader->spool, room, size, reader->next) < 0)
		return -1;
	window->size += size;
	reader->next += size;
	return checkpoint(ctx, 0);
}

static inline int need(struct context *ctx, struct run_reader *reader, size_t size)
{
	return reader->window.size - reader->consumed >= size ? 0 : refill(ctx, reader, size);
}

int run_reader_advance(struct context *ctx, struct run_reader *reader)
{
	const uint8_t *item;
	size_t size;

	reader->has_item = false;
	if (reader->consumed == reader->window.size && reader->next == reader->end)
		return 0;
	if (need(ctx, reader, SORT_ITEM_HEAD) < 0)
		return -1;
	size = sort_item_size(reader->window.data + reader->consumed);
	if (need(ctx, reader, size) < 0)
		return -1;
	item = reader->window.data + reader->consumed;
	memcpy(&reader->key, item, sizeof(reader->key));
	reader->bytes = (struct span){ item + SORT_ITEM_HEAD, size - SORT_ITEM_HEAD };
	reader->consumed += size;
	reader->has_item = true;
	return 0;
}

int run_reader_open(struct context *ctx, struct run_reader *reader, const struct spool *spool,
		    uint64_t start, uint64_t end, size_t step)
{
	reader->spool = spool;
	reader->next = start;
	reader->end = end;
	reader->step = step;
	reader->window.size = 0;
	reader->consumed = 0;
	return run_reader_advance(ctx, reader);
}

void run_reader_free(struct run_reader *reader)
{
	buffer_free(&reader->window);
	reader->has_item = false;
}
