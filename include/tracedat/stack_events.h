// SPDX-License-Identifier: MIT
/* The events kernel_stack and user_stack, which show a callchain as ftrace would, or as one row. */
#ifndef TRACEDAT_STACK_EVENTS_H
#define TRACEDAT_STACK_EVENTS_H

#include "tracedat/state.h"

MUST_CHECK int stack_events_declare(struct tracedat *dat);
MUST_CHECK int stack_events_write(struct tracedat *dat, const struct event *event);

#endif
