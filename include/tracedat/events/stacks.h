// SPDX-License-Identifier: MIT
/* The events kernel_stack and user_stack, which show a callchain as ftrace would, or as one row. */
#ifndef TRACEDAT_EVENTS_STACKS_H
#define TRACEDAT_EVENTS_STACKS_H

#include "tracedat/events/added.h"
#include "tracedat/events/frame_text.h"
#include "tracedat/file/kallsyms.h"

struct stack_events {
	struct added_events *added;
	struct used_symbols *symbols;
	struct frame_texts frames;
	struct stored_format *kernel_stack; /* each is NULL if this trace has no such stacks */
	struct stored_format *user_stack;
};

/* Call frame_texts_free() on `frames` whatever the result. */
MUST_CHECK int stack_events_declare(struct stack_events *stacks, struct added_events *added,
				    struct used_symbols *symbols);
MUST_CHECK int stack_events_write(struct stack_events *stacks, const struct event *event);

#endif
