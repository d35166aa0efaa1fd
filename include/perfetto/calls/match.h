// SPDX-License-Identifier: MIT
/* Matches entries with exits by following each thread's open calls. */
#ifndef PERFETTO_CALLS_MATCH_H
#define PERFETTO_CALLS_MATCH_H

#include "base/sorter.h"
#include "perfetto/calls/pairs.h"
#include "trace/writer.h"

/* The trace processor takes no more than 512 slices within each other. */
#define MOST_OPEN_CALLS 256

/* An owner is a thread's id, or this and a CPU. Both sorters are grouped by owner. */
#define OWNER_CPU (1U << 31)

/* NULL for a CPU, and for a thread that is not listed. */
static inline const struct thread *owner_thread(const struct trace *trace, struct sort_key key)
{
	return key.group & OWNER_CPU ? NULL
				     : threads_find(&trace->threads, (int32_t)key.group, key.key);
}

/* A pair, and what its halves have shown. */
struct tracked_pair {
	struct pair pair;
	bool has_recursed;
	uint64_t matched;
	uint64_t missed_entries; /* where no loss explains it */
	uint64_t missed_exits;
	uint64_t last_series; /* in which a half was seen */
};

/* An item that is sorted by its thread and time. The payload follows it. */
struct half {
	uint32_t pair;
	uint32_t side;
	uint32_t cpu;
	int32_t tid;
};

/* An item that is sorted by its track, start and `serial`. Both payloads follow it. */
struct call {
	uint64_t end;
	uint32_t pair;
	uint32_t entry_size;
	uint32_t serial; /* rises with the entries of a thread, and is never 0 */
	/*
	 * The call with the same key that was open when this one began, or 0. If that never ends,
	 * the exit that was taken for this call's may be its own.
	 */
	uint32_t outer;
	uint32_t repeats_site; /* it returned to where the last call within `outer` did */
	uint32_t unused;
};

/* Empties `halves`, and adds to `calls`. */
MUST_CHECK int calls_match(const struct writer_setup *setup, struct tracked_pair *pairs,
			   struct sorter *halves, struct sorter *calls);

#endif
