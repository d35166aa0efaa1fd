// SPDX-License-Identifier: MIT
/* Tracks, and the slices, instants and counters on them. */
#ifndef PERFETTO_TRACKS_H
#define PERFETTO_TRACKS_H

#include "perfetto/packets.h"

enum track_kind {
	TRACK_CALLS = 1,
	TRACK_COUNTER,
	TRACK_PROCESS,
	TRACK_LOSS
};

/* A byte of the kind, four of the machine, and three of the index. */
static inline uint64_t track_uuid(const struct writer_setup *setup, enum track_kind kind,
				  size_t index)
{
	return (uint64_t)kind << 56 | (uint64_t)setup->options->machine_id << 24 | index;
}

/* Perfetto shows the tracks for slices that have one name as one, stacked where they overlap. */
MUST_CHECK int tracks_declare(struct packets *packets, uint64_t uuid, const char *name);
/*
 * `time` tells which thread is meant, of all that had the id. With `keep_apart`, the track is not
 * merged into the thread's own.
 */
MUST_CHECK int tracks_declare_of_thread(struct packets *packets, uint64_t uuid, uint64_t time,
					int32_t process, int32_t tid, bool keep_apart);
MUST_CHECK int tracks_declare_of_cpu(struct packets *packets, uint64_t uuid, uint64_t time,
				     uint32_t cpu);

/* `annotations` are more fields of the TrackEvent, and may be empty. */
MUST_CHECK int tracks_begin_slice(struct packets *packets, uint64_t uuid, uint64_t time,
				  const char *category, struct span name, struct span annotations);
MUST_CHECK int tracks_end_slice(struct packets *packets, uint64_t uuid, uint64_t time);
MUST_CHECK int tracks_mark_instant(struct packets *packets, uint64_t uuid, uint64_t time,
				   const char *category, const char *name);

/*
 * The counters that samples read, each as a track for each CPU. A track has the sum of the changes
 * so far, from which Perfetto derives deltas and rates. Zeroed, there are none.
 */
struct counter_tracks {
	struct table by_counter_and_cpu;
	ARRAY(uint64_t) totals;
	uint64_t written;
};

/* The event has a `detail`. */
MUST_CHECK int counter_tracks_write(struct counter_tracks *counters, struct packets *packets,
				    const struct event *event);
void counter_tracks_free(struct counter_tracks *counters);

#endif
