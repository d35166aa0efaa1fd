// SPDX-License-Identifier: MIT
/*
 * The counters that samples read, each as a track for each CPU. A track has the sum of the changes
 * so far, which stays true until the next sample, and from which Perfetto derives deltas and rates.
 */
#ifndef PERFETTO_COUNTER_TRACKS_H
#define PERFETTO_COUNTER_TRACKS_H

#include "perfetto/packets.h"

/* It is ready once `packets` is set. */
struct counter_tracks {
	struct packets *packets;
	struct table tracks;    /* by counter and CPU */
	ARRAY(uint64_t) totals; /* by track */
	uint64_t written;
};

/* The event has a `detail`. */
MUST_CHECK int counter_tracks_write(struct counter_tracks *counters, const struct event *event);
void counter_tracks_free(struct counter_tracks *counters);

#endif
