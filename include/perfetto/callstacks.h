// SPDX-License-Identifier: MIT
/* Whole stacks, each sent once to a packet sequence and then known by its id. */
#ifndef PERFETTO_CALLSTACKS_H
#define PERFETTO_CALLSTACKS_H

#include "perfetto/interned_frames.h"

struct callstacks {
	struct interned_frames frames;
	struct stack_cache cache; /* of the kernel's and the user's halves */
	uint32_t kernel_serial;   /* the last that a kernel half was given */
	/*
	 * Each stack in 32-bit words: its id, its sequence, its depth, and the handles of its
	 * frames from the innermost on.
	 */
	struct buffer words;
	struct table by_hash; /* gives the index of a stack's first word */
	uint32_t count;
	/* It counts from 1. When it has changed, a sequence must clear its tables. */
	uint64_t generation;
};

/* Call callstacks_free() whatever the result. */
MUST_CHECK int callstacks_init(struct callstacks *stacks, const struct writer_setup *setup);
/* Forgets everything and starts a new generation, if the memory for stacks is used up. */
MUST_CHECK int callstacks_trim(struct callstacks *stacks);
/*
 * Sets `*id` for the kernel and the user stack as one, which has at least one frame. If that is new
 * to the sequence, it appends interned data to the packet that is open in `out`.
 */
MUST_CHECK int callstacks_intern(struct callstacks *stacks, const struct event_detail *detail,
				 uint32_t sequence, struct buffer *out, uint32_t *id);
void callstacks_free(struct callstacks *stacks);

#endif
