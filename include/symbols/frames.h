// SPDX-License-Identifier: MIT
/*
 * What is known of the addresses in stacks, behind a cache. A program has few distinct return
 * addresses, so a writer makes its own form of each frame once, such as a line of text, and the
 * cache hands that back. A program also comes by the same path again and again, so whole stacks are
 * kept too. A part of the cache that is full forgets everything.
 */
#ifndef SYMBOLS_FRAMES_H
#define SYMBOLS_FRAMES_H

#include "base/interner.h"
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
	struct source_line lines[MOST_SOURCE_LINES]; /* innermost first */
	size_t line_count;
};

/* Makes the writer's own form of a frame, and sets a handle for that. Returns 0 or -1. */
typedef int (*keep_frame_fn)(void *user, const struct frame *frame, uint64_t *handle);

/* Where an address is to be looked up. */
struct address_space {
	struct map_view view;
	uint32_t process; /* perf's id for it */
};

#define KERNEL_VIEW ((struct map_view){ NO_INDEX, NO_INDEX })
#define KERNEL_SPACE ((struct address_space){ KERNEL_VIEW, 0 })

/* Addresses, innermost first. */
struct stack {
	const uint64_t *frames;
	size_t depth;
	const bool *is_exact; /* by frame; if it is NULL, all but the first are return addresses */
	bool enters_system_call; /* then the first, too, follows the instruction that is meant */
	bool is_only_address;    /* of a sample that was recorded without a callchain */
	uint64_t hash;           /* 0, unless frame_cache_expect() has set it */
};

static inline bool stack_frame_is_exact(const struct stack *stack, size_t frame)
{
	return frame ? stack->is_exact && stack->is_exact[frame] : !stack->enters_system_call;
}

/* Zero it and set the members before the gap. */
struct frame_cache {
	struct context *ctx;
	struct symbols *symbols;
	keep_frame_fn keep;
	void *user;
	size_t memo_size;
	bool wants_lines;  /* even without --source-lines */
	bool is_uncounted; /* another writer counts the same frames */

	struct interner frames;
	struct interner stacks;
	struct buffer key;
};

/* It is valid until the next call of the cache. */
struct known_stack {
	const uint64_t *handles; /* by frame */
	void *memo;              /* `memo_size` bytes for the writer's own use, zero at first */
};

/*
 * These two count the frames that they are given. Unless an address `is_exact` it is a return
 * address, which may lie just past the function that made the call. A stack has at least one frame.
 */
MUST_CHECK int frame_cache_get(struct frame_cache *cache, const struct address_space *space,
			       uint64_t address, bool is_exact, uint64_t *handle);
MUST_CHECK int frame_cache_get_stack(struct frame_cache *cache, const struct address_space *space,
				     const struct stack *stack, struct known_stack *known);
/* Says that the stack will be asked for after a few others, which makes that faster. */
void frame_cache_expect(struct frame_cache *cache, const struct address_space *space,
			struct stack *stack);
/* Brings the symbols' counts of frames up to date. */
void frame_cache_count(struct frame_cache *cache);
/* For a writer that is about to drop what the handles stand for. Not for use in `keep`. */
void frame_cache_forget(struct frame_cache *cache);
void frame_cache_free(struct frame_cache *cache);

#endif
