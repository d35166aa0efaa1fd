// SPDX-License-Identifier: MIT
#include "perfetto/bundles.h"

#include <stdlib.h>

#include "perfetto/fields.h"
#include "perfetto/packets.h"
#include "perfetto/proto.h"

#define BUNDLE_BYTES KIB(64)
/* Where there are many CPUs, their bundles are smaller. */
#define ALL_BUNDLES_BYTES MIB(8)
/* Events that encode to more, as with many long names of fields, go in several bundles. */
#define ENCODED_BYTES KIB(512)

enum {
	PACKET_BUNDLE = 1
};
enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2,
	BUNDLE_LOST = 3
};
/* There is a field for common_flags too, but the trace processor makes a second row of it. */
enum {
	EVENT_TIME = 1,
	EVENT_TID = 2
};

struct bundled_event {
	uint64_t time;
	_Alignas(8) const struct event_type *type;
	_Alignas(8) const struct typed_plan *plan;
	int32_t tid;
	uint32_t payload_size;
};

_Static_assert(sizeof(struct bundled_event) == 32, "bundles end alike on 32 and 64 bits");

int bundles_init(struct bundles *bundles, struct packets *packets)
{
	const struct writer_setup *setup = packets->setup;

	bundles->packets = packets;
	bundles->full_size = MIN(BUNDLE_BYTES, ALL_BUNDLES_BYTES / MAX(setup->trace->cpu_count, 1));
	/* The order of the packets follows from this count, so it is the same with any --jobs. */
	job_ring_init(&bundles->ring, setup->ctx->workers, BUNDLES_IN_FLIGHT);
	for (size_t i = 0; i < BUNDLES_IN_FLIGHT; i++) {
		bundles->ring.jobs[i].user = &bundles->encodings[i];
		bundles->encodings[i].setup = setup;
	}
	bundles->by_cpu = allocate(setup->ctx, setup->trace->cpu_count, sizeof(*bundles->by_cpu));
	return bundles->by_cpu ? 0 : -1;
}

static void encode_event(struct buffer *out, const struct writer_setup *setup, struct span *events)
{
	size_t start = proto_begin(out, BUNDLE_EVENT);
	struct bundled_event head;
	struct event event;

	memcpy(&head, events->data, sizeof(head));
	event = (struct event){ .type = head.type,
				.payload = { events->data + sizeof(head), head.payload_size } };
	span_advance(events, sizeof(head) + head.payload_size);
	proto_number(out, EVENT_TIME, shifted_time(setup, head.time));
	proto_number(out, EVENT_TID, (uint32_t)head.tid);
	if (!head.plan || !typed_put(out, head.plan, &event, setup->trace->big_endian))
		fields_put_generic(out, setup, &event);
	proto_end(out, start);
}

/* Lanes whose numbers are too high for a bundle all get the highest that is not. */
static void encode_bundle(struct job *job)
{
	struct bundle_encoding *encoding = job->user;
	const struct writer_setup *setup = encoding->setup;
	/* Copies keep this thread off the cache lines that it shares with the other jobs. */
	struct buffer out = encoding->encoded;
	struct span events = encoding->events;

	while (events.size && out.size < ENCODED_BYTES)
		encode_event(&out, setup, &events);
	proto_number(&out, BUNDLE_CPU,
		     MIN(cpu_number(setup->trace, encoding->cpu), MOST_FTRACE_CPUS - 1));
	encoding->encoded = out;
	encoding->events = events;
}

/* Writes the result of the oldest job, which keeps each CPU's bundles in order, and returns it. */
static struct job *next_job(struct bundles *bundles)
{
	struct job *job = job_ring_next(&bundles->ring);
	struct bundle_encoding *encoding = job->user;
	struct packets *packets = bundles->packets;

	while (encoding->encoded.size || encoding->encoded.failed) {
		size_t packet = packets_begin(packets);

		proto_bytes(&packets->out, PACKET_BUNDLE, buffer_span(&encoding->encoded));
		if (buffer_check(packets->setup->ctx, &encoding->encoded) < 0 ||
		    packets_end(packets, packet) < 0)
			return NULL;
		encoding->encoded.size = 0;
		if (encoding->events.size)
			encode_bundle(job);
	}
	return job;
}

static int send_bundle(struct bundles *bundles, uint32_t cpu)
{
	struct bundle full = bundles->by_cpu[cpu];
	struct bundle_encoding *encoding;
	struct job *job;

	if (!full.events.size && !full.follows_loss)
		return 0;
	job = next_job(bundles);
	if (!job)
		return -1;
	job->bytes.size = 0;
	bundles->by_cpu[cpu] = (struct bundle){ .events = job->bytes };
	job->bytes = full.events;
	encoding = job->user;
	encoding->cpu = cpu;
	encoding->events = buffer_span(&job->bytes);
	if (full.follows_loss)
		proto_number(&encoding->encoded, BUNDLE_LOST, 1);
	job_ring_submit(&bundles->ring, job, encode_bundle);
	return 0;
}

int bundles_add_event(struct bundles *bundles, const struct event *event,
		      const struct typed_plan *plan)
{
	struct buffer *events = &bundles->by_cpu[event->cpu].events;
	struct bundled_event head = { event->time, event->type, plan, event->tid,
				      (uint32_t)event->payload.size };

	buffer_put(events, &head, sizeof(head));
	buffer_put(events, event->payload.data, event->payload.size);
	if (buffer_check(bundles->packets->setup->ctx, events) < 0)
		return -1;
	return events->size >= bundles->full_size ? send_bundle(bundles, event->cpu) : 0;
}

/* The flag says that events were lost before the bundle, which needs no event to carry it. */
int bundles_add_loss(struct bundles *bundles, uint32_t cpu)
{
	if (send_bundle(bundles, cpu) < 0)
		return -1;
	bundles->by_cpu[cpu].follows_loss = true;
	return 0;
}

int bundles_finish(struct bundles *bundles)
{
	for (uint32_t cpu = 0; cpu < bundles->packets->setup->trace->cpu_count; cpu++)
		if (send_bundle(bundles, cpu) < 0)
			return -1;
	for (size_t i = 0; i < BUNDLES_IN_FLIGHT; i++)
		if (!next_job(bundles))
			return -1;
	return 0;
}

void bundles_free(struct bundles *bundles)
{
	if (!bundles->by_cpu)
		return;
	job_ring_free(&bundles->ring);
	for (size_t i = 0; i < BUNDLES_IN_FLIGHT; i++)
		buffer_free(&bundles->encodings[i].encoded);
	for (uint32_t cpu = 0; cpu < bundles->packets->setup->trace->cpu_count; cpu++)
		buffer_free(&bundles->by_cpu[cpu].events);
	free(bundles->by_cpu);
}
