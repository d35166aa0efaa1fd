// SPDX-License-Identifier: MIT
/* Each CPU's ring buffer, as it is filled: events go into pages, and pages into its extent. */
#ifndef TRACEDAT_CPU_BUFFERS_H
#define TRACEDAT_CPU_BUFFERS_H

#include "tracedat/extents.h"
#include "tracedat/formats.h"

struct cpu_buffer {
	struct page page;
	uint64_t lost; /* before the next event, which will carry the marker */
	uint64_t lost_at;
	int32_t running; /* the thread that KernelShark will show there */
};

struct cpu_buffers {
	struct cpu_buffer *cpus;
	struct extents extents;
	struct buffer payload;     /* of the added event that is being made */
	struct cpu_stats *dry_run; /* by CPU; while it is set, events are only counted there */
};

/*
 * Makes room for an event whose payload has `size` bytes, and sets `*payload` to where they go. In
 * a dry run it is NULL, and the event is only counted.
 */
MUST_CHECK int cpu_buffers_reserve(struct cpu_buffers *buffers, uint32_t cpu, uint64_t time,
				   size_t size, uint8_t **payload);
MUST_CHECK int cpu_buffers_add_any(struct cpu_buffers *buffers, uint32_t cpu, uint64_t time,
				   struct span payload);

static HOT_INLINE int cpu_buffers_add(struct cpu_buffers *buffers, uint32_t cpu, uint64_t time,
				      struct span payload)
{
	struct cpu_buffer *buffer = &buffers->cpus[cpu];

	if (!buffer->lost &&
	    page_add_short(&buffer->page, time, payload, buffers->extents.layout.big_endian))
		return 0;
	return cpu_buffers_add_any(buffers, cpu, time, payload);
}

/* Adds to the loss that the CPU's next event will be marked with. */
void cpu_buffers_add_loss(struct cpu_buffers *buffers, const struct loss *loss);

/* The first COMMON_SIZE bytes of an added event. */
void put_common_fields(uint8_t *payload, const struct stored_format *format, int32_t tid,
		       bool big_endian);
/* Starts the payload of an added event, and returns it for the fields after the common ones. */
struct buffer *added_event_begin(struct cpu_buffers *buffers, const struct stored_format *format,
				 int32_t tid);
/* Ends the text that began at `offset`, and points the __data_loc at `location` there. */
void added_event_end_text(struct buffer *payload, size_t location, size_t offset);
/* Writes and counts it. */
MUST_CHECK int added_event_write(struct cpu_buffers *buffers, struct stored_format *format,
				 uint32_t cpu, uint64_t time);

/* Closes the last pages, which makes each extent's size final. */
MUST_CHECK int cpu_buffers_finish(struct cpu_buffers *buffers);
void cpu_buffers_free(struct cpu_buffers *buffers);

#endif
