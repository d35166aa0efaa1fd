// SPDX-License-Identifier: MIT
#include "perfetto/bundles.h"

#include <stdlib.h>

#include "perfetto/fields.h"
#include "perfetto/packets.h"
#include "perfetto/proto.h"

#define BUNDLE_BYTES KIB(16)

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

int bundles_init(struct bundles *bundles, struct packets *packets)
{
	const struct writer_setup *setup = packets->setup;

	bundles->packets = packets;
	bundles->by_cpu = allocate(setup->ctx, setup->trace->cpu_count, sizeof(*bundles->by_cpu));
	return bundles->by_cpu ? 0 : -1;
}

/* Lanes whose numbers are too high for a bundle all get the highest that is not. */
static int write_bundle(struct bundles *bundles, uint32_t cpu)
{
	const struct writer_setup *setup = bundles->packets->setup;
	struct buffer *bundle = &bundles->by_cpu[cpu];
	size_t packet;

	if (!bundle->size)
		return buffer_check(setup->ctx, bundle);
	proto_number(bundle, BUNDLE_CPU, MIN(cpu_number(setup->trace, cpu), MOST_FTRACE_CPUS - 1));
	if (buffer_check(setup->ctx, bundle) < 0)
		return -1;
	packet = packets_begin(bundles->packets);
	proto_bytes(&bundles->packets->out, PACKET_BUNDLE, buffer_span(bundle));
	bundle->size = 0;
	return packets_end(bundles->packets, packet);
}

int bundles_add_event(struct bundles *bundles, const struct event *event,
		      const struct typed_plan *plan)
{
	const struct writer_setup *setup = bundles->packets->setup;
	struct buffer *bundle = &bundles->by_cpu[event->cpu];
	size_t start = proto_begin(bundle, BUNDLE_EVENT);

	proto_number(bundle, EVENT_TIME, shifted_time(setup, event->time));
	proto_number(bundle, EVENT_TID, (uint32_t)event->tid);
	if (!plan || !typed_put(bundle, plan, event, setup->trace->big_endian))
		fields_put_generic(bundle, setup, event);
	proto_end(bundle, start);
	return bundle->size >= BUNDLE_BYTES ? write_bundle(bundles, event->cpu) : 0;
}

/* The flag says that events were lost before the bundle, which needs no event to carry it. */
int bundles_add_loss(struct bundles *bundles, uint32_t cpu)
{
	if (write_bundle(bundles, cpu) < 0)
		return -1;
	proto_number(&bundles->by_cpu[cpu], BUNDLE_LOST, 1);
	return 0;
}

int bundles_finish(struct bundles *bundles)
{
	for (uint32_t cpu = 0; cpu < bundles->packets->setup->trace->cpu_count; cpu++)
		if (write_bundle(bundles, cpu) < 0)
			return -1;
	return 0;
}

void bundles_free(struct bundles *bundles)
{
	if (!bundles->by_cpu)
		return;
	for (uint32_t cpu = 0; cpu < bundles->packets->setup->trace->cpu_count; cpu++)
		buffer_free(&bundles->by_cpu[cpu]);
	free(bundles->by_cpu);
}
