// SPDX-License-Identifier: MIT
/*
 * The trace processor joins a raw system call's entry to the thread's next exit, whatever went
 * missing between them. So a dry run finds the entries whose exits may be missing: each is its
 * thread's last half before a break.
 */
#ifndef PERFETTO_CALLS_CUT_H
#define PERFETTO_CALLS_CUT_H

#include "trace/breaks.h"

struct last_half {
	uint64_t time;
	bool is_entry;
};

/* Zeroed, it cuts no call. Otherwise set the first three members. */
struct cut_calls {
	const struct event_type *entry;
	const struct event_type *exit;
	const struct breaks *breaks;
	ARRAY(struct last_half) halves;
	struct table by_thread_and_break;
};

/* For every tracepoint of the dry run. */
MUST_CHECK int cut_calls_note(struct context *ctx, struct cut_calls *calls,
			      const struct event *event);
/* Whether the call that this entry begins may end in a break. */
bool cut_calls_include(const struct cut_calls *calls, const struct event *entry);
void cut_calls_free(struct cut_calls *calls);

#endif
