// SPDX-License-Identifier: MIT
#include "perf/records/callchain.h"

#include <stdlib.h>

/* A record's size has 16 bits. */
#define MOST_FRAMES (65536 / 8)
#define DEFERRED_BUDGET MIB(4)
#define DEFERRED_STEP KIB(8)

#define CONTEXT_HYPERVISOR ((uint64_t)-32)
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define CONTEXT_LOWEST ((uint64_t)-4095)

struct split {
	size_t kernel_depth;
	size_t user_depth;
	bool is_deferred;
	uint64_t cookie;
	uint64_t deferred_time;
};

/* Copies the entries up to the next context, and returns their number. */
static HOT_INLINE size_t take_frames(struct span *entries, bool big_endian, uint64_t *frames)
{
	size_t count = 0, most = entries->size / 8;
	const uint8_t *data = entries->data;

	while (count < most &&
	       (frames[count] = load64(data + 8 * count, big_endian)) < CONTEXT_LOWEST)
		count++;
	span_advance(entries, 8 * count);
	return count;
}

static HOT_INLINE void split_frames(struct callchains *chains, struct span entries, bool big_endian,
				    uint64_t context, struct split *split)
{
	while (entries.size) {
		uint64_t entry = load64(entries.data, big_endian);

		if (context == CONTEXT_USER_DEFERRED && !split->is_deferred) {
			split->is_deferred = true;
			split->cookie = entry;
		} else if (entry >= CONTEXT_LOWEST) {
			context = entry;
		} else if (context == CONTEXT_USER) {
			split->user_depth +=
				take_frames(&entries, big_endian, chains->user + split->user_depth);
			continue;
		} else if (context == CONTEXT_KERNEL || context == CONTEXT_HYPERVISOR) {
			split->kernel_depth += take_frames(&entries, big_endian,
							   chains->kernel + split->kernel_depth);
			continue;
		}
		span_advance(&entries, 8);
	}
}

static uint64_t first_context(const struct sample *sample, bool big_endian)
{
	return sample_is_in_user(sample, big_endian) ? CONTEXT_USER : CONTEXT_KERNEL;
}

void callchains_note(struct trace *trace, const struct sample *sample,
		     const struct sample_extras *extras)
{
	struct span entries = extras->callchain;
	uint64_t context = first_context(sample, trace->big_endian);

	trace->has_user_stacks |= extras->user_stack.size != 0;
	for (; entries.size && !(trace->has_kernel_stacks && trace->has_user_stacks);
	     span_advance(&entries, 8)) {
		uint64_t entry = load64(entries.data, trace->big_endian);

		if (entry >= CONTEXT_LOWEST) {
			context = entry;
			continue;
		}
		trace->has_kernel_stacks |=
			context == CONTEXT_KERNEL || context == CONTEXT_HYPERVISOR;
		trace->has_user_stacks |=
			context == CONTEXT_USER || context == CONTEXT_USER_DEFERRED;
	}
}

/* CALLCHAIN_DEFERRED: u64 cookie, nr, ips[nr]. */
int callchains_defer(struct context *ctx, struct callchains *chains, const struct attrs *attrs,
		     struct cursor body)
{
	struct sort_key key = { .key = cursor_u64(&body) };
	struct span frames = cursor_take_array(&body, cursor_u64(&body), 8);

	if (body.overrun)
		return fail(ctx, ERROR_DAMAGED, "a deferred callchain is shorter than its count");
	chains->deferred.budget = DEFERRED_BUDGET;
	chains->item.size = 0;
	chains->item.big_endian = HOST_BIG_ENDIAN;
	buffer_put_number(&chains->item, trailer_decode(attrs, body).time, 8);
	buffer_put(&chains->item, frames.data, frames.size);
	if (buffer_check(ctx, &chains->item) < 0)
		return -1;
	return sorter_add(ctx, &chains->deferred, key, buffer_span(&chains->item));
}

int callchains_finish(struct context *ctx, struct callchains *chains)
{
	return sorter_finish(ctx, &chains->deferred);
}

/* The frames never come if the task does not return to user space before perf stops. */
static int join_deferred(struct context *ctx, struct callchains *chains, bool big_endian,
			 struct split *split)
{
	struct sort_reader *reader = &chains->reader;
	struct sort_key key = { .key = split->cookie };

