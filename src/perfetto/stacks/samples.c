// SPDX-License-Identifier: MIT
#include "perfetto/stacks/samples.h"

#include <stdlib.h>

#include "base/text.h"
#include "perfetto/packets.h"
#include "perfetto/proto.h"

/* These bound the memory: at either, all stacks are forgotten. */
#define MOST_CALLSTACKS 130000U
#define MOST_CALLSTACK_BYTES (MIB(8) - KIB(128))

enum {
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_DEFAULTS = 59,
	PACKET_PERF_SAMPLE = 66
};
enum {
	INCREMENTAL_STATE_CLEARED = 1,
	NEEDS_INCREMENTAL_STATE = 2
};
enum {
	DEFAULTS_PERF_SAMPLE = 12,
	SAMPLE_DEFAULTS_TIMEBASE = 1,
	TIMEBASE_NAME = 10
};
enum {
	SAMPLE_CPU = 1,
	SAMPLE_PID = 2,
	SAMPLE_TID = 3,
	SAMPLE_CALLSTACK = 4,
	SAMPLE_CPU_MODE = 5,
	SAMPLE_TIMEBASE_COUNT = 6
};
enum {
	MODE_KERNEL = 1,
	MODE_USER = 2
};

enum {
	INTERNED_CALLSTACK = 7,
	CALLSTACK_ID = 1,
	CALLSTACK_FRAME = 2
};

/*
 * Perfetto's callstack is a kernel stack and a user stack as one. A kernel stack gets a serial
 * number, and a user stack remembers the callstack that it was last a part of.
 */
struct stack_memo {
	uint32_t kernel_serial;
	uint32_t sequence;
	uint32_t callstack;
};

int samples_init(struct samples *samples, struct packets *packets)
{
	const struct writer_setup *setup = packets->setup;

	*samples = (struct samples){ .packets = packets, .generation = 1 };
	interned_frames_init(&samples->frames, setup, sizeof(struct stack_memo));
	samples->sessions =
		allocate(setup->ctx, setup->trace->types.all.count, sizeof(*samples->sessions));
	return samples->sessions ? 0 : -1;
}

static void forget_stacks_if_full(struct samples *samples)
{
	if (interner_count(&samples->callstacks) < MOST_CALLSTACKS &&
	    samples->callstacks.entries.size < MOST_CALLSTACK_BYTES &&
	    samples->kernel_serial < UINT32_MAX && !interned_frames_are_full(&samples->frames))
		return;
	interner_clear(&samples->callstacks);
	samples->kernel_serial = 0;
	samples->generation++;
	interned_frames_forget(&samples->frames);
}

static int send_callstack(struct samples *samples, uint32_t id)
{
	const uint32_t *key = (const void *)samples->key.data;
	size_t depth = samples->key.size / sizeof(*key) - 1;
	struct buffer *out = &samples->packets->out;
	size_t interned = proto_begin(out, PACKET_INTERNED_DATA), callstack;

	for (size_t i = 1; i <= depth; i++)
		if (interned_frames_send(&samples->frames, out, key[0], key[i]) < 0)
			return -1;
	callstack = proto_begin(out, INTERNED_CALLSTACK);
	proto_number(out, CALLSTACK_ID, id);
	for (size_t i = depth; i > 0; i--)
		interned_frames_put_ids(&samples->frames, out, CALLSTACK_FRAME, key[i]);
	proto_end(out, callstack);
	proto_end(out, interned);
	return 0;
}

/* Sets the id of the callstack in `key`. If that is new, it is added to the open packet. */
static int intern_callstack(struct samples *samples, uint32_t *id)
{
	struct context *ctx = samples->packets->setup->ctx;
	uint32_t handle, *known;

	if (buffer_check(ctx, &samples->key) < 0 ||
	    intern(ctx, &samples->callstacks, buffer_span(&samples->key), sizeof(*id), &handle) < 0)
		return -1;
	known = interned_value(&samples->callstacks, handle);
	*id = *known ? *known : (uint32_t)interner_count(&samples->callstacks);
	if (*known)
		return 0;
	*known = *id;
	return send_callstack(samples, *id);
}

static void add_to_key(struct samples *samples, const uint64_t *handles, size_t depth)
{
	uint32_t *room = (void *)buffer_reserve(&samples->key, depth * sizeof(*room));

	if (!room)
		return;
	for (size_t i = 0; i < depth; i++)
		room[i] = (uint32_t)handles[i];
	samples->key.size += depth * sizeof(*room);
}

/* The two stacks have at least one frame between them. */
static int find_callstack(struct samples *samples, const struct event_detail *stacks,
			  uint32_t sequence, uint32_t *id)
{
	struct frame_cache *cache = &samples->frames.cache;
	struct known_stack known;
	struct stack_memo *memo;
	uint32_t serial = 0;

	samples->key.size = 0;
	buffer_put(&samples->key, &sequence, sizeof(sequence));
	if (stacks->kernel.depth) {
		if (frame_cache_get_stack(cache, &KERNEL_SPACE, &stacks->kernel, &known) < 0)
			return -1;
		memo = known.memo;
		if (!memo->kernel_serial)
			memo->kernel_serial = ++samples->kernel_serial;
		serial = memo->kernel_serial;
		add_to_key(samples, known.handles, stacks->kernel.depth);
	}
	if (!stacks->user.depth)
		return intern_callstack(samples, id);
	if (frame_cache_get_stack(cache, &stacks->space, &stacks->user, &known) < 0)
		return -1;
	memo = known.memo;
	if (!FAST_PATHS || memo->sequence != sequence || memo->kernel_serial != serial) {
		*memo = (struct stack_memo){ serial, sequence, 0 };
		add_to_key(samples, known.handles, stacks->user.depth);
		if (intern_callstack(samples, &memo->callstack) < 0)
			return -1;
	}
	*id = memo->callstack;
	return 0;
}

