// SPDX-License-Identifier: MIT
/* One event on its way from the reader to a writer. Its memory is valid only during the call. */
#ifndef TRACE_EVENT_H
#define TRACE_EVENT_H

#include "trace/format.h"

struct event {
	uint64_t time; /* nanoseconds */
	struct format *format;
	struct span payload; /* in the trace's byte order, at least COMMON_SIZE bytes */
	uint32_t cpu;
	int32_t tid;   /* the kernel's id, as in the payload */
	uint64_t lost; /* events lost on this CPU just before this one */
};

#define NANOSECONDS UINT64_C(1000000000) /* in a second */

/* Addresses, innermost first. */
struct stack {
	const uint64_t *frames;
	size_t depth;
};

/* What a sample tells beside its payload. */
struct event_detail {
	struct stack kernel;
	struct stack user;
	/* Whose maps the user addresses refer to, and when: a deferred stack is taken later. */
	uint32_t process;
	uint64_t user_time;
	/* For FORMAT_SAMPLE, whose payload is made from these. */
	uint64_t ip;
	uint64_t period;
	uint64_t address;
	bool in_kernel;
};

/* A writer. Each CPU's events come in time order; the CPUs are interleaved in any way. */
struct sink {
	int (*write)(struct sink *sink, const struct event *event);
	/* Writes what remains, once all events are in. */
	int (*finish)(struct sink *sink);
	void (*free)(struct sink *sink);
};

#endif
