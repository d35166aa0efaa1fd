// SPDX-License-Identifier: MIT
/*
 * Holds a few events back from a writer, while their stacks are fetched into the processor's cache.
 * A program has many stacks, and waiting for memory would otherwise be half of a writer's time.
 */
#ifndef TRACE_LOOKAHEAD_H
#define TRACE_LOOKAHEAD_H

#include "trace/writer.h"

#define HELD_EVENTS 4

struct held_event {
	struct event event;
	struct event_detail detail;
	struct buffer bytes; /* that those two point to */
};

struct lookahead {
	struct writer writer; /* takes the calls that the pipeline makes */
	struct writer *next;
	struct context *ctx;
	struct held_event held[HELD_EVENTS];
	unsigned int taken; /* these two count events, and wrap around */
	unsigned int released;
};

/* `lookahead` is zeroed. Returns the writer to call in place of `next`, which may be that one. */
struct writer *lookahead_init(struct lookahead *lookahead, const struct writer_setup *setup,
			      struct writer *next);
/* Hands over all that is held. */
MUST_CHECK int lookahead_flush(struct lookahead *lookahead);
void lookahead_free(struct lookahead *lookahead);

#endif
