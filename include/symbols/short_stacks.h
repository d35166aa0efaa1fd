// SPDX-License-Identifier: MIT
/*
 * Stacks for the eye. Inlined functions are listed, template and generic arguments shrink to "<>",
 * and of a run of frames in the C, C++ or Rust library only the one that the program called stays.
 */
#ifndef SYMBOLS_SHORT_STACKS_H
#define SYMBOLS_SHORT_STACKS_H

#include "symbols/frames.h"

/* A stack that has grown past this ends in "...". */
#define SHORT_STACK_BYTES KIB(32)

struct short_stacks {
	struct frame_cache cache;
	struct span separator;
	struct buffer frames; /* for each function of a frame: its kind, its name and a NUL */
	struct buffer text;
	struct interner texts; /* each stack's names, innermost first, with separators between */
};

/* It is valid until the next look-up. */
struct short_stack {
	uint32_t text;   /* a handle of `texts`; stacks that read alike have the same one */
	uint64_t memo[]; /* zero at first; it has what the user added to the cache's `memo_size` */
};

/* The names hold no control characters, so `separator` can be one. */
void short_stacks_init(struct short_stacks *stacks, struct context *ctx, struct symbols *symbols,
		       const char *separator);
MUST_CHECK int short_stacks_find(struct short_stacks *stacks, const struct address_space *space,
				 const struct stack *stack, struct short_stack **found);

static inline bool short_stack_starts_in_library(const struct short_stacks *stacks, uint32_t handle)
{
	return handle != NO_HANDLE && *(bool *)interned_value(&stacks->texts, handle);
}

/* For a user that keeps no handles: bounds the memory, by forgetting all if there is too much. */
void short_stacks_trim(struct short_stacks *stacks);
void short_stacks_free(struct short_stacks *stacks);

void buffer_put_short_name(struct buffer *out, const char *name, bool is_rust);

#endif
