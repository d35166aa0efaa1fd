// SPDX-License-Identifier: MIT
/* How much each CPU recorded, known before the first event is written. */
#ifndef TRACE_CENSUS_H
#define TRACE_CENSUS_H

#include "base/bytes.h"

/* Payloads up to this size are the common run, and waste little at the end of a block. */
#define SHORT_PAYLOAD 112

struct cpu_census {
	uint64_t events;
	uint64_t bytes; /* of payloads, each rounded up to 4 */
	uint64_t long_events;
	uint64_t long_bytes;
	uint64_t losses; /* places where events were lost */
	uint64_t first_time;
	uint64_t last_time;
	size_t largest_payload;
};

static inline void census_count(struct cpu_census *census, uint64_t time, size_t payload_size)
{
	size_t size = ROUND_UP(payload_size, 4);

	if (unlikely(!census->events++ || time < census->first_time))
		census->first_time = time;
	if (unlikely(size > census->largest_payload))
		census->largest_payload = size;
	census->last_time = MAX(census->last_time, time);
	census->bytes += size;
	if (size > SHORT_PAYLOAD) {
		census->long_events++;
		census->long_bytes += size;
	}
}

#endif
