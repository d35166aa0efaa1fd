// SPDX-License-Identifier: MIT
/*
 * Charges each wait to what its waker did meanwhile. Who ends a wait is known only at its end, so
 * this goes through time backwards. At any instant the threads then form a forest: a thread that
 * another will wake hangs under that one, and each root holds up all that hang under it.
 */
#ifndef WAITS_CAUSES_H
#define WAITS_CAUSES_H

#include "base/spool.h"
#include "waits/findings.h"

/* A thread leaves the state that its last turn began. Its first turn is from STATE_UNKNOWN. */
struct turn {
	uint64_t time;
	uint32_t thread;
	enum thread_state state;
	uint32_t waker;     /* the thread that ends a wait, or NO_INDEX */
	uint32_t unused;    /* so that all bytes are set */
	struct place place; /* the waker's as it does so, or else where the thread blocked */
};

/* `turns` are of all threads, in time order. */
MUST_CHECK int causes_find(struct findings *findings, const struct spool *turns);

#endif
