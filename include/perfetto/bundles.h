// SPDX-License-Identifier: MIT
/*
 * Tracepoints, which go into the trace in bundles of one CPU each. They gather as they are, and a
 * worker encodes them, since that needs nothing that changes while the trace is written.
 */
#ifndef PERFETTO_BUNDLES_H
#define PERFETTO_BUNDLES_H

#include "perfetto/packets.h"
#include "perfetto/typed.h"

#define BUNDLES_IN_FLIGHT 8

/* The events of a CPU's next FtraceEventBundle. */
struct bundle {
	struct buffer events; /* each is a struct bundled_event and its payload */
	bool follows_loss;
};

/* What goes with the job that encodes a bundle. */
struct bundle_encoding {
	const struct writer_setup *setup;
	uint32_t cpu;
	struct span events; /* those of the job's bytes that are not encoded yet */
	struct buffer encoded;
};

struct bundles {
	struct packets *packets;
	struct bundle *by_cpu;
	size_t full_size; /* of a bundle's `events` */
	struct job_ring ring;
	struct bundle_encoding encodings[BUNDLES_IN_FLIGHT];
};

/* Call bundles_free() whatever the result. */
MUST_CHECK int bundles_init(struct bundles *bundles, struct packets *packets);
/* The event is generic if `plan` is NULL. */
MUST_CHECK int bundles_add_event(struct bundles *bundles, const struct event *event,
				 const struct typed_plan *plan);
MUST_CHECK int bundles_add_loss(struct bundles *bundles, uint32_t cpu);
MUST_CHECK int bundles_finish(struct bundles *bundles);
void bundles_free(struct bundles *bundles);

#endif
