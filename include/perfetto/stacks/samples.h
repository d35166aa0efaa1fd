// SPDX-License-Identifier: MIT
/*
 * Samples and the stacks of tracepoints, as rows of perf_sample. Each event has a packet sequence
 * of its own, of which the trace processor makes a perf session.
 */
#ifndef PERFETTO_STACKS_SAMPLES_H
#define PERFETTO_STACKS_SAMPLES_H

#include "perfetto/packets.h"
#include "perfetto/stacks/frames.h"

struct perf_session {
	uint32_t sequence;
	uint64_t generation; /* of the stacks that it was sent */
	uint64_t *totals;    /* by CPU: the sum of the periods; NULL before the first sample */
	uint64_t written;
};

struct samples {
	struct packets *packets;
	struct interned_frames frames;
	/* Each is a sequence and the handles of frames, from the innermost on, and has its id. */
	struct interner callstacks;
	struct buffer key;
	uint32_t kernel_serial; /* the last that a kernel stack was given */
	uint64_t generation;    /* from 1; when it changes, a sequence must clear its tables */
	struct perf_session *sessions; /* by type index */
	uint32_t session_count;
	uint64_t kernel_stacks;
	uint64_t user_stacks;
};

/* Call samples_free() whatever the result. */
MUST_CHECK int samples_init(struct samples *samples, struct packets *packets);
/* The event has a `detail`. A tracepoint without a callchain gives no row. */
MUST_CHECK int samples_write(struct samples *samples, const struct event *event, int32_t process);
void samples_free(struct samples *samples);

#endif
