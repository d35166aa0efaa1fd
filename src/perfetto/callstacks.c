// SPDX-License-Identifier: MIT
#include "perfetto/callstacks.h"

#include "perfetto/proto.h"

/* These are just short of the sizes at which the table and the buffer would double. */
#define MOST_STACKS 130000U
#define MOST_STACK_BYTES (MIB(8) - KIB(128))

enum {
	PACKET_INTERNED_DATA = 12
};
enum {
	INTERNED_CALLSTACK = 7
};
enum {
	CALLSTACK_ID = 1,
	CALLSTACK_FRAME = 2
};

/* Where each part of a stack is among its words. */
enum {
	WORD_ID,
	WORD_SEQUENCE,
	WORD_DEPTH,
	WORD_FRAMES
};

int callstacks_init(struct callstacks *stacks, const struct writer_setup *setup)
{
	*stacks = (struct callstacks){ .generation = 1 };
	return interned_frames_init(&stacks->frames, setup);
}

void callstacks_trim(struct callstacks *stacks)
{
	if (stacks->count < MOST_STACKS && stacks->words.size < MOST_STACK_BYTES &&
	    !interned_frames_are_full(&stacks->frames))
		return;
	interned_frames_forget(&stacks->frames);
	table_free(&stacks->by_hash);
	stacks->words.size = 0;
	stacks->count = 0;
	stacks->generation++;
}

static HOT_INLINE int look_up_frames(struct frame_cache *cache, const struct address_space *space,
				     const struct stack *stack, uint32_t *handles, uint64_t *hash)
{
	for (size_t i = 0; i < stack->depth; i++) {
		uint64_t handle;

		if (frame_cache_get(cache, space, stack->frames[i], stack_frame_is_exact(stack, i),
				    &handle) < 0)
			return -1;
		handles[i] = (uint32_t)handle;
		*hash = (*hash + handle + 1) * 0x9e3779b97f4a7c15;
	}
	return 0;
}

static int send_stack(struct callstacks *stacks, const uint32_t *stack, struct buffer *out)
{
	size_t interned = proto_begin(out, PACKET_INTERNED_DATA), callstack;
	const uint32_t *handles = stack + WORD_FRAMES;

	for (size_t i = 0; i < stack[WORD_DEPTH]; i++)
		if (interned_frames_send(&stacks->frames, out, stack[WORD_SEQUENCE], handles[i]) <
		    0)
			return -1;
	callstack = proto_begin(out, INTERNED_CALLSTACK);
	proto_number(out, CALLSTACK_ID, stack[WORD_ID]);
	for (size_t i = stack[WORD_DEPTH]; i > 0; i--)
		interned_frames_put_ids(&stacks->frames, out, CALLSTACK_FRAME, handles[i - 1]);
	proto_end(out, callstack);
	proto_end(out, interned);
	return 0;
}

/* The stack is built after the known ones, and stays there if it is new. */
int callstacks_intern(struct callstacks *stacks, const struct event_detail *detail,
		      uint32_t sequence, struct buffer *out, uint32_t *id)
{
	struct context *ctx = stacks->frames.setup->ctx;
	struct frame_cache *cache = &stacks->frames.cache;
	size_t depth = detail->kernel.depth + detail->user.depth;
	size_t size = (WORD_FRAMES + depth) * sizeof(uint32_t);
	uint64_t hash = (uint64_t)sequence << 32;
	uint32_t *words, *stack, known;

	if (!buffer_reserve(&stacks->words, size))
		return fail_no_memory(ctx);
	words = (void *)stacks->words.data;
	stack = words + stacks->words.size / sizeof(*words);
	stack[WORD_SEQUENCE] = sequence;
	stack[WORD_DEPTH] = (uint32_t)depth;
	if (look_up_frames(cache, &KERNEL_SPACE, &detail->kernel, stack + WORD_FRAMES, &hash) < 0 ||
	    look_up_frames(cache, &detail->space, &detail->user,
			   stack + WORD_FRAMES + detail->kernel.depth, &hash) < 0)
		return -1;
	known = table_get(&stacks->by_hash, hash);
	if (known != NO_INDEX && memcmp(words + known + WORD_SEQUENCE, stack + WORD_SEQUENCE,
					size - sizeof(*words)) == 0) {
		*id = words[known + WORD_ID];
		return 0;
	}
	*id = stack[WORD_ID] = ++stacks->count;
	stacks->words.size += size;
	if (table_set(ctx, &stacks->by_hash, hash, (size_t)(stack - words)) < 0)
		return -1;
	return send_stack(stacks, stack, out);
}

void callstacks_free(struct callstacks *stacks)
{
	interned_frames_free(&stacks->frames);
	buffer_free(&stacks->words);
	table_free(&stacks->by_hash);
}
