// SPDX-License-Identifier: MIT
/* What happened, on its way from the reader to a writer. It is valid only during the call. */
#ifndef TRACE_EVENT_H
#define TRACE_EVENT_H

#include "trace/event_types.h"

#define NANOSECONDS UINT64_C(1000000000) /* in a second */

/* Addresses, innermost first. */
struct stack {
	const uint64_t *frames;
	size_t depth;
};

/* What a sample tells beside a tracepoint's payload. */
struct event_detail {
	struct stack kernel;
	struct stack user;
	/* Whose maps the user addresses refer to, and when: a deferred stack is taken later. */
	uint32_t process;
	uint64_t user_time;

	/* These are for an event that has no payload. */
	uint64_t ip;
	uint64_t period;
	uint64_t address;
	bool in_kernel;
};

/* A hit of a tracepoint, or a sample of another event. */
struct event {
	uint64_t time; /* nanoseconds */
	const struct event_type *type;
	/* In the trace's byte order, and at least COMMON_SIZE bytes if the type has a format. */
	struct span payload;
	uint32_t cpu;
	int32_t tid;                       /* the kernel's id, as in the payload */
	const struct event_detail *detail; /* NULL for a tracepoint with nothing but its payload */
};

/* Events that perf lost, after the CPU's last event and before its next. */
struct loss {
	uint64_t time; /* of that next event; if there is none, a time to show the loss at */
	uint32_t cpu;
	uint64_t count;
};

static inline int32_t thread_running_after(const struct event *event, bool big_endian)
{
	const struct format *format = event->type->format;
	uint64_t next;

	if (format && format->role == ROLE_SWITCH &&
	    field_number(format->subject_tid, event->payload, big_endian, &next))
		return (int32_t)next;
	return event->tid;
}

#endif
