// SPDX-License-Identifier: MIT
/* The events that the converter adds: their formats and their payloads. */
#ifndef TRACE_ADDED_H
#define TRACE_ADDED_H

#include "trace/event.h"
#include "trace/trace.h"

/* Each adds a format to the trace and raises its `largest_added_payload`. */
struct format *added_kernel_stack_format(struct context *ctx, struct trace *trace);
struct format *added_user_stack_format(struct context *ctx, struct trace *trace);
struct format *added_lost_format(struct context *ctx, struct trace *trace);
/* The event is named perf_NAME. */
struct format *added_sample_format(struct context *ctx, struct trace *trace, const char *name);

/* Each replaces the content of `payload` with that of `event`, whose format and tid are set. */
void added_kernel_stack(struct buffer *payload, const struct trace *trace,
			const struct event *event, struct stack stack);
/* Takes as many frames off `stack` as one event can hold: all, unless they are thousands. */
void added_user_stack(struct buffer *payload, const struct trace *trace, const struct event *event,
		      const struct event_detail *detail, struct stack *stack);
void added_lost(struct buffer *payload, const struct event *event, uint64_t count);
void added_sample(struct buffer *payload, const struct trace *trace, const struct event *event,
		  const struct event_detail *detail);

#endif
