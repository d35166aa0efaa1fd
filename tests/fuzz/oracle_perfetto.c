// SPDX-License-Identifier: MIT
#include "../harness/harness.h"
#include "oracle.h"

#define MOST_CPUS 1024
#define MOST_STATE_CPUS 4096

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2
};

enum {
	TRACE_PACKET = 1,
	PACKET_BUNDLE = 1,
	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2,
	EVENT_TIME = 1,
	PACKET_TIME = 8,
	PACKET_PERF_SAMPLE = 66,
	PACKET_TASK_STATE = 117,
	SAMPLE_CPU = 1,
	SAMPLE_CALLSTACK = 4,
	STATE_CPU = 1,
	STATE_TID = 3
};

struct proto_field {
	uint64_t id;
	uint64_t value;
	struct span bytes; /* its data is NULL in a number */
};

static uint64_t take_varint(struct span *message)
{
	uint64_t value = 0;

	for (unsigned int shift = 0;; shift += 7) {
		uint8_t byte;

		REQUIRE(message->size && shift < 64);
		byte = message->data[0];
		span_advance(message, 1);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
}

static bool take_field(struct span *message, struct proto_field *field)
{
	uint64_t tag;

	if (!message->size)
		return false;
	tag = take_varint(message);
	*field = (struct proto_field){ .id = tag >> 3, .value = take_varint(message) };
	REQUIRE(field->id && ((tag & 7) == WIRE_VARINT || (tag & 7) == WIRE_BYTES));
	if ((tag & 7) == WIRE_BYTES) {
		REQUIRE(field->value <= message->size);
		field->bytes = (struct span){ message->data, (size_t)field->value };
		span_advance(message, field->bytes.size);
	}
	return true;
}

/* Walks the whole message, which must have that number once. */
static uint64_t number_in(struct span message, uint64_t id)
{
	struct proto_field field;
	uint64_t value = 0, found = 0;

	while (take_field(&message, &field)) {
		if (field.id == id && !field.bytes.data) {
			value = field.value;
			found++;
		}
	}
	REQUIRE(found == 1);
	return value;
}

static void walk(struct span message)
{
	struct proto_field field;

	while (take_field(&message, &field))
		continue;
}

static void read_event(struct span event, uint64_t *last_time)
{
	uint64_t time = number_in(event, EVENT_TIME), payloads = 0;
	struct proto_field field;

	REQUIRE(time >= *last_time && time <= INT64_MAX);
	*last_time = time;
	while (take_field(&event, &field)) {
		payloads += field.bytes.data != NULL;
		walk(field.bytes);
	}
	REQUIRE(payloads == 1);
}

static uint64_t read_bundle(struct span bundle, uint64_t last_times[MOST_CPUS])
{
	uint64_t cpu = number_in(bundle, BUNDLE_CPU), events = 0;
	struct proto_field field;

	REQUIRE(cpu < MOST_CPUS);
	while (take_field(&bundle, &field)) {
		if (field.id == BUNDLE_EVENT) {
			/* The lanes that get the last number are not in order among themselves. */
			if (cpu == MOST_CPUS - 1)
				last_times[cpu] = 0;
			read_event(field.bytes, &last_times[cpu]);
			events++;
		}
	}
	return events;
}

static void read_other(const struct proto_field *field)
{
	walk(field->bytes);
	if (field->id == PACKET_TIME) {
		REQUIRE(field->value <= INT64_MAX);
	} else if (field->id == PACKET_PERF_SAMPLE) {
		REQUIRE(number_in(field->bytes, SAMPLE_CPU) < MOST_STATE_CPUS);
		REQUIRE(number_in(field->bytes, SAMPLE_CALLSTACK));
	} else if (field->id == PACKET_TASK_STATE) {
		REQUIRE(number_in(field->bytes, STATE_CPU) < MOST_STATE_CPUS);
		REQUIRE(number_in(field->bytes, STATE_TID) <= INT32_MAX);
	}
}

uint64_t oracle_read_perfetto(struct span file)
{
	uint64_t last_times[MOST_CPUS] = { 0 }, events = 0;
	struct proto_field packet, field;

	while (take_field(&file, &packet)) {
		REQUIRE(packet.id == TRACE_PACKET && packet.bytes.size);
		while (take_field(&packet.bytes, &field)) {
			if (field.id == PACKET_BUNDLE)
				events += read_bundle(field.bytes, last_times);
			else
				read_other(&field);
		}
	}
	return events;
}
