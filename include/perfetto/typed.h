// SPDX-License-Identifier: MIT
/* The events that Perfetto has messages for, and from which it draws slices and counters. */
#ifndef PERFETTO_TYPED_H
#define PERFETTO_TYPED_H

#include "trace/writer.h"

#define MOST_TYPED_FIELDS 7

/* How one format is written. Zeroed, it means as a generic event. */
struct typed_plan {
	uint32_t payload_number;
	/* Message field N + 1 comes from `fields[N]`, which is NULL where the kernel has none. */
	const struct field *fields[MOST_TYPED_FIELDS];
};

/* Fills in `plans`, by type index, for the events whose typed form would not mislead. */
void typed_plan_all(struct context *ctx, const struct selection *selection,
		    struct typed_plan *plans);
/* Appends the payload of an FtraceEvent. False, with nothing added, if a field is out of bounds. */
bool typed_put(struct buffer *out, const struct typed_plan *plan, const struct event *event,
	       bool big_endian);

/* For what is not drawn where selection_lacks_cpus(). */
void warn_of_missing_cpus(struct context *ctx, const struct selection *selection);

#endif
