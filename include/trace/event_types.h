// SPDX-License-Identifier: MIT
/* The kinds of event in a trace, and how much of each was recorded. A zeroed set is empty. */
#ifndef TRACE_EVENT_TYPES_H
#define TRACE_EVENT_TYPES_H

#include "base/table.h"
#include "trace/format/format.h"

enum event_kind {
	EVENT_TRACEPOINT, /* only these have a format, and payloads */
	EVENT_SAMPLE,     /* one of perf's other events, such as cycles */
	EVENT_SWITCH,     /* sched_switch, where only context-switch records tell of it */
};

struct event_type {
	enum event_kind kind;
	uint32_t index; /* among the trace's types */
	const char *system;
	const char *name;
	struct format *format;

	unsigned int times_recorded; /* how many of the recording's attrs are this one */
	uint64_t samples;            /* before any filter of ours */
	bool lacks_payloads;         /* it stands for a tracepoint that was recorded without them */
	bool is_partial;             /* recorded only while chosen tasks ran, or through a filter */
	bool is_thinned;             /* sampled, and so with only some of its hits */

	char own_name[]; /* for an EVENT_SAMPLE */
};

/* Whether it fired, was not sampled, and was given to perf only once. `type` may be NULL. */
static inline bool is_pairable(const struct event_type *type)
{
	return type && type->times_recorded == 1 && type->samples && !type->is_thinned;
}

struct event_types {
	ARRAY(struct event_type *) all;
	struct table by_format_id;
};

/* Takes over `format`, also on failure. Its id must be new. */
struct event_type *event_types_add_tracepoint(struct context *ctx, struct event_types *types,
					      struct format *format);
/* The type perf:perf_NAME, which is added if it is new. */
struct event_type *event_types_add_sample(struct context *ctx, struct event_types *types,
					  const char *name);
/* The type sched:sched_switch, which is added if it was not recorded. */
struct event_type *event_types_add_switch(struct context *ctx, struct event_types *types);
/* These two return NULL if there is none. */
struct event_type *event_types_by_format_id(const struct event_types *types, uint64_t id);
struct event_type *event_types_find(const struct event_types *types, const char *system,
				    const char *name);
void event_types_free(struct event_types *types);

#endif
