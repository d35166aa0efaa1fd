// SPDX-License-Identifier: MIT
#include "tracedat/file/draft.h"

#include <stdlib.h>

#include "base/file.h"

#define BLOCK_BYTES KIB(256)
#define BLOCK_COUNT 8
/* While the draft is played, the last payloads that were kept lie in a ring of this size. */
#define KEPT_BYTES MIB(32)
#define FETCH_DISTANCE 12 /* in entries */
/* Pages are made twice as large if that saves one part in this many of the trace. */
#define SAVING_SHARE 32

enum entry_kind {
	ENTRY_END,    /* zeros fill the rest of the block */
	ENTRY_EVENT,  /* its payload follows, padded to 4 bytes */
	ENTRY_KEPT,   /* the same after a struct reference, which says where to keep it */
	ENTRY_REPEAT, /* a struct reference follows */
	ENTRY_LOSS,   /* its time is the count */
};

struct entry {
	uint64_t time;
	uint32_t size; /* of the payload */
	uint16_t cpu;
	uint8_t kind;
	bool lacks_thread;
};

struct reference {
	uint32_t offset; /* in the ring */
	int32_t tid;     /* of a repeat */
};

int draft_init(struct context *ctx, struct draft *draft, struct cpu_buffers *buffers)
{
	draft->ctx = ctx;
	draft->buffers = buffers;
	draft->fd = -1;
	job_ring_init(&draft->ring, ctx->workers, workers_count(ctx->workers) ? BLOCK_COUNT : 1);
	draft->counters = allocate(ctx, buffers->extents.cpu_count, sizeof(*draft->counters));
	if (!draft->counters)
		return -1;
	return buffer_reserve(&draft->block, BLOCK_BYTES) ? 0 : fail_no_memory(ctx);
}

static NO_INLINE int store_block(struct draft *draft)
{
	struct job *job = job_ring_next(&draft->ring);
	struct buffer full = draft->block;

	if (job->error)
		return fail_scratch(draft->ctx, job->error);
	if (draft->fd < 0 && (draft->fd = scratch_open(draft->ctx)) < 0)
		return -1;
	buffer_put_zeros(&full, BLOCK_BYTES - full.size);
	draft->block = job->bytes;
	draft->block.size = 0;
	job->bytes = full;
	job->fd = draft->fd;
	job->offset = draft->stored_blocks++ * BLOCK_BYTES;
	scratch_expect(job->fd, job->offset, BLOCK_BYTES);
	job_ring_submit(&draft->ring, job, job_write);
	return buffer_reserve(&draft->block, BLOCK_BYTES) ? 0 : fail_no_memory(draft->ctx);
}

/* Returns the room for the `size` bytes that follow the entry, or NULL. */
static HOT_INLINE uint8_t *add_entry(struct draft *draft, struct entry entry, size_t size)
{
	uint8_t *at;

	if (unlikely(draft->block.size + sizeof(entry) + size > BLOCK_BYTES) &&
	    store_block(draft) < 0)
		return NULL;
	at = draft->block.data + draft->block.size;
	draft->block.size += sizeof(entry) + size;
	memcpy(at, &entry, sizeof(entry));
	return at + sizeof(entry);
}

static HOT_INLINE uint8_t *add_event(struct draft *draft, enum entry_kind kind,
				     struct draft_place place, size_t payload_size, size_t size)
{
	page_counter_add(&draft->counters[place.cpu], draft->buffers->extents.layout.long_size,
			 place.time, payload_size);
	return add_entry(draft,
			 (struct entry){ place.time, (uint32_t)payload_size, (uint16_t)place.cpu,
					 (uint8_t)kind, place.lacks_thread },
			 size);
}

/* A payload does not wrap around the ring's end. */
static struct reference keep(struct draft *draft, struct draft_memo *memo, size_t size)
{
	if (draft->kept_end % KEPT_BYTES + size > KEPT_BYTES)
		draft->kept_end = ROUND_UP(draft->kept_end, (uint64_t)KEPT_BYTES);
	memo->position = draft->kept_end;
	memo->size = (uint32_t)size;
	draft->kept_end += size;
	return (struct reference){ .offset = (uint32_t)(memo->position % KEPT_BYTES) };
}

