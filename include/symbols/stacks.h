// SPDX-License-Identifier: MIT
/*
 * A cache of whole stacks, in front of that of frames. A program comes by the same path again and
 * again, and one look-up then stands for one of each frame. It is bounded: when it is full, it
 * forgets everything.
 */
#ifndef SYMBOLS_STACKS_H
#define SYMBOLS_STACKS_H

#include "symbols/frames.h"

/* Addresses, innermost first. */
struct stack {
	const uint64_t *frames;
	size_t depth;
	const bool *is_exact; /* by frame; if it is NULL, all but the first are return addresses */
};

static inline bool stack_frame_is_exact(const struct stack *stack, size_t frame)
{
	return stack->is_exact ? stack->is_exact[frame] : frame == 0;
}

struct known_stack {
	uint64_t note;      /* the writer's own, and 0 at first */
	uint64_t uncounted; /* the times it was met since its frames were counted */
	struct address_space space;
	uint32_t depth;
	uint32_t hash;
	/* The addresses, then the handle of each frame, then a byte for each that tells if it is
	 * exact. */
	uint64_t words[];
};

struct stack_slot {
	uint32_t hash;
	uint32_t place; /* in `words`, plus one; 0 in a free slot */
};

/* Zero it and set `frames`. */
struct stack_cache {
	struct frame_cache *frames;
	void *memory; /* that holds the slots and the words */
	struct stack_slot *slots;
	size_t mask;
	size_t count;
	uint64_t *words;
	size_t words_used;
};

static inline const uint64_t *known_stack_handles(const struct known_stack *stack)
{
	return stack->words + stack->depth;
}

/* A stack of at least one frame that is about to be looked up. */
struct stack_key {
	const struct address_space *space;
	const struct stack *stack;
	uint32_t hash;
};

/* This starts to fetch the stack's slot, so other work before the look-up hides that wait. */
struct stack_key stack_cache_key(const struct stack_cache *cache, const struct address_space *space,
				 const struct stack *stack);
/* The result is valid until the next call. NULL on failure. */
struct known_stack *stack_cache_get(struct stack_cache *cache, const struct stack_key *key);
/* Brings the counts of frames up to date. */
MUST_CHECK int stack_cache_count(struct stack_cache *cache);
/* Counts and forgets all stacks, for a writer that is about to drop what the handles stand for. */
MUST_CHECK int stack_cache_forget(struct stack_cache *cache);
void stack_cache_free(struct stack_cache *cache);

#endif
