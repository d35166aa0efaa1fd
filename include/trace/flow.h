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

	uint64_t verdicts[VERDICT_COUNT];
	uint64_t first_time; /* of the kept events, before the shift */
	uint64_t last_time;
	uint32_t last_cpu;
	bool wanted_symbols;
};

/* Selects formats and adds ours, so it comes before a writer is made. */
MUST_CHECK int flow_prepare(struct flow *flow);
/* `detail` may be NULL for a tracepoint. The flow changes `event`. */
MUST_CHECK int flow_event(struct flow *flow, struct event *event,
			  const struct event_detail *detail);
/* `time` is 0 for loss at the end. */
void flow_loss(struct flow *flow, uint32_t cpu, uint64_t time, uint64_t count);
/* Writes carriers for the loss that no event followed, and for that whose CPU is unknown. */
MUST_CHECK int flow_finish(struct flow *flow, uint64_t unplaced_loss);
void flow_free(struct flow *flow);

#endif
