// SPDX-License-Identifier: MIT
/*
 * The stretch between a reader and a writer. It takes each CPU's events and losses in time order,
 * and filters them, adds stacks, hangs each loss on the next event, shifts the times and counts.
 */
#ifndef TRACE_FLOW_H
#define TRACE_FLOW_H

#include "trace/filter.h"
#include "trace/trace.h"

struct flow_lane {
	uint64_t events; /* tracepoint events written */
	uint64_t pending_loss;
	uint64_t last_time; /* of what was last written; before that, of the last loss */
	int32_t running;
	bool has_written;
	bool is_clear; /* it has written, and no loss, filter or shift awaits its next event */
};

/* Zero it, set the first four members, and call flow_prepare(). */
struct flow {
	struct context *ctx;
	struct trace *trace;
	const struct filter *filter;
	int64_t time_shift;
	struct sink *sink; /* may be set after flow_prepare() */

	bool filtering;
	struct flow_lane *lanes;
	struct format *kernel_stack;
	struct format *user_stack;
	struct format *lost;
	struct buffer sample_payload;
	struct buffer added_payload;

	uint64_t rulings[RULING_COUNT]; /* those KEPT are counted by flow_finish() */
	uint64_t first_time;            /* of the kept events, before the shift */
	uint64_t last_time;
	uint32_t last_cpu;
	bool wanted_symbols;
};

/* Selects formats and adds ours, so it comes before a writer is made. */
MUST_CHECK int flow_prepare(struct flow *flow);
struct omissions flow_omissions(const struct flow *flow);
/* `detail` may be NULL for a tracepoint. The flow changes `event`, whose `lost` is 0. */
MUST_CHECK int flow_any_event(struct flow *flow, struct event *event,
			      const struct event_detail *detail);

static inline int32_t thread_running_after(const struct event *event, bool big_endian)
{
	uint64_t next;

	if (event->format->role == ROLE_SWITCH &&
	    field_number(event->format->subject_tid, event->payload, big_endian, &next))
		return (int32_t)next;
	return event->tid;
}

/* flow_any_event() for a tracepoint with no stack, which mostly has only to be counted. */
static HOT_INLINE int flow_bare_event(struct flow *flow, struct event *event, bool big_endian)
{
	struct flow_lane *lane = &flow->lanes[event->cpu];

	if (unlikely(!lane->is_clear || event->format->symbol_need))
		return flow_any_event(flow, event, NULL);
	lane->events++;
	lane->last_time = event->time;
	lane->running = thread_running_after(event, big_endian);
	event->format->written++;
	return flow->sink->write(flow->sink, event);
}

/* `time` is 0 for loss at the end. */
void flow_loss(struct flow *flow, uint32_t cpu, uint64_t time, uint64_t count);
/* Writes carriers for the loss that no event followed, and for that whose CPU is unknown. */
MUST_CHECK int flow_finish(struct flow *flow, uint64_t unplaced_loss);
void flow_free(struct flow *flow);

#endif
