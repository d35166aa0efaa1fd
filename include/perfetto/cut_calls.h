// SPDX-License-Identifier: MIT
/*
 * The trace processor joins a raw system call's entry to the thread's next exit, whatever went
 * missing between them. So two dry runs find the entries whose exits may be missing: the first
 * finds the breaks, and the second each thread's last half before each break.
 */
#ifndef PERFETTO_CUT_CALLS_H
#define PERFETTO_CUT_CALLS_H

#include "perfetto/breaks.h"
#include "trace/event.h"

struct last_half {
	uint64_t time;
	bool is_entry;
};

/* Zeroed, it cuts no call. Otherwise set both types, and call breaks_init(). */
struct cut_calls {
	const struct event_type *entry;
	const struct event_type *exit;
	struct breaks breaks;
	ARRAY(struct last_half) halves;
	struct table by_thread_and_break;
};

/* For every tracepoint of the second dry run, when the breaks are sealed. */
MUST_CHECK int cut_calls_survey(struct context *ctx, struct cut_calls *calls,
				const struct event *event);
/* Whether the call that this entry begins may end in a break. */
bool cut_calls_include(const struct cut_calls *calls, const struct event *entry);
void cut_calls_free(struct cut_calls *calls);

#endif
