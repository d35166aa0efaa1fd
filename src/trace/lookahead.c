// SPDX-License-Identifier: MIT
#include "trace/lookahead.h"

static struct lookahead *lookahead_of(struct writer *writer)
{
	return container_of(writer, struct lookahead, writer);
}

static int release_oldest(struct lookahead *lookahead)
{
	return writer_take_event(lookahead->next,
				 &lookahead->held[lookahead->released++ % HELD_EVENTS].event);
}

int lookahead_flush(struct lookahead *lookahead)
{
	while (lookahead->released != lookahead->taken)
		if (release_oldest(lookahead) < 0)
			return -1;
	return 0;
}

static const void *copy_to(uint8_t **at, const void *data, size_t size)
{
	void *copy = *at;

	if (!size)
		return NULL;
	*at = mempcpy(copy, data, size);
	return copy;
}

static int hold(struct context *ctx, struct held_event *held, const struct event *event)
{
	const struct event_detail *detail = event->detail;
	size_t kernel = detail->kernel.depth * sizeof(uint64_t);
	size_t user = detail->user.depth * sizeof(uint64_t);
	size_t counters = detail->counter_count * sizeof(struct counter);
	size_t flags = detail->user.is_exact ? detail->user.depth * sizeof(bool) : 0;
	uint8_t *at = buffer_reserve(&held->bytes,
				     kernel + user + counters + flags + event->payload.size);

	if (!at)
		return fail_no_memory(ctx);
	held->detail = *detail;
	held->detail.kernel.frames = copy_to(&at, detail->kernel.frames, kernel);
	held->detail.user.frames = copy_to(&at, detail->user.frames, user);
	held->detail.counters = copy_to(&at, detail->counters, counters);
	held->detail.user.is_exact = copy_to(&at, detail->user.is_exact, flags);
	held->event = *event;
	held->event.payload.data = copy_to(&at, event->payload.data, event->payload.size);
	held->event.detail = &held->detail;
	return 0;
}

static int take_event(struct writer *writer, const struct event *event)
{
	struct lookahead *lookahead = lookahead_of(writer);
	struct held_event *held = &lookahead->held[lookahead->taken % HELD_EVENTS];

	if (!event->detail)
		return lookahead_flush(lookahead) < 0 ? -1
						      : writer_take_event(lookahead->next, event);
	if ((lookahead->taken - lookahead->released == HELD_EVENTS &&
	     release_oldest(lookahead) < 0) ||
	    hold(lookahead->ctx, held, event) < 0)
		return -1;
	lookahead->taken++;
	if (held->detail.user.depth)
		frame_cache_expect(lookahead->next->stack_cache, &held->detail.space,
				   &held->detail.user);
	return 0;
}

/* The next writer, once it has had all that is held; or NULL. */
static struct writer *flushed(struct writer *writer)
{
	return lookahead_flush(lookahead_of(writer)) < 0 ? NULL : lookahead_of(writer)->next;
}

static int take_switch(struct writer *writer, const struct context_switch *change)
{
	struct writer *next = flushed(writer);

	return next ? next->context_switch(next, change) : -1;
}

static int take_gap(struct writer *writer, const struct gap *gap)
{
	struct writer *next = flushed(writer);

	return next ? next->gap(next, gap) : -1;
}

static int take_loss(struct writer *writer, const struct loss *loss)
{
	struct writer *next = flushed(writer);

	return next ? next->loss(next, loss) : -1;
}

static int take_stint(struct writer *writer, const struct stint *stint)
{
	struct writer *next = flushed(writer);

	return next ? next->stint(next, stint) : -1;
}

struct writer *lookahead_init(struct lookahead *lookahead, const struct writer_setup *setup,
			      struct writer *next)
{
	if (!FAST_PATHS || !next->stack_cache || !setup->trace->has_user_stacks)
		return next;
	lookahead->ctx = setup->ctx;
	lookahead->next = next;
	lookahead->writer = (struct writer){
		.tracepoint = take_event,
		.sample = take_event,
		.context_switch = take_switch,
		.gap = take_gap,
		.loss = take_loss,
		.stint = take_stint,
	};
	return &lookahead->writer;
}

void lookahead_free(struct lookahead *lookahead)
{
	for (size_t i = 0; i < HELD_EVENTS; i++)
		buffer_free(&lookahead->held[i].bytes);
}
