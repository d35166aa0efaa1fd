// SPDX-License-Identifier: MIT
#include "perfetto/tracks.h"

#include "base/text.h"
#include "perfetto/ids.h"
#include "perfetto/proto.h"

enum {
	PACKET_SEQUENCE = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_TRACK_DESCRIPTOR = 60
};
enum {
	DESCRIPTOR_UUID = 1,
	DESCRIPTOR_NAME = 2,
	DESCRIPTOR_COUNTER = 8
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
struct open_event {
	size_t packet;
	size_t message;
};

int tracks_declare(struct packets *packets, uint64_t uuid, const char *name, bool is_counter)
{
	struct buffer *out = &packets->out;
	size_t packet = packets_begin(packets), descriptor;

	proto_number(out, PACKET_SEQUENCE, sequence_id(packets->setup, SEQUENCE_TRACKS));
	descriptor = proto_begin(out, PACKET_TRACK_DESCRIPTOR);
	proto_number(out, DESCRIPTOR_UUID, uuid);
	proto_bytes(out, DESCRIPTOR_NAME, span_of(name));
	if (is_counter)
		proto_end(out, proto_begin(out, DESCRIPTOR_COUNTER));
	proto_end(out, descriptor);
	return packets_end(packets, packet);
}

static struct open_event begin_event(struct packets *packets, uint64_t uuid, uint64_t time,
				     enum track_event_type type)
{
	struct open_event event = { .packet = packets_begin_at(packets, time) };
	struct buffer *out = &packets->out;

	proto_number(out, PACKET_SEQUENCE, sequence_id(packets->setup, SEQUENCE_TRACKS));
	event.message = proto_begin(out, PACKET_TRACK_EVENT);
	proto_number(out, EVENT_TYPE, type);
	proto_number(out, EVENT_TRACK, uuid);
	return event;
}

static int end_event(struct packets *packets, struct open_event event)
{
	proto_end(&packets->out, event.message);
	return packets_end(packets, event.packet);
}

static int end_named_event(struct packets *packets, struct open_event event, const char *category,
			   const char *name)
{
	proto_bytes(&packets->out, EVENT_CATEGORY, span_of(category));
	proto_bytes(&packets->out, EVENT_NAME, span_of(name));
	return end_event(packets, event);
}

int tracks_begin_slice(struct packets *packets, uint64_t uuid, uint64_t time, const char *category,
		       const char *name)
{
	return end_named_event(packets, begin_event(packets, uuid, time, SLICE_BEGIN), category,
			       name);
}

int tracks_mark_instant(struct packets *packets, uint64_t uuid, uint64_t time, const char *category,
			const char *name)
{
	return end_named_event(packets, begin_event(packets, uuid, time, INSTANT), category, name);
}

int tracks_end_slice(struct packets *packets, uint64_t uuid, uint64_t time)
{
	return end_event(packets, begin_event(packets, uuid, time, SLICE_END));
}

int tracks_set_counter(struct packets *packets, uint64_t uuid, uint64_t time, uint64_t value)
{
	struct open_event event = begin_event(packets, uuid, time, COUNTER);

	proto_number(&packets->out, EVENT_COUNTER_VALUE, value);
	return end_event(packets, event);
}