	if ((!reader->has_item || reader->key.key != key.key) &&
	    sorter_seek(ctx, &chains->deferred, key, reader, DEFERRED_STEP) < 0)
		return -1;
	if (!reader->has_item || reader->key.key != key.key)
		return 0;
	split->deferred_time = load64(reader->bytes.data, HOST_BIG_ENDIAN);
	for (size_t at = 8; at < reader->bytes.size; at += 8) {
		uint64_t entry = load64(reader->bytes.data + at, big_endian);

		if (entry < CONTEXT_LOWEST)
			chains->user[split->user_depth++] = entry;
	}
	return 0;
}

static int allocate_stacks(struct context *ctx, struct callchains *chains)
{
	/* The user stack may get the frames of two records. */
	chains->kernel = allocate_raw(ctx, sizeof(uint64_t) * MOST_FRAMES * 3);
	if (!chains->kernel)
		return -1;
	chains->user = chains->kernel + MOST_FRAMES;
	chains->is_exact = allocate_raw(ctx, MOST_FRAMES);
	return chains->is_exact ? 0 : -1;
}

static int unwind_dump(struct callchains *chains, const struct user_state *state, bool could_grow,
		       struct stack *stack)
{
	struct unwound unwound = { chains->user, chains->is_exact, MOST_FRAMES, 0, CUT_NONE };

	if (unwind_stack(chains->unwinder, state, &unwound) < 0)
		return -1;
	stack->depth = unwound.depth;
	stack->is_exact = chains->is_exact;
	chains->dumps.all++;
	chains->dumps.cut += unwound.cut != CUT_NONE;
	chains->dumps.too_small += unwound.cut == CUT_BY_DUMP && could_grow;
	chains->dumps.without_tables += unwound.cut == CUT_BY_TABLES && unwound.depth <= 2;
	return 0;
}

static int restore_leaf_caller(struct callchains *chains, const struct user_state *state,
			       struct stack *stack)
{
	uint64_t caller;
	int found = unwind_leaf_caller(chains->unwinder, state, chains->user[0], &caller);

	if (found <= 0)
		return found;
	memmove(chains->user + 2, chains->user + 1, (stack->depth++ - 1) * sizeof(uint64_t));
	chains->user[1] = caller;
	return 0;
}

static int use_registers(struct callchains *chains, const struct sample *sample,
			 const struct sample_extras *extras, struct event_detail *detail)
{
	struct user_state state = { detail->space.process,  detail->space.view,
				    extras->is_32_bit,      sample->attr->user_registers,
				    extras->user_registers, extras->user_stack };

	if (detail->user.depth)
		return restore_leaf_caller(chains, &state, &detail->user);
	return extras->user_stack.size
		       ? unwind_dump(chains, &state, extras->dump_could_grow, &detail->user)
		       : 0;
}

/* At a call's exit the thread may stand elsewhere, as after execve() or a signal's handler. */
static bool enters_system_call(const struct format *format)
{
	return format && format->enters_system_call;
}

int callchains_resolve(struct context *ctx, struct callchains *chains, const struct sample *sample,
		       const struct sample_extras *extras, uint32_t maps_id, bool big_endian,
		       struct event_detail *detail)
{
	struct split split = { 0 };

	if (!chains->kernel && allocate_stacks(ctx, chains) < 0)
		return -1;
	/* Each call becomes a loop with no test of the byte order in it. */
	if (big_endian)
		split_frames(chains, extras->callchain, true, first_context(sample, true), &split);
	else
		split_frames(chains, extras->callchain, false, first_context(sample, false),
			     &split);
	if (split.is_deferred &&
	    (join_deferred(ctx, chains, big_endian, &split) < 0 ||
	     maps_view(chains->maps, maps_id, MAX(sample->time, split.deferred_time),
		       &detail->space.view) < 0))
		return -1;
	detail->kernel = (struct stack){ .frames = chains->kernel, .depth = split.kernel_depth };
	detail->user =
		(struct stack){ .frames = chains->user,
				.depth = split.user_depth,
				.enters_system_call = enters_system_call(sample->attr->format) };
	return extras->user_registers.size ? use_registers(chains, sample, extras, detail) : 0;
}

void callchains_free(struct callchains *chains)
{
	unwinder_free(chains->unwinder);
	free(chains->kernel);
	free(chains->is_exact);
	sorter_free(&chains->deferred);
	buffer_free(&chains->item);
	sort_reader_free(&chains->reader);
}
