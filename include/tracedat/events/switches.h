// SPDX-License-Identifier: MIT
/* The sched_switch events that are made from context-switch records. */
#ifndef TRACEDAT_EVENTS_SWITCHES_H
#define TRACEDAT_EVENTS_SWITCHES_H

#include "tracedat/events/added.h"

/* The fields that tell of one of the two threads; NULL for one that the format lacks. */
struct switch_fields {
	const struct field *comm;
	const struct field *pid;
	const struct field *prio;
};

struct switch_events {
	struct added_events *added;
	struct stored_format *stored;
	struct format *own_format; /* if sched_switch was not recorded */
	struct switch_fields prev;
	struct switch_fields next;
	const struct field *prev_state;
	size_t size;
};

/*
 * Viewers know one sched_switch, so these take the recorded one's format if there is one. Call
 * format_free() on `own_format` whatever the result.
 */
MUST_CHECK int switch_events_declare(struct switch_events *switches, struct added_events *added);
MUST_CHECK int switch_events_write(struct switch_events *switches,
				   const struct context_switch *change);

#endif