int draft_add(struct draft *draft, struct draft_place place, struct span payload,
	      struct draft_memo *memo)
{
	size_t padded = ROUND_UP(payload.size, 4);
	bool is_kept = memo && memo->was_seen;
	uint8_t *at;

	if (payload.size > BLOCK_BYTES / 2)
		return fail_limit(draft->ctx, "bytes in one event", BLOCK_BYTES / 2);
	draft->largest_payload = MAX(draft->largest_payload, payload.size);
	at = add_event(draft, is_kept ? ENTRY_KEPT : ENTRY_EVENT, place, payload.size,
		       (is_kept ? sizeof(struct reference) : 0) + padded);
	if (!at)
		return -1;
	if (is_kept) {
		struct reference reference = keep(draft, memo, payload.size);

		at = mempcpy(at, &reference, sizeof(reference));
	}
	if (memo)
		memo->was_seen = true;
	memset(at + padded - 4, 0, 4);
	memcpy(at, payload.data, payload.size);
	return 0;
}

bool draft_can_repeat(const struct draft *draft, const struct draft_memo *memo)
{
	return FAST_PATHS && memo->size && draft->kept_end - memo->position <= KEPT_BYTES;
}

int draft_repeat(struct draft *draft, struct draft_place place, int32_t tid,
		 const struct draft_memo *memo)
{
	struct reference reference = { (uint32_t)(memo->position % KEPT_BYTES), tid };
	uint8_t *at = add_event(draft, ENTRY_REPEAT, place, memo->size, sizeof(reference));

	if (!at)
		return -1;
	memcpy(at, &reference, sizeof(reference));
	return 0;
}

int draft_add_loss(struct draft *draft, uint32_t cpu, uint64_t count)
{
	struct entry entry = { .time = count, .cpu = (uint16_t)cpu, .kind = ENTRY_LOSS };

	draft->counters[cpu].has_loss |= count != 0;
	return add_entry(draft, entry, 0) ? 0 : -1;
}

static uint64_t bytes_in_pages(const struct draft *draft, size_t page_size)
{
	uint64_t pages = 0;

	for (uint32_t cpu = 0; cpu < draft->buffers->extents.cpu_count; cpu++)
		pages += page_counter_get(&draft->counters[cpu], page_size);
	return pages * page_size;
}

/* Long events leave much of a small page empty. */
static bool is_worth_doubling(const struct draft *draft, size_t page_size)
{
	uint64_t bytes = bytes_in_pages(draft, page_size);

	return page_size < KIB(64) &&
	       (uint64_t)2 * page_size * draft->buffers->extents.cpu_count <= CHUNKS_BUDGET / 4 &&
	       bytes_in_pages(draft, 2 * page_size) < bytes - bytes / SAVING_SHARE;
}

void draft_size_extents(const struct draft *draft)
{
	struct extents *extents = &draft->buffers->extents;
	size_t size = page_size_for(draft->largest_payload);

	while (is_worth_doubling(draft, size))
		size *= 2;
	extents->layout.size = size;
	for (uint32_t cpu = 0; cpu < extents->cpu_count; cpu++)
		extents->cpus[cpu].room = page_counter_get(&draft->counters[cpu], size) * size;
	/* With no slack the bytes are the same either way, and a stream is written in order. */
	extents->is_staged = output_is_stream(extents->output);
}

struct player {
	struct cpu_buffers *buffers;
	uint8_t *kept;
	int32_t unknown_tid;
};

/* An entry with what follows it. */
struct whole_entry {
	struct entry head;
	struct reference reference;
	const uint8_t *payload;
};

/* False at the block's end. */
static HOT_INLINE bool take_entry(const struct player *player, struct span *rest,
				  struct whole_entry *entry)
{
	if (rest->size < sizeof(entry->head))
		return false;
	memcpy(&entry->head, rest->data, sizeof(entry->head));
	span_advance(rest, sizeof(entry->head));
	entry->reference = (struct reference){ 0 };
	if (entry->head.kind == ENTRY_KEPT || entry->head.kind == ENTRY_REPEAT) {
		memcpy(&entry->reference, rest->data, sizeof(entry->reference));
		span_advance(rest, sizeof(entry->reference));
	}
	if (entry->head.kind == ENTRY_REPEAT) {
		entry->payload = player->kept + entry->reference.offset;
	} else {
		entry->payload = rest->data;
		span_advance(rest, ROUND_UP((size_t)entry->head.size, 4));
	}
	return entry->head.kind != ENTRY_END;
}

