// SPDX-License-Identifier: MIT
/*
 * What is known of the address in a stack frame, behind a cache. A program has few distinct return
 * addresses, so a writer makes what it needs of each once, such as a line of text, and the cache
 * hands that back. It is bounded: when it is full, it forgets everything.
 */
#ifndef SYMBOLS_FRAMES_H
#define SYMBOLS_FRAMES_H

#include "symbols/symbols.h"

/* It is valid only during the call that it is given to. */
struct frame {
	uint64_t address;
	bool in_kernel;
	struct function function; /* its offset is that of `address` */
	const char *path; /* of the mapped file or the kernel module; NULL if there is none */

	/* These are for a user frame that has a `path`. */
	struct map map;
	uint64_t file_offset;
	struct source_line lines[MOST_SOURCE_LINES]; /* innermost first; only with --source-lines */
	size_t line_count;
};

/* Makes the writer's own form of a frame, and sets `*kept` to a handle for it. Returns 0 or -1. */
typedef int (*keep_frame_fn)(void *user, const struct frame *frame, uint64_t *kept);

/* Where an address is to be looked up. */
struct address_space {
	struct map_view view;
	uint32_t process; /* perf's id for it */
};

#define KERNEL_VIEW ((struct map_view){ NO_INDEX, NO_INDEX })
#define KERNEL_SPACE ((struct address_space){ KERNEL_VIEW, 0 })

enum frame_slot_use {
	SLOT_FREE,
	SLOT_RETURN_ADDRESS,
	SLOT_EXACT_ADDRESS
};

struct frame_slot {
	uint64_t address;
	struct map_view view;
	uint64_t kept;
	uint32_t dso; /* an index of the frame counts, or NO_INDEX in the kernel */
	uint8_t use;
	bool is_named;
};

struct frame_cache {
	struct frame_slot *slots;
	size_t mask;
	size_t count;
	uint64_t seed;
	struct context *ctx;
	struct symbols *symbols;
	keep_frame_fn keep;
	void *user;
};

/* Call frame_cache_free() whatever the result. */
MUST_CHECK int frame_cache_init(struct context *ctx, struct frame_cache *cache,
				struct symbols *symbols, keep_frame_fn keep, void *user);
/* For a writer that drops what the handles stand for. It may not be called from `keep`. */
void frame_cache_forget(struct frame_cache *cache);
void frame_cache_free(struct frame_cache *cache);

/* The slot that holds this address, or the free one where it belongs. */
static HOT_INLINE struct frame_slot *frame_cache_slot(const struct frame_cache *cache,
						      struct map_view view, uint64_t address,
						      uint8_t use)
{
	uint64_t hash =
		(address ^ ((uint64_t)view.space << 40) ^ ((uint64_t)view.map_count << 20)) *
		cache->seed;

	for (size_t at = (size_t)(hash >> 44);; at++) {
		struct frame_slot *slot = &cache->slots[at & cache->mask];

		if (slot->use == SLOT_FREE ||
		    (slot->address == address && slot->use == use &&
		     slot->view.space == view.space && slot->view.map_count == view.map_count))
			return slot;
	}
}

struct frame_slot *frame_cache_add(struct frame_cache *cache, const struct address_space *space,
				   uint64_t address, uint8_t use);

/* Counts a frame `times` over, and returns its slot. That is valid until the next call. */
static HOT_INLINE struct frame_slot *frame_cache_count(struct frame_cache *cache,
						       const struct address_space *space,
						       uint64_t address, bool is_exact,
						       uint64_t times)
{
	uint8_t use = is_exact ? SLOT_EXACT_ADDRESS : SLOT_RETURN_ADDRESS;
	struct frame_slot *slot = frame_cache_slot(cache, space->view, address, use);

	if (unlikely(slot->use == SLOT_FREE) &&
	    !(slot = frame_cache_add(cache, space, address, use)))
		return NULL;
	if (slot->dso != NO_INDEX) {
		struct frame_count *count = &cache->symbols->frame_counts[slot->dso];

		*(slot->is_named ? &count->named : &count->unnamed) += times;
	}
	return slot;
}

/*
 * Sets `*kept` to the handle for a frame, and counts the frame. Unless the address `is_exact` it is
 * a return address, which may lie just past the function that made the call.
 */
MUST_CHECK static HOT_INLINE int frame_cache_get(struct frame_cache *cache,
						 const struct address_space *space,
						 uint64_t address, bool is_exact, uint64_t *kept)
{
	const struct frame_slot *slot = frame_cache_count(cache, space, address, is_exact, 1);

	if (!slot)
		return -1;
	*kept = slot->kept;
	return 0;
}

#endif
