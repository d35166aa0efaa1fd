// SPDX-License-Identifier: MIT
/*
 * Follows each thread from state to state, and sums the times. A thread's switches and wake-ups
 * come from any CPU, so they are sorted first.
 */
#ifndef WAITS_STATES_H
#define WAITS_STATES_H

#include "base/sorter.h"
#include "waits/findings.h"

/* Within a nanosecond they count in this order. */
enum mark_kind {
	MARK_WAKE,
	MARK_OUT,
	MARK_IN,
	MARK_OUT_AT_ONCE, /* of a stint that has no length */
};

/* Something happens to a thread. */
struct mark {
	uint32_t thread;
	uint32_t cpu;
	uint32_t waker; /* NO_INDEX unless a thread is known to have woken it */
	struct place place;
	uint8_t state; /* in which it goes out */
	bool saw_start;
	bool saw_end;
	uint8_t unused; /* so that all bytes are set */
};

MUST_CHECK int marks_add(struct context *ctx, struct sorter *marks, uint64_t time,
			 enum mark_kind kind, const struct mark *mark);
/*
 * Takes the marks, and adds all times, waits and causes. Waits count only within `covered`, in
 * which no CPU is missing.
 */
MUST_CHECK int states_follow(struct findings *findings, struct sorter *marks,
			     struct interval covered);

#endif
