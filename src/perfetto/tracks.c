// SPDX-License-Identifier: MIT
#include "perfetto/tracks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

enum {
	PACKET_TRACK_EVENT = 11,
	PACKET_TRACK_DESCRIPTOR = 60
};
enum {
	DESCRIPTOR_UUID = 1,
	DESCRIPTOR_NAME = 2,
	DESCRIPTOR_THREAD = 4,
	DESCRIPTOR_COUNTER = 8,
	DESCRIPTOR_KEEP_APART = 9
};
enum {
	THREAD_PROCESS = 1,
	THREAD_ID = 2
};
enum {
	EVENT_TYPE = 9,
	EVENT_TRACK = 11,
	EVENT_CATEGORY = 22,
	EVENT_NAME = 23,
	EVENT_COUNTER_VALUE = 30
};
enum track_event_type {
	SLICE_BEGIN = 1,
	SLICE_END = 2,
	INSTANT = 3,
	COUNTER = 4
};

/* Where a packet and the message in it start. */
struct open_packet {
	size_t packet;
	size_t message;
};

static struct open_packet begin_message(struct packets *packets, size_t packet, uint64_t uuid,
					uint32_t field)
{
	packets_put_sequence(packets, uuid >> 56 == TRACK_CALLS ? SEQUENCE_CALLS : SEQUENCE_TRACKS);
	return (struct open_packet){ packet, proto_begin(&packets->out, field) };
}

static int end_message(struct packets *packets, struct open_packet open)
{
	proto_end(&packets->out, open.message);
	return packets_end(packets, open.packet);
}

static struct open_packet begin_descriptor(struct packets *packets, size_t packet, uint64_t uuid)
{
	struct open_packet open = begin_message(packets, packet, uuid, PACKET_TRACK_DESCRIPTOR);

	proto_number(&packets->out, DESCRIPTOR_UUID, uuid);
	return open;
}

int tracks_declare(struct packets *packets, uint64_t uuid, const char *name)
{
	struct open_packet open = begin_descriptor(packets, packets_begin(packets), uuid);

	proto_bytes(&packets->out, DESCRIPTOR_NAME, span_of(name));
	return end_message(packets, open);
}

int tracks_declare_of_thread(struct packets *packets, uint64_t uuid, uint64_t time, int32_t process,
			     int32_t tid, bool keep_apart)
{
	struct open_packet open = begin_descriptor(packets, packets_begin_at(packets, time), uuid);
	struct buffer *out = &packets->out;
	size_t thread;

	if (keep_apart)
		proto_number(out, DESCRIPTOR_KEEP_APART, 1);
	thread = proto_begin(out, DESCRIPTOR_THREAD);
	proto_number(out, THREAD_PROCESS, (uint32_t)process);
	proto_number(out, THREAD_ID, (uint32_t)tid);
	proto_end(out, thread);
	return end_message(packets, open);
}

int tracks_declare_of_cpu(struct packets *packets, uint64_t uuid, uint64_t time, uint32_t cpu)
{
	struct open_packet open = begin_descriptor(packets, packets_begin_at(packets, time), uuid);
	uint32_t machine_id = packets->setup->options->machine_id;
	size_t name = proto_begin(&packets->out, DESCRIPTOR_NAME);

	buffer_printf(&packets->out, "Calls on CPU %" PRIu32, cpu);
	if (machine_id)
		buffer_printf(&packets->out, " of machine %" PRIu32, machine_id);
	proto_end(&packets->out, name);
	return end_message(packets, open);
}

static struct open_packet begin_event(struct packets *packets, uint64_t uuid, uint64_t time,
				      enum track_event_type type)
{
	struct open_packet open =
		begin_message(packets, packets_begin_at(packets, time), uuid, PACKET_TRACK_EVENT);

	proto_number(&packets->out, EVENT_TYPE, type);
	proto_number(&packets->out, EVENT_TRACK, uuid);
	return open;
}

static void put_name(struct buffer *out, const char *category, struct span name)
{
	proto_bytes(out, EVENT_CATEGORY, span_of(category));
	proto_bytes(out, EVENT_NAME, name);
}

int tracks_begin_slice(struct packets *packets, uint64_t uuid, uint64_t time, const char *category,
		       struct span name, struct span annotations)
{
	struct open_packet open = begin_event(packets, uuid, time, SLICE_BEGIN);

	put_name(&packets->out, category, name);
	buffer_put(&packets->out, annotations.data, annotations.size);
	return end_message(packets, open);
}

int tracks_end_slice(struct packets *packets, uint64_t uuid, uint64_t time)
{
	return end_message(packets, begin_event(packets, uuid, time, SLICE_END));
}

int tracks_mark_instant(struct packets *packets, uint64_t uuid, uint64_t time, const char *category,
			const char *name)
{
	struct open_packet open = begin_event(packets, uuid, time, INSTANT);

	put_name(&packets->out, category, span_of(name));
	return end_message(packets, open);
}

static int declare_counter(struct packets *packets, uint64_t uuid, uint32_t counter, uint32_t cpu)
{
	struct open_packet open = begin_descriptor(packets, packets_begin(packets), uuid);
	const struct trace *trace = packets->setup->trace;
	struct buffer *out = &packets->out;
	size_t name = proto_begin(out, DESCRIPTOR_NAME);

	buffer_printf(out, "%s on %s %" PRIu32,
		      interned_name(&trace->names, trace->counters.items[counter]),
		      trace_cpu_is_lane(trace, cpu) ? "lane" : "CPU", cpu_number(trace, cpu));
	proto_end(out, name);
	proto_end(out, proto_begin(out, DESCRIPTOR_COUNTER));
	return end_message(packets, open);
}

static int write_counter(struct counter_tracks *counters, struct packets *packets,
			 const struct event *event, const struct counter *counter)
{
	const struct writer_setup *setup = packets->setup;
	uint64_t key = (uint64_t)counter->index << 32 | event->cpu;
	size_t track = table_get(&counters->by_counter_and_cpu, key);
	struct open_packet open;

	if (track == NO_INDEX) {
		track = counters->totals.count;
		if (array_push(setup->ctx, &counters->totals, 0) < 0 ||
		    table_set(setup->ctx, &counters->by_counter_and_cpu, key, track) < 0 ||
		    declare_counter(packets, track_uuid(setup, TRACK_COUNTER, track),
				    counter->index, event->cpu) < 0)
			return -1;
	}
	counters->totals.items[track] += counter->change;
	counters->written++;
	open = begin_event(packets, track_uuid(setup, TRACK_COUNTER, track), event->time, COUNTER);
	proto_number(&packets->out, EVENT_COUNTER_VALUE, counters->totals.items[track]);
	return end_message(packets, open);
}

int counter_tracks_write(struct counter_tracks *counters, struct packets *packets,
			 const struct event *event)
{
	for (size_t i = 0; i < event->detail->counter_count; i++)
		if (write_counter(counters, packets, event, &event->detail->counters[i]) < 0)
			return -1;
	return 0;
}

void counter_tracks_free(struct counter_tracks *counters)
{
	table_free(&counters->by_counter_and_cpu);
	free(counters->totals.items);
}
