// SPDX-License-Identifier: MIT
/* Tracepoints, which go into the trace in bundles of one CPU each. */
#ifndef PERFETTO_BUNDLES_H
#define PERFETTO_BUNDLES_H

#include "perfetto/packets.h"
#include "perfetto/typed.h"

struct bundles {
	struct packets *packets;
	struct buffer *by_cpu; /* the content of its next FtraceEventBundle */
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
