// SPDX-License-Identifier: MIT
/*
 * Events that wait for their pages. The size of a page and each CPU's place in the file depend on
 * all events, and the survey has not seen those that are added. So they are counted and noted in
 * order, in a scratch file unless they are few, and played into pages at the end.
 *
 * Stacks are most of such a trace, and most come again and again. One that does is noted in full
 * only twice, and from then on as a repeat.
 */
#ifndef TRACEDAT_FILE_DRAFT_H
#define TRACEDAT_FILE_DRAFT_H

#include "tracedat/file/cpu_buffers.h"

/* Where an event comes in the trace. */
struct draft_place {
	uint64_t time;
	uint32_t cpu;
	bool lacks_thread; /* its common_pid is set as the draft is played */
};

/* Kept beside whatever makes a payload that may come again, in any thread. It is zero at first. */
struct draft_memo {
	uint64_t position; /* among all the payloads that were kept */
	uint32_t size;     /* 0 until it is kept */
	bool was_seen;
};

/* Zero it and call draft_init(). */
struct draft {
	struct context *ctx;
	struct cpu_buffers *buffers;
	struct page_counter *counters; /* by CPU */
	size_t largest_payload;
	uint64_t kept_end; /* the position of the next payload that is kept */

	struct buffer block; /* the last entries */
	uint64_t stored_blocks;
	int fd; /* of those */
	struct job_ring ring;
};

/* Call draft_free() whatever the result. */
MUST_CHECK int draft_init(struct context *ctx, struct draft *draft, struct cpu_buffers *buffers);

/* `memo` may be NULL. */
MUST_CHECK int draft_add(struct draft *draft, struct draft_place place, struct span payload,
			 struct draft_memo *memo);
bool draft_can_repeat(const struct draft *draft, const struct draft_memo *memo);
MUST_CHECK int draft_repeat(struct draft *draft, struct draft_place place, int32_t tid,
			    const struct draft_memo *memo);
MUST_CHECK int draft_add_loss(struct draft *draft, uint32_t cpu, uint64_t count);

/* Chooses the size of the buffers' pages, and tells the extents how many each CPU fills. */
void draft_size_extents(const struct draft *draft);
/* Adds all to the buffers, once their extents are planned. */
MUST_CHECK int draft_play(struct draft *draft, int32_t unknown_tid);
void draft_free(struct draft *draft);

#endif
