// SPDX-License-Identifier: MIT
#include "perfetto/callstacks.h"

#include "perfetto/proto.h"

/* These are just short of the sizes at which the table and the buffer would double. */
#define MOST_STACKS 130000U
#define MOST_STACK_BYTES (MIB(8) - KIB(128))

/*
 * The note of a kernel half is its serial. That of a user half tells which stack it was last part
 * of: the sequence, the serial of the kernel half, and in the lowest bits the stack's id.
 */
#define ID_BITS 20
#define SERIAL_BITS 24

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
	*stacks = (struct callstacks){ .generation = 1, .cache.frames = &stacks->frames.cache };
	return interned_frames_init(&stacks->frames, setup);
}

int callstacks_trim(struct callstacks *stacks)
{
	if (stacks->count < MOST_STACKS && stacks->words.size < MOST_STACK_BYTES &&
	    stacks->kernel_serial + 1 < 1U << SERIAL_BITS &&
	    !interned_frames_are_full(&stacks->frames))
		return 0;
	if (stack_cache_forget(&stacks->cache) < 0)
		return -1;
	interned_frames_forget(&stacks->frames);
	table_free(&stacks->by_hash);
	stacks->words.size = 0;
	stacks->count = stacks->kernel_serial = 0;
	stacks->generation++;
	return 0;
}

static void copy_handles(uint32_t *handles, const struct known_stack *half)
{
	for (size_t i = 0; i < half->depth; i++)
		handles[i] = (uint32_t)known_stack_handles(half)[i];
}

static int look_up_kernel_half(struct callstacks *stacks, const struct stack *stack,
			       uint32_t *handles, uint64_t *serial)
{
	const struct address_space space = KERNEL_SPACE;
	struct stack_key key = stack_cache_key(&stacks->cache, &space, stack);
	struct known_stack *half = stack_cache_get(&stacks->cache, &key);

	if (!half)
		return -1;
	if (!half->note)
		half->note = ++stacks->kernel_serial;
	*serial = half->note;
	copy_handles(handles, half);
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

/* `stack` lies just after the known ones, and stays there if it is new. */
static int find_or_send(struct callstacks *stacks, uint32_t *stack, struct buffer *out,
			uint32_t *id)
{
	const uint32_t *words = (void *)stacks->words.data;
	size_t count = WORD_FRAMES + stack[WORD_DEPTH];
	uint64_t hash = 0;
	uint32_t known;

	for (size_t i = WORD_SEQUENCE; i < count; i++)
		hash = (hash + stack[i] + 1) * 0x9e3779b97f4a7c15;
	known = table_get(&stacks->by_hash, hash);
	if (known != NO_INDEX && memcmp(words + known + WORD_SEQUENCE, stack + WORD_SEQUENCE,
					(count - WORD_SEQUENCE) * sizeof(*words)) == 0) {
		*id = words[known + WORD_ID];
		return 0;
	}
	*id = stack[WORD_ID] = ++stacks->count;
	stacks->words.size += count * sizeof(*words);
	if (table_set(stacks->frames.setup->ctx, &stacks->by_hash, hash, (size_t)(stack - words)) <
	    0)
		return -1;
	return send_stack(stacks, stack, out);
}

int callstacks_intern(struct callstacks *stacks, const struct event_detail *detail,
		      uint32_t sequence, struct buffer *out, uint32_t *id)
{
	size_t depth = detail->kernel.depth + detail->user.depth;
	uint32_t *stack =
		(void *)buffer_reserve(&stacks->words, (WORD_FRAMES + depth) * sizeof(*stack));
	struct stack_key key = { 0 };
	struct known_stack *user;
	uint64_t serial = 0, rest;

	if (!stack)
		return fail_no_memory(stacks->frames.setup->ctx);
	stack[WORD_SEQUENCE] = sequence;
	stack[WORD_DEPTH] = (uint32_t)depth;
	if (detail->user.depth)
		key = stack_cache_key(&stacks->cache, &detail->space, &detail->user);
	if (detail->kernel.depth &&
	    look_up_kernel_half(stacks, &detail->kernel, stack + WORD_FRAMES, &serial) < 0)
		return -1;
	if (!detail->user.depth)
		return find_or_send(stacks, stack, out, id);
	user = stack_cache_get(&stacks->cache, &key);
	if (!user)
		return -1;
	rest = (uint64_t)sequence << SERIAL_BITS | serial;
	if (FAST_PATHS && user->note >> ID_BITS == rest) {
		*id = user->note & ((1U << ID_BITS) - 1);
		return 0;
	}
	copy_handles(stack + WORD_FRAMES + detail->kernel.depth, user);
	if (find_or_send(stacks, stack, out, id) < 0)
		return -1;
	user->note = rest << ID_BITS | *id;
	return 0;
}

void callstacks_free(struct callstacks *stacks)
{
	stack_cache_free(&stacks->cache);
	interned_frames_free(&stacks->frames);
	buffer_free(&stacks->words);
	table_free(&stacks->by_hash);
}
