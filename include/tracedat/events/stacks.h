// SPDX-License-Identifier: MIT
/* The events kernel_stack and user_stack, which show a callchain as ftrace would, or as one row. */
#ifndef TRACEDAT_EVENTS_STACKS_H
#define TRACEDAT_EVENTS_STACKS_H

#include "symbols/short_stacks.h"
#include "tracedat/events/added.h"
#include "tracedat/events/frame_text.h"
#include "tracedat/file/kallsyms.h"

struct stack_events {
	struct added_events *added;
	struct used_symbols *symbols;
	struct frame_texts frames;
	struct short_stacks short_stacks;   /* in their place, with --kernelshark */
	struct stored_format *kernel_stack; /* each is NULL if this trace has no such stacks */
	struct stored_format *user_stack;
};

/* Call stack_events_free() whatever the result. */
MUST_CHECK int stack_events_declare(struct stack_events *stacks, struct added_events *added,
				    struct used_symbols *symbols);
MUST_CHECK int stack_events_write(struct stack_events *stacks, const struct event *event);
/* Brings the symbols' counts of frames up to date. */
void stack_events_count_frames(struct stack_events *stacks);
void stack_events_free(struct stack_events *stacks);

#endif
