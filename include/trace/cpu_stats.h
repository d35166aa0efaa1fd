// SPDX-License-Identifier: MIT
/* How much each CPU recorded, known before the first event is written. */
#ifndef TRACE_CPU_STATS_H
#define TRACE_CPU_STATS_H

#include "base/bytes.h"

/* Most payloads are no longer than this, so a writer can allow for the few others apart. */
#define USUAL_PAYLOAD 112

struct cpu_stats {
	uint64_t events;
	uint64_t bytes; /* of payloads, each rounded up to 4 */
	uint64_t long_events;
	uint64_t long_bytes;
	uint64_t losses; /* places where events were lost */
	uint64_t first_time;
	uint64_t last_time;
	size_t largest_payload;
};

static inline void cpu_stats_count(struct cpu_stats *stats, uint64_t time, size_t payload_size)
{
	size_t size = ROUND_UP(payload_size, 4);

	if (unlikely(!stats->events++ || time < stats->first_time))
		stats->first_time = time;
	if (unlikely(size > stats->largest_payload))
		stats->largest_payload = size;
	stats->last_time = MAX(stats->last_time, time);
	stats->bytes += size;
	if (size > USUAL_PAYLOAD) {
		stats->long_events++;
		stats->long_bytes += size;
	}
}

static inline void cpu_stats_add(struct cpu_stats *sum, const struct cpu_stats *more)
{
	if (more->events && (!sum->events || more->first_time < sum->first_time))
		sum->first_time = more->first_time;
	sum->last_time = MAX(sum->last_time, more->last_time);
	sum->largest_payload = MAX(sum->largest_payload, more->largest_payload);
	sum->events += more->events;
	sum->bytes += more->bytes;
	sum->long_events += more->long_events;
	sum->long_bytes += more->long_bytes;
	sum->losses += more->losses;
}

#endif