static int open_session(struct samples *samples, struct perf_session *session)
{
	const struct writer_setup *setup = samples->packets->setup;

	session->sequence = SEQUENCE_FIRST_SAMPLES + samples->session_count++;
	session->totals = allocate(setup->ctx, setup->trace->cpu_count, sizeof(*session->totals));
	return session->totals ? 0 : -1;
}

/* The defaults name the session's event, and are cleared with the tables. */
static int clear_sequence(struct samples *samples, struct perf_session *session, const char *name)
{
	struct buffer *out = &samples->packets->out;
	size_t packet = packets_begin(samples->packets), defaults, of_samples, timebase;

	session->generation = samples->generation;
	packets_put_sequence(samples->packets, session->sequence);
	proto_number(out, PACKET_SEQUENCE_FLAGS, INCREMENTAL_STATE_CLEARED);
	defaults = proto_begin(out, PACKET_DEFAULTS);
	of_samples = proto_begin(out, DEFAULTS_PERF_SAMPLE);
	timebase = proto_begin(out, SAMPLE_DEFAULTS_TIMEBASE);
	proto_bytes(out, TIMEBASE_NAME, span_of(name));
	proto_end(out, timebase);
	proto_end(out, of_samples);
	proto_end(out, defaults);
	return packets_end(samples->packets, packet);
}

/* A tracepoint's mode shows only where it has a kernel stack. */
static void put_mode(struct buffer *out, const struct event *event)
{
	if (event->type->kind == EVENT_SAMPLE)
		proto_number(out, SAMPLE_CPU_MODE,
			     event->detail->in_kernel ? MODE_KERNEL : MODE_USER);
	else if (event->detail->kernel.depth)
		proto_number(out, SAMPLE_CPU_MODE, MODE_KERNEL);
}

static int write_row(struct samples *samples, const struct event *event, int32_t process,
		     const struct event_detail *stacks)
{
	struct perf_session *session = &samples->sessions[event->type->index];
	const struct writer_setup *setup = samples->packets->setup;
	struct buffer *out = &samples->packets->out;
	size_t packet, sample;
	uint32_t callstack;

	forget_stacks_if_full(samples);
	if ((!session->totals && open_session(samples, session) < 0) ||
	    (session->generation != samples->generation &&
	     clear_sequence(samples, session, event->type->name) < 0))
		return -1;
	session->written++;
	session->totals[event->cpu] +=
		event->type->kind == EVENT_SAMPLE ? event->detail->period : 1;
	packet = packets_begin_at(samples->packets, event->time);
	packets_put_sequence(samples->packets, session->sequence);
	proto_number(out, PACKET_SEQUENCE_FLAGS, NEEDS_INCREMENTAL_STATE);
	if (find_callstack(samples, stacks, session->sequence, &callstack) < 0)
		return -1;
	sample = proto_begin(out, PACKET_PERF_SAMPLE);
	proto_number(out, SAMPLE_CPU, MIN(cpu_number(setup->trace, event->cpu), MOST_CPUS - 1));
	proto_number(out, SAMPLE_PID, (uint32_t)process);
	proto_number(out, SAMPLE_TID, (uint32_t)event->tid);
	proto_number(out, SAMPLE_CALLSTACK, callstack);
	put_mode(out, event);
	proto_number(out, SAMPLE_TIMEBASE_COUNT, session->totals[event->cpu]);
	proto_end(out, sample);
	return packets_end(samples->packets, packet);
}

static int write_ip(struct samples *samples, const struct event *event, int32_t process)
{
	struct event_detail stacks = { .space = event->detail->space };

	*(event->detail->in_kernel ? &stacks.kernel : &stacks.user) =
		(struct stack){ .frames = &event->detail->ip, .depth = 1, .is_only_address = true };
	return write_row(samples, event, process, &stacks);
}

int samples_write(struct samples *samples, const struct event *event, int32_t process)
{
	const struct event_detail *detail = event->detail;

	samples->kernel_stacks += detail->kernel.depth != 0;
	samples->user_stacks += detail->user.depth != 0;
	if (detail->kernel.depth || detail->user.depth)
		return write_row(samples, event, process, detail);
	return event->type->kind == EVENT_SAMPLE ? write_ip(samples, event, process) : 0;
}

void samples_free(struct samples *samples)
{
	if (!samples->sessions)
		return;
	for (size_t i = 0; i < samples->packets->setup->trace->types.all.count; i++)
		free(samples->sessions[i].totals);
	free(samples->sessions);
	interned_frames_free(&samples->frames);
	interner_free(&samples->callstacks);
	buffer_free(&samples->key);
}