/* A kept payload has mostly left the processor's cache by the time it is repeated. */
static HOT_INLINE void fetch_entry(const struct player *player, struct span *ahead)
{
	struct whole_entry entry;

	if (!take_entry(player, ahead, &entry) || entry.head.kind != ENTRY_REPEAT)
		return;
	for (size_t at = 0; at < entry.head.size; at += 64)
		__builtin_prefetch(entry.payload + at);
	__builtin_prefetch(entry.payload + entry.head.size - 1);
}

static int play_event(const struct player *player, const struct whole_entry *entry)
{
	bool big_endian = player->buffers->extents.layout.big_endian;
	const struct entry *head = &entry->head;
	uint8_t *payload;

	if (cpu_buffers_reserve(player->buffers, head->cpu, head->time, head->size, &payload) < 0)
		return -1;
	memcpy(payload, entry->payload, head->size);
	if (head->kind == ENTRY_KEPT)
		memcpy(player->kept + entry->reference.offset, entry->payload, head->size);
	if (head->lacks_thread)
		store32(payload + COMMON_PID_OFFSET, (uint32_t)player->unknown_tid, big_endian);
	else if (head->kind == ENTRY_REPEAT)
		store32(payload + COMMON_PID_OFFSET, (uint32_t)entry->reference.tid, big_endian);
	return 0;
}

static int play_block(const struct player *player, struct span block)
{
	struct span rest = block, ahead = block;
	struct whole_entry entry;

	for (size_t i = 0; i < FETCH_DISTANCE; i++)
		fetch_entry(player, &ahead);
	while (take_entry(player, &rest, &entry)) {
		fetch_entry(player, &ahead);
		if (entry.head.kind == ENTRY_LOSS)
			cpu_buffers_add_loss(player->buffers, entry.head.cpu, entry.head.time);
		else if (play_event(player, &entry) < 0)
			return -1;
	}
	return checkpoint(player->buffers->extents.ctx, block.size);
}

static void read_block(struct job *job)
{
	job->error = read_at(job->fd, job->bytes.data, job->bytes.size, job->offset);
}

/* Each job reads back the blocks that it wrote, so it has the memory. */
static int play_stored_blocks(struct draft *draft, const struct player *player)
{
	struct job_ring *ring = &draft->ring;
	int error = job_ring_finish(ring);

	if (error)
		return fail_scratch(draft->ctx, error);
	ring->turn = 0;
	for (uint64_t block = 0; block < draft->stored_blocks + ring->count; block++) {
		struct job *job = job_ring_next(ring);

		if (job->error)
			return fail_scratch(draft->ctx, job->error);
		if (block >= ring->count && play_block(player, buffer_span(&job->bytes)) < 0)
			return -1;
		job->offset = block * BLOCK_BYTES;
		if (block < draft->stored_blocks)
			job_ring_submit(ring, job, read_block);
	}
	return 0;
}

int draft_play(struct draft *draft, int32_t unknown_tid)
{
	struct player player = { draft->buffers,
				 allocate_raw(draft->ctx, (size_t)MIN(draft->kept_end, KEPT_BYTES)),
				 unknown_tid };
	int status;

	begin_phase(draft->ctx, "paging", draft->stored_blocks * BLOCK_BYTES + draft->block.size);
	status = !player.kept || play_stored_blocks(draft, &player) < 0
			 ? -1
			 : play_block(&player, buffer_span(&draft->block));
	free(player.kept);
	return status;
}

void draft_free(struct draft *draft)
{
	if (!draft->ctx)
		return;
	job_ring_free(&draft->ring);
	close_quietly(&draft->fd);
	buffer_free(&draft->block);
	free(draft->counters);
	*draft = (struct draft){ 0 };
}
