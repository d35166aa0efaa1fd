// SPDX-License-Identifier: MIT
#include "perfetto/counter_tracks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "perfetto/ids.h"
#include "perfetto/tracks.h"

static int declare_track(struct counter_tracks *counters, uint32_t counter, uint32_t cpu,
			 uint32_t track)
{
	const struct writer_setup *setup = counters->packets->setup;
	const struct trace *trace = setup->trace;
	struct buffer name = { 0 };
	int status;

	buffer_printf(&name, "%s on %s %" PRIu32,
		      interned_name(&trace->names, trace->counters.items[counter]),
		      trace_cpu_is_lane(trace, cpu) ? "lane" : "CPU", cpu_number(trace, cpu));
	status = tracks_declare(counters->packets, track_uuid(setup, TRACK_COUNTER, track),
				buffer_text(&name), true);
	if (status == 0)
		status = buffer_check(setup->ctx, &name);
	buffer_free(&name);
	return status;
}

static int find_track(struct counter_tracks *counters, uint32_t counter, uint32_t cpu,
		      uint32_t *track)
{
	struct context *ctx = counters->packets->setup->ctx;
	uint64_t key = (uint64_t)counter << 32 | cpu;

	*track = table_get(&counters->tracks, key);
	if (*track != NO_INDEX)
		return 0;
	*track = (uint32_t)counters->totals.count;
	if (array_push(ctx, &counters->totals, 0) < 0 ||
	    table_set(ctx, &counters->tracks, key, *track) < 0)
		return -1;
	return declare_track(counters, counter, cpu, *track);
}

int counter_tracks_write(struct counter_tracks *counters, const struct event *event)
{
	for (size_t i = 0; i < event->detail->counter_count; i++) {
		const struct counter *counter = &event->detail->counters[i];
		uint32_t track;

		if (find_track(counters, counter->index, event->cpu, &track) < 0)
			return -1;
		counters->totals.items[track] += counter->change;
		counters->written++;
		if (tracks_set_counter(counters->packets,
				       track_uuid(counters->packets->setup, TRACK_COUNTER, track),
				       event->time, counters->totals.items[track]) < 0)
			return -1;
	}
	return 0;
}

void counter_tracks_free(struct counter_tracks *counters)
{
	table_free(&counters->tracks);
	free(counters->totals.items);
}
